#pragma once

#include <string_view>

#include "cluster/world.hpp"

namespace saddlefield::cluster {

/// Joins the other ranks if mpirun or srun started several, and otherwise does nothing at all.
/// Open it first in a program: before any thread starts, and before CUDA is used.
///
/// A rank sees one of its machine's GPUs, and OpenMP's default thread count becomes its share of
/// the cores that it may use.
class Session {
 public:
  /// Ranks work together only if all give the same `job`, such as their command line. A job array
  /// under one srun does not.
  explicit Session(std::string_view job);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const World& world() const { return world_; }
  /// Whether a launcher started several ranks, which a build without MPI cannot join.
  [[nodiscard]] bool lacks_mpi() const { return lacks_mpi_; }
  /// If there are several ranks, ends them all with `status` and does not return.
  void end_job(int status) const;

 private:
  World world_;
  bool started_ = false;
  bool lacks_mpi_ = false;
};

}  // namespace saddlefield::cluster
