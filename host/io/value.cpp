#include "io/value.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace saddlefield::io {

Value::Value() = default;
Value::Value(bool flag) : kind_(Kind::kBool), integer_(flag ? 1 : 0) {}
Value::Value(std::int64_t integer) : kind_(Kind::kInteger), integer_(integer) {}
Value::Value(double real) : kind_(Kind::kReal), real_(real) {}
Value::Value(std::string text) : kind_(Kind::kText), text_(std::move(text)) {}
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(const std::vector<double>& reals)
    : kind_(Kind::kList), items_(reals.begin(), reals.end()) {}
Value::Value(const std::vector<std::string>& texts)
    : kind_(Kind::kList), items_(texts.begin(), texts.end()) {}
Value::Value(Array array)
    : kind_(Kind::kArray), array_(std::make_shared<const Array>(std::move(array))) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::whole(std::uint64_t integer) {
  if (std::in_range<std::int64_t>(integer)) return integer;
  return std::to_string(integer);
}

Value Value::list(std::vector<Value> items) {
  Value result;
  result.kind_ = Kind::kList;
  result.items_ = std::move(items);
  return result;
}

Value Value::table(std::initializer_list<Member> members) {
  Value result;
  result.kind_ = Kind::kTable;
  result.members_ = members;
  return result;
}

double Value::real() const {
  if (kind_ == Kind::kReal) return real_;
  if (kind_ == Kind::kInteger) return static_cast<double>(integer_);
  if (text_ == "inf") return std::numeric_limits<double>::infinity();
  if (text_ == "-inf") return -std::numeric_limits<double>::infinity();
  return std::numeric_limits<double>::quiet_NaN();
}

const Value& Value::operator[](std::string_view name) const {
  static const Value kAbsent;
  for (const Member& member : members_) {
    if (member.name == name) return member.value;
  }
  return kAbsent;
}

Value& Value::at(std::string_view name) {
  for (Member& member : members_) {
    if (member.name == name) return member.value;
  }
  add(std::string(name), {});
  return members_.back().value;
}

Value& Value::at(std::span<const std::string> path) {
  Value* value = this;
  for (const std::string& name : path) value = &value->at(name);
  return *value;
}

void Value::add(std::string name, Value value) {
  if (kind_ != Kind::kTable) *this = table();
  members_.push_back({std::move(name), std::move(value)});
}

void Value::erase(std::string_view name) {
  std::erase_if(members_, [&](const Member& member) { return member.name == name; });
}

void Value::push_back(Value item) {
  if (kind_ != Kind::kList) *this = list();
  items_.push_back(std::move(item));
}

const Origin& Value::origin() const {
  static const Origin kNowhere;
  return origin_ ? *origin_ : kNowhere;
}

bool Value::operator==(const Value& other) const {
  if (is_number() && other.is_number() && kind_ != other.kind_) return real() == other.real();
  if (kind_ != other.kind_) return false;
  if (kind_ == Kind::kArray) return *array_ == *other.array_;
  return integer_ == other.integer_ && real_ == other.real_ && text_ == other.text_ &&
         items_ == other.items_ && members_ == other.members_;
}

}  // namespace saddlefield::io
