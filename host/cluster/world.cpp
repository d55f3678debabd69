#include "cluster/world.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <thread>

#if SADDLEFIELD_HAS_MPI
#include <mpi.h>
#endif

namespace saddlefield::cluster {
namespace {

#if SADDLEFIELD_HAS_MPI

/// MPI counts in int, so longer messages go in pieces.
constexpr std::size_t kPiece = std::size_t{1} << 27;

template <class T>
std::span<T> piece_at(std::span<T> values, std::size_t start) {
  return values.subspan(start, std::min(kPiece, values.size() - start));
}

void broadcast_bytes(std::span<std::byte> bytes, int from) {
  for (std::size_t start = 0; start < bytes.size(); start += kPiece) {
    const std::span<std::byte> piece = piece_at(bytes, start);
    MPI_Bcast(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, from, MPI_COMM_WORLD);
  }
}

/// The standard only advises that MPI_Allreduce give every rank the same bytes. This ensures it.
void reduce_everywhere(std::span<double> values, bool sum, bool root) {
  for (std::size_t start = 0; start < values.size(); start += kPiece) {
    const std::span<double> piece = piece_at(values, start);
    MPI_Reduce(root ? MPI_IN_PLACE : piece.data(), root ? piece.data() : nullptr,
               static_cast<int>(piece.size()), MPI_DOUBLE, sum ? MPI_SUM : MPI_MAX, 0,
               MPI_COMM_WORLD);
  }
  broadcast_bytes(std::as_writable_bytes(values), 0);
}

void gather_sizes(std::uint64_t size, std::span<std::uint64_t> sizes) {
  MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
}

/// Each rank's part is already in its place in `whole`.
void gather_in_place(std::span<std::byte> whole, std::span<const std::uint64_t> sizes) {
  if (whole.size() <= kPiece) {
    const std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, whole.data(), counts.data(), starts.data(),
                   MPI_BYTE, MPI_COMM_WORLD);
    return;
  }
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    broadcast_bytes(whole.first(sizes[rank]), static_cast<int>(rank));
    whole = whole.subspan(sizes[rank]);
  }
}

void send_and_receive(std::span<const double> outgoing, int to, std::span<double> incoming,
                      int from) {
  std::vector<MPI_Request> requests;
  for (std::size_t start = 0; start < incoming.size(); start += kPiece) {
    const std::span<double> piece = piece_at(incoming, start);
    MPI_Irecv(piece.data(), static_cast<int>(piece.size()), MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  }
  for (std::size_t start = 0; start < outgoing.size(); start += kPiece) {
    const std::span<const double> piece = piece_at(outgoing, start);
    MPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_DOUBLE, to, 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void sleep_at_barrier() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

void find_place(int& rank, int& size) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) return;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view version(text.data());
  return std::string(version.substr(0, version.find_first_of(",\n")));
}

#else

// Without MPI every world has one rank, which exchanges nothing.
void broadcast_bytes(std::span<std::byte>, int) {}
void reduce_everywhere(std::span<double>, bool, bool) {}
void gather_sizes(std::uint64_t, std::span<std::uint64_t>) {}
void gather_in_place(std::span<std::byte>, std::span<const std::uint64_t>) {}
void send_and_receive(std::span<const double>, int, std::span<double>, int) {}
void sleep_at_barrier() {}
void find_place(int&, int&) {}
std::string library_version() { return ""; }

#endif

/// Joins the ranks' parts, and leaves each one's size in bytes in `sizes`.
template <class T>
std::vector<T> gather_parts(const World& world, std::span<const T> part,
                            std::vector<std::uint64_t>& sizes) {
  sizes.assign(static_cast<std::size_t>(world.size()), part.size_bytes());
  if (world.size() > 1) gather_sizes(part.size_bytes(), sizes);
  const auto count_before = [&](int rank) {
    return std::accumulate(sizes.begin(), sizes.begin() + rank, std::uint64_t{0}) / sizeof(T);
  };
  std::vector<T> whole(count_before(world.size()));
  std::copy(part.begin(), part.end(), whole.data() + count_before(world.rank()));
  if (world.size() > 1) gather_in_place(std::as_writable_bytes(std::span(whole)), sizes);
  return whole;
}

}  // namespace

std::string mpi_library() { return library_version(); }

World World::all() {
  World world;
  find_place(world.rank_, world.size_);
  return world;
}

void World::all_reduce_sum(std::span<double> values) const {
  if (size_ > 1) reduce_everywhere(values, true, is_root());
}

void World::all_reduce_max(std::span<double> values) const {
  if (size_ > 1) reduce_everywhere(values, false, is_root());
}

std::vector<double> World::all_gather(std::span<const double> part) const {
  std::vector<std::uint64_t> sizes;
  return gather_parts(*this, part, sizes);
}

std::vector<std::string> World::all_gather(std::string_view part) const {
  std::vector<std::uint64_t> sizes;
  const std::vector<char> whole = gather_parts<char>(*this, part, sizes);
  std::vector<std::string> parts;
  const char* start = whole.data();
  for (const std::uint64_t size : sizes) {
    parts.emplace_back(start, start + size);
    start += size;
  }
  return parts;
}

void World::broadcast(std::span<double> values, int from) const {
  if (size_ > 1) broadcast_bytes(std::as_writable_bytes(values), from);
}

void World::broadcast(std::string& bytes, int from) const {
  if (size_ == 1) return;
  std::uint64_t size = bytes.size();
  broadcast_bytes(std::as_writable_bytes(std::span(&size, 1)), from);
  bytes.resize(size);
  broadcast_bytes(std::as_writable_bytes(std::span(bytes)), from);
}

void World::ring_exchange(std::span<const double> outgoing, std::span<double> incoming,
                          int shift) const {
  shift = (shift % size_ + size_) % size_;
  if (shift == 0) {
    std::copy(outgoing.begin(), outgoing.end(), incoming.begin());
  } else {
    send_and_receive(outgoing, (rank_ + shift) % size_, incoming, (rank_ + size_ - shift) % size_);
  }
}

void World::rendezvous() const {
  if (size_ > 1) sleep_at_barrier();
}

}  // namespace saddlefield::cluster
