/* Finds the layout of a model's arrays on a field grid: halos, lists of points, axes before the
 * domain, and masks that differ between levels. */
#include <inttypes.h>
#include <string.h>

#include "flow/element/field_grid.h"

static const size_t ABSENT = SIZE_MAX;

const struct config_value *field_grid_mask_of(const struct config_node *node)
{
    static const char *const NAMES[] = {"mask_0d", "mask_1d", "mask_2d", "mask_3d",
                                        "mask_4d", "mask_5d", "mask_6d", "mask_7d"};
    const struct config_value *mask = NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES) && node != NULL && mask == NULL; i++) {
        mask = config_get(node, NAMES[i]);
    }
    return mask;
}

/* Finds where each level begins in an array, or ABSENT if it is not there or is masked. */
static void find_origins(const struct field_grid *grid, size_t *origins)
{
    size_t levels = 1;
    size_t stride = 1;
    origins[0] = 0;
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        const move_list *moves = &element->local_layout.moves;
        size_t next = moves->count;

        /* The loop runs backwards, so that the origins found so far are overwritten last. */
        for (int32_t item = element == grid->distributed ? -1 : element_count(element) - 1;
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
        levels *= element == grid->distributed ? 1 : (size_t)element->length;
        stride *= (size_t)element->local_layout.count;
    }
}

/* The mask of a <grid> has the shape of an array without halos. */
static ekman_status apply_grid_mask(const struct field_grid *grid, uint8_t *mask)
{
    const struct config_value *given = field_grid_mask_of(grid->masking);
    const int64_t inner = grid->inner_levels;
    const int64_t size = (int64_t)grid->cells * grid->levels;
    if (given->count != size) {
        return CONFIG_FAIL(grid->masking, given->place,
                           "the %s of %s has %" PRId64 " values, but this rank holds %" PRId64,
                           given->name, config_label(grid->masking).text, given->count, size);
    }
    for (int64_t level = 0; level < grid->levels; level++) {
        const double *values = given->numbers + level / inner * inner * grid->cells + level % inner;
        for (int64_t cell = 0; cell < grid->cells; cell++) {
            mask[level * grid->cells + cell] &= values[cell * inner] != 0;
        }
    }
    return EKMAN_OK;
}

static ekman_status lay_out_levels(struct arena *arena, const struct field_grid *grid,
                                   struct array_layout *layout)
{
    size_t *origins;
    TRY(ALLOCATE(arena, origins, grid->levels));
    find_origins(grid, origins);
    bool needs_mask = grid->masking != NULL;
    for (int level = 0; level < grid->levels; level++) {
        needs_mask |= origins[level] == ABSENT;
    }
    layout->origins = origins;
    if (!needs_mask) {
        return EKMAN_OK;
    }

    const size_t cells = (size_t)grid->cells;
    uint8_t *mask;
    TRY(ALLOCATE(arena, mask, cells * (size_t)grid->levels));
    for (int level = 0; level < grid->levels; level++) {
        memset(mask + (size_t)level * cells, origins[level] != ABSENT, cells);
        origins[level] = origins[level] != ABSENT ? origins[level] : 0;
    }
    layout->mask = mask;
    return grid->masking != NULL ? apply_grid_mask(grid, mask) : EKMAN_OK;
}

ekman_status field_grid_make_layout(struct grid_registry *registry, struct field_grid *grid)
{
    struct array_layout layout = {.array_cells = 1, .inner_levels = 1};
    bool cells_are_plain = true;
    bool levels_are_plain = grid->masking == NULL;
    double size = 1;
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        const bool is_plain = local_layout_is_plain(&element->local_layout, element_count(element));
        if (element == grid->distributed) {
            layout = (struct array_layout){.array_cells = element->local_layout.count,
                                           .inner_levels = (int)CLAMP(size, 1, INT32_MAX),
                                           .moves = element->local_layout.moves};
            cells_are_plain = is_plain && size == 1;
        } else {
            levels_are_plain &= is_plain && element->mask == NULL;
        }
        size *= element->local_layout.count;
    }
    TRY(arena_check_size(&registry->runtime->fault, size * sizeof(float), grid->label));
    grid->array_size = (int64_t)size;
    if (cells_are_plain && levels_are_plain) {
        return EKMAN_OK;
    }

    if (grid->array_size == 0) {
        layout.moves.count = 0;
    } else if (grid->distributed == NULL) {
        TRY(moves_append(registry->memory, &layout.moves, (struct move){0, 0, 1}));
    }
    if (!levels_are_plain) {
        TRY(lay_out_levels(registry->memory, grid, &layout));
    }
    return DUPLICATE(registry->memory, grid->array_layout, &layout, 1);
}
