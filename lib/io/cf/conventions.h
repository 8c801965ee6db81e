/* The finders, one for each convention, and what they build on. */
#ifndef IO_CF_CONVENTIONS_H
#define IO_CF_CONVENTIONS_H

#include "io/cf/file_grid.h"

struct finder {
    const struct dataset *dataset;
    file_grid_list *grids;
    const char *convention;
    size_t earlier; /* the number of grids that other conventions have found */
};

typedef ekman_status finder_function(struct finder *finder);

finder_function cf_find_cells;
finder_function cf_find_healpix;
finder_function cf_find_projected;
finder_function cf_find_reduced;
finder_function cf_find_axes;
finder_function ugrid_find;
finder_function scrip_find;
finder_function esmf_find;
finder_function oasis_find;
finder_function mpas_find;
finder_function icon_find;
finder_function wrf_find;
finder_function roms_find;
finder_function supergrid_find;

/* Adds a grid, unless another convention has one on the same dimensions. Without dimensions of its
 * own it takes those of its longitudes, less time, and without a name theirs. It is ignored if it
 * has neither dimensions nor both of longitudes and latitudes. */
ekman_status finder_add(struct finder *finder, struct file_grid grid);

/* The variable of the outermost group whose name is `first` and then `second`, or null. */
const struct variable *finder_variable(const struct finder *finder, const char *first,
                                       const char *second);

/* A variable's dimensions, less time. Of rank 0 if there are too many. */
struct horizontal finder_dimensions(const struct variable *variable);

enum coordinate {
    COORDINATE_NONE,
    COORDINATE_LON,
    COORDINATE_LAT
};

/* By its units, its standard name or, if those do not speak against it, its name. */
enum coordinate finder_coordinate(const struct variable *variable);

/* The variable that holds the bounds of a coordinate, or null. */
const struct variable *finder_bounds(const struct variable *coordinate);

/* The ways in which geometry is stored. */
file_grid_reader file_grid_read_axes;
file_grid_reader file_grid_read_projected;
file_grid_reader file_grid_read_reduced;
file_grid_reader file_grid_read_healpix;
file_grid_reader file_grid_read_cells;     /* centres; perhaps corners, or rows of nodes */
file_grid_reader file_grid_read_supergrid; /* centres and nodes by turns */
file_grid_reader file_grid_read_faces;     /* connectivity; perhaps centres */
file_grid_reader file_grid_read_nodes;     /* the dual of that */

/* Collective. Begins the grid and gives it its mask. */
ekman_status file_grid_begin(const struct file_grid *described, struct arena *owner,
                             ekman_grid **grid);

/* Reads the parts `lon_part` and the one after it, in degrees, for a range of `horizontal`. */
ekman_status file_grid_read_lonlat(const struct file_grid *described, const char *crs,
                                   enum coordinate_role lon_part,
                                   const struct horizontal *horizontal, struct run cells, int width,
                                   double *lon, double *lat);

/* The corners that each cell lists; 0 if it has none, or too few to be a polygon. */
int file_grid_corner_count(const struct file_grid *described);

/* Gives a grid the axes and mapping of the projection that its file names, if there is one. */
ekman_status file_grid_remember_mapping(const struct file_grid *described, ekman_grid *grid);

#endif
