/* Creates distributions, and the tables that find a cell from its global index. */
#include "plan/distribution.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "comm/collective.h"

enum {
    ROWS_FOR_BALANCE = 8 /* with this many rows per rank, whole rows balance to about a tenth */
};

static ekman_status check_count(struct fault *fault, int64_t count)
{
    if (count < 0) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "a count of %" PRId64 " cells is negative", count);
    }
    if (count > INT32_MAX) {
        return FAIL(fault, EKMAN_ERROR_LIMIT,
                    "%" PRId64 " cells on one rank are more than the limit of %" PRId32, count,
                    INT32_MAX);
    }
    return EKMAN_OK;
}

static ekman_status check_range(struct fault *fault, int64_t global_size, int64_t first,
                                int64_t count)
{
    if (count > 0 && (first < 0 || global_size < count || first > global_size - count)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "global index %" PRId64 " is not among the %" PRId64 " that start at 0",
                    first < 0 ? first : MAX(first, global_size), global_size);
    }
    return EKMAN_OK;
}

/* Adds a run of cells that have the same flags to the tables. */
static ekman_status add_cells(ekman_distribution *distribution, struct run run, uint8_t flags)
{
    struct arena *memory = distribution->memory;
    if (flags > (EKMAN_CELL_MASKED | EKMAN_CELL_COPY)) {
        return FAIL(arena_fault(memory), EKMAN_ERROR_ARGUMENT,
                    "%d is not a combination of cell flags", flags);
    }
    if (flags & EKMAN_CELL_COPY) {
        for (int32_t i = 0; i < run.count; i++) {
            const struct run copy = {run.first + i, 1, run.value + i};
            TRY(LIST_ADD(memory, distribution->by_index.copies, copy));
        }
        return EKMAN_OK;
    }
    TRY(runs_append(memory, &distribution->by_index.owners, run));
    return flags == 0 ? runs_append(memory, &distribution->readable, run) : EKMAN_OK;
}

static ekman_status make_tables(ekman_distribution *distribution)
{
    const uint8_t *flags = distribution->flags;
    for (size_t i = 0; i < distribution->order.count; i++) {
        for (struct run rest = distribution->order.items[i]; rest.count > 0;) {
            int32_t alike = flags != NULL ? 1 : rest.count;
            while (alike < rest.count && flags[rest.value + alike] == flags[rest.value]) {
                alike++;
            }
            TRY(add_cells(distribution, (struct run){rest.first, alike, rest.value},
                          distribution_flags(distribution, rest.value)));
            rest = (struct run){rest.first + alike, rest.count - alike, rest.value + alike};
        }
    }

    const run_list *tables[] = {&distribution->by_index.owners, &distribution->by_index.copies,
                                &distribution->readable};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        TRY(SORT(distribution->memory, tables[i]->items, tables[i]->count));
    }
    return EKMAN_OK;
}

ekman_status distribution_create(ekman_runtime *runtime, struct arena *owner, int64_t global_size,
                                 const run_list *order, const uint8_t *flags,
                                 ekman_distribution **distribution)
{
    TRY(collective_check_same(runtime, global_size, "the global size of a distribution"));
    if (global_size < 0 || global_size > DISTRIBUTION_MAX_CELLS) {
        return FAIL(&runtime->fault, global_size < 0 ? EKMAN_ERROR_ARGUMENT : EKMAN_ERROR_LIMIT,
                    "a global size must be from 0 to 2^48, not %" PRId64, global_size);
    }

    struct arena *memory;
    ekman_distribution *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (ekman_distribution){.memory = memory, .runtime = runtime, .global_size = global_size};
    for (size_t i = 0; i < order->count; i++) {
        TRY(runs_append(memory, &made->order, order->items[i]));
        made->count += order->items[i].count;
    }
    if (flags != NULL) {
        TRY(DUPLICATE(memory, made->flags, flags, made->count));
    }

    TRY(make_tables(made));
    TRY(directory_create(runtime, memory, global_size, &made->by_index, &made->directory));
    *distribution = made;
    return EKMAN_OK;
}

ekman_status distribution_create_block(ekman_runtime *runtime, struct arena *owner,
                                       int64_t global_size, int64_t first, int64_t count,
                                       const uint8_t *flags, ekman_distribution **distribution)
{
    TRY(check_count(&runtime->fault, count));
    TRY(check_range(&runtime->fault, global_size, first, count));
    struct run block = {first, (int32_t)count, 0};
    const run_list order = {.items = &block, .count = 1};
    return distribution_create(runtime, owner, global_size, &order, flags, distribution);
}

ekman_status distribution_without_mask(const ekman_distribution *distribution, struct arena *owner,
                                       ekman_distribution **unmasked)
{
    uint8_t *flags = NULL;
    if (distribution->flags != NULL) {
        TRY(ALLOCATE(owner, flags, distribution->count));
        for (int32_t position = 0; position < distribution->count; position++) {
            flags[position] = distribution->flags[position] & EKMAN_CELL_COPY;
        }
    }
    TRY(distribution_create(distribution->runtime, owner, distribution->global_size,
                            &distribution->order, flags, unmasked));
    arena_free(flags);
    return EKMAN_OK;
}

ekman_status distribution_compare(const ekman_distribution *a, const ekman_distribution *b,
                                  bool *same)
{
    int64_t differs = a->global_size != b->global_size || !runs_are_equal(&a->order, &b->order);
    const bool compares_flags = a != b && (a->flags != NULL || b->flags != NULL);
    for (int32_t position = 0; position < a->count && !differs && compares_flags; position++) {
        differs = distribution_flags(a, position) != distribution_flags(b, position);
    }
    TRY(collective_max(a->runtime, &differs, 1));
    *same = !differs;
    return EKMAN_OK;
}

ekman_status distribution_even_block(ekman_runtime *runtime, int64_t global_size,
                                     int64_t row_length, struct run *block)
{
    const bool whole_rows = row_length > 0 && global_size % row_length == 0 &&
                            global_size / row_length >= (int64_t)ROWS_FOR_BALANCE * runtime->size;
    const int64_t unit = whole_rows ? row_length : 1;
    const int64_t first = numbers_part_start(global_size / unit, runtime->rank, runtime->size);
    const int64_t end = numbers_part_start(global_size / unit, runtime->rank + 1, runtime->size);
    TRY(check_count(&runtime->fault, (end - first) * unit));
    *block = (struct run){first * unit, (int32_t)((end - first) * unit), 0};
    return EKMAN_OK;
}

ekman_status distribution_create_even(ekman_runtime *runtime, struct arena *owner,
                                      int64_t global_size, ekman_distribution **distribution)
{
    struct run block;
    TRY(distribution_even_block(runtime, global_size, 0, &block));
    return distribution_create_block(runtime, owner, global_size, block.first, block.count, NULL,
                                     distribution);
}

int64_t distribution_index(const ekman_distribution *distribution, int32_t position)
{
    const struct run *run = distribution->order.items;
    for (size_t count = distribution->order.count; count > 1; count -= count / 2) {
        run += run[count / 2].value <= position ? count / 2 : 0;
    }
    return run->first + (position - run->value);
}

static ekman_status create_from_indices(ekman_runtime *runtime, int64_t global_size, int64_t count,
                                        const int64_t *indices, const uint8_t *flags,
                                        ekman_distribution **distribution)
{
    TRY(check_count(&runtime->fault, count));
    run_list order = {0};
    for (int32_t i = 0; i < count; i++) {
        TRY(REQUIRE(&runtime->fault, indices));
        TRY(check_range(&runtime->fault, global_size, indices[i], 1));
        TRY(runs_append(runtime->scratch, &order, (struct run){indices[i], 1, i}));
    }
    return distribution_create(runtime, runtime->scratch, global_size, &order, flags, distribution);
}

ekman_status ekman_distribution_create(ekman_runtime *runtime, int64_t global_size, int64_t count,
                                       const int64_t *indices, const uint8_t *flags,
                                       ekman_distribution **distribution)
{
    RETURN_NEW_HANDLE(
        runtime, distribution,
        create_from_indices(runtime, global_size, count, indices, flags, distribution));
}

ekman_status ekman_distribution_create_block(ekman_runtime *runtime, int64_t global_size,
                                             int64_t first, int64_t count, const uint8_t *flags,
                                             ekman_distribution **distribution)
{
    RETURN_NEW_HANDLE(runtime, distribution,
                      distribution_create_block(runtime, runtime->scratch, global_size, first,
                                                count, flags, distribution));
}

void ekman_distribution_destroy(ekman_distribution **distribution)
{
    DESTROY_HANDLE(distribution);
}

int64_t ekman_distribution_global_size(const ekman_distribution *distribution)
{
    return distribution != NULL ? distribution->global_size : 0;
}

int64_t ekman_distribution_count(const ekman_distribution *distribution)
{
    return distribution != NULL ? distribution->count : 0;
}

ekman_status ekman_distribution_indices(const ekman_distribution *distribution, int64_t *indices)
{
    if (distribution == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    for (size_t i = 0; i < distribution->order.count; i++) {
        TRY(REQUIRE(runtime_local_fault(distribution->runtime), indices));
        const struct run run = distribution->order.items[i];
        for (int32_t k = 0; k < run.count; k++) {
            indices[run.value + k] = run.first + k;
        }
    }
    return EKMAN_OK;
}
