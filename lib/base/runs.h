/* Sets of global indices, kept as runs of consecutive ones. A block of any size costs one run. */
#ifndef BASE_RUNS_H
#define BASE_RUNS_H

#include <stdint.h>

#include "base/arena.h"

struct run {
    int64_t first;
    int32_t count;
    int32_t value; /* a rank, or the position of `first` in some array */
};

/* A *table* is a list of runs that is sorted and free of overlaps. */
typedef LIST(struct run) run_list;

static inline int64_t run_end(struct run run)
{
    return run.first + run.count;
}

/* Appends a run whose value is a position, joined to the last run if it continues both. */
ekman_status runs_append(struct arena *arena, run_list *runs, struct run run);

/* Sets `part` to the indices that `runs` has in the places `range`, counting through its runs in
 * order. The values of the part are positions in it. */
ekman_status runs_slice(struct arena *arena, const run_list *runs, struct run range,
                        run_list *part);

bool runs_are_equal(const run_list *runs, const run_list *other);

/* Adds indices to a set, in any order and as often as they come. runs_merge makes it a table. */
ekman_status runs_include(struct arena *arena, run_list *set, int64_t first, int32_t count);
ekman_status runs_merge(struct arena *scratch, run_list *set);

/* Returns the number of the first run that ends after `index`, or else the length of the table. */
size_t runs_search(const run_list *table, int64_t index);

/* Returns the run of a table that holds `index`, or null. `hint` starts at 0 and remembers the last
 * run found, because the next is usually the same. */
static inline const struct run *runs_find(const run_list *table, int64_t index, size_t *hint)
{
    if (*hint >= table->count || index < table->items[*hint].first ||
        index >= run_end(table->items[*hint])) {
        *hint = runs_search(table, index);
        if (*hint >= table->count || index < table->items[*hint].first) {
            return NULL;
        }
    }
    return &table->items[*hint];
}

/* Returns the position that a table gives to `index`, or -1 if the index is absent. */
static inline int32_t runs_position(const run_list *table, int64_t index, size_t *hint)
{
    const struct run *run = runs_find(table, index, hint);
    return run != NULL ? run->value + (int32_t)(index - run->first) : -1;
}

/* An iterator over the parts of a table that lie in a range. */
struct run_walk {
    const run_list *table;
    size_t next;
    int64_t first;
    int64_t end;
    struct run part; /* with the value of the run that it is a part of */
    int32_t skipped; /* how far into that run the part begins */
};

struct run_walk runs_walk(const run_list *table, struct run range);
bool runs_step(struct run_walk *walk);

#endif
