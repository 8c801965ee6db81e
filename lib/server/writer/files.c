/* Opening, writing, syncing and closing a writer's files. */
#include <string.h>

#include "comm/backoff.h"
#include "server/writer/writer.h"

/* A file that nobody asks to sync is synced at the first heartbeat after this many milliseconds. */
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
    const int64_t *numbers = writer->command.numbers;
    const struct write_setup_series *series = &writer->setup->series.items[numbers[COMMAND_ITEM]];
    struct writer_file file = {.number = (int)numbers[COMMAND_FILE],
                               .series = (int)numbers[COMMAND_ITEM],
                               .group_size =
                                   write_setup_group_size(series, numbers[COMMAND_RECORD] != 0),
                               .place = write_setup_place(series, writer->channel->rank),
                               .synced_at = writer->clock};
    TRY(arena_create(writer->memory, &file.memory));
    struct serializer serializer;
    TRY(serialize_open(file.memory, writer->receiver->bytes, writer->receiver->size, &serializer));
    opening_serialize(&serializer, &file.opening);
    TRY(serializer.status);
    return LIST_ADD(writer->memory, writer->files, file);
}

ekman_status writer_send_error(struct writer *writer, int file)
{
    struct fault *fault = &writer->runtime->fault;
    struct cluster *cluster = writer->task.cluster;
    if (cluster->model == NULL) {
        (void)fault_copy(&cluster->failure, fault);
    }
    const struct header header = {.type = (int32_t)fault->status, .numbers[COMMAND_FILE] = file};
    const struct peer_tag to = {writer->root.peer, writer->root.tag + WRITE_TAG_ERRORS};
    fault_clear(fault);
    if (writer->channel->finishing) {
        return EKMAN_OK;
    }
    writer->stats->error_count++;
    return channel_notify(writer->channel, to, header, fault->message, strlen(fault->message) + 1);
}

/* Reports a file's failure to the root, unless the file has failed before. */
static ekman_status report_failure(struct writer *writer, struct writer_file *file,
                                   ekman_status status)
{
    if (status == EKMAN_OK || file->failed) {
        fault_clear(&writer->runtime->fault);
        return EKMAN_OK;
    }
    file->failed = true;
    (void)fault_add_context(&writer->runtime->fault, status, file->opening->path);
    return writer_send_error(writer, file->number);
}

static ekman_status begin_file(const struct writer *writer, struct writer_file *file)
{
    const struct write_setup *setup = writer->setup;
    TRY(record_file_create(writer->runtime, file->memory, setup->series.items[file->series].schema,
                           setup->slab_bytes, file->opening->path, &file->records));
    file->records->global_attributes = file->opening->global_attributes;
    if (file->group_size == 1) {
        return record_file_begin(file->records, writer->command.numbers[COMMAND_RECORD] != 0);
    }
    return file->place == 0 ? record_file_define_shared(file->records) : EKMAN_OK;
}

static void count_time(const struct writer *writer, double start)
{
    const double seconds = backoff_clock() - start;
    writer->stats->seconds_writing += seconds;
    writer->task.cluster->seconds_writing += seconds;
}

ekman_status writer_prepare(struct writer *writer)
{
    struct writer_file *file = writer->file;
    const struct slab_batch *batch = &writer->batch;
    const int64_t record = writer->command.numbers[COMMAND_RECORD];
    if (file->failed || file->lost) {
        return EKMAN_OK;
    }

    const double start = backoff_clock();
    ekman_status status = EKMAN_OK;
    if (writer->action == COMMAND_OPEN) {
        status = begin_file(writer, file);
    } else if (writer->action == COMMAND_TIMES) {
        status = record_file_reserve(file->records, -1, record, 0);
    } else if (writer->action == COMMAND_WRITE) {
        status = record_file_reserve(file->records, batch->variable, record,
                                     batch->count * (size_t)file->group_size);
    }
    count_time(writer, start);
    return report_failure(writer, file, status);
}

static ekman_status close_file(struct writer *writer, struct writer_file *file)
{
    int64_t bytes = 0;
    const ekman_status status =
        file->records != NULL ? record_file_close(file->records, &bytes) : EKMAN_OK;
    struct write_totals *totals = &writer->stats->series[file->series];
    totals->files += bytes > 0;
    totals->bytes += bytes;
    file->lost = true;
    return report_failure(writer, file, status);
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
    case COMMAND_OPEN:
        return file->group_size > 1 ? record_file_join(file->records, writer->group->comm)
                                    : EKMAN_OK;
    case COMMAND_TIMES:
        return record_file_write_times(file->records, writer->command.numbers[COMMAND_RECORD],
                                       writer->receiver->bytes);
    case COMMAND_WRITE:
        return record_file_write(file->records, writer->coders, &writer->batch);
    default:
        file->synced_at = writer->clock;
        return record_file_sync(file->records);
    }
}

ekman_status writer_act(struct writer *writer, int vote_result)
{
    struct writer_file *file = writer->file;
    const bool closes = writer->action == COMMAND_CLOSE;
    const double start = backoff_clock();
    if (!file->lost && vote_result == VOTE_READY && !closes) {
        TRY(report_failure(writer, file, act(writer, file)));
    }
    if (!file->lost &&
        (vote_result != VOTE_READY || closes || (file->failed && file->group_size == 1))) {
        TRY(close_file(writer, file));
    }
    if (closes) {
        remove_file(writer, file);
    }
    count_time(writer, start);
    return EKMAN_OK;
}

/* The writers of a group have their files in the same order. */
ekman_status writer_close_all(struct writer *writer)
{
    while (writer->files.count > 0) {
        struct writer_file *file = &writer->files.items[0];
        if (!file->lost) {
            TRY(close_file(writer, file));
        }
        remove_file(writer, file);
    }
    return EKMAN_OK;
}
