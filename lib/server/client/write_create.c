/* Choosing a context's writers, and sending them the description of its files. */
#include <string.h>

#include "base/numbers.h"
#include "comm/backoff.h"
#include "comm/collective.h"
#include "server/client/write_internal.h"

static const char STARTING[] = "to receive the description of a context's files";

typedef LIST(const ekman_distribution *) distribution_list;

static ekman_status add_series(struct write_client *client, const struct schema *schema,
                               distribution_list *distributions)
{
    struct arena *memory = client->memory;
    struct write_setup_series series = {.schema = schema};
    TRY(schema_check(schema, &client->runtime->fault));
    TRY(ALLOCATE(memory, series.gathers, schema->variables.count));
    TRY(ALLOCATE_ZEROED(memory, client->prepared[client->setup.series.count],
                        schema->variables.count));

    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        size_t known = 0;
        while (known < distributions->count &&
               distributions->items[known] != variable->distribution) {
            known++;
        }
        series.gathers[v] = variable->role == SCHEMA_DISTRIBUTED ? (int)known : -1;
        if (variable->role == SCHEMA_DISTRIBUTED && known == distributions->count) {
            TRY(LIST_ADD(memory, *distributions, variable->distribution));
        }
    }
    client->history = schema_hash(schema, client->history + distributions->count);
    return LIST_ADD(memory, client->setup.series, series);
}

/* The writers are all the servers, or else one of the context's ranks per series, far apart. */
static ekman_status list_writers(struct write_client *client)
{
    const rank_list *ranks =
        client->attached ? &client->setup.clients : cluster_servers(client->cluster);
    const size_t count =
        client->attached ? MIN(ranks->count, client->setup.series.count) : ranks->count;
    for (size_t i = 0; i < count; i++) {
        const struct write_client_writer writer = {.rank = ranks->items[i * ranks->count / count]};
        TRY(LIST_ADD(client->memory, client->writers, writer));
    }
    return EKMAN_OK;
}

static int64_t largest_record(const struct schema *schema)
{
    size_t largest = 0;
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const struct hyperslab shape = schema_shape(schema, variable);
        const size_t bytes = hyperslab_size(&shape) * schema_value_size(variable->type);
        largest = schema_has_records(schema, variable) ? MAX(largest, bytes) : largest;
    }
    return (int64_t)largest;
}

/* Assigns the series to writers. Only the root calls it. */
static ekman_status place(struct write_client *client, const struct write_client_series *series,
                          struct arena *scratch)
{
    const size_t count = client->setup.series.count;
    const size_t slab_bytes = client->setup.slab_bytes;
    struct file_load *file_loads;
    TRY(ALLOCATE(scratch, file_loads, count));
    for (size_t s = 0; s < count; s++) {
        file_loads[s] = (struct file_load){
            series[s].volume, series[s].appends ? 0 : largest_record(series[s].schema)};
    }
    if (client->attached) {
        struct placement *placement;
        TRY(placement_create(scratch, (int)client->writers.count, &placement));
        return placement_assign(placement, scratch, file_loads, count, slab_bytes, false,
                                client->assignments);
    }

    static const char WHAT[] = "to assign the files to servers (has it called ekman_world_serve?)";
    const struct peer_tag first = {client->writers.items[0].rank, CLUSTER_TAG_CALLS};
    const struct header call = {.type = CLUSTER_CALL_PLACE, .numbers = {(int64_t)slab_bytes}};
    struct peer_tag reply;
    TRY(channel_ask(client->channel, first, call, file_loads, count * sizeof *file_loads, WHAT,
                    &reply));
    TRY(channel_await(client->receiver, reply, WHAT));
    memcpy(client->assignments, client->receiver->bytes, client->receiver->size);
    return EKMAN_OK;
}

/* Finds what the rank with the least memory, and the one with the most cells, allow. */
static ekman_status agree_on_sizes(struct write_client *client,
                                   const distribution_list *distributions)
{
    int64_t min[] = {-(int64_t)client->channel->largest, -client->channel->pool.memory_limit};
    TRY(collective_max(client->runtime, min, COUNT_OF(min)));
    client->setup.slab_bytes = (size_t)-min[0];
    client->max_deferred = -min[1] / 8;

    TRY(ALLOCATE(client->memory, client->max_cells, distributions->count));
    for (size_t d = 0; d < distributions->count; d++) {
        client->max_cells[d] = distributions->items[d]->count;
    }
    return collective_max(client->runtime, client->max_cells, (int)distributions->count);
}

static ekman_status form_groups(struct write_client *client,
                                const struct write_client_series *series, struct arena *scratch)
{
    struct write_setup *setup = &client->setup;
    TRY(list_writers(client));
    TRY(ALLOCATE_ZEROED(client->memory, client->assignments, setup->series.count));
    if (client->is_root) {
        TRY(write_client_move_fault(client, place(client, series, scratch)));
    }
    TRY(collective_broadcast(client->runtime, client->assignments,
                             setup->series.count * sizeof *client->assignments));

    for (size_t s = 0; s < setup->series.count; s++) {
        const struct assignment *assignment = &client->assignments[s];
        setup->slab_bytes = (size_t)assignment->slab_bytes;
        setup->series.items[s].group_size = assignment->count;
        for (int i = 0; i < assignment->count; i++) {
            setup->series.items[s].group[i] = client->writers.items[assignment->writers[i]].rank;
        }
    }
    return EKMAN_OK;
}

static ekman_status send_setup(const struct write_client *client, int writer, struct arena *scratch)
{
    struct write_setup own = client->setup;
    TRY(DUPLICATE(scratch, own.series.items, client->setup.series.items, own.series.count));
    for (size_t s = 0; s < own.series.count; s++) {
        struct write_setup_series *series = &own.series.items[s];
        series->schema = write_setup_place(series, writer) >= 0 ? series->schema : NULL;
    }
    struct serializer serializer = {.arena = scratch};
    write_setup_serialize(&serializer, &(const struct write_setup *){&own});
    TRY(serializer.status);

    const struct header call = {.type = CLUSTER_CALL_WRITE, .numbers = {client->tag}};
    if (!client->attached) {
        TRY(channel_send(client->channel, (struct peer_tag){writer, CLUSTER_TAG_CALLS}, call, NULL,
                         0, STARTING));
    }
    TRY(channel_send(client->channel, (struct peer_tag){writer, client->tag},
                     (struct header){.type = COMMAND_SETUP}, serializer.bytes.items,
                     serializer.bytes.count, STARTING));
    arena_clear(scratch);
    return EKMAN_OK;
}

static ekman_status send_setups(struct write_client *client, const distribution_list *distributions,
                                struct arena *scratch)
{
    client->announced = true;
    for (size_t w = 0; w < client->writers.count; w++) {
        const int writer = client->writers.items[w].rank;
        if (client->is_root) {
            TRY(send_setup(client, writer, scratch));
        }
        for (size_t d = 0; d < distributions->count; d++) {
            const run_list *runs = &distributions->items[d]->readable;
            if (write_setup_needs_gather(&client->setup, writer, (int)d)) {
                TRY(channel_send(client->channel, (struct peer_tag){writer, client->tag},
                                 (struct header){.type = COMMAND_RUNS}, runs->items,
                                 runs->count * sizeof *runs->items, STARTING));
            }
        }
    }
    client->commands_due = 1;
    return write_client_drain(client);
}

void write_client_abandon(void *subject)
{
    struct write_client *client = subject;
    if (client->finished) {
        return;
    }
    for (size_t s = 0; s < client->setup.series.count; s++) {
        for (size_t v = 0; v < client->setup.series.items[s].schema->variables.count; v++) {
            write_client_unprepare(client, &client->prepared[s][v]);
        }
    }
    if (client->hosted != NULL) {
        arena_destroy(client->hosted->task.memory);
        client->hosted = NULL;
    }
    if (client->announced && client->attached) {
        channel_forget(client->channel, client->tag);
        channel_forget(client->channel, client->tag + WRITE_TAG_ERRORS);
    } else if (client->announced && client->is_root) {
        write_client_abandon_writers(client, false);
    }
    client->announced = false;
    client->finished = true;
}

static ekman_status host_writer(struct write_client *client)
{
    for (size_t w = 0; w < client->writers.count; w++) {
        if (client->writers.items[w].rank == client->channel->rank) {
            const struct peer_tag root = {client->setup.clients.items[0], client->tag};
            TRY(writer_create(client->cluster, client->memory, root, &client->hosted));
            nc_file_start_library();
        }
    }
    TRY(runtime_at_finalize(client->memory, write_client_abandon, client));
    return arena_defer(client->memory, write_client_abandon, client);
}

ekman_status write_client_create(struct cluster *cluster, ekman_runtime *runtime,
                                 struct arena *owner, const char *name,
                                 const struct write_client_series *series, int series_count,
                                 struct write_client **client)
{
    struct arena *memory;
    struct arena *scratch;
    struct write_client *made;
    TRY(arena_create(owner, &memory));
    TRY(arena_create(memory, &scratch));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct write_client){.memory = memory,
                                  .runtime = runtime,
                                  .cluster = cluster,
                                  .channel = cluster->channel,
                                  .attached = cluster_servers(cluster)->count == 0,
                                  .is_root = runtime->rank == 0,
                                  .start = backoff_clock()};
    TRY(DUPLICATE(memory, made->setup.context, name, strlen(name) + 1));
    TRY(cluster_ranks_of(cluster, runtime, memory, &made->setup.clients));
    TRY(channel_create_receiver(cluster->channel, memory, &made->receiver));
    TRY(ALLOCATE(memory, made->prepared, series_count));
    TRY(ALLOCATE_ZEROED(memory, made->totals, series_count));

    distribution_list distributions = {0};
    for (int s = 0; s < series_count; s++) {
        TRY(add_series(made, series[s].schema, &distributions));
    }
    made->setup.gather_count = (int)distributions.count;
    TRY(collective_check_same(runtime, (int64_t)made->history,
                              "the files that they write, or the variables in them"));
    TRY(agree_on_sizes(made, &distributions));
    TRY(cluster_take_tags(cluster, runtime, WRITE_TAGS, &made->tag));
    TRY(form_groups(made, series, scratch));
    TRY(host_writer(made));
    TRY(runtime_agree(runtime));

    (void)write_client_move_fault(made, send_setups(made, &distributions, scratch));
    arena_destroy(scratch);
    const ekman_status status = runtime_agree(runtime);
    if (status != EKMAN_OK) {
        write_client_abandon(made);
        channel_forget(made->channel, made->tag); /* some writers may never have been started */
    }
    *client = made;
    return status;
}
