#pragma once

/// Marks a function to be compiled for AVX2 as well, and chosen when the program loads. Both
/// copies round alike, since neither fuses multiplications.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__CUDACC__)
#define SF_WIDE __attribute__((target_clones("avx2", "default"), flatten))
#else
#define SF_WIDE
#endif
