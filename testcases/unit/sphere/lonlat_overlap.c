/* Overlaps with rows and columns: they add up to the polygon, and to each cell. */
#include "sphere/lonlat_overlap.h"
#include "sphere/clip.h"
#include "sphere/lonlat_box.h"
#include "sphere/trig.h"
#include "support/shapes.h"

/* Steradians. Each overlap of less than rounding noise is dropped, and there may be dozens. */
static const double TOLERANCE = 1e-13;

/* Rows of equal height. Row j has `columns + j * widening` columns that begin at `west`. */
static struct lonlat_overlap_scan scan_of(int rows, int columns, int widening, double west)
{
    double *edges = NEW(double, rows + 1);
    struct intervals *rulers = NEW(struct intervals, rows + 1);
    for (int row = 0; row <= rows; row++) {
        edges[row] = -90 + 180.0 * row / rows;
        rulers[row] = (struct intervals){.count = columns + row * widening, .start = west};
    }
    struct lonlat_cells *lonlat = NEW(struct lonlat_cells, 1);
    *lonlat = (struct lonlat_cells){.rows = {.count = rows, .edges = edges, .start = -90},
                                    .columns = rulers,
                                    .ragged = widening > 0};
    MUST(lonlat_overlap_prepare(test_arena, lonlat));
    return (struct lonlat_overlap_scan){
        .lonlat = lonlat, .scratch = test_arena, .with_moments = true};
}

static void assert_overlaps_add_up(struct lonlat_overlap_scan scan)
{
    for (int round = 0; round < 100 * SHAPE_KINDS; round++) {
        harness_case("%d rows, round %d, kind %d", scan.lonlat->rows.count, round,
                     round % SHAPE_KINDS);
        const struct polygon polygon = shape_at_random((enum shape_kind)(round % SHAPE_KINDS));
        MUST(lonlat_overlap_scan(&scan, polygon));
        struct extent total = {0};
        for (size_t i = 0; i < scan.overlaps.count; i++) {
            shape_add(&total, scan.overlaps.items[i].extent);
        }
        shape_assert_extent(total, shape_extent(polygon), TOLERANCE);
    }
}

static void overlaps_add_up_to_the_polygon(void)
{
    assert_overlaps_add_up(scan_of(12, 24, 0, 0));
    assert_overlaps_add_up(scan_of(37, 50, 0, -183.3));
    assert_overlaps_add_up(scan_of(1, 1, 0, 20));
}

static void overlaps_with_ragged_rows_add_up_to_the_polygon(void)
{
    assert_overlaps_add_up(scan_of(20, 3, 4, -10));
}

/* With one row in each hemisphere, the cells are triangles of great circles. */
static void overlaps_with_half_lunes_are_those_that_clipping_finds(void)
{
    enum {
        COLUMNS = 12
    };
    struct lonlat_overlap_scan scan = scan_of(2, COLUMNS, 0, 0);
    for (int round = 0; round < 100 * SHAPE_KINDS; round++) {
        harness_case("round %d, kind %d", round, round % SHAPE_KINDS);
        const struct polygon polygon = shape_at_random((enum shape_kind)(round % SHAPE_KINDS));
        struct extent found[2][COLUMNS] = {0};
        MUST(lonlat_overlap_scan(&scan, polygon));
        for (size_t i = 0; i < scan.overlaps.count; i++) {
            const struct lonlat_overlap overlap = scan.overlaps.items[i];
            found[overlap.row][overlap.column] = overlap.extent;
        }

        for (int cell = 0; cell < 2 * COLUMNS; cell++) {
            const int row = cell / COLUMNS;
            const int column = cell % COLUMNS;
            const vector corners[] = {trig_point(360.0 / COLUMNS * (column + 1 - row), 0),
                                      trig_point(360.0 / COLUMNS * (column + row), 0),
                                      {0, 0, 2 * row - 1}};
            const struct window window = {.polygon = {corners, 3}};
            shape_assert_extent(found[row][column], clip_overlap(polygon, window, true), TOLERANCE);
        }
    }
}

static void assert_cube_fills_every_cell(int side, double tilt, double spin)
{
    enum {
        ROWS = 12,
        COLUMNS = 24,
        STEP = 15
    };
    harness_case("side %d, tilt %g, spin %g", side, tilt, spin);
    struct lonlat_overlap_scan scan = scan_of(ROWS, COLUMNS, 0, 0);
    struct extent totals[ROWS][COLUMNS] = {0};
    for (int cell = 0; cell < 6 * side * side; cell++) {
        MUST(lonlat_overlap_scan(&scan, shape_cube_cell(side, cell, tilt, spin)));
        for (size_t i = 0; i < scan.overlaps.count; i++) {
            const struct lonlat_overlap overlap = scan.overlaps.items[i];
            shape_add(&totals[overlap.row][overlap.column], overlap.extent);
        }
    }

    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const double west = STEP * column;
            const double south = STEP * row - 90;
            const struct extent box = {STEP * lonlat_box_band_area(south, south + STEP),
                                       lonlat_box_moment(west, west + STEP, south, south + STEP)};
            shape_assert_extent(totals[row][column], box, TOLERANCE);
        }
    }
}

/* Upright, a cube has a corner on each pole or a cell around it, and edges that graze parallels.
 * Tilted by 45 degrees, it has an edge through each pole. */
static void the_cells_of_a_cube_add_up_to_each_box(void)
{
    const int sides[] = {1, 2, 3, 8, 21};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        assert_cube_fills_every_cell(sides[i], 0, 0);
        assert_cube_fills_every_cell(sides[i], 45, 0);
        assert_cube_fills_every_cell(sides[i], 45, 7);
        assert_cube_fills_every_cell(sides[i], 1e-9, 0);
        assert_cube_fills_every_cell(sides[i], 31, 17);
    }
}

/* The middle lines of a cube's faces hold the tops of its edges, which then lie on grid lines to
 * within the last bits of a file's coordinates. */
static void edges_that_graze_a_parallel_at_a_corner_lose_nothing(void)
{
    struct lonlat_overlap_scan scan = scan_of(180, 360, 0, -180);
    for (int random_plan = 0; random_plan < 4000; random_plan++) {
        const double lons[] = {357, 0, 0, 357};
        const double lats[] = {2.995896099163023, 3.0000000000000067, 5.999999999999996,
                               5.991837069973607};
        vector corners[4];
        for (int k = 0; k < 4; k++) {
            corners[k] = trig_point(
                lons[k], lats[k] + (random_plan > 0 ? random_between(-1e-14, 1e-14) : 0));
        }
        const struct polygon polygon = {corners, 4};
        MUST(lonlat_overlap_scan(&scan, polygon));

        double total = 0;
        for (size_t i = 0; i < scan.overlaps.count; i++) {
            total += scan.overlaps.items[i].extent.area;
        }
        ASSERT_NEAR(total / polygon_area(polygon), 1, 1e-12);
    }
}

static void a_cell_that_is_only_touched_is_not_reported(void)
{
    struct lonlat_overlap_scan scan = scan_of(2, 12, 0, 0);
    for (int column = 0; column < 12; column++) {
        const vector corners[] = {trig_point(30 * column, 0), trig_point(30 * column + 30, 0),
                                  trig_point(30 * column + 30, 40), trig_point(30 * column, 40)};
        MUST(lonlat_overlap_scan(&scan, (struct polygon){corners, 4}));
        CU_ASSERT(scan.overlaps.count == 1 && scan.overlaps.items[0].column == column);
    }
}

const struct test TESTS[] = {
    TEST(overlaps_add_up_to_the_polygon),
    TEST(overlaps_with_ragged_rows_add_up_to_the_polygon),
    TEST(overlaps_with_half_lunes_are_those_that_clipping_finds),
    TEST(the_cells_of_a_cube_add_up_to_each_box),
    TEST(edges_that_graze_a_parallel_at_a_corner_lose_nothing),
    TEST(a_cell_that_is_only_touched_is_not_reported),
    {0},
};
