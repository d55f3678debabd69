#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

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
