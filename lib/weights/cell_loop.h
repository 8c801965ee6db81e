/* Runs one step for each of many cells on all threads, each with its own links and state. */
#ifndef WEIGHTS_CELL_LOOP_H
#define WEIGHTS_CELL_LOOP_H

#include "plan/links.h"

struct cell_loop_thread {
    const void *shared;
    void *own; /* this thread's state, zeroed at first */
    struct arena *scratch;
    struct link_writer writer;
};

typedef ekman_status cell_loop_step(struct cell_loop_thread *thread, int32_t cell);

/* Calls `step` for the cells from 0 to `count`. `work` is about how many simple operations all of
 * that takes. */
ekman_status cell_loop_run(ekman_weights *weights, int32_t count, int64_t work,
                           cell_loop_step *step, const void *shared, size_t own_size);

#endif
