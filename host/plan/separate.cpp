#include "plan/separate.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace saddlefield::plan {
namespace {

/// From a pair of features, of x and of y, to their product's uniform coefficient.
using ProductSum = std::map<std::array<Id, 2>, Id>;

/// The most products that multiplying two expansions may make.
constexpr std::size_t kMaxProducts = 100000;

class Expanding {
 public:
  explicit Expanding(const Algebra& algebra) : algebra_(algebra), graph_(algebra.graph()) {}

  const std::optional<ProductSum>& operator()(Id id) {
    if (const auto known = done_.find(id); known != done_.end()) return known->second;
    auto found = expand(id);
    return done_[id] = std::move(found);
  }

  void add(ProductSum& sum, const std::array<Id, 2>& features, Id coefficient) const {
    Id& total = sum[features];
    total = graph_.add(total, coefficient);
    if (total == Graph::kZero) sum.erase(features);
  }

 private:
  std::optional<ProductSum> expand(Id id) {
    if (graph_.uses(id) != formula::kUsesBoth) return one_sided(id);
    const std::vector<Id> operands = graph_.operands(id);
    const Op op = graph_.op(id);
    if (op == Op::kSum) return sum(algebra_.parts(id));
    if (op == Op::kMultiply) return product((*this)(operands[0]), (*this)(operands[1]));
    if (const auto products = algebra_.angle_sum(id)) return (*this)(*products);
    if (op == Op::kSinh || op == Op::kCosh) {
      const Id rising = graph_.apply(Op::kExp, operands[0]);
      const Id falling = graph_.apply(Op::kExp, graph_.times(-1, operands[0]));
      return (*this)(graph_.add(graph_.times(0.5, rising),
                                graph_.times(op == Op::kSinh ? -0.5 : 0.5, falling)));
    }
    if (op != Op::kExp) return std::nullopt;
    const Parts exponent = algebra_.parts(operands[0]);
    if (!exponent.mixed.empty()) return std::nullopt;
    const auto [u, v] = algebra_.centred(exponent);
    return product(one_sided(graph_.apply(Op::kExp, u)), one_sided(graph_.apply(Op::kExp, v)));
  }

  [[nodiscard]] ProductSum one_sided(Id id) const {
    const Term term = graph_.split_scale(id);
    std::array features{Graph::kOne, Graph::kOne};
    features[graph_.uses(id) == formula::kUsesY ? 1 : 0] = term.atom;
    ProductSum result;
    add(result, features, term.scale);
    return result;
  }

  std::optional<ProductSum> sum(const Parts& parts) {
    ProductSum whole;
    const auto include = [&](const ProductSum& terms, Id scale) {
      for (const auto& [features, coefficient] : terms) {
        add(whole, features, graph_.multiply(scale, coefficient));
      }
    };
    for (const Id part : algebra_.centred(parts)) include(one_sided(part), Graph::kOne);
    for (const Term& term : parts.mixed) {
      const auto& inner = (*this)(term.atom);
      if (!inner || whole.size() + inner->size() > kMaxProducts) return std::nullopt;
      include(*inner, term.scale);
    }
    // One feature stands for all that depends on one player, which keeps the rank of powers low.
    for (const int side : {0, 1}) {
      std::vector<Term> alone;
      std::erase_if(whole, [&](const auto& entry) {
        if (entry.first[1 - side] == Graph::kOne)
          alone.push_back({entry.second, entry.first[side]});
        return entry.first[1 - side] == Graph::kOne;
      });
      include(one_sided(graph_.sum(alone)), Graph::kOne);
    }
    return whole;
  }

  std::optional<ProductSum> product(const std::optional<ProductSum>& a,
                                    const std::optional<ProductSum>& b) {
    if (!a || !b || a->size() * b->size() > kMaxProducts) return std::nullopt;
    ProductSum result;
    for (const auto& [left, first] : *a) {
      for (const auto& [right, second] : *b) {
        add(result, {monomial(left[0], right[0]), monomial(left[1], right[1])},
            graph_.multiply(first, second));
      }
    }
    return result;
  }

  /// The product of two features, as the one node that every grouping of its factors gives.
  Id monomial(Id a, Id b) {
    if (a == Graph::kOne || b == Graph::kOne) return std::max(a, b);
    // Taking the largest id first visits a factor that many products share only once.
    std::map<Id, double> pending{{a, 1}};
    ++pending[b];
    Id result = Graph::kOne;
    while (!pending.empty()) {
      const auto last = pending.extract(std::prev(pending.end()));
      if (graph_.op(last.key()) == Op::kMultiply) {
        for (const Id factor : graph_.operands(last.key())) pending[factor] += last.mapped();
      } else {
        result = graph_.multiply(result, graph_.power(last.key(), graph_.constant(last.mapped())));
      }
    }
    return result;
  }

  const Algebra& algebra_;
  Graph& graph_;
  std::unordered_map<Id, std::optional<ProductSum>> done_;
};

/// Opens long sums among one player's features, if that leaves no more features. The matrix of
/// x @ P @ y then acts once on the moments, and not on every particle.
void open_sums(const Expanding& expanding, Graph& graph, ProductSum& products, int side) {
  constexpr std::size_t kShortestOpened = 3;
  ProductSum opened;
  std::set<Id> before;
  std::set<Id> after;
  for (const auto& [features, coefficient] : products) {
    std::vector<Term> terms = graph.terms(features[side]);
    if (terms.size() < kShortestOpened || features[1 - side] == Graph::kOne) {
      terms = {{Graph::kOne, features[side]}};
    }
    before.insert(features[side]);
    for (const Term& term : terms) {
      std::array finer = features;
      finer[side] = term.atom;
      after.insert(term.atom);
      expanding.add(opened, finer, graph.multiply(coefficient, term.scale));
    }
    if (opened.size() > 20 * kMaxProducts) return;
  }
  if (after.size() <= before.size() + 1) products = std::move(opened);
}

}  // namespace

Separation separate(const Algebra& algebra, Id payoff, bool finds_products) {
  Graph& graph = algebra.graph();
  const Parts parts = algebra.parts(payoff);
  Expanding expanding(algebra);
  ProductSum products;
  std::set<Id> features_of_x;
  std::vector<Term> rest;
  for (const Term& term : parts.mixed) {
    const auto& expansion = finds_products ? expanding(term.atom) : std::nullopt;
    if (!expansion || features_of_x.size() + expansion->size() > kMaxRank) {
      rest.push_back(term);
      continue;
    }
    for (const auto& [features, coefficient] : *expansion) {
      expanding.add(products, features, graph.multiply(term.scale, coefficient));
      features_of_x.insert(features[0]);
    }
  }
  for (const int side : {0, 1}) open_sums(expanding, graph, products, side);

  Separation result{.rest = graph.sum(rest),
                    .separated_terms = parts.mixed.size() - rest.size(),
                    .rest_terms = rest.size()};
  std::array<std::vector<Term>, 2> own{
      {{{Graph::kOne, parts.own[0]}}, {{Graph::kOne, parts.own[1]}}}};
  std::array<std::unordered_map<Id, int>, 2> numbers;
  for (const auto& [features, coefficient] : products) {
    if (features[0] == Graph::kOne || features[1] == Graph::kOne) {
      const int side = features[0] == Graph::kOne ? 1 : 0;
      own[side].push_back({coefficient, features[side]});
      continue;
    }
    Separation::Entry& entry = result.entries.emplace_back(Separation::Entry{{}, coefficient});
    for (const int side : {0, 1}) {
      const auto [place, is_new] = numbers[side].try_emplace(features[side], numbers[side].size());
      if (is_new) result.features[side].push_back(features[side]);
      entry.feature[side] = place->second;
    }
  }
  result.own = {graph.sum(own[0]), graph.sum(own[1])};
  return result;
}

}  // namespace saddlefield::plan
