/* Building and comparing text. */
#include <string.h>

#include "base/text.h"
#include "support/harness.h"

static void appended_text_may_have_any_length(void)
{
    char *text = NULL;
    MUST(text_append(test_arena, &text, "%dx", 360));
    MUST(text_append(test_arena, &text, "%d", 180));
    CU_ASSERT_STRING_EQUAL(text, "360x180");
    MUST(text_append(test_arena, &text, "%5000s", "end"));
    CU_ASSERT_STRING_EQUAL(text + 5004, "end");
}

static void splitting_yields_no_empty_words(void)
{
    word_list words = {0};
    MUST(text_split(test_arena, NULL, ", ", &words));
    MUST(text_split(test_arena, ",tos, so,,", ", ", &words));
    CU_ASSERT(words.count == 2 && strcmp(words.items[0], "tos") == 0 &&
              strcmp(words.items[1], "so") == 0);
}

static void a_choice_matches_whole_words_in_either_case(void)
{
    CU_ASSERT_TRUE(text_is_one_of("LAT", "latitude  lat y"));
    CU_ASSERT_TRUE(text_is_one_of("y", "latitude lat y"));
    CU_ASSERT_FALSE(text_is_one_of("lati", "latitude lat y"));
    CU_ASSERT_FALSE(text_is_one_of("", "latitude lat y"));
    CU_ASSERT_FALSE(text_is_one_of(NULL, "latitude lat y"));
}

static void a_number_is_whole_and_finite(void)
{
    double number = 0;
    CU_ASSERT_TRUE(text_to_number("-2.5e-1", &number));
    ASSERT_SAME_BITS(number, -0.25);
    const char *const others[] = {"", "1,5", "2x", "nan", "inf", "1e999"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        CU_ASSERT_FALSE(text_to_number(others[i], &number));
    }
}

static void a_hint_names_the_closest_word_if_one_is_close(void)
{
    const char *const candidates[] = {"conservative2", "conservative", "bilinear"};
    struct guess misspelt = {.word = "Conservativ"};
    struct guess unrelated = {.word = "spline"};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        text_offer(&misspelt, candidates[i]);
        text_offer(&unrelated, candidates[i]);
    }
    CU_ASSERT_STRING_EQUAL(text_hint(&misspelt), " (did you mean 'conservative'?)");
    CU_ASSERT_STRING_EQUAL(text_hint(&unrelated), "");
}

static void the_first_fault_is_kept_and_gains_its_context_once(void)
{
    struct fault fault = {0};
    fault_record(&fault, EKMAN_ERROR_FILE, "cannot read");
    fault_record(&fault, EKMAN_ERROR_INPUT, "a consequence");
    CU_ASSERT_EQUAL(fault_add_context(&fault, fault.status, "sst.nc"), EKMAN_ERROR_FILE);
    CU_ASSERT_EQUAL(fault_add_context(&fault, fault.status, "sst.nc"), EKMAN_ERROR_FILE);
    CU_ASSERT_STRING_EQUAL(fault.message, "sst.nc: cannot read");
}

static void a_number_is_scanned_up_to_what_follows_it(void)
{
    double number = 0;
    CU_ASSERT(text_scan_number("-1.d2)", "eEdD", &number) == 5 && number == -100);
    CU_ASSERT(text_scan_number("1d2h", "eE", &number) == 1 && number == 1);
    CU_ASSERT(text_scan_number("3e+x", "eE", &number) == 1 && number == 3);
    CU_ASSERT_EQUAL(text_scan_number(".e5", "eE", &number), 0);
    CU_ASSERT_EQUAL(text_scan_number("1e999", "eE", &number), 0);
}

const struct test TESTS[] = {
    TEST(a_number_is_scanned_up_to_what_follows_it),
    TEST(appended_text_may_have_any_length),
    TEST(splitting_yields_no_empty_words),
    TEST(a_choice_matches_whole_words_in_either_case),
    TEST(a_number_is_whole_and_finite),
    TEST(a_hint_names_the_closest_word_if_one_is_close),
    TEST(the_first_fault_is_kept_and_gains_its_context_once),
    {0},
};
