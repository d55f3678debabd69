#pragma once

#include <span>

namespace saddlefield::transport {

/// Writes the finite `values` to `sorted`, a separate array of their size, in increasing order.
/// The time is linear for values with a density, and otherwise that of a vectorised quicksort.
void sort_into(std::span<const double> values, std::span<double> sorted, int threads = 1);

/// The same with weights, whose sum is positive. `cumulative`, one longer, gets the share of the
/// weight before each place. Equal values are ordered by weight, so the result does not depend on
/// the order given.
void sort_and_accumulate(std::span<const double> values, std::span<const double> weights,
                         std::span<double> sorted, std::span<double> cumulative, int threads = 1);

}  // namespace saddlefield::transport
