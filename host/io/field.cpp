#include "io/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/words.hpp"
#include "formula/scalar.hpp"
#include "io/limits.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

std::string value_in_words(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::kList:
      return "a list";
    case Value::Kind::kTable:
      return "a table";
    case Value::Kind::kArray:
      return "an array";
    case Value::Kind::kReal:
      return fmt::format("{}", value.real());
    default:
      return excerpt(to_json(value));
  }
}

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  if (const auto nearest = nearest_word(word, names)) {
    return fmt::format("Did you mean {}?", *nearest);
  }
  return fmt::format("Choose from {}.", fmt::join(names, ", "));
}

}  // namespace

Field::Field(const Value& root, const Params* params)
    : value_(&root), params_(params), place_(root.origin().place) {}

Field::Field(const Value& value, std::string key, const Field& parent)
    : value_(&value),
      params_(parent.params_),
      key_(std::move(key)),
      place_(value.origin().place.empty() ? parent.place_ : value.origin().place) {}

Field Field::operator[](std::string_view name) const {
  if (present()) require(value_->kind() == Value::Kind::kTable, "a table");
  return {(*value_)[name], key_.empty() ? std::string(name) : fmt::format("{}.{}", key_, name),
          *this};
}

std::string Field::where() const {
  const std::string key = key_.empty() ? "the input" : excerpt(key_);
  return place_.empty() ? key : place_ + ": " + key;
}

void Field::fail(std::string_view fault) const {
  throw InputError(fmt::format("{} {}", where(), fault));
}

void Field::require(bool right_kind, std::string_view expected) const {
  if (!present()) fail(fmt::format("is missing. Give it {}.", expected));
  if (!right_kind) fail(fmt::format("must be {}, not {}.", expected, value_in_words(*value_)));
}

std::vector<std::string> Field::names() const {
  if (present()) require(value_->kind() == Value::Kind::kTable, "a table");
  std::vector<std::string> names;
  for (const Member& member : value_->members()) {
    if (!member.value.is_null()) names.push_back(member.name);
  }
  return names;
}

void Field::allow_only(const std::vector<std::string>& names) const {
  for (const std::string& name : this->names()) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      (*this)[name].fail("is not a known key. " + suggestion(name, names));
    }
  }
}

double Field::number_or_infinity() const {
  double number = value_->real();
  if (value_->kind() == Value::Kind::kText) {
    static const Params kNone;
    number =
        formula::constant_value(value_->text(), where(), params_ != nullptr ? *params_ : kNone);
  } else if (value_->kind() == Value::Kind::kArray && value_->array().values.size() == 1) {
    number = value_->array().values[0];
  }
  require(!std::isnan(number), "a number");
  return number;
}

double Field::number() const {
  const double number = number_or_infinity();
  require(std::isfinite(number), "a finite number");
  return number;
}

double Field::positive() const {
  const double value = number();
  require(value > 0, "a positive number");
  return value;
}

std::uint64_t Field::count(std::uint64_t low, std::uint64_t high) const {
  // Digits are read exactly: a seed may have more of them than a double holds.
  const std::string digits =
      value_->kind() == Value::Kind::kInteger ? std::to_string(value_->integer()) : value_->text();
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  bool whole = error == std::errc{} && end == digits.data() + digits.size();
  if (!whole && present()) {
    const double real = number_or_infinity();
    // A formula such as "0.3/0.1" may miss its integer by a rounding.
    whole = real >= 0 && real <= 0x1p53 && std::abs(real - std::round(real)) <= 1e-15 * real;
    count = whole ? static_cast<std::uint64_t>(std::round(real)) : 0;
  }
  require(whole && count >= low && count <= high,
          fmt::format("a whole number from {} to the limit of {}", low, high));
  return count;
}

bool Field::flag() const {
  require(value_->kind() == Value::Kind::kBool, "true or false");
  return value_->flag();
}

std::string Field::text() const {
  require(value_->kind() == Value::Kind::kText, "text in quotes");
  return value_->text();
}

std::string Field::formula() const {
  require(value_->is_number() || value_->kind() == Value::Kind::kText, "a formula in quotes");
  return value_->is_number() ? fmt::format("{}", value_->real()) : value_->text();
}

std::size_t Field::choice(const std::vector<std::string>& names) const {
  require(value_->kind() == Value::Kind::kText,
          fmt::format("one of \"{}\"", fmt::join(names, "\", \"")));
  const auto found = std::find(names.begin(), names.end(), value_->text());
  if (found == names.end()) {
    fail(fmt::format("cannot be {}. {}", value_in_words(*value_),
                     suggestion(value_->text(), names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<Field> Field::items() const {
  require(value_->kind() == Value::Kind::kList, "a list");
  std::vector<Field> fields;
  for (const Value& item : value_->items()) {
    fields.push_back({item, fmt::format("{}[{}]", key_, fields.size()), *this});
  }
  return fields;
}

std::vector<double> Field::numbers() const {
  const Field& range = *this;
  if (value_->kind() != Value::Kind::kTable || range["file"].present()) {
    Array list = array();
    require(list.shape.size() <= 1, "a number, a flat list or a range");
    return std::move(list.values);
  }
  allow_only({"from", "to", "count", "spacing"});
  const bool log = range["spacing"].present() && range["spacing"].choice({"linear", "log"}) == 1;
  const double from = log ? range["from"].positive() : range["from"].number();
  const double to = log ? range["to"].positive() : range["to"].number();
  std::vector<double> values(range["count"].count(2, kMostRangeValues));
  const auto last = static_cast<double>(values.size() - 1);
  const double low = log ? std::log10(from) : from;
  const double high = log ? std::log10(to) : to;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double at =
        (low * (last - static_cast<double>(i)) + high * static_cast<double>(i)) / last;
    values[i] = log ? std::pow(10.0, at) : at;
  }
  values.front() = from;
  values.back() = to;
  return values;
}

std::filesystem::path Field::path() const {
  std::string name = text();
  // A file written on Windows may separate folders by backslashes.
  std::replace(name.begin(), name.end(), '\\', '/');
  return value_->origin().folder / name;
}

}  // namespace saddlefield::io
