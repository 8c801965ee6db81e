/* From a field's references to the elements of its grid. */
#include "flow/resolve/grid_ref.h"

#include <string.h>

#include "flow/element/node_query.h"
#include "flow/resolve/element_ref.h"

enum {
    GRID_REFERENCE = ELEMENT_SCALAR + 1,
    REFERENCE_KINDS
};

/* Finds the references of a field, its groups, and the fields that it refers to. Nothing further
 * away than a grid counts. Whoever follows the fields has refused cycles. */
static void find_references(const struct config_node *field,
                            const struct config_value *found[REFERENCE_KINDS])
{
    static const char *const NAMES[] = {"domain_ref", "axis_ref", "scalar_ref", "grid_ref"};
    for (; field != NULL; field = config_referent(field)) {
        for (const struct config_node *node = field;
             node != NULL && strcmp(node->kind, "field") == 0; node = node->parent) {
            for (size_t i = 0; i < node->values.count; i++) {
                for (int k = 0; k < REFERENCE_KINDS; k++) {
                    const struct config_value *value = &node->values.items[i];
                    found[k] =
                        found[k] == NULL && strcmp(value->name, NAMES[k]) == 0 ? value : found[k];
                }
            }
            if (found[GRID_REFERENCE] != NULL && !found[GRID_REFERENCE]->is_reset) {
                return;
            }
        }
    }
}

/* `*node` is null if the id is left to the model. */
static ekman_status look_up(struct atlas *atlas, const char *kind,
                            const struct config_value *reference, struct config_node **node)
{
    *node = config_find(atlas->context, kind, reference->text);
    return *node == NULL && atlas->lenient
               ? atlas_need(atlas, reference->place, "define %s '%s'", kind, reference->text)
               : config_require(atlas->context, kind, reference->text, reference->place, node);
}

static ekman_status insert_slot(struct naming *naming, int at, struct slot slot)
{
    if (naming->count == SPACE_MOST_ELEMENTS) {
        return CONFIG_FAIL(naming->grid, naming->grid->place, "%s has more than %d elements",
                           config_label(naming->grid).text, SPACE_MOST_ELEMENTS);
    }
    memmove(&naming->slots[at + 1], &naming->slots[at], (size_t)(naming->count - at) * sizeof slot);
    naming->slots[at] = slot;
    naming->count++;
    return EKMAN_OK;
}

static ekman_status read_grid(struct naming *naming)
{
    const struct config_node *grid = naming->grid;
    TRY(config_use(grid));
    int domains = 0;
    for (size_t i = 0; i < grid->children.count; i++) {
        const struct config_node *node = grid->children.items[i];
        const struct slot slot = {.kind = outline_kind_of(node), .node = node};
        if (slot.kind == ELEMENT_DOMAIN && domains++ > 0) {
            return CONFIG_FAIL(node, node->place, "%s has two domains, and may have only one",
                               config_label(grid).text);
        }
        TRY(insert_slot(naming, naming->count, slot));
    }
    return EKMAN_OK;
}

/* The element takes the place of the grid's first of that kind, or else joins them. */
static ekman_status put_element(struct atlas *atlas, struct naming *naming, enum element_kind kind,
                                const struct config_value *reference)
{
    struct config_node *node;
    TRY(look_up(atlas, outline_kind_name(kind), reference, &node));
    struct slot slot = {.kind = kind, .node = node};
    TRY(node == NULL ? outline_unknown(atlas, kind, reference->text, &slot.final) : EKMAN_OK);
    for (int k = 0; k < naming->count; k++) {
        if (naming->slots[k].kind == kind) {
            naming->slots[k] = slot;
            return EKMAN_OK;
        }
    }
    return insert_slot(naming, kind == ELEMENT_DOMAIN ? 0 : naming->count, slot);
}

static bool is_bare_scalar(const struct slot *slot)
{
    return slot->kind == ELEMENT_SCALAR && slot->node != NULL && slot->node->id == NULL &&
           slot->node->values.count == 0 && slot->node->children.count == 0;
}

ekman_status naming_read(struct atlas *atlas, const struct config_node *field,
                         struct naming *naming)
{
    const struct config_value *found[REFERENCE_KINDS] = {0};
    *naming = (struct naming){0};
    find_references(field, found);
    if (found[GRID_REFERENCE] != NULL && !found[GRID_REFERENCE]->is_reset) {
        struct config_node *grid;
        TRY(look_up(atlas, "grid", found[GRID_REFERENCE], &grid));
        naming->is_given = true;
        naming->grid = grid;
        if (grid == NULL || grid->children.count == 0) {
            naming->unknown_grid = found[GRID_REFERENCE]->text;
            return grid != NULL ? atlas_need(atlas, grid->place, "give grid '%s' its elements",
                                             naming->unknown_grid)
                                : EKMAN_OK;
        }
        TRY(read_grid(naming));
    }

    bool is_altered = false;
    for (enum element_kind kind = ELEMENT_DOMAIN; kind <= ELEMENT_SCALAR; kind++) {
        if (found[kind] != NULL && !found[kind]->is_reset) {
            TRY(put_element(atlas, naming, kind, found[kind]));
            naming->is_given = is_altered = true;
        }
    }
    naming->grid = is_altered ? NULL : naming->grid;

    int kept = 0;
    for (int k = 0; k < naming->count; k++) {
        struct slot slot = naming->slots[k];
        TRY(slot.node != NULL ? outline_use(atlas, slot.node) : EKMAN_OK);
        slot.node = slot.node != NULL ? outline_canonical(slot.node) : NULL;
        naming->slots[kept] = slot;
        kept += !is_bare_scalar(&slot);
    }
    naming->count = kept;
    return EKMAN_OK;
}

ekman_status naming_make_space(struct atlas *atlas, const struct naming *naming, bool is_final,
                               const struct space **space)
{
    const struct element *elements[SPACE_MOST_ELEMENTS];
    for (int k = 0; k < naming->count; k++) {
        elements[k] = is_final ? naming->slots[k].final : naming->slots[k].current;
    }
    return space_outline(atlas, elements, naming->count, is_final ? naming->grid : NULL, space);
}

ekman_status naming_outline(struct atlas *atlas, struct naming *naming, const struct space **space)
{
    if (naming->unknown_grid != NULL) {
        return space_outline_unknown(atlas, naming->unknown_grid, space);
    }
    for (int k = 0; k < naming->count; k++) {
        struct slot *slot = &naming->slots[k];
        TRY(slot->node != NULL ? outline_element(atlas, slot->node, &slot->final) : EKMAN_OK);
    }
    return naming_make_space(atlas, naming, true, space);
}

ekman_status atlas_space(struct atlas *atlas, const struct config_node *field,
                         const struct space **space)
{
    struct naming naming;
    *space = NULL;
    TRY(naming_read(atlas, field, &naming));
    return naming.is_given ? naming_outline(atlas, &naming, space) : EKMAN_OK;
}
