/* A context's end of one coupling: a sink of its graph for a sender, a source for a receiver. */
#ifndef COUPLE_ENDPOINT_H
#define COUPLE_ENDPOINT_H

#include "couple/connection.h"
#include "flow/graph/graph.h"

enum {
    ENDPOINT_MAX_INPUTS = COUPLING_MAX_COMPONENTS + 1 /* the last is a fraction */
};

/* The cells that an endpoint's fields lie on. A staggered vector has two such grids. */
struct endpoint_grid {
    const struct field_grid *field_grid;
    const ekman_grid *grid; /* null for a copy */
    ekman_basis *basis;     /* for a vector */
    ekman_fill *fill;       /* for a receiver that fills, once it is needed */
    double *areas;          /* for a budget: the square metres of each cell that count */
    double area_scale;      /* for a budget: all its areas over the Earth's; NaN without corners */
    double *covered_fractions; /* that the other side covers, if they are needed */
    double *work[2];           /* each with the coupling's width, once it is needed */
};

/* The graph's sink for one input of a sender: at the end of each period, or as the initial send. */
struct send_input {
    struct endpoint *endpoint;
    int input;
    bool is_initial;
    const struct node *node;
};

/* The coupling field of one period, which a sender has yet to send or a restart may need. */
struct stored_field {
    int64_t period;
    unsigned arrived; /* a bit for each input */
    bool is_invalid;  /* the model omitted a send */
    double *values[ENDPOINT_MAX_INPUTS];
};

/* The graph's source for one component of a receiver. */
struct receive_output {
    struct endpoint *endpoint;
    struct node *source;
    double *values; /* of the period that is held, once that is needed */
};

struct endpoint {
    const struct coupling *coupling;
    enum coupling_side side;
    struct endpoints *endpoints;
    struct graph *graph;
    struct fault *fault; /* of the graph's runtime */
    struct coupling_schedule times;
    struct connection *connection; /* null until the world has connected */
    struct node *coverage;         /* the source that gets the covered fractions, or null */
    int levels;
    int grid_count;
    struct endpoint_grid grids[COUPLING_MAX_COMPONENTS];

    /* A sender has these. */
    int input_count;
    struct send_input inputs[ENDPOINT_MAX_INPUTS];
    struct send_input initial_inputs[ENDPOINT_MAX_INPUTS];
    LIST(struct stored_field) stored;
    bool is_resumed; /* its first fields come from a restart, not from an initial send */

    /* A receiver has these. */
    struct receive_output outputs[COUPLING_MAX_COMPONENTS];
    bool was_asked;
    int64_t held;         /* the period whose values the outputs have */
    struct fault failure; /* why that has no values, if it has none */
};

/* A model's own areas of a domain's cells. */
struct own_areas {
    const struct config_node *domain;
    int64_t count;
    const double *areas;
};

/* All the endpoints of one context. */
struct endpoints {
    struct graph *graph;
    const coupling_list *couplings; /* of all contexts */
    LIST(struct endpoint *) list;
    LIST(struct own_areas) areas;
    int64_t first_step; /* 0, or that of the restart */
};

static inline moment endpoint_now(const struct endpoint *endpoint)
{
    return clock_time(endpoint->graph->clock, endpoint->graph->step);
}

/* The last period that is complete when the sender's current step ends. */
static inline int64_t endpoint_last_sent(const struct endpoint *endpoint)
{
    return coupling_schedule_last_sent(&endpoint->times, endpoint_now(endpoint));
}

/* In `ekman check`, `*field` is null for a field that only a model can define. */
ekman_status endpoint_find_field(const struct endpoint *endpoint, const char *id,
                                 struct config_node **field);

/* Gives one of a grid's two work arrays. */
ekman_status endpoint_work(const struct endpoint *endpoint, struct endpoint_grid *grid, int which,
                           double **work);

/* Makes the endpoint the provider of its coverage field, if it has one. */
ekman_status endpoint_provide_coverage(struct endpoint *endpoint);

/* Collective, once the graph is set up. Gives the endpoint its grids, areas and directions. */
ekman_status endpoint_setup(struct endpoint *endpoint);

/* Local. Fails if the context has endpoints that are not connected. */
ekman_status endpoint_require_connections(const struct endpoints *endpoints);

#endif
