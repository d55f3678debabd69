#include "plan/pair_formula.hpp"

#include <map>

#include "plan/hoist.hpp"

namespace saddlefield::plan {
namespace {

/// Applies the chain rule outside the sweep: the loop only adds up the slopes in forms and
/// features, with their uniform factors left out.
class Tallier {
 public:
  Tallier(Graph& graph, const PairOptions& options, Hoister& hoister, PairFormula& result)
      : graph_(graph), options_(options), hoister_(hoister), result_(result) {}

  void add_player(int side, Id coupling, const std::vector<Id>& form_inputs) {
    PairFormula::Player& player = result_.player[side];
    const int other = 1 - side;
    const bool weighted = options_.weights[other] != Graph::kOne;
    const Id weight = weighted ? graph_.coordinate(kSides[other],
                                                   hoister_.feature(other, options_.weights[other]))
                               : Graph::kOne;
    std::vector<Id> inputs = form_inputs;
    for (const auto& [node, index] : hoister_.direct(side))
      inputs.push_back(graph_.coordinate(kSides[side], index));
    std::vector<Id> slopes =
        formula::differentiate(graph_, std::array{formula::Seed{coupling, Graph::kOne}}, inputs);
    slopes.push_back(coupling);
    slopes = cheapen(graph_, slopes);
    for (Id& slope : slopes) slope = graph_.multiply(slope, weight);

    std::size_t next = 0;
    for (const kernels::Form& form : result_.forms) add_form(side, form, slopes[next++]);
    for (const auto& [node, index] : hoister_.direct(side))
      player.seeds.push_back({node, plain_mean(side, slopes[next++])});
    if (weighted) player.potential = plain_mean(side, slopes[next]);
  }

 private:
  /// The index of the first of `width` sums of `value` times the opponent's features.
  int tally(int side, Id value, int first_feature, int width) {
    const auto [channel, is_new_channel] = channels_.try_emplace(value, result_.channels.size());
    if (is_new_channel) result_.channels.push_back(value);
    PairFormula::Player& player = result_.player[side];
    const auto [sum, is_new] =
        sums_.try_emplace({side, channel->second, first_feature, width}, player.sums);
    if (is_new) {
      player.tallies.push_back({channel->second, first_feature, width, player.sums});
      player.sums += width;
    }
    return sum->second;
  }

  Id plain_mean(int side, Id value) {
    if (value == Graph::kZero) return value;
    const Term term = graph_.split_scale(value);
    const int sum = tally(side, term.atom, hoister_.feature(1 - side, Graph::kOne), 1);
    return graph_.multiply(term.scale, graph_.local(sum));
  }

  void add_form(int side, const kernels::Form& form, Id slope) {
    if (slope == Graph::kZero) return;
    PairFormula::Player& player = result_.player[side];
    const Term term = graph_.split_scale(slope);
    const int first = tally(side, term.atom, form.first[1 - side], form.width);
    // The slope of a square in u is 2 (u + v), so its sum also needs that of the slope alone.
    const Id alone = form.is_distance ? plain_mean(side, term.atom) : Graph::kZero;
    for (int k = 0; k < form.width; ++k) {
      const Id own = player.features[form.first[side] + k];
      Id mean = graph_.local(first + k);
      if (form.is_distance) {
        const Id as_swept = options_.in_float ? graph_.apply(Op::kRoundToFloat, own) : own;
        mean = graph_.times(2, graph_.add(mean, graph_.multiply(as_swept, alone)));
        if (form.factors >= 0) mean = graph_.multiply(result_.factors[form.factors + k], mean);
      }
      player.seeds.push_back({own, graph_.multiply(term.scale, mean)});
    }
  }

  Graph& graph_;
  const PairOptions& options_;
  Hoister& hoister_;
  PairFormula& result_;
  std::map<Id, int> channels_;
  std::map<std::array<int, 4>, int> sums_;
};

}  // namespace

PairFormula lower_coupling(const Algebra& algebra, Id coupling, const PairOptions& options) {
  PairFormula result;
  if (coupling == Graph::kZero) return result;
  Hoister hoister(algebra, options, result);
  const Id hoisted = hoister.hoist(coupling);
  Tallier tallier(algebra.graph(), options, hoister, result);
  for (const int side : {0, 1}) tallier.add_player(side, hoisted, hoister.form_inputs());
  return result;
}

}  // namespace saddlefield::plan
