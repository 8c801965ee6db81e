/* Converts values to a file's type, in tiles. The loops have no branches, so they vectorise. */
#include "io/write/encode.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Added before cutting the fraction off, it rounds halves away from zero, as round() does. */
static const double UNDER_HALF = 0.49999999999999994;

/* An integer type holds from -limit to limit - 1. */
ALWAYS_INLINE double limit_of(enum nc_file_type type)
{
    return type == NC_FILE_SHORT   ? 0x1p15
           : type == NC_FILE_INT   ? 0x1p31
           : type == NC_FILE_INT64 ? 0x1p63
                                   : 0x1p7;
}

/* `number` is not NaN. Near 2^63 the halves are lost, which leaves the bounds right. */
ALWAYS_INLINE bool holds(enum nc_file_type type, double number)
{
    if (type == NC_FILE_DOUBLE) {
        return true;
    }
    if (type == NC_FILE_FLOAT) {
        return (fabs(number) <= (double)FLT_MAX) | (fabs(number) == (double)INFINITY);
    }
    const double limit = limit_of(type);
    return (number > -limit - 0.5) & (number < limit - 0.5);
}

bool encode_type_holds(enum nc_file_type type, double number)
{
    return isnan(number) ? type == NC_FILE_FLOAT || type == NC_FILE_DOUBLE : holds(type, number);
}

ALWAYS_INLINE void store(enum nc_file_type type, void *packed, size_t at, double number)
{
    const double rounded = number + copysign(UNDER_HALF, number);
    if (type == NC_FILE_DOUBLE) {
        ((double *)packed)[at] = number;
    } else if (type == NC_FILE_FLOAT) {
        ((float *)packed)[at] = (float)number;
    } else if (type == NC_FILE_INT64) {
        ((int64_t *)packed)[at] = (int64_t)rounded;
    } else if (type == NC_FILE_INT) {
        ((int32_t *)packed)[at] = (int32_t)rounded;
    } else if (type == NC_FILE_SHORT) {
        ((int16_t *)packed)[at] = (int16_t)rounded;
    } else {
        ((int8_t *)packed)[at] = (int8_t)rounded;
    }
}

/* Returns whether the type holds all the numbers. */
ALWAYS_INLINE bool convert_as(enum nc_file_type type, const double *restrict numbers, size_t count,
                              double fill, void *restrict packed)
{
    int64_t overflows = 0;
    for (size_t i = 0; i < count; i++) {
        const double number = numbers[i];
        const bool present = !isnan(number);
        const bool fits = present & holds(type, number);
        overflows += present & !fits;
        store(type, packed, i, fits ? number : fill);
    }
    return overflows == 0;
}

ALSO_FOR_AVX2 static bool convert(enum nc_file_type type, const double *numbers, size_t count,
                                  double fill, void *packed)
{
    switch (type) {
    case NC_FILE_DOUBLE:
        return convert_as(NC_FILE_DOUBLE, numbers, count, fill, packed);
    case NC_FILE_FLOAT:
        return convert_as(NC_FILE_FLOAT, numbers, count, fill, packed);
    case NC_FILE_INT64:
        return convert_as(NC_FILE_INT64, numbers, count, fill, packed);
    case NC_FILE_INT:
        return convert_as(NC_FILE_INT, numbers, count, fill, packed);
    case NC_FILE_SHORT:
        return convert_as(NC_FILE_SHORT, numbers, count, fill, packed);
    default:
        return convert_as(NC_FILE_BYTE, numbers, count, fill, packed);
    }
}

/* The usual case, with twice as many lanes. Returns false, having done nothing of use, if a float
 * came out infinite or the largest, because that may be an overflow. */
ALSO_FOR_AVX2 static bool convert_to_floats(const double *restrict numbers, size_t count,
                                            float fill, float *restrict packed)
{
    int32_t suspects = 0;
    for (size_t i = 0; i < count; i++) {
        const float number = (float)numbers[i];
        suspects |= isgreaterequal(fabsf(number), FLT_MAX);
        packed[i] = isnan(number) ? fill : number;
    }
    return suspects == 0;
}

ALSO_FOR_AVX2 static void rescale(const double *restrict values, size_t count, double offset,
                                  double scale, double *restrict numbers)
{
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (values[i] - offset) / scale;
    }
}

static void pack_tile(const struct schema_variable *variable, const double *values, size_t count,
                      void *packed, struct overflow *overflow)
{
    double scaled[ARRAY_VIEW_TILE];
    const double *numbers = values;
    if (variable->offset != 0 || variable->scale != 1) {
        rescale(values, count, variable->offset, variable->scale, scaled);
        numbers = scaled;
    }
    if ((variable->type == NC_FILE_FLOAT &&
         convert_to_floats(numbers, count, (float)variable->fill, packed)) ||
        convert(variable->type, numbers, count, variable->fill, packed)) {
        return;
    }
    for (size_t i = 0; i < count && !overflow->found; i++) {
        if (!isnan(numbers[i]) && !holds(variable->type, numbers[i])) {
            *overflow = (struct overflow){true, values[i]};
        }
    }
}

ALWAYS_INLINE void scatter_as(size_t size, const unsigned char *from, size_t count, size_t stride,
                              unsigned char *to)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * stride, from + i * size, size);
    }
}

static void scatter(size_t size, const void *from, size_t count, size_t stride, unsigned char *to)
{
    if (size == 4) {
        scatter_as(4, from, count, stride, to);
    } else if (size == 8) {
        scatter_as(8, from, count, stride, to);
    } else {
        scatter_as(size, from, count, stride, to);
    }
}

/* Reads the walk's next cells, at most a tile. Short runs are put together, and a long one is left
 * where it lies. */
static const double *read_tile(const struct array_view *view, int level, struct run_walk *walk,
                               double *tile, size_t *count)
{
    int32_t filled = 0;
    while (filled < ARRAY_VIEW_TILE && (walk->part.count > 0 || runs_step(walk))) {
        const int32_t length = MIN(walk->part.count, ARRAY_VIEW_TILE - filled);
        const double *values =
            array_view_read(view, level, walk->part.value + walk->skipped, length, tile + filled);
        walk->part.count -= length;
        walk->skipped += length;
        if (filled == 0 && length >= ARRAY_VIEW_TILE / 8) {
            *count = (size_t)length;
            return values;
        }
        if (values != tile + filled) {
            memcpy(tile + filled, values, (size_t)length * sizeof *tile);
        }
        filled += length;
    }
    *count = (size_t)filled;
    return tile;
}

void encode_values(const struct schema_variable *variable, const struct slabs *slabs,
                   const struct slab *slab, const struct array_view *view, void *packed,
                   struct overflow *overflow)
{
    const size_t size = slabs->value_size;
    const size_t cell_size = size * (size_t)slab->inner.count;
    const struct run_walk start = runs_walk(&variable->distribution->readable, slab->cells);
    double tile[ARRAY_VIEW_TILE];
    max_align_t converted[ARRAY_VIEW_TILE * sizeof(double) / sizeof(max_align_t)];

    unsigned char *next = packed;
    for (int64_t outer = slab->outer.first; outer < run_end(slab->outer); outer++) {
        size_t count = 1;
        for (struct run_walk walk = start; count > 0; next += count * cell_size) {
            const struct run_walk before = walk;
            for (int32_t inner = 0; inner < slab->inner.count; inner++) {
                const int level = (int)(outer * slabs->inner_levels + slab->inner.first + inner);
                walk = before;
                const double *values = read_tile(view, level, &walk, tile, &count);
                pack_tile(variable, values, count, cell_size == size ? (void *)next : converted,
                          overflow);
                if (cell_size != size) {
                    scatter(size, converted, count, cell_size, next + (size_t)inner * size);
                }
            }
        }
    }
}

void encode_fill(const struct schema_variable *variable, size_t count, void *packed)
{
    const size_t size = schema_value_size(variable->type);
    unsigned char *bytes = packed;
    store(variable->type, packed, 0, variable->fill);
    for (size_t done = 1; done < count; done *= 2) {
        memcpy(bytes + done * size, bytes, MIN(done, count - done) * size);
    }
}
