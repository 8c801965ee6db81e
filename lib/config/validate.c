/* Closes a context, and checks the elements that its outputs use. */
#include <string.h>

#include "config/store.h"

static ekman_status close_node(struct config_node *node, int depth);

static ekman_status refer_to_fields(struct config_node *group, const struct config_node *named)
{
    const struct config_place place = config_place_of(group, "group_ref");
    config_nodes fields = {0};
    TRY(config_list(group->config->arena, named, "field", &fields));

    for (size_t i = 0; i < fields.count; i++) {
        struct config_node *field;
        TRY(config_add(group, "field", NULL, place, &field));
        TRY(config_set(field, "field_ref", fields.items[i]->id, place));
        field->original = fields.items[i];
    }
    arena_free(fields.items);
    return EKMAN_OK;
}

static ekman_status follow_group_ref(struct config_node *group, const char *id, int depth)
{
    struct config_node *named = config_find(group->context, "field_group", id);
    if (named == NULL || named->state == CONFIG_CLOSING || depth > CONFIG_MAX_DEPTH) {
        group->broken = group;
        return EKMAN_OK;
    }
    TRY(close_node(named, depth + 1));
    if (named->broken != NULL) {
        group->broken = named->broken;
        return EKMAN_OK;
    }
    return refer_to_fields(group, named);
}

static bool is_field_group(const struct config_node *node)
{
    return node->is_group && strcmp(node->kind, "field") == 0;
}

/* Expands each `group_ref` in a node, after those in the groups that it refers to. */
static ekman_status close_node(struct config_node *node, int depth)
{
    if (node->state != CONFIG_OPEN) {
        return EKMAN_OK;
    }
    node->state = CONFIG_CLOSING;

    for (size_t i = 0; i < node->children.count; i++) {
        struct config_node *child = node->children.items[i];
        if (is_field_group(child)) {
            TRY(close_node(child, depth + 1));
            if (node->broken == NULL && config_flag(child, "enabled", true)) {
                node->broken = child->state == CONFIG_CLOSING ? child : child->broken;
            }
        }
    }

    const char *id = is_field_group(node) ? config_text(node, "group_ref") : NULL;
    if (id != NULL) {
        TRY(follow_group_ref(node, id, depth));
    }
    node->state = CONFIG_CLOSED;
    return EKMAN_OK;
}

ekman_status config_close(struct config_node *context)
{
    TRY(config_validate(config_find(context, "calendar", NULL)));
    TRY(config_validate(context));

    const config_nodes *nodes = &context->config->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        struct config_node *node = nodes->items[i];
        if (node->context != context) {
            continue;
        }
        TRY(close_node(node, 0));

        /* No output refers to a coupler, so nothing else would reject one. */
        const bool is_coupler = text_is_one_of(node->kind, "coupler_in coupler_out");
        if (is_coupler && !node->is_group && config_flag(node, "enabled", true)) {
            TRY(config_validate(node));
        }
    }
    return EKMAN_OK;
}

static ekman_status reject_group_ref(const struct config_node *group)
{
    const struct config_value *id = config_get(group, "group_ref");
    if (id == NULL) {
        return CONFIG_FAIL(group, group->place, "a group_ref in %s leads back to it",
                           config_label(group).text);
    }
    struct config_node *named;
    TRY(config_require(group->context, "field_group", id->text, id->place, &named));
    return CONFIG_FAIL(group, id->place,
                       "group_ref=\"%.150s\" leads back to itself, or through more than %d groups",
                       id->text, CONFIG_MAX_DEPTH);
}

/* The last node of `chain` refers to the first. */
static ekman_status reject_cycle(const struct config_node *const *chain, int length)
{
    const struct config_node *last = chain[length - 1];
    char *ids = NULL;
    for (int i = 0; i < length && (ids == NULL || strlen(ids) < FAULT_MESSAGE_SIZE); i++) {
        if (chain[i]->id != NULL) {
            TRY(text_append(last->config->arena, &ids, "%s -> ", chain[i]->id));
        }
    }
    const char *reference = last->element.kind->reference;
    return CONFIG_FAIL(last, config_place_of(last, reference), "%s runs in a cycle: %s%s",
                       reference, ids, chain[0]->id);
}

static ekman_status check_references(const struct config_node *node)
{
    const char *reference = node->element.kind->reference;
    const struct config_node *chain[CONFIG_MAX_REFERENCES + 1];
    for (int length = 0; length <= CONFIG_MAX_REFERENCES; length++) {
        for (int i = 0; i < length; i++) {
            if (chain[i] == node && node->id != NULL) {
                return reject_cycle(chain + i, length - i);
            }
        }
        chain[length] = node;

        struct config_node *next = config_referent(node);
        if (next == NULL) {
            const struct config_value *id = config_get(node, reference);
            return id == NULL
                       ? EKMAN_OK
                       : config_require(node->context, node->kind, id->text, id->place, &next);
        }
        node = next;
    }
    config_record(node->config, chain[0]->place, EKMAN_ERROR_LIMIT,
                  "%s starts a chain of more than %d references", config_label(chain[0]).text,
                  CONFIG_MAX_REFERENCES);
    return EKMAN_ERROR_LIMIT;
}

static ekman_status check_supported(const struct config_node *node,
                                    const struct config_attribute *row)
{
    const bool is_unsupported = row->support == CONFIG_UNSUPPORTED;
    const struct config_value *value =
        is_unsupported || row->unsupported_choices != NULL ? config_get(node, row->name) : NULL;
    if (value == NULL) {
        return EKMAN_OK;
    }
    if (!is_unsupported) {
        return text_is_one_of(value->text, row->unsupported_choices)
                   ? CONFIG_FAIL(node, value->place, "Ekman does not support %s=\"%s\" on %s",
                                 row->name, value->text, config_label(node).text)
                   : EKMAN_OK;
    }

    /* A switch that is false has no effect, and neither does a mask that is true. */
    const bool is_switch = row->type == CONFIG_BOOLEAN && row->rank == 0;
    if (is_switch && (value->numbers[0] != 0) == (strcmp(row->name, "mask") == 0)) {
        return EKMAN_OK;
    }
    return CONFIG_FAIL(node, value->place, "Ekman does not support the attribute %s on %s",
                       row->name, config_label(node).text);
}

ekman_status config_validate(const struct config_node *node)
{
    const struct config_kind *kind = node->element.kind;
    if (kind->support == CONFIG_UNSUPPORTED) {
        return CONFIG_FAIL(node, node->place, "Ekman does not support <%s>", kind->name);
    }
    if (node->broken != NULL) {
        TRY(reject_group_ref(node->broken));
    }
    if (kind->reference != NULL) {
        TRY(check_references(node));
    }

    for (const struct config_attribute *row = kind->attributes; row->name != NULL; row++) {
        TRY(check_supported(node, row));
    }
    for (size_t i = 0; i < node->children.count; i++) {
        if (node->children.items[i]->element.kind->is_transformation) {
            TRY(config_validate(node->children.items[i]));
        }
    }
    return EKMAN_OK;
}
