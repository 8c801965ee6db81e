/* Puts dates into the names of split files. */
#include "model/files/paths.h"

#include <string.h>

/* Without a split_freq_format, dates are as fine as the finest unit of the split period. */
static const char *split_format(const struct output_file *file)
{
    static const char *const FORMATS[] = {"%y",        "%y%mo",        "%y%mo%d",
                                          "%y%mo%d%h", "%y%mo%d%h%mi", "%y%mo%d%h%mi%s"};
    const struct duration split =
        duration_without_steps(file->split->duration, file->splits.clock->written_step);
    int unit = DURATION_SECONDS;
    while (unit > DURATION_YEARS && split.parts[unit] == 0) {
        unit--;
    }
    const char *given = config_text(file->file, "split_freq_format");
    return given != NULL ? given : FORMATS[unit];
}

bool paths_can_repeat(const struct output_file *file)
{
    return file->split != NULL && strstr(split_format(file), "%y") == NULL;
}

static ekman_status shift_by(const struct output_file *file, const char *name, moment otherwise,
                             moment *when)
{
    const struct clock *clock = file->splits.clock;
    const struct config_value *offset = config_get(file->file, name);
    struct span span = {0, otherwise};
    if (offset != NULL) {
        TRY(clock_span(clock, file->file, name, offset->duration, &span));
    }
    *when = span_after(clock->calendar, *when, span, 1);
    return EKMAN_OK;
}

/* Finds the two dates in a file's name, by default its period's first and last second. */
static ekman_status split_dates(const struct output_file *file, int64_t split, moment dates[2])
{
    dates[0] = cadence_at(&file->splits, split);
    dates[1] = cadence_at(&file->splits, split + 1);
    if (config_get(file->file, "split_last_date") != NULL) {
        moment limit;
        TRY(clock_date(file->splits.clock, file->file, "split_last_date", &limit));
        dates[1] = MIN(dates[1], limit);
    }
    TRY(shift_by(file, "split_start_offset", 0, &dates[0]));
    return shift_by(file, "split_end_offset", -MOMENT_SECOND, &dates[1]);
}

ekman_status paths_make(struct arena *arena, const struct output_file *file, int64_t split,
                        char **path)
{
    static const char *const MARKS[2] = {"%start_date%", "%end_date%"};
    const char *extension = file->has_full_name ? "" : ".nc";
    *path = NULL;
    if (file->split == NULL) {
        return text_append(arena, path, "%s%s", file->name, extension);
    }

    moment dates[2];
    char *pattern = NULL;
    const bool has_marks =
        strstr(file->name, MARKS[0]) != NULL || strstr(file->name, MARKS[1]) != NULL;
    TRY(split_dates(file, split, dates));
    TRY(text_append(arena, &pattern, "%s%s%s", file->name,
                    has_marks ? "" : "_%start_date%-%end_date%", extension));
    for (const char *rest = pattern; *rest != '\0';) {
        const int end = strncmp(rest, MARKS[1], strlen(MARKS[1])) == 0;
        if (strncmp(rest, MARKS[end], strlen(MARKS[end])) == 0) {
            TRY(config_add_context(file->file->config,
                                   config_place_of(file->file, "split_freq_format"),
                                   calendar_format(arena, path, split_format(file),
                                                   file->splits.clock->calendar, dates[end])));
            rest += strlen(MARKS[end]);
        } else {
            TRY(text_append(arena, path, "%c", *rest++));
        }
    }
    arena_free(pattern);
    return EKMAN_OK;
}
