/* The vector kernel for AVX-512. */
#define LANES 8
#define KERNEL_NAME kernel_avx512
#include "plan/kernel_simd.h"
