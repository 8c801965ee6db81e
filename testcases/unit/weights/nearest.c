/* The methods that go by distance, against looking at every centre. */
#include "support/cells.h"

enum {
    MAX_NEIGHBOURS = 4
};

/* The mean of the nearest values, weighted by inverse distance. */
static double by_brute_force(const struct cells *cells, const double *field, vector point,
                             int neighbours)
{
    double sum = 0;
    double total = 0;
    double last = -1;
    for (int k = 0; k < neighbours; k++) {
        double least = INFINITY;
        double value = NAN;
        for (int cell = 0; cell < cells->count; cell++) {
            const double distance = vector_distance(cells_centre(cells, cell), point);
            if (distance > last && distance < least) {
                least = distance;
                value = field[cell];
            }
        }
        sum += value / least;
        total += 1 / least;
        last = least;
    }
    return sum / total;
}

/* Random places, so that no two distances are the same. */
static struct cells random_sites(int count)
{
    const struct cells sites = {
        .count = count, .lon = NEW(double, count), .lat = NEW(double, count)};
    for (int i = 0; i < count; i++) {
        sites.lon[i] = random_between(-180, 360);
        sites.lat[i] = random_between(-90, 90);
    }
    return sites;
}

static void assert_as_brute_force(const char *method, int neighbours)
{
    const struct cells kinds[] = {cells_of_boxes(24, 12), cells_of_boxes(7, 30),
                                  cells_of_rotated_boxes(24, 12), cells_of_cube(6)};
    const struct decomposed_grid target = cells_grid(random_sites(600));
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct decomposed_grid source = cells_grid(kinds[kind]);
        const double *field = cells_random_field(&source.cells);
        const double *values = cells_remap(&source, &target, method, field).values;
        for (int cluster = 0; cluster < target.cells.count; cluster++) {
            harness_case("kind %zu at %g, %g", kind, target.cells.lon[cluster],
                         target.cells.lat[cluster]);
            const vector point = cells_centre(&target.cells, cluster);
            ASSERT_NEAR(values[cluster], by_brute_force(&source.cells, field, point, neighbours),
                        1e-12);
        }
    }
}

static void nearest_takes_the_nearest_centre(void)
{
    assert_as_brute_force("nearest", 1);
}

static void idw_weighs_the_four_nearest_centres(void)
{
    assert_as_brute_force("idw", MAX_NEIGHBOURS);
}

static void a_target_on_a_centre_takes_its_value(void)
{
    const char *const methods[] = {"nearest", "idw", "bilinear", "bicubic"};
    const struct cells kinds[] = {cells_of_boxes(24, 12), cells_of_rotated_boxes(24, 12)};
    for (size_t i = 0; i < 2 * COUNT_OF(methods); i++) {
        harness_case("%s on kind %zu", methods[i / 2], i % 2);
        const struct decomposed_grid grid = cells_grid(kinds[i % 2]);
        const double *field = cells_random_field(&grid.cells);
        const double *values = cells_remap(&grid, &grid, methods[i / 2], field).values;
        for (int cell = 0; cell < grid.cells.count; cell++) {
            ASSERT_NEAR(values[cell], field[cell], 1e-12);
        }
    }
}

static void a_target_outside_the_source_is_missing(void)
{
    const char *const methods[] = {"nearest", "idw", "bilinear", "bicubic"};
    const struct decomposed_grid cap = cells_grid(cells_of_folded_cap(36, 12, 36, 12));
    const struct decomposed_grid target = cells_grid(random_sites(300));
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const double *values =
            cells_remap(&cap, &target, methods[i], cells_random_field(&cap.cells)).values;
        for (int cluster = 0; cluster < target.cells.count; cluster++) {
            /* The edge of the cap lies between these latitudes. */
            const double lat = target.cells.lat[cluster];
            CU_ASSERT(isnan(values[cluster]) ? lat < -9 : lat > -13);
        }
    }
}

const struct test TESTS[] = {
    TEST(nearest_takes_the_nearest_centre),
    TEST(idw_weighs_the_four_nearest_centres),
    TEST(a_target_on_a_centre_takes_its_value),
    TEST(a_target_outside_the_source_is_missing),
    {0},
};
