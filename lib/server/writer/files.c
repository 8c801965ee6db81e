/* What a writer does to its files. */
#include <string.h>

#include "comm/backoff.h"
#include "server/writer/writer.h"

/* A file that nobody asks to sync is synced at the first pulse after this many milliseconds. */
static const int64_t SYNC_INTERVAL = 10000;

struct writer_file *writer_find_file(const struct writer *writer, int64_t number)
{
    for (size_t i = 0; i < writer->files.count; i++) {
        if (writer->files.items[i].number == number) {
            return &writer->files.items[i];
        }
    }
    return NULL;
}

struct writer_file *writer_find_unsynced(const struct writer *writer)
{
    for (size_t i = 0; i < writer->files.count; i++) {
        struct writer_file *file = &writer->files.items[i];
        if (!file->lost && writer->clock - file->synced_at >= SYNC_INTERVAL &&
            file->records->unsynced_writes > 0) {
            return file;
        }
    }
    return NULL;
}

ekman_status writer_add_file(struct writer *writer)
{
    const int64_t *numbers = writer->order.numbers;
    const struct charter_series *series = &writer->charter->series.items[numbers[ORDER_ITEM]];
    struct writer_file file = {.number = (int)numbers[ORDER_FILE],
                               .series = (int)numbers[ORDER_ITEM],
                               .sharers = charter_sharers(series, numbers[ORDER_RECORD] != 0),
                               .place = charter_place(series, writer->channel->rank),
                               .synced_at = writer->clock};
    TRY(arena_create(writer->memory, &file.memory));
    struct parcel parcel;
    TRY(parcel_open(file.memory, writer->letter->bytes, writer->letter->size, &parcel));
    opening_pass(&parcel, &file.opening);
    TRY(parcel.status);
    return LIST_ADD(writer->memory, writer->files, file);
}

ekman_status writer_send_news(struct writer *writer, int file)
{
    struct fault *fault = &writer->runtime->fault;
    struct site *site = writer->task.site;
    if (site->model == NULL) {
        fault_record(&site->failure, fault->status, "%s", fault->message);
    }
    const struct heading heading = {.type = (int32_t)fault->status, .numbers[ORDER_FILE] = file};
    const struct address to = {writer->leader.peer, writer->leader.stream + ORDERS_NEWS};
    fault->status = EKMAN_OK;
    if (writer->channel->finishing) {
        return EKMAN_OK;
    }
    writer->account->news_count++;
    return channel_notify(writer->channel, to, heading, fault->message, strlen(fault->message) + 1);
}

/* Only a file's first failure is news. */
static ekman_status note(struct writer *writer, struct writer_file *file, ekman_status status)
{
    if (status == EKMAN_OK || file->failed) {
        writer->runtime->fault.status = EKMAN_OK;
        return EKMAN_OK;
    }
    file->failed = true;
    (void)fault_about(&writer->runtime->fault, status, file->opening->path);
    return writer_send_news(writer, file->number);
}

static ekman_status begin_file(const struct writer *writer, struct writer_file *file)
{
    const struct charter *charter = writer->charter;
    TRY(records_create(writer->runtime, file->memory, charter->series.items[file->series].schema,
                       charter->slab_bytes, file->opening->path, &file->records));
    file->records->stamps = file->opening->stamps;
    if (file->sharers == 1) {
        return records_begin(file->records, writer->order.numbers[ORDER_RECORD] != 0);
    }
    return file->place == 0 ? records_define_shared(file->records) : EKMAN_OK;
}

static void count_time(const struct writer *writer, double start)
{
    const double seconds = patience_clock() - start;
    writer->account->seconds_writing += seconds;
    writer->task.site->seconds_writing += seconds;
}

ekman_status writer_prepare(struct writer *writer)
{
    struct writer_file *file = writer->file;
    const struct slab_batch *batch = &writer->batch;
    const int64_t record = writer->order.numbers[ORDER_RECORD];
    if (file->failed || file->lost) {
        return EKMAN_OK;
    }

    const double start = patience_clock();
    ekman_status status = EKMAN_OK;
    if (writer->action == ORDER_OPEN) {
        status = begin_file(writer, file);
    } else if (writer->action == ORDER_TIMES) {
        status = records_reserve(file->records, -1, record, 0);
    } else if (writer->action == ORDER_WRITE) {
        status = records_reserve(file->records, batch->variable, record,
                                 batch->count * (size_t)file->sharers);
    }
    count_time(writer, start);
    return note(writer, file, status);
}

static ekman_status close_file(struct writer *writer, struct writer_file *file)
{
    int64_t bytes = 0;
    const ekman_status status =
        file->records != NULL ? records_close(file->records, &bytes) : EKMAN_OK;
    struct tally *tally = &writer->account->series[file->series];
    tally->files += bytes > 0;
    tally->bytes += bytes;
    file->lost = true;
    return note(writer, file, status);
}

static void remove_file(struct writer *writer, struct writer_file *file)
{
    arena_destroy(file->memory);
    struct writer_file *last = &writer->files.items[--writer->files.count];
    memmove(file, file + 1, (size_t)(last - file) * sizeof *file);
}

static ekman_status act(struct writer *writer, struct writer_file *file)
{
    switch (writer->action) {
    case ORDER_OPEN:
        return file->sharers > 1 ? records_join(file->records, writer->crew->comm) : EKMAN_OK;
    case ORDER_TIMES:
        return records_write_times(file->records, writer->order.numbers[ORDER_RECORD],
                                   writer->letter->bytes);
    case ORDER_WRITE:
        return records_write(file->records, writer->coders, &writer->batch);
    default:
        file->synced_at = writer->clock;
        return records_sync(file->records);
    }
}

ekman_status writer_act(struct writer *writer, int verdict)
{
    struct writer_file *file = writer->file;
    const bool closes = writer->action == ORDER_CLOSE;
    const double start = patience_clock();
    if (!file->lost && verdict == CREW_READY && !closes) {
        TRY(note(writer, file, act(writer, file)));
    }
    if (!file->lost && (verdict != CREW_READY || closes || (file->failed && file->sharers == 1))) {
        TRY(close_file(writer, file));
    }
    if (closes) {
        remove_file(writer, file);
    }
    count_time(writer, start);
    return EKMAN_OK;
}

/* The sharers of files have them in one order. */
ekman_status writer_close_all(struct writer *writer)
{
    while (writer->files.count > 0) {
        struct writer_file *file = &writer->files.items[0];
        TRY(file->lost ? EKMAN_OK : close_file(writer, file));
        remove_file(writer, file);
    }
    return EKMAN_OK;
}
