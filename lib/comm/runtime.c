/* Creating and destroying a runtime, and beginning and ending the public calls on it. */
#include "comm/runtime.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"

enum {
    MAX_THREADS = 1024,
    WORK_PER_THREAD = 250000,  /* operations that take well longer than waking a thread */
    MAX_GATHERED_PEERS = 8192, /* 64 kB of lists on every rank */
};

static ekman_runtime *create_serial(void)
{
    ekman_runtime *runtime = malloc(sizeof *runtime);
    if (runtime == NULL) {
        return NULL;
    }
    *runtime = (ekman_runtime){.comm = MPI_COMM_NULL,
                               .size = 1,
                               .group = "the job",
                               .reduction = MPI_REQUEST_NULL,
                               .threads = MIN(omp_get_max_threads(), MAX_THREADS),
                               .next_tag = RUNTIME_FIRST_FREE_TAG,
                               .max_gathered_peers = MAX_GATHERED_PEERS,
                               .handles = arena_create_root(&runtime->fault),
                               .scratch = arena_create_root(&runtime->fault)};
    if (runtime->handles == NULL || runtime->scratch == NULL) {
        ekman_runtime_destroy(&runtime);
    }
    return runtime;
}

ekman_status ekman_runtime_create_serial(ekman_runtime **runtime)
{
    if (runtime == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    *runtime = create_serial();
    return ARENA_STATUS(*runtime);
}

static ekman_status join(ekman_runtime *runtime, MPI_Comm comm)
{
    TRY_MPI(runtime, MPI_Comm_dup(comm, &runtime->comm));
    MPI_Comm_set_errhandler(runtime->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(runtime->comm, &runtime->rank);
    MPI_Comm_size(runtime->comm, &runtime->size);

    MPI_Comm node;
    int ranks_on_node = 1;
    TRY_MPI(runtime,
            MPI_Comm_split_type(runtime->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    MPI_Comm_size(node, &ranks_on_node);
    MPI_Comm_free(&node);

    const int cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    runtime->threads = CLAMP(cores / ranks_on_node, 1, runtime->threads);
    return EKMAN_OK;
}

bool runtime_mpi_is_running(void)
{
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

ekman_status ekman_runtime_create(MPI_Comm comm, ekman_runtime **runtime)
{
    if (runtime == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    *runtime = NULL;
    if (!runtime_mpi_is_running()) {
        return EKMAN_ERROR_MPI;
    }
    int between_groups = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &between_groups) != MPI_SUCCESS ||
        between_groups) {
        return EKMAN_ERROR_ARGUMENT;
    }

    *runtime = create_serial();
    int all_created = *runtime != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &all_created, 1, MPI_INT, MPI_MIN, comm);

    const ekman_status status =
        all_created && *runtime != NULL ? join(*runtime, comm) : EKMAN_ERROR_MEMORY;
    if (status != EKMAN_OK) {
        ekman_runtime_destroy(runtime);
    }
    return status;
}

void ekman_runtime_destroy(ekman_runtime **runtime)
{
    if (runtime == NULL || *runtime == NULL) {
        return;
    }
    arena_destroy((*runtime)->scratch);
    arena_destroy((*runtime)->handles);

    /* A dead runtime's communicator has messages that nobody received, and MPI may still write the
     * result of a reduction that was given up. So neither is freed. */
    if ((*runtime)->comm != MPI_COMM_NULL && !runtime_is_dead(*runtime) &&
        runtime_mpi_is_running()) {
        MPI_Comm_free(&(*runtime)->comm);
    }
    if ((*runtime)->reduction == MPI_REQUEST_NULL) {
        free(*runtime);
    }
    *runtime = NULL;
}

ekman_status ekman_runtime_set_threads(ekman_runtime *runtime, int threads)
{
    if (runtime == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if (threads < 1 || threads > MAX_THREADS) {
        return FAIL(runtime_local_fault(runtime), EKMAN_ERROR_ARGUMENT,
                    "the number of threads must be from 1 to %d, not %d", MAX_THREADS, threads);
    }
    runtime->threads = threads;
    return EKMAN_OK;
}

const char *ekman_runtime_message(const ekman_runtime *runtime)
{
    return runtime != NULL ? runtime->fault.message : "there is no runtime";
}

ekman_status ekman_runtime_fail(ekman_runtime *runtime, ekman_status status, const char *message)
{
    if (runtime == NULL || status == EKMAN_OK) {
        return status;
    }
    return FAIL(runtime_local_fault(runtime), status, "%s",
                message != NULL ? message : ekman_status_text(status));
}

struct fault *runtime_local_fault(ekman_runtime *runtime)
{
    runtime_enter(runtime);
    return &runtime->fault;
}

void runtime_enter(ekman_runtime *runtime)
{
    /* A shared failure has been reported on all ranks. A local one has yet to be shared. */
    if (runtime->fault.shared) {
        fault_clear(&runtime->fault);
    }
}

ekman_status runtime_leave(ekman_runtime *runtime, ekman_status status, struct arena *result)
{
    if (status != EKMAN_OK) {
        fault_record(&runtime->fault, status, "%s", ekman_status_text(status));
    }
    status = runtime_agree(runtime);
    if (status == EKMAN_OK) {
        arena_adopt(runtime->handles, result);
    }
    arena_clear(runtime->scratch);
    return status;
}

struct finalize_action {
    void (*action)(void *); /* null once it has run or been cancelled */
    void *subject;
    int key;
};

static int run_finalize_action(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm;
    (void)key;
    (void)state;
    struct finalize_action *call = value;
    void (*action)(void *) = call->action;
    call->action = NULL;
    if (action != NULL) {
        action(call->subject);
    }
    return MPI_SUCCESS;
}

static void cancel_finalize_action(void *subject)
{
    struct finalize_action *call = subject;
    if (call->action != NULL) {
        call->action = NULL;
        MPI_Comm_delete_attr(MPI_COMM_SELF, call->key);
        MPI_Comm_free_keyval(&call->key);
    }
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
ekman_status runtime_at_finalize(struct arena *arena, void (*action)(void *), void *subject)
{
    struct finalize_action *call;
    TRY(ALLOCATE(arena, call, 1));
    *call = (struct finalize_action){.action = action, .subject = subject};
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_finalize_action, &call->key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, call->key, call);
    return arena_defer(arena, cancel_finalize_action, call);
}

int runtime_take_tag(ekman_runtime *runtime)
{
    const int tag = runtime->next_tag;
    runtime->next_tag = tag == RUNTIME_LAST_TAG ? RUNTIME_FIRST_FREE_TAG : tag + 1;
    return tag;
}

int runtime_threads_for(const ekman_runtime *runtime, int64_t work)
{
    return (int)CLAMP(work / WORK_PER_THREAD, 1, runtime->threads);
}
