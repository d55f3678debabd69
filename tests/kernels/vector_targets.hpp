#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "device/compiler.hpp"
#include "device/kernel_text.hpp"

namespace saddlefield::kernels {

/// One suite for each width of vector. A processor that lacks one repeats the next narrower.
class EveryVector : public testing::TestWithParam<const char*> {
 protected:
  /// The kernels followed by `source`, inside their namespace, compiled as a run compiles them.
  static std::unique_ptr<device::Library> compile(const std::string& source) {
    setenv("SADDLEFIELD_SIMD", GetParam(), 1);
    return std::make_unique<device::Library>(
        std::string(device::cpu_kernel_text()) +
            "#define EXPORT extern \"C\" __attribute__((visibility(\"default\")))\n"
            "namespace saddlefield::kernels {\n" +
            source + "}\n",
        device::kernel_flags(device::vector_target()));
  }
};

}  // namespace saddlefield::kernels
