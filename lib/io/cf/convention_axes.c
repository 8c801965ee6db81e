/* Finds CF grids on an axis of latitude: rectilinear ones, zonal means and reduced grids. */
#include "base/text.h"
#include "io/cf/cell_methods.h"
#include "io/cf/conventions.h"
#include "io/cf/grid_mapping.h"
#include "io/cf/nominal_axes.h"

/* CDO writes a reduced Gaussian grid as its latitudes and the number of cells on each. */
ekman_status cf_find_reduced(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        const struct variable *counts = variable_named_in(variable, "CDI_grid_reduced_points");
        if (counts == NULL || counts->rank != 1 || variable->rank == 0) {
            continue;
        }
        const struct variable *lat = variable_named_in(variable, "CDI_grid_latitudes");
        lat = lat != NULL ? lat : counts->dimensions[0]->coordinate;
        if (lat == NULL || lat == counts || lat->rank != 1) {
            continue;
        }
        struct file_grid grid = {.read = file_grid_read_reduced,
                                 .horizontal = {1, {variable->dimensions[variable->rank - 1]}}};
        grid.variables[ROLE_COUNTS] = counts;
        grid.variables[ROLE_LAT] = lat;
        grid.variables[ROLE_CORNER_LAT] = finder_bounds(lat);
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

static bool has_zonal_mean(const struct dataset *dataset, const struct horizontal *horizontal)
{
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (horizontal_count_in(horizontal, variable) == horizontal->rank &&
            cell_methods_read(variable, horizontal).is_zonal) {
            return true;
        }
    }
    return false;
}

/* CDO records its zonal operators only in the history. The end of a name tells it from that of a
 * file, such as zonal_wind.nc. */
static bool has_zonal_operator(const char *history)
{
    static const char *const OPERATORS[] = {
        "*cdo*[ -]zonmean[ ,]*", "*cdo*[ -]zonavg[ ,]*", "*cdo*[ -]zonsum *",  "*cdo*[ -]zonmin *",
        "*cdo*[ -]zonmax *",     "*cdo*[ -]zonrange *",  "*cdo*[ -]zonstd *",  "*cdo*[ -]zonstd1 *",
        "*cdo*[ -]zonvar *",     "*cdo*[ -]zonvar1 *",   "*cdo*[ -]zonskew *", "*cdo*[ -]zonkurt *",
        "*cdo*[ -]zonmedian *",  "*cdo*[ -]zonpctl,*"};
    return text_matches_any(history, OPERATORS, COUNT_OF(OPERATORS), 0);
}

/* CDO gives its zonal statistics the longitude 0. A column elsewhere was cut from a field that was
 * only computed with one, such as an anomaly from the zonal mean. */
static ekman_status detect_zonal_mean(struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    if (lon->dimensions[0]->length != 1 || grid->variables[ROLE_CORNER_LON] != NULL) {
        return EKMAN_OK;
    }
    double position;
    TRY(reader_read_range(lon, (struct run){0, 1, 0}, &position));
    const char *history = attributes_text(dataset_attributes(lon->dataset), "history");
    if (has_zonal_mean(lon->dataset, &grid->horizontal) ||
        (position == 0 && has_zonal_operator(history))) {
        grid->read = file_grid_read_zonal_mean;
    }
    return EKMAN_OK;
}

static ekman_status judge_axes(struct file_grid *grid)
{
    static const char *const DOUBTS[] = {
        [AXES_LIKELY_INDICES] = "may only number the cells, but are taken as degrees; if they do",
        [AXES_NOMINAL] = "are described as nominal, but are taken as true; if they are not",
        [AXES_INDICES] = "only number the cells, and do not say where they are; instead",
        [AXES_INVALID] = NULL};
    const struct variable *lon = grid->variables[ROLE_LON];
    const struct variable *lat = grid->variables[ROLE_LAT];
    enum axes_content content;
    TRY(nominal_axes_classify(lon, lat, &content));
    if (DOUBTS[content] == NULL ||
        (content == AXES_LIKELY_INDICES && grid->variables[ROLE_CORNER_LON] != NULL)) {
        return EKMAN_OK;
    }
    grid->is_nominal = true;
    grid->is_unusable = content == AXES_INDICES;
    return text_append(
        lon->dataset->memory, &grid->caveat,
        "the axes %s and %s %s, give a file with the true coordinates as the grid (--from)",
        lon->path, lat->path, DOUBTS[content]);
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

static bool is_the_axis(const variable_list *candidates, const struct variable *variable)
{
    return variable->rank == 1 && finder_axis(candidates, variable->dimensions[0]) == variable;
}

ekman_status cf_find_axes(struct finder *finder)
{
    const size_t pair_count = finder->lons.count * finder->lats.count;
    for (size_t pair = 0; pair < pair_count; pair++) {
        const struct variable *lon = finder->lons.items[pair / finder->lats.count];
        const struct variable *lat = finder->lats.items[pair % finder->lats.count];
        if (!is_the_axis(&finder->lons, lon) || !is_the_axis(&finder->lats, lat) ||
            lon->dimensions[0] == lat->dimensions[0]) {
            continue;
        }
        struct file_grid grid = finder_grid_on_axes(lon, lat, file_grid_read_axes);
        grid.variables[ROLE_MAPPING] = cf_mapping_on(finder->dataset, &grid.horizontal);
        if ((pair_count == 1 || is_used(finder->dataset, &grid.horizontal)) &&
            finder_is_new(finder, &grid)) {
            /* The grid of a file is that of its outermost group, if that has one. */
            grid.secondary =
                finder->grids->count > 0 && lon->group == lat->group && lon->group->parent != NULL;
            TRY(detect_zonal_mean(&grid));
            TRY(judge_axes(&grid));
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}

/* Finds zonal means that have no dimension of longitude, as CMIP and NCO write them. */
ekman_status cf_find_zonal_means(struct finder *finder)
{
    const struct variable *lon = NULL;
    for (size_t i = 0; i < finder->lons.count; i++) {
        lon = finder->lons.items[i]->rank == 0 ? finder->lons.items[i] : lon;
    }
    for (size_t i = 0; i < finder->lats.count; i++) {
        const struct variable *lat = finder->lats.items[i];
        if (!finder_is_axis(lat)) {
            continue;
        }
        const struct file_grid grid = {
            .read = file_grid_read_zonal_mean,
            .name = lat->path,
            .horizontal = {1, {lat->dimensions[0]}},
            .shape = {2, {lat->dimensions[0]->length, 1}},
            .variables = {lon, lat, finder_bounds(lon), finder_bounds(lat)},
            .secondary = finder->grids->count > 0};
        if (finder_is_new(finder, &grid) && has_zonal_mean(finder->dataset, &grid.horizontal)) {
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}
