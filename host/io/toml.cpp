#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>

#include "io/limits.hpp"
#include "io/text.hpp"
#include "io/value.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

class TomlReader {
 public:
  TomlReader(Origin origin, bool with_lines) : file_(std::move(origin)), with_lines_(with_lines) {}

  Value read(const toml::node& node, int depth = 0) {
    const std::shared_ptr<const Origin> origin =
        origin_at(depth == 0 ? 0 : node.source().begin.line);
    if (depth > kMostNesting) {
      throw InputError(fmt::format("{}: the limit on nesting is {}.", origin->place, kMostNesting));
    }
    Value value;
    if (const auto* table = node.as_table()) {
      value = read_table(*table, depth);
    } else if (const auto* list = node.as_array()) {
      value = Value::list();
      for (const toml::node& item : *list) value.push_back(read(item, depth + 1));
    } else if (const auto* text = node.as_string()) {
      value = text->get();
    } else if (const auto* integer = node.as_integer()) {
      value = integer->get();
    } else if (const auto* real = node.as_floating_point()) {
      value = real->get();
    } else if (const auto* flag = node.as_boolean()) {
      value = flag->get();
    } else {
      throw InputError(origin->place + ": no key takes a date or a time of day. Write a number.");
    }
    value.set_origin(origin);
    return value;
  }

 private:
  /// The parser sorts a table by name, but columns and sweeps follow the file's order.
  Value read_table(const toml::table& table, int depth) {
    if (table.size() > kMostNames) {
      throw InputError(
          fmt::format("{}: the limit on the keys of a table is {}.", file_.place, kMostNames));
    }
    std::vector<std::pair<std::string_view, const toml::node*>> members;
    for (const auto& [key, node] : table) members.emplace_back(key.str(), &node);
    std::sort(members.begin(), members.end(), [](const auto& a, const auto& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    Value value = Value::table();
    for (const auto& [name, node] : members) value.add(std::string(name), read(*node, depth + 1));
    return value;
  }

  std::shared_ptr<const Origin> origin_at(std::size_t line) {
    if (!last_ || line != last_line_) {
      Origin origin = file_;
      if (with_lines_ && line > 0) origin.place += fmt::format(":{}", line);
      last_ = std::make_shared<const Origin>(std::move(origin));
      last_line_ = line;
    }
    return last_;
  }

  Origin file_;
  bool with_lines_;
  std::shared_ptr<const Origin> last_;
  std::size_t last_line_ = 0;
};

/// The parser limits the nesting of brackets, but recurses through a.a.a... without bound.
void refuse_endless_key(std::string_view text, const std::string& place) {
  constexpr int kMostDots = 1000;
  int dots = 0;
  for (const unsigned char c : text) {
    if (c == '.' && ++dots > kMostDots) {
      throw InputError(fmt::format("{}: the limit on nesting is {}.", place, kMostNesting));
    }
    if (std::string_view("\n=,*+/(").find(static_cast<char>(c)) != std::string_view::npos) dots = 0;
  }
}

/// The likely cause of a syntax error in `line`.
std::string_view toml_remedy(std::string_view line, std::string_view reason) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (reason.find("utf-8") != std::string_view::npos) return "Save the file as UTF-8.";
  if (reason.find("redefine") != std::string_view::npos) return "Give each key once.";
  if (has("\u201C") || has("\u201D") || has("\u2018") || has("\u2019")) {
    return "Use straight quotes (\"), not a word processor's curly ones.";
  }
  if (has("\u00A0")) return "The line has a no-break space: type a plain one.";
  if (has("\u2212")) return "Type a plain minus sign (-) in a number.";
  if (has("\r")) return "Lines must end in LF or CRLF, not in CR alone.";
  if (has("\\")) return "Write a path with / between its folders, or in 'single quotes'.";
  if (!has("=") || line.substr(0, line.find('=')).find('(') != std::string_view::npos) {
    return R"-(A line reads key = value, and a key with brackets needs quotes: "V(u)" = "u^2".)-";
  }
  return R"(Words and formulas need quotes ("torus", "2*pi"); a number reads 0.5, not .5 or 0,5.)";
}

}  // namespace

Value parse_toml(std::string_view text, const Origin& origin) {
  Origin file = origin;
  if (file.place.empty()) file.place = "input";
  text = file_text(text, file.place);
  refuse_endless_key(text, file.place);
  try {
    return TomlReader(file, true).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    for (std::size_t i = 1; i < at.line; ++i) text.remove_prefix(text.find('\n') + 1);
    std::string_view line = text.substr(0, text.find('\n'));
    if (line.ends_with('\r')) line.remove_suffix(1);
    throw InputError(fmt::format("{}:{}:{}: {}.\n  {}\n{}", file.place, at.line, at.column,
                                 error.description(), excerpt(line),
                                 toml_remedy(line, error.description())));
  }
}

Value parse_toml_value(std::string_view text, const Origin& origin) {
  refuse_endless_key(text, origin.place);
  try {
    const toml::table table = toml::parse(fmt::format("value = {}", text));
    return TomlReader(origin, false).read(*table.get("value"));
  } catch (const toml::parse_error& error) {
    if (text.find_first_of("[{\"'") == 0) {
      throw InputError(fmt::format("{}: {} is not a TOML value: {}.", origin.place, excerpt(text),
                                   error.description()));
    }
  }
  Value value(text);
  value.set_origin(std::make_shared<const Origin>(origin));
  return value;
}

}  // namespace saddlefield::io
