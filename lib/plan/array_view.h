/* Reading a field wherever it lies. Within Ekman a field is doubles, level after level, each level
 * with this rank's cells in the order of their distribution, and NaN for what is missing. A view
 * makes a model's own array look like that, a tile at a time, so that it is never copied whole. */
#ifndef PLAN_ARRAY_VIEW_H
#define PLAN_ARRAY_VIEW_H

#include "plan/strided_array.h"

enum {
    ARRAY_VIEW_TILE = 1024 /* values: a few tiles fit the first cache */
};

/* How a model's array holds a field: as [outer level][array cell][inner level], where level
 * number = outer x inner_levels + inner. */
struct array_layout {
    int32_t array_cells; /* with halos; or fewer than the cells, if it holds some only */
    int inner_levels;
    move_list moves;     /* from array cells to cells, by ascending `to`; other cells are missing */
    const uint8_t *mask; /* by level and cell, 0 where there is no value; or null */

    /* If an axis has a halo: where each level begins. Cells are still `inner_levels` apart. */
    const size_t *origins;
};

struct array_view {
    const void *values; /* null if all are missing */
    ekman_type type;
    int32_t cells;
    int levels;
    const struct array_layout *array_layout; /* null if the array is in Ekman's own order */
    double missing;                          /* a value that stands for missing, besides NaN */
};

/* A view of a field in Ekman's own form. */
struct array_view array_view_of(const double *values, int32_t cells, int levels);

/* Whether its values are in that form. */
bool array_view_is_plain(const struct array_view *view);

/* Returns `count` values of a level, at most ARRAY_VIEW_TILE: where they lie, or copied to `tile`.
 */
const double *array_view_read(const struct array_view *view, int level, int32_t first,
                              int32_t count, double *tile);

/* Copies all of it. */
void array_view_copy(const ekman_runtime *runtime, const struct array_view *view, double *values);

/* Writes all of it into a model's array, with `filler` for what is missing. What the arrangement
 * leaves out or masks is not touched. */
void array_view_write(const ekman_runtime *runtime, const struct array_view *view,
                      const struct array_layout *array_layout, ekman_type type, double filler,
                      void *array);

#endif
