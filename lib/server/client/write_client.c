/* Sending orders and pieces to the writers. */
#include <stdio.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "server/client/write_internal.h"

enum {
    ORDER_BYTES = 12288, /* more than an order takes from the budget, with its opening or times */
    WHAT_SIZE = 512,
};

ekman_status outlet_drain(struct outlet *outlet)
{
    struct writer *writer = outlet->hosted;
    outlet->deferred = 0;
    struct vigil vigil = {0};
    char what[WHAT_SIZE];
    while (writer != NULL && writer->orders_done < outlet->orders_due && !writer->task.done) {
        bool moved = false;
        if (site_advance(outlet->site, &moved) == EKMAN_OK && !moved) {
            const int awaited = writer->task.awaits(&writer->task, what, sizeof what);
            vigil.peer = awaited >= 0 ? awaited : writer->leader.peer;
            vigil.what = awaited >= 0 ? what : "to say what is to be written";
            TRY(channel_wait(outlet->channel, &vigil));
        }
    }
    const struct fault *failure = &outlet->site->failure;
    return writer != NULL && writer->orders_done < outlet->orders_due
               ? FAIL(&outlet->runtime->fault, failure->status, "%s", failure->message)
               : EKMAN_OK;
}

/* A rank that hosts a writer leaves its work for the end of the step, when all hosts work at once.
 * That is safe only while no rank can lack room, since the host may next be in some call that
 * blocks. All ranks keep the same count, so they drain together. */
static ekman_status defer(struct outlet *outlet, int64_t bytes)
{
    outlet->deferred += bytes + ORDER_BYTES;
    const bool drains = outlet->deferred > outlet->most_deferred || outlet->runtime->size == 1;
    return outlet->attached && drains ? outlet_drain(outlet) : EKMAN_OK;
}

static ekman_status check_usable(const struct outlet *outlet)
{
    struct fault *fault = &outlet->runtime->fault;
    if (runtime_is_dead(outlet->runtime)) {
        return FAIL(fault, outlet->runtime->death.status, "%s", outlet->runtime->death.message);
    }
    return outlet->finished ? FAIL(fault, EKMAN_ERROR_ARGUMENT, "context '%s' has finished",
                                   outlet->charter.context)
                            : EKMAN_OK;
}

static ekman_status find_file(const struct outlet *outlet, int number, struct outlet_file **file)
{
    TRY(check_usable(outlet));
    for (size_t i = 0; i < outlet->files.count; i++) {
        if (outlet->files.items[i].number == number) {
            *file = &outlet->files.items[i];
            return EKMAN_OK;
        }
    }
    return FAIL(&outlet->runtime->fault, EKMAN_ERROR_ARGUMENT,
                "file %d of context '%s' is not open", number, outlet->charter.context);
}

/* Every rank counts an order, and the leader sends it. */
static ekman_status give_order(struct outlet *outlet, const struct outlet_file *file,
                               struct heading order, const void *bytes, size_t size)
{
    outlet->history = XXH64(&order, sizeof order, outlet->history);
    for (int place = 0; place < file->sharers; place++) {
        struct outlet_writer *writer =
            &outlet->writers.items[outlet->assignments[file->series].writers[place]];
        writer->has_orders = true;
        outlet->orders_due += writer->rank == outlet->channel->rank;
        if (outlet->leads) {
            TRY(channel_send(outlet->channel, (struct address){writer->rank, outlet->stream}, order,
                             bytes, size, "to take the records that were sent to it"));
        }
    }
    return EKMAN_OK;
}

/* Ends a call that began when the channel had waited `before` seconds. */
static ekman_status conclude(struct outlet *outlet, ekman_status status, double before,
                             int64_t bytes)
{
    status = status == EKMAN_OK ? defer(outlet, bytes) : status;
    outlet->seconds_waited += outlet->channel->seconds_waited - before;
    return outlet_pass(outlet, status);
}

static ekman_status order_alone(struct outlet *outlet, const struct outlet_file *file,
                                struct heading order, const void *bytes, size_t size)
{
    const double before = outlet->channel->seconds_waited;
    return conclude(outlet, give_order(outlet, file, order, bytes, size), before, 0);
}

ekman_status outlet_open(struct outlet *outlet, int series, const char *path, bool append,
                         const attribute_list *stamps, int *file)
{
    TRY(check_usable(outlet));
    struct outlet_file opened = {
        .number = outlet->next_file++,
        .series = series,
        .sharers = charter_sharers(&outlet->charter.series.items[series], append)};
    TRY(site_locate(outlet->site, outlet->memory, path, &opened.path));
    TRY(LIST_ADD(outlet->memory, outlet->files, opened));
    *file = opened.number;
    const struct heading order = {.type = ORDER_OPEN, .numbers = {opened.number, series, append}};

    const struct opening *opening = &(struct opening){
        .path = opened.path, .stamps = stamps != NULL ? *stamps : (attribute_list){0}};
    struct parcel parcel = {.arena = outlet->memory};
    opening_pass(&parcel, &opening);
    const ekman_status status =
        parcel.status == EKMAN_OK
            ? order_alone(outlet, &opened, order, parcel.bytes.items, parcel.bytes.count)
            : parcel.status;
    arena_free(parcel.bytes.items);
    return status;
}

ekman_status outlet_write_times(struct outlet *outlet, int file, int64_t record,
                                const double *times)
{
    struct outlet_file *found;
    TRY(find_file(outlet, file, &found));
    const size_t count = schema_time_count(outlet->charter.series.items[found->series].schema);
    const struct heading order = {.type = ORDER_TIMES, .numbers = {file, 0, record}};
    return order_alone(outlet, found, order, times, count * sizeof *times);
}

ekman_status outlet_sync(struct outlet *outlet, int file)
{
    struct outlet_file *found;
    TRY(find_file(outlet, file, &found));
    return order_alone(outlet, found, (struct heading){.type = ORDER_SYNC, .numbers = {file}}, NULL,
                       0);
}

ekman_status outlet_close(struct outlet *outlet, int file)
{
    struct outlet_file *found;
    TRY(find_file(outlet, file, &found));
    const struct outlet_file closed = *found;
    *found = outlet->files.items[--outlet->files.count];
    arena_free(closed.path);
    return order_alone(outlet, &closed, (struct heading){.type = ORDER_CLOSE, .numbers = {file}},
                       NULL, 0);
}

/* One record of a spread variable, as this rank sends it. */
struct shipment {
    const struct schema_variable *variable;
    struct slabs slabs;
    struct prepared *prepared;
};

static ekman_status begin_shipment(const struct outlet *outlet, int series, int variable,
                                   const struct view *values, struct shipment *shipment)
{
    const struct schema *schema = outlet->charter.series.items[series].schema;
    const struct schema_variable *shipped = &schema->variables.items[variable];
    *shipment = (struct shipment){.variable = shipped,
                                  .slabs = schema_cut(schema, shipped, outlet->charter.slab_bytes),
                                  .prepared = &outlet->prepared[series][variable]};
    const int64_t levels = (int64_t)hyperslab_size(&shipment->slabs.shape) / shipment->slabs.cells;
    const bool fits =
        shipped->role == SCHEMA_SPREAD &&
        (values != NULL ? values->cells == shipped->distribution->count && values->levels == levels
                        : shipment->prepared->ready);
    return fits ? EKMAN_OK
                : FAIL(&outlet->runtime->fault, EKMAN_ERROR_ARGUMENT,
                       "%s: the values for '%s' are lacking, or not of its shape", schema->label,
                       shipped->name);
}

/* 0 if this rank has no cell in the slab. */
static size_t piece_size(const struct shipment *shipment, const struct slab *slab)
{
    const int32_t cells = gather_count(&shipment->variable->distribution->readable, slab->cells);
    return (size_t)cells * (size_t)slab->outer.count * (size_t)slab->inner.count *
           shipment->slabs.value_size;
}

void outlet_unprepare(struct outlet *outlet, struct prepared *prepared)
{
    while (prepared->first != NULL) {
        struct packet *packet = prepared->first;
        prepared->first = packet->next;
        pool_give_back(&outlet->channel->pool, packet);
    }
    channel_unreserve(outlet->channel, prepared->cost);
    *prepared = (struct prepared){0};
}

static ekman_status pack_all(struct outlet *outlet, const struct shipment *shipment,
                             const struct view *values)
{
    char what[WHAT_SIZE];
    (void)snprintf(what, sizeof what, "to take earlier records, and make room for '%s'",
                   shipment->variable->name);
    struct packet **end = &shipment->prepared->first;
    for (size_t number = 0; number < shipment->slabs.count; number++) {
        const struct slab slab = schema_slab(&shipment->slabs, number);
        const size_t size = piece_size(shipment, &slab);
        if (size > 0) {
            TRY(outlet->attached ? pool_take(&outlet->channel->pool, size, end)
                                 : channel_take(outlet->channel, size, what, end));
            packing_pack(shipment->variable, &shipment->slabs, &slab, values, (*end)->bytes,
                         &shipment->prepared->misfit);
            (*end)->heading.numbers[ORDER_SLAB] = (int64_t)number;
            end = &(*end)->next;
        }
    }
    return EKMAN_OK;
}

ekman_status outlet_prepare(struct outlet *outlet, int series, int variable,
                            const struct view *values, bool *prepared)
{
    *prepared = false;
    struct shipment shipment;
    TRY(check_usable(outlet));
    TRY(begin_shipment(outlet, series, variable, values, &shipment));
    outlet_unprepare(outlet, shipment.prepared);

    int64_t cost = 0;
    for (size_t number = 0; number < shipment.slabs.count; number++) {
        const struct slab slab = schema_slab(&shipment.slabs, number);
        const size_t size = piece_size(&shipment, &slab);
        cost += size > 0 ? pool_cost(size) : 0;
    }

    /* What fills the budget is of earlier steps, so servers need nothing more to take it. */
    struct channel *channel = outlet->channel;
    if (!(outlet->attached ? channel_reserve(channel, cost)
                           : channel_reserve_later(channel, cost))) {
        return EKMAN_OK;
    }
    shipment.prepared->cost = cost;
    const double before = channel->seconds_waited;
    const ekman_status status = pack_all(outlet, &shipment, values);
    outlet->seconds_waited += channel->seconds_waited - before;
    TRY(outlet_pass(outlet, status));
    *prepared = shipment.prepared->ready = true;
    return EKMAN_OK;
}

static ekman_status post_piece(struct outlet *outlet, const struct outlet_file *file,
                               struct heading order, int64_t slab, struct packet *packet)
{
    const int writer = outlet->charter.series.items[file->series].crew[slab % file->sharers];
    order.type = ORDER_PIECE;
    order.numbers[ORDER_SLAB] = slab;
    TRY(channel_post(outlet->channel, (struct address){writer, outlet->stream}, order, packet));

    /* A rank on its own writes each slab while it is still in the cache. */
    if (outlet->hosted != NULL && outlet->runtime->size == 1) {
        (void)site_advance(outlet->site, &(bool){false});
    }
    return EKMAN_OK;
}

static ekman_status ship(struct outlet *outlet, const struct outlet_file *file,
                         struct heading order, const struct shipment *shipment,
                         const struct view *values)
{
    struct prepared *prepared = shipment->prepared;
    TRY(give_order(outlet, file, order, NULL, 0));
    while (prepared->first != NULL) {
        struct packet *packet = prepared->first;
        prepared->first = packet->next;
        TRY(post_piece(outlet, file, order, packet->heading.numbers[ORDER_SLAB], packet));
    }
    if (values == NULL) {
        return EKMAN_OK;
    }

    char what[WHAT_SIZE];
    (void)snprintf(what, sizeof what, "to take earlier records, and make room for '%s' of %s",
                   shipment->variable->name, file->path);
    for (size_t number = 0; number < shipment->slabs.count; number++) {
        const struct slab slab = schema_slab(&shipment->slabs, number);
        const size_t size = piece_size(shipment, &slab);
        if (size > 0) {
            struct packet *packet;
            TRY(channel_take(outlet->channel, size, what, &packet));
            packing_pack(shipment->variable, &shipment->slabs, &slab, values, packet->bytes,
                         &prepared->misfit);
            TRY(post_piece(outlet, file, order, (int64_t)number, packet));
        }
    }
    return EKMAN_OK;
}

/* A packet costs at most a quarter more than its bytes, or the least cost. */
static int64_t most_cost(const struct outlet *outlet, const struct shipment *shipment, int gather)
{
    const struct slabs *slabs = &shipment->slabs;
    const int64_t cell_size =
        (int64_t)(hyperslab_size(&slabs->shape) * slabs->value_size) / slabs->cells;
    return outlet->most_cells[gather] * cell_size * 5 / 4 + (int64_t)slabs->count * pool_cost(0);
}

ekman_status outlet_write(struct outlet *outlet, int file, int variable, int64_t record,
                          const struct view *values)
{
    struct outlet_file *found;
    struct shipment shipment;
    TRY(find_file(outlet, file, &found));
    TRY(begin_shipment(outlet, found->series, variable, values, &shipment));
    if (values != NULL) {
        outlet_unprepare(outlet, shipment.prepared);
    }

    const struct charter_series *series = &outlet->charter.series.items[found->series];
    record = schema_has_records(series->schema, shipment.variable) ? record : -1;
    const struct heading order = {.type = ORDER_WRITE, .numbers = {file, variable, record}};
    const double before = outlet->channel->seconds_waited;
    const ekman_status status = ship(outlet, found, order, &shipment, values);

    if (shipment.prepared->misfit.found) {
        fault_record(
            &outlet->misfit, EKMAN_ERROR_INPUT,
            "%s: the value %.9g of '%s' does not fit the variable's type, and is stored as "
            "missing; raise its prec, or change its scale_factor and add_offset",
            found->path, shipment.prepared->misfit.value, shipment.variable->name);
    }
    outlet_unprepare(outlet, shipment.prepared);
    return conclude(outlet, status, before,
                    most_cost(outlet, &shipment, series->gathers[variable]));
}

void outlet_abandon_writers(const struct outlet *outlet, bool lacks_memory)
{
    struct channel *channel = outlet->channel;
    const struct heading order = {.type = ORDER_ABANDON, .numbers = {lacks_memory}};
    for (size_t w = 0; w < outlet->writers.count && !channel->finishing; w++) {
        const struct address to = {outlet->writers.items[w].rank, outlet->stream};
        (void)channel_pass(channel, channel_notify(channel, to, order, NULL, 0),
                           &(struct fault){0});
    }
}

ekman_status outlet_excuse(struct outlet *outlet, ekman_status status)
{
    if (status == EKMAN_ERROR_MEMORY && outlet->announced && !outlet->deserted) {
        outlet->deserted = true;
        outlet_abandon_writers(outlet, true);
    }
    return status;
}
