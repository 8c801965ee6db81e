/* Weighted plans give the bits of a serial loop, however links and cells are spread. */
#include "support/random_plan.h"

enum {
    RULE_COUNT = EKMAN_RULE_VOTE + 1
};

static struct random_plan plan_between(struct decomposition_spec from, struct decomposition_spec to,
                                       ekman_rule rule)
{
    const struct local_cells source = decompose_cells(test_runtime, 40 + random_below(60), from);
    const struct local_cells target = decompose_cells(test_runtime, 40 + random_below(60), to);
    return random_plan_of_weights(source, target, 7, rule);
}

static struct random_plan any_plan(ekman_rule rule)
{
    const struct decomposition_spec from = random_decomposition();
    return plan_between(from, random_decomposition(), rule);
}

static struct random_plan untidy_plan(ekman_rule rule)
{
    const struct decomposition_spec decomposition = {.left_out = 0.1, .masked = 0.1, .copied = 0.3};
    return plan_between(decomposition, decomposition, rule);
}

static void any_distributions_give_the_serial_bits(void)
{
    for (int round = 0; round < 40; round++) {
        harness_case("round %d", round);
        const struct random_plan random_plan = any_plan((ekman_rule)(round % RULE_COUNT));
        const struct exchange_case test_case = exchange_case_at_random(&random_plan);
        exchange_case_run_and_check(&test_case);
    }
}

static void sides_may_lie_on_the_same_overlapping_or_disjoint_groups(void)
{
    for (enum rank_group from = GROUP_ALL; from < GROUP_KINDS; from++) {
        for (enum rank_group to = GROUP_ALL; to < GROUP_KINDS; to++) {
            harness_case("group %d to group %d", from, to);
            const struct random_plan random_plan =
                plan_between((struct decomposition_spec){.group = from},
                             (struct decomposition_spec){.group = to}, EKMAN_RULE_MEAN);
            const struct exchange_case test_case = exchange_case_at_random(&random_plan);
            exchange_case_run_and_check(&test_case);
        }
    }
}

static void spaces_may_be_empty_or_smaller_than_the_group(void)
{
    for (int sizes = 0; sizes < 9; sizes++) {
        harness_case("%d cells to %d", sizes / 3, sizes % 3);
        const struct local_cells source = decompose_blocks(sizes / 3, NULL);
        const struct local_cells target = decompose_blocks(sizes % 3, NULL);
        const struct random_plan random_plan =
            random_plan_of_weights(source, target, 3, EKMAN_RULE_SUM);
        const struct exchange_case test_case = exchange_case_at_random(&random_plan);
        exchange_case_run_and_check(&test_case);
    }
}

static void every_type_layout_and_number_of_levels_gives_the_serial_bits(void)
{
    const struct random_plan random_plan = untidy_plan(EKMAN_RULE_MEAN);
    for (int levels = 1; levels <= 19; levels++) {
        for (int form = 0; form < 4; form++) {
            harness_case("%d levels, type %d, layout %d", levels, form / 2, form % 2);
            struct exchange_case test_case = exchange_case_create(
                &random_plan, (ekman_type)(form / 2), levels, (ekman_layout)(form % 2));
            exchange_case_ask_for_coverage(&test_case);
            exchange_case_run_and_check(&test_case);
        }
    }
}

static void rule_and_min_coverage_may_change_between_runs(void)
{
    const double fractions[] = {-1, 0, 0.3, 0.8};
    const struct random_plan random_plan = untidy_plan(EKMAN_RULE_MEAN);
    struct exchange_case test_case =
        exchange_case_create(&random_plan, EKMAN_DOUBLE, 5, EKMAN_LEVELS_SLOWEST);
    exchange_case_ask_for_coverage(&test_case);
    for (size_t i = 0; i < COUNT_OF(fractions); i++) {
        test_case.min_coverage = fractions[i];
        if (fractions[i] >= 0) {
            MUST(ekman_exchange_set_min_coverage(test_case.exchange, fractions[i]));
        }
        for (int rule = 0; rule < RULE_COUNT; rule++) {
            harness_case("rule %d, least coverage %g", rule, fractions[i]);
            test_case.rule = (ekman_rule)rule;
            MUST(ekman_exchange_set_rule(test_case.exchange, test_case.rule));
            exchange_case_draw(&test_case);
            exchange_case_run_and_check(&test_case);
        }
    }
}

static void missing_values_are_left_out_level_by_level(void)
{
    const double markers[] = {1e20, -999, 0}; /* a float holds the first only roughly */
    for (int round = 0; round < 12; round++) {
        harness_case("round %d", round);
        const struct random_plan random_plan = any_plan((ekman_rule)(round % RULE_COUNT));
        struct exchange_case test_case = exchange_case_at_random(&random_plan);
        test_case.missing = markers[round % 3];
        MUST(ekman_exchange_set_missing(test_case.exchange, test_case.missing));
        exchange_case_ask_for_coverage(&test_case);
        exchange_case_draw(&test_case);
        exchange_case_run_and_check(&test_case);
    }
}

static void several_exchanges_may_be_under_way_in_any_order(void)
{
    enum {
        COUNT = 5
    };
    const struct random_plan random_plans[] = {untidy_plan(EKMAN_RULE_SUM),
                                               untidy_plan(EKMAN_RULE_VOTE)};
    struct exchange_case test_cases[COUNT];
    for (int i = 0; i < COUNT; i++) {
        test_cases[i] = exchange_case_at_random(&random_plans[i % 2]);
    }

    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < COUNT; i++) {
            exchange_case_draw(&test_cases[i]);
        }
        for (int i = 0; i < COUNT; i++) {
            const struct exchange_case *test_case = &test_cases[(i + test_runtime->rank) % COUNT];
            MUST(ekman_exchange_begin(test_case->exchange, test_case->source, test_case->target));
            arena_free(test_case->source); /* it is the caller's again */
        }
        for (int i = COUNT - 1; i >= 0; i--) {
            struct exchange_case *test_case = &test_cases[i];
            MUST(ekman_exchange_end(test_case->exchange));
            exchange_case_check(test_case);
            test_case->source =
                NEW(double, test_case->random_plan->source.count * test_case->levels);
        }
    }
}

/* Long rows are sorted in another way than short ones, and are taken in another order. */
static void long_rows_give_the_serial_bits(void)
{
    for (int round = 0; round < 8; round++) {
        harness_case("round %d", round);
        const struct local_cells source =
            decompose_cells(test_runtime, 200, random_decomposition());
        const struct local_cells target = decompose_cells(test_runtime, 50, random_decomposition());
        const struct random_plan random_plan =
            random_plan_of_weights(source, target, 60, EKMAN_RULE_MEAN);
        const struct exchange_case test_case = exchange_case_at_random(&random_plan);
        exchange_case_run_and_check(&test_case);
    }
}

static void threads_and_large_messages_give_the_serial_bits(void)
{
    MUST(ekman_runtime_set_threads(test_runtime, 3));
    const ekman_rule rules[] = {EKMAN_RULE_MEAN, EKMAN_RULE_VOTE};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct local_cells source =
            decompose_cells(test_runtime, 9000, (struct decomposition_spec){.masked = 0.1});
        const struct local_cells target = decompose_cells(
            test_runtime, 32000, (struct decomposition_spec){.group = GROUP_LAST, .copied = 0.1});
        const struct random_plan random_plan = random_plan_of_weights(source, target, 9, rules[i]);
        const struct exchange_case test_case =
            exchange_case_create(&random_plan, EKMAN_FLOAT, 4, EKMAN_LEVELS_SLOWEST);
        exchange_case_run_and_check(&test_case);
    }
}

static void a_target_is_reached_if_an_unmasked_source_links_to_it(void)
{
    const struct random_plan random_plan = untidy_plan(EKMAN_RULE_SUM);
    uint8_t *reached = NEW(uint8_t, random_plan.target.count);
    MUST(ekman_plan_reached(random_plan.plan, reached));
    for (int cell = 0; cell < random_plan.target.count; cell++) {
        const int64_t row = random_plan.target.indices[cell];
        bool linked = false;
        for (int i = random_plan.row_starts[row]; i < random_plan.row_starts[row + 1]; i++) {
            linked |= random_plan.source.readable[random_plan.links[i].source];
        }
        CU_ASSERT_EQUAL(reached[cell],
                        linked && !(random_plan.target.flags[cell] & EKMAN_CELL_MASKED));
    }
}

static void indices_may_exceed_32_bits(void)
{
    const int64_t stride = (int64_t)1 << 40;
    const int64_t size = stride * test_runtime->size;
    const int next_rank = (test_runtime->rank + 1) % test_runtime->size;
    const int64_t mine = stride * test_runtime->rank + 5;
    const int64_t next = stride * next_rank + 5;
    const double weight = 2;

    ekman_distribution *cells;
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    MUST(ekman_distribution_create(test_runtime, size, 1, &mine, NULL, &cells));
    MUST(ekman_weights_create(test_runtime, size, size, 1, &next, &mine, &weight, EKMAN_RULE_SUM,
                              &weights));
    MUST(ekman_plan_create(weights, cells, cells, &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));

    const double value = (double)mine;
    double result = 0;
    MUST(ekman_exchange_run(exchange, &value, &result));
    ASSERT_SAME_BITS(result, weight * (double)next);
}

/* Ordered links make blocks that are handled whole. These cross ranks, threads and index 2^32.
 */
static void links_in_order_reach_their_rows(void)
{
    enum {
        CELLS = 200000,
        SHIFT = 30001
    };
    const int64_t total = (int64_t)CELLS * test_runtime->size;
    const int64_t origin = ((int64_t)1 << 32) - CELLS / 3;
    const int64_t first = (int64_t)CELLS * test_runtime->rank;
    int64_t *indices = NEW(int64_t, CELLS);
    double *values = NEW(double, CELLS);
    int64_t *targets = NEW(int64_t, 3 * CELLS);
    int64_t *sources = NEW(int64_t, 3 * CELLS);
    double *shares = NEW(double, 3 * CELLS);
    for (int i = 0; i < 3 * CELLS; i++) {
        const int64_t cell = first + i / 3;
        const int64_t target = (cell + SHIFT) % total;
        indices[i / 3] = origin + cell;
        values[i / 3] = (double)cell;
        targets[i] = origin + target;
        sources[i] = origin + (target + 2 - i % 3) % total;
        shares[i] = 1 + i % 3;
    }

    ekman_distribution *cells;
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    const int64_t size = origin + total;
    double *results = NEW(double, CELLS);
    MUST(ekman_runtime_set_threads(test_runtime, 2));
    MUST(ekman_distribution_create(test_runtime, size, CELLS, indices, NULL, &cells));
    MUST(ekman_weights_create(test_runtime, size, size, (int64_t)3 * CELLS, sources, targets,
                              shares, EKMAN_RULE_SUM, &weights));
    MUST(ekman_plan_create(weights, cells, cells, &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));
    MUST(ekman_exchange_run(exchange, values, results));

    int wrong = 0;
    for (int64_t cell = first; cell < first + CELLS; cell++) {
        const int64_t expected = 3 * cell + 2 * ((cell + 1) % total) + (cell + 2) % total;
        wrong += results[cell - first] != (double)expected;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

const struct test TESTS[] = {
    TEST(any_distributions_give_the_serial_bits),
    TEST(sides_may_lie_on_the_same_overlapping_or_disjoint_groups),
    TEST(spaces_may_be_empty_or_smaller_than_the_group),
    TEST(every_type_layout_and_number_of_levels_gives_the_serial_bits),
    TEST(rule_and_min_coverage_may_change_between_runs),
    TEST(missing_values_are_left_out_level_by_level),
    TEST(several_exchanges_may_be_under_way_in_any_order),
    TEST(long_rows_give_the_serial_bits),
    TEST(threads_and_large_messages_give_the_serial_bits),
    TEST(a_target_is_reached_if_an_unmasked_source_links_to_it),
    TEST(indices_may_exceed_32_bits),
    TEST(links_in_order_reach_their_rows),
    {0},
};
