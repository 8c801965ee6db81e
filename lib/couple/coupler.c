/* Making the coupler, connecting it, and seeing its last messages home. */
#include "couple/coupler.h"

#include <stdio.h>

#include "comm/collective.h"
#include "couple/connection_build.h"
#include "couple/deadlock.h"
#include "couple/handshake.h"

static const char *model_of(const struct cluster *cluster, int rank)
{
    return cluster->groups.items[cluster->group_of[rank]].model;
}

/* `*any` tells whether a model has couplings. */
static ekman_status compare_definitions(struct cluster *cluster, uint64_t digest, bool *any)
{
    ekman_runtime *runtime = cluster->runtime;
    struct gathered all;
    TRY(collective_gather(runtime, runtime->scratch, &digest, 1, sizeof digest, &all));
    const uint64_t *digests = all.items;
    int first = -1;
    for (int rank = 0; rank < runtime->size; rank++) {
        first = first < 0 && digests[rank] != 0 ? rank : first;
        if (digests[rank] != 0 && digests[rank] != digests[first]) {
            return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                        "the models '%s' and '%s' have different couplings; give both the same "
                        "<coupling_definition>",
                        model_of(cluster, first), model_of(cluster, rank));
        }
    }
    *any = first >= 0;
    return EKMAN_OK;
}

ekman_status coupler_create(struct cluster *cluster, ekman_runtime *model,
                            const coupling_list *couplings, struct coupler **coupler)
{
    bool any;
    MPI_Comm comm;
    *coupler = NULL;
    TRY(compare_definitions(cluster, coupling_digest(couplings), &any));
    if (!any) {
        return EKMAN_OK;
    }
    TRY(runtime_check_mpi(cluster->runtime,
                          MPI_Comm_split(cluster->runtime->comm,
                                         couplings->count > 0 ? 0 : MPI_UNDEFINED, 0, &comm)));
    if (comm == MPI_COMM_NULL) {
        return EKMAN_OK;
    }

    ekman_runtime *runtime;
    const ekman_status status = cluster_runtime(cluster, comm, &runtime);
    MPI_Comm_free(&comm);
    TRY(status);
    if (runtime != model) {
        (void)snprintf(runtime->group, sizeof runtime->group, "the coupled models");
        runtime_set_task(runtime, "ekman_world_connect");
    }
    TRY(ALLOCATE(cluster->memory, *coupler, 1));
    **coupler = (struct coupler){.cluster = cluster,
                                 .runtime = runtime,
                                 .model = model,
                                 .couplings = couplings,
                                 .awaited = -1};
    return EKMAN_OK;
}

/* Whatever a rank waits for, it takes in what others send, so that their budgets do not fill. */
static ekman_status advance(struct task *task, bool *moved)
{
    struct coupler *coupler = (struct coupler *)task;
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        TRY(transport_collect(&coupler->connections[i].transport, INT64_MAX, moved));
    }
    return deadlock_listen(coupler, moved);
}

static int awaits_nobody(const struct task *task, char *what, size_t size)
{
    (void)task;
    (void)snprintf(what, size, "%s", "");
    return -1;
}

static ekman_status make_connections(struct coupler *coupler, struct endpoints *const *contexts,
                                     size_t count, struct connection **connections)
{
    ekman_runtime *runtime = coupler->runtime;
    if (coupler->has_tried) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "a world connects only once");
    }
    coupler->has_tried = true;
    coupler->task = (struct task){.advance = advance, .awaits = awaits_nobody};
    TRY(arena_create(runtime->handles, &coupler->task.memory));
    TRY(ALLOCATE_ZEROED(coupler->task.memory, *connections, coupler->couplings->count));
    coupler->connections = *connections;
    TRY(handshake(coupler, contexts, count, *connections));
    TRY(connection_build(coupler, *connections));
    return channel_create_receiver(coupler->cluster->channel, coupler->task.memory,
                                   &coupler->receiver);
}

/* The runtime knows only the number of a rank that has left. */
static ekman_status name_deserter(const struct coupler *coupler, ekman_status status)
{
    ekman_runtime *runtime = coupler->runtime;
    const int deserter = (int)runtime->error_flags[ERROR_FLAG_LEAVES];
    const struct coupling *coupling = &coupler->couplings->items[0];
    rank_list ranks = {0};
    if (runtime_is_dead(runtime) && runtime->voting == MPI_REQUEST_NULL &&
        deserter < runtime->size &&
        cluster_ranks_of(coupler->cluster, runtime, runtime->scratch, &ranks) == EKMAN_OK) {
        fault_clear(&runtime->fault);
        fault_record(&runtime->fault, status,
                     "model '%s' ended without calling ekman_world_connect, where model '%s' "
                     "waited for it",
                     model_of(coupler->cluster, ranks.items[deserter]), coupler->cluster->model);
    }
    return runtime_is_dead(runtime) ? coupling_add_context(&runtime->fault, coupling, status)
                                    : status;
}

static ekman_status begin(struct coupler *coupler)
{
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        struct connection *connection = &coupler->connections[i];
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            if (connection->endpoints[side] != NULL) {
                connection->endpoints[side]->connection = connection;
            }
        }
    }

    /* Whatever fails from here on, the ports tell their peers when they close. */
    TRY(cluster_add_task(coupler->cluster, &coupler->task));
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        struct endpoint *endpoint = coupler->connections[i].endpoints[SENDER];
        if (endpoint != NULL && sender_begin(endpoint) != EKMAN_OK) {
            return fault_copy(&coupler->runtime->fault, &endpoint->graph->runtime->fault);
        }
    }
    return EKMAN_OK;
}

ekman_status coupler_connect(struct coupler *coupler, struct endpoints *const *contexts,
                             size_t count)
{
    ekman_runtime *runtime = coupler->runtime;
    struct connection *earlier = coupler->connections;
    struct connection *connections;
    runtime_enter(runtime);
    runtime_set_task(runtime, "ekman_world_connect");
    const ekman_status status =
        runtime_leave(runtime, make_connections(coupler, contexts, count, &connections), NULL);
    if (status != EKMAN_OK) {
        coupler->connections = earlier;
        return name_deserter(coupler, status);
    }
    return runtime_leave(runtime, begin(coupler), NULL);
}

/* A peer that has not ended, or whose last results are still on their way; or null. */
static const struct peer *find_straggler(const struct connection *connection,
                                         enum coupling_side side)
{
    const peer_list *peers = &connection->transport.peers[side];
    for (size_t i = 0; i < peers->count; i++) {
        const struct peer *peer = &peers->items[i];
        if (!peer->has_ended || (side == SENDER && peer->next < peer->end)) {
            return peer;
        }
    }
    return NULL;
}

static ekman_status await_end(struct connection *connection, enum coupling_side side)
{
    struct coupler *coupler = connection->coupler;
    const struct coupling_end *ends = connection->coupling->ends;
    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(what, sizeof what, "to finish context '%s', in the coupling of '%s' to '%s'",
                   ends[side].context, ends[SENDER].name, ends[RECEIVER].name);
    for (struct wait_state wait = {.what = what};;) {
        TRY(advance(&coupler->task, &(bool){false}));
        const struct peer *peer = find_straggler(connection, side);
        if (peer == NULL) {
            return EKMAN_OK;
        }
        wait.peer = peer->rank;
        TRY(channel_wait(coupler->cluster->channel, &wait));
    }
}

static ekman_status compare_endings(const struct connection *connection, struct fault *fault)
{
    const struct ending *sender = &connection->endings[SENDER];
    const struct ending *receiver = &connection->endings[RECEIVER];
    const struct coupling *coupling = connection->coupling;
    const enum calendar calendar = connection->infos[SENDER].clock.calendar;
    const moment earlier = MIN(sender->date, receiver->date);
    const bool will_go_on = sender->has_saved && receiver->has_saved;
    if (sender->is_known && receiver->is_known &&
        MAX(sender->date, receiver->date) >
            (will_go_on ? connection_latest_date(connection, earlier) : earlier)) {
        return COUPLING_FAIL(
            fault, coupling,
            "the models end at different dates: context '%s' at %s, and '%s' at %s",
            coupling->ends[SENDER].context, calendar_text(calendar, sender->date).text,
            coupling->ends[RECEIVER].context, calendar_text(calendar, receiver->date).text);
    }
    return EKMAN_OK;
}

static ekman_status finish(struct coupler *coupler, struct fault *fault)
{
    const size_t count = coupler->connections != NULL ? coupler->couplings->count : 0;
    const struct fault *fatal = &coupler->cluster->channel->fatal;
    if (fatal->status == EKMAN_ERROR_MEMORY) {
        return fault_copy(fault, fatal);
    }
    for (size_t i = 0; i < count; i++) {
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            TRY(connection_move_fault(coupler, await_end(&coupler->connections[i], side), fault));
        }
    }
    for (size_t i = 0; i < count; i++) {
        TRY(compare_endings(&coupler->connections[i], fault));
    }
    return EKMAN_OK;
}

ekman_status coupler_finish(struct coupler *coupler)
{
    ekman_runtime *model = coupler->model;
    runtime_enter(model);
    runtime_set_task(model, "ekman_world_finish");
    const ekman_status status = runtime_leave(model, finish(coupler, &model->fault), NULL);
    coupler->task.done = true;
    return status;
}
