/* Giving each connection its ferries, its exchanges and a courier for their messages. */
#include <string.h>

#include "couple/budget.h"
#include "couple/connection.h"
#include "couple/connection_build.h"
#include "grid/create/widen.h"

struct known_bank {
    const char *context;
    int64_t element;
    struct bank *bank;
};

struct wiring {
    struct coupler *coupler;
    struct yard yard;
    rank_list site_ranks;
    LIST(struct known_bank) banks;
};

static ekman_status add_bank(struct wiring *wiring, struct known_bank wanted,
                             const struct shore *own, struct bank **bank)
{
    struct arena *scratch = wiring->yard.scratch;
    char *id = NULL;
    TRY(text_append(scratch, &id, "of context %s", wanted.context));
    TRY(ALLOCATE(scratch, *bank, 1));
    **bank = (struct bank){.domain = {.kind = ELEMENT_DOMAIN, .id = id}};
    wanted.bank = *bank;
    TRY(LIST_ADD(scratch, wiring->banks, wanted));
    return widen_distribution(wiring->yard.runtime, own != NULL ? own->space->distribution : NULL,
                              scratch, &(*bank)->cells);
}

static ekman_status find_bank(struct wiring *wiring, const struct connection *connection,
                              enum side side, int shore, const struct bank **found)
{
    const struct party *party = &connection->parties[side];
    const struct port *port = connection->ports[side];
    const struct shore *own = port != NULL ? &port->shores[shore] : NULL;
    const struct known_bank wanted = {.context = connection->coupling->ends[side].context,
                                      .element = party->shores[shore].element};
    struct bank *bank = NULL;
    for (size_t i = 0; i < wiring->banks.count; i++) {
        const struct known_bank *known = &wiring->banks.items[i];
        if (known->element == wanted.element && strcmp(known->context, wanted.context) == 0) {
            bank = known->bank;
        }
    }
    TRY(bank == NULL ? add_bank(wiring, wanted, own, &bank) : EKMAN_OK);
    *found = bank;
    if (!party->has_grid || bank->domain.grid != NULL) {
        return EKMAN_OK;
    }
    bank->domain.grid_fingerprint = party->shores[shore].fingerprint;
    return widen_grid(own != NULL ? own->grid : NULL, bank->cells, wiring->yard.scratch,
                      &bank->domain.grid);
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
static ekman_status add_tally(const struct wiring *wiring, struct connection *connection)
{
    struct arena *memory = wiring->yard.memory;
    const rank_list *senders = &connection->ranks[SENDER];
    const rank_list *receivers = &connection->ranks[RECEIVER];
    const bool has_budget = connection->coupling->budget != BUDGET_NONE;
    const int32_t count = has_budget ? connection->parties[SENDER].levels : 1;
    const int width = has_budget ? BUDGET_SUM_WIDTH : 1;
    struct traffic *tally = &connection->tally;
    for (size_t i = 0; i < (has_budget ? senders->count : 1); i++) {
        const int sender = senders->items[i];
        const int receiver = receivers->items[i % receivers->count];
        const int own = wiring->yard.runtime->rank;
        TRY(sender == own ? add_message(memory, &tally->sends, receiver, count) : EKMAN_OK);
        TRY(receiver == own ? add_message(memory, &tally->receives, sender, count) : EKMAN_OK);
    }
    TRY(ALLOCATE_ZEROED(memory, connection->sums, (int64_t)BUDGET_SUMS * count));
    return courier_add_part(&connection->courier, tally, width, wiring->site_ranks.items,
                            &(size_t){0});
}

static ekman_status set_rule(const struct coupling *coupling, ekman_exchange *exchange)
{
    const ekman_rule own = exchange->plan->rule;
    return ekman_exchange_set_rule(exchange, coupling->by_cell       ? EKMAN_RULE_SUM
                                             : own == EKMAN_RULE_SUM ? EKMAN_RULE_MEAN
                                                                     : own);
}

static ekman_status add_leg(const struct wiring *wiring, struct connection *connection,
                            struct leg *leg)
{
    struct arena *memory = wiring->yard.memory;
    const struct coupling *coupling = connection->coupling;
    const ekman_plan *finishing = leg->ferry->finishing;
    const int width = port_width(coupling, connection->parties[SENDER].levels);
    for (enum lane lane = 0; lane < LANES; lane++) {
        const ekman_plan *plan = leg->ferry->lanes[lane];
        if (plan != NULL) {
            TRY(courier_add_part(&connection->courier, plan_carried_traffic(plan), width,
                                 wiring->site_ranks.items, &leg->parts[lane]));
            TRY(exchange_create_carried(plan, width, memory, &leg->exchanges[lane]));
            TRY(plan->is_copy ? EKMAN_OK : set_rule(coupling, leg->exchanges[lane]));
        }
    }
    if (finishing == NULL) {
        return EKMAN_OK;
    }
    TRY(exchange_create(finishing, EKMAN_DOUBLE, width, EKMAN_LEVELS_SLOWEST, memory,
                        &leg->finishing));
    TRY(set_rule(coupling, leg->finishing));
    TRY(ALLOCATE(memory, leg->finished, (int64_t)finishing->target_count * width));
    if (!budget_needs_coverage(coupling)) {
        return EKMAN_OK;
    }
    TRY(ALLOCATE(memory, leg->finished_coverage, (int64_t)finishing->target_count * width));
    TRY(ekman_exchange_set_coverage(leg->finishing, leg->finished_coverage));
    return courier_add_part(&connection->courier, &leg->ferry->lanes[LANE_FINISHED]->traffic, width,
                            wiring->site_ranks.items, &leg->coverage_part);
}

static ekman_status add_legs(struct wiring *wiring, struct connection *connection)
{
    for (int from = 0; from < connection->parties[SENDER].shore_count; from++) {
        for (int to = 0; to < connection->parties[RECEIVER].shore_count; to++) {
            struct leg *leg = &connection->legs[from][to];
            const struct bank *source;
            const struct bank *target;
            TRY(find_bank(wiring, connection, SENDER, from, &source));
            TRY(find_bank(wiring, connection, RECEIVER, to, &target));
            TRY(ferry_find(&wiring->yard, connection->coupling, source, target, &leg->ferry));
            TRY(add_leg(wiring, connection, leg));
        }
    }
    return ALLOCATE(wiring->yard.memory, connection->fields, connection->courier.parts.count);
}

static ekman_status add_shares(struct wiring *wiring, struct connection *connection, enum side side)
{
    const struct coupling *coupling = connection->coupling;
    struct port *port = connection->ports[side];
    if (coupling->ends[side].coverage == NULL && !budget_needs_shares(coupling, side)) {
        return EKMAN_OK;
    }
    const struct bank *own;
    const struct bank *other;
    double *shares;
    TRY(find_bank(wiring, connection, side, 0, &own));
    TRY(find_bank(wiring, connection, side == SENDER ? RECEIVER : SENDER, 0, &other));
    TRY(ALLOCATE(wiring->yard.memory, shares, own->cells->count));
    TRY(ferry_measure_shares(&wiring->yard, coupling, own, other, shares));
    if (port == NULL) {
        return EKMAN_OK;
    }
    struct shore *shore = &port->shores[0];
    shore->shares = shares;
    for (int32_t cell = 0; budget_needs_shares(coupling, side) && cell < own->cells->count;
         cell++) {
        shore->areas[cell] *= shares[cell];
    }
    return EKMAN_OK;
}

/* A receiver may have to take a sender's results in while it waits for one of a longer period. */
static int64_t capacity_of(const struct connection *connection)
{
    const struct timetable *times = &connection->times;
    const moment epoch = times->periods.clock->epoch;
    const moment lag = cadence_at(&times->windows, 0) - epoch;
    return cadence_first(&times->periods, 0, roll_latest_date(connection, epoch + 1) + lag) + 1;
}

static ekman_status wire(struct wiring *wiring, struct connection *connection)
{
    const struct coupler *coupler = wiring->coupler;
    const struct coupling *coupling = connection->coupling;
    connection->courier = (struct courier){.channel = coupler->site->channel,
                                           .memory = wiring->yard.memory,
                                           .stream = coupler->stream + 1 + coupling->number,
                                           .wanted = connection->next,
                                           .capacity = capacity_of(connection)};
    TRY(add_tally(wiring, connection));
    TRY(add_legs(wiring, connection));
    TRY(add_shares(wiring, connection, SENDER));
    TRY(add_shares(wiring, connection, RECEIVER));

    if (budget_needs_coverage(coupling)) {
        ekman_exchange *rows = connection->legs[0][0].exchanges[LANE_ROWS];
        TRY(ALLOCATE(wiring->yard.memory, connection->coverage,
                     (int64_t)rows->plan->target_count * rows->task.target.levels));
        TRY(ekman_exchange_set_coverage(rows, connection->coverage));
    }
    return runtime_agree(coupler->runtime);
}

ekman_status wiring_make(struct coupler *coupler, struct connection *connections)
{
    ekman_runtime *runtime = coupler->runtime;
    struct wiring wiring = {
        .coupler = coupler,
        .yard = {.runtime = runtime, .memory = coupler->task.memory, .scratch = runtime->scratch}};
    TRY(site_ranks_of(coupler->site, runtime, runtime->scratch, &wiring.site_ranks));
    TRY(site_take_streams(coupler->site, runtime, (int)coupler->couplings->count + 1,
                          &coupler->stream));
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        TRY(coupling_blame(&runtime->fault, connections[i].coupling,
                           wire(&wiring, &connections[i])));
    }
    return EKMAN_OK;
}
