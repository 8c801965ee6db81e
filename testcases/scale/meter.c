/* Counting through MPI's profiling interface, and through the linker's wrappers of malloc. */
#include "meter.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "shortcuts.h"

struct writer_stats {
    int64_t collectives;
    int64_t messages;
    int64_t bytes;
    int64_t allocated;
    int64_t peak;
    int excesses;
};

/* All ranks share the program's variables. */
static struct writer_stats accounts[METER_MOST_RANKS];

int meter_rank(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int meter_size(void)
{
    int size;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

void meter_fail(const char *what)
{
    (void)fprintf(stderr, "FAILED on rank %d: %s\n", meter_rank(), what);
    _Exit(EXIT_FAILURE);
}

void meter_check(const ekman_runtime *runtime, ekman_status status)
{
    meter_require(status == EKMAN_OK, ekman_runtime_message(runtime));
}

void meter_start(void)
{
    struct writer_stats *stats = &accounts[meter_rank()];
    *stats = (struct writer_stats){.excesses = stats->excesses};
}

void meter_stop(const char *stage, struct bound bound)
{
    struct writer_stats *stats = &accounts[meter_rank()];
    const struct cost mine = {stats->collectives, stats->messages,
                              numbers_divide_up(stats->bytes, 1000),
                              numbers_divide_up(stats->peak, 1000)};
    struct cost most;
    PMPI_Allreduce(&mine, &most, sizeof most / sizeof(int64_t), MPI_INT64_T, MPI_MAX,
                   MPI_COMM_WORLD);
    const struct cost limit = bound.cost;
    const bool within = meter_size() > bound.ranks ||
                        (most.collectives <= limit.collectives && most.messages <= limit.messages &&
                         most.traffic <= limit.traffic && most.memory <= limit.memory);
    stats->excesses += !within;
    if (meter_rank() != 0) {
        return;
    }
    printf("%5d  %-22s %11" PRId64 " %9" PRId64 " %11" PRId64 " %10" PRId64, meter_size(), stage,
           most.collectives, most.messages, most.traffic, most.memory);
    if (!within) {
        printf("  FAILED: past %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64, limit.collectives,
               limit.messages, limit.traffic, limit.memory);
    }
    printf("\n");
    (void)fflush(stdout);
}

bool meter_bounds_held(void)
{
    return accounts[meter_rank()].excesses == 0;
}

static void *count_block(void *block, size_t old_size)
{
    struct writer_stats *stats = &accounts[meter_rank()];
    stats->allocated += (int64_t)malloc_usable_size(block) - (int64_t)old_size;
    stats->peak = MAX(stats->peak, stats->allocated);
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size)
{
    return count_block(__real_malloc(size), 0);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return count_block(__real_calloc(count, size), 0);
}

void *__wrap_realloc(void *block, size_t size)
{
    const size_t old_size = malloc_usable_size(block);
    return count_block(__real_realloc(block, size), old_size);
}

void __wrap_free(void *block)
{
    count_block(NULL, malloc_usable_size(block));
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void *meter_allocate(int64_t count, size_t size)
{
    void *block = __real_calloc((size_t)MAX(count, 1), size);
    meter_require(block != NULL, "out of memory");
    return block;
}

void meter_free(void *block)
{
    __real_free(block);
}

static int bytes_in(MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    return size;
}

static struct writer_stats *count_bytes(int64_t count, MPI_Datatype type)
{
    struct writer_stats *stats = &accounts[meter_rank()];
    stats->bytes += count * bytes_in(type);
    return stats;
}

static int size_of(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

/* A persistent request counts as one message, so a stage runs its exchange once. All types are
 * contiguous and go as bytes, because SimGrid would pack a derived one before its request starts.
 */
#define COUNT_MESSAGES(name, buffer_type, last_type)                                               \
    int name(buffer_type buf, int count, MPI_Datatype datatype, int peer, int tag, MPI_Comm comm,  \
             last_type last)                                                                       \
    {                                                                                              \
        count_bytes(count, datatype)->messages++;                                                  \
        return P##name(buf, count * bytes_in(datatype), MPI_BYTE, peer, tag, comm, last);          \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
COUNT_MESSAGES(MPI_Isend, const void *, MPI_Request *)
COUNT_MESSAGES(MPI_Issend, const void *, MPI_Request *)
COUNT_MESSAGES(MPI_Send_init, const void *, MPI_Request *)
COUNT_MESSAGES(MPI_Recv, void *, MPI_Status *)
COUNT_MESSAGES(MPI_Irecv, void *, MPI_Request *)
COUNT_MESSAGES(MPI_Recv_init, void *, MPI_Request *)

int MPI_Allreduce(const void *mine, void *result, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm)
{
    count_bytes(count, type)->collectives++;
    return shortcut_allreduce(mine, result, count, type, operation, comm);
}

int MPI_Scan(const void *mine, void *result, int count, MPI_Datatype type, MPI_Op operation,
             MPI_Comm comm)
{
    count_bytes(count, type)->collectives++;
    return shortcut_scan(mine, result, count, type, operation, comm);
}

int MPI_Bcast(void *items, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    count_bytes(count, type)->collectives++;
    return PMPI_Bcast(items, count, type, root, comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    count_bytes(0, MPI_BYTE)->collectives++;
    return shortcut_ibarrier(comm, request);
}

int MPI_Allgather(const void *mine, int my_count, MPI_Datatype my_type, void *all, int count,
                  MPI_Datatype type, MPI_Comm comm)
{
    count_bytes((int64_t)count * size_of(comm), type)->collectives++;
    return PMPI_Allgather(mine, my_count, my_type, all, count, type, comm);
}

int MPI_Allgatherv(const void *mine, int my_count, MPI_Datatype my_type, void *all,
                   const int *counts, const int *starts, MPI_Datatype type, MPI_Comm comm)
{
    int64_t total = 0;
    for (int rank = size_of(comm) - 1; rank >= 0; rank--) {
        total += counts[rank];
    }
    count_bytes(total, type)->collectives++;
    return PMPI_Allgatherv(mine, my_count, my_type, all, counts, starts, type, comm);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
