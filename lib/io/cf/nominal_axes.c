/* Tells index axes, nominal axes and axes of fill values from true longitudes and latitudes. */
#include "io/cf/nominal_axes.h"

#include <fnmatch.h>

#include "base/text.h"

/* Fewer consecutive numbers than this say nothing about an axis. */
enum {
    MIN_INDICES = 3
};

struct axis_ends {
    double first;
    bool counts; /* whole numbers, one apart */
    bool is_valid;
};

static ekman_status read_ends(const struct variable *axis, struct axis_ends *ends)
{
    const int64_t length = axis->dimensions[0]->length;
    double last;
    *ends = (struct axis_ends){.is_valid = true};
    if (length == 0) {
        return EKMAN_OK;
    }
    TRY(reader_read_range(axis, (struct run){0, 1, 0}, &ends->first));
    TRY(reader_read_range(axis, (struct run){length - 1, 1, 0}, &last));
    ends->counts = length >= MIN_INDICES && ends->first == rint(ends->first) &&
                   last - ends->first == (double)(length - 1);
    ends->is_valid =
        ends->counts || (mesh_is_position(ends->first, 0) && mesh_is_position(last, 0) &&
                         (length == 1 || last != ends->first));
    return EKMAN_OK;
}

/* MOM and FMS say "nominal", GEOS says "fake", and others "pseudo". */
static bool is_called_nominal(const struct variable *axis)
{
    static const char *const WORDS[] = {"*nominal*", "*fake*",    "*pseudo*", "*dummy*",
                                        "*index*",   "*indices*", "rotated*", "* rotated*"};
    return text_matches_any(variable_text(axis, "long_name"), WORDS, COUNT_OF(WORDS), FNM_CASEFOLD);
}

static bool is_cube_tile(const struct dataset *dataset)
{
    const attribute_list *attributes = dataset_attributes(dataset);
    return text_is_one_of(attributes_text(attributes, "grid_type"), "cubic_mosaic") ||
           text_is_one_of(attributes_text(attributes, "grid"), "cubed_sphere");
}

/* Models that count from 1 give their indices units of degrees, but no standard names. A square
 * could still be a tile of a cubed sphere to which a tool has added them. */
static bool could_be_region(const struct variable *lon, const struct variable *lat)
{
    return text_is_one_of(variable_text(lon, "standard_name"), "longitude") &&
           text_is_one_of(variable_text(lat, "standard_name"), "latitude") &&
           lon->dimensions[0]->length != lat->dimensions[0]->length;
}

ekman_status nominal_axes_classify(const struct variable *lon, const struct variable *lat,
                                   enum axes_content *content)
{
    struct axis_ends x;
    struct axis_ends y;
    TRY(read_ends(lon, &x));
    TRY(read_ends(lat, &y));
    const bool count = x.counts && y.counts;
    const bool is_nominal = is_called_nominal(lon) || is_called_nominal(lat);
    const bool from_zero = count && x.first == 0 && y.first == 0;
    const bool from_one = count && x.first == 1 && y.first == 1;

    if (!x.is_valid || !y.is_valid) {
        *content = AXES_INVALID;
    } else if ((count && is_cube_tile(lon->dataset)) || (is_nominal && (from_zero || from_one))) {
        *content = AXES_INDICES;
    } else if (is_nominal) {
        *content = AXES_NOMINAL;
    } else if (from_zero) {
        *content = variable_text(lon, "units") != NULL ? AXES_WHOLE_DEGREES : AXES_LIKELY_INDICES;
    } else if (from_one) {
        *content = could_be_region(lon, lat) ? AXES_WHOLE_DEGREES : AXES_LIKELY_INDICES;
    } else {
        *content = AXES_POSITIONS;
    }
    return EKMAN_OK;
}
