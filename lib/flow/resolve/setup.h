/* The collective set-up of what has been resolved from the configuration. */
#ifndef FLOW_RESOLVE_SETUP_H
#define FLOW_RESOLVE_SETUP_H

#include "flow/element/registry.h"

/* Collective. Binds all that has been outlined. */
ekman_status setup_registry(struct grid_registry *registry);

#endif
