/* Masks, fractions, filling and budgets, by the models' own sums. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/coupled_models.h"

static const double CONSERVED = 1e-13;

static void assert_conserved(double received, double sent)
{
    CU_ASSERT_TRUE(fabs(sent) > 1e12);
    ASSERT_NEAR(received / sent, 1, CONSERVED);
}

static void covered_fractions_make_fluxes_add_up_in_both_directions(void)
{
    const char *fields = "<field id='out'/><field id='in'/><field id='whole'/><field id='share'/>";
    const struct model_spec specs[] = {{"sea", "tripolar36x20", .fields = fields, .has_land = true},
                                       {"air", "c5", .fields = fields},
                                       {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs,
                            "<coupling from='air:out' to='sea:in' coverage='air:share,sea:share'/>"
                            "<coupling from='sea:out' to='air:in' method='conservative2'/>"
                            "<coupling from='sea:out' to='air:whole' normalize='cell'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const double *share = test_model_receive(air, "share", 1);
    const double *up = test_grid_field(sea->grids, 1, 1);
    const double *down = test_grid_field(air->grids, 2, 1);
    test_model_step(sea, 1);
    test_model_step(air, 1);
    test_model_send(sea, "out", 1, up);
    test_model_send(air, "out", 1, down);
    const double *in_sea = test_model_receive(sea, "in", 1);
    const double *in_air = test_model_receive(air, "in", 1);
    const double *in_whole = test_model_receive(air, "whole", 1);
    const double *covered = test_model_receive(sea, "share", 1);
    coupled_models_close(coupled);

    for (int64_t k = 0; k < air->grids->count; k++) {
        const int64_t cell = air->grids->indices[k];
        CU_ASSERT_EQUAL(share[cell] == 0, isnan(in_air[cell]) != 0);
        CU_ASSERT_TRUE(share[cell] == 1 || share[cell] < 1 - 1e-9);
    }
    const double risen = test_grid_integral(sea->grids, up, NULL);
    assert_conserved(test_grid_integral(sea->grids, in_sea, NULL),
                     test_grid_integral(air->grids, down, share));
    assert_conserved(test_grid_integral(air->grids, in_air, share), risen);
    assert_conserved(test_grid_integral(air->grids, in_whole, NULL), risen);
    assert_conserved(test_grid_integral(sea->grids, up, covered), risen);
}

/* Ice that spreads from the poles, and has no temperature where there is none. */
static double *ice_at(const struct test_grid *grid, int64_t step, double **temperature)
{
    double *ice = NEW(double, grid->size);
    *temperature = test_grid_field(grid, step, 1);
    for (int64_t cell = 0; cell < grid->size; cell++) {
        ice[cell] = CLAMP((fabs(grid->lat[cell]) - 70 + 9 * (double)step) / 30, 0, 1);
        (*temperature)[cell] = ice[cell] > 0 ? (*temperature)[cell] : (double)NAN;
    }
    return ice;
}

static void a_fraction_weighs_in_time_and_space(void)
{
    const char *fields = "<field id='ice'/><field id='t'/><field id='share'/><field id='full'/>";
    const struct model_spec specs[] = {
        {"sea", "r48x24", .timestep = "30mi", .fields = fields, .has_land = true},
        {"air", "c4", .fields = fields},
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_OVERLAPPING, specs,
        "<coupling from='sea:ice' to='air:ice' coverage='air:share'/>"
        "<coupling from='sea:t' to='air:t' fraction='ice'/>"
        "<coupling from='sea:t' to='air:full' fraction='sea:ice' fill='nearest' budget='log'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    for (int64_t hour = 1; hour <= 2; hour++) {
        double sent = 0;
        for (int64_t step = 2 * hour - 1; step <= 2 * hour; step++) {
            double *temperature;
            const double *ice = ice_at(sea->grids, step, &temperature);
            test_model_step(sea, step);
            test_model_send(sea, "t", 1, temperature);
            test_model_send(sea, "ice", 1, ice);
            sent += test_grid_integral(sea->grids, temperature, ice) / 2;
        }

        test_model_step(air, hour);
        double *ice = test_model_receive(air, "ice", 1);
        const double *temperature = test_model_receive(air, "t", 1);
        const double *full = test_model_receive(air, "full", 1);
        const double *share = test_model_receive(air, "share", 1);
        for (int64_t k = 0; k < air->grids->count; k++) {
            const int64_t cell = air->grids->indices[k];
            CU_ASSERT_EQUAL(isnan(temperature[cell]) != 0, !(ice[cell] > 0));
            CU_ASSERT_TRUE(ice[cell] > 0 ? full[cell] == temperature[cell] : full[cell] > 1);
            ice[cell] *= share[cell];
        }
        assert_conserved(test_grid_integral(air->grids, temperature, ice), sent);
    }
    coupled_models_close(coupled);

    int logged = 0;
    for (const char *gap = coupled->messages; (gap = strstr(gap, "relative gap ")) != NULL;
         logged++) {
        gap += strlen("relative gap ");
        ASSERT_NEAR(strtod(gap, NULL), 0, CONSERVED);
    }
    MPI_Allreduce(MPI_IN_PLACE, &logged, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(logged, 2);
}

static void gaps_get_the_nearest_source_in_whatever_order_ranks_receive(void)
{
    const char *fields = "<field id='t'/><field id='nearest'/><field id='rare'/>";
    const struct model_spec specs[] = {{"sea", "r40x20", .fields = fields, .has_land = true},
                                       {"air", "ico2", .fields = fields},
                                       {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_TURNS, specs,
                            "<coupling_group from='sea:t' fill='nearest'>"
                            "<coupling to='air:t' method='bilinear'/><coupling to='air:rare'/>"
                            "<coupling to='air:nearest' method='nearest'/></coupling_group>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    for (int64_t step = 1; step <= 2; step++) {
        const double *values = test_grid_field(sea->grids, step, 1);
        test_model_step(sea, step);
        test_model_send(sea, "t", 1, values);
        test_model_step(air, step);
        for (int i = 0; i < 2; i++) {
            const bool is_smooth = (test_runtime->rank + i) % 2;
            test_model_expect(air, is_smooth ? "t" : "nearest", 1,
                              test_grid_remap(sea->grids, air->grids,
                                              is_smooth ? "bilinear" : "nearest", 1, values, true),
                              0);
        }
        if (test_runtime->rank == 0) {
            test_model_expect(
                air, "rare", 1,
                test_grid_remap(sea->grids, air->grids, "conservative", 1, values, true), 0);
        }
    }
    coupled_models_close(coupled);
}

/* Returns the whole of what the sea gets as runoff. */
static double *correct_budgets(enum layout layout, bool is_scattered)
{
    const char *fields =
        "<field id='flux' axis_ref='depth'/><field id='runoff'/><field id='share'/>";
    const struct model_spec specs[] = {
        {"sea", "tripolar24x16", .fields = fields, .has_land = true, .has_areas = true},
        {"air", "r20x10", .fields = fields, .has_areas = true, .is_scattered = is_scattered},
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        layout, specs,
        "<coupling from='air:flux' to='sea:flux' method='bilinear' budget='correct' "
        "coverage='air:share'/>"
        "<coupling from='air:runoff' to='sea:runoff' budget='correct' budget_over='all'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const double *flux = test_grid_field(air->grids, 1, COUPLED_LEVELS);
    double *runoff = test_grid_field(air->grids, 2, 1);
    for (int64_t cell = 0; cell < air->grids->size; cell++) {
        runoff[cell] *= air->grids->lat[cell] > 0;
    }
    test_model_step(air, 1);
    test_model_send(air, "flux", COUPLED_LEVELS, flux);
    test_model_send(air, "runoff", 1, runoff);
    const double *share = test_model_receive(air, "share", 1);
    test_model_step(sea, 1);
    const double *got_flux = test_model_receive(sea, "flux", COUPLED_LEVELS);
    double *got_runoff = test_model_receive(sea, "runoff", 1);
    coupled_models_close(coupled);

    for (int level = 0; level < COUPLED_LEVELS; level++) {
        assert_conserved(test_grid_integral(sea->grids, got_flux + level * sea->grids->size, NULL),
                         test_grid_integral(air->grids, flux + level * air->grids->size, share));
    }
    assert_conserved(test_grid_integral(sea->grids, got_runoff, NULL),
                     test_grid_integral(air->grids, runoff, NULL));
    CU_ASSERT_TRUE(any_rank_has_text(coupled->messages,
                                     "budget of 'air:runoff' to 'sea:runoff' for the period from "
                                     "2000-01-01 00:00:00 to 2000-01-01 01:00:00: sent "));

    for (int64_t cell = 0; cell < sea->grids->size; cell++) {
        got_runoff[cell] = isnan(got_runoff[cell]) ? 0 : got_runoff[cell];
        CU_ASSERT_TRUE(sea->grids->lat[cell] > -20 || got_runoff[cell] == 0);
    }
    MPI_Allreduce(MPI_IN_PLACE, got_runoff, (int)sea->grids->size, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    return got_runoff;
}

static void a_correction_closes_budgets_with_the_same_bits_in_each_layout(void)
{
    const double *apart = correct_budgets(LAYOUT_APART, false);
    const double *in_turns = correct_budgets(LAYOUT_TURNS, true);
    for (int cell = 0; cell < 24 * 16; cell++) {
        ASSERT_SAME_BITS(apart[cell], in_turns[cell]);
    }
}

static double logged_after(const char *messages, const char *word)
{
    const char *found = strstr(messages, word);
    double value = found != NULL ? strtod(found + strlen(word), NULL) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* The sea is the finer, so it computes most of the air's cells itself. */
static void the_log_has_the_integrals_of_a_field_with_gaps(void)
{
    const char *fields = "<field id='t'/><field id='whole'/>";
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        const struct model_spec specs[] = {
            {"sea", "r96x48", .fields = fields, .has_land = true},
            {"air", "c3", .fields = fields, .is_scattered = layout == LAYOUT_TURNS},
            {0}};
        struct coupled_models *coupled =
            coupled_models_open(layout, specs,
                                "<coupling from='sea:t' to='air:t' budget='log'/>"
                                "<coupling from='sea:t' to='air:whole' normalize='cell'/>");
        const struct test_model *sea = &coupled->models[0];
        const struct test_model *air = &coupled->models[1];
        double *values = test_grid_field(sea->grids, 1, 1);
        for (int64_t cell = 0; cell < sea->grids->size; cell += 3) {
            values[cell] = (double)NAN;
        }
        test_model_step(sea, 1);
        test_model_send(sea, "t", 1, values);
        test_model_step(air, 1);
        test_model_expect(air, "t", 1,
                          test_grid_remap(sea->grids, air->grids, "conservative", 1, values, false),
                          0);
        const double *whole = test_model_receive(air, "whole", 1);
        coupled_models_close(coupled);

        assert_conserved(logged_after(coupled->messages, ": sent "),
                         test_grid_integral(sea->grids, values, NULL));
        assert_conserved(logged_after(coupled->messages, ", received "),
                         test_grid_integral(air->grids, whole, NULL));
    }
}

const struct test TESTS[] = {TEST(the_log_has_the_integrals_of_a_field_with_gaps),
                             TEST(covered_fractions_make_fluxes_add_up_in_both_directions),
                             TEST(a_fraction_weighs_in_time_and_space),
                             TEST(gaps_get_the_nearest_source_in_whatever_order_ranks_receive),
                             TEST(a_correction_closes_budgets_with_the_same_bits_in_each_layout),
                             {0}};
