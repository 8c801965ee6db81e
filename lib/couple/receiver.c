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
    NO_RESULT = COUPLING_SCHEDULE_INITIAL - 1,
    NO_COUPLING = -1,
};

/* Before the first step, it is what that step will get. */
static int64_t result_in(const struct endpoint *endpoint, int64_t step)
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
                   result_in(endpoint, step) != result_in(endpoint, step - 1)
               ? AVAILABILITY_NEW
               : AVAILABILITY_SAME;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    const struct endpoint *endpoint = ((const struct receive_output *)subject)->endpoint;
    return text_append(arena, text, "it comes from '%s' without a lag, so from step %" PRId64 " on",
                       endpoint->coupling->ends[SENDER].name, step + 1);
}

static ekman_status make(struct endpoint *endpoint, int64_t result, double *const *values)
{
    struct connection *connection = endpoint->connection;
    TRY(deadlock_await(connection, result, endpoint->graph->step,
                       &endpoint->graph->runtime->fault));
    return couple_apply(endpoint, result, transport_received(&connection->transport, result).slots,
                        values);
}

static ekman_status make_in_receive_outputs(struct endpoint *endpoint, int64_t result)
{
    double *values[COUPLING_MAX_COMPONENTS] = {0};
    for (int i = 0; i < endpoint->coupling->components; i++) {
        struct receive_output *receive_output = &endpoint->receive_outputs[i];
        if (receive_output->values == NULL) {
            TRY(ALLOCATE(endpoint->graph->memory, receive_output->values,
                         node_size(receive_output->source)));
        }
        values[i] = receive_output->values;
    }
    return make(endpoint, result, values);
}

/* A failure is kept in the port, for whoever asks for its values. */
static void hold(struct endpoint *endpoint)
{
    ekman_runtime *runtime = endpoint->graph->runtime;
    endpoint->held = result_in(endpoint, endpoint->graph->step);
    ekman_status status = make_in_receive_outputs(endpoint, endpoint->held);
    if (endpoint_is_collective(endpoint)) {
        status = runtime_agree(runtime);
    }
    fault_clear(&endpoint->failure);
    if (status != EKMAN_OK) {
        (void)fault_move(&endpoint->failure, &runtime->fault);
    }
}

static bool is_held(const struct endpoint *endpoint)
{
    return endpoint->held == result_in(endpoint, endpoint->graph->step);
}

/* Whether a rank of the runtime might come for a result. All its ranks give the same answer. */
static bool is_any_pending(const struct coupler *coupler, const ekman_runtime *runtime)
{
    bool is_pending = false;
    for (size_t i = 0; i < coupler->couplings->count && !is_pending; i++) {
        const struct endpoint *endpoint = coupler->connections[i].endpoints[RECEIVER];
        is_pending = endpoint != NULL && endpoint->graph->runtime == runtime &&
                     endpoint_is_collective(endpoint) && !is_held(endpoint);
    }
    return is_pending;
}

/* Returns when `own` is held or, if that is null, when no rank has come for any. */
static ekman_status meet(const struct coupler *coupler, ekman_runtime *runtime,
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

ekman_status coupler_meet(const struct coupler *coupler, ekman_runtime *runtime)
{
    return coupler != NULL && coupler->connections != NULL ? meet(coupler, runtime, NULL)
                                                           : EKMAN_OK;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    const struct receive_output *receive_output = subject;
    struct endpoint *endpoint = receive_output->endpoint;
    TRY(endpoints_require_connection(endpoint->endpoints));
    endpoint->was_asked = true;
    if (endpoint->coupling->components == 1 && !endpoint_is_collective(endpoint)) {
        return make(endpoint, result_in(endpoint, step), &values);
    }

    if (endpoint_is_collective(endpoint)) {
        TRY(meet(endpoint->connection->coupler, endpoint->graph->runtime, endpoint));
    } else if (!is_held(endpoint)) {
        hold(endpoint);
    }
    TRY(fault_copy(&endpoint->graph->runtime->fault, &endpoint->failure));
    memcpy(values, receive_output->values,
           (size_t)node_size(receive_output->source) * sizeof *values);
    return EKMAN_OK;
}

ekman_status receiver_resolve(struct endpoint *endpoint)
{
    static const struct provider_calls CALLS = {
        .availability = availability, .explain = explain, .fetch = fetch};
    endpoint->held = NO_RESULT;
    for (int i = 0; i < endpoint->coupling->components; i++) {
        struct receive_output *receive_output = &endpoint->receive_outputs[i];
        struct config_node *field;
        *receive_output = (struct receive_output){.endpoint = endpoint};
        TRY(endpoint_find_field(endpoint, endpoint->coupling->ends[RECEIVER].fields[i], &field));
        if (field != NULL) {
            TRY(graph_build_provided(endpoint->graph, field, &CALLS, receive_output,
                                     &receive_output->source));
        }
    }
    return EKMAN_OK;
}

/* Results that nobody asked for are taken all the same, or they would fill the sender's budget. */
ekman_status receiver_end_step(struct endpoint *endpoint)
{
    struct connection *connection = endpoint->connection;
    struct transport *transport = &connection->transport;
    transport->wanted = result_in(endpoint, endpoint->graph->step + 1);
    return connection_move_fault(connection->coupler,
                                 transport_collect(transport, transport->wanted, &(bool){false}),
                                 &endpoint->graph->runtime->fault);
}
