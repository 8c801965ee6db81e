/* Cells and points in batches, against the same ones taken singly. */
#include "grid/repair/repair_simd.h"
#include "grid/search/point_locate.h"
#include "support/cells.h"
#include "support/shapes.h"

/* The same cells with their last corner repeated, so that none passes the fast check. */
static struct cells padded(struct cells cells)
{
    struct cells wider = cells;
    wider.width = cells.width + 1;
    wider.corner_lon = NEW(double, cells.count *wider.width);
    wider.corner_lat = NEW(double, cells.count *wider.width);
    for (int i = 0; i < cells.count * wider.width; i++) {
        const int from = i / wider.width * cells.width + MIN(i % wider.width, cells.width - 1);
        wider.corner_lon[i] = cells.corner_lon[from];
        wider.corner_lat[i] = cells.corner_lat[from];
    }
    return wider;
}

static void swap_corners(const struct cells *cells, int cell, int a, int b)
{
    double *const arrays[] = {cells->corner_lon, cells->corner_lat};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        const double held = arrays[i][4 * cell + a];
        arrays[i][4 * cell + a] = arrays[i][4 * cell + b];
        arrays[i][4 * cell + b] = held;
    }
}

/* Gives one cell in four one of seven faults. */
static void spoil(const struct cells *cells)
{
    for (int cell = 1; cell < cells->count; cell += 4) {
        const int corner = 4 * cell + random_below(4);
        switch (random_below(7)) {
        case 0:
            swap_corners(cells, cell, 1, 3);
            break;
        case 1:
            swap_corners(cells, cell, 2, 1 + 2 * random_below(2));
            break;
        case 2:
            cells->corner_lon[4 * cell + 2] = cells->corner_lon[4 * cell + 1];
            cells->corner_lat[4 * cell + 2] = cells->corner_lat[4 * cell + 1];
            break;
        case 3:
            cells->corner_lat[corner] = random_chance(0.5) ? 1e20 : (double)NAN;
            break;
        case 4:
            cells->corner_lon[corner] += random_between(-170, 170);
            break;
        case 5:
            cells->lon[cell] += random_between(-20, 20);
            break;
        default:
            cells->lat[cell] = -999;
        }
    }
}

static void the_fast_check_passes_only_cells_that_need_no_repair(void)
{
    const struct cells cells = cells_of_cube(24);
    spoil(&cells);
    const ekman_grid *screened = cells_grid(cells).grid;
    const ekman_grid *judged = cells_grid(padded(cells)).grid;
    CU_ASSERT_STRING_EQUAL(screened->summary, judged->summary);
    for (int32_t cell = 0; cell < cells.count; cell++) {
        harness_case("cell %d", cell);
        CU_ASSERT_EQUAL(screened->mesh.roles[cell], judged->mesh.roles[cell]);
        CU_ASSERT_EQUAL(screened->mesh.corner_counts[cell], judged->mesh.corner_counts[cell]);
        ASSERT_SAME_BITS(screened->mesh.lon[cell], judged->mesh.lon[cell]);
        ASSERT_SAME_BITS(grid_area(screened, cell), grid_area(judged, cell));
    }
}

static void the_fast_check_passes_valid_cells_and_gives_their_positions(void)
{
    const ekman_grid *grid = cells_grid(cells_of_cube(16)).grid;
    const struct mesh *mesh = &grid->mesh;
    for (int32_t first = 0; first < mesh->count; first += BATCH_SIZE) {
        bool valid[BATCH_SIZE];
        struct cell_position cell_positions[BATCH_SIZE];
        repair_simd_check(mesh, first, 3, valid, cell_positions);
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            vector corners[4];
            const struct polygon polygon = mesh_polygon(mesh, first + lane, corners);
            double radius = 0;
            for (int k = 0; k < 4; k++) {
                radius = fmax(radius, vector_distance(corners[k], polygon_middle(polygon)));
            }
            CU_ASSERT_FATAL(valid[lane]);
            CU_ASSERT(cell_positions[lane].width == (float)(polygon_area(polygon) / (2 * radius)));
            CU_ASSERT(cell_positions[lane].point[2] == (float)mesh_centre(mesh, first + lane).z);
        }
    }
}

static void a_grid_keeps_the_areas_of_its_repaired_polygons(void)
{
    const struct cells cells = cells_of_cube(24);
    spoil(&cells);
    const ekman_grid *grid = cells_grid(cells).grid;
    for (int32_t cell = 0; cell < cells.count; cell++) {
        vector corners[4];
        const struct polygon polygon = mesh_polygon(&grid->mesh, cell, corners);
        ASSERT_SAME_BITS(grid_area(grid, cell), polygon_area(polygon));
    }
}

/* Rows run either way, begin anywhere in a batch, and here and there do not quite join. */
static void corners_taken_from_neighbours_are_those_converted_singly(void)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        const struct cells cells = cells_of_rotated_boxes(150, 20);
        for (int cell = 0; cell < cells.count; cell++) {
            cells.corner_lon[4 * cell + random_below(4)] += random_chance(0.01) ? 1e-9 : 0;
            cells.corner_lat[4 * cell + random_below(4)] += random_chance(0.01) ? 1e-9 : 0;
            for (int k = 0; k < 3 && reversed; k++) {
                swap_corners(&cells, cell, k, k + 1);
            }
        }
        const struct mesh *mesh = &cells_grid(cells).grid->mesh;
        for (int32_t first = 0; first + BATCH_SIZE <= mesh->count; first += BATCH_SIZE) {
            struct polygon_batch batch;
            mesh_load_batch(mesh, first, &batch);
            for (int lane = 0; lane < BATCH_SIZE; lane++) {
                vector corners[4];
                const struct polygon polygon = mesh_polygon(mesh, first + lane, corners);
                for (int k = 0; k < polygon.count; k++) {
                    CU_ASSERT(vector_distance(corners[k], batch_point(&batch.corners[k], lane)) ==
                              0);
                }
            }
        }
    }
}

/* Two columns are repeated, and so is the row beyond the fold. */
static void threads_find_the_duplicates_that_one_does(void)
{
    const struct cells cells = cells_of_folded_cap(602, 201, 600, 200);
    for (int threads = 1; threads <= 5; threads += 2) {
        MUST(ekman_runtime_set_threads(test_runtime, threads));
        CU_ASSERT_EQUAL(cells_grid(cells).grid->repairs[REPAIR_DUPLICATE], 602 * 201 - 600 * 200);
    }
}

/* Points around a place, of which some lie on corners, where several centres are equally near. */
static struct batch_points random_tile(const struct search_mesh *searched)
{
    struct batch_points points;
    const int32_t cell = random_below(searched->mesh.count);
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const vector point =
            shape_point_near(mesh_centre(&searched->mesh, cell), random_between(0, 0.2), lane);
        const int64_t corner = mesh_start(&searched->mesh, cell) + lane;
        points.lon[lane] = lane < 4 ? searched->mesh.corner_lon[corner] : trig_lon(point);
        points.lat[lane] = lane < 4 ? searched->mesh.corner_lat[corner] : trig_lat(point);
    }
    batch_convert(&points);
    return points;
}

static void assert_batches_locate_as_single_points_do(struct cells cells)
{
    enum {
        ROUNDS = 100
    };
    struct search_mesh searched;
    const struct selection sources = {cells_grid(cells).grid->mesh, MESH_SOURCE};
    MUST(search_mesh_create(test_runtime, test_arena, &sources, &searched));
    struct bvh_search search = {.bvh = &searched.bvh, .scratch = test_arena};
    struct search_cell single = {.id = -1};
    int found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct batch_points points = random_tile(&searched);
        struct located_batch located;
        MUST(point_locate_batch(&searched, &search, &points, BATCH_SIZE, &located));
        batch_areas(&located.polygons, located.areas);
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const vector point = batch_point(&points, lane);
            MUST(search_mesh_locate(&searched, &search, point, &single));
            if (located.cells[lane] >= 0) {
                CU_ASSERT_EQUAL(located.cells[lane], single.id);
                CU_ASSERT_EQUAL(located.cells[lane], bvh_nearest(&searched.bvh, searched.centres,
                                                                 searched.mesh.indices, point));
                ASSERT_SAME_BITS(located.areas[lane], polygon_area(search_mesh_polygon(&single)));
                found++;
            }
        }
    }
    CU_ASSERT(found > ROUNDS * BATCH_SIZE / 4);
}

static void a_batch_of_points_lies_in_the_cells_that_single_points_do(void)
{
    assert_batches_locate_as_single_points_do(cells_of_cube(24));
    assert_batches_locate_as_single_points_do(cells_of_rotated_boxes(90, 45));
    assert_batches_locate_as_single_points_do(cells_of_folded_cap(62, 21, 60, 20));
}

const struct test TESTS[] = {
    TEST(the_fast_check_passes_only_cells_that_need_no_repair),
    TEST(the_fast_check_passes_valid_cells_and_gives_their_positions),
    TEST(a_grid_keeps_the_areas_of_its_repaired_polygons),
    TEST(corners_taken_from_neighbours_are_those_converted_singly),
    TEST(threads_find_the_duplicates_that_one_does),
    TEST(a_batch_of_points_lies_in_the_cells_that_single_points_do),
    {0},
};
