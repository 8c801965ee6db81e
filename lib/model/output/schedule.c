/* Writing each finished period to its file. A file is created when it gets its first value, and
 * closed when all its fields have left its split period. A field whose samples are shifted finishes
 * its periods later than the others, so several files of a series may be open. */
#include "model/output/schedule.h"

#include <string.h>

#include "io/write/record_file.h"
#include "model/files/paths.h"
#include "model/output/global_attributes.h"

struct open_file {
    int number; /* the write client's */
    int64_t split;
    int64_t first_period; /* that this run writes to it, which is record 0 */
    int64_t timed_count;  /* of the records that have their times */
    bool unsynced;
};

struct series_field {
    struct series *series;
    const struct output_field *definition;
    int variable;
    bool is_known; /* it is written once, and has its value */
};

struct series {
    struct output_schedule *output;
    const struct output_file *file;
    int number;
    struct schema_fields contents;
    struct series_field *fields;
    LIST(struct open_file) open;
    int64_t next_sync;
};

static moment now(const struct output_schedule *output)
{
    return clock_time(output->graph->clock, output->graph->step);
}

/* Returns the earliest period that some field has yet to write, or INT64_MAX if there is none. */
static int64_t oldest_period(const struct series *series)
{
    const struct output_file *file = series->file;
    int64_t oldest = INT64_MAX;
    bool awaits_once = false;
    for (size_t i = 0; i < file->fields.count; i++) {
        if (output_field_is_timed(&file->fields.items[i])) {
            oldest = MIN(oldest, file->fields.items[i].node->schedule.period);
        } else {
            awaits_once |= !series->fields[i].is_known;
        }
    }
    return oldest == INT64_MAX && awaits_once
               ? cadence_first(&file->periods, 1, now(series->output)) - 1
               : oldest;
}

/* A record belongs to the split period in which it ends. */
static int64_t split_of(const struct output_file *file, int64_t period)
{
    return file->split != NULL
               ? cadence_first(&file->splits, 1, cadence_at(&file->periods, period + 1)) - 1
               : 0;
}

static int64_t first_period_of(const struct output_file *file, int64_t split)
{
    return file->split != NULL
               ? cadence_first(&file->periods, 1, cadence_at(&file->splits, split) + 1) - 1
               : 0;
}

/* Writes what has no records, and which every file of a series therefore gets. */
static ekman_status write_static(const struct series *series, int number)
{
    struct write_client *client = series->output->write_client;
    const struct schema_builder *builder = &series->contents.builder;
    for (size_t i = 0; i < builder->static_variables.count; i++) {
        const struct static_variable *fixed = &builder->static_variables.items[i];
        TRY(write_client_write(client, number, fixed->variable, 0, &fixed->values));
    }
    for (size_t i = 0; i < series->file->fields.count; i++) {
        const struct series_field *field = &series->fields[i];
        const struct node *node = field->definition->node;
        if (field->is_known) {
            const struct array_view kept =
                array_view_of(node->held != NULL ? node->held->values : NULL,
                              node->field_grid->cells, node->field_grid->levels);
            TRY(write_client_write(client, number, field->variable, 0, &kept));
        }
    }
    return EKMAN_OK;
}

/* A file that exists is continued if the XML asks for that, or if an earlier period went there.
 * That may have been before a restart, or in another split period that has the same file name. */
static ekman_status find_whether_appends(const struct series *series, int64_t period,
                                         const char *path, bool *appends)
{
    const struct output_file *file = series->file;
    *appends = config_flag(file->file, "append", false);
    while (!*appends && period > 0) {
        const int64_t split = split_of(file, period - 1);
        char *earlier;
        TRY(paths_make(series->output->graph->memory, file, split, &earlier));
        *appends = strcmp(earlier, path) == 0;
        arena_free(earlier);
        period = paths_can_repeat(file) ? first_period_of(file, split) : 0;
    }
    return EKMAN_OK;
}

static ekman_status begin_file(struct series *series, int64_t split)
{
    const struct output_file *file = series->file;
    const struct graph *graph = series->output->graph;
    struct open_file opened = {
        .split = split, .first_period = MAX(first_period_of(file, split), oldest_period(series))};
    char *path;
    bool append;
    attribute_list attributes = {0};
    TRY(paths_make(graph->runtime->scratch, file, split, &path));
    TRY(global_attributes_make(graph->runtime->scratch, file->file, path, &attributes));
    TRY(find_whether_appends(series, opened.first_period, path, &append));
    TRY(LIST_RESERVE(graph->memory, series->open, series->open.count + 1));
    TRY(runtime_agree(graph->runtime));
    TRY(write_client_open(series->output->write_client, series->number, path, append, &attributes,
                          &opened.number));
    series->open.items[series->open.count++] = opened;
    return write_static(series, opened.number);
}

static ekman_status find_file(struct series *series, int64_t period, struct open_file **found)
{
    const int64_t split = split_of(series->file, period);
    size_t i = 0;
    while (i < series->open.count && series->open.items[i].split != split) {
        i++;
    }
    if (i == series->open.count) {
        TRY(begin_file(series, split));
    }
    *found = &series->open.items[i];
    return EKMAN_OK;
}

static ekman_status deliver_once(struct series_field *field, const struct array_view *values)
{
    struct series *series = field->series;
    struct open_file *current;
    TRY(find_file(series, oldest_period(series), &current));
    for (size_t i = 0; i < series->open.count; i++) {
        series->open.items[i].unsynced = true;
        TRY(write_client_write(series->output->write_client, series->open.items[i].number,
                               field->variable, 0, values));
    }
    field->is_known = true;
    return EKMAN_OK;
}

static ekman_status deliver_record(const struct series_field *field,
                                   const struct array_view *values)
{
    struct series *series = field->series;
    struct write_client *client = series->output->write_client;
    const int64_t period = field->definition->node->schedule.period;
    struct open_file *file;
    TRY(find_file(series, period, &file));
    const int64_t record = period - file->first_period;
    for (; file->timed_count <= record; file->timed_count++) {
        double times[TIME_MAX_VALUES];
        schema_time_values(&series->contents.time, series->file,
                           file->first_period + file->timed_count, file->timed_count, times);
        TRY(write_client_write_times(client, file->number, file->timed_count, times));
    }
    file->unsynced = true;
    return write_client_write(client, file->number, field->variable, record, values);
}

static ekman_status deliver(void *subject, const struct array_view *values)
{
    struct series_field *field = subject;
    return write_client_cancel(field->series->output->write_client,
                               output_field_is_timed(field->definition)
                                   ? deliver_record(field, values)
                                   : deliver_once(field, values));
}

static ekman_status offer(void *subject, const struct array_view *values, bool *kept)
{
    const struct series_field *field = subject;
    return output_field_is_timed(field->definition)
               ? write_client_prepare(field->series->output->write_client, field->series->number,
                                      field->variable, values, kept)
               : EKMAN_OK;
}

/* Checks the first file now, so that a wrong folder or a file that cannot be continued is an error
 * at the start, and not when the first month is over. */
static ekman_status check_path(const struct series *series)
{
    ekman_runtime *runtime = series->output->graph->runtime;
    const int64_t period = oldest_period(series);
    if (runtime->rank != 0 || period == INT64_MAX) {
        return EKMAN_OK;
    }
    char *path;
    bool appends;
    struct record_file *records;
    TRY(paths_make(runtime->scratch, series->file, split_of(series->file, period), &path));
    TRY(find_whether_appends(series, period, path, &appends));
    TRY(record_file_create(runtime, runtime->scratch, &series->contents.builder.schema, 0, path,
                           &records));
    return record_file_check(records, appends);
}

static ekman_status create_series(struct series *series, struct schema_cache *cache)
{
    static const struct sink_calls CALLS = {.offer = offer, .deliver = deliver};
    struct graph *graph = series->output->graph;
    const struct output_file *file = series->file;
    TRY(schema_fields_add(graph, file, cache, &series->contents));
    TRY(ALLOCATE(graph->memory, series->fields, file->fields.count));
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct output_field *field = &file->fields.items[i];
        const bool is_known = !output_field_is_timed(field) && field->node->schedule.period > 0;
        series->fields[i] =
            (struct series_field){series, field, series->contents.first_field + (int)i, is_known};
        TRY(graph_add_sink(graph, field->node, &CALLS, &series->fields[i]));
    }
    series->next_sync =
        file->syncs.clock != NULL ? cadence_first(&file->syncs, 1, now(series->output) + 1) : 0;
    return check_path(series);
}

ekman_status output_schedule_create(struct cluster *cluster, struct graph *graph,
                                    const output_files *files, struct output_schedule *output)
{
    *output =
        (struct output_schedule){.graph = graph, .cluster = cluster, .series_count = files->count};
    struct write_client_series *volumes;
    struct schema_cache cache = {0};
    TRY(ALLOCATE(graph->memory, output->series, files->count));
    TRY(ALLOCATE(graph->memory, volumes, files->count));
    for (size_t i = 0; i < files->count; i++) {
        struct series *series = &output->series[i];
        *series = (struct series){.output = output, .file = &files->items[i], .number = (int)i};
        TRY(create_series(series, &cache));

        const struct cadence *periods = &series->file->periods;
        const double days =
            (double)(cadence_at(periods, 1) - cadence_at(periods, 0)) / (double)MOMENT_DAY;
        volumes[i] = (struct write_client_series){&series->contents.builder.schema,
                                                  series->contents.record_bytes / days,
                                                  config_flag(series->file->file, "append", false)};
    }
    TRY(runtime_agree(graph->runtime));
    return write_client_create(cluster, graph->runtime, graph->memory, graph->context->id, volumes,
                               (int)files->count, &output->write_client);
}

static moment next_time(const struct output_schedule *output)
{
    return now(output) + output->graph->clock->step;
}

static bool is_sync_due(const struct series *series)
{
    const struct cadence *syncs = &series->file->syncs;
    return syncs->clock != NULL && cadence_at(syncs, series->next_sync) < next_time(series->output);
}

static bool is_complete(const struct series *series, const struct open_file *open)
{
    const int64_t period = oldest_period(series);
    return period == INT64_MAX || split_of(series->file, period) > open->split;
}

bool output_schedule_has_work(const struct output_schedule *output)
{
    for (size_t i = 0; i < output->series_count; i++) {
        const struct series *series = &output->series[i];
        for (size_t k = 0; k < series->open.count; k++) {
            const struct open_file *open = &series->open.items[k];
            if (is_complete(series, open) || (open->unsynced && is_sync_due(series))) {
                return true;
            }
        }
    }
    return false;
}

static ekman_status end_series_step(struct series *series, bool sync)
{
    struct write_client *client = series->output->write_client;
    if (is_sync_due(series)) {
        series->next_sync =
            cadence_first(&series->file->syncs, series->next_sync, next_time(series->output));
        sync = true;
    }

    size_t kept = 0;
    for (size_t i = 0; i < series->open.count; i++) {
        struct open_file open = series->open.items[i];
        if (is_complete(series, &open)) {
            TRY(write_client_close(client, open.number));
            continue;
        }
        if (sync && open.unsynced) {
            TRY(write_client_sync_file(client, open.number));
        }
        open.unsynced &= !sync;
        series->open.items[kept++] = open;
    }
    series->open.count = kept;
    return EKMAN_OK;
}

ekman_status output_schedule_end_step(struct output_schedule *output, bool all)
{
    for (size_t i = 0; i < output->series_count; i++) {
        TRY(end_series_step(&output->series[i], all));
    }
    return EKMAN_OK;
}

void output_schedule_log_unfinished(const struct output_schedule *output)
{
    const struct config_node *warned = NULL;
    for (size_t i = 0; i < output->series_count; i++) {
        const struct series *series = &output->series[i];
        const struct output_file *file = series->file;
        const enum calendar calendar = file->periods.clock->calendar;
        const int64_t period = oldest_period(series);
        if (series->contents.time.count == 0 || file->file == warned ||
            cadence_at(&file->periods, period) >= now(output)) {
            continue;
        }
        warned = file->file;
        cluster_log(
            output->cluster, EKMAN_EVENT_WARNING,
            "%s: the run ended at %s, so the period from %s to %s is unfinished and was not "
            "written; saving a restart keeps it",
            config_label(warned).text, calendar_text(calendar, now(output)).text,
            calendar_text(calendar, cadence_at(&file->periods, period)).text,
            calendar_text(calendar, cadence_at(&file->periods, period + 1)).text);
    }
}
