/* Builds, merges and searches lists of runs of indices. */
#include "base/runs.h"

#include <string.h>

#include "base/numbers.h"
#include "base/sort.h"

ekman_status runs_append(struct arena *arena, run_list *runs, struct run run)
{
    if (runs->count > 0) {
        struct run *last = &runs->items[runs->count - 1];
        if (run_end(*last) == run.first && last->value + last->count == run.value) {
            last->count += run.count;
            return EKMAN_OK;
        }
    }
    return run.count > 0 ? LIST_ADD(arena, *runs, run) : EKMAN_OK;
}

ekman_status runs_slice(struct arena *arena, const run_list *runs, struct run range, run_list *part)
{
    part->count = 0;
    int64_t passed = 0;
    for (size_t i = 0; i < runs->count && passed < run_end(range); i++) {
        const struct run run = runs->items[i];
        const int64_t first = MAX(passed, range.first);
        const int64_t end = MIN(passed + run.count, run_end(range));
        if (first < end) {
            TRY(runs_append(arena, part,
                            (struct run){run.first + first - passed, (int32_t)(end - first),
                                         (int32_t)(first - range.first)}));
        }
        passed += run.count;
    }
    return EKMAN_OK;
}

bool runs_are_equal(const run_list *runs, const run_list *other)
{
    return runs->count == other->count &&
           (runs->count == 0 ||
            memcmp(runs->items, other->items, runs->count * sizeof *runs->items) == 0);
}

/* Extends `run` over `next`, if they touch and the count still fits 32 bits. */
static bool try_extend(struct run *run, struct run next)
{
    const int64_t end = MAX(run_end(*run), run_end(next));
    if (next.first < run->first || next.first > run_end(*run) || end - run->first > INT32_MAX) {
        return false;
    }
    run->count = (int32_t)(end - run->first);
    return true;
}

ekman_status runs_include(struct arena *arena, run_list *set, int64_t first, int32_t count)
{
    /* Links alternate between two or three grid rows, so one of the last few runs usually fits. */
    const size_t recent = MIN(set->count, 4);
    const struct run run = {.first = first, .count = count};
    for (size_t back = 1; back <= recent; back++) {
        if (try_extend(&set->items[set->count - back], run)) {
            return EKMAN_OK;
        }
    }
    return LIST_ADD(arena, *set, run);
}

ekman_status runs_merge(struct arena *scratch, run_list *set)
{
    TRY(SORT(scratch, set->items, set->count));

    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct run run = set->items[i];
        if (kept > 0 && run.first < run_end(set->items[kept - 1])) {
            const int64_t known = MIN(run.count, run_end(set->items[kept - 1]) - run.first);
            run.first += known;
            run.count -= (int32_t)known;
        }
        if (run.count > 0 && (kept == 0 || !try_extend(&set->items[kept - 1], run))) {
            set->items[kept++] = run;
        }
    }
    set->count = kept;
    return EKMAN_OK;
}

size_t runs_search(const run_list *table, int64_t index)
{
    size_t low = 0;
    size_t high = table->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (run_end(table->items[middle]) > index) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

struct run_walk runs_walk(const run_list *table, struct run range)
{
    return (struct run_walk){.table = table,
                             .next = runs_search(table, range.first),
                             .first = range.first,
                             .end = run_end(range)};
}

bool runs_step(struct run_walk *walk)
{
    if (walk->next == walk->table->count || walk->table->items[walk->next].first >= walk->end) {
        return false;
    }
    const struct run run = walk->table->items[walk->next++];
    const int64_t first = MAX(run.first, walk->first);
    walk->part = (struct run){first, (int32_t)(MIN(run_end(run), walk->end) - first), run.value};
    walk->skipped = (int32_t)(first - run.first);
    return true;
}
