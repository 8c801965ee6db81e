/* Fields that come from files: their cells and levels, on any ranks, with servers and without. */
#include <math.h>
#include <netcdf.h>
#include <string.h>
#include <unistd.h>

#include "comm/channel/packet_pool.h"
#include "model/world.h"
#include "support/fake_clock.h"
#include "support/server_job.h"
#include "support/test_input.h"

#define READ(attributes, fields) "<file id='in' mode='read' " attributes ">" fields "</file>"
#define WITH(definitions, fields, files)                                                           \
    "<simulation>" MODEL_CONTEXT("sea", fields, files) "<context id='sea'>" definitions            \
                                                       "</context></simulation>"

static const struct decomposition_spec AWKWARD = {
    .group = GROUP_UPPER_HALF, .scattered = true, .left_out = 0.1, .masked = 0.2, .copied = 0.2};

static struct model *start(const char *xml, int servers, struct decomposition_spec decomposition)
{
    struct model *model = test_input_open_model(xml, servers, 0, decomposition);
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
    }
    return model;
}

static void what_was_written_comes_back_bit_for_bit_on_other_ranks(void)
{
    files_enter_folder();
    struct model *writer = start(MODEL_XML("", "<file id='in' output_freq='1h' split_freq='2h'>"
                                               "<field field_ref='deep'/></file>"),
                                 0, (struct decomposition_spec){0});
    model_run(writer, 1, 5);
    model_close(writer);

    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        harness_case("%d servers", servers);
        struct model *model = start(
            MODEL_XML(
                "", READ("output_freq='1h' split_freq='2h'",
                         "<field field_ref='deep'/>") "<file mode='read' name='in' split_freq='2h'>"
                                                      "<field id='dated' name='deep' "
                                                      "field_ref='deep'/></file>"),
            servers, AWKWARD);
        for (int64_t step = 0; step <= 5 && model->context != NULL; step++) {
            MODEL_MUST(model, ekman_context_step(model->context, step));
            test_input_check(model, "deep", MODEL_LEVELS, MAX(step, 1));
            test_input_check(model, "dated", MODEL_LEVELS, MAX(step, 1));
        }
        CU_ASSERT_STRING_EQUAL(model->messages, "");
        model_close(model);
    }
}

/* What `ekman regrid` makes of a file, on the model's grid. */
static const double *regrid(const char *method, const char *fill)
{
    ekman_job *job;
    MUST(ekman_job_create(test_runtime, "regrid", &job));
    const char *const options[][2] = {{"input", "in.nc"},
                                      {"output", "regridded.nc"},
                                      {"to", "own.nc"},
                                      {"method", method},
                                      {"fill", fill}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        MUST(options[i][1] != NULL ? ekman_job_set(job, options[i][0], options[i][1]) : EKMAN_OK);
    }
    MUST(ekman_job_run(job));
    ekman_job_destroy(&job);

    int file;
    int variable;
    double *values = NEW(double, 2 * MODEL_LEVELS * MODEL_CELLS);
    CU_ASSERT_TRUE(nc_open("regridded.nc", NC_NOWRITE, &file) == NC_NOERR &&
                   nc_inq_varid(file, "v", &variable) == NC_NOERR &&
                   nc_get_var_double(file, variable, values) == NC_NOERR &&
                   nc_close(file) == NC_NOERR);
    return values;
}

static void check_against(const struct model *model, const char *field, const double *whole)
{
    const int count = model->cells.count;
    const double *values = test_input_receive(model, field, MODEL_LEVELS);
    for (int k = 0; k < count * MODEL_LEVELS; k++) {
        const double value =
            whole[(int64_t)(k / count) * MODEL_CELLS + model->cells.indices[k % count]];
        ASSERT_SAME_BITS(values[k], value == -9999 ? MODEL_FILL : value);
    }
}

static void another_grid_is_remapped_as_regrid_does_it(void)
{
    files_enter_folder();
    test_input_write("own.nc", (struct test_input){0});
    test_input_write(
        "in.nc",
        (struct test_input){
            .width = 11, .height = 6, .levels = MODEL_LEVELS, .records = 2, .has_gaps = true});
    const double *expected[] = {regrid(NULL, NULL), regrid("nearest", NULL),
                                regrid("bilinear", "nearest")};
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        harness_case("%d servers", servers);
        struct model *model = start(
            MODEL_XML("", READ("output_freq='2h'",
                               "<field_group field_ref='deep' name='v' operation='instant'>"
                               "<field id='0'/><field id='1' method='nearest'/>"
                               "<field id='2' method='bilinear' fill='nearest'/></field_group>")),
            servers, (struct decomposition_spec){.scattered = true, .copied = 0.2});
        for (int64_t step = 0; step < 4 && model->context != NULL; step++) {
            MODEL_MUST(model, ekman_context_step(model->context, step));
            for (int k = 0; k < 3; k++) {
                check_against(model, (char[]){(char)('0' + k), '\0'},
                              expected[k] + step / 2 * MODEL_LEVELS * MODEL_CELLS);
            }
        }
        model_close(model);
    }
}

static void a_domain_and_an_axis_from_the_file_are_transformed_to_the_model_grid(void)
{
    static const char XML[] = WITH(
        "<domain_definition><domain id='theirs'><generate_rectilinear_domain/></domain>"
        "<domain id='ours' domain_ref='map'><interpolate_domain method='conservative'/></domain>"
        "</domain_definition><axis_definition><axis id='level'/></axis_definition>",
        "<field id='near' field_ref='far' domain_ref='ours' read_access='true'/>",
        READ("output_freq='1h'",
             "<field id='far' name='v' domain_ref='theirs' axis_ref='level'/>"));
    files_enter_folder();
    test_input_write("own.nc", (struct test_input){0});
    test_input_write(
        "in.nc",
        (struct test_input){
            .width = 12, .height = 6, .levels = MODEL_LEVELS, .records = 2, .has_gaps = true});
    const double *expected = regrid(NULL, NULL);
    struct model *model =
        start(XML, test_runtime->size > 2, (struct decomposition_spec){.scattered = true});
    for (int64_t step = 0; step < 2 && model->context != NULL; step++) {
        MODEL_MUST(model, ekman_context_step(model->context, step));

        /* It is local, so one rank may ask alone. */
        if (step == 0 || test_runtime->rank == 0) {
            check_against(model, "near", expected + step * MODEL_LEVELS * MODEL_CELLS);
        }
    }

    int64_t count;
    const double *numbers;
    if (model->context != NULL) {
        MUST(ekman_context_get_numbers(model->context, "axis", "level", "value", &count, &numbers));
        CU_ASSERT_TRUE(count == 3 && numbers[2] == 25);
        MUST(ekman_context_get_numbers(model->context, "domain", "theirs", "ni_glo", &count,
                                       &numbers));
        CU_ASSERT_TRUE(count == 1 && numbers[0] == 12);
    }
    model_close(model);
}

static void a_domain_with_its_own_decomposition_takes_only_the_coordinates(void)
{
    static const char XML[] =
        WITH("<domain_definition><domain id='mine' type='curvilinear'/></domain_definition>", "",
             READ("", "<field id='v' domain_ref='mine' operation='once'/>"));
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){0});
    struct model *model = test_input_open_model(XML, 0, 0, (struct decomposition_spec){0});
    ekman_context *context = model->context;
    const double column = test_runtime->size - 1 - test_runtime->rank;
    MUST(ekman_context_set_numbers(context, "domain", "mine", "ibegin", 0, NULL, &column));
    MUST(ekman_context_set_attribute(context, "domain", "mine", "ni", "1"));
    MODEL_MUST(model, ekman_context_start(context));

    int64_t count;
    const double *lon;
    double values[MODEL_HEIGHT];
    MUST(ekman_context_get_numbers(context, "domain", "mine", "lonvalue_1d", &count, &lon));
    MODEL_MUST(model, ekman_recv(context, "v", EKMAN_DOUBLE, 2, (int64_t[]){1, 5}, values));
    CU_ASSERT_EQUAL_FATAL(count, MODEL_HEIGHT);
    for (int64_t j = 0; j < MODEL_HEIGHT; j++) {
        ASSERT_NEAR(lon[j], (column + 0.5) * 45, 0);
        ASSERT_SAME_BITS(values[j], model_value(0, 0, j * MODEL_WIDTH + (int64_t)column));
    }
    model_close(model);
}

/* The longitude (side 0) or latitude (side 1) of a corner of a cell in a sheared grid. The corners
 * run anticlockwise, and the point after the last is the centre. */
static double sheared_coordinate(int side, int cell, int point)
{
    static const double OFFSETS[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0.5, 0.5}};
    const int row = cell / MODEL_WIDTH;
    const double x = cell % MODEL_WIDTH + OFFSETS[point][0];
    const double y = row + OFFSETS[point][1];
    return side == 0 ? 10 + 5 * x + y : 20 + x + 4 * y;
}

static void add_sheared_grid(const char *path)
{
    static const char *const NAMES[2][3] = {{"nav_lon", "lon_bnds", "degrees_east"},
                                            {"nav_lat", "lat_bnds", "degrees_north"}};
    int file;
    int id;
    int dimensions[3];
    files_must(nc_open(path, NC_WRITE, &file), path);
    files_must(nc_inq_dimid(file, "lat", &dimensions[0]), path);
    files_must(nc_inq_dimid(file, "lon", &dimensions[1]), path);
    files_must(nc_def_dim(file, "corner", 4, &dimensions[2]), path);
    files_must(nc_inq_varid(file, "v", &id), path);
    files_must(nc_put_att_text(file, id, "coordinates", 15, "nav_lon nav_lat"), path);
    for (int side = 0; side < 2; side++) {
        double centres[MODEL_CELLS];
        double corners[4 * MODEL_CELLS];
        for (int k = 0; k < 4 * MODEL_CELLS; k++) {
            centres[k / 4] = sheared_coordinate(side, k / 4, 4);
            corners[k] = sheared_coordinate(side, k / 4, k % 4);
        }
        const char *const *names = NAMES[side];
        files_must(nc_def_var(file, names[0], NC_DOUBLE, 2, dimensions, &id), path);
        files_must(nc_put_att_text(file, id, "bounds", strlen(names[1]), names[1]), path);
        files_must(nc_put_att_text(file, id, "units", strlen(names[2]), names[2]), path);
        files_must(nc_put_var_double(file, id, centres), path);
        files_must(nc_def_var(file, names[1], NC_DOUBLE, 3, dimensions, &id), path);
        files_must(nc_put_var_double(file, id, corners), path);
    }
    files_must(nc_close(file), path);
}

static void a_domain_with_its_own_decomposition_takes_centres_and_corners(void)
{
    static const char XML[] =
        WITH("<domain_definition><domain id='mine' type='curvilinear'/></domain_definition>", "",
             READ("", "<field id='v' domain_ref='mine' operation='once'/>"));
    static const char *const NAMES[2][2] = {{"lonvalue_1d", "bounds_lon_1d"},
                                            {"latvalue_1d", "bounds_lat_1d"}};
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.has_no_places = true});
    if (test_runtime->rank == 0) {
        add_sheared_grid("in.nc");
    }

    /* Each rank holds a column, whereas the file is read in blocks of consecutive cells. */
    struct model *model = test_input_open_model(XML, 0, 0, (struct decomposition_spec){0});
    ekman_context *context = model->context;
    const int column = MODEL_WIDTH - 1 - test_runtime->rank;
    MUST(
        ekman_context_set_numbers(context, "domain", "mine", "ibegin", 0, NULL, &(double){column}));
    MUST(ekman_context_set_attribute(context, "domain", "mine", "ni", "1"));
    MODEL_MUST(model, ekman_context_start(context));

    for (int side = 0; side < 2; side++) {
        int64_t count;
        const double *centres;
        const double *corners;
        MUST(
            ekman_context_get_numbers(context, "domain", "mine", NAMES[side][0], &count, &centres));
        CU_ASSERT_EQUAL_FATAL(count, MODEL_HEIGHT);
        MUST(
            ekman_context_get_numbers(context, "domain", "mine", NAMES[side][1], &count, &corners));
        CU_ASSERT_EQUAL_FATAL(count, 4 * (int64_t)MODEL_HEIGHT);
        for (int k = 0; k < count; k++) {
            const int cell = k / 4 * MODEL_WIDTH + column;
            ASSERT_SAME_BITS(centres[k / 4], sheared_coordinate(side, cell, 4));
            ASSERT_SAME_BITS(corners[k], sheared_coordinate(side, cell, k % 4));
        }
    }
    model_close(model);
}

static void packed_values_in_a_group_without_coordinates_reach_the_points_of_an_array(void)
{
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 3,
                                                  .has_no_places = true,
                                                  .is_packed = true,
                                                  .has_gaps = true,
                                                  .group = "air"});
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct model *model = test_input_open_model(
            MODEL_XML("", READ("record_offset='2'", "<field id='v' name='air/v' domain_ref='map' "
                                                    "operation='once'/>")),
            servers, 0, (struct decomposition_spec){.scattered = true});
        const int count = model->cells.count;
        int64_t *points = NEW(int64_t, count + 1);
        float *values = NEW(float, count + 1);
        for (int k = 0; k <= count; k++) {
            points[k] = count - 1 - k;
            values[k] = 42;
        }
        if (model->context != NULL) {
            MUST(ekman_context_set_points(model->context, "map", count + 1, points));
            MODEL_MUST(model, ekman_context_start(model->context));
            MODEL_MUST(model, ekman_recv(model->context, "v", EKMAN_FLOAT, 1, &(int64_t){count + 1},
                                         values));
        }
        for (int k = 0; k < count; k++) {
            const int64_t cell = model->cells.indices[points[k]];
            CU_ASSERT_TRUE(test_input_has_gap(cell) ? isnan(values[k])
                                                    : values[k] == (float)model_value(2, 0, cell));
        }
        CU_ASSERT_TRUE(values[count] == 42);
        model_close(model);
    }
}

static void fields_without_a_domain_come_whole_to_every_rank(void)
{
    static const char XML[] =
        WITH("<grid_definition><grid id='cube'><axis id='x'/><axis id='y'/><axis id='z'/>"
             "<axis id='t'/></grid><grid id='point'><scalar/></grid></grid_definition>",
             "",
             READ("output_freq='1h'", "<field id='v' grid_ref='cube'/>"
                                      "<field id='time' grid_ref='point'/>"));
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.levels = 3,
                                                  .records = 2,
                                                  .units = "s since 1-1-1",
                                                  .times = (double[]){7, 9}});
    for (int servers = 0; servers >= 0; servers = server_job_next_servers(servers)) {
        struct model *model = start(XML, servers, (struct decomposition_spec){0});
        for (int step = 0; step < 2 && model->context != NULL; step++) {
            double all[2][3][MODEL_CELLS];
            double time;
            MODEL_MUST(model, ekman_context_step(model->context, step));
            MODEL_MUST(model, ekman_recv(model->context, "time", EKMAN_DOUBLE, 0, NULL, &time));
            MODEL_MUST(model, ekman_recv(model->context, "v", EKMAN_DOUBLE, 4,
                                         (int64_t[]){8, 5, 3, 2}, all));
            ASSERT_NEAR(time, 7 + 2 * step, 0);
            for (int k = 0; k < 6 * MODEL_CELLS; k++) {
                const int cell = k % MODEL_CELLS;
                const int level = k / MODEL_CELLS % 3;
                const int record = k / MODEL_CELLS / 3;
                ASSERT_SAME_BITS(all[record][level][cell], model_value(record, level, cell));
            }
        }
        model_close(model);
    }
}

static void a_read_field_feeds_expressions_and_outputs(void)
{
    static const char XML[] =
        MODEL_XML("<field id='sum' read_access='true'>v + flat</field>",
                  READ("output_freq='2h'",
                       "<field id='v' field_ref='flat'/>") "<file id='out' output_freq='4h'><field "
                                                           "field_ref='v' name='mean'/></file>");
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 2});
    struct model *model =
        start(XML, test_runtime->size > 2, (struct decomposition_spec){.scattered = true});
    for (int64_t step = 1; step <= 4 && model->context != NULL; step++) {
        bool is_new;
        MODEL_MUST(model, ekman_context_step(model->context, step));
        MUST(ekman_context_renews(model->context, "v", &is_new));
        CU_ASSERT_EQUAL(is_new, step == 3);
        if (step % 2 == 0) {
            continue; /* the mean needs it all the same, and nothing needs "flat" */
        }
        MODEL_MUST(model, model_send(model, "flat", 1));
        const double *sums = test_input_receive(model, "sum", 1);
        for (int k = 0; k < model->cells.count; k++) {
            const int64_t cell = model->cells.indices[k];
            ASSERT_SAME_BITS(sums[k], model_value(step / 2, 0, cell) + model_value(step, 0, cell));
        }
    }
    model_close(model);

    size_t count;
    const double *means = files_read_record("out.nc", "mean", 0, &count);
    CU_ASSERT_EQUAL(count, MODEL_CELLS);
    for (int cell = 0; cell < MODEL_CELLS; cell++) {
        ASSERT_NEAR(means[cell], (model_value(0, 0, cell) + model_value(1, 0, cell)) / 2, 1e-12);
    }
}

static void records_larger_than_the_budget_arrive_and_the_server_keeps_within_it(void)
{
    enum {
        WIDTH = 90,
        HEIGHT = 60,
        LEVELS = 4,
    };
    static const char XML[] = WITH(
        "<domain_definition><domain id='big' grid='in.nc'/></domain_definition>"
        "<axis_definition><axis id='level'/></axis_definition>",
        "",
        READ(
            "output_freq='1h'",
            "<field_group name='v' domain_ref='big' axis_ref='level'>"
            "<field id='a'/><field id='b'/></field_group>") "<file id='out' "
                                                            "output_freq='1h'><field field_ref='b' "
                                                            "operation='instant'/></file>");
    files_enter_folder();
    test_input_write(
        "in.nc",
        (struct test_input){
            .width = WIDTH, .height = HEIGHT, .levels = LEVELS, .records = 3, .has_floats = true});
    fake_clock_start();
    struct model *model = test_input_open_model(XML, test_runtime->size > 1, JOB_MEMORY,
                                                (struct decomposition_spec){0});
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_start(model->context));
        MODEL_MUST(model, ekman_context_step(model->context, 1));
        fake_clock_sleep(0.02);
        MODEL_MUST(model, ekman_context_step(model->context, 2));
    } else {
        const struct packet_pool *pool = &model->world->cluster->channel->pool;
        CU_ASSERT_TRUE(pool->peak <= JOB_MEMORY);
    }
    model_close(model);
    fake_clock_stop();

    for (int record = 0; record < 2; record++) {
        size_t count;
        const double *values = files_read_record("out.nc", "v", record, &count);
        int wrong = count != (size_t)WIDTH * HEIGHT * LEVELS;
        for (int k = 0; k < (int)count; k++) {
            wrong += values[k] != (double)(float)model_value(record + 1, k / (WIDTH * HEIGHT),
                                                             k % (WIDTH * HEIGHT));
        }
        CU_ASSERT_EQUAL(wrong, 0);
    }
}

/* If the file is emptied after the server has had the time to read its next record, only a server
 * that read ahead still has the values. */
static void a_server_reads_the_next_record_before_it_is_due(void)
{
    if (test_runtime->size == 1) {
        return;
    }
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.records = 2});
    fake_clock_start();
    struct model *model =
        start(MODEL_XML("", READ("output_freq='9h'", "<field field_ref='flat' name='v'/>")), 1,
              (struct decomposition_spec){0});
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_step(model->context, 9));
        fake_clock_sleep(0.3);
        CU_ASSERT_TRUE(test_runtime->rank > 0 || truncate("in.nc", 0) == 0);
        MODEL_MUST(model, ekman_context_step(model->context, 10));
        test_input_check(model, "flat", 1, 1);
    }
    model_close(model);
    fake_clock_stop();
}

const struct test TESTS[] = {
    TEST(what_was_written_comes_back_bit_for_bit_on_other_ranks),
    TEST(another_grid_is_remapped_as_regrid_does_it),
    TEST(a_domain_and_an_axis_from_the_file_are_transformed_to_the_model_grid),
    TEST(a_domain_with_its_own_decomposition_takes_only_the_coordinates),
    TEST(a_domain_with_its_own_decomposition_takes_centres_and_corners),
    TEST(packed_values_in_a_group_without_coordinates_reach_the_points_of_an_array),
    TEST(fields_without_a_domain_come_whole_to_every_rank),
    TEST(a_read_field_feeds_expressions_and_outputs),
    TEST(records_larger_than_the_budget_arrive_and_the_server_keeps_within_it),
    TEST(a_server_reads_the_next_record_before_it_is_due),
    {0},
};
