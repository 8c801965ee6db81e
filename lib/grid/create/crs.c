/* Recognises the kinds of grid mapping, their whole definitions, and units of length and angle. */
#include "grid/create/crs.h"

#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"
#include "sphere/trig.h"

/* The attributes that hold a whole definition, in order of precedence. WKT can say the most. */
static const char *const DEFINITIONS[] = {
    "crs_wkt",    "spatial_ref", "esri_pe_string", "wkt",          "proj_params",
    "proj4",      "proj4text",   "proj4string",    "proj4_params", "proj4_string",
    "proj4_str",  "proj_string", "projstring",     "proj",         "spatial_proj4",
    "pyproj_srs", "crs",         "epsg_code",      "epsg",         "spatial_epsg",
    "srid"};

static const struct {
    const char *names;
    struct crs_unit unit;
} UNITS[] = {
    {"m metre metres meter meters", {.metres = 1}},
    {"km kilometre kilometres kilometer kilometers", {.metres = 1000}},
    {"cm centimetre centimetres centimeter centimeters", {.metres = 0.01}},
    {"ft foot feet international_foot international_feet", {.metres = 0.3048}},
    {"us_survey_foot us_survey_feet us-ft ftus foot_us", {.metres = 1200.0 / 3937}},
    {"yd yard yards", {.metres = 0.9144}},
    {"mi mile miles", {.metres = 1609.344}},
    {"nmi nmile nautical_mile nautical_miles", {.metres = 1852}},
    {"mrad milliradian milliradians", {.radians = 1e-3}},
    {"urad \xc2\xb5rad \xce\xbcrad microrad microradian microradians", {.radians = 1e-6}},
    {"deg degree degrees degree_east degrees_east degree_north degrees_north",
     {.radians = 1 / TRIG_DEGREES}},
};

bool crs_is_radians(const char *units)
{
    /* Files have rad, radian, Radians, radians_east and more. A rate such as rad/s is no angle. */
    return units != NULL && strncasecmp(units, "rad", 3) == 0 && strchr(units, '/') == NULL &&
           strstr(units, "-1") == NULL;
}

bool crs_has_no_units(const char *units)
{
    return units == NULL || units[0] == '\0' || text_is_one_of(units, "1 none unknown");
}

struct crs_unit crs_parse_units(const char *units)
{
    if (units == NULL) {
        return (struct crs_unit){0};
    }
    double factor;
    const size_t digits = text_scan_number(units, "eE", &factor);
    factor = digits > 0 ? MAX(factor, 0) : 1;
    units += digits + strspn(units + digits, " *");

    /* PROJ has blanks in the names of units where UDUNITS has underscores. */
    char name[32] = "";
    for (size_t i = 0; units[i] != '\0' && i + 1 < sizeof name; i++) {
        name[i] = (char)(units[i] == ' ' ? '_' : units[i]);
    }
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (text_is_one_of(name, UNITS[i].names)) {
            return (struct crs_unit){factor * UNITS[i].unit.metres, factor * UNITS[i].unit.radians};
        }
    }
    return (struct crs_unit){.radians = crs_is_radians(units) ? factor : 0};
}

/* Writers also put labels such as "polar stereographic" under these names, for which PROJ would
 * take any entry of its database with a similar name. */
static bool holds_definition(const struct attribute *attribute)
{
    if (attribute->count > 0 || attribute->text == NULL) {
        return attribute->count == 1 && attribute->numbers[0] >= 1 &&
               attribute->numbers[0] <= INT32_MAX;
    }
    return strpbrk(attribute->text, "=:[{/") != NULL;
}

const struct attribute *crs_definition(const attribute_list *attributes, int n)
{
    for (size_t k = 0; k < COUNT_OF(DEFINITIONS); k++) {
        for (size_t i = 0; i < attributes->count; i++) {
            const struct attribute *attribute = &attributes->items[i];
            if (strcasecmp(attribute->name, DEFINITIONS[k]) == 0 && holds_definition(attribute) &&
                n-- == 0) {
                return attribute;
            }
        }
    }
    return NULL;
}

bool crs_is_definition_name(const char *name)
{
    for (size_t k = 0; k < COUNT_OF(DEFINITIONS); k++) {
        if (strcasecmp(name, DEFINITIONS[k]) == 0) {
            return true;
        }
    }
    return false;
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
                        : crs_definition(mapping, 0) != NULL;
}

ekman_status crs_prime_meridian(struct fault *fault, const attribute_list *mapping, double *lon)
{
    TRY(attributes_check_numbers(fault, mapping, "longitude_of_prime_meridian", 1, 1));
    *lon = attributes_number(mapping, "longitude_of_prime_meridian", 0);
    *lon = isnan(*lon) ? 0 : *lon;
    if (fabs(*lon) > 360) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "longitude_of_prime_meridian is impossible: %g",
                    *lon);
    }
    return EKMAN_OK;
}
