/* One function for each convention, which adds the grids that it finds in a file. */
#ifndef IO_CF_CONVENTIONS_H
#define IO_CF_CONVENTIONS_H

#include "io/cf/file_grid_readers.h"

typedef ekman_status finder_function(struct finder *finder);

finder_function cf_find_cells;
finder_function cf_find_healpix;
finder_function cf_find_projected;
finder_function cf_find_reduced;
finder_function cf_find_axes;
finder_function cf_find_zonal_means;
finder_function cf_find_gathered;
finder_function ugrid_find;
finder_function scrip_find;
finder_function esmf_find;
finder_function exodus_find;
finder_function oasis_find;
finder_function mpas_find;
finder_function icon_find;
finder_function wrf_find;
finder_function roms_find;
finder_function supergrid_find;

/* Gives masks to the grids that have been found. */
finder_function masks_find;

#endif
