/* Gives a grid its geometry, repairs it, and summarises the result. */
#include "grid/create/finish.h"

#include <inttypes.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/repair/detect_zonal.h"
#include "grid/repair/duplicate_lists.h"
#include "grid/repair/repair.h"

static ekman_status summarise(ekman_grid *grid)
{
    TRY(text_append(grid->memory, &grid->summary, "%s, ", grid->kind));
    for (int k = grid->shape.rank - 1; k >= 0; k--) {
        TRY(text_append(grid->memory, &grid->summary, "%" PRId64 "%s", grid->shape.lengths[k],
                        k > 0 ? "x" : ""));
    }
    TRY(text_append(grid->memory, &grid->summary, " %s%s%s",
                    grid_corner_count(grid) > 0 ? "cell" : "point",
                    text_plural(grid->distribution->global_size),
                    grid->repairs[REPAIR_INFERRED] > 0 ? "; corners inferred" : ""));
    if (grid->part_size > 0) {
        TRY(text_append(grid->memory, &grid->summary,
                        "; only the %" PRId64 " near the target are read", grid->part_size));
    }
    for (int repair = REPAIR_REORDERED; repair < REPAIR_KINDS; repair++) {
        if (grid->repairs[repair] > 0) {
            TRY(text_append(grid->memory, &grid->summary, "; %" PRId64 " %s", grid->repairs[repair],
                            REPAIR_TEXTS[repair].brief));
        }
    }
    return grid->flaw != NULL ? text_append(grid->memory, &grid->summary, "; %s", grid->flaw)
                              : EKMAN_OK;
}

ekman_status grid_finish_zonal(ekman_grid *grid, const struct zonal *zonal)
{
    const struct lonlat_axis *lon = &zonal->lon;
    const struct lonlat_axis *lat = &zonal->lat;
    const int64_t size = zonal_size(zonal);
    grid->zonal = zonal;
    grid->kind = zonal_is_reduced(zonal) ? (lat->gaussian ? "reduced Gaussian" : "reduced")
                                         : (lat->gaussian ? "Gaussian" : "rectilinear");
    grid->repairs[REPAIR_INFERRED] = lon->inferred || lat->inferred ? size : 0;
    grid->repairs[REPAIR_CORNERS] = MIN(size, (int64_t)lon->repaired_count * lat->count +
                                                  lat->repaired_count * (size / lat->count));
    grid->repairs[REPAIR_DUPLICATE] = (int64_t)lon->duplicate_count * lat->count;
    TRY(duplicate_lists_of_zonal(grid));
    return summarise(grid);
}

static ekman_status finish_cells(ekman_grid *grid)
{
    int64_t width = grid->mesh.width;
    TRY(collective_max(grid->runtime, &width, 1));
    grid->mesh.width = (int)width;
    TRY(repair_erase_zero_centres(grid));

    /* A grid that has a kind was generated with known edges, so it stays a mesh. */
    struct zonal *zonal = NULL;
    if (grid->kind == NULL) {
        TRY(detect_zonal(grid, &zonal));
    }
    if (zonal != NULL) {
        mesh_free(&grid->mesh);
        return grid_finish_zonal(grid, zonal);
    }

    TRY(repair_mesh(grid));
    if (grid->kind == NULL) {
        grid->kind = grid_shape_is_structured(grid->shape) ? "curvilinear" : "unstructured";
    }
    return summarise(grid);
}

ekman_status grid_finish_mesh(ekman_grid *grid)
{
    TRY(healpix_recognise(grid));
    return finish_cells(grid);
}

ekman_status grid_finish_healpix(ekman_grid *grid, struct healpix healpix, const double *numbers)
{
    TRY(healpix_set_cells(grid, healpix, numbers));
    return finish_cells(grid);
}

ekman_status grid_create_healpix(ekman_runtime *runtime, struct arena *owner,
                                 struct healpix healpix, ekman_grid **grid)
{
    TRY(healpix_check(&runtime->fault, healpix));
    TRY(grid_begin(runtime, owner, (struct grid_shape){1, {healpix_size(healpix)}}, NULL, grid));
    return grid_finish_healpix(*grid, healpix, NULL);
}

static ekman_status finish_as_points(ekman_grid *grid, struct given_axis lon, struct given_axis lat)
{
    TRY(mesh_allocate(grid->memory, grid->distribution->count, 0, &grid->mesh));
    for (int32_t position = 0; position < grid->mesh.count; position++) {
        const int64_t index = distribution_index(grid->distribution, position);
        grid->mesh.lon[position] = lon.centres[index % lon.count];
        grid->mesh.lat[position] = lat.centres[index / lon.count];
    }
    TRY(repair_mesh(grid));
    grid->kind = "rectilinear";
    return summarise(grid);
}

ekman_status grid_finish_axes(ekman_grid *grid, struct given_axis lon, struct given_axis lat)
{
    if ((lon.count == 1 && lon.bounds == NULL) || (lat.count == 1 && lat.bounds == NULL)) {
        return finish_as_points(grid, lon, lat);
    }

    struct zonal *zonal;
    TRY(zonal_create(grid->memory, lon, lat, &zonal));
    grid->on_axes = true;
    return grid_finish_zonal(grid, zonal);
}

ekman_status grid_create_on_axes(ekman_runtime *runtime, struct arena *owner,
                                 const ekman_distribution *distribution, struct given_axis lon,
                                 struct given_axis lat, ekman_grid **grid)
{
    const struct grid_shape shape = {2, {lat.count, lon.count}};
    TRY(grid_begin(runtime, owner, shape, distribution, grid));
    return grid_finish_axes(*grid, lon, lat);
}

ekman_status grid_create_reduced(ekman_runtime *runtime, struct arena *owner, struct given_axis lat,
                                 const double *lengths, ekman_grid **grid)
{
    int64_t *whole_lengths;
    int64_t size = 0;
    TRY(ALLOCATE(runtime->scratch, whole_lengths, lat.count));
    for (int64_t row = 0; row < lat.count; row++) {
        whole_lengths[row] =
            lengths[row] >= 1 && lengths[row] <= LONLAT_AXIS_MAX_CELLS ? (int64_t)lengths[row] : 0;
        size += whole_lengths[row];
    }

    struct zonal *zonal;
    TRY(grid_begin(runtime, owner, (struct grid_shape){1, {size}}, NULL, grid));
    TRY(zonal_create_reduced((*grid)->memory, lat, whole_lengths, NULL, &zonal));
    return grid_finish_zonal(*grid, zonal);
}
