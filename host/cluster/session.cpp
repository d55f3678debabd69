#include "cluster/session.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#if SADDLEFIELD_HAS_MPI
#include <mpi.h>
#endif

// NOLINTBEGIN(concurrency-mt-unsafe): a session opens before any thread starts.
namespace saddlefield::cluster {
namespace {

bool launched_as_several() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) return std::strtol(size, nullptr, 10) > 1;
  }
  return false;
}

#if SADDLEFIELD_HAS_MPI

std::vector<std::string> visible_gpus() {
  std::vector<std::string> gpus;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(visible);
    for (std::string gpu; std::getline(list, gpu, ',');) gpus.push_back(gpu);
    return gpus;
  }
  // Asking CUDA would start it, and it reads CUDA_VISIBLE_DEVICES only once.
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/dev", unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("nvidia") && name.size() > 6 &&
        name.find_first_not_of("0123456789", 6) == std::string::npos) {
      gpus.push_back(std::to_string(gpus.size()));
    }
  }
  return gpus;
}

void share_machine() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_size(machine, &size);
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<cpu_set_t> masks(static_cast<std::size_t>(size));
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, masks.data(), sizeof mine, MPI_BYTE, machine);
  MPI_Comm_free(&machine);

  const auto sharing = std::count_if(masks.begin(), masks.end(), [&](cpu_set_t mask) {
    CPU_AND(&mask, &mask, &mine);
    return CPU_COUNT(&mask) > 0;
  });
  if (sharing > 1 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    omp_set_num_threads(std::max(1, CPU_COUNT(&mine) / static_cast<int>(sharing)));
  }
  if (const std::vector<std::string> gpus = visible_gpus(); gpus.size() > 1) {
    setenv("CUDA_VISIBLE_DEVICES", gpus[static_cast<std::size_t>(rank) % gpus.size()].c_str(), 1);
  }
}

bool start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  share_machine();
  return true;
}

void stop_mpi() { MPI_Finalize(); }
void abort_mpi(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

#else

bool start_mpi() { return false; }
void stop_mpi() {}
void abort_mpi(int) {}

#endif

}  // namespace

Session::Session(std::string_view job) {
  if (!launched_as_several()) return;
  started_ = start_mpi();
  lacks_mpi_ = !started_;
  const std::vector<std::string> jobs = World::all().all_gather(job);
  if (std::all_of(jobs.begin(), jobs.end(), [&](const auto& other) { return other == job; })) {
    world_ = World::all();
  }
}

Session::~Session() {
  if (started_) stop_mpi();
}

void Session::end_job(int status) const {
  if (world_.size() > 1) abort_mpi(status);
}

}  // namespace saddlefield::cluster
// NOLINTEND(concurrency-mt-unsafe)
