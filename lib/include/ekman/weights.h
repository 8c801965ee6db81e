/* Weights are a list of links (target index, source index, weight), which may be on any ranks. They
 * do not depend on masks or distributions, so one set serves any number of plans. */
#ifndef EKMAN_WEIGHTS_H
#define EKMAN_WEIGHTS_H

#include <stdint.h>

#include "grid.h"

typedef struct ekman_weights ekman_weights;

/* A rule says how the links of one target, its *row*, make its value. Links from masked or missing
 * sources are left out, and a row with none left is missing under every rule. The weight that
 * remains is the row's *coverage*. */
typedef enum ekman_rule {
    EKMAN_RULE_SUM = 0,       /* the sum of weight x value */
    EKMAN_RULE_MEAN = 1,      /* that sum divided by the coverage */
    EKMAN_RULE_HALF_MEAN = 2, /* that mean, where at least half of the row's weight remains */
    EKMAN_RULE_VOTE = 3,      /* the value with the most weight; in a tie, the lowest */
} ekman_rule;

/* Collective. `method` is one of these, each shown with its rule. docs/methods.md compares them.
 *
 *   "conservative"   the area shared with each source cell, as a fraction of the target   MEAN
 *   "conservative2"  the same, with a slope in each source cell                           MEAN
 *   "dominant"       the same areas, counted by class                                     VOTE
 *   "bilinear"       from the source centres around the target's centre                   HALF_MEAN
 *   "bicubic"        from sixteen of them, on a source with rows and columns              HALF_MEAN
 *   "nearest"        the nearest source centre                                            HALF_MEAN
 *   "idw"            the four nearest, by inverse distance                                HALF_MEAN
 *
 * The result has the same bits for any number of ranks and threads. */
EKMAN_API ekman_status ekman_weights_compute(const ekman_grid *source, const ekman_grid *target,
                                             const char *method, ekman_weights **weights);

/* Collective. Creates weights from this rank's `count` links. Any rank may pass any link. */
EKMAN_API ekman_status ekman_weights_create(ekman_runtime *runtime, int64_t source_size,
                                            int64_t target_size, int64_t count,
                                            const int64_t *sources, const int64_t *targets,
                                            const double *values, ekman_rule rule,
                                            ekman_weights **weights);

/* Collective. Reads a weight file in the ESMF, SCRIP, xESMF or XIOS layout. It is an error if the
 * file shows that it was made for other grids. */
EKMAN_API ekman_status ekman_weights_read(const ekman_grid *source, const ekman_grid *target,
                                          const char *path, ekman_weights **weights);

/* Collective. Writes the weights and both grids, in the `layout` "esmf" or "scrip", with the grids'
 * masks applied. The file appears whole or not at all. */
EKMAN_API ekman_status ekman_weights_write(const ekman_weights *weights, const ekman_grid *source,
                                           const ekman_grid *target, const char *layout,
                                           const char *path);

EKMAN_API void ekman_weights_destroy(ekman_weights **weights);

#endif
