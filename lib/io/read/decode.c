/* Unpacking, and CF's missing values: _FillValue, missing_value, the valid range, NetCDF's default
 * fill and NaN; and the fill values that some models do not declare. */
#include "io/read/decode.h"

#include <float.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/read/model_fill.h"

enum {
    BLOCK = 512,
    FAST_MARKERS = 3, /* a fill value, a missing value and the default */
};

static const struct {
    size_t size;
    int as_unsigned;
    double default_fill;
} TYPES[] = {
    [NC_BYTE] = {1, NC_UBYTE, NC_FILL_BYTE},
    [NC_SHORT] = {2, NC_USHORT, NC_FILL_SHORT},
    [NC_INT] = {4, NC_UINT, NC_FILL_INT},
    [NC_INT64] = {8, NC_UINT64, (double)NC_FILL_INT64},
    [NC_UBYTE] = {1, NC_UBYTE, NC_FILL_UBYTE},
    [NC_USHORT] = {2, NC_USHORT, NC_FILL_USHORT},
    [NC_UINT] = {4, NC_UINT, NC_FILL_UINT},
    [NC_UINT64] = {8, NC_UINT64, (double)NC_FILL_UINT64},
    [NC_FLOAT] = {4, NC_FLOAT, (double)NC_FILL_FLOAT},
    [NC_DOUBLE] = {8, NC_DOUBLE, NC_FILL_DOUBLE},
};

double decode_default_fill(int type)
{
    return TYPES[type].default_fill;
}

/* An attribute's number as the variable would store it. */
static double as_stored(const struct variable *variable, const struct decoding *decoding,
                        double number)
{
    if (decoding->type != variable->type && number < 0) {
        return number + ldexp(1, 8 * (int)decoding->size);
    }
    return decoding->type == NC_FLOAT && fabs(number) <= (double)FLT_MAX ? (double)(float)number
                                                                         : number;
}

static ekman_status add_marker(const struct variable *variable, struct decoding *decoding,
                               double number)
{
    const double marker = as_stored(variable, decoding, number);
    for (int i = 0; i < decoding->marker_count; i++) {
        if (decoding->markers[i] == marker || (isnan(marker) && isnan(decoding->markers[i]))) {
            return EKMAN_OK;
        }
    }
    if (decoding->marker_count == DECODE_MAX_MARKERS) {
        return FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_LIMIT,
                    "%s: %s has more than %d missing values", variable->dataset->path,
                    variable->path, DECODE_MAX_MARKERS);
    }
    decoding->markers[decoding->marker_count++] = marker;
    return EKMAN_OK;
}

/* Doubles may hold 1e20 itself where the attribute is the float nearest to it. */
static double shortest_with_same_float(double number)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.6e", number);
    const double shorter = strtod(digits, NULL);
    return (float)shorter == (float)number ? shorter : number;
}

static ekman_status add_markers(const struct variable *variable, const char *name,
                                struct decoding *decoding)
{
    const struct attribute *attribute = attributes_find(&variable->attributes, name);
    for (size_t i = 0; attribute != NULL && i < attribute->count; i++) {
        TRY(add_marker(variable, decoding, attribute->numbers[i]));
        if (attribute->type == NC_FLOAT && variable->type == NC_DOUBLE) {
            TRY(add_marker(variable, decoding, shortest_with_same_float(attribute->numbers[i])));
        }
    }
    return EKMAN_OK;
}

/* A model's fill value may have been rounded to a float, or printed from one with nine digits. */
static ekman_status add_model_markers(const struct variable *variable, struct decoding *decoding)
{
    const double fill = model_fill_value(variable);
    if (isnan(fill)) {
        return EKMAN_OK;
    }
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.8e", (double)(float)fill);
    const double forms[] = {(double)(float)fill, fill, strtod(digits, NULL)};
    for (size_t i = 0; i < COUNT_OF(forms) && decoding->marker_count < DECODE_MAX_MARKERS; i++) {
        TRY(add_marker(variable, decoding, forms[i]));
    }
    return EKMAN_OK;
}

/* A limit in floating point on packed integers is in unpacked units. */
static bool is_in_unpacked_units(const struct variable *variable, const struct decoding *decoding,
                                 const struct attribute *limit)
{
    return decoding->packed && variable_is_integer(variable) &&
           (limit->type == NC_FLOAT || limit->type == NC_DOUBLE);
}

/* Classic files have no unsigned types. A valid range marks bytes or shorts as unsigned if it has
 * no negative number and ends where only unsigned ones reach. In the variable's own type that end
 * is stored as a negative number; the range must then begin low, since the start values of a search
 * for the extremes are no such range. */
static bool has_unsigned_range(const struct variable *variable, const struct decoding *decoding)
{
    const attribute_list *attributes = &variable->attributes;
    const struct attribute *range = attributes_find(attributes, "valid_range");
    const bool has_range = range != NULL && range->count == 2;
    const struct attribute *upper = has_range ? range : attributes_find(attributes, "valid_max");
    if ((variable->type != NC_BYTE && variable->type != NC_SHORT) || upper == NULL ||
        upper->count == 0 || is_in_unpacked_units(variable, decoding, upper)) {
        return false;
    }
    const double span = ldexp(1, 8 * (int)decoding->size);
    const double min =
        has_range ? range->numbers[0] : attributes_number(attributes, "valid_min", (double)NAN);
    const double max = upper->numbers[upper->count - 1];
    if (max < 0) {
        return upper->type == variable->type && min >= 0 && min < span / 4;
    }
    return !(min < 0) && max >= span / 2 && max < span;
}

static bool is_unsigned(const struct variable *variable, const struct decoding *decoding)
{
    const char *declared = variable_text(variable, "_Unsigned");
    return text_is_one_of(declared, "true false") ? text_is_one_of(declared, "true")
                                                  : has_unsigned_range(variable, decoding);
}

static void apply_limit(const struct variable *variable, const char *name, size_t which,
                        bool is_upper, struct decoding *decoding)
{
    const struct attribute *attribute = attributes_find(&variable->attributes, name);
    if (attribute == NULL || attribute->count <= which || isnan(attribute->numbers[which])) {
        return;
    }
    double limit = attribute->numbers[which];
    if (is_in_unpacked_units(variable, decoding, attribute)) {
        limit = rint((limit - decoding->offset) / decoding->scale);
        is_upper ^= decoding->scale < 0;
    } else {
        limit = as_stored(variable, decoding, limit);
    }
    *(is_upper ? &decoding->max : &decoding->min) = limit;
}

/* A text without a digit, such as "none" or "NaN", marks no value that is not missing anyway. */
static ekman_status check_missing_attribute(struct fault *fault, const attribute_list *attributes,
                                            const char *name, size_t min, size_t max)
{
    const struct attribute *attribute = attributes_find(attributes, name);
    const bool marks = attribute != NULL &&
                       (attribute->text != NULL ? strpbrk(attribute->text, "0123456789") != NULL
                                                : attribute->count > 0);
    return marks ? attributes_check_numbers(fault, attributes, name, min, max) : EKMAN_OK;
}

static ekman_status check_attributes(struct fault *fault, const attribute_list *attributes,
                                     enum decode_purpose purpose)
{
    TRY(attributes_check_numbers(fault, attributes, "scale_factor", 1, 1));
    TRY(attributes_check_numbers(fault, attributes, "add_offset", 1, 1));
    TRY(check_missing_attribute(fault, attributes, "_FillValue", 1, SIZE_MAX));
    TRY(check_missing_attribute(fault, attributes, "missing_value", 1, SIZE_MAX));
    if (purpose == DECODE_DATA) {
        TRY(check_missing_attribute(fault, attributes, "valid_min", 1, 1));
        TRY(check_missing_attribute(fault, attributes, "valid_max", 1, 1));
        TRY(check_missing_attribute(fault, attributes, "valid_range", 2, 2));
    }
    return EKMAN_OK;
}

ekman_status decode_prepare(const struct variable *variable, enum decode_purpose purpose,
                            struct decoding *decoding)
{
    struct fault *fault = &variable->dataset->runtime->fault;
    if (!variable_is_numeric(variable)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s does not hold numbers",
                    variable->dataset->path, variable->path);
    }
    const attribute_list *attributes = &variable->attributes;
    struct fault cause = {0};
    if (check_attributes(&cause, attributes, purpose) != EKMAN_OK) {
        return FAIL(fault, cause.status, "%s: %s:%s", variable->dataset->path, variable->path,
                    cause.message);
    }

    *decoding = (struct decoding){.type = variable->type,
                                  .size = TYPES[variable->type].size,
                                  .scale = attributes_number(attributes, "scale_factor", 1),
                                  .offset = attributes_number(attributes, "add_offset", 0),
                                  .min = -(double)INFINITY,
                                  .max = (double)INFINITY};
    decoding->packed = decoding->scale != 1 || decoding->offset != 0;
    if (is_unsigned(variable, decoding)) {
        decoding->type = TYPES[variable->type].as_unsigned;
    }
    if (!isfinite(decoding->scale) || !isfinite(decoding->offset)) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: the scale_factor or add_offset of %s is not a number",
                    variable->dataset->path, variable->path);
    }

    /* Floats hold the default fill by mistake even where they declare another. Bytes have none. */
    TRY(add_markers(variable, "_FillValue", decoding));
    const bool has_fill = decoding->marker_count > 0;
    TRY(add_markers(variable, "missing_value", decoding));
    decoding->declares_marker = decoding->marker_count > 0;
    if (!variable_is_integer(variable) || (!has_fill && decoding->size > 1)) {
        TRY(add_marker(variable, decoding, decode_default_fill(variable->type)));
    }

    if (purpose == DECODE_DATA) {
        TRY(add_model_markers(variable, decoding));
        apply_limit(variable, "valid_min", 0, false, decoding);
        apply_limit(variable, "valid_max", 0, true, decoding);
        apply_limit(variable, "valid_range", 0, false, decoding);
        apply_limit(variable, "valid_range", 1, true, decoding);
    }
    /* Some models write the start values of a search for the extremes. */
    if (decoding->min >= decoding->max) {
        decoding->min = -(double)INFINITY;
        decoding->max = (double)INFINITY;
    }
    return EKMAN_OK;
}

#define WIDEN(stored_type)                                                                         \
    for (size_t i = 0; i < count; i++) {                                                           \
        numbers[i] = (double)((const stored_type *)stored)[i];                                     \
    }                                                                                              \
    break

ALWAYS_INLINE void widen(int type, const void *stored, size_t count, double *numbers)
{
    switch (type) {
    case NC_BYTE:
        WIDEN(int8_t);
    case NC_UBYTE:
        WIDEN(uint8_t);
    case NC_SHORT:
        WIDEN(int16_t);
    case NC_USHORT:
        WIDEN(uint16_t);
    case NC_INT:
        WIDEN(int32_t);
    case NC_UINT:
        WIDEN(uint32_t);
    case NC_INT64:
        WIDEN(int64_t);
    case NC_UINT64:
        WIDEN(uint64_t);
    case NC_FLOAT:
        WIDEN(float);
    default:
        WIDEN(double);
    }
}

ALSO_FOR_AVX2 static void decode_block(struct decoding decoding, const void *stored, size_t count,
                                       void *values, ekman_type type, size_t stride)
{
    double numbers[BLOCK];
    widen(decoding.type, stored, count, numbers);
    for (int m = 0; m < decoding.marker_count; m++) {
        for (size_t i = 0; i < count; i++) {
            numbers[i] = numbers[i] == decoding.markers[m] ? (double)NAN : numbers[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        const bool outside = (numbers[i] < decoding.min) | (numbers[i] > decoding.max);
        numbers[i] = outside ? (double)NAN : numbers[i];
    }
    for (size_t i = 0; i < count && decoding.packed; i++) {
        numbers[i] = numbers[i] * decoding.scale + decoding.offset;
    }
    for (size_t i = 0; i < count; i++) {
        strided_store(values, type, i * stride, numbers[i]);
    }
}

/* Most data are plain floats, which take one pass and stay floats. */
ALSO_FOR_AVX2 static void decode_floats(const struct decoding *decoding, const float *stored,
                                        size_t count, float *values)
{
    const float first = (float)decoding->markers[0];
    const float second = (float)decoding->markers[MIN(1, decoding->marker_count - 1)];
    const float third = (float)decoding->markers[decoding->marker_count - 1];
    const float min = (float)decoding->min;
    const float max = (float)decoding->max;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float value = stored[i];
        const bool missing =
            (value == first) | (value == second) | (value == third) | (value < min) | (value > max);
        values[i] = missing ? NAN : value;
    }
}

void decode_values(const struct decoding *decoding, const void *stored, size_t count, void *values,
                   ekman_type type, size_t stride)
{
    if (decoding->type == NC_FLOAT && type == EKMAN_FLOAT && stride == 1 && !decoding->packed &&
        decoding->marker_count <= FAST_MARKERS) {
        decode_floats(decoding, stored, count, values);
        return;
    }
    for (size_t first = 0; first < count; first += BLOCK) {
        decode_block(*decoding, (const char *)stored + first * decoding->size,
                     MIN(BLOCK, count - first),
                     (char *)values + first * stride * strided_value_size(type), type, stride);
    }
}
