/* Looks at one slice for whole numbers, and for a fill value that is not declared. */
#include "io/cf/slice_survey.h"

#include <math.h>

#include "comm/collective.h"

/* Classes that were packed, as in ERA5, come back within this of a whole number. */
static const double NEARLY_WHOLE = 1e-3;

/* Decoding may round a flag to a float, which changes it by less than this fraction. */
static const double SAME_FLAG = 1e-7;

/* A value above HUGE_FILL is suspect if all others are smaller by this factor. */
static const double HUGE_FILL = 1e9;
static const double HUGE_FILL_FACTOR = 1e6;

/* The magnitudes that are customary as fill values, to the precision of a float. */
static const double CUSTOMARY_FILLS[] = {99,    99.9,   99.99,    255,     999,   999.9,  999.99,
                                         8888,  9999,   9999.9,   9999.99, 32767, 32768,  65535,
                                         99999, 999999, 9999999,  9.99e8,  1e9,   0x1p31, 1e10,
                                         1e15,  1e20,   9.999e20, 1e30};
static const double SAME_FILL = 1e-6;

void slice_drop_flags(const struct reader *reader, const struct strided_array *values,
                      int32_t cells)
{
    const struct attribute *flags = attributes_find(&reader->variable->attributes, "flag_values");
    const struct decoding *decoding = &reader->decoding;
    const size_t count = (size_t)cells * (size_t)values->levels;
    for (size_t k = 0; flags != NULL && k < flags->count; k++) {
        const bool wraps = decoding->type != reader->variable->type && flags->numbers[k] < 0;
        const double stored = flags->numbers[k] + (wraps ? ldexp(1, 8 * (int)decoding->size) : 0);
        const double flag = decoding->packed ? stored * decoding->scale + decoding->offset : stored;
        for (size_t i = 0; i < count; i++) {
            if (fabs(strided_load(values->values, values->type, i) - flag) <=
                SAME_FLAG * fabs(flag)) {
                strided_store(values->values, values->type, i, (double)NAN);
            }
        }
    }
}

ekman_status slice_read_first(const struct located_field *field, bool drops_flags,
                              struct arena *arena, double **values)
{
    const int32_t cells = field->grid->distribution->count;
    struct reader reader;
    TRY(ALLOCATE(arena, *values, cells));
    TRY(reader_open(field->variable, field->horizontal, DECODE_DATA, arena, &reader));
    const struct strided_array slice =
        strided_array_of(*values, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, cells);
    struct hyperslab first = reader.levels;
    for (int k = 0; k < first.rank; k++) {
        first.count[k] = 1;
    }
    if (hyperslab_size(&reader.levels) > 0) {
        TRY(reader_read_grid(&reader, &first, field->grid, &slice));
    } else {
        strided_fill(&slice, 0, cells, (double)NAN);
    }
    if (drops_flags) {
        slice_drop_flags(&reader, &slice, cells);
    }
    arena_destroy(reader.memory);
    return EKMAN_OK;
}

ekman_status slice_survey_first(const struct located_field *field, bool drops_flags,
                                struct slice_survey *survey)
{
    ekman_runtime *runtime = field->grid->runtime;
    double *values;
    TRY(slice_read_first(field, drops_flags, runtime->scratch, &values));

    /* These are the distance from a whole number, the negated value, and the value. */
    double largest[] = {0, -(double)INFINITY, -(double)INFINITY};
    for (int32_t cell = 0; cell < field->grid->distribution->count; cell++) {
        largest[0] = fmax(largest[0], fabs(values[cell] - rint(values[cell])));
        largest[1] = fmax(largest[1], -values[cell]);
        largest[2] = fmax(largest[2], values[cell]);
    }
    arena_free(values);
    TRY(collective_max_real(runtime, largest, 3));
    *survey = (struct slice_survey){largest[0] <= NEARLY_WHOLE, -largest[1], largest[2]};
    return EKMAN_OK;
}

/* Finds the largest value and the largest negated value, among those that are not `excluded`. */
static ekman_status find_extremes(ekman_runtime *runtime, const void *values, ekman_type type,
                                  int32_t cells, double excluded, double extremes[2])
{
    double high = -(double)INFINITY;
    double low = -(double)INFINITY;
#pragma omp parallel for reduction(max : high, low) num_threads(runtime_threads_for(runtime, cells))
    for (int32_t cell = 0; cell < cells; cell++) {
        const double value = strided_load(values, type, (size_t)cell);
        high = value > high && value != excluded ? value : high;
        low = -value > low && value != excluded ? -value : low;
    }
    extremes[0] = high;
    extremes[1] = low;
    return collective_max_real(runtime, extremes, 2);
}

static bool is_customary(double magnitude)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(CUSTOMARY_FILLS); i++) {
        found |= fabs(magnitude - CUSTOMARY_FILLS[i]) < SAME_FILL * CUSTOMARY_FILLS[i];
    }
    return found;
}

/* Whether the extreme on one side lies far from all other values, whose extremes are in `rest`. */
static bool stands_apart(double extreme, int side, const double rest[2])
{
    if (isinf(rest[0]) || isinf(rest[1])) {
        return false;
    }
    if (!is_customary(extreme)) {
        return extreme > HUGE_FILL_FACTOR * rest[side];
    }
    const double gap = extreme - rest[side];
    return gap > extreme / 4 && gap > (rest[0] + rest[1]) / 4;
}

ekman_status slice_find_fill(ekman_runtime *runtime, const struct strided_array *values, int level,
                             int32_t cells, double *fill)
{
    const char *slice = (const char *)values->values +
                        strided_offset(values, 0, level) * strided_value_size(values->type);
    double extremes[2];
    *fill = (double)NAN;
    TRY(find_extremes(runtime, slice, values->type, cells, (double)NAN, extremes));
    for (int side = 0; side < 2; side++) {
        const double value = side == 0 ? extremes[0] : -extremes[1];
        if (extremes[side] >= HUGE_FILL || is_customary(extremes[side])) {
            double rest[2];
            TRY(find_extremes(runtime, slice, values->type, cells, value, rest));
            *fill = stands_apart(extremes[side], side, rest) ? value : *fill;
        }
    }
    return EKMAN_OK;
}
