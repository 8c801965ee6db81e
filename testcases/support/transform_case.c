/* The model that the tests of transformations run, and reading what it wrote. */
#include "support/transform_case.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const double CASE_PRESSURES[CASE_LEVELS] = {1000, 850, 600, 400, 150};

static const char *const FILE_NAMES[SPLITS] = {"alone", "tiles", "scattered"};
static const char *const FILE_PATHS[SPLITS] = {"alone.nc", "tiles.nc", "scattered.nc"};

static enum split last_split;

bool transform_case_is_land(int cell)
{
    return cell % 7 == 2 || cell / CASE_NI == 1;
}

double rough_value(int cell, int level)
{
    return 100 * sin(1.7 * cell * cell + 0.9 * level) * exp(cell % 5 - level);
}

double gappy_value(int cell, int level)
{
    const bool is_gap = (cell + 2 * level) % 5 == 0 || cell / CASE_NI == 4 || cell % CASE_NI == 7;
    return is_gap ? (double)NAN : rough_value(cell, level);
}

void transform_case_must(const struct transform_case *test_case, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "rank %d, %s: %s\n", test_case->rank, FILE_NAMES[test_case->split],
                      ekman_context_message(test_case->context));
        _Exit(EXIT_FAILURE);
    }
}

static struct local_cells tile_of(const struct transform_case *test_case, int ni, int nj)
{
    const int across = nj == 1 ? test_case->size : MIN(test_case->size, 2);
    const int parts[] = {across, test_case->size / across};
    const int mine[] = {test_case->rank % across, test_case->rank / across};
    const int sizes[] = {ni, nj};
    struct local_cells local = {.indices = NEW(int64_t, (size_t)ni * (size_t)nj)};
    for (int k = 0; k < 2 && mine[1] < parts[1]; k++) {
        local.first[k] = sizes[k] * mine[k] / parts[k];
        local.extents[k] = sizes[k] * (mine[k] + 1) / parts[k] - local.first[k];
    }
    for (int j = 0; j < local.extents[1]; j++) {
        for (int i = 0; i < local.extents[0]; i++) {
            local.indices[local.count++] = (local.first[1] + j) * ni + local.first[0] + i;
        }
    }
    return local;
}

struct local_cells transform_case_decompose(const struct transform_case *test_case, int ni, int nj)
{
    if (test_case->split != SPLIT_SCATTERED) {
        return tile_of(test_case, ni, nj);
    }
    const int idle = test_case->size > 2;
    const int *order = random_order(ni * nj);
    struct local_cells local = {.indices = NEW(int64_t, (size_t)ni * (size_t)nj)};
    for (int k = 0; k < ni * nj; k++) {
        const int owner = idle + random_below(test_case->size - idle);
        const int second = random_chance(0.2) ? idle + random_below(test_case->size - idle) : owner;
        if (test_case->rank == owner || test_case->rank == second) {
            local.indices[local.count++] = order[k];
        }
    }
    return local;
}

void transform_case_set(const struct transform_case *test_case, const char *element, const char *id,
                        const char *name, double number)
{
    transform_case_must(test_case, ekman_context_set_numbers(test_case->context, element, id, name,
                                                             0, NULL, &number));
}

void transform_case_set_list(const struct transform_case *test_case, const char *element,
                             const char *id, const char *name, int width, int count,
                             const double *numbers)
{
    const int64_t shape[] = {width, count};
    transform_case_must(test_case,
                        ekman_context_set_numbers(test_case->context, element, id, name,
                                                  1 + (width >= 0), shape + (width < 0), numbers));
}

void transform_case_set_cells(const struct transform_case *test_case, const char *id,
                              const char *type, int ni, int nj, const struct local_cells *local)
{
    transform_case_must(
        test_case, ekman_context_set_attribute(test_case->context, "domain", id, "type", type));
    transform_case_set(test_case, "domain", id, "ni_glo", ni);
    transform_case_set(test_case, "domain", id, "nj_glo", nj);
    if (test_case->split != SPLIT_SCATTERED) {
        transform_case_set(test_case, "domain", id, "ibegin", local->first[0]);
        transform_case_set(test_case, "domain", id, "ni", local->extents[0]);
        transform_case_set(test_case, "domain", id, "jbegin", local->first[1]);
        transform_case_set(test_case, "domain", id, "nj", local->extents[1]);
        return;
    }
    double *columns = NEW(double, local->count);
    double *rows = NEW(double, local->count);
    for (int k = 0; k < local->count; k++) {
        const int64_t row = local->indices[k] / ni;
        columns[k] = (double)(local->indices[k] % ni);
        rows[k] = (double)row;
    }
    transform_case_set_list(test_case, "domain", id, "i_index", CASE_FLAT, local->count, columns);
    transform_case_set_list(test_case, "domain", id, "j_index", CASE_FLAT, local->count, rows);
}

void transform_case_set_coordinates(const struct transform_case *test_case, const char *id,
                                    const struct cells *cells, const struct local_cells *local)
{
    const char *const names[] = {"lonvalue_1d", "latvalue_1d", "bounds_lon_1d", "bounds_lat_1d"};
    const double *const lists[] = {cells->lon, cells->lat, cells->corner_lon, cells->corner_lat};
    for (int k = 0; k < 4; k++) {
        const int width = k < 2 ? CASE_FLAT : cells->width;
        if (lists[k] != NULL) {
            transform_case_set_list(test_case, "domain", id, names[k], width, local->count,
                                    local_cells_pick(local, lists[k], MAX(width, 1)));
        }
    }
}

static void describe_distributed_axis(const struct transform_case *test_case)
{
    const struct local_cells *local = &test_case->spread;
    double *indices = NEW(double, local->count);
    double *values = NEW(double, local->count);
    double *mask = NEW(double, local->count);
    for (int k = 0; k < local->count; k++) {
        indices[k] = (double)local->indices[k];
        values[k] = 10 * indices[k];
        mask[k] = values[k] != 30;
    }
    transform_case_set(test_case, "axis", "spread", "n_glo", CASE_DISTRIBUTED);
    if (test_case->split == SPLIT_SCATTERED) {
        transform_case_set_list(test_case, "axis", "spread", "index", CASE_FLAT, local->count,
                                indices);
    } else {
        transform_case_set(test_case, "axis", "spread", "begin", local->first[0]);
        transform_case_set(test_case, "axis", "spread", "n", local->count);
    }
    transform_case_set_list(test_case, "axis", "spread", "value", CASE_FLAT, local->count, values);
    transform_case_set_list(test_case, "axis", "spread", "mask", CASE_FLAT, local->count, mask);
}

static void describe_usual(struct transform_case *test_case)
{
    const struct cells boxes = cells_of_boxes(CASE_NI, CASE_NJ);
    const struct cells ocean = cells_of_rotated_boxes(CASE_NI, CASE_NJ);
    const struct cells cube = cells_of_cube(CASE_CUBE_SIDE);
    test_case->boxes = transform_case_decompose(test_case, CASE_NI, CASE_NJ);
    test_case->cube = transform_case_decompose(test_case, CASE_CUBE_CELLS, 1);
    test_case->spread = transform_case_decompose(test_case, CASE_DISTRIBUTED, 1);
    transform_case_set_cells(test_case, "boxes", "rectilinear", CASE_NI, CASE_NJ,
                             &test_case->boxes);
    transform_case_set_cells(test_case, "ocean", "curvilinear", CASE_NI, CASE_NJ,
                             &test_case->boxes);
    transform_case_set_cells(test_case, "cube", "unstructured", CASE_CUBE_CELLS, 1,
                             &test_case->cube);
    transform_case_set_coordinates(test_case, "boxes", &boxes, &test_case->boxes);
    transform_case_set_coordinates(test_case, "ocean", &ocean, &test_case->boxes);
    transform_case_set_coordinates(test_case, "cube", &cube, &test_case->cube);

    double *mask = NEW(double, test_case->boxes.count);
    for (int k = 0; k < test_case->boxes.count; k++) {
        mask[k] = !transform_case_is_land((int)test_case->boxes.indices[k]);
    }
    transform_case_set_list(test_case, "domain", "ocean", "mask_1d", CASE_FLAT,
                            test_case->boxes.count, mask);
    transform_case_must(test_case, ekman_context_set_axis(test_case->context, "levels", CASE_LEVELS,
                                                          CASE_PRESSURES, NULL));
    describe_distributed_axis(test_case);
}

static void send_usual(const struct transform_case *test_case, const struct sent *field)
{
    int64_t only = 0;
    const struct local_cells point = {.count = 1, .indices = &only};
    const struct local_cells *local = text_is_one_of(field->on, "cube")     ? &test_case->cube
                                      : text_is_one_of(field->on, "spread") ? &test_case->spread
                                      : text_is_one_of(field->on, "levels scalar")
                                          ? &point
                                          : &test_case->boxes;
    const int levels = text_is_one_of(field->on, "air sea levels") ? CASE_LEVELS : 1;
    double *values = NEW(double, (size_t)local->count *(size_t)levels);
    for (int k = 0; k < local->count * levels; k++) {
        values[k] = field->formula((int)local->indices[k % local->count], k / local->count);
    }
    transform_case_must(test_case, ekman_send(test_case->context, field->id, EKMAN_DOUBLE, 2,
                                              (int64_t[]){local->count, levels}, values));
}

static const char *or_nothing(const char *text)
{
    return text != NULL ? text : "";
}

static void write_xml(const struct case_spec *spec, enum split split)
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
    for (const struct sent *field = spec->sent; field->id != NULL; field++) {
        const char *kind = text_is_one_of(field->on, "air sea scalar")  ? "grid"
                           : text_is_one_of(field->on, "levels spread") ? "axis"
                                                                        : "domain";
        (void)fprintf(file, "<field id='%s' %s_ref='%s'/>", field->id, kind, field->on);
    }
    (void)fprintf(file,
                  "</field_definition>\n%s\n<file_definition><file id='out' name='%s' "
                  "output_freq='1ts' %s>%s</file></file_definition>\n</context></simulation>\n",
                  or_nothing(spec->definitions), FILE_NAMES[split],
                  or_nothing(spec->file_attributes), spec->outputs);
    CU_ASSERT_EQUAL(fclose(file), 0);
}

static const char *run_model(const struct case_spec *spec, struct transform_case *test_case)
{
    describe_usual(test_case);
    if (spec->describe != NULL) {
        spec->describe(test_case);
    }
    if (ekman_context_start(test_case->context) != EKMAN_OK) {
        const char *message = ekman_context_message(test_case->context);
        return memcpy(NEW(char, strlen(message) + 1), message, strlen(message) + 1);
    }
    transform_case_must(test_case, ekman_context_step(test_case->context, 1));
    for (const struct sent *field = spec->sent; field->id != NULL; field++) {
        send_usual(test_case, field);
    }
    if (spec->send != NULL) {
        spec->send(test_case);
    }
    transform_case_must(test_case, ekman_context_finish(test_case->context));
    return "";
}

const char *transform_case_try(const struct case_spec *spec, enum split split)
{
    const char *message = "";
    last_split = split;
    random_restart();
    if (test_runtime->rank == 0) {
        write_xml(spec, split);
    }
    if (split != SPLIT_ALONE || test_runtime->rank == 0) {
        struct transform_case test_case = {.split = split};
        ekman_world *world;
        MPI_Comm comm = split == SPLIT_ALONE ? MPI_COMM_SELF : MPI_COMM_WORLD;
        if (ekman_world_create(comm, "model", "iodef.xml", &world, &comm) != EKMAN_OK ||
            ekman_world_set_listener(world, NULL, NULL) != EKMAN_OK ||
            ekman_context_create(world, "model", comm, &test_case.context) != EKMAN_OK) {
            (void)fprintf(stderr, "%s\n", ekman_world_message(world));
            _Exit(EXIT_FAILURE);
        }
        ekman_runtime *runtime = ekman_context_runtime(test_case.context);
        runtime->max_gathered_peers = test_runtime->max_gathered_peers;
        test_case.rank = runtime->rank;
        test_case.size = runtime->size;
        message = run_model(spec, &test_case);
        CU_ASSERT(message[0] != '\0' || ekman_world_finish(world) == EKMAN_OK);
        ekman_world_destroy(&world);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return message;
}

static int open_file(enum split split)
{
    int file;
    files_must(nc_open(FILE_PATHS[split], NC_NOWRITE, &file), FILE_PATHS[split]);
    return file;
}

static void compare_variable(int alone, int other, const char *name)
{
    const struct variable_shape mine = files_shape_of(alone, name);
    const struct variable_shape theirs = files_shape_of(other, name);
    double *bytes[] = {NEW(double, mine.size), NEW(double, theirs.size)};
    files_must(nc_get_var(alone, mine.variable, bytes[0]), name);
    files_must(nc_get_var(other, theirs.variable, bytes[1]), name);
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
    files_must(nc_inq_nvars(alone, &counts[0]), "variables");
    files_must(nc_inq_nvars(other, &counts[1]), "variables");
    CU_ASSERT_EQUAL(counts[0], counts[1]);
    for (int variable = 0; variable < counts[0]; variable++) {
        char name[NC_MAX_NAME + 1];
        files_must(nc_inq_varname(alone, variable, name), "variables");
        harness_case("%s, %s", name, FILE_NAMES[split]);
        compare_variable(alone, other, name);
    }
    files_must(nc_close(alone), "closing");
    files_must(nc_close(other), "closing");
}

bool transform_case_run(const struct case_spec *spec)
{
    files_enter_folder();
    for (enum split split = 0; split < SPLITS; split++) {
        const char *message = transform_case_try(spec, split);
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

static const char *expect_refusal(const struct case_spec *spec, const char *words)
{
    files_enter_folder();
    const char *message = transform_case_try(spec, SPLIT_TILES);
    const char *place = strstr(message, "iodef.xml:");
    harness_case("%s", message);
    ASSERT_CONTAINS(message, words);
    ASSERT_NEAR(place != NULL && strstr(place + 1, "iodef.xml:") != NULL, false, 0);
    return message;
}

void transform_case_assert_rejected(const struct case_spec *spec, const char *words)
{
    (void)expect_refusal(spec, words);
}

void transform_case_assert_grid_rejected(const char *on, const char *elements, const char *words)
{
    char *grid = NULL;
    MUST(text_append(test_arena, &grid,
                     "<grid_definition><grid id='target'>%s</grid></grid_definition>", elements));
    const struct case_spec spec = {grid, "<field field_ref='source' grid_ref='target'/>",
                                   .sent = {{"source", on, rough_value}}};
    ASSERT_CONTAINS(expect_refusal(&spec, words), "iodef.xml:");
}

double *transform_case_read(const char *variable, int count)
{
    return files_read_variable(FILE_PATHS[last_split], variable, count);
}

bool transform_case_has(const char *variable)
{
    const int file = open_file(last_split);
    int id;
    const bool has = nc_inq_varid(file, variable, &id) == NC_NOERR;
    files_must(nc_close(file), variable);
    return has;
}

const char *transform_case_dimensions(const char *variable)
{
    const int file = open_file(last_split);
    const char *names = files_shape_of(file, variable).names;
    files_must(nc_close(file), variable);
    return names;
}

const char *transform_case_attribute(const char *variable, const char *name)
{
    const int file = open_file(last_split);
    const int owner = variable != NULL ? files_shape_of(file, variable).variable : NC_GLOBAL;
    nc_type type = NC_NAT;
    size_t length = 0;
    (void)nc_inq_att(file, owner, name, &type, &length);
    char *text = NEW(char, length + 32);
    if (type == NC_CHAR) {
        files_must(nc_get_att_text(file, owner, name, text), name);
    } else if (length == 1) {
        double number;
        files_must(nc_get_att_double(file, owner, name, &number), name);
        (void)snprintf(text, 32, "%g", number);
    }
    files_must(nc_close(file), name);
    return text;
}
