#include "io/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <numeric>

#include "io/csv.hpp"
#include "io/limits.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {

std::string read_input(const std::filesystem::path& path, std::uint64_t most_bytes) {
  const auto fail = [&](std::string_view reason) {
    return InputError(fmt::format("cannot read {}: {}.", path.string(), reason));
  };
  std::error_code no_size;
  if (std::filesystem::is_directory(path, no_size)) throw fail("it is a folder, not a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw fail(std::generic_category().message(errno));
  // A pipe has no size and may have no end, so it is read in growing blocks, to a lower limit.
  constexpr std::uint64_t kMostPipedBytes = std::uint64_t{256} << 20;
  const std::uint64_t size = std::filesystem::file_size(path, no_size);
  const std::uint64_t limit = no_size ? std::min(most_bytes, kMostPipedBytes) : most_bytes;
  std::string bytes;
  for (std::uint64_t expected = no_size ? 0 : size; stream; expected = 2 * bytes.size()) {
    if (expected > limit) throw fail(fmt::format("the limit on its size is {} MiB", limit >> 20));
    const std::size_t before = bytes.size();
    bytes.resize(expected + 1);
    stream.read(bytes.data() + before, static_cast<std::streamsize>(bytes.size() - before));
    bytes.resize(before + static_cast<std::size_t>(stream.gcount()));
  }
  if (stream.bad()) throw fail(std::generic_category().message(errno));
  return bytes;
}

void require_finite(const Array& array, const std::string& name) {
  if (array.values.empty()) throw InputError(name + " holds no numbers.");
  const auto bad = std::find_if(array.values.begin(), array.values.end(),
                                [](double value) { return !std::isfinite(value); });
  if (bad == array.values.end()) return;
  const std::size_t row_size = array.shape.empty() ? 1 : array.values.size() / array.shape[0];
  throw InputError(fmt::format("{} holds {} in row {}, counted from 0. Every value must be finite.",
                               name, *bad,
                               static_cast<std::size_t>(bad - array.values.begin()) / row_size));
}

Array read_array(const std::filesystem::path& path, bool squeeze_text) try {
  const std::string bytes = read_input(path, kMostDataBytes);
  if (bytes.starts_with(kNpyMagic) || path.extension() == ".npy") {
    Array array = parse_npy(bytes, path.string());
    require_finite(array, path.string());
    return array;
  }
  Array array = parse_csv(bytes, path.string());
  if (squeeze_text) std::erase(array.shape, 1);
  return array;
} catch (const std::bad_alloc&) {
  throw InputError(fmt::format(
      "cannot read {}: it is past the limit of this process's memory, which must hold it twice.",
      path.string()));
}

Cloud to_cloud(Array array, const std::string& name) {
  require_finite(array, name);
  if (array.shape.size() > 2) {
    throw InputError(
        fmt::format("{} has the shape {}, but a cloud has a row for each particle: "
                    "shape (n, dim) or (n).",
                    name, shape_text(array.shape)));
  }
  return {.dim = array.shape.size() == 2 ? array.shape[1] : 1,
          .coordinates = std::move(array.values)};
}

void set_weights(Cloud& cloud, Array array, const std::string& name) {
  require_finite(array, name);
  std::vector<double>& weights = array.values;
  if (weights.size() != cloud.size()) {
    throw InputError(fmt::format("{} holds {} weights for {} particles. Give one for each.", name,
                                 weights.size(), cloud.size()));
  }
  const auto sum = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  if (*std::min_element(weights.begin(), weights.end()) < 0 || sum <= 0 || std::isinf(sum)) {
    throw InputError(name + " must hold weights of at least 0 with a positive, finite sum.");
  }
  // Weights that were scaled before must keep their bits, or a resumed run would differ.
  if (std::abs(sum - 1) > 1e-14) {
    for (double& weight : weights) weight /= sum;
  }
  cloud.weights = std::move(weights);
}

Array to_array(Cloud cloud) { return {{cloud.size(), cloud.dim}, std::move(cloud.coordinates)}; }

}  // namespace saddlefield::io
