// Field::array: the ways to write an array in a document.
#include <fmt/format.h>
#include <xxhash.h>

#include <cmath>
#include <numbers>
#include <random>

#include "io/arrays.hpp"
#include "io/field.hpp"
#include "io/limits.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

void append_nested(const Field& field, std::span<const std::size_t> shape,
                   std::vector<double>& values) {
  if (shape.empty()) return values.push_back(field.number());
  const std::vector<Field> items = field.items();
  if (items.size() != shape[0]) {
    field.fail(
        fmt::format("has {} values, but the first row has {}. Give every row the same length.",
                    items.size(), shape[0]));
  }
  for (const Field& item : items) append_nested(item, shape.subspan(1), values);
}

Array nested_array(const Field& field) {
  Array array;
  for (const Value* first = &field.value(); first->kind() == Value::Kind::kList;
       first = first->items().data()) {
    if (first->items().empty()) field.fail("holds no numbers.");
    array.shape.push_back(first->items().size());
  }
  append_nested(field, array.shape, array.values);
  return array;
}

std::vector<std::size_t> given_shape(const Field& field) {
  if (field.value().kind() != Value::Kind::kList) return {field.count(1, kMostParticles)};
  std::vector<std::size_t> shape;
  for (const Field& size : field.items()) shape.push_back(size.count(1, kMostParticles));
  if (shape.size() > kMostAxes) field.fail(fmt::format("exceeds the limit of {} axes.", kMostAxes));
  return shape;
}

Array shaped_file(const Field& field) {
  field.allow_only({"file", "shape"});
  Array array = field["file"].file_array();
  if (field["shape"].present()) {
    const std::vector<std::size_t> shape = given_shape(field["shape"]);
    if (element_count(shape, array.values.size()) != array.values.size()) {
      field["shape"].fail(
          fmt::format("does not fit the file's shape, {}.", shape_text(array.shape)));
    }
    array.shape = shape;
  }
  return array;
}

/// The engine's words are fixed by the C++ standard and its distributions are not, so the draws
/// are made here.
Array random_array(const Field& field) {
  const bool normal = field["law"].choice({"normal", "uniform"}) == 0;
  field.allow_only({"law", "shape", "seed", normal ? "mean" : "low", normal ? "std" : "high"});
  Array array{given_shape(field["shape"]), {}};
  const std::optional<std::size_t> count = element_count(array.shape, kMostRandomValues);
  if (!count)
    field["shape"].fail(fmt::format("exceeds the limit of {} values.", kMostRandomValues));
  const double offset = field[normal ? "mean" : "low"].number_or(0);
  const double scale = normal ? field["std"].number_or(1) : field["high"].number_or(1) - offset;
  if (scale < 0) field.fail(normal ? "has a negative std." : "has high below low.");
  // Without a seed, the key's name keeps two arrays from being the same.
  std::mt19937_64 engine(field["seed"].present()
                             ? field["seed"].count(0, UINT64_MAX)
                             : XXH3_64bits(field.key().data(), field.key().size()));
  const auto uniform = [&] { return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52; };
  array.values.resize(*count);
  for (double& value : array.values) {
    double draw = uniform();
    if (normal) draw = std::sqrt(-2 * std::log(draw)) * std::cos(2 * std::numbers::pi * uniform());
    value = offset + scale * draw;
  }
  return array;
}

}  // namespace

Array Field::file_array() const {
  if (value_->kind() != Value::Kind::kText) return array();
  try {
    return read_array(path(), true);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", where(), error.what()));
  }
}

Array Field::array() const {
  if (value_->kind() == Value::Kind::kArray) {
    require_finite(value_->array(), where());
    return value_->array();
  }
  if (value_->kind() != Value::Kind::kTable) return nested_array(*this);
  if ((*this)["file"].present()) return shaped_file(*this);
  if ((*this)["law"].present()) return random_array(*this);
  allow_only({"file", "law", "shape", "seed", "mean", "std", "low", "high"});
  fail(R"(needs a file or a law, as in { file = "P.csv" } or { law = "normal", shape = [7, 7] }.)");
}

}  // namespace saddlefield::io
