#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <utility>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::python {

using NumpyInput = nanobind::ndarray<const double, nanobind::c_contig, nanobind::device::cpu>;
using NumpyOutput = nanobind::ndarray<nanobind::numpy, double>;

inline Array from_numpy(const NumpyInput& input) {
  Array array{{}, {input.data(), input.data() + input.size()}};
  for (std::size_t axis = 0; axis < input.ndim(); ++axis) array.shape.push_back(input.shape(axis));
  return array;
}

/// Hands the values over without a copy.
inline NumpyOutput to_numpy(Array array) {
  auto held = std::make_unique<Array>(std::move(array));
  const nanobind::capsule owner(held.get(),
                                [](void* owned) noexcept { delete static_cast<Array*>(owned); });
  Array* const owned = held.release();
  return {owned->values.data(), owned->shape.size(), owned->shape.data(), owner};
}

}  // namespace saddlefield::python
