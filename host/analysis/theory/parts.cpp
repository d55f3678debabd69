#include "analysis/theory/parts.hpp"

#include <fmt/format.h>

#include <string_view>

namespace saddlefield::theory {
namespace {

std::size_t rank_of(const SymmetricEigen& eigen) {
  return static_cast<std::size_t>((eigen.values.array().abs() > eigen.tolerance()).count());
}

/// `coupling` has a row for each coordinate of the fast player.
RegimeAssumptions regime(const SymmetricEigen& fast, const Matrix& coupling, const Matrix& slow,
                         bool semidefinite, const Vector& singular_values) {
  RegimeAssumptions found;
  found.projection = product(fast.kernel(), coupling).norm() <= 1e-12 * coupling.norm();
  found.microscopic = fast.definite() && semidefinite;
  found.macroscopic = singular_values.size() == slow.rows();
  found.lambda = std::abs(fast.values[0]) <= fast.tolerance() ? 0 : fast.values[0];
  found.lambda_l = found.macroscopic ? singular_values[0] * singular_values[0] : 0;
  if (found.microscopic) {
    const Matrix response = product(fast.with_values(fast.values.cwiseInverse()), coupling);
    const double least = symmetric_eigenvalues(slow + product(coupling.transpose(), response))[0];
    found.limit = std::max(0.0, least);
  }
  return found;
}

void remark_on(std::string_view name, bool was_symmetric, const SymmetricEigen& eigen,
               std::string_view player, std::vector<std::string>& remarks) {
  if (!was_symmetric) {
    remarks.push_back(fmt::format(
        "{0} is not symmetric. The payoff depends only on ({0} + {0}')/2, which is used instead.",
        name));
  }
  if (!eigen.semidefinite()) {
    remarks.push_back(fmt::format(
        "{} is not positive semidefinite (least eigenvalue {:.6g}), so the game is not "
        "convex-concave. The rates describe the means; {}'s cloud spreads without bound.",
        name, eigen.values[0], player));
  }
}

}  // namespace

QuadraticParts::QuadraticParts(const Array& q, const Array& p, const Array& r)
    : blocks(q, p, r), averaging(blocks) {
  const Vector& singular_values = averaging.singular_values();
  const bool semidefinite = blocks.semidefinite();
  structure = {
      .n = static_cast<std::size_t>(blocks.n()),
      .m = static_cast<std::size_t>(blocks.m()),
      .rank_q = rank_of(blocks.q_eigen),
      .rank_p = static_cast<std::size_t>(singular_values.size()),
      .rank_r = rank_of(blocks.r_eigen),
      .symmetric = blocks.q_was_symmetric && blocks.r_was_symmetric,
      .semidefinite = semidefinite,
      .undamped = blocks.has_undamped_mode(),
      .small_eta = regime(blocks.q_eigen, blocks.p, blocks.r, semidefinite, singular_values),
      .large_eta =
          regime(blocks.r_eigen, blocks.p.transpose(), blocks.q, semidefinite, singular_values)};
  remark_on("Q", blocks.q_was_symmetric, blocks.q_eigen, "x", structure.remarks);
  remark_on("R", blocks.r_was_symmetric, blocks.r_eigen, "y", structure.remarks);
  if (structure.undamped) {
    structure.remarks.emplace_back(
        "To within rounding, a mode lies in the kernels of Q and R, so mu is 0 for every eta.");
  }
}

const std::vector<Hypocoercive>& QuadraticParts::families() const {
  std::call_once(families_built_, [this] {
    std::vector<Hypocoercive> built;
    for (const auto kind : {LyapunovKind::kPiQ, LyapunovKind::kPiR, LyapunovKind::kPi0}) {
      built.emplace_back(blocks, kind);
    }
    families_ = std::move(built);
  });
  return families_;
}

}  // namespace saddlefield::theory
