#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnostics/series.hpp"
#include "analysis/diagnostics/verdict.hpp"

namespace saddlefield::diagnostics {

/// The mean of some function over one player's cloud, through time.
struct Signal {
  std::string name;
  Series series;
  /// The function's spread over the cloud.
  double scale = 0;
  /// The mean's sampling error, or for a run without noise a little above its rounding.
  double noise = 0;
  bool is_probe = false;
};

/// The column `name`, if the table has it and it is finite throughout.
std::optional<Series> series_of(const io::Table& rows, const std::string& name);

/// The same for the first replica.
std::optional<Series> first_replica(const io::Table& rows, const std::string& name);

/// The first replica's means, then its variances, then its probes. A torus coordinate gives the
/// means of its sine and cosine, which do not jump as its circular mean does.
std::vector<Signal> signals_of(const io::Table& rows, const Setting& setting);

/// A player's count or, with weights, its mean effective size over the last quarter; 0 in a flow.
double sample_size(const io::Table& rows, const Setting& setting, Side side);

/// The particles' last time step; 0 in a flow.
double time_step_of(const io::Table& rows, const Setting& setting);

}  // namespace saddlefield::diagnostics
