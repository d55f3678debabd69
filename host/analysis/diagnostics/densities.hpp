#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/diagnostics/tables.hpp"
#include "analysis/distance/line.hpp"
#include "analysis/meanfield/law.hpp"

namespace saddlefield::diagnostics {

/// W1 and W2 between two densities that are constant between the same `edges`. `a` and `b` are
/// their distribution functions at the edges, rising from 0 to 1.
transport::Wasserstein density_distances(std::span<const double> edges, std::span<const double> a,
                                         std::span<const double> b, bool periodic);

/// The mean W1 and W2 from `n` independent draws to their own law, simulated to about 8%. The
/// table's cells must be a multiple of 8.
transport::Wasserstein sampling_floors(const LineTable& table, std::size_t n, bool periodic);

std::vector<double> even_edges(double low, double high, std::size_t cells);

/// The distribution function of `law` at `edges`, which span it, made to rise from 0 to 1.
std::vector<double> distribution_at(const meanfield::LineLaw& law, std::span<const double> edges);

}  // namespace saddlefield::diagnostics
