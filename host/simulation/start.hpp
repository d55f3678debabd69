#pragma once

#include <memory>
#include <span>

#include "engine/engine.hpp"

namespace saddlefield::simulation {

engine::DrawEquilibrium equilibrium_drawer();

/// An engine on the batch's device, which can also start from the equilibrium.
std::unique_ptr<engine::Engine> start_engine(std::span<const Experiment> batch,
                                             engine::EngineOptions options);

/// Takes every replica `steps` further. Throws NumericalError if one fails.
void advance_all(engine::Engine& engine, std::uint64_t steps);

}  // namespace saddlefield::simulation
