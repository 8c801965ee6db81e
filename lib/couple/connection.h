/* The state of all the couplings of a job, as one rank of a coupled model sees it. */
#ifndef COUPLE_CONNECTION_H
#define COUPLE_CONNECTION_H

#include "cluster/cluster.h"
#include "couple/endpoint.h"
#include "couple/plans.h"
#include "couple/transport.h"
#include "plan/exchange.h"

enum {
    COUPLER_MAX_HOPS = 32 /* in a circle of ranks that wait for each other, for it to be found */
};

/* What a context says of its end of a coupling. */
struct endpoint_info {
    int coupling;
    enum coupling_side side;
    struct clock clock;
    moment date; /* at which this run starts */
    int levels;
    int axis_count; /* of those that make up the levels and have more than one */
    int64_t axis_lengths[FIELD_GRID_MAX_ELEMENTS];
    bool has_grid;
    double area_scale; /* of its first shore */
    int grid_count;
    struct endpoint_grid_info {
        int64_t element; /* its number in the context; -1 for a field that is not spread */
        int64_t size;
        uint64_t fingerprint;
    } grids[COUPLING_MAX_COMPONENTS];
};

/* From one shore of the sender to one of the receiver. */
struct grid_pair {
    const struct coupling_plans *plans;
    size_t parts[APPLY_KINDS];
    ekman_exchange *exchanges[APPLY_KINDS]; /* on the receiver */
    ekman_exchange *finishing;              /* on the sender */
    double *finished;

    /* If a budget needs it, the coverage of finished targets crosses too. */
    double *finished_coverage;
    size_t coverage_part;
};

struct ending {
    bool is_known;
    bool has_saved;
    moment date;
};

/* A coupling at work. It outlasts the contexts, because their last messages do. */
struct connection {
    struct coupler *coupler;
    const struct coupling *coupling;
    struct endpoint_info infos[SIDES];
    rank_list ranks[SIDES];            /* of the coupler's runtime, in the order of each context */
    struct endpoint *endpoints[SIDES]; /* null where this rank has no part, or no longer */
    struct coupling_schedule times;    /* by the receiver's clock */

    struct grid_pair pairs[COUPLING_MAX_COMPONENTS][COUPLING_MAX_COMPONENTS];
    struct transport transport;
    struct strided_array *fields; /* to send, one for each of its parts */

    /* The first part: the sums of a budget, or else a word from one first rank to the other. */
    struct comm_pattern budget_pattern;
    struct exact_sum *sums;
    double *coverage; /* of the receiver's rows, if its budget needs that */

    int64_t next; /* the result that this rank sends next */
    struct ending endings[SIDES];
};

/* A rank that waits for a result. */
struct hop {
    int rank;
    int coupling;
    int64_t result;
    int64_t step;
};

struct circle {
    size_t count;
    struct hop hops[COUPLER_MAX_HOPS];
};

struct coupler {
    struct task task; /* first, so that a task is its coupler */
    struct cluster *cluster;
    ekman_runtime *runtime; /* spans the models that have couplings */
    ekman_runtime *model;
    const coupling_list *couplings;
    bool has_tried;
    struct connection *connections; /* null until they are made */

    /* See couple/deadlock.c. */
    int tag;
    struct receiver *receiver;
    struct hop waiting;
    int awaited; /* the rank that this one waits for, or -1 */
    struct circle deadlock;
};

/* Moves a failure of the channel or of the coupler's memory to `fault`. Returns `status`. */
ekman_status connection_move_fault(const struct coupler *coupler, ekman_status status,
                                   struct fault *fault);

/* While one context is at `date`, the latest at which another may save or finish: a sender without
 * a lag has run on to the end of the period. */
moment connection_latest_date(const struct connection *connection, moment date);

/* While the sender is at `date`, the earliest at which the receiver may. */
moment connection_earliest_date(const struct connection *connection, moment date);

#endif
