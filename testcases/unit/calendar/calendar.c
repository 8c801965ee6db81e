/* Dates, against the C library and against counting days one by one. */
#include <time.h>

#include "calendar/calendar.h"
#include "support/harness.h"

static moment midnight(enum calendar calendar, int year, int month, int day)
{
    return calendar_moment(calendar, (struct date){.year = year, .month = month, .day = day});
}

static void gregorian_dates_are_those_of_the_c_library(void)
{
    const moment epoch = midnight(CALENDAR_GREGORIAN, 1970, 1, 1);
    for (int random_plan = 0; random_plan < 20000; random_plan++) {
        const time_t seconds = (time_t)random_between(-3e12, 3e12);
        struct tm expected;
        CU_ASSERT_FATAL(gmtime_r(&seconds, &expected) != NULL);
        const struct date date = calendar_date(CALENDAR_GREGORIAN, epoch + seconds * MOMENT_SECOND);
        CU_ASSERT(date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
                  date.day == expected.tm_mday && date.hour == expected.tm_hour &&
                  date.minute == expected.tm_min && date.second == expected.tm_sec);
    }
}

static int days_in(enum calendar calendar, int year, int month)
{
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap[] = {
        [CALENDAR_GREGORIAN] = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0),
        [CALENDAR_JULIAN] = year % 4 == 0,
        [CALENDAR_NOLEAP] = false,
        [CALENDAR_ALL_LEAP] = true,
    };
    return calendar == CALENDAR_360_DAY ? 30 : DAYS[month - 1] + (month == 2 && is_leap[calendar]);
}

static void every_day_follows_the_one_before(void)
{
    for (enum calendar calendar = 0; calendar <= CALENDAR_360_DAY; calendar++) {
        CU_ASSERT_EQUAL(midnight(calendar, 0, 1, 1), 0);
        moment when = midnight(calendar, -401, 1, 1);
        int wrong = 0;
        for (int months = 0; months < 803 * 12; months++) {
            struct date date = {.year = months / 12 - 401, .month = months % 12 + 1};
            for (date.day = 1; date.day <= days_in(calendar, date.year, date.month); date.day++) {
                const struct date back = calendar_date(calendar, when + MOMENT_DAY - 1);
                wrong += !calendar_has(calendar, date) || calendar_moment(calendar, date) != when ||
                         back.year != date.year || back.month != date.month || back.day != date.day;
                when += MOMENT_DAY;
            }
            wrong += calendar_has(calendar, date);
        }
        CU_ASSERT_EQUAL(wrong, 0);
    }
}

static void any_moment_has_a_date_that_gives_it_back(void)
{
    for (int random_plan = 0; random_plan < 50000; random_plan++) {
        const enum calendar calendar = (enum calendar)random_below(CALENDAR_360_DAY + 1);
        const moment when = (moment)(random_bits() % (2 * MOMENT_MAX)) - MOMENT_MAX;
        CU_ASSERT_EQUAL(calendar_moment(calendar, calendar_date(calendar, when)), when);
    }
}

static void months_and_days_run_on_past_their_end(void)
{
    const enum calendar calendar = CALENDAR_GREGORIAN;
    CU_ASSERT_EQUAL(midnight(calendar, 2001, 2, 31), midnight(calendar, 2001, 3, 3));
    CU_ASSERT_EQUAL(midnight(calendar, 2001, 14, 1), midnight(calendar, 2002, 2, 1));
    CU_ASSERT_EQUAL(midnight(calendar, 2001, 0, 0), midnight(calendar, 2000, 11, 30));
    CU_ASSERT_EQUAL(midnight(calendar, INT32_MAX, INT32_MAX, 1), MOMENT_MAX);
}

static void calendars_have_the_names_of_xios_and_of_cf(void)
{
    enum calendar calendar;
    CU_ASSERT(calendar_named("D360", &calendar) && calendar == CALENDAR_360_DAY);
    CU_ASSERT(calendar_named("365_day", &calendar) && calendar == CALENDAR_NOLEAP);
    CU_ASSERT(calendar_named("AllLeap", &calendar) && calendar == CALENDAR_ALL_LEAP);
    CU_ASSERT_FALSE(calendar_named("user_defined", &calendar));

    const moment reform = midnight(CALENDAR_GREGORIAN, 1582, 10, 15);
    CU_ASSERT_STRING_EQUAL(calendar_cf_name(CALENDAR_GREGORIAN, reform), "gregorian");
    CU_ASSERT_STRING_EQUAL(calendar_cf_name(CALENDAR_GREGORIAN, reform - 1), "proleptic_gregorian");
    CU_ASSERT_STRING_EQUAL(calendar_cf_name(CALENDAR_360_DAY, 0), "360_day");
}

static void dates_are_written_in_full_or_by_a_format(void)
{
    const enum calendar calendar = CALENDAR_NOLEAP;
    const moment when = midnight(calendar, 850, 2, 3) + (4 * 3600 + 5 * 60 + 10) * MOMENT_SECOND;
    CU_ASSERT_STRING_EQUAL(calendar_text(calendar, when).text, "0850-02-03 04:05:10");
    CU_ASSERT_STRING_EQUAL(calendar_text(calendar, when + 250000).text, "0850-02-03 04:05:10.25");
    CU_ASSERT_STRING_EQUAL(calendar_text(calendar, -1).text, "-0001-12-31 23:59:59.999999");

    char *text = NULL;
    MUST(calendar_format(test_arena, &text, "%y%mo%d_%h-%mi-%ss", calendar, when));
    CU_ASSERT_STRING_EQUAL(text, "08500203_04-05-10s");
    CU_ASSERT_EQUAL(calendar_format(test_arena, &text, "%y%n", calendar, when), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(arena_fault(test_arena)->message, "has '%n', but the codes are %y %mo");
}

const struct test TESTS[] = {
    TEST(gregorian_dates_are_those_of_the_c_library),
    TEST(every_day_follows_the_one_before),
    TEST(any_moment_has_a_date_that_gives_it_back),
    TEST(months_and_days_run_on_past_their_end),
    TEST(calendars_have_the_names_of_xios_and_of_cf),
    TEST(dates_are_written_in_full_or_by_a_format),
    {0},
};
