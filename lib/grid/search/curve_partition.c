/* Partitions a space-filling curve by samples that each rank takes in proportion to its boxes. */
#include "grid/search/curve_partition.h"

#include "comm/collective.h"

enum {
    CURVE_BITS = 20,       /* per axis */
    SAMPLES_PER_RANK = 32, /* which balances the ranks to about a fifth */
};

static const struct bbox WHOLE_SPHERE = {{-1, -1, -1}, {1, 1, 1}};

ekman_status curve_partition_create(ekman_runtime *runtime, struct arena *arena,
                                    const struct bbox *boxes, int32_t count,
                                    struct splitters *split)
{
    int64_t total = count;
    TRY(collective_add(runtime, &total, 1));
    const int64_t stride = MAX(1, total / ((int64_t)SAMPLES_PER_RANK * runtime->size));
    LIST(uint64_t) mine = {0};
    for (int64_t i = 0; i < count; i += stride) {
        if (!bbox_is_empty(&boxes[i])) {
            TRY(LIST_ADD(arena, mine, bbox_key(&boxes[i], &WHOLE_SPHERE, CURVE_BITS)));
        }
    }
    return sample_sort_create(runtime, arena, mine.items, mine.count, split);
}

int curve_partition_rank(const struct splitters *split, const struct bbox *box)
{
    return sample_sort_rank(split, bbox_key(box, &WHOLE_SPHERE, CURVE_BITS));
}
