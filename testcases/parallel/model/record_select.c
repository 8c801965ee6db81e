/* Which record a step gets, and what lies between records. The model's steps are hours of 2000. */
#include <stdio.h>

#include "base/text.h"
#include "support/test_input.h"

static const char HOURS[] = "hours since 2000-01-01";

enum {
    NONE = -1,
    MAX_STEPS = 8,
};

struct reading {
    const char *file;  /* attributes */
    const char *field; /* attributes */
    const char *calendar;

    /* From step 0 on; a fraction lies between a record and the next, of `count` in a cycle. */
    double records[MAX_STEPS];
    int count;
    const char *warning;
    const char *refusal; /* in the last step */
};

static struct model *open_reading(const struct reading *reading, int servers,
                                  struct decomposition_spec decomposition)
{
    char *xml = NULL;
    MUST(text_append(
        test_arena, &xml,
        "<simulation>" MODEL_CONTEXT("sea", "",
                                     "<file id='in' mode='read' %s><field id='v' "
                                     "domain_ref='map' %s/></file>") "<context id='sea'><calendar "
                                                                     "%s/></context></simulation>",
        reading->file != NULL ? reading->file : "", reading->field != NULL ? reading->field : "",
        reading->calendar != NULL ? reading->calendar : ""));
    harness_case("%s %s %s", reading->file, reading->field, reading->calendar);
    return test_input_open_model(xml, servers, 0, decomposition);
}

static void check_step(const struct model *model, const struct reading *reading, int64_t step)
{
    const double record = reading->records[step];
    bool is_offered;
    MODEL_MUST(model, ekman_context_step(model->context, step));
    MUST(ekman_context_offers(model->context, "v", &is_offered));
    CU_ASSERT_EQUAL(is_offered, record != NONE);
    if (!is_offered || record == NONE) {
        return;
    }
    const double *values = test_input_receive(model, "v", 1);
    const int64_t first = (int64_t)record;
    const int64_t second = reading->count > 0 ? (first + 1) % reading->count : first + 1;
    const double weight = record - (double)first;
    for (int k = 0; k < model->cells.count; k++) {
        const int64_t cell = model->cells.indices[k];
        ASSERT_NEAR(values[k],
                    (1 - weight) * model_value(first, 0, cell) +
                        weight * model_value(second, 0, cell),
                    weight > 0 ? 1e-12 : 0);
    }
}

/* Every other reading has a server. */
static void check(const struct reading *readings, size_t count)
{
    for (const struct reading *reading = readings; reading < readings + count; reading++) {
        const int servers = test_runtime->size > 1 && (reading - readings + test_runtime->size) % 2;
        struct model *model = open_reading(reading, servers, (struct decomposition_spec){0});
        if (model->context != NULL) {
            MODEL_MUST(model, ekman_context_start(model->context));
            for (int64_t step = 0; step < MAX_STEPS; step++) {
                check_step(model, reading, step);
            }
            if (reading->refusal != NULL) {
                test_input_check_rejected(model, "v", reading->refusal);
            }
        }
        if (test_runtime->rank == 0) {
            CU_ASSERT_EQUAL(model->messages[0] != '\0', reading->warning != NULL);
            ASSERT_CONTAINS(model->messages, reading->warning != NULL ? reading->warning : "");
        }
        model_close(model);
    }
}

static void counted_records_begin_at_step_0_as_in_xios(void)
{
    static const struct reading READINGS[] = {
        {"output_freq='2h'", .records = {0, 0, 1, 1, 2, 2, NONE, NONE},
         .refusal = "step 7 (2000-01-01 07:00:00): in.nc has 3 records of v, and record 3 is due"},
        {"output_freq='2h'", "freq_offset='1ts'", .records = {NONE, 0, 0, 1, 1, 2, 2, NONE}},
        {"output_freq='3h'", "freq_offset='-2h'", .records = {0, 1, 1, 1, 2, 2, 2, NONE}},
        {"output_freq='1ts' cyclic='true' record_offset='1'", .records = {1, 2, 0, 1, 2, 0, 1, 2}},
        {"output_freq='2h'", "operation='average'", .records = {0, 0, 0, 1, 1, 2, 2, NONE}},
        {"record_offset='1'", "operation='once'", .records = {1, 1, 1, 1, 1, 1, 1, 1}},
        {"output_freq='1mo'", NULL, "start_date='2000-01-01' timestep='15d'",
         .records = {0, 0, 0, 1, 2, 2, NONE, NONE}},
    };
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3});
    check(READINGS, COUNT_OF(READINGS));
}

static void counted_records_are_interpolated(void)
{
    static const struct reading READINGS[] = {
        {"output_freq='2h'", "time_interpolation='linear'",
         .records = {0, 0.5, 1, 1.5, 2, NONE, NONE, NONE}},
        {"output_freq='2h' cyclic='true'", "time_interpolation='linear'",
         .records = {0, 0.5, 1, 1.5, 2, 2.5, 0, 0.5}, .count = 3},
        {"output_freq='4h' cyclic='true'", "time_interpolation='linear' operation='average'",
         .records = {2.5, 2.75, 0, 0.25, 0.5, 0.75, 1, 1.25}, .count = 3},
        {"output_freq='2h'", "time_interpolation='linear' operation='average'",
         .records = {0, 0, 0.5, 1, 1.5, 2, 2, NONE}, .warning = "so the nearest is held"},
    };
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3});
    check(READINGS, COUNT_OF(READINGS));
}

static void a_period_has_the_step_at_its_end(void)
{
    static const struct reading READINGS[] = {
        {.records = {0, 0, 0, 1, 2, 2, 2, NONE},
         .refusal = "in.nc has v from 2000-01-01 00:00:00 to 2000-01-01 06:00:00, and no record"},
        {.calendar = "start_date='2000-01-01 02:00:00'",
         .records = {1, 1, 2, 2, 2, NONE, NONE, NONE}},
        {NULL, "freq_offset='2h'", .records = {NONE, NONE, NONE, 0, 0, 1, 2, 2}},
        {"cyclic='true'", NULL, "start_date='1990-01-01'", .records = {0, 0, 0, 1, 2, 2, 2, 0}},
        {NULL, "time_interpolation='linear'", .records = {0, 0, 2.0 / 3, 1.25, 1.75, 2, 2, NONE},
         .warning = "so the nearest is held"},
        {"output_freq='2h'", .records = {0, 0, 1, 1, 2, 2, NONE, NONE},
         .warning = "in.nc: its records are counted from step 0"},
    };
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3,
                                                  .units = HOURS,
                                                  .times = (double[]){2, 3, 6},
                                                  .bounds = (double[]){0, 2, 2, 3, 3, 6}});
    check(READINGS, COUNT_OF(READINGS));
}

static void an_instantaneous_record_is_current_until_the_next(void)
{
    static const struct reading READINGS[] = {
        {.records = {NONE, 0, 0, 1, 1, 2, 2, NONE}},
        {NULL, "time_interpolation='linear'", .records = {NONE, 0, 0.5, 1, 1.5, 2, NONE, NONE}},
        {"cyclic='true'", "time_interpolation='linear'",
         .records = {2.5, 0, 0.5, 1, 1.5, 2, 2.5, 0}, .count = 3},
    };
    files_enter_folder();
    test_input_write("in.nc",
                     (struct test_input){.records = 3,
                                         .units = "Days since 1999-12-31T18:00:00-06:00",
                                         .times = (double[]){1.0 / 24, 3.0 / 24, 5.0 / 24}});
    check(READINGS, COUNT_OF(READINGS));
}

/* NCEP's reanalyses date 1 January 1948 as 17067072 hours. */
static void the_standard_calendar_is_julian_at_the_year_1(void)
{
    static const struct reading READING = {.calendar = "type='Gregorian' start_date='1948-01-01'",
                                           .records = {0, 0, 0, 0, 0, 0, 1, 1}};
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 2,
                                                  .units = "hours since 1-1-1 00:00:0.0",
                                                  .calendar = "standard",
                                                  .times = (double[]){17067072, 17067078}});
    check(&READING, 1);
}

static void a_climatology_repeats_by_the_year_across_leap_days(void)
{
    /* 1 January and 1 July of 1901. From 1 July 2003 it is 184 days to New Year, and 182 more. */
    static const struct reading READING = {
        "cyclic='true'", NULL, "type='Gregorian' start_date='2003-07-01' timestep='61d'",
        .records = {1, 1, 1, 1, 0, 0, 1, 1}};
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 2,
                                                  .units = "days since 1901-01-01",
                                                  .calendar = "gregorian",
                                                  .times = (double[]){0, 181}});
    check(&READING, 1);
}

static void split_files_follow_each_other(void)
{
    static const struct reading READINGS[] = {
        {"split_freq='4h' output_freq='2h'", .records = {0, 0, 1, 1, 2, 2, 3, 3}},
        {"split_freq='4h'", .records = {0, 0, 1, 1, 2, 2, 3, 3}},
        {"split_freq='4h'", "time_interpolation='linear'",
         .records = {0, 0.5, 1, 1.5, 2, 2.5, 3, NONE}, .refusal = "no later record of v"},
        {"split_freq='4h' output_freq='2h'", "time_interpolation='linear'",
         .records = {0, 0.5, 1, 1.5, 2, 2.5, 3, NONE},
         .refusal = "in_2000010108-2000010111.nc: No such file"},
    };
    files_enter_folder();
    test_input_write("in_2000010100-2000010103.nc",
                     (struct test_input){.records = 2, .units = HOURS, .times = (double[]){0, 2}});
    test_input_write("in_2000010104-2000010107.nc",
                     (struct test_input){.records = 2,
                                         .first = 2,
                                         .units = "hours since 2000-01-01 04:00",
                                         .times = (double[]){0, 2}});
    check(READINGS, COUNT_OF(READINGS));
}

static void files_need_not_begin_where_the_run_does(void)
{
    static const char DAILY[] = "name='in_%start_date%' split_freq='1d'";
    static const struct reading READINGS[] = {
        {DAILY, NULL, "start_date='2000-01-01 18:00:00' timestep='6h'",
         .records = {1, 2, 2, 3, 3, NONE, NONE, 4}},
        {"name='lone_%start_date%' split_freq='1d'", NULL, "timestep='8h'",
         .records = {0, 0, 0, 1, 1, 1, NONE, NONE}},

        /* The third day's file lacks its first record, and the second day's last cannot replace it.
         */
        {DAILY, NULL, "start_date='2000-01-02' timestep='6h'",
         .records = {2, 2, 3, 3, NONE, NONE, 4, 5}},
    };
    const double times[] = {0, 12, 24, 36, 60, 66};
    files_enter_folder();
    for (int day = 0; day < 3; day++) {
        struct test_input input = {.records = 2, .first = 2 * day, .units = HOURS};
        char path[32];
        input.times = times + input.first;
        (void)snprintf(path, sizeof path, "in_2000010%d.nc", day + 1);
        test_input_write(path, input);
    }
    test_input_write("lone_20000101.nc", (struct test_input){.units = HOURS, .times = times});
    test_input_write("lone_20000102.nc",
                     (struct test_input){.first = 1, .units = HOURS, .times = times + 2});
    check(READINGS, COUNT_OF(READINGS));
}

static void another_calendar_is_read_date_by_date(void)
{
    static const char DAYS[] = "days since 2000-02-27";
    static const char NOLEAP[] = "start_date='2000-02-27' timestep='12h'";
    static const struct reading READINGS[] = {
        {"name='instants'", NULL, NOLEAP, .records = {0, 0, 1, 1, 3, 3, 4, 4},
         .warning = "instants.nc: its calendar is gregorian and the model's is noleap"},
        {"name='means'", NULL, NOLEAP, .records = {0, 0, 0, 1, 1, 3, 3, 4},
         .warning = "days that only the file has are skipped"},
        {"name='instants'", NULL, "type='D360' start_date='2000-02-27' timestep='1d'",
         .records = {0, 1, 2, 2, 3, 4, NONE, NONE}, .warning = "the day before is read"},
        {"name='months'", "time_interpolation='linear'",
         "type='D360' start_date='2000-01-16' timestep='15d'",
         .records = {0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5}},
    };
    struct test_input input = {
        .records = 5, .units = DAYS, .calendar = "gregorian", .times = (double[]){0, 1, 2, 3, 4}};
    files_enter_folder();
    test_input_write("instants.nc", input);
    input.bounds = (double[]){0, 1, 1, 2, 2, 3, 3, 4, 4, 5};
    test_input_write("means.nc", input);

    /* A climatology of ten years, whose bounds say nothing of where in the year a record is. */
    input.units = "months since 2000-01-16";
    input.calendar = "360_day";
    input.bounds = (double[]){-60, 60, -59, 61, -58, 62, -57, 63, -56, 64};
    test_input_write("months.nc", input);
    check(READINGS, COUNT_OF(READINGS));
}

static void a_restarted_run_reads_the_records_that_follow(void)
{
    static const struct reading READING = {"output_freq='2h' record_offset='1' cyclic='true'",
                                           "time_interpolation='linear'",
                                           .records = {1, 1.5, 2, 2.5, 0, 0.5, 1, 1.5}, .count = 3};
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3});
    for (int pair = 0; pair < 2; pair++) {
        struct model *model = open_reading(&READING, pair == 1 && test_runtime->size > 1,
                                           (struct decomposition_spec){.scattered = pair == 1});
        if (model->context != NULL) {
            MUST(pair == 1 ? ekman_context_set_restart(model->context, "restart.nc") : EKMAN_OK);
            MODEL_MUST(model, ekman_context_start(model->context));
            for (int64_t step = pair == 0 ? 0 : 3; step <= (pair == 0 ? 3 : 7); step++) {
                check_step(model, &READING, step);
            }
            MODEL_MUST(model, ekman_context_save(model->context, "restart.nc"));
        }
        model_close(model);
    }
}

const struct test TESTS[] = {
    TEST(counted_records_begin_at_step_0_as_in_xios),
    TEST(counted_records_are_interpolated),
    TEST(a_period_has_the_step_at_its_end),
    TEST(an_instantaneous_record_is_current_until_the_next),
    TEST(the_standard_calendar_is_julian_at_the_year_1),
    TEST(a_climatology_repeats_by_the_year_across_leap_days),
    TEST(split_files_follow_each_other),
    TEST(files_need_not_begin_where_the_run_does),
    TEST(another_calendar_is_read_date_by_date),
    TEST(a_restarted_run_reads_the_records_that_follow),
    {0},
};
