/* Runs that stop and go on, beside one that does not. */
#include <stdio.h>
#include <unistd.h>

#include "support/model.h"

enum {
    STEPS = 24,
    RECORDS = 3,
    STORED_STEP = 11, /* at which the stored restart was saved */
};

/* The released restart was saved from this XML, so none of it may change. */
static const char XML[] = MODEL_XML_WITH(
    "<field id='gappy' detect_missing_value='true'>flat > 70 ? flat : -999</field>"
    "<field id='square'>flat ^ 2</field>",
    "<file id='out' output_freq='8h'><field field_ref='deep'/><field field_ref='gappy'/>"
    "<field field_ref='flat' name='sum' operation='accumulate' freq_op='2h'/>"
    "<field field_ref='flat' name='low' operation='minimum'/>"
    "<field field_ref='flat' name='early' operation='instant' freq_offset='1h'/>"
    "<field field_ref='flat' name='spread' freq_op='4h'>@square - @this ^ 2</field>"
    "<field field_ref='flat' name='coarse' domain_ref='coarse'/>"
    "<field field_ref='flat' name='first' operation='once'/></file>",
    "<domain_definition><domain id='coarse' type='rectilinear' ni_glo='3' "
    "nj_glo='2'><generate_rectilinear_domain/><interpolate_domain order='1'/></domain>"
    "</domain_definition>");

static const char *const NAMES[] = {"deep",   "gappy",  "sum",   "low",         "early",
                                    "spread", "coarse", "first", "time_counter"};

struct grid_pair {
    int ranks;
    struct decomposition_spec decomposition;
    const char *restart;
    const char *name; /* of the output, if not "out" */
};

static struct model *open_pair(struct grid_pair pair)
{
    struct model *model = model_open(XML, pair.ranks, pair.decomposition);
    if (model->context != NULL) {
        MODEL_MUST(model,
                   ekman_context_set_attribute(model->context, "file", "out", "name", pair.name));
        MODEL_MUST(model, pair.restart != NULL
                              ? ekman_context_set_restart(model->context, pair.restart)
                              : EKMAN_OK);
    }
    return model;
}

/* Saves "restart.nc" at its end. */
static struct model *run_pair(struct grid_pair pair, int64_t last)
{
    struct model *model = open_pair(pair);
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
        model_run(model, ekman_context_current_step(model->context) + 1, last);
        MODEL_MUST(model, ekman_context_save(model->context, "restart.nc"));
    }
    model_close(model);
    return model;
}

/* "out.nc" has the records of "whole.nc" from `first` on. */
static void compare_from(int first)
{
    CU_ASSERT_EQUAL(files_count_records("out.nc"), RECORDS - first);
    for (size_t i = 0; i < COUNT_OF(NAMES) && test_runtime->rank == 0; i++) {
        for (int record = first; record < RECORDS; record++) {
            size_t count;
            const double *whole = files_read_record("whole.nc", NAMES[i], record, &count);
            const double *pieced = files_read_record("out.nc", NAMES[i], record - first, &count);
            harness_case("record %d of %s", record, NAMES[i]);
            for (size_t k = 0; k < count; k++) {
                ASSERT_SAME_BITS(pieced[k], whole[k]);
            }
        }
    }
}

static void a_run_in_pieces_on_other_ranks_gives_the_same_bits(void)
{
    const int all = test_runtime->size;
    files_enter_folder();
    run_pair((struct grid_pair){1, .name = "whole"}, STEPS);

    const struct model *first = run_pair((struct grid_pair){.ranks = all}, 3);
    CU_ASSERT_STRING_EQUAL(first->messages, "");
    run_pair((struct grid_pair){(all + 1) / 2, {.scattered = true}, .restart = "restart.nc"}, 8);
    run_pair((struct grid_pair){1, .restart = "restart.nc"}, 13);
    run_pair(
        (struct grid_pair){all, {GROUP_UPPER_HALF, true, .copied = 0.3}, .restart = "restart.nc"},
        STEPS);
    compare_from(0);
}

/* As after a crash: the file has records from beyond the restart. */
static void a_piece_may_be_run_again(void)
{
    files_enter_folder();
    run_pair((struct grid_pair){1, .name = "whole"}, STEPS);
    run_pair((struct grid_pair){.ranks = test_runtime->size}, 11);
    CU_ASSERT_TRUE(test_runtime->rank > 0 || rename("restart.nc", "kept.nc") == 0);
    run_pair((struct grid_pair){test_runtime->size, .restart = "kept.nc"}, 20);
    run_pair((struct grid_pair){test_runtime->size, .restart = "kept.nc"}, STEPS);
    compare_from(0);
}

static void steps_may_count_anew_from_the_restart(void)
{
    files_enter_folder();
    run_pair((struct grid_pair){1, .name = "whole"}, STEPS);
    run_pair((struct grid_pair){.ranks = 1}, 11);

    struct model *model =
        open_pair((struct grid_pair){test_runtime->size, .restart = "restart.nc"});
    const int64_t shape[] = {model->cells.count, MODEL_LEVELS};
    MODEL_MUST(model, ekman_context_set_attribute(model->context, "calendar", NULL, "start_date",
                                                  "2000-01-01 11:00:00"));
    MODEL_MUST(model, ekman_context_start(model->context));
    CU_ASSERT_EQUAL(ekman_context_current_step(model->context), 0);
    for (int step = 1; step <= STEPS - 11; step++) {
        const double *values = model_values(model, 11 + step, MODEL_LEVELS);
        MODEL_MUST(model, ekman_context_step(model->context, step));
        MODEL_MUST(model, ekman_send(model->context, "flat", EKMAN_DOUBLE, 1, shape, values));
        MODEL_MUST(model, ekman_send(model->context, "deep", EKMAN_DOUBLE, 2, shape, values));
    }
    model_close(model);
    compare_from(0);
}

static void a_restart_of_version_1_is_read(void)
{
    files_enter_folder();
    run_pair((struct grid_pair){1, .name = "whole"}, STEPS);
    const struct model *model = run_pair(
        (struct grid_pair){test_runtime->size, .restart = RELEASED_FILES "/restart-version-1.nc"},
        STEPS);
    CU_ASSERT_STRING_EQUAL(model->messages, "");
    compare_from(STORED_STEP / (STEPS / RECORDS));
}

static void refuse(struct model *model, const char *part)
{
    CU_ASSERT_NOT_EQUAL(ekman_context_start(model->context), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
    model_close(model);
}

static void a_wrong_restart_is_rejected(void)
{
    struct grid_pair pair = {test_runtime->size, .restart = "restart.nc"};
    files_enter_folder();
    refuse(open_pair(pair), "restart.nc: ");
    run_pair((struct grid_pair){.ranks = 1}, 11);

    struct model *model = open_pair(pair);
    MODEL_MUST(model, ekman_context_set_attribute(model->context, "calendar", NULL, "start_date",
                                                  "2000-01-02"));
    refuse(model, "restart.nc: it was saved at 2000-01-01 11:00:00");

    model = open_pair(pair);
    MODEL_MUST(model,
               ekman_context_set_attribute(model->context, "calendar", NULL, "type", "D360"));
    refuse(model, "a restart for the calendar 'noleap', not '360_day'");

    pair.decomposition.masked = 0.3;
    refuse(open_pair(pair), "was saved on another grid or mask");

    pair.restart = "out.nc";
    refuse(open_pair(pair), "out.nc: it is not one of Ekman's restart files");
}

static void an_operation_that_the_restart_lacks_gets_missing_values(void)
{
    files_enter_folder();
    run_pair((struct grid_pair){.ranks = 1}, 3);
    struct model *model =
        open_pair((struct grid_pair){test_runtime->size, .restart = "restart.nc"});
    MODEL_MUST(model, ekman_context_set_attribute(model->context, "field", "deep", "operation",
                                                  "maximum"));
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 4, 16);
    model_close(model);

    size_t count;
    ASSERT_SAME_BITS(*files_read_record("out.nc", "deep", 0, &count), MODEL_FILL);
    CU_ASSERT_TRUE(*files_read_record("out.nc", "deep", 1, &count) >= model_value(16, 0, 0));
    if (test_runtime->rank == 0) {
        ASSERT_CONTAINS(model->messages,
                        "no data for the beginning of the maximum of field 'deep'");
        ASSERT_CONTAINS(model->messages,
                        "an unfinished average of field 'deep', which no output uses");
    }
}

static void a_run_continues_after_a_save_that_fails(void)
{
    files_enter_folder();
    run_pair((struct grid_pair){1, .name = "whole"}, STEPS);
    struct model *model = open_pair((struct grid_pair){.ranks = test_runtime->size});
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 11);
    CU_ASSERT_EQUAL(ekman_context_save(model->context, "absent/restart.nc"), EKMAN_ERROR_FILE);
    ASSERT_CONTAINS(ekman_context_message(model->context), "absent/restart.nc");
    model_run(model, 12, STEPS);
    model_close(model);
    compare_from(0);
}

/* The first name hides every split, and the second comes again each day. */
static void splits_that_have_one_name_share_their_file(void)
{
    static const char SPLIT[] = MODEL_XML(
        "", "<file_group output_freq='4h' split_freq='12h'>"
            "<file id='year' split_freq_format='%y'><field field_ref='flat'/></file>"
            "<file id='half' split_freq_format='%h'><field field_ref='flat'/></file></file_group>");
    files_enter_folder();
    for (int day = 0; day < 2; day++) {
        struct model *model = model_open(SPLIT, test_runtime->size, (struct decomposition_spec){0});
        MODEL_MUST(model, day > 0 ? ekman_context_set_restart(model->context, "day.nc") : EKMAN_OK);
        MODEL_MUST(model, ekman_context_start(model->context));
        model_run(model, day * STEPS + 1, day * STEPS + STEPS);
        MODEL_MUST(model, ekman_context_save(model->context, "day.nc"));
        model_close(model);
    }
    CU_ASSERT_EQUAL(files_count_records("year_2000-2000.nc"), 12);
    CU_ASSERT_EQUAL(files_count_records("half_00-11.nc"), 6);
    CU_ASSERT_EQUAL(files_count_records("half_12-23.nc"), 6);
}

static void a_file_that_cannot_be_continued_is_rejected_at_the_start(void)
{
    static const char *const CHANGES[][3] = {
        {"operation", "maximum",
         "online_operation of 'deep' is 'average' there, and 'maximum' now"},
        {"unit", "K", "units of 'deep' is 'degC' there, and 'K' now"},
        {"name", "other", "out.nc: cannot append to it: it has no variable 'other'"},
        {"enabled", "false", "out.nc: cannot append to it: it has records of 'deep'"},
    };
    files_enter_folder();
    struct model *model = open_pair((struct grid_pair){.ranks = test_runtime->size});
    MODEL_MUST(model, ekman_context_set_attribute(model->context, "field", "deep", "unit", "degC"));
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 11);
    MODEL_MUST(model, ekman_context_save(model->context, "restart.nc"));
    model_close(model);

    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        model = open_pair((struct grid_pair){test_runtime->size, .restart = "restart.nc"});
        MODEL_MUST(model, ekman_context_set_attribute(model->context, "field", "deep",
                                                      CHANGES[i][0], CHANGES[i][1]));
        refuse(model, CHANGES[i][2]);
    }
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 1);
}

static void a_restart_is_saved_after_an_overflow_in_the_output(void)
{
    files_enter_folder();
    struct model *model =
        model_open(MODEL_XML("", "<file id='out' output_freq='2h'><field field_ref='flat' prec='2'>"
                                 "this + 1e6</field></file>"),
                   test_runtime->size, (struct decomposition_spec){0});
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 2);
    CU_ASSERT_EQUAL(ekman_context_save(model->context, "restart.nc"), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_context_message(model->context), "does not fit");
    model_close(model);
    CU_ASSERT_EQUAL(access("restart.nc", F_OK), 0);
}

const struct test TESTS[] = {
    TEST(a_run_in_pieces_on_other_ranks_gives_the_same_bits),
    TEST(a_piece_may_be_run_again),
    TEST(steps_may_count_anew_from_the_restart),
    TEST(splits_that_have_one_name_share_their_file),
    TEST(a_restart_of_version_1_is_read),
    TEST(a_wrong_restart_is_rejected),
    TEST(a_file_that_cannot_be_continued_is_rejected_at_the_start),
    TEST(an_operation_that_the_restart_lacks_gets_missing_values),
    TEST(a_run_continues_after_a_save_that_fails),
    TEST(a_restart_is_saved_after_an_overflow_in_the_output),
    {0},
};
