#include "engine/initial.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "device/cpu_device.hpp"
#include "engine/curvature.hpp"
#include "kernels/common/initial.hpp"

namespace saddlefield::engine {
namespace {

using kernels::Law;

struct LawArrays {
  Law::Kind kind;
  std::vector<double> location;
  std::vector<double> spread;
};

/// A row-major F with F F' = `covariance`, which may be singular.
std::vector<double> square_root(const std::vector<double>& covariance, Eigen::Index dim) {
  const Eigen::LDLT<Eigen::MatrixXd> factors(
      Eigen::Map<const Eigen::MatrixXd>(covariance.data(), dim, dim));
  Eigen::MatrixXd root = factors.matrixL();
  root = factors.transpositionsP().transpose() *
         (root * factors.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal());
  root.transposeInPlace();
  return {root.data(), root.data() + root.size()};
}

LawArrays law_arrays(const Player& player) {
  const InitialLaw& law = player.init;
  const Domain& domain = player.domain;
  const auto each = [&](const std::vector<double>& given, double fallback) {
    return given.size() == domain.dim
               ? given
               : std::vector(domain.dim, given.empty() ? fallback : given[0]);
  };
  if (law.kind == InitialLaw::Kind::kPoint)
    return {Law::Kind::kUniform, each(law.mean, 0), each({}, 0)};
  if (law.kind == InitialLaw::Kind::kNormal) {
    if (law.cov.empty()) return {Law::Kind::kNormal, each(law.mean, 0), each(law.std, 1)};
    return {Law::Kind::kCorrelatedNormal, each(law.mean, 0),
            square_root(law.cov, static_cast<Eigen::Index>(domain.dim))};
  }
  if (law.kind == InitialLaw::Kind::kVonMises) {
    LawArrays arrays{Law::Kind::kVonMises, each(law.mean, 0), each(law.concentration, 1)};
    if (domain.kind == Domain::Kind::kSphere)
      kernels::scale_to_length({arrays.location.data(), 1}, static_cast<int>(domain.dim), 1);
    return arrays;
  }
  const bool whole_domain = law.low.empty();
  // Projected, the standard normal is the uniform law on a sphere.
  if (whole_domain && domain.low.empty()) return {Law::Kind::kNormal, each({}, 0), each({}, 1)};
  LawArrays arrays{Law::Kind::kUniform, each(whole_domain ? domain.low : law.low, 0),
                   each(whole_domain ? domain.high : law.high, 1)};
  for (std::size_t k = 0; k < domain.dim; ++k) arrays.spread[k] -= arrays.location[k];
  return arrays;
}

Cloud confined(Cloud cloud, const Domain& domain) {
  const std::vector<double> walls = walls_of(domain);
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    kernels::confine({&cloud.coordinates[i * cloud.dim], 1},
                     static_cast<kernels::Shape>(domain.kind), static_cast<int>(cloud.dim),
                     walls.data());
  }
  return cloud;
}

}  // namespace

std::vector<double> walls_of(const Domain& domain) {
  std::vector<double> walls(2 * domain.dim);
  for (std::size_t k = 0; k < domain.low.size(); ++k) {
    walls[2 * k] = domain.low[k];
    walls[2 * k + 1] = domain.high[k];
  }
  return walls;
}

kernels::Address initial_address(const Experiment& experiment, int side, std::size_t replica,
                                 int copy) {
  return {experiment.dynamics.seed, kernels::stream_of(kernels::Stream::kInitialX, side),
          static_cast<kernels::Word>(replica), 0, static_cast<kernels::Word>(copy)};
}

double initial_uniform(const kernels::Address& address, std::uint64_t particle,
                       std::uint32_t draw) {
  return kernels::Draws<kernels::OwnPhilox>(address, static_cast<Index>(particle), draw).uniform();
}

void start_cloud(device::Device& device, const Clouds& clouds, std::size_t replica, int side,
                 const Player& player, const kernels::Address& address) {
  if (player.init.kind == InitialLaw::Kind::kGiven) {
    clouds.write(replica, side, confined(player.init.particles, player.domain));
    return;
  }
  const LawArrays arrays = law_arrays(player);
  std::vector<double> numbers = walls_of(player.domain);
  numbers.insert(numbers.end(), arrays.location.begin(), arrays.location.end());
  numbers.insert(numbers.end(), arrays.spread.begin(), arrays.spread.end());
  const device::Buffer buffer = device.allocate(numbers.size() * sizeof(double));
  device.copy(buffer.get(), numbers.data(), numbers.size() * sizeof(double));

  const CloudShape& shape = clouds.shapes()[side];
  const auto* walls = reinterpret_cast<const double*>(buffer.get());
  const int rank = clouds.world().rank();
  device.draw({arrays.kind, static_cast<kernels::Shape>(player.domain.kind), shape.dim,
               walls + 2 * Index{shape.dim}, walls + 3 * Index{shape.dim}, walls, address},
              rank * shape.stride, shape.count_on(rank), clouds.bank(replica, side), shape.stride);
  if (shape.rows > shape.dim) clouds.write(replica, side, Cloud{});
}

std::array<Cloud, 2> initial_sample(const Experiment& experiment,
                                    const DrawEquilibrium& draw_equilibrium) {
  constexpr std::size_t kMost = 512;
  const auto cpu = device::open_cpu(1);
  const auto shape = [&](const Player& player) {
    return CloudShape(static_cast<Index>(std::min(player.n, kMost)), player.domain.dim, false);
  };
  const Clouds clouds(*cpu, {}, {shape(experiment.x), shape(experiment.y)}, 1, 1);
  std::array<Cloud, 2> sample;
  for (const int side : {0, 1}) {
    const Player& player = experiment.player(static_cast<Side>(side));
    const kernels::Address address = initial_address(experiment, side, 0);
    if (player.init.kind == InitialLaw::Kind::kGiven) {
      sample[side] = confined(thinned(player.init.particles, kMost), player.domain);
    } else if (player.init.kind == InitialLaw::Kind::kEquilibrium) {
      sample[side] =
          draw_equilibrium(experiment, static_cast<Side>(side), std::min(player.n, kMost), address);
    } else {
      start_cloud(*cpu, clouds, 0, side, player, address);
      sample[side] = clouds.cloud(0, side, kMost);
    }
  }
  return sample;
}

}  // namespace saddlefield::engine
