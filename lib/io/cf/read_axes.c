/* Reads the grids that the axes of a map and a grid mapping define. */
#include "grid/create/crs.h"
#include "grid/create/projection.h"
#include "io/cf/file_grid_readers.h"

static const attribute_list NO_MAPPING = {0};

static const attribute_list *mapping_of(const struct file_grid *described)
{
    const struct variable *mapping = described->variables[ROLE_MAPPING];
    return mapping != NULL ? &mapping->attributes : &NO_MAPPING;
}

ekman_status file_grid_invert_projection(const struct file_grid *described,
                                         enum coordinate_role lon_role, double *lon, double *lat,
                                         int64_t count)
{
    struct arena *scratch;
    struct projection *projection;
    TRY(arena_create(described->dataset->runtime->scratch, &scratch));
    TRY(projection_create(scratch, mapping_of(described), described->crs,
                          file_grid_units(described, lon_role), &projection));
    projection_invert(projection, lon, lat, count);
    arena_destroy(scratch);
    return EKMAN_OK;
}

static ekman_status read_map_axes(const struct file_grid *described, struct projected_axes *axes)
{
    *axes = (struct projected_axes){.units = file_grid_units(described, ROLE_LON),
                                    .mapping = mapping_of(described)};
    TRY(file_grid_read_axis(described, ROLE_LON, &axes->x));
    return file_grid_read_axis(described, ROLE_LAT, &axes->y);
}

ekman_status file_grid_read_projected(const struct file_grid *described, struct arena *owner,
                                      ekman_grid **grid)
{
    struct projected_axes axes;
    TRY(read_map_axes(described, &axes));
    axes.crs = described->crs;
    return projection_create_grid(described->dataset->runtime, owner, &axes, grid);
}

ekman_status file_grid_remember_mapping(const struct file_grid *described, ekman_grid *grid)
{
    const struct horizontal *horizontal = &described->horizontal;
    struct file_grid map = {.dataset = described->dataset, .on_map = true};
    map.variables[ROLE_MAPPING] = described->variables[ROLE_MAPPING];
    map.variables[ROLE_LON] = horizontal->dimensions[horizontal->rank - 1]->coordinate;
    map.variables[ROLE_LAT] = horizontal->dimensions[0]->coordinate;
    if (horizontal->rank != 2 || !crs_is_projection(mapping_of(described)) ||
        map.variables[ROLE_LON] == NULL || !variable_is_numeric(map.variables[ROLE_LON]) ||
        map.variables[ROLE_LAT] == NULL || !variable_is_numeric(map.variables[ROLE_LAT])) {
        return EKMAN_OK;
    }
    struct projected_axes axes;
    TRY(read_map_axes(&map, &axes));
    return projection_record_mapping(grid, &axes);
}
