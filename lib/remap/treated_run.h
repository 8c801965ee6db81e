/* Running a remapper on a variable as its treatment says: on an amount per cell, a fraction, an
 * angle, classes, or a mean over a part of each cell. */
#ifndef REMAP_TREATED_RUN_H
#define REMAP_TREATED_RUN_H

#include "io/cf/treatment.h"
#include "remap/remapper.h"

/* The arrays of one run. Levels are slowest, and NaN is missing. */
struct treated_arrays {
    /* It is overwritten. Unless it holds angles, it is left with the values per area whose integral
     * a conservative method keeps. */
    struct strided_array source;
    double *parts; /* for each source value, if the treatment has a part; it is overwritten */
    struct strided_array target;
    void *coverage; /* null, or shaped as the target */
};

/* Whether the arrays of a treatment must hold doubles. */
bool treated_needs_doubles(const struct treatment *treatment);

/* A map whose rows are sums, such as one for runoff, is applied as it is, whatever a field's values
 * are per. If the planned remapper has one, this changes the treatment and returns true. */
bool treated_follow_sums(const struct remapper *remapper, struct treatment *treatment);

/* Whether a mean is over the valid sources, and not over the whole cell. */
bool treated_is_normalized(const struct remapper *remapper);

/* Collective. */
ekman_status treated_run(const struct remapper *remapper, const struct treatment *treatment,
                         const struct treated_arrays *arrays);

/* A mean over a part of each cell takes these two steps, before and after it is remapped. The first
 * is local, and the second is collective. treated_run takes them itself. */
void treated_multiply_by_part(const struct remapper *remapper, const struct treated_arrays *arrays);
ekman_status treated_divide_by_part(const struct remapper *remapper,
                                    const struct treated_arrays *arrays);

#endif
