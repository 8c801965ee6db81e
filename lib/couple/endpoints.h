/* The calls on all the endpoints of a context, in the order in which it makes them. */
#ifndef COUPLE_ENDPOINTS_H
#define COUPLE_ENDPOINTS_H

#include "couple/endpoint.h"

/* Local. The areas are copied here, and checked in endpoints_setup. */
ekman_status endpoints_set_areas(struct endpoints *endpoints, struct own_areas areas);

/* Local, before any field is used. Makes the endpoints, and the sources of what they receive. */
ekman_status endpoints_open(struct endpoints *endpoints);

/* Local, once all sources exist. Adds to the graph what the context sends. */
ekman_status endpoints_add_sends(struct endpoints *endpoints);

/* Local, before the graph gets the clock. */
ekman_status endpoints_set_clock(struct endpoints *endpoints, const struct clock *clock);

/* Collective, once the graph is set up. */
ekman_status endpoints_setup(struct endpoints *endpoints);

/* Local, after the graph's step has ended. Notifies the receivers of fields that were due but not
 * sent. A missing initial send is recorded in `usage_error`. */
ekman_status endpoints_end_step(struct endpoints *endpoints, struct fault *usage_error);

/* Collective, after the last step. Warns of fields that arrived and were never used. */
ekman_status endpoints_log_unused(const struct endpoints *endpoints);

/* Local, and it never waits. Notifies the other sides that the context has ended. */
void endpoints_close(struct endpoints *endpoints, bool has_saved);

#endif
