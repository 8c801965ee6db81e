/* What a model sends, and what its files then hold, beside serial loops. */
#include <math.h>
#include <unistd.h>

#include "support/model.h"

/* The steps from `first` to `last`, `stride` apart. */
struct samples {
    int first;
    int last;
    int stride;
};

enum fold {
    MEAN,
    SUM,
    MIN,
    MAX
};

static double fold(enum fold how, struct samples samples, int level, int cell)
{
    double result = model_value(samples.first, level, cell);
    int count = 1;
    for (int step = samples.first + samples.stride; step <= samples.last; step += samples.stride) {
        const double value = model_value(step, level, cell);
        result = how == MIN   ? fmin(result, value)
                 : how == MAX ? fmax(result, value)
                              : result + value;
        count++;
    }
    return how == MEAN ? result / count : result;
}

static void check(const struct model *model, const char *path, const char *name, int record,
                  enum fold how, struct samples samples)
{
    size_t count;
    const double *values = files_read_record(path, name, record, &count);
    harness_case("record %d of %s in %s", record, name, path);
    CU_ASSERT_TRUE(count == MODEL_CELLS || count == (size_t)MODEL_CELLS * MODEL_LEVELS);
    for (int k = 0; k < (int)count; k++) {
        ASSERT_SAME_BITS(values[k], model->cells.readable[k % MODEL_CELLS]
                                        ? fold(how, samples, k / MODEL_CELLS, k % MODEL_CELLS)
                                        : MODEL_FILL);
    }
}

static struct model *start(const char *xml, struct decomposition_spec decomposition)
{
    struct model *model = model_open(xml, test_runtime->size, decomposition);
    MODEL_MUST(model, ekman_context_start(model->context));
    return model;
}

static void operations_are_right_on_scattered_and_empty_ranks(void)
{
    static const char XML[] = MODEL_XML(
        "", "<file id='out' output_freq='6h'><field field_ref='deep'/>"
            "<field field_ref='flat' name='sum' operation='accumulate' freq_op='2h'/>"
            "<field field_ref='flat' name='low' operation='minimum' freq_op='3h' freq_offset='0s'/>"
            "<field field_ref='deep' name='high' operation='maximum'/>"
            "<field field_ref='flat' name='now' operation='instant'/>"
            "<field field_ref='flat' name='first' operation='once'/></file>");
    const struct decomposition_spec decompositions[] = {
        {.scattered = true},
        {.group = GROUP_LAST},
        {.group = GROUP_UPPER_HALF,
         .scattered = true,
         .left_out = 0.2,
         .masked = 0.2,
         .copied = 0.3},
    };
    files_enter_folder();
    for (size_t d = 0; d < COUNT_OF(decompositions); d++) {
        struct model *model = start(XML, decompositions[d]);
        model_run(model, 1, 12);
        model_close(model);

        CU_ASSERT_EQUAL(files_count_records("out.nc"), 2);
        check(model, "out.nc", "first", 0, SUM, (struct samples){1, 1, 1});
        for (int record = 0, end = 6; record < 2; record++, end += 6) {
            check(model, "out.nc", "deep", record, MEAN, (struct samples){end - 5, end, 1});
            check(model, "out.nc", "sum", record, SUM, (struct samples){end - 4, end, 2});
            check(model, "out.nc", "low", record, MIN, (struct samples){end - 5, end, 3});
            check(model, "out.nc", "high", record, MAX, (struct samples){end - 5, end, 1});
            check(model, "out.nc", "now", record, SUM, (struct samples){end, end, 1});
        }
    }
}

/* The sends come in another order on every other rank, and the array is overwritten after each. */
static void expressions_keep_what_they_need_of_earlier_sends(void)
{
    static const char XML[] =
        MODEL_XML("<field id='weight'/><field id='product'>flat * weight</field>",
                  "<file id='out' output_freq='4h'><field field_ref='flat' name='weighted' "
                  "operation='instant' freq_op='4h'>@product / @weight</field></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){.scattered = true});
    const int64_t count = model->cells.count;
    for (int step = 1; step <= 4; step++) {
        MODEL_MUST(model, ekman_context_step(model->context, step));
        for (int turn = 0; turn < 2; turn++) {
            const bool is_weight = (turn + test_runtime->rank) % 2;
            double *values = model_values(model, is_weight ? step + 100 : step, 1);
            MODEL_MUST(model, ekman_send(model->context, is_weight ? "weight" : "flat",
                                         EKMAN_DOUBLE, 1, &count, values));
            for (int k = 0; k < count; k++) {
                values[k] = 0;
            }
        }
    }
    model_close(model);

    size_t size;
    const double *values = files_read_record("out.nc", "weighted", 0, &size);
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        double products = 0;
        for (int step = 1; step <= 4; step++) {
            products += model_value(step, 0, cell) * model_value(step + 100, 0, cell);
        }
        ASSERT_NEAR(values[cell], products / fold(SUM, (struct samples){101, 104, 1}, 0, cell),
                    1e-12);
    }
}

/* This is how XIOS's users drop an axis of one level. */
static void an_expression_lies_on_its_own_grid(void)
{
    static const char XML[] = MODEL_XML_WITH(
        "<field id='layer' field_ref='deep' axis_ref='second'/><field id='sheet'>layer</field>",
        "<file id='out' output_freq='1h'><field field_ref='sheet'/></file>",
        "<axis_definition><axis id='second' axis_ref='depth'>"
        "<zoom_axis begin='1' n='1'/></axis></axis_definition>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){0});
    model_run(model, 1, 1);
    model_close(model);

    size_t count;
    const double *values = files_read_record("out.nc", "sheet", 0, &count);
    CU_ASSERT_EQUAL(count, MODEL_CELLS);
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        ASSERT_SAME_BITS(values[cell], model_value(1, 1, cell));
    }
}

static void missing_samples_are_skipped_in_floats_too(void)
{
    static const char XML[] =
        MODEL_XML("<field id='ice' default_value='1e20'/><field id='doubles'>ice</field>",
                  "<file id='out' output_freq='3h'>"
                  "<field_group default_value='1e20' detect_missing_value='true'>"
                  "<field field_ref='ice'/><field field_ref='doubles'/></field_group></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){.scattered = true});
    const int64_t count = model->cells.count;
    float *ice = NEW(float, count);
    for (int step = 1; step <= 3; step++) {
        for (int k = 0; k < count; k++) {
            ice[k] = step <= model->cells.indices[k] % 4 ? (float)step : 1e20F;
        }
        MODEL_MUST(model, ekman_context_step(model->context, step));
        MODEL_MUST(model, ekman_send(model->context, "ice", EKMAN_FLOAT, 1, &count, ice));
    }
    model_close(model);

    size_t size;
    const double expected[] = {1e20, 1, 1.5, 2};
    const double *values = files_read_record("out.nc", "ice", 0, &size);
    const double *doubles = files_read_record("out.nc", "doubles", 0, &size);
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        ASSERT_SAME_BITS(values[cell], expected[cell % 4]);
        ASSERT_SAME_BITS(doubles[cell], expected[cell % 4]);
    }
}

static void a_model_may_send_only_what_is_wanted(void)
{
    static const char XML[] = MODEL_XML(
        "", "<file id='out' output_freq='4h'><field field_ref='flat' freq_op='2h'/></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){0});
    bool answer;
    MODEL_MUST(model, ekman_context_uses(model->context, "flat", &answer));
    CU_ASSERT_TRUE(answer);
    MODEL_MUST(model, ekman_context_uses(model->context, "deep", &answer));
    CU_ASSERT_FALSE(answer);
    for (int step = 1; step <= 4; step++) {
        MODEL_MUST(model, ekman_context_step(model->context, step));
        MODEL_MUST(model, ekman_context_wants(model->context, "flat", &answer));
        CU_ASSERT_EQUAL(answer, step % 2 == 0);
        MODEL_MUST(model, answer ? model_send(model, "flat", 1) : EKMAN_OK);
    }
    model_close(model);
    check(model, "out.nc", "flat", 0, MEAN, (struct samples){2, 4, 2});
}

/* The second has the upper half of the ranks only, and takes two steps for each of the first. */
static void two_contexts_are_independent(void)
{
    static const char XML[] =
        MODEL_XML_BESIDE("", "<file id='sea' output_freq='2h'><field field_ref='deep'/></file>",
                         MODEL_CONTEXT("ice", "",
                                       "<file id='ice' output_freq='4h'><field field_ref='deep' "
                                       "operation='maximum'/></file>"));
    files_enter_folder();
    struct model *sea =
        model_open(XML, test_runtime->size, (struct decomposition_spec){.masked = 0.3});
    struct model ice = {.world = sea->world};
    const bool has_ice = test_runtime->rank >= test_runtime->size / 2;
    MPI_Comm half;
    MPI_Comm_split(sea->comm, has_ice, 0, &half);
    if (has_ice) {
        model_create_context(&ice, "ice", half, (struct decomposition_spec){.scattered = true});
        MODEL_MUST(&ice, ekman_context_start(ice.context));
    }
    MODEL_MUST(sea, ekman_context_start(sea->context));
    for (int64_t step = 1; step <= 4; step++) {
        model_run(sea, step, step);
        model_run(&ice, 2 * step - 1, 2 * step);
    }
    MODEL_MUST(&ice, has_ice ? ekman_context_finish(ice.context) : EKMAN_OK);
    MPI_Comm_free(&half);
    model_close(sea);

    check(sea, "sea.nc", "deep", 1, MEAN, (struct samples){3, 4, 1});
    if (has_ice) {
        check(&ice, "ice.nc", "deep", 1, MAX, (struct samples){5, 8, 1});
    }
}

static void split_files_and_time_series_get_their_own_records(void)
{
    static const char XML[] =
        MODEL_XML("", "<file id='out' output_freq='12h' split_freq='1d' timeseries='exclusive' "
                      "compression_level='2'><field field_ref='flat'/>"
                      "<field field_ref='flat' name='first' operation='once'/>"
                      "<field field_ref='deep' ts_enabled='true' ts_split_freq='1y'/></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){0});
    model_run(model, 1, 36);
    model_close(model);

    CU_ASSERT_EQUAL(files_count_records("out_20000101-20000101.nc"), 2);
    CU_ASSERT_EQUAL(files_count_records("out_20000102-20000102.nc"), 1);
    check(model, "out_20000102-20000102.nc", "flat", 0, MEAN, (struct samples){25, 36, 1});
    check(model, "out_20000102-20000102.nc", "first", 0, SUM, (struct samples){1, 1, 1});
    check(model, "out_deep_2000-2000.nc", "deep", 2, MEAN, (struct samples){25, 36, 1});
    CU_ASSERT_NOT_EQUAL(access("out_20000103-20000103.nc", F_OK), 0);
}

static void a_later_run_appends(void)
{
    static const char XML[] = MODEL_XML(
        "", "<file id='out' output_freq='2h' append='true'><field field_ref='deep'/></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){0});
    model_run(model, 1, 4);
    model_close(model);

    model = model_open(XML, test_runtime->size, (struct decomposition_spec){.scattered = true});
    MODEL_MUST(model, ekman_context_set_attribute(model->context, "calendar", NULL, "start_date",
                                                  "2000-01-01 04:00:00"));
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 2);
    model_close(model);

    size_t count;
    CU_ASSERT_EQUAL(files_count_records("out.nc"), 3);
    check(model, "out.nc", "deep", 1, MEAN, (struct samples){3, 4, 1});
    check(model, "out.nc", "deep", 2, MEAN, (struct samples){1, 2, 1});
    ASSERT_SAME_BITS(*files_read_record("out.nc", "time_counter", 2, &count), 5 * 3600.0);
}

static void an_operand_is_missing_where_its_own_domain_is_masked(void)
{
    static const char XML[] =
        MODEL_XML_WITH("<field id='wet' domain_ref='wet'/><field id='both'>flat + wet</field>",
                       "<file id='out' output_freq='1h'><field field_ref='both'/></file>",
                       "<domain_definition><domain id='wet' domain_ref='map'/>"
                       "</domain_definition>");
    files_enter_folder();
    struct model *model =
        model_open(XML, test_runtime->size, (struct decomposition_spec){.scattered = true});
    const int64_t count = model->cells.count;
    double *mask = NEW(double, count);
    for (int k = 0; k < count; k++) {
        mask[k] = model->cells.indices[k] % 3 != 0;
    }
    MODEL_MUST(model, ekman_context_set_numbers(model->context, "domain", "wet", "mask_1d", 1,
                                                &count, mask));
    MODEL_MUST(model, ekman_context_start(model->context));
    model_run(model, 1, 1);
    MODEL_MUST(model, model_send(model, "wet", 1));
    model_close(model);

    size_t size;
    const double *values = files_read_record("out.nc", "both", 0, &size);
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        ASSERT_SAME_BITS(values[cell], cell % 3 != 0 ? 2 * model_value(1, 0, cell) : MODEL_FILL);
    }
}

static void every_power_with_a_missing_value_is_missing(void)
{
    static const char XML[] = MODEL_XML(
        "<field id='none'>flat * $missing_value</field>",
        "<file id='out' output_freq='1h'><field field_ref='none' name='base'>this ^ 0</field>"
        "<field field_ref='none' name='exponent'>1 ^ this</field></file>");
    files_enter_folder();
    struct model *model = start(XML, (struct decomposition_spec){0});
    model_run(model, 1, 1);
    model_close(model);

    size_t count;
    ASSERT_SAME_BITS(*files_read_record("out.nc", "base", 0, &count), MODEL_FILL);
    ASSERT_SAME_BITS(*files_read_record("out.nc", "exponent", 0, &count), MODEL_FILL);
}

const struct test TESTS[] = {
    TEST(operations_are_right_on_scattered_and_empty_ranks),
    TEST(expressions_keep_what_they_need_of_earlier_sends),
    TEST(an_expression_lies_on_its_own_grid),
    TEST(an_operand_is_missing_where_its_own_domain_is_masked),
    TEST(every_power_with_a_missing_value_is_missing),
    TEST(missing_samples_are_skipped_in_floats_too),
    TEST(a_model_may_send_only_what_is_wanted),
    TEST(two_contexts_are_independent),
    TEST(split_files_and_time_series_get_their_own_records),
    TEST(a_later_run_appends),
    {0},
};
