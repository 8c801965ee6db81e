/* A file is made when it gets its first value, and closed when all its fields have left its split
 * period. A field whose samples are shifted finishes its periods later than the others, so several
 * files of a series may be open. */
#include "model/output/schedule.h"

#include <string.h>

#include "model/files/paths.h"
#include "model/output/global_attributes.h"
#include "io/write/record_file.h"

struct open_file {
    int number; /* the outlet's */
    int64_t split;
    int64_t first_period; /* that this run writes to it: record 0 */
    int64_t timed_count;  /* of the records that have their times */
    bool unsynced;
};

struct column {
    struct series *series;
    const struct output_field *field;
    int variable;
    bool is_known; /* it is written once, and has its value */
};

struct series {
    struct recorder *recorder;
    const struct output_file *file;
    int number;
    struct contents contents;
    struct column *columns;
    LIST(struct open_file) open;
    int64_t next_sync;
};

static moment now(const struct recorder *recorder)
{
    return clock_time(recorder->graph->clock, recorder->graph->step);
}

/* The earliest period that some field has yet to write; INT64_MAX if all is written. */
static int64_t oldest_period(const struct series *series)
{
    const struct output_file *file = series->file;
    int64_t oldest = INT64_MAX;
    bool awaits_once = false;
    for (size_t i = 0; i < file->fields.count; i++) {
        if (output_field_is_timed(&file->fields.items[i])) {
            oldest = MIN(oldest, file->fields.items[i].node->schedule.period);
        } else {
            awaits_once |= !series->columns[i].is_known;
        }
    }
    return oldest == INT64_MAX && awaits_once
               ? cadence_first(&file->periods, 1, now(series->recorder)) - 1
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
static ekman_status write_fixed(const struct series *series, int number)
{
    struct outlet *outlet = series->recorder->outlet;
    const struct draft *draft = &series->contents.draft;
    for (size_t i = 0; i < draft->fixtures.count; i++) {
        const struct fixture *fixture = &draft->fixtures.items[i];
        TRY(outlet_write(outlet, number, fixture->variable, 0, &fixture->values));
    }
    for (size_t i = 0; i < series->file->fields.count; i++) {
        const struct column *column = &series->columns[i];
        const struct node *node = column->field->node;
        if (column->is_known) {
            const struct view kept = view_of(node->held != NULL ? node->held->values : NULL,
                                             node->space->cells, node->space->levels);
            TRY(outlet_write(outlet, number, column->variable, 0, &kept));
        }
    }
    return EKMAN_OK;
}

/* Whether to go on in a file that exists: if it is asked for, or if an earlier period went there.
 * That may have been before a restart, and in another split, if the name does not tell them apart.
 */
static ekman_status find_whether_appends(const struct series *series, int64_t period,
                                         const char *path, bool *appends)
{
    const struct output_file *file = series->file;
    *appends = config_flag(file->file, "append", false);
    while (!*appends && period > 0) {
        const int64_t split = split_of(file, period - 1);
        char *earlier;
        TRY(paths_make(series->recorder->graph->memory, file, split, &earlier));
        *appends = strcmp(earlier, path) == 0;
        arena_free(earlier);
        period = paths_recur(file) ? first_period_of(file, split) : 0;
    }
    return EKMAN_OK;
}

static ekman_status begin_file(struct series *series, int64_t split)
{
    const struct output_file *file = series->file;
    const struct graph *graph = series->recorder->graph;
    struct open_file opened = {
        .split = split, .first_period = MAX(first_period_of(file, split), oldest_period(series))};
    char *path;
    bool append;
    attribute_list stamps = {0};
    TRY(paths_make(graph->runtime->scratch, file, split, &path));
    TRY(stamps_make(graph->runtime->scratch, file->file, path, &stamps));
    TRY(find_whether_appends(series, opened.first_period, path, &append));
    TRY(LIST_RESERVE(graph->memory, series->open, series->open.count + 1));
    TRY(runtime_agree(graph->runtime));
    TRY(outlet_open(series->recorder->outlet, series->number, path, append, &stamps,
                    &opened.number));
    series->open.items[series->open.count++] = opened;
    return write_fixed(series, opened.number);
}

static ekman_status find_file(struct series *series, int64_t period, struct open_file **found)
{
    const int64_t split = split_of(series->file, period);
    size_t i = 0;
    while (i < series->open.count && series->open.items[i].split != split) {
        i++;
    }
    TRY(i == series->open.count ? begin_file(series, split) : EKMAN_OK);
    *found = &series->open.items[i];
    return EKMAN_OK;
}

static ekman_status deliver_once(struct column *column, const struct view *values)
{
    struct series *series = column->series;
    struct open_file *current;
    TRY(find_file(series, oldest_period(series), &current));
    for (size_t i = 0; i < series->open.count; i++) {
        series->open.items[i].unsynced = true;
        TRY(outlet_write(series->recorder->outlet, series->open.items[i].number, column->variable,
                         0, values));
    }
    column->is_known = true;
    return EKMAN_OK;
}

static ekman_status deliver_record(const struct column *column, const struct view *values)
{
    struct series *series = column->series;
    struct outlet *outlet = series->recorder->outlet;
    const int64_t period = column->field->node->schedule.period;
    struct open_file *file;
    TRY(find_file(series, period, &file));
    const int64_t record = period - file->first_period;
    for (; file->timed_count <= record; file->timed_count++) {
        double times[TIME_MOST_VALUES];
        time_axis_values(&series->contents.time, series->file,
                         file->first_period + file->timed_count, file->timed_count, times);
        TRY(outlet_write_times(outlet, file->number, file->timed_count, times));
    }
    file->unsynced = true;
    return outlet_write(outlet, file->number, column->variable, record, values);
}

static ekman_status deliver(void *subject, const struct view *values)
{
    struct column *column = subject;
    return outlet_excuse(column->series->recorder->outlet, output_field_is_timed(column->field)
                                                               ? deliver_record(column, values)
                                                               : deliver_once(column, values));
}

static ekman_status offer(void *subject, const struct view *values, bool *kept)
{
    const struct column *column = subject;
    return output_field_is_timed(column->field)
               ? outlet_prepare(column->series->recorder->outlet, column->series->number,
                                column->variable, values, kept)
               : EKMAN_OK;
}

/* So that a wrong folder, or a file that cannot be continued, shows at the start, and not when the
 * first month is over. */
static ekman_status check_path(const struct series *series)
{
    ekman_runtime *runtime = series->recorder->graph->runtime;
    const int64_t period = oldest_period(series);
    if (runtime->rank != 0 || period == INT64_MAX) {
        return EKMAN_OK;
    }
    char *path;
    bool appends;
    struct records *records;
    TRY(paths_make(runtime->scratch, series->file, split_of(series->file, period), &path));
    TRY(find_whether_appends(series, period, path, &appends));
    TRY(records_create(runtime, runtime->scratch, &series->contents.draft.schema, 0, path,
                       &records));
    return records_look(records, appends);
}

static ekman_status create_series(struct series *series, struct commons *commons)
{
    static const struct sink_calls CALLS = {.offer = offer, .deliver = deliver};
    struct graph *graph = series->recorder->graph;
    const struct output_file *file = series->file;
    TRY(contents_draft(graph, file, commons, &series->contents));
    TRY(ALLOCATE(graph->memory, series->columns, file->fields.count));
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct output_field *field = &file->fields.items[i];
        series->columns[i] = (struct column){series, field, series->contents.first_field + (int)i,
                                             .is_known = !output_field_is_timed(field) &&
                                                         field->node->schedule.period > 0};
        TRY(graph_add_sink(graph, field->node, &CALLS, &series->columns[i]));
    }
    series->next_sync =
        file->syncs.clock != NULL ? cadence_first(&file->syncs, 1, now(series->recorder) + 1) : 0;
    return check_path(series);
}

ekman_status recorder_create(struct site *site, struct graph *graph, const output_files *files,
                             struct recorder *recorder)
{
    *recorder = (struct recorder){.graph = graph, .site = site, .series_count = files->count};
    struct outlet_series *volumes;
    struct commons commons = {0};
    TRY(ALLOCATE(graph->memory, recorder->series, files->count));
    TRY(ALLOCATE(graph->memory, volumes, files->count));
    for (size_t i = 0; i < files->count; i++) {
        struct series *series = &recorder->series[i];
        *series = (struct series){.recorder = recorder, .file = &files->items[i], .number = (int)i};
        TRY(create_series(series, &commons));

        const struct cadence *periods = &series->file->periods;
        const double days =
            (double)(cadence_at(periods, 1) - cadence_at(periods, 0)) / (double)MOMENT_DAY;
        volumes[i] = (struct outlet_series){&series->contents.draft.schema,
                                            series->contents.record_bytes / days,
                                            config_flag(series->file->file, "append", false)};
    }
    TRY(runtime_agree(graph->runtime));
    return outlet_create(site, graph->runtime, graph->memory, graph->context->id, volumes,
                         (int)files->count, &recorder->outlet);
}

static ekman_status end_series_step(struct series *series, bool sync)
{
    const struct output_file *file = series->file;
    struct outlet *outlet = series->recorder->outlet;
    const moment next = now(series->recorder) + file->periods.clock->step;
    if (file->syncs.clock != NULL && cadence_at(&file->syncs, series->next_sync) < next) {
        series->next_sync = cadence_first(&file->syncs, series->next_sync, next);
        sync = true;
    }

    size_t kept = 0;
    for (size_t i = 0; i < series->open.count; i++) {
        struct open_file open = series->open.items[i];
        const int64_t period = oldest_period(series);
        if (period == INT64_MAX || split_of(file, period) > open.split) {
            TRY(outlet_close(outlet, open.number));
            continue;
        }
        TRY(sync && open.unsynced ? outlet_sync(outlet, open.number) : EKMAN_OK);
        open.unsynced &= !sync;
        series->open.items[kept++] = open;
    }
    series->open.count = kept;
    return EKMAN_OK;
}

ekman_status recorder_end_step(struct recorder *recorder, bool all)
{
    for (size_t i = 0; i < recorder->series_count; i++) {
        TRY(end_series_step(&recorder->series[i], all));
    }
    return EKMAN_OK;
}

void recorder_tell_unfinished(const struct recorder *recorder)
{
    const struct config_node *told = NULL;
    for (size_t i = 0; i < recorder->series_count; i++) {
        const struct series *series = &recorder->series[i];
        const struct output_file *file = series->file;
        const enum calendar calendar = file->periods.clock->calendar;
        const int64_t period = oldest_period(series);
        if (series->contents.time.count == 0 || file->file == told ||
            cadence_at(&file->periods, period) >= now(recorder)) {
            continue;
        }
        told = file->file;
        site_tell(recorder->site, EKMAN_EVENT_WARNING,
                  "%s: the run ended at %s, so the period from %s to %s is unfinished and was not "
                  "written; saving a restart keeps it",
                  config_label(told).text, calendar_text(calendar, now(recorder)).text,
                  calendar_text(calendar, cadence_at(&file->periods, period)).text,
                  calendar_text(calendar, cadence_at(&file->periods, period + 1)).text);
    }
}
