/* The files and runs of the tests of reading. */
#include "support/forcing.h"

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

static int put_times(int file, const struct forcing *forcing)
{
    const size_t count[] = {(size_t)forcing->records, 2};
    int dimensions[2];
    int variable;
    NC(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    if (forcing->units != NULL) {
        NC(nc_def_var(file, "time", NC_DOUBLE, 1, dimensions, &variable));
        put_text(file, variable, "units", forcing->units);
        put_text(file, variable, "calendar", forcing->calendar ? forcing->calendar : "noleap");
        put_text(file, variable, "bounds", forcing->bounds != NULL ? "time_bnds" : NULL);
        NC(nc_put_vara_double(file, variable, (size_t[]){0}, count, forcing->times));
    }
    if (forcing->bounds != NULL) {
        NC(nc_def_dim(file, "ends", 2, &dimensions[1]));
        NC(nc_def_var(file, "time_bnds", NC_DOUBLE, 2, dimensions, &variable));
        NC(nc_put_vara_double(file, variable, (size_t[]){0, 0}, count, forcing->bounds));
    }
    return dimensions[0];
}

static void put_values(int file, const struct forcing *forcing, int rank, const int *dimensions)
{
    const int type = forcing->is_packed ? NC_SHORT : forcing->has_floats ? NC_FLOAT : NC_DOUBLE;
    const double gap = -9999;
    int variable;
    NC(nc_def_var(file, "v", type, rank, dimensions, &variable));
    NC(nc_put_att_double(file, variable, "_FillValue", type, 1, &gap));
    put_text(file, variable, "cell_methods", forcing->cell_methods);
    if (forcing->is_packed) {
        NC(nc_def_var_deflate(file, variable, 1, 1, 1));
        NC(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &(double){1.0 / 7}));
    }

    const int cells = forcing->width * forcing->height;
    const int levels = MAX(forcing->levels, 1);
    double *values = NEW(double, forcing->records *levels *cells);
    for (int i = 0; i < forcing->records * levels * cells; i++) {
        const double value =
            model_value(forcing->first + i / cells / levels, i / cells % levels, i % cells);
        values[i] = forcing->has_gaps && forcing_has_gap(i % cells) ? gap
                    : forcing->is_packed                            ? round(7 * value)
                                                                    : value;
    }
    size_t count[4] = {(size_t)forcing->records};
    for (int k = 1; k < rank; k++) {
        NC(nc_inq_dimlen(file, dimensions[k], &count[k]));
    }
    NC(nc_put_vara_double(file, variable, (size_t[4]){0}, count, values));
}

static void write_here(const char *path, const struct forcing *forcing)
{
    const double wide = 360.0 / forcing->width;
    const double high = 180.0 / forcing->height;
    int dimensions[4];
    int rank = 0;
    int file;
    NC(nc_create(path, NC_NETCDF4, &file));
    dimensions[rank++] = put_times(file, forcing);
    if (forcing->levels > 0) {
        dimensions[rank++] =
            put_axis(file, "level", forcing->levels, "m", forcing->levels_rise ? 25 : 5,
                     forcing->levels_rise ? -10 : 10);
    }
    dimensions[rank++] =
        put_axis(file, "lat", forcing->height, forcing->has_no_places ? NULL : "degrees_north",
                 high / 2 - 90, high);
    dimensions[rank++] =
        put_axis(file, "lon", forcing->width, forcing->has_no_places ? NULL : "degrees_east",
                 wide / 2 + forcing->lon_shift, wide);
    int group = file;
    if (forcing->group != NULL) {
        NC(nc_def_grp(file, forcing->group, &group));
    }
    put_values(group, forcing, rank, dimensions);
    NC(nc_close(file));
}

void forcing_write(const char *path, struct forcing forcing)
{
    forcing.width = forcing.width > 0 ? forcing.width : MODEL_WIDTH;
    forcing.height = forcing.height > 0 ? forcing.height : MODEL_HEIGHT;
    forcing.records = MAX(forcing.records, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_runtime->rank == 0) {
        write_here(path, &forcing);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void keep_warning(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)fraction;
    if (event == EKMAN_EVENT_WARNING) {
        MUST(text_append(test_arena, &((struct model *)subject)->told, "%s\n", text));
    }
}

struct model *forcing_open(const char *xml, int servers, int64_t memory, struct deal deal)
{
    const bool serves = test_runtime->rank >= test_runtime->size - servers;
    struct model *model = NEW(struct model, 1);
    MUST(text_append(test_arena, &model->told, "%s", ""));
    model_write_file("iodef.xml", xml);
    MUST(ekman_world_create(MPI_COMM_WORLD, serves ? NULL : "ocean", "iodef.xml", &model->world,
                            &model->comm));
    MUST(ekman_world_set_listener(model->world, keep_warning, model));
    MUST(memory > 0 ? ekman_world_set_memory(model->world, memory) : EKMAN_OK);
    if (serves) {
        MUST(ekman_world_serve(model->world));
    } else {
        model_create_context(model, "sea", model->comm, deal);
    }
    return model;
}

double *forcing_receive(const struct model *model, const char *field, int levels)
{
    const int64_t shape[] = {model->cells.count, levels};
    double *values = NEW(double, model->cells.count *levels);
    MODEL_MUST(model, ekman_recv(model->context, field, EKMAN_DOUBLE, 2, shape, values));
    return values;
}

void forcing_check(const struct model *model, const char *field, int levels, int64_t step)
{
    const struct hand *cells = &model->cells;
    const double *values = forcing_receive(model, field, levels);
    for (int k = 0; k < cells->count * levels; k++) {
        const int cell = k % cells->count;
        const bool is_masked = cells->flags != NULL && (cells->flags[cell] & EKMAN_CELL_MASKED);
        ASSERT_SAME_BITS(values[k],
                         is_masked ? MODEL_FILL
                                   : model_value(step, k / cells->count, cells->indices[cell]));
    }
}

void forcing_check_refusal(const struct model *model, const char *field, const char *part)
{
    const int64_t count = model->cells.count;
    CU_ASSERT_NOT_EQUAL(
        ekman_recv(model->context, field, EKMAN_DOUBLE, 1, &count, NEW(double, count)), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);

    /* The next collective call shares it. */
    const int64_t step = ekman_context_current_step(model->context);
    CU_ASSERT_NOT_EQUAL(ekman_context_step(model->context, step), EKMAN_OK);
    ASSERT_CONTAINS(ekman_context_message(model->context), part);
}
