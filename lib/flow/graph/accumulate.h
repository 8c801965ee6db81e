/* The arithmetic of temporal operations: accumulating sums and extremes. */
#ifndef FLOW_GRAPH_ACCUMULATE_H
#define FLOW_GRAPH_ACCUMULATE_H

#include "flow/time/schedule.h"
#include "plan/array_view.h"

struct accumulator {
    enum operation operation;
    bool skips_missing;
    int64_t taken;   /* samples so far */
    double *values;  /* NaN where there is nothing yet */
    int32_t *counts; /* the samples of each value, for a mean that skips missing ones */
};

static inline bool accumulator_needs_counts(const struct accumulator *accumulator)
{
    return accumulator->operation == OPERATION_AVERAGE && accumulator->skips_missing;
}

/* Takes a sample, in one pass over it. */
void accumulator_add(const ekman_runtime *runtime, struct accumulator *accumulator,
                     const struct array_view *sample);

/* Converts the `size` accumulated values into the result of the period. */
void accumulator_finish(const ekman_runtime *runtime, const struct accumulator *accumulator,
                        int64_t size);

#endif
