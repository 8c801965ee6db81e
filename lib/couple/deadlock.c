/* Waiting for a result, and finding out that it will never come.
 *
 * A side that ends tells its peers. A rank that has waited a while sends a *probe* to the rank that
 * it waits for. If that has not sent the result and is itself waiting, it adds itself and passes
 * the probe on. A probe that comes round shows that none of those ranks can ever go on. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "comm/backoff.h"
#include "couple/connection.h"
#include "couple/deadlock.h"

enum notice {
    NOTICE_END,
    NOTICE_PROBE,
    NOTICE_DEADLOCK,
};

/* The numbers in the heading of an end. Its bytes are the ending. */
enum {
    END_COUPLING,
    END_SIDE,
    END_RESULT,
};

/* Seconds. A wait that is over sooner costs no probe. */
static const double PROBE_DELAY = 0.02;

static ekman_status notify(const struct coupler *coupler, int rank, enum notice notice,
                           const struct circle *circle)
{
    return channel_notify(coupler->cluster->channel, (struct peer_tag){rank, coupler->tag},
                          (struct header){.type = (int32_t)notice}, circle->hops,
                          circle->count * sizeof *circle->hops);
}

ekman_status deadlock_notify_end(struct connection *connection, enum coupling_side side,
                                 struct ending ending)
{
    const struct coupler *coupler = connection->coupler;
    const peer_list *peers = &connection->transport.peers[side == SENDER ? RECEIVER : SENDER];
    const struct header header = {.type = NOTICE_END,
                                  .numbers = {[END_COUPLING] = connection->coupling->number,
                                              [END_SIDE] = side,
                                              [END_RESULT] = connection->next}};
    connection->endings[side] = ending;
    for (size_t i = 0; i < peers->count; i++) {
        const struct peer_tag to = {peers->items[i].rank, coupler->tag};
        TRY(channel_notify(coupler->cluster->channel, to, header, &ending, sizeof ending));
    }
    return EKMAN_OK;
}

static void hear_end(const struct coupler *coupler, const struct receiver *receiver)
{
    const int64_t *numbers = receiver->header.numbers;
    struct connection *connection = &coupler->connections[numbers[END_COUPLING]];
    const peer_list *peers = &connection->transport.peers[numbers[END_SIDE]];
    memcpy(&connection->endings[numbers[END_SIDE]], receiver->bytes, sizeof(struct ending));
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->items[i].rank == receiver->peer) {
            peers->items[i].has_ended = true;
            peers->items[i].end = numbers[END_RESULT];
        }
    }
}

static bool is_same_wait(const struct hop *a, const struct hop *b)
{
    return a->coupling == b->coupling && a->result == b->result;
}

static bool circle_has(const struct circle *circle, const struct hop *hop)
{
    bool has = false;
    for (size_t i = 0; i < circle->count; i++) {
        has |= is_same_wait(&circle->hops[i], hop);
    }
    return has;
}

/* Each rank passes the news on once, so that all of those that wait give the same reason. */
static ekman_status distributed_deadlock(struct coupler *coupler, const struct circle *circle)
{
    if (circle_has(&coupler->deadlock, &circle->hops[0])) {
        return EKMAN_OK;
    }
    coupler->deadlock = *circle;
    for (size_t i = 0; i < coupler->couplings->count; i++) {
        const struct connection *connection = &coupler->connections[i];
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            const peer_list *peers =
                &connection->transport.peers[side == SENDER ? RECEIVER : SENDER];
            for (size_t k = 0; connection->endpoints[side] != NULL && k < peers->count; k++) {
                TRY(notify(coupler, peers->items[k].rank, NOTICE_DEADLOCK, circle));
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status hear_probe(struct coupler *coupler, struct circle *path)
{
    const struct hop *asker = &path->hops[path->count - 1];
    if (coupler->awaited < 0 || coupler->connections[asker->coupling].next > asker->result) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < path->count; i++) {
        if (path->hops[i].rank == coupler->waiting.rank &&
            is_same_wait(&path->hops[i], &coupler->waiting)) {
            path->count -= i;
            memmove(path->hops, path->hops + i, path->count * sizeof *path->hops);
            return distributed_deadlock(coupler, path);
        }
    }
    if (path->count == COUPLER_MAX_HOPS) {
        return EKMAN_OK;
    }
    path->hops[path->count++] = coupler->waiting;
    return notify(coupler, coupler->awaited, NOTICE_PROBE, path);
}

ekman_status deadlock_listen(struct coupler *coupler, bool *moved)
{
    struct receiver *receiver = coupler->receiver;
    for (;;) {
        bool arrived;
        TRY(channel_receive(receiver, (struct peer_tag){CHANNEL_ANY, coupler->tag}, &arrived));
        if (!arrived) {
            return EKMAN_OK;
        }
        *moved = true;
        if (receiver->header.type == NOTICE_END) {
            hear_end(coupler, receiver);
            continue;
        }
        struct circle circle = {.count = receiver->size / sizeof(struct hop)};
        memcpy(circle.hops, receiver->bytes, receiver->size);
        TRY(receiver->header.type == NOTICE_PROBE ? hear_probe(coupler, &circle)
                                                  : distributed_deadlock(coupler, &circle));
    }
}

static ekman_status report_deadlock(const struct coupler *coupler, struct fault *fault)
{
    struct arena *memory = coupler->task.memory;
    const struct circle *circle = &coupler->deadlock;
    char *waits = NULL;
    for (size_t number = 0; number < coupler->couplings->count; number++) {
        const struct coupling_end *ends = coupler->couplings->items[number].ends;
        size_t i = 0;
        while (i < circle->count && circle->hops[i].coupling != (int)number) {
            i++;
        }
        if (i < circle->count) {
            TRY(text_append(memory, &waits, "%scontext '%s' waits in step %" PRId64 " for '%s'",
                            waits != NULL ? ", and " : "", ends[RECEIVER].context,
                            circle->hops[i].step, ends[SENDER].name));
        }
    }
    if (circle->count == 1) {
        fault_record(fault, EKMAN_ERROR_ARGUMENT,
                     "%s, which the same rank has yet to send; let the sender take its turn first, "
                     "or give the coupling a longer lag",
                     waits);
    } else {
        fault_record(fault, EKMAN_ERROR_ARGUMENT,
                     "the models wait for each other: %s; give one of these couplings a longer lag",
                     waits);
    }
    arena_free(waits);
    return EKMAN_ERROR_ARGUMENT;
}

static ekman_status report_end(const struct connection *connection, int64_t result, int64_t step,
                               struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    const enum calendar calendar = connection->infos[SENDER].clock.calendar;
    if (connection->endings[SENDER].date >= clock_time(connection->times.periods.clock, step)) {
        return COUPLING_FAIL(
            fault, coupling,
            "context '%s' ended at %s, but '%s' needs all of %s in its step %" PRId64
            "; with a lag of less than a period, the sender has to finish that",
            coupling->ends[SENDER].context,
            calendar_text(calendar, connection->endings[SENDER].date).text,
            coupling->ends[RECEIVER].context,
            coupling_schedule_result_text(&connection->times, result).text, step);
    }
    return COUPLING_FAIL(fault, coupling,
                         "the models end at different dates: context '%s' ended at %s, but '%s' "
                         "needs %s in its step %" PRId64,
                         coupling->ends[SENDER].context,
                         calendar_text(calendar, connection->endings[SENDER].date).text,
                         coupling->ends[RECEIVER].context,
                         coupling_schedule_result_text(&connection->times, result).text, step);
}

static ekman_status report_lack(const struct connection *connection, int64_t result, int64_t step,
                                struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    return COUPLING_FAIL(fault, coupling,
                         "context '%s' needs %s in step %" PRId64
                         ", but '%s' did not send the field for that",
                         coupling->ends[RECEIVER].context,
                         coupling_schedule_result_text(&connection->times, result).text, step,
                         coupling->ends[SENDER].context);
}

static ekman_status keep_watch(struct connection *connection, int64_t result, int64_t step,
                               struct fault *fault)
{
    struct coupler *coupler = connection->coupler;
    const struct coupling_end *ends = connection->coupling->ends;
    char what[FAULT_MESSAGE_SIZE / 2];
    (void)snprintf(what, sizeof what, "to send '%s', which context '%s' needs in step %" PRId64,
                   ends[SENDER].name, ends[RECEIVER].context, step);

    const double start = backoff_clock();
    int probed = -1;
    for (struct wait_state wait = {.what = what};;) {
        TRY(transport_collect(&connection->transport, result, &(bool){false}));
        const struct peer *peer = transport_awaited(&connection->transport, result);
        if (peer == NULL && !transport_received(&connection->transport, result).lacks) {
            return EKMAN_OK;
        }

        /* A sender may have given up because of a deadlock, which is then the reason to give. */
        coupler->awaited = wait.peer = peer != NULL ? peer->rank : -1;
        TRY(deadlock_listen(coupler, &(bool){false}));
        if (circle_has(&coupler->deadlock, &coupler->waiting)) {
            return report_deadlock(coupler, fault);
        }
        if (peer == NULL) {
            return report_lack(connection, result, step, fault);
        }
        if (peer->has_ended && peer->end <= result) {
            return report_end(connection, result, step, fault);
        }
        if (probed != peer->rank && !peer->has_ended && backoff_clock() - start > PROBE_DELAY) {
            probed = peer->rank;
            TRY(notify(coupler, probed, NOTICE_PROBE, &(struct circle){1, {coupler->waiting}}));
        }
        TRY(channel_wait(coupler->cluster->channel, &wait));
    }
}

ekman_status deadlock_await(struct connection *connection, int64_t result, int64_t step,
                            struct fault *fault)
{
    struct coupler *coupler = connection->coupler;
    connection->transport.wanted = result;
    coupler->waiting =
        (struct hop){coupler->cluster->channel->rank, connection->coupling->number, result, step};
    const ekman_status status = keep_watch(connection, result, step, fault);
    coupler->awaited = -1;
    return connection_move_fault(coupler, status, fault);
}
