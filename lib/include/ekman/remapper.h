/* A remapper takes fields from one grid to another, with the same results as `ekman regrid`. A run
 * merges duplicate cells, leaves out masked and missing sources, applies the weights and fills the
 * gaps. docs/library.md is the guide. */
#ifndef EKMAN_REMAPPER_H
#define EKMAN_REMAPPER_H

#include <stdbool.h>
#include <stddef.h>

#include "basis.h"

typedef struct ekman_remapper ekman_remapper;

typedef enum ekman_normalization {
    EKMAN_NORMALIZE_COVERED = 0, /* the mean over the part of a cell that valid sources cover */
    EKMAN_NORMALIZE_CELL = 1,    /* their integral, divided by the area of the whole cell */
} ekman_normalization;

typedef enum ekman_filling {
    EKMAN_FILL_NONE = 0,
    EKMAN_FILL_NEAREST = 1, /* an unmasked target without a value takes the nearest valid source */
} ekman_filling;

/* The members are the command's options of the same names, and zero is the default of each. Later
 * releases add members only at the end. */
typedef struct ekman_remapper_options {
    const char *method;  /* one of those in weights.h; null for "conservative" */
    const char *weights; /* the path of a weight file, to use in place of a method */
    ekman_normalization normalize;
    ekman_filling fill;
    bool has_min_coverage; /* makes a min_coverage of 0 count, which otherwise means the default */
    double min_coverage;   /* from 0 to 1; a target whose coverage is lower is missing */
    bool no_limit;         /* conservative2 and bicubic may overshoot; vectors are never limited */
} ekman_remapper_options;

/* Collective. Computes or reads the weights. All ranks pass the same `options`, or null for the
 * defaults. `options_size` is `sizeof *options`, which tells the library what members the program
 * was compiled with. The grids may be destroyed afterwards. */
EKMAN_API ekman_status ekman_remapper_create(const ekman_grid *source, const ekman_grid *target,
                                             const ekman_remapper_options *options,
                                             size_t options_size, ekman_remapper **remapper);

EKMAN_API void ekman_remapper_destroy(ekman_remapper **remapper);

/* Collective. All ranks pass the same type, levels, layout and missing value. Sources that equal
 * `missing` or are NaN are left out, level by level, and targets without a value get `missing`.
 *
 * The arrays hold `levels` values for each of this rank's cells, may be null if there are none, and
 * must not overlap. `coverage` is null, or has the target's type and shape, and gets the fraction
 * of each target that valid sources cover. The first run with each type, number of levels and
 * layout allocates buffers, which the remapper keeps. */
EKMAN_API ekman_status ekman_remapper_run(ekman_remapper *remapper, ekman_type type, int levels,
                                          ekman_layout layout, double missing, const void *source,
                                          void *target, void *coverage);

/* Collective. Does the same for the two components of a vector, which point in the directions
 * `from` on the source and `to` on the target. Where one component is missing, both are.
 *
 * Each pair has u and then v. Pass one remapper twice, unless the source is staggered. Each
 * component then has a remapper from its own grid to the same target grid, and the coverage is that
 * of u. */
EKMAN_API ekman_status ekman_remapper_run_vector(ekman_remapper *const remappers[2],
                                                 ekman_directions from, ekman_directions to,
                                                 ekman_type type, int levels, ekman_layout layout,
                                                 double missing, const void *const sources[2],
                                                 void *const targets[2], void *coverage);

/* Collective. Saves the weights, as ekman_weights_write does. To save memory a remapper keeps only
 * its plan, so this call computes or reads the weights again. */
EKMAN_API ekman_status ekman_remapper_write(const ekman_remapper *remapper, const char *layout,
                                            const char *path);

#endif
