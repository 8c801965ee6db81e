/* CF: coordinates for each cell, a grid mapping, or two axes. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/conventions.h"

typedef LIST(const struct variable *) variable_list;

/* The longitudes or the latitudes of a file, without their bounds. */
static ekman_status list_coordinates(const struct dataset *dataset, enum coordinate kind,
                                     variable_list *list)
{
    variable_list all = {0};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        if (finder_coordinate(&dataset->variables.items[i]) == kind) {
            TRY(LIST_ADD(dataset->memory, all, &dataset->variables.items[i]));
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        bool is_bounds = false;
        for (size_t k = 0; k < all.count; k++) {
            is_bounds |= finder_bounds(all.items[k]) == all.items[i];
        }
        if (!is_bounds) {
            TRY(LIST_ADD(dataset->memory, *list, all.items[i]));
        }
    }
    return EKMAN_OK;
}

static bool share_dimensions(const struct variable *a, const struct variable *b)
{
    const struct horizontal of_a = finder_dimensions(a);
    return of_a.rank > 0 && of_a.rank == finder_dimensions(b).rank &&
           horizontal_count_in(&of_a, b) == of_a.rank;
}

/* The letters that two names share at their start and at their end. */
static int equivalence(const char *a, const char *b)
{
    const size_t length = MIN(strlen(a), strlen(b));
    size_t start = 0;
    size_t end = 0;
    while (start < length && a[start] == b[start]) {
        start++;
    }
    while (start + end < length && a[strlen(a) - 1 - end] == b[strlen(b) - 1 - end]) {
        end++;
    }
    return 2 * (int)(start + end) + (strlen(a) == strlen(b));
}

/* Of the latitudes on the same dimensions: one that is listed with it, or else is named most like
 * it. */
static const struct variable *partner_of(const struct variable *lon, const variable_list *lats)
{
    const struct dataset *dataset = lon->dataset;
    const struct variable *best = NULL;
    int highest = -1;
    for (size_t k = 0; k < lats->count; k++) {
        const struct variable *lat = lats->items[k];
        if (!share_dimensions(lon, lat)) {
            continue;
        }
        bool listed = false;
        for (size_t i = 0; i < dataset->variables.count && lats->count > 1 && !listed; i++) {
            listed = variable_lists(&dataset->variables.items[i], "coordinates", lon) &&
                     variable_lists(&dataset->variables.items[i], "coordinates", lat);
        }
        const int score = (listed ? 10000 : 0) + equivalence(lon->path, lat->path);
        best = score > highest ? lat : best;
        highest = MAX(score, highest);
    }
    return best;
}

/* Whether `nodes` has one more row and one more column than `centres`. */
static bool surrounds(const struct variable *nodes, const struct variable *centres)
{
    const struct horizontal outer = finder_dimensions(nodes);
    const struct horizontal inner = finder_dimensions(centres);
    bool fits = inner.rank > 1 && outer.rank == inner.rank;
    for (int k = 0; k < inner.rank && fits; k++) {
        fits = outer.dimensions[k]->length == inner.dimensions[k]->length + (k >= inner.rank - 2);
    }
    return fits;
}

static void find_corners(const variable_list *lons, const variable_list *lats,
                         struct file_grid *grid)
{
    const struct variable *lon = grid->parts[ROLE_LON];
    const struct variable *corner_lon = finder_bounds(lon);
    const struct variable *corner_lat = finder_bounds(grid->parts[ROLE_LAT]);
    if (corner_lon != NULL && corner_lat != NULL) {
        const enum coordinate_role part =
            surrounds(corner_lon, lon) ? ROLE_NODE_LON : ROLE_CORNER_LON;
        grid->parts[part] = corner_lon;
        grid->parts[part + 1] = corner_lat;
    }

    int namesakes = 0;
    for (size_t i = 0; i < lons->count; i++) {
        grid->secondary |= surrounds(lon, lons->items[i]);
        namesakes += share_dimensions(lon, lons->items[i]);
    }
    for (size_t i = 0; i < lons->count && corner_lon == NULL && namesakes == 1; i++) {
        if (surrounds(lons->items[i], lon) && partner_of(lons->items[i], lats) != NULL) {
            grid->parts[ROLE_NODE_LON] = lons->items[i];
            grid->parts[ROLE_NODE_LAT] = partner_of(lons->items[i], lats);
        }
    }
}

/* The grid mapping that the variables on some dimensions name. */
static const struct variable *mapping_on(const struct dataset *dataset,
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

/* Whether a dimension is the x axis of a map or, with `letter` 'y', its y axis. */
static bool is_map_axis(const struct dimension *dimension, char letter)
{
    const struct variable *axis = dimension->coordinate;
    const char *attribute = variable_text(axis, "axis");
    const bool is_x = letter == 'x';
    return axis != NULL &&
           (text_is_one_of(
                variable_text(axis, "standard_name"),
                is_x ? "projection_x_coordinate projection_x_angular_coordinate grid_longitude"
                     : "projection_y_coordinate projection_y_angular_coordinate grid_latitude") ||
            (attribute != NULL && tolower((unsigned char)attribute[0]) == letter) ||
            text_is_one_of(axis->name, is_x ? "x xc rlon easting" : "y yc rlat northing"));
}

/* A grid that is stored as (x, y) is read as (y, x), so that its rows run along x, as vectors
 * assume, and a rectilinear one is recognised. */
static ekman_status put_latitude_first(struct file_grid *grid)
{
    const struct variable *lon = grid->parts[ROLE_LON];
    if (lon->rank != 2 || grid->horizontal.rank != 2 ||
        !grid_shape_is_structured(
            (struct grid_shape){2, {lon->dimensions[0]->length, lon->dimensions[1]->length}})) {
        return EKMAN_OK;
    }
    double lons[2];
    double lats[2];
    const int64_t length = lon->dimensions[1]->length;
    for (int end = 0; end < 2; end++) {
        const struct run cell = {end * (length - 1), 1, 0};
        TRY(reader_read_cells(lon, &grid->horizontal, cell, &lons[end]));
        if (grid->parts[ROLE_LAT]->rank == 2) {
            TRY(reader_read_cells(grid->parts[ROLE_LAT], &grid->horizontal, cell, &lats[end]));
        }
    }
    const bool along_meridian = grid->parts[ROLE_LAT]->rank == 2 && lons[0] == lons[1] &&
                                lats[0] != lats[1] && mesh_is_position(lons[0], lats[0]) &&
                                mesh_is_position(lons[1], lats[1]);
    const bool named_so =
        (is_map_axis(lon->dimensions[0], 'x') && is_map_axis(lon->dimensions[1], 'y')) ||
        (text_is_one_of(lon->dimensions[0]->name, "x rlon") &&
         text_is_one_of(lon->dimensions[1]->name, "y rlat"));
    if ((along_meridian || named_so) && grid->parts[ROLE_NODE_LON] == NULL) {
        grid->horizontal = (struct horizontal){2, {lon->dimensions[1], lon->dimensions[0]}};
    }
    return EKMAN_OK;
}

ekman_status cf_find_cells(struct finder *finder)
{
    variable_list lons = {0};
    variable_list lats = {0};
    TRY(list_coordinates(finder->dataset, COORDINATE_LON, &lons));
    TRY(list_coordinates(finder->dataset, COORDINATE_LAT, &lats));
    for (size_t i = 0; i < lons.count; i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .horizontal = finder_dimensions(lons.items[i]),
                                 .parts = {lons.items[i], partner_of(lons.items[i], &lats)}};
        if (grid.parts[ROLE_LAT] != NULL) {
            find_corners(&lons, &lats, &grid);
            grid.parts[ROLE_MAPPING] = mapping_on(finder->dataset, &grid.horizontal);
            TRY(put_latitude_first(&grid));
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}

ekman_status cf_find_healpix(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        const struct variable *mapping = variable_named_in(variable, "grid_mapping");
        if (variable->rank == 0 ||
            !text_is_one_of(variable_text(mapping, "grid_mapping_name"), "healpix")) {
            continue;
        }

        /* The cells are the dimension of the right length or, in a part of the grid, the last. */
        const double level = attributes_number(&mapping->attributes, "refinement_level", 0);
        const double nside = attributes_number(&mapping->attributes, "healpix_nside", exp2(level));
        const struct dimension *cells = variable->dimensions[variable->rank - 1];
        for (int k = 0; k < variable->rank; k++) {
            const struct dimension *dimension = variable->dimensions[k];
            cells = (double)dimension->length == 12 * nside * nside && !dimension_is_time(dimension)
                        ? dimension
                        : cells;
        }
        struct file_grid grid = {.read = file_grid_read_healpix, .horizontal = {1, {cells}}};
        grid.parts[ROLE_MAPPING] = mapping;
        grid.parts[ROLE_COUNTS] = cells->coordinate;
        for (int n = 0; variable_listed(variable, "coordinates", n) != NULL; n++) {
            const struct variable *listed = variable_listed(variable, "coordinates", n);
            if (text_is_one_of(variable_text(listed, "standard_name"), "healpix_index")) {
                grid.parts[ROLE_COUNTS] = listed;
            }
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

static struct file_grid on_axes(const struct variable *x, const struct variable *y,
                                file_grid_reader *read)
{
    return (struct file_grid){.read = read,
                              .horizontal = {2, {y->dimensions[0], x->dimensions[0]}},
                              .parts = {x, y, finder_bounds(x), finder_bounds(y)}};
}

ekman_status cf_find_projected(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        const struct variable *x = NULL;
        const struct variable *y = NULL;
        for (int k = 0; k < variable->rank; k++) {
            x = is_map_axis(variable->dimensions[k], 'x') ? variable->dimensions[k]->coordinate : x;
            y = is_map_axis(variable->dimensions[k], 'y') ? variable->dimensions[k]->coordinate : y;
        }
        if (x == NULL || y == NULL || x == y) {
            continue;
        }

        /* Without a mapping, only axes that are plainly lengths or rotated are taken for a map's.
         */
        struct file_grid grid = on_axes(x, y, file_grid_read_projected);
        const struct variable *mapping = grid.parts[ROLE_MAPPING] =
            mapping_on(finder->dataset, &grid.horizontal);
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

/* As CDO writes a reduced Gaussian grid: the latitudes, and how many cells each has. */
ekman_status cf_find_reduced(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        const struct variable *counts = variable_named_in(variable, "CDI_grid_reduced_points");
        if (counts != NULL && counts->rank == 1 && variable->rank > 0) {
            struct file_grid grid = {.read = file_grid_read_reduced,
                                     .horizontal = {1, {variable->dimensions[variable->rank - 1]}}};
            grid.parts[ROLE_COUNTS] = counts;
            grid.parts[ROLE_LAT] = counts->dimensions[0]->coordinate;
            grid.parts[ROLE_CORNER_LAT] = finder_bounds(grid.parts[ROLE_LAT]);
            if (grid.parts[ROLE_LAT] != NULL) {
                TRY(finder_add(finder, grid));
            }
        }
    }
    return EKMAN_OK;
}

static bool is_used(const struct dataset *dataset, const struct horizontal *horizontal)
{
    for (size_t i = 0; i < dataset->variables.count; i++) {
        if (horizontal_count_in(horizontal, &dataset->variables.items[i]) == horizontal->rank) {
            return true;
        }
    }
    return false;
}

ekman_status cf_find_axes(struct finder *finder)
{
    variable_list lons = {0};
    variable_list lats = {0};
    TRY(list_coordinates(finder->dataset, COORDINATE_LON, &lons));
    TRY(list_coordinates(finder->dataset, COORDINATE_LAT, &lats));
    for (size_t pair = 0; pair < lons.count * lats.count; pair++) {
        const struct variable *lon = lons.items[pair / lats.count];
        const struct variable *lat = lats.items[pair % lats.count];
        if (lon->rank != 1 || lat->rank != 1 || lon->dimensions[0] == lat->dimensions[0]) {
            continue;
        }
        struct file_grid grid = on_axes(lon, lat, file_grid_read_axes);
        grid.parts[ROLE_MAPPING] = mapping_on(finder->dataset, &grid.horizontal);
        if (lons.count * lats.count == 1 || is_used(finder->dataset, &grid.horizontal)) {
            /* The grid of a file is that of its outermost group, if that has one. */
            grid.secondary =
                finder->grids->count > 0 && lon->group == lat->group && lon->group->parent != NULL;
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}
