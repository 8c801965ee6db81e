/* The stage's file, and the formula for its values. */
#include "support/stage.h"

#include <dirent.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LEVELS = 3,
    INNER = 2,
};

static const double SCALE = 0.25;
static const double OFFSET = 100;

static void remove_folder(void *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder != NULL) {
        (void)closedir(folder);
    }
    (void)rmdir(path);
}

static void meet_action(void *nothing)
{
    (void)nothing;
    MPI_Barrier(MPI_COMM_WORLD);
}

void stage_enter_folder(void)
{
    char *path = NEW(char, 256);
    const char *base = getenv("TMPDIR");
    (void)snprintf(path, 256, "%s/ekman-stage-XXXXXX", base != NULL ? base : "/tmp");
    if (test_runtime->rank == 0) {
        CU_ASSERT_PTR_NOT_NULL(mkdtemp(path));
        MUST(arena_defer(test_arena, remove_folder, path));
    }
    MUST(arena_defer(test_arena, meet_action, NULL));
    MPI_Bcast(path, 256, MPI_CHAR, 0, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(chdir(path), 0);
}

int stage_next_servers(int servers)
{
    const int size = test_runtime->size;
    const int most = size > 3 ? size - 3 : size - 1;
    return servers >= most ? -1 : servers == 0 ? 1 : most;
}

void stage_sleep(double seconds)
{
    const struct timespec pause = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
    (void)nanosleep(&pause, NULL);
}

void stage_must(const struct stage *stage, ekman_status status, const char *call, const char *file,
                int line)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s\n", ekman_runtime_message(stage->runtime));
    }
    harness_must(status, call, file, line);
}

static void remember(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)event;
    (void)fraction;
    MUST(text_append(test_arena, &((struct stage *)subject)->told, "%s\n", text));
}

struct stage *stage_open(struct cast cast)
{
    static const char *const NAMES[] = {"ocean", "atmosphere", "ice"};
    struct stage *stage = NEW(struct stage, 1);
    const bool serves = test_runtime->rank >= test_runtime->size - cast.servers;
    stage->model = test_runtime->rank % MAX(cast.models, 1);
    MUST(text_append(test_arena, &stage->told, "%s", ""));
    MUST(site_create(MPI_COMM_WORLD, serves ? NULL : NAMES[stage->model], &stage->site));

    struct site *site = stage->site;
    site->listener = remember;
    site->listener_subject = stage;
    site->runtime->threads = 2;
    MUST(cast.memory > 0 ? site_set_memory(site, cast.memory) : EKMAN_OK);
    MUST(site_set_time_limit(site, cast.time_limit > 0 ? cast.time_limit : 30));
    MUST(serves ? EKMAN_OK : site_runtime(site, site->model_comm, &stage->runtime));
    return stage;
}

ekman_status stage_close(struct stage *stage)
{
    struct site *site = stage->site;
    ekman_status status = EKMAN_OK;
    if (site != NULL) {
        status = stage->runtime != NULL ? site_finish(site) : site_serve(site);
        remember(stage, EKMAN_EVENT_WARNING, ekman_runtime_message(site->runtime), 0);
        site_destroy(site);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return status;
}

static void add_variable(struct script *script, struct schema_variable variable)
{
    const double fill = STAGE_FILL;
    const struct attribute attributes[] = {
        {"_FillValue", NULL, arena_duplicate(test_arena, &fill, 1, sizeof fill), 1, variable.type},
        {"scale_factor", NULL, &SCALE, 1, OUTPUT_FLOAT},
        {"add_offset", NULL, &OFFSET, 1, OUTPUT_FLOAT},
        {"calendar", "noleap", NULL, 0, 0},
        {"units", "seconds since 2000-01-01", NULL, 0, 0},
    };
    const bool packed = variable.type == OUTPUT_SHORT;
    const bool dated = strcmp(variable.name, "time") == 0;
    const bool wanted[] = {variable.role == SCHEMA_SPREAD, packed, packed, dated, dated};
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        MUST(wanted[i] ? LIST_ADD(test_arena, variable.attributes, attributes[i]) : EKMAN_OK);
    }
    variable.fill = fill;
    variable.scale = packed ? SCALE : 1;
    variable.offset = packed ? OFFSET : 0;
    if (variable.role == SCHEMA_SPREAD) {
        variable.deflate = script->deflate;
        variable.cell_rank = variable.rank > 1 ? 2 : 0;
        variable.distribution = (variable.rank > 1 ? script->cells : script->point).distribution;
    }
    MUST(LIST_ADD(test_arena, script->schema.variables, variable));
}

struct script *stage_script(const struct stage *stage, int width, int height, int deflate,
                            struct deal deal)
{
    struct script *script = NEW(struct script, 1);
    *script = (struct script){width, height, LEVELS, deflate, .schema.label = "history"};
    script->cells = deal_cells(stage->runtime, width * height, deal);
    script->point = deal_cells(stage->runtime, 1, (struct deal){.group = GROUP_LAST});

    enum {
        T,
        Z,
        Y,
        X,
        I,
        B
    };
    const struct schema_dimension dimensions[] = {{"time", 0},  {"level", LEVELS}, {"y", height},
                                                  {"x", width}, {"inner", INNER},  {"two", 2}};
    for (size_t d = 0; d < COUNT_OF(dimensions); d++) {
        MUST(LIST_ADD(test_arena, script->schema.dimensions, dimensions[d]));
    }
    double *lon = NEW(double, width);
    for (int i = 0; i < width; i++) {
        lon[i] = 0.1 * i;
    }

    const struct schema_variable variables[STAGE_VARIABLES] = {
        {"x", SCHEMA_GIVEN, OUTPUT_DOUBLE, 1, {X}, .values = lon},
        {"time", SCHEMA_TIME, OUTPUT_DOUBLE, 1, .dimensions = {T}},
        {"bounds", SCHEMA_TIME, OUTPUT_DOUBLE, 2, .dimensions = {T, B}},
        {"counter", SCHEMA_TIME, OUTPUT_DOUBLE, 1, .dimensions = {T}},
        {"floats", SCHEMA_SPREAD, OUTPUT_FLOAT, 4, .dimensions = {T, Z, Y, X}},
        {"shorts", SCHEMA_SPREAD, OUTPUT_SHORT, 3, .dimensions = {T, Y, X}},
        {"doubles", SCHEMA_SPREAD, OUTPUT_DOUBLE, 5, {T, Z, Y, X, I}, .inner_rank = 1},
        {"once", SCHEMA_SPREAD, OUTPUT_INT, 2, .dimensions = {Y, X}},
        {"scalar", SCHEMA_SPREAD, OUTPUT_DOUBLE, 1, .dimensions = {T}},
    };
    for (int v = 0; v < STAGE_VARIABLES; v++) {
        add_variable(script, variables[v]);
    }
    return script;
}

struct outlet *stage_outlet(const struct stage *stage, const struct script *script, int series)
{
    struct outlet_series *list = NEW(struct outlet_series, series);
    for (int s = 0; s < series; s++) {
        list[s] = (struct outlet_series){&script->schema, .volume = 1000.0 * (s + 1)};
    }
    struct outlet *outlet;
    PLAY(stage, outlet_create(stage->site, stage->runtime, stage->runtime->handles, "main", list,
                              series, &outlet));
    return outlet;
}

static double value_at(int variable, int step, int level, int64_t cell)
{
    if (variable != STAGE_SCALAR && (cell + level + step) % 17 == 0) {
        return NAN;
    }
    return 90 + variable + 1.375 * step + 7 * level + 50 * sin((double)cell);
}

static int levels_of(int variable)
{
    return variable == STAGE_FLOATS ? LEVELS : variable == STAGE_DOUBLES ? LEVELS * INNER : 1;
}

struct view stage_values(const struct script *script, int variable, int step)
{
    const struct hand *hand = variable == STAGE_SCALAR ? &script->point : &script->cells;
    const int levels = levels_of(variable);
    double *values = NEW(double, hand->count *levels);
    for (int level = 0; level < levels; level++) {
        for (int cell = 0; cell < hand->count; cell++) {
            const bool copy = hand->flags[cell] & EKMAN_CELL_COPY;
            values[level * hand->count + cell] =
                copy ? -1 : value_at(variable, step, level, hand->indices[cell]);
        }
    }
    return view_of(values, hand->count, levels);
}

ekman_status stage_write(struct outlet *outlet, const struct script *script, int file, int record,
                         int step, int left_out)
{
    TRY(outlet_write_times(outlet, file, record,
                           (double[]){60.0 * step, 60.0 * step - 60, 60.0 * step, record}));
    for (int v = STAGE_FLOATS; v < STAGE_VARIABLES; v++) {
        if (v != left_out && (v != STAGE_ONCE || record == 0)) {
            const struct view values = stage_values(script, v, v == STAGE_ONCE ? 0 : step);
            TRY(outlet_write(outlet, file, v, record, &values));
            arena_free((void *)values.values);
        }
    }
    return EKMAN_OK;
}

static void must_read(int result, const char *path)
{
    if (result != NC_NOERR) {
        (void)fprintf(stderr, "%s: %s\n", path, nc_strerror(result));
        _Exit(EXIT_FAILURE);
    }
}

static double *read_record(int file, const char *variable, int record, size_t *count)
{
    int id;
    int rank;
    int records;
    int dimensions[SCHEMA_MOST_DIMENSIONS];
    must_read(nc_inq_unlimdim(file, &records), variable);
    must_read(nc_inq_varid(file, variable, &id), variable);
    must_read(nc_inq_var(file, id, NULL, NULL, &rank, dimensions, NULL), variable);
    size_t start[SCHEMA_MOST_DIMENSIONS] = {0};
    size_t lengths[SCHEMA_MOST_DIMENSIONS];
    *count = 1;
    for (int k = 0; k < rank; k++) {
        must_read(nc_inq_dimlen(file, dimensions[k], &lengths[k]), variable);
        start[k] = dimensions[k] == records ? (size_t)record : 0;
        lengths[k] = dimensions[k] == records ? 1 : lengths[k];
        *count *= lengths[k];
    }
    double *values = NEW(double, *count);
    must_read(nc_get_vara_double(file, id, start, lengths, values), variable);
    return values;
}

double *stage_read(const char *path, const char *variable, int record, size_t *count)
{
    int file;
    must_read(nc_open(path, NC_NOWRITE, &file), path);
    double *values = read_record(file, variable, record, count);
    must_read(nc_close(file), path);
    return values;
}

static double expected_at(const struct script *script, int variable, int step, size_t at)
{
    const size_t inner = variable == STAGE_DOUBLES ? INNER : 1;
    const size_t cells = variable == STAGE_SCALAR ? 1 : (size_t)script->cells.size;
    const size_t cell = at / inner % cells;
    const double value =
        value_at(variable, step, (int)(at / inner / cells * inner + at % inner), (int64_t)cell);
    if (isnan(value) || (variable != STAGE_SCALAR && !script->cells.readable[cell])) {
        return STAGE_FILL;
    }
    return variable == STAGE_FLOATS   ? (float)value
           : variable == STAGE_SHORTS ? round((value - OFFSET) / SCALE)
           : variable == STAGE_ONCE   ? round(value)
                                      : value;
}

int stage_check(const struct script *script, const char *path, int first_step, int steps)
{
    int file;
    size_t records;
    size_t count;
    must_read(nc_open(path, NC_NOWRITE, &file), path);
    must_read(nc_inq_dimlen(file, 0, &records), path);
    ASSERT_SAME_BITS(read_record(file, "x", 0, &count)[script->width - 1],
                     0.1 * (script->width - 1));

    for (int record = 0; record < steps; record++) {
        const int step = first_step + record;
        ASSERT_SAME_BITS(*read_record(file, "time", record, &count), 60.0 * step);
        ASSERT_SAME_BITS(*read_record(file, "bounds", record, &count), 60.0 * step - 60);
        ASSERT_SAME_BITS(*read_record(file, "counter", record, &count), record);
        for (int v = STAGE_FLOATS; v < STAGE_VARIABLES; v++) {
            const char *name = script->schema.variables.items[v].name;
            double *found = read_record(file, name, record, &count);
            size_t wrong = 0;
            for (size_t at = 0; at < count; at++) {
                wrong += found[at] != expected_at(script, v, v == STAGE_ONCE ? 0 : step, at);
            }
            harness_case("%s: record %d of %s", path, record, name);
            ASSERT_NEAR(wrong, 0, 0);
            arena_free(found);
        }
    }
    must_read(nc_close(file), path);
    return (int)records;
}
