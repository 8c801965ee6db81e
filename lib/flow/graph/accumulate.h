/* The arithmetic of time operations: running sums and extremes. */
#ifndef FLOW_GRAPH_ACCUMULATE_H
#define FLOW_GRAPH_ACCUMULATE_H

#include "flow/time/schedule.h"
#include "plan/array_view.h"

struct running {
    enum operation operation;
    bool skips_missing;
    int64_t taken;   /* samples so far */
    double *values;  /* NaN where there is nothing yet */
    int32_t *counts; /* of each value's samples, for a mean that skips the missing ones */
};

static inline bool running_needs_counts(const struct running *running)
{
    return running->operation == OPERATION_AVERAGE && running->skips_missing;
}

/* Takes a sample, in one pass over it. */
void running_add(const ekman_runtime *runtime, struct running *running, const struct view *sample);

/* Turns the `size` values into the period's result. */
void running_finish(const ekman_runtime *runtime, const struct running *running, int64_t size);

#endif
