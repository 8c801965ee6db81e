/* Sending commands and pieces of records to the writers. */
#include <stdio.h>
#include <xxhash.h>

#include "server/client/write_internal.h"

enum {
    COMMAND_BYTES = 12288, /* more than a command takes from the budget, with its bytes */
    WHAT_SIZE = 512,
};

ekman_status write_client_drain(struct write_client *client)
{
    struct writer *writer = client->hosted;
    client->deferred = 0;
    struct wait_state wait = {0};
    char what[WHAT_SIZE];
    while (writer != NULL && writer->commands_done < client->commands_due && !writer->task.done) {
        bool moved = false;
        if (cluster_advance(client->cluster, &moved) == EKMAN_OK && !moved) {
            const int awaited = writer->task.awaits(&writer->task, what, sizeof what);
            wait.peer = awaited >= 0 ? awaited : writer->root.peer;
            wait.what = awaited >= 0 ? what : "to send the next command to write";
            TRY(channel_wait(client->channel, &wait));
        }
    }
    const bool has_failed = writer != NULL && writer->commands_done < client->commands_due;
    return has_failed ? fault_copy(&client->runtime->fault, &client->cluster->failure) : EKMAN_OK;
}

/* A rank that hosts a writer leaves its work for the end of the step, when all hosts work at once.
 * That is safe only while no rank can run out of buffer space, since the host may next be in a call
 * that blocks. All ranks keep the same count, so they drain together. */
static ekman_status defer(struct write_client *client, int64_t bytes)
{
    client->deferred += bytes + COMMAND_BYTES;
    const bool drains = client->deferred > client->max_deferred || client->runtime->size == 1;
    return client->attached && drains ? write_client_drain(client) : EKMAN_OK;
}

static ekman_status check_usable(const struct write_client *client)
{
    struct fault *fault = &client->runtime->fault;
    if (runtime_is_dead(client->runtime)) {
        return fault_copy(fault, &client->runtime->fatal);
    }
    return client->finished ? FAIL(fault, EKMAN_ERROR_ARGUMENT, "context '%s' has finished",
                                   client->setup.context)
                            : EKMAN_OK;
}

static ekman_status find_file(const struct write_client *client, int number,
                              struct write_client_file **file)
{
    TRY(check_usable(client));
    for (size_t i = 0; i < client->files.count; i++) {
        if (client->files.items[i].number == number) {
            *file = &client->files.items[i];
            return EKMAN_OK;
        }
    }
    return FAIL(&client->runtime->fault, EKMAN_ERROR_ARGUMENT,
                "file %d of context '%s' is not open", number, client->setup.context);
}

/* Every rank counts a command, and the root sends it. */
static ekman_status send_command(struct write_client *client, const struct write_client_file *file,
                                 struct header command, const void *bytes, size_t size)
{
    client->history = XXH64(&command, sizeof command, client->history);
    for (int place = 0; place < file->group_size; place++) {
        struct write_client_writer *writer =
            &client->writers.items[client->assignments[file->series].writers[place]];
        writer->has_commands = true;
        client->commands_due += writer->rank == client->channel->rank;
        if (client->is_root) {
            TRY(channel_send(client->channel, (struct peer_tag){writer->rank, client->tag}, command,
                             bytes, size, WRITE_WAIT_RECEIVE));
        }
    }
    return EKMAN_OK;
}

/* Ends a call that began when the channel had waited `before` seconds. */
static ekman_status end_call(struct write_client *client, ekman_status status, double before,
                             int64_t bytes)
{
    status = status == EKMAN_OK ? defer(client, bytes) : status;
    client->seconds_waited += client->channel->seconds_waited - before;
    return write_client_move_fault(client, status);
}

static ekman_status send_lone_command(struct write_client *client,
                                      const struct write_client_file *file, struct header command,
                                      const void *bytes, size_t size)
{
    const double before = client->channel->seconds_waited;
    return end_call(client, send_command(client, file, command, bytes, size), before, 0);
}

ekman_status write_client_open(struct write_client *client, int series, const char *path,
                               bool append, const attribute_list *global_attributes, int *file)
{
    TRY(check_usable(client));
    struct write_client_file opened = {
        .number = client->next_file++,
        .series = series,
        .group_size = write_setup_group_size(&client->setup.series.items[series], append)};
    TRY(cluster_locate(client->cluster, client->memory, path, &opened.path));
    TRY(LIST_ADD(client->memory, client->files, opened));
    *file = opened.number;
    const struct header command = {.type = COMMAND_OPEN,
                                   .numbers = {opened.number, series, append}};

    const struct opening *opening = &(struct opening){
        .path = opened.path,
        .global_attributes = global_attributes != NULL ? *global_attributes : (attribute_list){0}};
    struct serializer serializer = {.arena = client->memory};
    opening_serialize(&serializer, &opening);
    TRY(serializer.status);
    const ekman_status status =
        send_lone_command(client, &opened, command, serializer.bytes.items, serializer.bytes.count);
    arena_free(serializer.bytes.items);
    return status;
}

ekman_status write_client_write_times(struct write_client *client, int file, int64_t record,
                                      const double *times)
{
    struct write_client_file *found;
    TRY(find_file(client, file, &found));
    const size_t count = schema_time_count(client->setup.series.items[found->series].schema);
    const struct header command = {.type = COMMAND_TIMES, .numbers = {file, 0, record}};
    return send_lone_command(client, found, command, times, count * sizeof *times);
}

ekman_status write_client_sync_file(struct write_client *client, int file)
{
    struct write_client_file *found;
    TRY(find_file(client, file, &found));
    const struct header command = {.type = COMMAND_SYNC, .numbers = {file}};
    return send_lone_command(client, found, command, NULL, 0);
}

ekman_status write_client_close(struct write_client *client, int file)
{
    struct write_client_file *found;
    TRY(find_file(client, file, &found));
    const struct write_client_file closed = *found;
    *found = client->files.items[--client->files.count];
    arena_free(closed.path);
    const struct header command = {.type = COMMAND_CLOSE, .numbers = {file}};
    return send_lone_command(client, &closed, command, NULL, 0);
}

/* One record of a distributed variable, as this rank sends it. */
struct variable_send {
    const struct schema_variable *variable;
    struct slabs slabs;
    struct prepared *prepared;
};

static ekman_status begin_variable_send(const struct write_client *client, int series, int variable,
                                        const struct array_view *values, struct variable_send *send)
{
    const struct schema *schema = client->setup.series.items[series].schema;
    const struct schema_variable *described = &schema->variables.items[variable];
    *send = (struct variable_send){.variable = described,
                                   .slabs = schema_cut(schema, described, client->setup.slab_bytes),
                                   .prepared = &client->prepared[series][variable]};
    const int64_t levels = (int64_t)hyperslab_size(&send->slabs.shape) / send->slabs.cells;
    const bool fits = described->role == SCHEMA_DISTRIBUTED &&
                      (values != NULL ? values->cells == described->distribution->count &&
                                            values->levels == levels
                                      : send->prepared->ready);
    return fits ? EKMAN_OK
                : FAIL(&client->runtime->fault, EKMAN_ERROR_ARGUMENT,
                       "%s: '%s' has no values, or they have the wrong shape", schema->label,
                       described->name);
}

/* Returns the bytes of this rank's piece of a slab, which are 0 if it has no cell there. */
static size_t piece_size(const struct variable_send *send, const struct slab *slab)
{
    const int32_t cells = slab_gather_count(&send->variable->distribution->readable, slab->cells);
    return (size_t)cells * (size_t)slab->outer.count * (size_t)slab->inner.count *
           send->slabs.value_size;
}

void write_client_unprepare(struct write_client *client, struct prepared *prepared)
{
    packet_queue_release(&prepared->packets, &client->channel->pool);
    channel_unreserve(client->channel, prepared->cost);
    *prepared = (struct prepared){0};
}

/* Posts the packets that have been packed, with the numbers of their `command`. */
static ekman_status post_pieces(struct write_client *client, const struct write_client_file *file,
                                struct header command, struct packet_queue *packets)
{
    command.type = COMMAND_PIECE;
    while (packets->first != NULL) {
        struct packet *packet = packet_queue_take(packets, MPI_ANY_TAG);
        const int64_t slab = command.numbers[COMMAND_SLAB] = packet->header.numbers[COMMAND_SLAB];
        const int writer = client->setup.series.items[file->series].group[slab % file->group_size];
        TRY(channel_post(client->channel, (struct peer_tag){writer, client->tag}, command, packet));

        /* A rank on its own writes each slab while it is still in the cache. */
        if (client->hosted != NULL && client->runtime->size == 1) {
            (void)cluster_advance(client->cluster, &(bool){false});
        }
    }
    return EKMAN_OK;
}

/* Packs this rank's piece of each slab. With a `file`, it posts each piece at once. */
static ekman_status pack_pieces(struct write_client *client, const struct variable_send *send,
                                const struct array_view *values,
                                const struct write_client_file *file, struct header command)
{
    char what[WHAT_SIZE];
    (void)snprintf(
        what, sizeof what, "to receive earlier records: the send buffer has no space for '%s'%s%s",
        send->variable->name, file != NULL ? " of " : "", file != NULL ? file->path : "");
    struct prepared *prepared = send->prepared;
    for (size_t number = 0; number < send->slabs.count; number++) {
        const struct slab slab = schema_slab(&send->slabs, number);
        const size_t size = piece_size(send, &slab);
        if (size == 0) {
            continue;
        }
        struct packet *packet;
        TRY(client->attached && file == NULL
                ? packet_pool_take(&client->channel->pool, size, &packet)
                : channel_take(client->channel, size, what, &packet));
        encode_values(send->variable, &send->slabs, &slab, values, packet->bytes,
                      &prepared->overflow);
        packet->header.numbers[COMMAND_SLAB] = (int64_t)number;
        packet_queue_add(&prepared->packets, packet);
        if (file != NULL) {
            TRY(post_pieces(client, file, command, &prepared->packets));
        }
    }
    return EKMAN_OK;
}

ekman_status write_client_prepare(struct write_client *client, int series, int variable,
                                  const struct array_view *values, bool *prepared)
{
    *prepared = false;
    struct variable_send send;
    TRY(check_usable(client));
    TRY(begin_variable_send(client, series, variable, values, &send));
    write_client_unprepare(client, send.prepared);

    int64_t cost = 0;
    for (size_t number = 0; number < send.slabs.count; number++) {
        const struct slab slab = schema_slab(&send.slabs, number);
        const size_t size = piece_size(&send, &slab);
        cost += size > 0 ? packet_pool_cost(size) : 0;
    }

    /* The budget is filled by earlier steps, which the servers can receive without waiting. */
    struct channel *channel = client->channel;
    if (!(client->attached ? channel_reserve(channel, cost)
                           : channel_reserve_later(channel, cost))) {
        return EKMAN_OK;
    }
    send.prepared->cost = cost;
    const double before = channel->seconds_waited;
    const ekman_status status = pack_pieces(client, &send, values, NULL, (struct header){0});
    client->seconds_waited += channel->seconds_waited - before;
    TRY(write_client_move_fault(client, status));
    *prepared = send.prepared->ready = true;
    return EKMAN_OK;
}

/* A packet costs at most a quarter more than its bytes, or else the minimum cost. */
static int64_t max_cost(const struct write_client *client, const struct variable_send *send,
                        int gather)
{
    const struct slabs *slabs = &send->slabs;
    const int64_t cell_size =
        (int64_t)(hyperslab_size(&slabs->shape) * slabs->value_size) / slabs->cells;
    return client->max_cells[gather] * cell_size * 5 / 4 +
           (int64_t)slabs->count * packet_pool_cost(0);
}

ekman_status write_client_write(struct write_client *client, int file, int variable, int64_t record,
                                const struct array_view *values)
{
    struct write_client_file *found;
    struct variable_send send;
    TRY(find_file(client, file, &found));
    TRY(begin_variable_send(client, found->series, variable, values, &send));
    if (values != NULL) {
        write_client_unprepare(client, send.prepared);
    }

    const struct write_setup_series *series = &client->setup.series.items[found->series];
    record = schema_has_records(series->schema, send.variable) ? record : -1;
    const struct header command = {.type = COMMAND_WRITE, .numbers = {file, variable, record}};
    const double before = client->channel->seconds_waited;
    ekman_status status = send_command(client, found, command, NULL, 0);
    if (status == EKMAN_OK) {
        status = values != NULL ? pack_pieces(client, &send, values, found, command)
                                : post_pieces(client, found, command, &send.prepared->packets);
    }

    if (send.prepared->overflow.found) {
        fault_record(
            &client->overflow, EKMAN_ERROR_INPUT,
            "%s: the value %.9g of '%s' does not fit the variable's type, and is stored as "
            "missing; raise its prec, or change its scale_factor and add_offset",
            found->path, send.prepared->overflow.value, send.variable->name);
    }
    write_client_unprepare(client, send.prepared);
    return end_call(client, status, before, max_cost(client, &send, series->gathers[variable]));
}

void write_client_abandon_writers(const struct write_client *client, bool out_of_memory)
{
    const struct header command = {.type = COMMAND_ABANDON, .numbers = {out_of_memory}};
    for (size_t w = 0; w < client->writers.count; w++) {
        const struct peer_tag to = {client->writers.items[w].rank, client->tag};
        channel_try_notify(client->channel, to, command);
    }
}

ekman_status write_client_cancel(struct write_client *client, ekman_status status)
{
    if (status == EKMAN_ERROR_MEMORY && client->announced && !client->cancelled) {
        client->cancelled = true;
        write_client_abandon_writers(client, true);
    }
    return status;
}
