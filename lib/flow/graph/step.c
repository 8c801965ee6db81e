/* Passing the values of a step through the graph. */
#include "flow/graph/step.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/graph/activity.h"
#include "flow/graph/missing_message.h"

static void ask_provider(const struct graph *graph, struct node *source)
{
    const enum availability answer =
        source->provider != NULL ? source->provider->availability(source->subject, graph->step)
                                 : AVAILABILITY_NEW;
    source->unavailable_source =
        answer == AVAILABILITY_NOT_YET || answer == AVAILABILITY_OVER ? source : NULL;
    source->renewed = answer != AVAILABILITY_SAME || graph->opening;
}

void step_begin(struct graph *graph, int64_t step, bool opening)
{
    graph->step = step;
    graph->opening = graph->deferring = opening;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        node->available = true;
        node->done = node->is_invalid = node->kept = false;
        array_pool_release(&node->pooled);
        if (node->kind == NODE_SOURCE) {
            ask_provider(graph, node);
        }
    }
    activity_plan(graph);
}

static void set_value(struct node *node, struct pooled_array *pooled)
{
    node->pooled = pooled;
    node->is_invalid = pooled == NULL;
    node->value = array_view_of(pooled != NULL ? pooled->values : NULL, node->field_grid->cells,
                                node->field_grid->levels);
}

static void share_value(struct node *node, const struct node *input)
{
    node->pooled = array_pool_retain(input->pooled);
    node->is_invalid = input->is_invalid;
    node->value = input->value;
}

/* Copies a node's value into a plain array from the pool, unless it is in one. */
static ekman_status hold(struct graph *graph, struct node *node)
{
    if (node->is_invalid || (node->pooled != NULL && array_view_is_plain(&node->value))) {
        return EKMAN_OK;
    }
    struct pooled_array *copy = NULL;
    const ekman_status status = array_pool_take(&graph->pool, node_size(node), &copy);
    if (status == EKMAN_OK) {
        array_view_copy(graph->runtime, &node->value, copy->values);
    }
    array_pool_release(&node->pooled);
    set_value(node, copy);
    return status;
}

static bool has_invalid_input(const struct node *node)
{
    bool is_invalid = false;
    for (size_t i = 0; i < node->inputs.count; i++) {
        is_invalid |= node->inputs.items[i]->is_invalid;
    }
    return is_invalid;
}

static ekman_status run_detect(struct graph *graph, struct node *node)
{
    /* A view can have only one value that marks missing data. */
    struct node *input = node->inputs.items[0];
    if (!isnan(input->value.missing)) {
        TRY(hold(graph, input));
    }
    share_value(node, input);
    node->value.missing = node->marker;
    return EKMAN_OK;
}

static ekman_status run_formula(struct graph *graph, struct node *node)
{
    if (has_invalid_input(node)) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < node->inputs.count; i++) {
        node->operands[i].values = node->inputs.items[i]->value;
    }
    struct pooled_array *result;
    TRY(array_pool_take(&graph->pool, node_size(node), &result));
    formula_evaluate(graph->runtime, &node->instructions, node->operands, node->field_grid->cells,
                     node->field_grid->levels, result->values);
    field_grid_apply_mask(node->field_grid, result->values);
    set_value(node, result);
    return EKMAN_OK;
}

static ekman_status run_transform(struct graph *graph, struct node *node)
{
    const double *inputs[2] = {NULL, NULL};
    for (size_t i = 0; i < node->inputs.count; i++) {
        struct node *input = node->inputs.items[i];
        if (!array_view_is_plain(&input->value)) {
            TRY(hold(graph, input));
        }
        inputs[i] = input->value.values;
    }
    struct pooled_array *result;
    TRY(array_pool_take(&graph->pool, (node->kind == NODE_VECTOR ? 2 : 1) * node_size(node),
                        &result));

    int64_t is_invalid = has_invalid_input(node);
    if (node->transform->communicates) {
        TRY(collective_max(graph->runtime, &is_invalid, 1));
    }
    if (is_invalid) {
        array_pool_release(&result);
        return EKMAN_OK;
    }
    set_value(node, result);
    if (node->kind == NODE_VECTOR) {
        return remap_vector_run(&node->vector,
                                remap_format_of(EKMAN_DOUBLE, node->field_grid->levels),
                                (const void *[]){inputs[0], inputs[1]},
                                (void *[]){result->values, result->values + node_size(node)}, NULL);
    }
    return transform_run(node->transform, inputs[0], inputs[1], result->values);
}

static ekman_status run_component(struct graph *graph, struct node *node)
{
    if (has_invalid_input(node)) {
        return EKMAN_OK;
    }
    const double *both = node->inputs.items[0]->value.values;
    const int64_t size = node_size(node);
    struct pooled_array *result;
    TRY(array_pool_take(&graph->pool, size, &result));
    memcpy(result->values, both + node->component * size, (size_t)size * sizeof *both);
    field_grid_apply_mask(node->field_grid, result->values);
    set_value(node, result);
    return EKMAN_OK;
}

static ekman_status take_sample(struct graph *graph, struct node *node)
{
    const struct node *input = node->inputs.items[0];
    const bool replaces = node->accumulator.operation == OPERATION_INSTANT;
    const bool had_gap = node->is_sample_missing && !replaces;
    node->is_sample_missing = true;
    if (!input->is_invalid && !had_gap) {
        TRY(graph_allocate_accumulator(graph, node));
        accumulator_add(graph->runtime, &node->accumulator, &input->value);
        node->is_sample_missing = false;
    }
    return EKMAN_OK;
}

static ekman_status run_operation(struct graph *graph, struct node *node)
{
    const struct schedule *schedule = &node->schedule;
    struct accumulator *accumulator = &node->accumulator;
    const bool once = accumulator->operation == OPERATION_ONCE;

    /* A period's only sample is its result. */
    if (schedule->takes && schedule->gives && accumulator->taken == 0 && !node->is_sample_missing &&
        !once) {
        share_value(node, node->inputs.items[0]);
        return EKMAN_OK;
    }
    const ekman_status status = schedule->takes ? take_sample(graph, node) : EKMAN_OK;
    if (!schedule->gives) {
        return status;
    }

    if (accumulator->taken > 0 && !node->is_sample_missing) {
        accumulator_finish(graph->runtime, accumulator, node_size(node));
        set_value(node, array_pool_retain(node->held));
    }
    if (!once) {
        array_pool_release(&node->held);
        accumulator->taken = 0;
        node->is_sample_missing = false;
    }
    return status;
}

static void release_inputs(const struct node *node)
{
    for (size_t i = 0; activity_reads(node) && i < node->inputs.count; i++) {
        struct node *input = node->inputs.items[i];
        if (--input->readers == 0) {
            array_pool_release(&input->pooled);
        }
    }
}

static bool communicates(const struct node *node)
{
    return node->transform != NULL && node->transform->communicates;
}

static bool is_ready(const struct node *node)
{
    bool ready =
        activity_reads(node) && node->needed && !node->done && !node->kept && !communicates(node);
    for (size_t i = 0; ready && i < node->inputs.count; i++) {
        ready = node->inputs.items[i]->done;
    }
    return ready;
}

static ekman_status run(struct graph *graph, struct node *node);

static ekman_status offer(struct node *sink)
{
    TRY(sink->calls->offer(sink->subject, &sink->inputs.items[0]->value, &sink->kept));
    if (sink->kept) {
        release_inputs(sink);
    }
    return EKMAN_OK;
}

/* Passes a new value on to the node's users. A failure is left in the runtime and the work goes on,
 * so that no view outlives the model's array. */
static void pass_on(struct graph *graph, struct node *node)
{
    node->done = true;
    if (node->is_piecewise_constant || (node->is_receivable && node->pace != NULL)) {
        (void)hold(graph, node);
        array_pool_release(&node->cached);
        node->cached = array_pool_retain(node->pooled);
    }
    if (graph->deferring) {
        (void)hold(graph, node);
        return;
    }

    node->readers++;
    for (size_t i = 0; i < node->users.count; i++) {
        struct node *user = node->users.items[i];
        if (is_ready(user)) {
            (void)(user->kind == NODE_SINK ? offer(user) : run(graph, user));
        }
    }
    if (--node->readers == 0) {
        array_pool_release(&node->pooled);
    } else if (node->pooled == NULL) {
        (void)hold(graph, node);
    }
}

static ekman_status run_source(struct graph *graph, struct node *node)
{
    if (node->provider == NULL || node->unavailable_source != NULL) {
        return EKMAN_OK;
    }
    struct pooled_array *result;
    TRY(array_pool_take(&graph->pool, node_size(node), &result));
    const ekman_status status = node->provider->fetch(node->subject, graph->step, result->values);
    if (status != EKMAN_OK) {
        array_pool_release(&result);
    }
    set_value(node, result);
    return status;
}

/* A node that fails, or has an invalid input, is left invalid. */
static ekman_status run(struct graph *graph, struct node *node)
{
    set_value(node, node->is_cached ? array_pool_retain(node->cached) : NULL);
    const ekman_status status = node->is_cached                ? EKMAN_OK
                                : node->kind == NODE_SOURCE    ? run_source(graph, node)
                                : node->kind == NODE_DETECT    ? run_detect(graph, node)
                                : node->kind == NODE_FORMULA   ? run_formula(graph, node)
                                : node->kind == NODE_COMPONENT ? run_component(graph, node)
                                : node->kind == NODE_OPERATION ? run_operation(graph, node)
                                                               : run_transform(graph, node);
    if (!graph->deferring) {
        release_inputs(node);
    }
    pass_on(graph, node);
    return status;
}

/* Runs what it can of the opening step at once, since another model on this rank may need the
 * initial values before that step ends. */
static void run_for_opening(struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_SOURCE || node->kind == NODE_OPERATION || !is_ready(node)) {
            continue;
        }
        if (node->kind != NODE_SINK) {
            (void)run(graph, node);
        } else if (node->calls->is_for_start) {
            (void)node->calls->offer(node->subject, &node->inputs.items[0]->value, &(bool){false});
        }
    }
}

ekman_status step_send(struct graph *graph, struct node *source, const struct array_view *values)
{
    source->value = *values;
    pass_on(graph, source);
    if (graph->deferring) {
        run_for_opening(graph);
    }
    return graph->runtime->fault.status;
}

/* Runs a node now, after its inputs. A failure is left in the runtime and the work goes on, so that
 * all ranks come to the same transforms. */
static void obtain(struct graph *graph, struct node *node)
{
    for (size_t i = 0; !node->done && activity_reads(node) && i < node->inputs.count; i++) {
        obtain(graph, node->inputs.items[i]);
    }
    if (node->done) {
        return;
    }
    if (node->kind == NODE_SOURCE && node->provider == NULL) {
        config_record(node->field->config, node->field->place, EKMAN_ERROR_ARGUMENT,
                      "field '%s' cannot be received in step %" PRId64
                      ", nor can what is made of it: the model has not sent it, and no file or "
                      "coupling supplies it",
                      node->field->id, graph->step);
    }
    (void)run(graph, node);
}

ekman_status step_provide(struct graph *graph)
{
    bool has_worked = false;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        const bool is_collective = communicates(node) && activity_reads(node);
        const bool is_urgent = node->is_awaited && node->needed && !graph->opening;
        if (node->is_nonblocking && node->unavailable_source == NULL &&
            (is_collective || is_urgent)) {
            obtain(graph, node);
            has_worked = true;
        }
    }
    return has_worked ? runtime_agree(graph->runtime) : EKMAN_OK;
}

bool step_offers(const struct node *node)
{
    return node->unavailable_source == NULL && (node->available || node->cached != NULL);
}

ekman_status step_receive(struct graph *graph, struct node *node, struct array_view *values)
{
    struct fault *fault = &graph->runtime->fault;
    if (node->unavailable_source != NULL) {
        missing_message_unavailable(graph, node->unavailable_source, fault);
        return fault->status;
    }
    if (node->available) {
        obtain(graph, node);
        TRY(fault->status);
    }
    if (node->available ? node->is_invalid : node->cached == NULL) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "%s has no value in step %" PRId64 ": %s",
                    config_label(node->field).text, graph->step,
                    node->available ? "it was lost to an earlier failure"
                                    : "no period of the '@' in its expression has ended");
    }
    *values = node->available ? node->value
                              : array_view_of(node->cached->values, node->field_grid->cells,
                                              node->field_grid->levels);
    return EKMAN_OK;
}

/* The opening uses the fields that all ranks have sent. The others may come in the first step. */
static ekman_status plan_opening(struct graph *graph)
{
    int64_t *unsent;
    TRY(ALLOCATE(graph->runtime->scratch, unsent, graph->nodes.count));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        unsent[i] = node->provider != NULL ? node->unavailable_source != NULL
                                           : !node->done || node->is_invalid;
    }
    TRY(collective_max(graph->runtime, unsent, (int)graph->nodes.count));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        graph->nodes.items[i]->available = !unsent[i];
        graph->nodes.items[i]->done = false;
    }
    activity_plan(graph);
    graph->deferring = false;

    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind != NODE_SOURCE || node->provider != NULL || !node->needed) {
            array_pool_release(&node->pooled);
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_SOURCE && node->provider == NULL && node->needed) {
            pass_on(graph, node);
        }
    }
    return EKMAN_OK;
}

static ekman_status deliver(struct graph *graph, struct node *sink)
{
    TRY(runtime_agree(graph->runtime));
    TRY(sink->calls->deliver(sink->subject, sink->kept ? NULL : &sink->inputs.items[0]->value));
    if (!sink->kept) {
        release_inputs(sink);
    }
    return EKMAN_OK;
}

bool step_ends_locally(const struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        const bool may_wait = node->kind == NODE_SOURCE
                                  ? !node->is_cached && !node->is_nonblocking
                                  : node->kind == NODE_SINK || communicates(node);
        if (node->needed && !node->done && may_wait) {
            return false;
        }
    }
    return !graph->opening;
}

ekman_status step_end(struct graph *graph, struct fault *usage_error)
{
    if (graph->opening) {
        TRY(plan_opening(graph));
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (!node->needed || node->done) {
            continue;
        }
        if (node->kind == NODE_SOURCE && node->provider == NULL) {
            missing_message_unsent(graph, node, usage_error);
        } else if (node->kind == NODE_SOURCE &&
                   node->provider->availability(node->subject, graph->step) == AVAILABILITY_OVER) {
            missing_message_unavailable(graph, node, usage_error);
        }
        TRY(node->kind == NODE_SINK ? deliver(graph, node) : run(graph, node));
    }

    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (graph->nodes.items[i]->kind == NODE_OPERATION) {
            schedule_advance(&graph->nodes.items[i]->schedule, activity_now(graph));
        }
    }
    return graph->runtime->fault.status;
}
