/* Holds the nodes of a configuration: makes them, finds them by id, and copies them. */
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
    char message[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct fault failure = {0};
    (void)fault_add_place(&failure, FAIL(&failure, status, "%s", message), place.file, place.line);
    (void)fault_copy(arena_fault(config->arena), &failure);
}

ekman_status config_add_context(const struct config *config, struct config_place place,
                                ekman_status status)
{
    return fault_add_place(arena_fault(config->arena), status, place.file, place.line);
}

ekman_status config_remark(struct config *config, struct config_place place, const char *format,
                           ...)
{
    char *text = NULL;
    TRY(text_append(config->arena, &text, "%s:%d: ", place.file, place.line));

    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(config->arena, &text, format, arguments);
    va_end(arguments);
    TRY(status);
    return LIST_ADD(config->arena, config->remarks, text);
}

/* A context is its own `context`, but its id belongs to the simulation. */
static const struct config_node *scope_of(const struct config_node *node)
{
    return node->context == node ? node->config->simulation : node->context;
}

/* The slot that holds such a node, or else the empty one that would. */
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

static void enter(struct config_node *node)
{
    if (node->id != NULL) {
        *slot_for(scope_of(node), node->element, node->id) = node;
    }
}

static ekman_status make_room(struct config *config)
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
        enter(config->nodes.items[i]);
    }
    return EKMAN_OK;
}

static ekman_status copy_text(struct arena *arena, const char **text)
{
    return *text == NULL ? EKMAN_OK : DUPLICATE(arena, *text, *text, strlen(*text) + 1);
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
    TRY(make_room(config));
    TRY(copy_text(config->arena, &id));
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
    enter(*node);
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

const word_list *config_remarks(const struct config *config)
{
    return &config->remarks;
}

struct copy_through {
    struct arena *arena;
    struct config_node **copies; /* by the number of the original */
    const char *file;            /* the one that was copied last, which most places share */
    const char *file_copy;
};

static ekman_status copy_place(struct copy_through *copy_through, struct config_place *place)
{
    if (place->file == NULL) {
        return EKMAN_OK;
    }
    if (place->file != copy_through->file) {
        copy_through->file = copy_through->file_copy = place->file;
        TRY(copy_text(copy_through->arena, &copy_through->file_copy));
    }
    place->file = copy_through->file_copy;
    return EKMAN_OK;
}

/* Makes a value that was copied bit by bit own what it points to. */
static ekman_status copy_value(struct copy_through *copy_through, struct config_value *value)
{
    struct arena *arena = copy_through->arena;
    TRY(copy_place(copy_through, &value->place));
    TRY(copy_text(arena, &value->text));
    if (value->numbers != NULL) {
        TRY(DUPLICATE(arena, value->numbers, value->numbers, value->count));
    }

    const word_list words = value->words;
    value->words = (word_list){0};
    for (size_t i = 0; i < words.count; i++) {
        TRY(LIST_ADD(arena, value->words, words.items[i]));
        TRY(copy_text(arena, &value->words.items[i]));
    }
    return EKMAN_OK;
}

static struct config_node *copy_of(const struct copy_through *copy_through,
                                   const struct config_node *node)
{
    return node != NULL ? copy_through->copies[node->number] : NULL;
}

static ekman_status copy_nodes(const struct copy_through *copy_through, config_nodes nodes,
                               config_nodes *copies)
{
    for (size_t i = 0; i < nodes.count; i++) {
        TRY(LIST_ADD(copy_through->arena, *copies, copy_of(copy_through, nodes.items[i])));
    }
    return EKMAN_OK;
}

static ekman_status copy_contents(struct copy_through *copy_through, const struct config_node *node)
{
    struct config_node *copy = copy_of(copy_through, node);
    copy->parent = copy_of(copy_through, node->parent);
    copy->depth = node->depth;
    copy->path_count = node->path_count;
    copy->is_implied = node->is_implied;
    copy->state = node->state;
    copy->original = copy_of(copy_through, node->original);
    copy->broken = copy_of(copy_through, node->broken);
    TRY(copy_place(copy_through, &copy->place));
    TRY(copy_nodes(copy_through, node->parents, &copy->parents));
    TRY(copy_nodes(copy_through, node->children, &copy->children));

    TRY(DUPLICATE(copy_through->arena, copy->values.items, node->values.items, node->values.count));
    copy->values.count = copy->values.capacity = node->values.count;
    for (size_t i = 0; i < copy->values.count; i++) {
        TRY(copy_value(copy_through, &copy->values.items[i]));
    }
    return EKMAN_OK;
}

ekman_status config_copy_context(struct arena *arena, const struct config_node *context,
                                 struct config_node **copy)
{
    const config_nodes nodes = context->config->nodes;
    struct copy_through copy_through = {.arena = arena};
    TRY(ALLOCATE_ZEROED(arena, copy_through.copies, nodes.count));

    struct config *config;
    TRY(config_create(arena, &config));
    copy_through.copies[context->config->simulation->number] = config->simulation;

    for (size_t i = context->number; i < nodes.count; i++) {
        const struct config_node *node = nodes.items[i];
        if (node->context == context) {
            TRY(config_create_node(copy_of(&copy_through, scope_of(node)), node->element, node->id,
                                   node->place, &copy_through.copies[i]));
        }
    }
    for (size_t i = context->number; i < nodes.count; i++) {
        if (nodes.items[i]->context == context) {
            TRY(copy_contents(&copy_through, nodes.items[i]));
        }
    }

    *copy = copy_of(&copy_through, context);
    arena_free(copy_through.copies);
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
