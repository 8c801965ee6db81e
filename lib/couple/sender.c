/* Gathering the inputs of each period's field from the graph, and sending it. */
#include "couple/sender.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "couple/budget.h"
#include "couple/deadlock.h"
#include "flow/graph/build.h"

int64_t sender_oldest(const struct endpoint *endpoint)
{
    const moment now = endpoint_now(endpoint);
    return coupling_schedule_next(
        &endpoint->times,
        endpoint->connection != NULL ? connection_earliest_date(endpoint->connection, now) : now);
}

const struct stored_field *sender_find_field(const struct endpoint *endpoint, int64_t period)
{
    for (size_t i = 0; i < endpoint->stored.count; i++) {
        const struct stored_field *field = &endpoint->stored.items[i];
        if (field->period == period && field->arrived == (1U << endpoint->input_count) - 1) {
            return field;
        }
    }
    return NULL;
}

ekman_status sender_open_field(struct endpoint *endpoint, int64_t period,
                               struct stored_field **field)
{
    const int64_t first_needed = endpoint->connection != NULL
                                     ? MIN(sender_oldest(endpoint), endpoint->connection->next)
                                     : COUPLING_SCHEDULE_INITIAL;
    *field = NULL;
    for (size_t i = 0; i < endpoint->stored.count; i++) {
        struct stored_field *known = &endpoint->stored.items[i];
        if (known->period == period) {
            *field = known;
            return EKMAN_OK;
        }
        *field = known->period < first_needed ? known : *field;
    }
    if (*field == NULL) {
        struct stored_field fresh = {0};
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(ALLOCATE(endpoint->graph->memory, fresh.values[input],
                         node_size(endpoint->inputs[input].node)));
        }
        TRY(LIST_ADD(endpoint->graph->memory, endpoint->stored, fresh));
        *field = &endpoint->stored.items[endpoint->stored.count - 1];
    }
    (*field)->period = period;
    (*field)->arrived = 0;
    (*field)->is_invalid = false;
    return EKMAN_OK;
}

/* How far a model's fraction may stray past 0 or 1: more than its rounding, and far less than a
 * percentage does. */
static const double FRACTION_SLACK = 1e-3;

/* Gives the values that are sent from one of the endpoint's grids, with the levels slowest. */
static ekman_status make_payload(struct endpoint *endpoint, int which, const double *const *inputs,
                                 const double **payload)
{
    const struct coupling *coupling = endpoint->coupling;
    struct endpoint_grid *grid = &endpoint->grids[which];
    const size_t cells = (size_t)grid->field_grid->cells;
    const size_t levels = (size_t)endpoint->levels;
    const size_t parts = (size_t)coupling_parts(coupling);
    double *work;
    *payload = inputs[0];
    if (endpoint->input_count == 1) {
        return EKMAN_OK;
    }
    TRY(endpoint_work(endpoint, grid, 0, &work));
    *payload = work;
    if (coupling->components > 1) {
        const bool has_both = endpoint->grid_count == 1;
        TRY(ekman_basis_to_cartesian(
            grid->basis, EKMAN_DOUBLE, endpoint->levels, EKMAN_LEVELS_SLOWEST, (double)NAN,
            which == 0 ? inputs[0] : NULL, which == 1 || has_both ? inputs[1] : NULL, work));
    } else {
        memcpy(work, inputs[0], cells * levels * sizeof *work);
    }

    /* A fraction counts only where it has a value to weigh. */
    for (size_t level = 0; coupling->fraction != NULL && level < levels; level++) {
        const double *fractions = inputs[coupling->components] + level * cells;
        const double *values = work + parts * level * cells;
        double *weights = work + (parts * levels + level) * cells;
        for (size_t cell = 0; cell < cells; cell++) {
            weights[cell] = isnan(values[cell]) ? (double)NAN : fractions[cell];
            if (weights[cell] < -FRACTION_SLACK || weights[cell] > 1 + FRACTION_SLACK) {
                return COUPLING_FAIL(endpoint->fault, coupling,
                                     "its fraction '%s' is %g in a cell, and must be from 0 to 1",
                                     coupling->fraction, weights[cell]);
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status set_sources(struct endpoint *endpoint, const double *const *inputs)
{
    const struct connection *connection = endpoint->connection;
    connection->coupler->runtime->threads = endpoint->graph->runtime->threads;
    if (endpoint->coupling->budget != BUDGET_NONE) {
        budget_sum_sent(endpoint, inputs[0]);
    }
    for (int from = 0; from < endpoint->grid_count; from++) {
        const double *payload;
        TRY(make_payload(endpoint, from, inputs, &payload));
        for (int to = 0; to < connection->infos[RECEIVER].grid_count; to++) {
            const struct grid_pair *pair = &connection->pairs[from][to];
            transfer_set_source(&pair->transfers[APPLY_AT_TARGET], payload);
            transfer_set_source(&pair->transfers[APPLY_COPY], payload);
            if (pair->source_rows != NULL) {
                TRY(ekman_exchange_run(pair->source_rows, payload, pair->row_values));
            }
        }
    }
    return EKMAN_OK;
}

/* Sends the next period's field or, without inputs, a notice that it is absent. */
static ekman_status send_next(struct endpoint *endpoint, const double *const *inputs)
{
    struct connection *connection = endpoint->connection;
    struct transport *transport = &connection->transport;
    const struct coupling_end *ends = endpoint->coupling->ends;
    const int64_t period = connection->next++;
    if (inputs == NULL) {
        return connection_move_fault(connection->coupler, transport_send_absent(transport, period),
                                     endpoint->fault);
    }

    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(
        what, sizeof what,
        "to receive earlier fields: the send buffer is full, so '%s' cannot be sent to '%s'",
        ends[SENDER].name, ends[RECEIVER].name);
    const ekman_status prepared = set_sources(endpoint, inputs);
    const ekman_status status =
        prepared != EKMAN_OK ? prepared : transport_send(transport, period, what);
    if (prepared != EKMAN_OK || status == EKMAN_ERROR_LIMIT || status == EKMAN_ERROR_MEMORY) {
        /* Part of it may have gone, so the receiver must learn that the rest will not. */
        (void)transport_send_absent(transport, period);
    }
    if (status == EKMAN_ERROR_LIMIT) {
        return COUPLING_FAIL(endpoint->fault, endpoint->coupling,
                             "the send buffer is full of fields that this rank must itself "
                             "receive; step the receiving context sooner, or raise EKMAN_MEMORY");
    }
    return connection_move_fault(connection->coupler, status, endpoint->fault);
}

ekman_status sender_flush(struct endpoint *endpoint, bool overdue)
{
    const int64_t last = endpoint_last_sent(endpoint);
    while (endpoint->connection != NULL && endpoint->connection->next <= last) {
        const struct stored_field *field = sender_find_field(endpoint, endpoint->connection->next);
        if (field == NULL && !overdue) {
            break;
        }
        TRY(send_next(endpoint, field != NULL && !field->is_invalid
                                    ? (const double *const *)field->values
                                    : NULL));
    }
    return EKMAN_OK;
}

static ekman_status store(const struct send_input *sink, int64_t period,
                          const struct array_view *values)
{
    struct stored_field *field;
    TRY(sender_open_field(sink->endpoint, period, &field));
    if (!(field->arrived & 1U << sink->input)) {
        field->arrived |= 1U << sink->input;
        field->is_invalid |= sink->node->is_invalid;
        array_view_copy(sink->endpoint->graph->runtime, values, field->values[sink->input]);
    }
    return EKMAN_OK;
}

/* A field that is due, and that no restart can need, is sent straight from the caller's array. */
static ekman_status offer(void *subject, const struct array_view *values, bool *kept)
{
    const struct send_input *sink = subject;
    struct endpoint *endpoint = sink->endpoint;
    const struct connection *connection = endpoint->connection;
    const int64_t last = endpoint_last_sent(endpoint);
    const int64_t oldest = sender_oldest(endpoint);
    *kept = true;
    if (sink->is_initial) {
        /* In a continued run that is newly coupled, this is the field of all earlier periods. */
        for (int64_t period = oldest; !endpoint->is_resumed && period <= last; period++) {
            TRY(store(sink, period, values));
        }
    } else if (connection != NULL && connection->next == last && last < oldest &&
               endpoint->input_count == 1 && array_view_is_plain(values)) {
        return send_next(endpoint, (const double *const[]){values->values});
    } else {
        TRY(store(sink, last, values));
    }
    return sender_flush(endpoint, false);
}

static ekman_status deliver(void *subject, const struct array_view *values)
{
    return values != NULL ? offer(subject, values, &(bool){false}) : EKMAN_OK;
}

static void name(const void *subject, char *text, size_t size)
{
    const struct send_input *sink = subject;
    (void)snprintf(text, size, "%s", sink->endpoint->coupling->label);
}

/* Multiplies a field by its fraction. Where that is 0, the field may have any value or none. */
static ekman_status weigh(struct graph *graph, struct node *fraction, struct node **node)
{
    static const struct instruction PRODUCT[] = {
        {.kind = TERM_FIELD, .operand = 1}, {.kind = TERM_FIELD, .operand = 1},
        {.kind = TERM_FIELD, .operand = 0}, {.kind = TERM_MULTIPLY},
        {.kind = TERM_NUMBER, .number = 0}, {.kind = TERM_CHOOSE}};
    struct node product = {.kind = NODE_FORMULA,
                           .field = (*node)->field,
                           .field_grid = (*node)->field_grid,
                           .marker = (double)NAN,
                           .expression = "fraction ? fraction * this : 0"};
    for (size_t i = 0; i < COUNT_OF(PRODUCT); i++) {
        TRY(LIST_ADD(graph->memory, product.instructions, PRODUCT[i]));
    }
    return graph_add(graph, product, *node, fraction, node);
}

static void mark_awaited(struct node *node)
{
    for (size_t i = 0; !node->is_awaited && i < node->inputs.count; i++) {
        mark_awaited(node->inputs.items[i]);
    }
    node->is_awaited = true;
}

static ekman_status add_send_inputs(struct endpoint *endpoint, int input,
                                    const struct config_node *field, struct node *node)
{
    static const struct sink_calls CALLS = {.offer = offer, .deliver = deliver, .name = name};
    static const struct sink_calls INITIAL_CALLS = {
        .offer = offer, .deliver = deliver, .is_for_start = true};
    const struct coupling *coupling = endpoint->coupling;
    mark_awaited(node);
    endpoint->initial_inputs[input] = (struct send_input){endpoint, input, true, node};
    if (coupling_is_lagged(coupling)) {
        TRY(graph_add_sink(endpoint->graph, node, &INITIAL_CALLS,
                           &endpoint->initial_inputs[input]));
    }

    /* A field and its fraction must have had the same samples. */
    struct timing timing = timing_plain(coupling->operation, coupling->period);
    timing.skips_missing =
        coupling->fraction == NULL && config_flag(field, "detect_missing_value", false);
    TRY(graph_build_add_operation(endpoint->graph, field, &timing, &node));
    endpoint->inputs[input] = (struct send_input){endpoint, input, false, node};
    return graph_add_sink(endpoint->graph, node, &CALLS, &endpoint->inputs[input]);
}

ekman_status sender_resolve(struct endpoint *endpoint)
{
    const struct coupling *coupling = endpoint->coupling;
    struct config_node *fields[ENDPOINT_MAX_INPUTS] = {0};
    struct node *nodes[ENDPOINT_MAX_INPUTS] = {0};
    endpoint->input_count = coupling->components + (coupling->fraction != NULL);
    for (int input = 0; input < endpoint->input_count; input++) {
        const bool is_fraction = input == coupling->components;
        TRY(endpoint_find_field(
            endpoint, is_fraction ? coupling->fraction : coupling->ends[SENDER].fields[input],
            &fields[input]));
        if (fields[input] != NULL) {
            TRY(graph_build_value(endpoint->graph, fields[input], &nodes[input]));
        }
        if (nodes[input] == NULL || nodes[input]->field_grid == NULL) {
            return EKMAN_OK; /* `ekman check` has no model to define the field */
        }
    }
    for (int input = 0; input < endpoint->input_count; input++) {
        if (coupling->fraction != NULL && input < coupling->components) {
            TRY(weigh(endpoint->graph, nodes[coupling->components], &nodes[input]));
        }
        TRY(add_send_inputs(endpoint, input, fields[input], nodes[input]));
    }
    return EKMAN_OK;
}

ekman_status sender_end_step(struct endpoint *endpoint, struct fault *usage_error)
{
    const struct connection *connection = endpoint->connection;
    const struct coupling *coupling = endpoint->coupling;
    const struct graph *graph = endpoint->graph;
    const moment now = endpoint_now(endpoint);
    if (graph->opening && connection->next <= endpoint_last_sent(endpoint)) {
        coupling_record(usage_error, coupling,
                        "it has a lag of %s, so context '%s' must send its first values in step "
                        "%" PRId64 ", or continue from a restart that has them",
                        duration_text(coupling->lag).text, coupling->ends[SENDER].context,
                        graph->step);
    }
    TRY(sender_flush(endpoint, true));

    /* MPI may make progress with sends only during its calls. */
    struct coupler *coupler = connection->coupler;
    TRY(connection_move_fault(coupler, channel_progress(coupler->cluster->channel),
                              endpoint->fault));
    TRY(connection_move_fault(coupler, deadlock_listen(coupler, &(bool){false}), endpoint->fault));
    const struct ending *ending = &connection->endings[RECEIVER];
    if (ending->is_known && now > connection_latest_date(connection, ending->date)) {
        coupling_record(usage_error, coupling,
                        "the models end at different dates: context '%s' ended at %s, but '%s' has "
                        "continued to %s",
                        coupling->ends[RECEIVER].context,
                        calendar_text(graph->clock->calendar, ending->date).text,
                        coupling->ends[SENDER].context,
                        calendar_text(graph->clock->calendar, now).text);
    }
    return EKMAN_OK;
}
