/* A writer learns who has which cells, and then gathers batches of slabs from their pieces. */
#include <string.h>

#include "base/numbers.h"
#include "io/write/encode.h"
#include "server/writer/writer.h"

enum {
    SHARED_BATCH = 8, /* slabs for each sharer and vote: half of the least budget */
};

static const struct charter_series *series_of(const struct writer *writer)
{
    return &writer->charter->series.items[writer->file->series];
}

const struct schema_variable *writer_variable(const struct writer *writer)
{
    return &series_of(writer)->schema->variables.items[writer->order.numbers[ORDER_ITEM]];
}

static void seek_runs(struct writer *writer)
{
    const struct charter *charter = writer->charter;
    if (writer->member == charter->members.count) {
        writer->member = 0;
        writer->gather++;
    }
    while (writer->member == 0 && writer->gather < charter->gather_count &&
           !charter_needs_gather(charter, writer->channel->rank, writer->gather)) {
        writer->gather++;
    }
    writer->stage = writer->gather < charter->gather_count ? WRITER_RUNS : WRITER_ORDERS;
    writer->orders_done = writer->stage == WRITER_ORDERS;
}

ekman_status writer_take_charter(struct writer *writer)
{
    struct arena *memory = writer->memory;
    struct parcel parcel;
    TRY(parcel_open(memory, writer->letter->bytes, writer->letter->size, &parcel));
    const struct charter *charter;
    charter_pass(&parcel, &charter);
    TRY(parcel.status);
    writer->charter = charter;

    const size_t affordable = (size_t)writer->channel->pool.budget / 8 / charter->slab_bytes;
    writer->most_slots = CLAMP(affordable, 1, (size_t)writer->runtime->threads);
    TRY(ALLOCATE(memory, writer->batch.parts, MAX(writer->most_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->batch.values, MAX(writer->most_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->counts, charter->members.count));
    TRY(ALLOCATE_ZEROED(memory, writer->gathers, charter->gather_count));
    writer->account = arena_allocate_zeroed(
        memory, 1, sizeof *writer->account + charter->series.count * sizeof(struct tally));
    TRY(ARENA_STATUS(writer->account));

    for (size_t s = 0; s < charter->series.count; s++) {
        const struct charter_series *series = &charter->series.items[s];
        if (series->schema != NULL && series->crew_size > 1) {
            TRY(crew_create(writer->task.site, memory, series, &writer->crew));
        }
    }
    seek_runs(writer);
    return EKMAN_OK;
}

ekman_status writer_take_runs(struct writer *writer)
{
    TRY(gather_add(writer->memory, &writer->gathers[writer->gather], writer->letter->bytes,
                   writer->letter->size / sizeof(struct run)));
    writer->member++;
    seek_runs(writer);
    return EKMAN_OK;
}

static size_t slab_number(const struct writer *writer)
{
    const struct writer_file *file = writer->file;
    return writer->first_slab + writer->slot * (size_t)file->sharers + (size_t)file->place;
}

static const struct gather *gather_of(const struct writer *writer)
{
    return &writer->gathers[series_of(writer)->gathers[writer->batch.variable]];
}

static unsigned char *slot_buffer(const struct writer *writer)
{
    return writer->buffer.items + writer->slot * writer->charter->slab_bytes;
}

static void begin_slab(struct writer *writer)
{
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const struct gather *gather = gather_of(writer);
    int64_t covered = 0;
    for (size_t member = 0; member < gather->senders.count; member++) {
        covered += writer->counts[member] =
            gather_count(&gather->senders.items[member], slab.cells);
    }
    if (covered < slab.cells.count) {
        packing_fill(writer_variable(writer), hyperslab_size(&slab.part), slot_buffer(writer));
    }
    writer->batch.parts[writer->slot] = slab.part;
    writer->batch.values[writer->slot] = slot_buffer(writer);
}

/* Moves on to the next piece that is due, or to the vote. `member` is the first that may have one;
 * a slab is begun when that is 0. */
static ekman_status seek_piece(struct writer *writer)
{
    const size_t members = writer->charter->members.count;
    for (; writer->slot < writer->batch.count; writer->slot++, writer->member = 0) {
        if (slab_number(writer) >= writer->slabs.count) {
            writer->batch.parts[writer->slot] = writer->slabs.shape;
            writer->batch.values[writer->slot] = NULL;
            continue;
        }
        if (writer->member == 0) {
            begin_slab(writer);
        }
        while (writer->member < members && writer->counts[writer->member] == 0) {
            writer->member++;
        }
        if (writer->member < members) {
            writer->stage = WRITER_GATHERING;
            return EKMAN_OK;
        }
    }
    return writer_begin_vote(writer, ORDER_WRITE);
}

ekman_status writer_begin_batch(struct writer *writer)
{
    const struct schema_variable *variable = writer_variable(writer);
    const size_t sharers = (size_t)writer->file->sharers;
    writer->slabs = schema_cut(series_of(writer)->schema, variable, writer->charter->slab_bytes);
    const size_t rounds = (writer->slabs.count - writer->first_slab + sharers - 1) / sharers;
    const size_t alone = variable->deflate > 0 ? writer->most_slots : 1;

    writer->batch.variable = (int)writer->order.numbers[ORDER_ITEM];
    writer->batch.record = writer->order.numbers[ORDER_RECORD];
    writer->batch.count = MIN(rounds, sharers > 1 ? SHARED_BATCH : alone);
    writer->slot = 0;
    writer->member = 0;
    TRY(LIST_RESERVE(writer->memory, writer->buffer,
                     writer->batch.count * writer->charter->slab_bytes));
    return seek_piece(writer);
}

ekman_status writer_take_piece(struct writer *writer)
{
    const struct letter *letter = writer->letter;
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const size_t cell_size = writer->slabs.value_size * (size_t)slab.inner.count;
    const int32_t cells = writer->counts[writer->member];
    struct heading due = writer->order;
    due.numbers[ORDER_SLAB] = (int64_t)slab_number(writer);
    if (memcmp(letter->heading.numbers, due.numbers, sizeof due.numbers) != 0 ||
        letter->size != cell_size * (size_t)cells * (size_t)slab.outer.count) {
        return writer_refuse_letter(writer);
    }

    /* A whole slab that ends its batch is written from where it arrived. */
    if (cells == slab.cells.count && writer->slot + 1 == writer->batch.count) {
        writer->batch.values[writer->slot] = letter->bytes;
    } else {
        gather_place(&gather_of(writer)->senders.items[writer->member], slab.cells,
                     slab.outer.count, cell_size, letter->bytes, slot_buffer(writer));
    }
    writer->member++;
    return seek_piece(writer);
}

ekman_status writer_begin_vote(struct writer *writer, enum order action)
{
    writer->action = action;
    writer->stage = WRITER_VOTING;
    return writer_prepare(writer);
}
