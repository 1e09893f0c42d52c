// The one GPU that a process uses.
#pragma once

#include "engine.hpp"

namespace pfe {

constexpr uint64_t POOL_KEEPS = 1 << 30; // bytes, between calls

struct Device {
    int number;
    size_t width;
    cudaStream_t stream; // all work goes on it, so memory can be released while still in use
    cudaMemPool_t pool;  // null if the device has none
};

// Valid while an OnDevice lives.
const Device &device();

// For an error that is met where there is no call to report it to. The next call reports it.
bool succeeded(cudaError_t status);

void wait(pfe_call *call);

} // namespace pfe
