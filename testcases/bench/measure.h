/* What the benchmarks of models share. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>

/* Ends the job. */
_Noreturn void measure_fail(const char *message);

static inline void measure_require(bool done, const char *message)
{
    if (!done) {
        measure_fail(message);
    }
}

/* Zeroed, and never null. The caller frees it. */
double *measure_allocate(size_t count);

void measure_write_file(const char *path, const char *text);

/* Sorts the values. */
double measure_median(double *values, size_t count);

/* The seconds that a program takes, given its words and a null; or NaN if it is absent or fails. */
double measure_program(char *const *words);

#endif
