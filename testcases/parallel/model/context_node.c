/* Contexts that are not in the XML, defined through handles of their elements. */
#include "model/context_node.h"
#include "support/model.h"

static struct model *create_new_context(const char *xml, const char *id)
{
    files_enter_folder();
    struct model *model = model_create_world(xml, test_runtime->size);
    MUST(context_create(model->world, id, true, model->comm, &model->context));
    return model;
}

static struct context_node find(const struct model *model, const char *element, const char *id)
{
    struct context_node node;
    MODEL_MUST(model, context_node_find(model->context, element, id, &node));
    return node;
}

static struct context_node add(struct context_node parent, const char *element, const char *id)
{
    struct context_node child;
    MUST(context_node_add(parent, element, id, &child));
    return child;
}

static void set(struct context_node node, const char *name, const char *text)
{
    MUST(context_node_set_text(node, name, text));
}

static void set_number(struct context_node node, const char *name, double number)
{
    MUST(context_node_set_numbers(node, name, 0, NULL, &number));
}

static bool is_defined(struct context_node node, const char *name)
{
    bool answer;
    MUST(context_node_is_defined(node, name, &answer));
    return answer;
}

static void expect(const struct model *model, ekman_status status, const char *part)
{
    CU_ASSERT_NOT_EQUAL(status, EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
}

/* Each rank has one row of two cells. Only the grid and the field that is sent have an id. */
static struct context_node define_output(const struct model *model)
{
    const struct context_node calendar = find(model, "calendar", NULL);
    set(calendar, "type", "NoLeap");
    set_number(calendar, "timestep", 3600);

    const struct context_node grid = add(find(model, "grid_definition", NULL), "grid", "rows");
    const struct context_node domain = add(grid, "domain", NULL);
    const double latitude = test_runtime->rank;
    set(domain, "type", "rectilinear");
    set_number(domain, "ni_glo", 2);
    set_number(domain, "nj_glo", test_runtime->size);
    set_number(domain, "ibegin", 0);
    set_number(domain, "ni", 2);
    set_number(domain, "jbegin", test_runtime->rank);
    set_number(domain, "nj", 1);
    MUST(context_node_set_numbers(domain, "lonvalue_1d", 1, (int64_t[]){2}, (double[]){10, 20}));
    MUST(context_node_set_numbers(domain, "latvalue_1d", 1, (int64_t[]){1}, &latitude));
    set(add(find(model, "field_definition", NULL), "field", "sst"), "grid_ref", "rows");

    const struct context_node file = add(find(model, "file_definition", NULL), "file", NULL);
    set(file, "name", "out");
    set(file, "output_freq", "2ts");
    const struct context_node group = add(file, "field_group", NULL);
    set(group, "field_ref", "sst");
    const char *const operations[] = {"average", "maximum"};
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const struct context_node field = add(group, "field", NULL);
        set(field, "name", operations[i]);
        set(field, "operation", operations[i]);
    }
    return file;
}

static void elements_without_ids_write_a_file_in_a_new_context(void)
{
    const char *const configurations[] = {"<simulation/>", MODEL_XML("", "")};
    for (size_t k = 0; k < COUNT_OF(configurations); k++) {
        struct model *model = create_new_context(configurations[k], "restart");
        define_output(model);
        MODEL_MUST(model, ekman_context_start(model->context));
        for (int step = 1; step <= 4; step++) {
            const double row[] = {100 * step + 2 * test_runtime->rank,
                                  100 * step + 2 * test_runtime->rank + 1};
            MODEL_MUST(model, ekman_context_step(model->context, step));
            MODEL_MUST(model,
                       ekman_send(model->context, "sst", EKMAN_DOUBLE, 2, (int64_t[]){2, 1}, row));
        }
        model_close(model);

        const int cells = 2 * test_runtime->size;
        const double *average = files_read_variable("out.nc", "average", 2 * cells);
        const double *maximum = files_read_variable("out.nc", "maximum", 2 * cells);
        for (int i = 0; i < 2 * cells; i++) {
            const int record = i / cells;
            ASSERT_NEAR(average[i], 150 + 200 * record + i % cells, 0);
            ASSERT_NEAR(maximum[i], 200 + 200 * record + i % cells, 0);
        }
        ASSERT_NEAR(files_read_variable("out.nc", "lon", 2)[1], 20, 0);
    }
}

static void a_handle_reads_own_and_inherited_attributes(void)
{
    struct model *model = create_new_context(MODEL_XML("", ""), "sea");
    const struct context_node field = add(find(model, "field_definition", NULL), "field", NULL);
    const char *text;
    MUST(context_node_get_text(field, "operation", &text));
    CU_ASSERT_STRING_EQUAL(text, "average");

    int64_t count;
    const double *numbers;
    const struct config_value *value;
    CU_ASSERT_FALSE(is_defined(field, "freq_op"));
    set(field, "freq_op", "5d");
    CU_ASSERT(is_defined(field, "freq_op"));
    MUST(context_node_get(field, "freq_op", &value));
    ASSERT_NEAR(value->duration.parts[DURATION_DAYS], 5, 0);
    MUST(context_node_get_numbers(field, "freq_op", &count, &numbers));
    CU_ASSERT(count == 1 && numbers[0] == 5 * 86400);
    set(field, "freq_op", NULL);
    CU_ASSERT_FALSE(is_defined(field, "freq_op"));

    const struct context_node again = add(find(model, "field_definition", NULL), "field", "flat");
    CU_ASSERT_PTR_EQUAL(again.config, find(model, "field", "flat").config);
    model_close(model);
}

static void wrong_calls_on_handles_are_rejected(void)
{
    struct model *model = create_new_context("<simulation/>", "restart");
    const struct context_node file = define_output(model);
    MODEL_MUST(model, ekman_context_start(model->context));

    struct context_node node;
    bool answer;
    expect(model, context_node_find(model->context, "field", "sss", &node), "did you mean 'sst'");
    CU_ASSERT_EQUAL(context_node_set_text(node, "name", "x"), EKMAN_ERROR_ARGUMENT);
    expect(model, context_node_is_defined(file, "nane", &answer), "did you mean 'name'");
    expect(model, context_node_add(file, "field", NULL, &node), "after its start");
    expect(model, context_node_set_text(file, "name", "late"), "after its start");
    expect(model, context_node_set_numbers(file, "output_level", 0, NULL, &(double){1}),
           "after its start");
    CU_ASSERT(is_defined(file, "name"));
    expect(model, ekman_context_finish(model->context), "after its start");
    model->context = NULL;
    model_close(model);
}

static void only_the_internal_call_creates_a_new_context(void)
{
    struct model *model = create_new_context(MODEL_XML("", ""), "restart");
    ekman_context *other;
    CU_ASSERT_EQUAL(ekman_context_create(model->world, "see", model->comm, &other),
                    EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(model->world), "no context 'see' (did you mean 'sea'?)");
    CU_ASSERT_NOT_EQUAL(context_create(model->world, "restart", true, model->comm, &other),
                        EKMAN_OK);
    ASSERT_CONTAINS(ekman_world_message(model->world), "exists already");

    ekman_context_destroy(&model->context);
    MUST(context_create(model->world, "restart", true, model->comm, &model->context));
    model_close(model);
}

const struct test TESTS[] = {
    TEST(elements_without_ids_write_a_file_in_a_new_context),
    TEST(a_handle_reads_own_and_inherited_attributes),
    TEST(wrong_calls_on_handles_are_rejected),
    TEST(only_the_internal_call_creates_a_new_context),
    {0},
};
