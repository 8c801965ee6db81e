/* Running an exchange allocates nothing, and running out of memory while it is made fails cleanly.
 */
#include <stdio.h>

#include "support/famine.h"
#include "support/trial.h"

static struct hand untidy_hand(void)
{
    return deal_cells(test_runtime, 60, (struct deal){.masked = 0.1, .copied = 0.2});
}

static void assert_runs_allocate_nothing(const struct trial *trial)
{
    const long before_creating = famine_count();
    const struct passage passage = passage_at_random(trial);
    const long before_running = famine_count();
    for (int run = 0; run < 3; run++) {
        passage_draw(&passage);
        passage_run_and_check(&passage);
    }
    CU_ASSERT(before_running > before_creating); /* so the wrappers are in place */
    CU_ASSERT_EQUAL(famine_count(), before_running);
}

static void a_run_allocates_nothing(void)
{
    const struct hand source = untidy_hand();
    const struct hand target = untidy_hand();
    for (ekman_rule rule = EKMAN_RULE_SUM; rule <= EKMAN_RULE_VOTE; rule++) {
        const struct trial trial = trial_of_weights(source, target, 6, rule);
        assert_runs_allocate_nothing(&trial);
    }
    const struct trial copy = trial_of_copy(source, target);
    assert_runs_allocate_nothing(&copy);
}

struct set_up {
    struct trial trial;
    struct passage passage;
};

static ekman_status set_up_again(const struct trial *trial, ekman_exchange **exchange)
{
    const struct hand *hand = &trial->source;
    ekman_distribution *source;
    ekman_plan *plan;
    TRY(ekman_distribution_create(test_runtime, hand->size, hand->count, hand->indices, hand->flags,
                                  &source));
    TRY(ekman_plan_create(trial->weights, source, trial->target.distribution, &plan));
    return ekman_exchange_create(plan, EKMAN_DOUBLE, 2, EKMAN_LEVELS_SLOWEST, exchange);
}

static ekman_status run(void *subject, char message[FAULT_MESSAGE_SIZE])
{
    struct set_up *set_up = subject;
    const ekman_status status = set_up_again(&set_up->trial, &set_up->passage.exchange);
    (void)snprintf(message, FAULT_MESSAGE_SIZE, "%s", ekman_runtime_message(test_runtime));
    CU_ASSERT(status == EKMAN_OK || status == EKMAN_ERROR_MEMORY);
    return status;
}

static void any_allocation_may_fail_on_one_rank(void)
{
    const struct hand source = untidy_hand();
    struct set_up set_up = {.trial = trial_of_weights(source, untidy_hand(), 6, EKMAN_RULE_VOTE)};
    set_up.passage = passage_create(&set_up.trial, EKMAN_DOUBLE, 2, EKMAN_LEVELS_SLOWEST);
    famine_sweep((struct famine){.rank = test_runtime->size - 1, .run = run, .subject = &set_up});
    passage_run_and_check(&set_up.passage);
}

const struct test TESTS[] = {
    TEST(a_run_allocates_nothing),
    TEST(any_allocation_may_fail_on_one_rank),
    {0},
};
