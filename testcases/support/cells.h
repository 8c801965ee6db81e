/* Whole grids as plain arrays, which every rank holds, and remapping between them. */
#ifndef SUPPORT_CELLS_H
#define SUPPORT_CELLS_H

#include "support/decomposition.h"

struct cells {
    int count;
    int columns; /* 0 if unstructured */
    int width;   /* corners a cell */
    double *lon;
    double *lat;
    double *corner_lon;
    double *corner_lat;
    double *lon_axis; /* null unless the grid is to be made from its axes */
    double *lat_axis;
};

/* Equal boxes over the globe, from the south and from longitude 0, given by their axes. */
struct cells cells_of_boxes(int columns, int rows);

/* The same corners with the pole moved, which makes a curvilinear grid. */
struct cells cells_of_rotated_boxes(int columns, int rows);

/* A rotated cubed sphere, as a list of cells. */
struct cells cells_of_cube(int side);

/* A northern cap with two poles and a fold between them, as ocean models have. Its columns repeat
 * after `period`. The fold lies `fold` rows from the southern edge: between rows if that is whole,
 * else through one. Whatever lies beyond the period or the fold is a duplicate. */
struct cells cells_of_folded_cap(int columns, int rows, int period, double fold);

vector cells_centre(const struct cells *cells, int cell);

/* A smooth function at each centre, and random values from 1 to 2. */
double *cells_smooth_field(const struct cells *cells);
double *cells_random_field(const struct cells *cells);

struct decomposed_grid {
    struct cells cells;
    struct local_cells local;
    ekman_grid *grid;
};

/* Collective. The second decomposes into blocks on the test's runtime. */
struct decomposed_grid cells_decompose(struct cells cells, struct local_cells local);
struct decomposed_grid cells_grid(struct cells cells);

/* The areas of this rank's cells. */
double *cells_areas(const struct decomposed_grid *grid);

/* For this rank's targets. */
struct remapped {
    double *values;
    double *coverage;
};

/* Collective. `field` is the whole source, by global index. */
struct remapped cells_remap(const struct decomposed_grid *source,
                            const struct decomposed_grid *target, const char *method,
                            const double *field);

#endif
