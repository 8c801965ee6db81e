/* What goes wrong between models and their writers gets a message, and synced records survive. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "support/fake_clock.h"
#include "support/server_job.h"

static const double SHORT_LIMIT = 0.3;

/* A model with one open file. */
struct run_state {
    struct file_spec *file_spec;
    struct write_client *write_client;
    int file;
};

static struct run_state begin_run(const struct server_job *job, int width, int deflate)
{
    struct run_state run = {
        .file_spec = server_job_file_spec(job, width, 20, deflate, (struct decomposition_spec){0})};
    run.write_client = server_job_client(job, run.file_spec, 1);
    JOB_MUST(job, write_client_open(run.write_client, 0, "out.nc", false, NULL, &run.file));
    return run;
}

static void write_step(const struct server_job *job, const struct run_state *run, int step)
{
    JOB_MUST(job,
             server_job_write(run->write_client, run->file_spec, run->file, step - 1, step, -1));
}

static void expect_failure(const struct server_job *job, ekman_status status, ekman_status expected,
                           const char *part)
{
    CU_ASSERT_EQUAL(status, expected);
    ASSERT_CONTAINS(ekman_runtime_message(job->runtime), part);
    runtime_enter(job->runtime);
}

/* Closes the job. At least one server must fail with `part` in its message, and no model. */
static void expect_a_server_to_fail(struct server_job *job, int servers, const char *part)
{
    const bool serves = job->runtime == NULL;
    const bool failed = server_job_close(job) != EKMAN_OK;
    int count = serves && failed && strstr(job->messages, part) != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(count > 0, servers > 0);
    CU_ASSERT(serves || !failed);
}

static void a_path_that_cannot_be_written_is_named_once_and_others_go_on(void)
{
    static const char *const PATHS[] = {"no/such/folder.nc", ".", "out.nc"};
    static const char *const REASONS[] = {"no/such/folder.nc: cannot write it: No such file",
                                          ".: cannot write it: it is not a regular file",
                                          "out.nc: cannot write it: another file definition"};
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){.servers = servers});
        if (job->runtime != NULL) {
            const struct run_state run = begin_run(job, 40, 0);
            for (int step = 1; step <= 3; step++) {
                struct run_state bad = run;
                JOB_MUST(job, write_client_open(run.write_client, 0, PATHS[step - 1], false, NULL,
                                                &bad.file));
                write_step(job, &bad, 1);
                write_step(job, &run, step);
                expect_failure(job, write_client_sync(run.write_client, true), EKMAN_ERROR_FILE,
                               REASONS[step - 1]);
                write_step(job, &bad, 2);
                JOB_MUST(job, write_client_sync(run.write_client, true));
            }
            JOB_MUST(job, write_client_finish(run.write_client, 0, 0));
            CU_ASSERT(!server_job_is_root(job) ||
                      server_job_check(run.file_spec, "out.nc", 1, 3) == 3);
        }
        expect_a_server_to_fail(job, servers, REASONS[0]);
    }
}

static void a_shared_file_that_cannot_be_made_is_named_once(void)
{
    files_enter_folder();
    const int servers = MIN(test_runtime->size - 1, 3);
    struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
    if (job->runtime != NULL) {
        struct run_state run = begin_run(job, 40, 0);
        JOB_MUST(job,
                 write_client_open(run.write_client, 0, "no/folder.nc", false, NULL, &run.file));
        write_step(job, &run, 1);
        expect_failure(job, write_client_sync(run.write_client, true), EKMAN_ERROR_FILE,
                       "no/folder.nc");
        JOB_MUST(job, write_client_finish(run.write_client, 0, 0));
    }
    expect_a_server_to_fail(job, servers, "no/folder.nc");
}

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    CU_ASSERT_EQUAL(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    CU_ASSERT_EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void fill_disk(const struct server_job *job, int deflate)
{
    const struct run_state run = begin_run(job, 60, deflate);
    ekman_status status = EKMAN_OK;
    int synced = 0;
    for (int step = 1; step < 100 && status == EKMAN_OK; step++) {
        write_step(job, &run, step);
        JOB_MUST(job,
                 step % 2 == 0 ? write_client_sync_file(run.write_client, run.file) : EKMAN_OK);
        status = write_client_sync(run.write_client, true);
        synced = status == EKMAN_OK && step % 2 == 0 ? step : synced;
    }
    ASSERT_CONTAINS(ekman_runtime_message(job->runtime), "File too large");
    expect_failure(job, status, EKMAN_ERROR_FILE, "out.nc: cannot write");
    JOB_MUST(job, write_client_finish(run.write_client, 0, 0));
    CU_ASSERT(synced >= 2);
    CU_ASSERT(!server_job_is_root(job) ||
              server_job_check(run.file_spec, "out.nc", 1, synced) >= synced);
}

static void synced_records_survive_a_full_disk(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        for (int deflate = 0; deflate <= 1; deflate++) {
            struct server_job *job =
                server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
            limit_file_size(1300000);
            if (job->runtime != NULL) {
                fill_disk(job, deflate);
            }
            expect_a_server_to_fail(job, servers, "out.nc: cannot write");
            limit_file_size(RLIM_INFINITY);
        }
    }
}

static void a_disk_too_full_for_a_header_keeps_the_older_file(void)
{
    files_enter_folder();
    struct server_job *job = server_job_open((struct job_spec){0});
    struct run_state run = begin_run(job, 10, 0);
    write_step(job, &run, 1);
    JOB_MUST(job, write_client_finish(run.write_client, 0, 0));

    limit_file_size(4000);
    run = begin_run(job, 10, 0);
    expect_failure(job, write_client_finish(run.write_client, 0, 0), EKMAN_ERROR_FILE,
                   "out.nc: cannot write it: File too large");
    limit_file_size(RLIM_INFINITY);
    CU_ASSERT(!server_job_is_root(job) || server_job_check(run.file_spec, "out.nc", 1, 1) == 1);
    MUST(server_job_close(job));
}

static void copy_file(const char *from, const char *to)
{
    FILE *in = fopen(from, "rb");
    FILE *out = fopen(to, "wb");
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, in)) > 0;) {
        CU_ASSERT_EQUAL(fwrite(block, 1, size, out), size);
    }
    CU_ASSERT(fclose(in) == 0 && fclose(out) == 0);
}

static void between_syncs_the_disk_holds_the_last_one(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            const struct run_state run = begin_run(job, 40, 1);
            for (int step = 1; step <= 8; step++) {
                write_step(job, &run, step);
                JOB_MUST(job,
                         step == 3 ? write_client_sync_file(run.write_client, run.file) : EKMAN_OK);
            }
            JOB_MUST(job, write_client_sync(run.write_client, true));
            if (server_job_is_root(job)) {
                copy_file("out.nc", "killed.nc");
                CU_ASSERT(server_job_check(run.file_spec, "killed.nc", 1, 3) >= 3);
            }
            JOB_MUST(job, write_client_finish(run.write_client, 0, 0));
        }
        MUST(server_job_close(job));
    }
}

static void a_value_that_does_not_fit_is_named_and_stored_as_fill(void)
{
    static const double OVERFLOWS[] = {[JOB_FLOATS] = -1e39, [JOB_SHORTS] = 8291.875};
    files_enter_folder();
    struct server_job *job = server_job_open((struct job_spec){.servers = test_runtime->size > 2});
    for (int v = JOB_FLOATS; v <= JOB_SHORTS && job->runtime != NULL; v++) {
        const struct run_state run = begin_run(job, 10, 0);
        const struct array_view view = server_job_values(run.file_spec, v, 1);
        double *values = (double *)view.values;
        values[0] = server_job_is_root(job) ? OVERFLOWS[v] : values[0];
        values[1] = 8291.75;
        JOB_MUST(job, write_client_write(run.write_client, run.file, v, 0, &view));
        expect_failure(job, write_client_sync(run.write_client, false), EKMAN_ERROR_INPUT,
                       v == JOB_FLOATS ? "out.nc: the value -1e+39 of 'floats' does not fit"
                                       : "out.nc: the value 8291.875 of 'shorts' does not fit");
        JOB_MUST(job, write_client_finish(run.write_client, 0, 0));

        size_t count;
        const double *found =
            files_read_record("out.nc", run.file_spec->schema.variables.items[v].name, 0, &count);
        ASSERT_SAME_BITS(found[0], JOB_FILL);
        ASSERT_SAME_BITS(found[1], v == JOB_FLOATS ? 8291.75 : 32767);
    }
    MUST(server_job_close(job));
}

static void a_model_that_ends_early_leaves_what_it_wrote(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        struct run_state run = {0};
        const bool is_root = server_job_is_root(job);
        if (job->runtime != NULL) {
            run = begin_run(job, 40, 0);
            write_step(job, &run, 1);
            JOB_MUST(job, write_client_sync(run.write_client, false));
            cluster_destroy(job->cluster);
            job->cluster = NULL;
        }
        expect_a_server_to_fail(job, servers, "ended without finishing context 'main'");
        CU_ASSERT(!is_root || server_job_check(run.file_spec, "out.nc", 1, 1) == 1);
    }
}

static void a_rank_that_ends_early_is_named_without_a_wait(void)
{
    files_enter_folder();
    const int servers = test_runtime->size > 2;
    struct server_job *job = server_job_open((struct job_spec){servers, .time_limit = 1000});
    if (job->runtime != NULL) {
        const struct run_state run = begin_run(job, 10, 0);
        if (job->runtime->rank != 1) {
            write_step(job, &run, 1);
            runtime_set_task(job->runtime, "step 1");
        }
        if (job->runtime->rank != 1 && job->runtime->size > 1) {
            expect_failure(job, write_client_sync(run.write_client, false), EKMAN_ERROR_TIMEOUT,
                           "rank 1 of model 'ocean' ended");
            CU_ASSERT_EQUAL(write_client_finish(run.write_client, 0, 0), EKMAN_ERROR_TIMEOUT);
        }
        cluster_destroy(job->cluster);
        job->cluster = NULL;
    }
    expect_a_server_to_fail(job, servers, "ended without finishing");
}

static void ranks_with_different_files_are_rejected(void)
{
    struct server_job *job = server_job_open((struct job_spec){0});
    struct file_spec *file_spec =
        server_job_file_spec(job, 4, 3, 0, (struct decomposition_spec){0});
    file_spec->schema.variables.items[JOB_SCALAR].name = test_runtime->rank == 1 ? "a" : "b";
    struct write_client *write_client;
    const ekman_status status = write_client_create(
        job->cluster, job->runtime, job->runtime->handles, "main",
        &(struct write_client_series){&file_spec->schema, .volume = 1}, 1, &write_client);
    if (test_runtime->size > 1) {
        expect_failure(job, status, EKMAN_ERROR_ARGUMENT, "the ranks disagree about the files");
    } else {
        CU_ASSERT_EQUAL(status, EKMAN_OK);
    }
    MUST(server_job_close(job));
}

static void ranks_that_send_different_records_are_rejected(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0 && servers + 1 < test_runtime->size;
         servers = server_job_next_servers(servers)) {
        struct server_job *job = server_job_open((struct job_spec){servers, .memory = JOB_MEMORY});
        if (job->runtime != NULL) {
            const struct run_state run = begin_run(job, 40, 0);
            write_step(job, &run, 1);
            write_step(job, &run, job->runtime->rank == 1 ? 3 : 2);
            expect_failure(job, write_client_sync(run.write_client, true), EKMAN_ERROR_ARGUMENT,
                           "rank 1 of model 'ocean' is out of step");
            CU_ASSERT_NOT_EQUAL(write_client_finish(run.write_client, 0, 0), EKMAN_OK);
            CU_ASSERT(!server_job_is_root(job) ||
                      server_job_check(run.file_spec, "out.nc", 1, 1) >= 1);
        }
        expect_a_server_to_fail(job, servers, "is out of step");
    }
}

/* The last rank does not join until the others have timed out. */
static void an_agreement_names_the_rank_that_does_not_come(void)
{
    const bool late = test_runtime->rank == test_runtime->size - 1;
    char whom[64];
    (void)snprintf(whom, sizeof whom, "for its rank %d, at step 7", test_runtime->size - 1);
    test_runtime->time_limit = SHORT_LIMIT;
    runtime_set_task(test_runtime, "step %d", 7);
    fake_clock_start();
    if (!late) {
        CU_ASSERT_EQUAL(runtime_agree(test_runtime), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_runtime_message(test_runtime), whom);
    }
    fake_clock_stop();

    fake_clock_start();
    runtime_enter(test_runtime);
    CU_ASSERT_EQUAL(runtime_agree(test_runtime),
                    test_runtime->size > 1 ? EKMAN_ERROR_TIMEOUT : EKMAN_OK);
    fake_clock_stop();
}

static bool report_progress(void *nothing)
{
    (void)nothing;
    fake_clock_sleep(1e-3);
    return true;
}

static void an_agreement_does_not_time_out_while_records_are_written(void)
{
    test_runtime->time_limit = SHORT_LIMIT;
    test_runtime->hook = (struct progress_hook){report_progress, NULL};
    fake_clock_start();
    fake_clock_sleep(test_runtime->rank == 1 ? 1.5 * SHORT_LIMIT : 0);
    CU_ASSERT_EQUAL(runtime_agree(test_runtime), EKMAN_OK);
    fake_clock_stop();
}

static void a_server_that_does_not_serve_is_named(void)
{
    const int servers = test_runtime->size > 1;
    struct server_job *job = server_job_open((struct job_spec){.servers = servers});
    fake_clock_start();
    if (job->runtime != NULL && servers > 0) {
        struct file_spec *file_spec =
            server_job_file_spec(job, 4, 3, 0, (struct decomposition_spec){0});
        const struct write_client_series series = {&file_spec->schema, .volume = 1};
        struct write_client *write_client;
        job->cluster->channel->time_limit = SHORT_LIMIT;
        ekman_status status = write_client_create(job->cluster, job->runtime, job->runtime->handles,
                                                  "main", &series, 1, &write_client);
        expect_failure(job, runtime_leave(job->runtime, status, NULL), EKMAN_ERROR_TIMEOUT,
                       "rank 0 of model 'ocean' waited 0.3 s for server 0 to assign the files");
    }
    fake_clock_stop();
    CU_ASSERT_PTR_NULL(job->cluster->tasks);
    cluster_destroy(job->cluster);
}

static void a_server_names_the_rank_whose_part_is_missing(void)
{
    files_enter_folder();
    const int servers = test_runtime->size > 2;
    struct server_job *job = server_job_open((struct job_spec){.servers = servers});
    fake_clock_start();
    if (job->runtime == NULL) {
        MUST(cluster_set_time_limit(job->cluster, 3 * SHORT_LIMIT));
        CU_ASSERT_EQUAL(cluster_serve(job->cluster), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_runtime_message(job->cluster->runtime),
                        "server 0 waited 0.9 s for rank 1 of model 'ocean' to send its part of "
                        "'floats' for out.nc");
    } else if (servers > 0) {
        const struct run_state run = begin_run(job, 10, 0);
        if (job->runtime->rank != 1) {
            write_step(job, &run, 1);
        }
    }
    fake_clock_stop();
    cluster_destroy(job->cluster);
}

const struct test TESTS[] = {
    TEST(a_path_that_cannot_be_written_is_named_once_and_others_go_on),
    TEST(a_shared_file_that_cannot_be_made_is_named_once),
    TEST(synced_records_survive_a_full_disk),
    TEST(a_disk_too_full_for_a_header_keeps_the_older_file),
    TEST(between_syncs_the_disk_holds_the_last_one),
    TEST(a_value_that_does_not_fit_is_named_and_stored_as_fill),
    TEST(a_model_that_ends_early_leaves_what_it_wrote),
    TEST(a_rank_that_ends_early_is_named_without_a_wait),
    TEST(ranks_with_different_files_are_rejected),
    TEST(ranks_that_send_different_records_are_rejected),
    TEST(an_agreement_names_the_rank_that_does_not_come),
    TEST(an_agreement_does_not_time_out_while_records_are_written),
    TEST(a_server_that_does_not_serve_is_named),
    TEST(a_server_names_the_rank_whose_part_is_missing),
    {0},
};
