#pragma once

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/common/statistics.hpp"

// The loops of the diagnostics in Thrust. No floating-point sum here uses atomics or a scan, whose
// order varies, so results repeat on one device model. Under an ordinary compiler the same text
// runs on Thrust's host back end.

namespace saddlefield::statistics {

struct AddSums {
  template <int Width>
  SF_ANYWHERE Sums<Width> operator()(Sums<Width> a, const Sums<Width>& b) const {
    for (int k = 0; k < Width; ++k) a.at[k] += b.at[k];
    return a;
  }
};

template <class Terms>
struct KeyOf {
  Terms terms;

  SF_ANYWHERE int operator()(std::size_t i) const {
    Sums<Terms::kWidth> unused;
    int found = 0;
    terms(i, [&](int key) {
      found = key;
      return unused.at;
    });
    return found;
  }
};

/// Sums one stretch of the particles that are sorted by key. No stretch spans two keys.
template <class Terms>
struct SumStretch {
  Terms terms;
  const std::size_t* order;
  const std::size_t* starts;
  double* totals;

  SF_ANYWHERE void operator()(std::size_t stretch) const {
    Sums<Terms::kWidth> sums;
    for (std::size_t place = starts[stretch]; place < starts[stretch + 1]; ++place) {
      terms(order[place], [&](int /*key*/) { return sums.at; });
    }
    for (int k = 0; k < Terms::kWidth; ++k) totals[stretch * Terms::kWidth + k] = sums.at[k];
  }
};

/// Adds up one of the sums of one key over the key's stretches.
struct JoinStretches {
  const double* totals;
  const std::size_t* first_stretch;
  std::size_t width;

  SF_ANYWHERE double operator()(std::size_t entry) const {
    double sum = 0;
    for (std::size_t s = first_stretch[entry / width]; s < first_stretch[entry / width + 1]; ++s) {
      sum += totals[s * width + entry % width];
    }
    return sum;
  }
};

template <class From, class To>
struct Rescale {
  double factor;

  SF_ANYWHERE To operator()(From value) const {
    return static_cast<To>(static_cast<double>(value) * factor);
  }
};

class ThrustLoops {
 public:
  template <class T>
  using Buffer = thrust::device_vector<T>;

  template <class T>
  static T* pointer(Buffer<T>& buffer) {
    return thrust::raw_pointer_cast(buffer.data());
  }
  template <class T>
  static const T* share(std::span<const T> values, Buffer<T>& buffer) {
    buffer.resize(values.size());
    thrust::copy(values.data(), values.data() + values.size(), buffer.begin());
    return pointer(buffer);
  }
  template <class T>
  static std::vector<T> fetch(const T* values, std::size_t count) {
    std::vector<T> copy(count);
    thrust::copy_n(thrust::device_pointer_cast(values), count, copy.data());
    return copy;
  }

  template <class Function>
  void for_each(std::size_t count, Function function) const {
    thrust::for_each_n(thrust::device, Index(0), count, function);
  }

  template <class Terms>
  auto sum(std::size_t count, Terms terms, std::size_t /*particles_per_term*/ = 1) const {
    return thrust::transform_reduce(thrust::device, Index(0), Index(count), terms,
                                    std::invoke_result_t<Terms, std::size_t>{}, AddSums{});
  }

  template <class Terms>
  std::vector<double> sum_by_key(std::size_t count, Terms terms) {
    const auto keys = static_cast<std::size_t>(terms.keys());
    keys_.resize(count);
    order_.resize(count);
    thrust::transform(thrust::device, Index(0), Index(count), keys_.begin(), KeyOf<Terms>{terms});
    thrust::sequence(order_.begin(), order_.end());
    thrust::stable_sort_by_key(keys_.begin(), keys_.end(), order_.begin());

    Buffer<std::size_t> starts;
    Buffer<std::size_t> first_stretch;
    cut_stretches(keys, starts, first_stretch);
    Buffer<double> totals((starts.size() - 1) * Terms::kWidth);
    for_each(starts.size() - 1,
             SumStretch<Terms>{terms, pointer(order_), pointer(starts), pointer(totals)});
    Buffer<double> sums(keys * Terms::kWidth);
    thrust::transform(thrust::device, Index(0), Index(sums.size()), sums.begin(),
                      JoinStretches{pointer(totals), pointer(first_stretch), Terms::kWidth});
    return fetch(pointer(sums), sums.size());
  }

  static std::pair<double, double> range(const double* values, std::size_t count) {
    const auto first = thrust::device_pointer_cast(values);
    const auto extremes = thrust::minmax_element(first, first + count);
    return {*extremes.first, *extremes.second};
  }

  static void sort(const double* values, std::size_t count, Buffer<double>& sorted) {
    const auto first = thrust::device_pointer_cast(values);
    sorted.assign(first, first + count);
    thrust::sort(sorted.begin(), sorted.end());
  }

  /// Weights are scanned as integers, whose sums do not depend on their order.
  static void sort_weighted(const double* values, const double* weights, std::size_t count,
                            double total, Buffer<double>& sorted, Buffer<double>& cumulative) {
    const auto first = thrust::device_pointer_cast(values);
    sorted.assign(first, first + count);
    Buffer<std::int64_t> masses(count + 1);
    thrust::transform(thrust::device, weights, weights + count, masses.begin() + 1,
                      Rescale<double, std::int64_t>{0x1p62 / total});
    thrust::stable_sort_by_key(sorted.begin(), sorted.end(), masses.begin() + 1);
    thrust::inclusive_scan(masses.begin(), masses.end(), masses.begin());
    const std::int64_t whole = masses.back();
    cumulative.resize(count + 1);
    thrust::transform(masses.begin(), masses.end(), cumulative.begin(),
                      Rescale<std::int64_t, double>{1 / static_cast<double>(whole)});
  }

 private:
  using Index = thrust::counting_iterator<std::size_t>;

  /// Cuts the sorted keys into about 65,536 stretches, which is enough threads to fill a device.
  void cut_stretches(std::size_t keys, Buffer<std::size_t>& starts,
                     Buffer<std::size_t>& first_stretch) {
    Buffer<std::size_t> bounds(keys);
    const thrust::counting_iterator<int> first_key(0);
    thrust::upper_bound(keys_.begin(), keys_.end(), first_key, first_key + keys, bounds.begin());
    const std::size_t longest = std::max<std::size_t>(32, keys_.size() >> 16U);
    std::vector<std::size_t> cuts{0};
    std::vector<std::size_t> firsts{0};
    for (const std::size_t end : fetch(pointer(bounds), keys)) {
      while (cuts.back() < end) cuts.push_back(std::min(cuts.back() + longest, end));
      firsts.push_back(cuts.size() - 1);
    }
    share<std::size_t>(cuts, starts);
    share<std::size_t>(firsts, first_stretch);
  }

  Buffer<int> keys_;
  Buffer<std::size_t> order_;
};

}  // namespace saddlefield::statistics
