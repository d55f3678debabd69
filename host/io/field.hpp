#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/value.hpp"

namespace saddlefield::io {

using Params = std::map<std::string, Array>;

/// Reads one key of a document as what it should be, or throws an InputError that starts with its
/// place. A key that is absent is an error too, so ask `present` first where it is optional.
///
///     const Field top(document.root());
///     top.allow_only({"Q", "P", "R", "eta"});
///     const Array q = top["Q"].array();
class Field {
 public:
  /// `root` and `params`, which constant formulas may name, must outlive every field.
  explicit Field(const Value& root, const Params* params = nullptr);

  Field operator[](std::string_view name) const;
  [[nodiscard]] bool present() const { return !value_->is_null(); }
  [[nodiscard]] const Value& value() const { return *value_; }
  /// The dotted key, such as "x.init.mean".
  [[nodiscard]] const std::string& key() const { return key_; }
  /// "game.toml:4", from the nearest value that has a place; may be empty.
  [[nodiscard]] const std::string& place() const { return place_; }
  /// "game.toml:4: x.init.mean".
  [[nodiscard]] std::string where() const;
  /// Throws "<where> <fault>", as in fail("must be positive.").
  [[noreturn]] void fail(std::string_view fault) const;

  /// Refuses a table's other members, suggesting the nearest name. An absent table passes.
  void allow_only(const std::vector<std::string>& names) const;

  /// A finite number or a constant formula.
  [[nodiscard]] double number() const;
  [[nodiscard]] double number_or(double fallback) const { return present() ? number() : fallback; }
  [[nodiscard]] double number_or_infinity() const;
  [[nodiscard]] double positive() const;
  /// A whole number in [low, high]; 1e6 and "2^10" count.
  [[nodiscard]] std::uint64_t count(std::uint64_t low, std::uint64_t high) const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::string text() const;
  /// A formula's text; a number counts as one.
  [[nodiscard]] std::string formula() const;
  /// The index of the text among `names`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& names) const;
  /// A table's names, in order; none if it is absent.
  [[nodiscard]] std::vector<std::string> names() const;
  /// A list's items.
  [[nodiscard]] std::vector<Field> items() const;
  /// A number, a list, or a range { from, to, count, spacing = "linear" | "log" }.
  [[nodiscard]] std::vector<double> numbers() const;
  /// Finite values from a number, nested lists, an array in memory, { file = "P.csv" } or
  /// { law = "normal" | "uniform", shape, seed } (with mean and std, or low and high).
  /// One row or column of CSV is a vector, unless `shape` is given beside `file`.
  [[nodiscard]] Array array() const;
  /// A path, resolved from the folder of the file that holds it.
  [[nodiscard]] std::filesystem::path path() const;
  /// The array in the file that this field names. Anything but text is read by `array`.
  [[nodiscard]] Array file_array() const;
  /// The same key and place with another value.
  [[nodiscard]] Field with(const Value& value) const { return {value, key_, *this}; }

 private:
  Field(const Value& value, std::string key, const Field& parent);
  void require(bool right_kind, std::string_view expected) const;

  const Value* value_;
  const Params* params_;
  std::string key_;
  std::string place_;
};

}  // namespace saddlefield::io
