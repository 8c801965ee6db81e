/* Sends links to the ranks that hold their targets. Most blocks have all their targets on one rank,
 * so their links are not looked up one by one. */
#include "plan/link_redistribute.h"

#include <string.h>

#include "base/numbers.h"
#include "comm/sparse_exchange.h"

/* Returns a block's range of targets, or an empty one if its links are sparse in that range. */
static struct run dense_range(const struct link_block *block)
{
    const int64_t span = block->highest_target - block->lowest_target + 1;
    return (struct run){.first = block->lowest_target,
                        .count = span <= 4 * (int64_t)block->count ? (int32_t)span : 0};
}

static ekman_status find_target_ranks(const ekman_weights *weights,
                                      const ekman_distribution *target, struct arena *scratch,
                                      struct index_owners *ranks)
{
    run_list targets = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        const struct run range = dense_range(block);
        if (range.count > 0) {
            TRY(runs_include(scratch, &targets, range.first, range.count));
        }
        for (size_t i = 0; i < block->count && range.count == 0; i++) {
            TRY(runs_include(scratch, &targets, links_target(block, i), 1));
        }
    }
    TRY(runs_merge(scratch, &targets));
    TRY(directory_find(&target->directory, scratch, &targets, ranks));
    arena_free(targets.items);
    return EKMAN_OK;
}

static bool stays_here(const struct link_block *block, const struct index_owners *ranks, int me)
{
    const struct run range = dense_range(block);
    bool stays = range.count > 0;
    const run_list *const tables[] = {&ranks->owners, &ranks->copies};
    for (size_t k = 0; k < COUNT_OF(tables) && stays; k++) {
        for (struct run_walk holder = runs_walk(tables[k], range); stays && runs_step(&holder);) {
            stays = holder.part.value == me;
        }
    }
    return stays;
}

/* Queues a link for another rank. Each link is sent after its base. */
static ekman_status post(struct send_lists *outgoing, int rank, const struct link_block *block,
                         size_t i)
{
    if (rank == outgoing->runtime->rank) {
        return EKMAN_OK;
    }
    char *item = sparse_exchange_append(outgoing, rank, 1);
    TRY(ARENA_STATUS(item));
    memcpy(item, &block->base, sizeof block->base);
    memcpy(item + sizeof block->base, links_at(block, i), block->stride);
    return EKMAN_OK;
}

static ekman_status post_block(struct send_lists *outgoing, const struct index_owners *ranks,
                               const struct link_block *block)
{
    size_t hint = 0;
    for (size_t i = 0; i < block->count; i++) {
        const struct run index = {.first = links_target(block, i), .count = 1};
        const struct run *owner = runs_find(&ranks->owners, index.first, &hint);
        if (owner != NULL) {
            TRY(post(outgoing, owner->value, block, i));
        }
        if (ranks->copies.count > 0) {
            for (struct run_walk copies = runs_walk(&ranks->copies, index); runs_step(&copies);) {
                TRY(post(outgoing, copies.part.value, block, i));
            }
        }
    }
    return EKMAN_OK;
}

/* Describes the received links as blocks, without copying them. */
static ekman_status add_received(const struct received *incoming, size_t item_size,
                                 struct arena *scratch, link_block_list *blocks)
{
    struct link_block *block = NULL;
    for (size_t i = 0; i < incoming->count; i++) {
        struct link_base *base = (struct link_base *)((char *)incoming->items + i * item_size);
        if (block == NULL || !links_have_base(block, *base)) {
            const struct link_block begun = {(char *)(base + 1), 0, item_size, *base, INT64_MAX, 0};
            TRY(LIST_ADD(scratch, *blocks, begun));
            block = &blocks->items[blocks->count - 1];
        }
        const int64_t target = links_target(block, block->count++);
        block->lowest_target = MIN(block->lowest_target, target);
        block->highest_target = MAX(block->highest_target, target);
    }
    return EKMAN_OK;
}

ekman_status link_redistribute(const ekman_weights *weights, const ekman_distribution *target,
                               struct arena *scratch, link_block_list *blocks)
{
    struct index_owners ranks;
    TRY(find_target_ranks(weights, target, scratch, &ranks));

    const size_t item_size = sizeof(struct link_base) + links_size(weights->terms);
    struct send_lists outgoing;
    TRY(sparse_exchange_open(weights->runtime, item_size, &outgoing));
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        if (!stays_here(block, &ranks, weights->runtime->rank)) {
            TRY(post_block(&outgoing, &ranks, block));
        }
    }

    struct received incoming;
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));
    return add_received(&incoming, item_size, scratch, blocks);
}
