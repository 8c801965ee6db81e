/* Filling a struct coupling from the attributes of a <coupling>. */
#include "couple/coupling_read.h"

#include <string.h>

#include "config/remap_attributes.h"

/* An end's further fields may name its context again. `text` may be null. */
static const char *without_context(const struct coupling_end *end, const char *text)
{
    const size_t length = strlen(end->context);
    const bool names_it =
        text != NULL && strncmp(text, end->context, length) == 0 && text[length] == ':';
    return names_it ? text + length + 1 : text;
}

/* Splits a copy of "context:rest". `*rest` is null unless the text has both parts. */
static ekman_status split_context(struct arena *arena, const char *text, const char **context,
                                  const char **rest)
{
    char *copy = NULL;
    TRY(text_append(arena, &copy, "%s", text != NULL ? text : ""));
    char *colon = strchr(copy, ':');
    *rest = NULL;
    if (colon != NULL) {
        *colon = '\0';
        *context = text_trim(copy);
        const char *after = text_trim(colon + 1);
        *rest = (*context)[0] != '\0' && after[0] != '\0' ? after : NULL;
    }
    return EKMAN_OK;
}

static ekman_status read_end(struct arena *arena, const struct config_node *node,
                             const char *attribute, const char *directions,
                             struct coupling_end *end)
{
    const char *listed;
    word_list fields = {0};
    end->name = config_text(node, attribute);
    end->directions = config_directions(config_get(node, directions));
    TRY(split_context(arena, end->name, &end->context, &listed));
    TRY(text_split(arena, listed, ",", &fields));
    if (listed == NULL || fields.count < 1 || fields.count > COUPLING_MAX_COMPONENTS) {
        return CONFIG_FAIL(node, config_place_of(node, attribute),
                           "a coupling needs %s=\"context:field\", or \"context:u,v\" for a vector",
                           attribute);
    }
    for (size_t i = 0; i < fields.count; i++) {
        end->fields[i] = without_context(end, text_trim((char *)fields.items[i]));
    }
    return EKMAN_OK;
}

static ekman_status read_coverage(struct arena *arena, const struct config_node *node,
                                  struct coupling_end *ends)
{
    word_list entries = {0};
    TRY(text_split(arena, config_text(node, "coverage"), ",", &entries));
    for (size_t i = 0; i < entries.count; i++) {
        const char *context = NULL;
        const char *field;
        TRY(split_context(arena, entries.items[i], &context, &field));
        struct coupling_end *end = NULL;
        for (int side = SENDER; side < SIDES && field != NULL; side++) {
            if (ends[side].coverage == NULL && strcmp(ends[side].context, context) == 0) {
                end = &ends[side];
            }
        }
        if (end == NULL) {
            return CONFIG_FAIL(node, config_place_of(node, "coverage"),
                               "coverage names one field of '%s' or '%s' or both, as in "
                               "\"%s:sea_fraction\", not '%s'",
                               ends[SENDER].context, ends[RECEIVER].context, ends[RECEIVER].context,
                               entries.items[i]);
        }
        end->coverage = field;
    }
    return EKMAN_OK;
}

static struct duration read_duration(const struct config_node *node, const char *attribute)
{
    const struct config_value *value = config_get(node, attribute);
    return value != NULL ? value->duration : (struct duration){0};
}

static ekman_status read_coupling(struct arena *arena, const struct config_node *node,
                                  struct coupling *coupling)
{
    *coupling = (struct coupling){.place = node->place,
                                  .period = read_duration(node, "period"),
                                  .lag = read_duration(node, "lag"),
                                  .operation = timing_operation(node, OPERATION_AVERAGE),
                                  .budget = config_is(node, "budget", "correct") ? BUDGET_CORRECT
                                            : config_is(node, "budget", "log")   ? BUDGET_LOG
                                                                                 : BUDGET_NONE};

    /* budget="none" turns off a budget that is inherited together with its budget_over. */
    coupling->budget_over_all =
        config_is(node, "budget_over", "all") && !config_is(node, "budget", "none");
    TRY(read_end(arena, node, "from", "from_directions", &coupling->ends[SENDER]));
    TRY(read_end(arena, node, "to", "to_directions", &coupling->ends[RECEIVER]));
    coupling->fraction = without_context(&coupling->ends[SENDER], config_text(node, "fraction"));
    TRY(read_coverage(arena, node, coupling->ends));
    return config_remap_options(node, &coupling->remap);
}

ekman_status coupling_read_all(struct arena *arena, const struct config *config,
                               coupling_list *couplings)
{
    const config_nodes *nodes = config_couplings(config);
    for (size_t i = 0; i < nodes->count; i++) {
        if (config_flag(nodes->items[i], "enabled", true)) {
            struct coupling coupling;
            TRY(config_validate(nodes->items[i]));
            TRY(read_coupling(arena, nodes->items[i], &coupling));
            TRY(coupling_add(arena, couplings, &coupling));
        }
    }
    return EKMAN_OK;
}
