/* Reads a field in any memory layout. Within Ekman a field is doubles, level after level, each
 * level with this rank's cells in the order of their distribution, and NaN for missing values. A
 * view presents a model's array in that form, a tile at a time, so it is never copied whole. */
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

/* Returns a view of a field in Ekman's own form. */
struct array_view array_view_of(const double *values, int32_t cells, int levels);

/* Returns whether the values are in Ekman's own form, and so need no conversion. */
bool array_view_is_plain(const struct array_view *view);

/* Returns up to ARRAY_VIEW_TILE values of a level, either in place or converted into `tile`. */
const double *array_view_read(const struct array_view *view, int level, int32_t first,
                              int32_t count, double *tile);

/* Copies the whole field to `values`, in Ekman's own form. */
void array_view_copy(const ekman_runtime *runtime, const struct array_view *view, double *values);

/* Writes the whole field into a model's array, with `filler` for missing values. Items that the
 * layout omits or masks are not touched. A null layout means Ekman's own order. */
void array_view_write(const ekman_runtime *runtime, const struct array_view *view,
                      const struct array_layout *layout, ekman_type type, double filler,
                      void *array);

#endif
