/* The sending end: gathering a result's inputs from the graph, and sending it on its way. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "couple/budget.h"
#include "couple/connection.h"
#include "couple/deadlock.h"
#include "flow/graph/build.h"

int64_t sender_oldest(const struct endpoint *endpoint)
{
    const moment now = endpoint_now(endpoint);
    return coupling_schedule_next(
        &endpoint->times,
        endpoint->connection != NULL ? connection_earliest_date(endpoint->connection, now) : now);
}

const struct result *sender_find_result(const struct endpoint *endpoint, int64_t number)
{
    for (size_t i = 0; i < endpoint->results.count; i++) {
        const struct result *result = &endpoint->results.items[i];
        if (result->number == number && result->arrived == (1U << endpoint->input_count) - 1) {
            return result;
        }
    }
    return NULL;
}

ekman_status sender_open_result(struct endpoint *endpoint, int64_t number, struct result **result)
{
    const int64_t spent = endpoint->connection != NULL
                              ? MIN(sender_oldest(endpoint), endpoint->connection->next)
                              : COUPLING_SCHEDULE_INITIAL;
    *result = NULL;
    for (size_t i = 0; i < endpoint->results.count; i++) {
        struct result *known = &endpoint->results.items[i];
        if (known->number == number) {
            *result = known;
            return EKMAN_OK;
        }
        *result = known->number < spent ? known : *result;
    }
    if (*result == NULL) {
        struct result fresh = {0};
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(ALLOCATE(endpoint->graph->memory, fresh.values[input],
                         node_size(endpoint->send_inputs[input].node)));
        }
        TRY(LIST_ADD(endpoint->graph->memory, endpoint->results, fresh));
        *result = &endpoint->results.items[endpoint->results.count - 1];
    }
    (*result)->number = number;
    (*result)->arrived = 0;
    (*result)->lacks = false;
    return EKMAN_OK;
}

/* How far a model's fraction may stray past 0 or 1: more than its rounding, and far less than a
 * percentage does. */
static const double FRACTION_SLACK = 1e-3;

/* What crosses from one shore, level after level. */
static ekman_status load(struct endpoint *endpoint, int which, const double *const *inputs,
                         const double **payload)
{
    const struct coupling *coupling = endpoint->coupling;
    struct endpoint_grid *endpoint_grid = &endpoint->grids[which];
    const size_t cells = (size_t)endpoint_grid->field_grid->cells;
    const size_t levels = (size_t)endpoint->levels;
    const size_t parts = coupling->components > 1 ? 3 : 1;
    double *work;
    *payload = inputs[0];
    if (endpoint->input_count == 1) {
        return EKMAN_OK;
    }
    TRY(endpoint_work(endpoint, endpoint_grid, 0, &work));
    *payload = work;
    if (coupling->components > 1) {
        const bool has_both = endpoint->grid_count == 1;
        TRY(ekman_basis_to_cartesian(
            endpoint_grid->basis, EKMAN_DOUBLE, endpoint->levels, EKMAN_LEVELS_SLOWEST, (double)NAN,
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
                return COUPLING_FAIL(&endpoint->graph->runtime->fault, coupling,
                                     "its fraction '%s' is %g in a cell, and must be from 0 to 1",
                                     coupling->fraction, weights[cell]);
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status fill_pair(const struct connection *connection, const struct grid_pair *pair,
                              struct strided_array payload)
{
    for (enum apply_at apply_at = 0; apply_at < APPLY_KINDS; apply_at++) {
        if (pair->plans->by_kind[apply_at] != NULL) {
            connection->fields[pair->parts[apply_at]] = payload;
        }
    }
    if (pair->finishing == NULL) {
        return EKMAN_OK;
    }
    struct strided_array finished =
        strided_array_of(pair->finished, EKMAN_DOUBLE, payload.levels, EKMAN_LEVELS_SLOWEST,
                         pair->plans->finishing->target_count);
    connection->fields[pair->parts[APPLY_AT_SOURCE]] = finished;
    if (pair->finished_coverage != NULL) {
        finished.values = pair->finished_coverage;
        connection->fields[pair->coverage_part] = finished;
    }
    return ekman_exchange_run(pair->finishing, payload.values, pair->finished);
}

static ekman_status fill_parts(struct endpoint *endpoint, const double *const *inputs)
{
    const struct connection *connection = endpoint->connection;
    connection->coupler->runtime->threads = endpoint->graph->runtime->threads;
    connection->fields[0] =
        strided_array_of(connection->sums, EKMAN_DOUBLE, connection->transport.parts.items[0].width,
                         EKMAN_LEVELS_FASTEST, 0);
    if (endpoint->coupling->budget != BUDGET_NONE) {
        budget_sum_sent(endpoint, inputs[0], connection->sums);
    }
    for (int from = 0; from < endpoint->grid_count; from++) {
        const double *values;
        TRY(load(endpoint, from, inputs, &values));
        const struct strided_array payload = strided_array_of(
            values, EKMAN_DOUBLE, endpoint_width(endpoint->coupling, endpoint->levels),
            EKMAN_LEVELS_SLOWEST, endpoint->grids[from].field_grid->cells);
        for (int to = 0; to < connection->infos[RECEIVER].grid_count; to++) {
            TRY(fill_pair(connection, &connection->pairs[from][to], payload));
        }
    }
    return EKMAN_OK;
}

/* Sends the next result or, without inputs, word that it lacks. */
static ekman_status dispatch(struct endpoint *endpoint, const double *const *inputs)
{
    struct connection *connection = endpoint->connection;
    const struct coupling_end *ends = endpoint->coupling->ends;
    struct fault *fault = &endpoint->graph->runtime->fault;
    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(what, sizeof what, "to take what fills its budget, so that '%s' can go to '%s'",
                   ends[SENDER].name, ends[RECEIVER].name);

    bool is_stuck = false;
    const int64_t result = connection->next++;
    const ekman_status filled = inputs != NULL ? fill_parts(endpoint, inputs) : EKMAN_OK;
    const ekman_status status =
        filled != EKMAN_OK
            ? filled
            : transport_send(&connection->transport, result,
                             inputs != NULL ? connection->fields : NULL, what, &is_stuck);
    if (filled != EKMAN_OK || is_stuck || status == EKMAN_ERROR_MEMORY) {
        /* Part of it may have gone, so the receiver must learn that the rest will not. */
        (void)transport_send(&connection->transport, result, NULL, what, &(bool){false});
    }
    if (is_stuck) {
        return COUPLING_FAIL(fault, endpoint->coupling,
                             "the memory for buffers is full of what this same rank has yet to "
                             "receive; take shorter turns, or raise EKMAN_MEMORY");
    }
    return connection_move_fault(connection->coupler, status, fault);
}

/* Sends the results up to now that are complete; and if they are `overdue`, the others too. */
static ekman_status flush(struct endpoint *endpoint, bool overdue)
{
    const int64_t last = coupling_schedule_last_sent(&endpoint->times, endpoint_now(endpoint));
    while (endpoint->connection != NULL && endpoint->connection->next <= last) {
        const struct result *result = sender_find_result(endpoint, endpoint->connection->next);
        if (result == NULL && !overdue) {
            break;
        }
        TRY(dispatch(endpoint, result != NULL && !result->lacks
                                   ? (const double *const *)result->values
                                   : NULL));
    }
    return EKMAN_OK;
}

ekman_status sender_begin(struct endpoint *endpoint)
{
    return flush(endpoint, false);
}

static ekman_status keep(const struct send_input *send_input, int64_t number,
                         const struct array_view *values)
{
    struct result *result;
    TRY(sender_open_result(send_input->endpoint, number, &result));
    if (!(result->arrived & 1U << send_input->input)) {
        result->arrived |= 1U << send_input->input;
        result->lacks |= send_input->node->is_invalid;
        array_view_copy(send_input->endpoint->graph->runtime, values,
                        result->values[send_input->input]);
    }
    return EKMAN_OK;
}

static ekman_status offer(void *subject, const struct array_view *values, bool *kept)
{
    const struct send_input *send_input = subject;
    struct endpoint *endpoint = send_input->endpoint;
    const struct connection *connection = endpoint->connection;
    const int64_t last = coupling_schedule_last_sent(&endpoint->times, endpoint_now(endpoint));
    const int64_t oldest = sender_oldest(endpoint);
    *kept = true;
    if (send_input->is_initial) {
        /* In a continued run that is newly coupled, it stands for all that came before. */
        for (int64_t number = oldest; !endpoint->is_resumed && number <= last; number++) {
            TRY(keep(send_input, number, values));
        }
    } else if (connection != NULL && connection->next == last && last < oldest &&
               endpoint->input_count == 1 && array_view_is_plain(values)) {
        return dispatch(endpoint, (const double *const[]){values->values});
    } else {
        TRY(keep(send_input, last, values));
    }
    return flush(endpoint, false);
}

static ekman_status deliver(void *subject, const struct array_view *values)
{
    return values != NULL ? offer(subject, values, &(bool){false}) : EKMAN_OK;
}

static void name(const void *subject, char *text, size_t size)
{
    const struct coupling_end *ends =
        ((const struct send_input *)subject)->endpoint->coupling->ends;
    (void)snprintf(text, size, "the coupling of '%s' to '%s'", ends[SENDER].name,
                   ends[RECEIVER].name);
}

/* A value that stands for no part of its cell may be anything. */
static ekman_status weigh(struct graph *graph, struct node *fraction, struct node **node)
{
    static const struct instruction PRODUCT[] = {
        {.kind = TERM_FIELD, .operand = 1}, {.kind = TERM_FIELD, .operand = 1},
        {.kind = TERM_FIELD, .operand = 0}, {.kind = TERM_MULTIPLY},
        {.kind = TERM_NUMBER, .number = 0}, {.kind = TERM_CHOOSE}};
    struct node draft = {.kind = NODE_FORMULA,
                         .field = (*node)->field,
                         .field_grid = (*node)->field_grid,
                         .marker = (double)NAN,
                         .expression = "fraction ? fraction * this : 0"};
    for (size_t i = 0; i < COUNT_OF(PRODUCT); i++) {
        TRY(LIST_ADD(graph->memory, draft.instructions, PRODUCT[i]));
    }
    return graph_add(graph, draft, *node, fraction, node);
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
        .offer = offer, .deliver = deliver, .is_for_opening = true};
    const struct coupling *coupling = endpoint->coupling;
    mark_awaited(node);
    endpoint->initial_send_inputs[input] = (struct send_input){endpoint, input, true, node};
    if (coupling_is_lagged(coupling)) {
        TRY(graph_add_sink(endpoint->graph, node, &INITIAL_CALLS,
                           &endpoint->initial_send_inputs[input]));
    }

    /* A field and its fraction must have had the same samples. */
    struct timing timing = timing_plain(coupling->operation, coupling->period);
    timing.skips_missing =
        coupling->fraction == NULL && config_flag(field, "detect_missing_value", false);
    TRY(graph_build_add_operation(endpoint->graph, field, &timing, &node));
    endpoint->send_inputs[input] = (struct send_input){endpoint, input, false, node};
    return graph_add_sink(endpoint->graph, node, &CALLS, &endpoint->send_inputs[input]);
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
            return EKMAN_OK; /* only a model can define it, and there is none */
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
    if (graph->opening && connection->next <= coupling_schedule_last_sent(&endpoint->times, now)) {
        coupling_record(usage_error, coupling,
                        "it has a lag of %s, so context '%s' must send its first values in step "
                        "%" PRId64 ", or continue from a restart that has them",
                        duration_text(coupling->lag).text, coupling->ends[SENDER].context,
                        graph->step);
    }
    TRY(flush(endpoint, true));

    /* MPI may move what was sent only while it is called. */
    struct coupler *coupler = connection->coupler;
    TRY(connection_move_fault(coupler, channel_progress(coupler->cluster->channel),
                              &graph->runtime->fault));
    TRY(connection_move_fault(coupler, deadlock_listen(coupler, &(bool){false}),
                              &graph->runtime->fault));
    const struct ending *ending = &connection->endings[RECEIVER];
    if (ending->is_known && now > connection_latest_date(connection, ending->date)) {
        coupling_record(usage_error, coupling,
                        "the models end at different dates: context '%s' ended at %s, but '%s' has "
                        "gone on to %s",
                        coupling->ends[RECEIVER].context,
                        calendar_text(graph->clock->calendar, ending->date).text,
                        coupling->ends[SENDER].context,
                        calendar_text(graph->clock->calendar, now).text);
    }
    return EKMAN_OK;
}
