/* Choosing a context's writers, and telling them what they will be sent. */
#include <string.h>

#include "base/numbers.h"
#include "comm/collective.h"
#include "comm/backoff.h"
#include "server/client/write_internal.h"

static const char STARTING[] = "to take the description of a context's files";

typedef LIST(const ekman_distribution *) distribution_list;

static ekman_status enter_series(struct outlet *outlet, const struct schema *schema,
                                 distribution_list *distributions)
{
    struct arena *memory = outlet->memory;
    struct charter_series series = {.schema = schema};
    TRY(schema_check(schema, &outlet->runtime->fault));
    TRY(ALLOCATE(memory, series.gathers, schema->variables.count));
    TRY(ALLOCATE_ZEROED(memory, outlet->prepared[outlet->charter.series.count],
                        schema->variables.count));

    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        size_t known = 0;
        while (known < distributions->count &&
               distributions->items[known] != variable->distribution) {
            known++;
        }
        series.gathers[v] = variable->role == SCHEMA_SPREAD ? (int)known : -1;
        if (variable->role == SCHEMA_SPREAD && known == distributions->count) {
            TRY(LIST_ADD(memory, *distributions, variable->distribution));
        }
    }
    outlet->history = schema_hash(schema, outlet->history + distributions->count);
    return LIST_ADD(memory, outlet->charter.series, series);
}

/* All the servers; or as many of the context's ranks as there are series, far apart. */
static ekman_status list_writers(struct outlet *outlet)
{
    const rank_list *ranks =
        outlet->attached ? &outlet->charter.members : site_servers(outlet->site);
    const size_t count =
        outlet->attached ? MIN(ranks->count, outlet->charter.series.count) : ranks->count;
    for (size_t i = 0; i < count; i++) {
        const struct outlet_writer writer = {.rank = ranks->items[i * ranks->count / count]};
        TRY(LIST_ADD(outlet->memory, outlet->writers, writer));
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

/* On the leader. */
static ekman_status place(struct outlet *outlet, const struct outlet_series *series,
                          struct arena *scratch)
{
    const size_t count = outlet->charter.series.count;
    const size_t slab_bytes = outlet->charter.slab_bytes;
    struct demand *demands;
    TRY(ALLOCATE(scratch, demands, count));
    for (size_t s = 0; s < count; s++) {
        demands[s] = (struct demand){series[s].volume,
                                     series[s].appends ? 0 : largest_record(series[s].schema)};
    }
    if (outlet->attached) {
        struct placement *placement;
        TRY(placement_create(scratch, (int)outlet->writers.count, &placement));
        return placement_assign(placement, scratch, demands, count, slab_bytes, false,
                                outlet->assignments);
    }

    static const char WHAT[] = "to share out the files of a context (does it serve?)";
    const struct address first = {outlet->writers.items[0].rank, SITE_STREAM_CALLS};
    const struct heading call = {.type = SITE_CALL_PLACE, .numbers = {(int64_t)slab_bytes}};
    struct address reply;
    TRY(channel_ask(outlet->channel, first, call, demands, count * sizeof *demands, WHAT, &reply));
    TRY(channel_await(outlet->letter, reply, WHAT));
    memcpy(outlet->assignments, outlet->letter->bytes, outlet->letter->size);
    return EKMAN_OK;
}

/* Finds what the rank with the least memory, and the one with the most cells, allow. */
static ekman_status agree_on_sizes(struct outlet *outlet, const distribution_list *distributions)
{
    int64_t least[] = {-(int64_t)outlet->channel->largest, -outlet->channel->pool.budget};
    TRY(collective_max(outlet->runtime, least, COUNT_OF(least)));
    outlet->charter.slab_bytes = (size_t)-least[0];
    outlet->most_deferred = -least[1] / 8;

    TRY(ALLOCATE(outlet->memory, outlet->most_cells, distributions->count));
    for (size_t d = 0; d < distributions->count; d++) {
        outlet->most_cells[d] = distributions->items[d]->count;
    }
    return collective_max(outlet->runtime, outlet->most_cells, (int)distributions->count);
}

static ekman_status form_crews(struct outlet *outlet, const struct outlet_series *series,
                               struct arena *scratch)
{
    struct charter *charter = &outlet->charter;
    TRY(list_writers(outlet));
    TRY(ALLOCATE_ZEROED(outlet->memory, outlet->assignments, charter->series.count));
    TRY(outlet->leads ? outlet_pass(outlet, place(outlet, series, scratch)) : EKMAN_OK);
    TRY(collective_broadcast(outlet->runtime, outlet->assignments,
                             charter->series.count * sizeof *outlet->assignments));

    for (size_t s = 0; s < charter->series.count; s++) {
        const struct assignment *assignment = &outlet->assignments[s];
        charter->slab_bytes = (size_t)assignment->slab_bytes;
        charter->series.items[s].crew_size = assignment->count;
        for (int i = 0; i < assignment->count; i++) {
            charter->series.items[s].crew[i] = outlet->writers.items[assignment->writers[i]].rank;
        }
    }
    return EKMAN_OK;
}

static ekman_status send_charter(const struct outlet *outlet, int writer, struct arena *scratch)
{
    struct charter own = outlet->charter;
    TRY(DUPLICATE(scratch, own.series.items, outlet->charter.series.items, own.series.count));
    for (size_t s = 0; s < own.series.count; s++) {
        struct charter_series *series = &own.series.items[s];
        series->schema = charter_place(series, writer) >= 0 ? series->schema : NULL;
    }
    struct parcel parcel = {.arena = scratch};
    charter_pass(&parcel, &(const struct charter *){&own});
    TRY(parcel.status);

    const struct heading call = {.type = SITE_CALL_WRITE, .numbers = {outlet->stream}};
    TRY(outlet->attached
            ? EKMAN_OK
            : channel_send(outlet->channel, (struct address){writer, SITE_STREAM_CALLS}, call, NULL,
                           0, STARTING));
    TRY(channel_send(outlet->channel, (struct address){writer, outlet->stream},
                     (struct heading){.type = ORDER_CHARTER}, parcel.bytes.items,
                     parcel.bytes.count, STARTING));
    arena_clear(scratch);
    return EKMAN_OK;
}

static ekman_status brief_writers(struct outlet *outlet, const distribution_list *distributions,
                                  struct arena *scratch)
{
    outlet->announced = true;
    for (size_t w = 0; w < outlet->writers.count; w++) {
        const int writer = outlet->writers.items[w].rank;
        TRY(outlet->leads ? send_charter(outlet, writer, scratch) : EKMAN_OK);
        for (size_t d = 0; d < distributions->count; d++) {
            const run_list *runs = &distributions->items[d]->readable;
            if (charter_needs_gather(&outlet->charter, writer, (int)d)) {
                TRY(channel_send(outlet->channel, (struct address){writer, outlet->stream},
                                 (struct heading){.type = ORDER_RUNS}, runs->items,
                                 runs->count * sizeof *runs->items, STARTING));
            }
        }
    }
    outlet->orders_due = 1;
    return outlet_drain(outlet);
}

void outlet_abandon(void *subject)
{
    struct outlet *outlet = subject;
    struct channel *channel = outlet->channel;
    if (outlet->finished) {
        return;
    }
    for (size_t s = 0; s < outlet->charter.series.count; s++) {
        for (size_t v = 0; v < outlet->charter.series.items[s].schema->variables.count; v++) {
            outlet_unprepare(outlet, &outlet->prepared[s][v]);
        }
    }
    if (outlet->hosted != NULL) {
        arena_destroy(outlet->hosted->task.memory);
        outlet->hosted = NULL;
    }
    if (outlet->attached && outlet->announced) {
        channel_forget(channel, outlet->stream);
        channel_forget(channel, outlet->stream + ORDERS_NEWS);
    }

    if (outlet->announced && outlet->leads && !outlet->attached) {
        outlet_abandon_writers(outlet, false);
    }
    outlet->announced = false;
    outlet->finished = true;
}

static ekman_status host_writer(struct outlet *outlet)
{
    for (size_t w = 0; w < outlet->writers.count; w++) {
        if (outlet->writers.items[w].rank == outlet->channel->rank) {
            const struct address leader = {outlet->charter.members.items[0], outlet->stream};
            TRY(writer_create(outlet->site, outlet->memory, leader, &outlet->hosted));
            output_start_library();
        }
    }
    TRY(runtime_at_finalize(outlet->memory, outlet_abandon, outlet));
    return arena_defer(outlet->memory, outlet_abandon, outlet);
}

ekman_status outlet_create(struct site *site, ekman_runtime *runtime, struct arena *owner,
                           const char *name, const struct outlet_series *series, int series_count,
                           struct outlet **outlet)
{
    struct arena *memory;
    struct arena *scratch;
    struct outlet *made;
    TRY(arena_create(owner, &memory));
    TRY(arena_create(memory, &scratch));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct outlet){.memory = memory,
                            .runtime = runtime,
                            .site = site,
                            .channel = site->channel,
                            .attached = site_servers(site)->count == 0,
                            .leads = runtime->rank == 0,
                            .start = patience_clock()};
    TRY(DUPLICATE(memory, made->charter.context, name, strlen(name) + 1));
    TRY(site_ranks_of(site, runtime, memory, &made->charter.members));
    TRY(channel_create_letter(site->channel, memory, &made->letter));
    TRY(ALLOCATE(memory, made->prepared, series_count));
    TRY(ALLOCATE_ZEROED(memory, made->tallies, series_count));

    distribution_list distributions = {0};
    for (int s = 0; s < series_count; s++) {
        TRY(enter_series(made, series[s].schema, &distributions));
    }
    made->charter.gather_count = (int)distributions.count;
    TRY(collective_check_same(runtime, (int64_t)made->history,
                              "the files that they write, or the variables in them"));
    TRY(agree_on_sizes(made, &distributions));
    TRY(site_take_streams(site, runtime, ORDERS_STREAMS, &made->stream));
    TRY(form_crews(made, series, scratch));
    TRY(host_writer(made));
    TRY(runtime_agree(runtime));

    (void)outlet_pass(made, brief_writers(made, &distributions, scratch));
    arena_destroy(scratch);
    const ekman_status status = runtime_agree(runtime);
    if (status != EKMAN_OK) {
        outlet_abandon(made);
        channel_forget(made->channel, made->stream); /* some writers may never have been called */
    }
    *outlet = made;
    return status;
}
