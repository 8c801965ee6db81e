/* Reductions, gathers and mail, against what each rank can work out alone. */
#include "comm/collective.h"
#include "comm/mail.h"
#include "support/harness.h"

static void a_global_sum_has_the_bits_of_the_serial_one(void)
{
    struct sum serial = {0};
    struct sum shared = {0};
    for (int i = 0; i < 500; i++) {
        const int exponent = random_below(120);
        const double term = ldexp(random_between(-1, 1), exponent);
        sum_add(&serial, term);
        if (random_below(test_runtime->size) == test_runtime->rank) {
            sum_add(&shared, term);
        }
    }
    MUST(collective_sum(test_runtime, &shared, 1));
    ASSERT_SAME_BITS(sum_value(shared), sum_value(serial));
}

static void gathered_items_lie_in_rank_order(void)
{
    /* Rank r gives r items, numbered on from those of the ranks below. */
    const int rank = test_runtime->rank;
    int64_t below = rank;
    MUST(collective_add_below(test_runtime, &below));
    CU_ASSERT_EQUAL(below, rank * (rank - 1) / 2);
    int64_t *mine = NEW(int64_t, rank);
    for (int i = 0; i < rank; i++) {
        mine[i] = below + i;
    }

    struct gathered all;
    MUST(collective_gather(test_runtime, test_arena, mine, (size_t)rank, sizeof *mine, &all));
    for (int other = 0; other <= test_runtime->size; other++) {
        CU_ASSERT_EQUAL(all.starts[other], other * (other - 1) / 2);
    }
    for (int i = 0; i < all.starts[test_runtime->size]; i++) {
        CU_ASSERT_EQUAL(((const int64_t *)all.items)[i], i);
    }
}

static void mail_arrives_in_order_of_sender_and_then_of_posting(void)
{
    enum {
        MOST_LETTERS = 6
    };
    for (int round = 0; round < 50; round++) {
        struct outbox outbox;
        MUST(mail_open(test_runtime, sizeof(uint64_t), &outbox));
        uint64_t *expected = NEW(uint64_t, MOST_LETTERS * test_runtime->size);
        size_t count = 0;
        for (int sender = 0; sender < test_runtime->size; sender++) {
            for (int left = random_below(MOST_LETTERS + 1); left > 0; left--) {
                const int receiver = random_below(test_runtime->size);
                const uint64_t letter = random_bits();
                if (sender == test_runtime->rank) {
                    MUST(mail_post(&outbox, receiver, &letter));
                }
                if (receiver == test_runtime->rank) {
                    expected[count++] = letter;
                }
            }
        }

        struct inbox inbox;
        MUST(mail_deliver(&outbox, test_arena, &inbox));
        CU_ASSERT_EQUAL(inbox.count, count);
        for (size_t i = 0; i < MIN(count, inbox.count); i++) {
            CU_ASSERT_EQUAL(((const uint64_t *)inbox.items)[i], expected[i]);
        }
    }
}

const struct test TESTS[] = {
    TEST(a_global_sum_has_the_bits_of_the_serial_one),
    TEST(gathered_items_lie_in_rank_order),
    TEST(mail_arrives_in_order_of_sender_and_then_of_posting),
    {0},
};
