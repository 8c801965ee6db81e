/* The public calls that a model makes within a step. */
#include <inttypes.h>
#include <math.h>

#include "flow/graph/build.h"
#include "flow/graph/step.h"
#include "model/context.h"

static ekman_status find_field(const ekman_context *context, const char *field,
                               struct config_node **node, struct recipe **recipe)
{
    TRY(REQUIRE(&context->runtime->fault, field));
    TRY(config_require(context->config, "field", field, (struct config_place){0}, node));
    return recipe_of(context->graph, *node, recipe);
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
    struct recipe *recipe;
    TRY(REQUIRE(&context->runtime->fault, answer));
    *answer = false;
    TRY(context->phase != PHASE_BETWEEN ? context_require_step(context, "ask about a field")
                                        : EKMAN_OK);
    TRY(find_field(context, field, &node, &recipe));
    const bool in_step = context->phase == PHASE_IN_STEP;
    if (question == IS_USED || question == IS_WANTED) {
        *answer = recipe->source != NULL && recipe->source->supplier == NULL &&
                  (question == IS_USED || (in_step && recipe->source->active));
    } else {
        *answer = in_step && recipe->is_receivable && step_offers(recipe->value) &&
                  (question == IS_OFFERED || (recipe->value->available && recipe->value->renewed));
    }
    return EKMAN_OK;
}

ekman_status ekman_context_wants(const ekman_context *context, const char *field, bool *wanted)
{
    RETURN_VISIT(context, ask(context, field, IS_WANTED, wanted));
}

ekman_status ekman_context_uses(const ekman_context *context, const char *field, bool *used)
{
    RETURN_VISIT(context, ask(context, field, IS_USED, used));
}

ekman_status ekman_context_offers(const ekman_context *context, const char *field, bool *offered)
{
    RETURN_VISIT(context, ask(context, field, IS_OFFERED, offered));
}

ekman_status ekman_context_renews(const ekman_context *context, const char *field, bool *renewed)
{
    RETURN_VISIT(context, ask(context, field, IS_RENEWED, renewed));
}

/* A model's array. */
struct given_array {
    ekman_type type;
    int rank;
    const int64_t *shape;
    const void *values;
};

static ekman_status check_array(const ekman_context *context, const char *field,
                                const struct space *space, struct given_array array, bool is_used)
{
    struct fault *fault = &context->runtime->fault;
    if ((unsigned)array.type > EKMAN_DOUBLE || array.rank < 0 ||
        (array.rank > 0 && array.shape == NULL)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "field '%s': the type, rank or shape is not valid",
                    field);
    }
    TRY(space_check_array(fault, space, field, array.rank, array.shape));
    const int32_t cells =
        space->arrangement != NULL ? space->arrangement->array_cells : space->cells;
    if (is_used && array.values == NULL && cells > 0) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "the values of field '%s' are null", field);
    }
    return EKMAN_OK;
}

static struct view view_of_array(const struct space *space, struct given_array array)
{
    struct view view = view_of(NULL, space->cells, space->levels);
    view.values = array.values;
    view.type = array.type;
    view.arrangement = space->arrangement;
    return view;
}

static ekman_status send(ekman_context *context, struct visit *visit, const char *field,
                         struct given_array array)
{
    struct graph *graph = context->graph;
    struct config_node *node;
    struct recipe *recipe;
    TRY(context_require_step(context, "send a field"));
    TRY(find_field(context, field, &node, &recipe));
    struct node *source = recipe->source;
    if (source == NULL && recipe->value != NULL) {
        return CONFIG_FAIL(node, node->place,
                           "field '%s' is computed from other fields, so the model cannot send it",
                           field);
    }
    if (source != NULL && source->supplier != NULL) {
        return CONFIG_FAIL(
            node, node->place,
            "field '%s' comes from a file or a coupling, so the model cannot send it", field);
    }
    if (recipe->sent_in == graph->step + 1) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "field '%s' was sent twice in step %" PRId64 "; the first values stand", field,
                    graph->step);
    }

    const bool wanted = source != NULL && source->active && !source->done;
    TRY(source != NULL ? check_array(context, field, source->space, array, wanted) : EKMAN_OK);
    recipe->sent_in = graph->step + 1;
    if (!wanted) {
        return EKMAN_OK;
    }

    const struct view view = view_of_array(source->space, array);
    context_begin_work(context, visit);
    const ekman_status status = step_feed(graph, source, &view);
    context_end_work(context, visit);
    return status;
}

ekman_status ekman_send(ekman_context *context, const char *field, ekman_type type, int rank,
                        const int64_t *shape, const void *values)
{
    const struct given_array array = {type, rank, shape, values};
    RETURN_VISIT(context, send(context, &visit, field, array));
}

static ekman_status hand_over(ekman_context *context, const struct config_node *field,
                              struct node *node, struct given_array array, void *values)
{
    /* Other ranks may be waiting in a transform, so the array is checked afterwards. */
    struct view view;
    TRY(step_receive(context->graph, node, &view));
    TRY(check_array(context, field->id, node->space, array, true));
    view_write(context->runtime, &view, node->space->arrangement, array.type,
               config_number(field, "default_value", (double)NAN), values);
    return EKMAN_OK;
}

static ekman_status receive(ekman_context *context, struct visit *visit, const char *field,
                            struct given_array array, void *values)
{
    struct config_node *node;
    struct recipe *recipe;
    TRY(context_require_step(context, "receive a field"));
    TRY(find_field(context, field, &node, &recipe));
    if (!recipe->is_receivable) {
        return CONFIG_FAIL(node, node->place,
                           "field '%s' cannot be received: no enabled file or coupling supplies "
                           "it, and it does not have read_access=\"true\"",
                           field);
    }
    context_begin_work(context, visit);
    const ekman_status status = hand_over(context, node, recipe->value, array, values);
    context_end_work(context, visit);
    return status;
}

ekman_status ekman_recv(ekman_context *context, const char *field, ekman_type type, int rank,
                        const int64_t *shape, void *values)
{
    const struct given_array array = {type, rank, shape, values};
    RETURN_VISIT(context, receive(context, &visit, field, array, values));
}

int64_t ekman_context_current_step(const ekman_context *context)
{
    return context != NULL ? context->graph->step : 0;
}

static ekman_status tell_date(const ekman_context *context, int date[6])
{
    struct clock clock = context->clock;
    TRY(REQUIRE(&context->runtime->fault, date));
    TRY(clock.step == 0 ? clock_read(context->config, &clock) : EKMAN_OK);
    const struct date now = calendar_date(clock.calendar, clock_time(&clock, context->graph->step));
    const int parts[] = {now.year, now.month, now.day, now.hour, now.minute, now.second};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        date[i] = parts[i];
    }
    return EKMAN_OK;
}

ekman_status ekman_context_date(const ekman_context *context, int date[6])
{
    RETURN_VISIT(context, tell_date(context, date));
}
