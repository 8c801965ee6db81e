/* The vector kernel for AVX2. */
#define LANES 4
#define KERNEL_NAME kernel_avx2
#include "plan/kernel_simd.h"
