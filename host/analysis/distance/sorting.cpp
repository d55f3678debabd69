#include "analysis/distance/sorting.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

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

/// Deals items into slots of equal width, in order, and keeps its memory for the next deal.
template <class Item>
class Dealer {
 public:
  /// The slots span a sample of the items; the end ones take the rest. Gives the fullest's count.
  std::size_t deal(std::span<const Item> items, std::span<Item> dealt, std::size_t slots) {
    double low = sort_key(items.back());
    double high = low;
    for (std::size_t i = 0; i < items.size(); i += 1 + items.size() / 256) {
      low = std::min(low, sort_key(items[i]));
      high = std::max(high, sort_key(items[i]));
    }
    const auto last = static_cast<double>(slots - 1);
    const double scale = std::min(last / (high - low), 1e300);
    slot_.resize(items.size());
#pragma omp simd
    for (std::size_t i = 0; i < items.size(); ++i) {
      const double place = (sort_key(items[i]) - low) * scale;
      const double above = place > 0 ? place : 0;
      slot_[i] = static_cast<std::uint16_t>(static_cast<int>(above < last ? above : last));
    }
    ends_.assign(slots, 0);
    for (const std::uint16_t slot : slot_) ++ends_[slot];
    std::size_t fullest = 0;
    std::size_t start = 0;
    for (std::size_t& count : ends_) {
      fullest = std::max(fullest, count);
      start += std::exchange(count, start);
    }
    for (std::size_t i = 0; i < items.size(); ++i) dealt[ends_[slot_[i]]++] = items[i];
    return fullest;
  }

  /// Where each slot of the last deal ends.
  [[nodiscard]] const std::vector<std::size_t>& ends() const { return ends_; }

  void sort(std::span<Item> run) {
    if (run.size() >= kShortestRun && run.size() <= kLongestRun) {
      spare_.resize(run.size());
      if (deal(run, spare_, run.size()) <= kFullestSlot) {
        insertion_sort<Item>(spare_, run);
        return;
      }
    }
    quicksort(run);
  }

 private:
  std::vector<std::uint16_t> slot_;
  std::vector<std::size_t> ends_;
  std::vector<Item> spare_;
};

template <class Item>
void distribution_sort(std::span<const Item> items, std::span<Item> sorted) {
  if (items.size() <= kLongestRun) {
    std::ranges::copy(items, sorted.begin());
    quicksort(sorted);
    return;
  }
  Dealer<Item> into_runs;
  Dealer<Item> within_runs;
  into_runs.deal(items, sorted, std::min(items.size() / kRunLength, kMostRuns));
  std::size_t start = 0;
  for (const std::size_t end : into_runs.ends()) {
    within_runs.sort(sorted.subspan(start, end - start));
    start = end;
  }
}

}  // namespace

void sort_into(std::span<const double> values, std::span<double> sorted) {
  distribution_sort(values, sorted);
}

void sort_with_weights(std::span<double> values, std::span<double> weights) {
  std::vector<hwy::uint128_t> pairs(values.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i].hi = ordered_bits(values[i]);
    pairs[i].lo = ordered_bits(weights[i]);
  }
  std::vector<hwy::uint128_t> sorted(values.size());
  distribution_sort<hwy::uint128_t>(pairs, sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    values[i] = from_ordered_bits(sorted[i].hi);
    weights[i] = from_ordered_bits(sorted[i].lo);
  }
}

}  // namespace saddlefield::transport
