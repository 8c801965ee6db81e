/* A failure reaches every rank with one message, and leaves the runtime usable. */
#include <stdio.h>

#include "support/random_plan.h"

enum {
    SIZE = 30
};

static bool is_last_rank(void)
{
    return test_runtime->rank == test_runtime->size - 1;
}

static struct random_plan plain_plan(void)
{
    const struct local_cells source =
        decompose_cells(test_runtime, SIZE, (struct decomposition_spec){.scattered = true});
    return random_plan_of_weights(source, decompose_blocks(SIZE, NULL), 5, EKMAN_RULE_MEAN);
}

static void assert_all_rejected(ekman_status status, const char *reason)
{
    char first_message[FAULT_MESSAGE_SIZE];
    (void)snprintf(first_message, sizeof first_message, "%s", ekman_runtime_message(test_runtime));
    MPI_Bcast(first_message, sizeof first_message, MPI_CHAR, 0, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(status, EKMAN_ERROR_ARGUMENT);
    CU_ASSERT_STRING_EQUAL(ekman_runtime_message(test_runtime), first_message);
    ASSERT_CONTAINS(first_message, reason);

    const struct random_plan random_plan = plain_plan();
    const struct exchange_case test_case = exchange_case_at_random(&random_plan);
    exchange_case_run_and_check(&test_case);
}

static ekman_status make_a_collective_call(void)
{
    ekman_distribution *empty;
    return ekman_distribution_create_block(test_runtime, SIZE, 0, 0, NULL, &empty);
}

static void two_owners_of_an_index_are_rejected(void)
{
    const int64_t indices[] = {17, 17};
    ekman_distribution *made;
    const int on_one_rank = is_last_rank() ? 2 : 0;
    assert_all_rejected(
        ekman_distribution_create(test_runtime, SIZE, on_one_rank, indices, NULL, &made),
        "index 17 has two owners");
    CU_ASSERT_PTR_NULL(made);

    const int on_two_ranks = (test_runtime->rank == 0) + is_last_rank();
    assert_all_rejected(
        ekman_distribution_create(test_runtime, SIZE, on_two_ranks, indices, NULL, &made),
        "index 17 has two owners");
}

static void an_index_out_of_range_on_one_rank_is_rejected(void)
{
    const int64_t wrong[] = {-1, SIZE, INT64_MAX, INT64_MIN};
    const int64_t right = 0;
    const double weight = 1;
    const int count = is_last_rank();
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ekman_distribution *cells;
        ekman_weights *weights;
        assert_all_rejected(
            ekman_distribution_create(test_runtime, SIZE, count, &wrong[i], NULL, &cells),
            "is not among the 30");
        assert_all_rejected(
            ekman_distribution_create_block(test_runtime, SIZE, wrong[i], count, NULL, &cells),
            "is not among the 30");
        assert_all_rejected(ekman_weights_create(test_runtime, SIZE, SIZE, count, &wrong[i], &right,
                                                 &weight, EKMAN_RULE_SUM, &weights),
                            "out of range");
        assert_all_rejected(ekman_weights_create(test_runtime, SIZE, SIZE, count, &right, &wrong[i],
                                                 &weight, EKMAN_RULE_SUM, &weights),
                            "out of range");
    }
}

static void ranks_that_disagree_are_rejected(void)
{
    if (test_runtime->size == 1) {
        return; /* a disagreement needs two ranks */
    }
    const int odd = is_last_rank();
    const struct random_plan random_plan = plain_plan();
    ekman_distribution *cells;
    ekman_weights *weights;
    ekman_exchange *exchange;
    assert_all_rejected(
        ekman_distribution_create_block(test_runtime, SIZE + odd, 0, 0, NULL, &cells),
        "disagree about the global size");
    assert_all_rejected(ekman_weights_create(test_runtime, SIZE, SIZE, 0, NULL, NULL, NULL,
                                             (ekman_rule)odd, &weights),
                        "disagree about the rule");
    assert_all_rejected(ekman_exchange_create(random_plan.plan, EKMAN_FLOAT, 1 + odd,
                                              EKMAN_LEVELS_SLOWEST, &exchange),
                        "disagree about the type, levels or layout");
    assert_all_rejected(
        ekman_exchange_create(random_plan.plan, (ekman_type)odd, 1, (ekman_layout)!odd, &exchange),
        "disagree about the type, levels or layout");
}

static void a_bad_argument_on_one_rank_fails_on_all(void)
{
    const bool bad = is_last_rank();
    const struct random_plan random_plan = plain_plan();
    const ekman_distribution *source = random_plan.source.distribution;
    const ekman_distribution *larger = decompose_blocks(SIZE + 1, NULL).distribution;
    const int64_t index = 0;
    const uint8_t flag = 4;
    const double weight = NAN;
    ekman_distribution *cells;
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;

    assert_all_rejected(ekman_distribution_create(test_runtime, SIZE, bad, NULL, NULL, &cells),
                        "'indices' is null");
    assert_all_rejected(ekman_distribution_create(test_runtime, SIZE, -bad, NULL, NULL, &cells),
                        "negative");
    assert_all_rejected(ekman_distribution_create(test_runtime, SIZE, bad, &index, &flag, &cells),
                        "cell flags");
    assert_all_rejected(ekman_weights_create(test_runtime, SIZE, SIZE, bad, &index, &index, &weight,
                                             EKMAN_RULE_SUM, &weights),
                        "not finite");
    assert_all_rejected(ekman_plan_create(random_plan.weights, source, bad ? NULL : source, &plan),
                        "'target' is null");
    assert_all_rejected(ekman_plan_create(random_plan.weights, source, source, bad ? NULL : &plan),
                        "is null");
    assert_all_rejected(
        ekman_plan_create(random_plan.weights, source, bad ? larger : source, &plan), "30 and 31");
    assert_all_rejected(ekman_plan_create_copy(source, bad ? larger : source, &plan), "30 and 31");
    CU_ASSERT_PTR_NULL(plan);
    assert_all_rejected(
        ekman_exchange_create(random_plan.plan, EKMAN_FLOAT, !bad, EKMAN_LEVELS_SLOWEST, &exchange),
        "levels, not 0");
    CU_ASSERT_PTR_NULL(exchange);
}

static void a_local_error_is_kept_until_the_next_collective_call(void)
{
    const struct random_plan random_plan = plain_plan();
    const struct exchange_case test_case = exchange_case_at_random(&random_plan);
    if (is_last_rank()) {
        CU_ASSERT_EQUAL(ekman_exchange_set_min_coverage(test_case.exchange, 2),
                        EKMAN_ERROR_ARGUMENT);
    }
    exchange_case_run_and_check(&test_case);
    assert_all_rejected(make_a_collective_call(), "from 0 to 1, not 2");
}

static void a_rank_without_its_array_leaves_no_peer_waiting(void)
{
    const struct random_plan random_plan = plain_plan();
    const struct exchange_case test_case = exchange_case_at_random(&random_plan);
    const ekman_status status = ekman_exchange_run(
        test_case.exchange, is_last_rank() ? NULL : test_case.source, test_case.target);
    CU_ASSERT_EQUAL(status, is_last_rank() ? EKMAN_ERROR_ARGUMENT : EKMAN_OK);
    assert_all_rejected(make_a_collective_call(), "no array");
    exchange_case_run_and_check(&test_case);
}

static void calls_out_of_order_are_rejected(void)
{
    const struct random_plan random_plan = plain_plan();
    const struct exchange_case test_case = exchange_case_at_random(&random_plan);
    CU_ASSERT_EQUAL(ekman_exchange_end(test_case.exchange), EKMAN_ERROR_ARGUMENT);
    assert_all_rejected(make_a_collective_call(), "without having begun");

    MUST(ekman_exchange_begin(test_case.exchange, test_case.source, test_case.target));
    CU_ASSERT_EQUAL(ekman_exchange_begin(test_case.exchange, test_case.source, test_case.target),
                    EKMAN_ERROR_ARGUMENT);
    CU_ASSERT_EQUAL(ekman_exchange_set_missing(test_case.exchange, 0), EKMAN_ERROR_ARGUMENT);
    MUST(ekman_exchange_end(test_case.exchange));
    exchange_case_check(&test_case);
    assert_all_rejected(make_a_collective_call(), "begun twice");
}

static void handles_may_be_destroyed_in_any_order(void)
{
    for (int round = 0; round < 20; round++) {
        struct random_plan random_plan = plain_plan();
        struct exchange_case test_case = exchange_case_at_random(&random_plan);
        const int *order = random_order(5);
        for (int i = 0; i < 5; i++) {
            if (test_case.exchange != NULL) {
                exchange_case_draw(&test_case);
                exchange_case_run_and_check(&test_case);
            }
            ekman_distribution_destroy(order[i] == 0 ? &random_plan.source.distribution : NULL);
            ekman_distribution_destroy(order[i] == 1 ? &random_plan.target.distribution : NULL);
            ekman_weights_destroy(order[i] == 2 ? &random_plan.weights : NULL);
            ekman_plan_destroy(order[i] == 3 ? &random_plan.plan : NULL);
            ekman_exchange_destroy(order[i] == 4 ? &test_case.exchange : NULL);
        }
        CU_ASSERT(random_plan.source.distribution == NULL && random_plan.weights == NULL &&
                  random_plan.plan == NULL && test_case.exchange == NULL);
    }
}

static void an_exchange_may_be_destroyed_under_way(void)
{
    const struct random_plan random_plan = plain_plan();
    struct exchange_case abandoned = exchange_case_at_random(&random_plan);
    MUST(ekman_exchange_begin(abandoned.exchange, abandoned.source, abandoned.target));
    ekman_exchange_destroy(&abandoned.exchange);

    const struct exchange_case test_case = exchange_case_at_random(&random_plan);
    exchange_case_run_and_check(&test_case);
}

const struct test TESTS[] = {
    TEST(two_owners_of_an_index_are_rejected),
    TEST(an_index_out_of_range_on_one_rank_is_rejected),
    TEST(ranks_that_disagree_are_rejected),
    TEST(a_bad_argument_on_one_rank_fails_on_all),
    TEST(a_local_error_is_kept_until_the_next_collective_call),
    TEST(a_rank_without_its_array_leaves_no_peer_waiting),
    TEST(calls_out_of_order_are_rejected),
    TEST(handles_may_be_destroyed_in_any_order),
    TEST(an_exchange_may_be_destroyed_under_way),
    {0},
};
