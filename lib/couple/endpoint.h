/* A context's ends of the couplings: where fields leave its graph, and where they enter it. */
#ifndef COUPLE_ENDPOINT_H
#define COUPLE_ENDPOINT_H

#include "couple/schedule.h"
#include "flow/graph/graph.h"
#include "grid/connect/basis.h"
#include "io/write/restart_file.h"
#include "weights/fill.h"

enum {
    ENDPOINT_MAX_INPUTS = COUPLING_MAX_COMPONENTS + 1 /* and a fraction */
};

/* The cells that a port's fields lie on. A staggered vector has two shores. */
struct endpoint_grid {
    const struct field_grid *field_grid;
    const ekman_grid *grid; /* null for a copy */
    ekman_basis *basis;     /* for a vector */
    ekman_fill *fill;       /* for a receiver that fills, once it is needed */
    double *areas;          /* for a budget: the square metres of each cell that count */
    double area_scale;      /* for a budget: all its areas over the Earth's; NaN without corners */
    double *covered_fractions; /* that the other side covers, if they are needed */
    double *work[2];           /* each with the port's width, once it is needed */
};

/* Where one input of a sender reaches it: at the end of each period, or as the initial send. */
struct send_input {
    struct endpoint *endpoint;
    int input;
    bool is_initial;
    const struct node *node;
};

/* A result that a sender has yet to send, or that a restart may need. */
struct result {
    int64_t number;
    unsigned arrived; /* a bit for each input */
    bool lacks;
    double *values[ENDPOINT_MAX_INPUTS];
};

/* What a receiver's graph asks for one component by. */
struct receive_output {
    struct endpoint *endpoint;
    struct node *source;
    double *values; /* of the result that is held, once that is needed */
};

struct endpoint {
    const struct coupling *coupling;
    enum coupling_side side;
    struct endpoints *endpoints;
    struct graph *graph;
    struct coupling_schedule times;
    struct connection *connection; /* null until the world has connected */
    struct node *coverage;         /* the source that gets the shares, or null */
    int levels;
    int grid_count;
    struct endpoint_grid grids[COUPLING_MAX_COMPONENTS];

    /* A sender's: */
    int input_count;
    struct send_input send_inputs[ENDPOINT_MAX_INPUTS];
    struct send_input initial_send_inputs[ENDPOINT_MAX_INPUTS];
    LIST(struct result) results;
    bool is_resumed; /* its first results come from a restart, not from an initial send */

    /* A receiver's: */
    struct receive_output receive_outputs[COUPLING_MAX_COMPONENTS];
    bool was_asked;
    int64_t held;         /* the result in the spouts */
    struct fault failure; /* why that has no values, if it has none */
};

/* A model's own areas of a domain's cells. */
struct own_areas {
    const struct config_node *domain;
    int64_t count;
    const double *areas;
};

struct endpoints {
    struct graph *graph;
    const coupling_list *couplings; /* of all contexts */
    LIST(struct endpoint *) list;
    LIST(struct own_areas) areas;
    int64_t first_step; /* 0, or that of the restart */
};

/* The values of a cell that cross: Cartesian components for a vector, and then the fractions. */
static inline int endpoint_width(const struct coupling *coupling, int levels)
{
    return levels * ((coupling->components > 1 ? 3 : 1) + (coupling->fraction != NULL));
}

static inline moment endpoint_now(const struct endpoint *endpoint)
{
    return clock_time(endpoint->graph->clock, endpoint->graph->step);
}

/* Whether a receiver's ranks need each other to make a result. */
static inline bool endpoint_is_collective(const struct endpoint *endpoint)
{
    return endpoint->side == RECEIVER &&
           (endpoint->coupling->fills || endpoint->coupling->budget != BUDGET_NONE);
}

/* The calls up to the start, in their order. Those that need no model are local. */

/* Local. The areas are copied, and checked when the ports are bound. */
ekman_status endpoints_set_areas(struct endpoints *endpoints, struct own_areas areas);

/* Before any field is used: makes the context's ports, and supplies what it receives. */
ekman_status endpoints_open(struct endpoints *endpoints);

/* After all suppliers: adds to the graph what the context sends. */
ekman_status endpoints_add_sends(struct endpoints *endpoints);

/* Before the graph gets the clock. */
ekman_status endpoints_set_clock(struct endpoints *endpoints, const struct clock *clock);

/* Collective, once the graph is bound. */
ekman_status endpoints_setup(struct endpoints *endpoints);

/* Collective. Takes the results in a restart, if there is one, and refuses one of other grids. */
ekman_status endpoints_resume(struct endpoints *endpoints, const struct dataset *restart,
                              word_list *warnings);

/* Running. */

/* Local. Refuses to go on with ports that are not connected. */
ekman_status endpoints_require_connection(const struct endpoints *endpoints);

/* Local, after the graph's step has ended. Tells the receivers of what was due and is lacking. An
 * initial send that is missing is the `usage_error`, unless that has one already. */
ekman_status endpoints_end_step(struct endpoints *endpoints, struct fault *usage_error);

/* Collective, after that. Adds the results that receivers have yet to use to a restart. */
ekman_status endpoints_save(const struct endpoints *endpoints, struct restart_file *restart_file);

/* Collective, after the last step. Warns of what has come to no use. */
ekman_status endpoints_log_unused(const struct endpoints *endpoints);

/* Local, and it never waits. Tells the other sides that the context has ended. */
void endpoints_close(struct endpoints *endpoints, bool has_saved);

/* Between the files that implement this. */

ekman_status endpoint_find_field(const struct endpoint *endpoint, const char *id,
                                 struct config_node **field);

/* Gives one of a shore's arrays for work. */
ekman_status endpoint_work(const struct endpoint *endpoint, struct endpoint_grid *endpoint_grid,
                           int which, double **work);

ekman_status endpoint_provide_coverage(struct endpoint *endpoint);
ekman_status endpoint_setup(struct endpoint *endpoint);

ekman_status sender_resolve(struct endpoint *endpoint);
ekman_status sender_end_step(struct endpoint *endpoint, struct fault *usage_error);

/* Local, once all ranks have connected. Sends the results that are there already. */
ekman_status sender_begin(struct endpoint *endpoint);

/* The oldest result that a receiver may need if the sender stops now. */
int64_t sender_oldest(const struct endpoint *endpoint);

/* Null unless all its inputs are there. */
const struct result *sender_find_result(const struct endpoint *endpoint, int64_t number);

/* Finds a result, or makes one without any of its inputs. */
ekman_status sender_open_result(struct endpoint *endpoint, int64_t number, struct result **result);

/* The space of one of a sender's inputs. */
static inline const struct field_grid *sender_field_grid(const struct endpoint *endpoint, int input)
{
    return endpoint->send_inputs[input].node->field_grid;
}

ekman_status receiver_resolve(struct endpoint *endpoint);
ekman_status receiver_end_step(struct endpoint *endpoint);

/* Makes the components' values from the slots of a delivery. Collective if the port is. */
ekman_status couple_apply(struct endpoint *endpoint, int64_t result, const double *slots,
                          double *const *values);

#endif
