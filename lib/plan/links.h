/* Weights as the planner takes them: links in no order, on any ranks. */
#ifndef PLAN_LINKS_H
#define PLAN_LINKS_H

#include <stdint.h>

#include "comm/runtime.h"
#include "ekman/weights.h"

/* What the terms of a link mean. The first is its plain weight, which makes the coverage. */
enum link_form {
    LINKS_PLAIN,    /* one term */
    LINKS_SMOOTH,   /* and a second, of higher order, for rows with no missing source */
    LINKS_SLOPED,   /* and two that weigh the source's slopes to the east and the north */
    LINKS_GRADIENT, /* and the source's offset east and north of the target, to fit slopes to */
    LINKS_LIMITER,  /* the same, in the plan that limits the slopes that were fitted */
    LINKS_OFFSET,   /* no weight, but the offset east and north of an overlap from its source */
};

enum {
    LINKS_MAX_TERMS = 3
};

/* Writing and reading links is much of the cost of weights, so they are kept small: a link has only
 * the low halves of its indices, and the links of a block share the high halves. */
struct link {
    uint32_t low_target;
    uint32_t low_source;
    double weights[]; /* as many as the links have terms */
};

struct link_base {
    uint32_t high_target;
    uint32_t high_source;
};

struct link_block {
    char *links;
    size_t count;
    size_t stride; /* bytes */
    struct link_base base;
    int64_t lowest_target; /* so that the planner can deal with a whole block at once */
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
    bool keeps_slivers;       /* rounded edges are taken as they are; see weights/snap.h */
    bool has_rounded_edges;   /* the links may depend on `keeps_slivers` */
    LIST(struct link_block) blocks;
};

/* Local. Creates weights without links. */
ekman_status links_create(ekman_runtime *runtime, struct arena *owner, int64_t source_size,
                          int64_t target_size, ekman_rule rule, enum link_form form,
                          ekman_weights **weights);

ekman_status links_check_rule(struct fault *fault, ekman_rule rule);

static inline size_t links_size(int terms)
{
    return sizeof(struct link) + (size_t)terms * sizeof(double);
}

static inline struct link *links_at(const struct link_block *block, size_t i)
{
    return (struct link *)(block->links + i * block->stride);
}

static inline int64_t links_target(const struct link_block *block, size_t i)
{
    return (int64_t)block->base.high_target << 32 | links_at(block, i)->low_target;
}

static inline int64_t links_source(const struct link_block *block, size_t i)
{
    return (int64_t)block->base.high_source << 32 | links_at(block, i)->low_source;
}

static inline bool links_have_base(const struct link_block *block, struct link_base base)
{
    return (block->base.high_target == base.high_target) &
           (block->base.high_source == base.high_source);
}

/* Adds one thread's links to weights. It is initialised as {weights}, and ends with links_flush.
 * After a failure, which the runtime records, it discards the links that it is given. */
struct link_writer {
    ekman_weights *weights;
    struct link_block block;
    size_t capacity;  /* of the block */
    size_t allocated; /* links in the memory that blocks are being cut from */
    size_t available; /* how many of those lie from the start of the block on */
};

/* Hands the writer's block to the weights, and starts another if there is `more` to come. */
bool links_flush(struct link_writer *writer, bool more);

static inline void links_add_terms(struct link_writer *writer, int64_t target, int64_t source,
                                   const double *weights, int terms)
{
    struct link_block *block = &writer->block;
    const struct link_base base = {(uint32_t)(target >> 32), (uint32_t)(source >> 32)};
    if (block->count == writer->capacity || !links_have_base(block, base)) {
        if (!links_flush(writer, true)) {
            return;
        }
        block->base = base;
    }
    struct link *link = (struct link *)(block->links + block->count++ * links_size(terms));
    link->low_target = (uint32_t)target;
    link->low_source = (uint32_t)source;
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
