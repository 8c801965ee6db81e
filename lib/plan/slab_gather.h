/* Gathering to a writer, one window of the global index at a time.
 *
 * Each sender reports its runs to the writer once. From then on it sends, for each window, the
 * values of its cells there in ascending order, and both sides know where they belong. */
#ifndef PLAN_SLAB_GATHER_H
#define PLAN_SLAB_GATHER_H

#include "base/runs.h"

/* The writer's side: a table of the cells of each sender. */
struct slab_gather {
    LIST(run_list) senders;
};

/* Adds the next sender, given its table of cells. Adjacent runs are joined. */
ekman_status slab_gather_add(struct arena *arena, struct slab_gather *gather,
                             const struct run *runs, size_t count);

/* Returns how many cells of a table lie in a window. */
int32_t slab_gather_count(const run_list *table, struct run window);

/* Puts what a sender sent into `rows` rows of the window's cells, each of `cell_size` bytes. */
void slab_gather_place(const run_list *table, struct run window, int32_t rows, size_t cell_size,
                       const void *sent, void *gathered);

#endif
