/* The public calls that a model makes within a step. */
#include <inttypes.h>
#include <math.h>

#include "flow/graph/build.h"
#include "flow/graph/step.h"
#include "model/context.h"

static ekman_status find_field(const ekman_context *context, const char *field,
                               struct config_node **node, struct field_nodes **nodes)
{
    TRY(REQUIRE(&context->runtime->fault, field));
    TRY(config_require(context->config, "field", field, (struct config_place){0}, node));
    return graph_field_nodes(context->graph, *node, nodes);
}

enum question {
    IS_USED,
    IS_WANTED,
    IS_OFFERED,
    IS_RENEWED,
};

static ekman_status ask(const ekman_context *context, const char *field, enum question question,
                        bool *answer)
{
    struct config_node *node;
    struct field_nodes *nodes;
    TRY(REQUIRE(&context->runtime->fault, answer));
    *answer = false;
    if (context->phase != PHASE_BETWEEN) {
        TRY(context_require_step(context, "ask about a field"));
    }
    TRY(find_field(context, field, &node, &nodes));
    const bool in_step = context->phase == PHASE_IN_STEP;
    if (question == IS_USED || question == IS_WANTED) {
        *answer = nodes->source != NULL && nodes->source->provider == NULL &&
                  (question == IS_USED || (in_step && nodes->source->active));
    } else {
        *answer = in_step && nodes->is_receivable && step_offers(nodes->value) &&
                  (question == IS_OFFERED || (nodes->value->available && nodes->value->renewed));
    }
    return EKMAN_OK;
}

ekman_status ekman_context_wants(const ekman_context *context, const char *field, bool *wanted)
{
    RETURN_API_CALL(context, ask(context, field, IS_WANTED, wanted));
}

ekman_status ekman_context_uses(const ekman_context *context, const char *field, bool *used)
{
    RETURN_API_CALL(context, ask(context, field, IS_USED, used));
}

ekman_status ekman_context_offers(const ekman_context *context, const char *field, bool *offered)
{
    RETURN_API_CALL(context, ask(context, field, IS_OFFERED, offered));
}

ekman_status ekman_context_renews(const ekman_context *context, const char *field, bool *renewed)
{
    RETURN_API_CALL(context, ask(context, field, IS_RENEWED, renewed));
}

/* An array as the model passes it to ekman_send or ekman_recv. */
struct given_array {
    ekman_type type;
    int rank;
    const int64_t *shape;
    const void *values;
};

static ekman_status check_array(const ekman_context *context, const char *field,
                                const struct field_grid *grid, struct given_array array,
                                bool is_used)
{
    struct fault *fault = &context->runtime->fault;
    if ((unsigned)array.type > EKMAN_DOUBLE || array.rank < 0 ||
        (array.rank > 0 && array.shape == NULL)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "field '%s': the type, rank or shape is not valid",
                    field);
    }
    TRY(field_grid_check_array(fault, grid, field, array.rank, array.shape));
    const int32_t cells =
        grid->array_layout != NULL ? grid->array_layout->array_cells : grid->cells;
    if (is_used && array.values == NULL && cells > 0) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "the values of field '%s' are null", field);
    }
    return EKMAN_OK;
}

static ekman_status send(ekman_context *context, struct api_call *api_call, const char *field,
                         struct given_array array)
{
    struct graph *graph = context->graph;
    struct config_node *node;
    struct field_nodes *nodes;
    TRY(context_require_step(context, "send a field"));
    TRY(find_field(context, field, &node, &nodes));
    struct node *source = nodes->source;
    if (source == NULL && nodes->value != NULL) {
        return CONFIG_FAIL(node, node->place,
                           "field '%s' is computed from other fields, so the model cannot send it",
                           field);
    }
    if (source != NULL && source->provider != NULL) {
        return CONFIG_FAIL(
            node, node->place,
            "field '%s' comes from a file or a coupling, so the model cannot send it", field);
    }
    if (nodes->sent_in == graph->step + 1) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "field '%s' was sent twice in step %" PRId64 "; the first values are kept",
                    field, graph->step);
    }

    const bool wanted = source != NULL && source->active && !source->done;
    if (source != NULL) {
        TRY(check_array(context, field, source->field_grid, array, wanted));
    }
    nodes->sent_in = graph->step + 1;
    if (!wanted) {
        return EKMAN_OK;
    }

    const struct field_grid *grid = source->field_grid;
    struct array_view view = array_view_of(NULL, grid->cells, grid->levels);
    view.values = array.values;
    view.type = array.type;
    view.array_layout = grid->array_layout;

    context_begin_work(context, api_call);
    const ekman_status status = step_send(graph, source, &view);
    context_end_work(context, api_call);
    return status;
}

ekman_status ekman_send(ekman_context *context, const char *field, ekman_type type, int rank,
                        const int64_t *shape, const void *values)
{
    const struct given_array array = {type, rank, shape, values};
    RETURN_API_CALL(context, send(context, &api_call, field, array));
}

static ekman_status receive_into(ekman_context *context, const struct config_node *field,
                                 struct node *node, struct given_array array, void *values)
{
    /* Other ranks may be waiting in a transform, so the array is checked afterwards. */
    struct array_view view;
    TRY(step_receive(context->graph, node, &view));
    TRY(check_array(context, field->id, node->field_grid, array, true));
    array_view_write(context->runtime, &view, node->field_grid->array_layout, array.type,
                     config_number(field, "default_value", (double)NAN), values);
    return EKMAN_OK;
}

static ekman_status receive(ekman_context *context, struct api_call *api_call, const char *field,
                            struct given_array array, void *values)
{
    struct config_node *node;
    struct field_nodes *nodes;
    TRY(context_require_step(context, "receive a field"));
    TRY(find_field(context, field, &node, &nodes));
    if (!nodes->is_receivable) {
        return CONFIG_FAIL(node, node->place,
                           "field '%s' cannot be received: no enabled file or coupling supplies "
                           "it, and it does not have read_access=\"true\"",
                           field);
    }
    context_begin_work(context, api_call);
    const ekman_status status = receive_into(context, node, nodes->value, array, values);
    context_end_work(context, api_call);
    return status;
}

ekman_status ekman_recv(ekman_context *context, const char *field, ekman_type type, int rank,
                        const int64_t *shape, void *values)
{
    const struct given_array array = {type, rank, shape, values};
    RETURN_API_CALL(context, receive(context, &api_call, field, array, values));
}

int64_t ekman_context_current_step(const ekman_context *context)
{
    return context != NULL ? context->graph->step : 0;
}

static ekman_status get_date(const ekman_context *context, int date[6])
{
    struct clock clock = context->clock;
    TRY(REQUIRE(&context->runtime->fault, date));
    if (clock.step == 0) {
        TRY(clock_read(context->config, &clock));
    }
    const struct date now = calendar_date(clock.calendar, clock_time(&clock, context->graph->step));
    const int parts[] = {now.year, now.month, now.day, now.hour, now.minute, now.second};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        date[i] = parts[i];
    }
    return EKMAN_OK;
}

ekman_status ekman_context_date(const ekman_context *context, int date[6])
{
    RETURN_API_CALL(context, get_date(context, date));
}
