/* The public remapper gives the bits that `ekman regrid` writes, and rejects bad arguments. */
#include <netcdf.h>
#include <string.h>

#include "comm/collective.h"
#include "plan/strided_array.h"
#include "support/cells.h"
#include "support/files.h"

enum {
    COLUMNS = 18, /* of which the last two repeat the first two */
    PERIOD = 16,
    ROWS = 7, /* of which the last lies beyond the fold */
    CELLS = COLUMNS * ROWS,
    LEVELS = 2,
    ONLY_IN_HALO = 2 * COLUMNS + 1 /* this cell is missing, but its duplicate is not */
};

static const double MISSING = 1e20; /* as a float, it is another number */
static const char *const TARGET = "r24x12";

/* The model's arrays, in its own decomposition, and a file with the same values. */
struct model {
    struct decomposed_grid source;
    struct decomposed_grid staggered;
    struct local_cells targets;
    ekman_grid *target;
    double *fields[2]; /* u and v, by level and global index */
    ekman_type type;
    ekman_layout layout;
};

static void put_variable(int file, const char *name, nc_type type, int rank, const int *dimensions,
                         const double *values, const char *units)
{
    int id;
    files_must(nc_def_var(file, name, type, rank, dimensions, &id), name);
    files_must(nc_put_att_text(file, id, "units", strlen(units), units), name);
    files_must(nc_put_att_double(file, id, "missing_value", type, type != NC_INT, &MISSING), name);
    files_must(nc_put_var_double(file, id, values), name);
}

static void put_text(int file, const char *variable, const char *name, const char *text)
{
    int id;
    files_must(nc_inq_varid(file, variable, &id), variable);
    files_must(nc_put_att_text(file, id, name, strlen(text), text), variable);
}

static int put_dimension(int file, const char *name, size_t length)
{
    int id;
    files_must(nc_def_dim(file, name, length, &id), name);
    return id;
}

/* CF has no masks, so the masked grid is a SCRIP file. */
static void write_masked_grid(const struct decomposed_grid *grid)
{
    double mask[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        mask[cell] = grid->local.readable[cell];
    }
    int file;
    files_must(nc_create("grid.nc", NC_NETCDF4, &file), "grid.nc");
    const int sizes[] = {put_dimension(file, "grid_size", CELLS),
                         put_dimension(file, "grid_corners", 4),
                         put_dimension(file, "grid_rank", 2)};
    put_variable(file, "grid_dims", NC_INT, 1, sizes + 2, (double[]){COLUMNS, ROWS}, "1");
    put_variable(file, "grid_imask", NC_INT, 1, sizes, mask, "1");
    put_variable(file, "grid_center_lon", NC_DOUBLE, 1, sizes, grid->cells.lon, "degrees");
    put_variable(file, "grid_center_lat", NC_DOUBLE, 1, sizes, grid->cells.lat, "degrees");
    put_variable(file, "grid_corner_lon", NC_DOUBLE, 2, sizes, grid->cells.corner_lon, "degrees");
    put_variable(file, "grid_corner_lat", NC_DOUBLE, 2, sizes, grid->cells.corner_lat, "degrees");
    files_must(nc_close(file), "grid.nc");
}

static void write_fields(const struct model *model)
{
    static const char *const NAMES[2][6] = {
        {"u", "lon_a", "lat_a", "lon_a_bounds", "lat_a_bounds", "lon_a lat_a"},
        {"v", "lon_b", "lat_b", "lon_b_bounds", "lat_b_bounds", "lon_b lat_b"}};
    int file;
    files_must(nc_create("in.nc", NC_NETCDF4, &file), "in.nc");
    const int sizes[] = {put_dimension(file, "level", LEVELS), put_dimension(file, "y", ROWS),
                         put_dimension(file, "x", COLUMNS), put_dimension(file, "corner", 4)};
    for (int k = 0; k < 2; k++) {
        const char *const *names = NAMES[k];
        const struct cells *cells = k == 0 ? &model->source.cells : &model->staggered.cells;
        put_variable(file, names[0], model->type == EKMAN_FLOAT ? NC_FLOAT : NC_DOUBLE, 3, sizes,
                     model->fields[k], "m/s");
        put_variable(file, names[1], NC_DOUBLE, 2, sizes + 1, cells->lon, "degrees_east");
        put_variable(file, names[2], NC_DOUBLE, 2, sizes + 1, cells->lat, "degrees_north");
        put_variable(file, names[3], NC_DOUBLE, 3, sizes + 1, cells->corner_lon, "degrees_east");
        put_variable(file, names[4], NC_DOUBLE, 3, sizes + 1, cells->corner_lat, "degrees_north");
        put_text(file, names[0], "coordinates", names[5]);
        put_text(file, names[1], "bounds", names[3]);
        put_text(file, names[2], "bounds", names[4]);
    }
    files_must(nc_close(file), "in.nc");
}

/* A staggered model has no mask. In any other, v is on the same grid as u. */
static struct model make_model(ekman_type type, ekman_layout layout, bool is_staggered)
{
    struct model model = {.type = type, .layout = layout};
    const struct decomposition_spec spec = {.scattered = true, .masked = is_staggered ? 0 : 0.15};
    model.source = cells_decompose(cells_of_folded_cap(COLUMNS, ROWS, PERIOD, ROWS - 1),
                                   decompose_cells(test_runtime, CELLS, spec));
    model.staggered = model.source;
    if (is_staggered) {
        model.staggered = cells_decompose(cells_of_folded_cap(COLUMNS, ROWS, PERIOD, ROWS - 1.5),
                                          decompose_cells(test_runtime, CELLS, spec));
    }
    MUST(ekman_grid_open(test_runtime, TARGET, &model.target));
    const ekman_distribution *targets = ekman_grid_distribution(model.target);
    model.targets.size = (int)ekman_distribution_global_size(targets);
    model.targets.count = (int)ekman_distribution_count(targets);
    model.targets.indices = NEW(int64_t, model.targets.count);
    MUST(ekman_distribution_indices(targets, model.targets.indices));

    for (int k = 0; k < 2; k++) {
        model.fields[k] = NEW(double, (size_t)LEVELS *CELLS);
        for (int at = 0; at < LEVELS * CELLS; at++) {
            const bool is_missing = at == ONLY_IN_HALO || (at >= CELLS && at % COLUMNS % 8 < 3);
            model.fields[k][at] = is_missing ? MISSING : k + sin(at);
        }
    }

    files_enter_folder();
    if (test_runtime->rank == 0) {
        write_masked_grid(&model.source);
        write_fields(&model);
    }
    MUST(runtime_agree(test_runtime));
    return model;
}

static struct strided_array new_array(const struct model *model, const struct local_cells *cells)
{
    return strided_array_of(NEW(double, (size_t)LEVELS * cells->count), model->type, LEVELS,
                            model->layout, cells->count);
}

static struct strided_array source_array(const struct model *model, int component)
{
    const struct local_cells *cells =
        component == 0 ? &model->source.local : &model->staggered.local;
    const struct strided_array array = new_array(model, cells);
    for (int level = 0; level < LEVELS; level++) {
        for (int cell = 0; cell < cells->count; cell++) {
            strided_set(&array, cell, level,
                        model->fields[component][(int64_t)level * CELLS + cells->indices[cell]]);
        }
    }
    return array;
}

/* `flags` holds pairs of an option and its value, and ends with null. */
static void run_command(const char *const *flags)
{
    ekman_job *job;
    MUST(ekman_job_create(test_runtime, "regrid", &job));
    MUST(ekman_job_set(job, "input", "in.nc"));
    MUST(ekman_job_set(job, "output", "out.nc"));
    MUST(ekman_job_set(job, "to", TARGET));
    MUST(ekman_job_set(job, "write-coverage", NULL));
    for (; flags[0] != NULL; flags += 2) {
        MUST(ekman_job_set(job, flags[0], flags[1]));
    }
    MUST(ekman_job_run(job));
    ekman_job_destroy(&job);
}

/* Compares an array with the command's output, and returns the number of missing values in that. */
static int expect_output(const struct model *model, const char *variable,
                         const struct strided_array *array)
{
    const int size = model->targets.size;
    const double missing = model->type == EKMAN_FLOAT ? (double)(float)MISSING : MISSING;
    const double *expected = files_read_variable("out.nc", variable, LEVELS * size);
    for (int level = 0; level < LEVELS; level++) {
        for (int cell = 0; cell < model->targets.count; cell++) {
            const double value = expected[(int64_t)level * size + model->targets.indices[cell]];
            ASSERT_SAME_BITS(strided_get(array, cell, level), isnan(value) ? missing : value);
        }
    }
    int gaps = 0;
    for (int at = 0; at < LEVELS * size; at++) {
        gaps += isnan(expected[at]) != 0;
    }
    CU_ASSERT(gaps < LEVELS * size);
    return gaps;
}

static ekman_remapper *create(const ekman_grid *source, const ekman_grid *target,
                              ekman_remapper_options options)
{
    ekman_remapper *remapper;
    MUST(ekman_remapper_create(source, target, &options, sizeof options, &remapper));
    return remapper;
}

static int expect_scalar(const struct model *model, ekman_remapper *remapper)
{
    const struct strided_array source = source_array(model, 0);
    const struct strided_array target = new_array(model, &model->targets);
    const struct strided_array coverage = new_array(model, &model->targets);
    MUST(ekman_remapper_run(remapper, model->type, LEVELS, model->layout, MISSING, source.values,
                            target.values, coverage.values));
    CU_ASSERT(memcmp(source.values, source_array(model, 0).values,
                     sizeof(double) * LEVELS * (size_t)model->source.local.count) == 0);
    expect_output(model, "u_coverage", &coverage);
    return expect_output(model, "u", &target);
}

static void scalars_have_the_bits_of_the_command(void)
{
    static const struct {
        ekman_remapper_options options;
        const char *flags[9];
    } CASES[] = {
        {.flags = {"from", "grid.nc"}},
        {{.method = "conservative2", .normalize = EKMAN_NORMALIZE_CELL, .min_coverage = 0.4},
         {"from", "grid.nc", "method", "conservative2", "normalize", "cell", "min-coverage",
          "0.4"}},
        {{.method = "conservative2", .no_limit = true},
         {"from", "grid.nc", "method", "conservative2", "no-limit", NULL}},
        {{.method = "bilinear", .has_min_coverage = true},
         {"from", "grid.nc", "method", "bilinear", "min-coverage", "0"}},
        {{.fill = EKMAN_FILL_NEAREST}, {"from", "grid.nc", "fill", "nearest"}}};
    for (ekman_type type = EKMAN_FLOAT; type <= EKMAN_DOUBLE; type++) {
        struct model model = make_model(type, EKMAN_LEVELS_SLOWEST, false);
        for (size_t i = 0; i < COUNT_OF(CASES); i++) {
            harness_case("type %d, case %zu", type, i);
            run_command(CASES[i].flags);
            ekman_remapper *remapper = create(model.source.grid, model.target, CASES[i].options);
            for (model.layout = 0; model.layout <= EKMAN_LEVELS_FASTEST; model.layout++) {
                const int gaps = expect_scalar(&model, remapper);
                CU_ASSERT_EQUAL(gaps == 0, CASES[i].options.fill == EKMAN_FILL_NEAREST);
            }
            ekman_remapper_destroy(&remapper);
        }
    }
}

/* On a grid without a mask, the weights use the duplicate with the lower index. */
static void a_missing_cell_takes_the_value_of_its_duplicate(void)
{
    const struct model model = make_model(EKMAN_DOUBLE, EKMAN_LEVELS_SLOWEST, true);
    const ekman_grid *grid = model.source.grid;
    const struct local_cells *cells = &model.source.local;
    ekman_remapper *remapper = create(grid, grid, (ekman_remapper_options){.method = "nearest"});
    double *target = NEW(double, cells->count);
    MUST(ekman_remapper_run(remapper, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, MISSING,
                            source_array(&model, 0).values, target, NULL));

    double found = 0;
    for (int cell = 0; cell < cells->count; cell++) {
        found = cells->indices[cell] == ONLY_IN_HALO ? 2 + target[cell] : found;
    }
    MUST(collective_max_real(test_runtime, &found, 1));
    ASSERT_SAME_BITS(found, 2 + model.fields[0][ONLY_IN_HALO + PERIOD]);
}

static void expect_vector(const struct model *model, ekman_remapper *u, ekman_remapper *v)
{
    const struct strided_array results[] = {new_array(model, &model->targets),
                                            new_array(model, &model->targets),
                                            new_array(model, &model->targets)};
    const void *sources[] = {source_array(model, 0).values, source_array(model, 1).values};
    MUST(ekman_remapper_run_vector((ekman_remapper *[]){u, v}, EKMAN_ALONG_GRID, EKMAN_EAST_NORTH,
                                   model->type, LEVELS, model->layout, MISSING, sources,
                                   (void *[]){results[0].values, results[1].values},
                                   results[2].values));
    expect_output(model, "u", &results[0]);
    expect_output(model, "v", &results[1]);
    expect_output(model, "u_coverage", &results[2]);
}

static void a_filled_vector_along_the_grid_has_the_bits_of_the_command(void)
{
    const struct model model = make_model(EKMAN_FLOAT, EKMAN_LEVELS_FASTEST, false);
    run_command((const char *[]){"from", "grid.nc", "vector", "u,v:grid", "fill", "nearest", NULL});
    ekman_remapper *remapper = create(model.source.grid, model.target,
                                      (ekman_remapper_options){.fill = EKMAN_FILL_NEAREST});
    expect_vector(&model, remapper, remapper);
}

static void a_staggered_vector_has_the_bits_of_the_command(void)
{
    const struct model model = make_model(EKMAN_DOUBLE, EKMAN_LEVELS_SLOWEST, true);
    const ekman_remapper_options options = {.method = "bilinear"};
    run_command((const char *[]){"vector", "u,v:grid", "method", "bilinear", NULL});
    expect_vector(&model, create(model.source.grid, model.target, options),
                  create(model.staggered.grid, model.target, options));
}

/* The rows of these boxes do not run east, so a wrong direction at either end would show. */
static void a_vector_returns_to_the_directions_of_the_grid(void)
{
    const struct decomposed_grid boxes = cells_grid(cells_of_rotated_boxes(12, 6));
    const int count = boxes.local.count;
    const double *u = local_cells_pick(&boxes.local, cells_random_field(&boxes.cells), 1);
    const double *v = local_cells_pick(&boxes.local, cells_random_field(&boxes.cells), 1);
    double *results[] = {NEW(double, count), NEW(double, count)};
    ekman_remapper *remapper =
        create(boxes.grid, boxes.grid, (ekman_remapper_options){.method = "nearest"});
    MUST(ekman_remapper_run_vector((ekman_remapper *[]){remapper, remapper}, EKMAN_ALONG_GRID,
                                   EKMAN_ALONG_GRID, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN,
                                   (const void *[]){u, v}, (void *[]){results[0], results[1]},
                                   NULL));
    for (int cell = 0; cell < count; cell++) {
        ASSERT_NEAR(results[0][cell], u[cell], 1e-14);
        ASSERT_NEAR(results[1][cell], v[cell], 1e-14);
    }
}

static void saved_weights_serve_the_command_and_another_remapper(void)
{
    struct model model = make_model(EKMAN_DOUBLE, EKMAN_LEVELS_SLOWEST, false);
    ekman_remapper *computed;
    MUST(ekman_remapper_create(model.source.grid, model.target, NULL, 0, &computed));
    MUST(ekman_remapper_write(computed, "scrip", "first.nc"));

    char path[] = "first.nc";
    ekman_remapper *read =
        create(model.source.grid, model.target, (ekman_remapper_options){.weights = path});
    path[0] = '\0';
    ekman_grid_destroy(&model.source.grid);
    ekman_grid_destroy(&model.target);
    MUST(ekman_remapper_write(read, "esmf", "second.nc"));

    run_command((const char *[]){"from", "grid.nc", "weights", "second.nc", NULL});
    expect_scalar(&model, read);
    expect_scalar(&model, computed);
}

static void a_rank_without_cells_passes_null(void)
{
    const struct cells boxes = cells_of_boxes(6, 4);
    const struct decomposed_grid source =
        cells_decompose(boxes, decompose_cells(test_runtime, boxes.count,
                                               (struct decomposition_spec){.group = GROUP_FIRST}));
    const struct decomposed_grid target =
        cells_decompose(boxes, decompose_cells(test_runtime, boxes.count,
                                               (struct decomposition_spec){.group = GROUP_LAST}));
    const double *field = cells_random_field(&boxes);
    double *found = target.local.count > 0 ? NEW(double, target.local.count) : NULL;
    MUST(ekman_remapper_run(create(source.grid, target.grid, (ekman_remapper_options){0}),
                            EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN,
                            source.local.count > 0 ? field : NULL, found, NULL));
    for (int cell = 0; cell < target.local.count; cell++) {
        ASSERT_NEAR(found[cell], field[cell], 1e-14);
    }
}

static void expect_rejected(ekman_status status, const char *words)
{
    CU_ASSERT_EQUAL(status, EKMAN_ERROR_ARGUMENT);
    ASSERT_CONTAINS(ekman_runtime_message(test_runtime), words);
}

static void bad_options_on_one_rank_are_rejected_on_all(void)
{
    static const struct {
        ekman_remapper_options options;
        const char *words;
    } CASES[] = {{{.method = "bilinaer"}, "unknown method 'bilinaer'"},
                 {{.method = "nearest", .weights = "map.nc"}, "not both"},
                 {{.normalize = 2}, "'normalize'"},
                 {{.fill = 2}, "'fill'"},
                 {{.min_coverage = 1.5}, "from 0 to 1, not 1.5"},
                 {{.min_coverage = NAN}, "from 0 to 1"},
                 {{.method = "nearest"}, "disagree"},
                 {{.weights = "map.nc"}, "disagree"},
                 {{.fill = EKMAN_FILL_NEAREST}, "disagree"}};
    const bool errs = test_runtime->rank == test_runtime->size - 1;
    const ekman_grid *grid = cells_grid(cells_of_boxes(6, 4)).grid;
    ekman_remapper *remapper;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        if (test_runtime->size > 1 || strcmp(CASES[i].words, "disagree") != 0) {
            expect_rejected(ekman_remapper_create(grid, grid, errs ? &CASES[i].options : NULL,
                                                  sizeof CASES[i].options, &remapper),
                            CASES[i].words);
            CU_ASSERT_PTR_NULL(remapper);
        }
    }
    expect_rejected(ekman_remapper_create(errs ? NULL : grid, grid, NULL, 0, &remapper),
                    "'source' is null");
    expect_rejected(ekman_remapper_create(grid, errs ? NULL : grid, NULL, 0, &remapper),
                    "'target' is null");
    expect_rejected(ekman_remapper_create(grid, grid, NULL, 0, errs ? NULL : &remapper),
                    "'remapper' is null");
}

static void options_of_a_later_release_serve_unless_they_set_a_new_member(void)
{
    struct {
        ekman_remapper_options known;
        double added;
    } options = {0};
    const ekman_grid *grid = cells_grid(cells_of_boxes(6, 4)).grid;
    ekman_remapper *remapper;
    MUST(ekman_remapper_create(grid, grid, &options.known, sizeof options, &remapper));
    expect_rejected(ekman_remapper_create(grid, grid, &options.known, sizeof(void *), &remapper),
                    "'options_size'");
    options.added = 1;
    expect_rejected(ekman_remapper_create(grid, grid, &options.known, sizeof options, &remapper),
                    "does not have");
}

static ekman_status run_doubles(ekman_remapper *remapper, int levels, double missing,
                                const double *source, double *target)
{
    return ekman_remapper_run(remapper, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, missing, source,
                              target, NULL);
}

static void bad_runs_on_one_rank_are_rejected_on_all(void)
{
    const bool errs = test_runtime->rank == test_runtime->size - 1;
    const ekman_grid *grid = cells_grid(cells_of_boxes(6, 4)).grid;
    ekman_remapper *remapper = create(grid, grid, (ekman_remapper_options){0});
    ekman_remapper *other =
        create(grid, cells_grid(cells_of_boxes(4, 6)).grid, (ekman_remapper_options){0});
    double source[2 * 24] = {7};
    double target[2 * 24];
    MUST(run_doubles(remapper, 1, 0, source, target));

    expect_rejected(run_doubles(remapper, 1, 0, errs ? NULL : source, target), "'source' is null");
    expect_rejected(run_doubles(remapper, 1, 0, source, errs ? NULL : target), "'target' is null");
    expect_rejected(run_doubles(remapper, 1, 0, source, errs ? source : target), "same array");
    expect_rejected(run_doubles(remapper, 0, 0, source, target), "levels, not 0");
    expect_rejected(ekman_remapper_write(remapper, errs ? "cdo" : "esmf", "map.nc"), "not 'cdo'");
    if (test_runtime->size > 1) {
        expect_rejected(run_doubles(remapper, 1 + errs, 0, source, target), "disagree");
        expect_rejected(run_doubles(remapper, 1, errs, source, target), "disagree");
        expect_rejected(run_doubles(errs ? other : remapper, 1, 0, source, target), "disagree");
    }

    ekman_remapper *const wrong[] = {NULL, other};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ekman_remapper *const pair[] = {errs ? wrong[i] : remapper, remapper};
        expect_rejected(ekman_remapper_run_vector(pair, EKMAN_EAST_NORTH, EKMAN_EAST_NORTH,
                                                  EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN,
                                                  (const void *[]){source, source},
                                                  (void *[]){target, target + 24}, NULL),
                        "both to the same target grid");
    }

    target[0] = 0;
    MUST(run_doubles(remapper, 1, 0, source, target));
    ASSERT_NEAR(target[0], 7, 1e-14);
}

const struct test TESTS[] = {TEST(scalars_have_the_bits_of_the_command),
                             TEST(a_missing_cell_takes_the_value_of_its_duplicate),
                             TEST(a_filled_vector_along_the_grid_has_the_bits_of_the_command),
                             TEST(a_staggered_vector_has_the_bits_of_the_command),
                             TEST(a_vector_returns_to_the_directions_of_the_grid),
                             TEST(saved_weights_serve_the_command_and_another_remapper),
                             TEST(a_rank_without_cells_passes_null),
                             TEST(bad_options_on_one_rank_are_rejected_on_all),
                             TEST(options_of_a_later_release_serve_unless_they_set_a_new_member),
                             TEST(bad_runs_on_one_rank_are_rejected_on_all),
                             {0}};
