/* Finding who runs each end of each coupling, and whether the two ends go together. */
#include "couple/handshake.h"

#include <inttypes.h>

#include "base/hash.h"
#include "comm/collective.h"
#include "couple/sender.h"

/* The factor by which two models' areas may differ. Another radius, or counting only the sea, stays
 * below it, and another unit does not. */
static const double MAX_AREA_FACTOR = 1000;

/* A rank's number in a context, which is identified by the hash of its id. */
struct member {
    uint64_t context;
    int64_t rank;
};

static struct endpoint_info describe(const struct endpoint *endpoint)
{
    struct endpoint_info info = {.coupling = endpoint->coupling->number,
                                 .side = endpoint->side,
                                 .clock = *endpoint->graph->clock,
                                 .date = endpoint_now(endpoint),
                                 .levels = endpoint->levels,
                                 .has_grid = endpoint->grids[0].grid != NULL,
                                 .area_scale = endpoint->grids[0].area_scale,
                                 .grid_count = endpoint->grid_count};
    const struct field_grid *first = endpoint->grids[0].field_grid;
    for (int i = 0; i < first->element_count; i++) {
        if (first->elements[i] != first->distributed && first->elements[i]->length > 1) {
            info.axis_lengths[info.axis_count++] = first->elements[i]->length;
        }
    }
    for (int i = 0; i < endpoint->grid_count; i++) {
        const struct field_grid *field_grid = endpoint->grids[i].field_grid;
        info.grids[i] = (struct endpoint_grid_info){.element = -1,
                                                    .size = field_grid->distribution->global_size};
        if (field_grid->distributed != NULL) {
            info.grids[i].element = (int64_t)field_grid->distributed->number;
            info.grids[i].fingerprint = field_grid->distributed->grid_fingerprint;
        }
    }
    return info;
}

static ekman_status gather_ends(const struct coupler *coupler, struct endpoints *const *contexts,
                                size_t count, struct gathered *members, struct gathered *infos)
{
    ekman_runtime *runtime = coupler->runtime;
    LIST(struct member) own_members = {0};
    LIST(struct endpoint_info) own_infos = {0};
    for (size_t c = 0; c < count; c++) {
        const struct graph *graph = contexts[c]->graph;
        for (size_t i = 0; i < contexts[c]->list.count; i++) {
            struct endpoint *endpoint = contexts[c]->list.items[i];
            const struct member member = {hash_text(0, graph->context->id), graph->runtime->rank};
            coupler->connections[endpoint->coupling->number].endpoints[endpoint->side] = endpoint;
            if (i == 0) {
                TRY(LIST_ADD(runtime->scratch, own_members, member));
            }
            if (member.rank == 0) {
                TRY(LIST_ADD(runtime->scratch, own_infos, describe(endpoint)));
            }
        }
    }
    TRY(collective_gather(runtime, runtime->scratch, own_members.items, own_members.count,
                          sizeof(struct member), members));
    return collective_gather(runtime, runtime->scratch, own_infos.items, own_infos.count,
                             sizeof(struct endpoint_info), infos);
}

static ekman_status reject_absent_context(const struct coupler *coupler,
                                          const struct coupling *coupling, enum coupling_side side)
{
    const struct cluster *cluster = coupler->cluster;
    char *models = NULL;
    for (size_t i = 1; i < cluster->groups.count; i++) {
        TRY(text_append(coupler->runtime->scratch, &models, "%s'%s'", i > 1 ? ", " : "",
                        cluster->groups.items[i].model));
    }
    return COUPLING_FAIL(&coupler->runtime->fault, coupling,
                         "no model has started context '%s' before connecting; was its model "
                         "launched? The job has only %s",
                         coupling->ends[side].context, models);
}

static ekman_status find_ranks(struct connection *connection, enum coupling_side side,
                               const struct gathered *members)
{
    const struct coupler *coupler = connection->coupler;
    const struct coupling *coupling = connection->coupling;
    const uint64_t context = hash_text(0, coupling->ends[side].context);
    const struct member *all = members->items;
    rank_list *ranks = &connection->ranks[side];
    int first_ranks = 0;
    int64_t last_rank = 0;
    for (int i = 0; i < members->starts[coupler->runtime->size]; i++) {
        if (all[i].context == context) {
            TRY(LIST_ADD(coupler->task.memory, *ranks, -1));
            first_ranks += all[i].rank == 0;
            last_rank = MAX(last_rank, all[i].rank);
        }
    }
    if (ranks->count == 0) {
        return reject_absent_context(coupler, coupling, side);
    }
    if (first_ranks != 1 || (size_t)last_rank + 1 != ranks->count) {
        return COUPLING_FAIL(&coupler->runtime->fault, coupling,
                             "context '%s' runs twice, on different ranks",
                             coupling->ends[side].context);
    }

    for (int rank = 0; rank < coupler->runtime->size; rank++) {
        for (int i = members->starts[rank]; i < members->starts[rank + 1]; i++) {
            if (all[i].context == context) {
                ranks->items[all[i].rank] = rank;
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_shapes(const struct connection *connection, struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    const struct endpoint_info *sender = &connection->infos[SENDER];
    const struct endpoint_info *receiver = &connection->infos[RECEIVER];
    if (sender->has_grid != receiver->has_grid) {
        return COUPLING_FAIL(fault, coupling, "only '%s' is on a domain",
                             coupling->ends[sender->has_grid ? SENDER : RECEIVER].name);
    }
    if (sender->levels != receiver->levels) {
        return COUPLING_FAIL(fault, coupling, "the one has %d level%s, and the other %d",
                             sender->levels, text_plural(sender->levels), receiver->levels);
    }
    for (int i = 0; i < sender->axis_count && MIN(sender->axis_count, receiver->axis_count) > 1;
         i++) {
        if (sender->axis_lengths[i] != receiver->axis_lengths[i]) {
            return COUPLING_FAIL(
                fault, coupling,
                "their axes are in another order, or differ: axis %d of the one has "
                "%" PRId64 " values, and that of the other %" PRId64,
                i + 1, sender->axis_lengths[i], receiver->axis_lengths[i]);
        }
    }
    if (!sender->has_grid && sender->grids[0].size != receiver->grids[0].size) {
        return COUPLING_FAIL(fault, coupling,
                             "a copy needs the same cells, but the one has %" PRId64
                             " and the other %" PRId64,
                             sender->grids[0].size, receiver->grids[0].size);
    }
    const int max_levels = PACKET_POOL_LARGEST / (int)sizeof(double) / coupling_width(coupling, 1);
    if (sender->levels > max_levels) {
        return COUPLING_FAIL(fault, coupling, "%d levels are more than the limit of %d",
                             sender->levels, max_levels);
    }
    return EKMAN_OK;
}

/* With areas in different units, a correction would scale the field by their ratio. */
static ekman_status compare_areas(const struct connection *connection, struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    const double scales[] = {connection->infos[SENDER].area_scale,
                             connection->infos[RECEIVER].area_scale};
    if (coupling->budget != BUDGET_NONE && (scales[SENDER] > MAX_AREA_FACTOR * scales[RECEIVER] ||
                                            scales[RECEIVER] > MAX_AREA_FACTOR * scales[SENDER])) {
        return COUPLING_FAIL(fault, coupling,
                             "its budget needs areas in square metres, but those of context '%s' "
                             "are %.3g times its cells' on the Earth, and those of '%s' %.3g times",
                             coupling->ends[SENDER].context, scales[SENDER],
                             coupling->ends[RECEIVER].context, scales[RECEIVER]);
    }
    return EKMAN_OK;
}

static ekman_status compare_dates(const struct connection *connection, struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    const struct endpoint_info *sender = &connection->infos[SENDER];
    const struct endpoint_info *receiver = &connection->infos[RECEIVER];
    if (MAX(sender->date, receiver->date) >
        connection_latest_date(connection, MIN(sender->date, receiver->date))) {
        return COUPLING_FAIL(fault, coupling,
                             "the restarts are of different dates: context '%s' continues from %s, "
                             "and '%s' from %s",
                             coupling->ends[SENDER].context,
                             calendar_text(sender->clock.calendar, sender->date).text,
                             coupling->ends[RECEIVER].context,
                             calendar_text(receiver->clock.calendar, receiver->date).text);
    }

    /* The earlier periods that the receiver needs come from the restart or an initial send. */
    const struct endpoint *endpoint = connection->endpoints[SENDER];
    const int64_t last = coupling_schedule_last_sent(&connection->times, sender->date);
    const bool is_stored =
        endpoint != NULL && (endpoint->is_resumed || !coupling_is_lagged(coupling));
    for (int64_t period = connection->next; is_stored && period <= last; period++) {
        if (sender_find_field(endpoint, period) == NULL) {
            return COUPLING_FAIL(fault, coupling, "the restart of context '%s' has no data for %s",
                                 coupling->ends[SENDER].context,
                                 coupling_schedule_text(&connection->times, period).text);
        }
    }
    return EKMAN_OK;
}

ekman_status handshake(struct coupler *coupler, struct endpoints *const *contexts, size_t count)
{
    struct fault *fault = &coupler->runtime->fault;
    struct connection *connections = coupler->connections;
    struct gathered members;
    struct gathered infos;
    TRY(gather_ends(coupler, contexts, count, &members, &infos));
    for (int i = 0; i < infos.starts[coupler->runtime->size]; i++) {
        const struct endpoint_info *info = (const struct endpoint_info *)infos.items + i;
        connections[info->coupling].infos[info->side] = *info;
    }

    for (size_t i = 0; i < coupler->count; i++) {
        struct connection *connection = &connections[i];
        const struct endpoint_info *receiver = &connection->infos[RECEIVER];
        TRY(find_ranks(connection, SENDER, &members));
        TRY(find_ranks(connection, RECEIVER, &members));
        TRY(coupling_schedule_compare(fault, connection->coupling, &connection->infos[SENDER].clock,
                                      &receiver->clock));
        TRY(compare_shapes(connection, fault));
        TRY(compare_areas(connection, fault));
        TRY(coupling_schedule_create(fault, connection->coupling, RECEIVER, &receiver->clock,
                                     &connection->times));
        connection->next = coupling_schedule_next(&connection->times, receiver->date);
    }
    for (size_t i = 0; i < coupler->count; i++) {
        TRY(compare_dates(&connections[i], fault));
    }
    return EKMAN_OK;
}
