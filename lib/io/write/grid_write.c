/* Writes a grid's coordinates through a root writer, one variable at a time, like any field. */
#include "io/write/grid_write.h"

#include <string.h>

#include "grid/create/crs.h"

enum quantity {
    QUANTITY_LON,
    QUANTITY_LAT,
    QUANTITY_CORNER_LON,
    QUANTITY_CORNER_LAT,
    QUANTITY_MASK,
    QUANTITY_AREA,
};

static void describe_cell(const ekman_grid *grid, int32_t position, enum quantity quantity,
                          int width, double *values)
{
    double lonlat[2][POLYGON_MAX_CORNERS];
    if (quantity == QUANTITY_MASK) {
        const bool usable = grid->zonal != NULL || grid->mesh.roles[position] != 0;
        values[0] =
            usable && !(distribution_flags(grid->distribution, position) & EKMAN_CELL_MASKED);
    } else if (quantity == QUANTITY_AREA) {
        values[0] = grid_area(grid, position);
    } else {
        /* A point without cell bounds is its own corners, if the layout needs some. */
        const bool has_corners = quantity >= QUANTITY_CORNER_LON && grid_corner_count(grid) > 0;
        (has_corners ? grid_corners : grid_centre)(grid, position, lonlat[0], lonlat[1]);
        for (int k = 0; k < width; k++) {
            values[k] = lonlat[quantity % 2][has_corners ? k : 0];
        }
    }
}

static ekman_status write_quantity(struct root_writer *cells, const ekman_grid *grid,
                                   enum quantity quantity, struct root_writer_variable *variable)
{
    const int width = MAX(variable->trailing, 1);
    double *values;
    TRY(ALLOCATE(cells->memory, values, (int64_t)cells->count * width));
#pragma omp parallel for num_threads(runtime_threads_for(grid->runtime, 10 * (int64_t)cells->count))
    for (int32_t position = 0; position < cells->count; position++) {
        describe_cell(grid, position, quantity, width, values + (int64_t)position * width);
    }
    TRY(root_writer_write(cells, variable, NULL, EKMAN_DOUBLE, values));
    root_writer_finish(variable);
    arena_free(values);
    return EKMAN_OK;
}

ekman_status grid_write_create_writer(const struct nc_file *output, const ekman_grid *grid,
                                      struct root_writer **cells)
{
    return root_writer_create(output, grid->distribution,
                              grid->shape.rank == 2 ? grid->shape.lengths[1] : 0, cells);
}

struct cf_writer {
    struct root_writer *cells;
    const struct nc_file *output;
    const ekman_grid *grid;
    const word_list *taken;
    struct coordinates *coordinates;
};

const char *grid_write_unused_name(const struct nc_file *output, const word_list *taken,
                                   const char *name, const char *suffix)
{
    char *candidate = NULL;
    bool appended = text_append(output->memory, &candidate, "%s%s", name, suffix) == EKMAN_OK;
    for (size_t i = 0; i < taken->count && appended;) {
        const bool is_taken = strcmp(taken->items[i], candidate) == 0;
        appended = !is_taken || text_append(output->memory, &candidate, "_") == EKMAN_OK;
        i = is_taken ? 0 : i + 1;
    }
    return appended ? candidate : name;
}

static const char *unused_name(const struct cf_writer *writer, const char *name, const char *suffix)
{
    return grid_write_unused_name(writer->output, writer->taken, name, suffix);
}

static void label(const struct nc_file *output, struct nc_file_item item, const char *standard_name,
                  const char *units, const char *axis)
{
    nc_file_text(output, item, "standard_name", standard_name);
    nc_file_text(output, item, "long_name", standard_name);
    nc_file_text(output, item, "units", units);
    nc_file_text(output, item, "axis", axis);
}

static const char *const SHORT_NAMES[] = {"lon", "lat"};
static const char *const STANDARD_NAMES[] = {"longitude", "latitude"};
static const char *const UNITS[] = {"degrees_east", "degrees_north"};
static const char *const AXES[] = {"X", "Y"};

static void write_axes(const struct cf_writer *writer)
{
    const struct nc_file *output = writer->output;
    const int group = writer->coordinates->group;
    const int pair = nc_file_dimension(output, group, unused_name(writer, "nv", ""), 2);
    for (int which = 0; which < 2; which++) {
        const struct lonlat_axis *axis =
            which == 0 ? &writer->grid->zonal->lon : &writer->grid->zonal->lat;
        const char *name = unused_name(writer, SHORT_NAMES[which], "");
        const char *bounds_name = unused_name(writer, name, "_bnds");
        const int dimensions[] = {nc_file_dimension(output, group, name, axis->count), pair};
        writer->coordinates->dimensions[1 - which] = dimensions[0];

        const struct nc_file_item centres =
            nc_file_variable(output, group, name, NC_FILE_DOUBLE, 1, dimensions);
        label(output, centres, STANDARD_NAMES[which], UNITS[which], AXES[which]);
        nc_file_text(output, centres, "bounds", bounds_name);
        const struct nc_file_item bounds =
            nc_file_variable(output, group, bounds_name, NC_FILE_DOUBLE, 2, dimensions);
        nc_file_values(output, centres, axis->centres);
        nc_file_values(output, bounds, axis->bounds);
    }
}

static void write_mapping(const struct cf_writer *writer)
{
    const attribute_list *attributes = &writer->grid->mapping.attributes;
    const struct nc_file *output = writer->output;
    struct coordinates *coordinates = writer->coordinates;
    coordinates->mapping =
        unused_name(writer, crs_is_rotated_pole(attributes) ? "rotated_pole" : "crs", "");
    const struct nc_file_item item =
        nc_file_variable(output, coordinates->group, coordinates->mapping, NC_FILE_INT, 0, NULL);
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];
        const bool is_count = strcmp(attribute->name, "healpix_nside") == 0;
        if (attribute->name[0] == '_') {
            continue;
        }
        if (attribute->text != NULL) {
            nc_file_text(output, item, attribute->name, attribute->text);
        } else {
            nc_file_numbers(output, item, attribute->name, is_count ? NC_FILE_INT : NC_FILE_DOUBLE,
                            attribute->count, attribute->numbers);
        }
    }
    nc_file_values(output, item, &(double){0});
}

static void write_dimensions(const struct cf_writer *writer)
{
    static const char *const NAMES[2][2] = {{"x", "y"}, {"rlon", "rlat"}};
    static const char *const ON_MAP[2][2] = {{"projection_x_coordinate", "projection_y_coordinate"},
                                             {"grid_longitude", "grid_latitude"}};
    const struct nc_file *output = writer->output;
    const int group = writer->coordinates->group;
    int *dimensions = writer->coordinates->dimensions;
    if (writer->coordinates->rank == 1) {
        dimensions[0] =
            nc_file_dimension(output, group, unused_name(writer, "cell", ""), writer->cells->size);
        return;
    }

    const struct grid_mapping *mapping = &writer->grid->mapping;
    const bool rotated = crs_is_rotated_pole(&mapping->attributes);
    for (int which = 1; which >= 0; which--) {
        const char *name = unused_name(writer, NAMES[rotated][which], "");
        int *dimension = &dimensions[1 - which];
        *dimension = nc_file_dimension(output, group, name, writer->grid->shape.lengths[1 - which]);
        if (mapping->x != NULL) {
            const struct nc_file_item axis =
                nc_file_variable(output, group, name, NC_FILE_DOUBLE, 1, dimension);
            label(output, axis, ON_MAP[rotated][which], rotated ? "degrees" : mapping->units,
                  AXES[which]);
            nc_file_values(output, axis, which == 0 ? mapping->x : mapping->y);
        }
    }
}

static ekman_status write_cells(const struct cf_writer *writer, int deflate)
{
    const struct nc_file *output = writer->output;
    struct coordinates *coordinates = writer->coordinates;
    const int corner_count = grid_corner_count(writer->grid);
    struct root_writer_variable centres = {
        .group = coordinates->group,
        .type = NC_FILE_DOUBLE,
        .deflate = deflate,
        .rank = coordinates->rank,
        .dimensions = {coordinates->dimensions[0], coordinates->dimensions[1]}};
    struct root_writer_variable corners = centres;
    corners.trailing = corner_count;
    if (corner_count > 0) {
        corners.dimensions[corners.rank++] = nc_file_dimension(
            output, coordinates->group, unused_name(writer, "vertices", ""), corner_count);
    }

    char *auxiliary = NULL;
    for (int which = 0; which < 2; which++) {
        centres.name = unused_name(writer, SHORT_NAMES[which], "");
        corners.name = unused_name(writer, centres.name, "_bnds");
        TRY(text_append(output->memory, &auxiliary, "%s%s", which > 0 ? " " : "", centres.name));
        root_writer_define(writer->cells, &centres);
        label(output, centres.item, STANDARD_NAMES[which], UNITS[which], NULL);
        nc_file_text(output, centres.item, "bounds", corner_count > 0 ? corners.name : NULL);
        TRY(write_quantity(writer->cells, writer->grid, which == 0 ? QUANTITY_LON : QUANTITY_LAT,
                           &centres));
        if (corner_count > 0) {
            root_writer_define(writer->cells, &corners);
            TRY(write_quantity(writer->cells, writer->grid,
                               (enum quantity)(QUANTITY_CORNER_LON + which), &corners));
        }
    }
    coordinates->auxiliary = auxiliary;
    return EKMAN_OK;
}

ekman_status grid_write_cf(struct root_writer *cells, const ekman_grid *grid, int group,
                           const word_list *taken, int deflate, struct coordinates *coordinates)
{
    *coordinates = (struct coordinates){.group = group, .rank = cells->row_length > 0 ? 2 : 1};
    const struct cf_writer writer = {cells, cells->output, grid, taken, coordinates};
    if (grid->on_axes) {
        write_axes(&writer);
        return grid->runtime->fault.status;
    }
    write_dimensions(&writer);
    if (grid->mapping.attributes.count > 0) {
        write_mapping(&writer);
    }
    return write_cells(&writer, deflate);
}

ekman_status grid_write_flat(const struct nc_file *output, const ekman_grid *grid,
                             const struct flat_names *names, int *cell_dimension)
{
    /* Other tools know one and two dimensions, the fastest first. */
    const int64_t size = grid->distribution->global_size;
    const int rank = grid->shape.rank == 2 ? 2 : 1;
    const double lengths[] = {(double)(rank == 2 ? grid->shape.lengths[1] : size),
                              (double)grid->shape.lengths[0]};
    const int width = grid_corner_count(grid) > 0 ? grid_corner_count(grid) : 4;
    const int dimensions[] = {nc_file_dimension(output, output->root, names->size, size),
                              nc_file_dimension(output, output->root, names->corners, width),
                              nc_file_dimension(output, output->root, names->rank, rank)};
    const int type = lengths[0] > INT32_MAX ? NC_FILE_INT64 : NC_FILE_INT;
    nc_file_values(output,
                   nc_file_variable(output, output->root, names->dims, type, 1, &dimensions[2]),
                   lengths);
    *cell_dimension = dimensions[0];

    struct root_writer *cells;
    TRY(root_writer_create(output, grid->distribution, 0, &cells));
    const char *const variables[] = {names->centre_lon, names->centre_lat, names->corner_lon,
                                     names->corner_lat, names->mask,       names->area};
    for (enum quantity quantity = QUANTITY_LON; quantity <= QUANTITY_AREA; quantity++) {
        const bool of_corners = quantity == QUANTITY_CORNER_LON || quantity == QUANTITY_CORNER_LAT;
        struct root_writer_variable variable = {.name = variables[quantity],
                                                .group = output->root,
                                                .type = quantity == QUANTITY_MASK ? NC_FILE_INT
                                                                                  : NC_FILE_DOUBLE,
                                                .rank = of_corners ? 2 : 1,
                                                .dimensions = {dimensions[0], dimensions[1]},
                                                .trailing = of_corners ? width : 0};
        root_writer_define(cells, &variable);
        nc_file_text(output, variable.item, "units",
                     quantity == QUANTITY_MASK   ? "unitless"
                     : quantity == QUANTITY_AREA ? "square radians"
                                                 : "degrees");
        TRY(write_quantity(cells, grid, quantity, &variable));
    }
    arena_destroy(cells->memory);
    return EKMAN_OK;
}
