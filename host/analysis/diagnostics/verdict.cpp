#include "analysis/diagnostics/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "analysis/diagnostics/cycle.hpp"
#include "analysis/diagnostics/settling.hpp"

namespace saddlefield::diagnostics {

std::string kind_name(Verdict::Kind kind) {
  switch (kind) {
    case Verdict::Kind::kConverged:
      return "converged";
    case Verdict::Kind::kCycling:
      return "cycling";
    case Verdict::Kind::kMetastable:
      return "metastable";
    case Verdict::Kind::kUndecided:
      break;
  }
  return "undecided";
}

io::Value to_value(const Verdict& verdict) {
  io::Value value = io::Value::table({{"kind", kind_name(verdict.kind)}});
  if (!verdict.signal.empty()) value.add("signal", verdict.signal);
  if (verdict.rate) value.add("rate", *verdict.rate);
  if (verdict.period) value.add("period", *verdict.period);
  if (verdict.amplitude) value.add("amplitude", *verdict.amplitude);
  value.add("evidence", verdict.evidence);
  return value;
}

std::string headline(const Verdict& verdict) {
  const std::string kind = kind_name(verdict.kind);
  if (verdict.period && verdict.amplitude) {
    return fmt::format("{}, with period {:.5g} and amplitude {:.5g} in {}", kind, *verdict.period,
                       *verdict.amplitude, verdict.signal);
  }
  if (verdict.rate) {
    return fmt::format("{}, at the rate {:.3g} in {}", kind, *verdict.rate, verdict.signal);
  }
  return fmt::format("{}. {}", kind, fmt::join(verdict.evidence, " "));
}

Verdict judge(const io::Table& rows, const Setting& setting, const HalfStep& half_step) {
  if (rows.rows() < 2) return {.evidence = {"The run took no steps."}};
  const std::vector<Signal> signals = signals_of(rows, setting);
  Verdict settling = judge_settling(rows, signals, setting);
  // A deep and steady fall may swing as it goes, and needs no rerun.
  if (settling.kind == Verdict::Kind::kConverged && (setting.x.n == 0 || !setting.noisy)) {
    return settling;
  }
  Verdict cycle = judge_cycle(rows, signals, setting, half_step);
  if (cycle.kind == Verdict::Kind::kCycling) return cycle;
  settling.evidence.insert(settling.evidence.end(), cycle.evidence.begin(), cycle.evidence.end());
  return settling;
}

}  // namespace saddlefield::diagnostics
