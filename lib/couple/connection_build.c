/* Giving each connection its ferries, its exchanges and a courier for their messages. */
#include <string.h>

#include "couple/budget.h"
#include "couple/connection.h"
#include "couple/connection_build.h"
#include "grid/create/widen.h"

struct known_joint_grid {
    const char *context;
    int64_t element;
    struct joint_grid *joint_grid;
};

struct building {
    struct coupler *coupler;
    struct plan_cache cache;
    rank_list cluster_ranks;
    LIST(struct known_joint_grid) joint_grids;
};

static ekman_status add_joint_grid(struct building *building, struct known_joint_grid wanted,
                                   const struct endpoint_grid *own, struct joint_grid **joint_grid)
{
    struct arena *scratch = building->cache.scratch;
    char *id = NULL;
    TRY(text_append(scratch, &id, "of context %s", wanted.context));
    TRY(ALLOCATE(scratch, *joint_grid, 1));
    **joint_grid = (struct joint_grid){.domain = {.kind = ELEMENT_DOMAIN, .id = id}};
    wanted.joint_grid = *joint_grid;
    TRY(LIST_ADD(scratch, building->joint_grids, wanted));
    return widen_distribution(building->cache.runtime,
                              own != NULL ? own->field_grid->distribution : NULL, scratch,
                              &(*joint_grid)->cells);
}

static ekman_status find_joint_grid(struct building *building, const struct connection *connection,
                                    enum coupling_side side, int endpoint_grid,
                                    const struct joint_grid **found)
{
    const struct endpoint_info *info = &connection->infos[side];
    const struct endpoint *endpoint = connection->endpoints[side];
    const struct endpoint_grid *own = endpoint != NULL ? &endpoint->grids[endpoint_grid] : NULL;
    const struct known_joint_grid wanted = {.context = connection->coupling->ends[side].context,
                                            .element = info->grids[endpoint_grid].element};
    struct joint_grid *joint_grid = NULL;
    for (size_t i = 0; i < building->joint_grids.count; i++) {
        const struct known_joint_grid *known = &building->joint_grids.items[i];
        if (known->element == wanted.element && strcmp(known->context, wanted.context) == 0) {
            joint_grid = known->joint_grid;
        }
    }
    if (joint_grid == NULL) {
        TRY(add_joint_grid(building, wanted, own, &joint_grid));
    }
    *found = joint_grid;
    if (!info->has_grid || joint_grid->domain.grid != NULL) {
        return EKMAN_OK;
    }
    joint_grid->domain.grid_fingerprint = info->grids[endpoint_grid].fingerprint;
    return widen_grid(own != NULL ? own->grid : NULL, joint_grid->cells, building->cache.scratch,
                      &joint_grid->domain.grid);
}

static ekman_status add_message(struct arena *arena, struct messages *messages, int rank,
                                int32_t count)
{
    const struct message message = {rank, messages->slot_count, count, messages->moves.count, 1};
    messages->slot_count += count;
    TRY(LIST_ADD(arena, messages->moves, (struct move){.count = count}));
    return LIST_ADD(arena, messages->list, message);
}

/* The senders' sums are dealt out to the receivers. Without a budget only the first ranks have a
 * word for each other, so that they always know of each other's state. */
static ekman_status add_budget_pattern(const struct building *building,
                                       struct connection *connection)
{
    struct arena *memory = building->cache.memory;
    const rank_list *senders = &connection->ranks[SENDER];
    const rank_list *receivers = &connection->ranks[RECEIVER];
    const bool has_budget = connection->coupling->budget != BUDGET_NONE;
    const int32_t count = has_budget ? connection->infos[SENDER].levels : 1;
    const int width = has_budget ? BUDGET_SUM_WIDTH : 1;
    struct comm_pattern *budget_pattern = &connection->budget_pattern;
    for (size_t i = 0; i < (has_budget ? senders->count : 1); i++) {
        const int sender = senders->items[i];
        const int receiver = receivers->items[i % receivers->count];
        const int own = building->cache.runtime->rank;
        if (sender == own) {
            TRY(add_message(memory, &budget_pattern->sends, receiver, count));
        }
        if (receiver == own) {
            TRY(add_message(memory, &budget_pattern->receives, sender, count));
        }
    }
    TRY(ALLOCATE_ZEROED(memory, connection->sums, (int64_t)BUDGET_SUMS * count));
    return transport_add_part(&connection->transport, budget_pattern, width,
                              building->cluster_ranks.items, &(size_t){0});
}

static ekman_status set_rule(const struct coupling *coupling, ekman_exchange *exchange)
{
    const ekman_rule own = exchange->plan->rule;
    return ekman_exchange_set_rule(exchange, coupling->by_cell       ? EKMAN_RULE_SUM
                                             : own == EKMAN_RULE_SUM ? EKMAN_RULE_MEAN
                                                                     : own);
}

static ekman_status add_pair(const struct building *building, struct connection *connection,
                             struct grid_pair *pair)
{
    struct arena *memory = building->cache.memory;
    const struct coupling *coupling = connection->coupling;
    const ekman_plan *finishing = pair->plans->finishing;
    const int width = endpoint_width(coupling, connection->infos[SENDER].levels);
    for (enum apply_at apply_at = 0; apply_at < APPLY_KINDS; apply_at++) {
        const ekman_plan *plan = pair->plans->by_kind[apply_at];
        if (plan != NULL) {
            TRY(transport_add_part(&connection->transport, plan_async_pattern(plan), width,
                                   building->cluster_ranks.items, &pair->parts[apply_at]));
            TRY(exchange_create_async(plan, width, memory, &pair->exchanges[apply_at]));
            if (!plan->is_copy) {
                TRY(set_rule(coupling, pair->exchanges[apply_at]));
            }
        }
    }
    if (finishing == NULL) {
        return EKMAN_OK;
    }
    TRY(exchange_create(finishing, EKMAN_DOUBLE, width, EKMAN_LEVELS_SLOWEST, memory,
                        &pair->finishing));
    TRY(set_rule(coupling, pair->finishing));
    TRY(ALLOCATE(memory, pair->finished, (int64_t)finishing->target_count * width));
    if (!budget_needs_coverage(coupling)) {
        return EKMAN_OK;
    }
    TRY(ALLOCATE(memory, pair->finished_coverage, (int64_t)finishing->target_count * width));
    TRY(ekman_exchange_set_coverage(pair->finishing, pair->finished_coverage));
    return transport_add_part(&connection->transport,
                              &pair->plans->by_kind[APPLY_AT_SOURCE]->pattern, width,
                              building->cluster_ranks.items, &pair->coverage_part);
}

static ekman_status add_pairs(struct building *building, struct connection *connection)
{
    for (int from = 0; from < connection->infos[SENDER].grid_count; from++) {
        for (int to = 0; to < connection->infos[RECEIVER].grid_count; to++) {
            struct grid_pair *pair = &connection->pairs[from][to];
            const struct joint_grid *source;
            const struct joint_grid *target;
            TRY(find_joint_grid(building, connection, SENDER, from, &source));
            TRY(find_joint_grid(building, connection, RECEIVER, to, &target));
            TRY(coupling_plans_find(&building->cache, connection->coupling, source, target,
                                    &pair->plans));
            TRY(add_pair(building, connection, pair));
        }
    }
    return ALLOCATE(building->cache.memory, connection->fields, connection->transport.parts.count);
}

static ekman_status add_shares(struct building *building, struct connection *connection,
                               enum coupling_side side)
{
    const struct coupling *coupling = connection->coupling;
    struct endpoint *endpoint = connection->endpoints[side];
    if (coupling->ends[side].coverage == NULL && !budget_needs_covered_fractions(coupling, side)) {
        return EKMAN_OK;
    }
    const struct joint_grid *own;
    const struct joint_grid *other;
    double *covered_fractions;
    TRY(find_joint_grid(building, connection, side, 0, &own));
    TRY(find_joint_grid(building, connection, side == SENDER ? RECEIVER : SENDER, 0, &other));
    TRY(ALLOCATE(building->cache.memory, covered_fractions, own->cells->count));
    TRY(coupling_plans_covered_fractions(&building->cache, coupling, own, other,
                                         covered_fractions));
    if (endpoint == NULL) {
        return EKMAN_OK;
    }
    struct endpoint_grid *endpoint_grid = &endpoint->grids[0];
    endpoint_grid->covered_fractions = covered_fractions;
    for (int32_t cell = 0;
         budget_needs_covered_fractions(coupling, side) && cell < own->cells->count; cell++) {
        endpoint_grid->areas[cell] *= covered_fractions[cell];
    }
    return EKMAN_OK;
}

/* A receiver may have to take a sender's results in while it waits for one of a longer period. */
static int64_t capacity_of(const struct connection *connection)
{
    const struct coupling_schedule *times = &connection->times;
    const moment epoch = times->periods.clock->epoch;
    const moment lag = cadence_at(&times->windows, 0) - epoch;
    return cadence_first(&times->periods, 0, connection_latest_date(connection, epoch + 1) + lag) +
           1;
}

static ekman_status wire(struct building *building, struct connection *connection)
{
    const struct coupler *coupler = building->coupler;
    const struct coupling *coupling = connection->coupling;
    connection->transport = (struct transport){.channel = coupler->cluster->channel,
                                               .memory = building->cache.memory,
                                               .tag = coupler->tag + 1 + coupling->number,
                                               .wanted = connection->next,
                                               .capacity = capacity_of(connection)};
    TRY(add_budget_pattern(building, connection));
    TRY(add_pairs(building, connection));
    TRY(add_shares(building, connection, SENDER));
    TRY(add_shares(building, connection, RECEIVER));

    if (budget_needs_coverage(coupling)) {
        ekman_exchange *rows = connection->pairs[0][0].exchanges[APPLY_AT_TARGET];
        TRY(ALLOCATE(building->cache.memory, connection->coverage,
                     (int64_t)rows->plan->target_count * rows->task.target.levels));
        TRY(ekman_exchange_set_coverage(rows, connection->coverage));
    }
    return runtime_agree(coupler->runtime);
}

ekman_status connection_build(struct coupler *coupler, struct connection *connections)
{
    ekman_runtime *runtime = coupler->runtime;
    struct building building = {
        .coupler = coupler,
        .cache = {.runtime = runtime, .memory = coupler->task.memory, .scratch = runtime->scratch}};
    TRY(cluster_ranks_of(coupler->cluster, runtime, runtime->scratch, &building.cluster_ranks));
    TRY(cluster_take_tags(coupler->cluster, runtime, (int)coupler->couplings->count + 1,
                          &coupler->tag));
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        TRY(coupling_add_context(&runtime->fault, connections[i].coupling,
                                 wire(&building, &connections[i])));
    }
    return EKMAN_OK;
}
