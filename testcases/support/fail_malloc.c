/* The wrappers of the allocator, and the sweep through a job's allocations. */
#include "support/fail_malloc.h"

#include <execinfo.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    FRAMES = 7, /* the wrapper's and the arena's, and two or three of those that asked */
    SLOTS = 1 << 16,
};

static struct injection {
    int stride;
    long to_spare;          /* before the failure; negative when none is due */
    uint64_t met[SLOTS];    /* the kinds so far, by open addressing */
    void *failed_calls[16]; /* the calls that led to the last failure */
    int depth;
} injection = {.to_spare = -1};

static long count;

static bool is_new_kind(void)
{
    void *frames[FRAMES];
    const size_t depth = (size_t)backtrace(frames, FRAMES);
    const uint64_t kind = XXH64(frames, depth * sizeof *frames, 0);
    size_t slot = kind % SLOTS;
    while (injection.met[slot] != 0 && injection.met[slot] != kind) {
        slot = (slot + 1) % SLOTS;
    }
    const bool is_new = injection.met[slot] == 0;
    injection.met[slot] = kind;
    return is_new;
}

static bool may_allocate(void)
{
    bool fails;
#pragma omp critical(spec)
    {
        count++;
        fails = injection.to_spare >= 0 && (injection.stride == 0 || is_new_kind()) &&
                injection.to_spare-- == 0;
    }
    if (fails) {
        injection.depth = backtrace(injection.failed_calls, COUNT_OF(injection.failed_calls));
    }
    return !fails;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t items, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t items, size_t size)
{
    return may_allocate() ? __real_calloc(items, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    return may_allocate() ? __real_realloc(block, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

long fail_malloc_count(void)
{
    return count;
}

int fail_malloc_rank(void)
{
    return test_runtime->max_gathered_peers > 0 ? 0 : test_runtime->size - 1;
}

enum {
    INJECTED = 1,
    FAILED = 2,
    REPORTED = 4,
    WAITED = 8,
};

/* Returns what happened on any rank. */
static int run_once(const struct fail_malloc_spec *spec, long to_spare)
{
    char message[FAULT_MESSAGE_SIZE] = "";
    const bool is_failing_rank = test_runtime->rank == spec->rank;
    injection.to_spare = is_failing_rank ? to_spare : -1;
    const double start = MPI_Wtime();
    const ekman_status status = spec->run(spec->subject, message);
    const char *limit = getenv("EKMAN_TIME_LIMIT");
    const bool waited = limit != NULL && MPI_Wtime() - start >= strtod(limit, NULL);
    int outcome =
        (is_failing_rank && injection.to_spare < 0 ? INJECTED : 0) |
        (status != EKMAN_OK ? FAILED : 0) | (waited ? WAITED : 0) |
        (status == EKMAN_ERROR_MEMORY && strstr(message, "memory") != NULL ? REPORTED : 0);
    injection.to_spare = -1;
    MPI_Allreduce(MPI_IN_PLACE, &outcome, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);

    if ((outcome & WAITED) || (outcome & (FAILED | REPORTED)) == FAILED) {
        (void)fprintf(stderr, "rank %d%s: %s\n", test_runtime->rank, waited ? " waited" : "",
                      message);
        backtrace_symbols_fd(injection.failed_calls, is_failing_rank ? injection.depth : 0,
                             STDERR_FILENO);
        CU_FAIL("a rank was left waiting, or none reported the lack of memory");
    }
    CU_ASSERT_EQUAL(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
    if (spec->check != NULL) {
        spec->check(spec->subject, (outcome & FAILED) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return outcome;
}

void fail_malloc_sweep(struct fail_malloc_spec spec)
{
    const char *stride = getenv("EKMAN_TEST_STRIDE");
    if (!spec.continues) {
        memset(injection.met, 0, sizeof injection.met);
    }
    injection.stride = stride != NULL ? (int)strtol(stride, NULL, 10) : spec.stride;

    long failures = 0;
    int outcome = INJECTED;
    for (long run = 0; outcome & INJECTED; run++) {
        harness_case("run %ld, with a failure on rank %d", run, spec.rank);
        /* A sample begins with the first allocation, for a rank may have fewer than a stride. */
        outcome = run_once(&spec, injection.stride == 0 || run == 0 ? run : injection.stride - 1);
        failures += (outcome & FAILED) != 0;
    }
    CU_ASSERT(outcome == 0 && (failures > 0 || spec.continues));
    if (test_runtime->rank == 0) {
        printf("       %ld runs failed for want of memory on rank %d\n", failures, spec.rank);
    }
}
