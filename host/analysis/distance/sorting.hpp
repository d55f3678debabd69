#pragma once

#include <span>

namespace saddlefield::transport {

/// Writes the finite `values` to `sorted`, a separate array of their size, in increasing order.
/// The time is linear for values with a density, and otherwise that of a vectorised quicksort.
void sort_into(std::span<const double> values, std::span<double> sorted);

/// The same in place, carrying weights along. Equal values are ordered by weight, so the result
/// does not depend on the order given.
void sort_with_weights(std::span<double> values, std::span<double> weights);

}  // namespace saddlefield::transport
