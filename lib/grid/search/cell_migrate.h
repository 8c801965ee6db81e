/* Sends cells to other ranks. Each rank makes one mesh of all that it receives. */
#ifndef GRID_SEARCH_CELL_MIGRATE_H
#define GRID_SEARCH_CELL_MIGRATE_H

#include "comm/sparse_exchange.h"
#include "grid/search/overlap_fetch.h"

struct cell_migration {
    struct selection cells;
    struct send_lists outgoing;
    struct arena *scratch;
    id_list kept; /* the cells that this rank sends to itself */
};

ekman_status cell_migrate_open(ekman_runtime *runtime, const struct selection *cells,
                               struct cell_migration *migration);

ekman_status cell_migrate_post(struct cell_migration *migration, int rank, int32_t cell);

/* Collective. The cells come in no particular order. */
ekman_status cell_migrate_deliver(struct cell_migration *migration, struct arena *arena,
                                  struct selection *received);

#endif
