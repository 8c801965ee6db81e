/* Finds, lists and adds the elements of the tree. */
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "config/store.h"

struct config_label config_label(const struct config_node *node)
{
    const struct config_element_name element = config_element_name(node->element);
    const char *reference = node->element.kind->reference;
    const struct config_value *name = config_own_value(node, "name");
    if (name == NULL && reference != NULL) {
        name = config_own_value(node, node->is_group ? "group_ref" : reference);
    }
    const char *title = node->id != NULL ? node->id : name != NULL ? name->text : NULL;
    if (title == NULL && node->original != NULL) {
        return config_label(node->original);
    }

    struct config_label label;
    if (title == NULL || strcmp(title, element.text) == 0) {
        (void)snprintf(label.text, sizeof label.text, "%s", element.text);
    } else {
        (void)snprintf(label.text, sizeof label.text, "%s '%.150s'", element.text, title);
    }
    return label;
}

/* Whether each parent has exactly one. Such an element has its name as its id. */
static bool is_single(struct config_element element)
{
    return element.form == CONFIG_DEFINITION || element.kind->is_single;
}

static bool is_context(struct config_element element)
{
    return strcmp(element.kind->name, "context") == 0;
}

struct config_node *config_find(const struct config_node *context, const char *element,
                                const char *id)
{
    const struct config_element wanted = config_element_named(element);
    if (wanted.kind == NULL) {
        return NULL;
    }
    if (is_context(wanted)) {
        return id == NULL ? context->context
                          : config_look_up(context->config->simulation, wanted, id);
    }
    id = is_single(wanted) ? element : id;
    return id != NULL ? config_look_up(context->context, wanted, id) : NULL;
}

/* Steps through all the elements of the table, starting from a zeroed struct. */
static bool next_element(struct config_element *element)
{
    if (element->kind == NULL) {
        element->kind = CONFIG_KINDS;
    } else if (element->kind->has_groups && element->form != CONFIG_DEFINITION) {
        element->form++;
    } else {
        *element = (struct config_element){element->kind + 1, CONFIG_PLAIN};
    }
    return element->kind->name != NULL;
}

static ekman_status reject_unknown(const struct config_node *node, const char *name,
                                   struct config_place place)
{
    /* The elements that are allowed here are offered first, so that they win a tie. */
    struct guess guess = {.word = name};
    struct config_element_name best;
    for (int pass = 0; pass < 2; pass++) {
        for (struct config_element each = {0}; next_element(&each);) {
            const struct config_element_name offered = config_element_name(each);
            if (pass == 1 || config_may_hold(node->element, each)) {
                text_offer(&guess, offered.text);
            }
            if (guess.best == offered.text) {
                best = offered;
                guess.best = best.text;
            }
        }
    }
    return CONFIG_FAIL(node, place, "there is no element <%.80s>%s", name, text_hint(&guess));
}

static ekman_status reject_misplaced(const struct config_node *parent, struct config_element child,
                                     struct config_place place)
{
    char *parents = NULL;
    for (struct config_element each = {0}; next_element(&each);) {
        if (each.kind->support != CONFIG_UNSUPPORTED && config_may_hold(each, child)) {
            TRY(text_append(parent->config->arena, &parents, "%s<%s>",
                            parents != NULL ? " or " : "in ", config_element_name(each).text));
        }
    }
    return CONFIG_FAIL(parent, place, "<%s> is not allowed in <%s>; it belongs %s",
                       config_element_name(child).text, config_element_name(parent->element).text,
                       parents != NULL ? parents : "elsewhere");
}

ekman_status config_require(const struct config_node *context, const char *element, const char *id,
                            struct config_place place, struct config_node **node)
{
    *node = config_find(context, element, id);
    if (*node != NULL) {
        return EKMAN_OK;
    }
    const struct config_element wanted = config_element_named(element);
    if (wanted.kind == NULL) {
        return reject_unknown(context, element, place);
    }
    if (id == NULL) {
        return CONFIG_FAIL(context, place, "a %s can only be found by its id", element);
    }

    struct guess guess = {.word = id};
    const config_nodes nodes = context->config->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        const struct config_node *each = nodes.items[i];
        if (each->id != NULL && each->element.kind == wanted.kind &&
            each->is_group == (wanted.form != CONFIG_PLAIN) &&
            (each->context == context->context || is_context(wanted))) {
            text_offer(&guess, each->id);
        }
    }
    return CONFIG_FAIL(context, place, "there is no %s with the id '%.150s'%s", element, id,
                       text_hint(&guess));
}

static bool includes(const config_nodes *nodes, size_t first, const struct config_node *node)
{
    for (size_t i = first; i < nodes->count; i++) {
        if (nodes->items[i] == node) {
            return true;
        }
    }
    return false;
}

/* Appends each element once, though several groups may list it. */
static ekman_status list_from(struct arena *arena, const struct config_node *parent,
                              const char *kind, size_t first, config_nodes *nodes)
{
    for (size_t i = 0; i < parent->children.count; i++) {
        struct config_node *child = parent->children.items[i];
        if (strcmp(child->kind, kind) != 0) {
            continue;
        }
        const bool is_shared = child->parents.count > 1 || parent->path_count > 1;
        if (child->is_group) {
            TRY(list_from(arena, child, kind, first, nodes));
        } else if (!is_shared || !includes(nodes, first, child)) {
            TRY(LIST_ADD(arena, *nodes, child));
        }
    }
    return EKMAN_OK;
}

ekman_status config_list(struct arena *arena, const struct config_node *parent, const char *kind,
                         config_nodes *nodes)
{
    return list_from(arena, parent, kind, nodes->count, nodes);
}

static bool is_in_group(const struct config_node *node, const struct config_node *group)
{
    bool found = node == group;
    for (size_t i = 0; !found && node->is_group && i < node->parents.count; i++) {
        found = is_in_group(node->parents.items[i], group);
    }
    return found;
}

static bool is_in_definition(const struct config_node *node)
{
    while (node->is_group && node->element.form != CONFIG_DEFINITION) {
        node = node->parent;
    }
    return node->is_group;
}

/* Inheritance and listing follow every path through shared groups, so paths are counted and
 * limited. A path ends at a parent that is not a group, so such parents count as one together. */
static ekman_status add_paths(struct config_node *group, int path_count, int depth,
                              struct config_place place)
{
    group->path_count += path_count;
    group->depth = MAX(group->depth, depth);
    if (group->depth > CONFIG_MAX_DEPTH || group->path_count > CONFIG_MAX_PATHS) {
        config_record(group->config, place, EKMAN_ERROR_LIMIT,
                      "%s is nested more than %d deep, or is in groups in more than %d ways",
                      config_label(group).text, CONFIG_MAX_DEPTH, CONFIG_MAX_PATHS);
        return EKMAN_ERROR_LIMIT;
    }
    for (size_t i = 0; i < group->children.count; i++) {
        if (group->children.items[i]->is_group) {
            TRY(add_paths(group->children.items[i], path_count, depth + 1, place));
        }
    }
    return EKMAN_OK;
}

static ekman_status attach(struct config_node *parent, struct config_node *child,
                           struct config_place place)
{
    if (child->parents.count < parent->children.count ? includes(&child->parents, 0, parent)
                                                      : includes(&parent->children, 0, child)) {
        return EKMAN_OK;
    }
    if (child->is_group) {
        if (is_in_group(parent, child)) {
            return CONFIG_FAIL(child, place, "%s would contain itself", config_label(child).text);
        }
        const int path_count = parent->is_group ? parent->path_count : child->path_count == 0;
        TRY(add_paths(child, path_count, parent->depth + 1, place));
    }

    struct arena *arena = parent->config->arena;
    TRY(LIST_ADD(arena, parent->children, child));
    TRY(LIST_ADD(arena, child->parents, parent));

    struct config_node **parents = child->parents.items;
    for (size_t i = child->parents.count - 1;
         i > 0 && is_in_definition(parent) && !is_in_definition(parents[i - 1]); i--) {
        parents[i] = parents[i - 1];
        parents[i - 1] = parent;
    }
    child->parent = parents[0];
    return EKMAN_OK;
}

/* Gives a new context its calendar and its definitions. */
static ekman_status add_singles(struct config_node *context)
{
    for (struct config_element each = {0}; next_element(&each);) {
        if (config_may_hold(context->element, each)) {
            struct config_node *single;
            TRY(config_add(context, config_element_name(each).text, NULL, context->place, &single));
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a success sets it */
            single->is_implied = true;
        }
    }
    return EKMAN_OK;
}

ekman_status config_add(struct config_node *parent, const char *element, const char *id,
                        struct config_place place, struct config_node **child)
{
    const struct config_element added = config_element_named(element);
    if (added.kind == NULL) {
        return reject_unknown(parent, element, place);
    }
    if (!config_may_hold(parent->element, added)) {
        return reject_misplaced(parent, added, place);
    }
    id = is_single(added) ? element : id != NULL && *id != '\0' ? id : NULL;
    if (id == NULL && is_context(added)) {
        return CONFIG_FAIL(parent, place, "a context needs an id");
    }

    *child = id != NULL ? config_look_up(parent->context, added, id) : NULL;
    if (*child == NULL) {
        TRY(config_create_node(parent->context, added, id, place, child));
        if (is_context(added)) {
            TRY(add_singles(*child));
        }
    } else if ((*child)->is_implied) {
        (*child)->is_implied = false;
        (*child)->place = place;
    }
    return attach(parent, *child, place);
}

ekman_status config_create_context(struct arena *arena, const char *id,
                                   struct config_node **context)
{
    struct config *config;
    TRY(config_create(arena, &config));
    return config_add(config->simulation, "context", id, (struct config_place){0}, context);
}
