/* The vector kernel, written once for any width. A file defines LANES and KERNEL_NAME, includes
 * this, and is compiled for the instruction set that has that many lanes of doubles.
 *
 * Each lane holds one level of the same row, so a lane does just what the portable kernel does.
 * Where that skips a missing value, a lane adds zero. It needs at least LANES levels.
 */
#include <string.h>

#include "plan/kernel.h"

#if LANES == 4 && defined(__AVX__)
#include <immintrin.h>
#define LANES_ARE_AVX
#endif

enum {
    AHEAD = 256,    /* bytes */
    MAX_GROUPS = 4, /* of LANES levels, that share a pass along a row */
    FEW_ROWS = 2,   /* whose sources stay in the nearest cache while groups pass over them */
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

ALWAYS_INLINE void fetch_ahead(const struct kernel_task *task, ekman_type type, size_t at)
{
    const size_t ahead = at * strided_value_size(type) + AHEAD;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array */
    __builtin_prefetch((const void *)((uintptr_t)task->source.values + ahead));
}

ALWAYS_INLINE void load_link(const struct kernel_task *task, ekman_type type, size_t level_stride,
                             int64_t link, int first_level, bool streams, lanes *value)
{
    const size_t at = (size_t)task->matrix.columns[link] * task->source.cell_stride +
                      (size_t)first_level * level_stride;
    load_lanes(task->source.values, type, at, level_stride, value);
    if (level_stride > 1 && streams) {
        /* Levels far apart make more streams than the processor follows by itself. Each link
         * fetches ahead for one of them. */
        fetch_ahead(task, type, at + (size_t)(link & (LANES - 1)) * level_stride);
    }
}

#ifdef LANES_ARE_AVX
ALWAYS_INLINE bool are_consecutive(const int32_t columns[4])
{
    return columns[3] - columns[0] == 3 && columns[2] - columns[0] == 2 &&
           columns[1] - columns[0] == 1;
}

/* Between grids of rows, links come from consecutive cells. Four of those are one load at each
 * level, and the products are transposed to be added in their order. */
ALWAYS_INLINE void add_four_links(const struct kernel_task *task, ekman_type type,
                                  size_t level_stride, int64_t link, int first_level, lanes *sum)
{
    const int32_t *columns = task->matrix.columns + link;
    const __m256d weights = _mm256_loadu_pd(task->matrix.weights + link);
    __m256d products[4];
    for (int lane = 0; lane < 4; lane++) {
        const size_t at = (size_t)columns[0] + (size_t)(first_level + lane) * level_stride;
        products[lane] =
            weights * (type == EKMAN_FLOAT
                           ? _mm256_cvtps_pd(_mm_loadu_ps((const float *)task->source.values + at))
                           : _mm256_loadu_pd((const double *)task->source.values + at));
        fetch_ahead(task, type, at);
    }
    const __m256d even[] = {_mm256_unpacklo_pd(products[0], products[1]),
                            _mm256_unpacklo_pd(products[2], products[3])};
    const __m256d odd[] = {_mm256_unpackhi_pd(products[0], products[1]),
                           _mm256_unpackhi_pd(products[2], products[3])};
    *sum += _mm256_permute2f128_pd(even[0], even[1], 0x20);
    *sum += _mm256_permute2f128_pd(odd[0], odd[1], 0x20);
    *sum += _mm256_permute2f128_pd(even[0], even[1], 0x31);
    *sum += _mm256_permute2f128_pd(odd[0], odd[1], 0x31);
}
#endif

ALWAYS_INLINE void store_lanes(void *values, ekman_type type, size_t at, size_t step,
                               const lanes *stored)
{
    const float_lanes floats =
        type == EKMAN_FLOAT ? __builtin_convertvector(*stored, float_lanes) : (float_lanes){0};
    if (step == 1) {
        memcpy((char *)values + at * strided_value_size(type),
               type == EKMAN_FLOAT ? (const void *)&floats : stored,
               LANES * strided_value_size(type));
        return;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        if (type == EKMAN_FLOAT) {
            ((float *)values)[at + lane * step] = floats[lane];
        } else {
            ((double *)values)[at + lane * step] = (*stored)[lane];
        }
    }
}

ALWAYS_INLINE bool has_lane(const lane_mask *mask)
{
#ifdef LANES_ARE_AVX
    return _mm256_movemask_pd((__m256d)*mask) != 0;
#else
    int64_t any = 0;
    for (int lane = 0; lane < LANES; lane++) {
        any |= (*mask)[lane];
    }
    return any != 0;
#endif
}

/* Returns whether a value was missing. */
ALWAYS_INLINE bool sum_valid(const struct kernel_task *task, ekman_type type, size_t level_stride,
                             int32_t row, int first_level, struct lane_sums *sums)
{
    const lanes zero = {0};
    *sums = (struct lane_sums){.sum = zero};
    for (int64_t link = task->matrix.starts[row]; link < task->matrix.starts[row + 1]; link++) {
        lanes value;
        load_link(task, type, level_stride, link, first_level, true, &value);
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

/* Returns whether a value was missing. */
ALWAYS_INLINE bool apply_checked_row(const struct kernel_task *task, ekman_type type,
                                     size_t level_stride, int32_t row, int first_level)
{
    const lanes one = (lanes){0} + 1;
    const lanes missing = task->missing - (lanes){0};
    struct lane_sums sums;
    const bool had_gaps = sum_valid(task, type, level_stride, row, first_level, &sums);

    /* Lanes without a value divide by 1, since a model may trap on 0/0. */
    const lane_mask has_value = sums.any & (sums.coverage >= kernel_threshold(task, row));
    if (task->rule != EKMAN_RULE_SUM) {
        sums.sum /= (lanes)(((lane_mask)sums.coverage & has_value) | ((lane_mask)one & ~has_value));
    }
    sums.sum = (lanes)(((lane_mask)sums.sum & has_value) | ((lane_mask)missing & ~has_value));
    sums.coverage = (lanes)((lane_mask)sums.coverage & has_value);

    const size_t at = strided_offset(&task->target, row, first_level);
    store_lanes(task->target.values, type, at, task->target.level_stride, &sums.sum);
    if (task->coverage != NULL) {
        store_lanes(task->coverage, type, at, task->target.level_stride, &sums.coverage);
    }
    return had_gaps;
}

/* Where NaN is the only missing value, a row is summed without testing each value, in half the
 * time, since a NaN shows in the sum. Returns whether the row is done. */
ALWAYS_INLINE bool apply_complete_row(const struct kernel_task *task, ekman_type type,
                                      size_t level_stride, int32_t row, int first_level, int groups)
{
    const int64_t end = task->matrix.starts[row + 1];
    const double total = task->matrix.totals[row];
    int64_t link = task->matrix.starts[row];
    if (link == end || task->matrix.lost_links[row] || !(total >= kernel_threshold(task, row))) {
        return false;
    }

    lanes sums[MAX_GROUPS] = {0};
    while (link < end) {
#ifdef LANES_ARE_AVX
        if (level_stride > 1 && groups < MAX_GROUPS && end - link >= 4 &&
            are_consecutive(task->matrix.columns + link)) {
            for (int group = 0; group < groups; group++) {
                add_four_links(task, type, level_stride, link, first_level + group * LANES,
                               &sums[group]);
            }
            link += 4;
            continue;
        }
#endif
        for (int group = 0; group < groups; group++) {
            lanes value;
            load_link(task, type, level_stride, link, first_level + group * LANES,
                      groups < MAX_GROUPS, &value);
            sums[group] += task->matrix.weights[link] * value;
        }
        link++;
    }

    lane_mask is_invalid = {0};
    for (int group = 0; group < groups; group++) {
        /* NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself */
        is_invalid |= sums[group] != sums[group];
    }
    if (has_lane(&is_invalid)) {
        return false;
    }
    const lanes coverage = total - (lanes){0};
    for (int group = 0; group < groups; group++) {
        const size_t at = strided_offset(&task->target, row, first_level + group * LANES);
        const lanes result = task->rule != EKMAN_RULE_SUM ? sums[group] / coverage : sums[group];
        store_lanes(task->target.values, type, at, task->target.level_stride, &result);
        if (task->coverage != NULL) {
            store_lanes(task->coverage, type, at, task->target.level_stride, &coverage);
        }
    }
    return true;
}

ALWAYS_INLINE void apply_rows(const struct kernel_task *task, ekman_type type, size_t level_stride,
                              const int32_t *rows, int32_t count, int first_level, int groups)
{
    const bool only_nan = __builtin_isnan(task->missing);
    bool last_had_gaps = false; /* if so, the next row probably has gaps too */
    for (int32_t i = 0; i < count; i++) {
        if (only_nan && !last_had_gaps &&
            apply_complete_row(task, type, level_stride, rows[i], first_level, groups)) {
            continue;
        }
        last_had_gaps = false;
        for (int group = 0; group < groups; group++) {
            last_had_gaps |=
                apply_checked_row(task, type, level_stride, rows[i], first_level + group * LANES);
        }
    }
}

/* Takes several groups at a time if `together`. The last group repeats some levels, so that all its
 * lanes are full. */
ALWAYS_INLINE void apply_groups(const struct kernel_task *task, ekman_type type,
                                size_t level_stride, const int32_t *rows, int32_t count,
                                bool together)
{
    const int levels = task->source.levels;
    int level = 0;
    for (; together && levels - level >= MAX_GROUPS * LANES; level += MAX_GROUPS * LANES) {
        apply_rows(task, type, level_stride, rows, count, level, MAX_GROUPS);
    }

    /* Floats come faster than one chain of additions can take them. */
    for (; type == EKMAN_FLOAT && levels - level >= 2 * LANES; level += 2 * LANES) {
        apply_rows(task, type, level_stride, rows, count, level, 2);
    }
    for (; level < levels; level += LANES) {
        apply_rows(task, type, level_stride, rows, count, MIN(level, levels - LANES), 1);
    }
}

ALWAYS_INLINE void apply_levels(struct kernel_task task, ekman_type type, const int32_t *rows,
                                int32_t count)
{
    if (task.source.level_stride > 1) {
        /* Many levels at once are too many streams from memory, unless rows share their sources. */
        task.source.cell_stride = 1; /* as a constant */
        apply_groups(&task, type, task.source.level_stride, rows, count,
                     task.source.level_stride < task.target.level_stride);
        return;
    }
    for (int32_t first = 0; first < count; first += FEW_ROWS) {
        apply_groups(&task, type, 1, rows + first, MIN(FEW_ROWS, count - first), true);
    }
}

void KERNEL_NAME(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    if (task->source.type == EKMAN_FLOAT) {
        apply_levels(*task, EKMAN_FLOAT, rows, count);
    } else {
        apply_levels(*task, EKMAN_DOUBLE, rows, count);
    }
}
