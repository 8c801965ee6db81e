/* Clients write the same values, attached and on any number of servers, within their budget. */
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "server/client/write_internal.h"
#include "support/server_job.h"

static void write_series(struct server_job *job, struct file_spec *file_spec, int series_count,
                         int steps)
{
    struct write_client *write_client = server_job_client(job, file_spec, series_count);
    char paths[4][32];
    int files[4] = {0};
    for (int s = 0; s < series_count; s++) {
        (void)snprintf(paths[s], sizeof paths[s], "model%d-%d.nc", job->model, s);
        JOB_MUST(job, write_client_open(write_client, s, paths[s], false, NULL, &files[s]));
    }
    for (int step = 1; step <= steps; step++) {
        for (int s = 0; s < series_count; s++) {
            JOB_MUST(job, server_job_write(write_client, file_spec, files[s], step - 1, step, -1));
        }
        JOB_MUST(job, step == 2 ? write_client_sync_file(write_client, files[0]) : EKMAN_OK);
        JOB_MUST(job, write_client_sync(write_client, step == 2));
    }
    JOB_MUST(job, write_client_finish(write_client, 1, 10));
    for (int s = 0; s < series_count && server_job_is_root(job); s++) {
        CU_ASSERT_EQUAL(server_job_check(file_spec, paths[s], 1, steps), steps);
    }
}

static void any_distribution_is_written_by_any_writers(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        for (int kind = 0; kind < 3; kind++) {
            struct server_job *job =
                server_job_open((struct job_spec){servers, .memory = kind > 0 ? JOB_MEMORY : 0});
            if (job->runtime != NULL) {
                const struct decomposition_spec decomposition =
                    kind > 0 ? random_decomposition() : (struct decomposition_spec){0};
                write_series(job, server_job_file_spec(job, 37, 23, kind % 2, decomposition), 3, 3);
            }
            MUST(server_job_close(job));
            random_restart();
        }
    }
}

static void a_field_larger_than_the_memory_limit_is_written_within_it(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            write_series(job, server_job_file_spec(job, 1201, 7, 0, (struct decomposition_spec){0}),
                         4, 1);
            const struct channel *channel = job->cluster->channel;
            CU_ASSERT(channel->pool.peak <= JOB_MEMORY + 2 * (int64_t)channel->largest);
        }
        MUST(server_job_close(job));
    }
}

static void servers_that_outnumber_the_files_share_them(void)
{
    files_enter_folder();
    const int servers = MIN(test_runtime->size - 1, 3);
    for (int deflate = 0; deflate <= 1; deflate++) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            const struct decomposition_spec decomposition = {.scattered = true, .masked = 0.1};
            write_series(job, server_job_file_spec(job, 41, 29, deflate, decomposition), 1, 3);
            if (server_job_is_root(job) && servers > 1 && nc_file_can_be_shared()) {
                ASSERT_CONTAINS(job->messages, servers == 2 ? "(2 servers)" : "(3 servers)");
            }
        }
        MUST(server_job_close(job));
        random_restart();
    }
}

static void models_share_the_servers(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job =
            server_job_open((struct job_spec){servers, 2, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            struct file_spec *file_spec =
                server_job_file_spec(job, 30 + job->model, 20, 0, (struct decomposition_spec){0});
            write_series(job, file_spec, 1 + job->model, 2);
            write_series(job, file_spec, 1, 1);
        }
        MUST(server_job_close(job));
        random_restart();
    }
}

static void prepared_values_need_not_be_kept(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            struct file_spec *file_spec = server_job_file_spec(
                job, 50, 30, 0, (struct decomposition_spec){.group = GROUP_LAST});
            struct write_client *write_client = server_job_client(job, file_spec, 1);
            const struct array_view floats = server_job_values(file_spec, JOB_FLOATS, 1);
            const struct array_view doubles = server_job_values(file_spec, JOB_DOUBLES, 1);
            bool prepared;
            JOB_MUST(job, write_client_prepare(write_client, 0, JOB_DOUBLES, &doubles, &prepared));
            CU_ASSERT_EQUAL(prepared, doubles.cells == 0);
            JOB_MUST(job, write_client_prepare(write_client, 0, JOB_FLOATS, &floats, &prepared));
            CU_ASSERT(prepared);
            arena_free((void *)floats.values);

            int file;
            JOB_MUST(job, write_client_open(write_client, 0, "out.nc", false, NULL, &file));
            JOB_MUST(job, server_job_write(write_client, file_spec, file, 0, 1, JOB_FLOATS));
            JOB_MUST(job, write_client_write(write_client, file, JOB_FLOATS, 0, NULL));
            JOB_MUST(job, write_client_finish(write_client, 0, 0));
            CU_ASSERT(!server_job_is_root(job) || server_job_check(file_spec, "out.nc", 1, 1) == 1);
        }
        MUST(server_job_close(job));
    }
}

static void a_record_that_a_variable_never_got_reads_as_fill(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            struct file_spec *file_spec =
                server_job_file_spec(job, 40, 20, 0, (struct decomposition_spec){0});
            struct write_client *write_client = server_job_client(job, file_spec, 1);
            const int left_out[] = {JOB_FLOATS, JOB_SCALAR, JOB_SHORTS};
            int file;
            JOB_MUST(job, write_client_open(write_client, 0, "out.nc", false, NULL, &file));
            for (int record = 0; record < 3; record++) {
                JOB_MUST(job, server_job_write(write_client, file_spec, file, record, record,
                                               left_out[record]));
            }
            JOB_MUST(job, write_client_finish(write_client, 0, 0));

            for (int record = 0; record < 3 && server_job_is_root(job); record++) {
                size_t count;
                const char *name = file_spec->schema.variables.items[left_out[record]].name;
                const double *values = files_read_record("out.nc", name, record, &count);
                ASSERT_SAME_BITS(values[0], JOB_FILL);
                ASSERT_SAME_BITS(values[count - 1], JOB_FILL);
            }
        }
        MUST(server_job_close(job));
    }
}

static ekman_status append_steps(struct server_job *job, struct file_spec *file_spec, int first,
                                 int last)
{
    struct write_client *write_client = server_job_client(job, file_spec, 1);
    int file;
    JOB_MUST(job, write_client_open(write_client, 0, "out.nc", first > 1, NULL, &file));
    for (int step = first; step <= last; step++) {
        JOB_MUST(job, server_job_write(write_client, file_spec, file, step - first, step, -1));
    }
    return write_client_finish(write_client, 0, 0);
}

static void appending_continues_from_the_first_record_that_is_not_earlier(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        /* The second run has other slabs than the file has chunks. */
        for (int run = 0; run < 2; run++) {
            struct server_job *job =
                server_job_open((struct job_spec){servers, .memory = JOB_MEMORY << run});
            if (job->runtime != NULL) {
                struct file_spec *file_spec =
                    server_job_file_spec(job, 40, 20, servers % 2, (struct decomposition_spec){0});
                JOB_MUST(job, append_steps(job, file_spec, 1 + 4 * run, 3 + 3 * run));
                JOB_MUST(job, run == 0 ? append_steps(job, file_spec, 2, 4) : EKMAN_OK);
                CU_ASSERT(!server_job_is_root(job) ||
                          server_job_check(file_spec, "out.nc", 1, 4 + 2 * run) == 4 + 2 * run);
            }
            MUST(server_job_close(job));
        }
    }
}

static char *contents_of(const char *path, size_t *size)
{
    char *bytes = NEW(char, 1 << 20);
    FILE *file = fopen(path, "rb");
    *size = fread(bytes, 1, 1 << 20, file);
    CU_ASSERT_EQUAL(fclose(file), 0);
    return bytes;
}

static const char *spoil(struct file_spec *file_spec, int way)
{
    static const double OTHER[] = {0, 0.1, 0.3, 0.3};
    struct schema_variable *variables = file_spec->schema.variables.items;
    switch (way) {
    case 0:
        variables[JOB_LON].values = OTHER;
        return "value 2 of 'x' is 0.2 there, and 0.3 now";
    case 1:
        variables[JOB_TIME].attributes.items[0].text = "360_day";
        return "calendar of 'time' is 'noleap' there, and '360_day' now";
    case 2:
        variables[JOB_SHORTS].attributes.items[1].numbers = &OTHER[1];
        return "scale_factor of 'shorts' is 0.25 there, and 0.1 now";
    case 3:
        variables[JOB_SCALAR].name = "other";
        return "it has no variable 'other'";
    case 4:
        variables[JOB_SCALAR].type = NC_FILE_FLOAT;
        return "'scalar' has the type double there, and float now";
    case 5:
        file_spec->schema.dimensions.items[5].length = 1;
        return "the dimension 'two' is 2 long there, and 1 now";
    default:
        file_spec->schema.attributes.items[0].text = "b";
        return "ekman_fingerprint differs";
    }
}

static void a_file_that_does_not_fit_is_rejected_and_left_as_it_was(void)
{
    files_enter_folder();
    struct server_job *job = server_job_open((struct job_spec){.servers = test_runtime->size > 2});
    size_t size = 0;
    const char *before = NULL;
    for (int way = -1; way < 7 && job->runtime != NULL; way++) {
        struct file_spec *file_spec =
            server_job_file_spec(job, 4, 3, 0, (struct decomposition_spec){0});
        const struct attribute fingerprint = {"ekman_fingerprint", .text = "a"};
        MUST(LIST_ADD(test_arena, file_spec->schema.attributes, fingerprint));
        if (way < 0) {
            JOB_MUST(job, append_steps(job, file_spec, 1, 2));
            before = contents_of("out.nc", &size);
            continue;
        }
        const char *reason = spoil(file_spec, way);
        CU_ASSERT_EQUAL(append_steps(job, file_spec, 3, 3), EKMAN_ERROR_FILE);
        ASSERT_CONTAINS(ekman_runtime_message(job->runtime), "out.nc: cannot append to it");
        ASSERT_CONTAINS(ekman_runtime_message(job->runtime), reason);
        runtime_enter(job->runtime);
        size_t size_now;
        const char *now = contents_of("out.nc", &size_now);
        CU_ASSERT(size_now == size && memcmp(before, now, size) == 0);
    }
    CU_ASSERT_EQUAL(server_job_close(job), job->runtime != NULL ? EKMAN_OK : EKMAN_ERROR_FILE);
}

static void expect_attribute(const char *name, const char *expected)
{
    int file;
    char found[16] = "";
    CU_ASSERT_EQUAL(nc_open("out.nc", NC_NOWRITE, &file), NC_NOERR);
    CU_ASSERT_EQUAL(nc_get_att_text(file, NC_GLOBAL, name, found), NC_NOERR);
    CU_ASSERT_STRING_EQUAL(found, expected);
    CU_ASSERT_EQUAL(nc_close(file), NC_NOERR);
}

static void global_attributes_are_written_once_unless_the_schema_has_them(void)
{
    files_enter_folder();
    struct server_job *job = server_job_open((struct job_spec){.servers = test_runtime->size > 1});
    for (int run = 0; run < 2 && job->runtime != NULL; run++) {
        struct file_spec *file_spec =
            server_job_file_spec(job, 4, 3, 0, (struct decomposition_spec){0});
        struct attribute items[] = {{"uuid", .text = run == 0 ? "first" : "second"},
                                    {"name", .text = "stamped"}};
        const attribute_list global_attributes = {.items = items, .count = COUNT_OF(items)};
        const struct attribute name = {"name", .text = "given"};
        MUST(LIST_ADD(test_arena, file_spec->schema.attributes, name));

        struct write_client *write_client = server_job_client(job, file_spec, 1);
        JOB_MUST(job,
                 write_client_open(write_client, 0, "out.nc", true, &global_attributes, &(int){0}));
        JOB_MUST(job, write_client_finish(write_client, 0, 0));
        if (server_job_is_root(job)) {
            expect_attribute("uuid", "first");
            expect_attribute("name", "given");
        }
    }
    MUST(server_job_close(job));
}

static void the_report_gives_time_files_and_buffers(void)
{
    files_enter_folder();
    struct server_job *job = server_job_open((struct job_spec){.servers = test_runtime->size > 1});
    if (job->runtime != NULL) {
        write_series(job, server_job_file_spec(job, 10, 10, 0, (struct decomposition_spec){0}), 1,
                     1);
        CU_ASSERT_EQUAL(job->messages[0] != '\0', server_job_is_root(job));
    }
    if (job->runtime != NULL && server_job_is_root(job)) {
        size_t size;
        char line[64];
        (void)contents_of("model0-0.nc", &size);
        (void)snprintf(line, sizeof line, "history: %.3g kB in 1 file\n", (double)size / 1e3);
        ASSERT_CONTAINS(job->messages, line);
        ASSERT_CONTAINS(job->messages, "context 'main' spent ");
        ASSERT_CONTAINS(job->messages, "of 320 MB on a rank");
    }
    MUST(server_job_close(job));
}

/* The times are made up, and so long that the true ones add nothing to them. */
static void the_advice_follows_from_where_the_time_went(void)
{
    static const struct {
        double waited;
        double writing;
        double for_others;
        const char *with_servers;
        const char *without;
    } RUNS[] = {
        {1e3, 1e3, 0, "; more servers would not help\n", "; servers would not help\n"},
        {5e4, 9e4, 0, "; more servers would help\n", "; servers would help\n"},
        {5e4, 1e3, 0, "would not help, as the time went in sending", "; servers would not help\n"},
        {5e4, 1e3, 8e4, "would help, as these were busy with other", "; servers would not help\n"},
    };
    files_enter_folder();
    const int servers = test_runtime->size > 1;
    for (size_t r = 0; r < COUNT_OF(RUNS); r++) {
        struct server_job *job = server_job_open((struct job_spec){.servers = servers});
        if (job->runtime != NULL) {
            struct write_client *write_client = server_job_client(
                job, server_job_file_spec(job, 4, 3, 0, (struct decomposition_spec){0}), 1);
            write_client->seconds_waited = RUNS[r].waited;
            write_client->seconds_writing = RUNS[r].writing;
            write_client->seconds_for_others = RUNS[r].for_others;
            JOB_MUST(job, write_client_finish(write_client, 6e4, 1e5));
        }
        if (job->runtime != NULL && server_job_is_root(job)) {
            ASSERT_CONTAINS(job->messages, servers > 0 ? RUNS[r].with_servers : RUNS[r].without);
        }
        MUST(server_job_close(job));
    }
}

const struct test TESTS[] = {
    TEST(any_distribution_is_written_by_any_writers),
    TEST(a_field_larger_than_the_memory_limit_is_written_within_it),
    TEST(prepared_values_need_not_be_kept),
    TEST(a_record_that_a_variable_never_got_reads_as_fill),
    TEST(appending_continues_from_the_first_record_that_is_not_earlier),
    TEST(a_file_that_does_not_fit_is_rejected_and_left_as_it_was),
    TEST(global_attributes_are_written_once_unless_the_schema_has_them),
    TEST(the_report_gives_time_files_and_buffers),
    TEST(the_advice_follows_from_where_the_time_went),
    TEST(servers_that_outnumber_the_files_share_them),
    TEST(models_share_the_servers),
    {0},
};
