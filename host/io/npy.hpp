#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The product of `shape`, unless it exceeds `most`. It cannot overflow.
std::optional<std::size_t> element_count(std::span<const std::size_t> shape, std::size_t most);

/// Reads NPY versions 1 to 3: floats, integers and booleans, in either byte order and either
/// memory order. Throws InputError, starting with `name`, before allocating for a false header.
Array parse_npy(std::string_view bytes, const std::string& name);

/// Writes float64 in C order, atomically.
void write_npy(const std::filesystem::path& path, std::span<const std::size_t> shape,
               std::span<const double> values);

inline void write_npy(const std::filesystem::path& path, const Array& array) {
  write_npy(path, array.shape, array.values);
}

}  // namespace saddlefield::io
