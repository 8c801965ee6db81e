/* Reading grids that are given by axes, or cell by cell. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "grid/create/finish.h"
#include "grid/create/healpix.h"
#include "grid/create/projection.h"
#include "io/cf/conventions.h"

static const attribute_list NO_MAPPING = {0};

static const attribute_list *mapping_of(const struct file_grid *described)
{
    const struct variable *mapping = described->parts[ROLE_MAPPING];
    return mapping != NULL ? &mapping->attributes : &NO_MAPPING;
}

/* Corners take the units of the centres where they have none. */
static const char *units_of(const struct file_grid *described, enum coordinate_role part)
{
    const char *units = variable_text(described->parts[part], "units");
    return units != NULL ? units : variable_text(described->parts[part % 2], "units");
}

static void to_degrees(const struct file_grid *described, enum coordinate_role part, double *values,
                       int64_t count)
{
    const char *units = units_of(described, part);
    if (units != NULL && units[0] != '\0' ? strncasecmp(units, "rad", 3) == 0
                                          : described->radians) {
        for (int64_t i = 0; i < count; i++) {
            values[i] *= TRIG_DEGREES;
        }
    }
}

static bool counts_records(const struct dimension *dimension)
{
    return dimension_is_time(dimension) || dimension->unlimited;
}

/* Follows the first cell through time. */
ekman_status file_grid_find_movement(const struct file_grid *described,
                                     const struct dimension **time)
{
    const struct horizontal *horizontal = &described->horizontal;
    *time = NULL;
    for (int part = ROLE_LON; part <= ROLE_LAT; part++) {
        const struct variable *variable = described->parts[part];
        if (variable == NULL || variable->rank != horizontal->rank + 1 ||
            horizontal_count_in(horizontal, variable) != horizontal->rank) {
            continue;
        }
        const struct dimension *const *other = variable->dimensions;
        while (horizontal_includes(horizontal, *other)) {
            other++;
        }
        double *read_variable;
        TRY(ALLOCATE(described->dataset->memory, read_variable, (*other)->length));
        TRY(reader_read_cells(variable, horizontal, (struct run){0, 1, 0}, read_variable));
        for (int64_t record = 1; record < (*other)->length && counts_records(*other); record++) {
            *time = read_variable[record] != read_variable[0] && !isnan(read_variable[record])
                        ? *other
                        : *time;
        }
        arena_free(read_variable);
    }
    return EKMAN_OK;
}

/* Reads `width` values a cell or, if `component` is not negative, that one of several. */
static ekman_status read_part(const struct file_grid *described, const struct variable *variable,
                              const struct horizontal *horizontal, struct run cells, int width,
                              int component, double *values)
{
    ekman_runtime *runtime = variable->dataset->runtime;
    if (horizontal_count_in(horizontal, variable) != horizontal->rank) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "%s lacks the dimensions of its grid",
                    variable->path);
    }
    struct reader reader;
    TRY(reader_open(variable, horizontal, DECODE_COORDINATES, runtime->scratch, &reader));

    struct hyperslab part = reader.levels;
    bool has_component = component < 0;
    for (int k = 0, level = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        if (horizontal_includes(horizontal, dimension)) {
            continue;
        }
        if (counts_records(dimension)) {
            part.start[level] =
                (size_t)(described->record < dimension->length ? described->record : 0);
            part.count[level] = MIN(part.count[level], 1);
        } else if (component >= 0 && dimension->length > 1) {
            part.start[level] = (size_t)component;
            has_component = true;
            part.count[level] = 1;
        }
        level++;
    }
    if (!has_component) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s does not hold both a longitude and a latitude", variable->path);
    }
    if (hyperslab_size(&part) != (size_t)width) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s has %zu values for each cell, and should have %d", variable->path,
                    hyperslab_size(&part), width);
    }

    const struct strided_array field =
        strided_array_of(values, EKMAN_DOUBLE, width, EKMAN_LEVELS_FASTEST, cells.count);
    TRY(reader_read(&reader, &part, cells, &field));
    arena_destroy(reader.memory);
    return EKMAN_OK;
}

ekman_status file_grid_read_lonlat(const struct file_grid *described, const char *crs,
                                   enum coordinate_role lon_part,
                                   const struct horizontal *horizontal, struct run cells, int width,
                                   double *lon, double *lat)
{
    const struct variable *const *parts = &described->parts[lon_part];
    const int64_t count = (int64_t)cells.count * width;
    TRY(read_part(described, parts[0], horizontal, cells, width, parts[0] == parts[1] ? 0 : -1,
                  lon));
    TRY(read_part(described, parts[1], horizontal, cells, width, parts[0] == parts[1] ? 1 : -1,
                  lat));
    if (!described->on_map) {
        to_degrees(described, lon_part, lon, count);
        to_degrees(described, lon_part + 1, lat, count);
        return EKMAN_OK;
    }

    struct arena *scratch;
    struct projection *projection;
    TRY(arena_create(described->dataset->runtime->scratch, &scratch));
    TRY(projection_create(scratch, mapping_of(described), crs, units_of(described, lon_part),
                          &projection));
    projection_invert(projection, lon, lat, count);
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status file_grid_centre(const struct file_grid *described, int64_t index, double *lon,
                              double *lat)
{
    *lon = *lat = (double)NAN;
    if (described->on_map || described->parts[ROLE_LON] == NULL ||
        described->parts[ROLE_LAT] == NULL) {
        return EKMAN_OK;
    }
    if (described->read != file_grid_read_axes) {
        return file_grid_read_lonlat(described, NULL, ROLE_LON, &described->horizontal,
                                     (struct run){index, 1, 0}, 1, lon, lat);
    }

    const int64_t places[] = {index % described->shape.lengths[1],
                              index / described->shape.lengths[1]};
    for (enum coordinate_role part = ROLE_LON; part <= ROLE_LAT; part++) {
        const struct variable *axis = described->parts[part];
        double *value = part == ROLE_LON ? lon : lat;
        TRY(reader_read_cells(axis, &(struct horizontal){1, {axis->dimensions[0]}},
                              (struct run){places[part], 1, 0}, value));
        to_degrees(described, part, value, 1);
    }
    return EKMAN_OK;
}

ekman_status file_grid_begin(const struct file_grid *described, struct arena *owner,
                             ekman_grid **grid)
{
    ekman_runtime *runtime = described->dataset->runtime;
    TRY(grid_begin(runtime, owner, described->shape, NULL, grid));
    if (described->parts[ROLE_MASK] == NULL) {
        return EKMAN_OK;
    }
    double *mask;
    TRY(ALLOCATE(runtime->scratch, mask, grid_block(*grid).count));
    TRY(read_part(described, described->parts[ROLE_MASK], &described->horizontal, grid_block(*grid),
                  1, -1, mask));
    TRY(grid_set_mask(*grid, mask, !described->one_masks));
    arena_free(mask);
    return EKMAN_OK;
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

static ekman_status read_axis(const struct file_grid *described, enum coordinate_role part,
                              struct given_axis *axis)
{
    struct arena *scratch = described->dataset->runtime->scratch;
    const struct variable *variable = described->parts[part];
    double *bounds = NULL;
    axis->count = variable->dimensions[0]->length;
    TRY(reader_read_all(variable, scratch, &axis->centres));
    TRY(read_bounds(described->parts[part + ROLE_CORNER_LON], variable->dimensions[0], scratch,
                    &bounds));
    axis->bounds = bounds;
    if (!described->on_map) {
        to_degrees(described, part, (double *)axis->centres, axis->count);
        to_degrees(described, part, bounds, bounds != NULL ? 2 * axis->count : 0);
    }
    return EKMAN_OK;
}

ekman_status file_grid_read_axes(const struct file_grid *described, const char *crs,
                                 struct arena *owner, ekman_grid **grid)
{
    (void)crs;
    struct given_axis lon;
    struct given_axis lat;
    TRY(read_axis(described, ROLE_LON, &lon));
    TRY(read_axis(described, ROLE_LAT, &lat));
    return grid_create_on_axes(described->dataset->runtime, owner, NULL, lon, lat, grid);
}

static ekman_status read_map_axes(const struct file_grid *described, struct projected_axes *axes)
{
    *axes = (struct projected_axes){.units = units_of(described, ROLE_LON),
                                    .mapping = mapping_of(described)};
    TRY(read_axis(described, ROLE_LON, &axes->x));
    return read_axis(described, ROLE_LAT, &axes->y);
}

ekman_status file_grid_read_projected(const struct file_grid *described, const char *crs,
                                      struct arena *owner, ekman_grid **grid)
{
    struct projected_axes axes;
    TRY(read_map_axes(described, &axes));
    axes.crs = crs;
    return projection_create_grid(described->dataset->runtime, owner, &axes, grid);
}

ekman_status file_grid_remember_mapping(const struct file_grid *described, ekman_grid *grid)
{
    const struct horizontal *horizontal = &described->horizontal;
    struct file_grid map = {.dataset = described->dataset, .on_map = true};
    map.parts[ROLE_MAPPING] = described->parts[ROLE_MAPPING];
    map.parts[ROLE_LON] = horizontal->dimensions[horizontal->rank - 1]->coordinate;
    map.parts[ROLE_LAT] = horizontal->dimensions[0]->coordinate;
    if (horizontal->rank != 2 || !crs_is_projection(mapping_of(described)) ||
        map.parts[ROLE_LON] == NULL || !variable_is_numeric(map.parts[ROLE_LON]) ||
        map.parts[ROLE_LAT] == NULL || !variable_is_numeric(map.parts[ROLE_LAT])) {
        return EKMAN_OK;
    }
    struct projected_axes axes;
    TRY(read_map_axes(&map, &axes));
    return projection_remember(grid, &axes);
}

ekman_status file_grid_read_reduced(const struct file_grid *described, const char *crs,
                                    struct arena *owner, ekman_grid **grid)
{
    (void)crs;
    ekman_runtime *runtime = described->dataset->runtime;
    struct given_axis lat;
    const double *lengths;
    TRY(read_axis(described, ROLE_LAT, &lat));
    TRY(reader_read_all(described->parts[ROLE_COUNTS], runtime->scratch, &lengths));
    TRY(grid_create_reduced(runtime, owner, lat, lengths, grid));
    if ((*grid)->distribution->global_size != grid_shape_size(described->shape)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the rows in %s do not add up to the cells of the grid; a reduced grid must go "
                    "round the globe",
                    described->parts[ROLE_COUNTS]->path);
    }
    return EKMAN_OK;
}

ekman_status file_grid_read_healpix(const struct file_grid *described, const char *crs,
                                    struct arena *owner, ekman_grid **grid)
{
    (void)crs;
    ekman_runtime *runtime = described->dataset->runtime;
    struct healpix healpix;
    TRY(healpix_from_mapping(&runtime->fault, mapping_of(described), &healpix));
    TRY(file_grid_begin(described, owner, grid));

    const int64_t size = grid_shape_size(described->shape);
    const struct variable *numbers = described->parts[ROLE_COUNTS];
    const bool is_whole = size == 12 * healpix.nside * healpix.nside;
    if (is_whole && !text_is_one_of(variable_text(numbers, "standard_name"), "healpix_index")) {
        return healpix_finish_part(*grid, healpix, NULL);
    }
    if (numbers == NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "it has %" PRId64 " HEALPix cells of nside %" PRId64
                    ", and no variable says which",
                    size, healpix.nside);
    }
    double *values;
    TRY(ALLOCATE(runtime->scratch, values, grid_block(*grid).count));
    TRY(read_part(described, numbers, &described->horizontal, grid_block(*grid), 1, -1, values));
    return healpix_finish_part(*grid, healpix, values);
}

int file_grid_corner_count(const struct file_grid *described)
{
    int64_t counts[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        const struct variable *corners = described->parts[ROLE_CORNER_LON + i];
        if (corners == NULL ||
            horizontal_count_in(&described->horizontal, corners) != described->horizontal.rank) {
            return 0;
        }
        for (int k = 0; k < corners->rank; k++) {
            const struct dimension *dimension = corners->dimensions[k];
            if (!horizontal_includes(&described->horizontal, dimension) &&
                !dimension_is_time(dimension)) {
                counts[i] = MAX(counts[i], dimension->length);
            }
        }
    }
    return counts[0] == counts[1] && counts[0] >= 3 ? (int)MIN(counts[0], INT32_MAX) : 0;
}
