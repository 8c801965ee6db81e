/* Exact sums. */
#include <float.h>

#include "base/exact_sum.h"
#include "support/harness.h"

enum {
    COUNT = 2000
};

static void one_term_comes_back_as_it_was(void)
{
    const double terms[] = {0, 1, -0.1, DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, -3e-310};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        struct exact_sum sum = {0};
        exact_sum_add(&sum, terms[i]);
        ASSERT_SAME_BITS(exact_sum_value(sum), terms[i]);
    }
}

static void terms_of_any_size_cancel_exactly(void)
{
    double terms[COUNT];
    struct exact_sum sum = {0};
    exact_sum_add(&sum, -1e-300);
    for (int i = 0; i < COUNT; i++) {
        const int exponent = random_below(2090) - 1066;
        terms[i] = ldexp(random_between(-1, 1), exponent);
        exact_sum_add(&sum, terms[i]);
    }
    const int *order = random_order(COUNT);
    for (int i = 0; i < COUNT; i++) {
        exact_sum_add(&sum, -terms[order[i]]);
    }
    ASSERT_SAME_BITS(exact_sum_value(sum), -1e-300);
}

static void order_and_grouping_do_not_matter(void)
{
    int64_t terms[COUNT];
    int64_t exact = 0;
    struct exact_sum whole = {0};
    for (int i = 0; i < COUNT; i++) {
        terms[i] = (int64_t)(random_bits() >> 12) - ((int64_t)1 << 50);
        exact += terms[i];
        exact_sum_add(&whole, (double)terms[i]);
    }

    struct exact_sum parts[2] = {0};
    const int *order = random_order(COUNT);
    for (int i = 0; i < COUNT; i++) {
        exact_sum_add(&parts[random_below(2)], (double)terms[order[i]]);
    }
    exact_sum_merge(&parts[0], parts[1]);
    ASSERT_SAME_BITS(exact_sum_value(parts[0]), exact_sum_value(whole));
    ASSERT_NEAR(exact_sum_value(whole), exact, DBL_EPSILON * fabs((double)exact));
}

static void a_batch_adds_exactly_what_its_terms_do(void)
{
    static const int SPREADS[] = {1, 10, 60, 300, 2000};
    for (int random_plan = 0; random_plan < 100; random_plan++) {
        const int spread = SPREADS[random_plan % 5];
        const int lowest = random_below(2090 - spread) - 1066;
        const int count = random_below(COUNT);
        double terms[COUNT];
        struct exact_sum sum = {0};
        for (int i = 0; i < count; i++) {
            terms[i] = ldexp(random_between(random_plan % 2 - 1, 1), lowest + random_below(spread));
            exact_sum_add(&sum, -terms[i]);
        }
        exact_sum_add_batch(&sum, terms, count);
        ASSERT_SAME_BITS(exact_sum_value(sum), 0);
    }

    struct exact_sum is_invalid = {0};
    exact_sum_add_batch(&is_invalid, (double[]){1, -(double)INFINITY}, 2);
    CU_ASSERT(isnan(exact_sum_value(is_invalid)));
}

static void a_term_that_is_not_finite_makes_the_sum_nan(void)
{
    struct exact_sum is_invalid = {0};
    struct exact_sum valid = {0};
    exact_sum_add(&is_invalid, INFINITY);
    exact_sum_add(&valid, 1);
    exact_sum_merge(&valid, is_invalid);
    CU_ASSERT(isnan(exact_sum_value(valid)));
}

const struct test TESTS[] = {
    TEST(one_term_comes_back_as_it_was),
    TEST(terms_of_any_size_cancel_exactly),
    TEST(order_and_grouping_do_not_matter),
    TEST(a_batch_adds_exactly_what_its_terms_do),
    TEST(a_term_that_is_not_finite_makes_the_sum_nan),
    {0},
};
