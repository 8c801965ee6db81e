/* Fields are sampled at the centres on both sides, and weighted by area where there is one. */
#include "offline/inspect/test_functions.h"

#include "comm/collective.h"
#include "plan/exchange.h"

const char *const ANALYTIC_NAMES[ANALYTIC_FIELDS] = {"Y22", "Y16_32", "vortex"};

/* 2 + cos^2(lat) cos(2 lon) */
static double smooth_harmonic(vector point)
{
    return 2 + point.x * point.x - point.y * point.y;
}

/* 2 + sin^16(2 lat) cos(16 lon), which is 2 + Re (2 z (x + i y))^16. */
static double rough_harmonic(vector point)
{
    double real = 2 * point.z * point.x;
    double imaginary = 2 * point.z * point.y;
    for (int squarings = 0; squarings < 4; squarings++) {
        const double squared = real * real - imaginary * imaginary;
        imaginary *= 2 * real;
        real = squared;
    }
    return 2 + real;
}

/* Two vortices of radius 3 and width 5 at time 6, about an axis through latitude 0.6 radians. */
static double vortex(vector point)
{
    const double x = sin(0.6) * point.x - cos(0.6) * point.z;
    const double rho = 3 * hypot(x, point.y);
    const double speed = 1.5 * sqrt(3) * tanh(rho) / (cosh(rho) * cosh(rho));
    const double spin = rho > 0 ? speed / rho : 0;
    return 1 - tanh(rho / 5 * sin(atan2(point.y, x) - 6 * spin));
}

static double (*const FIELDS[ANALYTIC_FIELDS])(vector) = {smooth_harmonic, rough_harmonic, vortex};

/* The fields of a cell lie together. */
static ekman_status sample(const struct saved_side *side, struct arena *arena, double **values)
{
    const int64_t count = (int64_t)side->cells->count * ANALYTIC_FIELDS;
    TRY(ALLOCATE(arena, *values, count));
    for (int64_t i = 0; i < count; i++) {
        (*values)[i] = FIELDS[i % ANALYTIC_FIELDS](side->discs[i / ANALYTIC_FIELDS].centre);
    }
    return EKMAN_OK;
}

static ekman_status apply(const struct saved_map *map, const ekman_weights *weights,
                          const double *source, struct arena *arena, double **result)
{
    const ekman_distribution *targets = map->sides[WEIGHT_TARGET].cells;
    ekman_plan *plan;
    TRY(ALLOCATE(arena, *result, (int64_t)targets->count * ANALYTIC_FIELDS));
    TRY(plan_create(weights, map->sides[WEIGHT_SOURCE].cells, targets, arena, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, ANALYTIC_FIELDS, EKMAN_LEVELS_FASTEST, source, *result));
    arena_destroy(plan->memory);
    return EKMAN_OK;
}

/* Both arrays begin at the first cell's value of one field. */
static ekman_status compare(const struct saved_side *target, const double *result,
                            const double *exact, struct analytic_error *error)
{
    struct sum sums[4] = {0};
    double largest[] = {0, 0};
    for (int64_t cell = 0; cell < target->cells->count; cell++) {
        const double area = target->areas != NULL ? target->areas[cell] : 1;
        const double value = fabs(exact[cell * ANALYTIC_FIELDS]);
        const double miss = fabs(result[cell * ANALYTIC_FIELDS] - exact[cell * ANALYTIC_FIELDS]);
        if (isfinite(miss) && isfinite(area)) {
            sum_add(&sums[0], area * miss);
            sum_add(&sums[1], area * value);
            sum_add(&sums[2], area * miss * miss);
            sum_add(&sums[3], area * value * value);
            largest[0] = MAX(largest[0], miss);
            largest[1] = MAX(largest[1], value);
        }
    }
    TRY(collective_sum(target->cells->runtime, sums, 4));
    TRY(collective_max_real(target->cells->runtime, largest, 2));
    *error = (struct analytic_error){sum_value(sums[0]) / sum_value(sums[1]),
                                     sqrt(sum_value(sums[2]) / sum_value(sums[3])),
                                     largest[0] / largest[1]};
    return EKMAN_OK;
}

static ekman_status compare_forms(const struct saved_map *map, const double *source,
                                  const double *plain_result, struct arena *scratch,
                                  double *difference)
{
    const int64_t count = (int64_t)map->rows.count * ANALYTIC_FIELDS;
    ekman_weights *own;
    double *result;
    TRY(weight_file_links(&map->file, false, scratch, &own));
    TRY(apply(map, own, source, scratch, &result));
    for (int64_t i = 0; i < count; i++) {
        *difference = fmax(*difference, fabs(result[i] - plain_result[i]));
    }
    return collective_max_real(map->runtime, difference, 1);
}

ekman_status analytic_measure(const struct saved_map *map, struct analytic_errors *errors)
{
    const struct saved_side *target = &map->sides[WEIGHT_TARGET];
    struct arena *scratch;
    double *source;
    double *exact;
    double *result;
    TRY(arena_create(map->runtime->scratch, &scratch));
    TRY(sample(&map->sides[WEIGHT_SOURCE], scratch, &source));
    TRY(sample(target, scratch, &exact));
    TRY(apply(map, map->weights, source, scratch, &result));
    for (int field = 0; field < ANALYTIC_FIELDS; field++) {
        TRY(compare(target, result + field, exact + field, &errors->fields[field]));
    }

    errors->between_forms = 0;
    if (map->file.is_own && map->file.method != NULL && map->file.method->form != LINKS_PLAIN) {
        TRY(compare_forms(map, source, result, scratch, &errors->between_forms));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}
