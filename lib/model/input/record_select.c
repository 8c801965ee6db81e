/* A record stands for an instant, from which it is in force until the next; or for a period, which
 * has the step at its end and not that at its start, as in output. Counted records get these from
 * the XML and dated ones from the file, and from there on they are treated alike. */
#include "model/input/record_select.h"

#include <inttypes.h>
#include <stdlib.h>

/* By which the records of a year may miss its mean length: for the leap day, and if they are months
 * or seasons, because those differ in length. */
static const moment LEAP_SLACK = MOMENT_DAY;
static const moment MONTH_SLACK = 5 * MOMENT_DAY;

/* A record and its time, on the same scale as the `now` that it was found for. */
struct stay {
    struct record_id mark;
    moment begin;
    moment end;
};

struct search {
    struct file_index *file_index;
    const struct input *input;
    const struct clock *clock;
    struct selected_records *selected;
    moment now;        /* for dated records, in their calendar */
    bool is_start;     /* of the first run, which takes the period of the first step */
    int64_t index;     /* of a counted record */
    struct span cycle; /* of dated records */
    struct stay stay;
};

static int64_t split_at(const struct input *input, moment when)
{
    const struct cadence *splits = &input->series.splits;
    return input->series.split == NULL   ? 0
           : when < splits->clock->epoch ? -1
                                         : cadence_first(splits, 1, when) - 1;
}

int64_t record_select_split(const struct input *input, int64_t step)
{
    return split_at(input, clock_time(input->records.clock, step));
}

ekman_status record_select_move(struct file_index *file_index, int direction,
                                struct record_id *mark, bool *exists)
{
    const struct series_file *series_file;
    TRY(file_index_get(file_index, mark->split, &series_file));
    mark->record += direction;
    *exists = mark->record >= 0 && mark->record < series_file->count;
    if (*exists || (file_index->input->series.split == NULL && !file_index->input->is_cyclic)) {
        return EKMAN_OK;
    }
    mark->split += file_index->input->is_cyclic ? 0 : direction;
    TRY(file_index_get(file_index, mark->split, &series_file));
    mark->record = direction > 0 ? 0 : series_file->count - 1;
    *exists = series_file->count > 0;
    return EKMAN_OK;
}

/* Counted records. */

/* The mirror of where the recorder puts the record of a period. */
static struct record_id place_index(const struct input *input, int64_t index)
{
    const struct output_file *series = &input->series;
    struct record_id mark = {0, index};
    if (series->split != NULL && input->pacing != PACING_ONCE) {
        mark.split = split_at(input, cadence_at(&series->periods, index + 1));
        const moment opening = cadence_at(&series->splits, mark.split);
        mark.record -= cadence_first(&series->periods, 1, opening + 1) - 1;
    }
    mark.record += mark.split == 0 ? input->record_offset : 0;
    return mark;
}

static struct stay stay_of_index(const struct search *search, int64_t index)
{
    const struct input *input = search->input;
    const moment begin = cadence_at(&input->records, index);
    return (struct stay){place_index(input, index), begin,
                         input->pacing == PACING_PERIODS ? cadence_at(&input->records, index + 1)
                                                         : begin};
}

/* Brings a mark into its cycle, or else says why there is no such record. */
static ekman_status confirm(const struct search *search, struct record_id *mark, struct fault *why)
{
    const struct series_file *series_file;
    TRY(file_index_get(search->file_index, mark->split, &series_file));
    if (series_file->count == 0) {
        *why = series_file->fault;
    } else if (search->input->is_cyclic || search->file_index->roles.record < 0) {
        mark->record = (mark->record + series_file->count) % series_file->count;
    } else if (mark->record < 0 || mark->record >= series_file->count) {
        fault_record(why, EKMAN_ERROR_INPUT,
                     "%s has %" PRId64 " record%s of %s, and record %" PRId64
                     " is due (they count from 0)",
                     series_file->path, series_file->count, text_plural(series_file->count),
                     search->input->name, mark->record);
    }
    return EKMAN_OK;
}

static ekman_status find_counted(struct search *search)
{
    const struct input *input = search->input;
    const moment first = cadence_at(&input->records, 0);
    const bool takes_start = input->pacing != PACING_PERIODS || search->is_start;
    if (search->now + takes_start <= first) {
        search->selected->is_early = true;
        fault_record(&search->selected->why, EKMAN_ERROR_INPUT,
                     "its freq_offset delays the first record of '%s' until %s", input->series.name,
                     calendar_text(search->clock->calendar, first).text);
        return EKMAN_OK;
    }
    if (input->pacing != PACING_ONCE) {
        search->index = cadence_first(&input->records, 0, search->now + takes_start) - 1;
    }
    search->stay = stay_of_index(search, search->index);
    return confirm(search, &search->stay.mark, &search->selected->why);
}

/* Dated records. */

static struct stay stay_in(const struct series_file *series_file, int64_t record)
{
    return (struct stay){{series_file->split, record},
                         series_file->bounds[2 * record],
                         series_file->bounds[2 * record + 1]};
}

static bool has_begun(const struct search *search, struct stay stay)
{
    return stay.begin < search->now + (stay.begin == stay.end || search->is_start);
}

/* How many of a volume's records have. */
static int64_t count_begun(const struct search *search, const struct series_file *series_file)
{
    int64_t low = 0;
    for (int64_t high = series_file->count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (has_begun(search, stay_in(series_file, middle))) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The time between its last two records, or first two; 0 if it has one. */
static moment spacing(const struct series_file *series_file, bool at_end)
{
    const int64_t second = at_end ? series_file->count - 1 : 1;
    return series_file->count > 1
               ? stay_in(series_file, second).begin - stay_in(series_file, second - 1).begin
               : 0;
}

/* Records that make whole years repeat by the calendar, and others after their own length. */
static void enter_cycle(struct search *search, const struct series_file *series_file)
{
    const enum calendar calendar = search->file_index->calendar;
    const struct stay first = stay_in(series_file, 0);
    const struct stay last = stay_in(series_file, series_file->count - 1);
    const moment length =
        last.end + (last.begin == last.end ? spacing(series_file, true) : 0) - first.begin;
    const moment year =
        (span_after(calendar, first.begin, (struct span){48, 0}, 1) - first.begin) / 4;
    const int64_t years = (length + year / 2) / year;
    const moment slack = length / series_file->count > MONTH_SLACK ? MONTH_SLACK : LEAP_SLACK;
    const bool is_yearly = years > 0 && llabs(length - years * year) <= slack;
    search->cycle = is_yearly ? (struct span){12 * years, 0} : (struct span){0, MAX(length, 1)};

    const moment now = search->now;
    int64_t turns = (now - first.begin) / (is_yearly ? years * year : MAX(length, 1)) + 2;
    do {
        search->now = span_after(calendar, now, search->cycle, -turns--);
    } while (!has_begun(search, first));
}

/* An instant has none in another file if records are lacking between the two. */
static ekman_status dated_neighbour(const struct search *search, int direction, struct stay *stay,
                                    bool *exists)
{
    const enum calendar calendar = search->file_index->calendar;
    const struct stay own = search->stay;
    struct record_id mark = own.mark;
    const struct series_file *series_file;
    TRY(file_index_get(search->file_index, mark.split, &series_file));
    const moment usual = spacing(series_file, direction > 0);
    TRY(record_select_move(search->file_index, direction, &mark, exists));
    if (!*exists) {
        return EKMAN_OK;
    }
    TRY(file_index_get(search->file_index, mark.split, &series_file));
    *stay = stay_in(series_file, mark.record);
    if (search->input->is_cyclic && mark.record != own.mark.record + direction) {
        stay->begin = span_after(calendar, stay->begin, search->cycle, direction);
        stay->end = span_after(calendar, stay->end, search->cycle, direction);
    }
    *exists = mark.split == own.mark.split || own.begin < own.end || usual == 0 ||
              llabs(stay->begin - own.begin) < 2 * usual;
    return EKMAN_OK;
}

static void refuse_date(const struct search *search, const struct series_file *series_file,
                        const char *lack)
{
    const enum calendar calendar = search->file_index->calendar;
    const bool is_alone = series_file->count == 1 && search->input->series.split == NULL;
    fault_record(&search->selected->why, EKMAN_ERROR_INPUT, "%s has %s from %s to %s, and %s %s%s",
                 series_file->path, search->input->name,
                 calendar_text(calendar, series_file->bounds[0]).text,
                 calendar_text(calendar, series_file->bounds[2 * series_file->count - 1]).text,
                 lack, calendar_text(calendar, search->now).text,
                 is_alone ? "; operation=\"once\" would give its one record to every step" : "");
}

/* A period's record bridges a gap that is shorter than itself: some end a day or a second early.
 * The last instant is in force for as long as the one before it was, or for its split period. */
static ekman_status check_reach(const struct search *search, const struct series_file *series_file)
{
    const struct stay stay = search->stay;
    struct stay next;
    bool has_next = false;
    if (search->now > stay.end) {
        TRY(dated_neighbour(search, 1, &next, &has_next));
    }
    const moment last_end = series_file->count == 1 && search->input->series.split != NULL
                                ? span_after(search->file_index->calendar, stay.end,
                                             search->input->series.splits.every, 1)
                                : stay.end + spacing(series_file, true);
    const bool reaches = stay.begin < stay.end
                             ? has_next && next.begin - stay.end < stay.end - stay.begin
                             : has_next || search->now < last_end;
    if (search->now > stay.end && !reaches) {
        refuse_date(search, series_file, "no record for");
    }
    return EKMAN_OK;
}

/* To the same date in the files' calendar, or to the last day before it that they have. Midnight
 * ends a day for periods, and begins one for instants. */
static void change_calendar(struct search *search, const struct series_file *series_file)
{
    const enum calendar calendar = search->file_index->calendar;
    const bool ends_day = !search->is_start && series_file->count > 0 &&
                          series_file->bounds[0] < series_file->bounds[1];
    struct date date = calendar_date(search->clock->calendar, search->now - ends_day);
    while (date.day > 1 && !calendar_has(calendar, date)) {
        date.day--;
    }
    search->now = calendar_moment(calendar, date) + ends_day;
}

/* Split periods count from the start date, and files may not: so the record may be a neighbour's.
 */
static ekman_status find_series_file(const struct search *search,
                                     const struct series_file **series_file)
{
    const int64_t split = (*series_file)->split;
    const int64_t count = (*series_file)->count;
    const int64_t begun = count_begun(search, *series_file);
    const struct series_file *other;
    if (begun == 0 ? count == 0 : search->now >= (*series_file)->bounds[2 * count - 1]) {
        TRY(file_index_get(search->file_index, split + 1, &other));
    } else if (begun == 0) {
        TRY(file_index_get(search->file_index, split - 1, &other));
    } else {
        return EKMAN_OK;
    }
    *series_file = count_begun(search, other) > 0 ? other : *series_file;
    return EKMAN_OK;
}

static ekman_status find_dated(struct search *search)
{
    const struct input *input = search->input;
    const struct series_file *series_file;
    search->now = span_after(search->clock->calendar, search->now, input->records.shift, -1);
    TRY(file_index_get(search->file_index, split_at(input, search->now), &series_file));
    if (search->file_index->calendar != search->clock->calendar) {
        change_calendar(search, series_file);
    }
    if (input->is_cyclic && series_file->count > 0) {
        enter_cycle(search, series_file);
    }
    if (input->series.split != NULL) {
        TRY(find_series_file(search, &series_file));
    }

    const int64_t begun = count_begun(search, series_file);
    if (begun > 0) {
        search->stay = stay_in(series_file, begun - 1);
        return check_reach(search, series_file);
    }
    if (series_file->count == 0) {
        search->selected->why = series_file->fault;
    } else {
        search->selected->is_early =
            series_file->count == 1 ||
            search->now >= series_file->bounds[0] - spacing(series_file, false);
        refuse_date(search, series_file, "nothing as early as");
    }
    return EKMAN_OK;
}

/* Between records. */

static moment middle_of(struct stay stay)
{
    return stay.begin + (stay.end - stay.begin) / 2;
}

static ekman_status find_neighbour(const struct search *search, int direction, struct stay *stay,
                                   struct fault *why)
{
    const struct input *input = search->input;
    bool exists = input->series.split == NULL || search->index + direction >= 0;
    if (input->pacing == PACING_DATES) {
        TRY(dated_neighbour(search, direction, stay, &exists));
    } else if (exists) {
        *stay = stay_of_index(search, search->index + direction);
        return confirm(search, &stay->mark, why);
    }
    if (!exists) {
        const struct series_file *series_file;
        TRY(file_index_get(search->file_index, search->stay.mark.split, &series_file));
        fault_record(why, EKMAN_ERROR_INPUT, "no later record of %s follows those in %s",
                     input->name, series_file->path);
    }
    return EKMAN_OK;
}

/* A period's record holds in the outer half of the first and the last, but an instant's cannot. */
static ekman_status interpolate(const struct search *search)
{
    struct selected_records *selected = search->selected;
    const int direction = search->now > middle_of(search->stay) ? 1 : -1;
    struct stay stays[] = {search->stay, search->stay};
    struct fault why = {0};
    TRY(find_neighbour(search, direction, &stays[direction > 0], &why));
    if (why.status != EKMAN_OK && search->stay.begin == search->stay.end) {
        selected->count = 0;
        fault_record(&selected->why, why.status, "it is interpolated in time, but %s", why.message);
    }
    selected->lacks_neighbour = why.status != EKMAN_OK && selected->count > 0;
    if (why.status != EKMAN_OK || record_ids_are_equal(stays[0].mark, stays[1].mark)) {
        return EKMAN_OK;
    }
    selected->count = 2;
    selected->marks[0] = stays[0].mark;
    selected->marks[1] = stays[1].mark;
    selected->weight = (double)(search->now - middle_of(stays[0])) /
                       (double)(middle_of(stays[1]) - middle_of(stays[0]));
    return EKMAN_OK;
}

ekman_status record_select(struct file_index *file_index, int64_t step,
                           struct selected_records *selected)
{
    const struct input *input = file_index->input;
    const struct clock *clock = input->records.clock;
    struct search search = {.file_index = file_index,
                            .input = input,
                            .clock = clock,
                            .selected = selected,
                            .now = clock_time(clock, step),
                            .is_start = clock_time(clock, step) == clock->epoch};
    const bool is_constant = file_index->roles.record < 0;
    *selected = (struct selected_records){0};
    if (input->pacing == PACING_DATES && is_constant) {
        search.stay.mark.split = record_select_split(input, step);
        TRY(confirm(&search, &search.stay.mark, &selected->why));
    } else {
        TRY(input->pacing == PACING_DATES ? find_dated(&search) : find_counted(&search));
    }
    selected->count = selected->why.status == EKMAN_OK;
    selected->marks[0] = search.stay.mark;
    return selected->count > 0 && input->interpolates && !is_constant &&
                   search.now != middle_of(search.stay)
               ? interpolate(&search)
               : EKMAN_OK;
}
