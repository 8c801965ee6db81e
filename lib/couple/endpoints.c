/* Opening a context's endpoints, taking each through the steps, and closing them. */
#include "couple/endpoints.h"

#include <string.h>

#include "comm/collective.h"
#include "couple/deadlock.h"
#include "couple/receiver.h"
#include "couple/sender.h"

ekman_status endpoints_set_areas(struct endpoints *endpoints, struct own_areas areas)
{
    struct arena *memory = endpoints->graph->memory;
    TRY(DUPLICATE(memory, areas.areas, areas.areas, areas.count));
    return LIST_ADD(memory, endpoints->areas, areas);
}

ekman_status endpoints_open(struct endpoints *endpoints)
{
    const coupling_list *couplings = endpoints->couplings;
    struct graph *graph = endpoints->graph;
    for (size_t i = 0; i < couplings->count; i++) {
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            const struct coupling *coupling = couplings->items[i];
            if (strcmp(coupling->ends[side].context, graph->context->id) != 0) {
                continue;
            }
            struct endpoint *endpoint;
            TRY(ALLOCATE(graph->memory, endpoint, 1));
            *endpoint = (struct endpoint){coupling, side, endpoints, graph,
                                          .fault = &graph->runtime->fault};
            TRY(LIST_ADD(graph->memory, endpoints->list, endpoint));
            TRY(endpoint_provide_coverage(endpoint));
            if (side == RECEIVER) {
                TRY(receiver_resolve(endpoint));
            }
        }
    }
    return EKMAN_OK;
}

ekman_status endpoints_add_sends(struct endpoints *endpoints)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        struct endpoint *endpoint = endpoints->list.items[i];
        if (endpoint->side == SENDER) {
            TRY(sender_resolve(endpoint));
        }
    }
    return EKMAN_OK;
}

ekman_status endpoints_set_clock(struct endpoints *endpoints, const struct clock *clock)
{
    endpoints->first_step = endpoints->graph->step;
    for (size_t i = 0; i < endpoints->list.count; i++) {
        struct endpoint *endpoint = endpoints->list.items[i];
        TRY(coupling_schedule_create(endpoint->fault, endpoint->coupling, endpoint->side, clock,
                                     &endpoint->times));
    }
    return EKMAN_OK;
}

static void close_unsaved(void *endpoints)
{
    endpoints_close(endpoints, false);
}

ekman_status endpoints_setup(struct endpoints *endpoints)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        TRY(endpoint_setup(endpoints->list.items[i]));
    }

    /* Other models are notified even if the context is destroyed without finishing. */
    return arena_defer(endpoints->graph->memory, close_unsaved, endpoints);
}

ekman_status endpoints_end_step(struct endpoints *endpoints, struct fault *usage_error)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        struct endpoint *endpoint = endpoints->list.items[i];
        if (endpoint->connection != NULL && endpoint->side == SENDER) {
            TRY(sender_end_step(endpoint, usage_error));
        } else if (endpoint->connection != NULL) {
            TRY(receiver_end_step(endpoint));
        }
    }
    return EKMAN_OK;
}

ekman_status endpoints_log_unused(const struct endpoints *endpoints)
{
    const struct graph *graph = endpoints->graph;
    for (size_t i = 0; i < endpoints->list.count; i++) {
        const struct endpoint *endpoint = endpoints->list.items[i];
        if (endpoint->side == SENDER || endpoint->connection == NULL ||
            coupling_schedule_current(&endpoint->times, endpoint_now(endpoint)) <=
                coupling_schedule_next(&endpoint->times,
                                       clock_time(graph->clock, endpoints->first_step))) {
            continue; /* a run within one period may well end before it receives */
        }
        int64_t was_asked = endpoint->was_asked;
        TRY(collective_max(graph->runtime, &was_asked, 1));
        if (!was_asked && graph->runtime->rank == 0) {
            cluster_log(endpoint->connection->coupler->cluster, EKMAN_EVENT_WARNING,
                        "'%s' was sent to '%s', but that was never received or written",
                        endpoint->coupling->ends[SENDER].name,
                        endpoint->coupling->ends[RECEIVER].name);
        }
    }
    return EKMAN_OK;
}

void endpoints_close(struct endpoints *endpoints, bool has_saved)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        struct endpoint *endpoint = endpoints->list.items[i];
        struct connection *connection = endpoint->connection;
        if (connection == NULL) {
            continue;
        }
        endpoint->connection = NULL;
        connection->endpoints[endpoint->side] = NULL;
        if (endpoint->side == RECEIVER) {
            connection->transport.wanted = INT64_MAX - connection->transport.capacity;
        }

        /* A peer that is not notified would wait, so running out of memory is fatal to the channel.
         * Any failure of the channel is reported again when the world finishes. */
        const struct ending ending = {true, has_saved, endpoint_now(endpoint)};
        struct channel *channel = connection->coupler->cluster->channel;
        if (runtime_mpi_is_running()) {
            const ekman_status status = deadlock_notify_end(connection, endpoint->side, ending);
            (void)channel_move_fault(channel, status,
                                     status == EKMAN_ERROR_MEMORY ? &channel->fatal
                                                                  : &(struct fault){0});
        }
    }
}
