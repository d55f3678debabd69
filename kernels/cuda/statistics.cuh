#pragma once

#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "kernels/common/statistics_line.hpp"

// The loops of the diagnostics in Thrust. No floating-point sum here uses atomics or a scan, whose
// order varies, so results repeat on one device model. Under an ordinary compiler the same text
// runs on Thrust's host back end.
//
// Each instance of a Thrust sort, scan or reduction takes seconds to compile, so there is one of
// each, and everything else is a for_each.

namespace saddlefield::statistics {

/// One thread's share of a sum: every `threads`th term, so that neighbours read neighbours.
template <class Terms>
struct SumStrided {
  Terms terms;
  std::size_t count, threads;
  double* partial;  ///< A run of `threads` values for each of the sums.

  SF_ANYWHERE void operator()(std::size_t thread) const {
    decltype(terms(0)) sums;
    for (std::size_t i = thread; i < count; i += threads) {
      const auto term = terms(i);
      for (int k = 0; k < sums.kWidth; ++k) sums.at[k] += term.at[k];
    }
    for (int k = 0; k < sums.kWidth; ++k) partial[k * threads + thread] = sums.at[k];
  }
};

template <class Terms>
struct LabelByKey {
  Terms terms;
  double* keys;
  std::int64_t* order;

  SF_ANYWHERE void operator()(std::size_t i) const {
    Sums<Terms::kWidth> unused;
    terms(i, [&](int key) {
      keys[i] = key;
      return unused.at;
    });
    order[i] = static_cast<std::int64_t>(i);
  }
};

struct FindEndOfKey {
  SortedParticles keys;
  std::int64_t* ends;

  SF_ANYWHERE void operator()(std::size_t key) const {
    ends[key] = static_cast<std::int64_t>(keys.first_where(
        [&](std::size_t i) { return keys.positions[i] > static_cast<double>(key); }));
  }
};

/// Sums one stretch of the particles that are sorted by key. No stretch spans two keys.
template <class Terms>
struct SumStretch {
  Terms terms;
  const std::int64_t* order;
  const std::int64_t* starts;
  double* totals;

  SF_ANYWHERE void operator()(std::size_t stretch) const {
    Sums<Terms::kWidth> sums;
    for (std::int64_t place = starts[stretch]; place < starts[stretch + 1]; ++place) {
      terms(order[place], [&](int /*key*/) { return sums.at; });
    }
    for (int k = 0; k < Terms::kWidth; ++k) totals[stretch * Terms::kWidth + k] = sums.at[k];
  }
};

/// Adds up one of the sums of one key over the key's stretches.
struct JoinStretches {
  const double* totals;
  const std::int64_t* first_stretch;
  std::size_t width;
  double* sums;

  SF_ANYWHERE void operator()(std::size_t entry) const {
    double sum = 0;
    for (auto s = first_stretch[entry / width]; s < first_stretch[entry / width + 1]; ++s) {
      sum += totals[s * width + entry % width];
    }
    sums[entry] = sum;
  }
};

template <class From, class To>
struct Rescale {
  const From* from;
  To* to;
  double factor;

  SF_ANYWHERE void operator()(std::size_t i) const {
    to[i] = static_cast<To>(static_cast<double>(from[i]) * factor);
  }
};

class ThrustLoops {
 public:
  template <class T>
  using Buffer = thrust::device_vector<T>;

  /// The buffer may be longer than `count`, and its old values are lost.
  template <class T>
  static T* reserve(Buffer<T>& buffer, std::size_t count) {
    if (buffer.size() < count) Buffer<T>(count).swap(buffer);
    return pointer(buffer);
  }
  template <class T>
  static const T* share(std::span<const T> values, Buffer<T>& buffer) {
    T* shared = reserve(buffer, values.size());
    thrust::copy_n(values.data(), values.size(), thrust::device_pointer_cast(shared));
    return shared;
  }
  template <class T>
  static std::vector<T> fetch(const T* values, std::size_t count) {
    std::vector<T> copy(count);
    thrust::copy_n(thrust::device_pointer_cast(values), count, copy.data());
    return copy;
  }

  template <class Function>
  void for_each(std::size_t count, Function function) const {
    thrust::for_each_n(thrust::device, thrust::counting_iterator<std::size_t>(0), count, function);
  }

  template <class Terms>
  auto sum(std::size_t count, Terms terms, std::size_t /*particles_per_term*/ = 1) {
    std::invoke_result_t<Terms, std::size_t> total;
    const std::size_t threads = std::min(count, kThreads);
    double* partial = reserve(partial_, threads * total.kWidth);
    for_each(threads, SumStrided<Terms>{terms, count, threads, partial});
    for (int k = 0; k < total.kWidth; ++k, partial += threads) {
      total.at[k] = thrust::reduce(thrust::device, partial, partial + threads);
    }
    return total;
  }

  template <class Terms>
  std::vector<double> sum_by_key(std::size_t count, Terms terms) {
    const auto keys = static_cast<std::size_t>(terms.keys());
    for_each(count, LabelByKey<Terms>{terms, reserve(keys_, count), reserve(labels_, count)});
    sort_with_labels(pointer(keys_), count);
    const std::size_t stretches = cut_stretches(count, keys);
    double* totals = reserve(partial_, (stretches + keys) * Terms::kWidth);
    double* sums = totals + stretches * Terms::kWidth;
    for_each(stretches, SumStretch<Terms>{terms, pointer(labels_), pointer(starts_), totals});
    for_each(keys * Terms::kWidth, JoinStretches{totals, pointer(firsts_), Terms::kWidth, sums});
    return fetch(sums, keys * Terms::kWidth);
  }

  void sort(const double* values, std::size_t count, double* sorted) {
    for_each(count, Rescale<double, double>{values, sorted, 1});
    reserve(labels_, count);
    sort_with_labels(sorted, count);
  }

  /// Weights are scanned as integers, whose sums do not depend on their order.
  void sort_weighted(const double* values, const double* weights, std::size_t count, double total,
                     double* sorted, double* cumulative) {
    std::int64_t* masses = reserve(labels_, count + 1);
    for_each(count, Rescale<double, double>{values, sorted, 1});
    for_each(count, Rescale<double, std::int64_t>{weights, masses, 0x1p62 / total});
    sort_with_labels(sorted, count);
    thrust::exclusive_scan(thrust::device, masses, masses + count + 1, masses);
    const auto whole = static_cast<double>(fetch(masses + count, 1)[0]);
    for_each(count + 1, Rescale<std::int64_t, double>{masses, cumulative, 1 / whole});
  }

 private:
  /// Enough to fill a device.
  static constexpr std::size_t kThreads = 1U << 17U;

  template <class T>
  static T* pointer(Buffer<T>& buffer) {
    return thrust::raw_pointer_cast(buffer.data());
  }

  void sort_with_labels(double* keys, std::size_t count) {
    thrust::stable_sort_by_key(thrust::device, keys, keys + count, pointer(labels_));
  }

  /// Cuts the sorted keys into about kThreads stretches, and gives their count.
  std::size_t cut_stretches(std::size_t count, std::size_t keys) {
    for_each(keys, FindEndOfKey{{pointer(keys_), nullptr, count}, reserve(firsts_, keys + 1)});
    const auto longest = static_cast<std::int64_t>(std::max<std::size_t>(32, count / kThreads));
    std::vector<std::int64_t> starts{0};
    std::vector<std::int64_t> firsts{0};
    for (const std::int64_t end : fetch(pointer(firsts_), keys)) {
      while (starts.back() < end) starts.push_back(std::min(starts.back() + longest, end));
      firsts.push_back(std::ssize(starts) - 1);
    }
    share<std::int64_t>(starts, starts_);
    share<std::int64_t>(firsts, firsts_);
    return starts.size() - 1;
  }

  Buffer<double> keys_, partial_;
  Buffer<std::int64_t> labels_, starts_, firsts_;
};

}  // namespace saddlefield::statistics
