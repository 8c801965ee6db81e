/* Forwarding messages in hops. The distance from a message to its receiver, upward round the ring
 * of ranks, is written in some radix, and each hop covers one digit of it. */
#include "comm/sparse_exchange_hops.h"

#include <limits.h>
#include <string.h>

#include "base/numbers.h"

enum {
    MAX_RADIX = 4 /* 4,096 ranks are then 6 hops apart, and have 18 partners each */
};

/* Partner `digit` lies so many strides away. Partner 0 is this rank. */
struct hop {
    ekman_runtime *runtime;
    int radix;
    int64_t stride;
    int partners;
};

/* Where the words for each partner, or from each, lie in a list of messages. */
struct parts {
    int64_t counts[MAX_RADIX];
    int64_t starts[MAX_RADIX + 1];
};

static int count_hops(int ranks, int radix)
{
    int hops = 0;
    for (int64_t reach = 1; reach < ranks; reach *= radix) {
        hops++;
    }
    return hops;
}

/* Returns the smallest radix that needs no more hops than MAX_RADIX does. */
static int radix_for(int ranks)
{
    int radix = 2;
    while (count_hops(ranks, radix) > count_hops(ranks, MAX_RADIX)) {
        radix++;
    }
    return radix;
}

int hop_partners(int ranks)
{
    const int radix = radix_for(ranks);
    return (radix - 1) * count_hops(ranks, radix);
}

static size_t words_of(const struct hop_message *message)
{
    return (sizeof *message + (size_t)message->size + sizeof(int32_t) - 1) / sizeof(int32_t);
}

ekman_status hop_add(struct arena *arena, hop_messages *messages, const struct hop_message *label,
                     const void *bytes)
{
    TRY(LIST_RESERVE(arena, *messages, messages->count + words_of(label)));
    struct hop_message *message = (struct hop_message *)&messages->items[messages->count];
    messages->count += words_of(label);
    messages->items[messages->count - 1] = 0; /* the padding */
    *message = *label;
    memcpy(message->bytes, bytes, (size_t)label->size);
    return EKMAN_OK;
}

const struct hop_message *hop_next(const hop_messages *messages, size_t *at)
{
    if (*at == messages->count) {
        return NULL;
    }
    const struct hop_message *message = (const struct hop_message *)&messages->items[*at];
    *at += words_of(message);
    return message;
}

static int64_t digit_of(const struct hop *hop, const struct hop_message *message)
{
    const int64_t distance =
        numbers_wrap(message->receiver - hop->runtime->rank, hop->runtime->size);
    return distance / hop->stride % hop->radix;
}

static ekman_status add_up(const struct hop *hop, struct parts *parts)
{
    for (int digit = 0; digit < hop->partners; digit++) {
        parts->starts[digit + 1] = parts->starts[digit] + parts->counts[digit];
    }
    return parts->starts[hop->partners] <= INT_MAX
               ? EKMAN_OK
               : FAIL(&hop->runtime->fault, EKMAN_ERROR_LIMIT,
                      "a rank would forward 8 GiB or more during set-up");
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot count the pending requests */
/* Sends each partner above its part of `from`, and fills `to` from those below. */
static ekman_status send_and_receive(const struct hop *hop, const int32_t *from,
                                     const struct parts *out, int32_t *to, const struct parts *in)
{
    ekman_runtime *runtime = hop->runtime;
    MPI_Request requests[2 * MAX_RADIX];
    int pending = 0;
    for (int digit = 1; digit < hop->partners; digit++) {
        const int below = (int)numbers_wrap(runtime->rank - digit * hop->stride, runtime->size);
        const int above = (int)numbers_wrap(runtime->rank + digit * hop->stride, runtime->size);
        if (in->counts[digit] > 0) {
            TRY_MPI(runtime,
                    MPI_Irecv(to + in->starts[digit], (int)in->counts[digit], MPI_INT32_T, below,
                              RUNTIME_TAG_CONNECT, runtime->comm, &requests[pending++]));
        }
        if (out->counts[digit] > 0) {
            TRY_MPI(runtime,
                    MPI_Isend(from + out->starts[digit], (int)out->counts[digit], MPI_INT32_T,
                              above, RUNTIME_TAG_CONNECT, runtime->comm, &requests[pending++]));
        }
    }
    memcpy(to, from, (size_t)out->counts[0] * sizeof *to);
    return runtime_check_mpi(runtime, MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE));
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static ekman_status exchange_counts(const struct hop *hop, const struct parts *out,
                                    struct parts *in)
{
    struct parts one_each;
    for (int digit = 0; digit < MAX_RADIX; digit++) {
        one_each.counts[digit] = sizeof(int64_t) / sizeof(int32_t);
        one_each.starts[digit] = digit * one_each.counts[digit];
    }
    return send_and_receive(hop, (const int32_t *)out->counts, &one_each, (int32_t *)in->counts,
                            &one_each);
}

/* Nothing can have failed since the last agreement, so the counts need none of their own. */
static ekman_status make_hop(const struct hop *hop, struct arena *arena, hop_messages *messages)
{
    struct parts out = {0};
    struct parts in = {0};
    const struct hop_message *message;
    for (size_t at = 0; (message = hop_next(messages, &at)) != NULL;) {
        out.counts[digit_of(hop, message)] += (int64_t)words_of(message);
    }
    TRY(exchange_counts(hop, &out, &in));
    TRY(add_up(hop, &out));
    TRY(add_up(hop, &in));

    int32_t *sorted;
    struct parts next = out;
    TRY(ALLOCATE(arena, sorted, messages->count));
    for (size_t at = 0; (message = hop_next(messages, &at)) != NULL;) {
        int64_t *place = &next.starts[digit_of(hop, message)];
        memcpy(sorted + *place, message, words_of(message) * sizeof *sorted);
        *place += (int64_t)words_of(message);
    }

    arena_free(messages->items);
    messages->count = messages->capacity = (size_t)in.starts[hop->partners];
    TRY(ALLOCATE(arena, messages->items, messages->count));
    TRY(runtime_agree(hop->runtime));
    TRY(send_and_receive(hop, sorted, &out, messages->items, &in));
    arena_free(sorted);
    return EKMAN_OK;
}

ekman_status hop_deliver(ekman_runtime *runtime, struct arena *arena, hop_messages *messages)
{
    struct hop hop = {.runtime = runtime, .radix = radix_for(runtime->size)};
    TRY(runtime_agree(runtime));
    for (hop.stride = 1; hop.stride < runtime->size; hop.stride *= hop.radix) {
        hop.partners = (int)MIN(hop.radix, numbers_divide_up(runtime->size, hop.stride));
        TRY(make_hop(&hop, arena, messages));
    }
    return EKMAN_OK;
}
