/* Forcing is remapped as its metadata say. Each of the model's cells is two of the file's. */
#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "support/test_input.h"

enum {
    RECORDS = 2,
    FILE_CELLS = 2 * MODEL_CELLS,
};

/* Adds a variable to the file, with one value in even columns and another in odd ones, by record.
 */
static void add_variable(int file, const char *name, const char *attribute, const char *text,
                         const double values[RECORDS][2])
{
    int dimensions[3];
    int variable;
    files_must(nc_inq_vardimid(file, files_shape_of(file, "v").variable, dimensions), "v");
    files_must(nc_def_var(file, name, NC_DOUBLE, 3, dimensions, &variable), name);
    files_must(nc_put_att_text(file, variable, attribute, strlen(text), text), name);
    double *stored = NEW(double, (size_t)RECORDS *FILE_CELLS);
    for (int i = 0; i < RECORDS * FILE_CELLS; i++) {
        stored[i] = values[i / FILE_CELLS][i % 2];
    }
    files_must(nc_put_var_double(file, variable, stored), name);
}

static void write_input(void)
{
    typedef const double pairs[RECORDS][2];
    files_enter_folder();
    test_input_write("in.nc", (struct test_input){.width = 2 * MODEL_WIDTH, .records = RECORDS});
    if (test_runtime->rank == 0) {
        int file;
        files_must(nc_open("in.nc", NC_WRITE, &file), "in.nc");
        add_variable(file, "people", "cell_methods", "area: sum", (pairs){{3, 4}, {5, 6}});
        add_variable(file, "wind", "standard_name", "wind_to_direction",
                     (pairs){{340, 40}, {300, 20}});
        add_variable(file, "soil", "standard_name", "soil_type", (pairs){{3, 9}, {3, 9}});
        add_variable(file, "thick", "cell_methods", "area: mean where sea_ice",
                     (pairs){{1, 5}, {1, 5}});
        add_variable(file, "ice", "standard_name", "sea_ice_area_fraction",
                     (pairs){{0.25, 0.75}, {0.75, 0.25}});
        add_variable(file, "salt", "ancillary_variables", "wet", (pairs){{35, 0}, {0, 34}});
        add_variable(file, "wet", "standard_name", "sea_binary_mask", (pairs){{1, 0}, {0, 1}});
        add_variable(file, "air", "units", "K", (pairs){{280, 1e30}, {280, 280}});
        files_must(nc_close(file), "in.nc");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void assert_receives(const struct model *model, const char *field, double first,
                            double second)
{
    harness_case("%s", field);
    const double *values = test_input_receive(model, field, 1);
    for (int k = 0; k < model->cells.count; k++) {
        CU_ASSERT(fabs(values[k] - first) < 1e-10 || fabs(values[k] - second) < 1e-10);
    }
}

static void each_field_gets_its_treatment(void)
{
    static const char XML[] =
        MODEL_XML("", "<file name='in' mode='read' output_freq='1h'>"
                      "<field_group domain_ref='map' operation='instant' method='bilinear'>"
                      "<field id='people'/><field id='wind'/><field id='soil'/><field id='thick'/>"
                      "<field id='salt' method='conservative'/><field id='air'/>"
                      "<field id='mixed' name='soil' method='bilinear'/></field_group></file>");
    static const struct {
        const char *field;
        double wanted[RECORDS];
    } CASES[] = {{"people", {7, 11}},
                 {"wind", {10, 340}},
                 {"thick", {4, 2}},
                 {"salt", {35, 34}},
                 {"mixed", {6, 6}}};
    write_input();
    struct model *model =
        test_input_open_model(XML, 0, 0, (struct decomposition_spec){.scattered = true});
    MODEL_MUST(model, ekman_context_start(model->context));
    for (int step = 0; step < RECORDS; step++) {
        if (step > 0) {
            MODEL_MUST(model, ekman_context_step(model->context, step));
        }
        for (size_t i = 0; i < COUNT_OF(CASES); i++) {
            assert_receives(model, CASES[i].field, CASES[i].wanted[step], CASES[i].wanted[step]);
        }
        assert_receives(model, "soil", 3, 9);
    }
    if (test_runtime->rank == 0) {
        ASSERT_CONTAINS(model->messages, "air has the value 1e+30");
        ASSERT_CONTAINS(model->messages, "soil holds classes");
    }
    model_close(model);
}

const struct test TESTS[] = {
    TEST(each_field_gets_its_treatment),
    {0},
};
