/* Translates CF's names for projections and their parameters into PROJ's. */
#include "grid/create/crs.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"

static const struct {
    const char *cf;
    const char *proj;
    const char *standard_parallel; /* what PROJ calls the first one */
} PROJECTIONS[] = {
    {"albers_conical_equal_area", "aea", "lat_1"},
    {"azimuthal_equidistant", "aeqd", NULL},
    {"geostationary", "geos", NULL},
    {"lambert_azimuthal_equal_area", "laea", NULL},
    {"lambert_conformal_conic", "lcc", "lat_1"},
    {"lambert_cylindrical_equal_area", "cea", "lat_ts"},
    {"mercator", "merc", "lat_ts"},
    {"orthographic", "ortho", NULL},
    {"polar_stereographic", "stere", "lat_ts"},
    {"sinusoidal", "sinu", NULL},
    {"stereographic", "stere", NULL},
    {"transverse_mercator", "tmerc", NULL},
    {"vertical_perspective", "nsper", NULL},
};

/* PROJ takes the first of a repeated parameter, so the more specific names come first. */
static const struct {
    const char *cf;
    const char *proj;
    bool in_units; /* it is in the units of the coordinates */
} PARAMETERS[] = {
    {"straight_vertical_longitude_from_pole", "lon_0", false},
    {"longitude_of_central_meridian", "lon_0", false},
    {"longitude_of_projection_origin", "lon_0", false},
    {"latitude_of_projection_origin", "lat_0", false},
    {"scale_factor_at_projection_origin", "k_0", false},
    {"scale_factor_at_central_meridian", "k_0", false},
    {"perspective_point_height", "h", false},
    {"false_easting", "x_0", true},
    {"false_northing", "y_0", true},
};

/* Attributes that hold a whole definition, as various tools name them. */
static const char *const DEFINITIONS[] = {"crs_wkt",   "spatial_ref", "proj_params",  "proj4",
                                          "proj4text", "proj4string", "proj4_params", "EPSG_code"};

static const char *whole_definition(const attribute_list *mapping)
{
    for (size_t i = 0; i < COUNT_OF(DEFINITIONS); i++) {
        const char *text = attributes_text(mapping, DEFINITIONS[i]);
        if (text != NULL && text[0] != '\0') {
            return text;
        }
    }
    return NULL;
}

bool crs_is_radians(const char *units)
{
    /* Files have rad, radian, Radians, radians_east and more. A rate such as rad/s is no angle. */
    return units != NULL && strncasecmp(units, "rad", 3) == 0 && strchr(units, '/') == NULL &&
           strstr(units, "-1") == NULL;
}

bool crs_is_rotated_pole(const attribute_list *mapping)
{
    return text_is_one_of(attributes_text(mapping, "grid_mapping_name"),
                          "rotated_latitude_longitude");
}

bool crs_is_projection(const attribute_list *mapping)
{
    const char *name = attributes_text(mapping, "grid_mapping_name");
    return name != NULL ? !text_is_one_of(name, "latitude_longitude healpix")
                        : whole_definition(mapping) != NULL;
}

/* The digits are written as whole numbers, since a locale may have a decimal comma. */
static ekman_status add_parameter(struct arena *arena, char **definition, const char *name,
                                  double value)
{
    if (!(fabs(value) < 1e12)) {
        return isnan(value) ? EKMAN_OK
                            : FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                                   "the grid mapping has the impossible parameter %g", value);
    }
    const double fraction = MIN(rint((fabs(value) - trunc(fabs(value))) * 1e12), 1e12 - 1);
    return text_append(arena, definition, " +%s=%s%lld.%012lld", name, value < 0 ? "-" : "",
                       (long long)fabs(value), (long long)fraction);
}

static ekman_status add_ellipsoid(struct arena *arena, const attribute_list *mapping,
                                  char **definition)
{
    static const char *const NAMES[] = {"earth_radius", "semi_major_axis", "semi_minor_axis",
                                        "inverse_flattening"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        TRY(attributes_check_numbers(arena_fault(arena), mapping, NAMES[i], 1, 1));
    }

    const double none = (double)NAN;
    const double radius = attributes_number(mapping, "earth_radius", none);
    const double major = attributes_number(mapping, "semi_major_axis", radius);
    const double minor = attributes_number(mapping, "semi_minor_axis", major);
    const double flattening = attributes_number(mapping, "inverse_flattening", 0);
    if (isnan(major)) {
        return text_append(arena, definition, " +ellps=WGS84");
    }

    /* Some files give the radius in kilometres. */
    const double metres = major < 1e4 ? 1000 : 1;
    TRY(add_parameter(arena, definition, "a", major * metres));
    return flattening > 0 ? add_parameter(arena, definition, "rf", flattening)
                          : add_parameter(arena, definition, "b", minor * metres);
}

static ekman_status add_parameters(struct arena *arena, const attribute_list *mapping,
                                   const char *parallel_name, double scale, char **definition)
{
    for (size_t i = 0; i < COUNT_OF(PARAMETERS); i++) {
        TRY(attributes_check_numbers(arena_fault(arena), mapping, PARAMETERS[i].cf, 1, 1));
        const double value = attributes_number(mapping, PARAMETERS[i].cf, (double)NAN);
        TRY(add_parameter(arena, definition, PARAMETERS[i].proj,
                          PARAMETERS[i].in_units ? value * scale : value));
    }

    const struct attribute *parallels = attributes_find(mapping, "standard_parallel");
    if (parallels != NULL && parallel_name != NULL) {
        TRY(attributes_check_numbers(arena_fault(arena), mapping, parallels->name, 1, 2));
        TRY(add_parameter(arena, definition, parallel_name, parallels->numbers[0]));
        TRY(add_parameter(arena, definition, "lat_2", parallels->numbers[parallels->count - 1]));
    }
    if (text_is_one_of(attributes_text(mapping, "sweep_angle_axis"), "x") ||
        text_is_one_of(attributes_text(mapping, "fixed_angle_axis"), "y")) {
        TRY(text_append(arena, definition, " +sweep=x"));
    }
    TRY(add_ellipsoid(arena, mapping, definition));
    return text_append(arena, definition, " +type=crs");
}

static ekman_status find_scale(struct fault *fault, const attribute_list *mapping,
                               const char *units, double *scale)
{
    const double height = attributes_number(mapping, "perspective_point_height", 0);
    if (text_is_one_of(units, "km kilometre kilometres kilometer kilometers")) {
        *scale = 1000;
    } else if (crs_is_radians(units) && height > 0) {
        *scale = height;
    } else if (units == NULL || units[0] == '\0' ||
               text_is_one_of(units, "m metre metres meter meters")) {
        *scale = 1;
    } else {
        return FAIL(fault, EKMAN_ERROR_INPUT, "projected coordinates must be in m or km, not '%s'",
                    units);
    }
    return EKMAN_OK;
}

ekman_status crs_define(struct arena *arena, const attribute_list *mapping, const char *given,
                        const char *units, char **definition, double *scale)
{
    if (given == NULL && mapping->count == 0 && text_is_one_of(units, "degree degrees")) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "the axes are rotated, but the grid mapping that says where the pole is has "
                    "been lost; name the grid, or a file that has it, in --from");
    }
    TRY(find_scale(arena_fault(arena), mapping, units, scale));
    const char *name = attributes_text(mapping, "grid_mapping_name");
    for (size_t i = 0; i < COUNT_OF(PROJECTIONS) && given == NULL; i++) {
        if (text_is_one_of(name, PROJECTIONS[i].cf)) {
            TRY(text_append(arena, definition, "+proj=%s", PROJECTIONS[i].proj));
            return add_parameters(arena, mapping, PROJECTIONS[i].standard_parallel, *scale,
                                  definition);
        }
    }

    given = given != NULL ? given : whole_definition(mapping);
    if (given == NULL) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "the coordinates are not longitudes and latitudes, and %s%s%s; give the "
                    "projection in --crs, or in the crs of a <file> that is read, as EPSG:3413",
                    name != NULL ? "the grid mapping '" : "nothing says what map they are on",
                    name != NULL ? name : "", name != NULL ? "' is unknown" : "");
    }

    /* The scale converts to metres, unless the definition asks for kilometres. */
    *scale = strstr(given, "+units=km") != NULL ? *scale / 1000 : *scale;
    const bool needs_type = strstr(given, "proj=") != NULL && strchr(given, '[') == NULL;
    return text_append(arena, definition, "%s%s", given, needs_type ? " +type=crs" : "");
}
