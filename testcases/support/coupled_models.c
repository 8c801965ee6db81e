/* The models of the tests of coupling. */
#include "support/coupled_models.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/cells/grid.h"
#include "model/world.h"
#include "support/model.h"

int64_t coupled_models_memory;
void (*coupled_models_add)(ekman_world *world);

static const double RADIUS = 6371000;
static const double RADIANS = M_PI / 180;

#define TEST_MODEL_MUST(model, call)                                                               \
    model_must(&(struct model){.context = (model)->context}, call, #call, __FILE__, __LINE__)

static const char *or_else(const char *text, const char *otherwise)
{
    return text != NULL ? text : otherwise;
}

static void clear_flag(void *flag)
{
    *(bool *)flag = false;
}

void coupled_models_enter_folder(void)
{
    static bool has_entered;
    if (!has_entered) {
        files_enter_folder();
        has_entered = true;
        MUST(arena_defer(test_arena, clear_flag, &has_entered));
    }
}

static void write_xml(const struct model_spec *specs, const char *couplings)
{
    char *xml = NULL;
    MUST(text_append(test_arena, &xml, "<simulation>"));
    for (const struct model_spec *spec = specs; spec->id != NULL; spec++) {
        MUST(text_append(
            test_arena, &xml,
            "<context id='%s'><calendar type='%s' start_date='%s' timestep='%s'/>%s"
            "<domain_definition><domain id='map'/><domain id='other'/></domain_definition>"
            "<axis_definition><axis id='depth' n_glo='%d'/></axis_definition>"
            "<grid_definition><grid id='number'><scalar/></grid></grid_definition>"
            "<field_definition prec='8'><field_group domain_ref='map'>%s</field_group>"
            "<field id='co2' grid_ref='number'/></field_definition>"
            "<file_definition>%s</file_definition></context>",
            spec->id, or_else(spec->calendar, "NoLeap"), or_else(spec->start, "2000-01-01"),
            or_else(spec->timestep, "1h"), or_else(spec->more, ""), COUPLED_LEVELS, spec->fields,
            or_else(spec->files, "")));
    }
    MUST(text_append(test_arena, &xml,
                     "\n<coupling_definition period='1h'>%s</coupling_definition></simulation>",
                     couplings));
    files_write_text("iodef.xml", xml);
}

static void listen(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)event;
    (void)fraction;
    struct coupled_models *coupled = subject;
    MUST(text_append(test_arena, &coupled->messages, "%s\n", text));
    if (strstr(text, "budget of") == text) {
        MUST(text_append(test_arena, &coupled->budgets, "%s\n", text));
    }
}

static ekman_grid *open_grid(ekman_runtime *runtime, const char *name, bool has_land)
{
    ekman_grid *handle;
    MUST(ekman_grid_open(runtime, name, &handle));
    const int32_t count = handle->distribution->count;
    double *is_sea = NEW(double, count);
    for (int32_t cell = 0; cell < count; cell++) {
        double lon;
        double lat;
        grid_centre(handle, cell, &lon, &lat);
        is_sea[cell] = sin(2 * lon * RADIANS + 0.3) * cos(lat * RADIANS) < 0.45;
    }
    MUST(has_land ? grid_set_mask(handle, is_sea, true) : EKMAN_OK);
    return handle;
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
}

static void describe_whole(ekman_runtime *serial, const struct model_spec *spec, const char *name,
                           struct test_grid *grid)
{
    grid->whole = open_grid(serial, name, spec->has_land);
    grid->size = grid->whole->distribution->count;
    grid->lon = NEW(double, grid->size);
    grid->lat = NEW(double, grid->size);
    grid->areas = NEW(double, grid->size);
    grid->is_land = NEW(bool, grid->size);
    MUST(ekman_grid_centres(grid->whole, grid->lon, grid->lat));
    MUST(ekman_grid_areas(grid->whole, grid->areas));
    for (int32_t cell = 0; cell < grid->size; cell++) {
        grid->areas[cell] *= RADIUS * RADIUS * (spec->has_areas ? 1 + 0.01 * (cell % 7) : 1);
        grid->is_land[cell] = distribution_flags(grid->whole->distribution, cell) != 0;
    }
}

static double *pick(const struct test_grid *grid, int levels, const double *whole)
{
    double *own = NEW(double, grid->count *levels);
    for (int64_t k = 0; k < grid->count * levels; k++) {
        own[k] = whole[k / grid->count * grid->size + grid->indices[k % grid->count]];
    }
    return own;
}

static ekman_grid *take_block(ekman_runtime *runtime, const char *name, bool has_land,
                              struct test_grid *grid)
{
    ekman_grid *handle = open_grid(runtime, name, has_land);
    grid->count = handle->distribution->count;
    MUST(ekman_distribution_indices(handle->distribution, grid->indices));
    for (int32_t k = 0; k < grid->count; k++) {
        grid->flags[k] = distribution_flags(handle->distribution, k);
    }
    return handle;
}

/* The whole grid's coordinates, on a distribution of this rank's cells. */
static ekman_grid *rebuild(const struct test_grid *grid, const ekman_distribution *cells)
{
    const struct zonal *zonal = grid->whole->zonal;
    const int width = grid_corner_count(grid->whole);
    ekman_grid *handle;
    if (zonal != NULL) {
        MUST(ekman_grid_create_rectilinear(cells, zonal->lon.count, zonal->lat.count,
                                           zonal->lon.centres, zonal->lat.centres,
                                           zonal->lon.bounds, zonal->lat.bounds, &handle));
        return handle;
    }
    double *corner_lon = NEW(double, width * grid->count);
    double *corner_lat = NEW(double, width * grid->count);
    for (int64_t k = 0; k < grid->count; k++) {
        grid_corners(grid->whole, (int32_t)grid->indices[k], corner_lon + k * width,
                     corner_lat + k * width);
    }
    MUST(ekman_grid_create_unstructured(cells, width, pick(grid, 1, grid->lon),
                                        pick(grid, 1, grid->lat), corner_lon, corner_lat, &handle));
    return handle;
}

static ekman_grid *scatter(ekman_runtime *runtime, struct test_grid *grid)
{
    const int idle = runtime->size >= 3;
    const int busy = runtime->size - idle;
    for (int64_t cell = grid->size; cell-- > 0;) {
        const int owner = (int)(cell * cell / 7 % busy);
        const uint8_t masked = grid->is_land[cell] ? EKMAN_CELL_MASKED : 0;
        for (int copy = 0; copy <= (cell % 5 == 0) && !(masked && cell % 2); copy++) {
            if (idle + (owner + copy) % busy == runtime->rank) {
                grid->indices[grid->count] = cell;
                grid->flags[grid->count++] = copy ? masked | EKMAN_CELL_COPY : masked;
            }
        }
    }
    ekman_distribution *cells;
    MUST(ekman_distribution_create(runtime, grid->size, grid->count, grid->indices, grid->flags,
                                   &cells));
    return rebuild(grid, cells);
}

static void describe(struct test_model *model, const struct model_spec *spec, int which)
{
    const char *domain = which == 0 ? "map" : "other";
    ekman_runtime *runtime = ekman_context_runtime(model->context);
    struct test_grid *grid = &model->grids[which];
    grid->indices = NEW(int64_t, 2 * grid->size);
    grid->flags = NEW(uint8_t, 2 * grid->size);
    ekman_grid *handle =
        spec->is_scattered
            ? scatter(runtime, grid)
            : take_block(runtime, which == 0 ? spec->grid : spec->other_grid, spec->has_land, grid);
    TEST_MODEL_MUST(model, ekman_context_set_domain(model->context, domain, handle));
    ekman_grid_destroy(&handle);
    if (spec->has_areas) {
        TEST_MODEL_MUST(model, ekman_context_set_areas(model->context, domain, grid->count,
                                                       pick(grid, 1, grid->areas)));
    }
}

static ekman_status start(struct coupled_models *coupled, const struct model_spec *spec,
                          MPI_Comm comm, struct test_model *model)
{
    MUST(ekman_context_create(coupled->world, spec->id, comm, &model->context));
    for (int which = 0; which < 1 + (spec->other_grid != NULL); which++) {
        describe(model, spec, which);
    }
    MUST(spec->restart != NULL ? ekman_context_set_restart(model->context, spec->restart)
                               : EKMAN_OK);
    if (spec->prepare != NULL) {
        spec->prepare(model);
    }
    const ekman_status status = ekman_context_start(model->context);
    if (status != EKMAN_OK) {
        listen(coupled, EKMAN_EVENT_WARNING, ekman_context_message(model->context), 0);
    }
    return status;
}

static ekman_status start_all(struct coupled_models *coupled, enum layout layout,
                              const struct model_spec *specs, int own_model, MPI_Comm model_comm)
{
    const int rank = test_runtime->rank;
    ekman_status status = EKMAN_OK;
    for (int i = 0; i < coupled->count; i++) {
        const bool sits_out = layout == LAYOUT_OVERLAPPING && test_runtime->size > 1 &&
                              rank == i % test_runtime->size;
        const bool takes_part =
            !specs[i].is_missing && !sits_out && (own_model < 0 || own_model == i);
        MPI_Comm comm;
        MPI_Comm_split(model_comm, takes_part ? 0 : MPI_UNDEFINED,
                       layout == LAYOUT_OVERLAPPING ? -rank : 0, &comm);
        if (takes_part) {
            const ekman_status started = start(coupled, &specs[i], comm, &coupled->models[i]);
            status = status == EKMAN_OK ? started : status;
            MPI_Comm_free(&comm);
        }
    }
    return status;
}

ekman_status coupled_models_start(enum layout layout, const struct model_spec *specs,
                                  const char *couplings, struct coupled_models **coupled)
{
    struct coupled_models *made = *coupled = NEW(struct coupled_models, 1);
    ekman_runtime *serial;
    MUST(ekman_runtime_create_serial(&serial));
    MUST(arena_defer(test_arena, destroy_runtime, serial));
    MUST(text_append(test_arena, &made->messages, "%s", ""));
    MUST(text_append(test_arena, &made->budgets, "%s", ""));
    for (const struct model_spec *spec = specs; spec->id != NULL; spec++, made->count++) {
        describe_whole(serial, spec, spec->grid, &made->models[made->count].grids[0]);
        if (spec->other_grid != NULL) {
            describe_whole(serial, spec, spec->other_grid, &made->models[made->count].grids[1]);
        }
    }
    coupled_models_enter_folder();
    write_xml(specs, couplings);

    const bool is_apart = layout == LAYOUT_APART && test_runtime->size >= made->count;
    const int own_model = is_apart ? (test_runtime->rank + 1) % made->count : -1;
    MPI_Comm model_comm;
    const ekman_status status =
        world_create(MPI_COMM_WORLD, is_apart ? specs[own_model].id : "climate", "iodef.xml",
                     coupled_models_add != NULL, &made->world, &model_comm);
    if (status != EKMAN_OK) {
        listen(made, EKMAN_EVENT_WARNING, ekman_world_message(made->world), 0);
        return status;
    }
    MUST(ekman_world_set_listener(made->world, listen, made));
    MUST(coupled_models_memory > 0 ? ekman_world_set_memory(made->world, coupled_models_memory)
                                   : EKMAN_OK);
    MUST(ekman_world_set_time_limit(made->world, 1000));
    if (coupled_models_add != NULL) {
        coupled_models_add(made->world);
    }
    coupled_models_memory = 0;
    coupled_models_add = NULL;
    return start_all(made, layout, specs, own_model, model_comm);
}

static void must_in_world(const struct coupled_models *coupled, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s%s\n", coupled->messages, ekman_world_message(coupled->world));
    }
    MUST(status);
}

struct coupled_models *coupled_models_open(enum layout layout, const struct model_spec *specs,
                                           const char *couplings)
{
    struct coupled_models *coupled;
    const ekman_status status = coupled_models_start(layout, specs, couplings, &coupled);
    must_in_world(coupled, status);
    must_in_world(coupled, ekman_world_connect(coupled->world));
    return coupled;
}

void coupled_models_close(struct coupled_models *coupled)
{
    for (int i = 0; i < coupled->count; i++) {
        struct test_model *model = &coupled->models[i];
        TEST_MODEL_MUST(model,
                        model->context != NULL ? ekman_context_finish(model->context) : EKMAN_OK);
        ekman_context_destroy(&model->context);
    }
    must_in_world(coupled, ekman_world_finish(coupled->world));
    ekman_world_destroy(&coupled->world);
}

const char *coupled_models_abandon(struct coupled_models *coupled)
{
    for (int i = 0; i < coupled->count; i++) {
        ekman_context *context = coupled->models[i].context;
        if (context != NULL && ekman_context_finish(context) != EKMAN_OK) {
            listen(coupled, EKMAN_EVENT_WARNING, ekman_context_message(context), 0);
        }
    }
    if (ekman_world_finish(coupled->world) != EKMAN_OK) {
        listen(coupled, EKMAN_EVENT_WARNING, ekman_world_message(coupled->world), 0);
    }
    ekman_world_destroy(&coupled->world);
    return coupled->messages;
}

void coupled_models_assert_rejected(const struct model_spec *specs, const char *couplings,
                                    const char *reason)
{
    struct coupled_models *coupled;
    harness_case("%s", couplings);
    if (coupled_models_start(LAYOUT_TURNS, specs, couplings, &coupled) == EKMAN_OK) {
        CU_ASSERT_EQUAL(ekman_world_connect(coupled->world), EKMAN_ERROR_INPUT);
        ASSERT_CONTAINS(ekman_world_message(coupled->world), reason);
    } else {
        ASSERT_CONTAINS(coupled->messages, reason);
    }
    (void)coupled_models_abandon(coupled);
}

bool any_rank_has_text(const char *text, const char *part)
{
    int64_t has = strstr(text, part) != NULL;
    MUST(collective_max(test_runtime, &has, 1));
    if (!has) {
        (void)fprintf(stderr, "rank %d has: %s\n", test_runtime->rank, text);
    }
    return has;
}

void test_model_step(const struct test_model *model, int64_t step)
{
    TEST_MODEL_MUST(model,
                    model->context != NULL ? ekman_context_step(model->context, step) : EKMAN_OK);
}

void test_model_save(const struct test_model *model, const char *path)
{
    TEST_MODEL_MUST(model,
                    model->context != NULL ? ekman_context_save(model->context, path) : EKMAN_OK);
}

static const struct test_grid *grid_of(const struct test_model *model, const char *field)
{
    return &model->grids[field[strlen(field) - 1] == '2'];
}

void test_model_send(const struct test_model *model, const char *field, int levels,
                     const double *whole)
{
    const struct test_grid *grid = grid_of(model, field);
    if (model->context != NULL) {
        TEST_MODEL_MUST(model,
                        ekman_send(model->context, field, EKMAN_DOUBLE, 1,
                                   &(int64_t){grid->count * levels}, pick(grid, levels, whole)));
    }
}

ekman_status test_model_try(const struct test_model *model, const char *field, int levels,
                            double **whole)
{
    const struct test_grid *grid = grid_of(model, field);
    *whole = NEW(double, grid->size *levels);
    for (int64_t k = 0; k < grid->size * levels; k++) {
        (*whole)[k] = (double)NAN;
    }
    if (model->context == NULL) {
        return EKMAN_OK;
    }
    double *own = pick(grid, levels, *whole);
    TRY(ekman_recv(model->context, field, EKMAN_DOUBLE, 1, &(int64_t){grid->count * levels}, own));
    for (int64_t k = 0; k < grid->count * levels; k++) {
        (*whole)[k / grid->count * grid->size + grid->indices[k % grid->count]] = own[k];
    }
    return EKMAN_OK;
}

double *test_model_receive(const struct test_model *model, const char *field, int levels)
{
    double *whole;
    TEST_MODEL_MUST(model, test_model_try(model, field, levels, &whole));
    return whole;
}

void test_model_expect(const struct test_model *model, const char *field, int levels,
                       const double *whole, double tolerance)
{
    const struct test_grid *grid = grid_of(model, field);
    const double *received = test_model_receive(model, field, levels);
    for (int64_t k = 0; k < grid->count * levels; k++) {
        const int64_t cell = grid->indices[k % grid->count];
        const int64_t at = k / grid->count * grid->size + cell;
        if (grid->is_land[cell] || isnan(whole[at])) {
            CU_ASSERT_TRUE(isnan(received[at]));
        } else if (tolerance > 0) {
            ASSERT_NEAR(received[at], whole[at], tolerance);
        } else {
            ASSERT_SAME_BITS(received[at], whole[at]);
        }
    }
}

double *test_grid_field(const struct test_grid *grid, int64_t step, int levels)
{
    double *values = NEW(double, grid->size *levels);
    for (int64_t k = 0; k < grid->size * levels; k++) {
        const int64_t level = k / grid->size;
        const double lon = grid->lon[k % grid->size] * RADIANS;
        const double lat = grid->lat[k % grid->size] * RADIANS;
        values[k] = (double)(3 + level) + cos(lat) * sin(lon + (double)step) + sin(lat) / 3;
    }
    return values;
}

double *test_grid_remap(const struct test_grid *from, const struct test_grid *to,
                        const char *method, int levels, const double *values, bool fills)
{
    double *remapped = NEW(double, to->size *levels);
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    ekman_fill *fill;
    MUST(ekman_weights_compute(from->whole, to->whole, method, &weights));
    MUST(ekman_plan_create(weights, from->whole->distribution, to->whole->distribution, &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, &exchange));
    MUST(ekman_exchange_run(exchange, values, remapped));
    if (fills) {
        MUST(ekman_fill_create(from->whole, to->whole, &fill));
        MUST(ekman_fill_run(fill, exchange, values, remapped));
    }
    return remapped;
}

double test_grid_integral(const struct test_grid *grid, const double *values, const double *factors)
{
    long double own = 0;
    for (int64_t k = 0; k < grid->count; k++) {
        const int64_t cell = grid->indices[k];
        const double term =
            grid->areas[cell] * values[cell] * (factors != NULL ? factors[cell] : 1);
        own += grid->flags[k] != 0 || isnan(term) ? 0 : term;
    }
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return (double)own;
}
