/* Running an exchange allocates nothing, and running out of memory while it is made fails cleanly.
 */
#include <stdio.h>

#include "support/fail_malloc.h"
#include "support/random_plan.h"

static struct local_cells untidy_cells(void)
{
    return decompose_cells(test_runtime, 60,
                           (struct decomposition_spec){.masked = 0.1, .copied = 0.2});
}

static void assert_runs_allocate_nothing(const struct random_plan *random_plan)
{
    const long before_creating = fail_malloc_count();
    const struct exchange_case test_case = exchange_case_at_random(random_plan);
    const long before_running = fail_malloc_count();
    for (int run = 0; run < 3; run++) {
        exchange_case_draw(&test_case);
        exchange_case_run_and_check(&test_case);
    }
    CU_ASSERT(before_running > before_creating); /* so the wrappers are in place */
    CU_ASSERT_EQUAL(fail_malloc_count(), before_running);
}

static void a_run_allocates_nothing(void)
{
    const struct local_cells source = untidy_cells();
    const struct local_cells target = untidy_cells();
    for (ekman_rule rule = EKMAN_RULE_SUM; rule <= EKMAN_RULE_VOTE; rule++) {
        const struct random_plan random_plan = random_plan_of_weights(source, target, 6, rule);
        assert_runs_allocate_nothing(&random_plan);
    }
    const struct random_plan copy = random_plan_of_copy(source, target);
    assert_runs_allocate_nothing(&copy);
}

struct set_up {
    struct random_plan random_plan;
    struct exchange_case test_case;
};

static ekman_status set_up_again(const struct random_plan *random_plan, ekman_exchange **exchange)
{
    const struct local_cells *local = &random_plan->source;
    ekman_distribution *source;
    ekman_plan *plan;
    TRY(ekman_distribution_create(test_runtime, local->size, local->count, local->indices,
                                  local->flags, &source));
    TRY(ekman_plan_create(random_plan->weights, source, random_plan->target.distribution, &plan));
    return ekman_exchange_create(plan, EKMAN_DOUBLE, 2, EKMAN_LEVELS_SLOWEST, exchange);
}

static ekman_status run(void *subject, char message[FAULT_MESSAGE_SIZE])
{
    struct set_up *set_up = subject;
    const ekman_status status = set_up_again(&set_up->random_plan, &set_up->test_case.exchange);
    (void)snprintf(message, FAULT_MESSAGE_SIZE, "%s", ekman_runtime_message(test_runtime));
    CU_ASSERT(status == EKMAN_OK || status == EKMAN_ERROR_MEMORY);
    return status;
}

static void any_allocation_may_fail_on_one_rank(void)
{
    const struct local_cells source = untidy_cells();
    struct set_up set_up = {.random_plan =
                                random_plan_of_weights(source, untidy_cells(), 6, EKMAN_RULE_VOTE)};
    set_up.test_case =
        exchange_case_create(&set_up.random_plan, EKMAN_DOUBLE, 2, EKMAN_LEVELS_SLOWEST);
    fail_malloc_sweep(
        (struct fail_malloc_spec){.rank = test_runtime->size - 1, .run = run, .subject = &set_up});
    exchange_case_run_and_check(&set_up.test_case);
}

const struct test TESTS[] = {
    TEST(a_run_allocates_nothing),
    TEST(any_allocation_may_fail_on_one_rank),
    {0},
};
