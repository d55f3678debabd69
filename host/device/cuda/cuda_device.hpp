#pragma once

#include "device/device.hpp"

namespace saddlefield::device {

/// The first visible GPU. Throws Error if it, the driver or NVRTC is missing.
std::unique_ptr<Device> open_gpu();

/// Its name and size. Throws Error if it or the driver is missing.
std::string describe_gpu();

}  // namespace saddlefield::device
