/* Finds and places a sender's cells within a window of the global index. */
#include "plan/slab_gather.h"

#include <string.h>

ekman_status slab_gather_add(struct arena *arena, struct slab_gather *gather,
                             const struct run *runs, size_t count)
{
    run_list table = {0};
    int32_t cells = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(runs_append(arena, &table, (struct run){runs[i].first, runs[i].count, cells}));
        cells += runs[i].count;
    }
    return LIST_ADD(arena, gather->senders, table);
}

int32_t slab_gather_count(const run_list *table, struct run window)
{
    int32_t count = 0;
    for (struct run_walk walk = runs_walk(table, window); runs_step(&walk);) {
        count += walk.part.count;
    }
    return count;
}

void slab_gather_place(const run_list *table, struct run window, int32_t rows, size_t cell_size,
                       const void *sent, void *gathered)
{
    const unsigned char *from = sent;
    const struct run_walk start = runs_walk(table, window);
    for (int64_t row = 0; row < rows; row++) {
        for (struct run_walk walk = start; runs_step(&walk);) {
            const size_t cell = (size_t)(row * window.count + walk.part.first - window.first);
            const size_t bytes = (size_t)walk.part.count * cell_size;
            memcpy((unsigned char *)gathered + cell * cell_size, from, bytes);
            from += bytes;
        }
    }
}
