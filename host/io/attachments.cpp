#include "io/attachments.hpp"

#include <algorithm>
#include <cctype>

namespace saddlefield::io {
namespace {

using Store = std::function<void(const std::string&, const Array&)>;

/// Whether a dotted key ends in `name`, and that is no name of the user's own.
bool is_key_for(std::string_view key, std::string_view name) {
  if (!key.ends_with(name)) return false;
  key.remove_suffix(name.size());
  return key.ends_with('.') && !key.ends_with("params.") && !key.ends_with("define.") &&
         !key.ends_with("observe.");
}

bool names_a_file(const Field& field) {
  const std::string& key = field.key();
  if (field.value().kind() != Value::Kind::kText) return false;
  // An initial law may be a bare name: a law's has no dot.
  const bool is_start = is_key_for(key, "init") || key == "couple.x" || key == "couple.y";
  return is_key_for(key, "file") || is_key_for(key, "weights") ||
         (is_start && field.text().find('.') != std::string::npos);
}

/// A name that is safe in a path, and differs for different keys.
std::string safe_name(const std::string& name, std::size_t index) {
  constexpr std::size_t kLongest = 40;
  const bool plain = std::all_of(name.begin(), name.end(),
                                 [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  return plain && name.size() <= kLongest ? name : "key-" + std::to_string(index);
}

Value detach_below(const Value& value, const std::string& key, const Store& store) {
  constexpr std::size_t kMostInline = 64;
  if (value.kind() == Value::Kind::kArray) {
    const bool in_file_key = is_key_for(key, "file");
    if (!in_file_key && value.array().values.size() <= kMostInline) return value;
    const std::string name = in_file_key ? key.substr(0, key.rfind('.')) : key;
    store(name, value.array());
    return in_file_key ? Value(name + ".npy") : Value::table({{"file", name + ".npy"}});
  }
  Value result = value.members().empty() && value.items().empty() ? value : Value();
  for (const auto& [name, member] : value.members()) {
    result.add(name,
               detach_below(member, key + "." + safe_name(name, result.members().size()), store));
  }
  for (const Value& item : value.items()) {
    result.push_back(detach_below(item, key + "." + std::to_string(result.items().size()), store));
  }
  return result;
}

}  // namespace

Value embed_files(const Field& field) {
  const Value& value = field.value();
  if (names_a_file(field)) return Value(field.file_array());
  if (value.members().empty() && value.items().empty()) return value;
  Value result;
  if (value.kind() == Value::Kind::kList) {
    for (const Field& item : field.items()) result.push_back(embed_files(item));
  } else {
    result = Value::table();
    for (const std::string& name : field.names()) result.add(name, embed_files(field[name]));
  }
  result.set_origin(std::make_shared<const Origin>(value.origin()));
  return result;
}

Value detach_arrays(const Value& document, const Store& store) {
  return detach_below(document, "data/input", store);
}

}  // namespace saddlefield::io
