/* A context's ends of the couplings: where fields leave its graph, and where they enter it. */
#ifndef COUPLE_ENDPOINT_H
#define COUPLE_ENDPOINT_H

#include "couple/schedule.h"
#include "flow/graph/graph.h"
#include "grid/connect/basis.h"
#include "io/write/restart_file.h"
#include "weights/fill.h"

enum {
    PORT_MOST_INPUTS = COUPLING_MOST_COMPONENTS + 1 /* and a fraction */
};

/* The cells that a port's fields lie on. A staggered vector has two shores. */
struct shore {
    const struct space *space;
    const ekman_grid *grid; /* null for a copy */
    ekman_basis *basis;     /* for a vector */
    ekman_fill *fill;       /* for a receiver that fills, once it is needed */
    double *areas;          /* for a budget: the square metres of each cell that count */
    double area_scale;      /* for a budget: all its areas over the Earth's; NaN without corners */
    double *shares;         /* that the other side covers, if they are needed */
    double *work[2];        /* each with the port's width, once it is needed */
};

/* Where one input of a sender reaches it: at the end of each period, or as the initial send. */
struct tap {
    struct port *port;
    int input;
    bool is_initial;
    const struct node *node;
};

/* A result that a sender has yet to send, or that a restart may need. */
struct result {
    int64_t number;
    unsigned arrived; /* a bit for each input */
    bool lacks;
    double *values[PORT_MOST_INPUTS];
};

/* What a receiver's graph asks for one component by. */
struct spout {
    struct port *port;
    struct node *source;
    double *values; /* of the result that is held, once that is needed */
};

struct port {
    const struct coupling *coupling;
    enum side side;
    struct ports *ports;
    struct graph *graph;
    struct timetable times;
    struct connection *connection; /* null until the world has connected */
    struct node *coverage;         /* the source that gets the shares, or null */
    int levels;
    int shore_count;
    struct shore shores[COUPLING_MOST_COMPONENTS];

    /* A sender's: */
    int input_count;
    struct tap taps[PORT_MOST_INPUTS];
    struct tap initial_taps[PORT_MOST_INPUTS];
    LIST(struct result) results;
    bool is_resumed; /* its first results come from a restart, not from an initial send */

    /* A receiver's: */
    struct spout spouts[COUPLING_MOST_COMPONENTS];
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

struct ports {
    struct graph *graph;
    const coupling_list *couplings; /* of all contexts */
    LIST(struct port *) list;
    LIST(struct own_areas) areas;
    int64_t first_step; /* 0, or that of the restart */
};

/* The values of a cell that cross: Cartesian components for a vector, and then the fractions. */
static inline int port_width(const struct coupling *coupling, int levels)
{
    return levels * ((coupling->components > 1 ? 3 : 1) + (coupling->fraction != NULL));
}

static inline moment port_now(const struct port *port)
{
    return clock_time(port->graph->clock, port->graph->step);
}

/* Whether a receiver's ranks need each other to make a result. */
static inline bool port_is_collective(const struct port *port)
{
    return port->side == RECEIVER &&
           (port->coupling->fills || port->coupling->budget != BUDGET_NONE);
}

/* The calls up to the start, in their order. Those that need no model are local. */

/* Local. The areas are copied, and checked when the ports are bound. */
ekman_status ports_set_areas(struct ports *ports, struct own_areas areas);

/* Before any field is used: makes the context's ports, and supplies what it receives. */
ekman_status ports_open(struct ports *ports);

/* After all suppliers: adds to the graph what the context sends. */
ekman_status ports_tap(struct ports *ports);

/* Before the graph gets the clock. */
ekman_status ports_set_clock(struct ports *ports, const struct clock *clock);

/* Collective, once the graph is bound. */
ekman_status ports_bind(struct ports *ports);

/* Collective. Takes the results in a restart, if there is one, and refuses one of other grids. */
ekman_status ports_resume(struct ports *ports, const struct dataset *restart, word_list *warnings);

/* Running. */

/* Local. Refuses to go on with ports that are not connected. */
ekman_status ports_require_connection(const struct ports *ports);

/* Local, after the graph's step has ended. Tells the receivers of what was due and is lacking. An
 * initial send that is missing is the `mistake`, unless that has one already. */
ekman_status ports_end_step(struct ports *ports, struct fault *mistake);

/* Collective, after that. Adds the results that receivers have yet to use to a restart. */
ekman_status ports_save(const struct ports *ports, struct snapshot *snapshot);

/* Collective, after the last step. Warns of what has come to no use. */
ekman_status ports_tell_unused(const struct ports *ports);

/* Local, and it never waits. Tells the other sides that the context has ended. */
void ports_close(struct ports *ports, bool has_saved);

/* Between the files that implement this. */

ekman_status port_find_field(const struct port *port, const char *id, struct config_node **field);

/* Gives one of a shore's arrays for work. */
ekman_status port_work(const struct port *port, struct shore *shore, int which, double **work);

ekman_status port_supply_coverage(struct port *port);
ekman_status port_bind(struct port *port);

ekman_status sender_outline(struct port *port);
ekman_status sender_end_step(struct port *port, struct fault *mistake);

/* Local, once all ranks have connected. Sends the results that are there already. */
ekman_status sender_begin(struct port *port);

/* The oldest result that a receiver may need if the sender stops now. */
int64_t sender_oldest(const struct port *port);

/* Null unless all its inputs are there. */
const struct result *sender_find_result(const struct port *port, int64_t number);

/* Finds a result, or makes one without any of its inputs. */
ekman_status sender_open_result(struct port *port, int64_t number, struct result **result);

/* The space of one of a sender's inputs. */
static inline const struct space *sender_space(const struct port *port, int input)
{
    return port->taps[input].node->space;
}

ekman_status receiver_outline(struct port *port);
ekman_status receiver_end_step(struct port *port);

/* Makes the components' values from the slots of a delivery. Collective if the port is. */
ekman_status landing_make(struct port *port, int64_t result, const double *slots,
                          double *const *values);

#endif
