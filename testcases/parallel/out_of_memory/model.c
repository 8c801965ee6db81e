/* A model or a server that runs out of memory reports it, and leaves no rank waiting. If all goes
 * well in spite of it, what is written and received is right. */
#include <stdlib.h>
#include <string.h>

#include "support/fail_malloc.h"
#include "support/model.h"

enum {
    STRIDE_PER_RANK = 14,
    STEPS = 3, /* in a run; the last is in the middle of a period */
};

/* clang-format off */
static const char WRITING[] = "<simulation>"
    MODEL_CONTEXT("sea", "<field id='square'>flat ^ 2</field>",
        "<file id='out' output_freq='2h' compression_level='1'><field field_ref='deep'/>"
        "<field field_ref='square' operation='maximum'/>"
        "<field field_ref='flat' domain_ref='coarse'/>"
        "<field field_ref='flat' name='u' domain_ref='coarse' vector='flat,square'/></file>"
        "<file id='other' output_freq='1h'><field field_ref='deep'/></file>")
    "<context id='sea'><domain_definition>"
    "<domain id='coarse' type='rectilinear' ni_glo='3' nj_glo='2'>"
    "<generate_rectilinear_domain/><interpolate_domain order='1'/></domain>"
    "</domain_definition></context></simulation>";

static const char RECORDING[] =
    MODEL_XML("", "<file id='in' output_freq='1h' compression_level='1'>"
                  "<field field_ref='flat'/></file>");

static const char READING[] =
    MODEL_XML("", "<file id='in' mode='read' output_freq='1h'><field id='got' name='flat' "
                  "domain_ref='map' operation='average' fill='nearest'/></file>");

static const char COUPLING[] = "<simulation>"
    MODEL_CONTEXT("sea", "<field id='got'/>", "")
    MODEL_CONTEXT("air", "<field id='got'/>", "")
    "<coupling_definition period='1h' lag='1h'>"
    "<coupling from='sea:flat' to='air:got' method='bilinear' fill='nearest'/>"
    "<coupling from='air:flat' to='sea:got' budget='correct'/>"
    "</coupling_definition></simulation>";
/* clang-format on */

struct job {
    const char *xml;
    const char *model; /* of this rank, and its context; null on a server */
    bool restarts;

    ekman_world *world;
    ekman_context *context;
    int64_t first; /* of this rank's cells */
    int64_t count;
    struct fault fault; /* the first */
};

static ekman_status note(struct job *job, ekman_status status, bool in_world)
{
    if (status != EKMAN_OK) {
        fault_record(&job->fault, status, "%s",
                     in_world ? ekman_world_message(job->world)
                              : ekman_context_message(job->context));
    }
    return status;
}

/* The failures of local calls are left for the next collective one to share. */
static ekman_status describe(struct job *job, MPI_Comm comm)
{
    static const double LON[MODEL_WIDTH] = {0, 45, 90, 135, 180, 225, 270, 315};
    static const double LAT[MODEL_HEIGHT] = {-72, -36, 0, 36, 72};
    int rank;
    int size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    job->first = MODEL_CELLS * rank / size;
    job->count = MODEL_CELLS * (rank + 1) / size - job->first;

    ekman_distribution *cells;
    ekman_grid *grid;
    TRY(ekman_distribution_create_block(ekman_context_runtime(job->context), MODEL_CELLS,
                                        job->first, job->count, NULL, &cells));
    TRY(ekman_grid_create_rectilinear(cells, MODEL_WIDTH, MODEL_HEIGHT, LON, LAT, NULL, NULL,
                                      &grid));
    (void)ekman_context_set_domain(job->context, "map", grid);
    (void)ekman_context_set_attribute(job->context, "field", "deep", "unit", "K");
    (void)(job->restarts ? ekman_context_set_restart(job->context, job->model) : EKMAN_OK);
    return ekman_context_start(job->context);
}

static void send_fields(struct job *job, int64_t step)
{
    double values[MODEL_CELLS * MODEL_LEVELS];
    for (int64_t k = 0; k < job->count * MODEL_LEVELS; k++) {
        values[k] = model_value(step, (int)(k / job->count), job->first + k % job->count);
    }
    const int64_t shape[] = {job->count, MODEL_LEVELS};
    note(job, ekman_send(job->context, "flat", EKMAN_DOUBLE, 1, shape, values), false);
    if (job->xml == WRITING) {
        note(job, ekman_send(job->context, "deep", EKMAN_DOUBLE, 2, shape, values), false);
    }
}

/* The cells are the same at both ends, so remapping changes nothing. */
static void receive_field(struct job *job, int64_t step)
{
    double values[MODEL_CELLS];
    const ekman_status status =
        note(job, ekman_recv(job->context, "got", EKMAN_DOUBLE, 1, &job->count, values), false);
    for (int64_t k = 0; k < job->count && status == EKMAN_OK; k++) {
        ASSERT_NEAR(values[k], model_value(step - (job->xml == COUPLING), 0, job->first + k), 1e-9);
    }
}

static ekman_status simulate(struct job *job, MPI_Comm comm)
{
    TRY(describe(job, comm));
    if (job->xml == COUPLING) {
        TRY(note(job, ekman_world_connect(job->world), true));
        send_fields(job, job->restarts ? STEPS : 0);
    }
    const int64_t first = job->restarts ? STEPS + 1 : 1;
    for (int64_t step = first; step < first + STEPS; step++) {
        TRY(ekman_context_step(job->context, step));
        if (job->xml == READING || job->xml == COUPLING) {
            receive_field(job, step);
        }
        send_fields(job, step);
    }
    return job->restarts ? EKMAN_OK : ekman_context_save(job->context, job->model);
}

static void take_part(struct job *job, MPI_Comm comm)
{
    (void)ekman_world_set_listener(job->world, NULL, NULL);
    if (job->model == NULL) {
        note(job, ekman_world_serve(job->world), true);
        return;
    }
    if (note(job, ekman_context_create(job->world, job->model, comm, &job->context), true) ==
        EKMAN_OK) {
        note(job, simulate(job, comm), false);
        note(job, ekman_context_finish(job->context), false);
    }
    note(job, ekman_world_finish(job->world), true);
}

static ekman_status run(void *subject, char message[FAULT_MESSAGE_SIZE])
{
    struct job *job = subject;
    MPI_Comm comm;
    job->fault = (struct fault){0};
    const ekman_status status =
        ekman_world_create(MPI_COMM_WORLD, job->model, "iodef.xml", &job->world, &comm);
    if (note(job, status, true) == EKMAN_OK) {
        take_part(job, comm);
    }
    ekman_world_destroy(&job->world);
    memcpy(message, job->fault.message, FAULT_MESSAGE_SIZE);
    return job->fault.status;
}

/* Whatever happened, the record from before the restart is still there. */
static void check_output(void *subject, bool succeeded)
{
    (void)subject;
    for (int record = 0; record < 1 + succeeded && test_runtime->rank == 0; record++) {
        size_t count;
        const double *deep = files_read_record("out.nc", "deep", record, &count);
        for (int k = 0; k < MODEL_CELLS * MODEL_LEVELS; k++) {
            const double sum = model_value(2 * record + 1, k / MODEL_CELLS, k % MODEL_CELLS) +
                               model_value(2 * record + 2, k / MODEL_CELLS, k % MODEL_CELLS);
            ASSERT_NEAR(deep[k], sum / 2, 1e-12);
        }
    }
}

/* The last rank runs `last`: the same model, another, or a server. */
static void sweep(const char *xml, const char *last)
{
    const int size = test_runtime->size;
    struct job job = {.xml = RECORDING, .model = test_runtime->rank == size - 1 ? last : "sea"};
    if (size == 1 && (last == NULL || xml == COUPLING)) {
        return;
    }
    files_enter_folder();
    CU_ASSERT_EQUAL(setenv("EKMAN_TIME_LIMIT", "20", 0), 0);
    if (xml == READING) {
        files_write_text("iodef.xml", job.xml);
        CU_ASSERT_EQUAL(run(&job, (char[FAULT_MESSAGE_SIZE]){0}), EKMAN_OK);
    }

    job.xml = xml;
    files_write_text("iodef.xml", xml);
    struct fail_malloc_spec spec = {
        .rank = fail_malloc_rank(), .stride = STRIDE_PER_RANK * size, .run = run, .subject = &job};
    fail_malloc_sweep(spec);
    if (xml != READING) {
        job.restarts = spec.continues = true;
        spec.check = xml == WRITING ? check_output : NULL;
        fail_malloc_sweep(spec);
    }
}

static void writing_fails_cleanly(void)
{
    sweep(WRITING, "sea");
}

static void writing_through_a_server_fails_cleanly(void)
{
    sweep(WRITING, NULL);
}

static void reading_fails_cleanly(void)
{
    sweep(READING, "sea");
}

static void reading_through_a_server_fails_cleanly(void)
{
    sweep(READING, NULL);
}

static void coupling_fails_cleanly(void)
{
    sweep(COUPLING, "air");
}

const struct test TESTS[] = {
    TEST(writing_fails_cleanly),  TEST(writing_through_a_server_fails_cleanly),
    TEST(reading_fails_cleanly),  TEST(reading_through_a_server_fails_cleanly),
    TEST(coupling_fails_cleanly), {0},
};
