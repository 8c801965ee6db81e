/* Small polygons in batches, against the same polygons one at a time. */
#include <fenv.h>

#include "sphere/lonlat_overlap_simd.h"
#include "support/shapes.h"

/* Rows of equal height between two latitudes, and `columns + row * widening` columns. */
static struct lonlat_cells lonlat_overlap_of(int rows, double south, double north, int columns,
                                             int widening)
{
    double *edges = NEW(double, rows + 1);
    struct intervals *rulers = NEW(struct intervals, rows + 1);
    for (int row = 0; row <= rows; row++) {
        edges[row] = south + (north - south) * row / rows;
        rulers[row] = (struct intervals){.count = columns + row * widening, .start = -30};
    }
    struct lonlat_cells lonlat = {.rows = {.count = rows, .edges = edges, .start = south},
                                  .columns = rulers,
                                  .ragged = widening > 0};
    MUST(lonlat_overlap_prepare(test_arena, &lonlat));
    return lonlat;
}

/* A star of `count` corners, some of them moved onto whole degrees, in any turn of longitude. */
static void put_polygon(struct polygon_batch *batch, int lane, int count, double radius)
{
    const vector centre = random_point();
    const double first_angle = random_between(0, 7);
    const bool snaps = radius > 5e-3 && fabs(centre.z) < 0.9 && random_chance(0.3);
    for (int k = 0; k < batch->width; k++) {
        struct batch_points *corner = &batch->corners[k];
        if (k >= count) {
            corner->lon[lane] = corner[-1].lon[lane];
            corner->lat[lane] = corner[-1].lat[lane];
            continue;
        }
        const vector point = shape_point_near(centre, radius * random_between(0.5, 1),
                                              first_angle + 2 * TRIG_PI * k / count);
        const double lon = trig_lon(point);
        const double lat = trig_lat(point);
        corner->lon[lane] =
            (snaps && fabs(lon - rint(lon)) < 0.05 ? rint(lon) : lon) + 360 * random_below(2);
        corner->lat[lane] = snaps && fabs(lat - rint(lat)) < 0.05 ? rint(lat) : lat;
    }
}

static struct polygon_batch random_batch(int counts[BATCH_SIZE], double radius)
{
    struct polygon_batch batch = {.width = 3 + random_below(BATCH_MAX_CORNERS - 2)};
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        counts[lane] = 3 + random_below(batch.width - 2);
        put_polygon(&batch, lane, counts[lane], radius);
    }
    for (int k = 0; k < batch.width; k++) {
        batch_convert(&batch.corners[k]);
    }
    return batch;
}

static void a_batch_has_the_bits_of_single_polygons(void)
{
    for (int round = 0; round < 50; round++) {
        int counts[BATCH_SIZE];
        const struct polygon_batch batch = random_batch(counts, pow(10, random_between(-6, -1)));
        double areas[BATCH_SIZE];
        struct bbox boxes[BATCH_SIZE];
        batch_areas(&batch, areas);
        batch_boxes(&batch, &batch.corners[0], boxes);
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            vector corners[BATCH_MAX_CORNERS];
            for (int k = 0; k < counts[lane]; k++) {
                corners[k] = trig_point(batch.corners[k].lon[lane], batch.corners[k].lat[lane]);
                CU_ASSERT(vector_distance(corners[k], batch_point(&batch.corners[k], lane)) == 0);
            }
            const struct polygon polygon = {corners, counts[lane]};
            const struct bbox box = polygon_box(polygon);
            ASSERT_SAME_BITS(areas[lane], polygon_area(polygon));
            CU_ASSERT(bbox_contains(&box, &boxes[lane]) && bbox_contains(&boxes[lane], &box));
        }
    }
}

static double area_in(const struct lonlat_overlap *overlaps, size_t count,
                      struct lonlat_overlap cell)
{
    double area = 0;
    for (size_t i = 0; i < count; i++) {
        area += overlaps[i].row == cell.row && overlaps[i].column == cell.column
                    ? overlaps[i].extent.area
                    : 0;
    }
    return area;
}

/* Returns the share of the polygons that were quartered. */
static double assert_batches_match_scans(struct lonlat_cells lonlat, double radius)
{
    enum {
        ROUNDS = 200
    };
    struct lonlat_overlap_scan scan = {.lonlat = &lonlat, .scratch = test_arena};
    int found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int counts[BATCH_SIZE];
        const struct polygon_batch batch = random_batch(counts, radius);
        struct polygon_batch is_invalid = batch;
        struct lonlat_overlap_simd simd;
        feclearexcept(FE_ALL_EXCEPT);
        lonlat_overlap_simd_find(&lonlat, &is_invalid, &simd);
        CU_ASSERT_FALSE(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));

        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            if (!simd.found[lane]) {
                continue;
            }
            harness_case("%d rows, radius %g, round %d, lane %d", lonlat.rows.count, radius, round,
                         lane);
            vector corners[BATCH_MAX_CORNERS];
            struct lonlat_overlap overlaps[4];
            const size_t count = lonlat_overlap_simd_list(&simd, lane, overlaps);
            MUST(lonlat_overlap_scan(&scan, batch_polygon(&batch, lane, counts[lane], corners)));
            CU_ASSERT_EQUAL(count, scan.overlaps.count);
            for (size_t i = 0; i < scan.overlaps.count; i++) {
                const struct lonlat_overlap expected = scan.overlaps.items[i];
                ASSERT_NEAR(area_in(overlaps, count, expected), expected.extent.area,
                            POLYGON_NOISE * radius);
            }
            found++;
        }
    }
    return (double)found / (ROUNDS * BATCH_SIZE);
}

static void batched_overlaps_are_those_that_a_scan_finds(void)
{
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(180, -90, 90, 360, 0), 6e-3) > 0.7);
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(45, -90, 90, 90, 0), 0.016) > 0.6);
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(9001, -90, 90, 7000, 0), 1e-4) > 0.9);
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(1, -90, 90, 2, 0), 1e-6) > 0.9);
}

static void batched_overlaps_end_where_a_region_does(void)
{
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(50, -10, 40, 360, 0), 6e-3) > 0.7);
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(30, -60, -30, 360, 0), 6e-3) > 0.7);
}

static void batched_overlaps_keep_to_one_of_ragged_rows(void)
{
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(90, -90, 90, 100, 2), 6e-3) > 0.5);
}

static void polygons_across_more_lines_are_left_to_the_scan(void)
{
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(180, -90, 90, 360, 0), 0.015) < 0.7);
    CU_ASSERT(assert_batches_match_scans(lonlat_overlap_of(6, -90, 90, 12, 0), 0.5) == 0);
}

const struct test TESTS[] = {
    TEST(a_batch_has_the_bits_of_single_polygons),
    TEST(batched_overlaps_are_those_that_a_scan_finds),
    TEST(batched_overlaps_end_where_a_region_does),
    TEST(batched_overlaps_keep_to_one_of_ragged_rows),
    TEST(polygons_across_more_lines_are_left_to_the_scan),
    {0},
};
