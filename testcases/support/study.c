/* The model of a study, and reading what it wrote. */
#include "support/study.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const double STUDY_PRESSURES[STUDY_LEVELS] = {1000, 850, 600, 400, 150};

static const char *const FILE_NAMES[SPLITS] = {"alone", "tiles", "scattered"};

static enum split last_split;

bool study_is_land(int cell)
{
    return cell % 7 == 2 || cell / STUDY_NI == 1;
}

double study_rough(int cell, int level)
{
    return 100 * sin(1.7 * cell * cell + 0.9 * level) * exp(cell % 5 - level);
}

double study_gappy(int cell, int level)
{
    const bool is_gap = (cell + 2 * level) % 5 == 0 || cell / STUDY_NI == 4 || cell % STUDY_NI == 7;
    return is_gap ? (double)NAN : study_rough(cell, level);
}

void study_must(const struct study *study, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "rank %d, %s: %s\n", study->rank, FILE_NAMES[study->split],
                      ekman_context_message(study->context));
        _Exit(EXIT_FAILURE);
    }
}

static struct plot tile_of(const struct study *study, int ni, int nj)
{
    const int across = nj == 1 ? study->size : study->size > 3 ? 3 : MIN(study->size, 2);
    const int parts[] = {across, study->size / across};
    const int mine[] = {study->rank % across, study->rank / across};
    const int sizes[] = {ni, nj};
    struct plot plot = {.indices = NEW(int, (size_t)ni *(size_t)nj)};
    for (int k = 0; k < 2 && mine[1] < parts[1]; k++) {
        plot.first[k] = sizes[k] * mine[k] / parts[k];
        plot.extents[k] = sizes[k] * (mine[k] + 1) / parts[k] - plot.first[k];
    }
    for (int j = 0; j < plot.extents[1]; j++) {
        for (int i = 0; i < plot.extents[0]; i++) {
            plot.indices[plot.count++] = (plot.first[1] + j) * ni + plot.first[0] + i;
        }
    }
    return plot;
}

struct plot study_plot(const struct study *study, int ni, int nj)
{
    if (study->split != SPLIT_SCATTERED) {
        return tile_of(study, ni, nj);
    }
    const int idle = study->size > 2;
    const int *order = random_order(ni * nj);
    struct plot plot = {.indices = NEW(int, (size_t)ni *(size_t)nj)};
    for (int k = 0; k < ni * nj; k++) {
        const int owner = idle + random_below(study->size - idle);
        const int second = random_chance(0.2) ? idle + random_below(study->size - idle) : owner;
        if (study->rank == owner || study->rank == second) {
            plot.indices[plot.count++] = order[k];
        }
    }
    return plot;
}

double *study_pick(const struct plot *plot, const double *global, int width)
{
    double *mine = NEW(double, (size_t)plot->count *(size_t)width);
    for (int k = 0; k < plot->count * width; k++) {
        mine[k] = global[plot->indices[k / width] * width + k % width];
    }
    return mine;
}

void study_set(const struct study *study, const char *element, const char *id, const char *name,
               double number)
{
    study_must(study,
               ekman_context_set_numbers(study->context, element, id, name, 0, NULL, &number));
}

void study_set_list(const struct study *study, const char *element, const char *id,
                    const char *name, int width, int count, const double *numbers)
{
    const int64_t shape[] = {width, count};
    study_must(study, ekman_context_set_numbers(study->context, element, id, name, 1 + (width >= 0),
                                                shape + (width < 0), numbers));
}

void study_share(const struct study *study, const char *id, const char *type, int ni, int nj,
                 const struct plot *plot)
{
    study_must(study, ekman_context_set_attribute(study->context, "domain", id, "type", type));
    study_set(study, "domain", id, "ni_glo", ni);
    study_set(study, "domain", id, "nj_glo", nj);
    if (study->split != SPLIT_SCATTERED) {
        study_set(study, "domain", id, "ibegin", plot->first[0]);
        study_set(study, "domain", id, "ni", plot->extents[0]);
        study_set(study, "domain", id, "jbegin", plot->first[1]);
        study_set(study, "domain", id, "nj", plot->extents[1]);
        return;
    }
    double *columns = NEW(double, plot->count);
    double *rows = NEW(double, plot->count);
    for (int k = 0; k < plot->count; k++) {
        const int row = plot->indices[k] / ni;
        columns[k] = plot->indices[k] % ni;
        rows[k] = row;
    }
    study_set_list(study, "domain", id, "i_index", STUDY_FLAT, plot->count, columns);
    study_set_list(study, "domain", id, "j_index", STUDY_FLAT, plot->count, rows);
}

void study_locate(const struct study *study, const char *id, const struct cells *cells,
                  const struct plot *plot)
{
    const char *const names[] = {"lonvalue_1d", "latvalue_1d", "bounds_lon_1d", "bounds_lat_1d"};
    const double *const lists[] = {cells->lon, cells->lat, cells->corner_lon, cells->corner_lat};
    for (int k = 0; k < 4; k++) {
        const int width = k < 2 ? STUDY_FLAT : cells->width;
        if (lists[k] != NULL) {
            study_set_list(study, "domain", id, names[k], width, plot->count,
                           study_pick(plot, lists[k], MAX(width, 1)));
        }
    }
}

static void describe_spread(const struct study *study)
{
    const struct plot *plot = &study->spread;
    double *indices = NEW(double, plot->count);
    double *values = NEW(double, plot->count);
    double *mask = NEW(double, plot->count);
    for (int k = 0; k < plot->count; k++) {
        indices[k] = plot->indices[k];
        values[k] = 10 * indices[k];
        mask[k] = values[k] != 30;
    }
    study_set(study, "axis", "spread", "n_glo", STUDY_SPREAD);
    if (study->split == SPLIT_SCATTERED) {
        study_set_list(study, "axis", "spread", "index", STUDY_FLAT, plot->count, indices);
    } else {
        study_set(study, "axis", "spread", "begin", plot->first[0]);
        study_set(study, "axis", "spread", "n", plot->count);
    }
    study_set_list(study, "axis", "spread", "value", STUDY_FLAT, plot->count, values);
    study_set_list(study, "axis", "spread", "mask", STUDY_FLAT, plot->count, mask);
}

static void describe_usual(struct study *study)
{
    const struct cells boxes = cells_of_boxes(STUDY_NI, STUDY_NJ);
    const struct cells ocean = cells_of_turned_boxes(STUDY_NI, STUDY_NJ);
    const struct cells cube = cells_of_cube(STUDY_CUBE_SIDE);
    study->boxes = study_plot(study, STUDY_NI, STUDY_NJ);
    study->cube = study_plot(study, STUDY_CUBE_CELLS, 1);
    study->spread = study_plot(study, STUDY_SPREAD, 1);
    study_share(study, "boxes", "rectilinear", STUDY_NI, STUDY_NJ, &study->boxes);
    study_share(study, "ocean", "curvilinear", STUDY_NI, STUDY_NJ, &study->boxes);
    study_share(study, "cube", "unstructured", STUDY_CUBE_CELLS, 1, &study->cube);
    study_locate(study, "boxes", &boxes, &study->boxes);
    study_locate(study, "ocean", &ocean, &study->boxes);
    study_locate(study, "cube", &cube, &study->cube);

    double *mask = NEW(double, study->boxes.count);
    for (int k = 0; k < study->boxes.count; k++) {
        mask[k] = !study_is_land(study->boxes.indices[k]);
    }
    study_set_list(study, "domain", "ocean", "mask_1d", STUDY_FLAT, study->boxes.count, mask);
    study_must(study, ekman_context_set_axis(study->context, "levels", STUDY_LEVELS,
                                             STUDY_PRESSURES, NULL));
    describe_spread(study);
}

static void send_usual(const struct study *study, const struct sent *field)
{
    int only = 0;
    const struct plot point = {.count = 1, .indices = &only};
    const struct plot *plot = text_is_one_of(field->on, "cube")            ? &study->cube
                              : text_is_one_of(field->on, "spread")        ? &study->spread
                              : text_is_one_of(field->on, "levels scalar") ? &point
                                                                           : &study->boxes;
    const int levels = text_is_one_of(field->on, "air sea levels") ? STUDY_LEVELS : 1;
    double *values = NEW(double, (size_t)plot->count *(size_t)levels);
    for (int k = 0; k < plot->count * levels; k++) {
        values[k] = field->formula(plot->indices[k % plot->count], k / plot->count);
    }
    study_must(study, ekman_send(study->context, field->id, EKMAN_DOUBLE, 2,
                                 (int64_t[]){plot->count, levels}, values));
}

static const char *or_nothing(const char *text)
{
    return text != NULL ? text : "";
}

static void write_xml(const struct plan_of_study *plan, enum split split)
{
    FILE *file = fopen("iodef.xml", "w");
    if (file == NULL) {
        abort();
    }
    (void)fputs("<simulation><context id='model'><calendar type='NoLeap' timestep='1h'/>\n"
                "<domain_definition><domain id='boxes'/><domain id='ocean'/><domain id='cube'/>"
                "</domain_definition><axis_definition><axis id='levels'/><axis id='spread'/>"
                "</axis_definition><grid_definition><grid id='scalar'><scalar/></grid>"
                "<grid id='air'><domain domain_ref='boxes'/><axis axis_ref='levels'/></grid>"
                "<grid id='sea'><domain domain_ref='ocean'/><axis axis_ref='levels'/></grid>"
                "</grid_definition><field_definition prec='8' operation='instant'>",
                file);
    for (const struct sent *field = plan->sent; field->id != NULL; field++) {
        const char *kind = text_is_one_of(field->on, "air sea scalar")  ? "grid"
                           : text_is_one_of(field->on, "levels spread") ? "axis"
                                                                        : "domain";
        (void)fprintf(file, "<field id='%s' %s_ref='%s'/>", field->id, kind, field->on);
    }
    (void)fprintf(file,
                  "</field_definition>\n%s\n<file_definition><file id='out' name='%s' "
                  "output_freq='1ts' %s>%s</file></file_definition>\n</context></simulation>\n",
                  or_nothing(plan->definitions), FILE_NAMES[split],
                  or_nothing(plan->file_attributes), plan->outputs);
    CU_ASSERT_EQUAL(fclose(file), 0);
}

static const char *run_model(const struct plan_of_study *plan, struct study *study)
{
    describe_usual(study);
    if (plan->describe != NULL) {
        plan->describe(study);
    }
    if (ekman_context_start(study->context) != EKMAN_OK) {
        const char *message = ekman_context_message(study->context);
        return memcpy(NEW(char, strlen(message) + 1), message, strlen(message) + 1);
    }
    study_must(study, ekman_context_step(study->context, 1));
    for (const struct sent *field = plan->sent; field->id != NULL; field++) {
        send_usual(study, field);
    }
    if (plan->send != NULL) {
        plan->send(study);
    }
    study_must(study, ekman_context_finish(study->context));
    return "";
}

const char *study_try(const struct plan_of_study *plan, enum split split)
{
    const char *message = "";
    last_split = split;
    random_restart();
    if (test_runtime->rank == 0) {
        write_xml(plan, split);
    }
    if (split != SPLIT_ALONE || test_runtime->rank == 0) {
        struct study study = {.split = split};
        ekman_world *world;
        MPI_Comm comm = split == SPLIT_ALONE ? MPI_COMM_SELF : MPI_COMM_WORLD;
        if (ekman_world_create(comm, "model", "iodef.xml", &world, &comm) != EKMAN_OK ||
            ekman_world_set_listener(world, NULL, NULL) != EKMAN_OK ||
            ekman_context_create(world, "model", comm, &study.context) != EKMAN_OK) {
            (void)fprintf(stderr, "%s\n", ekman_world_message(world));
            _Exit(EXIT_FAILURE);
        }
        ekman_runtime *runtime = ekman_context_runtime(study.context);
        runtime->most_gathered_peers = test_runtime->most_gathered_peers;
        study.rank = runtime->rank;
        study.size = runtime->size;
        message = run_model(plan, &study);
        CU_ASSERT(message[0] != '\0' || ekman_world_finish(world) == EKMAN_OK);
        ekman_world_destroy(&world);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return message;
}

static void must_read(int status, const char *what)
{
    if (status != NC_NOERR) {
        (void)fprintf(stderr, "%s: %s\n", what, nc_strerror(status));
        _Exit(EXIT_FAILURE);
    }
}

static int open_file(enum split split)
{
    char path[32];
    int file;
    (void)snprintf(path, sizeof path, "%s.nc", FILE_NAMES[split]);
    must_read(nc_open(path, NC_NOWRITE, &file), path);
    return file;
}

struct shape {
    int variable;
    size_t size;
    char *names;
};

static struct shape shape_of(int file, const char *name)
{
    struct shape shape = {.size = 1};
    int rank;
    int dimensions[NC_MAX_VAR_DIMS];
    must_read(nc_inq_varid(file, name, &shape.variable), name);
    must_read(nc_inq_var(file, shape.variable, NULL, NULL, &rank, dimensions, NULL), name);
    MUST(text_append(test_arena, &shape.names, "%s", ""));
    for (int k = 0; k < rank; k++) {
        char dimension[NC_MAX_NAME + 1];
        size_t length;
        must_read(nc_inq_dim(file, dimensions[k], dimension, &length), name);
        MUST(text_append(test_arena, &shape.names, "%s%s", k > 0 ? " " : "", dimension));
        shape.size *= length;
    }
    return shape;
}

static void compare_variable(int alone, int other, const char *name)
{
    const struct shape mine = shape_of(alone, name);
    const struct shape theirs = shape_of(other, name);
    double *bytes[] = {NEW(double, mine.size), NEW(double, theirs.size)};
    must_read(nc_get_var(alone, mine.variable, bytes[0]), name);
    must_read(nc_get_var(other, theirs.variable, bytes[1]), name);
    CU_ASSERT_STRING_EQUAL(mine.names, theirs.names);
    CU_ASSERT_EQUAL(mine.size, theirs.size);
    for (size_t k = 0; k < MIN(mine.size, theirs.size); k++) {
        ASSERT_SAME_BITS(bytes[1][k], bytes[0][k]);
    }
}

static void compare_with_alone(enum split split)
{
    const int alone = open_file(SPLIT_ALONE);
    const int other = open_file(split);
    int counts[2];
    must_read(nc_inq_nvars(alone, &counts[0]), "variables");
    must_read(nc_inq_nvars(other, &counts[1]), "variables");
    CU_ASSERT_EQUAL(counts[0], counts[1]);
    for (int variable = 0; variable < counts[0]; variable++) {
        char name[NC_MAX_NAME + 1];
        must_read(nc_inq_varname(alone, variable, name), "variables");
        harness_case("%s, %s", name, FILE_NAMES[split]);
        compare_variable(alone, other, name);
    }
    must_read(nc_close(alone), "closing");
    must_read(nc_close(other), "closing");
}

bool study_run(const struct plan_of_study *plan)
{
    stage_enter_folder();
    for (enum split split = 0; split < SPLITS; split++) {
        const char *message = study_try(plan, split);
        if (message[0] != '\0') {
            (void)fprintf(stderr, "%s: %s\n", FILE_NAMES[split], message);
            _Exit(EXIT_FAILURE);
        }
        if (split != SPLIT_ALONE && test_runtime->rank == 0) {
            compare_with_alone(split);
        }
    }
    return test_runtime->rank == 0;
}

static const char *expect_refusal(const struct plan_of_study *plan, const char *words)
{
    stage_enter_folder();
    const char *message = study_try(plan, SPLIT_TILES);
    const char *place = strstr(message, "iodef.xml:");
    harness_case("%s", message);
    ASSERT_CONTAINS(message, words);
    ASSERT_NEAR(place != NULL && strstr(place + 1, "iodef.xml:") != NULL, false, 0);
    return message;
}

void study_refuse(const struct plan_of_study *plan, const char *words)
{
    (void)expect_refusal(plan, words);
}

void study_refuse_grid(const char *on, const char *elements, const char *words)
{
    char *grid = NULL;
    MUST(text_append(test_arena, &grid,
                     "<grid_definition><grid id='target'>%s</grid></grid_definition>", elements));
    const struct plan_of_study plan = {grid, "<field field_ref='source' grid_ref='target'/>",
                                       .sent = {{"source", on, study_rough}}};
    ASSERT_CONTAINS(expect_refusal(&plan, words), "iodef.xml:");
}

double *study_read(const char *variable, int count)
{
    const int file = open_file(last_split);
    const struct shape shape = shape_of(file, variable);
    double *values = NEW(double, MAX(shape.size, (size_t)count));
    double fill = NC_FILL_DOUBLE;
    harness_case("%s", variable);
    ASSERT_NEAR(shape.size, count, 0);
    must_read(nc_get_var_double(file, shape.variable, values), variable);
    (void)nc_get_att_double(file, shape.variable, "_FillValue", &fill);
    for (size_t k = 0; k < shape.size; k++) {
        values[k] = values[k] == fill ? (double)NAN : values[k];
    }
    must_read(nc_close(file), variable);
    return values;
}

bool study_has(const char *variable)
{
    const int file = open_file(last_split);
    int id;
    const bool has = nc_inq_varid(file, variable, &id) == NC_NOERR;
    must_read(nc_close(file), variable);
    return has;
}

const char *study_dimensions(const char *variable)
{
    const int file = open_file(last_split);
    const char *names = shape_of(file, variable).names;
    must_read(nc_close(file), variable);
    return names;
}

const char *study_attribute(const char *variable, const char *name)
{
    const int file = open_file(last_split);
    const int owner = variable != NULL ? shape_of(file, variable).variable : NC_GLOBAL;
    nc_type type = NC_NAT;
    size_t length = 0;
    (void)nc_inq_att(file, owner, name, &type, &length);
    char *text = NEW(char, length + 32);
    if (type == NC_CHAR) {
        must_read(nc_get_att_text(file, owner, name, text), name);
    } else if (length == 1) {
        double number;
        must_read(nc_get_att_double(file, owner, name, &number), name);
        (void)snprintf(text, 32, "%g", number);
    }
    must_read(nc_close(file), name);
    return text;
}
