/* The runtimes of a model's contexts, and their ranks and streams in the whole job. */
#include <stdio.h>

#include "comm/collective.h"
#include "comm/backoff.h"
#include "cluster/cluster.h"

static bool keep_channel_going(void *subject)
{
    struct site *site = subject;
    struct channel *channel = site->channel;
    const int64_t moves = channel->moves;
    (void)channel_pass(channel, channel_progress(channel), &site->failure);
    return site_do_tasks(site) || channel->moves != moves;
}

static void destroy_runtime(void *place)
{
    ekman_runtime_destroy(place);
}

/* All that could fail in keeping a runtime is done first, so that all its ranks keep it or none. */
static ekman_status make_place(struct site *site, ekman_runtime ***place)
{
    TRY(LIST_RESERVE(site->memory, site->runtimes, site->runtimes.count + 1));
    TRY(ALLOCATE_ZEROED(site->shared, *place, 1));
    return arena_defer(site->shared, destroy_runtime, *place);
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
                    channel_name(site->channel, site->runtime->rank).text, limit);
    }
    ekman_runtime *made;
    ekman_runtime **place = NULL;
    const ekman_status prepared = make_place(site, &place);
    ekman_status status = ekman_runtime_create(comm, &made);
    status = status == EKMAN_OK ? runtime_leave(made, prepared, NULL) : status;
    if (status != EKMAN_OK || prepared != EKMAN_OK) {
        ekman_runtime_destroy(&made);
        return FAIL(fault, status, "cannot use the communicator: %s", ekman_status_text(status));
    }
    made->threads = site->runtime->threads;
    made->time_limit = limit;
    made->chore = (struct chore){keep_channel_going, site};
    (void)snprintf(made->group, sizeof made->group, "%smodel '%s'",
                   site->runtimes.count > 0 ? "a part of " : "", site->model);
    *runtime = *place = made;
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
