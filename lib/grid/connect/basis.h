/* The directions of a vector's two components, cell by cell. */
#ifndef GRID_CONNECT_BASIS_H
#define GRID_CONNECT_BASIS_H

#include "ekman/basis.h"
#include "grid/cells/grid.h"

struct ekman_basis {
    struct arena *memory;
    ekman_runtime *runtime;
    int32_t count;
    struct frame *frames; /* u is along `east` and v along `north`; NaN where they are unknown */
};

/* Collective. */
ekman_status basis_create(const ekman_grid *grid, ekman_directions directions, struct arena *owner,
                          ekman_basis **basis);

#endif
