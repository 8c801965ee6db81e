/* Finds the grids that a CF grid mapping and the axes of a map define. */
#include "io/cf/convention_projected.h"

#include <ctype.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/conventions.h"

const struct variable *cf_mapping_on(const struct dataset *dataset,
                                     const struct horizontal *horizontal)
{
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (horizontal_count_in(horizontal, variable) == horizontal->rank &&
            variable_named_in(variable, "grid_mapping") != NULL) {
            return variable_named_in(variable, "grid_mapping");
        }
    }
    return NULL;
}

bool cf_is_map_axis(const struct dimension *dimension, char letter)
{
    const struct variable *axis = dimension->coordinate;
    const char *attribute = variable_text(axis, "axis");
    const char *standard_names =
        letter == 'x' ? "projection_x_coordinate projection_x_angular_coordinate grid_longitude"
                      : "projection_y_coordinate projection_y_angular_coordinate grid_latitude";
    return axis != NULL &&
           (text_is_one_of(variable_text(axis, "standard_name"), standard_names) ||
            (attribute != NULL && tolower((unsigned char)attribute[0]) == letter) ||
            text_is_one_of(axis->name, letter == 'x' ? "x xc rlon easting" : "y yc rlat northing"));
}

ekman_status cf_find_projected(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        const struct variable *x = NULL;
        const struct variable *y = NULL;
        for (int k = 0; k < variable->rank; k++) {
            x = cf_is_map_axis(variable->dimensions[k], 'x') ? variable->dimensions[k]->coordinate
                                                             : x;
            y = cf_is_map_axis(variable->dimensions[k], 'y') ? variable->dimensions[k]->coordinate
                                                             : y;
        }
        if (x == NULL || y == NULL || x == y) {
            continue;
        }

        /* Without a mapping, axes count as projected only if they are lengths or are rotated. */
        struct file_grid grid = cf_grid_on_axes(x, y, file_grid_read_projected);
        const struct variable *mapping = grid.variables[ROLE_MAPPING] =
            cf_mapping_on(finder->dataset, &grid.horizontal);
        const bool in_degrees = finder_coordinate(x) == COORDINATE_LON;
        grid.on_map =
            mapping != NULL
                ? crs_is_projection(&mapping->attributes) &&
                      (!in_degrees || crs_is_rotated_pole(&mapping->attributes))
                : text_is_one_of(variable_text(x, "units"), "m km metre metres meter meters") ||
                      text_is_one_of(variable_text(x, "standard_name"), "grid_longitude");
        if (grid.on_map) {
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}
