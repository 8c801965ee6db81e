/* Running a plan over the transport, so that its senders never wait for its receivers.
 *
 * Senders do not wait for each other either, so they cannot merge duplicate cells. The duplicates
 * of the sources that a rank receives are sent to it as well, and it merges them on arrival. */
#ifndef COUPLE_TRANSFER_H
#define COUPLE_TRANSFER_H

#include "couple/transport.h"
#include "grid/cells/grid.h"
#include "plan/exchange.h"

struct transfer_plan {
    ekman_plan *plan;             /* null if nothing is sent this way */
    ekman_plan *fetch;            /* copies the duplicates; null if the source grid has none */
    struct duplicate *duplicates; /* their positions are the slots that `plan` receives */
    size_t duplicate_count;
};

struct transfer {
    const struct transfer_plan *plan; /* null if nothing is sent this way */
    struct transport *transport;
    size_t part; /* of the transport; the duplicates are the next part */
    ekman_exchange *exchange;
    ekman_exchange *fetch;
    struct strided_array fetched;
};

/* Views an array of doubles whose levels are slowest. */
static inline struct strided_array transfer_view(const double *values, int levels, int64_t cells)
{
    return strided_array_of(values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, cells);
}

/* Collective. Adds the duplicates of `source` to a plan from that grid, in the plan's arena. */
ekman_status transfer_plan_duplicates(struct transfer_plan *plan, const ekman_grid *source);

/* The other calls are local. A transfer without a plan does nothing. */

/* Adds the plan's messages to the transport, with `width` values for each cell. */
ekman_status transfer_create(const struct transfer_plan *plan, int width,
                             struct transport *transport, struct transfer *transfer);

/* Sets the values that the transport sends next, whose levels are slowest. */
void transfer_set_source(const struct transfer *transfer, const double *values);

/* Merges the duplicates into the slots that the transport has received, and applies the plan. */
void transfer_apply(const struct transfer *transfer, double *slots, double *target);

#endif
