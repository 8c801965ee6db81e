/* A writer learns which client has which cells, and then gathers batches of slabs from their
 * pieces. */
#include <string.h>

#include "base/numbers.h"
#include "io/write/encode.h"
#include "server/writer/writer.h"

enum {
    SHARED_BATCH = 8, /* slabs for each writer and vote: half of the smallest budget */
};

static const struct write_setup_series *series_of(const struct writer *writer)
{
    return &writer->setup->series.items[writer->file->series];
}

const struct schema_variable *writer_variable(const struct writer *writer)
{
    return &series_of(writer)->schema->variables.items[writer->command.numbers[COMMAND_ITEM]];
}

static void seek_runs(struct writer *writer)
{
    const struct write_setup *setup = writer->setup;
    if (writer->client == setup->clients.count) {
        writer->client = 0;
        writer->gather++;
    }
    while (writer->client == 0 && writer->gather < setup->gather_count &&
           !write_setup_needs_gather(setup, writer->channel->rank, writer->gather)) {
        writer->gather++;
    }
    writer->stage = writer->gather < setup->gather_count ? WRITER_RUNS : WRITER_COMMANDS;
    writer->commands_done = writer->stage == WRITER_COMMANDS;
}

ekman_status writer_take_setup(struct writer *writer)
{
    struct arena *memory = writer->memory;
    struct serializer serializer;
    TRY(serialize_open(memory, writer->receiver->bytes, writer->receiver->size, &serializer));
    const struct write_setup *setup;
    write_setup_serialize(&serializer, &setup);
    TRY(serializer.status);
    writer->setup = setup;

    const size_t affordable = (size_t)writer->channel->pool.memory_limit / 8 / setup->slab_bytes;
    writer->max_slots = CLAMP(affordable, 1, (size_t)writer->runtime->threads);
    TRY(ALLOCATE(memory, writer->batch.parts, MAX(writer->max_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->batch.values, MAX(writer->max_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->counts, setup->clients.count));
    TRY(ALLOCATE_ZEROED(memory, writer->gathers, setup->gather_count));
    writer->stats = arena_allocate_zeroed(
        memory, 1, sizeof *writer->stats + setup->series.count * sizeof(struct write_totals));
    TRY(ARENA_STATUS(writer->stats));

    for (size_t s = 0; s < setup->series.count; s++) {
        const struct write_setup_series *series = &setup->series.items[s];
        if (series->schema != NULL && series->group_size > 1) {
            TRY(group_vote_create(writer->task.cluster, memory, series, &writer->group));
        }
    }
    seek_runs(writer);
    return EKMAN_OK;
}

ekman_status writer_take_runs(struct writer *writer)
{
    TRY(slab_gather_add(writer->memory, &writer->gathers[writer->gather], writer->receiver->bytes,
                        writer->receiver->size / sizeof(struct run)));
    writer->client++;
    seek_runs(writer);
    return EKMAN_OK;
}

static size_t slab_number(const struct writer *writer)
{
    const struct writer_file *file = writer->file;
    return writer->first_slab + writer->slot * (size_t)file->group_size + (size_t)file->place;
}

static const struct slab_gather *gather_of(const struct writer *writer)
{
    return &writer->gathers[series_of(writer)->gathers[writer->batch.variable]];
}

static unsigned char *slot_buffer(const struct writer *writer)
{
    return writer->buffer.items + writer->slot * writer->setup->slab_bytes;
}

static void begin_slab(struct writer *writer)
{
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const struct slab_gather *gather = gather_of(writer);
    int64_t covered = 0;
    for (size_t client = 0; client < gather->senders.count; client++) {
        covered += writer->counts[client] =
            slab_gather_count(&gather->senders.items[client], slab.cells);
    }
    if (covered < slab.cells.count) {
        encode_fill(writer_variable(writer), hyperslab_size(&slab.part), slot_buffer(writer));
    }
    writer->batch.parts[writer->slot] = slab.part;
    writer->batch.values[writer->slot] = slot_buffer(writer);
}

/* Moves on to the next piece that is due, or to the vote. `client` is the first that may have one;
 * a slab is begun when that is 0. */
static ekman_status seek_piece(struct writer *writer)
{
    const size_t clients = writer->setup->clients.count;
    for (; writer->slot < writer->batch.count; writer->slot++, writer->client = 0) {
        if (slab_number(writer) >= writer->slabs.count) {
            writer->batch.parts[writer->slot] = writer->slabs.shape;
            writer->batch.values[writer->slot] = NULL;
            continue;
        }
        if (writer->client == 0) {
            begin_slab(writer);
        }
        while (writer->client < clients && writer->counts[writer->client] == 0) {
            writer->client++;
        }
        if (writer->client < clients) {
            writer->stage = WRITER_GATHERING;
            return EKMAN_OK;
        }
    }
    return writer_begin_vote(writer, COMMAND_WRITE);
}

ekman_status writer_begin_batch(struct writer *writer)
{
    const struct schema_variable *variable = writer_variable(writer);
    const size_t group_size = (size_t)writer->file->group_size;
    writer->slabs = schema_cut(series_of(writer)->schema, variable, writer->setup->slab_bytes);
    const size_t rounds = (writer->slabs.count - writer->first_slab + group_size - 1) / group_size;
    const size_t alone = variable->deflate > 0 ? writer->max_slots : 1;

    writer->batch.variable = (int)writer->command.numbers[COMMAND_ITEM];
    writer->batch.record = writer->command.numbers[COMMAND_RECORD];
    writer->batch.count = MIN(rounds, group_size > 1 ? SHARED_BATCH : alone);
    writer->slot = 0;
    writer->client = 0;
    TRY(LIST_RESERVE(writer->memory, writer->buffer,
                     writer->batch.count * writer->setup->slab_bytes));
    return seek_piece(writer);
}

ekman_status writer_take_piece(struct writer *writer)
{
    const struct receiver *receiver = writer->receiver;
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const size_t cell_size = writer->slabs.value_size * (size_t)slab.inner.count;
    const int32_t cells = writer->counts[writer->client];
    struct header due = writer->command;
    due.numbers[COMMAND_SLAB] = (int64_t)slab_number(writer);
    if (memcmp(receiver->header.numbers, due.numbers, sizeof due.numbers) != 0 ||
        receiver->size != cell_size * (size_t)cells * (size_t)slab.outer.count) {
        return writer_reject_message(writer);
    }

    /* A whole slab that ends its batch is written from where it arrived. */
    if (cells == slab.cells.count && writer->slot + 1 == writer->batch.count) {
        writer->batch.values[writer->slot] = receiver->bytes;
    } else {
        slab_gather_place(&gather_of(writer)->senders.items[writer->client], slab.cells,
                          slab.outer.count, cell_size, receiver->bytes, slot_buffer(writer));
    }
    writer->client++;
    return seek_piece(writer);
}

ekman_status writer_begin_vote(struct writer *writer, enum write_command action)
{
    writer->action = action;
    writer->stage = WRITER_VOTING;
    return writer_prepare(writer);
}
