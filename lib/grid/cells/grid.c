/* Begins a grid, and reads the geometry of its cells. */
#include "grid/cells/grid.h"

#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"

/* Any job keeps at least a link, its row and a value for each cell. */
static const double MIN_BYTES_PER_CELL = 64;

const struct repair_text REPAIR_TEXTS[REPAIR_KINDS] = {
    [REPAIR_REORDERED] = {"with corners reordered",
                          "with corners clockwise or crosswise, reordered"},
    [REPAIR_CORNERS] = {"with corners rebuilt",
                        "with corrupt corners or overlapping bounds, rebuilt"},
    [REPAIR_CENTRES] = {"with the centre rebuilt", "with a corrupt centre, rebuilt"},
    [REPAIR_DUPLICATE] = {"duplicate, counted once", "duplicate, counted once"},
    [REPAIR_DROPPED] = {"unusable, left out", "unusable, left out"},
};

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
    if (size > (double)DISTRIBUTION_MAX_CELLS) {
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
        TRY(arena_check_size(&runtime->fault, MIN_BYTES_PER_CELL * (double)cells_per_rank,
                             "a grid so large"));
        struct run own;
        ekman_distribution *block;
        TRY(distribution_even_block(runtime, size, shape.lengths[shape.rank - 1], &own));
        TRY(distribution_create_block(runtime, memory, size, own.first, own.count, NULL, &block));
        distribution = block;
    }

    TRY(ALLOCATE(memory, *grid, 1));
    **grid = (ekman_grid){
        .memory = memory, .runtime = runtime, .distribution = distribution, .shape = shape};
    return EKMAN_OK;
}

ekman_status grid_begin_part(ekman_runtime *runtime, struct arena *owner, struct grid_shape shape,
                             const run_list *order, ekman_grid **grid)
{
    int64_t count = 0;
    for (size_t i = 0; i < order->count; i++) {
        count += order->items[i].count;
    }
    TRY(check_shape(runtime, shape));
    TRY(arena_check_size(&runtime->fault, MIN_BYTES_PER_CELL * (double)count,
                         "so large a part of a grid"));
    TRY(collective_add(runtime, &count, 1));

    struct arena *memory;
    ekman_distribution *part;
    TRY(arena_create(owner, &memory));
    TRY(distribution_create(runtime, memory, grid_shape_size(shape), order, NULL, &part));
    TRY(ALLOCATE(memory, *grid, 1));
    **grid = (ekman_grid){.memory = memory,
                          .runtime = runtime,
                          .distribution = part,
                          .shape = shape,
                          .part_size = count};
    return EKMAN_OK;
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

void grid_centre(const ekman_grid *grid, int32_t position, double *lon, double *lat)
{
    if (grid->zonal != NULL) {
        const struct zonal_cell cell = grid_zonal_cell(grid, position);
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
        const struct zonal_cell cell = grid_zonal_cell(grid, position);
        return zonal_area(grid->zonal, cell.row, cell.column);
    }
    return grid->mesh.areas[position];
}

/* On a zonal grid it walks along the rows, so that only the first cell of a run is looked up. */
void grid_area_range(const ekman_grid *grid, int32_t first, int count, double *areas)
{
    const struct zonal *zonal = grid->zonal;
    if (zonal == NULL && count > 0) {
        memcpy(areas, grid->mesh.areas + first, (size_t)count * sizeof *areas);
        return;
    }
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

void grid_areas(const ekman_grid *grid, double *areas)
{
    grid_area_range(grid, 0, grid->distribution->count, areas);
}

bool grid_is_source(const ekman_grid *grid, int32_t position)
{
    if (distribution_flags(grid->distribution, position) != 0) {
        return false;
    }
    if (grid->zonal == NULL) {
        return grid->mesh.roles[position] & MESH_SOURCE;
    }
    const struct lonlat_axis *lon = &grid->zonal->lon;
    return lon->duplicate_count == 0 ||
           !lonlat_axis_is_duplicate(lon, grid_zonal_cell(grid, position).column);
}

void grid_corners(const ekman_grid *grid, int32_t position, double *lon, double *lat)
{
    if (grid->zonal != NULL) {
        const struct zonal_sides sides = zonal_sides(grid->zonal, grid_zonal_cell(grid, position));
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
