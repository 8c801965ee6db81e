/* Making remappers, and finding in the cache what they share. */
#include "remap/remapper.h"

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"
#include "remap/merge.h"
#include "remap/saved_weights.h"

/* Collective. A grid without a fingerprint is the same only as itself. */
static ekman_status compare_sides(const struct remap_side *known, const struct remap_side *wanted,
                                  bool *same)
{
    *same = known->cells->global_size == wanted->cells->global_size &&
            (known->grid == wanted->grid ||
             (known->fingerprint != 0 && known->fingerprint == wanted->fingerprint));
    return *same && known->cells != wanted->cells
               ? distribution_compare(known->cells, wanted->cells, same)
               : EKMAN_OK;
}

static ekman_status find_entry(struct remap_cache *cache, const struct remap_side sides[2],
                               const struct weight_options *options, struct remap_entry **entry)
{
    for (*entry = cache->entries; *entry != NULL; *entry = (*entry)->next) {
        bool same = weight_options_serve(&(*entry)->options, options) &&
                    (!(*entry)->has_rounded_edges ||
                     (*entry)->options.keeps_slivers == options->keeps_slivers);
        for (int side = 0; side < 2 && same; side++) {
            TRY(compare_sides(&(*entry)->sides[side], &sides[side], &same));
        }
        if (same) {
            return EKMAN_OK;
        }
    }

    struct remap_entry made = {.next = cache->entries, .options = *options};
    TRY(arena_create(cache->memory, &made.memory));
    for (int side = 0; side < 2; side++) {
        const ekman_grid *grid = sides[side].grid;
        made.sides[side] = sides[side];
        made.sides[side].label = NULL;
        TRY(arena_keep(made.memory, grid != NULL ? grid->memory : sides[side].cells->memory));
    }
    if (options->method != NULL || options->mode == WEIGHTS_GIVEN) {
        TRY(saved_weights_get(sides, options, made.memory, &made.weights));
        made.votes = made.weights->rule == EKMAN_RULE_VOTE;
        made.has_rounded_edges = made.weights->has_rounded_edges;
    }
    TRY(DUPLICATE(made.memory, *entry, &made, 1));
    cache->entries = *entry;
    return EKMAN_OK;
}

/* Ranks with different options would meet in different collective calls. */
static ekman_status check_options(ekman_runtime *runtime, const struct remap_options *options)
{
    const struct weight_options *weights = &options->weights;
    const double min_coverage = options->has_min_coverage ? options->min_coverage : 0;
    if (!(min_coverage >= 0 && min_coverage <= 1)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the minimum coverage must be from 0 to 1, not %g", min_coverage);
    }
    const double numbers[] = {weights->mode,
                              weights->writes,
                              weights->takes_any_method,
                              options->normalization,
                              options->has_min_coverage,
                              options->fills,
                              options->no_limit,
                              min_coverage};
    uint64_t digest = hash_numbers(0, numbers, COUNT_OF(numbers));
    digest = hash_text(digest, weight_options_path(weights));
    return collective_check_same(runtime, (int64_t)(digest >> 1),
                                 "the weight file, or another option of the remapping");
}

ekman_status remapper_create(struct remap_cache *cache, const struct remap_side sides[2],
                             const struct remap_options *options, struct remapper **remapper)
{
    ekman_runtime *runtime = sides[REMAP_SOURCE].cells->runtime;
    struct remap_entry *entry;
    TRY(check_options(runtime, options));
    struct weight_options wanted = options->weights;
    wanted.keeps_slivers |=
        options->normalization == NORMALIZE_CELL || options->normalization == NORMALIZE_SUM;
    TRY(find_entry(cache, sides, &wanted, &entry));
    if (entry->votes && options->normalization == NORMALIZE_CELL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "dominant chooses among classes, so it cannot be normalized by the cell");
    }
    if (options->fills && entry->fill == NULL) {
        TRY(fill_create(entry->sides[REMAP_SOURCE].grid, entry->sides[REMAP_TARGET].grid,
                        entry->memory, &entry->fill));
    }

    TRY(ALLOCATE(entry->memory, *remapper, 1));
    **remapper = (struct remapper){runtime, cache, entry, *options};
    entry->users++;
    return EKMAN_OK;
}

void remapper_destroy(struct remapper **remapper)
{
    if (*remapper == NULL) {
        return;
    }
    struct remap_entry *entry = (*remapper)->entry;
    struct remap_entry **link = &(*remapper)->cache->entries;
    arena_free(*remapper);
    *remapper = NULL;
    if (--entry->users == 0) {
        while (*link != entry) {
            link = &(*link)->next;
        }
        *link = entry->next;
        arena_destroy(entry->memory);
    }
}

ekman_status remapper_basis(const struct remapper *remapper, int side, ekman_directions directions,
                            const ekman_basis **basis)
{
    struct remap_entry *entry = remapper->entry;
    ekman_basis **known = &entry->bases[side][directions];
    if (*known == NULL) {
        ekman_basis *made;
        TRY(basis_create(entry->sides[side].grid, directions, entry->memory, &made));
        TRY(runtime_agree(remapper->runtime));
        *known = made;
    }
    *basis = *known;
    return EKMAN_OK;
}

/* A copy takes the source's masked cells too, since it is the target's mask that counts. */
static ekman_status plan_copy(const struct remap_entry *entry, ekman_plan **plan)
{
    ekman_distribution *unmasked;
    TRY(distribution_without_mask(entry->sides[REMAP_SOURCE].cells, entry->memory, &unmasked));
    TRY(plan_create_by_index(unmasked, entry->sides[REMAP_TARGET].cells, entry->memory, plan));
    arena_destroy(unmasked->memory);
    return EKMAN_OK;
}

ekman_status remapper_plan(const struct remapper *remapper)
{
    struct remap_entry *entry = remapper->entry;
    const struct remap_side *source = &entry->sides[REMAP_SOURCE];
    if (entry->plan != NULL) {
        return EKMAN_OK;
    }
    if (source->grid != NULL && source->grid->repairs[REPAIR_DUPLICATE] > 0) {
        TRY(merge_plan(source->cells, source->grid->duplicates.items,
                       source->grid->duplicates.count, entry->memory, &entry->duplicates));
    }
    if (entry->weights == NULL) {
        return plan_copy(entry, &entry->plan);
    }
    TRY(plan_create(entry->weights, source->cells, entry->sides[REMAP_TARGET].cells, entry->memory,
                    &entry->plan));
    ekman_weights_destroy(&entry->weights);
    return EKMAN_OK;
}
