/* Fetching the values of duplicate cells, and putting them where a source is missing. */
#include "remap/merge.h"

#include "comm/collective.h"

ekman_status merge_plan(const ekman_distribution *cells, const struct duplicate *duplicates,
                        size_t count, struct arena *owner, ekman_plan **plan)
{
    run_list wanted = {0};
    for (size_t i = 0; i < count; i++) {
        TRY(runs_append(owner, &wanted, (struct run){duplicates[i].index, 1, (int32_t)i}));
    }
    TRY(plan_create_copy(cells, &wanted, (int32_t)count, owner, plan));
    arena_free(wanted.items);
    return EKMAN_OK;
}

bool merge_values(const struct duplicate *duplicates, size_t count,
                  const struct strided_array *fetched, double missing, bool writes,
                  const struct strided_array *values)
{
    bool replaces = false;
    for (int level = 0; level < values->levels; level++) {
        for (size_t i = 0; i < count; i++) {
            const double value = strided_get(fetched, (int64_t)i, level);
            if (kernel_is_valid(value, missing) &&
                !kernel_is_valid(strided_get(values, duplicates[i].position, level), missing)) {
                replaces = true;
                if (writes) {
                    strided_set(values, duplicates[i].position, level, value);
                }
            }
        }
    }
    return replaces;
}

ekman_status merge_drop_unfilled(const ekman_grid *grid, const struct strided_array *values,
                                 double missing, int64_t *is_unfilled,
                                 const struct strided_array *fetched)
{
    const int64_t count = (int64_t)grid->duplicates.count;
    for (int level = 0; level < values->levels; level++) {
        is_unfilled[level] = false;
        for (int64_t i = 0; i < count && !is_unfilled[level]; i++) {
            if (strided_get(fetched, i, level) == 0 && missing != 0) {
                const double own = strided_get(values, grid->duplicates.items[i].position, level);
                is_unfilled[level] = own != 0 && kernel_is_valid(own, missing);
            }
        }
    }
    TRY(collective_max(grid->runtime, is_unfilled, values->levels));

    for (int level = 0; level < values->levels; level++) {
        for (int64_t i = 0; i < count && is_unfilled[level]; i++) {
            if (strided_get(fetched, i, level) == 0) {
                strided_set(fetched, i, level, (double)NAN);
            }
        }
    }
    return EKMAN_OK;
}
