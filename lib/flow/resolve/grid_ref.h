/* The space that a field names, by its grid or by parts. */
#ifndef FLOW_RESOLVE_GRID_REF_H
#define FLOW_RESOLVE_GRID_REF_H

#include "flow/element/registry.h"
#include "flow/element/field_grid.h"

/* One element of the space that a field names. */
struct slot {
    enum element_kind kind;
    const struct config_node *node; /* null if its id does not exist yet */
    const struct element *current;  /* what a route has there so far; null for nothing */
    const struct element *final;
};

struct naming {
    bool is_given;
    const struct config_node *grid;
    const char *unknown_grid;
    int count;
    struct slot slots[SPACE_MOST_ELEMENTS];
};

/* Fills in the slots' kinds and nodes. */
ekman_status naming_read(struct atlas *atlas, const struct config_node *field,
                         struct naming *naming);

/* The space of the final elements, or of the current ones. */
ekman_status naming_make_space(struct atlas *atlas, const struct naming *naming, bool is_final,
                               const struct space **space);

/* The space for values that arise on it, without a route. */
ekman_status naming_outline(struct atlas *atlas, struct naming *naming, const struct space **space);

/* Outlines the space that a field names, itself or by inheritance, for values that arise there:
 * sent by the model or read. `*space` is null if it names none. */
ekman_status atlas_space(struct atlas *atlas, const struct config_node *field,
                         const struct space **space);

/* The same, but null too if the space has transformations, which lead there from another. */
ekman_status atlas_plain_space(struct atlas *atlas, const struct config_node *field,
                               const struct space **space);

#endif
