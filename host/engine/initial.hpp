#pragma once

#include <array>

#include "engine/clouds.hpp"
#include "kernels/common/philox.hpp"

namespace saddlefield::engine {

/// Gives so many particles of a player whose initial law is kEquilibrium.
using DrawEquilibrium =
    std::function<Cloud(const Experiment&, Side, std::size_t, const kernels::Address&)>;

/// The address of a player's initial draws. A coupled second `copy` draws independently.
kernels::Address initial_address(const Experiment& experiment, int side, std::size_t replica,
                                 int copy = 0);

/// The `draw`th uniform number, in (0, 1), of a particle.
double initial_uniform(const kernels::Address& address, std::uint64_t particle, std::uint32_t draw);

/// Fills a replica's cloud from `player.init`, which is not kEquilibrium.
void start_cloud(device::Device& device, const Clouds& clouds, std::size_t replica, int side,
                 const Player& player, const kernels::Address& address);

/// Up to 512 of each player's initial particles, drawn on the CPU whatever the device.
std::array<Cloud, 2> initial_sample(const Experiment& experiment,
                                    const DrawEquilibrium& draw_equilibrium);

/// Low and high for each coordinate of a torus or box; zeros elsewhere.
std::vector<double> walls_of(const Domain& domain);

}  // namespace saddlefield::engine
