/* Selects the records for a step. A record stands for an instant, and is current until the next; or
 * for a period, which includes the step at its end and not that at its start, as in output. Counted
 * records get their times from the XML and dated ones from the file; the rest is common. */
#include "model/input/record_select.h"

#include <inttypes.h>
#include <stdlib.h>

/* The records of a year may miss its mean length by this much: for the leap day, and by more if
 * they are months or seasons, because those differ in length. */
static const moment LEAP_SLACK = MOMENT_DAY;
static const moment MONTH_SLACK = 5 * MOMENT_DAY;

/* A record and its period or instant, on the same scale as the `now` that it was found for. */
struct slot {
    struct record_id id;
    moment begin;
    moment end;
};

struct search {
    struct file_index *file_index;
    const struct input *input;
    const struct clock *clock;
    struct selected_records *selected;
    moment now;        /* for dated records, in their calendar */
    bool is_start;     /* step 0 of the first run, which takes the period of the first step */
    int64_t index;     /* of a counted record */
    struct span cycle; /* of dated records */
    struct slot slot;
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

ekman_status record_select_move(struct file_index *file_index, int direction, struct record_id *id,
                                bool *exists)
{
    const struct series_file *file;
    TRY(file_index_get(file_index, id->split, &file));
    id->record += direction;
    *exists = id->record >= 0 && id->record < file->count;
    if (*exists || (file_index->input->series.split == NULL && !file_index->input->is_cyclic)) {
        return EKMAN_OK;
    }
    id->split += file_index->input->is_cyclic ? 0 : direction;
    TRY(file_index_get(file_index, id->split, &file));
    id->record = direction > 0 ? 0 : file->count - 1;
    *exists = file->count > 0;
    return EKMAN_OK;
}

/* Finds a counted record by the rule with which model/output/schedule.c writes it. */
static struct record_id counted_id(const struct input *input, int64_t index)
{
    const struct output_file *series = &input->series;
    struct record_id id = {0, index};
    if (series->split != NULL && input->pacing != PACING_ONCE) {
        id.split = split_at(input, cadence_at(&series->periods, index + 1));
        const moment opening = cadence_at(&series->splits, id.split);
        id.record -= cadence_first(&series->periods, 1, opening + 1) - 1;
    }
    id.record += id.split == 0 ? input->record_offset : 0;
    return id;
}

static struct slot counted_slot(const struct search *search, int64_t index)
{
    const struct input *input = search->input;
    const moment begin = cadence_at(&input->records, index);
    return (struct slot){counted_id(input, index), begin,
                         input->pacing == PACING_PERIODS ? cadence_at(&input->records, index + 1)
                                                         : begin};
}

/* Wraps a record's number into its cycle, or else records in `why` that it does not exist. */
static ekman_status check_counted(const struct search *search, struct record_id *id,
                                  struct fault *why)
{
    const struct series_file *file;
    TRY(file_index_get(search->file_index, id->split, &file));
    if (file->count == 0) {
        *why = file->fault;
    } else if (search->input->is_cyclic || search->file_index->roles.record < 0) {
        id->record = (id->record + file->count) % file->count;
    } else if (id->record < 0 || id->record >= file->count) {
        fault_record(
            why, EKMAN_ERROR_INPUT,
            "%s has %" PRId64 " record%s of %s, and record %" PRId64 " is due (they count from 0)",
            file->path, file->count, text_plural(file->count), search->input->name, id->record);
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
    search->slot = counted_slot(search, search->index);
    return check_counted(search, &search->slot.id, &search->selected->why);
}

static struct slot dated_slot(const struct series_file *file, int64_t record)
{
    return (struct slot){
        {file->split, record}, file->bounds[2 * record], file->bounds[2 * record + 1]};
}

static bool has_begun(const struct search *search, struct slot slot)
{
    return slot.begin < search->now + (slot.begin == slot.end || search->is_start);
}

/* The number of a dated file's records that have begun. */
static int64_t count_begun(const struct search *search, const struct series_file *file)
{
    int64_t low = 0;
    for (int64_t high = file->count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (has_begun(search, dated_slot(file, middle))) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The time between a file's last two records, or its first two; 0 if it has only one. */
static moment spacing(const struct series_file *file, bool at_end)
{
    const int64_t second = at_end ? file->count - 1 : 1;
    return file->count > 1 ? dated_slot(file, second).begin - dated_slot(file, second - 1).begin
                           : 0;
}

/* Records that make whole years repeat by the calendar, and others after their own length. */
static void enter_cycle(struct search *search, const struct series_file *file)
{
    const enum calendar calendar = search->file_index->calendar;
    const struct slot first = dated_slot(file, 0);
    const struct slot last = dated_slot(file, file->count - 1);
    const moment length =
        last.end + (last.begin == last.end ? spacing(file, true) : 0) - first.begin;
    const moment year =
        (span_after(calendar, first.begin, (struct span){48, 0}, 1) - first.begin) / 4;
    const int64_t years = (length + year / 2) / year;
    const moment slack = length / file->count > MONTH_SLACK ? MONTH_SLACK : LEAP_SLACK;
    const bool is_yearly = years > 0 && llabs(length - years * year) <= slack;
    search->cycle = is_yearly ? (struct span){12 * years, 0} : (struct span){0, MAX(length, 1)};

    const moment now = search->now;
    int64_t cycles = (now - first.begin) / (is_yearly ? years * year : MAX(length, 1)) + 2;
    do {
        search->now = span_after(calendar, now, search->cycle, -cycles--);
    } while (!has_begun(search, first));
}

/* Finds the next or previous record. An instant has no neighbour across a gap between files. */
static ekman_status dated_neighbour(const struct search *search, int direction, struct slot *slot,
                                    bool *exists)
{
    const enum calendar calendar = search->file_index->calendar;
    const struct slot own = search->slot;
    struct record_id id = own.id;
    const struct series_file *file;
    TRY(file_index_get(search->file_index, id.split, &file));
    const moment usual = spacing(file, direction > 0);
    TRY(record_select_move(search->file_index, direction, &id, exists));
    if (!*exists) {
        return EKMAN_OK;
    }
    TRY(file_index_get(search->file_index, id.split, &file));
    *slot = dated_slot(file, id.record);
    if (search->input->is_cyclic && id.record != own.id.record + direction) {
        slot->begin = span_after(calendar, slot->begin, search->cycle, direction);
        slot->end = span_after(calendar, slot->end, search->cycle, direction);
    }
    *exists = id.split == own.id.split || own.begin < own.end || usual == 0 ||
              llabs(slot->begin - own.begin) < 2 * usual;
    return EKMAN_OK;
}

static void reject_date(const struct search *search, const struct series_file *file,
                        const char *problem)
{
    const enum calendar calendar = search->file_index->calendar;
    const bool is_alone = file->count == 1 && search->input->series.split == NULL;
    fault_record(&search->selected->why, EKMAN_ERROR_INPUT, "%s has %s from %s to %s, and %s %s%s",
                 file->path, search->input->name, calendar_text(calendar, file->bounds[0]).text,
                 calendar_text(calendar, file->bounds[2 * file->count - 1]).text, problem,
                 calendar_text(calendar, search->now).text,
                 is_alone ? "; operation=\"once\" would give its one record to every step" : "");
}

/* A period's record covers a following gap shorter than itself, since some end a day or a second
 * early. The last instant is current for as long as the one before it, or for its split period. */
static ekman_status check_coverage(const struct search *search, const struct series_file *file)
{
    const struct slot slot = search->slot;
    if (search->now <= slot.end) {
        return EKMAN_OK;
    }
    struct slot next;
    bool has_next;
    TRY(dated_neighbour(search, 1, &next, &has_next));
    const moment last_end = file->count == 1 && search->input->series.split != NULL
                                ? span_after(search->file_index->calendar, slot.end,
                                             search->input->series.splits.every, 1)
                                : slot.end + spacing(file, true);
    const bool is_covered = slot.begin < slot.end
                                ? has_next && next.begin - slot.end < slot.end - slot.begin
                                : has_next || search->now < last_end;
    if (!is_covered) {
        reject_date(search, file, "no record for");
    }
    return EKMAN_OK;
}

/* Moves `now` to the same date in the files' calendar, or to the last day before it that exists.
 * Midnight ends a day for periods, and begins one for instants. */
static void change_calendar(struct search *search, const struct series_file *file)
{
    const enum calendar calendar = search->file_index->calendar;
    const bool ends_day = !search->is_start && file->count > 0 && file->bounds[0] < file->bounds[1];
    struct date date = calendar_date(search->clock->calendar, search->now - ends_day);
    while (date.day > 1 && !calendar_has(calendar, date)) {
        date.day--;
    }
    search->now = calendar_moment(calendar, date) + ends_day;
}

/* Split periods count from the start date and files may not, so a neighbour may hold the record. */
static ekman_status find_series_file(const struct search *search, const struct series_file **file)
{
    const int64_t split = (*file)->split;
    const int64_t count = (*file)->count;
    const int64_t begun = count_begun(search, *file);
    const struct series_file *other;
    if (begun == 0 ? count == 0 : search->now >= (*file)->bounds[2 * count - 1]) {
        TRY(file_index_get(search->file_index, split + 1, &other));
    } else if (begun == 0) {
        TRY(file_index_get(search->file_index, split - 1, &other));
    } else {
        return EKMAN_OK;
    }
    *file = count_begun(search, other) > 0 ? other : *file;
    return EKMAN_OK;
}

static ekman_status find_dated(struct search *search)
{
    const struct input *input = search->input;
    const struct series_file *file;
    search->now = span_after(search->clock->calendar, search->now, input->records.shift, -1);
    TRY(file_index_get(search->file_index, split_at(input, search->now), &file));
    if (search->file_index->calendar != search->clock->calendar) {
        change_calendar(search, file);
    }
    if (input->is_cyclic && file->count > 0) {
        enter_cycle(search, file);
    }
    if (input->series.split != NULL) {
        TRY(find_series_file(search, &file));
    }

    const int64_t begun = count_begun(search, file);
    if (begun > 0) {
        search->slot = dated_slot(file, begun - 1);
        return check_coverage(search, file);
    }
    if (file->count == 0) {
        search->selected->why = file->fault;
    } else {
        search->selected->is_early =
            file->count == 1 || search->now >= file->bounds[0] - spacing(file, false);
        reject_date(search, file, "nothing as early as");
    }
    return EKMAN_OK;
}

static moment middle_of(struct slot slot)
{
    return slot.begin + (slot.end - slot.begin) / 2;
}

static ekman_status find_neighbour(const struct search *search, int direction, struct slot *slot,
                                   struct fault *why)
{
    const struct input *input = search->input;
    bool exists = input->series.split == NULL || search->index + direction >= 0;
    if (input->pacing == PACING_DATES) {
        TRY(dated_neighbour(search, direction, slot, &exists));
    } else if (exists) {
        *slot = counted_slot(search, search->index + direction);
        return check_counted(search, &slot->id, why);
    }
    if (!exists) {
        const struct series_file *file;
        TRY(file_index_get(search->file_index, search->slot.id.split, &file));
        fault_record(why, EKMAN_ERROR_INPUT, "no later record of %s follows those in %s",
                     input->name, file->path);
    }
    return EKMAN_OK;
}

/* Without a neighbour, a period's record is held, but an instant's gives no value. */
static ekman_status interpolate(const struct search *search)
{
    struct selected_records *selected = search->selected;
    const int direction = search->now > middle_of(search->slot) ? 1 : -1;
    struct slot slots[] = {search->slot, search->slot};
    struct fault why = {0};
    TRY(find_neighbour(search, direction, &slots[direction > 0], &why));
    if (why.status != EKMAN_OK && search->slot.begin == search->slot.end) {
        selected->count = 0;
        fault_record(&selected->why, why.status, "it is interpolated in time, but %s", why.message);
    }
    selected->has_no_neighbour = why.status != EKMAN_OK && selected->count > 0;
    if (why.status != EKMAN_OK || record_ids_are_equal(slots[0].id, slots[1].id)) {
        return EKMAN_OK;
    }
    selected->count = 2;
    selected->ids[0] = slots[0].id;
    selected->ids[1] = slots[1].id;
    selected->weight = (double)(search->now - middle_of(slots[0])) /
                       (double)(middle_of(slots[1]) - middle_of(slots[0]));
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
        search.slot.id.split = record_select_split(input, step);
        TRY(check_counted(&search, &search.slot.id, &selected->why));
    } else if (input->pacing == PACING_DATES) {
        TRY(find_dated(&search));
    } else {
        TRY(find_counted(&search));
    }
    selected->count = selected->why.status == EKMAN_OK;
    selected->ids[0] = search.slot.id;
    if (selected->count == 0 || !input->interpolates || is_constant ||
        search.now == middle_of(search.slot)) {
        return EKMAN_OK;
    }
    return interpolate(&search);
}
