// The CPU engine's memory is the host's, from common/host_memory.cpp.
#include "engine.hpp"

#include <cstring>

namespace pfe {

Limits limits(pfe_call *call) { return {size_t(call->threads), size_t(64) << 20}; }
void upload(pfe_call *, void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }
void download(pfe_call *, void *to, const void *from, size_t bytes) {
    std::memcpy(to, from, bytes);
}
void clear(pfe_call *, void *memory, size_t bytes) { std::memset(memory, 0, bytes); }

} // namespace pfe
