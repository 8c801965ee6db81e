/* A context warns of a domain, or of an input file, whose cells do not tile the globe. */
#include <netcdf.h>
#include <string.h>

#include "support/test_input.h"

enum {
    COLUMNS = 24,
    ROWS = 18,
    CELLS = COLUMNS * ROWS,
    FLAWED_COLUMN = 7,
};

#define FLAW "a gap along column 7 and an overlap along column 8"

struct geometry {
    double *centres[2]; /* longitudes, and then latitudes */
    double *corners[2];
};

/* Cells of a global grid, in which one column may have the corners of the next. */
static struct geometry geometry_of(const int64_t *indices, int count, bool is_flawed)
{
    const struct geometry made = {{NEW(double, count), NEW(double, count)},
                                  {NEW(double, 4 * (size_t)count), NEW(double, 4 * (size_t)count)}};
    for (int k = 0; k < count; k++) {
        const int column = (int)(indices != NULL ? indices[k] : k) % COLUMNS;
        const int row = (int)(indices != NULL ? indices[k] : k) / COLUMNS;
        const int west = column + (is_flawed && column == FLAWED_COLUMN);
        made.centres[0][k] = 15 * (column + 0.5) + row + 0.5;
        made.centres[1][k] = 10 * (row + 0.5) - 90;
        for (int corner = 0; corner < 4; corner++) {
            const int edge = row + corner / 2;
            made.corners[0][4 * k + corner] = 15 * (west + (corner == 1 || corner == 2)) + edge;
            made.corners[1][4 * k + corner] = 10 * edge - 90;
        }
    }
    return made;
}

static int put_variable(int file, const char *name, int rank, const int *dimensions,
                        const double *values)
{
    int variable;
    files_must(nc_def_var(file, name, NC_DOUBLE, rank, dimensions, &variable), name);
    files_must(nc_put_var_double(file, variable, values), name);
    return variable;
}

static void put_text(int file, int variable, const char *name, const char *text)
{
    files_must(nc_put_att_text(file, variable, name, strlen(text), text), name);
}

static void write_input(bool is_flawed)
{
    static const char *const NAMES[2][3] = {{"lon", "lon_bnds", "degrees_east"},
                                            {"lat", "lat_bnds", "degrees_north"}};
    if (test_runtime->rank == 0) {
        const struct geometry geometry = geometry_of(NULL, CELLS, is_flawed);
        int file;
        int dimensions[3];
        files_must(nc_create("in.nc", NC_NETCDF4, &file), "in.nc");
        files_must(nc_def_dim(file, "y", ROWS, &dimensions[0]), "y");
        files_must(nc_def_dim(file, "x", COLUMNS, &dimensions[1]), "x");
        files_must(nc_def_dim(file, "nv", 4, &dimensions[2]), "nv");
        for (int k = 0; k < 2; k++) {
            const int centres = put_variable(file, NAMES[k][0], 2, dimensions, geometry.centres[k]);
            put_variable(file, NAMES[k][1], 3, dimensions, geometry.corners[k]);
            put_text(file, centres, "bounds", NAMES[k][1]);
            put_text(file, centres, "units", NAMES[k][2]);
        }
        put_text(file, put_variable(file, "v", 2, dimensions, geometry.centres[1]), "coordinates",
                 "lon lat");
        files_must(nc_close(file), "in.nc");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Returns the warnings of a model that reads the file onto its domain, on the first rank. */
static const char *warnings_of(bool is_domain_flawed, bool is_file_flawed)
{
    files_enter_folder();
    write_input(is_file_flawed);
    struct model *model = model_create_world(
        MODEL_XML("", "<file name='in' mode='read'><field id='v' domain_ref='map' "
                      "operation='once' method='nearest'/></file>"),
        test_runtime->size);
    MUST(ekman_context_create(model->world, "sea", model->comm, &model->context));
    const struct local_cells cells =
        decompose_cells(ekman_context_runtime(model->context), CELLS,
                        (struct decomposition_spec){.scattered = true});
    const struct geometry own = geometry_of(cells.indices, cells.count, is_domain_flawed);
    ekman_grid *grid;
    MODEL_MUST(model, ekman_grid_create_curvilinear(cells.distribution, COLUMNS, ROWS,
                                                    own.centres[0], own.centres[1], own.corners[0],
                                                    own.corners[1], &grid));
    MODEL_MUST(model, ekman_context_set_domain(model->context, "map", grid));
    ekman_grid_destroy(&grid);
    MODEL_MUST(model, ekman_context_start(model->context));
    model_close(model);
    return model->messages;
}

static void assert_one_warning(const char *warnings, const char *subject)
{
    if (test_runtime->rank == 0) {
        ASSERT_CONTAINS(warnings, subject);
        ASSERT_CONTAINS(warnings, FLAW);
        CU_ASSERT_PTR_EQUAL(strchr(warnings, '\n'), strrchr(warnings, '\n'));
    } else {
        CU_ASSERT_STRING_EQUAL(warnings, "");
    }
}

static void a_gap_in_a_domain_is_reported_once(void)
{
    assert_one_warning(warnings_of(true, false), "map");
}

static void a_gap_in_an_input_file_is_reported_once(void)
{
    assert_one_warning(warnings_of(false, true), "in.nc");
}

static void grids_that_tile_are_not_reported(void)
{
    CU_ASSERT_STRING_EQUAL(warnings_of(false, false), "");
}

const struct test TESTS[] = {
    TEST(a_gap_in_a_domain_is_reported_once),
    TEST(a_gap_in_an_input_file_is_reported_once),
    TEST(grids_that_tile_are_not_reported),
    {0},
};
