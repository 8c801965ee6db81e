/* The receiving end: supplying the graph with the result that is in force.
 *
 * Receiving is local, unless filling or a budget needs the other ranks. They then *meet*: all say
 * which coupling they have come for, if any, and make one of those together, until each has its
 * own. So ranks may receive in any order, and one that does not receive helps when it next steps.
 */
#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/connection.h"
#include "couple/coupler.h"
#include "couple/deadlock.h"
#include "flow/graph/build.h"

enum {
    NO_RESULT = TIMETABLE_INITIAL - 1,
    NO_COUPLING = -1,
};

/* Before the first step, it is what that step will get. */
static int64_t result_in(const struct port *port, int64_t step)
{
    const moment now = clock_time(port->graph->clock, MAX(step, port->ports->first_step + 1));
    return timetable_in_force(&port->times, now);
}

static enum supply foresee(void *subject, int64_t step)
{
    const struct port *port = ((const struct spout *)subject)->port;
    if (step == port->ports->first_step && !coupling_is_lagged(port->coupling)) {
        return SUPPLY_NOT_YET;
    }
    return step <= port->ports->first_step + 1 || result_in(port, step) != result_in(port, step - 1)
               ? SUPPLY_NEW
               : SUPPLY_SAME;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    const struct port *port = ((const struct spout *)subject)->port;
    return text_append(arena, text, "it comes from '%s' without a lag, so from step %" PRId64 " on",
                       port->coupling->ends[SENDER].name, step + 1);
}

static ekman_status make(struct port *port, int64_t result, double *const *values)
{
    struct connection *connection = port->connection;
    TRY(watch_await(connection, result, port->graph->step, &port->graph->runtime->fault));
    return landing_make(port, result, courier_delivery(&connection->courier, result).slots, values);
}

static ekman_status make_in_spouts(struct port *port, int64_t result)
{
    double *values[COUPLING_MOST_COMPONENTS] = {0};
    for (int i = 0; i < port->coupling->components; i++) {
        struct spout *spout = &port->spouts[i];
        TRY(spout->values == NULL
                ? ALLOCATE(port->graph->memory, spout->values, node_size(spout->source))
                : EKMAN_OK);
        values[i] = spout->values;
    }
    return make(port, result, values);
}

/* A failure is kept in the port, for whoever asks for its values. */
static void hold(struct port *port)
{
    ekman_runtime *runtime = port->graph->runtime;
    port->held = result_in(port, port->graph->step);
    ekman_status status = make_in_spouts(port, port->held);
    if (port_is_collective(port)) {
        status = runtime_agree(runtime);
    }
    port->failure = status != EKMAN_OK ? runtime->fault : (struct fault){0};
    if (status != EKMAN_OK) {
        runtime->fault.status = EKMAN_OK;
        runtime->fault.shared = false;
    }
}

static bool is_held(const struct port *port)
{
    return port->held == result_in(port, port->graph->step);
}

/* Whether a rank of the runtime might come for a result. All its ranks give the same answer. */
static bool is_any_pending(const struct coupler *coupler, const ekman_runtime *runtime)
{
    bool is_pending = false;
    for (size_t i = 0; i < coupler->couplings->count && !is_pending; i++) {
        const struct port *port = coupler->connections[i].ports[RECEIVER];
        is_pending = port != NULL && port->graph->runtime == runtime && port_is_collective(port) &&
                     !is_held(port);
    }
    return is_pending;
}

/* Returns when `own` is held or, if that is null, when no rank has come for any. */
static ekman_status meet(const struct coupler *coupler, ekman_runtime *runtime,
                         const struct port *own)
{
    while (own != NULL ? !is_held(own) : is_any_pending(coupler, runtime)) {
        int64_t chosen = own != NULL ? own->coupling->number : NO_COUPLING;
        TRY(collective_max(runtime, &chosen, 1));
        if (chosen == NO_COUPLING) {
            break;
        }
        hold(coupler->connections[chosen].ports[RECEIVER]);
    }
    return EKMAN_OK;
}

ekman_status coupler_meet(const struct coupler *coupler, ekman_runtime *runtime)
{
    return coupler != NULL && coupler->connections != NULL ? meet(coupler, runtime, NULL)
                                                           : EKMAN_OK;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    const struct spout *spout = subject;
    struct port *port = spout->port;
    TRY(ports_require_connection(port->ports));
    port->was_asked = true;
    if (port->coupling->components == 1 && !port_is_collective(port)) {
        return make(port, result_in(port, step), &values);
    }

    if (port_is_collective(port)) {
        TRY(meet(port->connection->coupler, port->graph->runtime, port));
    } else if (!is_held(port)) {
        hold(port);
    }
    if (port->failure.status != EKMAN_OK) {
        return FAIL(&port->graph->runtime->fault, port->failure.status, "%s",
                    port->failure.message);
    }
    memcpy(values, spout->values, (size_t)node_size(spout->source) * sizeof *values);
    return EKMAN_OK;
}

ekman_status receiver_outline(struct port *port)
{
    static const struct supplier_calls CALLS = {
        .foresee = foresee, .explain = explain, .fetch = fetch};
    port->held = NO_RESULT;
    for (int i = 0; i < port->coupling->components; i++) {
        struct spout *spout = &port->spouts[i];
        struct config_node *field;
        *spout = (struct spout){.port = port};
        TRY(port_find_field(port, port->coupling->ends[RECEIVER].fields[i], &field));
        TRY(field != NULL ? recipe_supply(port->graph, field, &CALLS, spout, &spout->source)
                          : EKMAN_OK);
    }
    return EKMAN_OK;
}

/* Results that nobody asked for are taken all the same, or they would fill the sender's budget. */
ekman_status receiver_end_step(struct port *port)
{
    struct connection *connection = port->connection;
    struct courier *courier = &connection->courier;
    courier->wanted = result_in(port, port->graph->step + 1);
    return coupler_pass(connection->coupler,
                        courier_collect(courier, courier->wanted, &(bool){false}),
                        &port->graph->runtime->fault);
}
