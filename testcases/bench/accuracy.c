/* Prints the tables in docs/methods.md: each method's error and conservation from each kind of
 * grid, with the limiter and without it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <ekman/ekman.h>

static const char TARGET[] = "c120";
static const char *const SOURCES[] = {"r180x90", "O64", "tripolar180x90", "c52", "ico5", "hpz5"};
static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "bicubic",
                                      "nearest",      "idw",           NULL};
static const char *const LIMITED_METHODS[] = {"conservative2", "bicubic", NULL};

/* A grid, with the field 2 + sin^16(2 lat) cos(16 lon) at its centres. */
struct sample {
    ekman_grid *grid;
    size_t count;
    double *areas;
    double *values;
};

static ekman_status open_sample(ekman_runtime *runtime, const char *name, struct sample *sample)
{
    *sample = (struct sample){0};
    const ekman_status status = ekman_grid_open(runtime, name, &sample->grid);
    sample->count = (size_t)ekman_distribution_count(ekman_grid_distribution(sample->grid));
    sample->areas = calloc(sample->count + 1, sizeof(double));
    sample->values = calloc(sample->count + 1, sizeof(double));
    if (status != EKMAN_OK || sample->areas == NULL || sample->values == NULL) {
        return status != EKMAN_OK ? status : EKMAN_ERROR_MEMORY;
    }

    double *lon = sample->areas;
    double *lat = sample->values;
    ekman_grid_centres(sample->grid, lon, lat);
    for (size_t i = 0; i < sample->count; i++) {
        sample->values[i] = 2 + pow(sin(lat[i] * M_PI / 90), 16) * cos(16 * lon[i] * M_PI / 180);
    }
    return ekman_grid_areas(sample->grid, sample->areas);
}

static void close_sample(struct sample *sample)
{
    ekman_grid_destroy(&sample->grid);
    free(sample->areas);
    free(sample->values);
}

static long double integral(const struct sample *sample, const double *values)
{
    long double sum = 0;
    for (size_t i = 0; i < sample->count; i++) {
        sum += (long double)values[i] * sample->areas[i];
    }
    return sum;
}

static ekman_status remap(const struct sample *source, const struct sample *target,
                          const char *method, bool limit, double *result)
{
    ekman_weights *weights = NULL;
    ekman_plan *plan = NULL;
    ekman_exchange *exchange = NULL;
    ekman_weights_compute(source->grid, target->grid, method, &weights);
    ekman_plan_create(weights, ekman_grid_distribution(source->grid),
                      ekman_grid_distribution(target->grid), &plan);
    ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange);
    ekman_exchange_set_limit(exchange, limit);
    const ekman_status status = ekman_exchange_run(exchange, source->values, result);

    ekman_exchange_destroy(&exchange);
    ekman_plan_destroy(&plan);
    ekman_weights_destroy(&weights);
    return status;
}

/* A method that refuses a source gets a dash. */
static void print_cell(const struct sample *source, const struct sample *target, const char *method,
                       bool limit)
{
    double *result = calloc(target->count + 1, sizeof(double));
    if (result == NULL || remap(source, target, method, limit, result) != EKMAN_OK) {
        printf(" - |");
    } else {
        const long double change = integral(target, result) / integral(source, source->values) - 1;
        for (size_t i = 0; i < target->count; i++) {
            result[i] = pow(result[i] - target->values[i], 2);
        }
        printf(" %.1e / %.0e |", sqrt((double)integral(target, result) / (4 * M_PI)),
               fabs((double)change));
    }
    free(result);
}

static ekman_status print_table(ekman_runtime *runtime, const struct sample *target,
                                const char *const *methods, bool limit)
{
    printf("| Source |");
    for (size_t m = 0; methods[m] != NULL; m++) {
        printf(" %s%s |", methods[m], limit ? "" : ", not limited");
    }
    printf("\n| --- |");
    for (size_t m = 0; methods[m] != NULL; m++) {
        printf(" --- |");
    }

    ekman_status status = EKMAN_OK;
    for (size_t s = 0; s < sizeof SOURCES / sizeof *SOURCES && status == EKMAN_OK; s++) {
        struct sample source;
        status = open_sample(runtime, SOURCES[s], &source);
        printf("\n| `%s` |", SOURCES[s]);
        for (size_t m = 0; methods[m] != NULL && status == EKMAN_OK; m++) {
            print_cell(&source, target, methods[m], limit);
        }
        close_sample(&source);
    }
    printf("\n\n");
    return status;
}

int main(void)
{
    ekman_runtime *runtime = NULL;
    struct sample target;
    ekman_runtime_create_serial(&runtime);
    ekman_status status = open_sample(runtime, TARGET, &target);
    if (status == EKMAN_OK) {
        status = print_table(runtime, &target, METHODS, true);
    }
    if (status == EKMAN_OK) {
        status = print_table(runtime, &target, LIMITED_METHODS, false);
    }
    printf("%s", status == EKMAN_OK ? "" : ekman_runtime_message(runtime));
    close_sample(&target);
    ekman_runtime_destroy(&runtime);
    return status == EKMAN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
