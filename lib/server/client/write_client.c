/* Sending orders and pieces to the writers. */
#include <stdio.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "server/client/write_internal.h"

enum {
    ORDER_BYTES = 12288, /* more than an order takes from the budget, with its opening or times */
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
            wait.what = awaited >= 0 ? what : "to say what is to be written";
            TRY(channel_wait(client->channel, &wait));
        }
    }
    const struct fault *failure = &client->cluster->failure;
    return writer != NULL && writer->commands_done < client->commands_due
               ? fault_copy(&client->runtime->fault, failure)
               : EKMAN_OK;
}

/* A rank that hosts a writer leaves its work for the end of the step, when all hosts work at once.
 * That is safe only while no rank can lack room, since the host may next be in some call that
 * blocks. All ranks keep the same count, so they drain together. */
static ekman_status defer(struct write_client *client, int64_t bytes)
{
    client->deferred += bytes + ORDER_BYTES;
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

/* Every rank counts an order, and the leader sends it. */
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
                             bytes, size, "to take the records that were sent to it"));
        }
    }
    return EKMAN_OK;
}

/* Ends a call that began when the channel had waited `before` seconds. */
static ekman_status conclude(struct write_client *client, ekman_status status, double before,
                             int64_t bytes)
{
    status = status == EKMAN_OK ? defer(client, bytes) : status;
    client->seconds_waited += client->channel->seconds_waited - before;
    return write_client_move_fault(client, status);
}

static ekman_status order_alone(struct write_client *client, const struct write_client_file *file,
                                struct header command, const void *bytes, size_t size)
{
    const double before = client->channel->seconds_waited;
    return conclude(client, send_command(client, file, command, bytes, size), before, 0);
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
    const ekman_status status =
        serializer.status == EKMAN_OK
            ? order_alone(client, &opened, command, serializer.bytes.items, serializer.bytes.count)
            : serializer.status;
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
    return order_alone(client, found, command, times, count * sizeof *times);
}

ekman_status write_client_sync_file(struct write_client *client, int file)
{
    struct write_client_file *found;
    TRY(find_file(client, file, &found));
    return order_alone(client, found, (struct header){.type = COMMAND_SYNC, .numbers = {file}},
                       NULL, 0);
}

ekman_status write_client_close(struct write_client *client, int file)
{
    struct write_client_file *found;
    TRY(find_file(client, file, &found));
    const struct write_client_file closed = *found;
    *found = client->files.items[--client->files.count];
    arena_free(closed.path);
    return order_alone(client, &closed, (struct header){.type = COMMAND_CLOSE, .numbers = {file}},
                       NULL, 0);
}

/* One record of a spread variable, as this rank sends it. */
struct variable_send {
    const struct schema_variable *variable;
    struct slabs slabs;
    struct prepared *prepared;
};

static ekman_status begin_variable_send(const struct write_client *client, int series, int variable,
                                        const struct array_view *values,
                                        struct variable_send *variable_send)
{
    const struct schema *schema = client->setup.series.items[series].schema;
    const struct schema_variable *shipped = &schema->variables.items[variable];
    *variable_send =
        (struct variable_send){.variable = shipped,
                               .slabs = schema_cut(schema, shipped, client->setup.slab_bytes),
                               .prepared = &client->prepared[series][variable]};
    const int64_t levels =
        (int64_t)hyperslab_size(&variable_send->slabs.shape) / variable_send->slabs.cells;
    const bool fits =
        shipped->role == SCHEMA_DISTRIBUTED &&
        (values != NULL ? values->cells == shipped->distribution->count && values->levels == levels
                        : variable_send->prepared->ready);
    return fits ? EKMAN_OK
                : FAIL(&client->runtime->fault, EKMAN_ERROR_ARGUMENT,
                       "%s: the values for '%s' are lacking, or not of its shape", schema->label,
                       shipped->name);
}

/* 0 if this rank has no cell in the slab. */
static size_t piece_size(const struct variable_send *variable_send, const struct slab *slab)
{
    const int32_t cells =
        slab_gather_count(&variable_send->variable->distribution->readable, slab->cells);
    return (size_t)cells * (size_t)slab->outer.count * (size_t)slab->inner.count *
           variable_send->slabs.value_size;
}

void write_client_unprepare(struct write_client *client, struct prepared *prepared)
{
    while (prepared->first != NULL) {
        struct packet *packet = prepared->first;
        prepared->first = packet->next;
        packet_pool_release(&client->channel->pool, packet);
    }
    channel_unreserve(client->channel, prepared->cost);
    *prepared = (struct prepared){0};
}

static ekman_status pack_all(struct write_client *client, const struct variable_send *variable_send,
                             const struct array_view *values)
{
    char what[WHAT_SIZE];
    (void)snprintf(what, sizeof what, "to take earlier records, and make room for '%s'",
                   variable_send->variable->name);
    struct packet **end = &variable_send->prepared->first;
    for (size_t number = 0; number < variable_send->slabs.count; number++) {
        const struct slab slab = schema_slab(&variable_send->slabs, number);
        const size_t size = piece_size(variable_send, &slab);
        if (size > 0) {
            TRY(client->attached ? packet_pool_take(&client->channel->pool, size, end)
                                 : channel_take(client->channel, size, what, end));
            encode_values(variable_send->variable, &variable_send->slabs, &slab, values,
                          (*end)->bytes, &variable_send->prepared->overflow);
            (*end)->header.numbers[COMMAND_SLAB] = (int64_t)number;
            end = &(*end)->next;
        }
    }
    return EKMAN_OK;
}

ekman_status write_client_prepare(struct write_client *client, int series, int variable,
                                  const struct array_view *values, bool *prepared)
{
    *prepared = false;
    struct variable_send variable_send;
    TRY(check_usable(client));
    TRY(begin_variable_send(client, series, variable, values, &variable_send));
    write_client_unprepare(client, variable_send.prepared);

    int64_t cost = 0;
    for (size_t number = 0; number < variable_send.slabs.count; number++) {
        const struct slab slab = schema_slab(&variable_send.slabs, number);
        const size_t size = piece_size(&variable_send, &slab);
        cost += size > 0 ? packet_pool_cost(size) : 0;
    }

    /* What fills the budget is of earlier steps, so servers need nothing more to take it. */
    struct channel *channel = client->channel;
    if (!(client->attached ? channel_reserve(channel, cost)
                           : channel_reserve_later(channel, cost))) {
        return EKMAN_OK;
    }
    variable_send.prepared->cost = cost;
    const double before = channel->seconds_waited;
    const ekman_status status = pack_all(client, &variable_send, values);
    client->seconds_waited += channel->seconds_waited - before;
    TRY(write_client_move_fault(client, status));
    *prepared = variable_send.prepared->ready = true;
    return EKMAN_OK;
}

static ekman_status post_piece(struct write_client *client, const struct write_client_file *file,
                               struct header command, int64_t slab, struct packet *packet)
{
    const int writer = client->setup.series.items[file->series].group[slab % file->group_size];
    command.type = COMMAND_PIECE;
    command.numbers[COMMAND_SLAB] = slab;
    TRY(channel_post(client->channel, (struct peer_tag){writer, client->tag}, command, packet));

    /* A rank on its own writes each slab while it is still in the cache. */
    if (client->hosted != NULL && client->runtime->size == 1) {
        (void)cluster_advance(client->cluster, &(bool){false});
    }
    return EKMAN_OK;
}

static ekman_status ship(struct write_client *client, const struct write_client_file *file,
                         struct header command, const struct variable_send *variable_send,
                         const struct array_view *values)
{
    struct prepared *prepared = variable_send->prepared;
    TRY(send_command(client, file, command, NULL, 0));
    while (prepared->first != NULL) {
        struct packet *packet = prepared->first;
        prepared->first = packet->next;
        TRY(post_piece(client, file, command, packet->header.numbers[COMMAND_SLAB], packet));
    }
    if (values == NULL) {
        return EKMAN_OK;
    }

    char what[WHAT_SIZE];
    (void)snprintf(what, sizeof what, "to take earlier records, and make room for '%s' of %s",
                   variable_send->variable->name, file->path);
    for (size_t number = 0; number < variable_send->slabs.count; number++) {
        const struct slab slab = schema_slab(&variable_send->slabs, number);
        const size_t size = piece_size(variable_send, &slab);
        if (size > 0) {
            struct packet *packet;
            TRY(channel_take(client->channel, size, what, &packet));
            encode_values(variable_send->variable, &variable_send->slabs, &slab, values,
                          packet->bytes, &prepared->overflow);
            TRY(post_piece(client, file, command, (int64_t)number, packet));
        }
    }
    return EKMAN_OK;
}

/* A packet costs at most a quarter more than its bytes, or the least cost. */
static int64_t max_cost(const struct write_client *client,
                        const struct variable_send *variable_send, int gather)
{
    const struct slabs *slabs = &variable_send->slabs;
    const int64_t cell_size =
        (int64_t)(hyperslab_size(&slabs->shape) * slabs->value_size) / slabs->cells;
    return client->max_cells[gather] * cell_size * 5 / 4 +
           (int64_t)slabs->count * packet_pool_cost(0);
}

ekman_status write_client_write(struct write_client *client, int file, int variable, int64_t record,
                                const struct array_view *values)
{
    struct write_client_file *found;
    struct variable_send variable_send;
    TRY(find_file(client, file, &found));
    TRY(begin_variable_send(client, found->series, variable, values, &variable_send));
    if (values != NULL) {
        write_client_unprepare(client, variable_send.prepared);
    }

    const struct write_setup_series *series = &client->setup.series.items[found->series];
    record = schema_has_records(series->schema, variable_send.variable) ? record : -1;
    const struct header command = {.type = COMMAND_WRITE, .numbers = {file, variable, record}};
    const double before = client->channel->seconds_waited;
    const ekman_status status = ship(client, found, command, &variable_send, values);

    if (variable_send.prepared->overflow.found) {
        fault_record(
            &client->overflow, EKMAN_ERROR_INPUT,
            "%s: the value %.9g of '%s' does not fit the variable's type, and is stored as "
            "missing; raise its prec, or change its scale_factor and add_offset",
            found->path, variable_send.prepared->overflow.value, variable_send.variable->name);
    }
    write_client_unprepare(client, variable_send.prepared);
    return conclude(client, status, before,
                    max_cost(client, &variable_send, series->gathers[variable]));
}

void write_client_abandon_writers(const struct write_client *client, bool lacks_memory)
{
    struct channel *channel = client->channel;
    const struct header command = {.type = COMMAND_ABANDON, .numbers = {lacks_memory}};
    for (size_t w = 0; w < client->writers.count && !channel->finishing; w++) {
        const struct peer_tag to = {client->writers.items[w].rank, client->tag};
        (void)channel_move_fault(channel, channel_notify(channel, to, command, NULL, 0),
                                 &(struct fault){0});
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
