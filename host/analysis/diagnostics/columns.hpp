#pragma once

#include <string>
#include <vector>

namespace saddlefield::diagnostics {

/// The header of diagnostics.csv, with its explanations.
struct Columns {
  /// "step", "time", the moments, the `observe` names, then the distances with their floors.
  std::vector<std::string> names;
  /// For each name, how its numbers are made.
  std::vector<std::string> estimators;
  /// Why a column that the reader may expect is absent, a sentence each.
  std::vector<std::string> notes;
};

}  // namespace saddlefield::diagnostics
