#include "analysis/theory/documents.hpp"

#include <fmt/format.h>

#include <utility>

namespace saddlefield::theory {

std::optional<Experiment> experiment_beside(const Document& document,
                                            const std::vector<std::string>& own_keys) {
  if (document.root()["payoff"].is_null()) {
    io::Field(document.root()).allow_only(own_keys);
    return std::nullopt;
  }
  io::Value rest = document.root();
  for (const std::string& key : own_keys) rest.erase(key);
  return Document(std::move(rest)).experiment();
}

std::vector<double> read_etas(const io::Field& field) {
  std::vector<double> etas = field.numbers();
  if (etas.size() > kMostEtas)
    field.fail(fmt::format("exceeds the limit of {} values.", kMostEtas));
  for (const double eta : etas) {
    if (!(eta >= QuadraticGame::kMinEta && eta <= QuadraticGame::kMaxEta)) {
      field.fail(fmt::format("must be positive, between {:g} and {:g}, but has {:g}.",
                             QuadraticGame::kMinEta, QuadraticGame::kMaxEta, eta));
    }
  }
  return etas;
}

}  // namespace saddlefield::theory
