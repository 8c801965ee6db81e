/* Plans and exchanges for the fields of files. */
#include "remap/remap.h"

static ekman_status plan_duplicates(struct remap *remap)
{
    const ekman_grid *grid = remap->source;
    run_list wanted = {0};
    for (size_t i = 0; i < grid->duplicates.count; i++) {
        TRY(runs_append(remap->memory, &wanted,
                        (struct run){grid->duplicates.items[i].index, 1, (int32_t)i}));
    }
    return plan_create_copy(grid->distribution, &wanted, (int32_t)grid->duplicates.count,
                            remap->memory, &remap->duplicates);
}

ekman_status remap_create(const ekman_grid *source, const ekman_grid *target,
                          struct remap_settings settings, struct remap **remap)
{
    struct arena *memory;
    TRY(arena_create(source->runtime->scratch, &memory));
    TRY(ALLOCATE(memory, *remap, 1));
    **remap = (struct remap){.memory = memory, .source = source, .settings = settings};
    if (source->repairs[REPAIR_DUPLICATE] > 0) {
        TRY(plan_duplicates(*remap));
    }
    return settings.fills ? fill_create(source, target, memory, &(*remap)->fill) : EKMAN_OK;
}

ekman_status remap_plan(struct remap *remap, const ekman_weights *weights, const ekman_grid *target)
{
    return plan_create(weights, remap->source->distribution, target->distribution, remap->memory,
                       &remap->plan);
}

ekman_status remap_merge_duplicates(const struct remap *remap, const struct strided_array *source)
{
    if (remap->duplicates == NULL) {
        return EKMAN_OK;
    }
    const size_t count = remap->source->duplicates.count;
    const struct strided_array duplicates = strided_array_of(
        arena_allocate(remap->memory, count * (size_t)source->levels, sizeof(double)), source->type,
        source->levels, EKMAN_LEVELS_SLOWEST, (int64_t)count);
    TRY(ARENA_STATUS(duplicates.values));
    TRY(exchange_once(remap->duplicates, source->type, source->levels, EKMAN_LEVELS_SLOWEST,
                      source->values, duplicates.values));
    for (int level = 0; level < source->levels; level++) {
        for (size_t i = 0; i < count; i++) {
            const int64_t position = remap->source->duplicates.items[i].position;
            if (isnan(strided_get(source, position, level))) {
                strided_set(source, position, level, strided_get(&duplicates, (int64_t)i, level));
            }
        }
    }
    arena_free(duplicates.values);
    return EKMAN_OK;
}

static ekman_status make_exchange(struct remap *remap, ekman_type type, int levels)
{
    ekman_exchange_destroy(&remap->exchange);
    TRY(exchange_create(remap->plan, type, levels, EKMAN_LEVELS_SLOWEST, remap->memory,
                        &remap->exchange));
    const double min = remap->settings.min_coverage;
    if (remap->settings.sums) {
        TRY(ekman_exchange_set_rule(remap->exchange, EKMAN_RULE_SUM));
    }
    return min >= 0 ? ekman_exchange_set_min_coverage(remap->exchange, min) : EKMAN_OK;
}

ekman_status remap_run(struct remap *remap, const struct strided_array *source,
                       const struct strided_array *target, void *coverage)
{
    const ekman_exchange *last = remap->exchange;
    if (last == NULL || last->task.target.type != target->type ||
        last->task.target.levels != target->levels) {
        TRY(make_exchange(remap, target->type, target->levels));
    }

    /* An exchange does not look for failures on other ranks, and reading may have had one. */
    TRY(runtime_agree(remap->source->runtime));
    TRY(ekman_exchange_set_coverage(remap->exchange, coverage));
    TRY(ekman_exchange_run(remap->exchange, source->values, target->values));
    return remap->fill != NULL ? fill_run(remap->fill, source, target, (double)NAN) : EKMAN_OK;
}
