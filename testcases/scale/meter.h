/* What a stage of work costs the simulated ranks. */
#ifndef SCALE_METER_H
#define SCALE_METER_H

#include <stdbool.h>
#include <stdint.h>

#include "ekman/runtime.h"

enum {
    METER_MOST_RANKS = 4096
};

/* Each cost is the maximum over the ranks. */
struct cost {
    int64_t collectives;
    int64_t messages; /* sent and received, outside collectives */
    int64_t traffic;  /* kB in those, and in the results of collectives */
    int64_t memory;   /* kB at the peak, beyond what was allocated before; MPI's own is left out */
};

/* What a stage may cost on up to so many ranks. */
struct bound {
    int ranks;
    struct cost cost;
};

/* Collective. The second prints the cost, and notes if that is past the bound. */
void meter_start(void);
void meter_stop(const char *stage, struct bound bound);

/* These end the simulation with a message. */
_Noreturn void meter_fail(const char *what);
void meter_check(const ekman_runtime *runtime, ekman_status status);

static inline void meter_require(bool holds, const char *what)
{
    if (!holds) {
        meter_fail(what);
    }
}

/* Zeroed memory that no stage is charged for. */
void *meter_allocate(int64_t count, size_t size);
void meter_free(void *block);

int meter_rank(void);
int meter_size(void);

/* Collective. Whether every stage so far has kept to its bound. */
bool meter_bounds_held(void);

#endif
