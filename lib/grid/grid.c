/* Making a grid, and reading its cells. */
#include "grid/grid.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/healpix.h"
#include "grid/recognise.h"
#include "grid/repair.h"
#include "grid/twins.h"

/* The least that any job keeps for a cell: a link, its row, and a value. */
static const double LEAST_BYTES_PER_CELL = 64;

static ekman_status check_shape(ekman_runtime *runtime, struct grid_shape shape)
{
    double size = 1;
    for (int k = 0; k < shape.rank; k++) {
        TRY(collective_check_same(runtime, shape.lengths[k], "the shape of a grid"));
        if (shape.lengths[k] < 1) {
            return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "the grid has no cells");
        }
        size *= (double)shape.lengths[k];
    }
    if (size > (double)DISTRIBUTION_MOST_CELLS) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                    "a grid of %.3g cells is past the limit of 2^48", size);
    }
    return EKMAN_OK;
}

ekman_status grid_begin(ekman_runtime *runtime, struct arena *owner, struct grid_shape shape,
                        const ekman_distribution *distribution, ekman_grid **grid)
{
    TRY(check_shape(runtime, shape));
    const int64_t size = grid_shape_size(shape);
    if (distribution != NULL && distribution->global_size != size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the grid has %" PRId64 " cells, but its distribution has %" PRId64, size,
                    distribution->global_size);
    }

    struct arena *memory;
    TRY(arena_create(owner, &memory));
    if (distribution != NULL) {
        TRY(arena_keep(memory, distribution->memory));
    } else {
        const int64_t cells_per_rank = size / runtime->size;
        TRY(arena_check_size(&runtime->fault, LEAST_BYTES_PER_CELL * (double)cells_per_rank,
                             "a grid so large"));
        struct run share;
        ekman_distribution *block;
        TRY(distribution_share(runtime, size, shape.lengths[shape.rank - 1], &share));
        TRY(distribution_create_block(runtime, memory, size, share.first, share.count, NULL,
                                      &block));
        distribution = block;
    }

    TRY(ALLOCATE(memory, *grid, 1));
    **grid = (ekman_grid){
        .memory = memory, .runtime = runtime, .distribution = distribution, .shape = shape};
    return EKMAN_OK;
}

struct run grid_block(const ekman_grid *grid)
{
    return distribution_block(grid->distribution);
}

ekman_status grid_set_mask(ekman_grid *grid, const double *mask, bool zero_masks)
{
    const ekman_distribution *old = grid->distribution;
    uint8_t *masked;
    TRY(ALLOCATE(grid->runtime->scratch, masked, old->count));
    for (int32_t position = 0; position < old->count; position++) {
        masked[position] =
            isnan(mask[position]) || (mask[position] == 0) == zero_masks ? EKMAN_CELL_MASKED : 0;
    }

    ekman_distribution *with_mask;
    TRY(distribution_create(grid->runtime, grid->memory, old->global_size, &old->order, masked,
                            &with_mask));
    grid->distribution = with_mask;
    arena_free(masked);
    return EKMAN_OK;
}

static ekman_status summarise(ekman_grid *grid)
{
    static const char *const REPAIRS[REPAIR_KINDS] = {[REPAIR_TURNED] = "with corners reordered",
                                                      [REPAIR_CORNERS] = "with corners rebuilt",
                                                      [REPAIR_CENTRES] = "with the centre rebuilt",
                                                      [REPAIR_DUPLICATE] =
                                                          "duplicate, counted once",
                                                      [REPAIR_DROPPED] = "unusable, left out"};

    TRY(text_append(grid->memory, &grid->summary, "%s, ", grid->kind));
    for (int k = grid->shape.rank - 1; k >= 0; k--) {
        TRY(text_append(grid->memory, &grid->summary, "%" PRId64 "%s", grid->shape.lengths[k],
                        k > 0 ? "x" : ""));
    }
    TRY(text_append(grid->memory, &grid->summary, " %s%s%s",
                    grid_corner_count(grid) > 0 ? "cell" : "point",
                    text_plural(grid->distribution->global_size),
                    grid->repairs[REPAIR_INFERRED] > 0 ? "; corners inferred" : ""));
    for (int repair = REPAIR_TURNED; repair < REPAIR_KINDS; repair++) {
        if (grid->repairs[repair] > 0) {
            TRY(text_append(grid->memory, &grid->summary, "; %" PRId64 " %s", grid->repairs[repair],
                            REPAIRS[repair]));
        }
    }
    return EKMAN_OK;
}

ekman_status grid_finish_zonal(ekman_grid *grid, const struct zonal *zonal)
{
    const struct axis *lon = &zonal->lon;
    const struct axis *lat = &zonal->lat;
    const int64_t size = zonal_size(zonal);
    grid->zonal = zonal;
    grid->kind = zonal_is_reduced(zonal) ? (lat->gaussian ? "reduced Gaussian" : "reduced")
                                         : (lat->gaussian ? "Gaussian" : "rectilinear");
    grid->repairs[REPAIR_INFERRED] = lon->inferred || lat->inferred ? size : 0;
    grid->repairs[REPAIR_CORNERS] = MIN(size, (int64_t)lon->repaired_count * lat->count +
                                                  lat->repaired_count * (size / lat->count));
    grid->repairs[REPAIR_DUPLICATE] = (int64_t)lon->twin_count * lat->count;
    TRY(twins_list_zonal(grid));
    return summarise(grid);
}

ekman_status grid_finish_mesh(ekman_grid *grid)
{
    int64_t width = grid->mesh.width;
    TRY(collective_max(grid->runtime, &width, 1));
    grid->mesh.width = (int)width;

    bool is_healpix = false;
    TRY(healpix_recognise(grid, &is_healpix));
    if (is_healpix) {
        return EKMAN_OK;
    }

    /* A kind is set by whoever made the cells, and knows their edges. */
    struct zonal *zonal = NULL;
    TRY(grid->kind == NULL ? recognise_zonal(grid, &zonal) : EKMAN_OK);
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

ekman_status grid_create_on_axes(ekman_runtime *runtime, struct arena *owner,
                                 const ekman_distribution *distribution, struct given_axis lon,
                                 struct given_axis lat, ekman_grid **grid)
{
    const struct grid_shape shape = {2, {lat.count, lon.count}};
    TRY(grid_begin(runtime, owner, shape, distribution, grid));
    if ((lon.count == 1 && lon.bounds == NULL) || (lat.count == 1 && lat.bounds == NULL)) {
        return finish_as_points(*grid, lon, lat);
    }

    struct zonal *zonal;
    TRY(zonal_create((*grid)->memory, lon, lat, &zonal));
    (*grid)->on_axes = true;
    return grid_finish_zonal(*grid, zonal);
}

ekman_status grid_create_reduced(ekman_runtime *runtime, struct arena *owner, struct given_axis lat,
                                 const double *lengths, ekman_grid **grid)
{
    int64_t *whole_lengths;
    int64_t size = 0;
    TRY(ALLOCATE(runtime->scratch, whole_lengths, lat.count));
    for (int64_t row = 0; row < lat.count; row++) {
        whole_lengths[row] =
            lengths[row] >= 1 && lengths[row] <= AXIS_MOST_CELLS ? (int64_t)lengths[row] : 0;
        size += whole_lengths[row];
    }

    struct zonal *zonal;
    TRY(grid_begin(runtime, owner, (struct grid_shape){1, {size}}, NULL, grid));
    TRY(zonal_create_reduced((*grid)->memory, lat, whole_lengths, NULL, &zonal));
    return grid_finish_zonal(*grid, zonal);
}

static struct zonal_cell zonal_cell_of(const ekman_grid *grid, int32_t position)
{
    return zonal_cell_at(grid->zonal, distribution_index(grid->distribution, position));
}

void grid_centre(const ekman_grid *grid, int32_t position, double *lon, double *lat)
{
    if (grid->zonal != NULL) {
        const struct zonal_cell cell = zonal_cell_of(grid, position);
        *lon = zonal_centre_lon(grid->zonal, cell);
        *lat = grid->zonal->lat.centres[cell.row];
    } else {
        *lon = grid->mesh.lon[position];
        *lat = grid->mesh.lat[position];
    }
}

double grid_area(const ekman_grid *grid, int32_t position)
{
    if (grid->zonal != NULL) {
        const struct zonal_cell cell = zonal_cell_of(grid, position);
        return zonal_area(grid->zonal, cell.row, cell.column);
    }
    return grid->mesh.areas[position];
}

/* Walks along the rows, so that only the first cell of a run is looked up. */
static void zonal_areas(const ekman_grid *grid, int32_t first, int count, double *areas)
{
    const struct zonal *zonal = grid->zonal;
    const bool is_block = grid->distribution->order.count == 1;
    for (int k = 0; k < count;) {
        const int64_t index = distribution_index(grid->distribution, first + k);
        const struct zonal_cell cell = zonal_cell_at(zonal, index);
        const int64_t in_row = zonal_index(zonal, cell.row + 1, 0) - index;
        const int length = is_block ? (int)MIN(in_row, count - k) : 1;
        for (int step = 0; step < length; step++) {
            areas[k++] = zonal_area(zonal, cell.row, cell.column + step);
        }
    }
}

void grid_some_areas(const ekman_grid *grid, int32_t first, int count, double *areas)
{
    if (grid->zonal != NULL) {
        zonal_areas(grid, first, count, areas);
    } else if (count > 0) {
        memcpy(areas, grid->mesh.areas + first, (size_t)count * sizeof *areas);
    }
}

void grid_areas(const ekman_grid *grid, double *areas)
{
    grid_some_areas(grid, 0, grid->distribution->count, areas);
}

bool grid_is_source(const ekman_grid *grid, int32_t position)
{
    if (distribution_flags(grid->distribution, position) != 0) {
        return false;
    }
    if (grid->zonal == NULL) {
        return grid->mesh.roles[position] & MESH_SOURCE;
    }
    const struct axis *lon = &grid->zonal->lon;
    return lon->twin_count == 0 || !axis_is_twin(lon, zonal_cell_of(grid, position).column);
}

void grid_corners(const ekman_grid *grid, int32_t position, double *lon, double *lat)
{
    if (grid->zonal != NULL) {
        const struct zonal_sides sides = zonal_sides(grid->zonal, zonal_cell_of(grid, position));
        lon[0] = lon[3] = sides.west;
        lon[1] = lon[2] = sides.east;
        lat[0] = lat[1] = sides.south;
        lat[2] = lat[3] = sides.north;
        return;
    }

    /* A cell that was left out is described as a point. */
    const struct mesh *mesh = &grid->mesh;
    const int count = mesh->corner_counts[position];
    for (int k = 0, corner = 0; k < grid_corner_count(grid); k++) {
        const int64_t at = mesh_start(mesh, position) + MIN(corner, count - 1);
        corner += grid->has_curved_edges ? grid->edge_steps[4 * (size_t)position + (size_t)k] : 1;
        lon[k] = count > 0 ? mesh->corner_lon[at] : mesh->lon[position];
        lat[k] = count > 0 ? mesh->corner_lat[at] : mesh->lat[position];
    }
}
