/* The grid of a field, the XML's <grid>. At most one of its elements is distributed over the ranks,
 * and that one gives the field's cells. The others together give its levels. */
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

    /* These members are valid after set-up. Without a distributed element there is one cell, which
     * rank 0 owns and of which the others hold copies. */
    const ekman_distribution *distribution;
    int32_t cells;
    int levels;
    int inner_levels;     /* from the elements before the distributed one */
    uint64_t fingerprint; /* of its elements */

    /* The layout of the model's arrays, or null if that is Ekman's own order. */
    const struct array_layout *array_layout;

    /* The other members are private to flow/. */
    struct grid_registry *registry;
    const char *unknown_id;            /* of a grid that does not exist yet, or null */
    const struct config_node *node;    /* the <grid> that its label names, or null */
    const struct config_node *masking; /* the <grid> whose mask it has, or null */
    const struct element *distributed; /* after set-up; null if there is none */
    int64_t array_size;
};

/* Local, after set-up. Whether fields on the two grids have the same layout in memory, whatever
 * their coordinates and masks. An expression requires no more of its operands. */
bool field_grid_has_layout_of(const struct field_grid *grid, const struct field_grid *other);

/* Whether two grids have the same cells, masks and levels, as a field and its coordinate must. It
 * is called before set-up, which fails if two that were taken to match turn out not to. */
bool field_grid_matches(const struct field_grid *grid, const struct field_grid *other);

/* Sets to NaN the values that the mask of the <grid> itself excludes. */
void field_grid_apply_mask(const struct field_grid *grid, double *values);

/* Local and quick. Rejects a model's array whose shape, fastest extent first, does not fit the
 * grid. The message begins with the id `field` and gives both shapes. */
ekman_status field_grid_check_array(struct fault *fault, const struct field_grid *grid,
                                    const char *field, int rank, const int64_t *shape);

/* Each finds or makes a field grid: that of the elements that are not null, which the <grid> `node`
 * names unless it is null; or a placeholder for a <grid> that does not exist yet. */
ekman_status field_grid_resolve(struct grid_registry *registry,
                                const struct element *const *elements, int count,
                                const struct config_node *node, const struct field_grid **grid);
ekman_status field_grid_resolve_unknown(struct grid_registry *registry, const char *id,
                                        const struct field_grid **grid);

/* The grid's domain, or null if it has none. */
const struct element *field_grid_domain(const struct field_grid *grid);

/* The attribute from mask_0d to mask_7d that a <grid> has, or null. Accepts null. */
const struct config_value *field_grid_mask_of(const struct config_node *node);

/* Collective. Finds the distribution, levels and fingerprint once the elements are set up. */
ekman_status field_grid_setup(struct grid_registry *registry, struct field_grid *grid);

/* Local. The last part of that set-up, which finds the layout of the model's arrays. */
ekman_status field_grid_make_layout(struct grid_registry *registry, struct field_grid *grid);

/* A field as [after][item][before][cell], where the items are those of one of its elements. */
struct extents {
    size_t cells;
    size_t before;
    size_t after;
};

/* The extents around the element in `slot`. With a slot of -1, all axes count as `after`. */
struct extents field_grid_extents(const struct field_grid *grid, int slot);

#endif
