/* The context's side of server/protocol/read.h, and reading without servers. */
#include "server/client/read_client.h"

#include <stdio.h>
#include <string.h>

#include "comm/collective.h"

struct read_client {
    struct arena *memory;
    ekman_runtime *runtime;
    struct cluster *cluster;
    rank_list servers;
    struct dataset_cache *datasets;
    struct read_setup setup;
    struct record_reader *record_readers; /* by track, if there are no servers */
    struct receiver *receiver;
    int tag;
    size_t hired; /* how many servers have the commission */

    bool *has_begun; /* by track */
    double seconds_waited;
    double seconds_unread; /* of those, for records that had not been read ahead */
};

static bool has_servers(const struct read_client *client)
{
    return client->servers.count > 0;
}

/* Writers are dealt out from the first server on, so tracks go from the last. */
static struct peer_tag server_of(const struct read_client *client, size_t read_variable)
{
    const rank_list *servers = &client->servers;
    return (struct peer_tag){servers->items[servers->count - 1 - read_variable % servers->count],
                             client->tag};
}

static ekman_status pass(const struct read_client *client, ekman_status status)
{
    return channel_move_fault(client->cluster->channel, status, &client->runtime->fault);
}

void read_client_finish(struct read_client *client)
{
    struct channel *channel = client->cluster->channel;
    const struct header dismissal = {.type = REQUEST_STOP};
    for (; client->hired > 0 && !channel->finishing; client->hired--) {
        const struct peer_tag to = server_of(client, client->hired - 1);
        (void)channel_move_fault(channel, channel_notify(channel, to, dismissal, NULL, 0),
                                 &(struct fault){0});
    }
    client->hired = 0;
    for (size_t t = 0; client->record_readers != NULL && t < client->setup.read_variables.count;
         t++) {
        record_reader_close(&client->record_readers[t]);
    }
    dataset_cache_close_unused(client->datasets);
}

/* The excerpts' arenas are newer than this action, and have gone. */
static void abandon(void *subject)
{
    struct read_client *client = subject;
    client->record_readers = NULL;
    read_client_finish(client);
}

ekman_status read_client_create(struct cluster *cluster, struct dataset_cache *datasets,
                                struct arena *owner, struct read_client **client)
{
    struct arena *memory;
    struct read_client *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct read_client){.memory = memory,
                                 .runtime = datasets->runtime,
                                 .cluster = cluster,
                                 .servers = *cluster_servers(cluster),
                                 .datasets = datasets};
    TRY(cluster_ranks_of(cluster, made->runtime, memory, &made->setup.members));
    TRY(channel_create_receiver(cluster->channel, memory, &made->receiver));
    *client = made;
    return arena_defer(memory, abandon, made);
}

ekman_status read_client_add(struct read_client *client, struct read_variable read_variable,
                             struct run block, int *number)
{
    struct gathered all;
    TRY(collective_gather(client->runtime, client->memory, &block, 1, sizeof block, &all));
    struct run *blocks = all.items;
    for (int rank = 0; rank < client->runtime->size; rank++) {
        blocks[rank].first = rank > 0 ? run_end(blocks[rank - 1]) : 0; /* if it is empty too */
    }
    read_variable.blocks = blocks;
    *number = (int)client->setup.read_variables.count;
    return LIST_ADD(client->memory, client->setup.read_variables, read_variable);
}

static ekman_status start_task(struct read_client *client)
{
    static const char WHAT[] = "to take the list of what a context reads (does it serve?)";
    struct channel *channel = client->cluster->channel;
    struct serializer serializer = {.arena = client->runtime->scratch};
    read_setup_serialize(&serializer, &(const struct read_setup *){&client->setup});
    TRY(serializer.status);

    const struct header call = {.type = CLUSTER_CALL_READ, .numbers = {client->tag}};
    while (client->hired < client->servers.count &&
           client->hired < client->setup.read_variables.count) {
        const struct peer_tag to = server_of(client, client->hired);
        TRY(channel_send(channel, (struct peer_tag){to.peer, CLUSTER_TAG_CALLS}, call, NULL, 0,
                         WHAT));
        client->hired++;
        TRY(channel_send(channel, to, (struct header){.type = REQUEST_SETUP},
                         serializer.bytes.items, serializer.bytes.count, WHAT));
    }
    return EKMAN_OK;
}

ekman_status read_client_start(struct read_client *client)
{
    TRY(ALLOCATE_ZEROED(client->memory, client->has_begun, client->setup.read_variables.count));
    if (!has_servers(client)) {
        return ALLOCATE_ZEROED(client->memory, client->record_readers,
                               client->setup.read_variables.count);
    }
    TRY(cluster_take_tags(client->cluster, client->runtime, READ_TAGS, &client->tag));
    return client->runtime->rank == 0 ? pass(client, start_task(client)) : EKMAN_OK;
}

static ekman_status request(const struct read_client *client, enum request type, int read_variable,
                            struct record_name name, bool is_last)
{
    const struct header header = {.type = (int32_t)type,
                                  .numbers = {read_variable, name.record, is_last}};
    return client->hired > 0
               ? channel_notify(client->cluster->channel, server_of(client, (size_t)read_variable),
                                header, name.path, strlen(name.path) + 1)
               : EKMAN_OK;
}

void read_client_hint(struct read_client *client, int read_variable, struct record_name name)
{
    (void)pass(client, request(client, REQUEST_HINT, read_variable, name, false));
}

static void unpack(const struct receiver *receiver, ekman_type type, size_t cells, double *values)
{
    const int64_t *numbers = receiver->header.numbers;
    const size_t count = (size_t)numbers[3];
    for (size_t level = 0; level < (size_t)numbers[1]; level++) {
        double *restrict to = values + ((size_t)numbers[0] + level) * cells + (size_t)numbers[2];
        if (type == EKMAN_DOUBLE) {
            memcpy(to, (const double *)receiver->bytes + level * count, count * sizeof *to);
        }
        for (size_t i = 0; type == EKMAN_FLOAT && i < count; i++) {
            to[i] = (double)((const float *)receiver->bytes)[level * count + i];
        }
    }
}

static ekman_status take_answers(struct read_client *client, int number, const char *path,
                                 double *values)
{
    const struct read_variable *read_variable = &client->setup.read_variables.items[number];
    struct receiver *receiver = client->receiver;
    struct peer_tag from = server_of(client, (size_t)number);
    char what[FAULT_MESSAGE_SIZE / 2];
    from.tag += READ_TAG_ANSWERS;
    (void)snprintf(what, sizeof what, "to read %s from %s", read_variable->variable, path);
    for (;;) {
        TRY(channel_await(receiver, from, what));
        if (receiver->header.type == ANSWER_END) {
            const ekman_status status = (ekman_status)receiver->header.numbers[0];
            return status == EKMAN_OK
                       ? EKMAN_OK
                       : FAIL(&client->runtime->fault, status, "%s", (const char *)receiver->bytes);
        }
        unpack(receiver, read_variable->type,
               (size_t)read_variable->blocks[client->runtime->rank].count, values);
    }
}

static ekman_status read_here(struct read_client *client, int number, struct record_name name,
                              bool is_last, double *values)
{
    const struct read_variable *read_variable = &client->setup.read_variables.items[number];
    const struct run block = read_variable->blocks[client->runtime->rank];
    struct record_reader *record_reader = &client->record_readers[number];
    const struct strided_array field = strided_array_of(values, EKMAN_DOUBLE, read_variable->levels,
                                                        EKMAN_LEVELS_SLOWEST, block.count);
    if (block.count > 0) {
        TRY(record_reader_open(record_reader, client->datasets, client->memory, name.path,
                               read_variable->variable, &read_variable->roles));
        TRY(record_reader_read(record_reader, name.record, 0, block, &field));
    }
    if (is_last) {
        record_reader_close(record_reader);
    }
    return EKMAN_OK;
}

ekman_status read_client_read(struct read_client *client, int read_variable,
                              struct record_name name, bool is_last, double *values)
{
    const double began = MPI_Wtime();
    if (has_servers(client)) {
        TRY(runtime_agree(client->runtime));
        TRY(pass(client, request(client, REQUEST_READ, read_variable, name, is_last)));
        TRY(runtime_agree(client->runtime)); /* none waits for a demand that could not be sent */
        TRY(pass(client, take_answers(client, read_variable, name.path, values)));
    } else {
        TRY(read_here(client, read_variable, name, is_last, values));
    }
    const double waited = client->has_begun[read_variable] ? MPI_Wtime() - began : 0;
    const bool was_ready = has_servers(client) && client->receiver->header.numbers[1] != 0;
    client->seconds_waited += waited;
    client->seconds_unread += was_ready ? 0 : waited;
    client->has_begun[read_variable] = true;
    return runtime_agree(client->runtime);
}

void read_client_report(const struct read_client *client, struct write_client *write_client)
{
    write_client_note_reading(write_client, client->seconds_waited,
                              client->setup.read_variables.count > client->servers.count &&
                                  client->seconds_unread >= client->seconds_waited / 2);
}
