/* One reader for each way in which files store a grid, and the steps that the readers share. */
#ifndef IO_CF_FILE_GRID_READERS_H
#define IO_CF_FILE_GRID_READERS_H

#include "grid/create/finish.h"
#include "io/cf/finder.h"

file_grid_reader file_grid_read_axes;
file_grid_reader file_grid_read_zonal_mean; /* rows that go round the globe */
file_grid_reader file_grid_read_point;      /* a scalar longitude and latitude */
file_grid_reader file_grid_read_projected;
file_grid_reader file_grid_read_reduced;
file_grid_reader file_grid_read_healpix;
file_grid_reader file_grid_read_cells;     /* centres, and perhaps corners or rows of nodes */
file_grid_reader file_grid_read_supergrid; /* alternating centres and nodes */
file_grid_reader file_grid_read_faces;     /* connectivity, and perhaps centres */
file_grid_reader file_grid_read_nodes;     /* the dual mesh of the faces */

/* Collective. Creates a grid without cells, and reads its mask. */
ekman_status file_grid_begin(const struct file_grid *described, struct arena *owner,
                             ekman_grid **grid);

/* Reads the variable with `lon_role` and the matching latitudes, in degrees, for some cells. */
ekman_status file_grid_read_lonlat(const struct file_grid *described, enum coordinate_role lon_role,
                                   const struct horizontal *horizontal, struct run cells, int width,
                                   double *lon, double *lat);

/* The units of a coordinate, or null. Corners take those of the centres where they have none. */
const char *file_grid_units(const struct file_grid *described, enum coordinate_role role);

/* Reads a whole axis and its bounds into the runtime's scratch arena, in degrees unless the grid is
 * on a map. */
ekman_status file_grid_read_axis(const struct file_grid *described, enum coordinate_role role,
                                 struct given_axis *axis);

/* Gives a grid the axes and mapping of the projection that its file names, if there is one. */
ekman_status file_grid_remember_mapping(const struct file_grid *described, ekman_grid *grid);

#endif
