/* Axes and scalars, as their XML attributes describe them. A scalar is an axis of one value. */
#ifndef FLOW_ELEMENT_AXIS_H
#define FLOW_ELEMENT_AXIS_H

#include "flow/element/registry.h"

/* Local. Finds the axis's length, and checks what can be checked without the other ranks. */
ekman_status axis_resolve(struct grid_registry *registry, struct element *axis);

/* Whether a node states a length, by a number or by a list. */
bool axis_has_length(const struct config_node *node);

/* Collective. Finds the decomposition, values and mask, which the fingerprint then hashes. */
ekman_status axis_setup(struct grid_registry *registry, struct element *axis);
ekman_status axis_set_fingerprint(struct element *axis);

#endif
