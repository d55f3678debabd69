#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/value.hpp"

namespace saddlefield::io {

using KeyPath = std::vector<std::string>;

/// Splits `dynamics.eta` or `define."V(u)"` at the dots outside quotes. Throws InputError.
KeyPath split_key(std::string_view key);

/// The value at `path`, or null.
const Value& find_value(const Value& root, std::span<const std::string> path);

/// Overrides one key of a document. A run's length in steps displaces its length in time, and the
/// reverse.
void assign(Value& root, const KeyPath& path, Value value);

}  // namespace saddlefield::io
