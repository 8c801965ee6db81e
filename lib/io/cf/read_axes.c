/* Reads the grids that the axes of a map and a grid mapping define. */
#include "grid/create/crs.h"
#include "grid/create/projected_grid.h"
#include "io/cf/file_grid_readers.h"
#include "io/cf/grid_mapping.h"

static ekman_status read_map_axes(const struct file_grid *described, const attribute_list *mapping,
                                  struct projected_axes *axes)
{
    *axes = (struct projected_axes){.x_units = file_grid_units(described, ROLE_LON),
                                    .y_units = file_grid_units(described, ROLE_LAT),
                                    .mapping = mapping};
    TRY(file_grid_read_axis(described, ROLE_LON, &axes->x));
    return file_grid_read_axis(described, ROLE_LAT, &axes->y);
}

ekman_status file_grid_read_projected(const struct file_grid *described, struct arena *owner,
                                      ekman_grid **grid)
{
    struct projected_axes axes;
    const attribute_list mapping = cf_mapping_attributes(described);
    TRY(read_map_axes(described, &mapping, &axes));
    axes.crs = described->crs;
    axes.region = described->region;
    return projected_grid_create(described->dataset->runtime, owner, axes, grid);
}

ekman_status file_grid_remember_mapping(const struct file_grid *described, ekman_grid *grid)
{
    const struct horizontal *horizontal = &described->horizontal;
    struct file_grid map = {.dataset = described->dataset, .on_map = true};
    map.variables[ROLE_LON] = horizontal->dimensions[horizontal->rank - 1]->coordinate;
    map.variables[ROLE_LAT] = horizontal->dimensions[0]->coordinate;
    const struct variable *mapping = described->variables[ROLE_MAPPING];
    if (horizontal->rank != 2 || mapping == NULL || !crs_is_projection(&mapping->attributes) ||
        map.variables[ROLE_LON] == NULL || !variable_is_numeric(map.variables[ROLE_LON]) ||
        map.variables[ROLE_LAT] == NULL || !variable_is_numeric(map.variables[ROLE_LAT])) {
        return EKMAN_OK;
    }
    struct projected_axes axes;
    TRY(read_map_axes(&map, &mapping->attributes, &axes));
    return projected_grid_record_mapping(grid, axes);
}
