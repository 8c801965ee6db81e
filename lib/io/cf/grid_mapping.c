/* Finds the grid mapping that goes with a grid, and applies it to the grid's coordinates. */
#include "io/cf/grid_mapping.h"

#include <ctype.h>

#include "base/text.h"
#include "grid/create/projection.h"

const struct variable *cf_mapping_of(const struct variable *variable)
{
    const struct variable *listed;
    for (int n = 0; (listed = variable_listed(variable, "grid_mapping", n)) != NULL; n++) {
        if (crs_is_projection(&listed->attributes)) {
            return listed;
        }
    }
    return variable_named_in(variable, "grid_mapping");
}

const struct variable *cf_mapping_on(const struct dataset *dataset,
                                     const struct horizontal *horizontal)
{
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (horizontal_count_in(horizontal, variable) == horizontal->rank &&
            cf_mapping_of(variable) != NULL) {
            return cf_mapping_of(variable);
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

attribute_list cf_mapping_attributes(const struct file_grid *grid)
{
    if (grid->variables[ROLE_MAPPING] != NULL) {
        return grid->variables[ROLE_MAPPING]->attributes;
    }
    const struct dataset *dataset = grid->dataset;
    const struct attribute *definition = NULL;
    for (size_t i = 0; i < dataset->variables.count && definition == NULL; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (horizontal_count_in(&grid->horizontal, variable) == grid->horizontal.rank) {
            definition = crs_definition(&variable->attributes, 0);
        }
    }
    definition = definition != NULL ? definition : crs_definition(dataset_attributes(dataset), 0);
    return (attribute_list){.items = (struct attribute *)definition, .count = definition != NULL};
}

double cf_prime_meridian(const struct file_grid *described)
{
    const struct variable *mapping = described->variables[ROLE_MAPPING];
    if (!text_is_one_of(variable_text(mapping, "grid_mapping_name"), "latitude_longitude")) {
        return 0;
    }
    const double lon = attributes_number(&mapping->attributes, "longitude_of_prime_meridian", 0);
    return fabs(lon) <= 360 ? lon : 0;
}

ekman_status cf_note_unused_pole(const struct file_grid *described, ekman_grid *grid)
{
    const struct variable *mapping = described->variables[ROLE_MAPPING];
    if (mapping == NULL || !crs_is_rotated_pole(&mapping->attributes)) {
        return EKMAN_OK;
    }
    return text_append(grid->memory, &grid->summary,
                       "; the rotated pole is not applied, as the axes are declared to be true "
                       "longitudes and latitudes");
}

ekman_status cf_invert_projection(const struct file_grid *described, const char *units, double *lon,
                                  double *lat, int64_t count)
{
    struct arena *scratch;
    struct projection projection;
    const attribute_list mapping = cf_mapping_attributes(described);
    TRY(arena_create(described->dataset->runtime->scratch, &scratch));
    TRY(projection_create(scratch, &mapping, described->crs, units, &projection));
    projection_invert(&projection, lon, lat, count);
    arena_destroy(scratch);
    return EKMAN_OK;
}
