/* Dealing cells out to the ranks. */
#include "support/deal.h"

enum {
    MOST_COPIES = 3
};

struct ranks {
    int first;
    int count;
};

static struct ranks ranks_of(enum rank_group group, int size)
{
    switch (group) {
    case GROUP_LOWER_HALF:
        return (struct ranks){0, MAX(size / 2, 1)};
    case GROUP_UPPER_HALF:
        return (struct ranks){size / 2, size - size / 2};
    case GROUP_FIRST:
        return (struct ranks){0, 1};
    case GROUP_LAST:
        return (struct ranks){size - 1, 1};
    default:
        return (struct ranks){0, size};
    }
}

struct deal deal_at_random(void)
{
    struct deal deal = {0};
    deal.group = random_chance(0.4) ? GROUP_ALL : (enum rank_group)random_below(GROUP_KINDS);
    deal.scattered = random_chance(0.5);
    deal.left_out = random_chance(0.5) ? 0.2 : 0;
    deal.masked = random_chance(0.5) ? 0.2 : 0;
    deal.copied = random_chance(0.5) ? 0.3 : 0;
    return deal;
}

static void take(struct hand *hand, int index, int flags)
{
    hand->indices[hand->count] = index;
    hand->flags[hand->count++] = (uint8_t)flags;
}

struct hand deal_cells(ekman_runtime *runtime, int size, struct deal deal)
{
    const struct ranks ranks = ranks_of(deal.group, runtime->size);
    const int me = runtime->rank - ranks.first;
    const int *order = random_order(size);
    struct hand hand = {.size = size,
                        .indices = NEW(int64_t, (1 + MOST_COPIES) * size),
                        .flags = NEW(uint8_t, (1 + MOST_COPIES) * size),
                        .readable = NEW(bool, size)};

    for (int i = 0; i < size; i++) {
        const int index = deal.scattered ? order[i] : i;
        if (!random_chance(deal.left_out)) {
            hand.readable[index] = !random_chance(deal.masked);
            if (i * ranks.count / size == me) {
                take(&hand, index, hand.readable[index] ? 0 : EKMAN_CELL_MASKED);
            }
        }
        const int copies = random_chance(deal.copied) ? 1 + random_below(MOST_COPIES) : 0;
        for (int copy = 0; copy < copies; copy++) {
            const int flags =
                EKMAN_CELL_COPY | (random_chance(deal.masked) ? EKMAN_CELL_MASKED : 0);
            if (random_below(ranks.count) == me) {
                take(&hand, index, flags);
            }
        }
    }

    const bool has_flags = deal.masked > 0 || deal.copied > 0;
    MUST(ekman_distribution_create(runtime, size, hand.count, hand.indices,
                                   has_flags ? hand.flags : NULL, &hand.distribution));
    return hand;
}

struct hand deal_blocks(int size, const uint8_t *flags)
{
    const int first = size * test_runtime->rank / test_runtime->size;
    const int end = size * (test_runtime->rank + 1) / test_runtime->size;
    struct hand hand = {.size = size,
                        .indices = NEW(int64_t, size),
                        .flags = NEW(uint8_t, size),
                        .readable = NEW(bool, size)};
    for (int index = 0; index < size; index++) {
        hand.readable[index] = flags == NULL || flags[index] == 0;
        if (index >= first && index < end) {
            take(&hand, index, flags != NULL ? flags[index] : 0);
        }
    }
    MUST(ekman_distribution_create_block(test_runtime, size, first, hand.count,
                                         flags != NULL ? hand.flags : NULL, &hand.distribution));
    return hand;
}

double *deal_values(const struct hand *hand, const double *global, int width)
{
    if (global == NULL) {
        return NULL;
    }
    double *values = NEW(double, hand->count *width);
    for (int i = 0; i < hand->count * width; i++) {
        values[i] = global[hand->indices[i / width] * width + i % width];
    }
    return values;
}
