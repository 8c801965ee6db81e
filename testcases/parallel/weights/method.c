/* Every method gives the bits of one rank with one thread, however the grids are distributed. */
#include <string.h>

#include "support/cells.h"

static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "bicubic",
                                      "nearest",      "idw",           "dominant"};

/* The whole grid on one rank, with the mask of `decomposed`. */
static struct decomposed_grid whole_grid(ekman_runtime *serial,
                                         const struct decomposed_grid *decomposed)
{
    struct local_cells local = decomposed->local;
    local.count = local.size;
    local.indices = NEW(int64_t, local.size);
    local.flags = NEW(uint8_t, local.size);
    for (int cell = 0; cell < local.size; cell++) {
        local.indices[cell] = cell;
        local.flags[cell] = local.readable[cell] ? 0 : EKMAN_CELL_MASKED;
    }
    MUST(ekman_distribution_create_block(serial, local.size, 0, local.size, local.flags,
                                         &local.distribution));
    return cells_decompose(decomposed->cells, local);
}

static void assert_serial_bits(const char *matched, struct cells from,
                               struct decomposition_spec source_decomposition, struct cells to,
                               struct decomposition_spec target_decomposition)
{
    ekman_runtime *serial;
    MUST(ekman_runtime_create_serial(&serial));
    MUST(ekman_runtime_set_threads(serial, 1));
    source_decomposition.masked = 0.1;
    const struct decomposed_grid source =
        cells_decompose(from, decompose_cells(test_runtime, from.count, source_decomposition));
    const struct decomposed_grid target =
        cells_decompose(to, decompose_cells(test_runtime, to.count, target_decomposition));
    const struct decomposed_grid whole_source = whole_grid(serial, &source);
    const struct decomposed_grid whole_target = whole_grid(serial, &target);
    CU_ASSERT_STRING_EQUAL(ekman_grid_summary(source.grid), ekman_grid_summary(whole_source.grid));

    const double *field = cells_random_field(&from);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (from.columns == 0 && strcmp(METHODS[i], "bicubic") == 0) {
            continue; /* it needs rows and columns */
        }
        harness_case("%s, %s", matched, METHODS[i]);
        const struct remapped actual = cells_remap(&source, &target, METHODS[i], field);
        if (target.local.count == 0) {
            continue;
        }
        const struct remapped expected =
            cells_remap(&whole_source, &whole_target, METHODS[i], field);
        for (int cell = 0; cell < target.local.count; cell++) {
            ASSERT_SAME_BITS(actual.values[cell], expected.values[target.local.indices[cell]]);
            ASSERT_SAME_BITS(actual.coverage[cell], expected.coverage[target.local.indices[cell]]);
        }
    }
    ekman_runtime_destroy(&serial);
}

static void assert_for_all_pairings(struct decomposition_spec from, struct decomposition_spec to)
{
    MUST(ekman_runtime_set_threads(test_runtime, 1));
    const struct cells boxes = cells_of_boxes(30, 14);
    const struct cells turned = cells_of_rotated_boxes(24, 12);
    const struct cells cube = cells_of_cube(7);
    struct cells cap = cells_of_folded_cap(38, 12, 36, 10.5);
    assert_serial_bits("boxes to boxes", boxes, from, cells_of_boxes(20, 21), to);
    assert_serial_bits("boxes to cap", boxes, from, cap, to);
    assert_serial_bits("cube to boxes", cube, from, boxes, to);
    assert_serial_bits("turned boxes to cube", turned, from, cube, to);
    cap.corner_lon = cap.corner_lat = NULL;
    assert_serial_bits("cap without corners to turned boxes", cap, from, turned, to);
}

static void blocks_give_the_serial_bits(void)
{
    assert_for_all_pairings((struct decomposition_spec){0}, (struct decomposition_spec){0});
}

static void scattered_cells_with_halo_copies_give_the_serial_bits(void)
{
    const struct decomposition_spec scattered = {.scattered = true, .copied = 0.2};
    assert_for_all_pairings(scattered, scattered);
}

static void disjoint_groups_give_the_serial_bits(void)
{
    assert_for_all_pairings((struct decomposition_spec){.group = GROUP_LOWER_HALF},
                            (struct decomposition_spec){.group = GROUP_UPPER_HALF});
}

/* Threads are woken only for enough work, so each grid lies on one rank. */
static void three_threads_give_the_serial_bits(void)
{
    MUST(ekman_runtime_set_threads(test_runtime, 3));
    const struct decomposition_spec first = {.group = GROUP_FIRST};
    const struct decomposition_spec last = {.group = GROUP_LAST, .scattered = true};
    const struct cells boxes = cells_of_boxes(130, 60);
    const struct cells turned = cells_of_rotated_boxes(124, 62);
    assert_serial_bits("boxes to boxes", boxes, first, cells_of_boxes(100, 77), last);
    assert_serial_bits("boxes to turned boxes", boxes, first, turned, last);
    assert_serial_bits("turned boxes to boxes", turned, first, boxes, last);
    assert_serial_bits("turned boxes to cube", turned, first, cells_of_cube(36), last);
}

const struct test TESTS[] = {
    TEST(blocks_give_the_serial_bits),
    TEST(scattered_cells_with_halo_copies_give_the_serial_bits),
    TEST(disjoint_groups_give_the_serial_bits),
    TEST(three_threads_give_the_serial_bits),
    {0},
};
