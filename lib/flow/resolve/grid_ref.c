/* From a field's references to the elements of its grid. */
#include "flow/resolve/grid_ref.h"

#include <string.h>

#include "flow/element/node_query.h"
#include "flow/resolve/element_ref.h"

enum {
    GRID_REFERENCE = ELEMENT_SCALAR + 1,
    REFERENCE_KINDS
};

/* Finds the references of a field, of its groups, and of the fields that it refers to. The search
 * ends at the nearest grid_ref. Cycles of field_ref have been rejected already. */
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
static ekman_status look_up(struct grid_registry *registry, const char *kind,
                            const struct config_value *reference, struct config_node **node)
{
    *node = config_find(registry->context, kind, reference->text);
    return *node == NULL && registry->lenient
               ? registry_need(registry, reference->place, "define %s '%s'", kind, reference->text)
               : config_require(registry->context, kind, reference->text, reference->place, node);
}

static ekman_status insert_slot(struct grid_ref *grid_ref, int at, struct slot slot)
{
    if (grid_ref->count == FIELD_GRID_MAX_ELEMENTS) {
        return CONFIG_FAIL(grid_ref->grid, grid_ref->grid->place, "%s has more than %d elements",
                           config_label(grid_ref->grid).text, FIELD_GRID_MAX_ELEMENTS);
    }
    memmove(&grid_ref->slots[at + 1], &grid_ref->slots[at],
            (size_t)(grid_ref->count - at) * sizeof slot);
    grid_ref->slots[at] = slot;
    grid_ref->count++;
    return EKMAN_OK;
}

static ekman_status read_grid(struct grid_ref *grid_ref)
{
    const struct config_node *grid = grid_ref->grid;
    TRY(config_validate(grid));
    int domains = 0;
    for (size_t i = 0; i < grid->children.count; i++) {
        const struct config_node *node = grid->children.items[i];
        const struct slot slot = {.kind = node_query_kind_of(node), .node = node};
        if (slot.kind == ELEMENT_DOMAIN && domains++ > 0) {
            return CONFIG_FAIL(node, node->place, "%s has two domains, and may have only one",
                               config_label(grid).text);
        }
        TRY(insert_slot(grid_ref, grid_ref->count, slot));
    }
    return EKMAN_OK;
}

/* The element replaces the grid's first one of that kind, or is added if the grid has none. */
static ekman_status put_element(struct grid_registry *registry, struct grid_ref *grid_ref,
                                enum element_kind kind, const struct config_value *reference)
{
    struct config_node *node;
    TRY(look_up(registry, node_query_kind_name(kind), reference, &node));
    struct slot slot = {.kind = kind, .node = node};
    if (node == NULL) {
        TRY(element_ref_unknown(registry, kind, reference->text, &slot.final));
    }
    for (int k = 0; k < grid_ref->count; k++) {
        if (grid_ref->slots[k].kind == kind) {
            grid_ref->slots[k] = slot;
            return EKMAN_OK;
        }
    }
    return insert_slot(grid_ref, kind == ELEMENT_DOMAIN ? 0 : grid_ref->count, slot);
}

static bool is_bare_scalar(const struct slot *slot)
{
    return slot->kind == ELEMENT_SCALAR && slot->node != NULL && slot->node->id == NULL &&
           slot->node->values.count == 0 && slot->node->children.count == 0;
}

ekman_status grid_ref_read(struct grid_registry *registry, const struct config_node *field,
                           struct grid_ref *grid_ref)
{
    const struct config_value *found[REFERENCE_KINDS] = {0};
    *grid_ref = (struct grid_ref){0};
    find_references(field, found);
    if (found[GRID_REFERENCE] != NULL && !found[GRID_REFERENCE]->is_reset) {
        struct config_node *grid;
        TRY(look_up(registry, "grid", found[GRID_REFERENCE], &grid));
        grid_ref->is_given = true;
        grid_ref->grid = grid;
        if (grid == NULL || grid->children.count == 0) {
            grid_ref->unknown_grid = found[GRID_REFERENCE]->text;
            return grid != NULL
                       ? registry_need(registry, grid->place, "give grid '%s' its elements",
                                       grid_ref->unknown_grid)
                       : EKMAN_OK;
        }
        TRY(read_grid(grid_ref));
    }

    bool is_altered = false;
    for (enum element_kind kind = ELEMENT_DOMAIN; kind <= ELEMENT_SCALAR; kind++) {
        if (found[kind] != NULL && !found[kind]->is_reset) {
            TRY(put_element(registry, grid_ref, kind, found[kind]));
            grid_ref->is_given = is_altered = true;
        }
    }
    grid_ref->grid = is_altered ? NULL : grid_ref->grid;

    int kept = 0;
    for (int k = 0; k < grid_ref->count; k++) {
        struct slot slot = grid_ref->slots[k];
        if (slot.node != NULL) {
            TRY(element_ref_validate(registry, slot.node));
        }
        slot.node = slot.node != NULL ? node_query_canonical(slot.node) : NULL;
        grid_ref->slots[kept] = slot;
        kept += !is_bare_scalar(&slot);
    }
    grid_ref->count = kept;
    return EKMAN_OK;
}

ekman_status grid_ref_make_field_grid(struct grid_registry *registry,
                                      const struct grid_ref *grid_ref, bool is_final,
                                      const struct field_grid **field_grid)
{
    const struct element *elements[FIELD_GRID_MAX_ELEMENTS];
    for (int k = 0; k < grid_ref->count; k++) {
        elements[k] = is_final ? grid_ref->slots[k].final : grid_ref->slots[k].current;
    }
    return field_grid_resolve(registry, elements, grid_ref->count, is_final ? grid_ref->grid : NULL,
                              field_grid);
}

ekman_status grid_ref_resolve(struct grid_registry *registry, struct grid_ref *grid_ref,
                              const struct field_grid **field_grid)
{
    if (grid_ref->unknown_grid != NULL) {
        return field_grid_resolve_unknown(registry, grid_ref->unknown_grid, field_grid);
    }
    for (int k = 0; k < grid_ref->count; k++) {
        struct slot *slot = &grid_ref->slots[k];
        if (slot->node != NULL) {
            TRY(element_ref_resolve(registry, slot->node, &slot->final));
        }
    }
    return grid_ref_make_field_grid(registry, grid_ref, true, field_grid);
}

ekman_status grid_ref_field_grid(struct grid_registry *registry, const struct config_node *field,
                                 const struct field_grid **field_grid)
{
    struct grid_ref grid_ref;
    *field_grid = NULL;
    TRY(grid_ref_read(registry, field, &grid_ref));
    return grid_ref.is_given ? grid_ref_resolve(registry, &grid_ref, field_grid) : EKMAN_OK;
}
