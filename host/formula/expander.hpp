#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formula/syntax.hpp"
#include "formula/tensor.hpp"

namespace saddlefield::formula {

/// Turns formulas into scalar graph nodes: unrolls loops, inlines definitions, checks shapes.
class Expander {
 public:
  /// Parameters' values are appended to `parameters`, which their nodes index.
  Expander(Graph& graph, std::vector<double>& parameters);

  /// Each of these throws InputError, starting with `place`, if the name is taken.
  void add_variable(const std::string& name, Tensor value, const std::string& place);
  void add_parameter(const std::string& name, const Array& value, const std::string& place);
  /// `signature` is a name, or a name with arguments such as "V(u)".
  void add_definition(const std::string& signature, Source body);

  /// The node of a formula whose value is one number.
  Id scalar(const Source& source);

 private:
  struct Definition {
    Source source;
    Syntax body;
    std::optional<std::vector<std::string>> arguments;
    bool expanding = false;
  };

  /// The formula being read, with its arguments and loop variables, innermost last.
  struct Scope {
    const Source& source;
    std::vector<std::pair<std::string, Tensor>> locals;
  };

  void claim(const std::string& name, const std::string& place) const;
  Tensor expand(const Syntax& node, Scope& scope);
  Tensor expand_kind(const Syntax& node, Scope& scope);
  std::vector<Tensor> expand_children(const Syntax& node, Scope& scope);
  const Tensor& named(const std::string& name, const Scope& scope);
  Tensor inline_definition(const std::string& name, std::vector<Tensor> arguments);
  Tensor chain(const Syntax& node, Scope& scope);
  Tensor call(const Syntax& node, Scope& scope);
  Tensor range(const Syntax& node, Scope& scope);
  Tensor indexed(const Syntax& node, Scope& scope);
  Selection selection(const Syntax& subscript, std::size_t extent, Scope& scope);
  void generate(const Syntax& node, std::size_t loop, Scope& scope, std::vector<Tensor>& items);
  double whole_number(const Syntax& node, Scope& scope);
  [[noreturn]] void reject_name(const std::string& name, const Scope& scope) const;

  Graph& graph_;
  std::vector<double>& parameters_;
  std::vector<std::string> builtins_;
  std::map<std::string, Tensor> values_;
  std::map<std::string, Definition> definitions_;
  std::size_t work_ = 0;
  std::size_t depth_ = 0;
  double passes_ = 1;  ///< The product of the lengths of the loops being unrolled.
};

}  // namespace saddlefield::formula
