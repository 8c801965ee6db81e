/* The wrappers of the allocator, and the sweep through a job's allocations. */
#include "support/famine.h"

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

static struct hunger {
    int stride;
    long to_spare;       /* before the failure; negative when none is due */
    uint64_t met[SLOTS]; /* the kinds so far, by open addressing */
    void *victim[16];    /* the calls that led to the last failure */
    int depth;
} hunger = {.to_spare = -1};

static long count;

static bool is_new_kind(void)
{
    void *frames[FRAMES];
    const size_t depth = (size_t)backtrace(frames, FRAMES);
    const uint64_t kind = XXH64(frames, depth * sizeof *frames, 0);
    size_t slot = kind % SLOTS;
    while (hunger.met[slot] != 0 && hunger.met[slot] != kind) {
        slot = (slot + 1) % SLOTS;
    }
    const bool is_new = hunger.met[slot] == 0;
    hunger.met[slot] = kind;
    return is_new;
}

static bool may_allocate(void)
{
    bool fails;
#pragma omp critical(famine)
    {
        count++;
        fails =
            hunger.to_spare >= 0 && (hunger.stride == 0 || is_new_kind()) && hunger.to_spare-- == 0;
    }
    if (fails) {
        hunger.depth = backtrace(hunger.victim, COUNT_OF(hunger.victim));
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

long famine_count(void)
{
    return count;
}

int famine_rank(void)
{
    return test_runtime->most_gathered_peers > 0 ? 0 : test_runtime->size - 1;
}

enum {
    STARVED = 1,
    FAILED = 2,
    TOLD = 4,
    WAITED = 8,
};

/* Returns what happened on any rank. */
static int run_once(const struct famine *famine, long to_spare)
{
    char message[FAULT_MESSAGE_SIZE] = "";
    const bool starves = test_runtime->rank == famine->rank;
    hunger.to_spare = starves ? to_spare : -1;
    const double start = MPI_Wtime();
    const ekman_status status = famine->run(famine->subject, message);
    const char *limit = getenv("EKMAN_TIME_LIMIT");
    const bool waited = limit != NULL && MPI_Wtime() - start >= strtod(limit, NULL);
    int outcome = (starves && hunger.to_spare < 0 ? STARVED : 0) |
                  (status != EKMAN_OK ? FAILED : 0) | (waited ? WAITED : 0) |
                  (status == EKMAN_ERROR_MEMORY && strstr(message, "memory") != NULL ? TOLD : 0);
    hunger.to_spare = -1;
    MPI_Allreduce(MPI_IN_PLACE, &outcome, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);

    if ((outcome & WAITED) || (outcome & (FAILED | TOLD)) == FAILED) {
        (void)fprintf(stderr, "rank %d%s: %s\n", test_runtime->rank, waited ? " waited" : "",
                      message);
        backtrace_symbols_fd(hunger.victim, starves ? hunger.depth : 0, STDERR_FILENO);
        CU_FAIL("a rank was left waiting, or none was told of the lack of memory");
    }
    CU_ASSERT_EQUAL(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
    if (famine->check != NULL) {
        famine->check(famine->subject, (outcome & FAILED) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return outcome;
}

void famine_sweep(struct famine famine)
{
    const char *stride = getenv("EKMAN_TEST_STRIDE");
    if (!famine.continues) {
        memset(hunger.met, 0, sizeof hunger.met);
    }
    hunger.stride = stride != NULL ? (int)strtol(stride, NULL, 10) : famine.stride;

    long failures = 0;
    int outcome = STARVED;
    for (long run = 0; outcome & STARVED; run++) {
        harness_case("run %ld, with a failure on rank %d", run, famine.rank);
        /* A sample begins with the first allocation, for a rank may have fewer than a stride. */
        outcome = run_once(&famine, hunger.stride == 0 || run == 0 ? run : hunger.stride - 1);
        failures += (outcome & FAILED) != 0;
    }
    CU_ASSERT(outcome == 0 && (failures > 0 || famine.continues));
    if (test_runtime->rank == 0) {
        printf("       %ld runs failed for want of memory on rank %d\n", failures, famine.rank);
    }
}
