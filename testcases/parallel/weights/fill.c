/* Filling gaps, against a search through every source. */
#include "support/cells.h"
#include "support/harness.h"

enum {
    LEVELS = 3
};

static const double MISSING = -999;

/* Level 0 has large holes, level 1 a single value and level 2 none. */
static double *field_with_holes(const struct cells *cells)
{
    double *field = NEW(double, cells->count *LEVELS);
    for (int cell = 0; cell < cells->count; cell++) {
        double *levels = &field[(size_t)cell * LEVELS];
        levels[0] = fabs(cells_centre(cells, cell).x) < 0.5 ? 1 + cell : MISSING;
        levels[1] = cell == 7 ? 1 + cell : MISSING;
        levels[2] = MISSING;
    }
    return field;
}

static double nearest_value(const struct decomposed_grid *source, const double *field, int level,
                            vector point)
{
    double value = MISSING;
    double least = INFINITY;
    for (int cell = 0; cell < source->cells.count; cell++) {
        const double distance = vector_distance(cells_centre(&source->cells, cell), point);
        if (source->local.readable[cell] && field[cell * LEVELS + level] != MISSING &&
            distance < least) {
            least = distance;
            value = field[cell * LEVELS + level];
        }
    }
    return value;
}

static void gaps_take_the_nearest_value_of_their_level(void)
{
    const struct cells from = cells_of_cube(7);
    const struct cells to = cells_of_rotated_boxes(15, 9);
    const struct decomposition_spec decomposition = {
        .scattered = true, .masked = 0.1, .copied = 0.1};
    const struct decomposed_grid source =
        cells_decompose(from, decompose_cells(test_runtime, from.count, decomposition));
    const struct decomposed_grid target =
        cells_decompose(to, decompose_cells(test_runtime, to.count, decomposition));
    const double *field = field_with_holes(&from);
    const double *values = local_cells_pick(&source.local, field, LEVELS);

    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    ekman_fill *fill;
    MUST(ekman_weights_compute(source.grid, target.grid, "conservative", &weights));
    MUST(ekman_plan_create(weights, source.local.distribution, target.local.distribution, &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, LEVELS, EKMAN_LEVELS_FASTEST, &exchange));
    MUST(ekman_exchange_set_missing(exchange, MISSING));
    MUST(ekman_fill_create(source.grid, target.grid, &fill));

    double *plain = NEW(double, target.local.count *LEVELS);
    double *filled = NEW(double, target.local.count *LEVELS);
    MUST(ekman_exchange_run(exchange, values, plain));
    for (int run = 0; run < 2; run++) { /* the second finds its plans cached */
        MUST(ekman_exchange_run(exchange, values, filled));
        MUST(ekman_fill_run(fill, exchange, values, filled));
        for (int at = 0; at < target.local.count * LEVELS; at++) {
            const int cell = at / LEVELS;
            const bool is_gap =
                plain[at] == MISSING && !(target.local.flags[cell] & EKMAN_CELL_MASKED);
            const vector centre = cells_centre(&to, (int)target.local.indices[cell]);
            ASSERT_SAME_BITS(filled[at], is_gap ? nearest_value(&source, field, at % LEVELS, centre)
                                                : plain[at]);
        }
    }
}

const struct test TESTS[] = {TEST(gaps_take_the_nearest_value_of_their_level), {0}};
