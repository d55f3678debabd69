#pragma once

#include <cstdint>

/// The stated limits on input, each far above real use. docs/experiment-file.md lists them.
namespace saddlefield::io {

inline constexpr std::uint64_t kMostDocumentBytes = std::uint64_t{16} << 20;
inline constexpr std::uint64_t kMostDataBytes = std::uint64_t{64} << 30;
inline constexpr int kMostNesting = 32;
inline constexpr std::uint64_t kMostAxes = 8;
inline constexpr std::uint64_t kMostRandomValues = 10'000'000;
inline constexpr std::uint64_t kMostRangeValues = 1'000'000;
inline constexpr std::uint64_t kMostNames = 10'000;
inline constexpr std::uint64_t kMostDim = 1024;
inline constexpr std::uint64_t kMostParticles = 2'000'000'000;
inline constexpr std::uint64_t kMostReplicas = 65'535;
inline constexpr std::uint64_t kMostSteps = 1'000'000'000'000'000;
inline constexpr std::uint64_t kMostInnerSteps = 100'000;
inline constexpr std::uint64_t kMostSnapshots = 10'000;
inline constexpr std::uint64_t kMostThreads = 1024;
inline constexpr std::uint64_t kMostSweepPoints = 100'000;

}  // namespace saddlefield::io
