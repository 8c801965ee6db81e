/* Measures a map's errors on fields sampled at the cell centres, weighted by area if known. */
#include "offline/inspect/test_functions.h"

#include "comm/collective.h"
#include "plan/exchange.h"

const char *const TEST_FUNCTION_NAMES[TEST_FUNCTION_COUNT] = {"Y22", "Y16_32", "vortex"};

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

static double (*const FIELDS[TEST_FUNCTION_COUNT])(vector) = {smooth_harmonic, rough_harmonic,
                                                              vortex};

/* Samples all the fields, with those of each cell side by side. */
static ekman_status sample(const struct matrix_side *side, struct arena *arena, double **values)
{
    const int64_t count = (int64_t)side->cells->count * TEST_FUNCTION_COUNT;
    TRY(ALLOCATE(arena, *values, count));
    for (int64_t i = 0; i < count; i++) {
        (*values)[i] = FIELDS[i % TEST_FUNCTION_COUNT](side->discs[i / TEST_FUNCTION_COUNT].centre);
    }
    return EKMAN_OK;
}

static ekman_status apply(const struct weight_matrix *map, const ekman_weights *weights,
                          const double *source, struct arena *arena, double **result)
{
    const ekman_distribution *targets = map->sides[WEIGHT_TARGET].cells;
    ekman_plan *plan;
    TRY(ALLOCATE(arena, *result, (int64_t)targets->count * TEST_FUNCTION_COUNT));
    TRY(plan_create(weights, map->sides[WEIGHT_SOURCE].cells, targets, arena, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, TEST_FUNCTION_COUNT, EKMAN_LEVELS_FASTEST, source,
                      *result));
    arena_destroy(plan->memory);
    return EKMAN_OK;
}

/* Both arrays begin at the first cell's value of one field. */
static ekman_status compare(const struct matrix_side *target, const double *result,
                            const double *exact, struct test_function_error *error)
{
    struct exact_sum sums[4] = {0};
    double largest[] = {0, 0};
    for (int64_t cell = 0; cell < target->cells->count; cell++) {
        const double area = target->areas != NULL ? target->areas[cell] : 1;
        const double value = fabs(exact[cell * TEST_FUNCTION_COUNT]);
        const double difference =
            fabs(result[cell * TEST_FUNCTION_COUNT] - exact[cell * TEST_FUNCTION_COUNT]);
        if (isfinite(difference) && isfinite(area)) {
            exact_sum_add(&sums[0], area * difference);
            exact_sum_add(&sums[1], area * value);
            exact_sum_add(&sums[2], area * difference * difference);
            exact_sum_add(&sums[3], area * value * value);
            largest[0] = MAX(largest[0], difference);
            largest[1] = MAX(largest[1], value);
        }
    }
    TRY(collective_sum(target->cells->runtime, sums, 4));
    TRY(collective_max_real(target->cells->runtime, largest, 2));
    *error = (struct test_function_error){exact_sum_value(sums[0]) / exact_sum_value(sums[1]),
                                          sqrt(exact_sum_value(sums[2]) / exact_sum_value(sums[3])),
                                          largest[0] / largest[1]};
    return EKMAN_OK;
}

static ekman_status compare_forms(const struct weight_matrix *map, const double *source,
                                  const double *plain_result, struct arena *scratch,
                                  double *difference)
{
    const int64_t count = (int64_t)map->rows.count * TEST_FUNCTION_COUNT;
    ekman_weights *own;
    double *result;
    enum row_kind kind;
    TRY(weight_file_links(&map->file, (const struct weight_grid[2]){0}, false, scratch, &own,
                          &kind));
    TRY(apply(map, own, source, scratch, &result));
    for (int64_t i = 0; i < count; i++) {
        *difference = fmax(*difference, fabs(result[i] - plain_result[i]));
    }
    return collective_max_real(map->runtime, difference, 1);
}

ekman_status test_function_measure(const struct weight_matrix *map,
                                   struct test_function_errors *errors)
{
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    struct arena *scratch;
    double *source;
    double *exact;
    double *result;
    TRY(arena_create(map->runtime->scratch, &scratch));
    TRY(sample(&map->sides[WEIGHT_SOURCE], scratch, &source));
    TRY(sample(target, scratch, &exact));
    TRY(apply(map, map->weights, source, scratch, &result));
    for (int field = 0; field < TEST_FUNCTION_COUNT; field++) {
        TRY(compare(target, result + field, exact + field, &errors->fields[field]));
    }

    errors->between_forms = 0;
    if (map->file.is_own && map->file.method != NULL && map->file.method->form != LINKS_PLAIN) {
        TRY(compare_forms(map, source, result, scratch, &errors->between_forms));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}
