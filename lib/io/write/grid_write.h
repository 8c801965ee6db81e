/* Writing a grid: as CF coordinates, or as the flat arrays of SCRIP and weight files. */
#ifndef IO_WRITE_GRID_WRITE_H
#define IO_WRITE_GRID_WRITE_H

#include "base/text.h"
#include "grid/cells/grid.h"
#include "io/write/root_writer.h"

/* A grid's CF coordinates in one group of a file. */
struct coordinates {
    int group;
    int rank;
    int dimensions[2];
    const char *auxiliary; /* for a variable's `coordinates` attribute; null if none are needed */
    const char *mapping;   /* for its `grid_mapping`; null if there is none */
};

/* Collective. Creates the writer for fields on a grid. */
ekman_status grid_write_create_writer(const struct nc_file *output, const ekman_grid *grid,
                                      struct root_writer **cells);

/* Collective. Defines and writes the coordinates, under names that are not `taken`. */
ekman_status grid_write_cf(struct root_writer *cells, const ekman_grid *grid, int group,
                           const word_list *taken, int deflate, struct coordinates *coordinates);

/* Joins a name and a suffix, and appends underscores until that is not `taken`. The runtime records
 * a failure. */
const char *grid_write_unused_name(const struct nc_file *output, const word_list *taken,
                                   const char *name, const char *suffix);

/* The names of a grid's dimensions and variables in one layout. */
struct flat_names {
    const char *size;
    const char *corners;
    const char *rank;
    const char *dims;
    const char *centre_lon;
    const char *centre_lat;
    const char *corner_lon;
    const char *corner_lat;
    const char *mask;
    const char *area;
    const char *fraction; /* null in a grid file */
};

/* Collective. Writes all that `names` has but the fraction, and gives the cells' dimension. */
ekman_status grid_write_flat(const struct nc_file *output, const ekman_grid *grid,
                             const struct flat_names *names, int *cell_dimension);

#endif
