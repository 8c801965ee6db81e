/* A sample sort. One sample from each rank gives rough splitters. These sort all the samples across
 * the ranks, so that no rank sees more than one key for each of the others. */
#include "comm/sample_sort.h"

#include "base/numbers.h"
#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange.h"

static ekman_status gather_keys(ekman_runtime *runtime, struct arena *arena, const uint64_t *keys,
                                size_t count, struct splitters *split)
{
    struct gathered all;
    TRY(collective_gather(runtime, arena, keys, count, sizeof *keys, &all));
    *split = (struct splitters){all.items, all.starts[runtime->size]};
    arena_free(all.starts);
    return EKMAN_OK;
}

static ekman_status sort_across_ranks(ekman_runtime *runtime, struct arena *scratch,
                                      const uint64_t *samples, size_t count,
                                      struct received *sorted)
{
    struct splitters rough;
    const uint64_t *chosen = count > 0 ? &samples[(size_t)runtime->rank % count] : NULL;
    TRY(gather_keys(runtime, scratch, chosen, count > 0, &rough));
    TRY(SORT(scratch, rough.keys, rough.count));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(runtime, sizeof *samples, &outgoing));
    for (size_t i = 0; i < count; i++) {
        TRY(sparse_exchange_post(&outgoing, sample_sort_rank(&rough, samples[i]), &samples[i]));
    }
    arena_free(rough.keys);
    TRY(sparse_exchange_deliver(&outgoing, scratch, sorted));
    return sort_by_key(scratch, sorted->items, sorted->count, sizeof *samples);
}

ekman_status sample_sort_create(ekman_runtime *runtime, struct arena *arena,
                                const uint64_t *samples, size_t sample_count,
                                struct splitters *split)
{
    struct arena *scratch;
    struct received sorted;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(sort_across_ranks(runtime, scratch, samples, sample_count, &sorted));

    int64_t total = (int64_t)sorted.count;
    int64_t first = total;
    const int64_t count = total;
    TRY(collective_add(runtime, &total, 1));
    TRY(collective_add_below(runtime, &first));

    /* Part r begins with sample r * total / size. */
    LIST(uint64_t) mine = {0};
    for (int64_t part = count > 0 ? numbers_divide_up(first * runtime->size, total) : 0;
         count > 0 && part * total / runtime->size < first + count; part++) {
        const uint64_t *keys = sorted.items;
        TRY(LIST_ADD(scratch, mine, keys[part * total / runtime->size - first]));
    }
    TRY(gather_keys(runtime, arena, mine.items, mine.count, split));
    arena_destroy(scratch);
    return EKMAN_OK;
}
