/* What arrives through a coupling, beside what the calls for remapping give on one rank. */
#include <glob.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>

#include "base/text.h"
#include "support/coupled_models.h"
#include "support/files.h"
#include "support/model.h"

static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "bicubic",
                                      "nearest",      "idw",           "dominant"};

/* Each method gets a field of its name, with levels. */
static void couple_by_all_methods(enum layout layout, const char *from, const char *to)
{
    char *fields = NULL;
    char *couplings = NULL;
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        MUST(text_append(test_arena, &fields, "<field id='%s_' axis_ref='depth'/>", METHODS[i]));
        MUST(text_append(test_arena, &couplings,
                         "<coupling from='sea:t' to='air:%s_' method='%s'/>", METHODS[i],
                         METHODS[i]));
    }
    const struct model_spec specs[] = {
        {"sea", from, .fields = "<field id='t' axis_ref='depth'/>", .has_land = true},
        {"air", to, .fields = fields},
        {0}};
    struct coupled_models *coupled = coupled_models_open(layout, specs, couplings);
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];

    /* The deeper the level, the more of it is missing. */
    double *values = test_grid_field(sea->grids, 1, COUPLED_LEVELS);
    for (int64_t k = 0; k < sea->grids->size * COUPLED_LEVELS; k++) {
        const int64_t level = k / sea->grids->size;
        values[k] = k % 11 < level ? (double)NAN : values[k];
    }
    test_model_step(sea, 1);
    test_model_send(sea, "t", COUPLED_LEVELS, values);
    test_model_step(air, 1);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        char field[32];
        (void)snprintf(field, sizeof field, "%s_", METHODS[i]);
        harness_case("layout %d, %s to %s, %s", layout, from, to, METHODS[i]);
        test_model_expect(
            air, field, COUPLED_LEVELS,
            test_grid_remap(sea->grids, air->grids, METHODS[i], COUPLED_LEVELS, values, false), 0);
    }
    coupled_models_close(coupled);
}

static void every_method_gives_the_bits_of_one_rank(void)
{
    couple_by_all_methods(LAYOUT_APART, "tripolar36x20", "c3");
    couple_by_all_methods(LAYOUT_TURNS, "r36x18", "O4");
    couple_by_all_methods(LAYOUT_OVERLAPPING, "r12x8", "ico2");
}

/* Counts, over all ranks, the received values that lie outside a range. */
static int count_outside(const struct test_model *model, const char *field, double lowest,
                         double highest)
{
    const double *values = test_model_receive(model, field, 1);
    int count = 0;
    for (int64_t cell = 0; cell < model->grids->size; cell++) {
        count += values[cell] < lowest || values[cell] > highest;
    }
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

static void a_step_is_limited_as_on_one_rank_unless_that_is_turned_off(void)
{
    const char *fields = "<field id='t'/><field id='cubic'/><field id='linear'/>";
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        const struct model_spec specs[] = {
            {"sea", "r30x16", .fields = fields, .has_land = true, .is_scattered = true},
            {"air", "c11", .fields = fields},
            {0}};
        struct coupled_models *coupled = coupled_models_open(
            layout, specs,
            "<coupling from='sea:t' to='air:t' method='conservative2'/>"
            "<coupling from='sea:t' to='air:cubic' method='bicubic'/>"
            "<coupling from='sea:t' to='air:linear' method='conservative2' limit='false'/>");
        const struct test_model *sea = &coupled->models[0];
        const struct test_model *air = &coupled->models[1];
        double *values = test_grid_field(sea->grids, 1, 1);
        for (int64_t cell = 0; cell < sea->grids->size; cell++) {
            values[cell] = values[cell] > 3.2 ? 7 : 2;
        }
        test_model_step(sea, 1);
        test_model_send(sea, "t", 1, values);
        test_model_step(air, 1);
        test_model_expect(
            air, "t", 1, test_grid_remap(sea->grids, air->grids, "conservative2", 1, values, false),
            0);
        CU_ASSERT_EQUAL(count_outside(air, "t", 2, 7), 0);
        CU_ASSERT_EQUAL(count_outside(air, "cubic", 2, 7), 0);
        CU_ASSERT(count_outside(air, "linear", 1.9, 7.1) > 0);
        coupled_models_close(coupled);
    }
}

static void scattered_cells_copies_and_empty_ranks_change_no_bit(void)
{
    static const char *const PAIRS[][2] = {
        {"r36x18", "ico1"}, {"ico2", "r12x8"}, {"r9x6", "r24x14"}};
    const char *fields =
        "<field_group axis_ref='depth'><field id='t'/><field id='near'/></field_group>";
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        const struct model_spec specs[] = {
            {"sea", PAIRS[layout][0], .fields = fields, .has_land = true, .is_scattered = true},
            {"air", PAIRS[layout][1], .fields = fields, .has_land = true, .is_scattered = true},
            {0}};
        struct coupled_models *coupled =
            coupled_models_open(layout, specs,
                                "<coupling from='sea:t' to='air:t'/>"
                                "<coupling from='sea:t' to='air:near' fill='nearest'/>");
        const struct test_model *sea = &coupled->models[0];
        const struct test_model *air = &coupled->models[1];
        const double *values = test_grid_field(sea->grids, 1, COUPLED_LEVELS);
        test_model_step(sea, 1);
        test_model_send(sea, "t", COUPLED_LEVELS, values);
        test_model_step(air, 1);
        for (int fills = 0; fills < 2; fills++) {
            harness_case("layout %d, fills %d", layout, fills);
            test_model_expect(air, fills ? "near" : "t", COUPLED_LEVELS,
                              test_grid_remap(sea->grids, air->grids, "conservative",
                                              COUPLED_LEVELS, values, fills),
                              0);
        }
        coupled_models_close(coupled);
    }
}

/* The last cell comes first, and there is one point that is none of them. */
static void reverse_points(const struct test_model *model)
{
    const int64_t count = model->grids->count;
    int64_t *positions = NEW(int64_t, count + 1);
    for (int64_t k = 0; k <= count; k++) {
        positions[k] = count - 1 - k;
    }
    MUST(ekman_context_set_points(model->context, "map", count + 1, positions));
}

static void arrays_may_be_floats_with_markers_in_any_order(void)
{
    const char *more = "<grid_definition><grid id='columns'><axis axis_ref='depth'/>"
                       "<domain domain_ref='map'/></grid></grid_definition>";
    const struct model_spec specs[] = {
        {"sea", "r12x6", .more = more, .prepare = reverse_points,
         .fields = "</field_group><field id='t' grid_ref='columns' default_value='-1' "
                   "detect_missing_value='true'/><field_group>"},
        {"air", "r12x6", .fields = "<field id='t' axis_ref='depth' default_value='-2'/>"},
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, specs, "<coupling from='sea:t' to='air:t' method='copy'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const int64_t size = sea->grids->size;
    double *whole = NEW(double, size *COUPLED_LEVELS);
    for (int64_t k = 0; k < size * COUPLED_LEVELS; k++) {
        whole[k] = k % 7 == 0 ? -2 : (double)k;
    }

    test_model_step(sea, 1);
    if (sea->context != NULL) {
        const int64_t count = sea->grids->count;
        float *columns = NEW(float, (count + 1) * COUPLED_LEVELS);
        for (int64_t k = 0; k < count * COUPLED_LEVELS; k++) {
            const int64_t cell = sea->grids->indices[count - 1 - k / COUPLED_LEVELS];
            columns[k] = (float)MAX(whole[k % COUPLED_LEVELS * size + cell], -1);
        }
        MUST(ekman_send(sea->context, "t", EKMAN_FLOAT, 2, (int64_t[]){COUPLED_LEVELS, count + 1},
                        columns));
    }
    test_model_step(air, 1);
    test_model_expect(air, "t", COUPLED_LEVELS, whole, 0);
    coupled_models_close(coupled);
}

/* A field that needs other ranks leaves when its step ends, which the lag allows for. */
static void a_field_may_be_transformed_before_it_is_sent(void)
{
    const struct model_spec specs[] = {
        {"sea", "r24x12", "r8x6",
         .more = "<grid_definition><grid id='coarse'><domain domain_ref='other'>"
                 "<interpolate_domain method='bilinear'/></domain></grid></grid_definition>",
         .fields = "<field id='t'/></field_group><field id='t2' field_ref='t' "
                   "grid_ref='coarse'/><field_group>"},
        {"air", "c2", .fields = "<field id='t'/>"},
        {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_TURNS, specs, "<coupling from='sea:t2' to='air:t' lag='1h'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    test_model_send(sea, "t", 1, test_grid_field(sea->grids, 0, 1));
    for (int64_t step = 1; step <= 3; step++) {
        const double *coarse = test_grid_remap(&sea->grids[0], &sea->grids[1], "bilinear", 1,
                                               test_grid_field(sea->grids, step - 1, 1), false);
        test_model_step(sea, step);
        test_model_send(sea, "t", 1, test_grid_field(sea->grids, step, 1));
        test_model_step(air, step);
        test_model_expect(
            air, "t", 1,
            test_grid_remap(&sea->grids[1], air->grids, "conservative", 1, coarse, false), 0);
    }
    coupled_models_close(coupled);
}

/* The sea first writes its field, and then only reads it: a data model. */
static void a_file_may_feed_a_coupling(void)
{
    for (int reads = 0; reads < 2; reads++) {
        const struct model_spec specs[] = {
            {"sea", "r12x6", .fields = "<field id='t' operation='average'/>", .has_land = true,
             .files = reads ? "<file name='kept' mode='read' output_freq='1h'><field "
                              "field_ref='t'/></file>"
                            : "<file name='kept' output_freq='1h'><field field_ref='t'/></file>"},
            {"air", "c2", .fields = "<field id='t'/>"},
            {0}};
        struct coupled_models *coupled =
            coupled_models_open(LAYOUT_APART, specs, "<coupling from='sea:t' to='air:t'/>");
        const struct test_model *sea = &coupled->models[0];
        const struct test_model *air = &coupled->models[1];
        for (int64_t step = 1; step <= 3; step++) {
            const double *values = test_grid_field(sea->grids, step, 1);
            test_model_step(sea, step);
            if (!reads) {
                test_model_send(sea, "t", 1, values);
            }
            test_model_step(air, step);
            test_model_expect(
                air, "t", 1,
                test_grid_remap(sea->grids, air->grids, "conservative", 1, values, false), 0);
        }
        coupled_models_close(coupled);
    }
}

static void three_models_share_a_field_with_a_file(void)
{
    const struct model_spec specs[] = {
        {"sea", "r24x12", .fields = "<field id='t'/><field id='kelvin'>t + 273</field>",
         .files =
             "<file id='sent' output_freq='1h'><field field_ref='t' operation='instant'/></file>"},
        {"air", "hpz1", .fields = "<field id='t'/>",
         .files =
             "<file id='got' output_freq='1h'><field field_ref='t' operation='instant'/></file>"},
        {"ice", "r24x12", .fields = "<field id='t'/><field id='relayed'/>"},
        {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs,
                            "<coupling from='sea:t' to='air:t'/>"
                            "<coupling from='sea:kelvin' to='ice:t' method='copy'/>"
                            "<coupling from='air:t' to='ice:relayed' method='nearest'/>"
                            "<coupling from='sea:co2' to='ice:co2'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const struct test_model *ice = &coupled->models[2];
    for (int64_t step = 1; step <= 2; step++) {
        double *values = test_grid_field(sea->grids, step, 1);
        const double *in_air =
            test_grid_remap(sea->grids, air->grids, "conservative", 1, values, false);
        double co2 = 400 + (double)step;
        test_model_step(sea, step);
        test_model_send(sea, "t", 1, values);
        MUST(sea->context != NULL ? ekman_send(sea->context, "co2", EKMAN_DOUBLE, 0, NULL, &co2)
                                  : EKMAN_OK);
        test_model_step(air, step);
        test_model_expect(air, "t", 1, in_air, 0);

        test_model_step(ice, step);
        for (int64_t cell = 0; cell < sea->grids->size; cell++) {
            values[cell] += 273;
        }
        test_model_expect(ice, "t", 1, values, 0);
        test_model_expect(ice, "relayed", 1,
                          test_grid_remap(air->grids, ice->grids, "nearest", 1, in_air, false), 0);
        if (ice->context != NULL) {
            co2 = 0;
            MUST(ekman_recv(ice->context, "co2", EKMAN_DOUBLE, 0, NULL, &co2));
            ASSERT_SAME_BITS(co2, 400 + (double)step);
        }
    }
    coupled_models_close(coupled);
    MPI_Barrier(MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(files_count_records("sent.nc"), 2);
    CU_ASSERT_EQUAL(files_count_records("got.nc"), 2);
}

/* A solid rotation about an axis through the equator, which blows across the poles. */
static double *wind(const struct test_grid *grid, bool northward)
{
    double *values = NEW(double, grid->size);
    for (int64_t cell = 0; cell < grid->size; cell++) {
        const double lon = grid->lon[cell] * M_PI / 180;
        values[cell] = northward ? sin(lon) : -sin(grid->lat[cell] * M_PI / 180) * cos(lon);
    }
    return values;
}

static void vectors_stay_smooth_across_the_poles_staggered_or_not(void)
{
    const char *fields = "<field id='u'/><field id='v'/><field id='x'/>"
                         "<field id='y2' domain_ref='other'/>";
    const struct model_spec specs[] = {{"sea", "r72x36", "c16", .fields = fields},
                                       {"air", "ico2", "r20x11", .fields = fields},
                                       {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs,
                            "<coupling from='sea:u,v' to='air:x, y2' method='bilinear'/>"
                            "<coupling from='sea:x,y2' to='air:u,v' method='bilinear'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    test_model_step(sea, 1);
    test_model_send(sea, "u", 1, wind(&sea->grids[0], false));
    test_model_send(sea, "v", 1, wind(&sea->grids[0], true));
    test_model_send(sea, "y2", 1, wind(&sea->grids[1], true));
    test_model_send(sea, "x", 1, wind(&sea->grids[0], false));
    test_model_step(air, 1);
    test_model_expect(air, "y2", 1, wind(&air->grids[1], true), 0.005);
    test_model_expect(air, "x", 1, wind(&air->grids[0], false), 0.005);

    /* One component alone is not smooth at a pole. */
    const double *expected[] = {wind(air->grids, false), wind(air->grids, true)};
    const double *received[] = {test_model_receive(air, "u", 1), test_model_receive(air, "v", 1)};
    for (int64_t k = 0; k < 2 * air->grids->count; k++) {
        const int64_t cell = air->grids->indices[k / 2];
        if (fabs(air->grids->lat[cell]) < 65) {
            ASSERT_NEAR(received[k % 2][cell], expected[k % 2][cell], 0.02);
        }
    }
    coupled_models_close(coupled);
}

static void a_vector_along_the_grid_survives_a_round_trip(void)
{
    const char *fields = "<field id='u'/><field id='v'/><field id='x'/><field id='y'/>";
    const struct model_spec specs[] = {{"sea", "tripolar24x16", .fields = fields},
                                       {"air", "tripolar24x16", .fields = fields},
                                       {0}};
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, specs,
        "<coupling from='air:u,v' to='sea:x,y' method='nearest' to_directions='along_grid'/>"
        "<coupling from='sea:x,y' to='air:x,y' method='nearest' from_directions='along_grid'/>");
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const double *east = wind(air->grids, false);
    test_model_step(air, 1);
    test_model_send(air, "u", 1, east);
    test_model_send(air, "v", 1, wind(air->grids, true));
    test_model_step(sea, 1);
    double *turn = test_model_receive(sea, "x", 1);
    (void)test_model_receive(sea, "y", 1);
    test_model_expect(air, "x", 1, east, 1e-14);
    test_model_expect(air, "y", 1, wind(air->grids, true), 1e-14);
    coupled_models_close(coupled);

    for (int64_t cell = 0; cell < sea->grids->size; cell++) {
        turn[cell] = fabs(turn[cell] - east[cell]);
    }
    CU_ASSERT_TRUE(test_grid_integral(sea->grids, turn, NULL) > 1e12);
}

static void run_with_weights(const char *attributes, double factor)
{
    const struct model_spec specs[] = {
        {"sea", "c4", .fields = "<field id='t'/>", .has_land = true},
        {"air", "r10x6", .fields = "<field id='t'/><field id='share'/>"},
        {0}};
    char *coupling = NULL;
    MUST(text_append(test_arena, &coupling,
                     "<coupling from='sea:t' to='air:t' normalize='cell' weight_filename='kept.nc' "
                     "coverage='air:share' %s/>",
                     attributes));
    struct coupled_models *coupled = coupled_models_open(LAYOUT_APART, specs, coupling);
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    const double *values = test_grid_field(sea->grids, 1, 1);
    double *expected = test_grid_remap(sea->grids, air->grids, "conservative", 1, values, false);
    const double *shares = test_model_receive(air, "share", 1);
    for (int64_t cell = 0; cell < air->grids->size; cell++) {
        expected[cell] *= factor * shares[cell];
    }
    test_model_step(sea, 1);
    test_model_send(sea, "t", 1, values);
    test_model_step(air, 1);
    test_model_expect(air, "t", 1, expected, 1e-13);
    coupled_models_close(coupled);
}

static void a_runoff_map_adds_its_sources_unless_told_to_divide(void)
{
    const struct model_spec specs[] = {
        {"land", "r12x8", .fields = "<field id='t'/>"},
        {"sea", "r10x6", .fields = "<field id='sum'/><field id='mean'/>"},
        {0}};
#define RUNOFF "<coupling from='land:t' mode='read' weight_filename='runoff.nc' "
    coupled_models_enter_folder();
    files_write_runoff_map("runoff.nc", 4);
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, specs, RUNOFF "to='sea:sum'/>" RUNOFF "to='sea:mean' normalize='covered'/>");
    const struct test_model *land = &coupled->models[0];
    const struct test_model *sea = &coupled->models[1];
    const double *values = test_grid_field(land->grids, 1, 1);
    double *expected = NEW(double, sea->grids->size);
    for (int64_t cell = 0; cell < sea->grids->size; cell++) {
        expected[cell] = cell == 0 ? values[0] + values[1] + values[2] + values[3] : (double)NAN;
    }
    test_model_step(land, 1);
    test_model_send(land, "t", 1, values);
    test_model_step(sea, 1);
    test_model_expect(sea, "sum", 1, expected, 0);
    expected[0] /= 4;
    test_model_expect(sea, "mean", 1, expected, 0);
    coupled_models_close(coupled);

    (void)coupled_models_start(LAYOUT_APART, specs, RUNOFF "to='sea:sum' budget='log'/>", &coupled);
    CU_ASSERT_EQUAL(ekman_world_connect(coupled->world), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(coupled->world), "as a runoff map does");
    (void)coupled_models_abandon(coupled);
}

/* Doubles the weights in the file, so that it shows whether they are read. */
static void double_the_weights(void)
{
    int file = 0;
    int variable = 0;
    int dimension = 0;
    size_t count = 0;
    CU_ASSERT_TRUE(nc_open("kept.nc", NC_WRITE, &file) == NC_NOERR &&
                   nc_inq_varid(file, "S", &variable) == NC_NOERR &&
                   nc_inq_vardimid(file, variable, &dimension) == NC_NOERR &&
                   nc_inq_dimlen(file, dimension, &count) == NC_NOERR);
    double *weights = NEW(double, count);
    CU_ASSERT_EQUAL(nc_get_var_double(file, variable, weights), NC_NOERR);
    for (size_t i = 0; i < count; i++) {
        weights[i] *= 2;
    }
    CU_ASSERT_TRUE(nc_put_var_double(file, variable, weights) == NC_NOERR &&
                   nc_close(file) == NC_NOERR);
}

static void weights_are_kept_and_read_again(void)
{
    run_with_weights("mode='read_or_compute' write_weight='true'", 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_runtime->rank == 0) {
        double_the_weights();
    }
    run_with_weights("mode='read'", 2);
}

static void a_cache_has_a_file_for_each_direction_and_mask(void)
{
    const char *fields = "<field id='t'/><field id='share'/>";
    for (size_t run = 0; run < 3; run++) {
        const struct model_spec specs[] = {{"sea", "c3", .fields = fields, .has_land = run == 2},
                                           {"air", "r10x6", .fields = fields},
                                           {0}};
        coupled_models_close(
            coupled_models_open(LAYOUT_APART, specs,
                                "<coupling from='air:t' to='sea:t' coverage='air:share' "
                                "mode='read_or_compute' write_weight='true'/>"));
        glob_t found = {0};
        CU_ASSERT_EQUAL(glob("ekman_weights_conservative_*.nc", 0, NULL, &found), 0);
        CU_ASSERT_EQUAL(found.gl_pathc, run == 2 ? 4 : 2);
        globfree(&found);
    }
}

static void fields_larger_than_the_buffers_are_sent_both_ways_at_once(void)
{
    const char *fields = "<field id='out' axis_ref='depth'/><field id='in' axis_ref='depth'/>";
    const struct model_spec specs[] = {
        {"sea", "r90x60", .fields = fields}, {"air", "r90x60", .fields = fields}, {0}};
    coupled_models_memory = 64000;
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs,
                            "<coupling from='sea:out' to='air:in' method='copy' lag='1h'/>"
                            "<coupling from='air:out' to='sea:in' method='copy' lag='1h'/>");
    for (int64_t step = 0; step <= 3; step++) {
        for (int i = 0; i < 2; i++) {
            const struct test_model *model = &coupled->models[i];
            test_model_step(model, step);
            test_model_send(model, "out", COUPLED_LEVELS,
                            test_grid_field(model->grids, 2 * step + i, COUPLED_LEVELS));
        }
        for (int i = 0; i < 2 && step > 0; i++) {
            const struct test_model *model = &coupled->models[i];
            test_model_expect(model, "in", COUPLED_LEVELS,
                              test_grid_field(model->grids, 2 * step - 1 - i, COUPLED_LEVELS), 0);
        }
    }
    coupled_models_close(coupled);
}

static void an_expression_at_either_end_converts_units(void)
{
    const struct model_spec specs[] = {
        {"sea", "r6x4", .fields = "<field id='t'>2 * this</field>"},
        {"air", "r6x4", .fields = "<field id='t'>this + 273</field>"},
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, specs, "<coupling from='sea:t' to='air:t' method='copy'/>");
    const struct test_model *sea = &coupled->models[0];
    double *values = test_grid_field(sea->grids, 1, 1);
    test_model_step(sea, 1);
    test_model_send(sea, "t", 1, values);
    for (int64_t cell = 0; cell < sea->grids->size; cell++) {
        values[cell] = 2 * values[cell] + 273;
    }
    test_model_step(&coupled->models[1], 1);
    test_model_expect(&coupled->models[1], "t", 1, values, 0);
    coupled_models_close(coupled);
}

const struct test TESTS[] = {TEST(every_method_gives_the_bits_of_one_rank),
                             TEST(a_step_is_limited_as_on_one_rank_unless_that_is_turned_off),
                             TEST(scattered_cells_copies_and_empty_ranks_change_no_bit),
                             TEST(arrays_may_be_floats_with_markers_in_any_order),
                             TEST(a_field_may_be_transformed_before_it_is_sent),
                             TEST(a_file_may_feed_a_coupling),
                             TEST(three_models_share_a_field_with_a_file),
                             TEST(vectors_stay_smooth_across_the_poles_staggered_or_not),
                             TEST(a_vector_along_the_grid_survives_a_round_trip),
                             TEST(weights_are_kept_and_read_again),
                             TEST(a_runoff_map_adds_its_sources_unless_told_to_divide),
                             TEST(a_cache_has_a_file_for_each_direction_and_mask),
                             TEST(fields_larger_than_the_buffers_are_sent_both_ways_at_once),
                             TEST(an_expression_at_either_end_converts_units),
                             {0}};
