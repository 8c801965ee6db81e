/* Keeps the lists of a file's coordinates and grids. */
#include "io/cf/finder.h"

#include <stdio.h>
#include <string.h>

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

bool finder_lies_within(const struct horizontal *inner, const struct horizontal *outer)
{
    bool within = true;
    for (int k = 0; k < inner->rank; k++) {
        within &= horizontal_includes(outer, inner->dimensions[k]);
    }
    return within;
}

bool finder_is_new(const struct finder *finder, const struct file_grid *grid)
{
    const struct variable *lon = grid->variables[ROLE_LON];
    bool is_new = grid->horizontal.rank > 0;
    for (size_t i = 0; i < finder->grids->count; i++) {
        const struct file_grid *other = &finder->grids->items[i];
        is_new &= other->only_by_name ||
                  !finder_lies_within(&grid->horizontal, &other->horizontal) ||
                  (i >= finder->earlier && other->variables[ROLE_LON] != lon);
        is_new &= lon == NULL || other->variables[ROLE_CORNER_LON] != lon;
    }
    return is_new;
}

ekman_status finder_add(struct finder *finder, struct file_grid grid)
{
    const struct variable *lon = grid.variables[ROLE_LON];
    if (grid.horizontal.rank == 0 && lon != NULL && grid.variables[ROLE_LAT] != NULL) {
        grid.horizontal = finder_dimensions(lon);
    }
    if (!finder_is_new(finder, &grid)) {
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

struct file_grid finder_grid_on_axes(const struct variable *x, const struct variable *y,
                                     file_grid_reader *read)
{
    return (struct file_grid){.read = read,
                              .horizontal = {2, {y->dimensions[0], x->dimensions[0]}},
                              .variables = {x, y, finder_bounds(x), finder_bounds(y)}};
}

bool finder_share_dimensions(const struct variable *a, const struct variable *b)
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

const struct variable *finder_matching_latitude(const struct variable *lon,
                                                const variable_list *lats)
{
    const struct dataset *dataset = lon->dataset;
    const struct variable *best = NULL;
    int highest = -1;
    for (size_t k = 0; k < lats->count; k++) {
        const struct variable *lat = lats->items[k];
        if (!finder_share_dimensions(lon, lat)) {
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

const struct variable *finder_axis(const variable_list *candidates,
                                   const struct dimension *dimension)
{
    const struct variable *best = NULL;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct variable *axis = candidates->items[i];
        if (axis->rank == 1 && axis->dimensions[0] == dimension &&
            (best == NULL || finder_evidence(axis) + finder_is_axis(axis) >
                                 finder_evidence(best) + finder_is_axis(best))) {
            best = axis;
        }
    }
    return best;
}

/* A direction may be in degrees_north. Gathered coordinates have no value for most cells. */
static bool may_locate_cells(const struct variable *variable)
{
    const char *standard_name = variable_text(variable, "standard_name");
    return variable->gathering == NULL &&
           (standard_name == NULL || strstr(standard_name, "direction") == NULL);
}

ekman_status finder_list_coordinates(struct finder *finder)
{
    const struct dataset *dataset = finder->dataset;
    variable_list all[COORDINATE_LAT + 1] = {0};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        const enum coordinate kind =
            may_locate_cells(variable) ? finder_coordinate(variable) : COORDINATE_NONE;
        TRY(LIST_ADD(dataset->memory, all[kind], variable));
    }
    TRY(leave_out_bounds(&all[COORDINATE_LON], &finder->lons));
    return leave_out_bounds(&all[COORDINATE_LAT], &finder->lats);
}
