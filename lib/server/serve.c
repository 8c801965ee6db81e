/* A server's loop: it answers calls, which begin tasks, and advances the tasks in turn. */
#include <stdio.h>

#include "base/numbers.h"
#include "comm/backoff.h"
#include "server/prefetch.h"
#include "server/writer/writer.h"

static ekman_status answer_place(struct site *site, const struct letter *call)
{
    struct arena *scratch = site->runtime->scratch;
    const int servers = (int)site_servers(site)->count;
    const size_t count = call->size / sizeof(struct demand);
    const size_t slab_bytes = MIN((size_t)call->heading.numbers[0], site->channel->largest);
    struct assignment *assignments;
    TRY(ALLOCATE(scratch, assignments, count));
    TRY(site->placement == NULL ? placement_create(site->memory, servers, &site->placement)
                                : EKMAN_OK);
    TRY(placement_assign(site->placement, scratch, call->bytes, count, slab_bytes,
                         (size_t)servers > count && output_can_be_shared(), assignments));
    TRY(channel_reply(site->channel, call->peer, call->heading.id, assignments,
                      count * sizeof *assignments));
    arena_clear(scratch);
    return EKMAN_OK;
}

static ekman_status answer_vacate(struct site *site, const struct letter *call)
{
    placement_vacate(site->placement, call->bytes, call->size / sizeof(struct assignment));
    return EKMAN_OK;
}

static ekman_status answer_write(struct site *site, const struct letter *call)
{
    struct writer *writer;
    const struct address leader = {call->peer, (int)call->heading.numbers[0]};
    return writer_create(site, site->shared, leader, &writer);
}

static ekman_status answer_read(struct site *site, const struct letter *call)
{
    const struct address leader = {call->peer, (int)call->heading.numbers[0]};
    return fetcher_create(site, site->shared, leader);
}

/* None of these waits. Each fails in the channel, or in the site's runtime. */
static ekman_status (*const ANSWERS[SITE_CALLS])(struct site *, const struct letter *) = {
    [SITE_CALL_PLACE] = answer_place,
    [SITE_CALL_VACATE] = answer_vacate,
    [SITE_CALL_WRITE] = answer_write,
    [SITE_CALL_READ] = answer_read,
};

struct service {
    struct site *site;
    struct letter *call;
    int first_present; /* of the models' ranks; the size of the site when all have left */
    int first_early;   /* of those that ended early, or -1 */
    double last_moved;
    double last_warned;
};

static void take_attendance(struct service *service)
{
    const struct site *site = service->site;
    const struct channel *channel = site->channel;
    service->first_present = channel->size;
    for (int rank = channel->size - 1; rank >= 0; rank--) {
        const int word = channel_farewell(channel, rank);
        service->first_present =
            site->group_of[rank] != 0 && word == 0 ? rank : service->first_present;
        service->first_early = word == SITE_ENDED_EARLY ? rank : service->first_early;
    }
}

/* To be held up in the middle of something is a fault. A model that is silent may only be busy:
 * that is a fault if the user has set the limit, or if a rank has ended early. */
static ekman_status check_patience(struct service *service, double now)
{
    struct site *site = service->site;
    struct channel *channel = site->channel;
    const double limit = channel->time_limit;
    char what[FAULT_MESSAGE_SIZE / 2];
    int awaited = -1;
    for (const struct task *task = site->tasks; task != NULL && awaited < 0; task = task->next) {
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
    if (held_up || site->limit_was_set || service->first_early >= 0) {
        channel->breakage = fault;
        return FAIL(&site->runtime->fault, fault.status, "%s", fault.message);
    }
    if (channel->rank == site_servers(site)->items[0]) {
        site_tell(site, EKMAN_EVENT_WARNING, "%s, and waits on", fault.message);
    }
    service->last_warned = now;
    return EKMAN_OK;
}

static ekman_status serve_once(struct service *service)
{
    struct site *site = service->site;
    struct channel *channel = site->channel;
    if (site->interrupted) {
        return FAIL(&site->runtime->fault, EKMAN_ERROR_TIMEOUT, "%s was interrupted",
                    channel_name(channel, channel->rank).text);
    }
    const int64_t moves = channel->moves;
    const int64_t departures = channel->departures;
    TRY(channel_progress(channel));
    bool moved = channel->departures != departures;
    if (moved) {
        take_attendance(service);
    }

    bool called;
    TRY(channel_receive(service->call, (struct address){CHANNEL_ANY, SITE_STREAM_CALLS}, &called));
    TRY(called ? ANSWERS[service->call->heading.type](site, service->call) : EKMAN_OK);
    const ekman_status advanced = site_advance(site, &moved);
    if (advanced != EKMAN_OK) {
        return FAIL(&site->runtime->fault, advanced, "%s", site->failure.message);
    }
    for (struct task *task = site->tasks, *next; task != NULL; task = next) {
        next = task->next;
        arena_destroy(task->done ? task->memory : NULL);
    }

    const double now = patience_clock();
    service->last_moved = moved || channel->moves != moves ? now : service->last_moved;
    patience_pause(now - service->last_moved, PACE_RELAXED);
    return check_patience(service, now);
}

static ekman_status serve(struct site *site)
{
    struct service service = {.site = site, .first_early = -1, .last_moved = patience_clock()};
    TRY(channel_create_letter(site->channel, site->shared, &service.call));
    take_attendance(&service);
    while (service.first_present < site->channel->size || site->tasks != NULL) {
        TRY(serve_once(&service));
    }

    if (service.first_early >= 0) {
        fault_record(&site->failure, EKMAN_ERROR_ARGUMENT,
                     "%s ended without calling ekman_world_finish",
                     channel_name(site->channel, service.first_early).text);
    }
    TRY(channel_finish(site->channel, NULL, 0, SITE_FINISHED));
    return site->failure.status == EKMAN_OK
               ? EKMAN_OK
               : FAIL(&site->runtime->fault, site->failure.status, "%s", site->failure.message);
}

ekman_status site_serve(struct site *site)
{
    struct fault *fault = runtime_local_fault(site->runtime);
    if (site->model != NULL || site->shared == NULL || site->channel->finishing) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "only a rank that joined the world without a model serves, and only once");
    }
    const ekman_status status = channel_pass(site->channel, serve(site), fault);
    if (status != EKMAN_OK) {
        fault_record(fault, status, "%s", ekman_status_text(status));
    }

    /* If it gave up, the caller will abort the job, so the files are closed first. */
    arena_clear(site->shared);
    return status;
}
