/* Overlaps of polygons: those with the tiles of a tiling add up to the whole. */
#include "sphere/clip.h"
#include "sphere/trig.h"
#include "support/shapes.h"

/* Steradians: a strip of rounding noise along a few radians of edges. */
static const double TOLERANCE = 1e-14;

static struct extent overlap_of(struct polygon subject, struct polygon other)
{
    vector normals[POLYGON_MAX_CORNERS];
    const struct window window = {other, clip_prepare(other, normals) ? normals : NULL};
    return clip_overlap(subject, window, true);
}

static void assert_tiles_add_up(const struct polygon *tiles, int tile_count)
{
    for (int round = 0; round < 60 * SHAPE_KINDS; round++) {
        harness_case("round %d, kind %d", round, round % SHAPE_KINDS);
        const struct polygon polygon = shape_at_random((enum shape_kind)(round % SHAPE_KINDS));
        struct extent total = {0};
        struct extent total_as_window = {0};
        for (int tile = 0; tile < tile_count; tile++) {
            const struct extent part = overlap_of(polygon, tiles[tile]);
            const struct extent part_as_window = overlap_of(tiles[tile], polygon);
            CU_ASSERT(part.area >= -TOLERANCE);
            shape_assert_extent(part_as_window, part, TOLERANCE);
            shape_add(&total, part);
            shape_add(&total_as_window, part_as_window);
        }
        shape_assert_extent(total, shape_extent(polygon), TOLERANCE);
        shape_assert_extent(total_as_window, shape_extent(polygon), TOLERANCE);
    }
}

static void overlaps_with_a_rotated_cube_add_up(void)
{
    struct polygon tiles[6 * 5 * 5];
    for (size_t tile = 0; tile < COUNT_OF(tiles); tile++) {
        tiles[tile] = shape_cube_cell(5, (int)tile, 31, 17);
    }
    assert_tiles_add_up(tiles, COUNT_OF(tiles));
}

/* These share edges and corners with the shapes that lie on grid lines or at a pole. */
static void overlaps_with_tiles_on_grid_lines_add_up(void)
{
    struct polygon tiles[12 * 6];
    int count = 0;
    for (int south = -90; south < 90; south += 30) {
        for (int west = 0; west < 360; west += 30) {
            vector *corners = NEW(vector, 4);
            corners[0] = trig_point(west, south + 30);
            corners[1] = trig_point(west, south);
            corners[2] = trig_point(west + 30, south == -90 ? -60 : south);
            corners[3] = trig_point(west + 30, south + 30);
            tiles[count++] = (struct polygon){corners, south == -90 || south == 60 ? 3 : 4};
        }
    }
    assert_tiles_add_up(tiles, count);
}

static void a_polygon_overlaps_itself_wholly(void)
{
    for (int round = 0; round < 100 * SHAPE_KINDS; round++) {
        harness_case("round %d, kind %d", round, round % SHAPE_KINDS);
        const struct polygon polygon = shape_at_random((enum shape_kind)(round % SHAPE_KINDS));
        shape_assert_extent(overlap_of(polygon, polygon), shape_extent(polygon), TOLERANCE);
    }
}

static void neighbours_that_share_an_edge_do_not_overlap(void)
{
    const int side = 3;
    for (int a = 0; a < 6 * side * side; a++) {
        for (int b = 0; b < a; b++) {
            const struct extent overlap =
                overlap_of(shape_cube_cell(side, a, 31, 17), shape_cube_cell(side, b, 31, 17));
            ASSERT_NEAR(overlap.area, 0, POLYGON_NOISE);
        }
    }
}

const struct test TESTS[] = {
    TEST(overlaps_with_a_rotated_cube_add_up),
    TEST(overlaps_with_tiles_on_grid_lines_add_up),
    TEST(a_polygon_overlaps_itself_wholly),
    TEST(neighbours_that_share_an_edge_do_not_overlap),
    {0},
};
