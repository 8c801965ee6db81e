/* Reads coordinate variables, masks, and the grids that axes or HEALPix define. */
#include <inttypes.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "grid/create/finish.h"
#include "grid/create/healpix.h"
#include "io/cf/file_grid_readers.h"
#include "io/cf/grid_mapping.h"

const char *file_grid_units(const struct file_grid *described, enum coordinate_role role)
{
    const char *units = variable_text(described->variables[role], "units");
    return units != NULL ? units : variable_text(described->variables[role % 2], "units");
}

static void to_degrees(const struct file_grid *described, enum coordinate_role role, double *values,
                       int64_t count)
{
    const char *units = file_grid_units(described, role);
    if (units != NULL && units[0] != '\0' ? crs_is_radians(units) : described->radians) {
        for (int64_t i = 0; i < count; i++) {
            values[i] *= TRIG_DEGREES;
        }
    }
    if (finder_is_reversed(units)) {
        for (int64_t i = 0; i < count; i++) {
            values[i] = 0 - values[i];
        }
    }
    const double meridian = role % 2 == 0 ? cf_prime_meridian(described) : 0;
    for (int64_t i = 0; i < count && meridian != 0; i++) {
        values[i] += meridian;
    }
}

static bool is_record_dimension(const struct dimension *dimension)
{
    return dimension_is_time(dimension) || dimension->unlimited;
}

/* A grid moves if its first cell does. */
ekman_status file_grid_find_movement(const struct file_grid *described,
                                     const struct dimension **time)
{
    const struct horizontal *horizontal = &described->horizontal;
    *time = NULL;
    for (int role = ROLE_LON; role <= ROLE_LAT; role++) {
        const struct variable *variable = described->variables[role];
        if (variable == NULL || variable->rank != horizontal->rank + 1 ||
            horizontal_count_in(horizontal, variable) != horizontal->rank) {
            continue;
        }
        const struct dimension *const *other = variable->dimensions;
        while (horizontal_includes(horizontal, *other)) {
            other++;
        }
        double *positions;
        TRY(ALLOCATE(described->dataset->memory, positions, (*other)->length));
        TRY(reader_read_cells(variable, horizontal, (struct run){0, 1, 0}, positions));
        for (int64_t record = 1; record < (*other)->length && is_record_dimension(*other);
             record++) {
            *time = positions[record] != positions[0] && !isnan(positions[record]) ? *other : *time;
        }
        arena_free(positions);
    }
    return EKMAN_OK;
}

/* Reads `width` values for each cell. A `component` of 0 or 1 picks from (lon, lat) pairs. */
static ekman_status read_runs(const struct file_grid *described, const struct variable *variable,
                              const struct horizontal *horizontal, const run_list *cells, int width,
                              int component, double *values)
{
    ekman_runtime *runtime = variable->dataset->runtime;
    if (horizontal_count_in(horizontal, variable) != horizontal->rank) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s does not have the dimensions of its grid", variable->path);
    }
    struct reader reader;
    TRY(reader_open(variable, horizontal, DECODE_COORDINATES, runtime->scratch, &reader));

    struct hyperslab slab = reader.levels;
    bool has_component = component < 0;
    for (int k = 0, level = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        if (horizontal_includes(horizontal, dimension)) {
            continue;
        }
        if (is_record_dimension(dimension)) {
            slab.start[level] =
                (size_t)(described->record < dimension->length ? described->record : 0);
            slab.count[level] = MIN(slab.count[level], 1);
        } else if (component >= 0 && dimension->length > 1) {
            slab.start[level] = (size_t)component;
            slab.count[level] = 1;
            has_component = true;
        }
        level++;
    }
    if (!has_component) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s does not hold both a longitude and a latitude", variable->path);
    }
    if (hyperslab_size(&slab) != (size_t)width) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s has %zu values for each cell, and should have %d", variable->path,
                    hyperslab_size(&slab), width);
    }

    int32_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        count += cells->items[i].count;
    }
    const struct strided_array field =
        strided_array_of(values, EKMAN_DOUBLE, width, EKMAN_LEVELS_FASTEST, count);
    TRY(reader_read_runs(&reader, &slab, cells, &field));
    arena_destroy(reader.memory);
    return EKMAN_OK;
}

static ekman_status read_values(const struct file_grid *described, const struct variable *variable,
                                const struct horizontal *horizontal, struct run cells, int width,
                                int component, double *values)
{
    const run_list one = {.items = &cells, .count = 1};
    return read_runs(described, variable, horizontal, &one, width, component, values);
}

ekman_status file_grid_read_lonlat(const struct file_grid *described, enum coordinate_role lon_role,
                                   const struct horizontal *horizontal, struct run cells, int width,
                                   double *lon, double *lat)
{
    const struct variable *const *pair = &described->variables[lon_role];
    const bool in_one = pair[0] == pair[1];
    const int64_t count = (int64_t)cells.count * width;
    TRY(read_values(described, pair[0], horizontal, cells, width, in_one ? 0 : -1, lon));
    TRY(read_values(described, pair[1], horizontal, cells, width, in_one ? 1 : -1, lat));
    if (!described->on_map) {
        to_degrees(described, lon_role, lon, count);
        to_degrees(described, lon_role + 1, lat, count);
        return EKMAN_OK;
    }
    return cf_invert_projection(described, file_grid_units(described, lon_role), lon, lat, count);
}

ekman_status file_grid_centre(const struct file_grid *described, int64_t index, double *lon,
                              double *lat)
{
    *lon = *lat = (double)NAN;
    if (described->on_map || described->read == file_grid_read_zonal_mean ||
        described->variables[ROLE_LON] == NULL || described->variables[ROLE_LAT] == NULL) {
        return EKMAN_OK;
    }
    if (described->read != file_grid_read_axes) {
        return file_grid_read_lonlat(described, ROLE_LON, &described->horizontal,
                                     (struct run){index, 1, 0}, 1, lon, lat);
    }

    const int64_t indices[] = {index % described->shape.lengths[1],
                               index / described->shape.lengths[1]};
    for (enum coordinate_role role = ROLE_LON; role <= ROLE_LAT; role++) {
        double *value = role == ROLE_LON ? lon : lat;
        TRY(reader_read_range(described->variables[role], (struct run){indices[role], 1, 0},
                              value));
        to_degrees(described, role, value, 1);
    }
    return EKMAN_OK;
}

/* A point between cells of the mask takes part if all of those cells do. */
static ekman_status read_staggered_mask(const struct file_grid *described, struct run block,
                                        double *mask)
{
    const struct variable *variable = described->variables[ROLE_MASK];
    const struct horizontal cells = finder_dimensions(variable);
    const int64_t columns = described->shape.lengths[1];
    const int64_t width = cells.dimensions[1]->length;
    const int64_t east = width - columns;
    const int64_t north = (cells.dimensions[0]->length - described->shape.lengths[0]) * width;
    const int64_t first = block.first / columns * width;
    const int64_t count =
        block.count > 0 ? ((run_end(block) - 1) / columns + 1) * width + north - first : 0;
    if (count > INT32_MAX) {
        return FAIL(&described->dataset->runtime->fault, EKMAN_ERROR_LIMIT,
                    "one rank would read 2^31 cells of %s or more", variable->path);
    }

    double *rows;
    TRY(ALLOCATE(described->dataset->runtime->scratch, rows, count));
    TRY(read_values(described, variable, &cells, (struct run){first, (int32_t)count, 0}, 1, -1,
                    rows));
    for (int64_t index = block.first; index < run_end(block); index++) {
        const double *at = rows + (index / columns * width + index % columns - first);
        mask[index - block.first] = at[0] * at[east] * at[north] * at[north + east];
    }
    arena_free(rows);
    return EKMAN_OK;
}

static ekman_status read_mask(const struct file_grid *described, ekman_grid *grid)
{
    if (described->variables[ROLE_MASK] == NULL) {
        return EKMAN_OK;
    }
    const run_list *cells = &grid->distribution->order;
    double *mask;
    TRY(ALLOCATE(grid->runtime->scratch, mask, grid->distribution->count));
    if (described->mask_is_staggered) {
        for (size_t i = 0; i < cells->count; i++) {
            TRY(read_staggered_mask(described, cells->items[i], mask + cells->items[i].value));
        }
    } else {
        TRY(read_runs(described, described->variables[ROLE_MASK], &described->horizontal, cells, 1,
                      -1, mask));
    }
    TRY(grid_set_mask(grid, mask, !described->mask_is_inverted));
    arena_free(mask);
    return EKMAN_OK;
}

ekman_status file_grid_begin(const struct file_grid *described, struct arena *owner,
                             ekman_grid **grid)
{
    TRY(grid_begin(described->dataset->runtime, owner, described->shape, NULL, grid));
    return read_mask(described, *grid);
}

/* Bounds are (cell, 2), (2, cell), or one more edge than there are cells. Others are ignored. */
static ekman_status read_bounds(const struct variable *bounds, const struct dimension *cells,
                                struct arena *scratch, double **pairs)
{
    const int position = bounds != NULL ? variable_position(bounds, cells) : -1;
    if (position >= 0 && bounds->rank == 2 && bounds->dimensions[1 - position]->length == 2) {
        TRY(ALLOCATE(scratch, *pairs, 2 * cells->length));
        return reader_read_cells(bounds, &(struct horizontal){1, {cells}},
                                 (struct run){0, (int32_t)cells->length, 0}, *pairs);
    }
    if (bounds != NULL && bounds->rank == 1 && bounds->dimensions[0]->length == cells->length + 1) {
        const double *edges;
        TRY(reader_read_all(bounds, scratch, &edges));
        TRY(ALLOCATE(scratch, *pairs, 2 * cells->length));
        for (int64_t k = 0; k < 2 * cells->length; k++) {
            (*pairs)[k] = edges[(k + 1) / 2];
        }
    }
    return EKMAN_OK;
}

ekman_status file_grid_read_axis(const struct file_grid *described, enum coordinate_role role,
                                 struct given_axis *axis)
{
    struct arena *scratch = described->dataset->runtime->scratch;
    const struct variable *variable = described->variables[role];
    double *bounds = NULL;
    axis->count = variable->dimensions[0]->length;
    TRY(reader_read_all(variable, scratch, &axis->centres));
    TRY(read_bounds(described->variables[role + ROLE_CORNER_LON], variable->dimensions[0], scratch,
                    &bounds));
    axis->bounds = bounds;
    if (!described->on_map) {
        to_degrees(described, role, (double *)axis->centres, axis->count);
        to_degrees(described, role, bounds, bounds != NULL ? 2 * axis->count : 0);
    }
    return EKMAN_OK;
}

ekman_status file_grid_read_axes(const struct file_grid *described, struct arena *owner,
                                 ekman_grid **grid)
{
    struct given_axis lon;
    struct given_axis lat;
    TRY(file_grid_read_axis(described, ROLE_LON, &lon));
    TRY(file_grid_read_axis(described, ROLE_LAT, &lat));
    TRY(region_begin_on_axes(described->dataset->runtime, owner, described->region, lon, lat,
                             grid));
    TRY(read_mask(described, *grid));
    TRY(grid_finish_axes(*grid, lon, lat));
    return cf_note_unused_pole(described, *grid);
}

ekman_status file_grid_read_zonal_mean(const struct file_grid *described, struct arena *owner,
                                       ekman_grid **grid)
{
    struct given_axis lon = {1, &(double){0}, NULL};
    struct given_axis lat;
    if (described->horizontal.rank == 2) {
        TRY(file_grid_read_axis(described, ROLE_LON, &lon));
    }
    TRY(file_grid_read_axis(described, ROLE_LAT, &lat));
    lon.bounds = (const double[]){lon.centres[0] - 180, lon.centres[0] + 180};
    TRY(file_grid_begin(described, owner, grid));
    return grid_finish_axes(*grid, lon, lat);
}

ekman_status file_grid_read_point(const struct file_grid *described, struct arena *owner,
                                  ekman_grid **grid)
{
    double position[2];
    for (enum coordinate_role role = ROLE_LON; role <= ROLE_LAT; role++) {
        TRY(reader_read_scalar(described->variables[role], &position[role]));
        to_degrees(described, role, &position[role], 1);
    }
    return grid_create_on_axes(described->dataset->runtime, owner, NULL,
                               (struct given_axis){1, &position[ROLE_LON], NULL},
                               (struct given_axis){1, &position[ROLE_LAT], NULL}, grid);
}

ekman_status file_grid_read_reduced(const struct file_grid *described, struct arena *owner,
                                    ekman_grid **grid)
{
    ekman_runtime *runtime = described->dataset->runtime;
    struct given_axis lat;
    const double *lengths;
    TRY(file_grid_read_axis(described, ROLE_LAT, &lat));
    if (described->variables[ROLE_COUNTS]->dimensions[0]->length != lat.count) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s does not have one value for each latitude in %s",
                    described->variables[ROLE_COUNTS]->path, described->variables[ROLE_LAT]->path);
    }
    TRY(reader_read_all(described->variables[ROLE_COUNTS], runtime->scratch, &lengths));
    TRY(grid_create_reduced(runtime, owner, lat, lengths, grid));
    if ((*grid)->distribution->global_size != grid_shape_size(described->shape)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the rows in %s do not add up to the cells of the grid; a reduced grid must go "
                    "round the globe",
                    described->variables[ROLE_COUNTS]->path);
    }
    return EKMAN_OK;
}

ekman_status file_grid_read_healpix(const struct file_grid *described, struct arena *owner,
                                    ekman_grid **grid)
{
    ekman_runtime *runtime = described->dataset->runtime;
    struct healpix healpix;
    TRY(healpix_from_mapping(&runtime->fault, &described->variables[ROLE_MAPPING]->attributes,
                             &healpix));
    TRY(file_grid_begin(described, owner, grid));

    const int64_t size = grid_shape_size(described->shape);
    const struct variable *numbers = described->variables[ROLE_COUNTS];
    const bool is_whole = size == 12 * healpix.nside * healpix.nside;
    if (is_whole && !text_is_one_of(variable_text(numbers, "standard_name"), "healpix_index")) {
        return grid_finish_healpix(*grid, healpix, NULL);
    }
    if (numbers == NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "it has %" PRId64 " HEALPix cells of nside %" PRId64
                    ", and no variable says which",
                    size, healpix.nside);
    }
    double *values;
    TRY(ALLOCATE(runtime->scratch, values, grid_block(*grid).count));
    TRY(read_values(described, numbers, &described->horizontal, grid_block(*grid), 1, -1, values));
    return grid_finish_healpix(*grid, healpix, values);
}
