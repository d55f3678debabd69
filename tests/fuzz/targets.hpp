#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace saddlefield::fuzz {

/// A reader of untrusted bytes. It may accept them or throw InputError; anything else is a finding.
struct Target {
  std::string_view name;
  void (*read)(std::string_view bytes);
  /// Inputs that it accepts, for the fuzzer to start from.
  std::vector<std::string> seeds;
};

std::span<const Target> targets();

}  // namespace saddlefield::fuzz
