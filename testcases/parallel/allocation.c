/* Running an exchange allocates nothing, and running out of memory fails cleanly. The linker sends
 * the library's allocations, but not those of MPI, through the wrappers here. */
#include <stdatomic.h>

#include "support/trial.h"

static atomic_long allocation_count;
static long failing_allocation = -1;

static bool may_allocate(void)
{
    return allocation_count++ != failing_allocation;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    return may_allocate() ? __real_realloc(block, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static struct hand untidy_hand(void)
{
    return deal_cells(test_runtime, 60, (struct deal){.masked = 0.1, .copied = 0.2});
}

static void assert_runs_allocate_nothing(const struct trial *trial)
{
    const long before_creating = allocation_count;
    const struct passage passage = passage_at_random(trial);
    const long before_running = allocation_count;
    for (int run = 0; run < 3; run++) {
        passage_draw(&passage);
        passage_run_and_check(&passage);
    }
    CU_ASSERT(before_running > before_creating); /* so the wrappers are in place */
    CU_ASSERT_EQUAL(allocation_count, before_running);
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

static void any_allocation_may_fail_on_one_rank(void)
{
    const struct hand source = untidy_hand();
    const struct trial trial = trial_of_weights(source, untidy_hand(), 6, EKMAN_RULE_VOTE);
    struct passage passage = passage_create(&trial, EKMAN_DOUBLE, 2, EKMAN_LEVELS_SLOWEST);

    long spared = 0;
    for (ekman_status status = EKMAN_ERROR_MEMORY; status != EKMAN_OK; spared++) {
        const bool fails_here = test_runtime->rank == test_runtime->size - 1;
        failing_allocation = fails_here ? allocation_count + spared : -1;
        status = set_up_again(&trial, &passage.exchange);
        CU_ASSERT(status == EKMAN_OK || status == EKMAN_ERROR_MEMORY);
        CU_ASSERT(status != EKMAN_OK || allocation_count <= failing_allocation || !fails_here);
        failing_allocation = -1;
    }
    CU_ASSERT(spared > 20);
    passage_run_and_check(&passage);
}

const struct test TESTS[] = {
    TEST(a_run_allocates_nothing),
    TEST(any_allocation_may_fail_on_one_rank),
    {0},
};
