/* Recognises coordinates and their bounds, and keeps the list of a file's grids. */
#include "io/cf/finder.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "grid/create/crs.h"

static ekman_status leave_out_bounds(const variable_list *all, variable_list *kept)
{
    for (size_t i = 0; i < all->count; i++) {
        bool is_bounds = false;
        for (size_t k = 0; k < all->count; k++) {
            is_bounds |= finder_bounds(all->items[k]) == all->items[i];
        }
        if (!is_bounds) {
            TRY(LIST_ADD(all->items[i]->dataset->memory, *kept, all->items[i]));
        }
    }
    return EKMAN_OK;
}
static bool lies_within(const struct horizontal *inner, const struct horizontal *outer)
{
    bool within = true;
    for (int k = 0; k < inner->rank; k++) {
        within &= horizontal_includes(outer, inner->dimensions[k]);
    }
    return within;
}

ekman_status finder_add(struct finder *finder, struct file_grid grid)
{
    const struct variable *lon = grid.variables[ROLE_LON];
    if (grid.horizontal.rank == 0 && lon != NULL && grid.variables[ROLE_LAT] != NULL) {
        grid.horizontal = finder_dimensions(lon);
    }
    bool is_new = grid.horizontal.rank > 0;
    for (size_t i = 0; i < finder->grids->count; i++) {
        const struct file_grid *other = &finder->grids->items[i];
        is_new &= !lies_within(&grid.horizontal, &other->horizontal) ||
                  (i >= finder->earlier && other->variables[ROLE_LON] != lon);
        is_new &= lon == NULL || other->variables[ROLE_CORNER_LON] != lon;
    }
    if (!is_new) {
        return EKMAN_OK;
    }

    grid.dataset = finder->dataset;
    grid.convention = finder->convention;
    grid.name = grid.name != NULL ? grid.name
                : lon != NULL     ? lon->path
                                  : grid.horizontal.dimensions[0]->name;
    grid.shape = grid.shape.rank > 0 ? grid.shape : horizontal_shape(&grid.horizontal);
    return LIST_ADD(finder->dataset->memory, *finder->grids, grid);
}

const struct variable *finder_variable(const struct finder *finder, const char *first,
                                       const char *second)
{
    char name[1024];
    (void)snprintf(name, sizeof name, "%s%s", first, second);
    return dataset_variable(finder->dataset, NULL, name);
}

struct horizontal finder_dimensions(const struct variable *variable)
{
    struct horizontal horizontal = {0};
    for (int k = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        if (dimension_is_time(dimension) || (dimension->unlimited && variable->rank > 2)) {
            continue;
        }
        if (horizontal.rank == GRID_MAX_DIMENSIONS || horizontal_includes(&horizontal, dimension)) {
            return (struct horizontal){0};
        }
        horizontal.dimensions[horizontal.rank++] = dimension;
    }
    return horizontal;
}

bool finder_surrounds(const struct variable *nodes, struct grid_shape cells)
{
    const struct horizontal outer = finder_dimensions(nodes);
    bool fits = cells.rank > 1 && outer.rank == cells.rank;
    for (int k = 0; k < cells.rank && fits; k++) {
        fits = outer.dimensions[k]->length == cells.lengths[k] + (k >= cells.rank - 2);
    }
    return fits;
}

enum coordinate finder_coordinate(const struct variable *variable)
{
    static const char *const UNITS[2][3] = {{"degree*[ _]e", "degree*east", "degree*longitude"},
                                            {"degree*[ _]n", "degree*north", "degree*latitude"}};
    static const char *const NAMES[2][8] = {
        {"lon", "long", "longitude", "lons", "*_lon", "lon_*", "longitude_*", "*_longitude"},
        {"lat", "lati", "latitude", "lats", "*_lat", "lat_*", "latitude_*", "*_latitude"}};
    const char *units = variable_text(variable, "units");
    const char *standard_name = variable_text(variable, "standard_name");
    if (variable == NULL || !variable_is_numeric(variable) ||
        text_is_one_of(standard_name, "grid_longitude grid_latitude projection_x_coordinate "
                                      "projection_y_coordinate")) {
        return COORDINATE_NONE;
    }

    const bool is_angle = units == NULL || units[0] == '\0' ||
                          text_is_one_of(units, "degree degrees deg") || crs_is_radians(units);
    for (int which = 0; which < 2; which++) {
        if (text_matches_any(units, UNITS[which], COUNT_OF(UNITS[0]), FNM_CASEFOLD) ||
            text_is_one_of(units, which == 0 ? "degreeE degreesE" : "degreeN degreesN") ||
            text_is_one_of(standard_name, which == 0 ? "longitude" : "latitude") ||
            (is_angle &&
             text_matches_any(variable->name, NAMES[which], COUNT_OF(NAMES[0]), FNM_CASEFOLD))) {
            return which == 0 ? COORDINATE_LON : COORDINATE_LAT;
        }
    }
    return COORDINATE_NONE;
}

const struct variable *finder_bounds(const struct variable *coordinate)
{
    /* Tools that subset a file often lose the attribute and keep the variable. */
    static const char *const AFFIXES[][2] = {
        {"", "_bnds"}, {"", "_bounds"}, {"", "_vertices"}, {"bounds_", ""}, {"vertices_", ""}};
    const struct variable *bounds = variable_named_in(coordinate, "bounds");
    bounds = bounds != NULL ? bounds : variable_named_in(coordinate, "edges");
    for (size_t i = 0; coordinate != NULL && bounds == NULL && i < COUNT_OF(AFFIXES); i++) {
        char name[1024];
        (void)snprintf(name, sizeof name, "%s%s%s", AFFIXES[i][0], coordinate->name, AFFIXES[i][1]);
        bounds = dataset_variable(coordinate->dataset, coordinate->group, name);
    }
    return bounds != coordinate ? bounds : NULL;
}

ekman_status finder_list_coordinates(struct finder *finder)
{
    const struct dataset *dataset = finder->dataset;
    variable_list all[COORDINATE_LAT + 1] = {0};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        const enum coordinate kind = finder_coordinate(variable);
        TRY(LIST_ADD(dataset->memory, all[kind], variable));
    }
    TRY(leave_out_bounds(&all[COORDINATE_LON], &finder->lons));
    return leave_out_bounds(&all[COORDINATE_LAT], &finder->lats);
}
