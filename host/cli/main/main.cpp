#include <cstdlib>

#include "cli/program.hpp"

namespace {

/// An idle thread of GCC's OpenMP spins for milliseconds, which stalls two runs that share their
/// cores. The library reads its settings in a constructor, which comes after this one.
__attribute__((constructor(101))) void shorten_spinning() {
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "10000", 0);
}

}  // namespace

int main(int argc, char** argv) { return saddlefield::cli::main(argc, argv); }
