/* Waiting for a coupling field, and finding out that it will never come.
 *
 * A side that ends notifies its peers. A rank that has waited a while sends a probe to the rank
 * that it waits for. If that has not sent the field and is itself waiting, it adds itself and
 * passes the probe on. A probe that returns to one of its ranks shows that none of them can ever
 * continue. */
#include "couple/deadlock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "comm/backoff.h"

enum notice {
    NOTICE_END,
    NOTICE_PROBE,
    NOTICE_DEADLOCK,
};

/* The numbers in the header of a NOTICE_END, whose bytes are a struct ending. */
enum {
    END_COUPLING,
    END_SIDE,
    END_PERIOD,
};

/* A wait of fewer seconds than this costs no probe. */
static const double PROBE_DELAY = 0.02;

static ekman_status notify(const struct coupler *coupler, int rank, enum notice notice,
                           const struct wait_chain *chain)
{
    return channel_notify(coupler->cluster->channel, (struct peer_tag){rank, coupler->tag},
                          (struct header){.type = (int32_t)notice}, chain->hops,
                          chain->count * sizeof *chain->hops);
}

ekman_status deadlock_notify_end(struct connection *connection, enum coupling_side side,
                                 struct ending ending)
{
    const struct coupler *coupler = connection->coupler;
    const peer_list *peers = &connection->transport.peers[coupling_other_side(side)];
    const struct header header = {.type = NOTICE_END,
                                  .numbers = {[END_COUPLING] = connection->coupling->number,
                                              [END_SIDE] = side,
                                              [END_PERIOD] = connection->next}};
    connection->endings[side] = ending;
    for (size_t i = 0; i < peers->count; i++) {
        const struct peer_tag to = {peers->items[i].rank, coupler->tag};
        TRY(channel_notify(coupler->cluster->channel, to, header, &ending, sizeof ending));
    }
    return EKMAN_OK;
}

static void receive_end(const struct coupler *coupler, const struct receiver *receiver)
{
    const int64_t *numbers = receiver->header.numbers;
    struct connection *connection = &coupler->connections[numbers[END_COUPLING]];
    const peer_list *peers = &connection->transport.peers[numbers[END_SIDE]];
    memcpy(&connection->endings[numbers[END_SIDE]], receiver->bytes, sizeof(struct ending));
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->items[i].rank == receiver->peer) {
            peers->items[i].has_ended = true;
            peers->items[i].end = numbers[END_PERIOD];
        }
    }
}

static bool is_same_wait(const struct hop *a, const struct hop *b)
{
    return a->coupling == b->coupling && a->period == b->period;
}

static bool chain_has(const struct wait_chain *chain, const struct hop *hop)
{
    bool has = false;
    for (size_t i = 0; i < chain->count; i++) {
        has |= is_same_wait(&chain->hops[i], hop);
    }
    return has;
}

/* Each rank forwards the notice once, so that all of those that wait give the same reason. */
static ekman_status announce_deadlock(struct coupler *coupler, const struct wait_chain *chain)
{
    if (chain_has(&coupler->deadlock, &chain->hops[0])) {
        return EKMAN_OK;
    }
    coupler->deadlock = *chain;
    for (size_t i = 0; i < coupler->count; i++) {
        const struct connection *connection = &coupler->connections[i];
        for (enum coupling_side side = SENDER; side < SIDES; side++) {
            const peer_list *peers = &connection->transport.peers[coupling_other_side(side)];
            for (size_t k = 0; connection->endpoints[side] != NULL && k < peers->count; k++) {
                TRY(notify(coupler, peers->items[k].rank, NOTICE_DEADLOCK, chain));
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status receive_probe(struct coupler *coupler, struct wait_chain *path)
{
    const struct hop *asker = &path->hops[path->count - 1];
    if (coupler->awaited < 0 || coupler->connections[asker->coupling].next > asker->period) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < path->count; i++) {
        if (path->hops[i].rank == coupler->waiting.rank &&
            is_same_wait(&path->hops[i], &coupler->waiting)) {
            path->count -= i;
            memmove(path->hops, path->hops + i, path->count * sizeof *path->hops);
            return announce_deadlock(coupler, path);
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
            receive_end(coupler, receiver);
            continue;
        }
        struct wait_chain chain = {.count = receiver->size / sizeof(struct hop)};
        memcpy(chain.hops, receiver->bytes, receiver->size);
        if (receiver->header.type == NOTICE_PROBE) {
            TRY(receive_probe(coupler, &chain));
        } else {
            TRY(announce_deadlock(coupler, &chain));
        }
    }
}

static ekman_status report_deadlock(const struct coupler *coupler, struct fault *fault)
{
    struct arena *memory = coupler->task.memory;
    const struct wait_chain *chain = &coupler->deadlock;
    char *waits = NULL;
    for (size_t number = 0; number < coupler->count; number++) {
        const struct coupling_end *ends = coupler->connections[number].coupling->ends;
        size_t i = 0;
        while (i < chain->count && chain->hops[i].coupling != (int)number) {
            i++;
        }
        if (i < chain->count) {
            TRY(text_append(memory, &waits, "%scontext '%s' waits in step %" PRId64 " for '%s'",
                            waits != NULL ? ", and " : "", ends[RECEIVER].context,
                            chain->hops[i].step, ends[SENDER].name));
        }
    }
    if (chain->count == 1) {
        fault_record(fault, EKMAN_ERROR_ARGUMENT,
                     "%s, which the same rank has yet to send; step the sending context first, "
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

/* `has_ended` says whether the sender ended before the period did, or else omitted a send. */
static ekman_status report_no_field(const struct connection *connection, bool has_ended,
                                    struct fault *fault)
{
    const struct coupling *coupling = connection->coupling;
    const char *sender = coupling->ends[SENDER].context;
    const char *receiver = coupling->ends[RECEIVER].context;
    const int64_t step = connection->coupler->waiting.step;
    const struct period_text period =
        coupling_schedule_text(&connection->times, connection->coupler->waiting.period);
    if (!has_ended) {
        return COUPLING_FAIL(fault, coupling,
                             "context '%s' needs %s in step %" PRId64
                             ", but '%s' did not send the field for that",
                             receiver, period.text, step, sender);
    }

    const struct clock *clock = connection->times.periods.clock;
    const moment end = connection->endings[SENDER].date;
    if (end >= clock_time(clock, step)) {
        return COUPLING_FAIL(
            fault, coupling,
            "context '%s' ended at %s, but '%s' needs all of %s in its step %" PRId64
            "; with a lag of less than a period, the sender has to finish that",
            sender, calendar_text(clock->calendar, end).text, receiver, period.text, step);
    }
    return COUPLING_FAIL(fault, coupling,
                         "the models end at different dates: context '%s' ended at %s, but '%s' "
                         "needs %s in its step %" PRId64,
                         sender, calendar_text(clock->calendar, end).text, receiver, period.text,
                         step);
}

static ekman_status await_field(struct connection *connection, int64_t period, int64_t step,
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
        TRY(transport_collect(&connection->transport, period, &(bool){false}));
        const struct peer *peer = transport_awaited(&connection->transport, period);
        if (peer == NULL && !transport_received(&connection->transport, period).is_absent) {
            return EKMAN_OK;
        }

        /* A sender may have given up because of a deadlock, which is then the reason to give. */
        coupler->awaited = wait.peer = peer != NULL ? peer->rank : -1;
        TRY(deadlock_listen(coupler, &(bool){false}));
        if (chain_has(&coupler->deadlock, &coupler->waiting)) {
            return report_deadlock(coupler, fault);
        }
        if (peer == NULL || (peer->has_ended && peer->end <= period)) {
            return report_no_field(connection, peer != NULL, fault);
        }
        if (probed != peer->rank && !peer->has_ended && backoff_clock() - start > PROBE_DELAY) {
            probed = peer->rank;
            TRY(notify(coupler, probed, NOTICE_PROBE, &(struct wait_chain){1, {coupler->waiting}}));
        }
        TRY(channel_wait(coupler->cluster->channel, &wait));
    }
}

ekman_status deadlock_await(struct connection *connection, int64_t period, int64_t step,
                            struct fault *fault)
{
    struct coupler *coupler = connection->coupler;
    connection->transport.wanted = period;
    coupler->waiting =
        (struct hop){coupler->cluster->channel->rank, connection->coupling->number, period, step};
    const ekman_status status = await_field(connection, period, step, fault);
    coupler->awaited = -1;
    return connection_move_fault(coupler, status, fault);
}
