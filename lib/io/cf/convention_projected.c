/* Finds the grids that a CF grid mapping and the axes of a map define. */
#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/conventions.h"
#include "io/cf/grid_mapping.h"

/* Tools such as xarray lose the attribute grid_mapping, and keep the variable that it named. */
static const struct variable *sole_mapping(const struct dataset *dataset)
{
    const struct variable *found = NULL;
    int count = 0;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (variable->rank == 0 && (crs_is_projection(&variable->attributes) ||
                                    crs_definition(&variable->attributes, 0) != NULL)) {
            found = variable;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* Whether an axis is declared to hold true longitudes. Writers also give degrees_east to rotated
 * ones, so about a rotated pole those units count only for an axis that is not marked as a map's.
 */
static bool holds_true_longitudes(const struct variable *x, const attribute_list *mapping)
{
    if (finder_coordinate(x) != COORDINATE_LON || !crs_is_rotated_pole(mapping)) {
        return finder_coordinate(x) == COORDINATE_LON;
    }
    if (text_is_one_of(variable_text(x, "standard_name"), "longitude")) {
        return !text_is_one_of(x->name, "rlon x"); /* rioxarray labels a rotated x so */
    }
    const char *units = variable_text(x, "units");
    const bool is_plain = crs_has_no_units(units) || crs_is_radians(units) ||
                          text_is_one_of(units, "deg degree degrees");
    return !is_plain && !cf_is_map_axis(x->dimensions[0], 'x');
}

static bool has_longitudes_along(const struct finder *finder, const struct variable *axis)
{
    for (size_t i = 0; i < finder->lons.count; i++) {
        const struct variable *lon = finder->lons.items[i];
        if (lon != axis && variable_position(lon, axis->dimensions[0]) >= 0) {
            return true;
        }
    }
    return false;
}

/* Whether two axes that nothing marks as x or y could be those of one map. */
static bool look_alike(const struct finder *finder, const struct dimension *x,
                       const struct dimension *y)
{
    if (x->coordinate == NULL || y->coordinate == NULL || dimension_is_time(x) ||
        dimension_is_time(y) || has_longitudes_along(finder, x->coordinate) ||
        variable_text(y->coordinate, "positive") != NULL) {
        return false;
    }
    const struct crs_unit of_x = crs_parse_units(variable_text(x->coordinate, "units"));
    const struct crs_unit of_y = crs_parse_units(variable_text(y->coordinate, "units"));
    return of_x.metres == of_y.metres && of_x.radians == of_y.radians;
}

/* Finds a variable's x and y. One that names a projection lies on it, whatever its axes are called,
 * and then they are those named like a longitude and a latitude, or else its last two. */
static bool find_axes(const struct finder *finder, const struct variable *variable,
                      const struct variable **x, const struct variable **y)
{
    const struct variable *mapping = cf_mapping_of(variable);
    const bool names_map = mapping != NULL && crs_is_projection(&mapping->attributes);
    *x = *y = NULL;
    for (int k = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        const enum coordinate kind =
            names_map ? finder_coordinate(dimension->coordinate) : COORDINATE_NONE;
        *x = cf_is_map_axis(dimension, 'x') || kind == COORDINATE_LON ? dimension->coordinate : *x;
        *y = cf_is_map_axis(dimension, 'y') || kind == COORDINATE_LAT ? dimension->coordinate : *y;
    }

    const struct dimension *const *end = variable->dimensions + variable->rank;
    if (*x == NULL && *y == NULL && names_map && variable->rank > 1 &&
        look_alike(finder, end[-1], end[-2])) {
        *x = end[-1]->coordinate;
        *y = end[-2]->coordinate;
    }
    return *x != NULL && *y != NULL && *x != *y;
}

/* Without a mapping, axes are on a map if they are lengths or are rotated. So are those without
 * units, for --crs to place, if the file has no other coordinates and they do not count the cells.
 */
static ekman_status suggests_map(const struct finder *finder, const struct variable *x,
                                 bool *on_map)
{
    const char *units = variable_text(x, "units");
    *on_map = crs_parse_units(units).metres > 0 ||
              text_is_one_of(variable_text(x, "standard_name"), "grid_longitude");
    if (*on_map || !crs_has_no_units(units) || finder->lons.count > 0 || finder->earlier > 0 ||
        !variable_is_numeric(x) || x->dimensions[0]->length < 2) {
        return EKMAN_OK;
    }
    double first[2];
    TRY(reader_read_range(x, (struct run){0, 2, 0}, first));
    *on_map = !((first[0] == 0 || first[0] == 1) && first[1] == first[0] + 1);
    return EKMAN_OK;
}

ekman_status cf_find_projected(struct finder *finder)
{
    const struct dataset *dataset = finder->dataset;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *x;
        const struct variable *y;
        if (!find_axes(finder, &dataset->variables.items[i], &x, &y)) {
            continue;
        }

        struct file_grid grid = finder_grid_on_axes(x, y, file_grid_read_projected);
        const struct variable *mapping = cf_mapping_on(dataset, &grid.horizontal);
        const bool is_unplaced =
            finder_coordinate(x) != COORDINATE_LON && !has_longitudes_along(finder, x);
        mapping = mapping == NULL && is_unplaced ? sole_mapping(dataset) : mapping;
        grid.variables[ROLE_MAPPING] = mapping;
        if (mapping == NULL) {
            TRY(suggests_map(finder, x, &grid.on_map));
        } else if (crs_is_projection(&mapping->attributes)) {
            grid.on_map = !holds_true_longitudes(x, &mapping->attributes);
        } else {
            /* A whole definition may also say that x and y are longitudes and latitudes. */
            grid.on_map = is_unplaced && crs_definition(&mapping->attributes, 0) != NULL;
        }
        if (grid.on_map) {
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}
