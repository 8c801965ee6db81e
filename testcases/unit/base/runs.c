/* Runs of indices, against plain arrays. */
#include "base/runs.h"
#include "support/harness.h"

enum {
    SIZE = 300
};

static run_list random_table(int run_count, bool *members)
{
    run_list set = {0};
    for (int i = 0; i < run_count; i++) {
        const int count = 1 + random_below(9);
        const int first = random_below(SIZE - count);
        MUST(runs_include(test_arena, &set, first, count));
        for (int k = 0; k < count; k++) {
            members[first + k] = true;
        }
    }
    MUST(runs_merge(test_arena, &set));
    return set;
}

static void a_table_holds_just_what_was_included(void)
{
    for (int run_count = 0; run_count < 100; run_count += 3) {
        bool members[SIZE] = {0};
        const run_list table = random_table(run_count, members);
        for (size_t i = 1; i < table.count; i++) {
            CU_ASSERT(run_end(table.items[i - 1]) < table.items[i].first);
        }

        const int *order = random_order(SIZE);
        size_t hint = 0;
        for (int i = 0; i < SIZE; i++) {
            CU_ASSERT_EQUAL(runs_find(&table, order[i], &hint) != NULL, members[order[i]]);
        }
    }
}

static void a_walk_visits_each_member_of_a_range_once(void)
{
    bool members[SIZE] = {0};
    const run_list table = random_table(40, members);
    for (int round = 0; round < 200; round++) {
        const int first = random_below(SIZE);
        const struct run range = {first, 1 + random_below(SIZE - first), 0};
        int visits[SIZE] = {0};
        for (struct run_walk walk = runs_walk(&table, range); runs_step(&walk);) {
            size_t hint = 0;
            const struct run *whole = runs_find(&table, walk.part.first, &hint);
            CU_ASSERT(whole != NULL && whole->first + walk.skipped == walk.part.first);
            for (int k = 0; k < walk.part.count; k++) {
                visits[walk.part.first + k]++;
            }
        }
        for (int i = 0; i < SIZE; i++) {
            CU_ASSERT_EQUAL(visits[i], members[i] && i >= first && i < run_end(range));
        }
    }
}

static void runs_join_only_if_index_and_position_both_continue(void)
{
    const struct run given[] = {{10, 2, 0}, {12, 3, 2}, {15, 1, 9}, {20, 1, 10}};
    run_list runs = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        MUST(runs_append(test_arena, &runs, given[i]));
    }
    size_t hint = 0;
    CU_ASSERT_EQUAL(runs.count, 3);
    CU_ASSERT_EQUAL(runs_position(&runs, 14, &hint), 4);
    CU_ASSERT_EQUAL(runs_position(&runs, 15, &hint), 9);
    CU_ASSERT_EQUAL(runs_position(&runs, 16, &hint), -1);
    CU_ASSERT_EQUAL(runs_position(&runs, 20, &hint), 10);
}

static void a_set_may_be_longer_than_one_run_can_count(void)
{
    const int32_t length = 1500000000;
    run_list set = {0};
    for (int64_t i = 0; i < 3; i++) {
        MUST(runs_include(test_arena, &set, i * (length - 5), length));
    }
    MUST(runs_merge(test_arena, &set));

    int64_t end = 0;
    for (size_t i = 0; i < set.count; i++) {
        CU_ASSERT(set.items[i].first == end && set.items[i].count > 0);
        end = run_end(set.items[i]);
    }
    CU_ASSERT_EQUAL(end, 3 * (int64_t)length - 10);
}

const struct test TESTS[] = {
    TEST(a_table_holds_just_what_was_included),
    TEST(a_walk_visits_each_member_of_a_range_once),
    TEST(runs_join_only_if_index_and_position_both_continue),
    TEST(a_set_may_be_longer_than_one_run_can_count),
    {0},
};
