/* Vectors, against a rotation of the whole sphere. */
#include "sphere/trig.h"
#include "support/cells.h"
#include "support/harness.h"

static struct decomposed_grid scattered_rotated_boxes(void)
{
    const struct cells cells = cells_of_rotated_boxes(36, 18);
    return cells_decompose(cells, decompose_cells(test_runtime, cells.count,
                                                  (struct decomposition_spec){.scattered = true}));
}

/* The rows of rotated boxes are circles about the rotated pole, so (1, 0) along the grid is a
 * rotation about that, and (0, 1) points to it. */
static void components_along_the_grid_follow_its_rows(void)
{
    const struct decomposed_grid decomposed = scattered_rotated_boxes();
    vector pole = {0};
    for (int column = 0; column < 36; column++) {
        pole = vector_add(pole, cells_centre(&decomposed.cells, 17 * 36 + column));
    }

    const int count = decomposed.local.count;
    double *ones = NEW(double, count);
    double *xyz = NEW(double, 3 * count);
    for (int cell = 0; cell < count; cell++) {
        ones[cell] = 1;
    }
    ekman_basis *basis;
    MUST(ekman_basis_create(decomposed.grid, EKMAN_ALONG_GRID, &basis));
    for (int component = 0; component < 2; component++) {
        MUST(ekman_basis_to_cartesian(basis, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN,
                                      component == 0 ? ones : NULL, component == 1 ? ones : NULL,
                                      xyz));
        for (int cell = 0; cell < count; cell++) {
            const vector centre =
                cells_centre(&decomposed.cells, (int)decomposed.local.indices[cell]);
            const vector along = vector_unit(vector_cross(pole, centre));
            const vector found = {xyz[cell], xyz[count + cell], xyz[2 * count + cell]};
            ASSERT_NEAR(
                vector_distance(found, component == 0 ? along : vector_cross(centre, along)), 0,
                1e-12);
        }
    }
}

static void a_rotation_about_the_x_axis_has_its_known_east_and_north(void)
{
    const struct decomposed_grid decomposed = scattered_rotated_boxes();
    const int count = decomposed.local.count;
    float *xyz = NEW(float, 3 * count);
    float *u = NEW(float, count);
    float *v = NEW(float, count);
    for (int cell = 0; cell < count; cell++) {
        const vector centre = cells_centre(&decomposed.cells, (int)decomposed.local.indices[cell]);
        xyz[3 * cell + 1] = cell % 5 == 0 ? 1e20F : (float)-centre.z;
        xyz[3 * cell + 2] = (float)centre.y;
    }

    ekman_basis *basis;
    MUST(ekman_basis_create(decomposed.grid, EKMAN_EAST_NORTH, &basis));
    MUST(ekman_basis_from_cartesian(basis, EKMAN_FLOAT, 1, EKMAN_LEVELS_FASTEST, 1e20, xyz, u, v));
    for (int cell = 0; cell < count; cell++) {
        const double lon = TRIG_RADIANS * decomposed.cells.lon[decomposed.local.indices[cell]];
        const double lat = TRIG_RADIANS * decomposed.cells.lat[decomposed.local.indices[cell]];
        ASSERT_NEAR(u[cell], cell % 5 == 0 ? 1e20F : -sin(lat) * cos(lon), 1e-6);
        ASSERT_NEAR(v[cell], cell % 5 == 0 ? 1e20F : sin(lon), 1e-6);
    }
}

const struct test TESTS[] = {TEST(components_along_the_grid_follow_its_rows),
                             TEST(a_rotation_about_the_x_axis_has_its_known_east_and_north),
                             {0}};
