#pragma once

#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include "plan/pair_formula.hpp"

namespace saddlefield::plan {

/// Takes out of a coupling everything that depends on one particle, and finds its forms. Fills the
/// features, forms and factors of a PairFormula.
class Hoister {
 public:
  Hoister(const Algebra& algebra, const PairOptions& options, PairFormula& result);

  /// `coupling` as a formula of features and forms.
  Id hoist(Id coupling);
  /// The index of a feature, which is added if need be.
  int feature(int side, Id node);
  /// The features that the pair formula reads directly and that have a slope.
  [[nodiscard]] const std::map<Id, int>& direct(int side) const { return direct_[side]; }
  /// The input that stands for each form.
  [[nodiscard]] const std::vector<Id>& form_inputs() const { return form_inputs_; }

 private:
  /// A product as its factors of x, of y, and of both.
  using Factors = std::array<Id, 3>;

  Id with_identities(Id coupling);
  Id lower(Id id);
  Id lower_new(Id id);
  Id lower_scaled_sum(const Term& sum);
  Id lower_sum(const Parts& parts);
  Id lower_exactly(const Parts& difference);
  Factors factorise(Id id);
  Id distance_form(const std::vector<Term>& squares);
  Id form(bool is_distance, const std::vector<std::array<Id, 2>>& features,
          const std::vector<Id>& factors);
  int append(int side, Id node);

  const Algebra& algebra_;
  Graph& graph_;
  const PairOptions& options_;
  PairFormula& result_;
  std::vector<Id> form_inputs_;
  std::unordered_map<Id, Id> lowered_;
  std::unordered_map<Id, Term> sums_;  ///< The factor taken in, and the lowered product.
  std::unordered_map<Id, Factors> factors_;
  std::array<std::map<Id, int>, 2> features_;
  std::array<std::map<Id, int>, 2> direct_;
  std::map<std::tuple<bool, std::vector<std::array<Id, 2>>, std::vector<Id>>, Id> forms_;
};

}  // namespace saddlefield::plan
