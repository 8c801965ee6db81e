/* Translates CF's names for projections and their parameters into PROJ's. It supplies what writers
 * leave out because it follows from the rest, and rejects parameters that contradict each other. */
#include "grid/create/crs_parameters.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "grid/create/crs.h"
#include "grid/create/crs_proj.h"
#include "sphere/trig.h"

/* A scale factor and a standard parallel agree within this fraction. They are compared on a sphere,
 * from which the ellipsoid differs by up to 1/298. */
static const double SCALE_TOLERANCE = 4e-3;

/* A prime meridian may be rounded by this many degrees. */
static const double MERIDIAN_TOLERANCE = 0.01;

/* A radius or a satellite's height below this is in kilometres. */
static const double LEAST_METRES = 1e5;

/* The parameters of a mapping, with NaN for those that are absent. */
struct parameters {
    struct fault *problem;
    const char *assumption;
    double lon;
    double lat;
    double parallels[2];
    double scale;
    double height;
    double azimuth;
    double grid_angle;
    double easting;
    double northing;
    bool sweeps_x;
};

static ekman_status require(const struct parameters *given, double value, const char *name)
{
    return isnan(value)
               ? FAIL(given->problem, EKMAN_ERROR_INPUT, "the grid mapping has no %s", name)
               : EKMAN_OK;
}

/* Keeps either the standard parallel or the scale factor, which say the same thing. Writers fill
 * the one that they do not mean with the `neutral` parallel, or with a factor of 1. */
static ekman_status choose_scale(struct parameters *given, double neutral, double implied_scale)
{
    const double parallel = given->parallels[0];
    given->parallels[1] = (double)NAN;
    if (isnan(parallel) || isnan(given->scale)) {
        return EKMAN_OK;
    }
    if (parallel == neutral) {
        given->parallels[0] = (double)NAN;
        return EKMAN_OK;
    }
    if (given->scale != 1 && fabs(given->scale / implied_scale - 1) > SCALE_TOLERANCE) {
        return FAIL(given->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping's standard_parallel %g contradicts its scale factor %g",
                    parallel, given->scale);
    }
    given->scale = (double)NAN;
    return EKMAN_OK;
}

static ekman_status complete_cylinder(struct parameters *given)
{
    given->lat = (double)NAN;
    return choose_scale(given, 0, cos(given->parallels[0] / TRIG_DEGREES));
}

/* The pole is that of the standard parallel's hemisphere. Some writers repeat the parallel as the
 * latitude of the origin. */
static ekman_status complete_polar(struct parameters *given)
{
    const double parallel = given->parallels[0];
    if (fabs(parallel) > 0 && (isnan(given->lat) || given->lat == parallel)) {
        given->lat = copysign(90, parallel);
    }
    TRY(require(given, given->lat, "latitude_of_projection_origin"));
    if (fabs(given->lat) != 90) {
        return FAIL(given->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping is polar, but its latitude_of_projection_origin is %g",
                    given->lat);
    }
    if (parallel * given->lat < 0) {
        return FAIL(given->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping's standard_parallel %g and its latitude_of_projection_origin "
                    "%g are in opposite hemispheres; give the projection in --crs",
                    parallel, given->lat);
    }
    return choose_scale(given, given->lat, (1 + sin(fabs(parallel) / TRIG_DEGREES)) / 2);
}

static ekman_status complete_stereographic(struct parameters *given)
{
    const double parallel = given->parallels[0];
    if (fabs(given->lat) == 90 || (isnan(given->lat) && !isnan(parallel))) {
        return complete_polar(given);
    }
    if (!isnan(parallel) && parallel != given->lat) {
        return FAIL(given->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping has the standard_parallel %g, but a stereographic projection "
                    "has one only if its origin is a pole",
                    parallel);
    }
    given->parallels[0] = given->parallels[1] = (double)NAN;
    return EKMAN_OK;
}

static ekman_status complete_cone(struct parameters *given)
{
    if (isnan(given->lat)) {
        given->assumption = "latitude_of_projection_origin is absent and taken as 0";
    }
    return require(given, given->parallels[0], "standard_parallel");
}

/* A cone that touches the Earth has its origin on that parallel, and writers give only one. */
static ekman_status complete_lambert(struct parameters *given)
{
    if (isnan(given->parallels[0]) && !isnan(given->scale)) {
        given->parallels[0] = given->parallels[1] = given->lat;
    }
    if (isnan(given->lat) && given->parallels[0] == given->parallels[1]) {
        given->lat = given->parallels[0];
    }
    return complete_cone(given);
}

static ekman_status complete_perspective(struct parameters *given)
{
    return require(given, given->height, "perspective_point_height");
}

static ekman_status complete_geostationary(struct parameters *given)
{
    if (fabs(given->lat) > 0) {
        return FAIL(
            given->problem, EKMAN_ERROR_INPUT,
            "the grid mapping is geostationary, but its latitude_of_projection_origin is %g",
            given->lat);
    }
    return complete_perspective(given);
}

static ekman_status complete_oblique(struct parameters *given)
{
    if (isnan(given->grid_angle)) {
        given->assumption = "y is taken to point north at the origin";
    }
    TRY(require(given, given->lat, "latitude_of_projection_origin"));
    return require(given, given->azimuth, "azimuth_of_central_line");
}

/* These are the projections of CF's appendix F. */
static const struct method {
    const char *cf;
    const char *proj;
    const char *longitude; /* what PROJ calls the longitude of the origin */
    const char *parallel;  /* what PROJ calls the first standard parallel, if there is one */
    ekman_status (*complete)(struct parameters *given);
} METHODS[] = {
    {"albers_conical_equal_area", "aea", "lon_0", "lat_1", complete_cone},
    {"azimuthal_equidistant", "aeqd", "lon_0", NULL, NULL},
    {"geostationary", "geos", "lon_0", NULL, complete_geostationary},
    {"lambert_azimuthal_equal_area", "laea", "lon_0", NULL, NULL},
    {"lambert_conformal_conic", "lcc", "lon_0", "lat_1", complete_lambert},
    {"lambert_cylindrical_equal_area", "cea", "lon_0", "lat_ts", complete_cylinder},
    {"mercator", "merc", "lon_0", "lat_ts", complete_cylinder},
    {"oblique_mercator", "omerc", "lonc", NULL, complete_oblique},
    {"orthographic", "ortho", "lon_0", NULL, NULL},
    {"polar_stereographic", "stere", "lon_0", "lat_ts", complete_polar},
    {"sinusoidal", "sinu", "lon_0", NULL, NULL},
    {"stereographic", "stere", "lon_0", "lat_ts", complete_stereographic},
    {"transverse_mercator", "tmerc", "lon_0", NULL, NULL},
    {"vertical_perspective", "nsper", "lon_0", NULL, complete_perspective},
};

/* Reads a parameter into `*value`, unless that already has one from another name. */
static ekman_status read_number(struct fault *problem, const attribute_list *mapping,
                                const char *name, double *value)
{
    TRY(attributes_check_numbers(problem, mapping, name, 1, 1));
    *value = isnan(*value) ? attributes_number(mapping, name, (double)NAN) : *value;
    return EKMAN_OK;
}

static ekman_status read_sweep(const attribute_list *mapping, struct parameters *given)
{
    const char *sweep = attributes_text(mapping, "sweep_angle_axis");
    const char *fixed = attributes_text(mapping, "fixed_angle_axis");
    if (text_is_one_of(sweep, "x y") && text_is_one_of(fixed, sweep)) {
        return FAIL(given->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping's sweep_angle_axis and fixed_angle_axis are both %s", sweep);
    }
    given->sweeps_x = text_is_one_of(sweep, "x") || text_is_one_of(fixed, "y");
    return EKMAN_OK;
}

static ekman_status read_parameters(const attribute_list *mapping, const struct method *method,
                                    struct parameters *given)
{
    /* Of the names for one parameter, the more specific comes first. */
    const struct {
        const char *name;
        double *value;
    } numbers[] = {{"straight_vertical_longitude_from_pole", &given->lon},
                   {"longitude_of_central_meridian", &given->lon},
                   {"longitude_of_projection_origin", &given->lon},
                   {"latitude_of_projection_origin", &given->lat},
                   {"scale_factor_at_projection_origin", &given->scale},
                   {"scale_factor_at_central_meridian", &given->scale},
                   {"perspective_point_height", &given->height},
                   {"azimuth_of_central_line", &given->azimuth},
                   {"rectified_grid_angle", &given->grid_angle},
                   {"false_easting", &given->easting},
                   {"false_northing", &given->northing}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i].value = (double)NAN;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TRY(read_number(given->problem, mapping, numbers[i].name, numbers[i].value));
    }
    given->height *= given->height < LEAST_METRES ? 1000 : 1;

    const struct attribute *parallels = attributes_find(mapping, "standard_parallel");
    given->parallels[0] = given->parallels[1] = (double)NAN;
    if (parallels != NULL && method->parallel != NULL) {
        TRY(attributes_check_numbers(given->problem, mapping, parallels->name, 1, 2));
        given->parallels[0] = parallels->numbers[0];
        given->parallels[1] = parallels->numbers[parallels->count - 1];
    }
    return read_sweep(mapping, given);
}

/* Gives the Earth's shape as PROJ's a, and either b or rf. All are NaN if the mapping has none. */
static ekman_status read_ellipsoid(struct fault *problem, const attribute_list *mapping,
                                   double *major, double *minor, double *inverse_flattening)
{
    *major = *minor = *inverse_flattening = (double)NAN;
    TRY(read_number(problem, mapping, "semi_major_axis", major));
    TRY(read_number(problem, mapping, "earth_radius", major));
    TRY(read_number(problem, mapping, "semi_minor_axis", minor));
    TRY(read_number(problem, mapping, "inverse_flattening", inverse_flattening));
    if (isnan(*major)) {
        *inverse_flattening = (double)NAN;
        const char *name = attributes_text(mapping, "reference_ellipsoid_name");
        if (name != NULL && strcmp(name, "WGS 84") != 0) {
            crs_proj_find_ellipsoid(name, major, minor);
        }
        return EKMAN_OK;
    }

    const double metres = *major < LEAST_METRES ? 1000 : 1;
    const bool flattened = *inverse_flattening > 0;
    *minor = flattened ? (double)NAN : metres * (isnan(*minor) ? *major : *minor);
    *inverse_flattening = flattened ? *inverse_flattening : (double)NAN;
    *major *= metres;
    return EKMAN_OK;
}

/* pyproj writes the meridian of Paris in grads, and then some of the other angles too. */
static ekman_status read_prime_meridian(struct fault *problem, const attribute_list *mapping,
                                        double *lon)
{
    TRY(crs_prime_meridian(problem, mapping, lon));
    const char *name = attributes_text(mapping, "prime_meridian_name");
    if (name == NULL || text_is_one_of(name, "greenwich unknown undefined")) {
        return EKMAN_OK;
    }
    const double named = crs_proj_find_prime_meridian(name);
    if (attributes_find(mapping, "longitude_of_prime_meridian") == NULL) {
        *lon = isnan(named) ? 0 : named;
    } else if (fabs(named - *lon) > MERIDIAN_TOLERANCE) {
        return FAIL(problem, EKMAN_ERROR_INPUT,
                    "the grid mapping's longitude_of_prime_meridian is %g, but %.40s is at %g "
                    "degrees; give the projection in --crs",
                    *lon, name, named);
    }
    return EKMAN_OK;
}

/* The digits are written as whole numbers, since a locale may have a decimal comma. */
static ekman_status add_number(struct arena *arena, struct fault *problem, char **definition,
                               const char *name, double value)
{
    if (!(fabs(value) < 1e12)) {
        return isnan(value) ? EKMAN_OK
                            : FAIL(problem, EKMAN_ERROR_INPUT,
                                   "the grid mapping has the impossible parameter %g", value);
    }
    const double fraction = MIN(rint((fabs(value) - trunc(fabs(value))) * 1e12), 1e12 - 1);
    return text_append(arena, definition, " +%s=%s%lld.%012lld", name, value < 0 ? "-" : "",
                       (long long)fabs(value), (long long)fraction);
}

static ekman_status write_definition(struct arena *arena, const attribute_list *mapping,
                                     const struct method *method, const struct parameters *given,
                                     const char *units, char **definition)
{
    double major;
    double minor;
    double inverse_flattening;
    double meridian;
    TRY(read_ellipsoid(given->problem, mapping, &major, &minor, &inverse_flattening));
    TRY(read_prime_meridian(given->problem, mapping, &meridian));

    const struct crs_unit unit = crs_parse_units(units);
    const double metres = unit.metres > 0    ? unit.metres
                          : unit.radians > 0 ? unit.radians * given->height
                                             : 1;
    const struct {
        const char *name;
        double value;
    } numbers[] = {{method->longitude, given->lon},
                   {"lat_0", given->lat},
                   {"k_0", given->scale},
                   {"h", given->height},
                   {"alpha", given->azimuth},
                   {"gamma", given->grid_angle},
                   {"x_0", given->easting * metres},
                   {"y_0", given->northing * metres},
                   {method->parallel, given->parallels[0]},
                   {"lat_2", given->parallels[1]},
                   {"a", major},
                   {"b", minor},
                   {"rf", inverse_flattening},
                   {"pm", meridian != 0 ? meridian : (double)NAN}};
    TRY(text_append(arena, definition, "+proj=%s", method->proj));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TRY(add_number(arena, given->problem, definition, numbers[i].name, numbers[i].value));
    }
    return text_append(arena, definition, "%s%s", given->sweeps_x ? " +sweep=x" : "",
                       isnan(major) ? " +ellps=WGS84" : "");
}

ekman_status crs_parameters_translate(struct arena *arena, struct fault *problem,
                                      const attribute_list *mapping, const char *units,
                                      struct crs_parameters *parameters)
{
    *parameters = (struct crs_parameters){0};
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        const struct method *method = &METHODS[i];
        if (!text_is_one_of(attributes_text(mapping, "grid_mapping_name"), method->cf)) {
            continue;
        }
        struct parameters given = {.problem = problem};
        TRY(read_parameters(mapping, method, &given));
        if (method->complete != NULL) {
            TRY(method->complete(&given));
        }
        parameters->assumption = given.assumption;
        return write_definition(arena, mapping, method, &given, units, &parameters->definition);
    }
    return EKMAN_OK;
}
