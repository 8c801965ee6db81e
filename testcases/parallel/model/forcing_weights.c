/* Forcing through saved weights: that they are written, really used, and rejected when stale. */
#include <netcdf.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/files.h"
#include "support/test_input.h"

#define NAMED "weight_filename='w.nc' "

static const struct test_input FINE = {.width = 11, .height = 6, .has_gaps = true};

static struct model *open_reading(const char *attributes)
{
    char *xml = NULL;
    MUST(text_append(test_arena, &xml,
                     MODEL_XML("", "<file name='in' mode='read'><field id='v' domain_ref='map' "
                                   "operation='once' %s/></file>"),
                     attributes));
    harness_case("%s", attributes);
    return test_input_open_model(xml, 0, 0, (struct decomposition_spec){.scattered = true});
}

/* The whole field that a model receives, on every rank. */
static double *receive(const char *attributes)
{
    struct model *model = open_reading(attributes);
    MODEL_MUST(model, ekman_context_start(model->context));
    const double *own = test_input_receive(model, "v", 1);
    double *whole = NEW(double, MODEL_CELLS);
    for (int k = 0; k < model->cells.count; k++) {
        whole[model->cells.indices[k]] = own[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, whole, MODEL_CELLS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    model_close(model);
    return whole;
}

static void assert_same(const double *actual, const double *expected)
{
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        ASSERT_SAME_BITS(actual[cell], expected[cell]);
    }
}

static void assert_rejected(const char *attributes, const char *words)
{
    struct model *model = open_reading(attributes);
    CU_ASSERT_NOT_EQUAL(ekman_context_start(model->context), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), words);
    model_close(model);
}

/* Makes every link of the saved weights come from the first source cell. */
static void redirect_links(void)
{
    if (test_runtime->rank == 0) {
        int file;
        files_must(nc_open("w.nc", NC_WRITE, &file), "w.nc");
        const struct variable_shape shape = files_shape_of(file, "col");
        int *sources = NEW(int, shape.size);
        for (size_t link = 0; link < shape.size; link++) {
            sources[link] = 1;
        }
        files_must(nc_put_var_int(file, shape.variable, sources), "col");
        files_must(nc_close(file), "w.nc");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void saved_weights_give_the_same_bits_and_are_what_is_applied(void)
{
    files_enter_folder();
    test_input_write("in.nc", FINE);
    const double *computed = receive("method='nearest' fill='nearest'");
    assert_same(receive(NAMED "method='nearest' fill='nearest' write_weight='true'"), computed);
    assert_same(receive(NAMED "mode='read' fill='nearest'"), computed);

    redirect_links();
    const double *results[] = {receive(NAMED "mode='read'"),
                               receive(NAMED "mode='read_or_compute' method='nearest'")};
    for (int k = 0; k < 2 * MODEL_CELLS; k++) {
        ASSERT_SAME_BITS(results[k / MODEL_CELLS][k % MODEL_CELLS], model_value(0, 0, 0));
    }
}

static void saved_weights_are_limited_unless_that_is_turned_off(void)
{
    const struct test_input coarse = {.width = 4, .height = 3};
    double highest = 0;
    for (int cell = 0; cell < coarse.width * coarse.height; cell++) {
        highest = MAX(highest, model_value(0, 0, cell));
    }
    files_enter_folder();
    test_input_write("in.nc", coarse);
    const double *limited = receive(NAMED "method='conservative2' write_weight='true'");
    const double *linear = receive(NAMED "mode='read' limit='false'");
    assert_same(receive(NAMED "mode='read'"), limited);

    int overshoots = 0;
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        CU_ASSERT(limited[cell] >= 0 && limited[cell] <= highest);
        overshoots += linear[cell] < 0 || linear[cell] > highest;
    }
    CU_ASSERT(overshoots > 0);
}

static void the_default_name_is_found_again(void)
{
    files_enter_folder();
    test_input_write("in.nc", FINE);
    assert_rejected("mode='read'", "ekman_weights_conservative_");
    const double *computed = receive("mode='read_or_compute' write_weight='true'");
    assert_same(receive("mode='read'"), computed);
}

static void stale_weights_are_rejected_or_computed_again(void)
{
    static const char RENEW[] = NAMED "mode='read_or_compute' write_weight='true'";
    files_enter_folder();
    test_input_write("in.nc", FINE);
    receive(RENEW);
    assert_rejected(NAMED "mode='read' method='bilinear'", "the method conservative, not bilinear");

    struct test_input shifted = FINE;
    shifted.lon_shift = 7;
    test_input_write("in.nc", shifted);
    assert_rejected(NAMED "mode='read'", "in.nc: the weights in w.nc were made for other cells");
    const double *computed = receive("");
    assert_same(receive(RENEW), computed);
    assert_same(receive(NAMED "mode='read'"), computed);
}

static void weights_of_the_command_are_read(void)
{
    static const char *const OPTIONS[][2] = {
        {"from", "in.nc"}, {"to", "own.nc"}, {"method", "bicubic"}, {"output", "w.nc"}};
    files_enter_folder();
    test_input_write("own.nc", (struct test_input){0});
    test_input_write("in.nc", FINE);
    ekman_job *job;
    MUST(ekman_job_create(test_runtime, "weights", &job));
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        MUST(ekman_job_set(job, OPTIONS[i][0], OPTIONS[i][1]));
    }
    MUST(ekman_job_run(job));
    ekman_job_destroy(&job);
    assert_same(receive(NAMED "mode='read'"), receive("method='bicubic'"));
}

static void a_runoff_map_adds_its_sources(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.width = 11, .height = 6});
    files_write_runoff_map("w.nc", 3);
    const double *sources = files_read_variable("in.nc", "v", 11 * 6);
    const double sum = sources[0] + sources[1] + sources[2];
    ASSERT_SAME_BITS(receive(NAMED "mode='read'")[0], sum);
}

static void weights_are_never_written_over_an_input(void)
{
    files_enter_folder();
    test_input_write("in.nc", FINE);
    const double *before = receive("");
    assert_rejected("write_weight='true' weight_filename='in.nc'", "is not a weight file");
    assert_same(receive(""), before);
}

static void options_that_could_not_be_used_are_rejected(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.has_no_places = true});
    assert_rejected(NAMED, "would not be used");
    assert_rejected("method='copy' write_weight='true'", "needs another method than copy");
    assert_rejected(NAMED "mode='read'", "no longitudes and latitudes for it in in.nc");
}

const struct test TESTS[] = {
    TEST(saved_weights_give_the_same_bits_and_are_what_is_applied),
    TEST(saved_weights_are_limited_unless_that_is_turned_off),
    TEST(the_default_name_is_found_again),
    TEST(stale_weights_are_rejected_or_computed_again),
    TEST(weights_of_the_command_are_read),
    TEST(a_runoff_map_adds_its_sources),
    TEST(weights_are_never_written_over_an_input),
    TEST(options_that_could_not_be_used_are_rejected),
    {0},
};
