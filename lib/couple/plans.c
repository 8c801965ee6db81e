/* Making a coupling's plans from a remapper's weights.
 *
 * Where many sources make few targets, a row whose sources all lie on one rank is computed there,
 * and is sent as one value. Its sum is the same on either side, so no bit depends on this. */
#include "couple/plans.h"

#include <math.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "weights/flatten.h"

/* The rounding in a cell's weights, down to cells of about a kilometre. A fraction so near to 0 or
 * 1 is made exact, so that the open sea has no land, and every cell with some sea gets a value. */
static const double FRACTION_ROUNDING = 1e-12;

struct known_plans {
    const struct remap_entry *entry;
    bool fills;
    const struct coupling_plans *plans;
};

ekman_status coupling_plans_covered_fractions(struct plan_cache *cache,
                                              const struct remap_side sides[2],
                                              struct weight_options options, double *fractions)
{
    /* A file that is named, or that must exist, has the coupling's own weights. */
    if (options.path != NULL || options.mode == WEIGHTS_READ) {
        options = (struct weight_options){0};
    }
    options.method = method_named("conservative");

    struct remapper *remapper;
    struct arena *scratch;
    struct rows rows;
    TRY(remapper_create(&cache->remaps, sides, &(struct remap_options){.weights = options},
                        &remapper));
    TRY(arena_create(cache->runtime->scratch, &scratch));
    TRY(flatten_masked(remapper->entry->weights, sides[REMAP_SOURCE].cells,
                       sides[REMAP_TARGET].cells, scratch, &rows));
    for (int32_t row = 0; row < rows.count; row++) {
        double sum = 0;
        for (int64_t link = rows.starts[row]; link < rows.starts[row + 1]; link++) {
            sum += rows.weights[link];
        }
        fractions[row] = sum > 1 - FRACTION_ROUNDING ? 1 : sum < FRACTION_ROUNDING ? 0 : sum;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Whether a row has a value when no source is missing. */
static bool is_reached(const ekman_plan *plan, int32_t row)
{
    const struct csr_matrix *matrix = &plan->matrix;
    const ekman_rule rule = plan->rule == EKMAN_RULE_SUM ? EKMAN_RULE_MEAN : plan->rule;
    const struct kernel_task task = {.matrix = *matrix, .rule = rule, .min_coverage = -1};
    double coverage = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        coverage += matrix->weights[link * matrix->terms];
    }
    return coverage >= kernel_threshold(&task, row);
}

/* The remapper fills a field of the sources' indices, which shows the nearest source of each gap.
 */
static ekman_status plan_filling(const struct remap_entry *entry, struct arena *memory,
                                 struct arena *scratch, struct coupling_plans *plans)
{
    const ekman_distribution *source = entry->sides[REMAP_SOURCE].cells;
    const int32_t count = entry->sides[REMAP_TARGET].cells->count;
    double *indices;
    double *nearest;
    TRY(ALLOCATE(scratch, indices, source->count));
    TRY(ALLOCATE(scratch, nearest, count));
    for (int32_t cell = 0; cell < source->count; cell++) {
        indices[cell] = (double)distribution_index(source, cell);
    }
    for (int32_t cell = 0; cell < count; cell++) {
        nearest[cell] = is_reached(plans->by_kind[APPLY_AT_TARGET].plan, cell) ? -1 : (double)NAN;
    }

    const struct strided_array from = transfer_view(indices, 1, source->count);
    const struct strided_array to = transfer_view(nearest, 1, count);
    run_list wanted = {0};
    TRY(fill_run(entry->fill, &from, &to, (double)NAN));
    for (int32_t cell = 0; cell < count; cell++) {
        if (nearest[cell] >= 0) {
            TRY(runs_append(scratch, &wanted, (struct run){(int64_t)nearest[cell], 1, cell}));
        }
    }
    struct transfer_plan *copy = &plans->by_kind[APPLY_COPY];
    TRY(plan_create_copy(source, &wanted, count, memory, &copy->plan));
    return transfer_plan_duplicates(copy, entry->sides[REMAP_SOURCE].grid);
}

/* The rank that sends all the sources of a row. It is -1 if none does, if computing the row there
 * would save nothing, or if a source has a duplicate, which another rank may hold. */
static int only_sender(const ekman_plan *plan, const bool *has_duplicate, int32_t row)
{
    const struct csr_matrix *matrix = &plan->matrix;
    if (matrix->starts[row + 1] - matrix->starts[row] < 2) {
        return -1;
    }
    int32_t lowest = INT32_MAX;
    int32_t highest = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        if (has_duplicate[matrix->columns[link]]) {
            return -1;
        }
        lowest = MIN(lowest, matrix->columns[link]);
        highest = MAX(highest, matrix->columns[link]);
    }
    const struct message *message = plan->pattern.receives.list.items;
    for (size_t count = plan->pattern.receives.list.count; count > 1; count -= count / 2) {
        message += message[count / 2].first_slot <= lowest ? count / 2 : 0;
    }
    return highest < message->first_slot + message->slot_count ? message->rank : -1;
}

/* The targets whose rows senders could compute. */
struct movable_rows {
    run_list given;        /* those among this rank's targets, with their positions */
    uint8_t *flags;        /* of this rank's targets, with those masked */
    struct received taken; /* the indices of those that this rank would compute as a sender */
};

static ekman_status find_movable_rows(const struct transfer_plan *rows,
                                      const ekman_distribution *target, struct arena *scratch,
                                      struct movable_rows *movable)
{
    bool *has_duplicate;
    TRY(ALLOCATE_ZEROED(scratch, has_duplicate, rows->plan->pattern.receives.slot_count));
    for (size_t i = 0; i < rows->duplicate_count; i++) {
        has_duplicate[rows->duplicates[i].position] = true;
    }

    struct send_lists outgoing;
    TRY(sparse_exchange_open(target->runtime, sizeof(int64_t), &outgoing));
    TRY(ALLOCATE(scratch, movable->flags, target->count));
    for (int32_t row = 0; row < target->count; row++) {
        const uint8_t flags = distribution_flags(target, row);
        const int sender = flags == 0 ? only_sender(rows->plan, has_duplicate, row) : -1;
        movable->flags[row] = sender >= 0 ? EKMAN_CELL_MASKED : flags;
        if (sender >= 0) {
            const int64_t index = distribution_index(target, row);
            TRY(sparse_exchange_post(&outgoing, sender, &index));
            TRY(runs_append(scratch, &movable->given, (struct run){index, 1, row}));
        }
    }
    return sparse_exchange_deliver(&outgoing, scratch, &movable->taken);
}

static ekman_status plan_rows(const struct remap_entry *entry, const ekman_distribution *target,
                              struct arena *memory, struct transfer_plan *rows)
{
    const struct remap_side *source = &entry->sides[REMAP_SOURCE];
    TRY(plan_create_async(entry->weights, source->cells, target, memory, &rows->plan));
    return transfer_plan_duplicates(rows, source->grid);
}

static ekman_status move_rows_to_senders(const struct remap_entry *entry, struct arena *memory,
                                         struct arena *scratch, struct coupling_plans *plans)
{
    const ekman_distribution *target = entry->sides[REMAP_TARGET].cells;
    ekman_runtime *runtime = target->runtime;
    struct transfer_plan *rows = &plans->by_kind[APPLY_AT_TARGET];
    struct movable_rows movable = {0};
    TRY(find_movable_rows(rows, target, scratch, &movable));
    int64_t counts[] = {rows->plan->pattern.receives.slot_count, (int64_t)movable.taken.count,
                        target->count};
    TRY(collective_add(runtime, counts, COUNT_OF(counts)));
    if (counts[0] < 2 * counts[2] || counts[1] == 0) {
        return EKMAN_OK;
    }

    run_list order = {0};
    const int64_t *taken = movable.taken.items;
    for (size_t i = 0; i < movable.taken.count; i++) {
        TRY(runs_append(scratch, &order, (struct run){taken[i], 1, (int32_t)i}));
    }
    ekman_distribution *moved;
    ekman_distribution *rest;
    TRY(distribution_create(runtime, scratch, target->global_size, &order, NULL, &moved));
    TRY(distribution_create(runtime, scratch, target->global_size, &target->order, movable.flags,
                            &rest));
    ekman_plan_destroy(&rows->plan);
    TRY(plan_create(entry->weights, entry->sides[REMAP_SOURCE].cells, moved, memory,
                    &plans->source_rows));
    TRY(plan_create_copy(moved, &movable.given, target->count, memory,
                         &plans->by_kind[APPLY_AT_SOURCE].plan));
    return plan_rows(entry, rest, memory, rows);
}

ekman_status coupling_plans_find(struct plan_cache *cache, const struct remap_side sides[2],
                                 const struct remap_options *options,
                                 const struct coupling_plans **plans)
{
    struct coupling_plans *made;
    TRY(ALLOCATE_ZEROED(cache->memory, made, 1));
    *plans = made;
    if (sides[REMAP_SOURCE].grid == NULL) {
        return plan_create_by_index(sides[REMAP_SOURCE].cells, sides[REMAP_TARGET].cells,
                                    cache->memory, &made->by_kind[APPLY_COPY].plan);
    }

    struct remapper *remapper;
    TRY(remapper_create(&cache->remaps, sides, options, &remapper));
    const struct remap_entry *entry = remapper->entry;
    for (size_t i = 0; i < cache->known.count; i++) {
        if (cache->known.items[i].entry == entry && cache->known.items[i].fills == options->fills) {
            *plans = cache->known.items[i].plans;
            return EKMAN_OK;
        }
    }

    struct arena *scratch;
    TRY(arena_create(cache->runtime->scratch, &scratch));
    TRY(plan_rows(entry, sides[REMAP_TARGET].cells, cache->memory,
                  &made->by_kind[APPLY_AT_TARGET]));
    if (options->fills) {
        TRY(plan_filling(entry, cache->memory, scratch, made));
    }

    /* A sender cannot compute rows with slopes, which need the sources of other ranks. */
    if (entry->weights->gradients == NULL) {
        TRY(move_rows_to_senders(entry, cache->memory, scratch, made));
    }
    arena_destroy(scratch);
    return LIST_ADD(cache->runtime->scratch, cache->known,
                    (struct known_plans){entry, options->fills, made});
}
