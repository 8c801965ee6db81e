/* The grid that a field names, by grid_ref or by its domain_ref, axis_ref and scalar_ref. */
#ifndef FLOW_RESOLVE_GRID_REF_H
#define FLOW_RESOLVE_GRID_REF_H

#include "flow/element/field_grid.h"
#include "flow/element/registry.h"

/* One element of the grid that a field names. */
struct slot {
    enum element_kind kind;
    const struct config_node *node; /* null if its id does not exist yet */
    const struct element *current;  /* what a chain of transforms has reached, or null */
    const struct element *final;
};

struct grid_ref {
    bool is_given;
    const struct config_node *grid;
    const char *unknown_grid;
    int count;
    struct slot slots[FIELD_GRID_MAX_ELEMENTS];
};

/* Fills in the slots' kinds and nodes. */
ekman_status grid_ref_read(struct grid_registry *registry, const struct config_node *field,
                           struct grid_ref *grid_ref);

/* Finds the grid of the final elements, or that of the current ones. */
ekman_status grid_ref_make_field_grid(struct grid_registry *registry,
                                      const struct grid_ref *grid_ref, bool is_final,
                                      const struct field_grid **field_grid);

/* Finds the grid itself, whatever transformations lead to it. */
ekman_status grid_ref_resolve(struct grid_registry *registry, struct grid_ref *grid_ref,
                              const struct field_grid **field_grid);

/* Finds the grid on which a field is sent, read or received. The field may inherit its references.
 * `*field_grid` is null if it has none. */
ekman_status grid_ref_field_grid(struct grid_registry *registry, const struct config_node *field,
                                 const struct field_grid **field_grid);

/* As grid_ref_field_grid, but gives null too if the grid has transformations. */
ekman_status grid_ref_plain_field_grid(struct grid_registry *registry,
                                       const struct config_node *field,
                                       const struct field_grid **field_grid);

#endif
