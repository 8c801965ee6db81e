/* Matches dimensions by name first, and then by length. Time and height never count, since twelve
 * months or as many levels could be mistaken for the cells of a small grid. */
#include "offline/common/grid_match.h"

#include <string.h>

static bool could_be_horizontal(const struct dimension *dimension)
{
    return !dimension_is_time(dimension) && !dimension_is_vertical(dimension);
}

/* A list of cells fits any dimensions of the right product, and so does a single dimension. */
static bool has_shape(const struct horizontal *horizontal, struct grid_shape shape)
{
    int64_t size = 1;
    bool same = horizontal->rank == shape.rank;
    for (int k = 0; k < horizontal->rank; k++) {
        size *= horizontal->dimensions[k]->length;
        same = same && horizontal->dimensions[k]->length == shape.lengths[k];
    }
    return same || (size == grid_shape_size(shape) &&
                    (horizontal->rank == 1 || !grid_shape_is_structured(shape)));
}

static bool match_by_name(const struct variable *variable, const struct horizontal *named,
                          struct horizontal *found)
{
    *found = (struct horizontal){0};
    for (int h = 0; h < named->rank; h++) {
        for (int k = 0; k < variable->rank && found->rank == h; k++) {
            if (strcmp(variable->dimensions[k]->name, named->dimensions[h]->name) == 0) {
                found->dimensions[found->rank++] = variable->dimensions[k];
            }
        }
    }
    return found->rank == named->rank;
}

/* Tries each stretch of dimensions, the fastest first, and a pair of them in either order. */
static bool match_by_length(const struct horizontal *candidates, struct grid_shape shape,
                            struct horizontal *found)
{
    for (int end = candidates->rank; end > 0; end--) {
        for (int rank = 1; rank <= end; rank++) {
            *found = (struct horizontal){.rank = rank};
            for (int k = 0; k < rank; k++) {
                found->dimensions[k] = candidates->dimensions[end - rank + k];
            }
            const struct horizontal swapped = {2, {found->dimensions[1], found->dimensions[0]}};
            if (has_shape(found, shape)) {
                return true;
            }
            if (rank == 2 && has_shape(&swapped, shape)) {
                *found = swapped;
                return true;
            }
        }
    }
    return false;
}

bool grid_match_dimensions(const struct variable *variable, const struct file_grid *own,
                           struct grid_shape shape, const struct horizontal *named,
                           struct horizontal *found)
{
    if (named != NULL && match_by_name(variable, named, found) && has_shape(found, shape)) {
        return true;
    }
    if (own != NULL) {
        return match_by_length(&own->horizontal, shape, found) &&
               found->rank == own->horizontal.rank;
    }

    struct horizontal candidates = {0};
    for (int k = variable->rank - 1; k >= 0 && candidates.rank < GRID_MAX_DIMENSIONS; k--) {
        if (could_be_horizontal(variable->dimensions[k])) {
            memmove(&candidates.dimensions[1], &candidates.dimensions[0],
                    2 * sizeof(const struct dimension *));
            candidates.dimensions[0] = variable->dimensions[k];
            candidates.rank++;
        }
    }
    return match_by_length(&candidates, shape, found);
}

const struct file_grid *grid_match_grid(const struct variable *variable,
                                        const struct file_grid *own, const file_grid_list *grids,
                                        struct horizontal *found, bool *ambiguous)
{
    const struct file_grid *best = NULL;
    int highest = 0;
    *ambiguous = false;
    for (size_t i = 0; i < grids->count; i++) {
        const struct file_grid *grid = &grids->items[i];
        struct horizontal horizontal;
        if (!grid_match_dimensions(variable, own, grid->shape, &grid->horizontal, &horizontal)) {
            continue;
        }
        /* OASIS begins a variable's name with its grid's. */
        const char *coordinates = variable_text(variable, "coordinates");
        struct horizontal by_name;
        const int score = 1 + !grid->secondary +
                          2 * match_by_name(variable, &grid->horizontal, &by_name) +
                          4 * (coordinates != NULL && strstr(coordinates, grid->name) != NULL) +
                          4 * (strncmp(variable->name, grid->name, strlen(grid->name)) == 0);
        if (score >= highest) {
            *ambiguous = score == highest;
            best = grid;
            *found = horizontal;
            highest = score;
        }
    }
    return *ambiguous ? NULL : best;
}
