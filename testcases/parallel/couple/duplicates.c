/* Couplings from a grid with duplicate cells, when some values are only in the duplicates. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "support/coupled_models.h"
#include "support/files.h"

/* The first and the last column of the sea are a halo. */
enum {
    COLUMNS = 24,
    HALO = 2,
    WIDTH = COLUMNS + HALO,
    ROWS = 12
};

static const char *write_grid(bool is_curvilinear)
{
    char *text = NULL;
    MUST(text_append(test_arena, &text, "gridtype = %s\nxsize = %d\nysize = %d\nxvals =",
                     is_curvilinear ? "curvilinear" : "lonlat", WIDTH, ROWS));
    for (int k = 0; k < (is_curvilinear ? WIDTH * ROWS : WIDTH); k++) {
        MUST(text_append(test_arena, &text, " %d", 90 + 15 * (k % WIDTH) + 2 * (k / WIDTH)));
    }
    MUST(text_append(test_arena, &text, "\nyvals ="));
    for (int k = 0; k < (is_curvilinear ? WIDTH * ROWS : ROWS); k++) {
        MUST(text_append(test_arena, &text, " %g", 15 * (is_curvilinear ? k / WIDTH : k) - 82.5));
    }
    coupled_models_enter_folder();
    files_write_text("halo.txt", text);
    return "halo.txt";
}

/* The halo keeps the values, and two of every three cells that it repeats lose theirs. Where a cell
 * keeps its value, its duplicate gets a wrong one. */
static double *move_to_halo(const double *values, int levels)
{
    double *moved = NEW(double, WIDTH *ROWS *levels);
    memcpy(moved, values, sizeof *moved * WIDTH * ROWS * (size_t)levels);
    for (int k = 0; k < WIDTH * ROWS * levels; k++) {
        if (k % WIDTH < HALO) {
            const int own = k % WIDTH == 0 ? k + COLUMNS : k;
            const int copy = k % WIDTH == 0 ? k : k + COLUMNS;
            moved[copy] = k % 3 > 0 ? values[own] : 0.5;
            moved[own] = k % 3 > 0 ? (double)NAN : values[own];
        }
    }
    return moved;
}

static void merge_by_methods(enum layout layout, bool is_curvilinear, const char *air_grid)
{
    static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "nearest"};
    char *fields = NULL;
    char *couplings = NULL;
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        MUST(text_append(test_arena, &fields, "<field id='t%c' axis_ref='depth'/>", 'a' + (int)i));
        MUST(text_append(test_arena, &couplings,
                         "<coupling from='sea:ta' to='air:t%c' method='%s' fill='%s'/>",
                         'a' + (int)i, METHODS[i], i >= 2 ? "nearest" : "none"));
    }
    const struct model_spec specs[] = {{"sea", write_grid(is_curvilinear), .fields = fields,
                                        .has_land = true, .is_scattered = !is_curvilinear},
                                       {"air", air_grid, .fields = fields},
                                       {0}};
    struct coupled_models *coupled = coupled_models_open(layout, specs, couplings);
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const double *values = test_grid_field(sea->grids, 1, COUPLED_LEVELS);
    test_model_step(sea, 1);
    test_model_send(sea, "ta", COUPLED_LEVELS, move_to_halo(values, COUPLED_LEVELS));
    test_model_step(air, 1);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        harness_case("layout %d, to %s, %s", layout, air_grid, METHODS[i]);
        test_model_expect(
            air, (char[]){'t', (char)('a' + i), '\0'}, COUPLED_LEVELS,
            test_grid_remap(sea->grids, air->grids, METHODS[i], COUPLED_LEVELS, values, i >= 2), 0);
    }
    coupled_models_close(coupled);
}

/* The sender computes most rows of the coarse grids itself. */
static void a_missing_source_takes_the_value_of_its_duplicate(void)
{
    merge_by_methods(LAYOUT_APART, false, "c2");
    merge_by_methods(LAYOUT_TURNS, true, "r8x4");
    merge_by_methods(LAYOUT_OVERLAPPING, false, "r30x14");
}

struct outcome {
    double *fields[4];
    const char *log;
};

static struct outcome couple_with_budgets(enum layout layout, bool is_in_halo)
{
    static const char *const RECEIVED[] = {"t", "all", "u", "v"};
    const char *fields = "<field id='t'/><field id='all'/><field id='ice'/><field id='u'/>"
                         "<field id='v'/>";
    const struct model_spec specs[] = {
        {"sea", write_grid(false), .fields = fields, .has_areas = true},
        {"air", "c2", .fields = fields, .has_land = true},
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        layout, specs,
        "<coupling from='sea:t' to='air:t' fraction='ice' budget='correct'/>"
        "<coupling from='sea:t' to='air:all' budget='correct' budget_over='all'/>"
        "<coupling from='sea:u,v' to='air:u,v'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    double *values = test_grid_field(sea->grids, 1, 1);
    double *ice = NEW(double, WIDTH *ROWS);
    for (int cell = 0; cell < WIDTH * ROWS; cell++) {
        values[cell] = cell % WIDTH > 0 && cell % WIDTH <= COLUMNS ? values[cell] : (double)NAN;
        ice[cell] = (double)(1 + cell % WIDTH % COLUMNS % 4) / 4;
    }
    const double *sent = is_in_halo ? move_to_halo(values, 1) : values;
    test_model_step(sea, 1);
    test_model_send(sea, "ice", 1, ice);
    test_model_send(sea, "t", 1, sent);
    test_model_send(sea, "u", 1, sent);
    test_model_send(sea, "v", 1, sent);
    test_model_step(air, 1);
    struct outcome outcome;
    for (size_t i = 0; i < COUNT_OF(RECEIVED); i++) {
        outcome.fields[i] = test_model_receive(air, RECEIVED[i], 1);
    }
    coupled_models_close(coupled);

    ASSERT_NEAR(test_grid_integral(air->grids, outcome.fields[1], NULL) /
                    test_grid_integral(sea->grids, values, NULL),
                1, 1e-13);
    outcome.log = coupled->budgets;
    return outcome;
}

static void budgets_fractions_and_vectors_use_the_merged_values(void)
{
    for (enum layout layout = LAYOUT_APART; layout <= LAYOUT_TURNS; layout++) {
        const struct outcome plain = couple_with_budgets(layout, false);
        const struct outcome merged = couple_with_budgets(layout, true);
        CU_ASSERT_TRUE(any_rank_has_text(merged.log, ", corrected"));
        CU_ASSERT_STRING_EQUAL(merged.log, plain.log);
        for (int cell = 0; cell < 6 * 2 * 2; cell++) {
            ASSERT_SAME_BITS(merged.fields[0][cell], plain.fields[0][cell]);
            ASSERT_SAME_BITS(merged.fields[1][cell], plain.fields[1][cell]);
            for (int i = 2; i < 4 && !isnan(plain.fields[i][cell]); i++) {
                ASSERT_NEAR(merged.fields[i][cell], plain.fields[i][cell], 1e-13);
            }
        }
    }
}

const struct test TESTS[] = {TEST(a_missing_source_takes_the_value_of_its_duplicate),
                             TEST(budgets_fractions_and_vectors_use_the_merged_values),
                             {0}};
