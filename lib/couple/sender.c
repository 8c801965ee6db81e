/* The sending end: gathering a result's inputs from the graph, and sending it on its way. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "couple/budget.h"
#include "couple/connection.h"
#include "couple/deadlock.h"
#include "flow/graph/build.h"

int64_t sender_oldest(const struct port *port)
{
    const moment now = port_now(port);
    return timetable_next_in_force(
        &port->times, port->connection != NULL ? roll_earliest_date(port->connection, now) : now);
}

const struct result *sender_find_result(const struct port *port, int64_t number)
{
    for (size_t i = 0; i < port->results.count; i++) {
        const struct result *result = &port->results.items[i];
        if (result->number == number && result->arrived == (1U << port->input_count) - 1) {
            return result;
        }
    }
    return NULL;
}

ekman_status sender_open_result(struct port *port, int64_t number, struct result **result)
{
    const int64_t spent = port->connection != NULL
                              ? MIN(sender_oldest(port), port->connection->next)
                              : TIMETABLE_INITIAL;
    *result = NULL;
    for (size_t i = 0; i < port->results.count; i++) {
        struct result *known = &port->results.items[i];
        if (known->number == number) {
            *result = known;
            return EKMAN_OK;
        }
        *result = known->number < spent ? known : *result;
    }
    if (*result == NULL) {
        struct result fresh = {0};
        for (int input = 0; input < port->input_count; input++) {
            TRY(ALLOCATE(port->graph->memory, fresh.values[input],
                         node_size(port->taps[input].node)));
        }
        TRY(LIST_ADD(port->graph->memory, port->results, fresh));
        *result = &port->results.items[port->results.count - 1];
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
static ekman_status load(struct port *port, int which, const double *const *inputs,
                         const double **cargo)
{
    const struct coupling *coupling = port->coupling;
    struct shore *shore = &port->shores[which];
    const size_t cells = (size_t)shore->space->cells;
    const size_t levels = (size_t)port->levels;
    const size_t parts = coupling->components > 1 ? 3 : 1;
    double *work;
    *cargo = inputs[0];
    if (port->input_count == 1) {
        return EKMAN_OK;
    }
    TRY(port_work(port, shore, 0, &work));
    *cargo = work;
    if (coupling->components > 1) {
        const bool has_both = port->shore_count == 1;
        TRY(ekman_basis_to_cartesian(shore->basis, EKMAN_DOUBLE, port->levels, EKMAN_LEVELS_SLOWEST,
                                     (double)NAN, which == 0 ? inputs[0] : NULL,
                                     which == 1 || has_both ? inputs[1] : NULL, work));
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
                return COUPLING_FAIL(&port->graph->runtime->fault, coupling,
                                     "its fraction '%s' is %g in a cell, and must be from 0 to 1",
                                     coupling->fraction, weights[cell]);
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status fill_leg(const struct connection *connection, const struct leg *leg,
                             struct field cargo)
{
    for (enum lane lane = 0; lane < LANES; lane++) {
        if (leg->ferry->lanes[lane] != NULL) {
            connection->fields[leg->parts[lane]] = cargo;
        }
    }
    if (leg->finishing == NULL) {
        return EKMAN_OK;
    }
    struct field finished = field_view(leg->finished, EKMAN_DOUBLE, cargo.levels,
                                       EKMAN_LEVELS_SLOWEST, leg->ferry->finishing->target_count);
    connection->fields[leg->parts[LANE_FINISHED]] = finished;
    if (leg->finished_coverage != NULL) {
        finished.values = leg->finished_coverage;
        connection->fields[leg->coverage_part] = finished;
    }
    return ekman_exchange_run(leg->finishing, cargo.values, leg->finished);
}

static ekman_status fill_parts(struct port *port, const double *const *inputs)
{
    const struct connection *connection = port->connection;
    connection->coupler->runtime->threads = port->graph->runtime->threads;
    connection->fields[0] =
        field_view(connection->sums, EKMAN_DOUBLE, connection->courier.parts.items[0].width,
                   EKMAN_LEVELS_FASTEST, 0);
    if (port->coupling->budget != BUDGET_NONE) {
        budget_sum_sent(port, inputs[0], connection->sums);
    }
    for (int from = 0; from < port->shore_count; from++) {
        const double *values;
        TRY(load(port, from, inputs, &values));
        const struct field cargo =
            field_view(values, EKMAN_DOUBLE, port_width(port->coupling, port->levels),
                       EKMAN_LEVELS_SLOWEST, port->shores[from].space->cells);
        for (int to = 0; to < connection->parties[RECEIVER].shore_count; to++) {
            TRY(fill_leg(connection, &connection->legs[from][to], cargo));
        }
    }
    return EKMAN_OK;
}

/* Sends the next result or, without inputs, word that it lacks. */
static ekman_status dispatch(struct port *port, const double *const *inputs)
{
    struct connection *connection = port->connection;
    const struct coupling_end *ends = port->coupling->ends;
    struct fault *fault = &port->graph->runtime->fault;
    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(what, sizeof what, "to take what fills its budget, so that '%s' can go to '%s'",
                   ends[SENDER].name, ends[RECEIVER].name);

    bool is_stuck = false;
    const int64_t result = connection->next++;
    const ekman_status filled = inputs != NULL ? fill_parts(port, inputs) : EKMAN_OK;
    const ekman_status status =
        filled != EKMAN_OK
            ? filled
            : courier_send(&connection->courier, result, inputs != NULL ? connection->fields : NULL,
                           what, &is_stuck);
    if (filled != EKMAN_OK || is_stuck || status == EKMAN_ERROR_MEMORY) {
        /* Part of it may have gone, so the receiver must learn that the rest will not. */
        (void)courier_send(&connection->courier, result, NULL, what, &(bool){false});
    }
    if (is_stuck) {
        return COUPLING_FAIL(fault, port->coupling,
                             "the memory for buffers is full of what this same rank has yet to "
                             "receive; take shorter turns, or raise EKMAN_MEMORY");
    }
    return coupler_pass(connection->coupler, status, fault);
}

/* Sends the results up to now that are complete; and if they are `overdue`, the others too. */
static ekman_status flush(struct port *port, bool overdue)
{
    const int64_t last = timetable_last_sent(&port->times, port_now(port));
    while (port->connection != NULL && port->connection->next <= last) {
        const struct result *result = sender_find_result(port, port->connection->next);
        if (result == NULL && !overdue) {
            break;
        }
        TRY(dispatch(port, result != NULL && !result->lacks ? (const double *const *)result->values
                                                            : NULL));
    }
    return EKMAN_OK;
}

ekman_status sender_begin(struct port *port)
{
    return flush(port, false);
}

static ekman_status keep(const struct tap *tap, int64_t number, const struct view *values)
{
    struct result *result;
    TRY(sender_open_result(tap->port, number, &result));
    if (!(result->arrived & 1U << tap->input)) {
        result->arrived |= 1U << tap->input;
        result->lacks |= tap->node->spoiled;
        view_copy(tap->port->graph->runtime, values, result->values[tap->input]);
    }
    return EKMAN_OK;
}

static ekman_status offer(void *subject, const struct view *values, bool *kept)
{
    const struct tap *tap = subject;
    struct port *port = tap->port;
    const struct connection *connection = port->connection;
    const int64_t last = timetable_last_sent(&port->times, port_now(port));
    const int64_t oldest = sender_oldest(port);
    *kept = true;
    if (tap->is_initial) {
        /* In a continued run that is newly coupled, it stands for all that came before. */
        for (int64_t number = oldest; !port->is_resumed && number <= last; number++) {
            TRY(keep(tap, number, values));
        }
    } else if (connection != NULL && connection->next == last && last < oldest &&
               port->input_count == 1 && view_is_plain(values)) {
        return dispatch(port, (const double *const[]){values->values});
    } else {
        TRY(keep(tap, last, values));
    }
    return flush(port, false);
}

static ekman_status deliver(void *subject, const struct view *values)
{
    return values != NULL ? offer(subject, values, &(bool){false}) : EKMAN_OK;
}

static void name(const void *subject, char *text, size_t size)
{
    const struct coupling_end *ends = ((const struct tap *)subject)->port->coupling->ends;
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
                         .space = (*node)->space,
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

static ekman_status add_taps(struct port *port, int input, const struct config_node *field,
                             struct node *node)
{
    static const struct sink_calls CALLS = {.offer = offer, .deliver = deliver, .name = name};
    static const struct sink_calls INITIAL_CALLS = {
        .offer = offer, .deliver = deliver, .is_for_opening = true};
    const struct coupling *coupling = port->coupling;
    mark_awaited(node);
    port->initial_taps[input] = (struct tap){port, input, true, node};
    TRY(coupling_is_lagged(coupling)
            ? graph_add_sink(port->graph, node, &INITIAL_CALLS, &port->initial_taps[input])
            : EKMAN_OK);

    /* A field and its fraction must have had the same samples. */
    struct timing timing = timing_plain(coupling->operation, coupling->period);
    timing.skips_missing =
        coupling->fraction == NULL && config_flag(field, "detect_missing_value", false);
    TRY(recipe_add_operation(port->graph, field, &timing, &node));
    port->taps[input] = (struct tap){port, input, false, node};
    return graph_add_sink(port->graph, node, &CALLS, &port->taps[input]);
}

ekman_status sender_outline(struct port *port)
{
    const struct coupling *coupling = port->coupling;
    struct config_node *fields[PORT_MOST_INPUTS] = {0};
    struct node *nodes[PORT_MOST_INPUTS] = {0};
    port->input_count = coupling->components + (coupling->fraction != NULL);
    for (int input = 0; input < port->input_count; input++) {
        const bool is_fraction = input == coupling->components;
        TRY(port_find_field(port,
                            is_fraction ? coupling->fraction : coupling->ends[SENDER].fields[input],
                            &fields[input]));
        TRY(fields[input] != NULL ? recipe_value(port->graph, fields[input], &nodes[input])
                                  : EKMAN_OK);
        if (nodes[input] == NULL || nodes[input]->space == NULL) {
            return EKMAN_OK; /* only a model can define it, and there is none */
        }
    }
    for (int input = 0; input < port->input_count; input++) {
        if (coupling->fraction != NULL && input < coupling->components) {
            TRY(weigh(port->graph, nodes[coupling->components], &nodes[input]));
        }
        TRY(add_taps(port, input, fields[input], nodes[input]));
    }
    return EKMAN_OK;
}

ekman_status sender_end_step(struct port *port, struct fault *mistake)
{
    const struct connection *connection = port->connection;
    const struct coupling *coupling = port->coupling;
    const struct graph *graph = port->graph;
    const moment now = port_now(port);
    if (graph->opening && connection->next <= timetable_last_sent(&port->times, now)) {
        coupling_record(mistake, coupling,
                        "it has a lag of %s, so context '%s' must send its first values in step "
                        "%" PRId64 ", or continue from a restart that has them",
                        duration_text(coupling->lag).text, coupling->ends[SENDER].context,
                        graph->step);
    }
    TRY(flush(port, true));

    /* MPI may move what was sent only while it is called. */
    struct coupler *coupler = connection->coupler;
    TRY(coupler_pass(coupler, channel_progress(coupler->site->channel), &graph->runtime->fault));
    TRY(coupler_pass(coupler, watch_listen(coupler, &(bool){false}), &graph->runtime->fault));
    const struct ending *ending = &connection->endings[RECEIVER];
    if (ending->is_known && now > roll_latest_date(connection, ending->date)) {
        coupling_record(mistake, coupling,
                        "the models end at different dates: context '%s' ended at %s, but '%s' has "
                        "gone on to %s",
                        coupling->ends[RECEIVER].context,
                        calendar_text(graph->clock->calendar, ending->date).text,
                        coupling->ends[SENDER].context,
                        calendar_text(graph->clock->calendar, now).text);
    }
    return EKMAN_OK;
}
