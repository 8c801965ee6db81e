/* The kernels for links with several terms. */
#include <math.h>

#include "plan/limiter.h"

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
    double result = divides ? sums[whole] / weights[whole] : sums[whole];
    if (has_value && !task->no_limit) {
        result = limiter_clamp(result, limiter_stencil_bounds(task, row, level, whole),
                               divides ? 1 : weights[whole]);
    }
    kernel_store(task, task->target.type, row, level, has_value, result, weights[0]);
}

/* Returns the column of the cell itself in a row of its neighbours, or -1. Its link is the one with
 * no weight. */
static int32_t own_column(const struct csr_matrix *matrix, int32_t row)
{
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        if (matrix->weights[3 * link] == 0) {
            return matrix->columns[link];
        }
    }
    return -1;
}

/* Fits a plane through the cell's own value to those of its valid neighbours. */
static void gradient_row(const struct kernel_task *task, int32_t row, int level)
{
    const struct csr_matrix *matrix = &task->matrix;
    struct cell_fit *fit = kernel_record(&task->target, row, CELL_FIT_DOUBLES * level);
    const int32_t column = own_column(matrix, row);
    const double own = column >= 0 ? strided_get(&task->source, column, level) : (double)NAN;
    if (!kernel_is_valid(own, task->missing)) {
        *fit = (struct cell_fit){.value = (double)NAN};
        return;
    }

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
    *fit = (struct cell_fit){.value = own,
                             .east = inverse[0] * east + inverse[1] * north,
                             .north = inverse[1] * east + inverse[2] * north};
    if (!task->no_limit) {
        limiter_describe_fit(task, row, level, fit);
    }
}

static void limit_row(const struct kernel_task *task, int32_t row, int level)
{
    static const struct cell_fit ABSENT = {.value = (double)NAN};
    const int32_t column = own_column(&task->matrix, row);
    const struct cell_fit *fit =
        column >= 0 ? kernel_record(&task->source, column, CELL_FIT_DOUBLES * level) : &ABSENT;
    struct cell_plane *plane = kernel_record(&task->target, row, CELL_PLANE_DOUBLES * level);
    if (task->no_limit || isnan(fit->value)) {
        *plane = (struct cell_plane){.value = fit->value, .east = fit->east, .north = fit->north};
    } else {
        *plane = limiter_limit_fit(task, row, level, fit);
    }
}

/* The planes keep a result within its bounds but for rounding, which the clamp removes. */
static void sloped_row(const struct kernel_task *task, int32_t row, int level)
{
    const struct csr_matrix *matrix = &task->matrix;
    double sum = 0;
    double coverage = 0;
    struct value_range bounds = range_empty();
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const struct cell_plane *plane =
            kernel_record(&task->source, matrix->columns[link], CELL_PLANE_DOUBLES * level);
        const double *terms = &matrix->weights[3 * link];
        if (!isnan(plane->value)) {
            sum += terms[0] * plane->value + (terms[1] * plane->east + terms[2] * plane->north);
            coverage += terms[0];
            range_include(&bounds, plane->bounds);
        }
    }

    const bool has_value = coverage > 0 && coverage >= kernel_threshold(task, row);
    const bool divides = has_value && task->rule != EKMAN_RULE_SUM;
    double result = divides ? sum / coverage : sum;
    if (has_value && !task->no_limit) {
        result = limiter_clamp(result, bounds, divides ? 1 : coverage);
    }
    kernel_store(task, task->target.type, row, level, has_value, result, coverage);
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

void kernel_limit(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    each_row(task, rows, count, task->source.levels / CELL_FIT_DOUBLES, limit_row);
}

void kernel_sloped(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    each_row(task, rows, count, task->target.levels, sloped_row);
}
