/* Each treatment converts its values to ones that can be averaged, runs the remapper on those, and
 * converts the result back. So all treatments share the weights of their method. */
#include "remap/treated_run.h"

#include "comm/collective.h"
#include "sphere/trig.h"

/* A cell counts as wholly covered within this, since its weights sum to 1 only to rounding. */
static const double WHOLE_CELL = 1e-9;

/* Directions cancel if their mean unit vector is shorter than this: angles that were stored as
 * floats are opposite only to about 1e-7. */
static const double CANCELLED = 1e-6;

/* An angle within this fraction of a turn below the end of its range is rounding of the start. */
static const double WHOLE_TURN = 1e-14;

bool treated_needs_doubles(const struct treatment *treatment)
{
    return (treatment->kind != TREATMENT_MEAN && treatment->kind != TREATMENT_CLASS) ||
           treatment->companions.part != NULL;
}

static size_t source_size(const struct remapper *remapper, const struct treated_arrays *arrays)
{
    return (size_t)remapper->entry->plan->source_count * (size_t)arrays->source.levels;
}

static size_t target_size(const struct remapper *remapper, const struct treated_arrays *arrays)
{
    return (size_t)remapper->entry->plan->target_count * (size_t)arrays->source.levels;
}

static ekman_status run(const struct remapper *remapper, const struct treated_arrays *arrays,
                        void *source, void *target, void *coverage)
{
    struct remap_format format = remap_format_of(arrays->source.type, arrays->source.levels);
    format.may_change_source = true;
    TRY(runtime_agree(remapper->runtime));
    return remapper_run(remapper, format, source, target, coverage);
}

static bool has_sums(const struct remapper *remapper)
{
    return !remapper->entry->plan->is_copy && remapper->entry->plan->rule == EKMAN_RULE_SUM;
}

bool treated_follow_sums(const struct remapper *remapper, struct treatment *treatment)
{
    if (!has_sums(remapper)) {
        return false;
    }
    treatment->method = NULL;
    treatment->companions.part = NULL;
    if (treatment->kind == TREATMENT_AMOUNT || treatment->kind == TREATMENT_FRACTION) {
        treatment->kind = TREATMENT_MEAN;
    }
    return true;
}

bool treated_is_normalized(const struct remapper *remapper)
{
    const enum remap_normalization normalization = remapper->options.normalization;
    return normalization == NORMALIZE_COVERED ||
           (normalization == NORMALIZE_AS_WEIGHTS && !has_sums(remapper));
}

static ekman_status scale_by_area(const ekman_grid *grid, bool divides,
                                  const struct strided_array *array)
{
    const int32_t cells = grid->distribution->count;
    double *areas;
    TRY(ALLOCATE(grid->runtime->scratch, areas, cells));
    grid_areas(grid, areas);
    for (int level = 0; level < array->levels; level++) {
        double *values = (double *)array->values + strided_offset(array, 0, level);
        for (int32_t cell = 0; cell < cells; cell++) {
            values[cell] = !divides          ? values[cell] * areas[cell]
                           : areas[cell] > 0 ? values[cell] / areas[cell]
                                             : (double)NAN;
        }
    }
    arena_free(areas);
    return EKMAN_OK;
}

static ekman_status run_amount(struct remapper remapper, const struct treated_arrays *arrays)
{
    const struct remap_side *sides = remapper.entry->sides;
    remapper.options.normalization = NORMALIZE_SUM;
    TRY(scale_by_area(sides[REMAP_SOURCE].grid, true, &arrays->source));
    TRY(run(&remapper, arrays, arrays->source.values, arrays->target.values, arrays->coverage));
    return scale_by_area(sides[REMAP_TARGET].grid, false, &arrays->target);
}

/* The rest of a cell has none of the fraction. A cell that was filled has no coverage at all. */
static ekman_status run_fraction(const struct remapper *remapper,
                                 const struct treated_arrays *arrays)
{
    const size_t count = target_size(remapper, arrays);
    double *values = arrays->target.values;
    double *own = NULL;
    if (arrays->coverage == NULL) {
        TRY(ALLOCATE(remapper->runtime->scratch, own, count));
    }
    double *coverage = own != NULL ? own : arrays->coverage;
    TRY(run(remapper, arrays, arrays->source.values, values, coverage));
    for (size_t i = 0; i < count && treated_is_normalized(remapper); i++) {
        values[i] *= coverage[i] > 0 && coverage[i] < 1 - WHOLE_CELL ? coverage[i] : 1;
    }
    arena_free(own);
    return EKMAN_OK;
}

/* Finds how far below 0 the range of each slice starts: by no turn, half of one, or a whole one.
 * A slice that goes past half a turn starts at 0, even if packing has made a value negative. */
static ekman_status find_ranges(const struct remapper *remapper, double period,
                                const struct strided_array *source, double *below)
{
    const double half = period * (0.5 + CANCELLED);
    double *extremes; /* of each level: the largest negated value, and the largest value */
    TRY(ALLOCATE_ZEROED(remapper->runtime->scratch, extremes, 2 * source->levels));
    for (int level = 0; level < source->levels; level++) {
        double *own = &extremes[2 * (size_t)level];
        for (int32_t cell = 0; cell < remapper->entry->plan->source_count; cell++) {
            own[0] = fmax(own[0], -strided_get(source, cell, level));
            own[1] = fmax(own[1], strided_get(source, cell, level));
        }
    }
    TRY(collective_max_real(remapper->runtime, extremes, 2 * source->levels));
    for (int level = 0; level < source->levels; level++) {
        const double *all = &extremes[2 * (size_t)level];
        below[level] = all[0] == 0 || all[1] > half ? 0 : all[0] < half ? 0.5 : 1;
    }
    arena_free(extremes);
    return EKMAN_OK;
}

static double angle_of(double cosine, double sine, double below, double period)
{
    if (!(cosine * cosine + sine * sine > CANCELLED * CANCELLED)) {
        return (double)NAN;
    }
    const double turns = trig_atan2(sine, cosine) / (2 * TRIG_PI);
    const double start = -below;
    const double within = turns - floor(turns - start + WHOLE_TURN);
    return period * MAX(within, start);
}

/* A direction is the angle of the mean unit vector. At a step between two directions, the limiter
 * acts alike on the cosine and the sine, so the angle stays between the two. */
static ekman_status run_direction(struct remapper remapper, double period,
                                  const struct treated_arrays *arrays)
{
    const size_t sources = source_size(&remapper, arrays);
    const size_t targets = target_size(&remapper, arrays);
    double *cosines = arrays->source.values;
    double *results = arrays->target.values;
    struct arena *scratch;
    double *sines;
    double *mean_sines;
    double *below;
    TRY(arena_create(remapper.runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, sines, sources));
    TRY(ALLOCATE(scratch, mean_sines, targets));
    TRY(ALLOCATE(scratch, below, arrays->source.levels));
    TRY(find_ranges(&remapper, period, &arrays->source, below));

#pragma omp parallel for num_threads(runtime_threads_for(remapper.runtime, (int64_t)sources))
    for (size_t i = 0; i < sources; i++) {
        const struct sincos unit = isfinite(cosines[i]) ? trig_sincos(cosines[i] * (360 / period))
                                                        : (struct sincos){(double)NAN, (double)NAN};
        cosines[i] = unit.cos;
        sines[i] = unit.sin;
    }
    remapper.options.normalization = NORMALIZE_COVERED;
    TRY(run(&remapper, arrays, cosines, results, arrays->coverage));
    TRY(run(&remapper, arrays, sines, mean_sines, NULL));

    const size_t cells = (size_t)remapper.entry->plan->target_count;
#pragma omp parallel for num_threads(runtime_threads_for(remapper.runtime, (int64_t)targets))
    for (size_t i = 0; i < targets; i++) {
        results[i] = angle_of(results[i], mean_sines[i], below[i / cells], period);
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

void treated_multiply_by_part(const struct remapper *remapper, const struct treated_arrays *arrays)
{
    const size_t count = source_size(remapper, arrays);
    double *values = arrays->source.values;
    for (size_t i = 0; i < count; i++) {
        values[i] *= arrays->parts[i];
        arrays->parts[i] = isnan(values[i]) ? (double)NAN : arrays->parts[i];
    }
}

ekman_status treated_divide_by_part(const struct remapper *remapper,
                                    const struct treated_arrays *arrays)
{
    const size_t count = target_size(remapper, arrays);
    struct remapper averaging = *remapper;
    double *values = arrays->target.values;
    double *coverage = arrays->coverage;
    double *parts;
    averaging.options.normalization = NORMALIZE_COVERED;
    TRY(ALLOCATE(remapper->runtime->scratch, parts, count));
    TRY(run(&averaging, arrays, arrays->parts, parts, NULL));

    const bool divides = treated_is_normalized(remapper);
    for (size_t i = 0; i < count; i++) {
        values[i] = divides ? values[i] / parts[i] : values[i];
        if (coverage != NULL && parts[i] > 0) {
            coverage[i] *= parts[i];
        }
    }
    arena_free(parts);
    return EKMAN_OK;
}

ekman_status treated_run(const struct remapper *remapper, const struct treatment *treatment,
                         const struct treated_arrays *arrays)
{
    struct remapper own = *remapper;
    switch (treatment->kind) {
    case TREATMENT_AMOUNT:
        return run_amount(own, arrays);
    case TREATMENT_FRACTION:
        return run_fraction(remapper, arrays);
    case TREATMENT_DIRECTION:
        return run_direction(own, treatment->period, arrays);
    case TREATMENT_CLASS:
        own.options.votes = treatment->method == NULL || !treatment->method->keeps_values;
        break;
    default:
        break;
    }

    const bool has_part = treatment->companions.part != NULL;
    if (has_part) {
        treated_multiply_by_part(remapper, arrays);
    }
    TRY(run(&own, arrays, arrays->source.values, arrays->target.values, arrays->coverage));
    return has_part ? treated_divide_by_part(remapper, arrays) : EKMAN_OK;
}
