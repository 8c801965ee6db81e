/* Forcing from a grid that is far too large to be read whole. */
#include <netcdf.h>

#include "support/test_input.h"

/* Each of the model's cells has this many of the file's along a side, so they are over 2^32 in all.
 * The number is odd, so that the middle one has the model's centre. */
enum {
    FINER = 11111
};

static int put_axis(int file, const char *name, const char *units, int cells, double first,
                    double span)
{
    const int count = cells * FINER;
    int dimension;
    int variable;
    double *centres = NEW(double, count);
    for (int i = 0; i < count; i++) {
        centres[i] = first + (i + 0.5) * span / count;
    }
    files_must(nc_def_dim(file, name, (size_t)count, &dimension), name);
    files_must(nc_def_var(file, name, NC_DOUBLE, 1, &dimension, &variable), name);
    files_must(nc_put_att_string(file, variable, "units", 1, &units), name);
    files_must(nc_put_var_double(file, variable, centres), name);
    return dimension;
}

/* Only the cells at the model's centres have values. */
static void put_field(int file, const char *name, const int *dimensions, int step)
{
    int variable;
    files_must(nc_def_var(file, name, NC_DOUBLE, 3, dimensions, &variable), name);
    files_must(nc_def_var_chunking(file, variable, NC_CHUNKED, (size_t[]){1, 20, 20}), name);
    files_must(nc_def_var_deflate(file, variable, 1, 1, 1), name);
    for (int k = 0; k < MODEL_LEVELS * MODEL_CELLS; k++) {
        const int cell = k % MODEL_CELLS;
        const size_t index[] = {(size_t)(k / MODEL_CELLS),
                                (size_t)(cell / MODEL_WIDTH) * FINER + FINER / 2,
                                (size_t)(cell % MODEL_WIDTH) * FINER + FINER / 2};
        const double value = model_value(step, k / MODEL_CELLS, cell);
        files_must(nc_put_var1_double(file, variable, index, &value), name);
    }
}

static void write_input(void)
{
    files_enter_folder();
    if (test_runtime->rank == 0) {
        int file;
        int dimensions[3];
        files_must(nc_create("in.nc", NC_NETCDF4, &file), "in.nc");
        files_must(nc_def_dim(file, "level", MODEL_LEVELS, &dimensions[0]), "level");
        dimensions[1] = put_axis(file, "lat", "degrees_north", MODEL_HEIGHT, -90, 180);
        dimensions[2] = put_axis(file, "lon", "degrees_east", MODEL_WIDTH, 0, 360);
        put_field(file, "v", dimensions, 0);
        put_field(file, "u", dimensions, 1);
        files_must(nc_close(file), "in.nc");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void only_the_cells_near_the_domain_are_read_with_or_without_a_server(void)
{
    static const char XML[] =
        MODEL_XML("", "<file name='in' mode='read'><field id='v' domain_ref='map' axis_ref='depth' "
                      "operation='once' method='nearest'/></file>");
    write_input();
    for (int servers = 0; servers < MIN(test_runtime->size, 2); servers++) {
        struct model *model = test_input_open_model(XML, servers, 1 << 20,
                                                    (struct decomposition_spec){.scattered = true});
        if (model->context != NULL) {
            MODEL_MUST(model, ekman_context_start(model->context));
            test_input_check(model, "v", MODEL_LEVELS, 0);
        }
        model_close(model);
    }
}

static void a_vector_is_read_from_the_same_cells(void)
{
    static const char XML[] = MODEL_XML(
        "", "<file name='in' mode='read'><field_group domain_ref='map' axis_ref='depth' "
            "operation='once' method='nearest' vector='u v'><field id='u'/><field id='v'/>"
            "</field_group></file>");
    write_input();
    struct model *model = test_input_open_model(XML, 0, 0, (struct decomposition_spec){0});
    MODEL_MUST(model, ekman_context_start(model->context));
    const double *u = test_input_receive(model, "u", MODEL_LEVELS);
    for (int k = 0; k < model->cells.count; k++) {
        CU_ASSERT_DOUBLE_EQUAL(u[k], model_value(1, 0, model->cells.indices[k]), 1e-9);
    }
    model_close(model);
}

const struct test TESTS[] = {
    TEST(only_the_cells_near_the_domain_are_read_with_or_without_a_server),
    TEST(a_vector_is_read_from_the_same_cells),
    {0},
};
