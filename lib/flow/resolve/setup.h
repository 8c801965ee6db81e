/* The collective set-up of what has been resolved from the configuration. */
#ifndef FLOW_RESOLVE_SETUP_H
#define FLOW_RESOLVE_SETUP_H

#include "flow/element/registry.h"

/* Collective. Sets up all the elements, grids and transforms that have been resolved. */
ekman_status setup_registry(struct grid_registry *registry);

#endif
