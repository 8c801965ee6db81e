/* A plan holds the messages and the matrix that move a field from one distribution to another. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "ekman/plan.h"
#include "plan/kernel.h"
#include "plan/links.h"
#include "plan/pattern.h"

struct ekman_plan {
    struct arena *memory;
    ekman_runtime *runtime;
    int32_t source_count;
    int32_t target_count;
    struct comm_pattern pattern;
    bool is_copy;

    /* A copy plan gives its receives moves from slots to target positions. */
    move_list gaps; /* the targets, at `to`, that nothing reaches */

    /* A weighted plan has a row for each target. An *inner* row needs only this rank's sources,
     * and its columns are their positions. An *outer* row's columns are slots: its local sources
     * are sent to the rank itself, so that no row reads from two arrays. */
    ekman_rule rule;
    struct csr_matrix matrix;
    int32_t *row_order; /* the inner rows, then the outer ones */
    int32_t inner_count;
    int64_t longest_row;

    /* The plan among the sources that runs before this one, or null. Before sloped links runs the
     * plan that limits the slopes, and before that the plan that fits them. */
    ekman_plan *slopes;
};

/* Collective. */
ekman_status plan_create(const ekman_weights *weights, const ekman_distribution *source,
                         const ekman_distribution *target, struct arena *owner, ekman_plan **plan);

/* Collective. Creates a plan for two sides that run independently, even where they share a rank.
 * All its rows are outer ones, and slopes are fitted and limited on the targets' ranks. Only an
 * exchange from exchange_create_async can run it. */
ekman_status plan_create_async(const ekman_weights *weights, const ekman_distribution *source,
                               const ekman_distribution *target, struct arena *owner,
                               ekman_plan **plan);

/* Returns the messages that the owner of an asynchronous exchange must send and receive. */
static inline const struct comm_pattern *plan_async_pattern(const ekman_plan *plan)
{
    while (plan->slopes != NULL) {
        plan = plan->slopes;
    }
    return &plan->pattern;
}

/* Collective. Creates a copy plan to each unmasked target, from the source of the same index. */
ekman_status plan_create_by_index(const ekman_distribution *source,
                                  const ekman_distribution *target, struct arena *owner,
                                  ekman_plan **plan);

/* Collective. Creates a copy plan to `count` targets. It fills those that `wanted` lists: global
 * source indices, with target positions as values, in ascending position. */
ekman_status plan_create_copy(const ekman_distribution *source, const run_list *wanted,
                              int32_t count, struct arena *owner, ekman_plan **plan);

/* Allocates an empty plan, which is the start of both a copy plan and a weighted one. */
ekman_status plan_allocate(const ekman_distribution *source, int32_t target_count,
                           struct arena *owner, ekman_plan **plan);

#endif
