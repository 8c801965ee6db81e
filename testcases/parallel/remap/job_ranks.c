/* A job whose ranks are given different options fails on all of them. */
#include "ekman/job.h"
#include "support/harness.h"

/* On a single rank there is nothing to differ from, so the call succeeds. */
static void assert_rejected(ekman_status status, const char *words)
{
    CU_ASSERT_EQUAL(status, test_runtime->size > 1 ? EKMAN_ERROR_ARGUMENT : EKMAN_OK);
    if (test_runtime->size > 1) {
        ASSERT_CONTAINS(ekman_runtime_message(test_runtime), words);
    }
}

static void different_values_are_rejected(void)
{
    ekman_job *job;
    MUST(ekman_job_create(test_runtime, "regrid", &job));
    assert_rejected(ekman_job_set(job, "vars", test_runtime->rank == 0 ? "tas" : "pr"),
                    "the ranks disagree about the vars");
    ekman_job_destroy(&job);
}

static void one_more_option_on_some_ranks_is_rejected(void)
{
    ekman_job *job;
    MUST(ekman_job_create(test_runtime, "regrid", &job));
    assert_rejected(test_runtime->rank == 0 ? ekman_job_set(job, "fill", "nearest")
                                            : ekman_job_run(job),
                    "the ranks disagree about the options");
    ekman_job_destroy(&job);
}

const struct test TESTS[] = {
    TEST(different_values_are_rejected),
    TEST(one_more_option_on_some_ranks_is_rejected),
    {0},
};
