/* The table of conventions, and choosing among the grids that they find. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "ncio/conventions.h"

/* The more particular come first. */
static const struct {
    const char *name;
    finder_function *find;
} CONVENTIONS[] = {
    {"UGRID", ugrid_find},   {"SCRIP", scrip_find}, {"ESMF mesh", esmf_find},
    {"OASIS", oasis_find},   {"MPAS", mpas_find},   {"ICON", icon_find},
    {"WRF", wrf_find},       {"ROMS", roms_find},   {"FMS supergrid", supergrid_find},
    {"CF", cf_find_healpix}, {"CF", cf_find_cells}, {"CF", cf_find_projected},
    {"CF", cf_find_reduced}, {"CF", cf_find_axes},
};

ekman_status file_grids_find(const struct dataset *dataset, file_grid_list *grids)
{
    *grids = (file_grid_list){0};
    for (size_t i = 0; i < COUNT_OF(CONVENTIONS); i++) {
        struct finder finder = {dataset, grids, CONVENTIONS[i].name, grids->count};
        TRY(fault_about(&dataset->runtime->fault, CONVENTIONS[i].find(&finder), dataset->path));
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
    const struct variable *lon = grid.parts[PART_LON];
    if (grid.horizontal.rank == 0 && lon != NULL && grid.parts[PART_LAT] != NULL) {
        grid.horizontal = finder_dimensions(lon);
    }
    bool is_new = grid.horizontal.rank > 0;
    for (size_t i = 0; i < finder->grids->count; i++) {
        const struct file_grid *other = &finder->grids->items[i];
        is_new &= !lies_within(&grid.horizontal, &other->horizontal) ||
                  (i >= finder->earlier && other->parts[PART_LON] != lon);
        is_new &= lon == NULL || other->parts[PART_CORNER_LON] != lon;
    }
    if (!is_new) {
        return EKMAN_OK;
    }

    grid.dataset = finder->dataset;
    grid.convention = finder->convention;
    grid.name = grid.name != NULL ? grid.name
                : lon != NULL     ? lon->path
                                  : grid.horizontal.dimensions[0]->name;
    for (int k = 0; k < grid.horizontal.rank && grid.shape.rank == 0; k++) {
        grid.shape.lengths[k] = grid.horizontal.dimensions[k]->length;
    }
    grid.shape.rank = grid.shape.rank > 0 ? grid.shape.rank : grid.horizontal.rank;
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
        if (horizontal.rank == GRID_MOST_DIMENSIONS ||
            horizontal_includes(&horizontal, dimension)) {
            return (struct horizontal){0};
        }
        horizontal.dimensions[horizontal.rank++] = dimension;
    }
    return horizontal;
}

static bool matches_any(const char *name, const char *const *patterns, size_t count, int flags)
{
    bool matches = false;
    for (size_t i = 0; name != NULL && i < count; i++) {
        matches |= fnmatch(patterns[i], name, flags) == 0;
    }
    return matches;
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
                          text_is_one_of(units, "degree degrees deg radian radians rad");
    for (int which = 0; which < 2; which++) {
        if (matches_any(units, UNITS[which], COUNT_OF(UNITS[0]), FNM_CASEFOLD) ||
            text_is_one_of(units, which == 0 ? "degreeE degreesE" : "degreeN degreesN") ||
            text_is_one_of(standard_name, which == 0 ? "longitude" : "latitude") ||
            (is_angle &&
             matches_any(variable->name, NAMES[which], COUNT_OF(NAMES[0]), FNM_CASEFOLD))) {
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

/* How well a grid suits a variable: 0 if not at all. */
static int suitability(const struct file_grid *grid, const struct variable *variable)
{
    if (horizontal_count_in(&grid->horizontal, variable) != grid->horizontal.rank) {
        return 0;
    }
    const struct variable *lon = grid->parts[PART_LON];
    const bool is_named = variable_lists(variable, "coordinates", lon) ||
                          variable_lists(variable, "associate", lon) || variable == lon ||
                          variable == grid->parts[PART_LAT];
    return (is_named ? 100 : 0) + 2 * grid->horizontal.rank + !grid->secondary;
}

const struct file_grid *file_grids_of(const file_grid_list *grids, const struct variable *variable,
                                      bool *ambiguous)
{
    const struct file_grid *best = NULL;
    int highest = 0;
    *ambiguous = false;
    for (size_t i = 0; i < grids->count; i++) {
        const int score = suitability(&grids->items[i], variable);
        if (score > 0 && score >= highest) {
            *ambiguous = score == highest;
            best = &grids->items[i];
            highest = score;
        }
    }
    return *ambiguous ? NULL : best;
}

ekman_status file_grids_refuse_none(const struct dataset *dataset, const char *remedy)
{
    const char *uuid = attributes_text(dataset_attributes(dataset), "uuidOfHGrid");
    const char *kind = NULL;
    const char *absent = NULL;
    for (size_t i = 0; i < dataset->variables.count && absent == NULL; i++) {
        static const char *const REFERENCES[] = {"mesh", "grid_mapping"};
        for (size_t k = 0; k < COUNT_OF(REFERENCES) && absent == NULL; k++) {
            const struct variable *variable = &dataset->variables.items[i];
            kind = REFERENCES[k];
            absent =
                variable_named_in(variable, kind) == NULL ? variable_text(variable, kind) : NULL;
        }
    }

    char clue[256] = "";
    if (uuid != NULL) {
        (void)snprintf(clue, sizeof clue, " (it belongs to the ICON grid with the uuid %.60s)",
                       uuid);
    } else if (absent != NULL) {
        (void)snprintf(clue, sizeof clue, " (it names the %s '%.60s', which is not in it)", kind,
                       absent);
    }
    return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "%s: no longitudes and latitudes describe a grid in this file%s%s", dataset->path,
                clue, remedy);
}

ekman_status file_grids_choose(const struct dataset *dataset, const file_grid_list *grids,
                               const char *name, const struct file_grid **chosen)
{
    if (grids->count == 0) {
        return file_grids_refuse_none(dataset, "");
    }
    const struct variable *variable = dataset_variable(dataset, NULL, name);
    bool ambiguous = false;
    *chosen = variable != NULL ? file_grids_of(grids, variable, &ambiguous) : NULL;
    int count = *chosen != NULL;

    char *names = NULL;
    for (size_t i = 0; i < grids->count; i++) {
        const struct file_grid *grid = &grids->items[i];
        TRY(text_append(dataset->memory, &names, "%s%s", i > 0 ? ", " : "", grid->name));
        if (name != NULL ? strcmp(name, grid->name) == 0 : !grid->secondary || grids->count == 1) {
            count += *chosen != grid;
            *chosen = grid;
        }
    }
    if (count != 1) {
        return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: choose one of its grids by writing, for example, %s:%s; it has %.400s",
                    dataset->path, dataset->path, grids->items[0].name, names);
    }
    return EKMAN_OK;
}

bool file_grid_is_described_by(const struct file_grid *described, const struct variable *variable)
{
    /* How MPAS and ICON name their connectivity. */
    static const char *const CONNECTIVITY[] = {
        "*OnCell",   "*OnEdge",     "*OnVertex",     "indexTo*ID", "*_of_cell",
        "*_of_edge", "*_of_vertex", "edge_vertices", "*_index",    "*_idx"};
    for (int part = 0; part < PART_KINDS; part++) {
        if (described->parts[part] == variable) {
            return true;
        }
    }
    for (int k = 0; k < described->horizontal.rank; k++) {
        const struct variable *coordinate = described->horizontal.dimensions[k]->coordinate;
        if (variable == coordinate || variable == finder_bounds(coordinate)) {
            return true;
        }
    }

    const bool is_mesh = text_is_one_of(described->convention, "MPAS ICON");
    const char *role = variable_text(variable, "cf_role");
    return (role != NULL &&
            (strstr(role, "connectivity") != NULL || strstr(role, "mesh") != NULL)) ||
           variable_text(variable, "grid_mapping_name") != NULL ||
           (horizontal_count_in(&described->horizontal, variable) > 0 &&
            (finder_coordinate(variable) != COORDINATE_NONE ||
             (is_mesh && variable_is_integer(variable) &&
              matches_any(variable->name, CONNECTIVITY, COUNT_OF(CONNECTIVITY), 0))));
}

bool file_grid_may_have_cells(const struct file_grid *described)
{
    return described->read != geometry_read_cells || described->parts[PART_CORNER_LON] != NULL ||
           described->shape.rank > 1 || !described->secondary;
}

/* Coordinates on a map are in metres if they have no units, but not if those cannot be read. */
static ekman_status check_units(const struct file_grid *described)
{
    for (int part = 0; part < PART_KINDS && described->on_map; part++) {
        const struct variable *variable = described->parts[part];
        const bool is_x = variable != NULL && (part == PART_LON || part == PART_NODE_LON);
        const struct attribute *units =
            is_x ? attributes_find(&variable->attributes, "units") : NULL;
        if (units != NULL && units->text == NULL) {
            return FAIL(&described->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: the units of %s are not a text", described->dataset->path,
                        variable->path);
        }
    }
    return EKMAN_OK;
}

ekman_status file_grid_read(const struct file_grid *described, const char *crs, struct arena *owner,
                            ekman_grid **grid)
{
    const struct dataset *dataset = described->dataset;
    TRY(check_units(described));
    return fault_about(&dataset->runtime->fault, described->read(described, crs, owner, grid),
                       dataset->path);
}
