#pragma once

// Everything in this folder is written against a team's names, and so runs on both processors.

#if defined(__CUDACC__) || defined(SF_EMULATED_CUDA)
#include "kernels/cuda/team.hpp"
#else
#include "kernels/cpu/team.hpp"
#endif
