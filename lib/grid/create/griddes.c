/* One function for each gridtype. */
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
#include "grid/create/projection.h"

static const char FILE_GRID_KEYS[] =
    "gridtype gridsize xsize ysize xfirst yfirst xinc yinc xvals yvals xbounds ybounds xunits "
    "yunits nvertex reducedpoints rowlon mask";

/* These name or annotate, and leave the cells as they are. */
static const char LABEL_KEYS[] =
    "xname yname xlongname ylongname xstdname ystdname xdimname ydimname vdimname datatype numlpe "
    "np uuid number position path uri area grid_mapping scanningmode";

/* CF's attributes of a grid mapping, and those that common tools add. */
static const char MAPPING_KEYS[] =
    "grid_mapping_name grid_north_pole_latitude grid_north_pole_longitude "
    "north_pole_grid_longitude "
    "standard_parallel latitude_of_projection_origin longitude_of_projection_origin "
    "longitude_of_central_meridian straight_vertical_longitude_from_pole false_easting "
    "false_northing "
    "scale_factor_at_projection_origin scale_factor_at_central_meridian perspective_point_height "
    "sweep_angle_axis fixed_angle_axis earth_radius semi_major_axis semi_minor_axis "
    "inverse_flattening "
    "longitude_of_prime_meridian towgs84 crs_wkt spatial_ref proj_params proj4 proj4text "
    "proj4string "
    "proj4_params epsg_code geographic_crs_name projected_crs_name horizontal_datum_name "
    "reference_ellipsoid_name prime_meridian_name geotransform long_name units comment "
    "healpix_nside healpix_order refinement_level indexing_scheme";

struct description {
    ekman_runtime *runtime;
    struct arena *owner;
    struct arena *scratch;
    attribute_list entries;
    attribute_list mapping; /* the entries that are attributes of a grid mapping */
};

/* The entry for a key, which may begin with the letter of an axis. */
static const struct attribute *entry_of(const struct description *description, const char *axis,
                                        const char *key)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", axis, key);
    return attributes_find(&description->entries, name);
}

/* Null if the key is absent. */
static ekman_status get_numbers(const struct description *description, const char *axis,
                                const char *key, int64_t count, const double **numbers)
{
    const struct attribute *entry = entry_of(description, axis, key);
    *numbers = entry != NULL ? entry->numbers : NULL;
    if (entry != NULL && (int64_t)entry->count != count) {
        return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: %s needs %" PRId64 " number%s, with a point as decimal mark, and has "
                    "'%.*s'%s",
                    entry->type, entry->name, count, text_plural(count),
                    (int)MIN(strcspn(entry->text, "\r\n"), 40), entry->text,
                    entry->count > 1 && count > 1 ? " and so on, but not that many" : "");
    }
    return EKMAN_OK;
}

static ekman_status require(const struct description *description, const char *axis,
                            const char *key, int64_t count, const double **numbers)
{
    TRY(get_numbers(description, axis, key, count, numbers));
    if (*numbers == NULL) {
        return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT, "it lacks %s%s", axis, key);
    }
    return EKMAN_OK;
}

static ekman_status get_size(const struct description *description, const char *axis,
                             const char *key, int64_t *size)
{
    const double *number;
    TRY(require(description, axis, key, 1, &number));
    const double max = axis[0] != '\0' ? LONLAT_AXIS_MAX_CELLS : INT32_MAX;
    if (*number < 1 || *number > max || *number != rint(*number)) {
        return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: %s%s must be a whole number from 1 to %.0f",
                    entry_of(description, axis, key)->type, axis, key, max);
    }
    *size = (int64_t)*number;
    return EKMAN_OK;
}

static ekman_status get_axis(const struct description *description, const char *axis,
                             struct given_axis *given)
{
    const double *step;
    TRY(get_size(description, axis, "size", &given->count));
    TRY(get_numbers(description, axis, "bounds", 2 * given->count, &given->bounds));
    TRY(get_numbers(description, axis, "vals", given->count, &given->centres));
    TRY(get_numbers(description, axis, "inc", 1, &step));
    if (given->centres != NULL) {
        return EKMAN_OK;
    }

    const double *first;
    double *values;
    TRY(require(description, axis, "first", 1, &first));
    if (given->count > 1) {
        TRY(require(description, axis, "inc", 1, &step));
    }
    TRY(ALLOCATE(description->scratch, values, given->count + 2));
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
static ekman_status get_gaussian_rows(const struct description *description, struct given_axis *lat)
{
    if (entry_of(description, "y", "vals") != NULL) {
        return get_axis(description, "y", lat);
    }
    if (entry_of(description, "y", "inc") != NULL || entry_of(description, "y", "bounds") != NULL) {
        return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT,
                    "Gaussian rows take no yinc, and ybounds only with yvals");
    }
    TRY(get_size(description, "y", "size", &lat->count));
    TRY(grid_gaussian_axis(description->scratch, lat->count, lat));
    if (attributes_number(&description->entries, "yfirst", 90) < 0) {
        for (int64_t k = 0; k < 2 * lat->count; k++) {
            ((double *)lat->centres)[k / 2] *= k % 2 == 0 ? -1 : 1;
            ((double *)lat->bounds)[k] *= -1;
        }
    }
    return EKMAN_OK;
}

static ekman_status get_projected_axes(const struct description *description,
                                       struct projected_axes *axes)
{
    *axes = (struct projected_axes){.units = attributes_text(&description->entries, "xunits"),
                                    .mapping = &description->mapping};
    TRY(get_axis(description, "x", &axes->x));
    return get_axis(description, "y", &axes->y);
}

static ekman_status create_projected(const struct description *description, ekman_grid **grid)
{
    if (text_is_one_of(attributes_text(&description->mapping, "grid_mapping_name"), "healpix")) {
        struct healpix healpix;
        TRY(healpix_from_mapping(&description->runtime->fault, &description->mapping, &healpix));
        return healpix_create(description->runtime, description->owner, healpix, grid);
    }
    struct projected_axes axes;
    TRY(get_projected_axes(description, &axes));
    return projection_create_grid(description->runtime, description->owner, &axes, grid);
}

static ekman_status create_lonlat(const struct description *description, ekman_grid **grid)
{
    if (crs_is_projection(&description->mapping)) {
        return create_projected(description, grid);
    }
    struct projected_axes axes;
    TRY(get_projected_axes(description, &axes));
    return grid_create_on_axes(description->runtime, description->owner, NULL, axes.x, axes.y,
                               grid);
}

static ekman_status create_gaussian(const struct description *description, ekman_grid **grid)
{
    struct given_axis lon = {0};
    struct given_axis lat;
    TRY(get_gaussian_rows(description, &lat));
    if (entry_of(description, "x", "vals") != NULL || entry_of(description, "x", "inc") != NULL) {
        TRY(get_axis(description, "x", &lon));
    } else {
        double *centres;
        TRY(get_size(description, "x", "size", &lon.count));
        TRY(ALLOCATE(description->scratch, centres, lon.count));
        for (int64_t i = 0; i < lon.count; i++) {
            centres[i] = attributes_number(&description->entries, "xfirst", 0) +
                         360 * (double)i / (double)lon.count;
        }
        lon.centres = centres;
    }
    return grid_create_on_axes(description->runtime, description->owner, NULL, lon, lat, grid);
}

static ekman_status create_reduced(const struct description *description, ekman_grid **grid)
{
    struct given_axis lat;
    const double *points;
    TRY(get_gaussian_rows(description, &lat));
    TRY(require(description, "",
                entry_of(description, "", "rowlon") != NULL ? "rowlon" : "reducedpoints", lat.count,
                &points));
    return grid_create_reduced(description->runtime, description->owner, lat, points, grid);
}

static ekman_status copy_coordinates(const struct description *description, const char *axis,
                                     const ekman_grid *grid, double *centres, double *corners)
{
    const struct run block = grid_block(grid);
    const int64_t size = grid->distribution->global_size;
    const int width = grid->mesh.width;
    const struct attribute *units = entry_of(description, axis, "units");
    const double scale =
        units != NULL && text_is_one_of(units->text, "rad radian radians") ? TRIG_DEGREES : 1;

    const double *values;
    TRY(require(description, axis, "vals", size, &values));
    for (int64_t i = 0; i < block.count; i++) {
        centres[i] = scale * values[block.first + i];
    }
    if (width > 0) {
        TRY(require(description, axis, "bounds", size * width, &values));
    }
    for (int64_t i = 0; i < (int64_t)block.count * width; i++) {
        corners[i] = scale * values[block.first * width + i];
    }
    return EKMAN_OK;
}

static ekman_status create_cells(const struct description *description, struct grid_shape shape,
                                 int64_t width, ekman_grid **grid)
{
    const double *present;
    TRY(require(description, "x", "vals", grid_shape_size(shape), &present));
    TRY(grid_begin(description->runtime, description->owner, shape, NULL, grid));
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, grid_block(*grid).count, (int)width, mesh));
    TRY(copy_coordinates(description, "x", *grid, mesh->lon, mesh->corner_lon));
    TRY(copy_coordinates(description, "y", *grid, mesh->lat, mesh->corner_lat));
    return grid_finish_mesh(*grid);
}

static ekman_status create_curvilinear(const struct description *description, ekman_grid **grid)
{
    struct grid_shape shape = {.rank = 2};
    TRY(get_size(description, "y", "size", &shape.lengths[0]));
    TRY(get_size(description, "x", "size", &shape.lengths[1]));
    return create_cells(description, shape, entry_of(description, "x", "bounds") != NULL ? 4 : 0,
                        grid);
}

static ekman_status create_unstructured(const struct description *description, ekman_grid **grid)
{
    struct grid_shape shape = {.rank = 1};
    int64_t width = 0;
    TRY(get_size(description, "", "gridsize", &shape.lengths[0]));
    if (entry_of(description, "x", "bounds") != NULL) {
        TRY(get_size(description, "", "nvertex", &width));
    }
    return create_cells(description, shape, width, grid);
}

static ekman_status refuse_key(const struct description *description, const struct attribute *entry)
{
    word_list keys = {0};
    struct guess guess = {.word = entry->name};
    TRY(text_split(description->scratch, FILE_GRID_KEYS, " ", &keys));
    TRY(text_split(description->scratch, MAPPING_KEYS, " ", &keys));
    for (size_t k = 0; k < keys.count; k++) {
        text_offer(&guess, keys.items[k]);
    }
    return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT, "line %d: unknown key '%.40s'%s",
                entry->type, entry->name,
                text_is_one_of(entry->name, MAPPING_KEYS) ? " without a grid_mapping_name"
                                                          : text_hint(&guess));
}

/* Picks out the attributes of the grid mapping. */
static ekman_status sort_keys(struct description *description)
{
    const bool has_mapping = entry_of(description, "", "grid_mapping_name") != NULL ||
                             entry_of(description, "", "proj_params") != NULL ||
                             entry_of(description, "", "crs_wkt") != NULL;
    for (size_t i = 0; i < description->entries.count; i++) {
        struct attribute entry = description->entries.items[i];
        if (text_is_one_of(entry.name, FILE_GRID_KEYS) || text_is_one_of(entry.name, LABEL_KEYS) ||
            entry.name[0] == '_') {
            continue;
        }
        if (!has_mapping || !text_is_one_of(entry.name, MAPPING_KEYS)) {
            return refuse_key(description, &entry);
        }
        if (entry.count > 1 && strcmp(entry.name, "standard_parallel") != 0 &&
            strcmp(entry.name, "towgs84") != 0) {
            const double *one;
            return get_numbers(description, "", entry.name, 1, &one);
        }
        entry.text = entry.count > 0 ? NULL : entry.text;
        entry.type = 0;
        TRY(LIST_ADD(description->scratch, description->mapping, entry));
    }
    return EKMAN_OK;
}

/* Only lists of cells may be in radians, and only a map's axes in lengths. */
static ekman_status check_units(const struct description *description, const char *type)
{
    const bool on_map =
        crs_is_projection(&description->mapping) && !crs_is_rotated_pole(&description->mapping);
    const bool is_list = text_is_one_of(type, "curvilinear unstructured cell");
    for (int k = 0; k < 2 && !on_map; k++) {
        const struct attribute *units = entry_of(description, k == 0 ? "x" : "y", "units");
        if (units != NULL && !is_list && text_is_one_of(units->text, "rad radian radians m km")) {
            return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT,
                        "line %d: the axes of this grid must be in degrees, not %s", units->type,
                        units->text);
        }
    }
    return EKMAN_OK;
}

/* Applies what may come with any gridtype. */
static ekman_status finish(const struct description *description, ekman_grid *grid)
{
    const int64_t size = grid->distribution->global_size;
    const double *stated;
    TRY(get_numbers(description, "", "gridsize", 1, &stated));
    if (stated != NULL && *stated != (double)size) {
        return FAIL(&description->runtime->fault, EKMAN_ERROR_INPUT,
                    "line %d: gridsize is %.0f, but the grid has %" PRId64 " cells",
                    entry_of(description, "", "gridsize")->type, *stated, size);
    }

    const double *mask;
    TRY(get_numbers(description, "", "mask", size, &mask));
    return mask != NULL ? grid_set_mask(grid, mask + grid_block(grid).first, true) : EKMAN_OK;
}

ekman_status griddes_create(ekman_runtime *runtime, struct arena *owner, char *text,
                            ekman_grid **grid)
{
    static const struct {
        const char *names;
        ekman_status (*create)(const struct description *description, ekman_grid **grid);
    } TYPES[] = {
        {"lonlat latlon", create_lonlat},           {"gaussian", create_gaussian},
        {"gaussian_reduced", create_reduced},       {"curvilinear", create_curvilinear},
        {"unstructured cell", create_unstructured}, {"projection healpix", create_projected}};

    struct description description = {.runtime = runtime, .owner = owner};
    TRY(arena_create(runtime->scratch, &description.scratch));
    TRY(griddes_parse(description.scratch, text, &description.entries));
    TRY(sort_keys(&description));

    const struct attribute *type = entry_of(&description, "", "gridtype");
    if (type == NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "it lacks gridtype");
    }
    TRY(check_units(&description, type->text));
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (text_is_one_of(type->text, TYPES[i].names)) {
            TRY(TYPES[i].create(&description, grid));
            TRY(finish(&description, *grid));
            arena_destroy(description.scratch);
            return EKMAN_OK;
        }
    }
    return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                "line %d: gridtype must be lonlat, gaussian, gaussian_reduced, curvilinear, "
                "unstructured or "
                "projection, and is %.40s",
                type->type, type->text);
}
