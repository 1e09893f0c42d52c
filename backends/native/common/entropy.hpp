// Random bytes from the operating system.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef _WIN32
// As in bcrypt.h, which needs windows.h and all of its macros.
extern "C" long BCryptGenRandom(void *algorithm, uint8_t *out, unsigned long size,
                                unsigned long flags);
#elif __has_include(<sys/random.h>)
#include <sys/random.h>
#include <unistd.h>
#endif

namespace pfe {

// At most 256 bytes. False if the system gives none, as before glibc 2.25.
inline bool draw_entropy([[maybe_unused]] uint8_t *out, [[maybe_unused]] size_t size) {
#ifdef _WIN32
    constexpr unsigned long USE_SYSTEM_PREFERRED_RNG = 2;
    return BCryptGenRandom(nullptr, out, size, USE_SYSTEM_PREFERRED_RNG) == 0;
#elif __has_include(<sys/random.h>)
    return getentropy(out, size) == 0;
#else
    return false;
#endif
}

} // namespace pfe
