/* The sort, against the C library's. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "support/harness.h"

struct wide_record {
    uint64_t key;
    int64_t arrival;
    int64_t payload[3];
};

static int compare_records(const void *first, const void *second)
{
    const struct wide_record *a = first;
    const struct wide_record *b = second;
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void assert_sorts(int count, uint64_t key_bits, int64_t trend)
{
    harness_case("%d records, key bits %llx", count, (unsigned long long)key_bits);
    struct wide_record *expected = NEW(struct wide_record, count);
    struct wide_record *wide = NEW(struct wide_record, count);
    struct keyed *plain = NEW(struct keyed, count);
    for (int i = 0; i < count; i++) {
        const uint64_t key = (random_bits() & key_bits) + (uint64_t)(count + trend * i);
        expected[i] = wide[i] = (struct wide_record){key, i, {1, -i, 3}};
        plain[i] = (struct keyed){key, i};
    }

    qsort(expected, (size_t)count, sizeof *expected, compare_records);
    MUST(SORT(test_arena, wide, count));
    MUST(SORT(test_arena, plain, count));
    CU_ASSERT(memcmp(wide, expected, (size_t)count * sizeof *wide) == 0);
    for (int i = 0; i < count; i++) {
        CU_ASSERT(plain[i].key == expected[i].key && plain[i].value == expected[i].arrival);
    }
}

static void records_of_any_size_are_sorted_stably(void)
{
    const int counts[] = {0, 1, 2, 3, 15, 16, 17, 33, 65, 257, 5000};
    const uint64_t key_bits[] = {0, 3, 0xfff, 0xff00ff0000, INT64_MAX / 2};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (size_t k = 0; k < COUNT_OF(key_bits); k++) {
            for (int trend = -1; trend <= 1; trend++) {
                assert_sorts(counts[i], key_bits[k], trend);
            }
        }
    }
}

static void keys_order_as_their_numbers_do(void)
{
    const double ascending[] = {-INFINITY, -DBL_MAX,        -1,      -DBL_MIN, 0, DBL_TRUE_MIN,
                                1,         1 + DBL_EPSILON, DBL_MAX, INFINITY};
    const int count = COUNT_OF(ascending);
    const int *order = random_order(40 * count);
    struct keyed *records = NEW(struct keyed, 40 * count);
    for (int i = 0; i < 40 * count; i++) {
        records[i] = (struct keyed){sort_key_of(ascending[order[i] / 40]), order[i] / 40};
    }
    MUST(SORT(test_arena, records, 40 * count));
    for (int i = 0; i < 40 * count; i++) {
        CU_ASSERT_EQUAL(records[i].value, i / 40);
    }
}

const struct test TESTS[] = {
    TEST(records_of_any_size_are_sorted_stably),
    TEST(keys_order_as_their_numbers_do),
    {0},
};
