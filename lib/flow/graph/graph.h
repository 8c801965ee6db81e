/* The graph that fields pass through, from their sources to where they are used.
 *
 * It is built from the configuration (flow/graph/build.h), set up collectively, and then run step
 * by step (flow/graph/step.h). A node's inputs always come before it in the list. */
#ifndef FLOW_GRAPH_GRAPH_H
#define FLOW_GRAPH_GRAPH_H

#include "base/array_pool.h"
#include "flow/element/registry.h"
#include "flow/graph/accumulate.h"
#include "flow/graph/evaluate.h"
#include "flow/transform/transform.h"
#include "remap/vector.h"

enum node_kind {
    NODE_SOURCE,
    NODE_DETECT, /* makes one value of its input a missing one */
    NODE_FORMULA,
    NODE_TRANSFORM, /* its second input, if any, is the coordinate */
    NODE_OPERATION,
    NODE_SINK,
    NODE_VECTOR,    /* remaps its two inputs together; its value has one result after the other */
    NODE_COMPONENT, /* takes one of those results */
};

/* What a sink does with its input, in each step in which that has a value. */
struct sink_calls {
    /* Local, as soon as there is a value. If the sink has `kept` all that it needs of the values,
     * the graph releases them. */
    ekman_status (*offer)(void *subject, const struct array_view *values, bool *kept);

    /* At the end of the step, on all ranks in one order. `values` is null if they were kept. */
    ekman_status (*deliver)(void *subject, const struct array_view *values);

    /* Names the sink in the message about a missing send. It may be null. */
    void (*name)(const void *subject, char *text, size_t size);

    /* The sink takes only what is sent before the first step. It may be offered that again. */
    bool is_for_start;
};

enum availability {
    AVAILABILITY_NOT_YET, /* outputs get missing values, and a receive is rejected */
    AVAILABILITY_SAME,    /* the last value is still the current one */
    AVAILABILITY_NEW,
    AVAILABILITY_OVER, /* as NOT_YET, but it is an error for an output to need it */
};

/* A provider gives a source its values in place of the model: it is a file, or another model. The
 * graph caches the current value, and what it has computed from that, until there is a new one. */
struct provider_calls {
    /* Local and quick, with the same answer on all ranks. */
    enum availability (*availability)(void *subject, int64_t step);

    /* Local. Appends why there is no value in a step: "'sst.nc' has only 12 records". */
    ekman_status (*explain)(void *subject, int64_t step, struct arena *arena, char **text);

    /* Local, and it may wait. Gives the current value as a plain array. It is called once for each
     * new value: when the model first asks, or at the end of a step in which an output needs it. So
     * the call may come in a later step than the value, or never, and differently on each rank. */
    ekman_status (*fetch)(void *subject, int64_t step, double *values);

    /* Its fetch never waits for a model, so it may be called as soon as a step begins. */
    bool is_nonblocking;
};

typedef LIST(struct node *) node_list;

struct node {
    enum node_kind kind;
    const struct config_node *field;     /* the first that needed it, for messages */
    const struct field_grid *field_grid; /* null only if a model has yet to define the field */
    node_list inputs;
    node_list users;
    double marker; /* the value that has been made missing on the way here, or NaN */

    /* The node has a value at the end of each period of this operation; if null, in every step. */
    const struct node *pace;

    /* A hash of how the node is computed. Restarts store it, so it is the same in every release. */
    uint64_t key;

    bool is_receivable;
    bool is_awaited;             /* by another model, so it is computed as early as possible */
    bool is_piecewise_constant;  /* all its sources have providers */
    bool is_nonblocking;         /* and all those providers are nonblocking */
    struct pooled_array *cached; /* the current value, if that is known and will be used */

    /* Each of these is for some kinds of node only. */
    formula instructions;
    const char *expression;
    struct operand *operands;
    struct transform *transform;
    struct transform *second_transform; /* that of a vector's second input */
    struct remap_vector vector;
    int component;
    struct schedule schedule;
    struct accumulator accumulator;
    struct pooled_array *held; /* has the accumulated values, or the value of `once` */
    bool is_sample_missing;    /* so the open period gets missing values */
    const struct sink_calls *calls;
    const struct provider_calls *provider; /* null if the model sends it */
    void *subject;
    bool kept;

    /* These describe the current step. */
    bool available; /* it can have a value */
    bool active;    /* it has work to do, if only for a model that may ask */
    bool needed;    /* whether or not the model asks */
    bool renewed;   /* its value is not that of the last step */
    bool is_cached; /* its cached value is still current */
    const struct node
        *unavailable_source; /* one of its sources whose provider has no value, or null */
    bool done;
    bool is_invalid; /* a send was missing, so its values are all missing */
    int readers;     /* active users that have yet to read it */
    struct array_view value;
    struct pooled_array *pooled; /* holds the value, unless the model's own array does */
};

struct graph {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    struct grid_registry *registry;
    node_list nodes;
    LIST(struct field_nodes *) field_nodes; /* by the numbers of their fields */
    struct array_pool pool;

    /* Without a model, this lists what only a model could define. With one, it is null. */
    word_list *notes;

    const struct clock *clock;
    int64_t step;
    bool opening;   /* before the first step, when a model may send what is written once */
    bool deferring; /* in that step, until its end: values are held, and not passed on */
};

ekman_status graph_create(ekman_runtime *runtime, struct arena *owner, struct config_node *context,
                          struct graph **graph);

/* Adds a node like `prototype`, with up to two inputs, or finds one that computes the same. */
ekman_status graph_add(struct graph *graph, struct node prototype, struct node *input,
                       struct node *second, struct node **node);

/* Appends `input` to a node's inputs. */
ekman_status graph_link(struct graph *graph, struct node *node, struct node *input);

ekman_status graph_add_sink(struct graph *graph, struct node *input, const struct sink_calls *calls,
                            void *subject);

/* Local. Gives the operations their times. The clock is borrowed. */
ekman_status graph_set_clock(struct graph *graph, const struct clock *clock);

/* Collective, after graph_set_clock. Sets up the grids and transforms, and computes the keys. */
ekman_status graph_setup(struct graph *graph);

static inline int64_t node_size(const struct node *node)
{
    return (int64_t)node->field_grid->cells * node->field_grid->levels;
}

/* Gives an operation the arrays that it accumulates in, unless it has them. */
ekman_status graph_allocate_accumulator(struct graph *graph, struct node *operation);

#endif
