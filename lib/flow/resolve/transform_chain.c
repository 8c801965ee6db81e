/* Finding the transforms that lead from a grid to the one that a field names. */
#include <string.h>

#include "flow/element/equivalence.h"
#include "flow/resolve/element_ref.h"
#include "flow/resolve/grid_ref.h"
#include "flow/resolve/transform_chain.h"
#include "flow/transform/kind.h"

/* A transformation of one slot, before the grids on either side of it have been made. */
struct slot_step {
    int slot;
    const struct config_node *node;
    const struct element *source;
    const struct element *target;
};

struct transform_chain {
    struct grid_registry *registry;
    const struct config_node *field;
    const struct field_grid *from;
    struct grid_ref grid_ref;
    LIST(struct slot_step) slot_steps; /* in the order of the slots */
};

static const struct config_node *first_step(const struct config_node *node)
{
    size_t next = 0;
    return node_query_next_step(node_query_root(node), &next);
}

ekman_status grid_ref_plain_field_grid(struct grid_registry *registry,
                                       const struct config_node *field,
                                       const struct field_grid **field_grid)
{
    struct grid_ref grid_ref;
    *field_grid = NULL;
    TRY(grid_ref_read(registry, field, &grid_ref));
    bool is_plain = grid_ref.is_given;
    for (int k = 0; k < grid_ref.count; k++) {
        is_plain &= grid_ref.slots[k].node == NULL || first_step(grid_ref.slots[k].node) == NULL;
    }
    return is_plain ? grid_ref_resolve(registry, &grid_ref, field_grid) : EKMAN_OK;
}

/* A node that begins with a subset of what it refers to comes after that node's transformations.
 * Any other node only inherits attributes from it, and this gives null. */
static const struct config_node *preceding_node(const struct config_node *node)
{
    const struct config_node *root = node_query_root(node);
    const struct config_node *referent = config_referent(root);
    const bool is_subset = first_step(root) != NULL && node_query_generator(root) == NULL &&
                           transform_kind_of(first_step(root))->keeps_items;
    return is_subset && referent != NULL && first_step(referent) != NULL ? referent : NULL;
}

/* Whether an element is the result of a node's transformations, or it has none. */
static bool has_reached(const struct grid_registry *registry, const struct element *element,
                        const struct config_node *node)
{
    return element != NULL && element->definition != NULL &&
           node_query_root(element->definition) == node_query_root(node) &&
           (first_step(node) == NULL || node_query_defining_node(registry, element->definition) ==
                                            node_query_defining_node(registry, node));
}

static bool is_on_the_way(const struct grid_registry *registry, const struct element *element,
                          const struct config_node *node)
{
    while (node != NULL && !has_reached(registry, element, node)) {
        node = preceding_node(node);
    }
    return node != NULL;
}

/* The kind of element from which the transformations of a slot begin. */
static enum element_kind kind_consumed(const struct slot *slot)
{
    const struct config_node *node = slot->node;
    while (node != NULL && preceding_node(node) != NULL) {
        node = preceding_node(node);
    }
    return node != NULL && first_step(node) != NULL ? transform_kind_of(first_step(node))->from
                                                    : slot->kind;
}

/* Gives each slot the source's element that becomes it: the domain in any position, and the axes in
 * order. Scalars may be added or dropped. Returns whether the two grids pair up completely. */
static bool pair_elements(struct transform_chain *chain)
{
    const struct field_grid *from = chain->from;
    const struct element *domain = field_grid_domain(from);
    int next = 0;
    for (int k = 0; k <= chain->grid_ref.count; k++) {
        while (next < from->element_count && from->elements[next]->kind != ELEMENT_AXIS) {
            next++;
        }
        if (k == chain->grid_ref.count) {
            break;
        }
        struct slot *slot = &chain->grid_ref.slots[k];
        const struct element *axis = next < from->element_count ? from->elements[next] : NULL;
        for (int i = 0; i < from->element_count && slot->kind == ELEMENT_SCALAR; i++) {
            if (is_on_the_way(chain->registry, from->elements[i], slot->node)) {
                slot->current = from->elements[i];
            }
        }

        const enum element_kind kind = slot->current != NULL ? ELEMENT_SCALAR
                                       : is_on_the_way(chain->registry, axis, slot->node)
                                           ? ELEMENT_AXIS
                                           : kind_consumed(slot);
        if (kind != ELEMENT_SCALAR) {
            slot->current = kind == ELEMENT_AXIS ? axis : domain;
            next += kind == ELEMENT_AXIS;
            domain = kind == ELEMENT_DOMAIN ? NULL : domain;
            if (slot->current == NULL) {
                return false;
            }
        }
    }
    return domain == NULL && next == from->element_count;
}

/* With `local`, XIOS reduces on each rank, and a second step reduces over the ranks. Ekman's first
 * step is global already, so the second has nothing to do if it is the same operation. */
static ekman_status check_second_reduction(const struct config_node *first,
                                           const struct config_node *second)
{
    const char *operation = config_text(first, "operation");
    if (config_flag(first, "local", false) && !config_is(second, "operation", operation)) {
        return CONFIG_FAIL(second, second->place,
                           "the <%s> after a local <reduce_domain> must have its operation, '%s'; "
                           "any other would depend on how the domain is split over the ranks",
                           second->kind, operation);
    }
    return EKMAN_OK;
}

static ekman_status add_slot_step(struct transform_chain *chain, int slot,
                                  const struct config_node *node, const struct config_node *step,
                                  const struct element **element)
{
    struct grid_registry *registry = chain->registry;
    const struct transform_kind *kind = transform_kind_of(step);
    struct slot_step slot_step = {slot, step, *element, NULL};
    if (kind->from != (slot_step.source != NULL ? slot_step.source->kind : ELEMENT_SCALAR)) {
        return CONFIG_FAIL(step, step->place, "<%s> begins from a%s %s, and here there is none",
                           step->kind, kind->from == ELEMENT_AXIS ? "n" : "",
                           node_query_kind_name(kind->from));
    }
    TRY(transform_kind_is_subset(kind, node)
            ? element_ref_subset(registry, node, slot_step.source, step, &slot_step.target)
            : element_ref_described(registry, node, &slot_step.target));
    *element = slot_step.target;
    return LIST_ADD(registry->memory, chain->slot_steps, slot_step);
}

/* Takes `*element` through the transformations of a node. */
static ekman_status add_slot_steps(struct transform_chain *chain, int slot,
                                   const struct config_node *node, const struct element **element)
{
    const struct config_node *preceding = preceding_node(node);
    if (preceding != NULL && !has_reached(chain->registry, *element, preceding)) {
        TRY(add_slot_steps(chain, slot, preceding, element));
    }

    const struct config_node *root = node_query_root(node);
    size_t next = 0;
    for (const struct config_node *step; (step = node_query_next_step(root, &next)) != NULL;) {
        TRY(add_slot_step(chain, slot, node, step, element));
        if (strcmp(step->kind, "reduce_domain") != 0 || config_text(step, "operation") == NULL) {
            continue;
        }
        size_t after = next;
        const struct config_node *second = node_query_next_step(root, &after);
        if (second != NULL && transform_kind_of(second)->is_over_ranks) {
            TRY(check_second_reduction(step, second));
            next = after;
        } else if (config_flag(step, "local", false)) {
            chain->registry->lone_local_reduction = step;
        }
    }
    return EKMAN_OK;
}

/* Axes pair up in order, so two that have changed places would get each other's names. */
static bool is_transposed(const struct transform_chain *chain, const struct slot *slot)
{
    bool is_elsewhere = false;
    for (int k = 0; k < chain->from->element_count; k++) {
        is_elsewhere |= chain->from->elements[k] == slot->final;
    }
    return is_elsewhere && slot->final != slot->current;
}

/* Finds a slot's final element, and the steps that lead to it. */
static ekman_status resolve_slot(struct transform_chain *chain, int k)
{
    struct grid_registry *registry = chain->registry;
    struct slot *slot = &chain->grid_ref.slots[k];
    const struct element *source = slot->current;
    if (slot->node != NULL && first_step(slot->node) != NULL &&
        !has_reached(registry, source, slot->node)) {
        slot->final = source;
        return add_slot_steps(chain, k, slot->node, &slot->final);
    }

    if (slot->node != NULL && has_reached(registry, source, slot->node) && source->source != NULL) {
        TRY(element_ref_subset(registry, slot->node, source->source, source->subset, &slot->final));
    } else if (slot->node != NULL) {
        TRY(element_ref_described(registry, slot->node, &slot->final));
    }
    if (slot->kind == ELEMENT_SCALAR) {
        slot->current = slot->final;
    } else if (equivalence_is_plausible(registry, source, slot->final) &&
               !is_transposed(chain, slot)) {
        const char *expression = config_text(chain->field, "expr");
        equivalence_note(registry, source, slot->final,
                         expression != NULL && expression[0] != '\0' ? SAME_SIZE
                                                                     : SAME_COORDINATES);
    } else {
        return CONFIG_FAIL(chain->field, chain->field->place,
                           "no transformation leads %s from %s to %s",
                           config_label(chain->field).text, node_query_label(source).text,
                           node_query_label(slot->final).text);
    }
    return EKMAN_OK;
}

enum precedence {
    PRECEDENCE_COORDINATE, /* the coordinate lies on the source's grid */
    PRECEDENCE_SUBSET,     /* it changes no later result, and saves work */
    PRECEDENCE_OTHER,
    PRECEDENCES
};

static enum precedence precedence_of(const struct transform_chain *chain, int slot)
{
    bool only_takes_levels = true;
    for (size_t i = 0; i < chain->slot_steps.count; i++) {
        const struct slot_step *slot_step = &chain->slot_steps.items[i];
        const struct transform_kind *kind = transform_kind_of(slot_step->node);
        if (slot_step->slot == slot && transform_kind_coordinate(slot_step->node) != NULL) {
            return PRECEDENCE_COORDINATE;
        }
        only_takes_levels &= slot_step->slot != slot ||
                             (kind->from == ELEMENT_AXIS && kind->run == subset_values_run);
    }
    return only_takes_levels ? PRECEDENCE_SUBSET : PRECEDENCE_OTHER;
}

static bool is_complete(const struct grid_ref *grid_ref)
{
    bool complete = true;
    for (int k = 0; k < grid_ref->count; k++) {
        complete &= grid_ref->slots[k].current == grid_ref->slots[k].final;
    }
    return complete;
}

static ekman_status add_transform(struct transform_chain *chain, const struct slot_step *slot_step,
                                  const struct field_grid **here, transform_list *steps)
{
    struct grid_ref *grid_ref = &chain->grid_ref;
    struct transform prototype = {.node = slot_step->node,
                                  .from = *here,
                                  .coordinate = transform_kind_coordinate(slot_step->node),
                                  .kind = transform_kind_of(slot_step->node),
                                  .source = slot_step->source};
    grid_ref->slots[slot_step->slot].current = slot_step->target;
    for (int k = 0; k < slot_step->slot; k++) {
        prototype.slot += grid_ref->slots[k].current != NULL;
    }
    TRY(grid_ref_make_field_grid(chain->registry, grid_ref, is_complete(grid_ref), &prototype.to));
    *here = prototype.to;
    return transform_resolve(chain->registry, &prototype, steps);
}

/* Whether files would show no difference between fields on the two grids. */
static bool looks_the_same(const struct field_grid *from, const struct field_grid *to)
{
    int i = 0;
    int k = 0;
    for (;; i++, k++) {
        while (i < from->element_count && from->elements[i]->definition != NULL &&
               from->elements[i]->node == NULL) {
            i++;
        }
        if (i == from->element_count || k == to->element_count ||
            from->elements[i] != to->elements[k]) {
            break;
        }
    }
    return from == to ||
           (i == from->element_count && k == to->element_count && to->masking == NULL &&
            to->unknown_id == NULL && from->unknown_id == NULL);
}

/* The last step gives other names, or a mask, to the same cells and levels. */
static ekman_status add_renaming(struct transform_chain *chain, const struct field_grid *here,
                                 const struct field_grid *to, transform_list *steps)
{
    const struct transform prototype = {
        .node = chain->field, .from = here, .to = to, .kind = &TRANSFORM_KIND_RENAMING};
    return looks_the_same(here, to) ? EKMAN_OK
                                    : transform_resolve(chain->registry, &prototype, steps);
}

static bool has_unknown(const struct transform_chain *chain)
{
    bool any = chain->from->unknown_id != NULL || chain->grid_ref.unknown_grid != NULL;
    for (int k = 0; k < chain->grid_ref.count; k++) {
        const struct slot *slot = &chain->grid_ref.slots[k];
        any |= slot->kind != ELEMENT_DOMAIN &&
               (slot->node == NULL || node_query_is_unknown(slot->node));
    }
    return any;
}

static ekman_status reject_chain(const struct transform_chain *chain)
{
    struct arena *arena = chain->registry->memory;
    const struct grid_ref *grid_ref = &chain->grid_ref;
    char *target = NULL;
    for (int k = 0; k < grid_ref->count && grid_ref->grid == NULL; k++) {
        const struct slot *slot = &grid_ref->slots[k];
        TRY(text_append(
            arena, &target, "%s%s", k > 0 ? " and " : "",
            (slot->node != NULL ? config_label(slot->node) : node_query_label(slot->final)).text));
    }
    if (grid_ref->grid != NULL) {
        TRY(text_append(arena, &target, "%s", config_label(grid_ref->grid).text));
    }
    return CONFIG_FAIL(chain->field, chain->field->place,
                       "no transformation leads %s from %s to %s: their domains and axes do not "
                       "pair up",
                       config_label(chain->field).text, chain->from->label,
                       target != NULL ? target : "a scalar");
}

ekman_status transform_chain_resolve(struct grid_registry *registry, const struct field_grid *from,
                                     const struct config_node *field, transform_list *steps)
{
    struct transform_chain chain = {.registry = registry, .field = field, .from = from};
    const struct field_grid *to;
    TRY(grid_ref_read(registry, field, &chain.grid_ref));
    if (!chain.grid_ref.is_given) {
        return EKMAN_OK;
    }
    if (from->unknown_id != NULL || chain.grid_ref.unknown_grid != NULL || !pair_elements(&chain)) {
        if (!has_unknown(&chain)) {
            return reject_chain(&chain);
        }
        TRY(grid_ref_resolve(registry, &chain.grid_ref, &to));
        return add_renaming(&chain, from, to, steps);
    }
    for (int k = 0; k < chain.grid_ref.count; k++) {
        TRY(resolve_slot(&chain, k));
    }

    const struct field_grid *here = from;
    for (enum precedence precedence = 0; precedence < PRECEDENCES; precedence++) {
        for (size_t i = 0; i < chain.slot_steps.count; i++) {
            if (precedence_of(&chain, chain.slot_steps.items[i].slot) == precedence) {
                TRY(add_transform(&chain, &chain.slot_steps.items[i], &here, steps));
            }
        }
    }
    arena_free(chain.slot_steps.items);
    TRY(grid_ref_make_field_grid(registry, &chain.grid_ref, true, &to));
    return add_renaming(&chain, here, to, steps);
}
