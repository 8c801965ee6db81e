/* Joining the job, and leaving it. */
#include "server/site.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "comm/collective.h"
#include "comm/patience.h"

enum {
    LEAST_PACKETS = 16, /* in a budget: a writer holds several slabs at once */
    MOST_TOLD = 2048,   /* ranks that may each write to all */
    PROTOCOL = 1,       /* changes when what ranks send to each other does */
};

/* Bytes. The default holds two steps of three large fields, and is allocated only as needed. */
static const double DEFAULT_MEMORY = 320e6;
static const double LEAST_MEMORY = 64e3;
static const double MOST_MEMORY = 1e15;

/* Seconds. One rank may well read input for some minutes while the others wait. */
static const double DEFAULT_TIME_LIMIT = 1800;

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

ekman_status site_set_memory(struct site *site, int64_t bytes)
{
    if ((double)bytes < LEAST_MEMORY) {
        return FAIL(runtime_local_fault(site->runtime), EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers must be at least %.0f kB, not %lld bytes",
                    LEAST_MEMORY / 1e3, (long long)bytes);
    }
    if (site->channel == NULL || site->next_stream != SITE_FIRST_FREE_STREAM) {
        return FAIL(runtime_local_fault(site->runtime), EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers must be set before the first context starts");
    }
    channel_set_budget(site->channel, bytes, LEAST_PACKETS);
    return EKMAN_OK;
}

ekman_status site_set_time_limit(struct site *site, double seconds)
{
    if (!(seconds > 0)) {
        return FAIL(runtime_local_fault(site->runtime), EKMAN_ERROR_ARGUMENT,
                    "the time limit must be more than 0 seconds, not %g", seconds);
    }
    site->limit_was_set = true;
    site->runtime->time_limit = seconds;
    if (site->channel != NULL) {
        site->channel->time_limit = seconds;
    }
    for (size_t i = 0; i < site->runtimes.count; i++) {
        site->runtimes.items[i]->time_limit = seconds;
    }
    return EKMAN_OK;
}

/* A number of bytes with an optional unit, such as 500MB or 1.5G. NaN if it is none. */
static double read_size(const char *text)
{
    static const char *const UNITS[] = {"B", "k kB", "M MB", "G GB"};
    const size_t digits = strspn(text, "0123456789.e+");
    const char *unit = text + digits + strspn(text + digits, " ");
    char first[32];
    double number;
    (void)snprintf(first, sizeof first, "%.*s", (int)digits, text);
    for (size_t i = 0; i < COUNT_OF(UNITS) && text_to_number(first, &number); i++) {
        if (*unit == '\0' || text_is_one_of(unit, UNITS[i])) {
            return number * pow(1000, (double)i);
        }
    }
    return (double)NAN;
}

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text != NULL && text[0] != '\0' ? text : NULL;
}

static ekman_status take_settings(struct site *site, double *memory)
{
    struct fault *fault = &site->runtime->fault;
    const char *size = setting("EKMAN_MEMORY");
    const char *limit = setting("EKMAN_TIME_LIMIT");
    *memory = size != NULL ? read_size(size) : DEFAULT_MEMORY;
    if (!(*memory >= LEAST_MEMORY && *memory <= MOST_MEMORY)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers (EKMAN_MEMORY) must be a size such as 500MB, and at "
                    "least %.0fkB, not '%s'",
                    LEAST_MEMORY / 1e3, size);
    }
    if (limit != NULL && !site->limit_was_set) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "the time limit (EKMAN_TIME_LIMIT) must be a number of seconds, not '%s'",
                    limit);
    }
    return EKMAN_OK;
}

/* A server's name is no bytes, and a model's ends with its null. */
static ekman_status find_groups(struct site *site, const char *model)
{
    ekman_runtime *runtime = site->runtime;
    struct gathered names;
    TRY(collective_gather(runtime, site->memory, model, model != NULL ? strlen(model) + 1 : 0, 1,
                          &names));
    TRY(ALLOCATE(site->memory, site->group_of, runtime->size));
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

static bool advance_tasks(void *site)
{
    bool moved = false;
    (void)site_advance(site, &moved);
    return moved;
}

static bool keep_channel_going(void *subject)
{
    struct site *site = subject;
    struct channel *channel = site->channel;
    (void)channel_pass(channel, channel_progress(channel), &site->failure);
    return advance_tasks(site);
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
    rank_list peers = {0};
    ekman_status status = EKMAN_OK;
    for (int rank = 0; rank < channel->size && status == EKMAN_OK; rank++) {
        if (tells_all || (site->group_of[rank] == 0) != (site->model == NULL)) {
            status = LIST_ADD(site->memory, peers, rank);
        }
    }
    struct fault *fault = &site->runtime->fault;
    status = channel_pass(channel, channel_finish(channel, peers.items, peers.count, word), fault);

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
    double memory;
    TRY(take_settings(site, &memory));
    TRY(collective_check_same(runtime, PROTOCOL, "the version of Ekman"));
    TRY(find_groups(site, model));

    struct channel *channel;
    TRY(channel_create(runtime, site->memory, (int64_t)memory, &channel));
    const int servers = (int)site_servers(site)->count;
    channel_set_budget(channel, (int64_t)memory, LEAST_PACKETS);
    channel->chore = (struct chore){advance_tasks, site};
    channel->name = name_rank;
    channel->crowd = servers > 0 && model != NULL ? (runtime->size - 1) / servers : 0;

    TRY(runtime_check_mpi(runtime, MPI_Comm_split(runtime->comm, site->group_of[runtime->rank],
                                                  runtime->rank, &site->model_comm)));
    MPI_Comm_set_errhandler(site->model_comm, MPI_ERRORS_ARE_FATAL);
    site->channel = channel;
    TRY(arena_create(site->memory, &site->shared));
    TRY(model != NULL ? site_runtime(site, site->model_comm, &(ekman_runtime *){0}) : EKMAN_OK);
    return runtime_at_finalize(site->memory, leave_early, site);
}

/* Gives the site a runtime that spans `comm` or, to hold the message of a failure, a serial one. */
static ekman_status meet(struct site *site, MPI_Comm comm, const char *model)
{
    double limit = DEFAULT_TIME_LIMIT;
    const char *text = setting("EKMAN_TIME_LIMIT");
    site->limit_was_set = text != NULL && text_to_number(text, &limit) && limit > 0;
    limit = site->limit_was_set ? limit : DEFAULT_TIME_LIMIT;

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
    return FAIL(fault, status, "the world needs MPI to be running, and a communicator: %s",
                ekman_status_text(status));
}

ekman_status site_create(MPI_Comm comm, const char *model, struct site **site)
{
    struct site *made = *site = malloc(sizeof *made);
    TRY(ARENA_STATUS(made));
    *made = (struct site){
        .model_comm = MPI_COMM_NULL, .listener = print_line, .next_stream = SITE_FIRST_FREE_STREAM};
    const ekman_status status = meet(made, comm, model);
    if (made->runtime == NULL) {
        free(made);
        *site = NULL;
        return EKMAN_ERROR_MEMORY;
    }
    TRY(status);

    ekman_runtime *runtime = made->runtime;
    ekman_status connected = arena_create(runtime->handles, &made->memory);
    connected = connected == EKMAN_OK ? connect(made, model) : connected;
    return runtime_leave(runtime, connected, NULL);
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
}

ekman_status site_runtime(struct site *site, MPI_Comm comm, ekman_runtime **runtime)
{
    struct fault *fault = runtime_local_fault(site->runtime);
    if (comm == MPI_COMM_NULL || site->model == NULL || site->shared == NULL) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "a context needs a model, and a communicator");
    }
    for (size_t i = 0; i < site->runtimes.count; i++) {
        int likeness = MPI_UNEQUAL;
        MPI_Comm_compare(comm, site->runtimes.items[i]->comm, &likeness);
        if (likeness == MPI_CONGRUENT || likeness == MPI_IDENT) {
            *runtime = site->runtimes.items[i];
            return EKMAN_OK;
        }
    }

    const double limit = site->runtime->time_limit;
    if (!patience_meet(comm, limit)) {
        return FAIL(fault, EKMAN_ERROR_TIMEOUT, "%s waited %.3g s for the other ranks of a context",
                    name_rank(site, site->runtime->rank).text, limit);
    }
    ekman_runtime *made;
    const ekman_status status = ekman_runtime_create(comm, &made);
    if (status != EKMAN_OK) {
        return FAIL(fault, status, "cannot use the communicator: %s", ekman_status_text(status));
    }
    TRY(arena_defer(site->shared, destroy_runtime, made));
    made->threads = site->runtime->threads;
    made->time_limit = limit;
    made->chore = (struct chore){keep_channel_going, site};
    (void)snprintf(made->group, sizeof made->group, "%smodel '%s'",
                   site->runtimes.count > 0 ? "a part of " : "", site->model);
    *runtime = made;
    return LIST_ADD(site->memory, site->runtimes, made);
}

ekman_status site_ranks_of(const struct site *site, const ekman_runtime *runtime,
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
    MPI_Comm_group(site->runtime->comm, &whole);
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

ekman_status site_take_streams(struct site *site, ekman_runtime *runtime, int count, int *first)
{
    int64_t next = site->next_stream;
    TRY(collective_max(runtime, &next, 1));
    if (next + count > CHANNEL_STREAMS) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                    "one job has started more contexts than the limit of about %d",
                    CHANNEL_STREAMS / 4);
    }
    *first = (int)next;
    site->next_stream = *first + count;
    return EKMAN_OK;
}

static void remove_task(void *subject)
{
    const struct task *task = subject;
    struct task **link = &task->site->tasks;
    while (*link != task) {
        link = &(*link)->next;
    }
    *link = task->next;
}

ekman_status site_add_task(struct site *site, struct task *task)
{
    task->site = site;
    task->last_moved = patience_clock();
    task->next = site->tasks;
    site->tasks = task;
    return arena_defer(task->memory, remove_task, task);
}

ekman_status site_advance(struct site *site, bool *moved)
{
    for (struct task *task = site->tasks; task != NULL; task = task->next) {
        bool went_on = false;
        const ekman_status status = task->done ? EKMAN_OK : task->advance(task, &went_on);
        if (status != EKMAN_OK) {
            const struct fault *own = task->fault != NULL ? task->fault : arena_fault(task->memory);
            (void)channel_pass(site->channel, status, &site->failure);
            task->done = true;
            return FAIL(&site->failure, status, "%s", own->message);
        }
        task->last_moved = went_on ? patience_clock() : task->last_moved;
        *moved |= went_on;
    }
    return EKMAN_OK;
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
