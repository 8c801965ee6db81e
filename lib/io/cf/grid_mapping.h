/* The grid mappings of a file, and the axes of its maps. */
#ifndef IO_CF_GRID_MAPPING_H
#define IO_CF_GRID_MAPPING_H

#include "io/cf/file_grid.h"

/* The grid mapping that a variable names, or null. Of several, as in "wgs84: lat lon osgb: x y", it
 * is the first projection. */
const struct variable *cf_mapping_of(const struct variable *variable);

/* The grid mapping that the variables on some dimensions name, or null. */
const struct variable *cf_mapping_on(const struct dataset *dataset,
                                     const struct horizontal *horizontal);

/* The attributes that define the map of a grid: those of its grid mapping or, if it has none, a
 * whole definition from a variable on it or from the file. The list points into the dataset. */
attribute_list cf_mapping_attributes(const struct file_grid *grid);

/* Replaces coordinates on the map of a grid, which are in `units`, by degrees. */
ekman_status cf_invert_projection(const struct file_grid *described, const char *units, double *lon,
                                  double *lat, int64_t count);

/* The degrees to add to the longitudes of a grid that is not on a map, to count from Greenwich. */
double cf_prime_meridian(const struct file_grid *described);

/* Adds to the summary of a grid on true longitudes and latitudes that it names a rotated pole. */
ekman_status cf_note_unused_pole(const struct file_grid *described, ekman_grid *grid);

/* Whether a dimension is the x axis of a map or, with `letter` 'y', its y axis. */
bool cf_is_map_axis(const struct dimension *dimension, char letter);

#endif
