/* The kernels that apply a matrix to a field. Every one sums a row link by link, in double
 * precision and without fused operations, so all give the same bits. */
#ifndef PLAN_KERNEL_H
#define PLAN_KERNEL_H

#include "plan/links.h"
#include "plan/strided_array.h"

/* For each source cell, the offsets of the centroids of its overlaps from its own centroid. */
struct overlap_offsets {
    int64_t *starts;
    double *offsets; /* east and north, in radians */
};

/* A sparse matrix in compressed row storage. */
struct csr_matrix {
    enum link_form form;
    int terms;
    int64_t *starts;
    int32_t *columns;
    double *weights;                 /* `terms` for each link */
    double *totals;                  /* each row's weight before masked links were dropped */
    bool *lost_links;                /* by row: whether a masked link was dropped */
    struct overlap_offsets overlaps; /* by row, for LINKS_LIMITER */
};

/* One class in a vote. */
struct class_weight {
    double value;
    double weight;
};

struct kernel_task {
    struct csr_matrix matrix;
    ekman_rule rule;
    double missing;      /* as the field's type holds it */
    double min_coverage; /* negative for the rule's own */
    bool no_limit;       /* links of higher order may overshoot */
    struct strided_array source;
    struct strided_array target;
    void *coverage; /* shaped as the target, or null */
};

typedef void kernel_function(const struct kernel_task *task, const int32_t *rows, int32_t count);

/* The kernels for sums and means. The vector ones have a level in each lane. */
kernel_function kernel_portable;
kernel_function kernel_avx2;
kernel_function kernel_avx512;

/* The kernels for the other forms of links. The last three run one after the other, and exchange a
 * record of plan/limiter.h for each level. */
kernel_function kernel_smooth;
kernel_function kernel_gradient; /* fits slopes to the values */
kernel_function kernel_limit;    /* turns the fits into planes that do not overshoot */
kernel_function kernel_sloped;   /* applies weights to the planes */

/* Inverts the symmetric matrix of a fit of slopes, to (xx, xy, yy). If the neighbours lie on a
 * line, the inverse gives the slope along that line alone. */
void kernel_invert_fit(double xx, double xy, double yy, double inverse[3]);

/* Returns the number of levels from which this processor's fastest kernel is used. */
int kernel_widest_lanes(void);

/* Returns the fastest kernel for this processor, form and number of levels. */
kernel_function *kernel_choose(enum link_form form, int levels);

/* The kernel for votes, and the number of `classes` that it needs for a row of some
 * length. */
void kernel_vote(const struct kernel_task *task, const int32_t *rows, int32_t count,
                 struct class_weight *classes);
size_t kernel_vote_table_size(int64_t row_length);

/* Returns the coverage that a row needs to have a value. */
static inline double kernel_threshold(const struct kernel_task *task, int32_t row)
{
    /* Other tools leave links of about 1e-16 where cells merely touch. */
    const double noise = 1e-13;
    /* A whole cell's weights sum to 1 only to about 1e-16 over its width in radians. */
    const double rounding = 1e-9;

    if (task->rule == EKMAN_RULE_SUM && task->min_coverage <= 0) {
        return -__builtin_inf();
    }
    const bool of_row = task->rule == EKMAN_RULE_HALF_MEAN;
    const double min = task->min_coverage >= 0 ? task->min_coverage : of_row ? 0.5 : 0;
    const double threshold = min * (of_row ? task->matrix.totals[row] : 1) - rounding;
    return MAX(threshold, noise);
}

/* Returns the record that begins at `level` in an array of doubles whose levels are fastest. */
ALWAYS_INLINE void *kernel_record(const struct strided_array *array, int32_t cell, int level)
{
    return (double *)array->values + strided_offset(array, cell, level);
}

ALWAYS_INLINE bool kernel_is_valid(double value, double missing)
{
    return !__builtin_isnan(value) && value != missing;
}

/* Stores a row's result at one level: `value` if it has one, else the missing value. */
ALWAYS_INLINE void kernel_store(const struct kernel_task *task, ekman_type type, int32_t row,
                                int level, bool has_value, double value, double coverage)
{
    const size_t at = strided_offset(&task->target, row, level);
    strided_store(task->target.values, type, at, has_value ? value : task->missing);
    if (task->coverage != NULL) {
        strided_store(task->coverage, type, at, has_value ? coverage : 0);
    }
}

#endif
