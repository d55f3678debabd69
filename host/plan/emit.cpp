#include "plan/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formula/operations.hpp"

namespace saddlefield::plan {
namespace {

using formula::Program;
using kernels::Instruction;

/// Writes a program as straight-line code over a number type V.
class StraightLine {
 public:
  StraightLine(const Graph& graph, const Program& program)
      : graph_(graph), program_(program), names_(program.slots) {}

  std::string body() {
    std::string text;
    for (std::size_t at = 0; at < program_.instructions.size(); ++at) {
      const Instruction& step = program_.instructions[at];
      if (step.op == Op::kOutput) {
        text += fmt::format("    port.put({}, {});\n", step.target, operand(step, 0));
      } else {
        text += fmt::format("    const V t{} = {};\n", at, expression(step));
        names_[step.target] = at;
      }
    }
    return text;
  }

 private:
  [[nodiscard]] std::optional<double> literal(const Instruction& step, int k) const {
    const int location = program_.operands[step.first + k];
    const auto value =
        location < 0 ? graph_.constant_value(program_.uniforms[~location]) : std::nullopt;
    return value && std::isfinite(*value) ? value : std::nullopt;
  }

  [[nodiscard]] std::string operand(const Instruction& step, int k) const {
    if (const auto value = literal(step, k)) return fmt::format("V({:a})", *value);
    const int location = program_.operands[step.first + k];
    return location < 0 ? fmt::format("V(code.uniforms[{}])", ~location)
                        : fmt::format("t{}", names_[location]);
  }

  [[nodiscard]] std::string sum(const Instruction& step) const {
    std::string text;
    for (int k = 0; k < step.count; k += 2) {
      const auto scale = literal(step, k);
      const char* plus = k == 0 ? "" : " + ";
      if (literal(step, k + 1) == 1) {
        text += plus + operand(step, k);
      } else if (scale == 1 || scale == -1) {
        text += (scale == 1 ? plus : " - ") + operand(step, k + 1);
      } else {
        text += fmt::format("{}{} * {}", plus, operand(step, k), operand(step, k + 1));
      }
    }
    return text;
  }

  [[nodiscard]] std::string expression(const Instruction& step) const {
    if (step.count == 0) {
      const char* source = step.op == Op::kLocal ? "local" : step.op == Op::kX ? "x" : "y";
      return fmt::format("port.{}({})", source, step.first);
    }
    if (step.op == Op::kSum) return sum(step);
    if (step.op == Op::kMultiply) return fmt::format("{} * {}", operand(step, 0), operand(step, 1));
    return fmt::format("{}({}{})", formula::operation(step.op).name, operand(step, 0),
                       step.count == 2 ? ", " + operand(step, 1) : "");
  }

  const Graph& graph_;
  const Program& program_;
  std::vector<std::size_t> names_;
};

std::string formula_type(const Plan& plan, const Program& program, std::string_view name) {
  if (is_interpreted(plan, program)) {
    std::uint64_t used = 0;
    for (const Instruction& step : program.instructions)
      used |= std::uint64_t{1} << static_cast<int>(step.op);
    return fmt::format("  using {} = Interpreted<{}, {:#x}>;\n", name, program.slots, used);
  }
  return fmt::format(
      "  struct {} {{ template <class V, class Port> SF_DEVICE static void run(const Code& code, "
      "Port& port) {{\n{}  }} }};\n",
      name, StraightLine(plan.graph, program).body());
}

/// A constant array, with one spare entry so that it is never empty.
template <class Items, class Write>
std::string table(std::string_view type, std::string_view name, const Items& items, Write write) {
  std::string text = fmt::format("SF_TABLE {} {}[] = {{", type, name);
  for (const auto& item : items) text += write(item) + ", ";
  return text + "{}};\n";
}

std::string player_type(const Plan& plan, int side) {
  const Plan::Player& player = plan.player[side];
  const Domain& domain = plan.setting.domains[side];
  const std::string name = side == 0 ? "PlayerX" : "PlayerY";
  std::string text =
      table("Tally", "kTalliesOf" + name, player.tallies, [](const kernels::Tally& t) {
        return fmt::format("{{{}, {}, {}, {}}}", t.channel, t.first_feature, t.width, t.first_sum);
      });
  text += table("int", "kAxesOf" + name, player.axes, [](int k) { return std::to_string(k); });
  text += fmt::format(
      "struct {0} {{\n"
      "  using Own = {1};\n"
      "  using Pair = PairNumber;\n"
      "  static constexpr Shape kShape = Shape{{{2}}};\n"
      "  static constexpr bool kWeighted = {3};\n"
      "  static constexpr int kSide = {4}, kDim = {5}, kFeatures = {6}, kUnit = {7}, kMoments = "
      "{8},\n"
      "      kSums = {9}, kTallies = {10}, kAxes = {11}, kObservables = {12};\n"
      "  SF_DEVICE static constexpr const Tally& tally(int t) {{ return kTalliesOf{0}[t]; }}\n"
      "  SF_DEVICE static int axis_coordinate(int a) {{ return kAxesOf{0}[a]; }}\n",
      name, plan.recipe.arithmetic == Arithmetic::kFloat ? "float" : "double",
      static_cast<int>(domain.kind), plan.setting.weighted, side, domain.dim, player.pair_features,
      player.unit, player.moments, player.sums, player.tallies.size(), player.axes.size(),
      player.observables.outputs);
  return text + formula_type(plan, player.features, "Features") +
         formula_type(plan, player.gradient, "Gradient") +
         formula_type(plan, player.observables, "Observables") + "};\n";
}

}  // namespace

int rows_per_lane(const Plan& plan) {
  // Counted from ptxas reports for sm_80 and sm_90: the rest of the kernel needs about 60 more.
  constexpr int kRegistersForRows = 100;
  const int words = (plan.player[0].pair_features + plan.player[0].sums) *
                    static_cast<int>(plan.pair_bytes() / 4);
  int rows = 8;
  while (rows > 1 && (rows * words > kRegistersForRows || rows * plan.slopes.cost() > 1000))
    rows /= 2;
  return rows;
}

bool is_interpreted(const Plan& plan, const Program& program) {
  // These keep a compilation near a second. A CPU repeats each operation for several vectors.
  const double limit = plan.setting.on_gpu ? 6000 : &program == &plan.slopes ? 1200 : 500;
  return program.cost() + 10 * static_cast<double>(program.outputs) > limit;
}

std::string emit(const Plan& plan, const Needs& needs) {
  std::string text = fmt::format("namespace saddlefield::kernels {{\nusing PairNumber = {};\n",
                                 plan.pair_bytes() == 4 ? "float" : "double");
  text += player_type(plan, 0) + player_type(plan, 1);
  text += table("Form", "kFormsOfGame", plan.forms, [](const kernels::Form& f) {
    return fmt::format("{{{}, {{{}, {}}}, {}, {}}}", f.is_distance, f.first[0], f.first[1], f.width,
                       f.factors);
  });
  text += fmt::format(
      "struct Game {{\n"
      "  using X = PlayerX;\n"
      "  using Y = PlayerY;\n"
      "  using Pair = PairNumber;\n"
      "  static constexpr int kForms = {}, kChannels = {}, kRowsPerLane = {}, kUsefulColumns = "
      "{};\n"
      "  static constexpr bool kUsesProducts = {}, kRemembers = {}, kCouples = {}, kResident = "
      "{};\n"
      "  SF_DEVICE static constexpr const Form& form(int q) {{ return kFormsOfGame[q]; }}\n"
      "  SF_INLINE static constexpr bool sweeps(int sides) {{ return sides == kBothSides ? {} : "
      "sides != 0 && {}; }}\n",
      plan.forms.size(), plan.slopes.outputs, rows_per_lane(plan), needs.useful_columns,
      plan.uses_products, needs.remembers, needs.couples, needs.resident,
      plan.sweeps() && needs.both_sides, plan.sweeps() && needs.one_side);
  return text + formula_type(plan, plan.slopes, "Slopes") +
         "};\n}\nSF_EXPORT(saddlefield::kernels::Game)\n";
}

}  // namespace saddlefield::plan
