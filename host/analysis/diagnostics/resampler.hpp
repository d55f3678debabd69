#pragma once

#include <cstddef>
#include <random>
#include <span>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::diagnostics {

/// At most `count` particles that stand for `cloud`, taken at even steps through its weight.
Cloud thinned(const Cloud& cloud, std::size_t count);

/// Simulates sampling error, in a time that does not grow with the sample. Every Resampler gives
/// the same sequence.
class Resampler {
 public:
  /// The shares of about `n` independent draws that fall in cells of the given `masses`.
  std::vector<double> operator()(std::span<const double> masses, std::size_t n);

 private:
  double uniform();
  double poisson(double mean);

  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): floors must repeat.
};

}  // namespace saddlefield::diagnostics
