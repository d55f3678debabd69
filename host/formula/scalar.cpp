#include "formula/scalar.hpp"

#include <array>
#include <cmath>

#include "formula/expander.hpp"
#include "formula/program.hpp"

namespace saddlefield::formula {
namespace {

/// A formula of the parameters and, where `timed`, of `t`, which takes the place of x[0].
struct ScalarModel {
  Graph graph;
  std::vector<double> parameters;
  Id root;

  ScalarModel(const Source& source, const std::map<std::string, Array>& params, bool timed) {
    Expander expander(graph, parameters);
    for (const auto& [name, value] : params) {
      if (!timed || name != "t") expander.add_parameter(name, value, "params." + name);
    }
    if (timed) expander.add_variable("t", Tensor::scalar(graph.input(Op::kX, 0)), source.place);
    root = expander.scalar(source);
  }
};

}  // namespace

double constant_value(std::string_view text, const std::string& place,
                      const std::map<std::string, Array>& params) {
  const Source source{std::string(text), place};
  const ScalarModel model(source, params, false);
  const double value = evaluate_uniforms(model.graph, std::array{model.root}, model.parameters)[0];
  if (std::isnan(value)) source.fail(0, "the formula has no value. Check its logs, roots and 0/0.");
  return value;
}

struct TimeFormula::Parts {
  Evaluator evaluate;
  bool is_constant;
};

TimeFormula::TimeFormula(std::string_view text, const std::string& place,
                         const std::map<std::string, Array>& params) {
  const ScalarModel model({std::string(text), place}, params, true);
  parts_ = std::make_shared<const Parts>(
      Parts{Evaluator(model.graph, std::array{model.root}, model.parameters),
            model.graph.is_uniform(model.root)});
}

bool TimeFormula::is_constant() const { return parts_->is_constant; }

double TimeFormula::operator()(double t) const {
  double value = 0;
  parts_->evaluate({&t, 0}, {}, 1, &value);
  return value;
}

}  // namespace saddlefield::formula
