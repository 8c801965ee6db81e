/* The graph that fields pass through, from where they arise to where they are used.
 *
 * It is outlined from the configuration (flow/graph/build.h), bound, and then run step by step
 * (flow/graph/step.h). A node's inputs always come before it in the list. */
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
    /* Local, as soon as there is a value. If it has `kept` what it needs, the graph lets go. */
    ekman_status (*offer)(void *subject, const struct array_view *values, bool *kept);

    /* At the end of the step, on all ranks in one order. `values` is null if they were kept. */
    ekman_status (*deliver)(void *subject, const struct array_view *values);

    /* Says what it is, if a message on a missing send should. It may be null. */
    void (*name)(const void *subject, char *text, size_t size);

    /* It takes only what comes before the first step, and may be offered that more than once. */
    bool is_for_opening;
};

enum availability {
    AVAILABILITY_NOT_YET, /* outputs get missing values, and a receive is refused */
    AVAILABILITY_SAME,    /* the last value is still in force */
    AVAILABILITY_NEW,
    AVAILABILITY_OVER, /* the same as not yet, but it is a mistake for an output to need it */
};

/* What feeds a source in place of the model: a file, or another model. The graph keeps the value in
 * force, and what it has computed from that, until the next is new. */
struct provider_calls {
    /* Local and quick, with the same answer on all ranks. */
    enum availability (*availability)(void *subject, int64_t step);

    /* Local. Appends why there is no value in a step: "'sst.nc' has only 12 records". */
    ekman_status (*explain)(void *subject, int64_t step, struct arena *arena, char **text);

    /* Collective, when any step begins, that of the start too. It may be null. */
    ekman_status (*begin)(void *subject, int64_t step);

    /* Local, and it may wait. Gives the value in force, in Ekman's own form. It is called once for
     * a new value: when the model first asks, or at the end of a step in which an output needs it.
     * So that may be in a later step than it arrived in, or never, and not alike on all ranks. */
    ekman_status (*fetch)(void *subject, int64_t step, double *values);

    /* Its fetch never waits for a model, and may be called as soon as the step has begun. */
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

    /* The operation at the end of whose periods it has a value; null if that is in every step. */
    const struct node *pace;

    /* Of how it is computed, and the same in every run and release: restarts store it. */
    uint64_t key;

    bool is_receivable;
    bool is_awaited; /* by another model, so it is made as early as it can be */
    bool
        is_piecewise_constant; /* it is made of supplied fields only, so its value stays in force */
    bool is_nonblocking;       /* and so are all their suppliers */
    struct pooled_array *cached; /* the value in force, if that is known and will be of use */

    /* By kind: */
    formula instructions;
    const char *expression;
    struct operand *operands;
    struct transform *transform;
    struct transform *second_transform; /* that of a vector's second input */
    struct remap_vector vector;
    int component;
    struct schedule schedule;
    struct accumulator accumulator;
    struct pooled_array *held; /* has the running values, or the value of `once` for good */
    bool lacks_sample;         /* so the open period gets missing values */
    const struct sink_calls *calls;
    const struct provider_calls *provider; /* null if the model sends it */
    void *subject;
    bool kept;

    /* In the current step: */
    bool available;             /* it can have a value */
    bool active;                /* it has work to do, if only for a model that may ask */
    bool needed;                /* whether or not the model asks */
    bool renewed;               /* its value is not that of the last step */
    bool is_cached;             /* its standing value will do */
    const struct node *lacking; /* a source of it whose supplier has no value, or null */
    bool done;
    bool is_invalid; /* for want of a send; its values are all missing */
    int readers;     /* active users that have yet to read it */
    struct array_view value;
    struct pooled_array *pooled; /* that holds the value, unless the model's own array does */
};

struct graph {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    struct grid_registry *registry;
    node_list nodes;
    LIST(struct field_nodes *) field_nodes; /* by the numbers of their fields */
    struct array_pool pool;

    /* Not null if there is no model. What only a model could define is then noted here. */
    word_list *notes;

    const struct clock *clock;
    int64_t step;
    bool opening;   /* before the first step, when a model may send what is written once */
    bool deferring; /* in that step, until its end: values are held, and not passed on */
};

ekman_status graph_create(ekman_runtime *runtime, struct arena *owner, struct config_node *context,
                          struct graph **graph);

/* Adds a node like `draft`, with up to two inputs; or finds the one that does the same already. */
ekman_status graph_add(struct graph *graph, struct node draft, struct node *input,
                       struct node *second, struct node **node);

/* Makes `input` the next of a node's. */
ekman_status graph_link(struct graph *graph, struct node *node, struct node *input);

ekman_status graph_add_sink(struct graph *graph, struct node *input, const struct sink_calls *calls,
                            void *subject);

/* Local. Gives the operations their times. The clock is borrowed. */
ekman_status graph_set_clock(struct graph *graph, const struct clock *clock);

/* Collective, after that. Binds the spaces and the transforms. */
ekman_status graph_setup(struct graph *graph);

static inline int64_t node_size(const struct node *node)
{
    return (int64_t)node->field_grid->cells * node->field_grid->levels;
}

/* Gives an operation the arrays for its running values, unless it has them. */
ekman_status graph_equip(struct graph *graph, struct node *operation);

#endif
