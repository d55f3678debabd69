#pragma once

#include <string>

#include "plan/plan.hpp"

namespace saddlefield::plan {

/// Kernels that only some algorithms need, and that are compiled only for those.
struct Needs {
  bool both_sides = true;  ///< A sweep that feeds both players.
  bool one_side = false;   ///< A sweep for each player alone.
  bool remembers = false;
  bool couples = false;
  bool resident = false;  ///< On a GPU, the kernel that keeps a small replica in one block.
  /// On a CPU, how many of y's particles are worth taking at once: 16, 32, 64 or 128.
  int useful_columns = 128;
};

/// Rows that a GPU lane keeps in registers during the sweep.
int rows_per_lane(const Plan& plan);

/// Whether `program` is too long to compile quickly, and is interpreted instead.
bool is_interpreted(const Plan& plan, const formula::Program& program);

/// C++ that describes `plan` to the kernels, to be compiled after them. It holds generated names
/// and numbers only, never the user's text.
std::string emit(const Plan& plan, const Needs& needs);

}  // namespace saddlefield::plan
