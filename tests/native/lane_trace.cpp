/* Sums and multiples of secret points, one instruction at a time, in the lanes that PFE_LANES
 * chooses.
 *
 *     (test_blst | test_portable) [branch | address]
 *
 * For each of several inputs it prints the count of instructions and a hash of all general
 * registers and flags after each. Equal lines show that no secret reached a branch or an address.
 * A mere copy through a general register also makes them differ, so the lanes must make none.
 * The host's inversion is passed over, since memcheck covers it. An argument plants a leak. Linux
 * on x86-64.
 */
#include "lanes/kernels.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <random>
#include <string_view>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

using namespace pfe::lanes;

namespace {

constexpr greg_t TRAP_FLAG = 0x100, ARITHMETIC_FLAGS = 0x8d5;
constexpr size_t COUNT = 16, WORDS = 24;
#ifdef PFE_TESTING_blst
constexpr size_t FIELD_WORDS = 6;
#else
constexpr size_t FIELD_WORDS = 4;
#endif

uint64_t points[3][COUNT][WORDS], hash, steps;
uint64_t bits[COUNT][4], results[2 * COUNT][WORDS];
Sum sums[COUNT];
Multiple multiples[COUNT];
greg_t host_stack = 1; // the registers are first cleared as if the host had just returned
volatile int input;

enum class Leak { NONE, BRANCH, ADDRESS };
volatile Leak planted = Leak::NONE;
volatile uint8_t table[256];

void after_step(int, siginfo_t *, void *context) {
    greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
    if (registers[REG_RIP] == reinterpret_cast<greg_t>(host::invert))
        host_stack = registers[REG_RSP];
    if (registers[REG_RSP] <= host_stack)
        return;
    if (host_stack) { // what a function leaves in these is never read
        for (int r :
             {REG_RAX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11})
            registers[r] = 0;
        registers[REG_EFL] &= ~ARITHMETIC_FLAGS;
        host_stack = 0;
    }
    for (int r = REG_R8; r <= REG_EFL; r++)
        hash = (hash ^ hash >> 29 ^ registers[r]) * 0x9e3779b97f4a7c15;
    steps++;
}

// Any numbers below p will do. Input 0 has no special sums, and the others have all kinds.
[[gnu::noinline]] void draw(size_t degree) {
    std::mt19937_64 dice(input);
    const size_t size = degree * FIELD_WORDS;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t *a = points[0][i], *b = points[1][i];
        for (size_t w = 0; w < 2 * size; w++)
            a[w] = dice() >> 4, b[w] = dice() >> 4;
        std::generate_n(bits[i], 4, std::ref(dice));
        std::generate_n(results[i], WORDS, [&] { return dice() >> 4; });
        multiples[i] = {points[0], bits[i]};
        sums[i] = {points[2][i], a, b, i >= 8};
        const int special = input && sums[i].complete ? (i + input) % 5 : 5;
        if (special < 2) // the same point, or the same x
            std::memcpy(b, a, 8 * size * (2 - special));
        if (special == 2 || special == 4)
            std::memset(a, 0, 16 * size);
        if (special == 3 || special == 4)
            std::memset(b, 0, 16 * size);
    }
}

void run_kernels(const Kernels &lanes, size_t degree) {
    const PointKernels &kernels = degree == 1 ? lanes.g1 : lanes.g2;
    kernels.add(sums, COUNT);
    if (planted == Leak::NONE) {
        kernels.window_sums(results, multiples, lanes.count, 2);
        kernels.shared_ladders(results, multiples, lanes.count, 2, 2 * degree, 2);
        kernels.ladders(results, multiples, lanes.count, 2 * degree, 3);
    }
}

[[gnu::noinline]] void add(size_t degree) {
    run_kernels(*chosen, degree);
    if (chosen->narrower && chosen->narrower != &AVX2) // which has a setting of its own
        run_kernels(*chosen->narrower, degree);
    if (planted == Leak::BRANCH && points[0][0][0] % 2)
        table[0] = 1;
    if (planted == Leak::ADDRESS)
        table[points[0][0][0] % 256] = 1;
}

volatile size_t degree;

[[gnu::noinline]] void trace() {
    host_stack = 1;
    __asm__ __volatile__("pushfq; orq %0, (%%rsp); popfq; nop"
                         :
                         : "i"(TRAP_FLAG)
                         : "memory", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    add(degree);
    __asm__ __volatile__("pushfq; andq %0, (%%rsp); popfq" : : "i"(~TRAP_FLAG) : "memory");
}

} // namespace

int main(int count, char **arguments) {
    if (count > 1)
        planted = std::string_view(arguments[1]) == "branch" ? Leak::BRANCH : Leak::ADDRESS;
    const size_t last_degree = planted == Leak::NONE ? 2 : 1; // each step costs a signal
    struct sigaction action = {};
    action.sa_sigaction = after_step;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    std::puts(chosen->name);
    std::fflush(stdout);
    for (const size_t untraced : {1, 2}) // so that the loader has bound every function
        draw(untraced), add(untraced);
    wait(nullptr);
    for (input = 0; input < 3; input = input + 1) {
        if (fork() == 0) { // so that each starts with the same heap
            for (degree = 1; degree <= last_degree; degree = degree + 1) {
                draw(degree);
                trace();
            }
            std::printf("%lu %lx\n", steps, hash);
            return 0;
        }
        wait(nullptr);
    }
}
