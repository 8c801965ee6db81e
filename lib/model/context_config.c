/* The public calls that read and change a context's configuration. */
#include <inttypes.h>
#include <string.h>

#include "model/context.h"

static const struct config_place BY_MODEL = {0};

static ekman_status find(const ekman_context *context, const char *element, const char *id,
                         struct config_node **node)
{
    TRY(REQUIRE(&context->runtime->fault, element));
    return config_require(context->config, element, id, BY_MODEL, node);
}

static ekman_status require_defining(const ekman_context *context)
{
    return context->phase == PHASE_DEFINING
               ? EKMAN_OK
               : FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                      "the configuration of context '%s' cannot change after its start",
                      context->config->id);
}

static ekman_status find_to_change(const ekman_context *context, const char *element,
                                   const char *id, struct config_node **node)
{
    TRY(require_defining(context));
    return find(context, element, id, node);
}

bool ekman_context_has(const ekman_context *context, const char *element, const char *id)
{
    return context != NULL && element != NULL && config_find(context->config, element, id) != NULL;
}

static ekman_status add(ekman_context *context, const char *parent_element, const char *parent_id,
                        const char *element, const char *id)
{
    struct config_node *parent;
    struct config_node *child;
    TRY(find_to_change(context, parent_element, parent_id, &parent));
    TRY(REQUIRE(&context->runtime->fault, element));
    return config_add(parent, element, id, BY_MODEL, &child);
}

ekman_status ekman_context_add(ekman_context *context, const char *parent_element,
                               const char *parent_id, const char *element, const char *id)
{
    RETURN_API_CALL(context, add(context, parent_element, parent_id, element, id));
}

static ekman_status set_attribute(ekman_context *context, const char *element, const char *id,
                                  const char *name, const char *text)
{
    struct config_node *node;
    TRY(find_to_change(context, element, id, &node));
    TRY(REQUIRE(&context->runtime->fault, name));
    return config_set(node, name, text, BY_MODEL);
}

ekman_status ekman_context_set_attribute(ekman_context *context, const char *element,
                                         const char *id, const char *name, const char *text)
{
    RETURN_API_CALL(context, set_attribute(context, element, id, name, text));
}

static ekman_status set_numbers(ekman_context *context, const char *element, const char *id,
                                const char *name, int rank, const int64_t *shape,
                                const double *numbers)
{
    struct fault *fault = &context->runtime->fault;
    struct config_node *node;
    TRY(find_to_change(context, element, id, &node));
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
    return config_set_numbers(node, name, rank, shape, numbers);
}

ekman_status ekman_context_set_numbers(ekman_context *context, const char *element, const char *id,
                                       const char *name, int rank, const int64_t *shape,
                                       const double *numbers)
{
    RETURN_API_CALL(context, set_numbers(context, element, id, name, rank, shape, numbers));
}

static ekman_status get(const ekman_context *context, const char *element, const char *id,
                        const char *name, struct config_node **node,
                        const struct config_value **value)
{
    TRY(find(context, element, id, node));
    TRY(REQUIRE(&context->runtime->fault, name));
    TRY(config_check_name(*node, name, BY_MODEL));
    *value = config_get(*node, name);
    return EKMAN_OK;
}

static ekman_status get_attribute(const ekman_context *context, const char *element, const char *id,
                                  const char *name, const char **text)
{
    struct config_node *node;
    const struct config_value *value;
    TRY(REQUIRE(&context->runtime->fault, text));
    *text = NULL;
    TRY(get(context, element, id, name, &node, &value));
    if (value != NULL && value->text == NULL) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the %s of %s is an array; ask for its numbers", name, config_label(node).text);
    }
    *text = value != NULL ? value->text : NULL;
    return EKMAN_OK;
}

ekman_status ekman_context_get_attribute(const ekman_context *context, const char *element,
                                         const char *id, const char *name, const char **text)
{
    RETURN_API_CALL(context, get_attribute(context, element, id, name, text));
}

/* A number that the configuration holds in another form: a variable's value, or a duration. */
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
                      "the %s of %s is '%s', which is no fixed number", value->name,
                      config_label(node).text, value->text);
}

static ekman_status get_numbers(const ekman_context *context, const char *element, const char *id,
                                const char *name, int64_t *count, const double **numbers)
{
    struct config_node *node;
    const struct config_value *value;
    TRY(REQUIRE(&context->runtime->fault, count));
    TRY(REQUIRE(&context->runtime->fault, numbers));
    *count = 0;
    *numbers = NULL;
    TRY(get(context, element, id, name, &node, &value));
    if (value != NULL && (value->numbers != NULL || value->text == NULL)) {
        *count = value->count;
        *numbers = value->numbers;
    } else if (value != NULL) {
        double number;
        TRY(convert(context, node, value, &number));
        TRY(DUPLICATE(context->memory, *numbers, &number, 1));
        *count = 1;
    }
    return EKMAN_OK;
}

ekman_status ekman_context_get_numbers(const ekman_context *context, const char *element,
                                       const char *id, const char *name, int64_t *count,
                                       const double **numbers)
{
    RETURN_API_CALL(context, get_numbers(context, element, id, name, count, numbers));
}

static ekman_status set_domain(ekman_context *context, const char *id, const ekman_grid *grid)
{
    struct config_node *domain;
    TRY(find_to_change(context, "domain", id, &domain));
    return registry_set_grid(context->graph->registry, domain, grid);
}

ekman_status ekman_context_set_domain(ekman_context *context, const char *id,
                                      const ekman_grid *grid)
{
    RETURN_API_CALL(context, set_domain(context, id, grid));
}

static ekman_status set_halo(ekman_context *context, const char *id, const int widths[4])
{
    struct config_node *domain;
    TRY(find_to_change(context, "domain", id, &domain));
    return registry_set_halo(context->graph->registry, domain, widths);
}

ekman_status ekman_context_set_halo(ekman_context *context, const char *id, int i_before,
                                    int i_after, int j_before, int j_after)
{
    const int widths[] = {i_before, i_after, j_before, j_after};
    RETURN_API_CALL(context, set_halo(context, id, widths));
}

static ekman_status set_points(ekman_context *context, const char *id, int64_t count,
                               const int64_t *positions)
{
    struct config_node *domain;
    TRY(find_to_change(context, "domain", id, &domain));
    if (count != 0) {
        TRY(REQUIRE(&context->runtime->fault, positions));
    }
    return registry_set_points(context->graph->registry, domain, count, positions);
}

ekman_status ekman_context_set_points(ekman_context *context, const char *id, int64_t count,
                                      const int64_t *positions)
{
    RETURN_API_CALL(context, set_points(context, id, count, positions));
}

static ekman_status set_areas(ekman_context *context, const char *id, int64_t count,
                              const double *areas)
{
    struct config_node *domain;
    TRY(find_to_change(context, "domain", id, &domain));
    if (count < 0 || count > INT32_MAX) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "domain '%s' cannot have %" PRId64 " areas on one rank", id, count);
    }
    if (count != 0) {
        TRY(REQUIRE(&context->runtime->fault, areas));
    }
    return endpoints_set_areas(&context->endpoints, (struct own_areas){domain, count, areas});
}

ekman_status ekman_context_set_areas(ekman_context *context, const char *id, int64_t count,
                                     const double *areas)
{
    RETURN_API_CALL(context, set_areas(context, id, count, areas));
}

static ekman_status set_axis(ekman_context *context, const char *id, int64_t count,
                             const double *values, const double *bounds)
{
    struct config_node *axis;
    TRY(find_to_change(context, "axis", id, &axis));
    if (count < 1) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "axis '%s' cannot have %" PRId64 " values", id, count);
    }
    TRY(config_set_numbers(axis, "n_glo", 0, NULL, &(double){(double)count}));
    if (values != NULL) {
        TRY(config_set_numbers(axis, "value", 1, &count, values));
    }
    return bounds != NULL ? config_set_numbers(axis, "bounds", 2, (int64_t[]){2, count}, bounds)
                          : EKMAN_OK;
}

ekman_status ekman_context_set_axis(ekman_context *context, const char *id, int64_t count,
                                    const double *values, const double *bounds)
{
    RETURN_API_CALL(context, set_axis(context, id, count, values, bounds));
}

static ekman_status set_restart(ekman_context *context, const char *path)
{
    TRY(require_defining(context));
    TRY(REQUIRE(&context->runtime->fault, path));
    return DUPLICATE(context->memory, context->restart, path, strlen(path) + 1);
}

ekman_status ekman_context_set_restart(ekman_context *context, const char *path)
{
    RETURN_API_CALL(context, set_restart(context, path));
}
