/* Finds CF grids that have coordinates for each cell, and HEALPix. */
#include <string.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/conventions.h"
#include "io/cf/grid_mapping.h"
#include "io/cf/nominal_axes.h"

/* Two sets of coordinates agree within 0.01 degrees, since some are rounded to two decimals. */
static const double SAME_PLACE = 0.01 / TRIG_DEGREES;

static bool share_dimensions(const struct variable *a, const struct variable *b)
{
    const struct horizontal of_a = finder_dimensions(a);
    return of_a.rank > 0 && of_a.rank == finder_dimensions(b).rank &&
           horizontal_count_in(&of_a, b) == of_a.rank;
}

/* Scores two names by the letters that they have in common at their start and at their end. */
static int name_similarity(const char *a, const char *b)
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

/* Chooses among the latitudes on the dimensions of `lon`. It prefers one that a variable lists
 * together with `lon`, then one that is labelled and named as plainly, and then the most similar
 * name. */
static const struct variable *matching_latitude(const struct variable *lon,
                                                const variable_list *lats)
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
        const int score = (listed ? 10000 : 0) +
                          1000 * (finder_evidence(lat) == finder_evidence(lon)) +
                          name_similarity(lon->path, lat->path);
        best = score > highest ? lat : best;
        highest = MAX(score, highest);
    }
    return best;
}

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
        on_same_dimensions += share_dimensions(lon, lons->items[i]);
    }
    for (size_t i = 0; i < lons->count && corner_lon == NULL && on_same_dimensions == 1; i++) {
        if (surrounds(lons->items[i], lon) && matching_latitude(lons->items[i], lats) != NULL) {
            grid->variables[ROLE_NODE_LON] = lons->items[i];
            grid->variables[ROLE_NODE_LAT] = matching_latitude(lons->items[i], lats);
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

/* How firmly the file says that a pair of variables are coordinates. */
enum {
    EVIDENCE_DECLARED = 4
};

static int evidence_for(const struct variable *lon, const struct variable *lat)
{
    return finder_is_declared(lon) && finder_is_declared(lat)
               ? EVIDENCE_DECLARED
               : MIN(finder_evidence(lon), finder_evidence(lat));
}

/* Whether a field with the `outer` dimensions lies on the `inner` ones, perhaps at several levels.
 */
static bool could_lie_on(const struct horizontal *outer, const struct horizontal *inner)
{
    return inner->rank > 0 && finder_lies_within(inner, outer) &&
           horizontal_includes(inner, outer->dimensions[outer->rank - 1]);
}

static bool has_better_pair(const struct finder *finder, const struct file_grid *grid)
{
    const struct variable *const *own = grid->variables;
    for (size_t i = 0; i < finder->lons.count; i++) {
        const struct variable *lon = finder->lons.items[i];
        const struct horizontal horizontal = finder_dimensions(lon);
        const struct variable *lat =
            lon != own[ROLE_LON] && could_lie_on(&grid->horizontal, &horizontal)
                ? matching_latitude(lon, &finder->lats)
                : NULL;
        if (lat != NULL && evidence_for(lon, lat) > evidence_for(own[ROLE_LON], own[ROLE_LAT])) {
            return true;
        }
    }
    return false;
}

/* Finds axes along the dimensions of a grid that claim to be its true longitudes and latitudes.
 * Where there are none, `axes` gets no variables. */
static ekman_status find_rival_axes(const struct finder *finder, const struct file_grid *grid,
                                    struct file_grid *axes)
{
    const struct variable *lon = NULL;
    const struct variable *lat = NULL;
    const struct variable *mapping = grid->variables[ROLE_MAPPING];
    *axes = (struct file_grid){0};
    for (int k = 0; k < grid->horizontal.rank; k++) {
        const struct variable *x = finder_axis(&finder->lons, grid->horizontal.dimensions[k]);
        const struct variable *y = finder_axis(&finder->lats, grid->horizontal.dimensions[k]);
        const bool is_x = x != NULL && (y == NULL || finder_is_axis(x));
        lon = is_x ? x : lon;
        lat = y != NULL && !is_x ? y : lat;
    }
    if (lon == NULL || lat == NULL ||
        (mapping != NULL && crs_is_projection(&mapping->attributes)) ||
        evidence_for(grid->variables[ROLE_LON], grid->variables[ROLE_LAT]) == EVIDENCE_DECLARED) {
        return EKMAN_OK;
    }
    enum axes_content content;
    TRY(nominal_axes_classify(lon, lat, &content));
    if (content == AXES_POSITIONS) {
        *axes = finder_grid_on_axes(lon, lat, file_grid_read_axes);
    }
    return EKMAN_OK;
}

/* A variable such as the latitude of a jet lies along the longitudes of a rectilinear grid. */
static bool is_profile(const struct finder *finder, const struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    const struct variable *lat = grid->variables[ROLE_LAT];
    const variable_list *others = finder_is_axis(lon) ? &finder->lats : &finder->lons;
    bool has_other_axis = false;
    for (size_t i = 0; i < others->count; i++) {
        has_other_axis |= finder_is_axis(others->items[i]);
    }
    return has_other_axis && (finder_is_axis(lon) || finder_is_axis(lat)) &&
           evidence_for(lon, lat) < EVIDENCE_DECLARED;
}

/* Positions that nothing declares to be coordinates are fields, if the cells have better ones. */
static ekman_status yield_to_rivals(const struct finder *finder, struct file_grid *grid)
{
    struct file_grid axes;
    TRY(find_rival_axes(finder, grid, &axes));
    grid->only_by_name = has_better_pair(finder, grid);
    if (axes.read != NULL) {
        grid->only_by_name |= MIN(finder_evidence(axes.variables[ROLE_LON]),
                                  finder_evidence(axes.variables[ROLE_LAT])) >=
                              evidence_for(grid->variables[ROLE_LON], grid->variables[ROLE_LAT]);
    }
    grid->secondary |= grid->only_by_name;
    return EKMAN_OK;
}

ekman_status cf_find_cells(struct finder *finder)
{
    for (size_t i = 0; i < finder->lons.count; i++) {
        const struct variable *lon = finder->lons.items[i];
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .horizontal = finder_dimensions(lon),
                                 .variables = {lon, matching_latitude(lon, &finder->lats)}};
        if (grid.variables[ROLE_LAT] != NULL && finder_is_new(finder, &grid) &&
            !is_profile(finder, &grid)) {
            find_corners(&finder->lons, &finder->lats, &grid);
            grid.variables[ROLE_MAPPING] = cf_mapping_on(finder->dataset, &grid.horizontal);
            TRY(yield_to_rivals(finder, &grid));
            TRY(put_latitude_first(&grid));
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}

/* Gives the `used` grid a caveat if a sample of its cells lie elsewhere on the `other`. */
static ekman_status compare_places(struct file_grid *used, const struct file_grid *other)
{
    enum {
        STEPS = 7
    };
    struct file_grid aligned = *other;
    const int64_t last = grid_shape_size(used->shape) - 1;
    bool differs = false;
    aligned.horizontal = used->horizontal;
    for (int step = 0; step <= STEPS && last >= 0 && !differs; step++) {
        double lon[2];
        double lat[2];
        const int64_t index = step == STEPS ? last : last / STEPS * step;
        TRY(file_grid_centre(used, index, &lon[0], &lat[0]));
        TRY(file_grid_centre(&aligned, index, &lon[1], &lat[1]));
        differs =
            mesh_is_position(lon[0], lat[0]) && mesh_is_position(lon[1], lat[1]) &&
            vector_distance(trig_point(lon[0], lat[0]), trig_point(lon[1], lat[1])) > SAME_PLACE;
    }
    if (!differs) {
        return EKMAN_OK;
    }
    const char *lon = other->variables[ROLE_LON]->path;
    return text_append(used->dataset->memory, &used->caveat,
                       "the cells are placed by %s and %s; %s and %s differ from those, and no "
                       "field names them as its coordinates; "
                       "if they are the true ones, give the grid as %s:%s",
                       used->variables[ROLE_LON]->path, used->variables[ROLE_LAT]->path, lon,
                       other->variables[ROLE_LAT]->path, used->dataset->path, lon);
}

ekman_status cf_compare_rivals(struct finder *finder)
{
    const file_grid_list *grids = finder->grids;
    for (size_t i = 0; i < grids->count; i++) {
        const struct file_grid *other = &grids->items[i];
        for (size_t k = 0; k < grids->count && other->only_by_name; k++) {
            struct file_grid *used = &grids->items[k];
            if (!used->only_by_name && used->caveat == NULL && used->variables[ROLE_LON] != NULL &&
                used->variables[ROLE_LAT] != NULL &&
                used->horizontal.rank == other->horizontal.rank &&
                finder_lies_within(&used->horizontal, &other->horizontal) &&
                (used->read == file_grid_read_axes ||
                 evidence_for(used->variables[ROLE_LON], used->variables[ROLE_LAT]) <
                     EVIDENCE_DECLARED)) {
                TRY(compare_places(used, other));
            }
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
