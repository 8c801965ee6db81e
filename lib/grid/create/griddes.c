/* Creates the grid that a CDO description file gives, with one function for each gridtype. */
#include "grid/create/griddes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "grid/create/finish.h"
#include "grid/create/from_name.h"
#include "grid/create/griddes_parse.h"
#include "grid/create/healpix.h"
#include "grid/create/projected_grid.h"

static const char GEOMETRY_KEYS[] =
    "gridtype gridsize xsize ysize xfirst yfirst xinc yinc xvals yvals xbounds ybounds xunits "
    "yunits nvertex reducedpoints rowlon mask";

/* These keys are accepted, and have no effect on the cells. */
static const char LABEL_KEYS[] =
    "xname yname xlongname ylongname xstdname ystdname xdimname ydimname vdimname datatype numlpe "
    "np uuid number position path uri area grid_mapping scanningmode";

/* CF's attributes of a grid mapping, and those that common tools add. Any other name of a whole
 * definition is accepted too. */
static const char MAPPING_KEYS[] =
    "grid_mapping_name grid_north_pole_latitude grid_north_pole_longitude standard_parallel "
    "north_pole_grid_longitude latitude_of_projection_origin longitude_of_projection_origin "
    "longitude_of_central_meridian straight_vertical_longitude_from_pole false_easting "
    "false_northing scale_factor_at_projection_origin scale_factor_at_central_meridian "
    "perspective_point_height sweep_angle_axis fixed_angle_axis earth_radius semi_major_axis "
    "semi_minor_axis inverse_flattening longitude_of_prime_meridian towgs84 crs_wkt proj_params "
    "azimuth_of_central_line rectified_grid_angle geographic_crs_name "
    "projected_crs_name horizontal_datum_name reference_ellipsoid_name prime_meridian_name "
    "geotransform long_name units comment healpix_nside healpix_order refinement_level "
    "indexing_scheme";

struct description {
    ekman_runtime *runtime;
    struct arena *owner;
    struct arena *scratch;
    attribute_list entries;
    attribute_list mapping; /* the entries that are attributes of a grid mapping */
};

/* Finds the entry whose key is `axis` ("x", "y" or "") followed by `key`. */
static const struct attribute *find_entry(const struct description *input, const char *axis,
                                          const char *key)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", axis, key);
    return attributes_find(&input->entries, name);
}

/* Gets exactly `count` numbers. `*numbers` is null if the key is absent. */
static ekman_status get_numbers(const struct description *input, const char *axis, const char *key,
                                int64_t count, const double **numbers)
{
    const struct attribute *entry = find_entry(input, axis, key);
    *numbers = entry != NULL ? entry->numbers : NULL;
    if (entry != NULL && (int64_t)entry->count != count) {
        return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: %s needs %" PRId64 " number%s, with a point as decimal mark, and has "
                    "'%.*s'%s",
                    entry->type, entry->name, count, text_plural(count),
                    (int)MIN(strcspn(entry->text, "\r\n"), 40), entry->text,
                    entry->count > 1 && count > 1 ? " and so on, but not that many" : "");
    }
    return EKMAN_OK;
}

static ekman_status require(const struct description *input, const char *axis, const char *key,
                            int64_t count, const double **numbers)
{
    TRY(get_numbers(input, axis, key, count, numbers));
    if (*numbers == NULL) {
        return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT, "it has no %s%s", axis, key);
    }
    return EKMAN_OK;
}

static ekman_status get_size(const struct description *input, const char *axis, const char *key,
                             int64_t *size)
{
    const double *number;
    TRY(require(input, axis, key, 1, &number));
    const double max = axis[0] != '\0' ? LONLAT_AXIS_MAX_CELLS : INT32_MAX;
    if (*number < 1 || *number > max || *number != rint(*number)) {
        return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: %s%s must be a whole number from 1 to %.0f",
                    find_entry(input, axis, key)->type, axis, key, max);
    }
    *size = (int64_t)*number;
    return EKMAN_OK;
}

static ekman_status get_axis(const struct description *input, const char *axis,
                             struct given_axis *given)
{
    const double *step;
    TRY(get_size(input, axis, "size", &given->count));
    TRY(get_numbers(input, axis, "bounds", 2 * given->count, &given->bounds));
    TRY(get_numbers(input, axis, "vals", given->count, &given->centres));
    TRY(get_numbers(input, axis, "inc", 1, &step));
    if (given->centres != NULL) {
        return EKMAN_OK;
    }

    const double *first;
    double *values;
    TRY(require(input, axis, "first", 1, &first));
    if (given->count > 1) {
        TRY(require(input, axis, "inc", 1, &step));
    }
    TRY(ALLOCATE(input->scratch, values, given->count + 2));
    for (int64_t i = 0; i < given->count; i++) {
        values[i] = i > 0 ? *first + (double)i * *step : *first;
    }
    given->centres = values;
    if (given->count == 1 && step != NULL && given->bounds == NULL) {
        values[1] = *first - *step / 2;
        values[2] = *first + *step / 2;
        given->bounds = values + 1;
    }
    return EKMAN_OK;
}

/* Gaussian latitudes need not be listed. */
static ekman_status get_gaussian_rows(const struct description *input, struct given_axis *lat)
{
    if (find_entry(input, "y", "vals") != NULL) {
        return get_axis(input, "y", lat);
    }
    if (find_entry(input, "y", "inc") != NULL || find_entry(input, "y", "bounds") != NULL) {
        return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT,
                    "Gaussian rows take no yinc, and ybounds only with yvals");
    }
    TRY(get_size(input, "y", "size", &lat->count));
    TRY(grid_gaussian_axis(input->scratch, lat->count, lat));
    if (attributes_number(&input->entries, "yfirst", 90) < 0) {
        for (int64_t k = 0; k < 2 * lat->count; k++) {
            ((double *)lat->centres)[k / 2] *= k % 2 == 0 ? -1 : 1;
            ((double *)lat->bounds)[k] *= -1;
        }
    }
    return EKMAN_OK;
}

static ekman_status get_projected_axes(const struct description *input, struct projected_axes *axes)
{
    *axes = (struct projected_axes){.x_units = attributes_text(&input->entries, "xunits"),
                                    .y_units = attributes_text(&input->entries, "yunits"),
                                    .mapping = &input->mapping};
    TRY(get_axis(input, "x", &axes->x));
    return get_axis(input, "y", &axes->y);
}

static ekman_status create_projected(const struct description *input, ekman_grid **grid)
{
    if (text_is_one_of(attributes_text(&input->mapping, "grid_mapping_name"), "healpix")) {
        struct healpix healpix;
        TRY(healpix_from_mapping(&input->runtime->fault, &input->mapping, &healpix));
        return grid_create_healpix(input->runtime, input->owner, healpix, grid);
    }
    struct projected_axes axes;
    TRY(get_projected_axes(input, &axes));
    return projected_grid_create(input->runtime, input->owner, axes, grid);
}

static ekman_status create_lonlat(const struct description *input, ekman_grid **grid)
{
    if (crs_is_projection(&input->mapping)) {
        return create_projected(input, grid);
    }
    struct projected_axes axes;
    TRY(get_projected_axes(input, &axes));
    return grid_create_on_axes(input->runtime, input->owner, NULL, axes.x, axes.y, grid);
}

static ekman_status create_gaussian(const struct description *input, ekman_grid **grid)
{
    struct given_axis lon = {0};
    struct given_axis lat;
    TRY(get_gaussian_rows(input, &lat));
    if (find_entry(input, "x", "vals") != NULL || find_entry(input, "x", "inc") != NULL) {
        TRY(get_axis(input, "x", &lon));
    } else {
        double *centres;
        TRY(get_size(input, "x", "size", &lon.count));
        TRY(ALLOCATE(input->scratch, centres, lon.count));
        for (int64_t i = 0; i < lon.count; i++) {
            centres[i] = attributes_number(&input->entries, "xfirst", 0) +
                         360 * (double)i / (double)lon.count;
        }
        lon.centres = centres;
    }
    return grid_create_on_axes(input->runtime, input->owner, NULL, lon, lat, grid);
}

static ekman_status create_reduced(const struct description *input, ekman_grid **grid)
{
    struct given_axis lat;
    const double *points;
    TRY(get_gaussian_rows(input, &lat));
    TRY(require(input, "", find_entry(input, "", "rowlon") != NULL ? "rowlon" : "reducedpoints",
                lat.count, &points));
    return grid_create_reduced(input->runtime, input->owner, lat, points, grid);
}

static ekman_status copy_coordinates(const struct description *input, const char *axis,
                                     const ekman_grid *grid, double *centres, double *corners)
{
    const struct run block = grid_block(grid);
    const int64_t size = grid->distribution->global_size;
    const int width = grid->mesh.width;
    const struct attribute *units = find_entry(input, axis, "units");
    const double scale = units != NULL && crs_is_radians(units->text) ? TRIG_DEGREES : 1;

    const double *values;
    TRY(require(input, axis, "vals", size, &values));
    for (int64_t i = 0; i < block.count; i++) {
        centres[i] = scale * values[block.first + i];
    }
    if (width > 0) {
        TRY(require(input, axis, "bounds", size * width, &values));
    }
    for (int64_t i = 0; i < (int64_t)block.count * width; i++) {
        corners[i] = scale * values[block.first * width + i];
    }
    return EKMAN_OK;
}

static ekman_status create_cells(const struct description *input, struct grid_shape shape,
                                 int64_t width, ekman_grid **grid)
{
    const double *present;
    TRY(require(input, "x", "vals", grid_shape_size(shape), &present));
    TRY(grid_begin(input->runtime, input->owner, shape, NULL, grid));
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, grid_block(*grid).count, (int)width, mesh));
    TRY(copy_coordinates(input, "x", *grid, mesh->lon, mesh->corner_lon));
    TRY(copy_coordinates(input, "y", *grid, mesh->lat, mesh->corner_lat));
    return grid_finish_mesh(*grid);
}

static ekman_status create_curvilinear(const struct description *input, ekman_grid **grid)
{
    struct grid_shape shape = {.rank = 2};
    TRY(get_size(input, "y", "size", &shape.lengths[0]));
    TRY(get_size(input, "x", "size", &shape.lengths[1]));
    return create_cells(input, shape, find_entry(input, "x", "bounds") != NULL ? 4 : 0, grid);
}

static ekman_status create_unstructured(const struct description *input, ekman_grid **grid)
{
    struct grid_shape shape = {.rank = 1};
    int64_t width = 0;
    TRY(get_size(input, "", "gridsize", &shape.lengths[0]));
    if (find_entry(input, "x", "bounds") != NULL) {
        TRY(get_size(input, "", "nvertex", &width));
    }
    return create_cells(input, shape, width, grid);
}

static ekman_status reject_key(const struct description *input, const struct attribute *entry)
{
    word_list keys = {0};
    struct guess guess = {.word = entry->name};
    TRY(text_split(input->scratch, GEOMETRY_KEYS, " ", &keys));
    TRY(text_split(input->scratch, MAPPING_KEYS, " ", &keys));
    for (size_t k = 0; k < keys.count; k++) {
        text_offer(&guess, keys.items[k]);
    }
    return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT, "line %d: unknown key '%.40s'%s",
                entry->type, entry->name,
                text_is_one_of(entry->name, MAPPING_KEYS) ? " without a grid_mapping_name"
                                                          : text_hint(&guess));
}

/* Collects the attributes of the grid mapping, and rejects unknown keys. */
static ekman_status collect_mapping(struct description *input)
{
    const bool has_mapping = find_entry(input, "", "grid_mapping_name") != NULL ||
                             crs_definition(&input->entries, 0) != NULL;
    for (size_t i = 0; i < input->entries.count; i++) {
        struct attribute entry = input->entries.items[i];
        if (text_is_one_of(entry.name, GEOMETRY_KEYS) || text_is_one_of(entry.name, LABEL_KEYS) ||
            entry.name[0] == '_') {
            continue;
        }
        if (!has_mapping ||
            !(text_is_one_of(entry.name, MAPPING_KEYS) || crs_is_definition_name(entry.name))) {
            return reject_key(input, &entry);
        }
        if (entry.count > 1 && strcmp(entry.name, "standard_parallel") != 0 &&
            strcmp(entry.name, "towgs84") != 0) {
            const double *one;
            return get_numbers(input, "", entry.name, 1, &one);
        }
        entry.text = entry.count > 0 ? NULL : entry.text;
        entry.type = 0;
        TRY(LIST_ADD(input->scratch, input->mapping, entry));
    }
    return EKMAN_OK;
}

/* Only lists of cells may be in radians, and only a map's axes in lengths. */
static ekman_status check_units(const struct description *input, const char *type)
{
    const bool on_map = crs_is_projection(&input->mapping) && !crs_is_rotated_pole(&input->mapping);
    const bool is_list = text_is_one_of(type, "curvilinear unstructured cell");
    for (int k = 0; k < 2 && !on_map; k++) {
        const struct attribute *units = find_entry(input, k == 0 ? "x" : "y", "units");
        if (units != NULL && !is_list &&
            (crs_is_radians(units->text) || crs_parse_units(units->text).metres > 0)) {
            return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT,
                        "line %d: the axes of this grid must be in degrees, not %s", units->type,
                        units->text);
        }
    }
    return EKMAN_OK;
}

/* Checks gridsize and applies the mask, which any gridtype may have. */
static ekman_status finish(const struct description *input, ekman_grid *grid)
{
    const int64_t size = grid->distribution->global_size;
    const double *stated;
    TRY(get_numbers(input, "", "gridsize", 1, &stated));
    if (stated != NULL && *stated != (double)size) {
        return FAIL(&input->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: gridsize is %.0f, but the grid has %" PRId64 " cells",
                    find_entry(input, "", "gridsize")->type, *stated, size);
    }

    const double *mask;
    TRY(get_numbers(input, "", "mask", size, &mask));
    return mask != NULL ? grid_set_mask(grid, mask + grid_block(grid).first, true) : EKMAN_OK;
}

ekman_status griddes_create(ekman_runtime *runtime, struct arena *owner, char *text,
                            ekman_grid **grid)
{
    static const struct {
        const char *names;
        ekman_status (*create)(const struct description *input, ekman_grid **grid);
    } TYPES[] = {
        {"lonlat latlon", create_lonlat},           {"gaussian", create_gaussian},
        {"gaussian_reduced", create_reduced},       {"curvilinear", create_curvilinear},
        {"unstructured cell", create_unstructured}, {"projection healpix", create_projected}};

    struct description input = {.runtime = runtime, .owner = owner};
    TRY(arena_create(runtime->scratch, &input.scratch));
    TRY(griddes_parse(input.scratch, text, &input.entries));
    TRY(collect_mapping(&input));

    const struct attribute *type = find_entry(&input, "", "gridtype");
    if (type == NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "it has no gridtype");
    }
    TRY(check_units(&input, type->text));
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (text_is_one_of(type->text, TYPES[i].names)) {
            TRY(TYPES[i].create(&input, grid));
            TRY(finish(&input, *grid));
            arena_destroy(input.scratch);
            return EKMAN_OK;
        }
    }
    return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                "line %d: gridtype must be lonlat, gaussian, gaussian_reduced, curvilinear, "
                "unstructured or projection, and is %.40s",
                type->type, type->text);
}
