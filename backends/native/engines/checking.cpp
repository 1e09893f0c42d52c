#include "engine.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

using namespace pfe;

namespace {

constexpr size_t ARENA_BYTES = size_t(1) << 30, GAP = 256;

struct Limits {
    size_t width, scratch;
};
constexpr Limits DEFAULT_LIMITS = {64, 1 << 20};

// All of the "device's" memory. AddressSanitizer watches the gaps between its blocks.
struct Device {
    std::recursive_mutex lock;
    char *arena = static_cast<char *>(
        mmap(nullptr, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    std::map<char *, size_t> blocks;
    Limits limits = DEFAULT_LIMITS;
    long allocations_left = -1;
    std::mt19937_64 dice;
} &device = *new Device; // never destroyed, since Python frees late

// Makes the memory readable while it lives.
class Access {
  public:
    Access() : guard_(device.lock) { protect(PROT_READ | PROT_WRITE); }
    ~Access() { protect(PROT_NONE); }

  private:
    static void protect(int mode) {
        if (mprotect(device.arena, ARENA_BYTES, mode) != 0)
            std::abort();
    }
    std::lock_guard<std::recursive_mutex> guard_;
};

// A copy in the wrong direction is an error on a GPU.
void expect(bool on_device, const void *pointer) {
    if ((pointer >= device.arena && pointer < device.arena + ARENA_BYTES) != on_device)
        std::abort();
}

void copy(void *to, const void *from, size_t bytes, bool to_device) {
    const Access access;
    expect(to_device, to);
    expect(!to_device, from);
    std::memcpy(to, from, bytes);
}

} // namespace

// Zero restores a limit. After so many more allocations one fails, unless that is negative.
// Returns the number of live blocks.
extern "C" __attribute__((visibility("default"))) size_t
pfe_checking_configure(size_t width, size_t scratch, long allocations_left) {
    const Access access;
    device.limits = {width ? width : DEFAULT_LIMITS.width,
                     scratch ? scratch : DEFAULT_LIMITS.scratch};
    device.allocations_left = allocations_left;
    return device.blocks.size();
}

void pfe::launch_shuffled(size_t count, const std::function<void(size_t)> &kernel) {
    const Access access;
    if (count == 0)
        return;
    size_t stride = device.dice() % count + 1;
    while (std::gcd(stride, count) != 1)
        stride++;
    for (size_t done = 0, i = device.dice() % count; done < count; done++, i = (i + stride) % count)
        kernel(i);
}

size_t pfe::width(pfe_call *) { return device.limits.width; }
size_t pfe::scratch_bytes(pfe_call *, size_t) { return device.limits.scratch; }
void pfe::upload(pfe_call *, void *to, const void *from, size_t bytes) {
    copy(to, from, bytes, true);
}
void pfe::download(pfe_call *, void *to, const void *from, size_t bytes) {
    copy(to, from, bytes, false);
}

void pfe::clear(pfe_call *, void *memory, size_t bytes) {
    const Access access;
    expect(true, memory);
    std::memset(memory, 0, bytes);
}

pfe_status pfe_open(pfe_call *) { return device.arena == MAP_FAILED ? PFE_NO_MEMORY : PFE_OK; }

void *pfe_allocate(size_t bytes, int) {
    const Access access;
    if (bytes > ARENA_BYTES / 2 || (device.allocations_left >= 0 && device.allocations_left-- == 0))
        return nullptr;
    char *block = device.arena + GAP;
    for (const auto &[start, size] : device.blocks) {
        if (block + bytes + GAP <= start)
            break;
        block = start + (divide_up(size, GAP) + 1) * GAP;
    }
    if (block + bytes + 2 * GAP > device.arena + ARENA_BYTES)
        return nullptr;
    device.blocks[block] = bytes;
    ASAN_POISON_MEMORY_REGION(block - GAP, divide_up(bytes, GAP) * GAP + 2 * GAP);
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return std::memset(block, 0xa5, bytes);
}

void pfe_release(void *block) {
    const Access access;
    const size_t bytes = device.blocks.at(static_cast<char *>(block));
    std::memset(block, 0x5a, bytes);
    ASAN_POISON_MEMORY_REGION(block, bytes);
    device.blocks.erase(static_cast<char *>(block));
}
