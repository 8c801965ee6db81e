/* Arenas: what is released, when, and in what order. */
#include <string.h>

#include "support/harness.h"

static char released[8];

static void note_release(void *name)
{
    strncat(released, name, sizeof released - strlen(released) - 1);
}

static struct arena *named_arena(struct arena *owner, char *name)
{
    struct arena *arena;
    MUST(arena_create(owner, &arena));
    MUST(arena_defer(arena, note_release, name));
    released[0] = '\0';
    return arena;
}

static void the_newest_is_released_first(void)
{
    struct arena *outer = named_arena(test_arena, "a");
    named_arena(named_arena(outer, "b"), "c");
    MUST(arena_defer(outer, note_release, "d"));
    arena_destroy(outer);
    CU_ASSERT_STRING_EQUAL(released, "dcba");
}

static void a_kept_arena_lasts_as_long_as_the_arena_that_keeps_it(void)
{
    struct arena *kept = named_arena(test_arena, "a");
    struct arena *keeper = named_arena(test_arena, "b");
    MUST(arena_keep(keeper, kept));
    arena_destroy(kept);
    CU_ASSERT_STRING_EQUAL(released, "");
    arena_destroy(keeper);
    CU_ASSERT_STRING_EQUAL(released, "ab");
}

static void an_adopted_arena_outlives_its_first_owner(void)
{
    struct arena *first = named_arena(test_arena, "a");
    struct arena *second = named_arena(test_arena, "b");
    arena_adopt(second, named_arena(first, "c"));
    arena_destroy(first);
    CU_ASSERT_STRING_EQUAL(released, "a");
    arena_clear(second);
    CU_ASSERT_STRING_EQUAL(released, "acb");
}

static void lists_keep_their_items_as_they_grow_on_many_threads(void)
{
    enum {
        LISTS = 4,
        LENGTH = 5000
    };
    LIST(int) lists[LISTS] = {0};
#pragma omp parallel for num_threads(LISTS)
    for (int k = 0; k < LISTS; k++) {
        for (int i = 0; i < LENGTH; i++) {
            MUST(LIST_ADD(test_arena, lists[k], i + k));
            arena_free(arena_allocate(test_arena, 1, 1));
        }
    }
    for (int k = 0; k < LISTS; k++) {
        CU_ASSERT_EQUAL(lists[k].count, LENGTH);
        for (size_t i = 0; i < lists[k].count; i++) {
            CU_ASSERT_EQUAL(lists[k].items[i], (int)i + k);
        }
    }
}

static void a_list_that_cannot_grow_stays_whole(void)
{
    LIST(int) list = {0};
    MUST(LIST_ADD(test_arena, list, 7));
    CU_ASSERT_EQUAL(LIST_RESERVE(test_arena, list, SIZE_MAX / 2), EKMAN_ERROR_MEMORY);
    MUST(LIST_ADD(test_arena, list, 8));
    CU_ASSERT(list.count == 2 && list.items[0] == 7 && list.items[1] == 8);
}

static void a_size_that_overflows_is_rejected_and_zero_is_accepted(void)
{
    CU_ASSERT_PTR_NOT_NULL(arena_allocate(test_arena, 0, 8));
    CU_ASSERT_PTR_NULL(arena_allocate(test_arena, SIZE_MAX / 8 + 2, 8));
    CU_ASSERT_EQUAL(arena_fault(test_arena)->status, EKMAN_ERROR_MEMORY);
}

static void a_request_for_more_memory_than_the_machine_has_is_named(void)
{
    struct fault fault = {0};
    CU_ASSERT_EQUAL(arena_check_size(&fault, 1e6, "a pond"), EKMAN_OK);
    CU_ASSERT_EQUAL(arena_check_size(&fault, 1e18, "an ocean"), EKMAN_ERROR_LIMIT);
    ASSERT_CONTAINS(fault.message, "an ocean");
}

const struct test TESTS[] = {
    TEST(the_newest_is_released_first),
    TEST(a_kept_arena_lasts_as_long_as_the_arena_that_keeps_it),
    TEST(an_adopted_arena_outlives_its_first_owner),
    TEST(lists_keep_their_items_as_they_grow_on_many_threads),
    TEST(a_list_that_cannot_grow_stays_whole),
    TEST(a_size_that_overflows_is_rejected_and_zero_is_accepted),
    TEST(a_request_for_more_memory_than_the_machine_has_is_named),
    {0},
};
