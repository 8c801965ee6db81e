/* Reductions, gathers and sparse exchanges, against what each rank can work out alone. */
#include "comm/collective.h"
#include "base/numbers.h"
#include "comm/sample_sort.h"
#include "comm/sparse_exchange.h"
#include "support/harness.h"

static void a_global_sum_has_the_bits_of_the_serial_one(void)
{
    struct exact_sum serial = {0};
    struct exact_sum shared = {0};
    for (int i = 0; i < 500; i++) {
        const int exponent = random_below(120);
        const double term = ldexp(random_between(-1, 1), exponent);
        exact_sum_add(&serial, term);
        if (random_below(test_runtime->size) == test_runtime->rank) {
            exact_sum_add(&shared, term);
        }
    }
    MUST(collective_sum(test_runtime, &shared, 1));
    ASSERT_SAME_BITS(exact_sum_value(shared), exact_sum_value(serial));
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

static void a_sparse_exchange_orders_items_by_sender_and_then_as_added(void)
{
    enum {
        MAX_LETTERS = 6
    };
    for (int round = 0; round < 50; round++) {
        struct send_lists outgoing;
        MUST(sparse_exchange_open(test_runtime, sizeof(uint64_t), &outgoing));
        uint64_t *expected = NEW(uint64_t, MAX_LETTERS * test_runtime->size);
        size_t count = 0;
        for (int sender = 0; sender < test_runtime->size; sender++) {
            for (int left = random_below(MAX_LETTERS + 1); left > 0; left--) {
                const int receiver = random_below(test_runtime->size);
                const uint64_t letter = random_bits();
                if (sender == test_runtime->rank) {
                    MUST(sparse_exchange_post(&outgoing, receiver, &letter));
                }
                if (receiver == test_runtime->rank) {
                    expected[count++] = letter;
                }
            }
        }

        struct received incoming;
        MUST(sparse_exchange_deliver(&outgoing, test_arena, &incoming));
        CU_ASSERT_EQUAL(incoming.count, count);
        for (size_t i = 0; i < MIN(count, incoming.count); i++) {
            CU_ASSERT_EQUAL(((const uint64_t *)incoming.items)[i], expected[i]);
        }
    }
}

/* From nothing to several times what a hop carries. */
static size_t send_list_length(int sender, int receiver, int round)
{
    return (size_t)((sender * 131 + receiver * 71 + round * 37) % 300);
}

/* On 7 ranks this goes in hops. The items have an odd size, so that messages need padding. */
static void short_and_long_lists_from_all_to_all_arrive_whole(void)
{
    enum {
        ITEM_SIZE = 5
    };
    const int me = test_runtime->rank;
    for (int round = 0; round < 6; round++) {
        struct send_lists outgoing;
        MUST(sparse_exchange_open(test_runtime, ITEM_SIZE, &outgoing));
        for (int receiver = 0; receiver < test_runtime->size; receiver++) {
            const size_t length = send_list_length(me, receiver, round);
            uint8_t *bytes = sparse_exchange_append(&outgoing, receiver, length);
            for (size_t i = 0; i < ITEM_SIZE * length; i++) {
                bytes[i] = (uint8_t)((int)i + 16 * me + receiver);
            }
        }

        struct received incoming;
        MUST(sparse_exchange_deliver(&outgoing, test_arena, &incoming));
        const uint8_t *bytes = incoming.items;
        size_t at = 0;
        for (int sender = 0; sender < test_runtime->size; sender++) {
            for (size_t i = 0; i < ITEM_SIZE * send_list_length(sender, me, round); i++, at++) {
                CU_ASSERT(at < ITEM_SIZE * incoming.count &&
                          bytes[at] == (uint8_t)((int)i + 16 * sender + me));
            }
        }
        CU_ASSERT_EQUAL(ITEM_SIZE * incoming.count, at);
    }
}

/* The keys are the squares, and the first rank has none unless it is alone. */
static void a_sample_sort_gives_each_rank_an_even_part(void)
{
    const int size = test_runtime->size;
    for (int total = 0; total < 200; total = 3 * total + 1) {
        uint64_t *mine = NEW(uint64_t, total);
        size_t count = 0;
        for (int i = total - 1; i >= 0; i--) {
            if (size - 1 - random_below(MAX(size - 1, 1)) == test_runtime->rank) {
                mine[count++] = (uint64_t)i * (uint64_t)i;
            }
        }

        struct splitters split;
        MUST(sample_sort_create(test_runtime, test_arena, mine, count, &split));
        CU_ASSERT_EQUAL(split.count, total > 0 ? size : 0);
        for (int rank = 0; rank < size; rank++) {
            for (int i = rank * total / size; i < (rank + 1) * total / size; i++) {
                CU_ASSERT_EQUAL(sample_sort_rank(&split, (uint64_t)i * (uint64_t)i), rank);
            }
        }
    }
}

const struct test TESTS[] = {
    TEST(a_global_sum_has_the_bits_of_the_serial_one),
    TEST(gathered_items_lie_in_rank_order),
    TEST(a_sparse_exchange_orders_items_by_sender_and_then_as_added),
    TEST(short_and_long_lists_from_all_to_all_arrive_whole),
    TEST(a_sample_sort_gives_each_rank_an_even_part),
    {0},
};
