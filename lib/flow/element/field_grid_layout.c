/* How a model's arrays hold a space: halos, lists of points, axes before the domain, and masks that
 * differ between levels. */
#include <inttypes.h>
#include <string.h>

#include "flow/element/registry.h"
#include "flow/element/field_grid.h"

static const size_t ABSENT = SIZE_MAX;

const struct config_value *space_mask_of(const struct config_node *grid)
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
static void find_origins(const struct space *space, size_t *origins)
{
    size_t levels = 1;
    size_t stride = 1;
    origins[0] = 0;
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        const move_list *moves = &element->holding.moves;
        size_t next = moves->count;

        /* Backwards, so that the levels so far are overwritten last. */
        for (int32_t item = element == space->spread ? -1 : element_count(element) - 1; item >= 0;
             item--) {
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
        levels *= element == space->spread ? 1 : (size_t)element->length;
        stride *= (size_t)element->holding.count;
    }
}

/* A grid's mask is shaped as an array without halos. */
static ekman_status apply_grid_mask(const struct space *space, uint8_t *mask)
{
    const struct config_value *given = space_mask_of(space->masking);
    const int64_t inner = space->inner_levels;
    const int64_t size = (int64_t)space->cells * space->levels;
    if (given->count != size) {
        return CONFIG_FAIL(space->masking, given->place,
                           "the %s of %s has %" PRId64 " values, but this rank holds %" PRId64,
                           given->name, config_label(space->masking).text, given->count, size);
    }
    for (int64_t level = 0; level < space->levels; level++) {
        const double *values =
            given->numbers + level / inner * inner * space->cells + level % inner;
        for (int64_t cell = 0; cell < space->cells; cell++) {
            mask[level * space->cells + cell] &= values[cell * inner] != 0;
        }
    }
    return EKMAN_OK;
}

static ekman_status arrange_levels(struct arena *arena, const struct space *space,
                                   struct arrangement *arrangement)
{
    size_t *origins;
    TRY(ALLOCATE(arena, origins, space->levels));
    find_origins(space, origins);
    bool needs_mask = space->masking != NULL;
    for (int level = 0; level < space->levels; level++) {
        needs_mask |= origins[level] == ABSENT;
    }
    arrangement->origins = origins;
    if (!needs_mask) {
        return EKMAN_OK;
    }

    const size_t cells = (size_t)space->cells;
    uint8_t *mask;
    TRY(ALLOCATE(arena, mask, cells * (size_t)space->levels));
    for (int level = 0; level < space->levels; level++) {
        memset(mask + (size_t)level * cells, origins[level] != ABSENT, cells);
        origins[level] = origins[level] != ABSENT ? origins[level] : 0;
    }
    arrangement->mask = mask;
    return space->masking != NULL ? apply_grid_mask(space, mask) : EKMAN_OK;
}

ekman_status space_arrange(struct atlas *atlas, struct space *space)
{
    struct arrangement arrangement = {.array_cells = 1, .inner_levels = 1};
    bool cells_are_plain = true;
    bool levels_are_plain = space->masking == NULL;
    double size = 1;
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        const bool is_plain = holding_is_plain(&element->holding, element_count(element));
        if (element == space->spread) {
            arrangement = (struct arrangement){.array_cells = element->holding.count,
                                               .inner_levels = (int)CLAMP(size, 1, INT32_MAX),
                                               .moves = element->holding.moves};
            cells_are_plain = is_plain && size == 1;
        } else {
            levels_are_plain &= is_plain && element->mask == NULL;
        }
        size *= element->holding.count;
    }
    TRY(arena_check_size(&atlas->runtime->fault, size * sizeof(float), space->label));
    space->array_size = (int64_t)size;
    if (cells_are_plain && levels_are_plain) {
        return EKMAN_OK;
    }

    if (space->array_size == 0) {
        arrangement.moves.count = 0;
    } else if (space->spread == NULL) {
        TRY(moves_append(atlas->memory, &arrangement.moves, (struct move){0, 0, 1}));
    }
    TRY(levels_are_plain ? EKMAN_OK : arrange_levels(atlas->memory, space, &arrangement));
    return DUPLICATE(atlas->memory, space->arrangement, &arrangement, 1);
}
