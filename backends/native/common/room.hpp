/* Starting threads under a limit on the address space (ulimit -v or -d).
 *
 * A thread's first exception allocates its thread-local data, and if that fails, glibc ends the
 * process. So a thread starts only where there is room, and claims that data before any work.
 */
#pragma once

#include <exception>
#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace pfe {

#ifdef _WIN32 // which has no ulimit
inline bool address_space_is_limited() { return false; }
inline bool room_for_thread() { return true; }
#else
inline bool address_space_is_limited() {
    rlimit all{}, data{};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return all.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

// For its stack, and as much again as its start and a piece of work may need.
inline bool room_for_thread() {
    constexpr size_t SPARE = 32 << 20;
    pthread_attr_t defaults;
    size_t stack = 0;
    if (pthread_attr_init(&defaults) != 0)
        return false;
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    void *trial =
        mmap(nullptr, stack + SPARE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, stack + SPARE) == 0;
}
#endif

inline void claim_thread_data() {
    const int count = std::uncaught_exceptions();
    __asm__ __volatile__("" : : "r"(count)); // or the call, which is "pure", would be dropped
}

} // namespace pfe
