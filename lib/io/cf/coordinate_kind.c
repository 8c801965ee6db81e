/* Decides whether a variable holds longitudes or latitudes, and how firmly the file says so. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/finder.h"

static const char DEGREE_SIGN[] = "\xc2\xb0"; /* in UTF-8 */
static const char *const STANDARD_NAMES[] = {"longitude", "latitude"};
static const char *const PLAIN_NAMES[] = {"lon lons longitude", "lat lats latitude"};

/* Whether the units are degrees toward a point of the compass, such as degrees_east or degE. */
static bool points_toward(const char *units, const char *direction)
{
    static const char *const STEMS[] = {"deg", "degree", "degrees", DEGREE_SIGN};
    char spelling[32];
    char letter[32];
    (void)snprintf(spelling, sizeof spelling, "deg*%s", direction);
    (void)snprintf(letter, sizeof letter, "deg*[ _]%c", direction[0]);
    bool matches = text_matches_any(units, (const char *[]){spelling, letter}, 2, FNM_CASEFOLD);

    /* Only the capital tells degreeS from degrees. */
    const bool is_south = direction[0] == 'S';
    for (size_t i = is_south; i < COUNT_OF(STEMS) && !matches; i++) {
        (void)snprintf(spelling, sizeof spelling, "%s%c", STEMS[i], direction[0]);
        matches = is_south ? units != NULL && strcmp(units, spelling) == 0
                           : text_is_one_of(units, spelling);
    }
    return matches;
}

static bool is_in_degrees(const char *units)
{
    return units != NULL &&
           (strcasestr(units, "deg") != NULL || strstr(units, DEGREE_SIGN) != NULL);
}

bool finder_is_reversed(const char *units)
{
    return is_in_degrees(units) && (points_toward(units, "West") || points_toward(units, "South"));
}

static bool has_units_of(const struct variable *variable, int which)
{
    static const char *const DIRECTIONS[2][2] = {{"East", "West"}, {"North", "South"}};
    static const char *const SPELT_OUT[] = {"degree*longitude", "degree*latitude"};
    const char *units = variable_text(variable, "units");
    return is_in_degrees(units) && (points_toward(units, DIRECTIONS[which][0]) ||
                                    points_toward(units, DIRECTIONS[which][1]) ||
                                    text_matches_any(units, &SPELT_OUT[which], 1, FNM_CASEFOLD));
}

static bool is_labelled_as(const struct variable *variable, int which)
{
    return has_units_of(variable, which) ||
           text_is_one_of(variable_text(variable, "standard_name"), STANDARD_NAMES[which]);
}

static bool is_named_as(const struct variable *variable, int which)
{
    static const char *const ANGLES[] = {"deg",    "degs",    "deg.",         "degs.",
                                         "degree", "degrees", "dec*[ _]deg*", "arc[ _]deg*"};
    static const char *const NAMES[2][9] = {{"lon", "long", "longitude", "lons", "*_lon", "lon_*",
                                             "longitude_*", "*_longitude", "geolon*"},
                                            {"lat", "lati", "latitude", "lats", "*_lat", "lat_*",
                                             "latitude_*", "*_latitude", "geolat*"}};
    const char *units = variable_text(variable, "units");
    const bool is_angle =
        text_matches_any(units, ANGLES, COUNT_OF(ANGLES), FNM_CASEFOLD) || crs_is_radians(units);
    if (is_angle && finder_is_axis(variable) &&
        text_is_one_of(variable_text(variable, "long_name"), STANDARD_NAMES[which])) {
        return true;
    }
    if (is_in_degrees(units) && text_is_one_of(variable->name, PLAIN_NAMES[which])) {
        return true;
    }
    return (is_angle || units == NULL || units[0] == '\0') &&
           text_matches_any(variable->name, NAMES[which], COUNT_OF(NAMES[0]), FNM_CASEFOLD);
}

enum coordinate finder_coordinate(const struct variable *variable)
{
    if (variable == NULL || !variable_is_numeric(variable) ||
        text_is_one_of(variable_text(variable, "standard_name"),
                       "grid_longitude grid_latitude projection_x_coordinate "
                       "projection_y_coordinate")) {
        return COORDINATE_NONE;
    }
    if (is_labelled_as(variable, 0) || is_labelled_as(variable, 1)) {
        return is_labelled_as(variable, 0) ? COORDINATE_LON : COORDINATE_LAT;
    }
    return is_named_as(variable, 0)   ? COORDINATE_LON
           : is_named_as(variable, 1) ? COORDINATE_LAT
                                      : COORDINATE_NONE;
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

bool finder_is_declared(const struct variable *coordinate)
{
    const struct dataset *dataset = coordinate->dataset;
    bool declared = finder_is_axis(coordinate) || finder_bounds(coordinate) != NULL;
    for (size_t i = 0; i < dataset->variables.count && !declared; i++) {
        const struct variable *field = &dataset->variables.items[i];
        declared = (variable_lists(field, "coordinates", coordinate) ||
                    variable_lists(field, "associate", coordinate)) &&
                   finder_coordinate(field) == COORDINATE_NONE;
    }
    return declared;
}

bool finder_has_plain_name(const struct variable *variable)
{
    return text_is_one_of(variable->name, PLAIN_NAMES[0]) ||
           text_is_one_of(variable->name, PLAIN_NAMES[1]);
}

int finder_evidence(const struct variable *variable)
{
    return 2 * (is_labelled_as(variable, 0) || is_labelled_as(variable, 1)) +
           finder_has_plain_name(variable);
}
