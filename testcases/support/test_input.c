/* The files and runs of the tests of reading. */
#include "support/test_input.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "base/text.h"

#define NC(call) CU_ASSERT_EQUAL_FATAL(call, NC_NOERR)

static void put_text(int file, int variable, const char *name, const char *text)
{
    if (text != NULL) {
        NC(nc_put_att_text(file, variable, name, strlen(text), text));
    }
}

/* A dimension and, if it has units, its coordinate from `first` in steps of `step`. */
static int put_axis(int file, const char *name, int length, const char *units, double first,
                    double step)
{
    int dimension;
    int variable;
    NC(nc_def_dim(file, name, (size_t)length, &dimension));
    if (units != NULL) {
        NC(nc_def_var(file, name, NC_FLOAT, 1, &dimension, &variable));
        put_text(file, variable, "units", units);
    }
    for (size_t i = 0; i < (size_t)length && units != NULL; i++) {
        NC(nc_put_var1_double(file, variable, &i, &(double){first + (double)i * step}));
    }
    return dimension;
}

static int put_times(int file, const struct test_input *input)
{
    const size_t count[] = {(size_t)input->records, 2};
    int dimensions[2];
    int variable;
    NC(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    if (input->units != NULL) {
        NC(nc_def_var(file, "time", NC_DOUBLE, 1, dimensions, &variable));
        put_text(file, variable, "units", input->units);
        put_text(file, variable, "calendar", input->calendar ? input->calendar : "noleap");
        put_text(file, variable, "bounds", input->bounds != NULL ? "time_bnds" : NULL);
        NC(nc_put_vara_double(file, variable, (size_t[]){0}, count, input->times));
    }
    if (input->bounds != NULL) {
        NC(nc_def_dim(file, "ends", 2, &dimensions[1]));
        NC(nc_def_var(file, "time_bnds", NC_DOUBLE, 2, dimensions, &variable));
        NC(nc_put_vara_double(file, variable, (size_t[]){0, 0}, count, input->bounds));
    }
    return dimensions[0];
}

static void put_values(int file, const struct test_input *input, int rank, const int *dimensions)
{
    const int type = input->is_packed ? NC_SHORT : input->has_floats ? NC_FLOAT : NC_DOUBLE;
    const double gap = -9999;
    int variable;
    NC(nc_def_var(file, "v", type, rank, dimensions, &variable));
    NC(nc_put_att_double(file, variable, "_FillValue", type, 1, &gap));
    put_text(file, variable, "cell_methods", input->cell_methods);
    if (input->is_packed) {
        NC(nc_def_var_deflate(file, variable, 1, 1, 1));
        NC(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &(double){1.0 / 7}));
    }

    const int cells = input->width * input->height;
    const int levels = MAX(input->levels, 1);
    double *values = NEW(double, input->records *levels *cells);
    for (int i = 0; i < input->records * levels * cells; i++) {
        const double value =
            model_value(input->first + i / cells / levels, i / cells % levels, i % cells);
        values[i] = input->has_gaps && test_input_has_gap(i % cells) ? gap
                    : input->is_packed                               ? round(7 * value)
                                                                     : value;
    }
    size_t count[4] = {(size_t)input->records};
    for (int k = 1; k < rank; k++) {
        NC(nc_inq_dimlen(file, dimensions[k], &count[k]));
    }
    NC(nc_put_vara_double(file, variable, (size_t[4]){0}, count, values));
}

static void write_here(const char *path, const struct test_input *input)
{
    const double wide = 360.0 / input->width;
    const double high = 180.0 / input->height;
    int dimensions[4];
    int rank = 0;
    int file;
    NC(nc_create(path, NC_NETCDF4, &file));
    dimensions[rank++] = put_times(file, input);
    if (input->levels > 0) {
        dimensions[rank++] = put_axis(file, "level", input->levels, "m",
                                      input->levels_rise ? 25 : 5, input->levels_rise ? -10 : 10);
    }
    dimensions[rank++] =
        put_axis(file, "lat", input->height, input->has_no_places ? NULL : "degrees_north",
                 high / 2 - 90, high);
    dimensions[rank++] =
        put_axis(file, "lon", input->width, input->has_no_places ? NULL : "degrees_east",
                 wide / 2 + input->lon_shift, wide);
    int group = file;
    if (input->group != NULL) {
        NC(nc_def_grp(file, input->group, &group));
    }
    put_values(group, input, rank, dimensions);
    NC(nc_close(file));
}

void test_input_write(const char *path, struct test_input input)
{
    input.width = input.width > 0 ? input.width : MODEL_WIDTH;
    input.height = input.height > 0 ? input.height : MODEL_HEIGHT;
    input.records = MAX(input.records, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_runtime->rank == 0) {
        write_here(path, &input);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void keep_warning(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)fraction;
    if (event == EKMAN_EVENT_WARNING) {
        MUST(text_append(test_arena, &((struct model *)subject)->messages, "%s\n", text));
    }
}

struct model *test_input_open_model(const char *xml, int servers, int64_t memory,
                                    struct decomposition_spec decomposition)
{
    const bool serves = test_runtime->rank >= test_runtime->size - servers;
    struct model *model = NEW(struct model, 1);
    MUST(text_append(test_arena, &model->messages, "%s", ""));
    files_write_text("iodef.xml", xml);
    MUST(ekman_world_create(MPI_COMM_WORLD, serves ? NULL : "ocean", "iodef.xml", &model->world,
                            &model->comm));
    MUST(ekman_world_set_listener(model->world, keep_warning, model));
    MUST(memory > 0 ? ekman_world_set_memory(model->world, memory) : EKMAN_OK);
    if (serves) {
        MUST(ekman_world_serve(model->world));
    } else {
        model_create_context(model, "sea", model->comm, decomposition);
    }
    return model;
}

double *test_input_receive(const struct model *model, const char *field, int levels)
{
    const int64_t shape[] = {model->cells.count, levels};
    double *values = NEW(double, model->cells.count *levels);
    MODEL_MUST(model, ekman_recv(model->context, field, EKMAN_DOUBLE, 2, shape, values));
    return values;
}

void test_input_check(const struct model *model, const char *field, int levels, int64_t step)
{
    const struct local_cells *cells = &model->cells;
    const double *values = test_input_receive(model, field, levels);
    for (int k = 0; k < cells->count * levels; k++) {
        const int cell = k % cells->count;
        const bool is_masked = cells->flags != NULL && (cells->flags[cell] & EKMAN_CELL_MASKED);
        ASSERT_SAME_BITS(values[k],
                         is_masked ? MODEL_FILL
                                   : model_value(step, k / cells->count, cells->indices[cell]));
    }
}

void test_input_check_rejected(const struct model *model, const char *field, const char *part)
{
    const int64_t count = model->cells.count;
    CU_ASSERT_NOT_EQUAL(
        ekman_recv(model->context, field, EKMAN_DOUBLE, 1, &count, NEW(double, count)), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);

    /* The next collective call reports the error on every rank. */
    const int64_t step = ekman_context_current_step(model->context);
    CU_ASSERT_NOT_EQUAL(ekman_context_step(model->context, step), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
}
