#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "saddlefield/data.hpp"

namespace saddlefield::formula {

/// The value of a formula without players, such as "2*pi". It may be infinite ("inf").
/// `place` starts any InputError's message, as from Experiment::where.
double constant_value(std::string_view text, const std::string& place,
                      const std::map<std::string, Array>& params = {});

/// A formula of the time `t` and the parameters.
class TimeFormula {
 public:
  TimeFormula(std::string_view text, const std::string& place,
              const std::map<std::string, Array>& params = {});

  [[nodiscard]] bool is_constant() const;
  double operator()(double t) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace saddlefield::formula
