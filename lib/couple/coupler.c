/* Building the coupler when the models connect, and waiting for their last messages. */
#include "couple/coupler.h"

#include <stdio.h>

#include "comm/collective.h"
#include "couple/connection_build.h"
#include "couple/deadlock.h"
#include "couple/handshake.h"
#include "couple/receiver.h"
#include "couple/sender.h"

ekman_status coupler_reserve_ranks(struct cluster *cluster, const ekman_runtime *model,
                                   bool will_connect, ekman_runtime **runtime)
{
    int64_t any = will_connect;
    MPI_Comm comm = MPI_COMM_NULL;
    *runtime = NULL;
    TRY(collective_max(cluster->runtime, &any, 1));
    if (any) {
        const int colour = will_connect ? 0 : MPI_UNDEFINED;
        TRY(runtime_check_mpi(cluster->runtime,
                              MPI_Comm_split(cluster->runtime->comm, colour, 0, &comm)));
    }
    if (comm == MPI_COMM_NULL) {
        return EKMAN_OK;
    }

    const ekman_status status = cluster_runtime(cluster, comm, runtime);
    MPI_Comm_free(&comm);
    if (status == EKMAN_OK && *runtime != model) {
        (void)snprintf((*runtime)->group, sizeof(*runtime)->group, "the coupled models");
        runtime_set_task(*runtime, "ekman_world_connect");
    }
    return status;
}

/* The model of a rank of the coupled models' runtime. */
static ekman_status find_model(const struct cluster *cluster, const ekman_runtime *runtime,
                               int rank, const char **model)
{
    rank_list ranks = {0};
    TRY(cluster_ranks_of(cluster, runtime, runtime->scratch, &ranks));
    *model = cluster->groups.items[cluster->group_of[ranks.items[rank]]].model;
    return EKMAN_OK;
}

static ekman_status compare_couplings(const struct cluster *cluster, ekman_runtime *runtime,
                                      const coupling_list *couplings)
{
    const uint64_t digest = coupling_digest(couplings);
    struct gathered all;
    TRY(collective_gather(runtime, runtime->scratch, &digest, 1, sizeof digest, &all));
    const uint64_t *digests = all.items;
    for (int rank = 1; rank < runtime->size; rank++) {
        if (digests[rank] != digests[0]) {
            const char *models[2];
            TRY(find_model(cluster, runtime, 0, &models[0]));
            TRY(find_model(cluster, runtime, rank, &models[1]));
            return models[0] == models[1]
                       ? FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                              "the ranks of model '%s' have different couplings", models[0])
                       : FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                              "the models '%s' and '%s' have different couplings; give both the "
                              "same <coupling_definition>",
                              models[0], models[1]);
        }
    }
    return EKMAN_OK;
}

/* Whatever a rank waits for, it receives what others send, so that their buffers do not fill. */
static ekman_status advance(struct task *task, bool *moved)
{
    struct coupler *coupler = (struct coupler *)task;
    for (size_t i = 0; i < coupler->count; i++) {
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

static ekman_status build(struct cluster *cluster, ekman_runtime *runtime,
                          const coupling_list *couplings, struct endpoints *const *contexts,
                          size_t count, struct coupler **built)
{
    struct arena *memory;
    TRY(compare_couplings(cluster, runtime, couplings));

    /* The coupler is the older of the two, because its arena uses it while being destroyed. */
    TRY(ALLOCATE(runtime->handles, *built, 1));
    TRY(arena_create(runtime->handles, &memory));
    struct coupler *coupler = *built;
    *coupler =
        (struct coupler){.task = {.memory = memory, .advance = advance, .awaits = awaits_nobody},
                         .cluster = cluster,
                         .runtime = runtime,
                         .count = couplings->count,
                         .awaited = -1};
    TRY(ALLOCATE_ZEROED(memory, coupler->connections, coupler->count));
    for (size_t i = 0; i < coupler->count; i++) {
        coupler->connections[i].coupler = coupler;
        coupler->connections[i].coupling = couplings->items[i];
    }

    TRY(handshake(coupler, contexts, count));
    TRY(connection_build(coupler));
    return channel_create_receiver(cluster->channel, memory, &coupler->receiver);
}

/* A dead runtime's own message gives only the number of a rank that has left. */
static void explain_dead_runtime(const struct cluster *cluster, ekman_runtime *runtime,
                                 const coupling_list *couplings)
{
    const int left = (int)runtime->error_flags[ERROR_FLAG_LEAVES];
    const ekman_status status = runtime->fault.status;
    const char *model;
    if (runtime->reduction == MPI_REQUEST_NULL && left < runtime->size &&
        find_model(cluster, runtime, left, &model) == EKMAN_OK) {
        fault_clear(&runtime->fault);
        fault_record(&runtime->fault, status,
                     "model '%s' ended without calling ekman_world_connect, where model '%s' "
                     "waited for it",
                     model, cluster->model);
    }
    if (couplings->count > 0) {
        (void)coupling_add_context(&runtime->fault, couplings->items[0], status);
    }
}

static ekman_status begin(struct coupler *coupler)
{
    for (size_t i = 0; i < coupler->count; i++) {
        struct connection *connection = &coupler->connections[i];
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            if (connection->endpoints[side] != NULL) {
                connection->endpoints[side]->connection = connection;
            }
        }
    }

    /* Whatever fails from here on, the endpoints notify their peers when they close. */
    TRY(cluster_add_task(coupler->cluster, &coupler->task));
    for (size_t i = 0; i < coupler->count; i++) {
        struct endpoint *endpoint = coupler->connections[i].endpoints[SENDER];
        if (endpoint != NULL && sender_flush(endpoint, false) != EKMAN_OK) {
            return fault_copy(&coupler->runtime->fault, endpoint->fault);
        }
    }
    return EKMAN_OK;
}

ekman_status coupler_connect(struct cluster *cluster, ekman_runtime *runtime,
                             const coupling_list *couplings, struct endpoints *const *contexts,
                             size_t count, struct coupler **coupler)
{
    struct coupler *built = NULL;
    runtime_set_task(runtime, "ekman_world_connect");
    const ekman_status status =
        runtime_leave(runtime, build(cluster, runtime, couplings, contexts, count, &built), NULL);
    if (runtime_is_dead(runtime)) {
        explain_dead_runtime(cluster, runtime, couplings);
    }
    if (status != EKMAN_OK || built == NULL) {
        return status;
    }
    *coupler = built;
    return runtime_leave(runtime, begin(built), NULL);
}

ekman_status coupler_meet(const struct coupler *coupler, ekman_runtime *runtime)
{
    return coupler != NULL ? receiver_meet(coupler, runtime, NULL) : EKMAN_OK;
}

/* Returns a peer that has not ended or whose last fields have not arrived, or null. */
static const struct peer *find_running_peer(const struct connection *connection,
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
    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(what, sizeof what, "to finish context '%s', in %s",
                   connection->coupling->ends[side].context, connection->coupling->label);
    for (struct wait_state wait = {.what = what};;) {
        TRY(advance(&coupler->task, &(bool){false}));
        const struct peer *peer = find_running_peer(connection, side);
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
    const bool will_continue = sender->has_saved && receiver->has_saved;
    if (sender->is_known && receiver->is_known &&
        MAX(sender->date, receiver->date) >
            (will_continue ? connection_latest_date(connection, earlier) : earlier)) {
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
    const struct fault *fatal = &coupler->cluster->channel->fatal;
    if (fatal->status == EKMAN_ERROR_MEMORY) {
        return fault_copy(fault, fatal);
    }
    for (size_t i = 0; i < coupler->count; i++) {
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            TRY(connection_move_fault(coupler, await_end(&coupler->connections[i], side), fault));
        }
    }
    for (size_t i = 0; i < coupler->count; i++) {
        TRY(compare_endings(&coupler->connections[i], fault));
    }
    return EKMAN_OK;
}

ekman_status coupler_finish(struct coupler *coupler, ekman_runtime *model)
{
    runtime_enter(model);
    runtime_set_task(model, "ekman_world_finish");
    const ekman_status status = runtime_leave(model, finish(coupler, &model->fault), NULL);
    coupler->task.done = true;
    return status;
}
