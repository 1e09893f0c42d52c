// The CPU engine's memory is the host's, from common/host_memory.cpp.
#include "engine.hpp"

#include <cstring>

namespace pfe {

size_t width(pfe_call *call) { return size_t(call->threads); }
size_t scratch_bytes(pfe_call *, size_t) { return size_t(64) << 20; }
void upload(pfe_call *, void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }
void download(pfe_call *, void *to, const void *from, size_t bytes) {
    std::memcpy(to, from, bytes);
}
void clear(pfe_call *, void *memory, size_t bytes) { std::memset(memory, 0, bytes); }

} // namespace pfe
