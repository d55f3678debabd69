#include "engine/clouds.hpp"

#include <algorithm>
#include <numeric>

namespace saddlefield::engine {

CloudShape::CloudShape(Index particles, std::size_t dimension, bool weighted, int ranks)
    : population(particles),
      dim(static_cast<int>(dimension)),
      rows(dim + (weighted ? 1 : 0)),
      stride(round_up(divide_up(particles, ranks), kernels::kGroup)) {}

Index CloudShape::count_on(int rank) const {
  return std::clamp(population - rank * stride, Index{0}, stride);
}

Shapes shapes_of(const Experiment& experiment, bool weighted, int ranks) {
  return {CloudShape(static_cast<Index>(experiment.x.n), experiment.x.domain.dim, weighted, ranks),
          CloudShape(static_cast<Index>(experiment.y.n), experiment.y.domain.dim, weighted, ranks)};
}

Clouds::Clouds(device::Device& device, const cluster::World& world, const Shapes& shapes,
               std::size_t replicas, int banks)
    : device_(device),
      world_(world),
      shapes_(shapes),
      replicas_(replicas),
      banks_(banks),
      memory_(device.allocate(replicas * banks * (shapes[0].bytes() + shapes[1].bytes()))) {}

double* Clouds::bank(std::size_t replica, int side, int bank) const {
  if (bank >= banks_) return nullptr;
  const std::size_t offset =
      (bank * replicas_ + replica) * (shapes_[0].bytes() + shapes_[1].bytes());
  return reinterpret_cast<double*>(memory_.get() + offset + side * shapes_[0].bytes());
}

void Clouds::write(double* bank, int side, const double* whole) const {
  const CloudShape& shape = shapes_[side];
  const Index count = shape.count_on(world_.rank());
  for (int k = 0; count > 0 && k < shape.rows; ++k) {
    device_.copy(bank + k * shape.stride,
                 whole + k * shape.population + world_.rank() * shape.stride,
                 count * sizeof(double));
  }
}

void Clouds::read(const double* bank, int side, double* whole) const {
  const CloudShape& shape = shapes_[side];
  if (world_.size() == 1) {
    device_.gather(whole, bank, shape.population * sizeof(double), shape.rows,
                   shape.stride * sizeof(double));
    return;
  }
  std::vector<double> part(shape.count_on(world_.rank()));
  for (int k = 0; k < shape.rows; ++k) {
    device_.copy(part.data(), bank + k * shape.stride, part.size() * sizeof(double));
    std::ranges::copy(world_.all_gather(part), whole + k * shape.population);
  }
}

void Clouds::write(std::size_t replica, int side, const Cloud& cloud) const {
  const CloudShape& shape = shapes_[side];
  const Index first = world_.rank() * shape.stride;
  std::vector<double> row(shape.count_on(world_.rank()));
  for (int k = cloud.coordinates.empty() ? shape.dim : 0; k < shape.rows; ++k) {
    for (Index i = 0; i < std::ssize(row); ++i) {
      if (k < shape.dim) {
        row[i] = cloud.coordinates[(first + i) * shape.dim + k];
      } else {
        row[i] = cloud.weights.empty()
                     ? 1
                     : cloud.weights[first + i] * static_cast<double>(shape.population);
      }
    }
    device_.copy(bank(replica, side) + k * shape.stride, row.data(), row.size() * sizeof(double));
  }
}

Cloud Clouds::sample(const double* bank, int side, Index most) const {
  const CloudShape& shape = shapes_[side];
  const Index count = std::min(most, shape.population);
  const Index spacing = shape.population / count;
  const Index first = world_.rank() * shape.stride;
  const Index begin = std::min(count, divide_up(first, spacing));
  const Index end =
      std::clamp(divide_up(first + shape.count_on(world_.rank()), spacing), begin, count);
  Cloud cloud{.dim = static_cast<std::size_t>(shape.dim)};
  for (int k = 0; k < shape.rows; ++k) {
    std::vector<double> row(end - begin);
    const double* source = bank + k * shape.stride + (row.empty() ? 0 : begin * spacing - first);
    if (spacing == 1) {
      device_.copy(row.data(), source, row.size() * sizeof(double));
    } else {
      device_.gather(row.data(), source, sizeof(double), row.size(), spacing * sizeof(double));
    }
    if (world_.size() > 1) row = world_.all_gather(row);
    if (k == shape.dim || shape.dim == 1) {
      (k == shape.dim ? cloud.weights : cloud.coordinates) = std::move(row);
      continue;
    }
    cloud.coordinates.resize(count * shape.dim);
    for (Index i = 0; i < count; ++i) cloud.coordinates[i * shape.dim + k] = row[i];
  }
  return cloud;
}

Cloud Clouds::cloud(std::size_t replica, int side, Index most) const {
  Cloud cloud = sample(bank(replica, side), side, most);
  const double total = std::accumulate(cloud.weights.begin(), cloud.weights.end(), 0.0);
  // A small sample may hold no weight at all.
  for (double& weight : cloud.weights)
    weight = total > 0 ? weight / total : 1 / static_cast<double>(cloud.size());
  return cloud;
}

void Clouds::copy_bank(std::size_t replica, int from, int to) const {
  device_.copy(bank(replica, 0, to), bank(replica, 0, from),
               shapes_[0].bytes() + shapes_[1].bytes());
}

}  // namespace saddlefield::engine
