/* Arrays of cells and levels in either type and any layout, and moving cells between them. */
#ifndef PLAN_STRIDED_ARRAY_H
#define PLAN_STRIDED_ARRAY_H

#include "base/numbers.h"
#include "ekman/exchange.h"
#include "plan/pattern.h"

/* A view: the value of a cell at a level is number cell * cell_stride + level * level_stride. */
struct strided_array {
    void *values;
    ekman_type type;
    int levels;
    size_t cell_stride;
    size_t level_stride;
};

static inline size_t strided_value_size(ekman_type type)
{
    return type == EKMAN_FLOAT ? sizeof(float) : sizeof(double);
}

ALWAYS_INLINE double strided_load(const void *values, ekman_type type, size_t at)
{
    return type == EKMAN_FLOAT ? (double)((const float *)values)[at] : ((const double *)values)[at];
}

ALWAYS_INLINE void strided_store(void *values, ekman_type type, size_t at, double value)
{
    if (type == EKMAN_FLOAT) {
        ((float *)values)[at] = (float)value;
    } else {
        ((double *)values)[at] = value;
    }
}

static inline size_t strided_offset(const struct strided_array *array, int64_t cell, int level)
{
    return (size_t)cell * array->cell_stride + (size_t)level * array->level_stride;
}

static inline double strided_get(const struct strided_array *array, int64_t cell, int level)
{
    return strided_load(array->values, array->type, strided_offset(array, cell, level));
}

static inline void strided_set(const struct strided_array *array, int64_t cell, int level,
                               double value)
{
    strided_store(array->values, array->type, strided_offset(array, cell, level), value);
}

/* Returns a view of a whole array. The view of a constant array must not be written to. */
struct strided_array strided_array_of(const void *values, ekman_type type, int levels,
                                      ekman_layout layout, int64_t cell_count);

/* Copies cells, bit for bit, between arrays of one type and number of levels. */
void strided_move(const struct strided_array *from, const struct strided_array *to,
                  const struct move *moves, size_t move_count);

void strided_fill(const struct strided_array *array, int32_t first, int32_t count, double value);

#endif
