/* The limiter of the higher-order methods. It decides between which bounds a result must lie, from
 * the values of the sources and from the links alone, so it serves saved weights too.
 *
 * The bounds are the lowest and the highest of the nearby sources. They are widened where the field
 * is smooth, because a smooth peak does rise above its samples. docs/methods.md has the rules. */
#ifndef PLAN_LIMITER_H
#define PLAN_LIMITER_H

#include "plan/kernel.h"

struct value_range {
    double lowest;
    double highest;
};

/* What kernel_gradient finds for one level of a source. The value is NaN if it is missing, and the
 * members after the slopes are set only for the limiter. */
struct cell_fit {
    double value;
    double east; /* the slopes, per radian */
    double north;
    struct value_range range; /* of the cell and its valid neighbours */
    double curvature; /* about a quarter of the Laplacian, and never positive at a maximum */
    double misfit;    /* the largest distance of a neighbour's value from the plane */
};

/* What kernel_limit makes of a fit: slopes that keep each of the cell's overlaps within bounds. */
struct cell_plane {
    double value;
    double east;
    double north;
    struct value_range bounds;
};

enum {
    CELL_FIT_DOUBLES = sizeof(struct cell_fit) / sizeof(double),
    CELL_PLANE_DOUBLES = sizeof(struct cell_plane) / sizeof(double),
};

static inline struct value_range range_empty(void)
{
    return (struct value_range){__builtin_inf(), -__builtin_inf()};
}

static inline void range_include(struct value_range *range, struct value_range other)
{
    range->lowest = MIN(other.lowest, range->lowest);
    range->highest = MAX(other.highest, range->highest);
}

static inline void range_include_value(struct value_range *range, double value)
{
    range_include(range, (struct value_range){value, value});
}

/* Completes the fit of a row of LINKS_GRADIENT, whose value and slopes are set. */
void limiter_describe_fit(const struct kernel_task *task, int32_t row, int level,
                          struct cell_fit *fit);

/* Limits the fit of a row of LINKS_LIMITER, whose sources are fits. */
struct cell_plane limiter_limit_fit(const struct kernel_task *task, int32_t row, int level,
                                    const struct cell_fit *fit);

/* Returns the bounds of a row of LINKS_SMOOTH. `is_cubic` says that none of its sources is missing,
 * so that it uses its second terms. */
struct value_range limiter_stencil_bounds(const struct kernel_task *task, int32_t row, int level,
                                          bool is_cubic);

/* Returns the result of a row, moved into the bounds of its mean. `weight` is 1 for a mean. For a
 * sum it is the total weight of the valid sources. */
double limiter_clamp(double result, struct value_range bounds, double weight);

#endif
