/* The public calls that make a grid from a caller's arrays, and those that read one back. */
#include "base/hash.h"
#include "comm/collective.h"
#include "grid/create/finish.h"

static ekman_status create_rectilinear(const ekman_distribution *distribution,
                                       struct given_axis lon_axis, struct given_axis lat_axis,
                                       ekman_grid **grid)
{
    ekman_runtime *runtime = distribution->runtime;
    const double *lon = lon_axis.centres;
    const double *lat = lat_axis.centres;
    TRY(REQUIRE(&runtime->fault, lon));
    TRY(REQUIRE(&runtime->fault, lat));
    TRY(collective_check_same(runtime, 2 * (lon_axis.bounds != NULL) + (lat_axis.bounds != NULL),
                              "whether the axes have bounds"));
    TRY(grid_create_on_axes(runtime, runtime->scratch, distribution, lon_axis, lat_axis, grid));

    /* Each rank works from its own copy of the axes, so a difference would go unnoticed. */
    const uint64_t digest = hash_numbers(hash_numbers(0, lon, lon_axis.count), lat, lat_axis.count);
    return collective_check_same(runtime, (int64_t)(digest >> 1),
                                 "the axes of a grid; each passes the whole of both");
}

ekman_status ekman_grid_create_rectilinear(const ekman_distribution *distribution,
                                           int64_t lon_count, int64_t lat_count, const double *lon,
                                           const double *lat, const double *lon_bounds,
                                           const double *lat_bounds, ekman_grid **grid)
{
    const struct given_axis lon_axis = {lon_count, lon, lon_bounds};
    const struct given_axis lat_axis = {lat_count, lat, lat_bounds};
    RETURN_NEW_HANDLE(RUNTIME_OF(distribution), grid,
                      create_rectilinear(distribution, lon_axis, lat_axis, grid));
}

struct given_cells {
    int corner_count;
    const double *lon;
    const double *lat;
    const double *corner_lon;
    const double *corner_lat;
};

static void copy_or_nan(double *to, const double *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        to[i] = from != NULL ? from[i] : (double)NAN;
    }
}

static ekman_status create_mesh(const ekman_distribution *distribution, struct grid_shape shape,
                                struct given_cells cells, ekman_grid **grid)
{
    ekman_runtime *runtime = distribution->runtime;
    const int32_t count = distribution->count;
    const bool has_corners = cells.corner_lon != NULL;
    if (count > 0 &&
        ((cells.lon == NULL) != (cells.lat == NULL) || has_corners != (cells.corner_lat != NULL) ||
         (cells.lon == NULL && !has_corners))) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "a grid needs centres, corners or both, each with longitudes and latitudes");
    }
    if (cells.corner_count < (has_corners ? 3 : 0)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "a cell cannot have %d corners",
                    cells.corner_count);
    }

    /* An empty rank may pass anything. */
    int64_t width = count > 0 && has_corners ? cells.corner_count : 0;
    TRY(collective_max(runtime, &width, 1));
    if (count > 0 && width != (has_corners ? cells.corner_count : 0)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the ranks disagree about the number of corners");
    }

    TRY(grid_begin(runtime, runtime->scratch, shape, distribution, grid));
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, count, (int)width, mesh));
    copy_or_nan(mesh->lon, cells.lon, count);
    copy_or_nan(mesh->lat, cells.lat, count);
    copy_or_nan(mesh->corner_lon, cells.corner_lon, count * width);
    copy_or_nan(mesh->corner_lat, cells.corner_lat, count * width);
    return grid_finish_mesh(*grid);
}

ekman_status ekman_grid_create_curvilinear(const ekman_distribution *distribution, int64_t x_count,
                                           int64_t y_count, const double *lon, const double *lat,
                                           const double *corner_lon, const double *corner_lat,
                                           ekman_grid **grid)
{
    const struct grid_shape shape = {2, {y_count, x_count}};
    const struct given_cells cells = {4, lon, lat, corner_lon, corner_lat};
    RETURN_NEW_HANDLE(RUNTIME_OF(distribution), grid,
                      create_mesh(distribution, shape, cells, grid));
}

ekman_status ekman_grid_create_unstructured(const ekman_distribution *distribution,
                                            int corner_count, const double *lon, const double *lat,
                                            const double *corner_lon, const double *corner_lat,
                                            ekman_grid **grid)
{
    const struct grid_shape shape = {1, {ekman_distribution_global_size(distribution)}};
    const struct given_cells cells = {corner_count, lon, lat, corner_lon, corner_lat};
    RETURN_NEW_HANDLE(RUNTIME_OF(distribution), grid,
                      create_mesh(distribution, shape, cells, grid));
}

void ekman_grid_destroy(ekman_grid **grid)
{
    DESTROY_HANDLE(grid);
}

const ekman_distribution *ekman_grid_distribution(const ekman_grid *grid)
{
    return grid != NULL ? grid->distribution : NULL;
}

ekman_status ekman_grid_centres(const ekman_grid *grid, double *lon, double *lat)
{
    if (grid == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        TRY(REQUIRE(runtime_local_fault(grid->runtime), lon));
        TRY(REQUIRE(runtime_local_fault(grid->runtime), lat));
        grid_centre(grid, position, &lon[position], &lat[position]);
    }
    return EKMAN_OK;
}

ekman_status ekman_grid_areas(const ekman_grid *grid, double *areas)
{
    if (grid == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if (grid->distribution->count > 0) {
        TRY(REQUIRE(runtime_local_fault(grid->runtime), areas));
    }
    grid_areas(grid, areas);
    return EKMAN_OK;
}

const char *ekman_grid_summary(const ekman_grid *grid)
{
    return grid != NULL ? grid->summary : "";
}
