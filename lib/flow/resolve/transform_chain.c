/* The steps that lead from a space to the one that a field names. */
#include <string.h>

#include "flow/element/equivalence.h"
#include "flow/resolve/grid_ref.h"
#include "flow/resolve/element_ref.h"
#include "flow/resolve/transform_chain.h"
#include "flow/transform/kind.h"

/* A transformation on one slot, before the spaces on either side of it are made. */
struct leg {
    int slot;
    const struct config_node *node;
    const struct element *source;
    const struct element *target;
};

struct route {
    struct atlas *atlas;
    const struct config_node *field;
    const struct space *from;
    struct naming naming;
    LIST(struct leg) legs; /* in the order of the slots */
};

static const struct config_node *first_step(const struct config_node *node)
{
    size_t next = 0;
    return outline_next_step(outline_root(node), &next);
}

ekman_status atlas_plain_space(struct atlas *atlas, const struct config_node *field,
                               const struct space **space)
{
    struct naming naming;
    *space = NULL;
    TRY(naming_read(atlas, field, &naming));
    bool is_plain = naming.is_given;
    for (int k = 0; k < naming.count; k++) {
        is_plain &= naming.slots[k].node == NULL || first_step(naming.slots[k].node) == NULL;
    }
    return is_plain ? naming_outline(atlas, &naming, space) : EKMAN_OK;
}

/* A node that begins by cutting what it refers to is reached through that one's transformations.
 * Any other only borrows attributes from it. */
static const struct config_node *waypoint_of(const struct config_node *node)
{
    const struct config_node *root = outline_root(node);
    const struct config_node *referent = config_referent(root);
    const bool cuts = first_step(root) != NULL && outline_generator(root) == NULL &&
                      transformation_of(first_step(root))->keeps_items;
    return cuts && referent != NULL && first_step(referent) != NULL ? referent : NULL;
}

/* Whether an element is the result of a node's transformations, or it has none. */
static bool has_reached(const struct atlas *atlas, const struct element *element,
                        const struct config_node *node)
{
    return element != NULL && element->definition != NULL &&
           outline_root(element->definition) == outline_root(node) &&
           (first_step(node) == NULL ||
            outline_describer(atlas, element->definition) == outline_describer(atlas, node));
}

static bool is_on_the_way(const struct atlas *atlas, const struct element *element,
                          const struct config_node *node)
{
    while (node != NULL && !has_reached(atlas, element, node)) {
        node = waypoint_of(node);
    }
    return node != NULL;
}

/* The kind of element from which the transformations of a slot begin. */
static enum element_kind kind_consumed(const struct slot *slot)
{
    const struct config_node *node = slot->node;
    while (node != NULL && waypoint_of(node) != NULL) {
        node = waypoint_of(node);
    }
    return node != NULL && first_step(node) != NULL ? transformation_of(first_step(node))->from
                                                    : slot->kind;
}

/* Gives each slot the source's element that becomes it: the domain wherever that stands, and the
 * axes in order. Scalars come and go freely. Tells whether all were used, and none was lacking. */
static bool align(struct route *route)
{
    const struct space *from = route->from;
    const struct element *domain = space_domain(from);
    int next = 0;
    for (int k = 0; k <= route->naming.count; k++) {
        while (next < from->element_count && from->elements[next]->kind != ELEMENT_AXIS) {
            next++;
        }
        if (k == route->naming.count) {
            break;
        }
        struct slot *slot = &route->naming.slots[k];
        const struct element *axis = next < from->element_count ? from->elements[next] : NULL;
        for (int i = 0; i < from->element_count && slot->kind == ELEMENT_SCALAR; i++) {
            if (is_on_the_way(route->atlas, from->elements[i], slot->node)) {
                slot->current = from->elements[i];
            }
        }

        const enum element_kind kind = slot->current != NULL ? ELEMENT_SCALAR
                                       : is_on_the_way(route->atlas, axis, slot->node)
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

/* XIOS reduces on each rank if told to be `local`, and then over the ranks. Ekman's first step is
 * global already, so the second has nothing to do, if it is the same operation. */
static ekman_status check_completion(const struct config_node *first,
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

static ekman_status add_leg(struct route *route, int slot, const struct config_node *node,
                            const struct config_node *step, const struct element **element)
{
    struct atlas *atlas = route->atlas;
    const struct transformation *kind = transformation_of(step);
    struct leg leg = {slot, step, *element, NULL};
    if (kind->from != (leg.source != NULL ? leg.source->kind : ELEMENT_SCALAR)) {
        return CONFIG_FAIL(step, step->place, "<%s> begins from a%s %s, and here there is none",
                           step->kind, kind->from == ELEMENT_AXIS ? "n" : "",
                           outline_kind_name(kind->from));
    }
    TRY(transformation_cuts(kind, node) ? outline_cut(atlas, node, leg.source, step, &leg.target)
                                        : outline_described(atlas, node, &leg.target));
    *element = leg.target;
    return LIST_ADD(atlas->memory, route->legs, leg);
}

/* Takes `*element` through the transformations of a node. */
static ekman_status add_legs(struct route *route, int slot, const struct config_node *node,
                             const struct element **element)
{
    const struct config_node *waypoint = waypoint_of(node);
    if (waypoint != NULL && !has_reached(route->atlas, *element, waypoint)) {
        TRY(add_legs(route, slot, waypoint, element));
    }

    const struct config_node *root = outline_root(node);
    size_t next = 0;
    for (const struct config_node *step; (step = outline_next_step(root, &next)) != NULL;) {
        TRY(add_leg(route, slot, node, step, element));
        if (strcmp(step->kind, "reduce_domain") != 0 || config_text(step, "operation") == NULL) {
            continue;
        }
        size_t after = next;
        const struct config_node *second = outline_next_step(root, &after);
        if (second != NULL && transformation_of(second)->is_over_ranks) {
            TRY(check_completion(step, second));
            next = after;
        } else if (config_flag(step, "local", false)) {
            route->atlas->lone_local_reduction = step;
        }
    }
    return EKMAN_OK;
}

/* Axes pair up in order, so two that have changed places would get each other's names. */
static bool is_transposed(const struct route *route, const struct slot *slot)
{
    bool is_elsewhere = false;
    for (int k = 0; k < route->from->element_count; k++) {
        is_elsewhere |= route->from->elements[k] == slot->final;
    }
    return is_elsewhere && slot->final != slot->current;
}

/* Finds a slot's final element, and the legs on the way. */
static ekman_status lead(struct route *route, int k)
{
    struct atlas *atlas = route->atlas;
    struct slot *slot = &route->naming.slots[k];
    const struct element *source = slot->current;
    if (slot->node != NULL && first_step(slot->node) != NULL &&
        !has_reached(atlas, source, slot->node)) {
        slot->final = source;
        return add_legs(route, k, slot->node, &slot->final);
    }

    if (slot->node != NULL && has_reached(atlas, source, slot->node) && source->source != NULL) {
        TRY(outline_cut(atlas, slot->node, source->source, source->cut, &slot->final));
    } else if (slot->node != NULL) {
        TRY(outline_described(atlas, slot->node, &slot->final));
    }
    if (slot->kind == ELEMENT_SCALAR) {
        slot->current = slot->final;
    } else if (likeness_is_plausible(atlas, source, slot->final) && !is_transposed(route, slot)) {
        const char *expression = config_text(route->field, "expr");
        likeness_note(atlas, source, slot->final,
                      expression != NULL && expression[0] != '\0' ? SAME_SIZE : SAME_PLACES);
    } else {
        return CONFIG_FAIL(route->field, route->field->place,
                           "no transformation leads %s from %s to %s",
                           config_label(route->field).text, outline_label(source).text,
                           outline_label(slot->final).text);
    }
    return EKMAN_OK;
}

enum precedence {
    TURN_COORDINATE, /* the coordinate lies on the source's space */
    TURN_SUBSET,     /* taking levels changes no other step's result, and leaves it less to do */
    TURN_OTHER,
    TURNS
};

static enum precedence turn_of(const struct route *route, int slot)
{
    bool only_takes_levels = true;
    for (size_t i = 0; i < route->legs.count; i++) {
        const struct leg *leg = &route->legs.items[i];
        const struct transformation *kind = transformation_of(leg->node);
        if (leg->slot == slot && transformation_coordinate(leg->node) != NULL) {
            return TURN_COORDINATE;
        }
        only_takes_levels &=
            leg->slot != slot || (kind->from == ELEMENT_AXIS && kind->run == pick_run);
    }
    return only_takes_levels ? TURN_SUBSET : TURN_OTHER;
}

static bool is_complete(const struct naming *naming)
{
    bool complete = true;
    for (int k = 0; k < naming->count; k++) {
        complete &= naming->slots[k].current == naming->slots[k].final;
    }
    return complete;
}

static ekman_status take_leg(struct route *route, const struct leg *leg, const struct space **here,
                             transform_list *steps)
{
    struct naming *naming = &route->naming;
    struct transform draft = {.node = leg->node,
                              .from = *here,
                              .coordinate = transformation_coordinate(leg->node),
                              .kind = transformation_of(leg->node),
                              .source = leg->source};
    naming->slots[leg->slot].current = leg->target;
    for (int k = 0; k < leg->slot; k++) {
        draft.slot += naming->slots[k].current != NULL;
    }
    TRY(naming_make_space(route->atlas, naming, is_complete(naming), &draft.to));
    *here = draft.to;
    return transform_outline(route->atlas, &draft, steps);
}

/* Whether files would show no difference between fields on the two. */
static bool looks_the_same(const struct space *from, const struct space *to)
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
static ekman_status finish(struct route *route, const struct space *here, const struct space *to,
                           transform_list *steps)
{
    const struct transform draft = {
        .node = route->field, .from = here, .to = to, .kind = &TRANSFORMATION_RENAMING};
    return looks_the_same(here, to) ? EKMAN_OK : transform_outline(route->atlas, &draft, steps);
}

static bool has_unknown(const struct route *route)
{
    bool any = route->from->unknown_id != NULL || route->naming.unknown_grid != NULL;
    for (int k = 0; k < route->naming.count; k++) {
        const struct slot *slot = &route->naming.slots[k];
        any |=
            slot->kind != ELEMENT_DOMAIN && (slot->node == NULL || outline_is_unknown(slot->node));
    }
    return any;
}

static ekman_status refuse_route(const struct route *route)
{
    struct arena *arena = route->atlas->memory;
    const struct naming *naming = &route->naming;
    char *target = NULL;
    for (int k = 0; k < naming->count && naming->grid == NULL; k++) {
        const struct slot *slot = &naming->slots[k];
        TRY(text_append(
            arena, &target, "%s%s", k > 0 ? " and " : "",
            (slot->node != NULL ? config_label(slot->node) : outline_label(slot->final)).text));
    }
    TRY(naming->grid != NULL ? text_append(arena, &target, "%s", config_label(naming->grid).text)
                             : EKMAN_OK);
    return CONFIG_FAIL(route->field, route->field->place,
                       "no transformation leads %s from %s to %s: their domains and axes do not "
                       "pair up",
                       config_label(route->field).text, route->from->label,
                       target != NULL ? target : "a scalar");
}

ekman_status atlas_route(struct atlas *atlas, const struct space *from,
                         const struct config_node *field, transform_list *steps)
{
    struct route route = {.atlas = atlas, .field = field, .from = from};
    const struct space *to;
    TRY(naming_read(atlas, field, &route.naming));
    if (!route.naming.is_given) {
        return EKMAN_OK;
    }
    if (from->unknown_id != NULL || route.naming.unknown_grid != NULL || !align(&route)) {
        TRY(has_unknown(&route) ? EKMAN_OK : refuse_route(&route));
        TRY(naming_outline(atlas, &route.naming, &to));
        return finish(&route, from, to, steps);
    }
    for (int k = 0; k < route.naming.count; k++) {
        TRY(lead(&route, k));
    }

    const struct space *here = from;
    for (enum precedence turn = 0; turn < TURNS; turn++) {
        for (size_t i = 0; i < route.legs.count; i++) {
            if (turn_of(&route, route.legs.items[i].slot) == turn) {
                TRY(take_leg(&route, &route.legs.items[i], &here, steps));
            }
        }
    }
    arena_free(route.legs.items);
    TRY(naming_make_space(atlas, &route.naming, true, &to));
    return finish(&route, here, to, steps);
}
