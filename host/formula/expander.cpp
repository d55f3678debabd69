#include "formula/expander.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <ranges>

#include "base/words.hpp"
#include "formula/builtins.hpp"
#include "formula/program.hpp"

namespace saddlefield::formula {
namespace {

/// Bounds the time of an expansion: one unit for each element made, and a few for each visit.
constexpr std::size_t kMaxWork = 12'000'000;
constexpr std::size_t kWorkPerVisit = 3;
constexpr std::size_t kMaxExpansionDepth = 4 * kMaxNesting;

}  // namespace

Expander::Expander(Graph& graph, std::vector<double>& parameters)
    : graph_(graph), parameters_(parameters), builtins_(builtin_names()) {
  values_["pi"] = values_["\u03c0"] = Tensor::scalar(graph.constant(std::numbers::pi));
  values_["inf"] = Tensor::scalar(graph.constant(std::numeric_limits<double>::infinity()));
}

void Expander::claim(const std::string& name, const std::string& place) const {
  if (values_.contains(name) || definitions_.contains(name)) {
    throw InputError(fmt::format("{}: the name '{}' is taken. Choose another.", place, name));
  }
}

void Expander::add_variable(const std::string& name, Tensor value, const std::string& place) {
  claim(name, place);
  values_[name] = std::move(value);
}

void Expander::add_parameter(const std::string& name, const Array& value,
                             const std::string& place) {
  if (parameters_.size() + value.values.size() > kMaxElements) {
    throw InputError(
        fmt::format("{}: the parameters hold more than the limit of {} numbers. "
                    "Use smaller arrays.",
                    place, kMaxElements));
  }
  Tensor tensor{.shape = value.shape};
  for (const double number : value.values) {
    tensor.nodes.push_back(graph_.input(Op::kParameter, parameters_.size()));
    parameters_.push_back(number);
  }
  add_variable(name, std::move(tensor), place);
}

void Expander::add_definition(const std::string& signature, Source body) {
  const Source key{signature, body.place};
  const Syntax head = parse(key);
  const auto reject = [&](const Syntax& at) {
    key.fail(at.offset,
             "a definition needs a name and distinct arguments. Write r2 or \"V(u, v)\".");
  };
  if (head.kind != Syntax::Kind::kName && head.kind != Syntax::Kind::kCall) reject(head);
  claim(head.name, body.place);
  Definition definition{.body = parse(body)};
  definition.source = std::move(body);
  if (head.kind == Syntax::Kind::kCall) {
    std::vector<std::string>& names = definition.arguments.emplace();
    for (const Syntax& argument : head.children) {
      if (argument.kind != Syntax::Kind::kName || std::ranges::count(names, argument.name) > 0) {
        reject(argument);
      }
      names.push_back(argument.name);
    }
  }
  definitions_.emplace(head.name, std::move(definition));
}

Id Expander::scalar(const Source& source) {
  Scope scope{source, {}};
  const Tensor value = expand(parse(source), scope);
  if (value.nodes.size() != 1) {
    source.fail(0, fmt::format("the formula gives {}, not one number. Reduce it with sum, dot or "
                               "sqnorm.",
                               value.describe()));
  }
  return value.nodes[0];
}

Tensor Expander::expand(const Syntax& node, Scope& scope) {
  try {
    if (++depth_ > kMaxExpansionDepth) {
      throw Misuse(fmt::format("the definitions nest deeper than the limit of {}. Flatten them.",
                               kMaxExpansionDepth));
    }
    Tensor result = expand_kind(node, scope);
    --depth_;
    work_ += kWorkPerVisit + result.nodes.size();
    if (work_ > kMaxWork) {
      throw Misuse(
          fmt::format("the formula expands past the limit of {} operations. Shorten its "
                      "loops, or write them with @ and sum.",
                      kMaxWork));
    }
    return result;
  } catch (const Misuse& misuse) {
    scope.source.fail(node.offset, misuse.what());
  } catch (const GraphTooLarge& excess) {
    scope.source.fail(node.offset, excess.what());
  }
}

std::vector<Tensor> Expander::expand_children(const Syntax& node, Scope& scope) {
  std::vector<Tensor> values;
  values.reserve(node.children.size());
  for (const Syntax& child : node.children) values.push_back(expand(child, scope));
  return values;
}

Tensor Expander::expand_kind(const Syntax& node, Scope& scope) {
  switch (node.kind) {
    case Syntax::Kind::kName:
      return named(node.name, scope);
    case Syntax::Kind::kChain:
      return chain(node, scope);
    case Syntax::Kind::kNegate:
      return map_elements(expand_children(node, scope),
                          [&](std::span<const Id> u) { return graph_.times(-1, u[0]); });
    case Syntax::Kind::kPower:
      return map_elements(expand_children(node, scope),
                          [&](std::span<const Id> u) { return graph_.power(u[0], u[1]); });
    case Syntax::Kind::kCall:
      return call(node, scope);
    case Syntax::Kind::kIndex:
      return indexed(node, scope);
    case Syntax::Kind::kTranspose:
      return transposed(expand(node.children[0], scope));
    case Syntax::Kind::kList:
      return stacked(expand_children(node, scope));
    case Syntax::Kind::kGenerator: {
      std::vector<Tensor> items;
      generate(node, 1, scope, items);
      return stacked(items);
    }
    default:
      return Tensor::scalar(graph_.constant(node.number));
  }
}

const Tensor& Expander::named(const std::string& name, const Scope& scope) {
  for (auto local = scope.locals.rbegin(); local != scope.locals.rend(); ++local) {
    if (local->first == name) return local->second;
  }
  if (const auto value = values_.find(name); value != values_.end()) return value->second;
  const auto definition = definitions_.find(name);
  if (definition != definitions_.end() && !definition->second.arguments) {
    Tensor value = inline_definition(name, {});
    return values_[name] = std::move(value);
  }
  if (definition != definitions_.end() || std::ranges::count(builtins_, name) > 0) {
    throw Misuse(fmt::format("'{0}' is a function. Call it, as in {0}(x).", name));
  }
  reject_name(name, scope);
}

void Expander::reject_name(const std::string& name, const Scope& scope) const {
  std::vector<std::string> known;
  for (const auto& local : scope.locals) known.push_back(local.first);
  for (const auto& value : values_) known.push_back(value.first);
  for (const auto& definition : definitions_) known.push_back(definition.first);
  known.insert(known.end(), builtins_.begin(), builtins_.end());
  const auto nearest = nearest_word(name, known);
  throw Misuse(fmt::format(
      "'{}' is not defined. {} add it to [params] or [define].", name,
      nearest ? fmt::format("Did you mean '{}'? If not,", *nearest) : "Check its spelling, or"));
}

Tensor Expander::inline_definition(const std::string& name, std::vector<Tensor> arguments) {
  Definition& definition = definitions_.at(name);
  if (definition.expanding) {
    throw Misuse(
        fmt::format("'{}' is defined in terms of itself. Break the circular definition.", name));
  }
  const std::vector<std::string> names = definition.arguments.value_or(std::vector<std::string>{});
  if (arguments.size() != names.size()) {
    throw Misuse(fmt::format("{0} is given {1} arguments. Write {0}({2}).", name, arguments.size(),
                             fmt::join(names, ", ")));
  }
  Scope scope{definition.source, {}};
  for (std::size_t k = 0; k < names.size(); ++k) {
    scope.locals.emplace_back(names[k], std::move(arguments[k]));
  }
  definition.expanding = true;
  Tensor result = expand(definition.body, scope);
  definition.expanding = false;
  return result;
}

Tensor Expander::chain(const Syntax& node, Scope& scope) {
  std::vector<Tensor> operands = expand_children(node, scope);
  if (node.symbols[0] == '+' || node.symbols[0] == '-') {
    std::vector<Term> terms{{Graph::kOne, 0}};
    for (const char sign : node.symbols)
      terms.push_back({graph_.constant(sign == '+' ? 1 : -1), 0});
    return map_elements(operands, [&](std::span<const Id> atoms) {
      for (std::size_t k = 0; k < atoms.size(); ++k) terms[k].atom = atoms[k];
      return graph_.sum(terms);
    });
  }
  for (std::size_t k = 0; k < node.symbols.size(); ++k) {
    const char symbol = node.symbols[k];
    operands[k + 1] =
        symbol == '@'
            ? matrix_product(graph_, operands[k], operands[k + 1])
            : map_elements(std::span(operands).subspan(k, 2), [&](std::span<const Id> u) {
                return symbol == '*' ? graph_.multiply(u[0], u[1]) : graph_.divide(u[0], u[1]);
              });
  }
  return std::move(operands.back());
}

Tensor Expander::call(const Syntax& node, Scope& scope) {
  const auto definition = definitions_.find(node.name);
  if (definition != definitions_.end() && definition->second.arguments) {
    return inline_definition(node.name, expand_children(node, scope));
  }
  if (node.name == "range") return range(node, scope);
  if (std::ranges::count(builtins_, node.name) > 0) {
    const bool over_items =
        !node.children.empty() && node.children[0].kind == Syntax::Kind::kGenerator;
    return call_builtin(graph_, node.name, expand_children(node, scope), over_items);
  }
  named(node.name, scope);
  throw Misuse(
      fmt::format("'{0}' is not a function. Write {0}*(...) for a product, or {0}[...] "
                  "for an element.",
                  node.name));
}

double Expander::whole_number(const Syntax& node, Scope& scope) {
  const Tensor value = expand(node, scope);
  if (value.nodes.size() == 1 && graph_.is_uniform(value.nodes[0])) {
    const auto fixed = graph_.constant_value(value.nodes[0]);
    const double number = fixed ? *fixed : evaluate_uniforms(graph_, value.nodes, parameters_)[0];
    if (std::abs(number - std::round(number)) < 1e-9) return std::round(number);
  }
  scope.source.fail(node.offset,
                    "a whole number is needed here. Use a literal, a loop variable "
                    "or a parameter.");
}

Tensor Expander::range(const Syntax& node, Scope& scope) {
  const std::size_t given = node.children.size();
  if (given < 1 || given > 3)
    throw Misuse("range takes 1 to 3 arguments. Write range(start, stop).");
  const double start = given == 1 ? 0 : whole_number(node.children[0], scope);
  const double stop = whole_number(node.children[given == 1 ? 0 : 1], scope);
  const double stride = given == 3 ? whole_number(node.children[2], scope) : 1;
  if (stride == 0) throw Misuse("a range cannot step by 0. Use another step.");
  const double length = std::max(0.0, std::ceil((stop - start) / stride));
  if (length * passes_ > kMaxElements) {
    throw Misuse(fmt::format("the loops make {:g} passes, past the limit of {}. Shorten the range.",
                             length * passes_, kMaxElements));
  }
  Tensor result{.shape = {static_cast<std::size_t>(length)}};
  for (std::size_t k = 0; k < result.shape[0]; ++k) {
    result.nodes.push_back(graph_.constant(start + static_cast<double>(k) * stride));
  }
  return result;
}

void Expander::generate(const Syntax& node, std::size_t loop, Scope& scope,
                        std::vector<Tensor>& items) {
  if (loop == node.children.size()) {
    items.push_back(expand(node.children[0], scope));
    return;
  }
  Tensor sequence = expand(node.children[loop].children[0], scope);
  if (sequence.shape.empty()) sequence.shape = {1};
  const double outer_passes = passes_;
  passes_ *= static_cast<double>(sequence.shape[0]);
  for (std::size_t k = 0; k < sequence.shape[0]; ++k) {
    scope.locals.emplace_back(node.children[loop].name,
                              selected(sequence, std::array{Selection{k, k + 1, false}}));
    generate(node, loop + 1, scope, items);
    scope.locals.pop_back();
  }
  passes_ = outer_passes;
}

Selection Expander::selection(const Syntax& subscript, std::size_t extent, Scope& scope) {
  const auto size = static_cast<double>(extent);
  if (subscript.kind == Syntax::Kind::kSlice) {
    const auto bound = [&](const Syntax& end, double omitted) {
      const double at = end.kind == Syntax::Kind::kOmitted ? omitted : whole_number(end, scope);
      return static_cast<std::size_t>(std::clamp(at < 0 ? at + size : at, 0.0, size));
    };
    const std::size_t start = bound(subscript.children[0], 0);
    return {start, std::max(start, bound(subscript.children[1], size)), true};
  }
  const double index = whole_number(subscript, scope);
  if (index < -size || index >= size) {
    scope.source.fail(
        subscript.offset,
        fmt::format("index {:g} is outside an axis of {}. Indices run from 0 to {:g}.", index,
                    extent, size - 1));
  }
  const auto start = static_cast<std::size_t>(index < 0 ? index + size : index);
  return {start, start + 1, false};
}

Tensor Expander::indexed(const Syntax& node, Scope& scope) {
  // A named array is read in place: copying it for each element would make loops quadratic.
  // Its subscripts may add locals, so it is looked up again after them.
  const Syntax& base = node.children[0];
  const bool in_place = base.kind == Syntax::Kind::kName;
  const Tensor computed = in_place ? Tensor{} : expand(base, scope);
  const auto array = [&]() -> const Tensor& {
    return in_place ? named(base.name, scope) : computed;
  };

  const std::size_t subscripts = node.children.size() - 1;
  const std::vector<std::size_t> shape = array().shape;
  if (subscripts > std::max<std::size_t>(shape.size(), 1)) {
    throw Misuse(
        fmt::format("{} cannot take {} indices. Use fewer.", array().describe(), subscripts));
  }
  std::vector<Selection> selections;
  for (std::size_t k = 0; k < subscripts; ++k) {
    selections.push_back(selection(node.children[k + 1], shape.empty() ? 1 : shape[k], scope));
  }
  return shape.empty() ? selected(Tensor{{1}, array().nodes}, selections)
                       : selected(array(), selections);
}

}  // namespace saddlefield::formula
