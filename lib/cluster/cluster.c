/* Joining the job, and leaving it. */
#include "cluster/cluster.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/collective.h"
#include "comm/backoff.h"

enum {
    MOST_TOLD = 2048, /* ranks that may each write to all */
    PROTOCOL = 1,     /* changes when what ranks send to each other does */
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

void site_tell(const struct site *site, ekman_event event, const char *format, ...)
{
    char line[2 * FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (site->listener != NULL) {
        site->listener(site->listener_subject, event, line, 0);
    }
}

static struct rank_name name_rank(const void *subject, int rank)
{
    const struct site *site = subject;
    const struct site_group *group = &site->groups.items[site->group_of[rank]];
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
static ekman_status find_groups(struct site *site, const char *model)
{
    ekman_runtime *runtime = site->runtime;
    struct gathered names;
    TRY(collective_gather(runtime, site->memory, model, model != NULL ? strlen(model) + 1 : 0, 1,
                          &names));
    TRY(ALLOCATE(site->memory, site->group_of, runtime->size));
    TRY(ALLOCATE(site->memory, site->told, runtime->size));
    TRY(LIST_ADD(site->memory, site->groups, (struct site_group){0}));

    for (int rank = 0; rank < runtime->size; rank++) {
        const char *name = (const char *)names.items + names.starts[rank];
        size_t group = names.starts[rank + 1] > names.starts[rank];
        while (group > 0 && group < site->groups.count &&
               strcmp(site->groups.items[group].model, name) != 0) {
            group++;
        }
        if (group == site->groups.count) {
            TRY(LIST_ADD(site->memory, site->groups, (struct site_group){.model = name}));
        }
        TRY(LIST_ADD(site->memory, site->groups.items[group].ranks, rank));
        site->group_of[rank] = (int)group;
    }
    site->model = site->groups.items[site->group_of[runtime->rank]].model;
    if (site->groups.count == 1) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "servers were launched without a model; launch them together, as in "
                    "`mpirun -n 8 ./model : -n 2 ekman server`");
    }
    return EKMAN_OK;
}

static ekman_status leave(struct site *site, int word)
{
    struct channel *channel = site->channel;
    if (channel == NULL || channel->finishing) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < site->runtimes.count; i++) {
        runtime_begin_leaving(site->runtimes.items[i]);
    }

    /* Models and servers tell each other. A rank that ends early tells all who may wait for it. */
    const bool tells_all = word == SITE_ENDED_EARLY && channel->size <= MOST_TOLD;
    size_t count = 0;
    for (int rank = 0; rank < channel->size; rank++) {
        if ((site->group_of[rank] == 0) != (site->model == NULL)) {
            site->told[count++] = rank;
        }
    }
    for (int rank = 0; tells_all && rank < channel->size; rank++) {
        if ((site->group_of[rank] == 0) == (site->model == NULL)) {
            site->told[count++] = rank;
            channel->bystanders++;
        }
    }
    struct fault *fault = &site->runtime->fault;
    channel->is_cut_short = word == SITE_ENDED_EARLY;
    ekman_status status =
        channel_pass(channel, channel_finish(channel, site->told, count, word), fault);

    for (size_t i = 0; i < site->runtimes.count; i++) {
        ekman_runtime *runtime = site->runtimes.items[i];
        if (runtime_end_leaving(runtime) != EKMAN_OK && status == EKMAN_OK) {
            status = FAIL(fault, EKMAN_ERROR_TIMEOUT, "%s", runtime->death.message);
        }
    }
    return status;
}

static void leave_early(void *subject)
{
    struct site *site = subject;
    if (site->model != NULL && !site->channel->finishing) {
        const bool first = site->groups.items[site->group_of[site->channel->rank]].ranks.items[0] ==
                           site->channel->rank;
        if (first) {
            site_tell(site, EKMAN_EVENT_WARNING,
                      "model '%s' called MPI_Finalize before ekman_world_finish", site->model);
        }
    }
    (void)leave(site, SITE_ENDED_EARLY);
}

static ekman_status connect(struct site *site, const char *model)
{
    ekman_runtime *runtime = site->runtime;
    int64_t memory;
    TRY(site_read_settings(site, &memory));
    TRY(collective_check_same(runtime, PROTOCOL, "the version of Ekman"));
    TRY(find_groups(site, model));
    TRY(site_compare_folders(site));

    struct channel *channel;
    struct arena *shared;
    TRY(channel_create(runtime, site->memory, memory, &channel));
    TRY(arena_create(site->memory, &shared));
    TRY(runtime_agree(runtime));
    const int servers = (int)site_servers(site)->count;
    channel_set_budget(channel, memory, SITE_LEAST_PACKETS);
    channel->chore = (struct chore){site_do_tasks, site};
    channel->name = name_rank;
    channel->crowd = servers > 0 && model != NULL ? (runtime->size - 1) / servers : 0;

    TRY(runtime_check_mpi(runtime, MPI_Comm_split(runtime->comm, site->group_of[runtime->rank],
                                                  runtime->rank, &site->model_comm)));
    MPI_Comm_set_errhandler(site->model_comm, MPI_ERRORS_ARE_FATAL);
    site->channel = channel;
    site->shared = shared;
    TRY(model != NULL ? site_runtime(site, site->model_comm, &(ekman_runtime *){0}) : EKMAN_OK);
    return runtime_at_finalize(site->memory, leave_early, site);
}

/* Gives the site a runtime that spans `comm` or, to hold the message of a failure, a serial one. */
static ekman_status meet(struct site *site, MPI_Comm comm, const char *model)
{
    const double limit = site_read_time_limit(site);
    const bool usable = runtime_mpi_is_running() && comm != MPI_COMM_NULL;
    const bool met = !usable || patience_meet(comm, limit);
    const ekman_status status =
        met ? ekman_runtime_create(comm, &site->runtime) : EKMAN_ERROR_TIMEOUT;
    if (status == EKMAN_OK) {
        site->runtime->time_limit = limit;
        runtime_set_task(site->runtime, "the creation of the world");
        return EKMAN_OK;
    }

    TRY(ekman_runtime_create_serial(&site->runtime));
    struct fault *fault = &site->runtime->fault;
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

ekman_status site_create(MPI_Comm comm, const char *model, struct site **site)
{
    /* The ranks meet first, so that one without memory for its site can tell the others. */
    struct site met = {
        .model_comm = MPI_COMM_NULL, .listener = print_line, .next_stream = SITE_FIRST_FREE_STREAM};
    const ekman_status status = meet(&met, comm, model);
    struct site *made = *site = met.runtime != NULL ? malloc(sizeof *made) : NULL;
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

ekman_status site_finish(struct site *site)
{
    runtime_enter(site->runtime);
    return leave(site, SITE_FINISHED);
}

void site_destroy(struct site *site)
{
    if (site == NULL) {
        return;
    }
    /* What a runtime owns may have a last word for the servers. */
    for (size_t i = 0; i < site->runtimes.count; i++) {
        arena_clear(site->runtimes.items[i]->handles);
    }
    if (runtime_mpi_is_running()) {
        (void)leave(site, SITE_ENDED_EARLY);
        if (site->model_comm != MPI_COMM_NULL) {
            MPI_Comm_free(&site->model_comm);
        }
    }
    ekman_runtime_destroy(&site->runtime);
    free(site);
}
