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

/* Rejects an nside that is out of range or does not suit the order. */
ekman_status healpix_check(struct fault *fault, struct healpix healpix);

int64_t healpix_size(struct healpix healpix);

/* Makes a grid's mesh of the cells that have the `numbers`, by position. If `numbers` is null, the
 * grid is whole and its global indices are the numbers. */
ekman_status healpix_set_cells(ekman_grid *grid, struct healpix healpix, const double *numbers);

/* Collective. If a grid's points have no corners and are the centres of a whole HEALPix grid, this
 * replaces them by its cells. */
ekman_status healpix_recognise(ekman_grid *grid);

#endif
