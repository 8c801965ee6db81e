/* The space that a field names, by its grid or by parts. */
#ifndef FLOW_RESOLVE_GRID_REF_H
#define FLOW_RESOLVE_GRID_REF_H

#include "flow/element/field_grid.h"
#include "flow/element/registry.h"

/* One element of the space that a field names. */
struct slot {
    enum element_kind kind;
    const struct config_node *node; /* null if its id does not exist yet */
    const struct element *current;  /* what a route has there so far; null for nothing */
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

/* The space of the final elements, or of the current ones. */
ekman_status grid_ref_make_field_grid(struct grid_registry *registry,
                                      const struct grid_ref *grid_ref, bool is_final,
                                      const struct field_grid **field_grid);

/* The space for values that arise on it, without a route. */
ekman_status grid_ref_resolve(struct grid_registry *registry, struct grid_ref *grid_ref,
                              const struct field_grid **field_grid);

/* Outlines the space that a field names, itself or by inheritance, for values that arise there:
 * sent by the model or read. `*field_grid` is null if it names none. */
ekman_status grid_ref_field_grid(struct grid_registry *registry, const struct config_node *field,
                                 const struct field_grid **field_grid);

/* The same, but null too if the space has transformations, which lead there from another. */
ekman_status grid_ref_plain_field_grid(struct grid_registry *registry,
                                       const struct config_node *field,
                                       const struct field_grid **field_grid);

#endif
