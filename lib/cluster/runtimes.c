/* The runtimes of a model's contexts, and their ranks and tags in the whole job. */
#include <stdio.h>

#include "cluster/cluster.h"
#include "comm/backoff.h"
#include "comm/collective.h"

static bool make_progress(void *subject)
{
    struct cluster *cluster = subject;
    struct channel *channel = cluster->channel;
    const int64_t moves = channel->moves;
    (void)channel_move_fault(channel, channel_progress(channel), &cluster->failure);
    return cluster_do_tasks(cluster) || channel->moves != moves;
}

static void destroy_runtime(void *slot)
{
    ekman_runtime_destroy(slot);
}

/* Does all that could fail in keeping a runtime, so that either all its ranks keep it or none. */
static ekman_status reserve_slot(struct cluster *cluster, ekman_runtime ***slot)
{
    TRY(LIST_RESERVE(cluster->memory, cluster->runtimes, cluster->runtimes.count + 1));
    TRY(ALLOCATE_ZEROED(cluster->shared, *slot, 1));
    return arena_defer(cluster->shared, destroy_runtime, *slot);
}

ekman_status cluster_runtime(struct cluster *cluster, MPI_Comm comm, ekman_runtime **runtime)
{
    struct fault *fault = runtime_local_fault(cluster->runtime);
    if (comm == MPI_COMM_NULL || cluster->model == NULL || cluster->shared == NULL) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "a context needs a model, and a communicator");
    }
    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        int relation = MPI_UNEQUAL;
        MPI_Comm_compare(comm, cluster->runtimes.items[i]->comm, &relation);
        if (relation == MPI_CONGRUENT || relation == MPI_IDENT) {
            *runtime = cluster->runtimes.items[i];
            return EKMAN_OK;
        }
    }

    const double limit = cluster->runtime->time_limit;
    if (!backoff_barrier(comm, limit)) {
        return FAIL(fault, EKMAN_ERROR_TIMEOUT, "%s waited %.3g s for the other ranks of a context",
                    channel_name(cluster->channel, cluster->runtime->rank).text, limit);
    }
    ekman_runtime *made;
    ekman_runtime **slot = NULL;
    const ekman_status prepared = reserve_slot(cluster, &slot);
    ekman_status status = ekman_runtime_create(comm, &made);
    status = status == EKMAN_OK ? runtime_leave(made, prepared, NULL) : status;
    if (status != EKMAN_OK || prepared != EKMAN_OK) {
        ekman_runtime_destroy(&made);
        return FAIL(fault, status, "cannot use the communicator: %s", ekman_status_text(status));
    }
    made->threads = cluster->runtime->threads;
    made->time_limit = limit;
    made->hook = (struct progress_hook){make_progress, cluster};
    (void)snprintf(made->group, sizeof made->group, "%smodel '%s'",
                   cluster->runtimes.count > 0 ? "a part of " : "", cluster->model);
    *runtime = *slot = made;
    return LIST_ADD(cluster->memory, cluster->runtimes, made);
}

ekman_status cluster_task_runtime(const struct cluster *cluster, struct task *task,
                                  ekman_runtime **runtime)
{
    TRY(ekman_runtime_create_serial(runtime));
    TRY(arena_defer(task->memory, destroy_runtime, runtime));
    (*runtime)->threads = cluster->runtime->threads;
    task->fault = &(*runtime)->fault;
    return EKMAN_OK;
}

ekman_status cluster_ranks_of(const struct cluster *cluster, const ekman_runtime *runtime,
                              struct arena *arena, rank_list *ranks)
{
    int *own;
    TRY(ALLOCATE(arena, own, runtime->size));
    TRY(LIST_RESERVE(arena, *ranks, runtime->size));
    ranks->count = (size_t)runtime->size;
    for (int rank = 0; rank < runtime->size; rank++) {
        own[rank] = rank;
    }

    MPI_Group part;
    MPI_Group whole;
    MPI_Comm_group(runtime->comm, &part);
    MPI_Comm_group(cluster->runtime->comm, &whole);
    MPI_Group_translate_ranks(part, runtime->size, own, whole, ranks->items);
    MPI_Group_free(&part);
    MPI_Group_free(&whole);
    arena_free(own);

    for (size_t i = 0; i < ranks->count; i++) {
        if (ranks->items[i] == MPI_UNDEFINED) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_ARGUMENT,
                        "rank %zu of a context is not in the world's communicator", i);
        }
    }
    return EKMAN_OK;
}

ekman_status cluster_take_tags(struct cluster *cluster, ekman_runtime *runtime, int count,
                               int *first)
{
    int64_t next = cluster->next_tag;
    TRY(collective_max(runtime, &next, 1));
    if (next + count > CHANNEL_TAGS) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                    "one job has started more contexts than the limit of about %d",
                    CHANNEL_TAGS / 4);
    }
    *first = (int)next;
    cluster->next_tag = *first + count;
    return EKMAN_OK;
}
