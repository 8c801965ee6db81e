/* Records what a model's calls say of its domains, and what the model has yet to supply. */
#include "flow/element/registry.h"

#include <string.h>

ekman_status registry_create(ekman_runtime *runtime, struct arena *owner,
                             struct config_node *context, struct grid_registry **registry)
{
    TRY(ALLOCATE(owner, *registry, 1));
    **registry = (struct grid_registry){
        .runtime = runtime, .memory = owner, .context = context, .remappers.memory = owner};
    return EKMAN_OK;
}

void registry_set_lenient(struct grid_registry *registry)
{
    registry->lenient = true;
}

const struct domain_overrides *registry_overrides(const struct grid_registry *registry,
                                                  const struct config_node *domain)
{
    for (size_t i = 0; i < registry->overrides.count; i++) {
        if (registry->overrides.items[i].domain == domain) {
            return &registry->overrides.items[i];
        }
    }
    return NULL;
}

static ekman_status find_or_add_overrides(struct grid_registry *registry,
                                          const struct config_node *domain,
                                          struct domain_overrides **overrides)
{
    if (registry_overrides(registry, domain) == NULL) {
        TRY(LIST_ADD(registry->memory, registry->overrides,
                     (struct domain_overrides){.domain = domain}));
    }
    *overrides = (struct domain_overrides *)registry_overrides(registry, domain);
    return EKMAN_OK;
}

ekman_status registry_set_grid(struct grid_registry *registry, struct config_node *domain,
                               const ekman_grid *grid)
{
    if (grid == NULL || grid->runtime != registry->runtime) {
        return FAIL(&registry->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the grid for %s is null, or was not made on the context's runtime",
                    config_label(domain).text);
    }
    struct domain_overrides *overrides;
    TRY(find_or_add_overrides(registry, domain, &overrides));
    TRY(arena_keep(registry->memory, grid->memory));
    overrides->grid = grid;
    return EKMAN_OK;
}

ekman_status registry_set_coordinates(struct grid_registry *registry, struct config_node *domain,
                                      const ekman_grid *grid)
{
    struct domain_overrides *overrides;
    TRY(find_or_add_overrides(registry, domain, &overrides));
    overrides->coordinate_grid = grid;
    return arena_keep(registry->memory, grid->memory);
}

ekman_status registry_leave_to_file(struct grid_registry *registry,
                                    const struct config_node *element)
{
    return LIST_ADD(registry->memory, registry->left_to_files, element->place);
}

static ekman_status reject_both(struct grid_registry *registry, const struct config_node *domain)
{
    return FAIL(&registry->runtime->fault, EKMAN_ERROR_ARGUMENT,
                "%s cannot have both a halo and a list of points; list halo points as no cell",
                config_label(domain).text);
}

ekman_status registry_set_halo(struct grid_registry *registry, struct config_node *domain,
                               const int widths[4])
{
    for (int side = 0; side < 4; side++) {
        if (widths[side] < 0) {
            return FAIL(&registry->runtime->fault, EKMAN_ERROR_ARGUMENT,
                        "the halo of %s cannot be %d cells wide", config_label(domain).text,
                        widths[side]);
        }
    }
    struct domain_overrides *overrides;
    TRY(find_or_add_overrides(registry, domain, &overrides));
    if (overrides->points != NULL) {
        return reject_both(registry, domain);
    }
    overrides->has_halo = true;
    memcpy(overrides->halo, widths, sizeof overrides->halo);
    return EKMAN_OK;
}

ekman_status registry_set_points(struct grid_registry *registry, struct config_node *domain,
                                 int64_t count, const int64_t *positions)
{
    if (count < 0 || count > INT32_MAX || (count > 0 && positions == NULL)) {
        return FAIL(&registry->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the points of %s are null, or their count is not from 0 to 2^31 - 1",
                    config_label(domain).text);
    }
    struct domain_overrides *overrides;
    TRY(find_or_add_overrides(registry, domain, &overrides));
    if (overrides->has_halo) {
        return reject_both(registry, domain);
    }
    overrides->point_count = count;
    return DUPLICATE(registry->memory, overrides->points, positions, count);
}

static ekman_status list_need(struct grid_registry *registry, struct config_place place,
                              const char *need)
{
    for (size_t i = 0; i < registry->left_to_files.count; i++) {
        const struct config_place left_to_files = registry->left_to_files.items[i];
        if (left_to_files.file == place.file && left_to_files.line == place.line) {
            return EKMAN_OK;
        }
    }
    for (size_t i = 0; i < registry->need_texts.count; i++) {
        if (strcmp(registry->need_texts.items[i], need) == 0) {
            return EKMAN_OK;
        }
    }
    TRY(LIST_ADD(registry->memory, registry->need_texts, need));
    if (place.file == NULL) {
        return LIST_ADD(registry->memory, registry->needs, need);
    }
    return text_add_line(registry->memory, &registry->needs, "%s:%d: %s", place.file, place.line,
                         need);
}

ekman_status registry_need(struct grid_registry *registry, struct config_place place,
                           const char *format, ...)
{
    char *need = NULL;
    TRY(text_append(registry->memory, &need, "the model must "));
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(registry->memory, &need, format, arguments);
    va_end(arguments);
    TRY(status);
    if (!registry->lenient) {
        return CONFIG_FAIL(registry->context, place, "%s", need);
    }
    return list_need(registry, place, need);
}

ekman_status registry_list_needs(const struct grid_registry *registry, struct arena *arena,
                                 word_list *needs)
{
    for (size_t i = 0; i < registry->needs.count; i++) {
        TRY(LIST_ADD(arena, *needs, registry->needs.items[i]));
    }
    return EKMAN_OK;
}

ekman_status registry_add_context(const struct grid_registry *registry,
                                  const struct config_node *node, ekman_status status)
{
    struct fault *fault = &registry->runtime->fault;
    (void)fault_add_context(fault, status, config_label(node).text);
    return fault->place_length > 0 ? status : config_add_context(node->config, node->place, status);
}
