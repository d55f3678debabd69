// No build compiles the CPU kernels ahead of time. This file lets the linter read them.

#include "kernels/cpu/entry.hpp"
