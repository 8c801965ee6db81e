/* Arrays of cells and levels in either type and any layout, and moving cells between them. */
#ifndef PLAN_STRIDED_ARRAY_H
#define PLAN_STRIDED_ARRAY_H

#include "base/numbers.h"
#include "ekman/exchange.h"
#include "plan/pattern.h"

/* A view: the value of a cell at a level is number cell * cell_stride + level * level_stride. */
struct field {
    void *values;
    ekman_type type;
    int levels;
    size_t cell_stride;
    size_t level_stride;
};

static inline size_t field_value_size(ekman_type type)
{
    return type == EKMAN_FLOAT ? sizeof(float) : sizeof(double);
}

ALWAYS_INLINE double field_load(const void *values, ekman_type type, size_t at)
{
    return type == EKMAN_FLOAT ? (double)((const float *)values)[at] : ((const double *)values)[at];
}

ALWAYS_INLINE void field_store(void *values, ekman_type type, size_t at, double value)
{
    if (type == EKMAN_FLOAT) {
        ((float *)values)[at] = (float)value;
    } else {
        ((double *)values)[at] = value;
    }
}

static inline size_t field_offset(const struct field *field, int64_t cell, int level)
{
    return (size_t)cell * field->cell_stride + (size_t)level * field->level_stride;
}

static inline double field_get(const struct field *field, int64_t cell, int level)
{
    return field_load(field->values, field->type, field_offset(field, cell, level));
}

static inline void field_set(const struct field *field, int64_t cell, int level, double value)
{
    field_store(field->values, field->type, field_offset(field, cell, level), value);
}

/* A view of a whole array. Whoever passes a constant array must not write through the view. */
struct field field_view(const void *values, ekman_type type, int levels, ekman_layout layout,
                        int64_t cell_count);

/* Copies cells, bit for bit, between fields of one type and number of levels. */
void field_move(const struct field *from, const struct field *to, const struct move *moves,
                size_t move_count);

void field_fill(const struct field *field, int32_t first, int32_t count, double value);

#endif
