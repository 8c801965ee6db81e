/* What arrives when, in an unbroken run and in one that is continued. */
#include <math.h>

#include "base/text.h"
#include "support/coupled_models.h"

/* The sea has steps of 30 minutes and the air of 20. In its step n, each sends n + 1 everywhere. */
#define FIELDS                                                                                     \
    "<field id='out'/><field id='a'/><field id='b'/><field id='c'/><field id='twice'>2 * "         \
    "out</field>"

enum {
    SEA,
    AIR
};

enum {
    TRIALS = 3
};

static struct coupled_models *open_both(enum layout layout, const char *couplings, bool resumes)
{
    const struct model_spec specs[] = {
        {"sea", "r6x4", .timestep = "30mi", .fields = FIELDS, .restart = resumes ? "sea.nc" : NULL},
        {"air", "r6x4", .timestep = "20mi", .fields = FIELDS, .restart = resumes ? "air.nc" : NULL},
        {0}};
    return coupled_models_open(layout, specs, couplings);
}

static double *everywhere(const struct test_model *model, double value)
{
    double *values = NEW(double, model->grids->size);
    for (int64_t cell = 0; cell < model->grids->size; cell++) {
        values[cell] = value;
    }
    return values;
}

static void send(const struct test_model *model, double value)
{
    test_model_send(model, "out", 1, everywhere(model, value));
}

static void expect(const struct test_model *model, const char *field, double value)
{
    test_model_expect(model, field, 1, everywhere(model, value), 1e-13);
}

/* The mean of what is sent in an hour, counting from 0; before that, the initial send. */
static double hourly_mean(int steps_in_hour, int64_t hour)
{
    return hour < 0 ? 1 : (double)(hour * steps_in_hour) + (steps_in_hour + 3) / 2.0;
}

static const char *const MIXED =
    "<coupling from='air:out' to='sea:a' lag='1h'/>"
    "<coupling from='air:twice' to='sea:b' lag='150mi' operation='instant'/>"
    "<coupling from='sea:out' to='air:a'/>"
    "<coupling from='sea:out' to='air:b' lag='1h' operation='accumulate'/>"
    "<coupling from='sea:out' to='air:c' lag='2h' period='2h' operation='maximum'/>";

static void run_sea(const struct test_model *sea, int64_t step)
{
    harness_case("step %d of the sea", (int)step);
    test_model_step(sea, step);
    expect(sea, "a", hourly_mean(3, (step - 1) / 2 - 1));
    const int64_t sent_in = step <= 5 ? 0 : (step - 4) / 2 * 3;
    expect(sea, "b", 2 * (double)(sent_in + 1));
    send(sea, (double)step + 1);
}

static void run_air(const struct test_model *air, int64_t step)
{
    const int64_t hour = (step - 1) / 3;
    harness_case("step %d of the air", (int)step);
    test_model_step(air, step);
    expect(air, "a", hourly_mean(2, hour));
    expect(air, "b", hour == 0 ? 1 : 2 * hourly_mean(2, hour - 1));
    if (step % 4 == 0) {
        const int64_t sent_in = hour / 2 * 4;
        expect(air, "c", (double)(sent_in + 1));
    }
    send(air, (double)step + 1);
}

/* The air follows the sea, which is always at the end of the air's hour. */
static void run_mixed(const struct coupled_models *coupled, int64_t first, int64_t last)
{
    for (int64_t step = first; step <= last; step++) {
        for (int64_t half = 1; step % 3 == 1 && half <= 2; half++) {
            run_sea(&coupled->models[SEA], step / 3 * 2 + half);
        }
        run_air(&coupled->models[AIR], step);
    }
}

static void send_initially(const struct coupled_models *coupled, double value)
{
    send(&coupled->models[SEA], value);
    send(&coupled->models[AIR], value);
}

static void save_and_close(struct coupled_models *coupled)
{
    test_model_save(&coupled->models[SEA], "sea.nc");
    test_model_save(&coupled->models[AIR], "air.nc");
    coupled_models_close(coupled);
}

static void fields_arrive_after_their_lags(void)
{
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        struct coupled_models *coupled = open_both(layout, MIXED, false);
        send_initially(coupled, 1);
        expect(&coupled->models[SEA], "b", 2);
        run_mixed(coupled, 1, 15);
        coupled_models_close(coupled);
    }
}

static void a_run_restarts_from_any_step_in_another_layout(void)
{
    static const int64_t STOPS[] = {0, 1, 6, 11, 15};
    for (size_t i = 0; i < COUNT_OF(STOPS); i++) {
        struct coupled_models *coupled = open_both((enum layout)(i % LAYOUTS), MIXED, i > 0);
        send_initially(coupled, i == 0 ? 1 : -99);
        run_mixed(coupled, i > 0 ? STOPS[i - 1] + 1 : 1, STOPS[i]);
        save_and_close(coupled);
    }
}

/* They were saved after step 11 of the air, by the test above. */
static void restarts_of_version_1_are_read(void)
{
    const struct model_spec specs[] = {{"sea", "r6x4", .timestep = "30mi", .fields = FIELDS,
                                        .restart = RELEASED_FILES "/restart-version-1-sea.nc"},
                                       {"air", "r6x4", .timestep = "20mi", .fields = FIELDS,
                                        .restart = RELEASED_FILES "/restart-version-1-air.nc"},
                                       {0}};
    struct coupled_models *coupled = coupled_models_open(LAYOUT_APART, specs, MIXED);
    send_initially(coupled, -99);
    run_mixed(coupled, 12, 15);
    coupled_models_close(coupled);
}

static void both_models_restart_in_the_middle_of_a_period(void)
{
    const char *couplings = "<coupling from='sea:out' to='air:a' period='2h' lag='2h'/>";
    for (int64_t hour = 0; hour < 6; hour += 3) {
        struct coupled_models *coupled =
            open_both(hour == 0 ? LAYOUT_APART : LAYOUT_TURNS, couplings, hour > 0);
        send_initially(coupled, 1);
        for (int64_t step = 2 * hour + 1; step <= 2 * hour + 6; step++) {
            test_model_step(&coupled->models[SEA], step);
            send(&coupled->models[SEA], (double)step + 1);
        }
        for (int64_t step = 3 * hour + 1; step <= 3 * hour + 9; step++) {
            test_model_step(&coupled->models[AIR], step);
            expect(&coupled->models[AIR], "a", hourly_mean(4, (step - 1) / 6 - 1));
        }
        save_and_close(coupled);
    }
}

/* These times are in minutes. */
struct pace {
    int period;
    int lag;
};

static const char *const RECEIVED[] = {"a", "b", "c"};

/* The period that the air's step at `now` gets, or -1. */
static int period_at(struct pace pace, int now)
{
    return now <= pace.lag ? -1 : (now - pace.lag - 1) / pace.period;
}

/* The sea keeps just far enough ahead. `dates` are where the two have come to. */
static void run_paced(const struct coupled_models *coupled, const struct pace *paces, int *dates,
                      int last)
{
    while (dates[AIR] < last) {
        dates[AIR] += 20;
        int needed = dates[AIR];
        for (size_t i = 0; i < COUNT_OF(RECEIVED); i++) {
            needed = MAX(needed, (period_at(paces[i], dates[AIR]) + 1) * paces[i].period);
        }
        while (dates[SEA] < needed) {
            const int step = (dates[SEA] += 30) / 30;
            test_model_step(&coupled->models[SEA], step);
            send(&coupled->models[SEA], step + 1);
        }
        test_model_step(&coupled->models[AIR], dates[AIR] / 20);
        for (size_t i = 0; i < COUNT_OF(RECEIVED); i++) {
            if (random_chance(0.8)) {
                expect(&coupled->models[AIR], RECEIVED[i],
                       hourly_mean(paces[i].period / 30, period_at(paces[i], dates[AIR])));
            }
        }
    }
}

static void any_periods_and_lags_restart_from_any_hour(void)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        struct pace paces[COUNT_OF(RECEIVED)];
        char *couplings = NULL;
        for (size_t i = 0; i < COUNT_OF(RECEIVED); i++) {
            paces[i].period = 60 * (1 + random_below(4));
            paces[i].lag = random_chance(0.2) ? 0 : 20 * random_below(16);
            MUST(text_append(test_arena, &couplings,
                             "<coupling from='sea:out' to='air:%s' period='%dmi' lag='%dmi'/>",
                             RECEIVED[i], paces[i].period, paces[i].lag));
        }
        int dates[] = {0, 0};
        for (int run = 0; run < 3; run++) {
            harness_case("%s from minute %d", couplings, dates[AIR]);
            struct coupled_models *coupled =
                open_both((enum layout)random_below(LAYOUTS), couplings, run > 0);
            send_initially(coupled, run == 0 ? 1 : -99);
            run_paced(coupled, paces, dates, dates[AIR] + 60 * (1 + random_below(4)));
            save_and_close(coupled);
        }
    }
}

/* The second run counts its steps anew, from the middle of February. */
static void months_keep_their_lengths_across_a_restart(void)
{
    static const double MEANS[] = {0, 16, 46}; /* of the days of the year, in the month before */
    for (int first = 0; first <= 45; first += 45) {
        const char *start = first == 0 ? "2000-01-01" : "2000-02-15";
        struct model_spec specs[] = {{"sea", "r6x4", .restart = first > 0 ? "sea.nc" : NULL},
                                     {"air", "c2", .restart = first > 0 ? "air.nc" : NULL},
                                     {0}};
        for (int i = SEA; i <= AIR; i++) {
            specs[i].calendar = "Gregorian";
            specs[i].start = start;
            specs[i].timestep = "1d";
            specs[i].fields = FIELDS;
        }
        struct coupled_models *coupled = coupled_models_open(
            LAYOUT_APART, specs, "<coupling from='sea:out' to='air:a' period='1mo' lag='1mo'/>");
        send_initially(coupled, 0);
        for (int day = first + 1; day <= first + 45; day++) {
            test_model_step(&coupled->models[AIR], day - first);
            expect(&coupled->models[AIR], "a", MEANS[(day > 31) + (day > 60)]);
            test_model_step(&coupled->models[SEA], day - first);
            send(&coupled->models[SEA], day);
        }
        save_and_close(coupled);
    }
}

enum {
    DRIFT_STEPS = 7
};

/* Ice drifts at all depths, on a staggered grid. Gives what the air has of it in the last step. */
static double *drift(enum layout layout, int64_t first, int64_t last)
{
    const char *fields = "<field_group axis_ref='depth'><field id='u'/><field id='v'/>"
                         "<field id='ice'/><field id='y2' domain_ref='other'/></field_group>";
    const struct model_spec specs[] = {
        {"sea", "r18x12", .fields = fields, .restart = first > 0 ? "sea.nc" : NULL,
         .has_land = true, .is_scattered = first > 0},
        {"air", "c3", "r8x5", .fields = fields, .restart = first > 0 ? "air.nc" : NULL},
        {0}};
    struct coupled_models *coupled =
        coupled_models_open(layout, specs,
                            "<coupling from='sea:u,sea:v' to='air:u,y2' fraction='ice' "
                            "period='3h' lag='3h' fill='nearest'/>");
    const struct test_model *sea = &coupled->models[SEA];
    const struct test_model *air = &coupled->models[AIR];
    for (int64_t step = first; step <= last; step++) {
        double *ice = test_grid_field(sea->grids, 3 * step, COUPLED_LEVELS);
        for (int64_t k = 0; k < sea->grids->size * COUPLED_LEVELS; k++) {
            ice[k] = MAX(sin(ice[k]), 0);
        }
        test_model_step(sea, step);
        if (step > first || first == 0) {
            test_model_send(sea, "u", COUPLED_LEVELS,
                            test_grid_field(sea->grids, step, COUPLED_LEVELS));
            test_model_send(sea, "ice", COUPLED_LEVELS, ice);
            test_model_send(sea, "v", COUPLED_LEVELS,
                            test_grid_field(sea->grids, -step, COUPLED_LEVELS));
        }
    }
    test_model_step(air, last);
    double *received = test_model_receive(air, "y2", COUPLED_LEVELS);
    save_and_close(coupled);

    const int count = (int)air->grids[1].size * COUPLED_LEVELS;
    for (int k = 0; k < count; k++) {
        received[k] = isnan(received[k]) ? -HUGE_VAL : received[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, received, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return received;
}

static void a_vector_with_a_fraction_restarts_with_the_same_bits_on_other_cells(void)
{
    for (int64_t stop = 4; stop <= 6; stop += 2) {
        const double *unbroken = drift(LAYOUT_APART, 0, DRIFT_STEPS);
        (void)drift(LAYOUT_OVERLAPPING, 0, stop);
        const double *continued = drift(LAYOUT_TURNS, stop, DRIFT_STEPS);
        CU_ASSERT_TRUE(isfinite(unbroken[0]));
        for (int k = 0; k < 8 * 5 * COUPLED_LEVELS; k++) {
            ASSERT_SAME_BITS(continued[k], unbroken[k]);
        }
    }
}

static void a_continued_run_may_be_newly_coupled(void)
{
    struct coupled_models *coupled = open_both(LAYOUT_APART, "", false);
    test_model_step(&coupled->models[SEA], 4);
    test_model_step(&coupled->models[AIR], 6);
    save_and_close(coupled);

    coupled = open_both(LAYOUT_APART, "<coupling from='sea:out' to='air:a' lag='2h'/>", true);
    send_initially(coupled, 7);
    for (int64_t hour = 3; hour <= 5; hour++) {
        for (int64_t step = 2 * hour - 1; step <= 2 * hour; step++) {
            test_model_step(&coupled->models[SEA], step);
            send(&coupled->models[SEA], (double)step + 1);
        }
        test_model_step(&coupled->models[AIR], 3 * hour);
        expect(&coupled->models[AIR], "a", hour < 5 ? 7 : hourly_mean(2, 2));
    }
    coupled_models_close(coupled);
    CU_ASSERT_TRUE(
        any_rank_has_text(coupled->messages, "the first values come from an initial send"));
}

static void assert_restart_rejected(const char *couplings, const char *sea_grid, const char *reason)
{
    const struct model_spec specs[] = {
        {"sea", sea_grid, .timestep = "30mi", .fields = FIELDS, .restart = "sea.nc"},
        {"air", "r6x4", .timestep = "20mi", .fields = FIELDS, .restart = "air.nc"},
        {0}};
    coupled_models_assert_rejected(specs, couplings, reason);
}

static void restarts_of_another_date_grid_or_lag_are_rejected(void)
{
    const char *lagged = "<coupling from='air:out' to='sea:a' lag='1h'/>";
    struct coupled_models *coupled = open_both(LAYOUT_TURNS, MIXED, false);
    send_initially(coupled, 1);
    run_mixed(coupled, 1, 9);
    test_model_save(&coupled->models[AIR], "air.nc");
    test_model_save(&coupled->models[SEA], "sea.nc");
    assert_restart_rejected(MIXED, "r8x3", "was saved on another grid or mask");
    assert_restart_rejected(lagged, "r8x3", "was received on another grid or mask than that of");
    assert_restart_rejected(
        "<coupling from='air:out' to='sea:a' lag='3h'/>", "r6x4",
        "the restart of context 'air' has no data for the period from 2000-01-01 00:00:00");

    run_mixed(coupled, 10, 12);
    test_model_save(&coupled->models[SEA], "sea.nc");
    coupled_models_close(coupled);
    assert_restart_rejected(lagged, "r6x4",
                            "the restarts are of different dates: context 'air' continues from "
                            "2000-01-01 03:00:00, and 'sea' from 2000-01-01 04:00:00");
}

const struct test TESTS[] = {
    TEST(fields_arrive_after_their_lags),
    TEST(a_run_restarts_from_any_step_in_another_layout),
    TEST(restarts_of_version_1_are_read),
    TEST(both_models_restart_in_the_middle_of_a_period),
    TEST(any_periods_and_lags_restart_from_any_hour),
    TEST(months_keep_their_lengths_across_a_restart),
    TEST(a_vector_with_a_fraction_restarts_with_the_same_bits_on_other_cells),
    TEST(a_continued_run_may_be_newly_coupled),
    TEST(restarts_of_another_date_grid_or_lag_are_rejected),
    {0}};
