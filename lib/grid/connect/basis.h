/* The directions of a vector's two components, cell by cell. */
#ifndef GRID_CONNECT_BASIS_H
#define GRID_CONNECT_BASIS_H

#include "ekman/basis.h"
#include "grid/cells/grid.h"
#include "plan/strided_array.h"

struct ekman_basis {
    struct arena *memory;
    ekman_runtime *runtime;
    int32_t count;
    struct frame *frames; /* u is along `east` and v along `north`; NaN where they are unknown */
};

/* Collective. */
ekman_status basis_create(const ekman_grid *grid, ekman_directions directions, struct arena *owner,
                          ekman_basis **basis);

/* The two forms of a vector. A component without values is 0 as a source, and skipped as a result.
 * Each form has its own missing value, and NaN is missing in both. */
struct basis_arrays {
    struct strided_array components[2];
    double missing;
    struct strided_array xyz;
    double xyz_missing;
};

/* Both are local. */
void basis_to_cartesian(const ekman_basis *basis, struct basis_arrays arrays);
void basis_from_cartesian(const ekman_basis *basis, struct basis_arrays arrays);

#endif
