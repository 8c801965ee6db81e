/* Copy plans give each target the bits of the source with its index. */
#include "support/random_plan.h"

static void copy_between(struct decomposition_spec from, struct decomposition_spec to)
{
    const int size = 1 + random_below(150);
    const struct local_cells source = decompose_cells(test_runtime, size, from);
    const struct random_plan random_plan =
        random_plan_of_copy(source, decompose_cells(test_runtime, size, to));
    struct exchange_case test_case = exchange_case_at_random(&random_plan);
    exchange_case_run_and_check(&test_case);

    test_case.missing = -1e20;
    MUST(ekman_exchange_set_missing(test_case.exchange, test_case.missing));
    exchange_case_draw(&test_case);
    exchange_case_run_and_check(&test_case);

    uint8_t *reached = NEW(uint8_t, random_plan.target.count);
    MUST(ekman_plan_reached(random_plan.plan, reached));
    for (int cell = 0; cell < random_plan.target.count; cell++) {
        CU_ASSERT_EQUAL(reached[cell], source.readable[random_plan.target.indices[cell]] &&
                                           !(random_plan.target.flags[cell] & EKMAN_CELL_MASKED));
    }
}

static void a_gather_brings_every_cell_to_one_rank(void)
{
    for (int round = 0; round < 6; round++) {
        copy_between(random_decomposition(), (struct decomposition_spec){.group = GROUP_LAST});
    }
}

static void a_scatter_takes_every_cell_from_one_rank(void)
{
    for (int round = 0; round < 6; round++) {
        copy_between((struct decomposition_spec){.group = GROUP_FIRST}, random_decomposition());
    }
}

static void any_distribution_changes_into_any_other(void)
{
    for (int round = 0; round < 30; round++) {
        harness_case("round %d", round);
        const struct decomposition_spec from = random_decomposition();
        copy_between(from, random_decomposition());
    }
}

static void a_halo_is_updated_in_place(void)
{
    for (int round = 0; round < 12; round++) {
        harness_case("round %d", round);
        struct decomposition_spec decomposition = random_decomposition();
        decomposition.copied = 0.5;
        const struct local_cells cells = decompose_cells(test_runtime, 90, decomposition);
        const struct random_plan random_plan = random_plan_of_copy(cells, cells);
        struct exchange_case test_case = exchange_case_at_random(&random_plan);
        test_case.target = test_case.source;
        exchange_case_run_and_check(&test_case);
    }
}

static void a_distribution_gives_its_indices_back_in_order(void)
{
    const struct local_cells local = decompose_cells(
        test_runtime, 80, (struct decomposition_spec){.scattered = true, .copied = 0.3});
    int64_t *indices = NEW(int64_t, local.count);
    MUST(ekman_distribution_indices(local.distribution, indices));
    CU_ASSERT_EQUAL(ekman_distribution_global_size(local.distribution), local.size);
    CU_ASSERT_EQUAL(ekman_distribution_count(local.distribution), local.count);
    for (int cell = 0; cell < local.count; cell++) {
        CU_ASSERT_EQUAL(indices[cell], local.indices[cell]);
    }
}

const struct test TESTS[] = {
    TEST(a_gather_brings_every_cell_to_one_rank),
    TEST(a_scatter_takes_every_cell_from_one_rank),
    TEST(any_distribution_changes_into_any_other),
    TEST(a_halo_is_updated_in_place),
    TEST(a_distribution_gives_its_indices_back_in_order),
    {0},
};
