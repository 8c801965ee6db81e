/* Builds sorted matrix rows on the ranks that hold the targets, from links on any rank. */
#include "plan/rows.h"

#include <string.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "plan/link_redistribute.h"

enum {
    SHORT_ROW = 16 /* links */
};

/* Rows are made in two sweeps over the links: one counts them, one puts them in place. */
enum sweep {
    SWEEP_COUNT,
    SWEEP_PLACE
};

/* While counting, starts[row + 2] is the row's length. While placing, starts[row + 1] is its next
 * free place, and so ends up as the start of the next row. */
ALWAYS_INLINE void add_link(const struct rows *rows, int32_t row, const struct link_block *block,
                            size_t i, enum sweep sweep)
{
    if (sweep == SWEEP_COUNT) {
        rows->starts[(int64_t)row + 2]++;
        return;
    }
    const int64_t place = rows->starts[row + 1]++;
    const double *weights = links_at(block, i)->weights;
    rows->sources[place] = links_source(block, i);
    rows->weights[place * rows->terms] = weights[0];
    for (int term = 1; term < rows->terms; term++) {
        rows->weights[place * rows->terms + term] = weights[term];
    }
}

/* Sweeps the links whose targets lie in [first, end). */
ALWAYS_INLINE void sweep_block(struct rows rows, const ekman_distribution *target,
                               struct link_block block, int64_t first, int64_t end,
                               enum sweep sweep)
{
    const struct index_owners by_index = target->by_index;
    size_t hint = 0;

    /* Mostly one run holds all the targets, and then no link needs a search. */
    const struct run *run = runs_find(&target->readable, block.lowest_target, &hint);
    if (run != NULL && first <= block.lowest_target && block.highest_target < end &&
        block.highest_target < run_end(*run) && by_index.copies.count == 0) {
        const int64_t shift = run->value - run->first;
        for (size_t i = 0; i < block.count; i++) {
            add_link(&rows, (int32_t)(links_target(&block, i) + shift), &block, i, sweep);
        }
        return;
    }

    for (size_t i = 0; i < block.count; i++) {
        const struct run index = {.first = links_target(&block, i), .count = 1};
        if (index.first < first || index.first >= end) {
            continue;
        }
        const int32_t owned = runs_position(&by_index.owners, index.first, &hint);
        if (owned >= 0 && !(distribution_flags(target, owned) & EKMAN_CELL_MASKED)) {
            add_link(&rows, owned, &block, i, sweep);
        }
        if (by_index.copies.count > 0) {
            for (struct run_walk copies = runs_walk(&by_index.copies, index); runs_step(&copies);) {
                if (!(distribution_flags(target, copies.part.value) & EKMAN_CELL_MASKED)) {
                    add_link(&rows, copies.part.value, &block, i, sweep);
                }
            }
        }
    }
}

/* Each thread takes a range of targets, so no two write to one row. */
static void sweep_links(const struct rows *rows, const ekman_distribution *target,
                        const link_block_list *blocks, int threads, enum sweep sweep)
{
    int64_t lowest = target->global_size;
    int64_t end = 0;
    for (size_t i = 0; i < target->order.count; i++) {
        lowest = MIN(lowest, target->order.items[i].first);
        end = MAX(end, run_end(target->order.items[i]));
    }
    const int64_t span = MAX(end - lowest, 0);

#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        const int64_t first = lowest + numbers_part_start(span, part, threads);
        const int64_t last = lowest + numbers_part_start(span, part + 1, threads) - 1;
        for (size_t b = 0; b < blocks->count; b++) {
            const struct link_block *block = &blocks->items[b];
            if (block->lowest_target > last || block->highest_target < first) {
                continue;
            }
            if (sweep == SWEEP_COUNT) {
                sweep_block(*rows, target, *block, first, last + 1, SWEEP_COUNT);
            } else {
                sweep_block(*rows, target, *block, first, last + 1, SWEEP_PLACE);
            }
        }
    }
}

/* What one thread needs to sort rows. */
struct row_sorter {
    struct arena *scratch;
    LIST(struct keyed) order;
    LIST(double) weights;
};

/* Links that share a source are ordered by weight, so the order of arrival has no effect. */
static ekman_status order_links(struct row_sorter *sorter, const int64_t *sources,
                                const double *weights, int terms, int64_t length, bool by_weight)
{
    struct keyed *order = sorter->order.items;
    for (int64_t i = 0; i < length; i++) {
        order[i] = (struct keyed){by_weight ? sort_key_of(weights[i * terms]) : 0, i};
    }
    if (by_weight) {
        TRY(SORT(sorter->scratch, order, length));
    }
    for (int64_t i = 0; i < length; i++) {
        order[i].key = (uint64_t)sources[order[i].value];
    }
    TRY(SORT(sorter->scratch, order, length));

    for (int64_t i = 1; i < length && !by_weight; i++) {
        if (order[i].key == order[i - 1].key) {
            return order_links(sorter, sources, weights, terms, length, true);
        }
    }
    return EKMAN_OK;
}

/* Sorts a few links of one term in place, into the order that order_links gives. */
static void sort_short_row(int64_t *sources, double *weights, int64_t sorted, int64_t length)
{
    for (int64_t i = sorted; i < length; i++) {
        const int64_t source = sources[i];
        const double weight = weights[i];
        int64_t place = i;
        while (place > 0 && (sources[place - 1] > source ||
                             (sources[place - 1] == source &&
                              sort_key_of(weights[place - 1]) > sort_key_of(weight)))) {
            sources[place] = sources[place - 1];
            weights[place] = weights[place - 1];
            place--;
        }
        sources[place] = source;
        weights[place] = weight;
    }
}

static ekman_status sort_row(struct row_sorter *sorter, const struct rows *rows, int32_t row)
{
    const int terms = rows->terms;
    const int64_t length = rows->starts[row + 1] - rows->starts[row];
    int64_t *sources = rows->sources + rows->starts[row];
    double *weights = rows->weights + rows->starts[row] * terms;

    int64_t ascending = 1;
    while (ascending < length && sources[ascending - 1] < sources[ascending]) {
        ascending++;
    }
    if (ascending >= length) {
        return EKMAN_OK;
    }
    if (length <= SHORT_ROW && terms == 1) {
        sort_short_row(sources, weights, ascending, length);
        return EKMAN_OK;
    }

    TRY(LIST_RESERVE(sorter->scratch, sorter->order, length));
    TRY(LIST_RESERVE(sorter->scratch, sorter->weights, length * terms));
    TRY(order_links(sorter, sources, weights, terms, length, false));

    memcpy(sorter->weights.items, weights, (size_t)(length * terms) * sizeof *weights);
    for (int64_t i = 0; i < length; i++) {
        const struct keyed entry = sorter->order.items[i];
        sources[i] = (int64_t)entry.key;
        for (int term = 0; term < terms; term++) {
            weights[i * terms + term] = sorter->weights.items[entry.value * terms + term];
        }
    }
    return EKMAN_OK;
}

static ekman_status sort_rows(const struct rows *rows, struct arena *scratch, int threads)
{
#pragma omp parallel num_threads(threads)
    {
        struct row_sorter sorter = {.scratch = scratch};
#pragma omp for schedule(dynamic, 1024)
        for (int32_t row = 0; row < rows->count; row++) {
            (void)sort_row(&sorter, rows, row); /* a failure is recorded in the fault */
        }
    }
    return arena_fault(scratch)->status;
}

ekman_status rows_collect(const ekman_weights *weights, const ekman_distribution *target,
                          struct arena *arena, struct rows *rows)
{
    ekman_runtime *runtime = weights->runtime;
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));

    link_block_list blocks = {0};
    if (runtime->size > 1) {
        TRY(link_redistribute(weights, target, scratch, &blocks));
    }
    for (size_t b = 0; b < weights->blocks.count; b++) {
        TRY(LIST_ADD(scratch, blocks, weights->blocks.items[b]));
    }
    int64_t link_count = 0;
    for (size_t b = 0; b < blocks.count; b++) {
        link_count += (int64_t)blocks.items[b].count;
    }
    const int threads = runtime_threads_for(runtime, link_count);

    *rows = (struct rows){.count = target->count, .terms = weights->terms};
    TRY(ALLOCATE_ZEROED(arena, rows->starts, (int64_t)rows->count + 2));
    sweep_links(rows, target, &blocks, threads, SWEEP_COUNT);
    for (int64_t row = 0; row < rows->count; row++) {
        rows->starts[row + 2] += rows->starts[row + 1];
    }

    const int64_t total = rows->starts[(int64_t)rows->count + 1];
    TRY(ALLOCATE(arena, rows->sources, total));
    TRY(ALLOCATE(arena, rows->weights, total * rows->terms));
    sweep_links(rows, target, &blocks, threads, SWEEP_PLACE);

    TRY(sort_rows(rows, scratch, threads));
    arena_destroy(scratch);
    return EKMAN_OK;
}
