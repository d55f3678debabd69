// No build compiles the CUDA kernels ahead of time. This file lets the linter read them.

#include "emulator/builtins.hpp"
#include "kernels/cuda/entry.hpp"
