/* Accumulating sums and extremes. The loops select and never branch, so that they vectorise. */
#include "flow/graph/accumulate.h"

#include <math.h>
#include <string.h>

ALWAYS_INLINE double combine(enum operation operation, bool skips, double so_far, double sample)
{
    const double sum = so_far + sample;
    const bool replaces = operation == OPERATION_MINIMUM ? sample < so_far : sample > so_far;
    const double extreme = replaces || isnan(sample) ? sample : so_far;
    const double combined = operation == OPERATION_ACCUMULATE ? sum : extreme;
    if (!skips) {
        return combined;
    }
    const double begun = isnan(so_far) ? sample : combined;
    return isnan(sample) ? so_far : begun;
}

ALWAYS_INLINE void combine_all(enum operation operation, bool skips, double *restrict values,
                               const double *restrict sample, int32_t count)
{
    if (skips) {
        for (int32_t i = 0; i < count; i++) {
            values[i] = combine(operation, true, values[i], sample[i]);
        }
    } else {
        for (int32_t i = 0; i < count; i++) {
            values[i] = combine(operation, false, values[i], sample[i]);
        }
    }
}

ALSO_FOR_AVX2 static void add_tile(const struct accumulator *accumulator, int64_t at,
                                   const double *sample, int32_t count)
{
    double *values = accumulator->values + at;
    if (accumulator->taken == 0 || accumulator->operation == OPERATION_INSTANT) {
        memcpy(values, sample, (size_t)count * sizeof *values);
    } else if (accumulator->operation == OPERATION_MINIMUM) {
        combine_all(OPERATION_MINIMUM, accumulator->skips_missing, values, sample, count);
    } else if (accumulator->operation == OPERATION_MAXIMUM) {
        combine_all(OPERATION_MAXIMUM, accumulator->skips_missing, values, sample, count);
    } else {
        combine_all(OPERATION_ACCUMULATE, accumulator->skips_missing, values, sample, count);
    }

    if (accumulator_needs_counts(accumulator)) {
        int32_t *restrict counts = accumulator->counts + at;
        const int32_t kept = accumulator->taken > 0 ? -1 : 0;
        for (int32_t i = 0; i < count; i++) {
            counts[i] = (counts[i] & kept) + !isnan(sample[i]);
        }
    }
}

void accumulator_add(const ekman_runtime *runtime, struct accumulator *accumulator,
                     const struct array_view *sample)
{
    const int64_t size = (int64_t)sample->cells * sample->levels;
#pragma omp parallel for collapse(2) num_threads(runtime_threads_for(runtime, size))
    for (int level = 0; level < sample->levels; level++) {
        for (int64_t first = 0; first < sample->cells; first += ARRAY_VIEW_TILE) {
            double tile[ARRAY_VIEW_TILE];
            const int32_t count = (int32_t)MIN(ARRAY_VIEW_TILE, sample->cells - first);
            add_tile(accumulator, (int64_t)level * sample->cells + first,
                     array_view_read(sample, level, (int32_t)first, count, tile), count);
        }
    }
    accumulator->taken++;
}

void accumulator_finish(const ekman_runtime *runtime, const struct accumulator *accumulator,
                        int64_t size)
{
    if (accumulator->operation != OPERATION_AVERAGE) {
        return;
    }
    double *values = accumulator->values;
    const int32_t *counts = accumulator->counts;
    const double taken = (double)accumulator->taken;
    const int threads = runtime_threads_for(runtime, size);
    if (accumulator_needs_counts(accumulator)) {
#pragma omp parallel for simd num_threads(threads)
        for (int64_t i = 0; i < size; i++) {
            values[i] /= counts[i];
        }
    } else {
#pragma omp parallel for simd num_threads(threads)
        for (int64_t i = 0; i < size; i++) {
            values[i] /= taken;
        }
    }
}
