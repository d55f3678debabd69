#pragma once

#include <string_view>

namespace saddlefield::device {

/// The headers of kernels/ for each processor, joined when the library was built.
std::string_view cpu_kernel_text();
std::string_view cuda_kernel_text();

}  // namespace saddlefield::device
