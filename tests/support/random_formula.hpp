#pragma once

#include <fmt/format.h>

#include <array>
#include <random>
#include <string>

namespace saddlefield::games {

/// A seeded formula of x and y that is finite, and of moderate size, near the origin.
inline std::string random_formula(std::mt19937_64& random, std::size_t dim_x, std::size_t dim_y,
                                  int depth) {
  if (depth == 0) {
    constexpr std::array kLeaves{"x[{0}]",
                                 "y[{1}]",
                                 "(x[{0}] - y[{1}])",
                                 "(x[{0}]*y[{1}])",
                                 "(x[{0}] - 2*y[{1}] + 0.3)",
                                 "(0.7*x[{0}])"};
    const char* leaf = kLeaves[random() % kLeaves.size()];
    const std::size_t i = random() % dim_x;
    const std::size_t j = random() % dim_y;
    return fmt::format(fmt::runtime(leaf), i, j);
  }
  constexpr std::array kForms{"({0} + {1})",        "({0} - 0.5*{1})",
                              "({0}*{1})",          "({0}/(2 + {1}^2))",
                              "sin({0})",           "cos({0} + {1})",
                              "tanh({0})",          "exp(-{0}^2/2)",
                              "log(1 + {0}^2)",     "sqrt(1 + {0}^2 + {1}^2)",
                              "atan({0})",          "erf({0})",
                              "sigmoid({0})",       "softplus({0})",
                              "((1 + {0}^2)^-0.7)", "cosh(sin({0}))",
                              "sinh(cos({0}))",     "tan(sin({0}))"};
  const char* form = kForms[random() % kForms.size()];
  const std::string first = random_formula(random, dim_x, dim_y, depth - 1);
  const std::string second = random_formula(random, dim_x, dim_y, depth - 1);
  return fmt::format(fmt::runtime(form), first, second);
}

}  // namespace saddlefield::games
