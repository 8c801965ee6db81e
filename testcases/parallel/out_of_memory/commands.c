/* A job on files that runs out of memory says so on every rank, and leaves no file behind. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "support/fail_malloc.h"
#include "support/model.h"

enum {
    STRIDE_PER_RANK = 9,
    INPUT_COUNT = 3, /* iodef.xml, in.nc and map.nc */
};

struct command_line {
    const char *command;
    const char *options[8][2];
};

static ekman_status run_job(ekman_job **job, const struct command_line *command_line)
{
    TRY(ekman_job_create(test_runtime, command_line->command, job));
    for (size_t i = 0; i < COUNT_OF(command_line->options) && command_line->options[i][0] != NULL;
         i++) {
        TRY(ekman_job_set(*job, command_line->options[i][0], command_line->options[i][1]));
    }
    return ekman_job_run(*job);
}

static ekman_status run(void *command_line, char message[FAULT_MESSAGE_SIZE])
{
    ekman_job *job;
    const ekman_status status = run_job(&job, command_line);
    (void)snprintf(message, FAULT_MESSAGE_SIZE, "%s", ekman_runtime_message(test_runtime));
    ekman_job_destroy(&job);
    CU_ASSERT(status == EKMAN_OK || status == EKMAN_ERROR_MEMORY);
    return status;
}

static void check_folder(void *command_line, bool succeeded)
{
    if (test_runtime->rank == 0) {
        const bool writes =
            strcmp(((const struct command_line *)command_line)->command, "check") != 0;
        CU_ASSERT_EQUAL(remove("out") == 0, succeeded && writes);
        glob_t found;
        CU_ASSERT(glob("*", GLOB_PERIOD, NULL, &found) == 0 && found.gl_pathc == 2 + INPUT_COUNT);
        globfree(&found);
    }
}

static void sweep(struct command_line command_line)
{
    files_enter_folder();
    struct model *model =
        model_open(MODEL_XML("", "<file id='in' output_freq='1h' compression_level='1'>"
                                 "<field field_ref='flat'/><field field_ref='deep'/>"
                                 "<field field_ref='flat' name='gappy'>this > 70 ? this : "
                                 "$missing_value</field></file>"),
                   1, (struct decomposition_spec){0});
    MUST(model->context != NULL ? ekman_context_start(model->context) : EKMAN_OK);
    model_run(model, 1, 2);
    model_close(model);
    struct command_line weights = {"weights",
                                   {{"from", "in.nc"}, {"to", "c2"}, {"output", "map.nc"}}};
    MUST(run(&weights, (char[FAULT_MESSAGE_SIZE]){0}));

    fail_malloc_sweep((struct fail_malloc_spec){fail_malloc_rank(),
                                                STRIDE_PER_RANK * test_runtime->size, run,
                                                check_folder, &command_line, false});
}

static void regridding_fails_cleanly(void)
{
    sweep((struct command_line){"regrid",
                                {{"input", "in.nc"},
                                 {"to", "tripolar8x6"},
                                 {"method", "bilinear"},
                                 {"fill", "nearest"},
                                 {"vector", "flat,gappy"},
                                 {"write-coverage"},
                                 {"output", "out"}}});
}

static void regridding_by_saved_weights_fails_cleanly(void)
{
    sweep((struct command_line){
        "regrid", {{"input", "in.nc"}, {"to", "c2"}, {"weights", "map.nc"}, {"output", "out"}}});
}

static void making_weights_between_meshes_fails_cleanly(void)
{
    sweep((struct command_line){"weights", {{"from", "c2"}, {"to", "ico1"}, {"output", "out"}}});
}

static void checking_fails_cleanly(void)
{
    sweep((struct command_line){"check", {{"input", "map.nc"}}});
    sweep((struct command_line){"check", {{"input", "iodef.xml"}}});
}

const struct test TESTS[] = {
    TEST(regridding_fails_cleanly),
    TEST(regridding_by_saved_weights_fails_cleanly),
    TEST(making_weights_between_meshes_fails_cleanly),
    TEST(checking_fails_cleanly),
    {0},
};
