/* Tests of the planner: a random plan, a random field, and the serial loop that says what the
 * result must be. Every rank knows all the links and values. All calls are collective. */
#ifndef SUPPORT_RANDOM_PLAN_H
#define SUPPORT_RANDOM_PLAN_H

#include "support/decomposition.h"

struct random_link {
    int64_t source;
    int64_t target;
    double weight;
};

struct random_plan {
    struct local_cells source;
    struct local_cells target;
    int *row_starts;
    struct random_link *links; /* by target, then source, then weight; null for a copy */
    ekman_rule rule;
    ekman_weights *weights;
    ekman_plan *plan;
};

/* Rows have up to `longest_row` links, some of them repeated, and are given on random ranks. */
struct random_plan random_plan_of_weights(struct local_cells source, struct local_cells target,
                                          int longest_row, ekman_rule rule);
struct random_plan random_plan_of_copy(struct local_cells source, struct local_cells target);

/* One exchange of a random plan, with its arrays. */
struct exchange_case {
    const struct random_plan *random_plan;
    ekman_type type;
    int levels;
    ekman_layout layout;
    ekman_rule rule;
    double missing;
    double min_coverage; /* negative for the rule's own */
    ekman_exchange *exchange;

    double *global; /* the source, by global index and then level */
    void *source;
    void *target;
    void *coverage; /* null unless it is asked for */
};

/* Makes the exchange and its arrays, and draws the first field. */
struct exchange_case exchange_case_create(const struct random_plan *random_plan, ekman_type type,
                                          int levels, ekman_layout layout);
struct exchange_case exchange_case_at_random(const struct random_plan *random_plan);

/* Draws another field, with gaps that differ by level. Cells that must not be read hold invalid
 * values. */
void exchange_case_draw(const struct exchange_case *test_case);

void exchange_case_ask_for_coverage(struct exchange_case *test_case);

/* Asserts that the target, and any coverage, have the bits of the serial loop. */
void exchange_case_check(const struct exchange_case *test_case);
void exchange_case_run_and_check(const struct exchange_case *test_case);

#endif
