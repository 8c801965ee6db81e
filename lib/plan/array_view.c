/* Converts between a model's array and tiles of doubles. */
#include "plan/array_view.h"

#include <math.h>
#include <string.h>

struct array_view array_view_of(const double *values, int32_t cells, int levels)
{
    return (struct array_view){values, EKMAN_DOUBLE, cells, levels, NULL, (double)NAN};
}

bool array_view_is_plain(const struct array_view *view)
{
    return view->values != NULL && view->type == EKMAN_DOUBLE && view->array_layout == NULL &&
           isnan(view->missing);
}

static void fill_missing(double *tile, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        tile[i] = (double)NAN;
    }
}

/* The missing value also matches when rounded to a float, even among doubles, which may be a copy
 * or a subset of the floats that a model sent. */
ALWAYS_INLINE void convert_as(const struct array_view *view, ekman_type type, size_t at,
                              size_t stride, int32_t count, double *restrict tile)
{
    const void *values = view->values;
    const double exact = view->missing;
    const double rounded = isnormal((float)exact) ? (double)(float)exact : exact;
    for (size_t i = 0; i < (size_t)count; i++) {
        const double value = strided_load(values, type, at + i * stride);
        const bool is_missing = (value == rounded) | (type == EKMAN_DOUBLE && value == exact);
        tile[i] = is_missing ? (double)NAN : value;
    }
}

ALSO_FOR_AVX2 static void convert(const struct array_view *view, size_t at, size_t stride,
                                  int32_t count, double *tile)
{
    if (view->type == EKMAN_FLOAT && stride == 1) {
        convert_as(view, EKMAN_FLOAT, at, 1, count, tile);
    } else if (view->type == EKMAN_FLOAT) {
        convert_as(view, EKMAN_FLOAT, at, stride, count, tile);
    } else if (stride == 1) {
        convert_as(view, EKMAN_DOUBLE, at, 1, count, tile);
    } else {
        convert_as(view, EKMAN_DOUBLE, at, stride, count, tile);
    }
}

/* Returns the first move that ends after `cell`. */
static size_t find_move(const move_list *moves, int32_t cell)
{
    size_t low = 0;
    for (size_t high = moves->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (moves->items[middle].to + moves->items[middle].count <= cell) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t level_origin(const struct array_layout *array, int level)
{
    const size_t inner = (size_t)array->inner_levels;
    return array->origins != NULL
               ? array->origins[level]
               : (size_t)level / inner * inner * (size_t)array->array_cells + (size_t)level % inner;
}

static void read_with_layout(const struct array_view *view, int level, int32_t first, int32_t count,
                             double *tile)
{
    const struct array_layout *array = view->array_layout;
    const size_t inner = (size_t)array->inner_levels;
    const size_t origin = level_origin(array, level);
    const int32_t end = first + count;

    int32_t done = first;
    for (size_t m = find_move(&array->moves, first);
         m < array->moves.count && array->moves.items[m].to < end; m++) {
        const struct move move = array->moves.items[m];
        const int32_t begin = MAX(move.to, first);
        fill_missing(tile + (done - first), begin - done);
        done = MIN(move.to + move.count, end);
        convert(view, origin + (size_t)(move.from + (begin - move.to)) * inner, inner, done - begin,
                tile + (begin - first));
    }
    fill_missing(tile + (done - first), end - done);

    if (array->mask != NULL) {
        const uint8_t *mask = array->mask + (size_t)level * (size_t)view->cells + (size_t)first;
        for (int32_t i = 0; i < count; i++) {
            tile[i] = mask[i] ? tile[i] : (double)NAN;
        }
    }
}

const double *array_view_read(const struct array_view *view, int level, int32_t first,
                              int32_t count, double *tile)
{
    const size_t at = (size_t)level * (size_t)view->cells + (size_t)first;
    if (array_view_is_plain(view)) {
        return (const double *)view->values + at;
    }
    if (view->values == NULL) {
        fill_missing(tile, count);
    } else if (view->array_layout == NULL) {
        convert(view, at, 1, count, tile);
    } else {
        read_with_layout(view, level, first, count, tile);
    }
    return tile;
}

void array_view_copy(const ekman_runtime *runtime, const struct array_view *view, double *values)
{
    const int64_t size = (int64_t)view->cells * view->levels;
#pragma omp parallel for collapse(2) num_threads(runtime_threads_for(runtime, size))
    for (int level = 0; level < view->levels; level++) {
        for (int64_t first = 0; first < view->cells; first += ARRAY_VIEW_TILE) {
            const int32_t count = (int32_t)MIN(ARRAY_VIEW_TILE, view->cells - first);
            double *place = values + (int64_t)level * view->cells + first;
            const double *read = array_view_read(view, level, (int32_t)first, count, place);
            if (read != place) {
                memcpy(place, read, (size_t)count * sizeof *place);
            }
        }
    }
}

/* A model's array that is being written, and its value for missing cells. */
struct destination {
    void *array;
    ekman_type type;
    double filler;
};

ALWAYS_INLINE void store_as(void *array, ekman_type type, size_t at, size_t stride, double filler,
                            int32_t count, const double *restrict tile)
{
    for (size_t i = 0; i < (size_t)count; i++) {
        strided_store(array, type, at + i * stride, isnan(tile[i]) ? filler : tile[i]);
    }
}

ALSO_FOR_AVX2 static void store(const struct destination *to, size_t at, size_t stride,
                                int32_t count, const double *tile)
{
    if (stride != 1) {
        store_as(to->array, to->type, at, stride, to->filler, count, tile);
    } else if (to->type == EKMAN_FLOAT) {
        store_as(to->array, EKMAN_FLOAT, at, 1, to->filler, count, tile);
    } else {
        store_as(to->array, EKMAN_DOUBLE, at, 1, to->filler, count, tile);
    }
}

static void write_with_layout(const struct destination *to, const struct array_layout *array,
                              const uint8_t *mask, int level, int32_t first, int32_t count,
                              const double *tile)
{
    const size_t inner = (size_t)array->inner_levels;
    const size_t origin = level_origin(array, level);
    for (size_t m = find_move(&array->moves, first);
         m < array->moves.count && array->moves.items[m].to < first + count; m++) {
        const struct move move = array->moves.items[m];
        const int32_t end = MIN(move.to + move.count, first + count);
        const int32_t length = mask != NULL ? 1 : end - MAX(move.to, first);
        for (int32_t cell = MAX(move.to, first); cell < end; cell += length) {
            if (mask == NULL || mask[cell]) {
                store(to, origin + (size_t)(move.from + (cell - move.to)) * inner, inner, length,
                      tile + (cell - first));
            }
        }
    }
}

void array_view_write(const ekman_runtime *runtime, const struct array_view *view,
                      const struct array_layout *layout, ekman_type type, double filler,
                      void *array)
{
    const struct destination to = {array, type, filler};
    const int64_t size = (int64_t)view->cells * view->levels;
#pragma omp parallel for collapse(2) num_threads(runtime_threads_for(runtime, size))
    for (int level = 0; level < view->levels; level++) {
        for (int64_t first = 0; first < view->cells; first += ARRAY_VIEW_TILE) {
            double tile[ARRAY_VIEW_TILE];
            const size_t before = (size_t)level * (size_t)view->cells;
            const int32_t count = (int32_t)MIN(ARRAY_VIEW_TILE, view->cells - first);
            const double *read = array_view_read(view, level, (int32_t)first, count, tile);
            if (layout == NULL) {
                store(&to, before + (size_t)first, 1, count, read);
            } else {
                const uint8_t *mask = layout->mask != NULL ? layout->mask + before : NULL;
                write_with_layout(&to, layout, mask, level, (int32_t)first, count, read);
            }
        }
    }
}
