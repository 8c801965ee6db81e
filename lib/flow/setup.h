/* The collective set-up of what has been resolved from the configuration. */
#ifndef FLOW_SETUP_H
#define FLOW_SETUP_H

#include "flow/atlas.h"

/* Collective. Binds all that has been outlined. */
ekman_status atlas_bind(struct atlas *atlas);

#endif
