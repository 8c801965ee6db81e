/* Trials of the planner: a random plan, a random field, and the serial loop that says what the
 * result must be. Every rank knows all the links and values. All calls are collective. */
#ifndef SUPPORT_TRIAL_H
#define SUPPORT_TRIAL_H

#include "support/deal.h"

struct trial_link {
    int64_t source;
    int64_t target;
    double weight;
};

struct trial {
    struct hand source;
    struct hand target;
    int *row_starts;
    struct trial_link *links; /* by target, then source, then weight; null for a copy */
    ekman_rule rule;
    ekman_weights *weights;
    ekman_plan *plan;
};

/* Rows have up to `longest_row` links, some of them repeated, and are given on random ranks. */
struct trial trial_of_weights(struct hand source, struct hand target, int longest_row,
                              ekman_rule rule);
struct trial trial_of_copy(struct hand source, struct hand target);

/* One exchange of a trial, with its arrays. */
struct passage {
    const struct trial *trial;
    ekman_type type;
    int levels;
    ekman_layout layout;
    ekman_rule rule;
    double missing;
    double least_coverage; /* negative for the rule's own */
    ekman_exchange *exchange;

    double *global; /* the source, by global index and then level */
    void *source;
    void *target;
    void *coverage; /* null unless it is asked for */
};

/* Makes the exchange and its arrays, and draws the first field. */
struct passage passage_create(const struct trial *trial, ekman_type type, int levels,
                              ekman_layout layout);
struct passage passage_at_random(const struct trial *trial);

/* Draws another field, with gaps that differ by level. Cells that must not be read hold junk. */
void passage_draw(const struct passage *passage);

void passage_ask_for_coverage(struct passage *passage);

/* Asserts that the target, and any coverage, have the bits of the serial loop. */
void passage_check(const struct passage *passage);
void passage_run_and_check(const struct passage *passage);

#endif
