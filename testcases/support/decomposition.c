/* Decomposing cells over the ranks. */
#include "support/decomposition.h"

enum {
    MAX_COPIES = 3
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

struct decomposition_spec random_decomposition(void)
{
    struct decomposition_spec decomposition = {0};
    decomposition.group =
        random_chance(0.4) ? GROUP_ALL : (enum rank_group)random_below(GROUP_KINDS);
    decomposition.scattered = random_chance(0.5);
    decomposition.left_out = random_chance(0.5) ? 0.2 : 0;
    decomposition.masked = random_chance(0.5) ? 0.2 : 0;
    decomposition.copied = random_chance(0.5) ? 0.3 : 0;
    return decomposition;
}

static void take(struct local_cells *local, int index, int flags)
{
    local->indices[local->count] = index;
    local->flags[local->count++] = (uint8_t)flags;
}

struct local_cells decompose_cells(ekman_runtime *runtime, int size,
                                   struct decomposition_spec decomposition)
{
    const struct ranks ranks = ranks_of(decomposition.group, runtime->size);
    const int me = runtime->rank - ranks.first;
    const int *order = random_order(size);
    struct local_cells local = {.size = size,
                                .indices = NEW(int64_t, (1 + MAX_COPIES) * size),
                                .flags = NEW(uint8_t, (1 + MAX_COPIES) * size),
                                .readable = NEW(bool, size)};

    for (int i = 0; i < size; i++) {
        const int index = decomposition.scattered ? order[i] : i;
        if (!random_chance(decomposition.left_out)) {
            local.readable[index] = !random_chance(decomposition.masked);
            if (i * ranks.count / size == me) {
                take(&local, index, local.readable[index] ? 0 : EKMAN_CELL_MASKED);
            }
        }
        const int copies = random_chance(decomposition.copied) ? 1 + random_below(MAX_COPIES) : 0;
        for (int copy = 0; copy < copies; copy++) {
            const int flags =
                EKMAN_CELL_COPY | (random_chance(decomposition.masked) ? EKMAN_CELL_MASKED : 0);
            if (random_below(ranks.count) == me) {
                take(&local, index, flags);
            }
        }
    }

    const bool has_flags = decomposition.masked > 0 || decomposition.copied > 0;
    MUST(ekman_distribution_create(runtime, size, local.count, local.indices,
                                   has_flags ? local.flags : NULL, &local.distribution));
    return local;
}

struct local_cells decompose_blocks(int size, const uint8_t *flags)
{
    const int first = size * test_runtime->rank / test_runtime->size;
    const int end = size * (test_runtime->rank + 1) / test_runtime->size;
    struct local_cells local = {.size = size,
                                .indices = NEW(int64_t, size),
                                .flags = NEW(uint8_t, size),
                                .readable = NEW(bool, size)};
    for (int index = 0; index < size; index++) {
        local.readable[index] = flags == NULL || flags[index] == 0;
        if (index >= first && index < end) {
            take(&local, index, flags != NULL ? flags[index] : 0);
        }
    }
    MUST(ekman_distribution_create_block(test_runtime, size, first, local.count,
                                         flags != NULL ? local.flags : NULL, &local.distribution));
    return local;
}

double *local_cells_pick(const struct local_cells *local, const double *global, int width)
{
    if (global == NULL) {
        return NULL;
    }
    double *values = NEW(double, local->count *width);
    for (int i = 0; i < local->count * width; i++) {
        values[i] = global[local->indices[i / width] * width + i % width];
    }
    return values;
}
