/* Where many sources make few targets, a row whose sources all lie on one rank is computed there,
 * and crosses as one value. Its sum is the same on either side, so no bit depends on this. */
#include "couple/plans.h"

#include <math.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "flow/transform/weight_store.h"
#include "weights/fill.h"
#include "weights/flatten.h"

/* The rounding in a cell's weights, down to cells of about a kilometre. A share so near to 0 or 1
 * is made exact, so that the open sea has no land, and every cell with a share gets a value. */
static const double SHARE_ROUNDING = 1e-12;

struct known_weights {
    struct weight_request request;
    const ekman_weights *weights;
};

struct known_plans {
    const ekman_weights *weights;
    bool fills;
    const struct coupling_plans *plans;
};

static bool asks_the_same(const struct weight_request *known, const struct weight_request *wanted)
{
    return known->domains[0] == wanted->domains[0] && known->domains[1] == wanted->domains[1] &&
           weight_request_serves(known, wanted);
}

static ekman_status find_weights(struct plan_cache *cache, const struct weight_request *request,
                                 const ekman_weights **weights)
{
    for (size_t i = 0; i < cache->weights.count; i++) {
        *weights = cache->weights.items[i].weights;
        if (asks_the_same(&cache->weights.items[i].request, request)) {
            return EKMAN_OK;
        }
    }
    ekman_weights *made;
    TRY(weight_store_get(request, cache->scratch, &made, &(bool){false}));
    *weights = made;
    return LIST_ADD(cache->scratch, cache->weights, (struct known_weights){*request, made});
}

static struct weight_request request_of(const struct coupling *coupling,
                                        const struct joint_grid *source,
                                        const struct joint_grid *target)
{
    struct weight_request request =
        weight_request_read(coupling->node, &source->domain, &target->domain, coupling->method);
    request.takes_any_method &=
        coupling->budget == BUDGET_NONE && !coupling->by_cell && coupling->fraction == NULL;
    return request;
}

ekman_status coupling_plans_covered_fractions(struct plan_cache *cache,
                                              const struct coupling *coupling,
                                              const struct joint_grid *own,
                                              const struct joint_grid *other,
                                              double *covered_fractions)
{
    struct weight_request request = weight_request_read(coupling->node, &other->domain,
                                                        &own->domain, method_named("conservative"));
    if (request.path != NULL || request.mode == WEIGHTS_READ) {
        /* That file is for the coupling's own weights. */
        request = (struct weight_request){.domains = {&other->domain, &own->domain},
                                          .method = request.method};
    }
    const ekman_weights *weights;
    struct arena *scratch;
    struct rows rows;
    TRY(find_weights(cache, &request, &weights));
    TRY(arena_create(cache->scratch, &scratch));
    TRY(flatten_masked(weights, other->cells, own->cells, scratch, &rows));
    for (int32_t row = 0; row < rows.count; row++) {
        double share = 0;
        for (int64_t link = rows.starts[row]; link < rows.starts[row + 1]; link++) {
            share += rows.weights[link];
        }
        covered_fractions[row] = share > 1 - SHARE_ROUNDING ? 1
                                 : share < SHARE_ROUNDING   ? 0
                                                            : share;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Whether a row has a value when no source is missing. */
static bool is_reached(const ekman_plan *plan, int32_t row)
{
    const struct csr_matrix *matrix = &plan->matrix;
    const struct kernel_task task = {.matrix = *matrix,
                                     .rule = plan->rule == EKMAN_RULE_SUM ? EKMAN_RULE_MEAN
                                                                          : plan->rule,
                                     .min_coverage = -1};
    double coverage = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        coverage += matrix->weights[link * matrix->terms];
    }
    return coverage >= kernel_threshold(&task, row);
}

/* Filling a field of the sources' indices tells which source is nearest to each gap. */
static ekman_status plan_filling(const struct plan_cache *cache, struct arena *scratch,
                                 const struct joint_grid *source, const struct joint_grid *target,
                                 struct coupling_plans *plans)
{
    const int32_t count = target->cells->count;
    double *indices;
    double *nearest;
    TRY(ALLOCATE(scratch, indices, source->cells->count));
    TRY(ALLOCATE(scratch, nearest, count));
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        indices[cell] = (double)distribution_index(source->cells, cell);
    }
    for (int32_t cell = 0; cell < count; cell++) {
        nearest[cell] = is_reached(plans->by_kind[APPLY_AT_TARGET], cell) ? -1 : (double)NAN;
    }

    const struct strided_array from =
        strided_array_of(indices, EKMAN_DOUBLE, 1, EKMAN_LEVELS_FASTEST, 0);
    const struct strided_array to =
        strided_array_of(nearest, EKMAN_DOUBLE, 1, EKMAN_LEVELS_FASTEST, 0);
    ekman_fill *fill;
    run_list wanted = {0};
    TRY(fill_create(source->domain.grid, target->domain.grid, scratch, &fill));
    TRY(fill_run(fill, &from, &to, (double)NAN));
    for (int32_t cell = 0; cell < count; cell++) {
        if (nearest[cell] >= 0) {
            TRY(runs_append(scratch, &wanted, (struct run){(int64_t)nearest[cell], 1, cell}));
        }
    }
    return plan_create_copy(source->cells, &wanted, count, cache->memory,
                            &plans->by_kind[APPLY_COPY]);
}

/* The rank that sends all the sources of a row; -1 if none does, or if that would save nothing. */
static int only_sender(const ekman_plan *plan, int32_t row)
{
    const struct csr_matrix *matrix = &plan->matrix;
    if (matrix->starts[row + 1] - matrix->starts[row] < 2) {
        return -1;
    }
    int32_t lowest = INT32_MAX;
    int32_t highest = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        lowest = MIN(lowest, matrix->columns[link]);
        highest = MAX(highest, matrix->columns[link]);
    }
    const struct message *message = plan->pattern.receives.list.items;
    for (size_t count = plan->pattern.receives.list.count; count > 1; count -= count / 2) {
        message += message[count / 2].first_slot <= lowest ? count / 2 : 0;
    }
    return highest < message->first_slot + message->slot_count ? message->rank : -1;
}

/* The targets that senders could finish. */
struct handover {
    run_list given;         /* this rank's, with their positions */
    uint8_t *flags;         /* of its targets, with those masked */
    struct received orders; /* the indices that it would finish as a sender */
};

static ekman_status hand_over(const ekman_plan *plan, const ekman_distribution *target,
                              struct arena *scratch, struct handover *handover)
{
    struct send_lists outgoing;
    TRY(sparse_exchange_open(plan->runtime, sizeof(int64_t), &outgoing));
    TRY(ALLOCATE(scratch, handover->flags, target->count));
    for (int32_t row = 0; row < target->count; row++) {
        const uint8_t flags = distribution_flags(target, row);
        const int sender = flags == 0 ? only_sender(plan, row) : -1;
        handover->flags[row] = sender >= 0 ? EKMAN_CELL_MASKED : flags;
        if (sender >= 0) {
            const int64_t index = distribution_index(target, row);
            TRY(sparse_exchange_post(&outgoing, sender, &index));
            TRY(runs_append(scratch, &handover->given, (struct run){index, 1, row}));
        }
    }
    return sparse_exchange_deliver(&outgoing, scratch, &handover->orders);
}

static ekman_status plan_finishing(const struct plan_cache *cache, struct arena *scratch,
                                   const ekman_weights *weights, const ekman_distribution *source,
                                   const ekman_distribution *target, struct coupling_plans *plans)
{
    ekman_runtime *runtime = cache->runtime;
    ekman_plan **rows = &plans->by_kind[APPLY_AT_TARGET];
    struct handover handover = {0};
    TRY(hand_over(*rows, target, scratch, &handover));
    int64_t counts[] = {(*rows)->pattern.receives.slot_count, (int64_t)handover.orders.count,
                        target->count};
    TRY(collective_add(runtime, counts, COUNT_OF(counts)));
    if (counts[0] < 2 * counts[2] || counts[1] == 0) {
        return EKMAN_OK;
    }

    run_list order = {0};
    const int64_t *ordered = handover.orders.items;
    for (size_t i = 0; i < handover.orders.count; i++) {
        TRY(runs_append(scratch, &order, (struct run){ordered[i], 1, (int32_t)i}));
    }
    ekman_distribution *finished;
    ekman_distribution *rest;
    TRY(distribution_create(runtime, scratch, target->global_size, &order, NULL, &finished));
    TRY(distribution_create(runtime, scratch, target->global_size, &target->order, handover.flags,
                            &rest));
    ekman_plan_destroy(rows);
    TRY(plan_create(weights, source, finished, cache->memory, &plans->finishing));
    TRY(plan_create_copy(finished, &handover.given, target->count, cache->memory,
                         &plans->by_kind[APPLY_AT_SOURCE]));
    return plan_create_async(weights, source, rest, cache->memory, rows);
}

static ekman_status build(const struct plan_cache *cache, const struct known_plans *wanted,
                          const struct joint_grid *source, const struct joint_grid *target,
                          struct coupling_plans *plans)
{
    struct arena *scratch;
    TRY(arena_create(cache->scratch, &scratch));
    TRY(plan_create_async(wanted->weights, source->cells, target->cells, cache->memory,
                          &plans->by_kind[APPLY_AT_TARGET]));
    if (wanted->fills) {
        TRY(plan_filling(cache, scratch, source, target, plans));
    }

    /* Slopes need the sources of other ranks. */
    if (wanted->weights->gradients == NULL) {
        TRY(plan_finishing(cache, scratch, wanted->weights, source->cells, target->cells, plans));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status coupling_plans_find(struct plan_cache *cache, const struct coupling *coupling,
                                 const struct joint_grid *source, const struct joint_grid *target,
                                 const struct coupling_plans **plans)
{
    struct coupling_plans *made;
    TRY(ALLOCATE_ZEROED(cache->memory, made, 1));
    *plans = made;
    if (coupling->method == NULL || source->domain.grid == NULL) {
        return plan_create_by_index(source->cells, target->cells, cache->memory,
                                    &made->by_kind[APPLY_COPY]);
    }

    const struct weight_request request = request_of(coupling, source, target);
    struct known_plans wanted = {.fills = coupling->fills, .plans = made};
    TRY(find_weights(cache, &request, &wanted.weights));
    for (size_t i = 0; i < cache->known_plans.count; i++) {
        const struct known_plans *known = &cache->known_plans.items[i];
        if (known->weights == wanted.weights && known->fills == wanted.fills) {
            *plans = known->plans;
            return EKMAN_OK;
        }
    }
    TRY(build(cache, &wanted, source, target, made));
    return LIST_ADD(cache->scratch, cache->known_plans, wanted);
}
