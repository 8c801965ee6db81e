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

/* One row's sums, for the levels from `first_level` on. */
struct lane_sums {
    lanes sum;
    lanes coverage;
    lane_mask any;
};

ALWAYS_INLINE void load_link(const struct kernel_task *task, ekman_type type, size_t level_stride,
                             int64_t link, int first_level, lanes *value)
{
    const size_t at = field_offset(&task->source, task->matrix.columns[link], first_level);
    load_lanes(task->source.values, type, at, level_stride, value);
    if (level_stride > 1) {
        /* Levels far apart make more streams than the processor follows by itself. Each link
         * fetches ahead for one of them. */
        const size_t ahead =
            (at + (size_t)(link & (LANES - 1)) * level_stride) * field_value_size(type) + AHEAD;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array */
        __builtin_prefetch((const void *)((uintptr_t)task->source.values + ahead));
    }
}

ALWAYS_INLINE bool has_lane(const lane_mask *mask)
{
    int64_t any = 0;
    for (int lane = 0; lane < LANES; lane++) {
        any |= (*mask)[lane];
    }
    return any != 0;
}

/* Tells whether a value was missing. */
ALWAYS_INLINE bool sum_valid(const struct kernel_task *task, ekman_type type, size_t level_stride,
                             int32_t row, int first_level, struct lane_sums *sums)
{
    const lanes zero = {0};
    *sums = (struct lane_sums){.sum = zero};
    for (int64_t link = task->matrix.starts[row]; link < task->matrix.starts[row + 1]; link++) {
        lanes value;
        load_link(task, type, level_stride, link, first_level, &value);
        const lanes weight = task->matrix.weights[link] - zero;
        /* NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself */
        const lane_mask valid = (value == value) & (value != task->missing);
        sums->sum += (lanes)((lane_mask)(weight * value) & valid);
        sums->coverage += (lanes)((lane_mask)weight & valid);
        sums->any |= valid;
    }
    const lane_mask partial = sums->coverage != task->matrix.totals[row];
    return has_lane(&partial);
}

/* Where NaN is the only missing value, a row can be summed without looking, in half the time: a
 * NaN shows in the sum. Tells whether the result stands. */
ALWAYS_INLINE bool sum_all(const struct kernel_task *task, ekman_type type, size_t level_stride,
                           int32_t row, int first_level, struct lane_sums *sums)
{
    const lanes zero = {0};
    const int64_t first = task->matrix.starts[row];
    const int64_t end = task->matrix.starts[row + 1];
    lanes sum = zero;
    for (int64_t link = first; link < end; link++) {
        lanes value;
        load_link(task, type, level_stride, link, first_level, &value);
        sum += task->matrix.weights[link] * value;
    }
    /* NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself */
    const lane_mask spoilt = sum != sum;
    *sums = (struct lane_sums){sum, task->matrix.totals[row] - zero, ~spoilt};
    return first < end && !has_lane(&spoilt);
}

ALWAYS_INLINE void sum_rows_in_lanes(struct kernel_task task, ekman_type type, size_t level_stride,
                                     const int32_t *rows, int32_t count, int first_level)
{
    const lanes one = (lanes){0} + 1;
    const bool only_nan = __builtin_isnan(task.missing);
    bool last_had_gaps = false; /* then this one probably has too */
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = rows[i];
        struct lane_sums sums;
        if (!only_nan || last_had_gaps || task.matrix.lost_links[row] ||
            !sum_all(&task, type, level_stride, row, first_level, &sums)) {
            last_had_gaps = sum_valid(&task, type, level_stride, row, first_level, &sums);
        }

        /* Lanes without a value divide by 1, since a model may trap on 0/0. */
        const lane_mask has_value = sums.any & (sums.coverage >= kernel_threshold(&task, row));
        if (task.rule != EKMAN_RULE_SUM) {
            sums.sum /=
                (lanes)(((lane_mask)sums.coverage & has_value) | ((lane_mask)one & ~has_value));
        }
        for (int lane = 0; lane < LANES; lane++) {
            kernel_store(&task, type, row, first_level + lane, has_value[lane] != 0, sums.sum[lane],
                         sums.coverage[lane]);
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
