#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/clouds.hpp"
#include "engine/frame.hpp"
#include "engine/geometry.hpp"
#include "engine/scheme.hpp"

namespace saddlefield::engine {

/// The run-time values that turn a plan into one replica's drift and noise.
struct Constants {
  std::span<const double> parameters;
  const Frame* frame = nullptr;
  const plan::Expansion* expansion = nullptr;
  std::uint64_t seed = 0;
  std::size_t number = 0;
  int partner = 0;
};

/// What the kernels of one plan keep on the device for a set of clouds. A replica is idle until it
/// has been installed.
class Ensemble {
 public:
  /// The most steps in one call when they differ in pace.
  static constexpr std::size_t kMostPaces = 512;

  Ensemble(device::Device& device, const plan::Plan& plan, const Scheme& scheme,
           const Clouds& clouds, bool paces_vary);
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;

  /// The bytes that one replica takes, beside its particles.
  static std::size_t bytes_per_replica(const plan::Plan& plan, const Scheme& scheme,
                                       const Shapes& shapes, const plan::SpectralSize& spectral);

  void install(std::size_t replica, const Constants& constants);
  /// One pace for all steps, or one for each step of the next call.
  void set_paces(std::size_t replica, const std::vector<kernels::Pace>& paces);

  /// Copies a descriptor that was changed to the device.
  void publish(std::size_t replica);
  [[nodiscard]] kernels::Replica& descriptor(std::size_t replica) { return descriptors_[replica]; }
  [[nodiscard]] const kernels::Replica& descriptor(std::size_t replica) const {
    return descriptors_[replica];
  }
  [[nodiscard]] std::span<const kernels::Replica> on_device() const {
    return {device_descriptors_, descriptors_.size()};
  }
  [[nodiscard]] kernels::Clock* clocks() const { return clocks_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// Of the largest expansion installed.
  [[nodiscard]] const plan::SpectralSize& spectral_size() const { return spectral_size_; }

 private:
  device::Device& device_;
  const plan::Plan& plan_;
  Geometry geometry_;
  plan::SpectralSize spectral_size_;
  std::vector<kernels::Replica> descriptors_;
  kernels::Replica* device_descriptors_ = nullptr;
  kernels::Clock* clocks_ = nullptr;
  device::Buffer shared_;
  std::vector<device::Buffer> installed_;
};

}  // namespace saddlefield::engine
