/* The atlas: what a model tells it, what it still needs, and the order in which it is bound. */
#include "flow/element/registry.h"

#include <string.h>

ekman_status atlas_create(ekman_runtime *runtime, struct arena *owner, struct config_node *context,
                          struct atlas **atlas)
{
    TRY(ALLOCATE(owner, *atlas, 1));
    **atlas = (struct atlas){.runtime = runtime, .memory = owner, .context = context};
    return EKMAN_OK;
}

void atlas_expect_model(struct atlas *atlas)
{
    atlas->lenient = true;
}

const struct supplement *atlas_supplement(const struct atlas *atlas,
                                          const struct config_node *domain)
{
    for (size_t i = 0; i < atlas->supplements.count; i++) {
        if (atlas->supplements.items[i].domain == domain) {
            return &atlas->supplements.items[i];
        }
    }
    return NULL;
}

static ekman_status open_supplement(struct atlas *atlas, const struct config_node *domain,
                                    struct supplement **supplement)
{
    const struct supplement *known = atlas_supplement(atlas, domain);
    const size_t at =
        known != NULL ? (size_t)(known - atlas->supplements.items) : atlas->supplements.count;
    if (known == NULL) {
        TRY(LIST_ADD(atlas->memory, atlas->supplements, (struct supplement){.domain = domain}));
    }
    *supplement = &atlas->supplements.items[at];
    return EKMAN_OK;
}

ekman_status atlas_set_grid(struct atlas *atlas, struct config_node *domain, const ekman_grid *grid)
{
    if (grid == NULL || grid->runtime != atlas->runtime) {
        return FAIL(&atlas->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the grid for %s is null, or was not made on the context's runtime",
                    config_label(domain).text);
    }
    struct supplement *supplement;
    TRY(open_supplement(atlas, domain, &supplement));
    TRY(arena_keep(atlas->memory, grid->memory));
    supplement->grid = grid;
    return EKMAN_OK;
}

ekman_status atlas_lend_coordinates(struct atlas *atlas, struct config_node *domain,
                                    const ekman_grid *grid)
{
    struct supplement *supplement;
    TRY(open_supplement(atlas, domain, &supplement));
    supplement->lender = grid;
    return arena_keep(atlas->memory, grid->memory);
}

ekman_status atlas_promise(struct atlas *atlas, const struct config_node *element)
{
    return LIST_ADD(atlas->memory, atlas->promised, element->place);
}

static ekman_status refuse_both(struct atlas *atlas, const struct config_node *domain)
{
    return FAIL(&atlas->runtime->fault, EKMAN_ERROR_ARGUMENT,
                "%s cannot have both a halo and a list of points; list halo points as no cell",
                config_label(domain).text);
}

ekman_status atlas_set_halo(struct atlas *atlas, struct config_node *domain, const int widths[4])
{
    for (int side = 0; side < 4; side++) {
        if (widths[side] < 0) {
            return FAIL(&atlas->runtime->fault, EKMAN_ERROR_ARGUMENT,
                        "the halo of %s cannot be %d cells wide", config_label(domain).text,
                        widths[side]);
        }
    }
    struct supplement *supplement;
    TRY(open_supplement(atlas, domain, &supplement));
    TRY(supplement->points != NULL ? refuse_both(atlas, domain) : EKMAN_OK);
    supplement->has_halo = true;
    memcpy(supplement->halo, widths, sizeof supplement->halo);
    return EKMAN_OK;
}

ekman_status atlas_set_points(struct atlas *atlas, struct config_node *domain, int64_t count,
                              const int64_t *positions)
{
    if (count < 0 || count > INT32_MAX || (count > 0 && positions == NULL)) {
        return FAIL(&atlas->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the points of %s are null, or their count is not from 0 to 2^31 - 1",
                    config_label(domain).text);
    }
    struct supplement *supplement;
    TRY(open_supplement(atlas, domain, &supplement));
    TRY(supplement->has_halo ? refuse_both(atlas, domain) : EKMAN_OK);
    supplement->point_count = count;
    return DUPLICATE(atlas->memory, supplement->points, positions, count);
}

static ekman_status list_need(struct atlas *atlas, struct config_place place, const char *need)
{
    for (size_t i = 0; i < atlas->promised.count; i++) {
        const struct config_place promised = atlas->promised.items[i];
        if (promised.file == place.file && promised.line == place.line) {
            return EKMAN_OK;
        }
    }
    for (size_t i = 0; i < atlas->bare_needs.count; i++) {
        if (strcmp(atlas->bare_needs.items[i], need) == 0) {
            return EKMAN_OK;
        }
    }
    char *line = NULL;
    TRY(place.file != NULL ? text_append(atlas->memory, &line, "%s:%d: ", place.file, place.line)
                           : EKMAN_OK);
    TRY(text_append(atlas->memory, &line, "%s", need));
    TRY(LIST_ADD(atlas->memory, atlas->bare_needs, need));
    return LIST_ADD(atlas->memory, atlas->needs, line);
}

ekman_status atlas_need(struct atlas *atlas, struct config_place place, const char *format, ...)
{
    char *need = NULL;
    TRY(text_append(atlas->memory, &need, "the model must "));
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(atlas->memory, &need, format, arguments);
    va_end(arguments);
    TRY(status);
    if (!atlas->lenient) {
        return CONFIG_FAIL(atlas->context, place, "%s", need);
    }
    return list_need(atlas, place, need);
}

ekman_status atlas_list_needs(const struct atlas *atlas, struct arena *arena, word_list *needs)
{
    for (size_t i = 0; i < atlas->needs.count; i++) {
        TRY(LIST_ADD(arena, *needs, atlas->needs.items[i]));
    }
    return EKMAN_OK;
}

static bool names_a_line(const char *message)
{
    for (const char *at = strchr(message, ':'); at != NULL; at = strchr(at + 1, ':')) {
        const size_t digits = strspn(at + 1, "0123456789");
        if (digits > 0 && at[1 + digits] == ':') {
            return true;
        }
    }
    return false;
}

ekman_status atlas_blame(const struct atlas *atlas, const struct config_node *node,
                         ekman_status status)
{
    struct fault *fault = &atlas->runtime->fault;
    const struct config_label label = config_label(node);
    if (status == EKMAN_OK ||
        (names_a_line(fault->message) && strstr(fault->message, label.text) != NULL)) {
        return status;
    }
    return config_blame(node->config, node->place, fault_about(fault, status, label.text));
}
