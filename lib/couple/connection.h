/* The state of all the couplings of a job, as one rank of a coupled model sees it. */
#ifndef COUPLE_CONNECTION_H
#define COUPLE_CONNECTION_H

#include "cluster/cluster.h"
#include "couple/plans.h"
#include "couple/schedule.h"
#include "flow/element/field_grid.h"

enum {
    COUPLER_MAX_HOPS = 32 /* the most ranks in a deadlock that can be detected */
};

/* What a context reports about its end of a coupling to all coupled ranks. */
struct endpoint_info {
    int coupling;
    enum coupling_side side;
    struct clock clock;
    moment date; /* at which this run starts */
    int levels;
    int axis_count; /* of those that make up the levels and have more than one value */
    int64_t axis_lengths[FIELD_GRID_MAX_ELEMENTS];
    bool has_grid;
    double area_scale; /* of its first grid */
    int grid_count;
    struct endpoint_grid_info {
        int64_t element; /* its number in the context; -1 for a field that is not distributed */
        int64_t size;
        uint64_t fingerprint;
    } grids[COUPLING_MAX_COMPONENTS];
};

/* The transfers from one grid of the sender to one of the receiver. */
struct grid_pair {
    struct transfer transfers[APPLY_KINDS];
    ekman_exchange *source_rows; /* computes the targets of APPLY_AT_SOURCE; null without any */
    double *row_values;
    struct transfer coverage; /* of those targets, if a budget needs it */
};

/* The sender's cells that have duplicates. A receiver adds them to the integral that was sent,
 * because their values are known only once they are merged. */
struct merged_cells {
    struct transfer_plan plan;
    struct transfer transfer;
    double *areas;
    double *values;
};

/* How one side's context ended. */
struct ending {
    bool is_known;
    bool has_saved;
    moment date;
};

/* A coupling that is connected. It outlasts the contexts, because their last messages do. */
struct connection {
    struct coupler *coupler;
    const struct coupling *coupling;
    struct endpoint_info infos[SIDES];
    rank_list ranks[SIDES];            /* of the coupler's runtime, in the order of each context */
    struct endpoint *endpoints[SIDES]; /* null where this rank does not run that context */
    struct coupling_schedule times;    /* by the receiver's clock */

    struct grid_pair pairs[COUPLING_MAX_COMPONENTS][COUPLING_MAX_COMPONENTS];
    struct transport transport;

    /* The transport's first part has the sums of a budget. Without a budget it is one number
     * between the two first ranks, so that each learns when the other context ends. */
    struct comm_pattern budget_pattern;
    struct exact_sum *sums;
    struct merged_cells merged;
    double *coverage; /* of the receiver's rows, if its budget needs that */

    int64_t next; /* the period that this rank sends next */
    struct ending endings[SIDES];
};

/* A rank that waits for the field of a period. */
struct hop {
    int rank;
    int coupling;
    int64_t period;
    int64_t step;
};

struct wait_chain {
    size_t count;
    struct hop hops[COUPLER_MAX_HOPS];
};

struct coupler {
    struct task task; /* first, so that a task is its coupler */
    struct cluster *cluster;
    ekman_runtime *runtime; /* spans the coupled models */
    size_t count;
    struct connection *connections; /* one for each coupling */

    /* The rest is for couple/deadlock.c. */
    int tag;
    struct receiver *receiver;
    struct hop waiting;
    int awaited; /* the rank that this one waits for, or -1 */
    struct wait_chain deadlock;
};

/* Moves a failure of the channel or of the coupler's memory to `fault`. Returns `status`. */
ekman_status connection_move_fault(const struct coupler *coupler, ekman_status status,
                                   struct fault *fault);

/* The latest date at which a context may save or finish while another does so at `date`. A sender
 * without a lag has run on to the end of the period. */
moment connection_latest_date(const struct connection *connection, moment date);

/* The earliest date at which the receiver may save or finish while the sender does so at `date`. */
moment connection_earliest_date(const struct connection *connection, moment date);

#endif
