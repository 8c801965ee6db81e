/* Each usage error of a model, and each error in its XML, gets one message, on every rank. */
#include <string.h>

#include "base/text.h"
#include "support/model.h"

#define FILE_OF(fields) "<file id='out' output_freq='2h'>" fields "</file>"
#define PLAIN_XML MODEL_XML("", FILE_OF("<field field_ref='flat'/><field field_ref='deep'/>"))

struct mistake {
    const char *xml;
    const char *message;
};

static bool is_last_rank(void)
{
    return test_runtime->rank == test_runtime->size - 1;
}

static struct model *start(const char *xml)
{
    files_enter_folder();
    struct model *model = model_open(xml, test_runtime->size, (struct decomposition_spec){0});
    MODEL_MUST(model, ekman_context_start(model->context));
    return model;
}

static void expect(const struct model *model, ekman_status status, const char *part)
{
    CU_ASSERT_NOT_EQUAL(status, EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
}

static void faulty_xml_fails_the_world(void)
{
    const struct mistake mistakes[] = {
        {MODEL_XML("<feild id='a'/>", ""), "iodef.xml:3: "},
        {MODEL_XML("<feild id='a'/>", ""), "(did you mean 'field'?)"},
        {MODEL_XML("", "<file id='out' output_frq='1d'/>"), "iodef.xml:4: "},
        {MODEL_XML("", "<file id='out' output_frq='1d'/>"), "(did you mean 'output_freq'?)"},
        {MODEL_XML("<field_group src='loop.xml'/>", ""), "loop.xml:1: "},
    };
    files_enter_folder();
    files_write_text("loop.xml", "<field_group src='loop.xml'/>");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        ekman_world *world;
        MPI_Comm comm;
        files_write_text("iodef.xml", mistakes[i].xml);
        CU_ASSERT_NOT_EQUAL(ekman_world_create(MPI_COMM_WORLD, "ocean", "iodef.xml", &world, &comm),
                            EKMAN_OK);
        ASSERT_CONTAINS(ekman_world_message(world), mistakes[i].message);
        ekman_world_destroy(&world);
    }
}

static void faulty_outputs_fail_the_start(void)
{
    const struct mistake mistakes[] = {
        {MODEL_XML("", FILE_OF("<field field_ref='falt'/>")),
         "iodef.xml:4: there is no field with the id 'falt' (did you mean 'flat'?)"},
        {MODEL_XML("<field id='a'>2 * depe</field>", FILE_OF("<field field_ref='a'/>")),
         "iodef.xml:3: there is no field with the id 'depe' (did you mean 'deep'?)"},
        {MODEL_XML("<field id='a' domain_ref='mop'/>", FILE_OF("<field field_ref='a'/>")),
         "iodef.xml:3: there is no domain with the id 'mop' (did you mean 'map'?)"},
        {MODEL_XML("<field id='a' field_ref='b'/><field id='b' field_ref='a'/>",
                   FILE_OF("<field field_ref='a'/>")),
         "cycle"},
        {MODEL_XML("<field id='a'>b + 1</field><field id='b'>a - 1</field>",
                   FILE_OF("<field field_ref='a'/>")),
         "iodef.xml:3: fields depend on each other in a cycle: 'a' needs 'b' needs 'a'"},
        {MODEL_XML("<field id='a'>flat + deep</field>", FILE_OF("<field field_ref='a'/>")),
         "has other cells or levels"},
        {MODEL_XML("<field id='a'>(flat</field>", FILE_OF("<field field_ref='a'/>")),
         "iodef.xml:3: "},
        {MODEL_XML("", FILE_OF("<field field_ref='flat'/><field field_ref='flat'/>")),
         "two fields named 'flat'"},
        {MODEL_XML("", FILE_OF("<field field_ref='flat' freq_op='3h'/>")),
         "leaves periods of 2h without a value"},
        {MODEL_XML("", FILE_OF("<field field_ref='flat' indexed_output='true'/>")),
         "iodef.xml:4: "},
        {MODEL_XML("", "<file name='absent/out' output_freq='1y'><field field_ref='flat'/></file>"),
         "absent/out.nc"},
    };
    files_enter_folder();
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct model *model =
            model_open(mistakes[i].xml, test_runtime->size, (struct decomposition_spec){0});
        harness_case("mistake %zu", i);
        expect(model, ekman_context_start(model->context), mistakes[i].message);
        model_close(model);
    }
}

static void the_depth_of_derived_fields_is_limited(void)
{
    char *fields = NULL;
    char *xml = NULL;
    for (int i = 0; i < 300; i++) {
        MUST(text_append(test_arena, &fields, "<field id='f%d'>f%d + 1</field>", i, i + 1));
    }
    MUST(text_append(test_arena, &xml,
                     MODEL_XML("%s<field id='f300'/>", FILE_OF("<field field_ref='f0'/>")),
                     fields));
    files_enter_folder();
    struct model *model = model_open(xml, test_runtime->size, (struct decomposition_spec){0});
    expect(model, ekman_context_start(model->context), "more than 200 deep");
    model_close(model);
}

static void a_misspelt_send_fails_there_and_at_the_next_step(void)
{
    struct model *model = start(PLAIN_XML);
    model_run(model, 1, 1);
    if (is_last_rank()) {
        expect(model, model_send(model, "falt", 1), "(did you mean 'flat'?)");
    }
    expect(model, ekman_context_step(model->context, 2), "(did you mean 'flat'?)");
    model_run(model, 2, 2);
    model_close(model);
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 1);
}

static void an_array_of_the_wrong_size_or_shape_is_rejected(void)
{
    struct model *model = start(PLAIN_XML);
    const int64_t count = model->cells.count;
    const double *values = model_values(model, 1, MODEL_LEVELS);
    const int64_t shapes[][2] = {{count + 1, MODEL_LEVELS}, {count, 2}, {MODEL_LEVELS, count}};
    MODEL_MUST(model, ekman_context_step(model->context, 1));
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        expect(model, ekman_send(model->context, "deep", EKMAN_DOUBLE, 2, shapes[i], values),
               "field 'deep'");
    }
    expect(model, ekman_context_finish(model->context), "field 'deep'");
    model_close(model);
}

static void a_second_send_is_rejected_and_the_first_is_kept(void)
{
    struct model *model = start(PLAIN_XML);
    const int64_t count = model->cells.count;
    model_run(model, 1, 2);
    expect(model, ekman_send(model->context, "flat", EKMAN_DOUBLE, 1, &count, NEW(double, count)),
           "field 'flat' was sent twice in step 2");
    expect(model, ekman_context_finish(model->context), "sent twice");
    model_close(model);

    size_t size;
    ASSERT_SAME_BITS(*files_read_record("out.nc", "flat", 0, &size),
                     (model_value(1, 0, 0) + model_value(2, 0, 0)) / 2);
}

static void a_missing_send_invalidates_only_its_own_period(void)
{
    struct model *model = start(PLAIN_XML);
    MODEL_MUST(model, ekman_context_step(model->context, 1));
    MODEL_MUST(model, model_send(model, "deep", MODEL_LEVELS));
    MODEL_MUST(model, is_last_rank() ? EKMAN_OK : model_send(model, "flat", 1));
    expect(model, ekman_context_step(model->context, 2), "iodef.xml:4: field 'flat' was not sent");
    ASSERT_CONTAINS(ekman_context_message(model->context), "in step 1 (2000-01-01 01:00:00)");
    model_run(model, 2, 4);
    model_close(model);

    size_t size;
    const int cell = MODEL_CELLS - 1;
    ASSERT_SAME_BITS(files_read_record("out.nc", "flat", 0, &size)[cell], MODEL_FILL);
    ASSERT_SAME_BITS(files_read_record("out.nc", "flat", 1, &size)[cell],
                     (model_value(3, 0, cell) + model_value(4, 0, cell)) / 2);
    ASSERT_SAME_BITS(files_read_record("out.nc", "deep", 0, &size)[cell],
                     (model_value(1, 0, cell) + model_value(2, 0, cell)) / 2);
}

static void an_unfinished_period_is_reported(void)
{
    struct model *model = start(PLAIN_XML);
    model_run(model, 1, 3);
    model_close(model);
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 1);
    if (test_runtime->rank == 0) {
        ASSERT_CONTAINS(model->messages,
                        "from 2000-01-01 02:00:00 to 2000-01-01 04:00:00 is unfinished");
    }
}

static void calls_out_of_order_are_rejected(void)
{
    files_enter_folder();
    struct model *model = model_open(PLAIN_XML, test_runtime->size, (struct decomposition_spec){0});
    expect(model, model_send(model, "flat", 1), "context 'sea' has not started");
    expect(model, ekman_context_start(model->context), "has not started");
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 2);
    expect(model, ekman_context_step(model->context, 1), "from step 2 back to step 1");
    expect(model, ekman_context_step(model->context, INT64_MAX), "the limits are");
    expect(model, ekman_context_set_attribute(model->context, "file", "out", "name", "late"),
           "cannot change after its start");
    expect(model, ekman_context_finish(model->context), "cannot change after its start");
    expect(model, model_send(model, "flat", 1), "has finished");
    model->context = NULL;
    model_close(model);
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 1);
}

const struct test TESTS[] = {
    TEST(faulty_xml_fails_the_world),
    TEST(faulty_outputs_fail_the_start),
    TEST(the_depth_of_derived_fields_is_limited),
    TEST(a_misspelt_send_fails_there_and_at_the_next_step),
    TEST(an_array_of_the_wrong_size_or_shape_is_rejected),
    TEST(a_second_send_is_rejected_and_the_first_is_kept),
    TEST(a_missing_send_invalidates_only_its_own_period),
    TEST(an_unfinished_period_is_reported),
    TEST(calls_out_of_order_are_rejected),
    {0},
};
