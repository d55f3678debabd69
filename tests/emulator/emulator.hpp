#pragma once

#include <memory>

#include "device/gpu.hpp"

namespace saddlefield::emulator {

/// A GPU that runs the CUDA kernels' own text, with a fibre for each thread of a block.
///
/// A thread runs until it meets the others, so a missing barrier gives stale values, and a barrier
/// that not all threads reach throws Error. Under AddressSanitizer the kernels are instrumented
/// too. It says nothing of speed, of the hardware's approximations or of memory ordering.
std::unique_ptr<device::Gpu> open();

}  // namespace saddlefield::emulator
