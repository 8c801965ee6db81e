/* The graph that fields pass through, from where they arise to where they are used.
 *
 * It is outlined from the configuration (flow/recipe.h), bound, and then run step by step
 * (flow/step.h). A node's inputs always come before it in the list. */
#ifndef FLOW_GRAPH_H
#define FLOW_GRAPH_H

#include "flow/atlas.h"
#include "flow/formula.h"
#include "flow/running.h"
#include "flow/stock.h"

enum node_kind {
    NODE_SOURCE,
    NODE_DETECT, /* makes one value of its input a missing one */
    NODE_FORMULA,
    NODE_TRANSFORM, /* its second input, if any, is the coordinate */
    NODE_OPERATION,
    NODE_SINK,
};

/* What a sink does with its input, in each step in which that has a value. */
struct sink_calls {
    /* Local, as soon as there is a value. If it has `kept` what it needs, the graph lets go. */
    ekman_status (*offer)(void *subject, const struct view *values, bool *kept);

    /* At the end of the step, on all ranks in one order. `values` is null if they were kept. */
    ekman_status (*deliver)(void *subject, const struct view *values);
};

typedef LIST(struct node *) node_list;

struct node {
    enum node_kind kind;
    const struct config_node *field; /* the first that needed it, for messages */
    const struct space *space;       /* null only if a model has yet to define the field */
    node_list inputs;
    node_list users;
    double marker; /* the value that has been made missing on the way here, or NaN */

    /* The operation at the end of whose periods it has a value; null if that is in every step. */
    const struct node *pace;

    /* Of how it is computed, and the same in every run and release: restarts store it. */
    uint64_t key;

    /* By kind: */
    formula instructions;
    const char *expression;
    struct view *operands;
    struct transform *transform;
    struct schedule schedule;
    struct running running;
    struct loan *held; /* has the running values, or the value of `once` for good */
    bool lacks_sample; /* so the open period gets missing values */
    const struct sink_calls *calls;
    void *subject;
    bool kept;

    /* In the current step: */
    bool available; /* it can have a value */
    bool active;    /* it has work to do */
    bool done;
    bool spoiled; /* for want of a send; its values are all missing */
    int readers;  /* active users that have yet to read it */
    struct view value;
    struct loan *loan; /* that holds the value, unless the model's own array does */
};

struct graph {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    struct atlas *atlas;
    node_list nodes;
    LIST(struct recipe *) recipes; /* by the numbers of their fields */
    struct stock stock;

    /* Not null if there is no model. What only a model could define is then noted here. */
    word_list *notes;

    const struct clock *clock;
    int64_t step;
    bool opening; /* before the first step, when a model may send what is written once */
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
ekman_status graph_bind(struct graph *graph);

static inline int64_t node_size(const struct node *node)
{
    return (int64_t)node->space->cells * node->space->levels;
}

/* Gives an operation the arrays for its running values, unless it has them. */
ekman_status graph_equip(struct graph *graph, struct node *operation);

#endif
