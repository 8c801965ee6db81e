/* Reading durations and dates, and adding the one to the other. */
#include <string.h>

#include "calendar/duration.h"
#include "support/harness.h"

static const moment HOUR = 3600 * MOMENT_SECOND;

static struct duration parsed(const char *text)
{
    struct duration duration;
    MUST(duration_parse(arena_fault(test_arena), text, &duration));
    return duration;
}

static struct span span_of(const char *text)
{
    struct span span;
    MUST(duration_span(arena_fault(test_arena), parsed(text), HOUR / 2, &span));
    return span;
}

static void durations_are_sums_of_signed_parts(void)
{
    const struct {
        const char *text;
        int64_t months;
        moment rest;
    } cases[] = {
        {"1y", 12, 0},
        {"0.5y 1mo", 7, 0},
        {" 1d 12h ", 0, 36 * HOUR},
        {"1.5d", 0, 36 * HOUR},
        {"1mo-1ts", 1, -HOUR / 2},
        {"1mo - 2 ts", 1, -HOUR},
        {"90mi", 0, HOUR * 3 / 2},
        {"0.1s", 0, 100000},
        {"3.6e3s", 0, HOUR},
        {"0ts", 0, 0},
        {"1000000000.5s", 0, 1000000000500000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harness_case("%s", cases[i].text);
        ASSERT_NEAR(span_of(cases[i].text).months, cases[i].months, 0);
        ASSERT_NEAR(span_of(cases[i].text).rest, cases[i].rest, 0);
    }
}

static void a_wrong_duration_is_quoted(void)
{
    const char *const cases[][2] = {
        {"", "'' is not a duration"},
        {"6", "'6' is not a duration"},
        {"1m", "y mo d h mi s ts"},
        {"30min", "'30min' is not a duration"},
        {"1day", "'1day' is not a duration"},
        {"1,5d", "is not a duration"},
        {"nand", "is not a duration"},
        {"1.5mo", "not a whole number of months"},
        {"1e-7s", "not a whole number of microseconds"},
        {"1e300d", "longer than 100000 years"},
        {"100001y", "longer than 100000 years"},
        {"2ts", "time steps, whose length is not known"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fault fault = {0};
        struct duration duration;
        struct span span;
        CU_ASSERT(duration_parse(&fault, cases[i][0], &duration) != EKMAN_OK ||
                  duration_span(&fault, duration, 0, &span) != EKMAN_OK);
        ASSERT_CONTAINS(fault.message, cases[i][1]);
    }
}

static void dates_may_be_cut_short_or_shifted(void)
{
    const char *const cases[][2] = {
        {"2000", "2000-01-01 00:00:00"},
        {"2000-2", "2000-02-01 00:00:00"},
        {" 2000-02-29  06 ", "2000-02-29 06:00:00"},
        {"2000-02-29T06:30:15.25", "2000-02-29 06:30:15.25"},
        {"2000-02-29_06:30:15", "2000-02-29 06:30:15"},
        {"2000-02-29T0630", "2000-02-29 06:30:00"},
        {"2000-02-29 063015.5", "2000-02-29 06:30:15.5"},
        {"2000-02-29 06:30.5", "write it as"},
        {"2000-02-29 06::30", "write it as"},
        {"2000-02-29 06:30:15.1234567", "write it as"},
        {"31.01.2000", "write it as"},
        {"-0044-03-15", "-0044-03-15 00:00:00"},
        {"2012-02-28 15:00:00 + 1d", "2012-02-29 15:00:00"},
        {"2012-01-01+1mo-1ts", "2012-01-31 23:00:00"},
        {"2012-03-01 - 1d 12h", "2012-02-28 12:00:00"},
        {"2001-02-29", "is not a date in the gregorian calendar"},
        {"2001-13-01", "is not a date in any calendar"},
        {"2001-01-01 24:00:00", "is not a date in any calendar"},
        {"01/02/2001", "write it as 2000-01-31 06:00:00"},
        {"20010101", "write it as"},
        {"2001-01-01 00:00:00 +01:00", "write it as"},
        {"99999-01-01 + 5y", "more than 100000 years"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fault fault = {0};
        moment when;
        if (duration_date(&fault, cases[i][0], CALENDAR_GREGORIAN, HOUR, &when) == EKMAN_OK) {
            CU_ASSERT_STRING_EQUAL(calendar_text(CALENDAR_GREGORIAN, when).text, cases[i][1]);
        } else {
            ASSERT_CONTAINS(fault.message, cases[i][1]);
        }
    }
}

static void a_written_date_reads_back(void)
{
    for (int random_plan = 0; random_plan < 5000; random_plan++) {
        const enum calendar calendar = (enum calendar)random_below(CALENDAR_360_DAY + 1);
        const moment when = (moment)random_between(-3e18, 3e18) + random_below(1000);
        moment back;
        MUST(duration_date(arena_fault(test_arena), calendar_text(calendar, when).text, calendar, 0,
                           &back));
        CU_ASSERT_EQUAL(back, when);
    }
}

static void months_are_added_before_the_rest(void)
{
    const enum calendar calendar = CALENDAR_GREGORIAN;
    const moment start = calendar_moment(calendar, (struct date){2000, 1, .day = 31});
    const struct {
        const char *span;
        int64_t times;
        const char *date;
    } cases[] = {
        {"1mo", 1, "2000-03-02 00:00:00"},   {"1mo", 2, "2000-03-31 00:00:00"},
        {"1mo", -13, "1998-12-31 00:00:00"}, {"1y1d", 2, "2002-02-02 00:00:00"},
        {"1ts", 48, "2000-02-01 00:00:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const moment when = span_after(calendar, start, span_of(cases[i].span), cases[i].times);
        ASSERT_CONTAINS(calendar_text(calendar, when).text, cases[i].date);
    }

    CU_ASSERT_EQUAL(span_after(calendar, start, span_of("1y1d"), INT64_MAX), MOMENT_MAX);
    CU_ASSERT_EQUAL(span_after(calendar, start, span_of("1y1d"), INT64_MIN), -MOMENT_MAX);
}

static void durations_keep_their_units_when_written(void)
{
    CU_ASSERT_STRING_EQUAL(duration_text(parsed("12h 1d -1ts")).text, "1d12h-1ts");
    CU_ASSERT_STRING_EQUAL(duration_cf_text(parsed("1y2mo1.5d")).text, "1 yr 2 month 1.5 d");
    const struct duration steps = duration_without_steps(parsed("1h3ts"), parsed("30mi"));
    CU_ASSERT_STRING_EQUAL(duration_cf_text(steps).text, "1 h 90 min");
    CU_ASSERT_STRING_EQUAL(duration_text(parsed("0d")).text, "0s");
}

static void any_text_is_read_or_rejected(void)
{
    const char *const pieces[] = {"1", "99999", "0", "-",  "+",  " ", ":",  ".",    "e",    "e308",
                                  "y", "mo",    "d", "mi", "ts", "s", "\n", "\xFF", "2000-"};
    int read = 0;
    for (int random_plan = 0; random_plan < 50000; random_plan++) {
        char text[64];
        char *end = text;
        for (int count = 1 + random_below(8); count > 0; count--) {
            end = stpcpy(end, pieces[random_below(COUNT_OF(pieces))]);
        }

        struct fault fault = {0};
        struct duration duration;
        struct span span;
        moment when;
        if (duration_parse(&fault, text, &duration) == EKMAN_OK &&
            duration_span(&fault, duration, HOUR, &span) == EKMAN_OK) {
            const struct span again = span_of(duration_text(duration).text);
            CU_ASSERT_EQUAL(again.months, span.months);
            read++;
        }
        if (duration_date(&fault, text, CALENDAR_JULIAN, HOUR, &when) == EKMAN_OK) {
            CU_ASSERT(calendar_has(CALENDAR_JULIAN, calendar_date(CALENDAR_JULIAN, when)));
        }
    }
    CU_ASSERT(read > 100);
}

const struct test TESTS[] = {
    TEST(durations_are_sums_of_signed_parts), TEST(a_wrong_duration_is_quoted),
    TEST(dates_may_be_cut_short_or_shifted),  TEST(a_written_date_reads_back),
    TEST(months_are_added_before_the_rest),   TEST(durations_keep_their_units_when_written),
    TEST(any_text_is_read_or_rejected),       {0},
};
