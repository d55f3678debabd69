#pragma once

#include <functional>

namespace saddlefield::transport {

/// A convex function's value at a point, and the slope of a line that supports it there.
struct Tangent {
  double at = 0;
  double value = 0;
  double slope = 0;
};

using ConvexFunction = std::function<Tangent(double)>;

/// The lowest tangent found of a convex function that is not negative and has a minimum.
///
/// The search leaves `start` in steps that grow from `step`, and ends once its tangents prove
/// that no value lies below (1 - `tolerance`) times the one returned, or the bracket is as narrow
/// as rounding allows. Throws NumericalError if neither happens.
Tangent minimise_convex(const ConvexFunction& function, double start, double step,
                        double tolerance);

}  // namespace saddlefield::transport
