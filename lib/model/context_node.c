/* The operations on a handle of a configuration element, with their checks. */
#include "model/context_node.h"

#include <string.h>

static const struct config_place BY_MODEL = {0};

static ekman_status find(const ekman_context *context, const char *element, const char *id,
                         struct context_node *node)
{
    TRY(REQUIRE(&context->runtime->fault, element));
    TRY(config_require(context->config, element, id, BY_MODEL, &node->config));
    node->context = context;
    return EKMAN_OK;
}

ekman_status context_node_find(const ekman_context *context, const char *element, const char *id,
                               struct context_node *node)
{
    *node = (struct context_node){0};
    RETURN_API_CALL(context, find(context, element, id, node));
}

static ekman_status add(struct context_node parent, const char *element, const char *id,
                        struct context_node *child)
{
    struct config_node *added;
    TRY(context_require_defining(parent.context));
    TRY(REQUIRE(&parent.context->runtime->fault, element));
    TRY(config_add(parent.config, element, id, BY_MODEL, &added));
    *child = (struct context_node){parent.context, added};
    return EKMAN_OK;
}

ekman_status context_node_add(struct context_node parent, const char *element, const char *id,
                              struct context_node *child)
{
    *child = (struct context_node){0};
    RETURN_API_CALL(parent.context, add(parent, element, id, child));
}

static ekman_status set_text(struct context_node node, const char *name, const char *text)
{
    TRY(context_require_defining(node.context));
    TRY(REQUIRE(&node.context->runtime->fault, name));
    return config_set(node.config, name, text, BY_MODEL);
}

ekman_status context_node_set_text(struct context_node node, const char *name, const char *text)
{
    RETURN_API_CALL(node.context, set_text(node, name, text));
}

static ekman_status set_numbers(struct context_node node, const char *name, int rank,
                                const int64_t *shape, const double *numbers)
{
    struct fault *fault = &node.context->runtime->fault;
    TRY(context_require_defining(node.context));
    TRY(REQUIRE(fault, name));
    if (rank < 0 || rank > CONFIG_MAX_DIMENSIONS) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "an array has from 0 to %d dimensions, not %d",
                    CONFIG_MAX_DIMENSIONS, rank);
    }
    bool is_empty = false;
    for (int k = 0; k < rank; k++) {
        TRY(REQUIRE(fault, shape));
        is_empty |= shape[k] <= 0;
    }
    if (!is_empty) {
        TRY(REQUIRE(fault, numbers));
    }
    return config_set_numbers(node.config, name, rank, shape, numbers);
}

ekman_status context_node_set_numbers(struct context_node node, const char *name, int rank,
                                      const int64_t *shape, const double *numbers)
{
    RETURN_API_CALL(node.context, set_numbers(node, name, rank, shape, numbers));
}

static ekman_status get(struct context_node node, const char *name,
                        const struct config_value **value)
{
    TRY(REQUIRE(&node.context->runtime->fault, name));
    TRY(config_check_name(node.config, name, BY_MODEL));
    *value = config_get(node.config, name);
    return EKMAN_OK;
}

ekman_status context_node_get(struct context_node node, const char *name,
                              const struct config_value **value)
{
    *value = NULL;
    RETURN_API_CALL(node.context, get(node, name, value));
}

ekman_status context_node_is_defined(struct context_node node, const char *name, bool *is_defined)
{
    const struct config_value *value;
    const ekman_status status = context_node_get(node, name, &value);
    *is_defined = value != NULL;
    return status;
}

static ekman_status get_text(struct context_node node, const char *name, const char **text)
{
    struct fault *fault = &node.context->runtime->fault;
    const struct config_value *value;
    TRY(REQUIRE(fault, text));
    TRY(get(node, name, &value));
    if (value != NULL && value->text == NULL) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "the %s of %s is an array; ask for its numbers",
                    name, config_label(node.config).text);
    }
    *text = value != NULL ? value->text : NULL;
    return EKMAN_OK;
}

ekman_status context_node_get_text(struct context_node node, const char *name, const char **text)
{
    RETURN_API_CALL(node.context, get_text(node, name, text));
}

/* Converts a variable's value, or a duration in seconds, to a number. */
static ekman_status convert(const ekman_context *context, const struct config_node *node,
                            const struct config_value *value, double *number)
{
    if (strcmp(node->kind, "variable") == 0 && strcmp(value->name, "value") == 0) {
        return config_variable_number(node, number);
    }

    struct duration duration;
    struct fault ignored = {0};
    struct clock clock = {0};
    struct span span = {0};
    const bool is_duration = duration_parse(&ignored, value->text, &duration) == EKMAN_OK;
    if (is_duration) {
        if (duration.parts[DURATION_STEPS] != 0) {
            TRY(clock_read(context->config, &clock));
        }
        TRY(clock_span(&clock, node, value->name, duration, &span));
    }
    *number = (double)span.rest / (double)MOMENT_SECOND;
    return is_duration && span.months == 0
               ? EKMAN_OK
               : FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                      "the %s of %s is '%s', which is not a fixed number", value->name,
                      config_label(node).text, value->text);
}

static ekman_status get_numbers(struct context_node node, const char *name, int64_t *count,
                                const double **numbers)
{
    const struct config_value *value;
    TRY(REQUIRE(&node.context->runtime->fault, count));
    TRY(REQUIRE(&node.context->runtime->fault, numbers));
    TRY(get(node, name, &value));
    if (value == NULL || value->numbers != NULL || value->text == NULL) {
        *count = value != NULL ? value->count : 0;
        *numbers = value != NULL ? value->numbers : NULL;
        return EKMAN_OK;
    }

    double number;
    TRY(convert(node.context, node.config, value, &number));
    TRY(DUPLICATE(node.context->memory, *numbers, &number, 1));
    *count = 1;
    return EKMAN_OK;
}

ekman_status context_node_get_numbers(struct context_node node, const char *name, int64_t *count,
                                      const double **numbers)
{
    RETURN_API_CALL(node.context, get_numbers(node, name, count, numbers));
}
