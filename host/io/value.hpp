#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

/// Where a value was written.
struct Origin {
  std::string place;             ///< "game.toml:4" or "--set"; may be empty.
  std::filesystem::path folder;  ///< The start of its relative paths.
};

struct Member;

/// A tree of TOML or JSON values that compiles fast and shows neither parser. Tables keep their
/// order. To write JSON:
///
///     to_json(Value::table({{"w1", 0.5}, {"method", "exact"}, {"pair", Value::list({1, 2})}}))
class Value {
 public:
  enum class Kind : std::uint8_t { kNull, kBool, kInteger, kReal, kText, kList, kTable, kArray };

  // NOLINTBEGIN(google-explicit-constructor): scalars convert, so that trees read as literals.
  Value();
  Value(bool flag);
  Value(std::int64_t integer);
  template <std::integral Integer>
  Value(Integer integer) : Value(static_cast<std::int64_t>(integer)) {}
  Value(double real);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(const std::vector<double>& reals);
  Value(const std::vector<std::string>& texts);
  // NOLINTEND(google-explicit-constructor)
  /// An array that stands in for a file; in JSON, nested lists.
  explicit Value(Array array);
  /// An integer, or its digits as text if it is too large for TOML.
  static Value whole(std::uint64_t integer);
  static Value list(std::vector<Value> items = {});
  static Value table(std::initializer_list<Member> members = {});

  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::kNull; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::kInteger || kind_ == Kind::kReal; }

  /// These give false, 0, NaN or nothing for a value of another kind. `Field` checks user input.
  [[nodiscard]] bool flag() const { return kind_ == Kind::kBool && integer_ != 0; }
  [[nodiscard]] std::int64_t integer() const { return integer_; }
  /// Also reads the texts "inf" and "-inf".
  [[nodiscard]] double real() const;
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Value>& items() const { return items_; }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  /// Requires kArray.
  [[nodiscard]] const Array& array() const { return *array_; }

  /// A table's member, or null if there is none.
  const Value& operator[](std::string_view name) const;
  /// A member to assign to, added if absent. Any other kind of value becomes a table.
  Value& at(std::string_view name);
  Value& at(std::span<const std::string> path);
  /// Adds a member whose name the table does not hold yet.
  void add(std::string name, Value value);
  void erase(std::string_view name);
  /// Any other kind of value becomes a list.
  void push_back(Value item);

  /// Origins do not count, and 1 equals 1.0.
  bool operator==(const Value& other) const;

  [[nodiscard]] const Origin& origin() const;
  void set_origin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }

 private:
  Kind kind_ = Kind::kNull;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<Value> items_;
  std::vector<Member> members_;
  std::shared_ptr<const Array> array_;
  std::shared_ptr<const Origin> origin_;
};

struct Member {
  std::string name;
  Value value;

  bool operator==(const Member&) const = default;
};

/// Strict JSON: NaN becomes null, and infinities the texts "inf" and "-inf".
/// `indent` is in spaces; a negative one gives a single line.
std::string to_json(const Value& value, int indent = 2);
/// These throw InputError, which starts with `origin.place`.
Value parse_json(std::string_view text, const Origin& origin);
Value parse_toml(std::string_view text, const Origin& origin);
/// One TOML value or, if it is none, the text itself.
Value parse_toml_value(std::string_view text, const Origin& origin);

}  // namespace saddlefield::io
