/* The vector kernel, written once for any width. A file defines LANES and KERNEL_NAME, includes
 * this, and is compiled for the instruction set that has that many lanes of doubles.
 *
 * Each lane holds one level of the same row, so a lane does just what the portable kernel does.
 * Where that skips a missing value, a lane adds zero. It needs at least LANES levels.
 */
#include <string.h>

#include "plan/kernel.h"

enum {
    AHEAD = 256 /* bytes */
};

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef float float_lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int64_t lane_mask __attribute__((vector_size(LANES * sizeof(int64_t))));

#if LANES == 4
#define EVERY_LANE(values, step)                                                                   \
    (values)[0], (values)[step], (values)[2 * (step)], (values)[3 * (step)]
#else
#define EVERY_LANE(values, step)                                                                   \
    (values)[0], (values)[step], (values)[2 * (step)], (values)[3 * (step)], (values)[4 * (step)], \
        (values)[5 * (step)], (values)[6 * (step)], (values)[7 * (step)]
#endif

ALWAYS_INLINE void load_lanes(const void *values, ekman_type type, size_t at, size_t step,
                              lanes *loaded)
{
    if (type == EKMAN_FLOAT) {
        const float_lanes floats = {EVERY_LANE((const float *)values + at, step)};
        *loaded = (lanes){EVERY_LANE(floats, 1)};
    } else {
        *loaded = (lanes){EVERY_LANE((const double *)values + at, step)};
    }
}

ALWAYS_INLINE void sum_rows_in_lanes(struct kernel_task task, ekman_type type, size_t level_stride,
                                     const int32_t *rows, int32_t count, int first_level)
{
    const struct matrix *matrix = &task.matrix;
    const lanes zero = {0};
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = rows[i];
        lanes sum = zero;
        lanes coverage = zero;
        lane_mask any = {0};
        for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
            lanes value;
            load_lanes(task.source.values, type,
                       field_offset(&task.source, matrix->columns[link], first_level), level_stride,
                       &value);
            if (level_stride > 1) {
                /* Levels far apart make more streams than the processor follows by itself. Each
                 * link fetches ahead for one of them. */
                const size_t at = field_offset(&task.source, matrix->columns[link],
                                               first_level + (int)(link & (LANES - 1)));
                __builtin_prefetch((const void *)((uintptr_t)task.source.values +
                                                  at * field_value_size(type) +
                                                  AHEAD)); /* NOLINT(performance-no-int-to-ptr): it
                                                              may lie past the array */
            }
            const lanes weight = matrix->weights[link] - zero;
            /* NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself */
            const lane_mask valid = (value == value) & (value != task.missing);
            sum += (lanes)((lane_mask)(weight * value) & valid);
            coverage += (lanes)((lane_mask)weight & valid);
            any |= valid;
        }

        /* Lanes without a value divide by 1, since a model may trap on 0/0. */
        const lane_mask has_value = any & (coverage >= kernel_threshold(&task, row));
        if (task.rule != EKMAN_RULE_SUM) {
            sum /=
                (lanes)(((lane_mask)coverage & has_value) | ((lane_mask)(zero + 1) & ~has_value));
        }
        for (int lane = 0; lane < LANES; lane++) {
            kernel_store(&task, type, row, first_level + lane, has_value[lane] != 0, sum[lane],
                         coverage[lane]);
        }
    }
}

void KERNEL_NAME(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    const int levels = task->source.levels;
    const size_t stride = task->source.level_stride;
    for (int level = 0; level < levels; level += LANES) {
        /* The last group reaches back over levels that are done, rather than run half empty. */
        const int first = MIN(level, levels - LANES);

        /* Four copies of the loop, in which the type and a stride of 1 are constants. */
        if (task->source.type == EKMAN_FLOAT && stride == 1) {
            sum_rows_in_lanes(*task, EKMAN_FLOAT, 1, rows, count, first);
        } else if (task->source.type == EKMAN_FLOAT) {
            sum_rows_in_lanes(*task, EKMAN_FLOAT, stride, rows, count, first);
        } else if (stride == 1) {
            sum_rows_in_lanes(*task, EKMAN_DOUBLE, 1, rows, count, first);
        } else {
            sum_rows_in_lanes(*task, EKMAN_DOUBLE, stride, rows, count, first);
        }
    }
}
