/* The curve is cut by samples of all ranks, in proportion to their boxes. */
#include "grid/search/curve_partition.h"

#include "base/numbers.h"
#include "comm/collective.h"

enum {
    CURVE_BITS = 20,       /* per axis */
    SAMPLES_PER_RANK = 32, /* which balances the ranks to about a fifth */
};

static const struct box WHOLE_SPHERE = {{-1, -1, -1}, {1, 1, 1}};

ekman_status curve_split(ekman_runtime *runtime, struct arena *arena, const struct box *boxes,
                         int32_t count, struct split *split)
{
    int64_t total = count;
    TRY(collective_add(runtime, &total, 1));
    const int64_t stride = MAX(1, total / ((int64_t)SAMPLES_PER_RANK * runtime->size));
    LIST(uint64_t) mine = {0};
    for (int64_t i = 0; i < count; i += stride) {
        if (!box_is_empty(&boxes[i])) {
            TRY(LIST_ADD(arena, mine, box_key(&boxes[i], &WHOLE_SPHERE, CURVE_BITS)));
        }
    }
    return split_create(runtime, arena, mine.items, mine.count, split);
}

int curve_rank(const struct split *split, const struct box *box)
{
    return split_rank(split, box_key(box, &WHOLE_SPHERE, CURVE_BITS));
}
