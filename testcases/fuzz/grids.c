/* The cells of a named or described grid lie on the sphere. The input is taken as a name if it is
 * one, and else as a description. */
#include "fuzz/fuzz.h"
#include "grid/create/from_name.h"
#include "grid/create/griddes.h"

/* Large grids are refused for want of memory, so that each input takes little time. */
enum {
    LARGEST_BLOCK = 40000,
    CELLS_CHECKED = 64,
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_realloc(void *block, size_t size);

void *__wrap_realloc(void *block, size_t size)
{
    return size <= LARGEST_BLOCK ? __real_realloc(block, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static ekman_status check_cells(struct arena *arena, const ekman_grid *grid)
{
    const int corners = grid_corner_count(grid);
    double *lon;
    double *lat;
    TRY(ALLOCATE(arena, lon, corners + 1));
    TRY(ALLOCATE(arena, lat, corners + 1));

    const int64_t count = grid_block(grid).count;
    EXPECT(count > 0 && count == grid_shape_size(grid->shape));
    for (int64_t cell = 0; cell < count; cell += 1 + count / CELLS_CHECKED) {
        if (!grid_is_source(grid, (int32_t)cell)) {
            continue;
        }
        grid_centre(grid, (int32_t)cell, &lon[corners], &lat[corners]);
        if (corners > 0) {
            const double area = grid_area(grid, (int32_t)cell);
            EXPECT(area >= 0 && area <= 4 * M_PI * (1 + 1e-12));
            grid_corners(grid, (int32_t)cell, lon, lat);
        }
        for (int k = 0; k <= corners; k++) {
            EXPECT(isfinite(lon[k]) && fabs(lat[k]) <= 90);
        }
    }
    return EKMAN_OK;
}

ekman_status fuzz_target(const struct input *input)
{
    ekman_grid *grid;
    TRY(grid_from_name(input->runtime, input->arena, input->text, &grid));
    if (grid == NULL) {
        TRY(griddes_create(input->runtime, input->arena, input->text, &grid));
    }
    return check_cells(input->arena, grid);
}
