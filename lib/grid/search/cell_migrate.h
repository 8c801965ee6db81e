/* Sending cells to ranks, of which each makes one mesh of all that it gets. */
#ifndef GRID_SEARCH_CELL_MIGRATE_H
#define GRID_SEARCH_CELL_MIGRATE_H

#include "comm/sparse_exchange.h"
#include "grid/search/overlap_fetch.h"

struct shipment {
    struct selection cells;
    struct outbox outbox;
    struct arena *scratch;
    id_list kept; /* the cells that this rank sends to itself */
};

ekman_status shipment_open(ekman_runtime *runtime, const struct selection *cells,
                           struct shipment *shipment);

ekman_status shipment_post(struct shipment *shipment, int rank, int32_t cell);

/* Collective. The cells come in no particular order. */
ekman_status shipment_deliver(struct shipment *shipment, struct arena *arena,
                              struct selection *received);

#endif
