#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace saddlefield::cluster {

/// The processes that share a job. Every rank must make the same calls in the same order, on the
/// thread that opened the Session. Sizes may pass 2^31. An MPI failure ends the whole job.
class World {
 public:
  /// This process alone: every exchange is trivial, and MPI is never called.
  World() = default;
  /// All the ranks of the open Session; this process alone if there is none.
  static World all();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// Replaces each value by its sum over the ranks. Every rank gets the same bytes, and a given
  /// rank count always gives the same ones.
  void all_reduce_sum(std::span<double> values) const;
  void all_reduce_max(std::span<double> values) const;
  /// Every rank's part, in rank order. The parts may differ in size.
  [[nodiscard]] std::vector<double> all_gather(std::span<const double> part) const;
  [[nodiscard]] std::vector<std::string> all_gather(std::string_view part) const;
  void broadcast(std::span<double> values, int from = 0) const;
  /// Resizes `bytes` on the ranks that receive.
  void broadcast(std::string& bytes, int from = 0) const;
  /// Sends to rank + `shift` and receives from rank - `shift`, round the ring. `incoming` has the
  /// size of what arrives, and does not overlap `outgoing`.
  void ring_exchange(std::span<const double> outgoing, std::span<double> incoming,
                     int shift = 1) const;
  /// Waits for every rank, asleep: the other calls spin, and would take a core from a worker.
  void rendezvous() const;

 private:
  int rank_ = 0;
  int size_ = 1;
};

/// The name and version of the MPI library; empty in a build without one.
std::string mpi_library();

}  // namespace saddlefield::cluster
