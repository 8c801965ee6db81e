/* Joining the job, and leaving it. */
#include "cluster/cluster.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/backoff.h"
#include "comm/collective.h"

enum {
    MAX_TOLD = 2048, /* ranks that may each write to all */
    PROTOCOL = 1,    /* changes when what ranks send to each other does */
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

/* A server's name is no bytes, and a model's ends with its null. */
static ekman_status find_groups(struct cluster *cluster, const char *model)
{
    ekman_runtime *runtime = cluster->runtime;
    struct gathered names;
    TRY(collective_gather(runtime, cluster->memory, model, model != NULL ? strlen(model) + 1 : 0, 1,
                          &names));
    TRY(ALLOCATE(cluster->memory, cluster->group_of, runtime->size));
    TRY(ALLOCATE(cluster->memory, cluster->told, runtime->size));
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

static ekman_status leave(struct cluster *cluster, int word)
{
    struct channel *channel = cluster->channel;
    if (channel == NULL || channel->finishing) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        runtime_begin_leaving(cluster->runtimes.items[i]);
    }

    /* Models and servers tell each other. A rank that ends early tells all who may wait for it. */
    const bool logs_all = word == CLUSTER_ENDED_EARLY && channel->size <= MAX_TOLD;
    size_t count = 0;
    for (int rank = 0; rank < channel->size; rank++) {
        if ((cluster->group_of[rank] == 0) != (cluster->model == NULL)) {
            cluster->told[count++] = rank;
        }
    }
    for (int rank = 0; logs_all && rank < channel->size; rank++) {
        if ((cluster->group_of[rank] == 0) == (cluster->model == NULL)) {
            cluster->told[count++] = rank;
            channel->optional_peers++;
        }
    }
    struct fault *fault = &cluster->runtime->fault;
    channel->is_cut_short = word == CLUSTER_ENDED_EARLY;
    ekman_status status =
        channel_move_fault(channel, channel_finish(channel, cluster->told, count, word), fault);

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
    if (cluster->model != NULL && !cluster->channel->finishing) {
        const bool first =
            cluster->groups.items[cluster->group_of[cluster->channel->rank]].ranks.items[0] ==
            cluster->channel->rank;
        if (first) {
            cluster_log(cluster, EKMAN_EVENT_WARNING,
                        "model '%s' called MPI_Finalize before ekman_world_finish", cluster->model);
        }
    }
    (void)leave(cluster, CLUSTER_ENDED_EARLY);
}

static ekman_status connect(struct cluster *cluster, const char *model)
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

    TRY(runtime_check_mpi(runtime, MPI_Comm_split(runtime->comm, cluster->group_of[runtime->rank],
                                                  runtime->rank, &cluster->model_comm)));
    MPI_Comm_set_errhandler(cluster->model_comm, MPI_ERRORS_ARE_FATAL);
    cluster->channel = channel;
    cluster->shared = shared;
    if (model != NULL) {
        TRY(cluster_runtime(cluster, cluster->model_comm, &(ekman_runtime *){0}));
    }
    return runtime_at_finalize(cluster->memory, leave_early, cluster);
}

/* Gives the site a runtime that spans `comm` or, to hold the message of a failure, a serial one. */
static ekman_status meet(struct cluster *cluster, MPI_Comm comm, const char *model)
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
    /* The ranks meet first, so that one without memory for its site can tell the others. */
    struct cluster met = {
        .model_comm = MPI_COMM_NULL, .listener = print_line, .next_tag = CLUSTER_FIRST_FREE_TAG};
    const ekman_status status = meet(&met, comm, model);
    struct cluster *made = *cluster = met.runtime != NULL ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        (void)(met.runtime != NULL ? runtime_leave(met.runtime, EKMAN_ERROR_MEMORY, NULL) : status);
        ekman_runtime_destroy(&met.runtime);
        return EKMAN_ERROR_MEMORY;
    }
    *made = met;
    TRY(status);

    ekman_runtime *runtime = made->runtime;
    ekman_status connected = arena_create(runtime->handles, &made->memory);
    connected = connected == EKMAN_OK ? connect(made, model) : connected;
    return runtime_leave(runtime, connected, NULL);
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
    /* What a runtime owns may have a last word for the servers. */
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
