/* Each thing that can be wrong with an input reaches every rank as one message. */
#include <unistd.h>

#include "base/text.h"
#include "support/server_job.h"
#include "support/test_input.h"

struct mistake {
    const char *files;
    const char *message;
};

#define READ(name, attributes, field)                                                              \
    "<file mode='read' name='" name "' " attributes "><field id='v' domain_ref='map' " field       \
    "/></file>"

static struct model *open_with(const char *files, int servers)
{
    char *xml = NULL;
    MUST(text_append(test_arena, &xml, MODEL_XML("", "%s"), files));
    harness_case("%s", files);
    return test_input_open_model(xml, servers, 0,
                                 (struct decomposition_spec){.group = GROUP_LOWER_HALF});
}

static void check_starts(const struct mistake *mistakes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct model *model = open_with(mistakes[i].files, test_runtime->size > 1 && i % 2 == 1);
        if (model->context != NULL) {
            CU_ASSERT_NOT_EQUAL(ekman_context_start(model->context), EKMAN_OK);
            ASSERT_CONTAINS(ekman_context_message(model->context), mistakes[i].message);
        }
        model_close(model);
    }
}

static void a_file_that_does_not_fit_stops_the_start(void)
{
    static const struct mistake MISTAKES[] = {
        {READ("absent", "", ""), "absent.nc: No such file"},
        {READ("deep", "", "name='leval'"),
         "deep.nc: it has no variable 'leval' (did you mean 'level'"},
        {READ("deep", "output_freq='1h'", ""), "deep.nc: v has the dimensions (time = 2, level = "
                                               "3, lat = 5, lon = 8), but field 'v' is on "
                                               "domain 'map', which has (5, 8)"},
        {READ("deep", "", "axis_ref='depth'"),
         "deep.nc: its level has the values of axis 'depth' in reverse"},
        {READ("row", "output_freq='1h'", ""),
         "row.nc: the file's grid has points but no cell corners"},
        {READ("bare.nc", "output_freq='1h'", ""), "the file has no coordinates to remap it by"},
        {READ("plain", "", ""), "plain.nc: v has no dates along time"},
        {READ("plain", "output_freq='1h'", "fill='nearest'"), "latitudes for it in plain.nc"},
        {READ("other", "", ""),
         "other.nc: its calendar 'martian' is unknown; give the field operation=\"once\""},
        {READ("means", "", ""), "means.nc: v is over periods, but no time bounds say which"},
        {READ("normals", "cyclic='true'", ""), "those overlap; give its <file> an output_freq"},
        {READ("months", "", ""), "months.nc: time counts in 'months since 2000-1-1'"},
        {READ("back", "", ""), "back.nc: time does not increase at record 1"},
        {READ("packed", "", "operation='once' scale_factor='2'"), "than packed.nc gives it"},
    };
    static const char DAYS[] = "days since 2000-1-1";
    const double times[] = {0, 1, 0};
    files_enter_folder();
    test_input_write("deep.nc",
                     (struct test_input){.levels = 3, .records = 2, .levels_rise = true});
    test_input_write("row.nc", (struct test_input){.width = 4, .height = 1});
    test_input_write("bare.nc",
                     (struct test_input){.width = 5, .height = 8, .has_no_places = true});
    test_input_write("plain.nc", (struct test_input){.has_no_places = true});
    test_input_write("other.nc",
                     (struct test_input){.units = DAYS, .calendar = "martian", .times = times});
    test_input_write(
        "means.nc", (struct test_input){
                        .records = 2, .units = DAYS, .times = times, .cell_methods = "time: mean"});
    test_input_write("normals.nc", (struct test_input){.records = 2,
                                                       .units = DAYS,
                                                       .times = times,
                                                       .bounds = (double[]){0, 3650, 31, 3681}});
    test_input_write("months.nc",
                     (struct test_input){.units = "months since 2000-1-1", .times = times});
    test_input_write("back.nc",
                     (struct test_input){.records = 2, .units = DAYS, .times = times + 1});
    test_input_write("packed.nc", (struct test_input){.is_packed = true});
    check_starts(MISTAKES, COUNT_OF(MISTAKES));
}

static void options_that_do_not_apply_are_rejected(void)
{
    static const struct mistake MISTAKES[] = {
        {READ("in", "", "method='bilnear'"), "iodef.xml:4: "},
        {READ("in", "record_offset='1'", ""), "so record_offset does not apply"},
        {READ("in", "output_freq='1h' record_offset='-1'", ""), "cannot be negative"},
        {READ("in", "cyclic='true' split_freq='1y'", ""), "so cyclic does not apply"},
        {READ("in", "", "operation='once' time_interpolation='linear'"),
         "time_interpolation does not apply"},
        {READ("in", "", "vector='v,w'"), "it must name two fields that are read"},
        {READ("in", "", "to_directions='along_grid'"), "has to_directions, but no vector"},
        {"<file mode='read' name='in'><field field_ref='flat' vector='flat,deep'/>"
         "<field field_ref='deep'/></file>",
         "both need the same vector"},
        {READ("in", "",
              "operation='once'") "<file id='in' output_freq='1h'><field field_ref='v'/></file>",
         "'in' would be written over"},
        {"<file mode='read' name='in'><field name='v' domain_ref='map'/></file>", "has no id"},
        {"<file mode='read' name='in' output_freq='1h'><field field_ref='flat' name='v'/>"
         "<field field_ref='flat' name='v'/></file>",
         "field 'flat' gets its values from two files"},
        {"<file id='out' output_freq='1h'><field field_ref='flat' method='nearest'/></file>",
         "is not read from a file, so method does not apply"},
        {"<file id='out' output_freq='1h' cyclic='true'><field field_ref='flat'/></file>",
         "is written, so cyclic does not apply"},
    };
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){0});
    check_starts(MISTAKES, COUNT_OF(MISTAKES));
}

static void inputs_cannot_be_sent_and_other_fields_cannot_be_received(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){0});
    struct model *model = open_with(READ("in", "", "operation='once'"), 0);
    ekman_context *context = model->context;
    MUST(ekman_context_set_attribute(context, "field", "deep", "read_access", "true"));
    MODEL_MUST(model, ekman_context_start(context));
    test_input_check_rejected(model, "flat", "field 'flat' cannot be received: no enabled file");
    test_input_check_rejected(model, "deep", "the model has not sent it");

    CU_ASSERT_NOT_EQUAL(model_send(model, "v", 1), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(context), "so the model cannot send it");
    CU_ASSERT_NOT_EQUAL(ekman_context_step(context, 1), EKMAN_OK);
    CU_ASSERT_NOT_EQUAL(ekman_recv(context, "v", EKMAN_DOUBLE, 1, &(int64_t){41}, NEW(double, 41)),
                        EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(context), "an array of the shape 41");
    CU_ASSERT_NOT_EQUAL(ekman_context_step(context, 2), EKMAN_OK);
    test_input_check(model, "v", 1, 0);
    model_close(model);
}

static void output_past_the_end_of_its_input_is_reported_and_missing(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3});
    struct model *model = open_with(
        READ("in", "output_freq='1h'",
             "default_value='-999'") "<file id='out' output_freq='2h'>"
                                     "<field field_ref='v' operation='maximum' prec='8'/></file>",
        test_runtime->size > 1);
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
        MODEL_MUST(model, ekman_context_step(model->context, 3));
        CU_ASSERT_NOT_EQUAL(ekman_context_step(model->context, 4), EKMAN_OK);
        ASSERT_CONTAINS(ekman_context_message(model->context), "in.nc has 3 records of v");
        CU_ASSERT_NOT_EQUAL(ekman_context_finish(model->context), EKMAN_OK);
    }
    model_close(model);

    size_t count;
    ASSERT_SAME_BITS(files_read_record("out.nc", "v", 0, &count)[0],
                     model_value(2, 0, 0) > model_value(1, 0, 0) ? model_value(2, 0, 0)
                                                                 : model_value(1, 0, 0));
    ASSERT_SAME_BITS(files_read_record("out.nc", "v", 1, &count)[0], MODEL_FILL);
}

static void a_later_file_with_other_coordinates_is_rejected(void)
{
    files_enter_folder();
    test_input_write("in_2000010100-2000010100.nc", (struct test_input){0});
    test_input_write("in_2000010101-2000010101.nc", (struct test_input){.lon_shift = -180});
    struct model *model =
        open_with(READ("in", "output_freq='1h' split_freq='1h'", ""), test_runtime->size > 1);
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
        test_input_check(model, "v", 1, 0);
        MODEL_MUST(model, ekman_context_step(model->context, 1));
        test_input_check_rejected(model, "v",
                                  "in_2000010101-2000010101.nc: v has other coordinates");
    }
    model_close(model);
}

static void a_file_that_is_lost_during_the_run_fails_the_step(void)
{
    files_enter_folder();
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        test_input_write("in.nc", (struct test_input){.records = 3, .is_packed = true});
        struct model *model = open_with(READ("in", "output_freq='1h'", ""), servers);
        if (model->context != NULL) {
            MODEL_MUST(model, ekman_context_start(model->context));
            CU_ASSERT_TRUE(test_runtime->rank > 0 || truncate("in.nc", 100) == 0);
            MPI_Barrier(model->comm);
            CU_ASSERT_NOT_EQUAL(ekman_context_step(model->context, 2), EKMAN_OK);
            ASSERT_CONTAINS(ekman_context_message(model->context), "in.nc: cannot read v");
        }
        model_close(model);
    }
}

const struct test TESTS[] = {
    TEST(a_file_that_does_not_fit_stops_the_start),
    TEST(options_that_do_not_apply_are_rejected),
    TEST(inputs_cannot_be_sent_and_other_fields_cannot_be_received),
    TEST(output_past_the_end_of_its_input_is_reported_and_missing),
    TEST(a_later_file_with_other_coordinates_is_rejected),
    TEST(a_file_that_is_lost_during_the_run_fails_the_step),
    {0},
};
