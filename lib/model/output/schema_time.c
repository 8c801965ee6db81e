/* Adds time_centered, time_instant, and the time counter that copies one of them. */
#include "model/output/schema_time.h"

static const struct {
    const char *name;
    const char *counters;  /* the values of `time_counter` that copy it */
    const char *exclusive; /* the values that keep only the copy */
} KINDS[TIME_RECORD] = {
    [TIME_CENTRED] = {"time_centered", "centered centered_exclusive",
                      "exclusive centered_exclusive"},
    [TIME_INSTANT] = {"time_instant", "instant instant_exclusive", "exclusive instant_exclusive"},
};

enum time_kind schema_time_kind_of(const struct output_field *field)
{
    return field->node->schedule.timing.operation == OPERATION_INSTANT ? TIME_INSTANT
                                                                       : TIME_CENTRED;
}

static bool has_kind(const struct output_file *file, enum time_kind kind)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct output_field *field = &file->fields.items[i];
        if (output_field_is_timed(field) && schema_time_kind_of(field) == kind) {
            return true;
        }
    }
    return false;
}

ekman_status schema_time_check(const struct output_file *file)
{
    if (config_is(file->file, "time_counter", "exclusive") && has_kind(file, TIME_CENTRED) &&
        has_kind(file, TIME_INSTANT)) {
        return CONFIG_FAIL(file->file, config_place_of(file->file, "time_counter"),
                           "file '%s' has instant fields and others, which need two times; "
                           "time_counter=\"exclusive\" keeps only one",
                           file->name);
    }
    return EKMAN_OK;
}

static void add_time(struct schema_builder *builder, const struct clock *clock,
                     struct time_axis *axis, enum time_kind kind, const char *name, bool is_counter)
{
    struct schema_variable times = {.name = name,
                                    .role = SCHEMA_TIME,
                                    .type = NC_FILE_DOUBLE,
                                    .rank = 1,
                                    .dimensions = {axis->dimension}};
    const int variable = schema_builder_variable(builder, NULL, times);
    axis->kinds[axis->count++] = kind;
    schema_builder_text(builder, variable, "axis", is_counter ? "T" : NULL);
    if (kind == TIME_RECORD) {
        return;
    }

    const char *origin =
        schema_builder_print(builder, "%s", calendar_text(clock->calendar, clock->origin).text);
    schema_builder_text(builder, variable, "standard_name", "time");
    schema_builder_text(builder, variable, "long_name", "Time axis");
    schema_builder_text(builder, variable, "calendar",
                        calendar_cf_name(clock->calendar, MIN(clock->origin, clock->epoch)));
    schema_builder_text(builder, variable, "units",
                        schema_builder_print(builder, "%s since %s",
                                             axis->unit == MOMENT_DAY ? "days" : "seconds",
                                             origin));
    schema_builder_text(builder, variable, "time_origin", origin);

    times.name = schema_builder_print(builder, "%s_bounds", name);
    times.dimensions[times.rank++] = schema_builder_dimension(builder, "axis_nbounds", 2);
    schema_builder_text(builder, variable, "bounds", times.name);
    schema_builder_variable(builder, NULL, times);
}

void schema_time_add(struct schema_builder *builder, const struct output_file *file,
                     struct time_axis *axis)
{
    const struct config_node *node = file->file;
    const struct clock *clock = file->periods.clock;
    const char *name = schema_builder_text_or(node, "time_counter_name", "time_counter");
    *axis = (struct time_axis){.unit = config_is(node, "time_units", "days") ? MOMENT_DAY
                                                                             : MOMENT_SECOND};
    if (!has_kind(file, TIME_CENTRED) && !has_kind(file, TIME_INSTANT)) {
        return;
    }
    axis->dimension = schema_builder_dimension(builder, name, 0);

    enum time_kind counter = has_kind(file, TIME_CENTRED) ? TIME_CENTRED : TIME_INSTANT;
    for (enum time_kind kind = TIME_CENTRED; kind < TIME_RECORD; kind++) {
        counter = config_is(node, "time_counter", KINDS[kind].counters) ? kind : counter;
        if (has_kind(file, kind) && !config_is(node, "time_counter", KINDS[kind].exclusive)) {
            axis->names[kind] = KINDS[kind].name;
            add_time(builder, clock, axis, kind, KINDS[kind].name, false);
        }
    }
    if (!config_is(node, "time_counter", "none")) {
        add_time(builder, clock, axis,
                 config_is(node, "time_counter", "record") ? TIME_RECORD : counter, name, true);
    }
}

/* Whole seconds are split off first, as a double holds microseconds exactly for only 285 years. */
static double in_units(moment length, moment unit)
{
    const moment whole = length / MOMENT_SECOND;
    const double seconds = (double)whole + (double)(length % MOMENT_SECOND) / (double)MOMENT_SECOND;
    return seconds / ((double)unit / (double)MOMENT_SECOND);
}

void schema_time_values(const struct time_axis *axis, const struct output_file *file,
                        int64_t period, int64_t record, double values[TIME_MAX_VALUES])
{
    const moment origin = file->periods.clock->origin;
    const moment end = cadence_at(&file->periods, period + 1) - origin;
    for (int k = 0; k < axis->count; k++) {
        if (axis->kinds[k] == TIME_RECORD) {
            *values++ = (double)record;
            continue;
        }
        const moment begin =
            axis->kinds[k] == TIME_CENTRED ? cadence_at(&file->periods, period) - origin : end;
        *values++ = in_units(begin + (end - begin) / 2, axis->unit);
        *values++ = in_units(begin, axis->unit);
        *values++ = in_units(end, axis->unit);
    }
}
