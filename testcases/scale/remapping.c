/* Grids, weights, plans and exchanges between two cubed spheres that are rotated against each
 * other. Results are compared with the function that the source holds, and bit by bit with one
 * rank's. */
#include <math.h>
#include <string.h>

#include "ekman/exchange.h"
#include "meter.h"
#include "parts.h"
#include "weights/fill.h"

enum {
    SOURCE_EDGE = 4, /* each rank holds as many cells as a cube with such edges has */
    TARGET_EDGE = 3,
};

static const double DEGREES = 180 / M_PI;

enum stage {
    STAGE_DISTRIBUTION,
    STAGE_GRID,
    STAGE_POINTS,
    STAGE_CONSERVATIVE,
    STAGE_BILINEAR,
    STAGE_PLAN,
    STAGE_EXCHANGE,
    STAGE_FILL,
    STAGE_NONE
};

/* For blocks and for scattered cells: about a third more than docs/scale.md reports. */
static const struct {
    const char *name;
    struct bound bounds[DECOMPOSITION_COUNT];
} STAGES[] = {
    {"distribution", {{1024, {16, 16, 55, 75}}, {1024, {16, 80, 45, 50}}}},
    {"grid", {{1024, {65, 110, 90, 65}}, {1024, {65, 120, 90, 65}}}},
    {"grid of bare points", {{1024, {85, 180, 165, 185}}, {256, {85, 160, 145, 185}}}},
    {"conservative weights", {{1024, {65, 215, 175, 165}}, {1024, {150, 590, 500, 195}}}},
    {"bilinear weights", {{1024, {110, 385, 485, 245}}, {256, {190, 580, 660, 570}}}},
    {"plan", {{1024, {80, 625, 340, 160}}, {1024, {85, 600, 550, 220}}}},
    {"exchange", {{1024, {6, 32, 5, 6}}, {1024, {6, 780, 8, 15}}}},
    {"fill", {{256, {85, 250, 185, 225}}, {256, {130, 610, 215, 530}}}},
};

struct job {
    ekman_runtime *runtime;
    int rank;
    int size;
    enum work work;
    enum decomposition_kind decomposition;
};

/* One rank's cells of a cubed sphere. */
struct cube {
    int64_t edge;
    double tilt; /* radians about the x axis */
    int64_t count;
    int64_t *indices;
    double *lon; /* the centres, and then the corners */
    double *lat;
    ekman_distribution *distribution;
    ekman_grid *grid;
};

/* Ends a stage, and starts the next. The run on one rank is not measured. */
static void end_stage(const struct job *job, enum stage stage, ekman_status status)
{
    meter_check(job->runtime, status);
    if (job->size > 1 && stage != STAGE_NONE) {
        meter_stop(STAGES[stage].name, STAGES[stage].bounds[job->decomposition]);
    }
    meter_start();
}

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

/* A permutation of a cube's cells: each round shifts one digit by a hash of the other. */
static int64_t shuffle(int64_t index, int64_t edge)
{
    uint64_t row = (uint64_t)(index / edge);
    uint64_t column = (uint64_t)(index % edge);
    for (uint64_t round = 1; round <= 2; round++) {
        row = (row + (mix(column + (round << 32)) >> 1)) % (uint64_t)(6 * edge);
        column = (column + (mix(row + (round << 40)) >> 1)) % (uint64_t)edge;
    }
    return (int64_t)row * edge + (int64_t)column;
}

/* Ranks take the cells in this order. A block is six square tiles side by side. */
static int64_t index_at(const struct job *job, int64_t place, int64_t edge, int64_t tile)
{
    if (job->decomposition == DECOMPOSITION_SCATTERED) {
        return shuffle(place, edge);
    }
    const int64_t in_band = place % (edge * tile);
    return place - in_band + in_band % tile * edge + in_band / tile;
}

/* The place at (i, j) on a face, in units of cells. */
static void locate(const struct cube *cube, int64_t face, double i, double j, double *lon,
                   double *lat)
{
    double point[3];
    point[face % 3] = face < 3 ? 1 : -1;
    point[(face + 1) % 3] = tan(M_PI / 2 * (i / (double)cube->edge - 0.5));
    point[(face + 2) % 3] = tan(M_PI / 2 * (j / (double)cube->edge - 0.5));
    const double y = cos(cube->tilt) * point[1] - sin(cube->tilt) * point[2];
    const double z = sin(cube->tilt) * point[1] + cos(cube->tilt) * point[2];
    *lon = DEGREES * atan2(y, point[0]);
    *lat = DEGREES * atan2(z, hypot(point[0], y));
}

static struct cube cut_cube(const struct job *job, int side, int64_t tile, double tilt)
{
    const int64_t edge = side * tile;
    const int64_t count = 6 * edge * edge / job->size;
    const struct cube cube = {.edge = edge,
                              .tilt = tilt,
                              .count = count,
                              .indices = meter_allocate(count, sizeof(int64_t)),
                              .lon = meter_allocate(5 * count, sizeof(double)),
                              .lat = meter_allocate(5 * count, sizeof(double))};
    for (int64_t cell = 0; cell < count; cell++) {
        const int64_t place = job->rank * count + cell;
        const int64_t index = cube.indices[cell] = index_at(job, place, edge, tile);
        const int64_t face = index / edge / edge;
        const double i = (double)(index % edge);
        const double j = (double)(index / edge % edge);
        locate(&cube, face, i + 0.5, j + 0.5, &cube.lon[cell], &cube.lat[cell]);
        for (int k = 0; k < 4; k++) {
            const int64_t at = count + 4 * cell + k;
            locate(&cube, face, i + (k == 1 || k == 2), j + (k >= 2), &cube.lon[at], &cube.lat[at]);
        }
    }
    return cube;
}

static void make_grid(const struct job *job, struct cube *cube, bool measured)
{
    end_stage(job, measured ? STAGE_DISTRIBUTION : STAGE_NONE,
              ekman_distribution_create(job->runtime, cube->count * job->size, cube->count,
                                        cube->indices, NULL, &cube->distribution));
    end_stage(job, measured ? STAGE_GRID : STAGE_NONE,
              ekman_grid_create_unstructured(cube->distribution, 4, cube->lon, cube->lat,
                                             cube->lon + cube->count, cube->lat + cube->count,
                                             &cube->grid));
}

static void free_cube(const struct cube *cube)
{
    meter_free(cube->indices);
    meter_free(cube->lon);
    meter_free(cube->lat);
}

/* Its slope is at most 1 a radian, and so is its curvature. */
static double function_at(const struct cube *cube, int64_t cell)
{
    return 2 + cos(cube->lat[cell] / DEGREES) * sin(cube->lon[cell] / DEGREES + 1);
}

static uint64_t hash_result(const struct cube *target, int64_t cell, double result)
{
    uint64_t bits;
    memcpy(&bits, &result, sizeof bits);
    return mix(bits ^ mix((uint64_t)target->indices[cell]));
}

/* Returns a sum of hashes of this rank's results. */
static uint64_t remap(const struct job *job, const struct cube *source, const struct cube *target)
{
    const bool conserves = job->work == WORK_CONSERVATIVE;
    double *values = meter_allocate(source->count, sizeof(double));
    double *results = meter_allocate(target->count, sizeof(double));
    for (int64_t cell = 0; cell < source->count; cell++) {
        values[cell] = function_at(source, cell);
    }

    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    end_stage(job, conserves ? STAGE_CONSERVATIVE : STAGE_BILINEAR,
              ekman_weights_compute(source->grid, target->grid,
                                    conserves ? "conservative" : "bilinear", &weights));
    end_stage(job, conserves ? STAGE_PLAN : STAGE_NONE,
              ekman_plan_create(weights, source->distribution, target->distribution, &plan));
    meter_check(job->runtime,
                ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));
    end_stage(job, conserves ? STAGE_EXCHANGE : STAGE_NONE,
              ekman_exchange_run(exchange, values, results));
    ekman_exchange_destroy(&exchange);
    ekman_plan_destroy(&plan);
    ekman_weights_destroy(&weights);
    meter_start();

    /* The one method is of first order in the cells' width, and the other of second. */
    const double width = M_PI / 2 / (double)source->edge;
    const double tolerance = conserves ? width / 2 : width * width;
    uint64_t digest = 0;
    for (int64_t cell = 0; cell < target->count; cell++) {
        meter_require(fabs(results[cell] - function_at(target, cell)) < tolerance,
                      "a result is far from the function");
        digest += hash_result(target, cell, results[cell]);
    }
    meter_free(values);
    meter_free(results);
    return digest;
}

/* Every other band of latitude is missing. A band is a few cells wide on any number of ranks. */
static double *field_with_gaps(const struct cube *cube, double band)
{
    double *values = meter_allocate(cube->count, sizeof(double));
    for (int64_t cell = 0; cell < cube->count; cell++) {
        const bool is_gap = fmod((cube->lat[cell] + 90) / DEGREES, 2 * band) < band;
        values[cell] = is_gap ? (double)NAN : function_at(cube, cell);
    }
    return values;
}

static uint64_t fill_gaps(const struct job *job, const struct cube *source,
                          const struct cube *target)
{
    const double band = 4 * M_PI / 2 / (double)source->edge;
    double *values = field_with_gaps(source, band);
    double *results = field_with_gaps(target, band);
    const struct strided_array from =
        strided_array_of(values, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, (int32_t)source->count);
    const struct strided_array to =
        strided_array_of(results, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, (int32_t)target->count);

    ekman_fill *fill;
    meter_check(job->runtime, ekman_fill_create(source->grid, target->grid, &fill));
    end_stage(job, STAGE_FILL, fill_run(fill, &from, &to, (double)NAN));

    uint64_t digest = 0;
    for (int64_t cell = 0; cell < target->count; cell++) {
        meter_require(fabs(results[cell] - function_at(target, cell)) < 1.5 * band,
                      "a gap took no value from nearby");
        digest += hash_result(target, cell, results[cell]);
    }
    meter_free(values);
    meter_free(results);
    return digest;
}

/* Any point without bounds might be on a row of latitude, so such a grid takes more to make. */
static void make_points(const struct job *job, const struct cube *cube)
{
    ekman_grid *points;
    end_stage(job, STAGE_POINTS,
              ekman_grid_create_unstructured(cube->distribution, 0, cube->lon, cube->lat, NULL,
                                             NULL, &points));
}

static uint64_t run_job(struct job *job, int side)
{
    struct cube source = cut_cube(job, side, SOURCE_EDGE, 0);
    struct cube target = cut_cube(job, side, TARGET_EDGE, 0.4);
    make_grid(job, &source, job->work == WORK_CONSERVATIVE);
    make_grid(job, &target, false);
    if (job->work == WORK_BILINEAR) {
        make_points(job, &source);
    }
    const uint64_t digest = (job->work == WORK_FILL ? fill_gaps : remap)(job, &source, &target);
    ekman_runtime_destroy(&job->runtime);
    free_cube(&source);
    free_cube(&target);
    return digest;
}

void remapping_run(int side, enum work work, enum decomposition_kind decomposition)
{
    struct job job = {
        .rank = meter_rank(), .size = meter_size(), .work = work, .decomposition = decomposition};
    meter_check(NULL, ekman_runtime_create(MPI_COMM_WORLD, &job.runtime));
    meter_start();
    uint64_t digest = run_job(&job, side);
    MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);

    if (job.rank == 0) {
        struct job alone = {.size = 1, .work = work, .decomposition = DECOMPOSITION_BLOCKS};
        meter_check(NULL, ekman_runtime_create_serial(&alone.runtime));
        meter_require(digest == run_job(&alone, side),
                      "the results have other bits than on one rank");
    }
}
