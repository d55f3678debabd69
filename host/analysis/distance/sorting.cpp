#include "analysis/distance/sorting.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "analysis/distance/tasks.hpp"
#include "analysis/distance/wide.hpp"

// Values are dealt by a monotone map into runs that fit the first-level cache, and each run into
// about a slot a value; insertion then has almost nothing left to do. Highway's quicksort takes
// short arrays and whatever the map fails to spread.

namespace saddlefield::transport {
namespace {

constexpr std::size_t kRunLength = 1024;
constexpr std::size_t kMostRuns = 4096;
constexpr std::size_t kLongestRun = 16384;
constexpr std::size_t kShortestRun = 48;
constexpr std::size_t kFullestSlot = 32;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

/// An integer that orders as `value` does.
std::uint64_t ordered_bits(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

double from_ordered_bits(std::uint64_t bits) {
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits & ~kSignBit : ~bits);
}

double sort_key(double item) { return item; }
double sort_key(const hwy::uint128_t& item) { return from_ordered_bits(item.hi); }

template <class Item>
void quicksort(std::span<Item> items) {
  if (items.size() < kShortestRun ||
      (std::is_same_v<Item, double> && !hwy::Sorter::HaveFloat64())) {
    std::sort(items.begin(), items.end());
  } else {
    hwy::Sorter()(items.data(), items.size(), hwy::SortAscending());
  }
}

/// Quick only when every item is near its place. The two largest so far stay in registers, so that
/// moving an item by up to two places takes no branch.
template <class Item>
void insertion_sort(std::span<const Item> items, std::span<Item> sorted) {
  Item second = std::min(items[0], items[1]);
  Item largest = std::max(items[0], items[1]);
  for (std::size_t i = 2; i < items.size(); ++i) {
    const Item next = items[i];
    const Item item = next < second ? next : second;
    const Item middle = next < largest ? next : largest;
    largest = largest < next ? next : largest;
    second = second < middle ? middle : second;
    std::size_t place = i - 2;
    for (; place > 0 && item < sorted[place - 1]; --place) sorted[place] = sorted[place - 1];
    sorted[place] = item;
  }
  sorted[items.size() - 2] = second;
  sorted[items.size() - 1] = largest;
}

/// A monotone map onto slots of equal width. The slots span a sample of the items, and the first
/// and last take the rest.
template <class Item>
class SlotMap {
 public:
  SlotMap(std::span<const Item> items, std::size_t slots)
      : low_(sort_key(items.back())), last_(static_cast<double>(slots - 1)) {
    double high = low_;
    for (std::size_t i = 0; i < items.size(); i += 1 + items.size() / 256) {
      low_ = std::min(low_, sort_key(items[i]));
      high = std::max(high, sort_key(items[i]));
    }
    scale_ = std::min(last_ / (high - low_), 1e300);
  }

  /// Calls `visit(item, slot)` in order. Slots are found a batch ahead, which vectorises.
  template <class Visit>
  void for_each(std::span<const Item> items, Visit visit) const {
    std::array<int, 256> slots;  // NOLINT(*-member-init): each is written before it is read.
    for (std::size_t start = 0; start < items.size(); start += slots.size()) {
      const std::size_t count = std::min(slots.size(), items.size() - start);
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const double place = (sort_key(items[start + i]) - low_) * scale_;
        const double above = place > 0 ? place : 0;
        slots[i] = static_cast<int>(above < last_ ? above : last_);
      }
      for (std::size_t i = 0; i < count; ++i) visit(items[start + i], slots[i]);
    }
  }

 private:
  double low_;
  double last_;
  double scale_ = 0;
};

template <class Item>
SF_WIDE void sort_run(std::span<Item> run, std::vector<Item>& spare,
                      std::vector<std::uint32_t>& starts) {
  if (run.size() < kShortestRun || run.size() > kLongestRun) return quicksort(run);
  const SlotMap<Item> map(run, run.size());
  starts.assign(run.size(), 0);
  map.for_each(run, [&](const Item& /*item*/, int slot) { ++starts[slot]; });
  std::uint32_t fullest = 0;
  std::uint32_t start = 0;
  for (std::uint32_t& count : starts) {
    fullest = std::max(fullest, count);
    start += std::exchange(count, start);
  }
  if (fullest > kFullestSlot) return quicksort(run);
  if (spare.size() < run.size()) spare.resize(run.size());
  map.for_each(run, [&](const Item& item, int slot) { spare[starts[slot]++] = item; });
  insertion_sort<Item>({spare.data(), run.size()}, run);
}

template <class Item>
void distribution_sort(std::span<const Item> items, std::span<Item> sorted, int threads) {
  if (items.size() <= kLongestRun) {
    std::ranges::copy(items, sorted.begin());
    return quicksort(sorted);
  }
  const std::size_t runs = std::min(items.size() / kRunLength, kMostRuns);
  const auto parts = std::min(static_cast<std::size_t>(threads), items.size() / kLongestRun);
  const auto part_of = [&](std::size_t part) {
    const std::size_t begin = items.size() * part / parts;
    return items.subspan(begin, items.size() * (part + 1) / parts - begin);
  };
  const SlotMap<Item> map(items, runs);
  std::vector places(parts, std::vector<std::size_t>(runs));
  for_each_task(parts, threads, [&](std::size_t part) {
    std::size_t* counts = places[part].data();
    map.for_each(part_of(part), [=](const Item& /*item*/, int run) { ++counts[run]; });
  });
  for (std::size_t run = 0, start = 0; run < runs; ++run) {
    for (std::vector<std::size_t>& counts : places) start += std::exchange(counts[run], start);
  }
  for_each_task(parts, threads, [&](std::size_t part) {
    std::size_t* next = places[part].data();
    map.for_each(part_of(part), [=](const Item& item, int run) { sorted[next[run]++] = item; });
  });

  constexpr std::size_t kRunsPerTask = 8;
  const std::vector<std::size_t>& ends = places.back();
  for_each_task((runs + kRunsPerTask - 1) / kRunsPerTask, threads, [&](std::size_t task) {
    std::vector<Item> spare;
    std::vector<std::uint32_t> starts;
    for (std::size_t run = task * kRunsPerTask; run < std::min(runs, (task + 1) * kRunsPerTask);
         ++run) {
      const std::size_t start = run == 0 ? 0 : ends[run - 1];
      sort_run(sorted.subspan(start, ends[run] - start), spare, starts);
    }
  });
}

}  // namespace

void sort_into(std::span<const double> values, std::span<double> sorted, int threads) {
  distribution_sort(values, sorted, threads);
}

void sort_and_accumulate(std::span<const double> values, std::span<const double> weights,
                         std::span<double> sorted, std::span<double> cumulative, int threads) {
  std::vector<hwy::uint128_t> pairs(values.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i].hi = ordered_bits(values[i]);
    pairs[i].lo = ordered_bits(weights[i]);
  }
  std::vector<hwy::uint128_t> ordered(values.size());
  distribution_sort<hwy::uint128_t>(pairs, ordered, threads);
  long double total = 0;
  cumulative[0] = 0;
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    sorted[i] = from_ordered_bits(ordered[i].hi);
    cumulative[i + 1] = static_cast<double>(total += from_ordered_bits(ordered[i].lo));
  }
  for (double& mass : cumulative) mass /= static_cast<double>(total);
}

}  // namespace saddlefield::transport
