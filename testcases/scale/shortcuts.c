/* The ranks share the program's variables and run one at a time, so these need no locks. */
#include "shortcuts.h"

#include <simgrid/actor.h>
#include <simgrid/barrier.h>
#include <string.h>

#include "meter.h"

enum {
    LARGEST_SHARED = 256, /* bytes in a reduction */
    TAG_SCAN = 1 << 20,   /* beyond the library's */
};

/* Simulated seconds, in which many messages can come and go. */
static const double PAUSE = 1e-4;

static size_t bytes_in(int count, MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    return (size_t)count * (size_t)size;
}

/* Small reductions over all ranks would be half of all messages, so they are summed in shared
 * memory. A rank may begin the next before the others have read this one's total, so two totals
 * take turns. */
int shortcut_allreduce(const void *mine, void *result, int count, MPI_Datatype type,
                       MPI_Op operation, MPI_Comm comm)
{
    static sg_bar_t barrier;
    static int64_t arrivals;
    static int64_t totals[2][LARGEST_SHARED / sizeof(int64_t)];

    int size;
    PMPI_Comm_size(comm, &size);
    if (size < meter_size() || bytes_in(count, type) > LARGEST_SHARED) {
        return PMPI_Allreduce(mine, result, count, type, operation, comm);
    }

    barrier = barrier != NULL ? barrier : sg_barrier_init((unsigned)size);
    mine = mine == MPI_IN_PLACE ? result : mine;
    int64_t *total = totals[arrivals / size % 2];
    if (arrivals++ % size == 0) {
        memcpy(total, mine, bytes_in(count, type));
    } else {
        PMPI_Reduce_local(mine, total, count, type, operation);
    }
    sg_barrier_wait(barrier);
    memcpy(result, total, bytes_in(count, type));
    return MPI_SUCCESS;
}

/* In SimGrid's own, each rank writes to all above it. */
int shortcut_scan(const void *mine, void *result, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm)
{
    int rank;
    int size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    if (rank == 0) {
        memcpy(result, mine, bytes_in(count, type));
    } else {
        PMPI_Recv(result, count, type, rank - 1, TAG_SCAN, comm, MPI_STATUS_IGNORE);
        PMPI_Reduce_local(mine, result, count, type, operation);
    }
    return rank + 1 < size ? PMPI_Send(result, count, type, rank + 1, TAG_SCAN, comm) : MPI_SUCCESS;
}

/* In SimGrid's own, the first rank has a request for every other, and goes through them at each
 * test. Here a request is the address of one of two flags, which take turns as the totals do. */
static bool all_have_come[2];

int shortcut_ibarrier(MPI_Comm comm, MPI_Request *request)
{
    static int64_t arrivals;

    int size;
    PMPI_Comm_size(comm, &size);
    if (size < meter_size()) {
        return PMPI_Ibarrier(comm, request);
    }

    bool *flag = &all_have_come[arrivals / size % 2];
    *flag = ++arrivals % size == 0;
    *request = (MPI_Request)flag;
    return MPI_SUCCESS;
}

static int test(MPI_Request *request, int *complete, MPI_Status *status)
{
    const bool *flag = (const bool *)*request;
    if (flag != &all_have_come[0] && flag != &all_have_come[1]) {
        return PMPI_Test(request, complete, status);
    }
    *complete = *flag;
    *request = *flag ? MPI_REQUEST_NULL : *request;
    return MPI_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* In SimGrid's own, each rank writes to all, and the results are wrong in place. */
int MPI_Iallreduce(const void *mine, void *result, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm comm, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Allreduce(mine, result, count, type, operation, comm);
}

/* SimGrid's own takes time with the square of the count. */
int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    meter_require(statuses == MPI_STATUSES_IGNORE, "statuses are not kept");
    int result = MPI_SUCCESS;
    for (int i = 0; i < count && result == MPI_SUCCESS; i++) {
        result = PMPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    return result;
}

/* Each rank has a host to itself, which SimGrid finds by asking each about every other. */
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part)
{
    (void)comm;
    (void)type;
    (void)key;
    (void)info;
    return PMPI_Comm_dup(MPI_COMM_SELF, part);
}

/* Time passes only after a poll that finds nothing, so few polls are in vain. */
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    const int result = PMPI_Iprobe(source, tag, comm, found, status);
    if (!*found) {
        sg_actor_sleep_for(PAUSE);
    }
    return result;
}

int MPI_Test(MPI_Request *request, int *complete, MPI_Status *status)
{
    const int result = test(request, complete, status);
    if (!*complete) {
        sg_actor_sleep_for(PAUSE);
    }
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Yielding the real processor would only hold up all ranks. */
int __wrap_sched_yield(void) /* NOLINT(bugprone-reserved-identifier): the linker's name */
{
    return 0;
}
