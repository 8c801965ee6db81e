/* Finds CF grids that have coordinates for each cell, and HEALPix. */
#include "base/text.h"
#include "io/cf/conventions.h"
#include "io/cf/grid_mapping.h"
#include "io/cf/rivals.h"
#include "io/read/gathering.h"

/* Whether `nodes` has one more row and one more column than `centres`. */
static bool surrounds(const struct variable *nodes, const struct variable *centres)
{
    const struct horizontal inner = finder_dimensions(centres);
    return finder_surrounds(nodes, horizontal_shape(&inner));
}

static void find_corners(const variable_list *lons, const variable_list *lats,
                         struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    const struct variable *corner_lon = finder_bounds(lon);
    const struct variable *corner_lat = finder_bounds(grid->variables[ROLE_LAT]);
    if (corner_lon != NULL && corner_lat != NULL) {
        const enum coordinate_role role =
            surrounds(corner_lon, lon) ? ROLE_NODE_LON : ROLE_CORNER_LON;
        grid->variables[role] = corner_lon;
        grid->variables[role + 1] = corner_lat;
    }

    int on_same_dimensions = 0;
    for (size_t i = 0; i < lons->count; i++) {
        grid->secondary |= surrounds(lon, lons->items[i]);
        on_same_dimensions += finder_share_dimensions(lon, lons->items[i]);
    }
    for (size_t i = 0; i < lons->count && corner_lon == NULL && on_same_dimensions == 1; i++) {
        if (surrounds(lons->items[i], lon) &&
            finder_matching_latitude(lons->items[i], lats) != NULL) {
            grid->variables[ROLE_NODE_LON] = lons->items[i];
            grid->variables[ROLE_NODE_LAT] = finder_matching_latitude(lons->items[i], lats);
        }
    }
}

/* A grid that is stored as (x, y) is read as (y, x), so that its rows run along x, as vectors
 * assume, and a rectilinear one is recognised. */
static ekman_status put_latitude_first(struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    const struct variable *lat = grid->variables[ROLE_LAT];
    if (lon->rank != 2 || grid->horizontal.rank != 2 ||
        !grid_shape_is_structured(horizontal_shape(&grid->horizontal))) {
        return EKMAN_OK;
    }
    double lons[2];
    double lats[2];
    const int64_t length = lon->dimensions[1]->length;
    for (int end = 0; end < 2; end++) {
        const struct run cell = {end * (length - 1), 1, 0};
        TRY(reader_read_cells(lon, &grid->horizontal, cell, &lons[end]));
        if (lat->rank == 2) {
            TRY(reader_read_cells(lat, &grid->horizontal, cell, &lats[end]));
        }
    }
    const bool along_meridian = lat->rank == 2 && lons[0] == lons[1] && lats[0] != lats[1] &&
                                mesh_is_position(lons[0], lats[0]) &&
                                mesh_is_position(lons[1], lats[1]);
    const bool named_x_y =
        (cf_is_map_axis(lon->dimensions[0], 'x') && cf_is_map_axis(lon->dimensions[1], 'y')) ||
        (text_is_one_of(lon->dimensions[0]->name, "x rlon") &&
         text_is_one_of(lon->dimensions[1]->name, "y rlat"));
    if ((along_meridian || named_x_y) && grid->variables[ROLE_NODE_LON] == NULL) {
        grid->horizontal = (struct horizontal){2, {lon->dimensions[1], lon->dimensions[0]}};
    }
    return EKMAN_OK;
}

ekman_status cf_find_cells(struct finder *finder)
{
    for (size_t i = 0; i < finder->lons.count; i++) {
        const struct variable *lon = finder->lons.items[i];
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .horizontal = finder_dimensions(lon),
                                 .variables = {lon, finder_matching_latitude(lon, &finder->lats)}};
        if (grid.variables[ROLE_LAT] != NULL && finder_is_new(finder, &grid) &&
            !rivals_is_profile(finder, &grid)) {
            find_corners(&finder->lons, &finder->lats, &grid);
            grid.variables[ROLE_MAPPING] = cf_mapping_on(finder->dataset, &grid.horizontal);
            TRY(rivals_yield(finder, &grid));
            TRY(put_latitude_first(&grid));
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}

static const struct variable *as_stored(const struct variable *variable)
{
    return variable != NULL && variable->gathering != NULL ? &variable->gathering->stored : NULL;
}

/* Gathered points that have coordinates of their own are also a grid, for files that have only the
 * dimension of the list. */
ekman_status cf_find_gathered(struct finder *finder)
{
    const struct dataset *dataset = finder->dataset;
    const struct variable *found[COORDINATE_LAT + 1] = {NULL};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (variable->gathering != NULL && as_stored(variable)->rank == 1 &&
            finder_coordinate(variable) != COORDINATE_NONE) {
            const struct variable **best = &found[finder_coordinate(variable)];
            *best = *best == NULL || finder_evidence(variable) > finder_evidence(*best) ? variable
                                                                                        : *best;
        }
    }
    const struct variable *lon = found[COORDINATE_LON];
    const struct variable *lat = found[COORDINATE_LAT];
    if (lon == NULL || lat == NULL || lon->gathering->list != lat->gathering->list) {
        return EKMAN_OK;
    }
    return finder_add(finder, (struct file_grid){.read = file_grid_read_cells,
                                                 .variables = {as_stored(lon), as_stored(lat),
                                                               as_stored(finder_bounds(lon)),
                                                               as_stored(finder_bounds(lat))},
                                                 .secondary = true});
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
        grid.variables[ROLE_MAPPING] = mapping;
        grid.variables[ROLE_COUNTS] = cells->coordinate;
        for (int n = 0; variable_listed(variable, "coordinates", n) != NULL; n++) {
            const struct variable *listed = variable_listed(variable, "coordinates", n);
            if (text_is_one_of(variable_text(listed, "standard_name"), "healpix_index")) {
                grid.variables[ROLE_COUNTS] = listed;
            }
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}
