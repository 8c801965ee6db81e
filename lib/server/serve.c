/* A server's loop: it answers calls, which begin tasks, and advances the tasks in turn. */

#include "base/numbers.h"
#include "comm/backoff.h"
#include "server/prefetch.h"
#include "server/writer/writer.h"

static ekman_status answer_place(struct cluster *cluster, const struct receiver *call)
{
    struct arena *scratch = cluster->runtime->scratch;
    const int servers = (int)cluster_servers(cluster)->count;
    const size_t count = call->size / sizeof(struct file_load);
    const size_t slab_bytes = MIN((size_t)call->header.numbers[0], cluster->channel->largest);
    struct assignment *assignments;
    TRY(ALLOCATE(scratch, assignments, count));
    if (cluster->placement == NULL) {
        TRY(placement_create(cluster->memory, servers, &cluster->placement));
    }
    TRY(placement_assign(cluster->placement, scratch, call->bytes, count, slab_bytes,
                         (size_t)servers > count && nc_file_can_be_shared(), assignments));
    TRY(channel_reply(cluster->channel, call->peer, call->header.id, assignments,
                      count * sizeof *assignments));
    arena_clear(scratch);
    return EKMAN_OK;
}

/* It never waits. A failure is in the channel, or in the cluster's runtime. */
static ekman_status answer(struct cluster *cluster, const struct receiver *call)
{
    const struct peer_tag root = {call->peer, (int)call->header.numbers[0]};
    switch ((enum cluster_call)call->header.type) {
    case CLUSTER_CALL_PLACE:
        return answer_place(cluster, call);
    case CLUSTER_CALL_WRITE:
        return writer_create(cluster, cluster->shared, root, &(struct writer *){0});
    case CLUSTER_CALL_READ:
        return prefetcher_create(cluster, cluster->shared, root);
    case CLUSTER_CALL_RELEASE:
        placement_release(cluster->placement, call->bytes, call->size / sizeof(struct assignment));
    }
    return EKMAN_OK;
}

struct service {
    struct cluster *cluster;
    struct receiver *call;
    int first_present; /* of the clients; the size of the cluster when all have closed */
    int first_early;   /* of those that ended early, or -1 */
    double last_moved;
    double last_warned;
};

static void check_close_notices(struct service *service)
{
    const struct cluster *cluster = service->cluster;
    const struct channel *channel = cluster->channel;
    service->first_present = channel->size;
    for (int rank = channel->size - 1; rank >= 0; rank--) {
        const int reason = channel_close_notice(channel, rank);
        service->first_present =
            cluster->group_of[rank] != 0 && reason == 0 ? rank : service->first_present;
        service->first_early = reason == CLUSTER_ENDED_EARLY ? rank : service->first_early;
    }
}

/* A task that waits too long for a message has timed out. A silent model may only be busy, so that
 * is a time-out only if the user has set the limit, or if a rank has ended early. */
static ekman_status check_timeout(struct service *service, double now)
{
    struct cluster *cluster = service->cluster;
    struct channel *channel = cluster->channel;
    const double limit = channel->time_limit;
    char what[FAULT_MESSAGE_SIZE / 2];
    int awaited = -1;
    for (const struct task *task = cluster->tasks; task != NULL && awaited < 0; task = task->next) {
        awaited = now - task->last_moved > limit ? task->awaits(task, what, sizeof what) : -1;
    }
    const bool held_up = awaited >= 0;
    if (!held_up && now - MAX(service->last_moved, service->last_warned) <= limit) {
        return EKMAN_OK;
    }

    struct fault fault = {0};
    fault_record(
        &fault, EKMAN_ERROR_TIMEOUT, "%s waited %.3g s for %s %s",
        channel_name(channel, channel->rank).text, limit,
        channel_name(channel, held_up ? awaited : service->first_present % channel->size).text,
        held_up ? what : "to take a step or to finish");
    if (held_up || cluster->limit_was_set || service->first_early >= 0) {
        channel->fatal = fault;
        return fault_copy(&cluster->runtime->fault, &fault);
    }
    if (channel->rank == cluster_servers(cluster)->items[0]) {
        cluster_log(cluster, EKMAN_EVENT_WARNING, "%s, and keeps waiting", fault.message);
    }
    service->last_warned = now;
    return EKMAN_OK;
}

static ekman_status serve_once(struct service *service)
{
    struct cluster *cluster = service->cluster;
    struct channel *channel = cluster->channel;
    if (cluster->interrupted) {
        return FAIL(&cluster->runtime->fault, EKMAN_ERROR_TIMEOUT, "%s was interrupted",
                    channel_name(channel, channel->rank).text);
    }
    const int64_t moves = channel->moves;
    const int64_t closed_peers = channel->closed_peers;
    TRY(channel_progress(channel));
    bool moved = channel->closed_peers != closed_peers;
    if (moved) {
        check_close_notices(service);
    }

    bool called;
    TRY(channel_receive(service->call, (struct peer_tag){CHANNEL_ANY, CLUSTER_TAG_CALLS}, &called));
    if (called) {
        TRY(answer(cluster, service->call));
    }
    if (cluster_advance(cluster, &moved) != EKMAN_OK) {
        return fault_copy(&cluster->runtime->fault, &cluster->failure);
    }
    for (struct task *task = cluster->tasks, *next; task != NULL; task = next) {
        next = task->next;
        arena_destroy(task->done ? task->memory : NULL);
    }

    const double now = backoff_clock();
    service->last_moved = moved || channel->moves != moves ? now : service->last_moved;
    backoff_pause(now - service->last_moved, PACE_RELAXED);
    return check_timeout(service, now);
}

static ekman_status serve(struct cluster *cluster)
{
    struct service service = {.cluster = cluster, .first_early = -1, .last_moved = backoff_clock()};
    TRY(channel_create_receiver(cluster->channel, cluster->shared, &service.call));
    check_close_notices(&service);
    while (service.first_present < cluster->channel->size || cluster->tasks != NULL) {
        TRY(serve_once(&service));
    }

    if (service.first_early >= 0) {
        fault_record(&cluster->failure, EKMAN_ERROR_ARGUMENT,
                     "%s ended without calling ekman_world_finish",
                     channel_name(cluster->channel, service.first_early).text);
    }
    TRY(channel_finish(cluster->channel, NULL, 0, 0, CLUSTER_FINISHED));
    return fault_copy(&cluster->runtime->fault, &cluster->failure);
}

ekman_status cluster_serve(struct cluster *cluster)
{
    struct fault *fault = runtime_local_fault(cluster->runtime);
    if (cluster->model != NULL || cluster->shared == NULL || cluster->channel->finishing) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "only a rank that joined the world without a model serves, and only once");
    }
    const ekman_status status = channel_move_fault(cluster->channel, serve(cluster), fault);
    if (status != EKMAN_OK) {
        fault_record(fault, status, "%s", ekman_status_text(status));
    }

    /* If it gave up, the caller will abort the job, so the files are closed first. */
    arena_clear(cluster->shared);
    return status;
}
