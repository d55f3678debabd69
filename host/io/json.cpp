#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/limits.hpp"
#include "io/value.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

using Json = nlohmann::ordered_json;

Json json_number(double real) {
  if (std::isinf(real)) return real > 0 ? "inf" : "-inf";
  return real;
}

Json json_lists(std::span<const std::size_t> shape, std::span<const double> values) {
  if (shape.empty()) return json_number(values.front());
  Json list = Json::array();
  for (std::size_t i = 0; i < shape[0]; ++i) {
    const std::size_t size = values.size() / shape[0];
    list.push_back(json_lists(shape.subspan(1), values.subspan(i * size, size)));
  }
  return list;
}

Json json_tree(const Value& value) {
  Json json;
  switch (value.kind()) {
    case Value::Kind::kNull:
      break;
    case Value::Kind::kBool:
      return value.flag();
    case Value::Kind::kInteger:
      return value.integer();
    case Value::Kind::kReal:
      return json_number(value.real());
    case Value::Kind::kText:
      return value.text();
    case Value::Kind::kArray:
      return json_lists(value.array().shape, value.array().values);
    case Value::Kind::kList:
      json = Json::array();
      for (const Value& item : value.items()) json.push_back(json_tree(item));
      break;
    case Value::Kind::kTable:
      json = Json::object();
      for (const auto& [name, member] : value.members()) json[name] = json_tree(member);
  }
  return json;
}

/// Builds a Value from the parser's events, without recursion.
class JsonReader {
 public:
  explicit JsonReader(const Origin& origin) : origin_(std::make_shared<const Origin>(origin)) {}

  bool null() { return put({}); }
  bool boolean(bool flag) { return put(flag); }
  bool number_integer(std::int64_t integer) { return put(integer); }
  bool number_unsigned(std::uint64_t integer) { return put(Value::whole(integer)); }
  bool number_float(double real, const std::string& /*digits*/) { return put(real); }
  bool string(std::string& text) { return put(std::move(text)); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Value::table()); }
  bool start_array(std::size_t /*size*/) { return open(Value::list()); }
  bool key(std::string& name) {
    open_.back().name = std::move(name);
    return true;
  }
  bool end_object() { return end_array(); }
  bool end_array() {
    Value closed = std::move(open_.back().value);
    open_.pop_back();
    return put(std::move(closed));
  }
  [[noreturn]] bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                                const Json::exception& error) const {
    const std::string_view reason = error.what();
    fail(reason.substr(reason.find("] ") + 2, 200));
  }

  Value take() { return std::move(root_); }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw InputError(fmt::format("{}: not valid JSON: {}.",
                                 origin_->place.empty() ? "input" : origin_->place, reason));
  }

  bool open(Value value) {
    if (open_.size() >= kMostNesting) fail(fmt::format("the limit on nesting is {}", kMostNesting));
    open_.push_back({"", std::move(value)});
    return true;
  }

  bool put(Value value) {
    value.set_origin(origin_);
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Member& parent = open_.back(); parent.value.kind() == Value::Kind::kTable) {
      if (parent.value.members().size() >= kMostNames) {
        fail(fmt::format("the limit on the keys of a table is {}", kMostNames));
      }
      if (!parent.value[parent.name].is_null()) {
        fail(fmt::format("the key \"{}\" is there twice", parent.name));
      }
      parent.value.at(parent.name) = std::move(value);
    } else {
      parent.value.push_back(std::move(value));
    }
    return true;
  }

  std::shared_ptr<const Origin> origin_;
  /// The unfinished lists and tables, each with the name of the member being read.
  std::vector<Member> open_;
  Value root_;
};

}  // namespace

std::string to_json(const Value& value, int indent) {
  return json_tree(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view text, const Origin& origin) {
  JsonReader reader(origin);
  Json::sax_parse(text.begin(), text.end(), &reader);
  return reader.take();
}

}  // namespace saddlefield::io
