/* The clients' side of server/protocol/read.h, and reading without servers. */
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
    struct record_reader *readers; /* by variable, if there are no servers */
    run_list own_cells;            /* of the variable that this rank is reading itself */
    struct receiver *receiver;
    int tag;
    size_t started; /* how many servers have been sent the set-up */

    bool *has_begun; /* by variable */
    double seconds_waited;
    double seconds_unread; /* of those, for records that had not been read ahead */
};

static bool has_servers(const struct read_client *client)
{
    return client->servers.count > 0;
}

/* Files to write are assigned from the first server on, so variables go from the last. */
static struct peer_tag server_of(const struct read_client *client, size_t variable)
{
    const rank_list *servers = &client->servers;
    return (struct peer_tag){servers->items[servers->count - 1 - variable % servers->count],
                             client->tag};
}

static ekman_status move_fault(const struct read_client *client, ekman_status status)
{
    return channel_move_fault(client->cluster->channel, status, &client->runtime->fault);
}

void read_client_finish(struct read_client *client)
{
    for (size_t i = 0; i < client->started; i++) {
        channel_try_notify(client->cluster->channel, server_of(client, i),
                           (struct header){.type = REQUEST_STOP});
    }
    client->started = 0;
    for (size_t t = 0; client->readers != NULL && t < client->setup.variables.count; t++) {
        record_reader_close(&client->readers[t]);
    }
    dataset_cache_close_unused(client->datasets);
}

/* The record readers' arenas are newer than this action, and have been destroyed already. */
static void abandon(void *subject)
{
    struct read_client *client = subject;
    client->readers = NULL;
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
    TRY(cluster_ranks_of(cluster, made->runtime, memory, &made->setup.clients));
    TRY(channel_create_receiver(cluster->channel, memory, &made->receiver));
    *client = made;
    return arena_defer(memory, abandon, made);
}

ekman_status read_client_add(struct read_client *client, struct read_variable variable,
                             const ekman_distribution *distribution, int *number)
{
    const int size = client->runtime->size;
    struct gathered all;
    struct run *blocks;
    TRY(collective_gather(client->runtime, client->memory, distribution->order.items,
                          distribution->order.count, sizeof(struct run), &all));
    TRY(ALLOCATE(client->memory, blocks, size));
    variable.cells = (run_list){all.items, (size_t)all.starts[size], (size_t)all.starts[size]};
    for (int rank = 0; rank < size; rank++) {
        blocks[rank] = (struct run){.first = rank > 0 ? run_end(blocks[rank - 1]) : 0};
        for (int i = all.starts[rank]; i < all.starts[rank + 1]; i++) {
            blocks[rank].count += variable.cells.items[i].count;
        }
    }
    variable.blocks = blocks;
    *number = (int)client->setup.variables.count;
    return LIST_ADD(client->memory, client->setup.variables, variable);
}

static ekman_status start_task(struct read_client *client)
{
    static const char WHAT[] =
        "to receive the list of input fields (has it called ekman_world_serve?)";
    struct channel *channel = client->cluster->channel;
    struct serializer serializer = {.arena = client->runtime->scratch};
    read_setup_serialize(&serializer, &(const struct read_setup *){&client->setup});
    TRY(serializer.status);

    const struct header call = {.type = CLUSTER_CALL_READ, .numbers = {client->tag}};
    while (client->started < client->servers.count &&
           client->started < client->setup.variables.count) {
        const struct peer_tag to = server_of(client, client->started);
        TRY(channel_send(channel, (struct peer_tag){to.peer, CLUSTER_TAG_CALLS}, call, NULL, 0,
                         WHAT));
        client->started++;
        TRY(channel_send(channel, to, (struct header){.type = REQUEST_SETUP},
                         serializer.bytes.items, serializer.bytes.count, WHAT));
    }
    return EKMAN_OK;
}

ekman_status read_client_start(struct read_client *client)
{
    TRY(ALLOCATE_ZEROED(client->memory, client->has_begun, client->setup.variables.count));
    if (!has_servers(client)) {
        return ALLOCATE_ZEROED(client->memory, client->readers, client->setup.variables.count);
    }
    TRY(cluster_take_tags(client->cluster, client->runtime, READ_TAGS, &client->tag));
    return client->runtime->rank == 0 ? move_fault(client, start_task(client)) : EKMAN_OK;
}

static ekman_status request(const struct read_client *client, enum request type, int variable,
                            struct record_name name, bool is_last)
{
    const struct header header = {.type = (int32_t)type,
                                  .numbers = {variable, name.record, is_last}};
    return client->started > 0
               ? channel_notify(client->cluster->channel, server_of(client, (size_t)variable),
                                header, name.path, strlen(name.path) + 1)
               : EKMAN_OK;
}

void read_client_hint(struct read_client *client, int variable, struct record_name name)
{
    (void)move_fault(client, request(client, REQUEST_HINT, variable, name, false));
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

static ekman_status receive_record(struct read_client *client, int number, const char *path,
                                   double *values)
{
    const struct read_variable *variable = &client->setup.variables.items[number];
    struct receiver *receiver = client->receiver;
    struct peer_tag from = server_of(client, (size_t)number);
    char what[FAULT_MESSAGE_SIZE / 2];
    from.tag += READ_TAG_ANSWERS;
    (void)snprintf(what, sizeof what, "to read %s from %s", variable->variable, path);
    for (;;) {
        TRY(channel_await(receiver, from, what));
        if (receiver->header.type == ANSWER_END) {
            const ekman_status status = (ekman_status)receiver->header.numbers[0];
            return status == EKMAN_OK
                       ? EKMAN_OK
                       : FAIL(&client->runtime->fault, status, "%s", (const char *)receiver->bytes);
        }
        unpack(receiver, variable->type, (size_t)variable->blocks[client->runtime->rank].count,
               values);
    }
}

static ekman_status read_locally(struct read_client *client, int number, struct record_name name,
                                 bool is_last, double *values)
{
    const struct read_variable *variable = &client->setup.variables.items[number];
    const struct run block = variable->blocks[client->runtime->rank];
    struct record_reader *reader = &client->readers[number];
    const struct strided_array field =
        strided_array_of(values, EKMAN_DOUBLE, variable->levels, EKMAN_LEVELS_SLOWEST, block.count);
    if (block.count > 0) {
        TRY(record_reader_open(reader, client->datasets, client->memory, name.path,
                               variable->variable, &variable->roles));
        TRY(runs_slice(client->memory, &variable->cells, block, &client->own_cells));
        TRY(record_reader_read(reader, name.record, 0, &client->own_cells, &field));
    }
    if (is_last) {
        record_reader_close(reader);
    }
    return EKMAN_OK;
}

ekman_status read_client_read(struct read_client *client, int variable, struct record_name name,
                              bool is_last, double *values)
{
    const double began = MPI_Wtime();
    if (has_servers(client)) {
        TRY(runtime_agree(client->runtime));
        TRY(move_fault(client, request(client, REQUEST_READ, variable, name, is_last)));
        TRY(runtime_agree(client->runtime)); /* so that none waits for a request that failed */
        TRY(move_fault(client, receive_record(client, variable, name.path, values)));
    } else {
        TRY(read_locally(client, variable, name, is_last, values));
    }
    const double waited = client->has_begun[variable] ? MPI_Wtime() - began : 0;
    const bool was_ready = has_servers(client) && client->receiver->header.numbers[1] != 0;
    client->seconds_waited += waited;
    client->seconds_unread += was_ready ? 0 : waited;
    client->has_begun[variable] = true;
    return runtime_agree(client->runtime);
}

void read_client_report(const struct read_client *client, struct write_client *write_client)
{
    write_client_note_reading(write_client, client->seconds_waited,
                              client->setup.variables.count > client->servers.count &&
                                  client->seconds_unread >= client->seconds_waited / 2);
}
