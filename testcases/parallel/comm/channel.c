/* The channel alone: order, budget, replies, time limits and the finish. */
#include "comm/channel/channel.h"

#include <stdio.h>

#include "support/fake_clock.h"
#include "support/files.h"

enum {
    TAGS = 3,
    PACKET = 1024,
    MESSAGES = 60, /* from each rank */
};

enum manner {
    PROMPT,
    SOME_SLOW,
    TAKING_IN,
};

struct planned {
    int to;
    int tag;
    size_t size;
};

/* Every rank draws the whole traffic, and so knows what it must get. */
struct traffic_plan {
    struct channel *channel;
    struct planned *messages; /* by sender and number */
    struct receiver *receivers[TAGS];
    int *next; /* by sender and stream: the number after the last that came */
    int unavailable_source;
    bool slow;
    bool takes_in;
    int turn; /* buffers what peers send early, and then receives from each peer by rank */
};

static unsigned char byte_of(int sender, int number, size_t at)
{
    return (unsigned char)((size_t)(31 * sender + 7 * number) + at + at / 251);
}

static struct channel *open_channel(int64_t memory_limit, double time_limit)
{
    struct channel *channel;
    MUST(channel_create(test_runtime, test_runtime->handles, memory_limit, &channel));
    channel->time_limit = time_limit;
    return channel;
}

static struct receiver *open_receiver(struct channel *channel)
{
    struct receiver *receiver;
    MUST(channel_create_receiver(channel, test_runtime->handles, &receiver));
    return receiver;
}

static void must(struct channel *channel, ekman_status status)
{
    MUST(channel_move_fault(channel, status, &test_runtime->fault));
}

static void check_receiver(struct traffic_plan *plan, int tag)
{
    const struct receiver *receiver = plan->receivers[tag];
    const struct planned *sent = plan->messages + (ptrdiff_t)receiver->peer * MESSAGES;
    int number = plan->next[receiver->peer * TAGS + tag];
    while (number < MESSAGES - 1 &&
           (sent[number].to != test_runtime->rank || sent[number].tag != tag)) {
        number++;
    }
    plan->next[receiver->peer * TAGS + tag] = number + 1;
    CU_ASSERT_EQUAL(receiver->header.numbers[0], number);
    CU_ASSERT_EQUAL(receiver->size, sent[number].size);

    size_t wrong = 0;
    for (size_t at = 0; at < receiver->size; at++) {
        wrong +=
            ((const unsigned char *)receiver->bytes)[at] != byte_of(receiver->peer, number, at);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    plan->unavailable_source--;
}

static bool take_some(void *subject)
{
    struct traffic_plan *plan = subject;
    bool moved = false;
    for (int tag = 0; tag < TAGS; tag++) {
        bool arrived;
        const int peer = plan->takes_in ? plan->turn % test_runtime->size : CHANNEL_ANY;
        must(plan->channel, plan->takes_in ? channel_receive_early(plan->channel, tag) : EKMAN_OK);
        must(plan->channel,
             channel_receive(plan->receivers[tag], (struct peer_tag){peer, tag}, &arrived));
        if (arrived) {
            check_receiver(plan, tag);
            channel_release(plan->receivers[tag]);
            fake_clock_sleep(plan->slow ? 1e-3 : 0);
        }
        moved |= arrived;
    }
    plan->turn++;
    return moved;
}

static void exchange_at_random(int64_t memory_limit, size_t largest_message, enum manner manner)
{
    const int rank = test_runtime->rank;
    const int size = test_runtime->size;
    struct channel *channel = open_channel(memory_limit, 60);
    struct traffic_plan plan = {.channel = channel,
                                .messages = NEW(struct planned, size * MESSAGES),
                                .next = NEW(int, size *TAGS),
                                .slow = manner == SOME_SLOW && rank % 2 == 1,
                                .takes_in = manner == TAKING_IN};
    for (int i = 0; i < size * MESSAGES; i++) {
        plan.messages[i].to = random_below(size);
        plan.messages[i].tag = random_below(TAGS);
        plan.messages[i].size = random_chance(0.1) ? 0 : (size_t)random_below((int)largest_message);
        plan.unavailable_source += plan.messages[i].to == rank;
    }
    for (int tag = 0; tag < TAGS; tag++) {
        plan.receivers[tag] = open_receiver(channel);
    }
    channel->hook = (struct progress_hook){take_some, &plan};

    unsigned char *bytes = NEW(unsigned char, largest_message);
    for (int number = 0; number < MESSAGES; number++) {
        const struct planned message = plan.messages[rank * MESSAGES + number];
        for (size_t at = 0; at < message.size; at++) {
            bytes[at] = byte_of(rank, number, at);
        }
        must(channel,
             channel_send(channel, (struct peer_tag){message.to, message.tag},
                          (struct header){.numbers = {number}}, bytes, message.size, "for room"));
    }
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = "for the rest"};
         plan.unavailable_source > 0 || channel->awaited > 0;) {
        must(channel, channel_wait(channel, &wait));
    }

    /* Each receiver may hold one packet more. */
    CU_ASSERT(channel->pool.peak <= memory_limit + (TAGS + 1) * (int64_t)channel->largest);
    channel->hook.call = NULL;
}

static void random_traffic_arrives_whole_and_in_order(void)
{
    exchange_at_random(1 << 26, 100000, PROMPT);
}

static void a_pool_of_two_buffers_is_enough(void)
{
    exchange_at_random(2 * (int64_t)PACKET, PACKET, PROMPT);
}

static void messages_may_be_larger_than_the_pool(void)
{
    exchange_at_random(2 * (int64_t)PACKET, (size_t)8 * PACKET, PROMPT);
}

static void slow_peers_hold_the_senders_back(void)
{
    exchange_at_random(4 * (int64_t)PACKET, (size_t)2 * PACKET, SOME_SLOW);
}

static void messages_that_are_buffered_early_keep_their_order(void)
{
    exchange_at_random(1 << 22, 100000, TAKING_IN);
}

static void a_receiver_buffers_up_to_half_of_its_memory_limit(void)
{
    struct channel *channel = open_channel(16 * (int64_t)PACKET, 60);
    channel_set_memory_limit(channel, channel->pool.memory_limit, 16);
    const char *bytes = NEW(char, PACKET);
    for (int sent = 0; sent < 12 && test_runtime->rank == 1; sent++) {
        must(channel, channel_send(channel, (struct peer_tag){0}, (struct header){0}, bytes, PACKET,
                                   "for room"));
    }
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = "to take in"};
         channel->awaited > 4;) {
        must(channel, channel_wait(channel, &wait));
    }
    const bool receives = test_runtime->rank == 0 && test_runtime->size > 1;
    while (receives && (channel->pool.used < 8 * (int64_t)PACKET || channel->arriving > 0)) {
        must(channel, channel_receive_early(channel, 0));
    }
    MPI_Barrier(MPI_COMM_WORLD);

    if (receives) {
        must(channel, channel_receive_early(channel, 0));
        CU_ASSERT_EQUAL(channel->pool.used, 8 * (int64_t)PACKET);
        channel_discard(channel, (struct peer_tag){1, 0});
        CU_ASSERT_EQUAL(channel->pool.used, 0);
    }
    struct receiver *receiver = open_receiver(channel);
    for (int taken = 0; taken < 4 && receives; taken++) {
        must(channel, channel_await(receiver, (struct peer_tag){1, 0}, "to send the rest"));
    }
    must(channel, channel_finish(channel, NULL, 0, 0, 1));
}

static void replies_find_their_requests_in_any_order(void)
{
    struct channel *channel = open_channel(1 << 20, 60);
    struct receiver *receiver = open_receiver(channel);
    const int size = test_runtime->size;
    const struct peer_tag next = {(test_runtime->rank + 1) % size, 0};
    const struct peer_tag previous = {(test_runtime->rank + size - 1) % size, 0};
    struct peer_tag replies[4];
    struct header requests[4];
    for (int i = 0; i < 4; i++) {
        must(channel, channel_ask(channel, next, (struct header){.numbers = {i}}, NULL, 0,
                                  "for room", &replies[i]));
    }
    for (int i = 0; i < 4; i++) {
        must(channel, channel_await(receiver, previous, "to ask"));
        requests[i] = receiver->header;
    }
    for (int i = 3; i >= 0; i--) {
        const int64_t square = requests[i].numbers[0] * requests[i].numbers[0];
        must(channel,
             channel_reply(channel, previous.peer, requests[i].id, &square, sizeof square));
    }
    for (int i = 0; i < 4; i++) {
        const int asked = (i + 2) % 4;
        must(channel, channel_await(receiver, replies[asked], "to reply"));
        CU_ASSERT_EQUAL(*(const int64_t *)receiver->bytes, (int64_t)asked * asked);
    }
    must(channel, channel_finish(channel, NULL, 0, 0, 1));
}

static void a_silent_peer_is_named(void)
{
    struct channel *channel = open_channel(1 << 20, 0.05);
    const struct peer_tag last = {test_runtime->size - 1, 0};
    char whom[64];
    (void)snprintf(whom, sizeof whom, "waited 0.05 s for rank %d to reply", last.peer);
    fake_clock_start();
    CU_ASSERT_EQUAL(channel_await(open_receiver(channel), last, "to reply"), EKMAN_ERROR_TIMEOUT);
    ASSERT_CONTAINS(channel->fault.message, whom);
    CU_ASSERT_EQUAL(channel_notify(channel, last, (struct header){0}, NULL, 0),
                    EKMAN_ERROR_TIMEOUT);
    fake_clock_stop();
}

static void a_sender_that_nobody_reads_stops_at_its_memory_limit(void)
{
    struct channel *channel = open_channel(4 * (int64_t)PACKET, 0.05);
    const struct peer_tag to = {(test_runtime->rank + 1) % test_runtime->size, 0};
    const char *bytes = NEW(char, PACKET);
    int sent = 0;
    fake_clock_start();
    while (sent < 9 && channel_send(channel, to, (struct header){0}, bytes, PACKET,
                                    "to make room") == EKMAN_OK) {
        sent++;
    }
    CU_ASSERT_EQUAL(sent, 4);
    ASSERT_CONTAINS(channel->fault.message, "to make room");

    /* All four are there for a late reader. */
    fake_clock_stop();
    struct receiver *receiver = open_receiver(channel);
    for (int taken = 0; taken < 4;) {
        bool arrived;
        must(channel, channel_receive(receiver, (struct peer_tag){CHANNEL_ANY, 0}, &arrived));
        taken += arrived;
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void a_close_notice_arrives_after_all_that_was_sent(void)
{
    struct channel *channel = open_channel(1 << 20, 60);
    const struct peer_tag first = {0, 0};
    if (test_runtime->rank > 0) {
        must(channel, channel_send(channel, first, (struct header){.type = 5}, NULL, 0, "room"));
        must(channel, channel_finish(channel, &first.peer, 1, 0, 100 + test_runtime->rank));
    }

    struct receiver *receiver = open_receiver(channel);
    for (int rank = 1; rank < test_runtime->size && test_runtime->rank == 0; rank++) {
        const struct peer_tag from = {rank, 0};
        CU_ASSERT_EQUAL(channel_close_notice(channel, rank), 0);
        must(channel, channel_await(receiver, from, "to reply"));
        CU_ASSERT_EQUAL(receiver->header.type, 5);

        struct fault fault = {0};
        (void)channel_move_fault(channel, channel_await(receiver, from, "to say more"), &fault);
        ASSERT_CONTAINS(fault.message, "ended while rank 0 waited for it to say more");
        CU_ASSERT_EQUAL(channel_close_notice(channel, rank), 100 + rank);
    }

    must(channel, channel_finish(channel, NULL, 0, 0, 1));
    CU_ASSERT_NOT_EQUAL(channel_send(channel, first, (struct header){0}, NULL, 0, ""), EKMAN_OK);
    ASSERT_CONTAINS(channel->fault.message, "cannot send after it has finished");
}

const struct test TESTS[] = {
    TEST(random_traffic_arrives_whole_and_in_order),
    TEST(a_pool_of_two_buffers_is_enough),
    TEST(messages_may_be_larger_than_the_pool),
    TEST(slow_peers_hold_the_senders_back),
    TEST(messages_that_are_buffered_early_keep_their_order),
    TEST(a_receiver_buffers_up_to_half_of_its_memory_limit),
    TEST(replies_find_their_requests_in_any_order),
    TEST(a_silent_peer_is_named),
    TEST(a_sender_that_nobody_reads_stops_at_its_memory_limit),
    TEST(a_close_notice_arrives_after_all_that_was_sent),
    {0},
};
