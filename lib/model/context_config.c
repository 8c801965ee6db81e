/* The public calls that read and change a context's configuration, by element and id. */
#include <inttypes.h>
#include <string.h>

#include "model/context_node.h"

bool ekman_context_has(const ekman_context *context, const char *element, const char *id)
{
    return context != NULL && element != NULL && config_find(context->config, element, id) != NULL;
}

ekman_status ekman_context_add(ekman_context *context, const char *parent_element,
                               const char *parent_id, const char *element, const char *id)
{
    struct context_node node;
    TRY(context_node_find(context, parent_element, parent_id, &node));
    return context_node_add(node, element, id, &node);
}

ekman_status ekman_context_set_attribute(ekman_context *context, const char *element,
                                         const char *id, const char *name, const char *text)
{
    struct context_node node;
    TRY(context_node_find(context, element, id, &node));
    return context_node_set_text(node, name, text);
}

ekman_status ekman_context_set_numbers(ekman_context *context, const char *element, const char *id,
                                       const char *name, int rank, const int64_t *shape,
                                       const double *numbers)
{
    struct context_node node;
    TRY(context_node_find(context, element, id, &node));
    return context_node_set_numbers(node, name, rank, shape, numbers);
}

ekman_status ekman_context_get_attribute(const ekman_context *context, const char *element,
                                         const char *id, const char *name, const char **text)
{
    if (text != NULL) {
        *text = NULL;
    }
    struct context_node node;
    TRY(context_node_find(context, element, id, &node));
    return context_node_get_text(node, name, text);
}

ekman_status ekman_context_get_numbers(const ekman_context *context, const char *element,
                                       const char *id, const char *name, int64_t *count,
                                       const double **numbers)
{
    if (count != NULL && numbers != NULL) {
        *count = 0;
        *numbers = NULL;
    }
    struct context_node node;
    TRY(context_node_find(context, element, id, &node));
    return context_node_get_numbers(node, name, count, numbers);
}

static ekman_status find_to_change(const ekman_context *context, const char *element,
                                   const char *id, struct config_node **node)
{
    TRY(context_require_defining(context));
    return config_require(context->config, element, id, (struct config_place){0}, node);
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
    TRY(context_require_defining(context));
    TRY(REQUIRE(&context->runtime->fault, path));
    return DUPLICATE(context->memory, context->restart, path, strlen(path) + 1);
}

ekman_status ekman_context_set_restart(ekman_context *context, const char *path)
{
    RETURN_API_CALL(context, set_restart(context, path));
}
