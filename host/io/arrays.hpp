#pragma once

#include <filesystem>
#include <string>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

/// The bytes of a file that the user named. Throws InputError, also if they exceed `most_bytes`.
std::string read_input(const std::filesystem::path& path, std::uint64_t most_bytes);

/// Throws InputError, starting with `name`, unless `array` has values and all are finite.
void require_finite(const Array& array, const std::string& name);

/// An NPY file in its own shape, or any other file as CSV in shape (rows, columns).
/// With `squeeze_text`, one row or column of CSV is a vector, as in numpy.loadtxt.
/// Throws InputError, also for a value that is not finite.
Array read_array(const std::filesystem::path& path, bool squeeze_text = false);

/// Takes shape (n, dim) or (n) as equally weighted particles. `name` starts any InputError.
Cloud to_cloud(Array array, const std::string& name);

/// Takes `array` as the cloud's weights, and scales them to sum to 1.
void set_weights(Cloud& cloud, Array array, const std::string& name);

/// The coordinates in shape (n, dim).
Array to_array(Cloud cloud);

}  // namespace saddlefield::io
