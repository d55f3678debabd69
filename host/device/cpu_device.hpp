#pragma once

#include "device/device.hpp"

namespace saddlefield::device {

/// `threads` of 0 means as many as OpenMP offers the calling thread.
std::unique_ptr<Device> open_cpu(int threads);

}  // namespace saddlefield::device
