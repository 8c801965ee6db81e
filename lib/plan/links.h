/* Weights as the planner takes them: links in no order, on any ranks. */
#ifndef PLAN_LINKS_H
#define PLAN_LINKS_H

#include <stdint.h>

#include "comm/runtime.h"
#include "ekman/weights.h"

/* What the terms of a link mean. The first is always its plain weight, which makes the coverage. */
enum link_form {
    LINKS_PLAIN,    /* one term */
    LINKS_SMOOTH,   /* and a second, of higher order, for rows that lack no source */
    LINKS_SLOPED,   /* and two that weigh the source's slopes to the east and the north */
    LINKS_GRADIENT, /* and the source's offset east and north of the target, to fit slopes to */
};

enum {
    LINKS_MOST_TERMS = 3
};

static inline int links_terms(enum link_form form)
{
    return form == LINKS_PLAIN ? 1 : form == LINKS_SMOOTH ? 2 : 3;
}

struct link {
    int64_t target;
    int64_t source;
    double weights[]; /* as many as the links have terms */
};

struct link_block {
    char *links;
    size_t count;
    int64_t lowest_target; /* so that a thread can pass over blocks without its rows */
    int64_t highest_target;
};

struct ekman_weights {
    struct arena *memory;
    ekman_runtime *runtime;
    int64_t source_size;
    int64_t target_size;
    ekman_rule rule;
    enum link_form form;
    int terms;
    const char *method;       /* null if unknown */
    ekman_weights *gradients; /* if sloped: from each source's neighbours, and itself, to it */
    LIST(struct link_block) blocks;
};

/* Weights without links. Local. */
ekman_status links_create(ekman_runtime *runtime, struct arena *owner, int64_t source_size,
                          int64_t target_size, ekman_rule rule, enum link_form form,
                          ekman_weights **weights);

ekman_status links_check_rule(struct fault *fault, ekman_rule rule);

static inline size_t links_size(int terms)
{
    return sizeof(struct link) + (size_t)terms * sizeof(double);
}

static inline const struct link *links_at(const struct link_block *block, int terms, size_t i)
{
    return (const struct link *)(block->links + i * links_size(terms));
}

/* Adds links to weights; each thread has its own. It starts as {weights} and ends with a flush.
 * After a failure, which the runtime records, it discards what it is given. */
struct link_writer {
    ekman_weights *weights;
    struct link_block block;
    size_t capacity;
};

/* Hands the writer's block to the weights, and starts another if there is `more` to come. */
bool links_flush(struct link_writer *writer, bool more);

static inline void links_add_terms(struct link_writer *writer, int64_t target, int64_t source,
                                   const double *weights, int terms)
{
    struct link_block *block = &writer->block;
    if (block->count == writer->capacity && !links_flush(writer, true)) {
        return;
    }
    struct link *link = (struct link *)(block->links + block->count++ * links_size(terms));
    link->target = target;
    link->source = source;
    for (int term = 0; term < terms; term++) {
        link->weights[term] = weights[term];
    }
    block->lowest_target = target < block->lowest_target ? target : block->lowest_target;
    block->highest_target = target > block->highest_target ? target : block->highest_target;
}

static inline void links_add(struct link_writer *writer, int64_t target, int64_t source,
                             double weight)
{
    links_add_terms(writer, target, source, &weight, 1);
}

#endif
