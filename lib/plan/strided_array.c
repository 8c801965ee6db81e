/* Copies and fills cells of strided arrays. */
#include "plan/strided_array.h"

#include <string.h>

enum {
    LONG_MOVE = 16, /* cells from which a call to memcpy pays */
    TILE = 256,     /* cells transposed together, so that both sides stay in cache */
};

struct strided_array strided_array_of(const void *values, ekman_type type, int levels,
                                      ekman_layout layout, int64_t cell_count)
{
    const bool slowest = layout == EKMAN_LEVELS_SLOWEST;
    return (struct strided_array){.values = (void *)values,
                                  .type = type,
                                  .levels = levels,
                                  .cell_stride = slowest ? 1 : (size_t)levels,
                                  .level_stride = slowest ? (size_t)cell_count : 1};
}

ALWAYS_INLINE void move_cells(struct strided_array from, struct strided_array to, struct move move,
                              size_t size)
{
    const char *source = (const char *)from.values + strided_offset(&from, move.from, 0) * size;
    char *target = (char *)to.values + strided_offset(&to, move.to, 0) * size;
    const size_t count = (size_t)move.count;
    const size_t levels = (size_t)from.levels;

    if (count >= LONG_MOVE && from.cell_stride == 1 && to.cell_stride == 1) {
        for (size_t level = 0; level < levels; level++) {
            memcpy(target + level * to.level_stride * size,
                   source + level * from.level_stride * size, count * size);
        }
        return;
    }
    if (count * levels >= LONG_MOVE && from.level_stride == 1 && to.level_stride == 1) {
        memcpy(target, source, count * levels * size);
        return;
    }
    for (size_t tile = 0; tile < count; tile += TILE) {
        for (size_t level = 0; level < levels; level++) {
            for (size_t cell = tile; cell < MIN(count, tile + TILE); cell++) {
                memcpy(target + (cell * to.cell_stride + level * to.level_stride) * size,
                       source + (cell * from.cell_stride + level * from.level_stride) * size, size);
            }
        }
    }
}

void strided_move(const struct strided_array *from, const struct strided_array *to,
                  const struct move *moves, size_t move_count)
{
    for (size_t i = 0; i < move_count; i++) {
        if (from->type == EKMAN_FLOAT) {
            move_cells(*from, *to, moves[i], sizeof(float));
        } else {
            move_cells(*from, *to, moves[i], sizeof(double));
        }
    }
}

void strided_fill(const struct strided_array *array, int32_t first, int32_t count, double value)
{
    for (int level = 0; level < array->levels; level++) {
        for (int32_t cell = first; cell < first + count; cell++) {
            strided_set(array, cell, level, value);
        }
    }
}
