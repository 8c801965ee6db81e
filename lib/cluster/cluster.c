/* Joining the job, and leaving it. */
#include "cluster/cluster.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/backoff.h"
#include "comm/collective.h"

enum {
    MAX_NOTIFIED = 2048, /* ranks that may each send to all */
    PROTOCOL = 2,        /* changes when what ranks send to each other does */
};

static void print_line(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)subject;
    (void)fraction;
    if (event == EKMAN_EVENT_SUMMARY || event == EKMAN_EVENT_WARNING) {
        (void)fprintf(stderr, "ekman: %s%s\n", event == EKMAN_EVENT_WARNING ? "warning: " : "",
                      text);
    }
}

void cluster_log(const struct cluster *cluster, ekman_event event, const char *format, ...)
{
    char line[2 * FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (cluster->listener != NULL) {
        cluster->listener(cluster->listener_subject, event, line, 0);
    }
}

static struct rank_name name_rank(const void *subject, int rank)
{
    const struct cluster *cluster = subject;
    const struct cluster_group *group = &cluster->groups.items[cluster->group_of[rank]];
    int place = 0;
    while (group->ranks.items[place] != rank) {
        place++;
    }
    struct rank_name name;
    (void)(group->model != NULL
               ? snprintf(name.text, sizeof name.text, "rank %d of model '%s'", place, group->model)
               : snprintf(name.text, sizeof name.text, "server %d", place));
    return name;
}

/* A server contributes no bytes, and a model its name with the final null. */
static ekman_status find_groups(struct cluster *cluster, const char *model)
{
    ekman_runtime *runtime = cluster->runtime;
    struct gathered names;
    TRY(collective_gather(runtime, cluster->memory, model, model != NULL ? strlen(model) + 1 : 0, 1,
                          &names));
    TRY(ALLOCATE(cluster->memory, cluster->group_of, runtime->size));
    TRY(ALLOCATE(cluster->memory, cluster->to_notify, runtime->size));
    TRY(LIST_ADD(cluster->memory, cluster->groups, (struct cluster_group){0}));

    for (int rank = 0; rank < runtime->size; rank++) {
        const char *name = (const char *)names.items + names.starts[rank];
        size_t group = names.starts[rank + 1] > names.starts[rank];
        while (group > 0 && group < cluster->groups.count &&
               strcmp(cluster->groups.items[group].model, name) != 0) {
            group++;
        }
        if (group == cluster->groups.count) {
            TRY(LIST_ADD(cluster->memory, cluster->groups, (struct cluster_group){.model = name}));
        }
        TRY(LIST_ADD(cluster->memory, cluster->groups.items[group].ranks, rank));
        cluster->group_of[rank] = (int)group;
    }
    cluster->model = cluster->groups.items[cluster->group_of[runtime->rank]].model;
    if (cluster->groups.count == 1) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "servers were launched without a model; launch them together, as in "
                    "`mpirun -n 8 ./model : -n 2 ekman server`");
    }
    return EKMAN_OK;
}

static ekman_status leave(struct cluster *cluster, int reason)
{
    struct channel *channel = cluster->channel;
    if (channel == NULL || channel->finishing) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        runtime_begin_leaving(cluster->runtimes.items[i]);
    }

    /* Models and servers notify each other. A rank that ends early also notifies its own kind. */
    channel->is_cut_short = reason == CLUSTER_ENDED_EARLY;
    const bool notifies_all = channel->is_cut_short && channel->size <= MAX_NOTIFIED;
    size_t count = 0;
    size_t optional = 0;
    for (int rank = 0; rank < channel->size; rank++) {
        if ((cluster->group_of[rank] == 0) != (cluster->model == NULL)) {
            cluster->to_notify[count++] = rank;
        }
    }
    for (int rank = 0; notifies_all && rank < channel->size; rank++) {
        if ((cluster->group_of[rank] == 0) == (cluster->model == NULL)) {
            cluster->to_notify[count + optional++] = rank;
        }
    }
    struct fault *fault = &cluster->runtime->fault;
    ekman_status status =
        channel_finish(channel, cluster->to_notify, count + optional, optional, reason);
    (void)channel_move_fault(channel, status, fault);

    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        ekman_runtime *runtime = cluster->runtimes.items[i];
        if (runtime_end_leaving(runtime) != EKMAN_OK && status == EKMAN_OK) {
            status = fault_copy(fault, &runtime->fatal);
        }
    }
    return status;
}

static void leave_early(void *subject)
{
    struct cluster *cluster = subject;
    const int rank = cluster->channel->rank;
    const bool is_first = cluster->groups.items[cluster->group_of[rank]].ranks.items[0] == rank;
    if (cluster->model != NULL && !cluster->channel->finishing && is_first) {
        cluster_log(cluster, EKMAN_EVENT_WARNING,
                    "model '%s' called MPI_Finalize before ekman_world_finish", cluster->model);
    }
    (void)leave(cluster, CLUSTER_ENDED_EARLY);
}

static ekman_status join(struct cluster *cluster, const char *model)
{
    ekman_runtime *runtime = cluster->runtime;
    int64_t memory;
    TRY(cluster_read_settings(cluster, &memory));
    TRY(collective_check_same(runtime, PROTOCOL, "the version of Ekman"));
    TRY(find_groups(cluster, model));
    TRY(cluster_compare_folders(cluster));

    struct channel *channel;
    struct arena *shared;
    TRY(channel_create(runtime, cluster->memory, memory, &channel));
    TRY(arena_create(cluster->memory, &shared));
    TRY(runtime_agree(runtime));
    const int servers = (int)cluster_servers(cluster)->count;
    channel_set_memory_limit(channel, memory, CLUSTER_MIN_PACKETS);
    channel->hook = (struct progress_hook){cluster_do_tasks, cluster};
    channel->name = name_rank;
    channel->fan_in = servers > 0 && model != NULL ? (runtime->size - 1) / servers : 0;

    TRY_MPI(runtime, MPI_Comm_split(runtime->comm, cluster->group_of[runtime->rank], runtime->rank,
                                    &cluster->model_comm));
    MPI_Comm_set_errhandler(cluster->model_comm, MPI_ERRORS_ARE_FATAL);
    cluster->channel = channel;
    cluster->shared = shared;
    if (model != NULL) {
        TRY(cluster_runtime(cluster, cluster->model_comm, &(ekman_runtime *){0}));
    }
    return runtime_at_finalize(cluster->memory, leave_early, cluster);
}

/* Gives the cluster a runtime that spans `comm` or, to hold an error message, a serial one. */
static ekman_status create_runtime(struct cluster *cluster, MPI_Comm comm, const char *model)
{
    const double limit = cluster_read_time_limit(cluster);
    const bool usable = runtime_mpi_is_running() && comm != MPI_COMM_NULL;
    const bool met = !usable || backoff_barrier(comm, limit);
    const ekman_status status =
        met ? ekman_runtime_create(comm, &cluster->runtime) : EKMAN_ERROR_TIMEOUT;
    if (status == EKMAN_OK) {
        cluster->runtime->time_limit = limit;
        runtime_set_task(cluster->runtime, "the creation of the world");
        return EKMAN_OK;
    }

    TRY(ekman_runtime_create_serial(&cluster->runtime));
    struct fault *fault = &cluster->runtime->fault;
    if (!met) {
        return FAIL(fault, status,
                    "%s%s%s waited %.3g s for all other programs of the job to call "
                    "ekman_world_create",
                    model != NULL ? "model '" : "a server", model != NULL ? model : "",
                    model != NULL ? "'" : "", limit);
    }
    if (status == EKMAN_ERROR_MEMORY) {
        return FAIL(fault, status, "%s", ekman_status_text(status));
    }
    return FAIL(fault, status, "the world needs MPI to be running, and a communicator: %s",
                ekman_status_text(status));
}

ekman_status cluster_create(MPI_Comm comm, const char *model, struct cluster **cluster)
{
    /* The runtime comes first, so that a rank without memory for its cluster can report that. */
    struct cluster met = {
        .model_comm = MPI_COMM_NULL, .listener = print_line, .next_tag = CLUSTER_FIRST_FREE_TAG};
    const ekman_status status = create_runtime(&met, comm, model);
    struct cluster *made = *cluster = met.runtime != NULL ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        (void)(met.runtime != NULL ? runtime_leave(met.runtime, EKMAN_ERROR_MEMORY, NULL) : status);
        ekman_runtime_destroy(&met.runtime);
        return EKMAN_ERROR_MEMORY;
    }
    *made = met;
    TRY(status);

    ekman_runtime *runtime = made->runtime;
    ekman_status joined = arena_create(runtime->handles, &made->memory);
    joined = joined == EKMAN_OK ? join(made, model) : joined;
    return runtime_leave(runtime, joined, NULL);
}

ekman_status cluster_finish(struct cluster *cluster)
{
    runtime_enter(cluster->runtime);
    return leave(cluster, CLUSTER_FINISHED);
}

void cluster_destroy(struct cluster *cluster)
{
    if (cluster == NULL) {
        return;
    }
    /* The objects that a runtime owns may have a last message for the servers. */
    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        arena_clear(cluster->runtimes.items[i]->handles);
    }
    if (runtime_mpi_is_running()) {
        (void)leave(cluster, CLUSTER_ENDED_EARLY);
        if (cluster->model_comm != MPI_COMM_NULL) {
            MPI_Comm_free(&cluster->model_comm);
        }
    }
    ekman_runtime_destroy(&cluster->runtime);
    free(cluster);
}
