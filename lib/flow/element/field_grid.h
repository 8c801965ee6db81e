/* A space is what a field lies on: the XML's grid. At most one of its elements is spread over the
 * ranks, and that one gives the field's cells. The others together give its levels. */
#ifndef FLOW_ELEMENT_FIELD_GRID_H
#define FLOW_ELEMENT_FIELD_GRID_H

#include "flow/element/registry.h"
#include "plan/array_view.h"

enum {
    FIELD_GRID_MAX_ELEMENTS = 8
};

struct field_grid {
    const char *label; /* for messages: "grid 'air'", "domain 'rect' and axis 'lev'" */
    int element_count; /* a bare <scalar/> is left out, so there may be none */
    const struct element *elements[FIELD_GRID_MAX_ELEMENTS]; /* the fastest first */

    /* Once it is bound. Without a spread element there is one cell, which the first rank owns and
     * of which the others hold copies. */
    const ekman_distribution *distribution;
    int32_t cells;
    int levels;
    int inner_levels;     /* from the elements before the spread one */
    uint64_t fingerprint; /* of its elements */

    /* How the model's arrays hold it; null if that is Ekman's own order. */
    const struct array_layout *array_layout;

    /* The rest is the atlas's own. */
    struct grid_registry *registry;
    const char *unknown_id;            /* of a grid that does not exist yet, or null */
    const struct config_node *grid;    /* the one that its label names, or null */
    const struct config_node *masking; /* the grid whose mask it has, or null */
    const struct element *distributed; /* once it is bound; null if there is none */
    int64_t array_size;
};

/* Local, once both are bound. Whether values on the two lie alike in memory, wherever their cells
 * are and whatever is masked: all that an expression asks of its operands. */
bool field_grid_has_layout_of(const struct field_grid *field_grid, const struct field_grid *other);

/* Whether the two have the same cells, masks and levels, as a field and its coordinate must. It is
 * asked before binding, which refuses two that were taken to match and turn out not to. */
bool field_grid_matches(const struct field_grid *field_grid, const struct field_grid *other);

/* Makes missing the values that its grid's own mask excludes. */
void field_grid_apply_mask(const struct field_grid *field_grid, double *values);

/* Local and quick. Refuses a model's array, its extents given the fastest first, that does not fit
 * the space. The message begins with `field`'s id and gives both shapes. */
ekman_status field_grid_check_array(struct fault *fault, const struct field_grid *field_grid,
                                    const char *field, int rank, const int64_t *shape);

/* The space of some elements, null ones aside. `grid` names it, or is null. */
ekman_status field_grid_resolve(struct grid_registry *registry,
                                const struct element *const *elements, int count,
                                const struct config_node *grid,
                                const struct field_grid **field_grid);
ekman_status field_grid_resolve_unknown(struct grid_registry *registry, const char *id,
                                        const struct field_grid **field_grid);

/* Null if it has none. */
const struct element *field_grid_domain(const struct field_grid *field_grid);

/* A grid's mask_3d or its like, or null. */
const struct config_value *field_grid_mask_of(const struct config_node *grid);

/* Collective. */
ekman_status field_grid_setup(struct grid_registry *registry, struct field_grid *field_grid);

/* Local. Gives a space its arrangement. */
ekman_status field_grid_make_layout(struct grid_registry *registry, struct field_grid *field_grid);

/* A field as [after][item][before][cell], where the items are those of one of its elements. */
struct extents {
    size_t cells;
    size_t before;
    size_t after;
};

/* Around the element in `slot`. With a slot of -1, all axes come after. */
struct extents extents_around(const struct field_grid *field_grid, int slot);

#endif
