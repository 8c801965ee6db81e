/* Masks, fractions, filling and budgets, by the models' own sums. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/troupe.h"

static const double CONSERVED = 1e-13;

static void assert_conserved(double received, double sent)
{
    CU_ASSERT_TRUE(fabs(sent) > 1e12);
    ASSERT_NEAR(received / sent, 1, CONSERVED);
}

static void shares_make_fluxes_add_up_in_both_directions(void)
{
    const char *fields = "<field id='out'/><field id='in'/><field id='whole'/><field id='share'/>";
    const struct role roles[] = {{"sea", "tripolar36x20", .fields = fields, .has_land = true},
                                 {"air", "c5", .fields = fields},
                                 {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles,
                    "<coupling from='air:out' to='sea:in' coverage='air:share,sea:share'/>"
                    "<coupling from='sea:out' to='air:in' method='conservative2'/>"
                    "<coupling from='sea:out' to='air:whole' normalize='cell'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const double *share = player_receive(air, "share", 1);
    const double *up = ground_field(sea->grounds, 1, 1);
    const double *down = ground_field(air->grounds, 2, 1);
    player_step(sea, 1);
    player_step(air, 1);
    player_send(sea, "out", 1, up);
    player_send(air, "out", 1, down);
    const double *in_sea = player_receive(sea, "in", 1);
    const double *in_air = player_receive(air, "in", 1);
    const double *in_whole = player_receive(air, "whole", 1);
    const double *covered = player_receive(sea, "share", 1);
    troupe_close(troupe);

    for (int64_t k = 0; k < air->grounds->count; k++) {
        const int64_t cell = air->grounds->indices[k];
        CU_ASSERT_EQUAL(share[cell] == 0, isnan(in_air[cell]) != 0);
        CU_ASSERT_TRUE(share[cell] == 1 || share[cell] < 1 - 1e-9);
    }
    const double risen = ground_integral(sea->grounds, up, NULL);
    assert_conserved(ground_integral(sea->grounds, in_sea, NULL),
                     ground_integral(air->grounds, down, share));
    assert_conserved(ground_integral(air->grounds, in_air, share), risen);
    assert_conserved(ground_integral(air->grounds, in_whole, NULL), risen);
    assert_conserved(ground_integral(sea->grounds, up, covered), risen);
}

/* Ice that spreads from the poles, and has no temperature where there is none. */
static double *ice_at(const struct ground *ground, int64_t step, double **temperature)
{
    double *ice = NEW(double, ground->size);
    *temperature = ground_field(ground, step, 1);
    for (int64_t cell = 0; cell < ground->size; cell++) {
        ice[cell] = CLAMP((fabs(ground->lat[cell]) - 70 + 9 * (double)step) / 30, 0, 1);
        (*temperature)[cell] = ice[cell] > 0 ? (*temperature)[cell] : (double)NAN;
    }
    return ice;
}

static void a_fraction_weighs_in_time_and_space(void)
{
    const char *fields = "<field id='ice'/><field id='t'/><field id='share'/><field id='full'/>";
    const struct role roles[] = {
        {"sea", "r48x24", .timestep = "30mi", .fields = fields, .has_land = true},
        {"air", "c4", .fields = fields},
        {0}};
    struct troupe *troupe = troupe_open(
        LAYOUT_OVERLAPPING, roles,
        "<coupling from='sea:ice' to='air:ice' coverage='air:share'/>"
        "<coupling from='sea:t' to='air:t' fraction='ice'/>"
        "<coupling from='sea:t' to='air:full' fraction='sea:ice' fill='nearest' budget='log'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    for (int64_t hour = 1; hour <= 2; hour++) {
        double sent = 0;
        for (int64_t step = 2 * hour - 1; step <= 2 * hour; step++) {
            double *temperature;
            const double *ice = ice_at(sea->grounds, step, &temperature);
            player_step(sea, step);
            player_send(sea, "t", 1, temperature);
            player_send(sea, "ice", 1, ice);
            sent += ground_integral(sea->grounds, temperature, ice) / 2;
        }

        player_step(air, hour);
        double *ice = player_receive(air, "ice", 1);
        const double *temperature = player_receive(air, "t", 1);
        const double *full = player_receive(air, "full", 1);
        const double *share = player_receive(air, "share", 1);
        for (int64_t k = 0; k < air->grounds->count; k++) {
            const int64_t cell = air->grounds->indices[k];
            CU_ASSERT_EQUAL(isnan(temperature[cell]) != 0, !(ice[cell] > 0));
            CU_ASSERT_TRUE(ice[cell] > 0 ? full[cell] == temperature[cell] : full[cell] > 1);
            ice[cell] *= share[cell];
        }
        assert_conserved(ground_integral(air->grounds, temperature, ice), sent);
    }
    troupe_close(troupe);

    int logged = 0;
    for (const char *gap = troupe->told; (gap = strstr(gap, "relative gap ")) != NULL; logged++) {
        gap += strlen("relative gap ");
        ASSERT_NEAR(strtod(gap, NULL), 0, CONSERVED);
    }
    MPI_Allreduce(MPI_IN_PLACE, &logged, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(logged, 2);
}

static void gaps_get_the_nearest_source_in_whatever_order_ranks_receive(void)
{
    const char *fields = "<field id='t'/><field id='nearest'/><field id='rare'/>";
    const struct role roles[] = {{"sea", "r40x20", .fields = fields, .has_land = true},
                                 {"air", "ico2", .fields = fields},
                                 {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_TURNS, roles,
                    "<coupling_group from='sea:t' fill='nearest'>"
                    "<coupling to='air:t' method='bilinear'/><coupling to='air:rare'/>"
                    "<coupling to='air:nearest' method='nearest'/></coupling_group>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    for (int64_t step = 1; step <= 2; step++) {
        const double *values = ground_field(sea->grounds, step, 1);
        player_step(sea, step);
        player_send(sea, "t", 1, values);
        player_step(air, step);
        for (int i = 0; i < 2; i++) {
            const bool is_smooth = (test_runtime->rank + i) % 2;
            player_expect(air, is_smooth ? "t" : "nearest", 1,
                          ground_remap(sea->grounds, air->grounds,
                                       is_smooth ? "bilinear" : "nearest", 1, values, true),
                          0);
        }
        if (test_runtime->rank == 0) {
            player_expect(air, "rare", 1,
                          ground_remap(sea->grounds, air->grounds, "conservative", 1, values, true),
                          0);
        }
    }
    troupe_close(troupe);
}

/* Returns the whole of what the sea gets as runoff. */
static double *correct_budgets(enum layout layout, bool is_scattered)
{
    const char *fields =
        "<field id='flux' axis_ref='depth'/><field id='runoff'/><field id='share'/>";
    const struct role roles[] = {
        {"sea", "tripolar24x16", .fields = fields, .has_land = true, .has_areas = true},
        {"air", "r20x10", .fields = fields, .has_areas = true, .is_scattered = is_scattered},
        {0}};
    struct troupe *troupe = troupe_open(
        layout, roles,
        "<coupling from='air:flux' to='sea:flux' method='bilinear' budget='correct' "
        "coverage='air:share'/>"
        "<coupling from='air:runoff' to='sea:runoff' budget='correct' budget_over='all'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const double *flux = ground_field(air->grounds, 1, TROUPE_LEVELS);
    double *runoff = ground_field(air->grounds, 2, 1);
    for (int64_t cell = 0; cell < air->grounds->size; cell++) {
        runoff[cell] *= air->grounds->lat[cell] > 0;
    }
    player_step(air, 1);
    player_send(air, "flux", TROUPE_LEVELS, flux);
    player_send(air, "runoff", 1, runoff);
    const double *share = player_receive(air, "share", 1);
    player_step(sea, 1);
    const double *got_flux = player_receive(sea, "flux", TROUPE_LEVELS);
    double *got_runoff = player_receive(sea, "runoff", 1);
    troupe_close(troupe);

    for (int level = 0; level < TROUPE_LEVELS; level++) {
        assert_conserved(ground_integral(sea->grounds, got_flux + level * sea->grounds->size, NULL),
                         ground_integral(air->grounds, flux + level * air->grounds->size, share));
    }
    assert_conserved(ground_integral(sea->grounds, got_runoff, NULL),
                     ground_integral(air->grounds, runoff, NULL));
    CU_ASSERT_TRUE(troupe_has_heard(troupe->told,
                                    "budget of 'air:runoff' to 'sea:runoff' for the period from "
                                    "2000-01-01 00:00:00 to 2000-01-01 01:00:00: sent "));

    for (int64_t cell = 0; cell < sea->grounds->size; cell++) {
        got_runoff[cell] = isnan(got_runoff[cell]) ? 0 : got_runoff[cell];
        CU_ASSERT_TRUE(sea->grounds->lat[cell] > -20 || got_runoff[cell] == 0);
    }
    MPI_Allreduce(MPI_IN_PLACE, got_runoff, (int)sea->grounds->size, MPI_DOUBLE, MPI_SUM,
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

static double logged_after(const char *told, const char *word)
{
    const char *found = strstr(told, word);
    double value = found != NULL ? strtod(found + strlen(word), NULL) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* The sea is the finer, so it computes most of the air's cells itself. */
static void the_log_has_the_integrals_of_a_field_with_gaps(void)
{
    const char *fields = "<field id='t'/><field id='whole'/>";
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        const struct role roles[] = {
            {"sea", "r96x48", .fields = fields, .has_land = true},
            {"air", "c3", .fields = fields, .is_scattered = layout == LAYOUT_TURNS},
            {0}};
        struct troupe *troupe =
            troupe_open(layout, roles,
                        "<coupling from='sea:t' to='air:t' budget='log'/>"
                        "<coupling from='sea:t' to='air:whole' normalize='cell'/>");
        const struct player *sea = &troupe->players[0];
        const struct player *air = &troupe->players[1];
        double *values = ground_field(sea->grounds, 1, 1);
        for (int64_t cell = 0; cell < sea->grounds->size; cell += 3) {
            values[cell] = (double)NAN;
        }
        player_step(sea, 1);
        player_send(sea, "t", 1, values);
        player_step(air, 1);
        player_expect(air, "t", 1,
                      ground_remap(sea->grounds, air->grounds, "conservative", 1, values, false),
                      0);
        const double *whole = player_receive(air, "whole", 1);
        troupe_close(troupe);

        assert_conserved(logged_after(troupe->told, ": sent "),
                         ground_integral(sea->grounds, values, NULL));
        assert_conserved(logged_after(troupe->told, ", received "),
                         ground_integral(air->grounds, whole, NULL));
    }
}

const struct test TESTS[] = {TEST(the_log_has_the_integrals_of_a_field_with_gaps),
                             TEST(shares_make_fluxes_add_up_in_both_directions),
                             TEST(a_fraction_weighs_in_time_and_space),
                             TEST(gaps_get_the_nearest_source_in_whatever_order_ranks_receive),
                             TEST(a_correction_closes_budgets_with_the_same_bits_in_each_layout),
                             {0}};
