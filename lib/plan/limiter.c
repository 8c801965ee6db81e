/* The bounds of higher-order results, and the tests of smoothness that widen them. */
#include "plan/limiter.h"

#include <math.h>

/* A smooth peak rises above its cell's value by at most curvature x distance^2 along each axis. The
 * gain allows for two axes, and for neighbours that are less curved than the peak. */
static const double PEAK_GAIN = 4;

/* A peak is smooth only if the weakest curvature around it is more than this part of the strongest.
 * It is less at the shoulder of a step, where the curvature ends within two cells. */
static const double MIN_CURVATURE_RATIO = 0.35;

/* A cell is at a coast if its neighbours reach less than this part as far up its slope as down. */
static const double ONE_SIDED = 0.5;

/* A trend counts as straight if it goes on for this many times the largest misfit of its planes. A
 * ramp that ends in a plateau goes on for at most four times its misfit. */
static const double MIN_TREND_PER_MISFIT = 8;

/* The weights of a whole cell sum to 1 within this, down to cells of about 100 metres. */
static const double WEIGHT_ROUNDING = 1e-11;

/* However smooth a field is, it does not change sign, and does not rise past 1 or 100, unless a
 * nearby source does. Those are the natural limits of amounts, fractions and percentages. */
static struct value_range widen(struct value_range range, double down, double up)
{
    static const double CEILINGS[] = {0, 1, 100};
    struct value_range bounds = {range.lowest - MAX(down, 0), range.highest + MAX(up, 0)};
    if (range.lowest >= 0) {
        bounds.lowest = MAX(bounds.lowest, 0);
    }
    for (size_t i = 0; i < COUNT_OF(CEILINGS); i++) {
        if (range.highest <= CEILINGS[i]) {
            bounds.highest = MIN(bounds.highest, CEILINGS[i]);
        }
    }
    return bounds;
}

void limiter_describe_fit(const struct kernel_task *task, int32_t row, int level,
                          struct cell_fit *fit)
{
    const struct csr_matrix *matrix = &task->matrix;
    struct value_range range = {fit->value, fit->value};
    double curvature = 0;
    double misfit = 0;
    int neighbours = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        const double *terms = &matrix->weights[3 * link];
        if (terms[0] != 0 && kernel_is_valid(value, task->missing)) {
            const double rise = value - fit->value;
            const double miss = fabs(rise - (fit->east * terms[1] + fit->north * terms[2]));
            range_include_value(&range, value);
            curvature += terms[0] * rise;
            misfit = MAX(misfit, miss);
            neighbours++;
        }
    }
    fit->range = range;
    fit->curvature = curvature / MAX(neighbours, 1);
    fit->misfit = misfit;
}

/* The bounds of a cell are widened in two cases. At a smooth peak or trough, the cell and all its
 * neighbours are curved the same way, by similar amounts. At a coast, where nothing is known of the
 * field further on, a straight trend may continue: the planes all fit, and the trend goes on beyond
 * the neighbours on the other side. A field of two values meets neither condition. */
static struct value_range cell_bounds(const struct kernel_task *task, int32_t row, int level,
                                      const struct cell_fit *own)
{
    const struct csr_matrix *matrix = &task->matrix;
    struct value_range two_rings = own->range;
    struct value_range curvatures = range_empty();
    struct value_range reach = {0, 0}; /* how far the cell's plane falls and rises to them */
    double misfit = 0;
    double farthest = 0; /* the square of the distance */
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const struct cell_fit *fit =
            kernel_record(&task->source, matrix->columns[link], CELL_FIT_DOUBLES * level);
        const double *terms = &matrix->weights[3 * link];
        if (!isnan(fit->value)) {
            range_include(&two_rings, fit->range);
            range_include_value(&curvatures, fit->curvature);
            range_include_value(&reach, own->east * terms[1] + own->north * terms[2]);
            misfit = MAX(misfit, fit->misfit);
            farthest = MAX(farthest, terms[1] * terms[1] + terms[2] * terms[2]);
        }
    }

    const double scale = PEAK_GAIN * farthest;
    const double peak = scale * (MIN_CURVATURE_RATIO * curvatures.lowest - curvatures.highest);
    const double trough = scale * (curvatures.lowest - MIN_CURVATURE_RATIO * curvatures.highest);
    const double bend = MIN_TREND_PER_MISFIT * misfit;
    const double rising = own->range.lowest - two_rings.lowest - bend;
    const double falling = two_rings.highest - own->range.highest - bend;
    const bool sees_below = -reach.lowest >= ONE_SIDED * reach.highest;
    const bool sees_above = reach.highest >= ONE_SIDED * -reach.lowest;
    return widen(own->range, sees_below ? trough : falling, sees_above ? peak : rising);
}

/* The slopes are scaled as Barth and Jespersen do, which leaves the cell's integral as it is. */
struct cell_plane limiter_limit_fit(const struct kernel_task *task, int32_t row, int level,
                                    const struct cell_fit *fit)
{
    const struct overlap_offsets *overlaps = &task->matrix.overlaps;
    struct value_range change = {0, 0};
    for (int64_t i = overlaps->starts[row]; i < overlaps->starts[row + 1]; i++) {
        const double *offset = &overlaps->offsets[2 * i];
        range_include_value(&change, fit->east * offset[0] + fit->north * offset[1]);
    }

    const struct value_range bounds = cell_bounds(task, row, level, fit);
    const double up = bounds.highest - fit->value;
    const double down = bounds.lowest - fit->value;
    const double factor = MIN(change.highest > up ? up / change.highest : 1,
                              change.lowest < down ? down / change.lowest : 1);
    return (struct cell_plane){fit->value, factor * fit->east, factor * fit->north, bounds};
}

/* The sources of a bicubic stencil, which their weights tell apart. */
enum stencil_part {
    STENCIL_MIDDLE,  /* the four with a bilinear weight */
    STENCIL_SIDES,   /* eight more, whose cubic weights are negative */
    STENCIL_CORNERS, /* absent if the stencil is cubic in one direction only */
    STENCIL_PARTS
};

struct stencil_values {
    struct value_range range;
    double sum;
    int count;
};

/* Returns the largest distance of a source from both ends of their range. */
static double depth_in_range(const struct kernel_task *task, int32_t row, int level,
                             struct value_range range)
{
    const struct csr_matrix *matrix = &task->matrix;
    double depth = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        depth = MAX(depth, MIN(value - range.lowest, range.highest - value));
    }
    return depth;
}

/* The bounds are widened by the least of three measures, each of which is ample at a smooth peak:
 *
 * - Half of the fall of the mean from the middle to the sides, and from there to the corners. A
 *   paraboloid falls by the same in both, and rises above its samples by at most a quarter of that.
 * - The distance of the corners from the extreme. A plateau that reaches the middle holds a corner.
 * - The depth of any source within the range. This is 0 for a plateau too narrow to hold a corner.
 */
struct value_range limiter_stencil_bounds(const struct kernel_task *task, int32_t row, int level,
                                          bool is_cubic)
{
    const struct csr_matrix *matrix = &task->matrix;
    struct value_range range = range_empty();
    struct stencil_values parts[STENCIL_PARTS] = {
        {.range = range}, {.range = range}, {.range = range}};
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        const double *terms = &matrix->weights[2 * link];
        const enum stencil_part part = terms[0] != 0  ? STENCIL_MIDDLE
                                       : terms[1] < 0 ? STENCIL_SIDES
                                                      : STENCIL_CORNERS;
        if (is_cubic || (part == STENCIL_MIDDLE && kernel_is_valid(value, task->missing))) {
            range_include_value(&range, value);
            range_include_value(&parts[part].range, value);
            parts[part].sum += value;
            parts[part].count++;
        }
    }
    if (parts[STENCIL_SIDES].count == 0) {
        return range;
    }

    const bool has_corners = parts[STENCIL_CORNERS].count > 0;
    const struct stencil_values *outer = &parts[has_corners ? STENCIL_CORNERS : STENCIL_SIDES];
    const double sides = parts[STENCIL_SIDES].sum / parts[STENCIL_SIDES].count;
    const double first_fall = parts[STENCIL_MIDDLE].sum / parts[STENCIL_MIDDLE].count - sides;
    const double second_fall = has_corners ? sides - outer->sum / outer->count : first_fall;
    const double up = MIN(MIN(first_fall, second_fall) / 2, range.highest - outer->range.highest);
    const double down = MIN(MAX(first_fall, second_fall) / -2, outer->range.lowest - range.lowest);
    const double depth = up > 0 || down > 0 ? depth_in_range(task, row, level, range) : 0;
    return widen(range, MIN(down, depth), MIN(up, depth));
}

double limiter_clamp(double result, struct value_range bounds, double weight)
{
    const double scale = fabs(weight - 1) < WEIGHT_ROUNDING ? 1 : weight;
    const double lowest = scale * bounds.lowest;
    const double highest = scale * bounds.highest;
    return result < lowest ? lowest : result > highest ? highest : result;
}
