/* The integrals before and after regridding, as exact sums. */
#include "offline/regrid/conservation.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "remap/treated_run.h"

enum {
    SOURCE_INTEGRAL,
    SOURCE_MAGNITUDE,
    SOURCE_AREA,
    TARGET_INTEGRAL,
    TARGET_PLAIN, /* as a user would compute it, without the coverage */
    TARGET_AREA,
    SUM_COUNT
};

/* A coverage above this cannot come from rounding, even of corners that were floats. */
static const double OVERLAPPING = 1.05;

/* The areas on the two sides may differ by this fraction, since the coverage may be a float. */
static const double SAME_AREA = 1e-6;

/* A larger relative change is no rounding, even of weights or corners that were floats. */
static const double SAME_INTEGRAL = 1e-5;

enum {
    CELLS_PER_SUM = 64
};

/* Exact sums are slow, so each term is the plain sum of a few cells. They are the same cells on any
 * number of threads, and their rounding is far below what is worth reporting. */
static void sum_source(const ekman_grid *grid, const struct strided_array *source,
                       struct exact_sum *sums)
{
    const int32_t count = grid->distribution->count;
    const bool all_are_read =
        grid->distribution->flags == NULL && grid->repairs[REPAIR_DUPLICATE] == 0;
#pragma omp parallel num_threads(runtime_threads_for(grid->runtime, count))
    {
        struct exact_sum own[SOURCE_AREA + 1] = {0};
#pragma omp for
        for (int64_t first = 0; first < count; first += CELLS_PER_SUM) {
            double plain[SOURCE_AREA + 1] = {0};
            double areas[CELLS_PER_SUM];
            const int length = (int)MIN(CELLS_PER_SUM, count - first);
            grid_area_range(grid, (int32_t)first, length, areas);
            for (int k = 0; k < length; k++) {
                const double value = strided_get(source, first + k, 0);
                if (!isnan(value) && (all_are_read || grid_is_source(grid, (int32_t)first + k))) {
                    plain[SOURCE_INTEGRAL] += value * areas[k];
                    plain[SOURCE_MAGNITUDE] += fabs(value) * areas[k];
                    plain[SOURCE_AREA] += areas[k];
                }
            }
            for (int k = 0; k <= SOURCE_AREA; k++) {
                exact_sum_add(&own[k], plain[k]);
            }
        }
#pragma omp critical(conservation)
        for (int k = 0; k <= SOURCE_AREA; k++) {
            exact_sum_merge(&sums[k], own[k]);
        }
    }
}

/* Adds up the targets, and counts those in which sources overlap. */
static int64_t sum_target(const struct remapper *remapper, const struct first_slice *slice,
                          struct exact_sum *sums)
{
    const ekman_grid *target = remapper->entry->sides[REMAP_TARGET].grid;
    const enum treatment_kind kind = slice->treatment->kind;
    const bool is_mean = kind == TREATMENT_MEAN && treated_is_normalized(remapper);
    int64_t overlapped = 0;
    for (int32_t cell = 0; cell < target->distribution->count; cell++) {
        const double coverage = strided_get(slice->coverage, cell, 0);
        const double computed = strided_get(slice->target, cell, 0);
        overlapped += coverage > OVERLAPPING;
        if (!isnan(computed) && grid_is_source(target, cell)) {
            const double area = grid_area(target, cell);
            const double value = slice->stored == EKMAN_FLOAT ? (double)(float)computed : computed;
            const double plain = kind == TREATMENT_AMOUNT ? value : value * area;
            exact_sum_add(&sums[TARGET_PLAIN], plain);
            exact_sum_add(&sums[TARGET_INTEGRAL], is_mean ? plain * coverage : plain);
            exact_sum_add(&sums[TARGET_AREA], area * coverage);
        }
    }
    return remapper->entry->plan->rule == EKMAN_RULE_SUM ? 0 : overlapped;
}

static double relative_change(const struct exact_sum *sums, int which)
{
    const double magnitude = exact_sum_value(sums[SOURCE_MAGNITUDE]);
    const double change = exact_sum_value(sums[which]) - exact_sum_value(sums[SOURCE_INTEGRAL]);
    return magnitude > 0 ? fabs(change) / magnitude : 0;
}

static ekman_status log_conservation(const ekman_job *job, const struct remapper *remapper,
                                     const struct first_slice *slice)
{
    struct exact_sum sums[SUM_COUNT] = {0};
    sum_source(remapper->entry->sides[REMAP_SOURCE].grid, slice->source, sums);
    int64_t overlapped = sum_target(remapper, slice, sums);
    TRY(collective_sum(job->runtime, sums, SUM_COUNT));
    TRY(collective_add(job->runtime, &overlapped, 1));
    if (overlapped > 0) {
        job_log(job, EKMAN_EVENT_WARNING,
                "valid source cells overlap one another in %" PRId64
                " target cell%s, where they count twice; --write-coverage shows where",
                overlapped, text_plural(overlapped));
    }

    /* The coverage of a weighted mean counts only the part of each source cell. */
    const double source_area = exact_sum_value(sums[SOURCE_AREA]);
    const double fraction = source_area > 0 ? exact_sum_value(sums[TARGET_AREA]) / source_area : 1;
    const double plain = relative_change(sums, TARGET_PLAIN);
    const double covered = relative_change(sums, TARGET_INTEGRAL);
    const bool has_part = slice->treatment->companions.part != NULL;
    if (remapper->entry->sides[REMAP_SOURCE].grid->part_size > 0) {
        JOB_SUMMARY(job, "conserved: not comparable, as only a part of the source was read");
    } else if (!has_part && fabs(fraction - 1) > SAME_AREA) {
        JOB_SUMMARY(job,
                    "conserved: not comparable, as the result covers %.6g%% of the source's valid "
                    "area",
                    100 * fraction);
    } else if (plain <= covered + SAME_AREA && covered <= SAME_INTEGRAL) {
        JOB_SUMMARY(job, "conserved: the %s of that slice to %.1e, relative",
                    slice->treatment->kind == TREATMENT_AMOUNT ? "sum" : "integral", plain);
    } else if (covered <= SAME_INTEGRAL) {
        JOB_SUMMARY(job,
                    "conserved: the sum of value x coverage x area of that slice to %.1e, "
                    "relative; --write-coverage writes the coverage",
                    covered);
    } else {
        JOB_SUMMARY(job, "changed:   the integral of that slice by %.1e, relative", plain);
    }
    return EKMAN_OK;
}

ekman_status conservation_log(const ekman_job *job, const struct remapper *remapper,
                              const struct first_slice *slice)
{
    const ekman_grid *target = remapper->entry->sides[REMAP_TARGET].grid;
    int64_t missing = 0;
    for (int32_t cell = 0; cell < target->distribution->count; cell++) {
        missing += isnan(strided_get(slice->target, cell, 0)) != 0;
    }
    TRY(collective_add(job->runtime, &missing, 1));
    job_log(job, EKMAN_EVENT_SUMMARY,
            "missing:   %" PRId64 " of %" PRId64 " cells in the first slice of %s", missing,
            target->distribution->global_size, slice->name);
    if (missing == target->distribution->global_size) {
        job_log(job, EKMAN_EVENT_WARNING, "the first slice of %s has no value on the new grid",
                slice->name);
    }
    return slice->source != NULL ? log_conservation(job, remapper, slice) : EKMAN_OK;
}
