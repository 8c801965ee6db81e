/* Giving each connection its plans, its exchanges and a transport for their messages. */
#include "couple/connection_build.h"

#include <string.h>

#include "couple/budget.h"
#include "grid/create/widen.h"

/* A context's domain, widened to all the coupled ranks. */
struct joint_grid {
    const char *context;
    int64_t element;
    struct remap_side side; /* has a grid once a coupling needs one */
};

struct builder {
    struct plan_cache cache;
    struct arena *scratch;
    LIST(struct joint_grid) grids;
};

static ekman_status find_side(struct builder *builder, const struct connection *connection,
                              enum coupling_side side, int which, struct remap_side *found)
{
    const struct endpoint_info *info = &connection->infos[side];
    const struct endpoint *endpoint = connection->endpoints[side];
    const struct endpoint_grid *own = endpoint != NULL ? &endpoint->grids[which] : NULL;
    struct joint_grid wanted = {connection->coupling->ends[side].context,
                                .element = info->grids[which].element};
    size_t i = 0;
    while (i < builder->grids.count &&
           (builder->grids.items[i].element != wanted.element ||
            strcmp(builder->grids.items[i].context, wanted.context) != 0)) {
        i++;
    }
    if (i == builder->grids.count) {
        char *label = NULL;
        TRY(text_append(builder->scratch, &label, "the domain of context '%s'", wanted.context));
        wanted.side.label = label;
        TRY(widen_distribution(builder->cache.runtime,
                               own != NULL ? own->field_grid->distribution : NULL, builder->scratch,
                               &wanted.side.cells));
        TRY(LIST_ADD(builder->scratch, builder->grids, wanted));
    }

    struct remap_side *known = &builder->grids.items[i].side;
    if (info->has_grid && known->grid == NULL) {
        known->fingerprint = info->grids[which].fingerprint;
        TRY(widen_grid(own != NULL ? own->grid : NULL, known->cells, builder->scratch,
                       &known->grid));
    }
    *found = info->has_grid ? *known : (struct remap_side){.cells = known->cells};
    return EKMAN_OK;
}

/* Budgets and fractions follow the attribute `normalize`, which is read before the weights are. */
static ekman_status check_map_of_sums(const struct coupling *coupling, const ekman_plan *plan)
{
    if (plan != NULL && plan->rule == EKMAN_RULE_SUM &&
        coupling->remap.normalization == NORMALIZE_AS_WEIGHTS &&
        (coupling->budget != BUDGET_NONE || coupling->fraction != NULL)) {
        return FAIL(&plan->runtime->fault, EKMAN_ERROR_INPUT,
                    "its weights add their sources, as a runoff map does, so with a budget or a "
                    "fraction it needs normalize=\"cell\"");
    }
    return EKMAN_OK;
}

static ekman_status add_pair(struct builder *builder, struct connection *connection, int from,
                             int to)
{
    const struct coupling *coupling = connection->coupling;
    const int width = coupling_width(coupling, connection->infos[SENDER].levels);
    struct arena *memory = builder->cache.memory;
    struct grid_pair *pair = &connection->pairs[from][to];
    struct remap_side sides[2];
    const struct coupling_plans *plans;
    TRY(find_side(builder, connection, SENDER, from, &sides[REMAP_SOURCE]));
    TRY(find_side(builder, connection, RECEIVER, to, &sides[REMAP_TARGET]));
    TRY(coupling_plans_find(&builder->cache, sides, &coupling->remap, &plans));
    TRY(check_map_of_sums(coupling, plans->by_kind[APPLY_AT_TARGET].plan));
    TRY(check_map_of_sums(coupling, plans->source_rows));
    for (enum apply_at kind = 0; kind < APPLY_KINDS; kind++) {
        TRY(transfer_create(&plans->by_kind[kind], width, &connection->transport,
                            &pair->transfers[kind]));
    }

    ekman_exchange *rows = pair->transfers[APPLY_AT_TARGET].exchange;
    if (rows != NULL) {
        TRY(remap_set_rule(&coupling->remap, rows));
    }
    if (budget_needs_coverage(coupling)) {
        TRY(ALLOCATE(memory, connection->coverage,
                     (int64_t)sides[REMAP_TARGET].cells->count * width));
        TRY(ekman_exchange_set_coverage(rows, connection->coverage));
    }
    if (plans->source_rows == NULL) {
        return EKMAN_OK;
    }

    const int64_t size = (int64_t)plans->source_rows->target_count * width;
    TRY(exchange_create(plans->source_rows, EKMAN_DOUBLE, width, EKMAN_LEVELS_SLOWEST, memory,
                        &pair->source_rows));
    TRY(remap_set_rule(&coupling->remap, pair->source_rows));
    TRY(ALLOCATE(memory, pair->row_values, size));
    transfer_set_source(&pair->transfers[APPLY_AT_SOURCE], pair->row_values);
    if (budget_needs_coverage(coupling)) {
        double *coverage;
        TRY(ALLOCATE(memory, coverage, size));
        TRY(ekman_exchange_set_coverage(pair->source_rows, coverage));
        TRY(transfer_create(&plans->by_kind[APPLY_AT_SOURCE], width, &connection->transport,
                            &pair->coverage));
        transfer_set_source(&pair->coverage, coverage);
    }
    return EKMAN_OK;
}

static ekman_status add_covered_fractions(struct builder *builder, struct connection *connection,
                                          enum coupling_side side)
{
    const struct coupling *coupling = connection->coupling;
    const bool is_for_budget = budget_needs_covered_fractions(coupling, side);
    if (coupling->ends[side].coverage == NULL && !is_for_budget) {
        return EKMAN_OK;
    }
    struct remap_side sides[2];
    double *fractions;
    TRY(find_side(builder, connection, side, 0, &sides[REMAP_TARGET]));
    TRY(find_side(builder, connection, coupling_other_side(side), 0, &sides[REMAP_SOURCE]));
    const int32_t count = sides[REMAP_TARGET].cells->count;
    TRY(ALLOCATE(builder->cache.memory, fractions, count));
    TRY(coupling_plans_covered_fractions(&builder->cache, sides, coupling->remap.weights,
                                         fractions));

    if (connection->endpoints[side] != NULL) {
        struct endpoint_grid *grid = &connection->endpoints[side]->grids[0];
        grid->covered_fractions = fractions;
        for (int32_t cell = 0; is_for_budget && cell < count; cell++) {
            grid->areas[cell] *= fractions[cell];
        }
    }
    return EKMAN_OK;
}

/* While a receiver waits for a coupling with a longer period, it must store this one's fields. */
static int64_t capacity_of(const struct connection *connection)
{
    const struct coupling_schedule *times = &connection->times;
    const moment epoch = times->periods.clock->epoch;
    const moment lag = cadence_at(&times->windows, 0) - epoch;
    const moment latest = connection_latest_date(connection, epoch + 1) + lag;
    return cadence_first(&times->periods, 0, latest) + 1;
}

static ekman_status build(struct builder *builder, struct connection *connection)
{
    TRY(budget_add_sums(connection));
    for (int from = 0; from < connection->infos[SENDER].grid_count; from++) {
        for (int to = 0; to < connection->infos[RECEIVER].grid_count; to++) {
            TRY(add_pair(builder, connection, from, to));
        }
    }
    TRY(add_covered_fractions(builder, connection, SENDER));
    TRY(add_covered_fractions(builder, connection, RECEIVER));
    if (connection->coupling->budget != BUDGET_NONE) {
        struct remap_side source;
        TRY(find_side(builder, connection, SENDER, 0, &source));
        TRY(budget_add_merged_cells(connection, source.grid));
    }
    return runtime_agree(builder->cache.runtime);
}

ekman_status connection_build(struct coupler *coupler)
{
    ekman_runtime *runtime = coupler->runtime;
    struct arena *memory = coupler->task.memory;
    struct builder builder = {.cache = {runtime, memory, .remaps.memory = runtime->scratch},
                              .scratch = runtime->scratch};
    rank_list ranks = {0};
    TRY(cluster_ranks_of(coupler->cluster, runtime, memory, &ranks));
    TRY(cluster_take_tags(coupler->cluster, runtime, (int)coupler->count + 1, &coupler->tag));
    for (size_t i = 0; i < coupler->count; i++) {
        struct connection *connection = &coupler->connections[i];
        connection->transport = (struct transport){.channel = coupler->cluster->channel,
                                                   .memory = memory,
                                                   .tag = coupler->tag + 1 + (int)i,
                                                   .ranks = ranks.items,
                                                   .wanted = connection->next,
                                                   .capacity = capacity_of(connection)};
        TRY(coupling_add_context(&runtime->fault, connection->coupling,
                                 build(&builder, connection)));
    }
    return EKMAN_OK;
}
