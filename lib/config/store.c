/* Stores the nodes of a configuration: creates them, finds them by id, and copies them. */
#include "config/store.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum {
    FIRST_SLOT_COUNT = 256
};

void config_record(const struct config *config, struct config_place place, ekman_status status,
                   const char *format, ...)
{
    struct fault failure = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);

    (void)fault_add_place(&failure, status, place.file, place.line);
    (void)fault_copy(arena_fault(config->arena), &failure);
}

ekman_status config_add_context(const struct config *config, struct config_place place,
                                ekman_status status)
{
    return fault_add_place(arena_fault(config->arena), status, place.file, place.line);
}

ekman_status config_warn(struct config *config, struct config_place place, const char *format, ...)
{
    char *text = NULL;
    TRY(text_append(config->arena, &text, "%s:%d: ", place.file, place.line));

    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(config->arena, &text, format, arguments);
    va_end(arguments);
    TRY(status);
    return LIST_ADD(config->arena, config->warnings, text);
}

/* A context is its own `context`, but its id belongs to the simulation. */
static const struct config_node *scope_of(const struct config_node *node)
{
    return node->context == node ? node->config->simulation : node->context;
}

/* Returns the slot that holds such a node, or else the empty slot where it belongs. */
static struct config_node **slot_for(const struct config_node *scope, struct config_element element,
                                     const char *id)
{
    const struct config *config = scope->config;
    const bool is_group = element.form != CONFIG_PLAIN;
    for (size_t i = XXH3_64bits_withSeed(id, strlen(id), scope->number);; i++) {
        struct config_node **slot = &config->slots[i & (config->slot_count - 1)];
        const struct config_node *node = *slot;
        if (node == NULL || (node->element.kind == element.kind && node->is_group == is_group &&
                             scope_of(node) == scope && strcmp(node->id, id) == 0)) {
            return slot;
        }
    }
}

struct config_node *config_look_up(const struct config_node *scope, struct config_element element,
                                   const char *id)
{
    return *slot_for(scope, element, id);
}

static void index_node(struct config_node *node)
{
    if (node->id != NULL) {
        *slot_for(scope_of(node), node->element, node->id) = node;
    }
}

static ekman_status grow_slots(struct config *config)
{
    if (2 * config->nodes.count < config->slot_count) {
        return EKMAN_OK;
    }
    const size_t count = config->slot_count > 0 ? 2 * config->slot_count : FIRST_SLOT_COUNT;
    struct config_node **slots;
    TRY(ALLOCATE_ZEROED(config->arena, slots, count));
    arena_free(config->slots);
    config->slots = slots;
    config->slot_count = count;

    for (size_t i = 0; i < config->nodes.count; i++) {
        index_node(config->nodes.items[i]);
    }
    return EKMAN_OK;
}

/* A null scope makes the node its own context. */
static ekman_status create_node(struct config *config, struct config_node *scope,
                                struct config_element element, const char *id,
                                struct config_place place, struct config_node **node)
{
    if (config->nodes.count == CONFIG_MAX_ELEMENTS) {
        config_record(config, place, EKMAN_ERROR_LIMIT, "there are more than %d elements",
                      CONFIG_MAX_ELEMENTS);
        return EKMAN_ERROR_LIMIT;
    }
    TRY(grow_slots(config));
    if (id != NULL) {
        TRY(DUPLICATE(config->arena, id, id, strlen(id) + 1));
    }
    TRY(ALLOCATE(config->arena, *node, 1));
    **node = (struct config_node){.config = config,
                                  .kind = element.kind->name,
                                  .is_group = element.form != CONFIG_PLAIN,
                                  .id = id,
                                  .place = place,
                                  .context = scope != NULL ? scope : *node,
                                  .element = element,
                                  .number = config->nodes.count};

    TRY(LIST_ADD(config->arena, config->nodes, *node));
    index_node(*node);
    return EKMAN_OK;
}

ekman_status config_create(struct arena *arena, struct config **config)
{
    TRY(ALLOCATE_ZEROED(arena, *config, 1));
    (*config)->arena = arena;
    return create_node(*config, NULL, config_element_named("simulation"), NULL,
                       (struct config_place){0}, &(*config)->simulation);
}

ekman_status config_create_node(struct config_node *scope, struct config_element element,
                                const char *id, struct config_place place,
                                struct config_node **node)
{
    struct config *config = scope->config;
    if (strcmp(element.kind->name, "context") != 0) {
        return create_node(config, scope, element, id, place, node);
    }
    TRY(create_node(config, NULL, element, id, place, node));
    return LIST_ADD(config->arena, config->contexts, *node);
}

const config_nodes *config_contexts(const struct config *config)
{
    return &config->contexts;
}

const config_nodes *config_couplings(const struct config *config)
{
    return &config->couplings;
}

const word_list *config_warnings(const struct config *config)
{
    return &config->warnings;
}

/* `copies` has the copy of each node at the number of its original. */
static struct config_node *copy_of(struct config_node *const *copies,
                                   const struct config_node *node)
{
    return node != NULL ? copies[node->number] : NULL;
}

static ekman_status copy_nodes(struct arena *arena, struct config_node *const *copies,
                               config_nodes originals, config_nodes *nodes)
{
    for (size_t i = 0; i < originals.count; i++) {
        TRY(LIST_ADD(arena, *nodes, copy_of(copies, originals.items[i])));
    }
    return EKMAN_OK;
}

static ekman_status copy_contents(struct arena *arena, struct config_node *const *copies,
                                  const struct config_node *node)
{
    struct config_node *copy = copy_of(copies, node);
    copy->parent = copy_of(copies, node->parent);
    copy->depth = node->depth;
    copy->path_count = node->path_count;
    copy->is_implied = node->is_implied;
    copy->state = node->state;
    copy->original = copy_of(copies, node->original);
    copy->broken = copy_of(copies, node->broken);
    TRY(copy_nodes(arena, copies, node->parents, &copy->parents));
    TRY(copy_nodes(arena, copies, node->children, &copy->children));

    copy->values.count = copy->values.capacity = node->values.count;
    return DUPLICATE(arena, copy->values.items, node->values.items, node->values.count);
}

ekman_status config_copy_context(struct arena *arena, const struct config_node *context,
                                 struct config_node **copy)
{
    const config_nodes nodes = context->config->nodes;
    struct config_node **copies;
    struct config *config;
    TRY(ALLOCATE_ZEROED(arena, copies, nodes.count));
    TRY(config_create(arena, &config));
    copies[context->config->simulation->number] = config->simulation;

    for (size_t i = context->number; i < nodes.count; i++) {
        const struct config_node *node = nodes.items[i];
        if (node->context == context) {
            TRY(config_create_node(copy_of(copies, scope_of(node)), node->element, node->id,
                                   node->place, &copies[i]));
        }
    }
    for (size_t i = context->number; i < nodes.count; i++) {
        if (nodes.items[i]->context == context) {
            TRY(copy_contents(arena, copies, nodes.items[i]));
        }
    }

    *copy = copy_of(copies, context);
    arena_free(copies);
    return EKMAN_OK;
}

struct config_value *config_own_value(const struct config_node *node, const char *name)
{
    for (size_t i = 0; i < node->values.count; i++) {
        if (strcmp(node->values.items[i].name, name) == 0) {
            return &node->values.items[i];
        }
    }
    return NULL;
}
