#include "io/key_path.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/limits.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {

KeyPath split_key(std::string_view key) {
  KeyPath path(1);
  char quote = 0;
  for (const char c : key) {
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote == 0 && c == '.') {
      path.emplace_back();
    } else {
      path.back() += c;
    }
  }
  for (std::string& name : path) name = std::string(trimmed(name));
  if (quote != 0 || path.size() > kMostNesting || std::count(path.begin(), path.end(), "") > 0) {
    throw InputError(fmt::format("'{}' is not a key. Write it as dynamics.eta.", excerpt(key)));
  }
  return path;
}

const Value& find_value(const Value& root, std::span<const std::string> path) {
  const Value* value = &root;
  for (const std::string& name : path) value = &(*value)[name];
  return *value;
}

void assign(Value& root, const KeyPath& path, Value value) {
  Value* parent = &root;
  for (const std::string& name : std::span(path).first(path.size() - 1)) {
    parent = &parent->at(name);
    if (parent->kind() != Value::Kind::kTable) {
      *parent = Value::table();
      parent->set_origin(std::make_shared<const Origin>(value.origin()));
    }
  }
  if (path == KeyPath{"dynamics", "steps"}) parent->erase("time");
  if (path == KeyPath{"dynamics", "time"}) parent->erase("steps");
  parent->at(path.back()) = std::move(value);
}

}  // namespace saddlefield::io
