/* Weighs the evidence for pairs of coordinates against that for other pairs and for axes. */
#include "io/cf/rivals.h"

#include <fnmatch.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/file_grid_readers.h"
#include "io/cf/grid_mapping.h"
#include "io/cf/nominal_axes.h"

/* Two sets of coordinates agree within 0.01 degrees, since some are rounded to two decimals. */
static const double SAME_PLACE = 0.01 / TRIG_DEGREES;

/* Positions that lie a degree from where a map puts the cells are not another version of that map's
 * coordinates, as those for another shape of the Earth would be. */
static const double OTHER_PLACE = 1 / TRIG_DEGREES;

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

/* Models give these names to their coordinates, and to nothing else. */
static bool has_model_name(const struct variable *lon)
{
    static const char *const NAMES[] = {"nav_lon*", "geolon*", "[tux]lon", "[tu]long",
                                        "glam[tuvf]"};
    return text_matches_any(lon->name, NAMES, COUNT_OF(NAMES), FNM_CASEFOLD);
}

/* Whether a field with the `outer` dimensions lies on the `inner` ones, at one or more levels. */
static bool could_lie_on(const struct horizontal *outer, const struct horizontal *inner)
{
    return inner->rank > 0 && finder_lies_within(inner, outer) &&
           horizontal_includes(inner, outer->dimensions[outer->rank - 1]);
}

static bool has_better_pair(const struct finder *finder, const struct file_grid *grid)
{
    const struct variable *const *own = grid->variables;
    const int evidence = evidence_for(own[ROLE_LON], own[ROLE_LAT]);
    for (size_t i = 0; i < finder->lons.count && evidence < EVIDENCE_DECLARED; i++) {
        const struct variable *lon = finder->lons.items[i];
        const struct horizontal horizontal = finder_dimensions(lon);
        if (!could_lie_on(&grid->horizontal, &horizontal) || lon == own[ROLE_LON] ||
            evidence_for(lon, lon) <= evidence) {
            continue;
        }
        const struct variable *lat = finder_matching_latitude(lon, &finder->lats);
        if (lat != NULL && evidence_for(lon, lat) > evidence) {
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

bool rivals_is_profile(const struct finder *finder, const struct file_grid *grid)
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

static ekman_status find_centre(const struct file_grid *grid, int64_t index, double *lon,
                                double *lat)
{
    if (grid->read != file_grid_read_projected) {
        return file_grid_centre(grid, index, lon, lat);
    }
    const int64_t columns = grid->shape.lengths[1];
    TRY(reader_read_range(grid->variables[ROLE_LON], (struct run){index % columns, 1, 0}, lon));
    TRY(reader_read_range(grid->variables[ROLE_LAT], (struct run){index / columns, 1, 0}, lat));
    return cf_invert_projection(grid, file_grid_units(grid, ROLE_LON), lon, lat, 1);
}

/* Finds whether any of a sample of cells is more than `tolerance` radians from its place on the
 * `other` grid. A grid that cannot be read does not differ: whoever uses it reports the reason. */
static ekman_status compare_sample(const struct file_grid *grid, const struct file_grid *other,
                                   double tolerance, bool *differs)
{
    enum {
        STEPS = 7
    };
    struct file_grid aligned = *other;
    const int64_t last = grid_shape_size(grid->shape) - 1;
    ekman_status status = EKMAN_OK;
    aligned.horizontal = grid->horizontal;
    *differs = false;
    for (int step = 0; step <= STEPS && last >= 0 && !*differs && status == EKMAN_OK; step++) {
        double lon[2];
        double lat[2];
        const int64_t index = step == STEPS ? last : last / STEPS * step;
        status = find_centre(grid, index, &lon[0], &lat[0]);
        status = status == EKMAN_OK ? file_grid_centre(&aligned, index, &lon[1], &lat[1]) : status;
        *differs =
            status == EKMAN_OK && mesh_is_position(lon[0], lat[0]) &&
            mesh_is_position(lon[1], lat[1]) &&
            vector_distance(trig_point(lon[0], lat[0]), trig_point(lon[1], lat[1])) > tolerance;
    }
    if (status != EKMAN_ERROR_INPUT) {
        return status;
    }
    fault_clear(&grid->dataset->runtime->fault);
    return EKMAN_OK;
}

/* An undeclared pair without a usual name holds fields, if the map that the fields name puts the
 * cells elsewhere. */
static ekman_status yield_to_map(const struct finder *finder, struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    const struct variable *mapping = grid->variables[ROLE_MAPPING];
    if (mapping == NULL || !crs_is_projection(&mapping->attributes) || grid->horizontal.rank != 2 ||
        finder_has_plain_name(lon) || has_model_name(lon) ||
        evidence_for(lon, grid->variables[ROLE_LAT]) == EVIDENCE_DECLARED) {
        return EKMAN_OK;
    }
    const int x = cf_is_map_axis(grid->horizontal.dimensions[1], 'x');
    const struct dimension *columns = grid->horizontal.dimensions[x];
    const struct dimension *rows = grid->horizontal.dimensions[1 - x];
    if (!cf_is_map_axis(columns, 'x') || !cf_is_map_axis(rows, 'y')) {
        return EKMAN_OK;
    }

    struct file_grid map =
        finder_grid_on_axes(columns->coordinate, rows->coordinate, file_grid_read_projected);
    map.dataset = grid->dataset = finder->dataset;
    map.shape = horizontal_shape(&map.horizontal);
    map.variables[ROLE_MAPPING] = mapping;
    bool differs;
    TRY(compare_sample(&map, grid, OTHER_PLACE, &differs));
    grid->only_by_name |= differs;
    return EKMAN_OK;
}

ekman_status rivals_yield(const struct finder *finder, struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    struct file_grid axes;
    TRY(find_rival_axes(finder, grid, &axes));
    grid->only_by_name = has_better_pair(finder, grid);
    if (axes.read != NULL) {
        grid->only_by_name |= MIN(finder_evidence(axes.variables[ROLE_LON]),
                                  finder_evidence(axes.variables[ROLE_LAT])) >=
                              evidence_for(lon, grid->variables[ROLE_LAT]) + has_model_name(lon);
    }
    TRY(yield_to_map(finder, grid));
    grid->secondary |= grid->only_by_name;
    return EKMAN_OK;
}

/* Gives the `used` grid a caveat if a sample of its cells lie elsewhere on the `other`. */
static ekman_status compare_places(struct file_grid *used, const struct file_grid *other)
{
    bool differs;
    TRY(compare_sample(used, other, SAME_PLACE, &differs));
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

ekman_status rivals_compare(struct finder *finder)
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
                (used->read == file_grid_read_axes || used->read == file_grid_read_projected ||
                 evidence_for(used->variables[ROLE_LON], used->variables[ROLE_LAT]) <
                     EVIDENCE_DECLARED)) {
                TRY(compare_places(used, other));
            }
        }
    }
    return EKMAN_OK;
}
