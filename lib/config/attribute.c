/* Setting attributes, and reading them through groups and references. */
#include <string.h>

#include "config/store.h"
#include "config/value.h"

/* Values are large and nodes are many, so a node's list grows by little. */
enum {
    VALUES_ADDED_AT_ONCE = 4
};

/* Returns the calendar's name for an attribute that XIOS 1 had on the context, or else null. */
static const char *calendar_alias(const struct config_node *node, const char *name)
{
    if (node != node->context ||
        !text_is_one_of(name, "calendar_type start_date time_origin timestep")) {
        return NULL;
    }
    return strcmp(name, "calendar_type") == 0 ? "type" : name;
}

ekman_status config_check_name(const struct config_node *node, const char *name,
                               struct config_place place)
{
    const struct config_kind *kind = node->element.kind;
    if (config_attribute_named(kind, name) != NULL) {
        return EKMAN_OK;
    }

    struct guess guess = {.word = name};
    for (const struct config_attribute *row = kind->attributes; row->name != NULL; row++) {
        text_offer(&guess, row->name);
    }
    if (place.file != NULL) {
        text_offer(&guess, "id");
        text_offer(&guess, "src");
    }
    return CONFIG_FAIL(node, place, "<%s> has no attribute '%.80s'%s",
                       config_element_name(node->element).text, name, text_hint(&guess));
}

/* Finds the row of an attribute, and the node that stores its value. */
static ekman_status locate(const struct config_node *node, const char *name,
                           struct config_place place, struct config_node **owner,
                           const struct config_attribute **row)
{
    TRY(config_check_name(node, name, place));
    const char *alias = calendar_alias(node, name);
    *owner = alias != NULL ? config_find(node, "calendar", NULL)
                           : node->config->nodes.items[node->number];
    *row = config_attribute_named((*owner)->element.kind, alias != NULL ? alias : name);
    return EKMAN_OK;
}

static void unset(struct config_node *node, const char *name)
{
    struct config_value *value = config_own_value(node, name);
    if (value != NULL) {
        /* Only a model's arrays are large enough to be worth freeing early. */
        arena_free(value->text == NULL ? (void *)value->numbers : NULL);
        *value = node->values.items[--node->values.count];
    }
}

static ekman_status store_value(struct config_node *node, struct config_value value)
{
    if (!node->is_group && strcmp(value.name, "group_ref") == 0) {
        return CONFIG_FAIL(node, value.place, "group_ref belongs on a <%s_group>, not on a <%s>",
                           node->kind, node->kind);
    }
    unset(node, value.name);

    if (node->values.count == node->values.capacity) {
        struct config_value *items;
        TRY(ALLOCATE(node->config->arena, items, node->values.count + VALUES_ADDED_AT_ONCE));
        for (size_t i = 0; i < node->values.count; i++) {
            items[i] = node->values.items[i];
        }
        arena_free(node->values.items);
        node->values.items = items;
        node->values.capacity += VALUES_ADDED_AT_ONCE;
    }
    node->values.items[node->values.count++] = value;
    return EKMAN_OK;
}

ekman_status config_set(struct config_node *node, const char *name, const char *text,
                        struct config_place place)
{
    const struct config_attribute *row;
    TRY(locate(node, name, place, &node, &row));
    if (text == NULL) {
        unset(node, row->name);
        return EKMAN_OK;
    }

    struct config_value value;
    TRY(config_add_context(node->config, place,
                           config_value_parse(node->config->arena, row, text, &value)));
    value.place = place;
    return store_value(node, value);
}

ekman_status config_set_numbers(struct config_node *node, const char *name, int rank,
                                const int64_t *shape, const double *numbers)
{
    const struct config_attribute *row;
    TRY(locate(node, name, (struct config_place){0}, &node, &row));

    struct config_value value;
    TRY(config_value_of_numbers(node->config->arena, row, rank, shape, numbers, &value));
    return store_value(node, value);
}

/* Returns the node's own value, or else that of its groups. It may be a reset. */
static const struct config_value *inherited_value(const struct config_node *node, const char *name)
{
    const struct config_value *value = config_own_value(node, name);
    for (size_t i = 0; value == NULL && i < node->parents.count; i++) {
        if (node->parents.items[i]->is_group) {
            value = inherited_value(node->parents.items[i], name);
        }
    }
    return value;
}

struct config_node *config_referent(const struct config_node *node)
{
    const char *reference = node->element.kind->reference;
    if (reference == NULL || node->original != NULL) {
        return node->original;
    }
    const struct config_value *id = inherited_value(node, reference);
    if (id == NULL || id->is_reset) {
        return NULL;
    }
    return config_look_up(node->context, (struct config_element){.kind = node->element.kind},
                          id->text);
}

static const struct config_value *get(const struct config_node *node, const char *name,
                                      enum config_reach reach)
{
    struct config_node *owner;
    const struct config_attribute *row;
    if (locate(node, name, (struct config_place){0}, &owner, &row) != EKMAN_OK) {
        return NULL;
    }

    const struct config_value *value = row->reach == CONFIG_OWN ? config_own_value(owner, row->name)
                                                                : inherited_value(owner, row->name);
    if (reach == CONFIG_FAR && row->reach == CONFIG_FAR) {
        /* The limit also ends a cycle, which config_validate reports. */
        for (int i = 0; value == NULL && i < CONFIG_MAX_REFERENCES; i++) {
            owner = config_referent(owner);
            if (owner == NULL) {
                break;
            }
            value = inherited_value(owner, row->name);
        }
    }
    return value != NULL && !value->is_reset ? value : NULL;
}

const struct config_value *config_get(const struct config_node *node, const char *name)
{
    return get(node, name, CONFIG_FAR);
}

const struct config_value *config_get_near(const struct config_node *node, const char *name)
{
    return get(node, name, CONFIG_NEAR);
}

const char *config_text(const struct config_node *node, const char *name)
{
    const struct config_value *value = config_get(node, name);
    return value != NULL ? value->text : NULL;
}

/* Returns null unless the attribute is set and has a number. */
static const double *first_number(const struct config_node *node, const char *name)
{
    const struct config_value *value = config_get(node, name);
    return value != NULL && value->count > 0 ? value->numbers : NULL;
}

double config_number(const struct config_node *node, const char *name, double otherwise)
{
    const double *number = first_number(node, name);
    return number != NULL ? *number : otherwise;
}

int64_t config_integer(const struct config_node *node, const char *name, int64_t otherwise)
{
    const double *number = first_number(node, name);
    return number != NULL ? (int64_t)*number : otherwise;
}

bool config_flag(const struct config_node *node, const char *name, bool otherwise)
{
    const double *number = first_number(node, name);
    return number != NULL ? *number != 0 : otherwise;
}

bool config_is(const struct config_node *node, const char *name, const char *choices)
{
    return text_is_one_of(config_text(node, name), choices);
}

struct config_place config_place_of(const struct config_node *node, const char *name)
{
    const struct config_value *value = config_get(node, name);
    return value != NULL ? value->place : node->place;
}

/* As in XIOS, a float is not rounded to single precision before it is written. */
ekman_status config_variable_number(const struct config_node *variable, double *number)
{
    const struct config_label label = config_label(variable);
    const struct config_value *value = config_get(variable, "value");
    if (value == NULL) {
        return CONFIG_FAIL(variable, variable->place, "%s has no value", label.text);
    }

    struct config_attribute row = {.name = label.text, .type = CONFIG_NUMBER, .may_be_nan = true};
    if (config_is(variable, "type", "bool")) {
        row.type = CONFIG_BOOLEAN;
    } else if (config_is(variable, "type", "int int16 int32 int64")) {
        row.type = CONFIG_INTEGER;
        row.max = config_is(variable, "type", "int16") ? INT16_MAX : INT32_MAX;
        row.min = -row.max - 1;
        row.max *= !config_is(variable, "type", "int64");
    }

    struct arena *scratch;
    struct config_value parsed;
    TRY(arena_create(variable->config->arena, &scratch));
    const ekman_status status = config_value_parse(scratch, &row, value->text, &parsed);
    *number = status == EKMAN_OK ? parsed.numbers[0] : 0;
    arena_destroy(scratch);
    return config_add_context(variable->config, value->place, status);
}
