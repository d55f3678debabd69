#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "device/device.hpp"

namespace saddlefield::engine {

/// Lays many arrays out in one allocation, and then points their owners at them.
class Arena {
 public:
  /// `count` zeroed items of `item_bytes`.
  template <class T>
  void reserve(T*& pointer, std::size_t count, std::size_t item_bytes = sizeof(T)) {
    constexpr std::size_t kAlignment = 64;
    bindings_.emplace_back([&pointer, offset = bytes_](std::byte* base) {
      pointer = reinterpret_cast<T*>(base + offset);
    });
    bytes_ += (count * item_bytes + kAlignment - 1) / kAlignment * kAlignment;
  }

  /// A copy of `values`. These come before all that is only reserved.
  template <class T>
  void fill(const T*& pointer, const std::vector<T>& values) {
    const std::size_t offset = bytes_;
    reserve(pointer, values.size());
    image_.resize(bytes_);
    if (!values.empty())
      std::memcpy(&image_[offset], values.data(), std::span(values).size_bytes());
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] device::Buffer allocate(device::Device& device) const {
    device::Buffer memory = device.allocate(bytes_ + 1);
    device.copy(memory.get(), image_.data(), image_.size());
    for (const auto& bind : bindings_) bind(memory.get());
    return memory;
  }

 private:
  std::size_t bytes_ = 0;
  std::vector<std::byte> image_;
  std::vector<std::function<void(std::byte*)>> bindings_;
};

}  // namespace saddlefield::engine
