/* The planner's middle steps, Connect, Ask and Answer: from the source indices that each rank
 * wants, to who sends which cells to whom. */
#ifndef PLAN_PATTERN_H
#define PLAN_PATTERN_H

#include "plan/distribution.h"

/* Consecutive cells that go from one array to another. */
struct move {
    int32_t from;
    int32_t to;
    int32_t count;
};

typedef LIST(struct move) move_list;

/* One message. Its cells lie in the *slots* of a buffer, one after the other. */
struct message {
    int rank;
    int32_t first_slot;
    int32_t slot_count;
    size_t first_move; /* its moves count slots from the start of the message */
    size_t move_count;
};

/* All that a rank sends, or all that it receives. It may be its own peer. */
struct messages {
    LIST(struct message) list;
    move_list moves;
    int32_t slot_count;
};

struct comm_pattern {
    struct messages sends; /* their moves go from source positions to slots */
    struct messages receives;
};

/* Collective. `wanted` is a table of global indices. `slots` becomes the table, in `scratch`, of
 * those that will arrive, with their slots as values; the others are masked or have no owner. */
ekman_status pattern_create(const ekman_distribution *source, const run_list *wanted,
                            struct arena *arena, struct comm_pattern *pattern,
                            struct arena *scratch, run_list *slots);

#endif
