#include <algorithm>
#include <array>
#include <functional>
#include <type_traits>

#include "analysis/diagnostics/statistics_with.hpp"
#include "analysis/distance/sorting.hpp"
#include "analysis/distance/tasks.hpp"
#include "analysis/distance/wide.hpp"

namespace saddlefield::diagnostics {
namespace {

constexpr std::size_t kParticlesPerPart = 16384;
constexpr std::size_t kMostParts = 64;

/// Terms go to the lanes in turn, so that the loop vectorises without reordering any sum.
template <class Terms>
SF_WIDE void sum_in_lanes(const Terms terms, std::size_t begin, std::size_t end, double* total) {
  constexpr int kWidth = std::invoke_result_t<Terms, std::size_t>::kWidth;
  constexpr std::size_t kLanes = 16;
  std::array<std::array<double, kLanes>, kWidth> lanes{};
  const auto add = [&](std::size_t lane) {
    const auto term = terms(begin + lane);
    SF_UNROLLED
    for (int k = 0; k < kWidth; ++k) lanes[k][lane] += term.at[k];
  };
  for (; begin + kLanes <= end; begin += kLanes) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) add(lane);
  }
  for (std::size_t lane = 0; begin + lane < end; ++lane) add(lane);
  for (int k = 0; k < kWidth; ++k) {
    for (const double sum : lanes[k]) total[k] += sum;
  }
}

template <class Terms>
SF_WIDE void sum_into_keys(const Terms terms, std::size_t begin, std::size_t end,
                           double* __restrict sums) {
  for (std::size_t i = begin; i < end; ++i) {
    terms(i, [&](int key) { return sums + static_cast<std::ptrdiff_t>(key) * Terms::kWidth; });
  }
}

/// Long loops are cut into parts by their length alone, and the parts' sums are added in order.
class CpuLoops {
 public:
  template <class T>
  using Buffer = std::vector<T>;

  explicit CpuLoops(int threads) : threads_(threads) {}

  template <class T>
  static T* reserve(Buffer<T>& buffer, std::size_t count) {
    if (buffer.size() < count) buffer.resize(count);
    return buffer.data();
  }
  template <class T>
  static const T* share(std::span<const T> values, Buffer<T>& /*buffer*/) {
    return values.data();
  }
  static std::vector<double> fetch(const double* values, std::size_t count) {
    return {values, values + count};
  }

  template <class Function>
  void for_each(std::size_t count, Function function) const {
    in_parts(count, count / kParticlesPerPart, 0, [&](std::size_t begin, std::size_t end, double*) {
      for (std::size_t i = begin; i < end; ++i) function(i);
    });
  }

  template <class Terms>
  [[nodiscard]] auto sum(std::size_t count, Terms terms, std::size_t particles_per_term = 1) const {
    std::invoke_result_t<Terms, std::size_t> total;
    const std::vector<double> sums =
        in_parts(count, count * particles_per_term / kParticlesPerPart, total.kWidth,
                 [&](std::size_t begin, std::size_t end, double* part) {
                   sum_in_lanes(terms, begin, end, part);
                 });
    std::ranges::copy(sums, total.at);
    return total;
  }

  template <class Terms>
  [[nodiscard]] std::vector<double> sum_by_key(std::size_t count, Terms terms) const {
    const auto width = static_cast<std::size_t>(terms.keys()) * Terms::kWidth;
    return in_parts(count, count / std::max(kParticlesPerPart, 4 * width), width,
                    [&](std::size_t begin, std::size_t end, double* part) {
                      sum_into_keys(terms, begin, end, part);
                    });
  }

  void sort(const double* values, std::size_t count, double* sorted) const {
    transport::sort_into({values, count}, {sorted, count}, threads_);
  }

  void sort_weighted(const double* values, const double* weights, std::size_t count,
                     double /*total*/, double* sorted, double* cumulative) const {
    transport::sort_and_accumulate({values, count}, {weights, count}, {sorted, count},
                                   {cumulative, count + 1}, threads_);
  }

 private:
  /// Gives each part of [0, count) `width` sums to add to, and returns their totals.
  std::vector<double> in_parts(
      std::size_t count, std::size_t parts, std::size_t width,
      const std::function<void(std::size_t, std::size_t, double*)>& work) const {
    parts = std::clamp<std::size_t>(parts, 1, kMostParts);
    std::vector<double> sums(parts * width);
    transport::for_each_task(parts, threads_, [&](std::size_t part) {
      work(count * part / parts, count * (part + 1) / parts, sums.data() + part * width);
    });
    for (std::size_t k = width; k < sums.size(); ++k) sums[k % width] += sums[k];
    sums.resize(width);
    return sums;
  }

  int threads_;
};

}  // namespace

std::unique_ptr<Statistics> cpu_statistics(int threads) {
  return std::make_unique<StatisticsWith<CpuLoops>>(CpuLoops(threads));
}

}  // namespace saddlefield::diagnostics
