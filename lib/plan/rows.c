/* From links on any rank to sorted rows at their targets. */
#include "plan/rows.h"

#include <string.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "comm/mail.h"

typedef LIST(struct link_block) block_list;

static ekman_status find_target_ranks(const ekman_weights *weights,
                                      const ekman_distribution *target, struct arena *scratch,
                                      struct holders *ranks)
{
    run_list targets = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        for (size_t i = 0; i < block->count; i++) {
            TRY(runs_include(scratch, &targets, links_at(block, weights->terms, i)->target, 1));
        }
    }
    TRY(runs_merge(scratch, &targets));
    TRY(directory_find(&target->directory, scratch, &targets, ranks));
    arena_free(targets.items);
    return EKMAN_OK;
}

static ekman_status post_link(struct outbox *outbox, const struct holders *ranks,
                              const struct link *link, size_t *hint)
{
    const int me = outbox->runtime->rank;
    const struct run *owner = runs_find(&ranks->owners, link->target, hint);
    if (owner != NULL && owner->value != me) {
        TRY(mail_post(outbox, owner->value, link));
    }
    const struct run index = {.first = link->target, .count = 1};
    for (struct run_walk copies = runs_walk(&ranks->copies, index); runs_step(&copies);) {
        if (copies.part.value != me) {
            TRY(mail_post(outbox, copies.part.value, link));
        }
    }
    return EKMAN_OK;
}

/* Sends each link to the other ranks that hold its target, and takes theirs as one more block. */
static ekman_status trade_links(const ekman_weights *weights, const ekman_distribution *target,
                                struct arena *scratch, struct link_block *received)
{
    struct holders ranks;
    TRY(find_target_ranks(weights, target, scratch, &ranks));

    struct outbox outbox;
    TRY(mail_open(weights->runtime, links_size(weights->terms), &outbox));
    size_t hint = 0;
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        for (size_t i = 0; i < block->count; i++) {
            TRY(post_link(&outbox, &ranks, links_at(block, weights->terms, i), &hint));
        }
    }

    struct inbox inbox;
    TRY(mail_deliver(&outbox, scratch, &inbox));
    *received = (struct link_block){inbox.items, inbox.count, 0, INT64_MAX};
    return EKMAN_OK;
}

/* Rows are made in two sweeps over the links: one counts them, one puts them in place. */
enum sweep {
    SWEEP_COUNT,
    SWEEP_PLACE
};

/* While counting, starts[row + 2] is the row's length. While placing, starts[row + 1] is its next
 * free place, and so ends up as the start of the next row. */
ALWAYS_INLINE void enter_link(const struct rows *rows, const ekman_distribution *target,
                              int32_t row, const struct link *link, enum sweep sweep)
{
    if (distribution_flags(target, row) & EKMAN_CELL_MASKED) {
        return;
    }
    if (sweep == SWEEP_COUNT) {
        rows->starts[(int64_t)row + 2]++;
        return;
    }
    const int64_t place = rows->starts[row + 1]++;
    rows->sources[place] = link->source;
    rows->weights[place * rows->terms] = link->weights[0];
    for (int term = 1; term < rows->terms; term++) {
        rows->weights[place * rows->terms + term] = link->weights[term];
    }
}

/* Sweeps the links whose targets lie in [first, end). */
ALWAYS_INLINE void sweep_block(struct rows rows, const ekman_distribution *target,
                               const struct link_block *block, int64_t first, int64_t end,
                               enum sweep sweep)
{
    const struct holders holders = target->holders;
    size_t hint = 0;
    for (size_t i = 0; i < block->count; i++) {
        const struct link *link = links_at(block, rows.terms, i);
        if (link->target < first || link->target >= end) {
            continue;
        }
        const int32_t owned = runs_position(&holders.owners, link->target, &hint);
        if (owned >= 0) {
            enter_link(&rows, target, owned, link, sweep);
        }
        if (holders.copies.count > 0) {
            const struct run index = {.first = link->target, .count = 1};
            for (struct run_walk copies = runs_walk(&holders.copies, index); runs_step(&copies);) {
                enter_link(&rows, target, copies.part.value, link, sweep);
            }
        }
    }
}

/* Each thread takes a range of targets, so no two write to one row. */
static void sweep_links(const struct rows *rows, const ekman_distribution *target,
                        const block_list *blocks, int threads, enum sweep sweep)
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
                sweep_block(*rows, target, block, first, last + 1, SWEEP_COUNT);
            } else {
                sweep_block(*rows, target, block, first, last + 1, SWEEP_PLACE);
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

/* Links that share a source are ordered by weight, so that arrival never decides. */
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
            (void)sort_row(&sorter, rows, row); /* the fault keeps a failure */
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

    block_list blocks = {0};
    if (runtime->size > 1) {
        struct link_block received;
        TRY(trade_links(weights, target, scratch, &received));
        TRY(LIST_ADD(scratch, blocks, received));
    }
    int64_t link_count = blocks.count > 0 ? (int64_t)blocks.items[0].count : 0;
    for (size_t b = 0; b < weights->blocks.count; b++) {
        TRY(LIST_ADD(scratch, blocks, weights->blocks.items[b]));
        link_count += (int64_t)weights->blocks.items[b].count;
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
