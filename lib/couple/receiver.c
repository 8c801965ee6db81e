/* Providing the graph with the coupling field of the current period.
 *
 * Receiving is local, unless filling or a budget needs the other ranks. They then meet: all say
 * which coupling they need, if any, and make one of those together, until each has its own. So
 * ranks may receive in any order, and one that does not receive takes part when it next steps. */
#include "couple/receiver.h"

#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/apply.h"
#include "couple/deadlock.h"
#include "flow/graph/build.h"

enum {
    NO_PERIOD = COUPLING_SCHEDULE_INITIAL - 1,
    NO_COUPLING = -1,
};

/* Whether a receiver's ranks need each other to make a field. */
static bool is_collective(const struct endpoint *endpoint)
{
    return endpoint->coupling->remap.fills || endpoint->coupling->budget != BUDGET_NONE;
}

/* The period whose field a step gets. Before the first step, it is that of the first. */
static int64_t period_in(const struct endpoint *endpoint, int64_t step)
{
    const moment now =
        clock_time(endpoint->graph->clock, MAX(step, endpoint->endpoints->first_step + 1));
    return coupling_schedule_current(&endpoint->times, now);
}

static enum availability availability(void *subject, int64_t step)
{
    const struct endpoint *endpoint = ((const struct receive_output *)subject)->endpoint;
    if (step == endpoint->endpoints->first_step && !coupling_is_lagged(endpoint->coupling)) {
        return AVAILABILITY_NOT_YET;
    }
    return step <= endpoint->endpoints->first_step + 1 ||
                   period_in(endpoint, step) != period_in(endpoint, step - 1)
               ? AVAILABILITY_NEW
               : AVAILABILITY_SAME;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    const struct endpoint *endpoint = ((const struct receive_output *)subject)->endpoint;
    return text_append(arena, text, "it comes from '%s' without a lag, so from step %" PRId64 " on",
                       endpoint->coupling->ends[SENDER].name, step + 1);
}

static ekman_status make(struct endpoint *endpoint, int64_t period, double *const *values)
{
    struct connection *connection = endpoint->connection;
    TRY(deadlock_await(connection, period, endpoint->graph->step, endpoint->fault));
    return couple_apply(endpoint, period, transport_received(&connection->transport, period).slots,
                        values);
}

static ekman_status make_in_outputs(struct endpoint *endpoint, int64_t period)
{
    double *values[COUPLING_MAX_COMPONENTS] = {0};
    for (int i = 0; i < endpoint->coupling->components; i++) {
        struct receive_output *output = &endpoint->outputs[i];
        if (output->values == NULL) {
            TRY(ALLOCATE(endpoint->graph->memory, output->values, node_size(output->source)));
        }
        values[i] = output->values;
    }
    return make(endpoint, period, values);
}

/* Makes the current field in the outputs. A failure is kept for whoever asks for its values. */
static void hold(struct endpoint *endpoint)
{
    ekman_runtime *runtime = endpoint->graph->runtime;
    endpoint->held = period_in(endpoint, endpoint->graph->step);
    ekman_status status = make_in_outputs(endpoint, endpoint->held);
    if (is_collective(endpoint)) {
        status = runtime_agree(runtime);
    }
    fault_clear(&endpoint->failure);
    if (status != EKMAN_OK) {
        (void)fault_move(&endpoint->failure, &runtime->fault);
    }
}

static bool is_held(const struct endpoint *endpoint)
{
    return endpoint->held == period_in(endpoint, endpoint->graph->step);
}

/* Whether a rank of the runtime might yet ask for a field. All its ranks give the same answer. */
static bool is_any_pending(const struct coupler *coupler, const ekman_runtime *runtime)
{
    bool is_pending = false;
    for (size_t i = 0; i < coupler->count && !is_pending; i++) {
        const struct endpoint *endpoint = coupler->connections[i].endpoints[RECEIVER];
        is_pending = endpoint != NULL && endpoint->graph->runtime == runtime &&
                     is_collective(endpoint) && !is_held(endpoint);
    }
    return is_pending;
}

ekman_status receiver_meet(const struct coupler *coupler, ekman_runtime *runtime,
                           const struct endpoint *own)
{
    while (own != NULL ? !is_held(own) : is_any_pending(coupler, runtime)) {
        int64_t chosen = own != NULL ? own->coupling->number : NO_COUPLING;
        TRY(collective_max(runtime, &chosen, 1));
        if (chosen == NO_COUPLING) {
            break;
        }
        hold(coupler->connections[chosen].endpoints[RECEIVER]);
    }
    return EKMAN_OK;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    const struct receive_output *output = subject;
    struct endpoint *endpoint = output->endpoint;
    TRY(endpoint_require_connections(endpoint->endpoints));
    endpoint->was_asked = true;
    if (endpoint->coupling->components == 1 && !is_collective(endpoint)) {
        return make(endpoint, period_in(endpoint, step), &values);
    }

    if (is_collective(endpoint)) {
        TRY(receiver_meet(endpoint->connection->coupler, endpoint->graph->runtime, endpoint));
    } else if (!is_held(endpoint)) {
        hold(endpoint);
    }
    TRY(fault_copy(endpoint->fault, &endpoint->failure));
    memcpy(values, output->values, (size_t)node_size(output->source) * sizeof *values);
    return EKMAN_OK;
}

ekman_status receiver_resolve(struct endpoint *endpoint)
{
    static const struct provider_calls CALLS = {
        .availability = availability, .explain = explain, .fetch = fetch};
    endpoint->held = NO_PERIOD;
    for (int i = 0; i < endpoint->coupling->components; i++) {
        struct receive_output *output = &endpoint->outputs[i];
        struct config_node *field;
        *output = (struct receive_output){.endpoint = endpoint};
        TRY(endpoint_find_field(endpoint, endpoint->coupling->ends[RECEIVER].fields[i], &field));
        if (field != NULL) {
            TRY(graph_build_provided(endpoint->graph, field, &CALLS, output, &output->source));
        }
    }
    return EKMAN_OK;
}

/* Fields that nobody asked for are received too, or they would fill the sender's buffer. */
ekman_status receiver_end_step(struct endpoint *endpoint)
{
    struct connection *connection = endpoint->connection;
    struct transport *transport = &connection->transport;
    transport->wanted = period_in(endpoint, endpoint->graph->step + 1);
    return connection_move_fault(connection->coupler,
                                 transport_collect(transport, transport->wanted, &(bool){false}),
                                 endpoint->fault);
}
