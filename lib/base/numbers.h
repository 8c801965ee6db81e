/* Small arithmetic helpers, and attributes for compiling hot loops. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

/* Each evaluates an argument twice. Unlike fmin and fmax, they compile to one instruction. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns the remainder in [0, divisor), also of a negative number. */
static inline int64_t numbers_wrap(int64_t number, int64_t divisor)
{
    const int64_t remainder = number % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static inline int64_t numbers_divide_up(int64_t number, int64_t divisor)
{
    return (number + divisor - 1) / divisor;
}

/* Returns where `part` begins when `total` items are divided into `parts` nearly equal ones. */
static inline int64_t numbers_part_start(int64_t total, int64_t part, int64_t parts)
{
    return total / parts * part + MIN(part, total % parts);
}

/* These compile a function for AVX2 as well, or for both that and AVX-512, and let the loader
 * choose. The results are the same, because no path fuses or reorders arithmetic. */
#ifdef EKMAN_HAVE_CLONES
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#define ALSO_FOR_AVX512 __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ALSO_FOR_AVX2
#define ALSO_FOR_AVX512
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
