/* Lists the duplicates whose values a source takes where its own is missing. Weight files may link
 * the duplicate with the lowest index instead, so the others are listed for that cell too. */
#ifndef GRID_REPAIR_DUPLICATE_LISTS_H
#define GRID_REPAIR_DUPLICATE_LISTS_H

#include "comm/sparse_exchange.h"
#include "grid/cells/grid.h"

/* Reports a duplicate to the owner of its source. */
struct duplicate_report {
    int64_t index;
    int32_t first_position;
    int32_t rank;
    int32_t position;
    int32_t is_readable; /* it is unmasked, and has an area */
};

/* Collective. `incoming` holds the reports for this rank's sources. */
ekman_status duplicate_lists_of_mesh(ekman_grid *grid, struct arena *scratch,
                                     const struct received *incoming);

/* Collective. Chooses the sources among the columns that repeat, and lists their duplicates. */
ekman_status duplicate_lists_of_zonal(ekman_grid *grid);

#endif
