/* How a model's arrays hold a space: halos, lists of points, axes before the domain, and masks that
 * differ between levels. */
#include <inttypes.h>
#include <string.h>

#include "flow/element/field_grid.h"
#include "flow/element/registry.h"

static const size_t ABSENT = SIZE_MAX;

const struct config_value *field_grid_mask_of(const struct config_node *grid)
{
    static const char *const NAMES[] = {"mask_0d", "mask_1d", "mask_2d", "mask_3d",
                                        "mask_4d", "mask_5d", "mask_6d", "mask_7d"};
    const struct config_value *mask = NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES) && grid != NULL && mask == NULL; i++) {
        mask = config_get(grid, NAMES[i]);
    }
    return mask;
}

/* Where each level begins in an array, or ABSENT if it is not there or is masked. */
static void find_origins(const struct field_grid *field_grid, size_t *origins)
{
    size_t levels = 1;
    size_t stride = 1;
    origins[0] = 0;
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        const move_list *moves = &element->local_layout.moves;
        size_t next = moves->count;

        /* Backwards, so that the levels so far are overwritten last. */
        for (int32_t item = element == field_grid->distributed ? -1 : element_count(element) - 1;
             item >= 0; item--) {
            while (next > 0 && moves->items[next - 1].to > item) {
                next--;
            }
            const struct move move = next > 0 ? moves->items[next - 1] : (struct move){0};
            const bool is_there =
                item < move.to + move.count && (element->mask == NULL || element->mask[item]);
            const size_t shift = (size_t)(move.from + item - move.to) * stride;
            for (size_t level = 0; level < levels; level++) {
                origins[(size_t)item * levels + level] =
                    is_there && origins[level] != ABSENT ? origins[level] + shift : ABSENT;
            }
        }
        levels *= element == field_grid->distributed ? 1 : (size_t)element->length;
        stride *= (size_t)element->local_layout.count;
    }
}

/* A grid's mask is shaped as an array without halos. */
static ekman_status apply_grid_mask(const struct field_grid *field_grid, uint8_t *mask)
{
    const struct config_value *given = field_grid_mask_of(field_grid->masking);
    const int64_t inner = field_grid->inner_levels;
    const int64_t size = (int64_t)field_grid->cells * field_grid->levels;
    if (given->count != size) {
        return CONFIG_FAIL(field_grid->masking, given->place,
                           "the %s of %s has %" PRId64 " values, but this rank holds %" PRId64,
                           given->name, config_label(field_grid->masking).text, given->count, size);
    }
    for (int64_t level = 0; level < field_grid->levels; level++) {
        const double *values =
            given->numbers + level / inner * inner * field_grid->cells + level % inner;
        for (int64_t cell = 0; cell < field_grid->cells; cell++) {
            mask[level * field_grid->cells + cell] &= values[cell * inner] != 0;
        }
    }
    return EKMAN_OK;
}

static ekman_status arrange_levels(struct arena *arena, const struct field_grid *field_grid,
                                   struct array_layout *array_layout)
{
    size_t *origins;
    TRY(ALLOCATE(arena, origins, field_grid->levels));
    find_origins(field_grid, origins);
    bool needs_mask = field_grid->masking != NULL;
    for (int level = 0; level < field_grid->levels; level++) {
        needs_mask |= origins[level] == ABSENT;
    }
    array_layout->origins = origins;
    if (!needs_mask) {
        return EKMAN_OK;
    }

    const size_t cells = (size_t)field_grid->cells;
    uint8_t *mask;
    TRY(ALLOCATE(arena, mask, cells * (size_t)field_grid->levels));
    for (int level = 0; level < field_grid->levels; level++) {
        memset(mask + (size_t)level * cells, origins[level] != ABSENT, cells);
        origins[level] = origins[level] != ABSENT ? origins[level] : 0;
    }
    array_layout->mask = mask;
    return field_grid->masking != NULL ? apply_grid_mask(field_grid, mask) : EKMAN_OK;
}

ekman_status field_grid_make_layout(struct grid_registry *registry, struct field_grid *field_grid)
{
    struct array_layout array_layout = {.array_cells = 1, .inner_levels = 1};
    bool cells_are_plain = true;
    bool levels_are_plain = field_grid->masking == NULL;
    double size = 1;
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        const bool is_plain = local_layout_is_plain(&element->local_layout, element_count(element));
        if (element == field_grid->distributed) {
            array_layout = (struct array_layout){.array_cells = element->local_layout.count,
                                                 .inner_levels = (int)CLAMP(size, 1, INT32_MAX),
                                                 .moves = element->local_layout.moves};
            cells_are_plain = is_plain && size == 1;
        } else {
            levels_are_plain &= is_plain && element->mask == NULL;
        }
        size *= element->local_layout.count;
    }
    TRY(arena_check_size(&registry->runtime->fault, size * sizeof(float), field_grid->label));
    field_grid->array_size = (int64_t)size;
    if (cells_are_plain && levels_are_plain) {
        return EKMAN_OK;
    }

    if (field_grid->array_size == 0) {
        array_layout.moves.count = 0;
    } else if (field_grid->distributed == NULL) {
        TRY(moves_append(registry->memory, &array_layout.moves, (struct move){0, 0, 1}));
    }
    if (!levels_are_plain) {
        TRY(arrange_levels(registry->memory, field_grid, &array_layout));
    }
    return DUPLICATE(registry->memory, field_grid->array_layout, &array_layout, 1);
}
