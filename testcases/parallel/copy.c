/* Copy plans give each target the bits of the source with its index. */
#include "support/trial.h"

static void copy_between(struct deal from, struct deal to)
{
    const int size = 1 + random_below(150);
    const struct hand source = deal_cells(test_runtime, size, from);
    const struct trial trial = trial_of_copy(source, deal_cells(test_runtime, size, to));
    struct passage passage = passage_at_random(&trial);
    passage_run_and_check(&passage);

    passage.missing = -1e20;
    MUST(ekman_exchange_set_missing(passage.exchange, passage.missing));
    passage_draw(&passage);
    passage_run_and_check(&passage);

    uint8_t *reached = NEW(uint8_t, trial.target.count);
    MUST(ekman_plan_reached(trial.plan, reached));
    for (int cell = 0; cell < trial.target.count; cell++) {
        CU_ASSERT_EQUAL(reached[cell], source.readable[trial.target.indices[cell]] &&
                                           !(trial.target.flags[cell] & EKMAN_CELL_MASKED));
    }
}

static void a_gather_brings_every_cell_to_one_rank(void)
{
    for (int round = 0; round < 6; round++) {
        copy_between(deal_at_random(), (struct deal){.group = GROUP_LAST});
    }
}

static void a_scatter_takes_every_cell_from_one_rank(void)
{
    for (int round = 0; round < 6; round++) {
        copy_between((struct deal){.group = GROUP_FIRST}, deal_at_random());
    }
}

static void any_distribution_changes_into_any_other(void)
{
    for (int round = 0; round < 30; round++) {
        harness_case("round %d", round);
        const struct deal from = deal_at_random();
        copy_between(from, deal_at_random());
    }
}

static void a_halo_is_updated_in_place(void)
{
    for (int round = 0; round < 12; round++) {
        harness_case("round %d", round);
        struct deal deal = deal_at_random();
        deal.copied = 0.5;
        const struct hand cells = deal_cells(test_runtime, 90, deal);
        const struct trial trial = trial_of_copy(cells, cells);
        struct passage passage = passage_at_random(&trial);
        passage.target = passage.source;
        passage_run_and_check(&passage);
    }
}

static void a_distribution_gives_its_indices_back_in_order(void)
{
    const struct hand hand =
        deal_cells(test_runtime, 80, (struct deal){.scattered = true, .copied = 0.3});
    int64_t *indices = NEW(int64_t, hand.count);
    MUST(ekman_distribution_indices(hand.distribution, indices));
    CU_ASSERT_EQUAL(ekman_distribution_global_size(hand.distribution), hand.size);
    CU_ASSERT_EQUAL(ekman_distribution_count(hand.distribution), hand.count);
    for (int cell = 0; cell < hand.count; cell++) {
        CU_ASSERT_EQUAL(indices[cell], hand.indices[cell]);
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
