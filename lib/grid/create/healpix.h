/* HEALPix grids (Gorski et al. 2005): twelve faces of nside x nside cells of equal area. */
#ifndef GRID_CREATE_HEALPIX_H
#define GRID_CREATE_HEALPIX_H

#include "grid/cells/grid.h"

struct healpix {
    int64_t nside;
    bool nested; /* else the cells go ring by ring */
};

/* Reads a CF grid mapping, in either of its spellings. */
ekman_status healpix_from_mapping(struct fault *fault, const attribute_list *mapping,
                                  struct healpix *healpix);

/* Collective. The whole grid. */
ekman_status healpix_create(ekman_runtime *runtime, struct arena *owner, struct healpix healpix,
                            ekman_grid **grid);

/* Collective. Finishes a grid whose cells are those with the `numbers`, by position. */
ekman_status healpix_finish_part(ekman_grid *grid, struct healpix healpix, const double *numbers);

/* Collective. Whether a grid of bare points is a whole HEALPix grid, and which. If so, this
 * finishes it as one. */
ekman_status healpix_recognise(ekman_grid *grid, bool *recognised);

#endif
