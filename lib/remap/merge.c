/* Fetching the values of duplicate cells, and putting them where a source is missing. */
#include "remap/merge.h"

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
