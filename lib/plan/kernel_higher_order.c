/* The kernels for links with several terms. */
#include <math.h>

#include "plan/kernel.h"

/* A fit's matrix counts as singular if its determinant is below this fraction of its trace squared.
 * The neighbours then lie within about 12 degrees of a line, and give no slope across it. */
static const double SINGULAR = 0.01;

static void smooth_row(const struct kernel_task *task, int32_t row, int level)
{
    const struct csr_matrix *matrix = &task->matrix;
    double sums[2] = {0, 0};
    double weights[2] = {0, 0};
    bool whole = !matrix->lost_links[row];
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        const bool valid = kernel_is_valid(value, task->missing);
        whole &= valid;
        for (int term = 0; term < 2 && valid; term++) {
            sums[term] += matrix->weights[2 * link + term] * value;
            weights[term] += matrix->weights[2 * link + term];
        }
    }

    const bool has_value = weights[0] > 0 && weights[0] >= kernel_threshold(task, row);
    const bool divides = has_value && task->rule != EKMAN_RULE_SUM;
    kernel_store(task, task->target.type, row, level, has_value,
                 divides ? sums[whole] / weights[whole] : sums[whole], weights[0]);
}

/* Fits a plane through the cell's own value to those of its valid neighbours. The link from the
 * cell itself is the one with no weight. */
static void gradient_row(const struct kernel_task *task, int32_t row, int level)
{
    const struct csr_matrix *matrix = &task->matrix;
    double own = (double)NAN;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        if (matrix->weights[3 * link] == 0) {
            own = strided_get(&task->source, matrix->columns[link], level);
        }
    }
    own = kernel_is_valid(own, task->missing) ? own : (double)NAN;

    double xx = 0;
    double xy = 0;
    double yy = 0;
    double east = 0;
    double north = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        const double *terms = &matrix->weights[3 * link];
        if (kernel_is_valid(value, task->missing)) {
            xx += terms[0] * terms[1] * terms[1];
            xy += terms[0] * terms[1] * terms[2];
            yy += terms[0] * terms[2] * terms[2];
            east += terms[0] * terms[1] * (value - own);
            north += terms[0] * terms[2] * (value - own);
        }
    }

    double inverse[3];
    kernel_invert_fit(xx, xy, yy, inverse);
    strided_set(&task->target, row, 3 * level, own);
    strided_set(&task->target, row, 3 * level + 1, inverse[0] * east + inverse[1] * north);
    strided_set(&task->target, row, 3 * level + 2, inverse[1] * east + inverse[2] * north);
}

static void sloped_row(const struct kernel_task *task, int32_t row, int level)
{
    const struct csr_matrix *matrix = &task->matrix;
    double sum = 0;
    double coverage = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double *plane = (const double *)task->source.values +
                              strided_offset(&task->source, matrix->columns[link], 3 * level);
        const double *terms = &matrix->weights[3 * link];
        if (!isnan(plane[0])) {
            sum += terms[0] * plane[0] + (terms[1] * plane[1] + terms[2] * plane[2]);
            coverage += terms[0];
        }
    }

    const bool has_value = coverage > 0 && coverage >= kernel_threshold(task, row);
    const bool divides = has_value && task->rule != EKMAN_RULE_SUM;
    kernel_store(task, task->target.type, row, level, has_value, divides ? sum / coverage : sum,
                 coverage);
}

void kernel_invert_fit(double xx, double xy, double yy, double inverse[3])
{
    const double trace = xx + yy;
    const double determinant = xx * yy - xy * xy;
    if (determinant > SINGULAR * trace * trace) {
        inverse[0] = yy / determinant;
        inverse[1] = -xy / determinant;
        inverse[2] = xx / determinant;
    } else {
        inverse[0] = inverse[2] = trace > 0 ? 1 / trace : 0;
        inverse[1] = 0;
    }
}

ALWAYS_INLINE void each_row(const struct kernel_task *task, const int32_t *rows, int32_t count,
                            int levels, void (*compute)(const struct kernel_task *, int32_t, int))
{
    for (int level = 0; level < levels; level++) {
        for (int32_t i = 0; i < count; i++) {
            compute(task, rows[i], level);
        }
    }
}

void kernel_smooth(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    each_row(task, rows, count, task->source.levels, smooth_row);
}

void kernel_gradient(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    each_row(task, rows, count, task->source.levels, gradient_row);
}

void kernel_sloped(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    each_row(task, rows, count, task->target.levels, sloped_row);
}
