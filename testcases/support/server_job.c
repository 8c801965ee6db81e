/* The file that a job with servers writes, and the formula for its values. */
#include "support/server_job.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

enum {
    LEVELS = 3,
    INNER = 2,
};

static const double SCALE = 0.25;
static const double OFFSET = 100;

int server_job_next_servers(int servers)
{
    const int size = test_runtime->size;
    const int most = size > 4 ? size - 3 : size - 1;
    return servers >= most ? -1 : servers == 0 ? 1 : most;
}

void server_job_must(const struct server_job *job, ekman_status status, const char *call,
                     const char *file, int line)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s\n", ekman_runtime_message(job->runtime));
    }
    harness_must(status, call, file, line);
}

static void remember(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)event;
    (void)fraction;
    MUST(text_append(test_arena, &((struct server_job *)subject)->messages, "%s\n", text));
}

struct server_job *server_job_open(struct job_spec spec)
{
    static const char *const NAMES[] = {"ocean", "atmosphere", "ice"};
    struct server_job *job = NEW(struct server_job, 1);
    const bool serves = test_runtime->rank >= test_runtime->size - spec.servers;
    job->model = test_runtime->rank % MAX(spec.models, 1);
    MUST(text_append(test_arena, &job->messages, "%s", ""));
    MUST(cluster_create(MPI_COMM_WORLD, serves ? NULL : NAMES[job->model], &job->cluster));

    struct cluster *cluster = job->cluster;
    cluster->listener = remember;
    cluster->listener_subject = job;
    cluster->runtime->threads = 2;
    MUST(spec.memory > 0 ? cluster_set_memory(cluster, spec.memory) : EKMAN_OK);
    MUST(cluster_set_time_limit(cluster, spec.time_limit > 0 ? spec.time_limit : 30));
    MUST(serves ? EKMAN_OK : cluster_runtime(cluster, cluster->model_comm, &job->runtime));
    return job;
}

ekman_status server_job_close(struct server_job *job)
{
    struct cluster *cluster = job->cluster;
    ekman_status status = EKMAN_OK;
    if (cluster != NULL) {
        status = job->runtime != NULL ? cluster_finish(cluster) : cluster_serve(cluster);
        remember(job, EKMAN_EVENT_WARNING, ekman_runtime_message(cluster->runtime), 0);
        cluster_destroy(cluster);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return status;
}

static void add_variable(struct file_spec *file_spec, struct schema_variable variable)
{
    const double fill = JOB_FILL;
    const struct attribute attributes[] = {
        {"_FillValue", NULL, arena_duplicate(test_arena, &fill, 1, sizeof fill), 1, variable.type},
        {"scale_factor", NULL, &SCALE, 1, NC_FILE_FLOAT},
        {"add_offset", NULL, &OFFSET, 1, NC_FILE_FLOAT},
        {"calendar", "noleap", NULL, 0, 0},
        {"units", "seconds since 2000-01-01", NULL, 0, 0},
    };
    const bool packed = variable.type == NC_FILE_SHORT;
    const bool dated = strcmp(variable.name, "time") == 0;
    const bool wanted[] = {variable.role == SCHEMA_DISTRIBUTED, packed, packed, dated, dated};
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        MUST(wanted[i] ? LIST_ADD(test_arena, variable.attributes, attributes[i]) : EKMAN_OK);
    }
    variable.fill = fill;
    variable.scale = packed ? SCALE : 1;
    variable.offset = packed ? OFFSET : 0;
    if (variable.role == SCHEMA_DISTRIBUTED) {
        variable.deflate = file_spec->deflate;
        variable.cell_rank = variable.rank > 1 ? 2 : 0;
        variable.distribution =
            (variable.rank > 1 ? file_spec->cells : file_spec->point).distribution;
    }
    MUST(LIST_ADD(test_arena, file_spec->schema.variables, variable));
}

struct file_spec *server_job_file_spec(const struct server_job *job, int width, int height,
                                       int deflate, struct decomposition_spec decomposition)
{
    struct file_spec *file_spec = NEW(struct file_spec, 1);
    *file_spec = (struct file_spec){width, height, LEVELS, deflate, .schema.label = "history"};
    file_spec->cells = decompose_cells(job->runtime, width * height, decomposition);
    file_spec->point =
        decompose_cells(job->runtime, 1, (struct decomposition_spec){.group = GROUP_LAST});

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
        MUST(LIST_ADD(test_arena, file_spec->schema.dimensions, dimensions[d]));
    }
    double *lon = NEW(double, width);
    for (int i = 0; i < width; i++) {
        lon[i] = 0.1 * i;
    }

    const struct schema_variable variables[JOB_VARIABLES] = {
        {"x", SCHEMA_GIVEN, NC_FILE_DOUBLE, 1, {X}, .values = lon},
        {"time", SCHEMA_TIME, NC_FILE_DOUBLE, 1, .dimensions = {T}},
        {"bounds", SCHEMA_TIME, NC_FILE_DOUBLE, 2, .dimensions = {T, B}},
        {"counter", SCHEMA_TIME, NC_FILE_DOUBLE, 1, .dimensions = {T}},
        {"floats", SCHEMA_DISTRIBUTED, NC_FILE_FLOAT, 4, .dimensions = {T, Z, Y, X}},
        {"shorts", SCHEMA_DISTRIBUTED, NC_FILE_SHORT, 3, .dimensions = {T, Y, X}},
        {"doubles", SCHEMA_DISTRIBUTED, NC_FILE_DOUBLE, 5, {T, Z, Y, X, I}, .inner_rank = 1},
        {"once", SCHEMA_DISTRIBUTED, NC_FILE_INT, 2, .dimensions = {Y, X}},
        {"scalar", SCHEMA_DISTRIBUTED, NC_FILE_DOUBLE, 1, .dimensions = {T}},
    };
    for (int v = 0; v < JOB_VARIABLES; v++) {
        add_variable(file_spec, variables[v]);
    }
    return file_spec;
}

struct write_client *server_job_client(const struct server_job *job,
                                       const struct file_spec *file_spec, int series)
{
    struct write_client_series *list = NEW(struct write_client_series, series);
    for (int s = 0; s < series; s++) {
        list[s] = (struct write_client_series){&file_spec->schema, .volume = 1000.0 * (s + 1)};
    }
    struct write_client *write_client;
    JOB_MUST(job, write_client_create(job->cluster, job->runtime, job->runtime->handles, "main",
                                      list, series, &write_client));
    return write_client;
}

static double value_at(int variable, int step, int level, int64_t cell)
{
    if (variable != JOB_SCALAR && (cell + level + step) % 17 == 0) {
        return NAN;
    }
    return 90 + variable + 1.375 * step + 7 * level + 50 * sin((double)cell);
}

static int levels_of(int variable)
{
    return variable == JOB_FLOATS ? LEVELS : variable == JOB_DOUBLES ? LEVELS * INNER : 1;
}

struct array_view server_job_values(const struct file_spec *file_spec, int variable, int step)
{
    const struct local_cells *local =
        variable == JOB_SCALAR ? &file_spec->point : &file_spec->cells;
    const int levels = levels_of(variable);
    double *values = NEW(double, local->count *levels);
    for (int level = 0; level < levels; level++) {
        for (int cell = 0; cell < local->count; cell++) {
            const bool copy = local->flags[cell] & EKMAN_CELL_COPY;
            values[level * local->count + cell] =
                copy ? -1 : value_at(variable, step, level, local->indices[cell]);
        }
    }
    return array_view_of(values, local->count, levels);
}

ekman_status server_job_write(struct write_client *write_client, const struct file_spec *file_spec,
                              int file, int record, int step, int left_out)
{
    TRY(write_client_write_times(write_client, file, record,
                                 (double[]){60.0 * step, 60.0 * step - 60, 60.0 * step, record}));
    for (int v = JOB_FLOATS; v < JOB_VARIABLES; v++) {
        if (v != left_out && (v != JOB_ONCE || record == 0)) {
            const struct array_view values =
                server_job_values(file_spec, v, v == JOB_ONCE ? 0 : step);
            TRY(write_client_write(write_client, file, v, record, &values));
            arena_free((void *)values.values);
        }
    }
    return EKMAN_OK;
}

static double expected_at(const struct file_spec *file_spec, int variable, int step, size_t at)
{
    const size_t inner = variable == JOB_DOUBLES ? INNER : 1;
    const size_t cells = variable == JOB_SCALAR ? 1 : (size_t)file_spec->cells.size;
    const size_t cell = at / inner % cells;
    const double value =
        value_at(variable, step, (int)(at / inner / cells * inner + at % inner), (int64_t)cell);
    if (isnan(value) || (variable != JOB_SCALAR && !file_spec->cells.readable[cell])) {
        return JOB_FILL;
    }
    return variable == JOB_FLOATS   ? (float)value
           : variable == JOB_SHORTS ? round((value - OFFSET) / SCALE)
           : variable == JOB_ONCE   ? round(value)
                                    : value;
}

int server_job_check(const struct file_spec *file_spec, const char *path, int first_step, int steps)
{
    int file;
    size_t records;
    size_t count;
    files_must(nc_open(path, NC_NOWRITE, &file), path);
    files_must(nc_inq_dimlen(file, 0, &records), path);
    ASSERT_SAME_BITS(files_read_open_record(file, "x", 0, &count)[file_spec->width - 1],
                     0.1 * (file_spec->width - 1));

    for (int record = 0; record < steps; record++) {
        const int step = first_step + record;
        ASSERT_SAME_BITS(*files_read_open_record(file, "time", record, &count), 60.0 * step);
        ASSERT_SAME_BITS(*files_read_open_record(file, "bounds", record, &count), 60.0 * step - 60);
        ASSERT_SAME_BITS(*files_read_open_record(file, "counter", record, &count), record);
        for (int v = JOB_FLOATS; v < JOB_VARIABLES; v++) {
            const char *name = file_spec->schema.variables.items[v].name;
            double *found = files_read_open_record(file, name, record, &count);
            size_t wrong = 0;
            for (size_t at = 0; at < count; at++) {
                wrong += found[at] != expected_at(file_spec, v, v == JOB_ONCE ? 0 : step, at);
            }
            harness_case("%s: record %d of %s", path, record, name);
            ASSERT_NEAR(wrong, 0, 0);
            arena_free(found);
        }
    }
    files_must(nc_close(file), path);
    return (int)records;
}
