/* Rejects weights that were made for another grid, such as a flipped or shifted one. */
#include <inttypes.h>

#include "comm/collective.h"
#include "io/weight_file/weight_file.h"

/* Degrees within which two centres are the same: they may have been floats. */
static const double SAME_CENTRE = 1e-4;

/* Other tools compute their own centres, which may differ by this fraction of a cell's size. */
static const double FOREIGN_CENTRE_SHIFT = 0.1;

/* The fraction by which a cell's area may differ if its corners were floats. */
static const double SAME_AREA = 1e-3;

/* A grid as a weight file stores it. An array is null if the file does not have it. */
struct stored_cells {
    double *lon;
    double *lat;
    double *mask;
    double *areas;
};

static bool is_elsewhere(const struct weight_file *file, const ekman_grid *grid,
                         const struct stored_cells *stored, int32_t position)
{
    double lon;
    double lat;
    grid_centre(grid, position, &lon, &lat);
    const double stored_lon = stored->lon[position];
    const double stored_lat = stored->lat[position];
    if (!mesh_is_position(lon, lat) || !mesh_is_position(stored_lon, stored_lat) ||
        (stored->mask != NULL && stored->mask[position] == 0) ||
        (fabs(lat - stored_lat) <= SAME_CENTRE && fabs(lon - stored_lon) <= SAME_CENTRE)) {
        return false;
    }
    const double shift = file->is_own ? 0 : FOREIGN_CENTRE_SHIFT * sqrt(grid_area(grid, position));
    return vector_distance(trig_point(lon, lat), trig_point(stored_lon, stored_lat)) >
           MAX(shift, 2 * SAME_CENTRE * TRIG_RADIANS);
}

/* Counts the cells that lie elsewhere in the file, and those that have another size there. */
static void count_differences(const struct weight_file *file, const ekman_grid *grid,
                              const struct stored_cells *stored, int64_t differing[2])
{
    const int32_t count = grid->distribution->count;
    int64_t moved = 0;
    int64_t resized = 0;
#pragma omp parallel for reduction(+ : moved, resized) num_threads(runtime_threads_for(grid->runtime, 20 * (int64_t)count))
    for (int32_t position = 0; position < count; position++) {
        moved += is_elsewhere(file, grid, stored, position);
        if (stored->areas != NULL) {
            const double area = grid_area(grid, position);
            resized += area > 0 && fabs(area - stored->areas[position]) > SAME_AREA * area;
        }
    }
    differing[0] = moved;
    differing[1] = resized;
}

static ekman_status verify(const struct weight_file *file, enum weight_side side,
                           const ekman_grid *grid)
{
    ekman_runtime *runtime = grid->runtime;
    const ekman_distribution *cells = grid->distribution;
    if (file->sizes[side] >= 0 && file->sizes[side] != cells->global_size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "these weights are for another %s grid: one of %" PRId64 " cells, not %" PRId64,
                    weight_side_name(side), file->sizes[side], cells->global_size);
    }

    const struct flat_names *names = &file->layout->sides[side];
    const bool checks_areas = file->is_own && file->method != NULL && file->method->by_area;
    struct arena *scratch;
    struct stored_cells stored;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(weight_file_cells(file, names->centre_lon, cells, scratch, &stored.lon));
    TRY(weight_file_cells(file, names->centre_lat, cells, scratch, &stored.lat));
    TRY(weight_file_cells(file, names->mask, cells, scratch, &stored.mask));
    TRY(weight_file_cells(file, checks_areas ? names->area : NULL, cells, scratch, &stored.areas));

    int64_t differing[2] = {0, 0};
    if (stored.lon != NULL && stored.lat != NULL) {
        count_differences(file, grid, &stored, differing);
    }
    arena_destroy(scratch);
    TRY(collective_add(runtime, differing, 2));

    /* Other tools keep the invalid centres that Ekman rebuilds. */
    const bool moved = differing[0] > (file->is_own ? 0 : grid->repairs[REPAIR_CENTRES]);
    if (moved || differing[1] > 0) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "these weights are for another %s grid: %" PRId64 " of its cells %s",
                    weight_side_name(side), differing[!moved],
                    moved ? "lie elsewhere (is one of them flipped or shifted?)"
                          : "have other bounds");
    }
    return EKMAN_OK;
}

ekman_status weight_file_read(const struct weight_file *file, const ekman_grid *source,
                              const ekman_grid *target, struct arena *owner,
                              ekman_weights **weights)
{
    struct fault *fault = &source->runtime->fault;
    TRY(fault_add_context(fault, verify(file, WEIGHT_SOURCE, source), file->dataset->path));
    TRY(fault_add_context(fault, verify(file, WEIGHT_TARGET, target), file->dataset->path));

    struct weight_file sized = *file;
    sized.sizes[WEIGHT_SOURCE] = source->distribution->global_size;
    sized.sizes[WEIGHT_TARGET] = target->distribution->global_size;
    enum row_kind kind;
    return weight_file_links(&sized,
                             (const struct weight_grid[]){{.grid = source}, {.grid = target}},
                             false, owner, weights, &kind);
}

static ekman_status read_for_caller(const ekman_grid *source, const ekman_grid *target,
                                    const char *path, ekman_weights **weights)
{
    ekman_runtime *runtime = source->runtime;
    struct weight_file file;
    TRY(REQUIRE_SAME_RUNTIME(source, target));
    TRY(REQUIRE(&runtime->fault, path));
    TRY(weight_file_open(runtime, runtime->scratch, path, &file));
    return weight_file_read(&file, source, target, runtime->scratch, weights);
}

ekman_status ekman_weights_read(const ekman_grid *source, const ekman_grid *target,
                                const char *path, ekman_weights **weights)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(source), weights, read_for_caller(source, target, path, weights));
}
