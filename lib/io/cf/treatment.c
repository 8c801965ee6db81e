/* The table that says what kind of quantity a variable holds, and the method that each kind gets.
 */
#include "io/cf/treatment.h"

#include <string.h>

#include "io/cf/cell_methods.h"
#include "io/cf/slice_survey.h"
#include "sphere/trig.h"

/* What must hold as well, where an attribute alone could mislead. */
enum condition {
    IF_ALWAYS,
    IF_SUMMED_OVER_AREA,
    IF_OF_WHOLE_CELL,
    IF_PER_TIME_AT_MOST, /* the units are one word, or that per time */
    IF_ANGLE,
    IF_NO_MEASUREMENT, /* the flags are not just a few codes among measured values */
    IF_WHOLE,          /* it has no physical units, and its first slice has only whole numbers */
    IF_NUMBERED,       /* the same, and it is no fraction: it is an integer, or goes above 1 */
};

struct row {
    enum treatment_kind kind;
    enum condition condition;
    const char *attribute; /* null for the variable's name */
    const char *patterns;  /* as in the shell, in either case, and separated by bars */
};

static const char CLASS_WORDS[] =
    "*category*|*categories*|* class|* classes|*classification*|*land?use*|*landuse*|"
    "*land?cover*|*landcover*|* type|* types|type of *|* flag|* flags|*mask|*mask *";
static const char DIRECTION_WORDS[] =
    "*wind*direction*|*wave*direction*|*current*direction*|*swell*direction*|*direction of *|"
    "*tid* phase*|*phase lag*|aspect|* aspect";

/* The first row that fits decides. A variable that fits none is a mean. */
static const struct row TABLE[] = {
    {TREATMENT_CLASS, IF_ALWAYS, "flag_masks", "*"},
    {TREATMENT_CLASS, IF_NO_MEASUREMENT, "flag_values", "*"},
    {TREATMENT_CLASS, IF_NO_MEASUREMENT, "flag_meanings", "*"},

    {TREATMENT_CELL_SIZE, IF_ALWAYS, "standard_name", "cell_area"},
    {TREATMENT_CELL_SIZE, IF_ALWAYS, NULL,
     "area|cell_area|areacella|areacello|areaCell|grid_area|elementArea"},

    {TREATMENT_AMOUNT, IF_SUMMED_OVER_AREA, "cell_methods", "*"},
    {TREATMENT_AMOUNT, IF_ALWAYS, "units",
     "*/cell|*/cell/*|*/gridcell*|*/grid?cell*|*/gridbox*|*/grid?box*|*/pixel*|* per cell*|"
     "* per grid*|* per pixel*|* cell-1*|* gridcell-1*|* pixel-1*"},
    {TREATMENT_AMOUNT, IF_PER_TIME_AT_MOST, "units",
     "person*|people*|inhabitants*|head|heads|ton|tons*|tonne*|Gg*|Tg*"},
    {TREATMENT_AMOUNT, IF_ALWAYS, "long_name", "population count*"},

    {TREATMENT_DIRECTION, IF_ANGLE, "standard_name",
     "*_direction|*_direction_*|direction_of_*|*_azimuth_angle|platform_course|"
     "platform_orientation|angle_of_rotation_*|longitude"},
    {TREATMENT_DIRECTION, IF_ANGLE, "units", "deg*true"},
    {TREATMENT_DIRECTION, IF_ANGLE, "long_name", DIRECTION_WORDS},
    {TREATMENT_DIRECTION, IF_ANGLE, "description", DIRECTION_WORDS},
    {TREATMENT_DIRECTION, IF_ANGLE, NULL, "*wind*dir*|*wave*dir*|*_direction|wdir*|wd|wd10|aspect"},

    {TREATMENT_FRACTION, IF_ALWAYS, "standard_name", "sea_area_fraction|land_area_fraction"},
    {TREATMENT_FRACTION, IF_OF_WHOLE_CELL, "standard_name",
     "area_fraction|land_ice_area_fraction|grounded_ice_sheet_area_fraction|"
     "floating_ice_shelf_area_fraction"},
    {TREATMENT_FRACTION, IF_OF_WHOLE_CELL, NULL, "sftof|sftlf|sftgif|landfrac|ocnfrac"},

    {TREATMENT_CLASS, IF_WHOLE, "standard_name",
     "*_type|*_flag|*_binary_mask|*_classification|*_category|land_cover*|region"},
    {TREATMENT_CLASS, IF_WHOLE, NULL,
     "LU_INDEX|IVGTYP|ISLTYP|SCT_DOM|SCB_DOM|XLAND|SOILTYP|slt|tvl|tvh|*mask"},
    {TREATMENT_CLASS, IF_NUMBERED, NULL,
     "*landuse*|*land_use*|*landcover*|*land_cover*|*soiltyp*|*vegtyp*|*_type|*_class|*_flag|*_"
     "flags"},
    {TREATMENT_CLASS, IF_WHOLE, "units", "*code table*"},
    {TREATMENT_CLASS, IF_NUMBERED, "units", "category|categories|categorical|class*"},
    {TREATMENT_CLASS, IF_NUMBERED, "long_name", CLASS_WORDS},
    {TREATMENT_CLASS, IF_NUMBERED, "description", CLASS_WORDS},
};

static const struct {
    const char *units;
    double period;
} ANGLES[] = {
    {"deg|degs|degree|degrees|deg*true|deg*_[NET]|deg*north|deg*east|deg*clockwise*|deg* from *|"
     "arc_deg*|arcdeg*|angular_deg*|\u00b0",
     360},
    {"rad|radian|radians", 2 * TRIG_PI},
    {"arc_min*|arcmin*|angular_min*", 21600},
    {"gon|grad|grade|grades|gradian|gradians", 400},
    {"turn|turns|cycle|cycles|circle|revolution|revolutions", 1},
};

static bool has_physical_units(const struct variable *variable)
{
    const char *units = variable_text(variable, "units");
    return units != NULL && units[0] != '\0' &&
           !text_matches(units,
                         "1|1.0|-|~|none|n/a|na|unitless|*dimension*|no*unit*|*categor*|*class*|"
                         "*flag*|*index*|*code*|*enum*|*type*|bit*|*0*1*|bool*|binary|mask");
}

static bool is_per_time_at_most(const char *units)
{
    const char *rest = units + strcspn(units, " /");
    return rest[0] == '\0' ||
           text_matches(rest + strspn(rest, " /"),
                        "s|s-1|day|day-1|d-1|month|month-1|yr|yr-1|year|year-1|a|a-1|per day|"
                        "per month|per year");
}

/* Such units suit an amount per cell, but also the mean weight or size of things in the cell. */
static bool may_be_amount(const struct variable *variable)
{
    const char *units = variable_text(variable, "units");
    return text_matches(units, "kg|kg/*|kg *|ha|hectare|hectares|km2|km^2") &&
           is_per_time_at_most(units) && !text_matches(units, "*[ /]s|* s-1") &&
           !text_matches(variable_text(variable, "cell_methods"), "*area:*");
}

/* Returns 0 unless the units are those of an angle. */
static double period_of(const struct variable *variable)
{
    const char *units = variable_text(variable, "units");
    for (size_t i = 0; i < COUNT_OF(ANGLES); i++) {
        if (text_matches(units, ANGLES[i].units)) {
            return ANGLES[i].period;
        }
    }
    return units == NULL && variable_text(variable, "standard_name") != NULL ? 360 : 0;
}

/* The spread of a direction is in degrees too, but does not wrap around. */
static bool is_angle(const struct variable *variable)
{
    static const char SPREADS[] =
        "*spread*|*deviation*|*error*|*uncertaint*|*width*|*tendency*|*std*";
    return period_of(variable) > 0 && !text_matches(variable->name, SPREADS) &&
           !text_matches(variable_text(variable, "standard_name"), SPREADS) &&
           !text_matches(variable_text(variable, "long_name"), SPREADS) &&
           !text_matches(variable_text(variable, "cell_methods"), "*deviation*|*variance*|*range*");
}

/* Whether the values from `min` to `max` come near none of the flags. */
static bool avoids_flags(const struct variable *variable, double min, double max)
{
    const struct attribute *flags = attributes_find(&variable->attributes, "flag_values");
    bool avoids = flags != NULL && flags->count > 0;
    for (size_t i = 0; avoids && i < flags->count; i++) {
        avoids = flags->numbers[i] < min - 1 || flags->numbers[i] > max + 1;
    }
    return avoids;
}

/* Classes often have a value that their flags omit, so such a value alone proves nothing. */
static ekman_status has_measurements(const struct located_field *field, bool *has)
{
    const struct variable *variable = field->variable;
    const bool is_scaled = attributes_number(&variable->attributes, "scale_factor", 1) != 1;
    const bool is_fraction = text_matches(variable_text(variable, "standard_name"), "*_fraction");
    struct slice_survey rest;
    TRY(slice_survey_first(field, true, &rest));
    *has = is_fraction || is_scaled || !rest.is_whole ||
           text_matches(variable_text(variable, "units"), "%|percent|K|kelvin|m|cm|mm") ||
           (rest.min <= rest.max && has_physical_units(variable)) ||
           (rest.min < rest.max && avoids_flags(variable, rest.min, rest.max));
    return EKMAN_OK;
}

static ekman_status check_condition(const struct located_field *field, enum condition condition,
                                    bool *holds)
{
    const struct variable *variable = field->variable;
    switch (condition) {
    case IF_ALWAYS:
        *holds = true;
        return EKMAN_OK;
    case IF_SUMMED_OVER_AREA:
        *holds = cell_methods_read(variable, field->horizontal).is_sum;
        return EKMAN_OK;
    case IF_OF_WHOLE_CELL:
        *holds = cell_methods_read(variable, field->horizontal).area_type[0] == '\0';
        return EKMAN_OK;
    case IF_PER_TIME_AT_MOST:
        *holds = is_per_time_at_most(variable_text(variable, "units"));
        return EKMAN_OK;
    case IF_ANGLE:
        *holds = is_angle(variable);
        return EKMAN_OK;
    case IF_NO_MEASUREMENT:
        TRY(has_measurements(field, holds));
        *holds = !*holds;
        return EKMAN_OK;
    case IF_WHOLE:
    case IF_NUMBERED:
        *holds = !has_physical_units(variable) &&
                 !text_matches(
                     variable_text(variable, "long_name"),
                     "*fraction*|*percent*|*number of*|* count|* counts|*frequency*|*probability*");
        break;
    }
    const bool is_integer = variable_is_integer(variable) &&
                            attributes_number(&variable->attributes, "scale_factor", 1) == 1;
    if (*holds && !is_integer) {
        struct slice_survey survey;
        TRY(slice_survey_first(field, false, &survey));
        *holds = survey.is_whole && (condition != IF_NUMBERED || survey.max > 1);
    }
    return EKMAN_OK;
}

static bool matches_row(const struct variable *variable, const struct row *row)
{
    const struct attribute *attribute =
        row->attribute != NULL ? attributes_find(&variable->attributes, row->attribute) : NULL;
    const char *text = row->attribute == NULL    ? variable->name
                       : attribute == NULL       ? NULL
                       : attribute->text != NULL ? attribute->text
                                                 : "";
    return text_matches(text, row->patterns);
}

bool treatment_may_use_cells(const struct variable *variable, const struct method *method)
{
    bool may = method->by_area;
    for (size_t i = 0; i < COUNT_OF(TABLE); i++) {
        may |= TABLE[i].kind == TREATMENT_AMOUNT && matches_row(variable, &TABLE[i]);
    }
    return may;
}

static ekman_status find_kind(const struct located_field *field, enum treatment_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(TABLE); i++) {
        const struct row *row = &TABLE[i];
        bool fits = matches_row(field->variable, row);
        if (fits) {
            TRY(check_condition(field, row->condition, &fits));
        }
        if (fits) {
            *kind = row->kind;
            return EKMAN_OK;
        }
    }
    *kind = TREATMENT_MEAN;
    return EKMAN_OK;
}

const struct method *treatment_default_method(const ekman_grid *target)
{
    return method_named(grid_corner_count(target) > 0 ? "conservative" : "bilinear");
}

static bool keeps_values(const struct method *method)
{
    return method != NULL && method->keeps_values;
}

static bool is_of_higher_order(const struct method *method)
{
    return method != NULL && method->form != LINKS_PLAIN;
}

static const struct method *first_order_of(const struct method *method)
{
    return method_named(method->by_area ? "conservative" : "bilinear");
}

/* Weights of the first order choose among classes as they are, so they are not computed twice. */
static void settle_class(const struct treatment_request *request, struct treatment *treatment)
{
    const struct method *method = request->method;
    if (keeps_values(method)) {
        return;
    }
    if (request->is_own) {
        treatment->kind = TREATMENT_MEAN;
        treatment->caveat = "holds classes, which its method averages; dominant keeps them";
    } else if (is_of_higher_order(method) || !request->has_fixed_weights) {
        treatment->method =
            method_named(method->by_area && request->has_cells ? "conservative" : "nearest");
    }
}

static void settle_amount(const struct treatment_request *request, struct treatment *treatment)
{
    const struct method *method = request->method;
    const bool conserves = method == NULL || (method->by_area && !method->keeps_values);
    if (!request->has_cells || (!conserves && (request->is_own || request->has_fixed_weights))) {
        treatment->kind = TREATMENT_MEAN;
        treatment->caveat = "holds amounts per cell, and only a conservative method between cells "
                            "keeps their total; the result is per cell of the old grid";
    } else if (!conserves) {
        treatment->method = method_named("conservative");
    }
}

static void settle_kind(const struct treatment_request *request, struct treatment *treatment)
{
    enum treatment_kind *kind = &treatment->kind;
    if (*kind == TREATMENT_CELL_SIZE) {
        const bool is_summed =
            request->asks_for_sum ||
            (request->is_default && request->has_cells && !request->asks_for_mean);
        *kind = is_summed ? TREATMENT_AMOUNT : TREATMENT_MEAN;
        treatment->caveat = is_summed ? NULL
                                      : "holds the areas of the old cells, and the result is not "
                                        "those of the new; `ekman grid -o` writes these";
    }
    if (request->asks_for_mean && (*kind == TREATMENT_AMOUNT || *kind == TREATMENT_FRACTION)) {
        *kind = TREATMENT_MEAN;
    } else if (request->asks_for_sum && *kind == TREATMENT_MEAN) {
        *kind = TREATMENT_AMOUNT;
    }

    if (*kind == TREATMENT_CLASS) {
        settle_class(request, treatment);
    } else if (*kind == TREATMENT_AMOUNT) {
        settle_amount(request, treatment);
    } else if (keeps_values(request->method)) {
        *kind = TREATMENT_MEAN;
    }
    if (request->fills && (*kind == TREATMENT_AMOUNT || *kind == TREATMENT_FRACTION)) {
        treatment->caveat = "has a total, which grows by the cells that are filled";
    }
}

/* The quotient of two results of higher order has no bounds, so a weighted mean is of the first. */
static void settle_part(const struct treatment_request *request, struct treatment *treatment)
{
    if (treatment->companions.part == NULL || !is_of_higher_order(treatment->method)) {
        return;
    }
    if (request->is_own || request->has_fixed_weights) {
        treatment->companions.part = NULL;
        treatment->caveat = "is a mean over a part of each cell, but a method of higher order "
                            "cannot weight it by that part";
    } else {
        treatment->method = first_order_of(treatment->method);
    }
}

ekman_status treatment_choose(const struct located_field *field,
                              const struct treatment_request *request, struct arena *arena,
                              struct treatment *treatment)
{
    enum treatment_kind found = TREATMENT_MEAN;
    if (!request->is_component) {
        TRY(find_kind(field, &found));
    }
    *treatment = (struct treatment){
        .kind = found, .method = request->method, .period = period_of(field->variable)};
    settle_kind(request, treatment);
    if (found == TREATMENT_MEAN && !request->asks_for_sum && !request->asks_for_mean &&
        treatment_mixes(treatment) && may_be_amount(field->variable)) {
        treatment->caveat = "is averaged, although its units are not per area; if it is an amount "
                            "per cell, give it the cell_methods \"area: sum\"";
    }

    /* A mask would hide the very cells that a fraction or an area is to count. */
    struct companions *companions = &treatment->companions;
    if (found != TREATMENT_FRACTION && found != TREATMENT_CELL_SIZE) {
        const char *doubt = NULL;
        TRY(companions_find_mask(field, arena, companions, &doubt));
        treatment->caveat = doubt != NULL ? doubt : treatment->caveat;
    }
    if (treatment_mixes(treatment) && found != TREATMENT_CLASS) {
        companions->drops_flags =
            attributes_find(&field->variable->attributes, "flag_values") != NULL;
    }
    if (treatment_mixes(treatment) && treatment->kind == TREATMENT_MEAN) {
        TRY(companions_find_part(field, arena, companions));
        settle_part(request, treatment);
    }
    return EKMAN_OK;
}

bool treatment_mixes(const struct treatment *treatment)
{
    return treatment->kind != TREATMENT_CLASS && !keeps_values(treatment->method);
}

ekman_status treatment_describe(const struct treatment *treatment, struct arena *arena, char **text)
{
    static const char *const KINDS[TREATMENT_KINDS] = {[TREATMENT_AMOUNT] = ", as amounts per cell",
                                                       [TREATMENT_FRACTION] =
                                                           ", as a fraction of the whole cell",
                                                       [TREATMENT_DIRECTION] = ", as an angle",
                                                       [TREATMENT_CLASS] = ", as classes"};
    const struct companions *companions = &treatment->companions;
    const struct method *method = treatment->method;
    const bool votes = treatment->kind == TREATMENT_CLASS && !keeps_values(method);
    const char *name = method == NULL             ? "the weights"
                       : votes && method->by_area ? "dominant"
                                                  : method->name;
    TRY(text_append(arena, text, "%s%s%s", name,
                    KINDS[treatment->kind] != NULL ? KINDS[treatment->kind] : "",
                    companions->drops_flags ? ", without its flag values" : ""));
    if (companions->part != NULL) {
        TRY(text_append(arena, text, ", weighted by %s%s",
                        companions->part_is_rest ? "the complement of " : "", companions->part));
    }
    return companions->mask != NULL
               ? text_append(arena, text, ", where %s is %s0", companions->mask,
                             companions->mask_is_inverted ? "" : "not ")
               : EKMAN_OK;
}
