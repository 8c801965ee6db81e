/* The models of the tests of coupling. */
#include "support/troupe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/grid.h"
#include "support/model.h"
#include "support/stage.h"

int64_t troupe_memory;

static const double RADIUS = 6371000;
static const double RADIANS = M_PI / 180;

#define PLAYER_MUST(player, call)                                                                  \
    model_must(&(struct model){.context = (player)->context}, call, #call, __FILE__, __LINE__)

static const char *or_else(const char *text, const char *otherwise)
{
    return text != NULL ? text : otherwise;
}

static void clear_flag(void *flag)
{
    *(bool *)flag = false;
}

/* All the worlds of one test share a folder. */
static void enter_folder(void)
{
    static bool has_entered;
    if (!has_entered) {
        stage_enter_folder();
        has_entered = true;
        MUST(arena_defer(test_arena, clear_flag, &has_entered));
    }
}

static void write_xml(const struct role *roles, const char *couplings)
{
    char *xml = NULL;
    MUST(text_append(test_arena, &xml, "<simulation>"));
    for (const struct role *role = roles; role->id != NULL; role++) {
        MUST(text_append(
            test_arena, &xml,
            "<context id='%s'><calendar type='%s' start_date='%s' timestep='%s'/>%s"
            "<domain_definition><domain id='map'/><domain id='other'/></domain_definition>"
            "<axis_definition><axis id='depth' n_glo='%d'/></axis_definition>"
            "<grid_definition><grid id='number'><scalar/></grid></grid_definition>"
            "<field_definition prec='8'><field_group domain_ref='map'>%s</field_group>"
            "<field id='co2' grid_ref='number'/></field_definition>"
            "<file_definition>%s</file_definition></context>",
            role->id, or_else(role->calendar, "NoLeap"), or_else(role->start, "2000-01-01"),
            or_else(role->timestep, "1h"), or_else(role->more, ""), TROUPE_LEVELS, role->fields,
            or_else(role->files, "")));
    }
    MUST(text_append(test_arena, &xml,
                     "\n<coupling_definition period='1h'>%s</coupling_definition></simulation>",
                     couplings));
    model_write_file("iodef.xml", xml);
}

static void listen(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)event;
    (void)fraction;
    MUST(text_append(test_arena, &((struct troupe *)subject)->told, "%s\n", text));
}

static ekman_grid *open_grid(ekman_runtime *runtime, const char *name, bool has_land)
{
    ekman_grid *grid;
    MUST(ekman_grid_open(runtime, name, &grid));
    const int32_t count = grid->distribution->count;
    double *is_sea = NEW(double, count);
    for (int32_t cell = 0; cell < count; cell++) {
        double lon;
        double lat;
        grid_centre(grid, cell, &lon, &lat);
        is_sea[cell] = sin(2 * lon * RADIANS + 0.3) * cos(lat * RADIANS) < 0.45;
    }
    MUST(has_land ? grid_set_mask(grid, is_sea, true) : EKMAN_OK);
    return grid;
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
}

static void survey(ekman_runtime *serial, const struct role *role, const char *name,
                   struct ground *ground)
{
    ground->whole = open_grid(serial, name, role->has_land);
    ground->size = ground->whole->distribution->count;
    ground->lon = NEW(double, ground->size);
    ground->lat = NEW(double, ground->size);
    ground->areas = NEW(double, ground->size);
    ground->is_land = NEW(bool, ground->size);
    MUST(ekman_grid_centres(ground->whole, ground->lon, ground->lat));
    MUST(ekman_grid_areas(ground->whole, ground->areas));
    for (int32_t cell = 0; cell < ground->size; cell++) {
        ground->areas[cell] *= RADIUS * RADIUS * (role->has_areas ? 1 + 0.01 * (cell % 7) : 1);
        ground->is_land[cell] = distribution_flags(ground->whole->distribution, cell) != 0;
    }
}

static double *pick(const struct ground *ground, int levels, const double *whole)
{
    double *own = NEW(double, ground->count *levels);
    for (int64_t k = 0; k < ground->count * levels; k++) {
        own[k] = whole[k / ground->count * ground->size + ground->indices[k % ground->count]];
    }
    return own;
}

static ekman_grid *take_block(ekman_runtime *runtime, const char *name, bool has_land,
                              struct ground *ground)
{
    ekman_grid *grid = open_grid(runtime, name, has_land);
    ground->count = grid->distribution->count;
    MUST(ekman_distribution_indices(grid->distribution, ground->indices));
    for (int32_t k = 0; k < ground->count; k++) {
        ground->flags[k] = distribution_flags(grid->distribution, k);
    }
    return grid;
}

/* The whole grid's coordinates, on a distribution of the ground's cells. */
static ekman_grid *rebuild(const struct ground *ground, const ekman_distribution *cells)
{
    const struct zonal *zonal = ground->whole->zonal;
    const int width = grid_corner_count(ground->whole);
    ekman_grid *grid;
    if (zonal != NULL) {
        MUST(ekman_grid_create_rectilinear(cells, zonal->lon.count, zonal->lat.count,
                                           zonal->lon.centres, zonal->lat.centres,
                                           zonal->lon.bounds, zonal->lat.bounds, &grid));
        return grid;
    }
    double *corner_lon = NEW(double, width * ground->count);
    double *corner_lat = NEW(double, width * ground->count);
    for (int64_t k = 0; k < ground->count; k++) {
        grid_corners(ground->whole, (int32_t)ground->indices[k], corner_lon + k * width,
                     corner_lat + k * width);
    }
    MUST(ekman_grid_create_unstructured(cells, width, pick(ground, 1, ground->lon),
                                        pick(ground, 1, ground->lat), corner_lon, corner_lat,
                                        &grid));
    return grid;
}

static ekman_grid *scatter(ekman_runtime *runtime, struct ground *ground)
{
    const int idle = runtime->size >= 3;
    const int busy = runtime->size - idle;
    for (int64_t cell = ground->size; cell-- > 0;) {
        const int owner = (int)(cell * cell / 7 % busy);
        const uint8_t masked = ground->is_land[cell] ? EKMAN_CELL_MASKED : 0;
        for (int copy = 0; copy <= (cell % 5 == 0) && !(masked && cell % 2); copy++) {
            if (idle + (owner + copy) % busy == runtime->rank) {
                ground->indices[ground->count] = cell;
                ground->flags[ground->count++] = copy ? masked | EKMAN_CELL_COPY : masked;
            }
        }
    }
    ekman_distribution *cells;
    MUST(ekman_distribution_create(runtime, ground->size, ground->count, ground->indices,
                                   ground->flags, &cells));
    return rebuild(ground, cells);
}

static void describe(struct player *player, const struct role *role, int which)
{
    const char *domain = which == 0 ? "map" : "other";
    ekman_runtime *runtime = ekman_context_runtime(player->context);
    struct ground *ground = &player->grounds[which];
    ground->indices = NEW(int64_t, 2 * ground->size);
    ground->flags = NEW(uint8_t, 2 * ground->size);
    ekman_grid *grid = role->is_scattered
                           ? scatter(runtime, ground)
                           : take_block(runtime, which == 0 ? role->grid : role->other_grid,
                                        role->has_land, ground);
    PLAYER_MUST(player, ekman_context_set_domain(player->context, domain, grid));
    ekman_grid_destroy(&grid);
    if (role->has_areas) {
        PLAYER_MUST(player, ekman_context_set_areas(player->context, domain, ground->count,
                                                    pick(ground, 1, ground->areas)));
    }
}

static ekman_status start(struct troupe *troupe, const struct role *role, MPI_Comm comm,
                          struct player *player)
{
    MUST(ekman_context_create(troupe->world, role->id, comm, &player->context));
    for (int which = 0; which < 1 + (role->other_grid != NULL); which++) {
        describe(player, role, which);
    }
    MUST(role->restart != NULL ? ekman_context_set_restart(player->context, role->restart)
                               : EKMAN_OK);
    if (role->prepare != NULL) {
        role->prepare(player);
    }
    const ekman_status status = ekman_context_start(player->context);
    if (status != EKMAN_OK) {
        listen(troupe, EKMAN_EVENT_WARNING, ekman_context_message(player->context), 0);
    }
    return status;
}

static ekman_status start_all(struct troupe *troupe, enum layout layout, const struct role *roles,
                              int own_role, MPI_Comm model)
{
    const int rank = test_runtime->rank;
    ekman_status status = EKMAN_OK;
    for (int i = 0; i < troupe->count; i++) {
        const bool sits_out = layout == LAYOUT_OVERLAPPING && test_runtime->size > 1 &&
                              rank == i % test_runtime->size;
        const bool plays = !roles[i].is_missing && !sits_out && (own_role < 0 || own_role == i);
        MPI_Comm comm;
        MPI_Comm_split(model, plays ? 0 : MPI_UNDEFINED, layout == LAYOUT_OVERLAPPING ? -rank : 0,
                       &comm);
        if (plays) {
            const ekman_status started = start(troupe, &roles[i], comm, &troupe->players[i]);
            status = status == EKMAN_OK ? started : status;
            MPI_Comm_free(&comm);
        }
    }
    return status;
}

ekman_status troupe_start(enum layout layout, const struct role *roles, const char *couplings,
                          struct troupe **troupe)
{
    struct troupe *made = *troupe = NEW(struct troupe, 1);
    ekman_runtime *serial;
    MUST(ekman_runtime_create_serial(&serial));
    MUST(arena_defer(test_arena, destroy_runtime, serial));
    MUST(text_append(test_arena, &made->told, "%s", ""));
    for (const struct role *role = roles; role->id != NULL; role++, made->count++) {
        survey(serial, role, role->grid, &made->players[made->count].grounds[0]);
        if (role->other_grid != NULL) {
            survey(serial, role, role->other_grid, &made->players[made->count].grounds[1]);
        }
    }
    enter_folder();
    write_xml(roles, couplings);

    const bool is_apart = layout == LAYOUT_APART && test_runtime->size >= made->count;
    const int own_role = is_apart ? (test_runtime->rank + 1) % made->count : -1;
    MPI_Comm model;
    const ekman_status status =
        ekman_world_create(MPI_COMM_WORLD, is_apart ? roles[own_role].id : "climate", "iodef.xml",
                           &made->world, &model);
    if (status != EKMAN_OK) {
        listen(made, EKMAN_EVENT_WARNING, ekman_world_message(made->world), 0);
        return status;
    }
    MUST(ekman_world_set_listener(made->world, listen, made));
    MUST(troupe_memory > 0 ? ekman_world_set_memory(made->world, troupe_memory) : EKMAN_OK);
    MUST(ekman_world_set_time_limit(made->world, 1000));
    troupe_memory = 0;
    return start_all(made, layout, roles, own_role, model);
}

static void must_in_world(const struct troupe *troupe, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s%s\n", troupe->told, ekman_world_message(troupe->world));
    }
    MUST(status);
}

struct troupe *troupe_open(enum layout layout, const struct role *roles, const char *couplings)
{
    struct troupe *troupe;
    const ekman_status status = troupe_start(layout, roles, couplings, &troupe);
    must_in_world(troupe, status);
    must_in_world(troupe, ekman_world_connect(troupe->world));
    return troupe;
}

void troupe_close(struct troupe *troupe)
{
    for (int i = 0; i < troupe->count; i++) {
        struct player *player = &troupe->players[i];
        PLAYER_MUST(player,
                    player->context != NULL ? ekman_context_finish(player->context) : EKMAN_OK);
        ekman_context_destroy(&player->context);
    }
    must_in_world(troupe, ekman_world_finish(troupe->world));
    ekman_world_destroy(&troupe->world);
}

const char *troupe_abandon(struct troupe *troupe)
{
    for (int i = 0; i < troupe->count; i++) {
        ekman_context *context = troupe->players[i].context;
        if (context != NULL && ekman_context_finish(context) != EKMAN_OK) {
            listen(troupe, EKMAN_EVENT_WARNING, ekman_context_message(context), 0);
        }
    }
    if (ekman_world_finish(troupe->world) != EKMAN_OK) {
        listen(troupe, EKMAN_EVENT_WARNING, ekman_world_message(troupe->world), 0);
    }
    ekman_world_destroy(&troupe->world);
    return troupe->told;
}

bool troupe_has_heard(const char *text, const char *part)
{
    int64_t has = strstr(text, part) != NULL;
    MUST(collective_max(test_runtime, &has, 1));
    if (!has) {
        (void)fprintf(stderr, "rank %d heard: %s\n", test_runtime->rank, text);
    }
    return has;
}

void player_step(const struct player *player, int64_t step)
{
    PLAYER_MUST(player,
                player->context != NULL ? ekman_context_step(player->context, step) : EKMAN_OK);
}

void player_save(const struct player *player, const char *path)
{
    PLAYER_MUST(player,
                player->context != NULL ? ekman_context_save(player->context, path) : EKMAN_OK);
}

static const struct ground *ground_of(const struct player *player, const char *field)
{
    return &player->grounds[field[strlen(field) - 1] == '2'];
}

void player_send(const struct player *player, const char *field, int levels, const double *whole)
{
    const struct ground *ground = ground_of(player, field);
    if (player->context != NULL) {
        PLAYER_MUST(player,
                    ekman_send(player->context, field, EKMAN_DOUBLE, 1,
                               &(int64_t){ground->count * levels}, pick(ground, levels, whole)));
    }
}

ekman_status player_try(const struct player *player, const char *field, int levels, double **whole)
{
    const struct ground *ground = ground_of(player, field);
    *whole = NEW(double, ground->size *levels);
    for (int64_t k = 0; k < ground->size * levels; k++) {
        (*whole)[k] = (double)NAN;
    }
    if (player->context == NULL) {
        return EKMAN_OK;
    }
    double *own = pick(ground, levels, *whole);
    TRY(ekman_recv(player->context, field, EKMAN_DOUBLE, 1, &(int64_t){ground->count * levels},
                   own));
    for (int64_t k = 0; k < ground->count * levels; k++) {
        (*whole)[k / ground->count * ground->size + ground->indices[k % ground->count]] = own[k];
    }
    return EKMAN_OK;
}

double *player_receive(const struct player *player, const char *field, int levels)
{
    double *whole;
    PLAYER_MUST(player, player_try(player, field, levels, &whole));
    return whole;
}

void player_expect(const struct player *player, const char *field, int levels, const double *whole,
                   double tolerance)
{
    const struct ground *ground = ground_of(player, field);
    const double *received = player_receive(player, field, levels);
    for (int64_t k = 0; k < ground->count * levels; k++) {
        const int64_t cell = ground->indices[k % ground->count];
        const int64_t at = k / ground->count * ground->size + cell;
        if (ground->is_land[cell] || isnan(whole[at])) {
            CU_ASSERT_TRUE(isnan(received[at]));
        } else if (tolerance > 0) {
            ASSERT_NEAR(received[at], whole[at], tolerance);
        } else {
            ASSERT_SAME_BITS(received[at], whole[at]);
        }
    }
}

double *ground_field(const struct ground *ground, int64_t step, int levels)
{
    double *values = NEW(double, ground->size *levels);
    for (int64_t k = 0; k < ground->size * levels; k++) {
        const int64_t level = k / ground->size;
        const double lon = ground->lon[k % ground->size] * RADIANS;
        const double lat = ground->lat[k % ground->size] * RADIANS;
        values[k] = (double)(3 + level) + cos(lat) * sin(lon + (double)step) + sin(lat) / 3;
    }
    return values;
}

double *ground_remap(const struct ground *from, const struct ground *to, const char *method,
                     int levels, const double *values, bool fills)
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

double ground_integral(const struct ground *ground, const double *values, const double *factors)
{
    long double own = 0;
    for (int64_t k = 0; k < ground->count; k++) {
        const int64_t cell = ground->indices[k];
        const double term =
            ground->areas[cell] * values[cell] * (factors != NULL ? factors[cell] : 1);
        own += ground->flags[k] != 0 || isnan(term) ? 0 : term;
    }
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return (double)own;
}
