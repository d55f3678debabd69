#pragma once

#include <string>
#include <vector>

namespace saddlefield::device {

struct Cubin {
  std::string binary;
  std::string log;
};

/// Compiles for sm_`architecture`, such as 90. Needs no GPU and no driver. Throws Error.
Cubin compile_cubin(const std::string& source, int architecture,
                    std::vector<std::string> options = {});

/// NVRTC's version. Throws Error if it is missing.
std::string describe_nvrtc();

}  // namespace saddlefield::device
