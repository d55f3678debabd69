#pragma once

#include <string>
#include <vector>

#include "io/field.hpp"
#include "saddlefield/certificate.hpp"

namespace saddlefield::theory {

/// The keys that hold a certificate's constants.
std::vector<std::string> constant_keys();

/// Reads them from `table`, for players on the whole space or on a torus. A torus needs no kappa
/// and no R, and R = 0 needs no m. Throws InputError.
ContractionConstants read_constants(const io::Field& table, const Domain& x, const Domain& y);

/// How far from the origin a payoff is sampled: the table's `extent`, or a default.
double read_extent(const io::Field& table);

/// Samples the payoff for a counterexample to constants that were read from `table`. Throws
/// InputError at the key of one that is false.
void refute_constants(const Experiment& experiment, const ContractionConstants& constants,
                      const io::Field& table);

/// The inverse of `read_constants`.
io::Value to_value(const ContractionConstants& constants);

/// Throws InputError, starting with `place`, unless certificates cover the domain.
void check_certifiable(const Domain& domain, const std::string& place);

}  // namespace saddlefield::theory
