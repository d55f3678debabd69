#include "analysis/meanfield/generator.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/meanfield/refinement.hpp"

namespace saddlefield::meanfield {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

/// A face's log-density counts as at most this far above a neighbour's. It bounds the rates on
/// slopes too steep to hold any mass.
constexpr double kSteepestFall = 8;
/// In standard deviations of a well.
constexpr double kWidestCriticalPanel = 6;

/// Equal cells in each panel of an axis. Face k is the upper end of cell k.
struct Cells {
  std::vector<double> centres, widths, faces;
  Axis::Ends ends;

  Cells(const Axis& axis, std::size_t per_panel) : ends(axis.ends()) {
    for (std::size_t panel = 0; panel < axis.panels(); ++panel) {
      const double width = axis.width(panel) / static_cast<double>(per_panel);
      for (std::size_t k = 0; k < per_panel; ++k) {
        centres.push_back(axis.edge(panel) + (static_cast<double>(k) + 0.5) * width);
        widths.push_back(width);
        faces.push_back(centres.back() + width / 2);
      }
    }
  }
};

/// Half a cell's width, lengthened so that on a constant slope of the log-density the walk has the
/// exact spectral gap, slope^2 / 4. Otherwise its slow modes would gather in the finest panels.
double half_cell(double width, double slope) {
  const double x = std::clamp(std::abs(slope) * width / 4, 1e-8, 1.5);
  const double ratio = std::sinh(x) / x;
  return width / 2 * ratio * ratio;
}

/// Linear interpolation along one axis of a row-major array, whose shape it updates.
Values resampled(const Values& values, std::vector<std::size_t>& shape, std::size_t axis,
                 const std::vector<double>& from, const std::vector<double>& to) {
  const Lines source = lines_of(shape, axis);
  shape[axis] = to.size();
  const Lines target = lines_of(shape, axis);
  Values result(target.count * to.size());
  for (std::size_t i = 0; i < to.size(); ++i) {
    const std::size_t k = std::upper_bound(from.begin() + 1, from.end() - 1, to[i]) - from.begin();
    const double share = (to[i] - from[k - 1]) / (from[k] - from[k - 1]);
    for (std::size_t line = 0; line < target.count; ++line) {
      result[target.index(line, i)] =
          std::lerp(values[source.index(line, k - 1)], values[source.index(line, k)], share);
    }
  }
  return result;
}

Values derivative_along(const Grid& grid, std::size_t axis, const Values& values) {
  const Lines lines = grid.lines(axis);
  Values result(values.size());
  for (std::size_t line = 0; line < lines.count; ++line) {
    for (std::size_t panel = 0; panel < grid.axes()[axis].panels(); ++panel) {
      const PanelValues nodal = lines.gather(values, line, panel);
      for (std::size_t i = 0; i < kPanelNodes; ++i) {
        result[lines.index(line, panel * kPanelNodes + i)] =
            2 * dot(unit_panel().derivative[i], nodal) / grid.axes()[axis].width(panel);
      }
    }
  }
  return result;
}

/// For each panel, its width in units of the finest scale that a slow mode has there. Such modes
/// live around wells and passes or, if there are none, on the gentlest slopes.
PanelErrors critical_widths(const Grid& grid, const Values& exponent) {
  const std::size_t dim = grid.axes().size();
  const std::size_t row = grid.size() / grid.axes()[0].size();
  const auto panel_at = [&](std::size_t a, std::size_t node) {
    return (a == 0 ? node / row : node % row) / kPanelNodes;
  };
  std::vector<Values> slopes, bends;
  std::vector<bool> critical(grid.size(), true);
  Values steepness(grid.size());
  Values stiffness(grid.size());
  for (std::size_t a = 0; a < dim; ++a) {
    slopes.push_back(derivative_along(grid, a, exponent));
    bends.push_back(derivative_along(grid, a, slopes[a]));
    for (std::size_t node = 0; node < grid.size(); ++node) {
      const double slope = slopes[a][node] = std::abs(slopes[a][node]);
      const double bend = bends[a][node] = std::sqrt(std::abs(bends[a][node]));
      const double width = grid.axes()[a].width(panel_at(a, node));
      if (slope > bend * (3 + bend * width / 4)) critical[node] = false;
      steepness[node] += slope * slope;
      stiffness[node] += slope * slope + 8 * bend * bend;
    }
  }
  const double gentle = 2 * *std::ranges::min_element(stiffness);
  PanelErrors result = no_errors(grid);
  for (std::size_t a = 0; a < dim; ++a) {
    for (std::size_t node = 0; node < grid.size(); ++node) {
      const double scale = std::max(critical[node] ? bends[a][node] : 0,
                                    steepness[node] <= gentle ? slopes[a][node] / 3 : 0);
      double& widest = result[a][panel_at(a, node)];
      widest = std::max(widest, scale * grid.axes()[a].width(panel_at(a, node)));
    }
  }
  return result;
}

}  // namespace

std::vector<Axis> generator_axes(const GibbsLaw& law) {
  for (Grid grid = law.grid;;) {
    const PanelErrors widths = critical_widths(grid, law.grid.interpolate(law.log_density, grid));
    std::vector<Axis> axes = split_above(grid, widths, kWidestCriticalPanel);
    const std::size_t most = axes.size() == 1 ? 1U << 12 : 1U << 16;
    if (axes == grid.axes() || node_count(axes) > most) return grid.axes();
    grid = grid.with_axes(std::move(axes));
  }
}

struct Generator::Parts {
  std::vector<Cells> cells;
  std::vector<std::size_t> shape;
  Lattice centres;
  std::optional<Transfer> transfer;
  Vector roots;
  /// The generator is differences' differences, with a row for each face.
  Sparse differences;
  Sparse matrix;
  double slowest_diffusion = 0;
  double fastest = 0;
  std::map<int, Eigen::SimplicialLDLT<Sparse>> factors;

  /// Appends the faces across one axis.
  void add_faces(const GibbsLaw& law, double beta, const Values& log_density, std::size_t axis,
                 std::vector<Eigen::Triplet<double>>& entries) const {
    const Domain& domain = law.grid.domain();
    const Cells& along = cells[axis];
    Lattice faces = centres;
    faces[axis] = along.faces;
    const Values log_face = Transfer(law.grid, faces).apply(law.log_density);
    const Lines lines = lines_of(shape, axis);
    for (std::size_t line = 0; line < lines.count; ++line) {
      // Circles of latitude shrink towards the poles.
      const double stretch = axis == 1 ? volume_factor(domain, 0, centres[0][line]) : 1;
      for (std::size_t k = 0; k + (along.ends == Axis::Ends::kPeriodic ? 0 : 1) < shape[axis];
           ++k) {
        const std::array<std::size_t, 2> ends{k, (k + 1) % shape[axis]};
        const double slope =
            (log_density[lines.index(line, ends[1])] - log_density[lines.index(line, k)]) * 2 /
            (along.widths[ends[0]] + along.widths[ends[1]]);
        const double distance = stretch * (half_cell(along.widths[ends[0]], slope) +
                                           half_cell(along.widths[ends[1]], slope));
        const double level = std::min({log_face[lines.index(line, k)],
                                       log_density[lines.index(line, ends[0])] + kSteepestFall,
                                       log_density[lines.index(line, ends[1])] + kSteepestFall});
        const auto row = static_cast<int>(entries.size() / 2);
        for (const std::size_t end : ends) {
          const std::size_t cell = lines.index(line, end);
          const double area = volume_factor(domain, axis, along.faces[k]) /
                              volume_factor(domain, axis, along.centres[end]);
          const double rate = area * std::exp(std::max(level - log_density[cell], -200.0)) /
                              (beta * distance * stretch * along.widths[end]);
          entries.emplace_back(row, static_cast<int>(cell), (end == k ? 1 : -1) * std::sqrt(rate));
        }
      }
    }
  }
};

Generator::Generator(const GibbsLaw& law, double beta, const std::vector<Axis>& axes,
                     std::size_t cells_per_panel)
    : parts_(std::make_unique<Parts>()) {
  Parts& p = *parts_;
  double extent = 0;
  for (const Axis& axis : axes) {
    p.centres.push_back(p.cells.emplace_back(axis, cells_per_panel).centres);
    p.shape.push_back(p.centres.back().size());
    extent = std::max(extent, axis.high() - axis.low());
  }
  p.slowest_diffusion = 10 / (beta * extent * extent);
  const Values log_density = p.transfer.emplace(law.grid, p.centres).apply(law.log_density);
  const double highest = *std::ranges::max_element(log_density);
  p.roots.resize(static_cast<Eigen::Index>(log_density.size()));
  const std::size_t row = log_density.size() / p.shape[0];
  for (std::size_t i = 0; i < log_density.size(); ++i) {
    const double volume = p.cells[0].widths[i / row] *
                          volume_factor(law.grid.domain(), 0, p.centres[0][i / row]) *
                          (p.cells.size() == 2 ? p.cells[1].widths[i % row] : 1);
    p.roots[static_cast<Eigen::Index>(i)] =
        std::sqrt(volume * std::exp(std::max(log_density[i] - highest, -200.0)));
  }
  p.roots.normalize();
  std::vector<Eigen::Triplet<double>> entries;
  for (std::size_t a = 0; a < p.cells.size(); ++a) p.add_faces(law, beta, log_density, a, entries);
  p.differences.resize(static_cast<Eigen::Index>(entries.size() / 2), p.roots.size());
  p.differences.setFromTriplets(entries.begin(), entries.end());
  p.matrix = Sparse(p.differences.transpose()) * p.differences;
  p.fastest = p.matrix.coeffs().maxCoeff();
}

Generator::Generator(Generator&&) noexcept = default;
Generator::~Generator() = default;

const Vector& Generator::roots() const { return parts_->roots; }

Matrix Generator::apply(const Matrix& vectors) const {
  // In two stages, so that a slow mode's small rate keeps its digits.
  const Matrix slopes = parts_->differences * vectors;
  return parts_->differences.transpose() * slopes;
}

Matrix Generator::smooth(const Matrix& vectors, double shift) {
  const double lowest = parts_->slowest_diffusion;
  const auto level = static_cast<int>(std::lround(std::log2(std::max(1.0, shift / lowest)) / 4));
  const auto [entry, is_new] = parts_->factors.try_emplace(level);
  if (is_new) entry->second.setShift(std::ldexp(lowest, 4 * level)).compute(parts_->matrix);
  return entry->second.solve(vectors);
}

Matrix Generator::filter(const Matrix& vectors, double rate) {
  const double cutoff = 1e4 * std::max(rate, parts_->slowest_diffusion);
  return parts_->fastest > 100 * cutoff ? Matrix(cutoff * smooth(vectors, cutoff)) : vectors;
}

double Generator::sum_at_edges(const Vector& values) const {
  double sum = 0;
  for (std::size_t a = 0; a < parts_->cells.size(); ++a) {
    if (parts_->cells[a].ends != Axis::Ends::kOpen) continue;
    const std::vector<double>& centres = parts_->centres[a];
    const double margin = (centres.back() - centres.front()) / 20;
    const Lines lines = lines_of(parts_->shape, a);
    for (std::size_t i = 0; i < centres.size(); ++i) {
      if (std::min(centres[i] - centres.front(), centres.back() - centres[i]) > margin) continue;
      for (std::size_t line = 0; line < lines.count; ++line) {
        sum += values[static_cast<Eigen::Index>(lines.index(line, i))];
      }
    }
  }
  return sum;
}

Values Generator::to_masses(const Vector& vector) const {
  return parts_->transfer->transpose(to_values(parts_->roots.cwiseProduct(vector)));
}

Vector Generator::from_function(std::span<const double> values) const {
  const Vector vector = parts_->roots.cwiseProduct(as_vector(parts_->transfer->apply(values)));
  return vector - parts_->roots.dot(vector) * parts_->roots;
}

Vector Generator::from_other(const Generator& other, const Vector& vector) const {
  // Cell widths jump between panels, so the smooth quantity is the vector per root of width.
  const auto scaled = [](const Parts& parts, Values values, double power) {
    for (std::size_t a = 0; a < parts.cells.size(); ++a) {
      const Lines lines = lines_of(parts.shape, a);
      for (std::size_t i = 0; i < parts.shape[a]; ++i) {
        const double scale = std::pow(parts.cells[a].widths[i], power);
        for (std::size_t line = 0; line < lines.count; ++line)
          values[lines.index(line, i)] *= scale;
      }
    }
    return values;
  };
  Values values = scaled(*other.parts_, to_values(vector), -0.5);
  std::vector<std::size_t> shape = other.parts_->shape;
  for (std::size_t a = 0; a < shape.size(); ++a) {
    values = resampled(values, shape, a, other.parts_->centres[a], parts_->centres[a]);
  }
  return as_vector(scaled(*parts_, std::move(values), 0.5));
}

}  // namespace saddlefield::meanfield
