/* The reference dates in the units of time coordinates, as real files spell them. */
#include "io/cf/time_coordinate.h"
#include "base/text.h"
#include "support/files.h"
#include "support/test_input.h"

/* Returns the date that the value 0 stands for, or else the message. */
static const char *origin_of(const char *date)
{
    char *units = NULL;
    MUST(text_append(test_arena, &units, "hours since %s", date));
    files_enter_folder();
    test_input_write("in.nc",
                     (struct test_input){.records = 1, .units = units, .times = (double[]){0}});

    struct arena *arena;
    struct dataset *dataset;
    struct dates dates;
    char *result = NULL;
    MUST(arena_create(test_arena, &arena));
    MUST(dataset_open(test_runtime, arena, "in.nc", &dataset));
    const ekman_status status =
        time_coordinate_read(dataset_variable(dataset, NULL, "time"), arena, &dates);
    MUST(text_append(test_arena, &result, "%s",
                     status == EKMAN_OK ? calendar_text(dates.calendar, dates.bounds[0]).text
                                        : test_runtime->fault.message));
    fault_clear(&test_runtime->fault);
    arena_destroy(arena);
    return result;
}

static void a_reference_date_is_converted_to_utc(void)
{
    const char *const cases[][2] = {
        {"1992-10-8 15:15:42.5 -6:00", "1992-10-08 21:15:42.5"},
        {"2000-01-02T03:00:00+0130", "2000-01-02 01:30:00"},
        {"2000-01-02 03:00 1", "2000-01-02 02:00:00"},
        {"2000-01-02 -6", "2000-01-02 06:00:00"},
        {"2000-01-02T1230Z", "2000-01-02 12:30:00"},
        {"2000-01-02_12:00:00. UTC", "2000-01-02 12:00:00"},
        {"2000-01-02 12:30.0", "2000-01-02 12:30:00"},
        {"2000-01-02 00:00:00.000000000", "2000-01-02 00:00:00"},
        {"2000-01-02 00:00:59.9999996", "2000-01-02 00:01:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harness_case("%s", cases[i][0]);
        CU_ASSERT_STRING_EQUAL(origin_of(cases[i][0]), cases[i][1]);
    }
}

static void an_unclear_reference_date_is_rejected(void)
{
    const char *const cases[] = {"19000101", "2000-01-02 12.5", "2000-02-30",
                                 "2000-01-02 12:00 EST", "02/01/2000"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harness_case("%s", cases[i]);
        ASSERT_CONTAINS(origin_of(cases[i]), "since a date of its calendar");
    }
}

const struct test TESTS[] = {
    TEST(a_reference_date_is_converted_to_utc),
    TEST(an_unclear_reference_date_is_rejected),
    {0},
};
