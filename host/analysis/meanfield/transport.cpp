// On a panel with volumes w, the density u has the slope q = G u - lift t, where t is the density
// at the end of the panel before. The flux v u - T q into a panel takes q and v from that panel,
// and u from upwind. So neighbours meet through two numbers: the trace t, and the `backflow`, which
// is what a panel's own values send to the one before it. An implicit step solves each panel for
// its own masses and for a unit of each of those, and then links the panels by a scalar recurrence.
#include "analysis/meanfield/transport.hpp"

#include <algorithm>
#include <cmath>

// Without fused multiply-adds, both versions give the same bytes.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SF_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define SF_ALSO_FOR_AVX2
#endif

namespace saddlefield::meanfield {
namespace {

constexpr std::size_t kNodes = kPanelNodes;
/// Neighbouring panels are solved side by side.
constexpr std::size_t kLanes = 4;
using Lanes [[gnu::vector_size(kLanes * sizeof(double))]] = double;
/// Keeps empty regions clear of subnormal numbers, which are very slow.
constexpr double kTrace = 1e-150;

/// What depends on the grid alone. Lanes past the last panel hold a harmless identity.
struct alignas(sizeof(Lanes)) PanelGroup {
  Lanes volumes[kNodes];
  Lanes stiffness[kNodes][kNodes];  ///< Of the diffusion within the panel.
  Lanes start_slope[kNodes];        ///< Dotted with u, G u at the panel's start.
  Lanes scale;                      ///< 2 / width.
  Lanes start_area, end_area;       ///< 0 at a wall.
};

/// Columns of a solved panel.
enum Response : std::uint8_t { kToOwnMass, kToTrace, kToBackflow, kResponses };

struct alignas(sizeof(Lanes)) GroupWork {
  Lanes masses[kNodes], potential[kNodes];
  Lanes start_velocity, end_velocity;
  Lanes density[kResponses][kNodes];
  Lanes trace[kResponses], backflow[kResponses];
};

/// The backflow from a panel, and the trace before it, in terms of the trace at the seam and the
/// backflow from the next panel.
struct Link {
  double backflow, backflow_by_seam, backflow_by_next;
  double trace, trace_by_seam, trace_by_backflow;
};

SF_ALSO_FOR_AVX2 void solve_group(const Panel& unit, const PanelGroup& group, double temperature,
                                  double duration, GroupWork& work) {
  const Lanes zero{};
  const Lanes inward = work.start_velocity > zero ? work.start_velocity : zero;
  const Lanes outward = work.start_velocity - inward;
  const Lanes leaving =
      duration * group.end_area * (work.end_velocity > zero ? work.end_velocity : zero);
  const Lanes returning = duration * group.start_area * outward;
  const double diffusion = duration * temperature;
  Lanes rows[kNodes][kNodes + kResponses];
  Lanes drift[kNodes];
  for (std::size_t j = 0; j < kNodes; ++j) {
    Lanes slope = zero;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kNodes; ++k) slope += unit.derivative[j][k] * work.potential[k];
    drift[j] = duration * group.scale * group.scale * group.volumes[j] * slope;
  }
  for (std::size_t i = 0; i < kNodes; ++i) {
    const Lanes at_end = unit.end[i] * leaving;
    const Lanes at_start = unit.start[i] * returning;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kNodes; ++j) {
      rows[i][j] = (diffusion * group.stiffness[i][j] + unit.derivative[j][i] * drift[j]) +
                   (unit.end[j] * at_end - unit.start[j] * at_start);
    }
    rows[i][i] += group.volumes[i];
    rows[i][kNodes + kToOwnMass] = work.masses[i] + kTrace;
    rows[i][kNodes + kToTrace] =
        group.start_area * (diffusion * group.start_slope[i] + duration * unit.start[i] * inward);
    rows[i][kNodes + kToBackflow] = duration * unit.end[i] * group.end_area;
  }
  // The symmetric part is positive, or nearly: a rare bad pivot only costs a rejected step.
#pragma GCC unroll 8
  for (std::size_t k = 0; k < kNodes; ++k) {
    const Lanes inverse = 1 / rows[k][k];
#pragma GCC unroll 16
    for (std::size_t j = k + 1; j < kNodes + kResponses; ++j) rows[k][j] *= inverse;
    for (std::size_t i = k + 1; i < kNodes; ++i) {
      const Lanes factor = rows[i][k];
#pragma GCC unroll 16
      for (std::size_t j = k + 1; j < kNodes + kResponses; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  for (std::size_t r = 0; r < kResponses; ++r) {
    Lanes trace = zero;
    Lanes backflow = zero;
#pragma GCC unroll 8
    for (std::size_t n = 0; n < kNodes; ++n) {
      const std::size_t i = kNodes - 1 - n;
      Lanes value = rows[i][kNodes + r];
#pragma GCC unroll 8
      for (std::size_t j = kNodes - 1; j > i; --j) value -= rows[i][j] * work.density[r][j];
      work.density[r][i] = value;
      trace += unit.end[i] * value;
      backflow += (temperature * group.start_slope[i] - unit.start[i] * outward) * value;
    }
    work.trace[r] = trace;
    work.backflow[r] = backflow;
  }
}

}  // namespace

struct AxisTransport::Parts {
  Lines lines;
  std::size_t panels;
  bool periodic;
  std::vector<PanelGroup> groups;
  /// For each line: on a sphere, motion in longitude is faster near the poles.
  std::vector<double> speedups;
  PanelValues slope_at_start;
  std::vector<GroupWork> work;
  std::vector<Link> links;

  [[nodiscard]] std::size_t after(std::size_t panel) const {
    return panel + 1 == panels ? 0 : panel + 1;
  }

  void set_panel(const Grid& grid, std::size_t axis, std::size_t panel) {
    const Panel& unit = unit_panel();
    const Axis& along = grid.axes()[axis];
    const auto volume = [&](std::size_t of, std::size_t i) {
      const std::size_t node = of * kNodes + i;
      return along.weights()[node] * volume_factor(grid.domain(), axis, along.nodes()[node]);
    };
    const auto area = [&](std::size_t face) {
      const bool wall = !periodic && (face == 0 || face == panels);
      return wall ? 0 : volume_factor(grid.domain(), axis, along.edge(face));
    };
    PanelGroup& group = groups[panel / kLanes];
    const std::size_t lane = panel % kLanes;
    group.scale[lane] = 2 / along.width(panel);
    group.start_area[lane] = area(panel);
    group.end_area[lane] = area(panel + 1);
    std::array<PanelValues, kNodes> gradient;
    double next_lift = 0;
    for (std::size_t j = 0; j < kNodes; ++j) {
      group.volumes[j][lane] = volume(panel, j);
      next_lift += area(panel + 1) * unit.start[j] * unit.start[j] / volume(after(panel), j);
      for (std::size_t i = 0; i < kNodes; ++i) {
        gradient[j][i] = group.scale[lane] * unit.derivative[j][i] +
                         area(panel) * unit.start[j] * unit.start[i] / volume(panel, j);
      }
    }
    for (std::size_t i = 0; i < kNodes; ++i) {
      for (std::size_t j = 0; j < kNodes; ++j) {
        group.start_slope[i][lane] += unit.start[j] * gradient[j][i];
        double entry = area(panel + 1) * next_lift * unit.end[i] * unit.end[j];
        for (std::size_t k = 0; k < kNodes; ++k) {
          entry += gradient[k][i] * group.volumes[k][lane] * gradient[k][j];
        }
        group.stiffness[i][j][lane] = entry;
      }
    }
  }

  /// The potential as a cost, less a constant that would only add rounding.
  [[nodiscard]] PanelValues cost(const Forcing& forcing, std::size_t line,
                                 std::size_t panel) const {
    PanelValues values = lines.gather(forcing.potential, line, panel);
    const double first = values[0];
    for (double& value : values) value = forcing.cost_sign * (value - first);
    return values;
  }

  void load(const Forcing& forcing, std::span<const double> masses, std::size_t line) {
    for (std::size_t panel = 0; panel < panels; ++panel) {
      GroupWork& own = work[panel / kLanes];
      const std::size_t lane = panel % kLanes;
      const PanelValues nodal = lines.gather(masses, line, panel);
      const PanelValues costs = cost(forcing, line, panel);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kNodes; ++i) {
        own.masses[i][lane] = nodal[i];
        own.potential[i][lane] = costs[i];
      }
      const double velocity = -groups[panel / kLanes].scale[lane] * dot(slope_at_start, costs);
      const std::size_t before = (panel == 0 ? panels : panel) - 1;
      own.start_velocity[lane] = velocity;
      work[before / kLanes].end_velocity[before % kLanes] = velocity;
    }
  }

  /// Fills `links`, and returns the trace and the backflow at the seam.
  std::array<double, 2> link_panels() {
    Link link{.trace_by_seam = periodic ? 1.0 : 0.0};
    // The first panel's backflow: a constant, and its slopes by the seam and by the present one.
    std::array<double, 3> first{0, 0, link.trace_by_seam};
    const auto flushed = [](double value) { return std::abs(value) < kTrace ? 0 : value; };
    for (std::size_t panel = 0; panel < panels; ++panel) {
      const GroupWork& own = work[panel / kLanes];
      const auto trace = [&](Response to) { return own.trace[to][panel % kLanes]; };
      const auto backflow = [&](Response to) { return own.backflow[to][panel % kLanes]; };
      const double gain = 1 / (1 - backflow(kToTrace) * link.trace_by_backflow);
      link.backflow = gain * (backflow(kToOwnMass) + backflow(kToTrace) * link.trace);
      link.backflow_by_seam = gain * backflow(kToTrace) * link.trace_by_seam;
      link.backflow_by_next = gain * backflow(kToBackflow);
      links[panel] = link;
      first = {first[0] + first[2] * link.backflow, first[1] + first[2] * link.backflow_by_seam,
               flushed(first[2] * link.backflow_by_next)};
      const double through = trace(kToTrace) * link.trace_by_backflow;
      link.trace = trace(kToOwnMass) + trace(kToTrace) * link.trace + through * link.backflow;
      link.trace_by_seam =
          flushed(trace(kToTrace) * link.trace_by_seam + through * link.backflow_by_seam);
      link.trace_by_backflow = trace(kToBackflow) + through * link.backflow_by_next;
    }
    if (!periodic) return {0, 0};
    const double determinant =
        (1 - link.trace_by_seam) * (1 - first[2]) - link.trace_by_backflow * first[1];
    return {(link.trace * (1 - first[2]) + link.trace_by_backflow * first[0]) / determinant,
            (first[0] * (1 - link.trace_by_seam) + first[1] * link.trace) / determinant};
  }

  void store(std::span<double> masses, std::size_t line) {
    auto [seam, next] = link_panels();
    for (std::size_t panel = panels; panel-- > 0;) {
      const Link& link = links[panel];
      const double own =
          link.backflow + link.backflow_by_seam * seam + link.backflow_by_next * next;
      const double before = link.trace + link.trace_by_seam * seam + link.trace_by_backflow * own;
      const auto& density = work[panel / kLanes].density;
      const std::size_t lane = panel % kLanes;
      double* target = &masses[lines.index(line, panel * kNodes)];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kNodes; ++i) {
        target[i * lines.stride] =
            groups[panel / kLanes].volumes[i][lane] *
            (density[kToOwnMass][i][lane] + before * density[kToTrace][i][lane] +
             next * density[kToBackflow][i][lane]);
      }
      next = own;
    }
  }

  [[nodiscard]] PanelValues density(std::span<const double> masses, std::size_t line,
                                    std::size_t panel) const {
    PanelValues values = lines.gather(masses, line, panel);
    for (std::size_t i = 0; i < kNodes; ++i)
      values[i] /= groups[panel / kLanes].volumes[i][panel % kLanes];
    return values;
  }
};

AxisTransport::AxisTransport(const Grid& grid, std::size_t axis)
    : parts_(std::make_unique<Parts>()) {
  Parts& p = *parts_;
  p.lines = grid.lines(axis);
  p.panels = grid.axes()[axis].panels();
  p.periodic = grid.axes()[axis].ends() == Axis::Ends::kPeriodic;
  p.groups.resize((p.panels + kLanes - 1) / kLanes);
  p.work.resize(p.groups.size());
  p.links.resize(p.panels);
  for (Lanes& volume : p.groups.back().volumes) volume += 1;
  for (std::size_t panel = 0; panel < p.panels; ++panel) p.set_panel(grid, axis, panel);
  for (std::size_t line = 0; line < p.lines.count; ++line) {
    const double radius =
        axis == 1 ? volume_factor(grid.domain(), 0, grid.axes()[0].nodes()[line]) : 1;
    p.speedups.push_back(1 / (radius * radius));
  }
  const Panel& unit = unit_panel();
  for (std::size_t j = 0; j < kNodes; ++j) {
    for (std::size_t i = 0; i < kNodes; ++i)
      p.slope_at_start[i] += unit.start[j] * unit.derivative[j][i];
  }
}

AxisTransport::AxisTransport(AxisTransport&&) noexcept = default;
AxisTransport::~AxisTransport() = default;

Values AxisTransport::rate(const Forcing& forcing, std::span<const double> masses) const {
  const Parts& p = *parts_;
  const Panel& unit = unit_panel();
  Values result(masses.size());
  for (std::size_t line = 0; line < p.lines.count; ++line) {
    for (std::size_t panel = 0; panel < p.panels; ++panel) {
      const PanelGroup& group = p.groups[panel / kLanes];
      const std::size_t lane = panel % kLanes;
      const std::size_t before = (panel == 0 ? p.panels : panel) - 1;
      const auto add = [&](std::size_t to, const PanelValues& shape, double amount) {
        for (std::size_t i = 0; i < kNodes; ++i) {
          result[p.lines.index(line, to * kNodes + i)] += p.speedups[line] * amount * shape[i];
        }
      };
      const PanelValues density = p.density(masses, line, panel);
      const PanelValues costs = p.cost(forcing, line, panel);
      const double outer = dot(unit.end, p.density(masses, line, before));
      const double inner = dot(unit.start, density);
      const double scale = group.scale[lane];
      const double velocity = -scale * dot(p.slope_at_start, costs);
      double inflow = velocity * (velocity > 0 ? outer : inner);
      for (std::size_t j = 0; j < kNodes; ++j) {
        const double volume = group.volumes[j][lane];
        const double slope = scale * dot(unit.derivative[j], density) +
                             group.start_area[lane] * unit.start[j] * (inner - outer) / volume;
        const double flux =
            -scale * dot(unit.derivative[j], costs) * density[j] - forcing.temperature * slope;
        add(panel, unit.derivative[j], scale * volume * flux);
        inflow -= forcing.temperature * unit.start[j] * slope;
      }
      add(panel, unit.start, group.start_area[lane] * inflow);
      add(before, unit.end, -group.start_area[lane] * inflow);
    }
  }
  return result;
}

void AxisTransport::relax(const Forcing& forcing, double duration, std::span<double> masses) {
  Parts& p = *parts_;
  const Panel& unit = unit_panel();
  for (std::size_t line = 0; line < p.lines.count; ++line) {
    p.load(forcing, masses, line);
    for (std::size_t k = 0; k < p.groups.size(); ++k) {
      solve_group(unit, p.groups[k], forcing.temperature, duration * p.speedups[line], p.work[k]);
    }
    p.store(masses, line);
  }
}

}  // namespace saddlefield::meanfield
