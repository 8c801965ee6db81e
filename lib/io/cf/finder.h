/* What the conventions share as they look for the grids of a file. */
#ifndef IO_CF_FINDER_H
#define IO_CF_FINDER_H

#include "io/cf/file_grid.h"

typedef LIST(const struct variable *) variable_list;

struct finder {
    const struct dataset *dataset;
    file_grid_list *grids;
    const char *convention;
    size_t earlier;     /* the number of grids that other conventions have found */
    variable_list lons; /* the file's longitudes, without their bounds */
    variable_list lats;
};

/* Adds a grid, unless another convention has one on the same dimensions. Its dimensions default to
 * those of its longitudes without time, and its name to that of its longitudes. It is ignored if it
 * has neither dimensions nor both longitudes and latitudes. */
ekman_status finder_add(struct finder *finder, struct file_grid grid);

/* Whether finder_add would add a grid that has its dimensions. */
bool finder_is_new(const struct finder *finder, const struct file_grid *grid);

/* Whether each of the `inner` dimensions is among the `outer` ones. */
bool finder_lies_within(const struct horizontal *inner, const struct horizontal *outer);

/* Describes the grid that two one-dimensional coordinates span, with their bounds. */
struct file_grid finder_grid_on_axes(const struct variable *x, const struct variable *y,
                                     file_grid_reader *read);

/* Whether two variables have the same dimensions, apart from time. */
bool finder_share_dimensions(const struct variable *a, const struct variable *b);

/* Chooses among the latitudes on the dimensions of `lon`. It prefers one that a variable lists
 * together with `lon`, then one that is labelled and named as plainly, and then the most similar
 * name. */
const struct variable *finder_matching_latitude(const struct variable *lon,
                                                const variable_list *lats);

/* The most credible of the `candidates` that has just this dimension, or null. */
const struct variable *finder_axis(const variable_list *candidates,
                                   const struct dimension *dimension);

/* Whether a variable is the coordinate variable of its one dimension. */
static inline bool finder_is_axis(const struct variable *variable)
{
    return variable->rank == 1 && variable->dimensions[0]->coordinate == variable;
}

/* The variable of the outermost group whose name is `first` and then `second`, or null. */
const struct variable *finder_variable(const struct finder *finder, const char *first,
                                       const char *second);

/* Returns a variable's dimensions without time. The rank is 0 if there are too many. */
struct horizontal finder_dimensions(const struct variable *variable);

/* Whether `nodes` has one more row and one more column than a grid of this shape. */
bool finder_surrounds(const struct variable *nodes, struct grid_shape cells);

enum coordinate {
    COORDINATE_NONE,
    COORDINATE_LON,
    COORDINATE_LAT
};

/* Classifies a variable by its units, its standard name or, if those allow it, its name. */
enum coordinate finder_coordinate(const struct variable *variable);

/* Whether units count degrees toward the west or the south. */
bool finder_is_reversed(const char *units);

/* Whether the file declares a variable to be a coordinate: it is the axis of its dimension, it has
 * bounds, or a field lists it among its coordinates. */
bool finder_is_declared(const struct variable *coordinate);

/* Whether a variable is just called lon, latitude or the like. */
bool finder_has_plain_name(const struct variable *variable);

/* Ranks a longitude or latitude, from 0 to 3: its units or standard name count for 2, and the plain
 * name for 1. */
int finder_evidence(const struct variable *variable);

/* The variable that holds the bounds of a coordinate, or null. */
const struct variable *finder_bounds(const struct variable *coordinate);

/* Fills in the finder's longitudes and latitudes. */
ekman_status finder_list_coordinates(struct finder *finder);

#endif
