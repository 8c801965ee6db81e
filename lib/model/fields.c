/* The public calls that a model makes within a step. */
#include <inttypes.h>

#include "flow/recipe.h"
#include "flow/step.h"
#include "model/context.h"

static ekman_status find_field(const ekman_context *context, const char *field,
                               struct config_node **node, struct recipe **recipe)
{
    TRY(REQUIRE(&context->runtime->fault, field));
    TRY(config_require(context->config, "field", field, (struct config_place){0}, node));
    return recipe_of(context->graph, *node, recipe);
}

static ekman_status ask(const ekman_context *context, const char *field, bool now, bool *answer)
{
    struct config_node *node;
    struct recipe *recipe;
    TRY(REQUIRE(&context->runtime->fault, answer));
    *answer = false;
    TRY(context->phase != PHASE_BETWEEN ? context_require_step(context, "ask about a field")
                                        : EKMAN_OK);
    TRY(find_field(context, field, &node, &recipe));
    *answer = recipe->source != NULL &&
              (!now || (context->phase == PHASE_IN_STEP && recipe->source->active));
    return EKMAN_OK;
}

ekman_status ekman_context_wants(const ekman_context *context, const char *field, bool *wanted)
{
    RETURN_VISIT(context, ask(context, field, true, wanted));
}

ekman_status ekman_context_uses(const ekman_context *context, const char *field, bool *used)
{
    RETURN_VISIT(context, ask(context, field, false, used));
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
    if (recipe->sent_in == graph->step + 1) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "field '%s' was sent twice in step %" PRId64 "; the first values stand", field,
                    graph->step);
    }

    const bool wanted = source != NULL && source->active;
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
