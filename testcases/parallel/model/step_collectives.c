/* The collective calls of a step, counted through MPI's profiling interface; and the failures that
 * the single reduction of an ordinary step must still bring to all ranks. */
#include "support/server_job.h"
#include "support/test_input.h"

#define MEANS                                                                                      \
    "<file id='out' output_freq='4h' sync_freq='1h'>"                                              \
    "<field field_ref='flat'/><field field_ref='deep'/></file>"
#define FORCING                                                                                    \
    "<file id='in' mode='read' output_freq='4h'>"                                                  \
    "<field id='wind' name='v' field_ref='flat' operation='instant'/></file>"

static int collective_calls;

/* Defines the collective call MPI_name, which counts itself. */
#define COUNTED(name, parameters, ...)                                                             \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        collective_calls++;                                                                        \
        return PMPI_##name(__VA_ARGS__);                                                           \
    }

/* clang-format off */
COUNTED(Allreduce, (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm), from, to, count, type, op, comm)
COUNTED(Iallreduce, (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                     MPI_Comm comm, MPI_Request *request), from, to, count, type, op, comm, request)
COUNTED(Scan, (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
        from, to, count, type, op, comm)
COUNTED(Bcast, (void *bytes, int count, MPI_Datatype type, int root, MPI_Comm comm),
        bytes, count, type, root, comm)
COUNTED(Allgather, (const void *from, int count, MPI_Datatype type, void *to, int each,
                    MPI_Datatype to_type, MPI_Comm comm), from, count, type, to, each, to_type, comm)
COUNTED(Ibarrier, (MPI_Comm comm, MPI_Request *request), comm, request)
/* clang-format on */

static struct model *start(const char *xml, int servers)
{
    struct model *model = test_input_open_model(xml, servers, 0, (struct decomposition_spec){0});
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
    }
    return model;
}

/* Begins a step and sends its fields. A model of one rank has nobody to call. */
static void check_step(const struct model *model, int64_t step, int expected)
{
    collective_calls = 0;
    model_run(model, step, step);
    const int calls = collective_calls;
    if (model->context != NULL) {
        CU_ASSERT_EQUAL(calls, ekman_context_runtime(model->context)->size > 1 ? expected : 0);
    }
}

static void a_step_that_only_feeds_means_makes_one_collective_call(void)
{
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        harness_case("%d servers", servers);
        files_enter_folder();
        struct model *model = start(MODEL_XML("", MEANS), servers);
        model_run(model, 1, 1);
        for (int64_t step = 2; step <= 12; step++) {
            /* Writing takes three and one for each field, and opening the file takes another. */
            check_step(model, step, step == 5 ? 6 : step == 9 ? 5 : 1);
        }
        model_close(model);
        CU_ASSERT_EQUAL(files_count_records("out.nc"), 3);
    }
}

static void forcing_adds_none_until_it_needs_a_record(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3});
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        harness_case("%d servers", servers);
        struct model *model = start(MODEL_XML("", MEANS FORCING), servers);
        model_run(model, 1, 5);
        for (int64_t step = 6; step <= 7 && model->context != NULL; step++) {
            check_step(model, step, 1);
            test_input_check(model, "wind", 1, 1);
        }
        model_close(model);
    }
}

static void expect_failure(const struct model *model, ekman_status status, const char *part)
{
    CU_ASSERT_NOT_EQUAL(status, EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
}

static void a_usage_error_on_one_rank_fails_an_ordinary_step_on_all(void)
{
    files_enter_folder();
    struct model *model = start(MODEL_XML("", MEANS), 0);
    model_run(model, 1, 2);
    if (test_runtime->rank == test_runtime->size - 1) {
        expect_failure(model, model_send(model, "flat", 1), "sent twice");
    }
    expect_failure(model, ekman_context_step(model->context, 3), "sent twice in step 2");
    CU_ASSERT_EQUAL(ekman_context_current_step(model->context), 3);
    model_run(model, 3, 3);
    check_step(model, 4, 1);
    model_close(model);
}

static void ranks_that_disagree_on_the_step_are_told_and_may_go_on(void)
{
    const bool is_last = test_runtime->rank == test_runtime->size - 1;
    files_enter_folder();
    struct model *model = start(MODEL_XML("", MEANS), 0);
    for (int64_t step = 1; step <= 4; step++) {
        model_run(model, step, step);

        /* In odd steps the last rank stays behind, and in even ones it goes too far. */
        const int64_t wrong = step % 2 == 1 ? step : step + 2;
        if (test_runtime->size > 1) {
            expect_failure(model, ekman_context_step(model->context, is_last ? wrong : step + 1),
                           "the ranks of context 'sea' disagree");
            CU_ASSERT_EQUAL(ekman_context_current_step(model->context), step);
        }
    }
    model_close(model);

    size_t size;
    double sum = 0;
    for (int64_t step = 1; step <= 4; step++) {
        sum += model_value(step, 0, MODEL_CELLS - 1);
    }
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 1);
    ASSERT_SAME_BITS(files_read_record("out.nc", "flat", 0, &size)[MODEL_CELLS - 1], sum / 4);
}

const struct test TESTS[] = {
    TEST(a_step_that_only_feeds_means_makes_one_collective_call),
    TEST(forcing_adds_none_until_it_needs_a_record),
    TEST(a_usage_error_on_one_rank_fails_an_ordinary_step_on_all),
    TEST(ranks_that_disagree_on_the_step_are_told_and_may_go_on),
    {0},
};
