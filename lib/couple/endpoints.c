/* Opening a context's endpoints, setting them up on its cells, and closing them. */
#include <string.h>

#include "comm/collective.h"
#include "couple/connection.h"
#include "couple/deadlock.h"

ekman_status ports_set_areas(struct ports *ports, struct own_areas areas)
{
    struct arena *memory = ports->graph->memory;
    TRY(DUPLICATE(memory, areas.areas, areas.areas, areas.count));
    return LIST_ADD(memory, ports->areas, areas);
}

ekman_status ports_open(struct ports *ports)
{
    const coupling_list *couplings = ports->couplings;
    struct graph *graph = ports->graph;
    for (size_t i = 0; i < couplings->count; i++) {
        for (enum side side = SENDER; side < SIDES; side++) {
            const struct coupling *coupling = &couplings->items[i];
            if (strcmp(coupling->ends[side].context, graph->context->id) != 0) {
                continue;
            }
            struct port *port;
            TRY(ALLOCATE(graph->memory, port, 1));
            *port =
                (struct port){.coupling = coupling, .side = side, .ports = ports, .graph = graph};
            TRY(LIST_ADD(graph->memory, ports->list, port));
            TRY(port_supply_coverage(port));
            TRY(side == RECEIVER ? receiver_outline(port) : EKMAN_OK);
        }
    }
    return EKMAN_OK;
}

ekman_status ports_tap(struct ports *ports)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        struct port *port = ports->list.items[i];
        TRY(port->side == SENDER ? sender_outline(port) : EKMAN_OK);
    }
    return EKMAN_OK;
}

ekman_status ports_set_clock(struct ports *ports, const struct clock *clock)
{
    ports->first_step = ports->graph->step;
    for (size_t i = 0; i < ports->list.count; i++) {
        struct port *port = ports->list.items[i];
        TRY(timetable_create(&ports->graph->runtime->fault, port->coupling, port->side, clock,
                             &port->times));
    }
    return EKMAN_OK;
}

static void close_unsaved(void *ports)
{
    ports_close(ports, false);
}

ekman_status ports_bind(struct ports *ports)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        TRY(port_bind(ports->list.items[i]));
    }

    /* Other models hear of it even if the context is destroyed without finishing. */
    return arena_defer(ports->graph->memory, close_unsaved, ports);
}

ekman_status ports_end_step(struct ports *ports, struct fault *mistake)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        struct port *port = ports->list.items[i];
        if (port->connection != NULL) {
            TRY(port->side == SENDER ? sender_end_step(port, mistake) : receiver_end_step(port));
        }
    }
    return EKMAN_OK;
}

ekman_status ports_tell_unused(const struct ports *ports)
{
    const struct graph *graph = ports->graph;
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct port *port = ports->list.items[i];
        if (port->side == SENDER || port->connection == NULL ||
            timetable_in_force(&port->times, port_now(port)) <=
                timetable_next_in_force(&port->times,
                                        clock_time(graph->clock, ports->first_step))) {
            continue; /* a run within one period may well end before it receives */
        }
        int64_t was_asked = port->was_asked;
        TRY(collective_max(graph->runtime, &was_asked, 1));
        if (!was_asked && graph->runtime->rank == 0) {
            site_tell(port->connection->coupler->site, EKMAN_EVENT_WARNING,
                      "'%s' was sent to '%s', but that was never received or written",
                      port->coupling->ends[SENDER].name, port->coupling->ends[RECEIVER].name);
        }
    }
    return EKMAN_OK;
}

void ports_close(struct ports *ports, bool has_saved)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        struct port *port = ports->list.items[i];
        struct connection *connection = port->connection;
        if (connection == NULL) {
            continue;
        }
        port->connection = NULL;
        connection->ports[port->side] = NULL;
        if (port->side == RECEIVER) {
            connection->courier.wanted = INT64_MAX - connection->courier.capacity;
        }

        /* A peer that is not told would wait, so a lack of memory breaks the channel, which
         * tells of any failure again when the world finishes. */
        const struct ending ending = {true, has_saved, port_now(port)};
        struct channel *channel = connection->coupler->site->channel;
        if (runtime_mpi_is_running()) {
            const ekman_status status = watch_tell_end(connection, port->side, ending);
            (void)channel_pass(channel, status,
                               status == EKMAN_ERROR_MEMORY ? &channel->breakage
                                                            : &(struct fault){0});
        }
    }
}
