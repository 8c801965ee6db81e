/* What arrives through a coupling, beside what the calls for remapping give on one rank. */
#include <glob.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>

#include "base/text.h"
#include "support/model.h"
#include "support/troupe.h"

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
    const struct role roles[] = {
        {"sea", from, .fields = "<field id='t' axis_ref='depth'/>", .has_land = true},
        {"air", to, .fields = fields},
        {0}};
    struct troupe *troupe = troupe_open(layout, roles, couplings);
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];

    /* The deeper the level, the more of it is missing. */
    double *values = ground_field(sea->grounds, 1, TROUPE_LEVELS);
    for (int64_t k = 0; k < sea->grounds->size * TROUPE_LEVELS; k++) {
        const int64_t level = k / sea->grounds->size;
        values[k] = k % 11 < level ? (double)NAN : values[k];
    }
    player_step(sea, 1);
    player_send(sea, "t", TROUPE_LEVELS, values);
    player_step(air, 1);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        char field[32];
        (void)snprintf(field, sizeof field, "%s_", METHODS[i]);
        harness_case("layout %d, %s to %s, %s", layout, from, to, METHODS[i]);
        player_expect(
            air, field, TROUPE_LEVELS,
            ground_remap(sea->grounds, air->grounds, METHODS[i], TROUPE_LEVELS, values, false), 0);
    }
    troupe_close(troupe);
}

static void every_method_gives_the_bits_of_one_rank(void)
{
    couple_by_all_methods(LAYOUT_APART, "tripolar36x20", "c3");
    couple_by_all_methods(LAYOUT_TURNS, "r36x18", "O4");
    couple_by_all_methods(LAYOUT_OVERLAPPING, "r12x8", "ico2");
}

static void scattered_cells_copies_and_empty_ranks_change_no_bit(void)
{
    static const char *const PAIRS[][2] = {
        {"r36x18", "ico1"}, {"ico2", "r12x8"}, {"r9x6", "r24x14"}};
    const char *fields =
        "<field_group axis_ref='depth'><field id='t'/><field id='near'/></field_group>";
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        const struct role roles[] = {
            {"sea", PAIRS[layout][0], .fields = fields, .has_land = true, .is_scattered = true},
            {"air", PAIRS[layout][1], .fields = fields, .has_land = true, .is_scattered = true},
            {0}};
        struct troupe *troupe =
            troupe_open(layout, roles,
                        "<coupling from='sea:t' to='air:t'/>"
                        "<coupling from='sea:t' to='air:near' fill='nearest'/>");
        const struct player *sea = &troupe->players[0];
        const struct player *air = &troupe->players[1];
        const double *values = ground_field(sea->grounds, 1, TROUPE_LEVELS);
        player_step(sea, 1);
        player_send(sea, "t", TROUPE_LEVELS, values);
        player_step(air, 1);
        for (int fills = 0; fills < 2; fills++) {
            harness_case("layout %d, fills %d", layout, fills);
            player_expect(air, fills ? "near" : "t", TROUPE_LEVELS,
                          ground_remap(sea->grounds, air->grounds, "conservative", TROUPE_LEVELS,
                                       values, fills),
                          0);
        }
        troupe_close(troupe);
    }
}

/* The last cell comes first, and there is one point that is none of them. */
static void reverse_points(const struct player *player)
{
    const int64_t count = player->grounds->count;
    int64_t *positions = NEW(int64_t, count + 1);
    for (int64_t k = 0; k <= count; k++) {
        positions[k] = count - 1 - k;
    }
    MUST(ekman_context_set_points(player->context, "map", count + 1, positions));
}

static void arrays_may_be_floats_with_markers_in_any_order(void)
{
    const char *more = "<grid_definition><grid id='columns'><axis axis_ref='depth'/>"
                       "<domain domain_ref='map'/></grid></grid_definition>";
    const struct role roles[] = {
        {"sea", "r12x6", .more = more, .prepare = reverse_points,
         .fields = "</field_group><field id='t' grid_ref='columns' default_value='-1' "
                   "detect_missing_value='true'/><field_group>"},
        {"air", "r12x6", .fields = "<field id='t' axis_ref='depth' default_value='-2'/>"},
        {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles, "<coupling from='sea:t' to='air:t' method='copy'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const int64_t size = sea->grounds->size;
    double *whole = NEW(double, size *TROUPE_LEVELS);
    for (int64_t k = 0; k < size * TROUPE_LEVELS; k++) {
        whole[k] = k % 7 == 0 ? -2 : (double)k;
    }

    player_step(sea, 1);
    if (sea->context != NULL) {
        const int64_t count = sea->grounds->count;
        float *columns = NEW(float, (count + 1) * TROUPE_LEVELS);
        for (int64_t k = 0; k < count * TROUPE_LEVELS; k++) {
            const int64_t cell = sea->grounds->indices[count - 1 - k / TROUPE_LEVELS];
            columns[k] = (float)MAX(whole[k % TROUPE_LEVELS * size + cell], -1);
        }
        MUST(ekman_send(sea->context, "t", EKMAN_FLOAT, 2, (int64_t[]){TROUPE_LEVELS, count + 1},
                        columns));
    }
    player_step(air, 1);
    player_expect(air, "t", TROUPE_LEVELS, whole, 0);
    troupe_close(troupe);
}

/* A field that needs other ranks leaves when its step ends, which the lag allows for. */
static void a_field_may_be_transformed_before_it_leaves(void)
{
    const struct role roles[] = {
        {"sea", "r24x12", "r8x6",
         .more = "<grid_definition><grid id='coarse'><domain domain_ref='other'>"
                 "<interpolate_domain method='bilinear'/></domain></grid></grid_definition>",
         .fields = "<field id='t'/></field_group><field id='t2' field_ref='t' "
                   "grid_ref='coarse'/><field_group>"},
        {"air", "c2", .fields = "<field id='t'/>"},
        {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_TURNS, roles, "<coupling from='sea:t2' to='air:t' lag='1h'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    player_send(sea, "t", 1, ground_field(sea->grounds, 0, 1));
    for (int64_t step = 1; step <= 3; step++) {
        const double *coarse = ground_remap(&sea->grounds[0], &sea->grounds[1], "bilinear", 1,
                                            ground_field(sea->grounds, step - 1, 1), false);
        player_step(sea, step);
        player_send(sea, "t", 1, ground_field(sea->grounds, step, 1));
        player_step(air, step);
        player_expect(
            air, "t", 1,
            ground_remap(&sea->grounds[1], air->grounds, "conservative", 1, coarse, false), 0);
    }
    troupe_close(troupe);
}

/* The sea first writes its field, and then only reads it: a data model. */
static void a_file_may_feed_a_coupling(void)
{
    for (int reads = 0; reads < 2; reads++) {
        const struct role roles[] = {
            {"sea", "r12x6", .fields = "<field id='t' operation='average'/>", .has_land = true,
             .files = reads ? "<file name='kept' mode='read' output_freq='1h'><field "
                              "field_ref='t'/></file>"
                            : "<file name='kept' output_freq='1h'><field field_ref='t'/></file>"},
            {"air", "c2", .fields = "<field id='t'/>"},
            {0}};
        struct troupe *troupe =
            troupe_open(LAYOUT_APART, roles, "<coupling from='sea:t' to='air:t'/>");
        const struct player *sea = &troupe->players[0];
        const struct player *air = &troupe->players[1];
        for (int64_t step = 1; step <= 3; step++) {
            const double *values = ground_field(sea->grounds, step, 1);
            player_step(sea, step);
            if (!reads) {
                player_send(sea, "t", 1, values);
            }
            player_step(air, step);
            player_expect(
                air, "t", 1,
                ground_remap(sea->grounds, air->grounds, "conservative", 1, values, false), 0);
        }
        troupe_close(troupe);
    }
}

static void three_models_share_a_field_with_a_file(void)
{
    const struct role roles[] = {
        {"sea", "r24x12", .fields = "<field id='t'/><field id='kelvin'>t + 273</field>",
         .files =
             "<file id='sent' output_freq='1h'><field field_ref='t' operation='instant'/></file>"},
        {"air", "hpz1", .fields = "<field id='t'/>",
         .files =
             "<file id='got' output_freq='1h'><field field_ref='t' operation='instant'/></file>"},
        {"ice", "r24x12", .fields = "<field id='t'/><field id='relayed'/>"},
        {0}};
    struct troupe *troupe = troupe_open(LAYOUT_APART, roles,
                                        "<coupling from='sea:t' to='air:t'/>"
                                        "<coupling from='sea:kelvin' to='ice:t' method='copy'/>"
                                        "<coupling from='air:t' to='ice:relayed' method='nearest'/>"
                                        "<coupling from='sea:co2' to='ice:co2'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const struct player *ice = &troupe->players[2];
    for (int64_t step = 1; step <= 2; step++) {
        double *values = ground_field(sea->grounds, step, 1);
        const double *in_air =
            ground_remap(sea->grounds, air->grounds, "conservative", 1, values, false);
        double co2 = 400 + (double)step;
        player_step(sea, step);
        player_send(sea, "t", 1, values);
        MUST(sea->context != NULL ? ekman_send(sea->context, "co2", EKMAN_DOUBLE, 0, NULL, &co2)
                                  : EKMAN_OK);
        player_step(air, step);
        player_expect(air, "t", 1, in_air, 0);

        player_step(ice, step);
        for (int64_t cell = 0; cell < sea->grounds->size; cell++) {
            values[cell] += 273;
        }
        player_expect(ice, "t", 1, values, 0);
        player_expect(ice, "relayed", 1,
                      ground_remap(air->grounds, ice->grounds, "nearest", 1, in_air, false), 0);
        if (ice->context != NULL) {
            co2 = 0;
            MUST(ekman_recv(ice->context, "co2", EKMAN_DOUBLE, 0, NULL, &co2));
            ASSERT_SAME_BITS(co2, 400 + (double)step);
        }
    }
    troupe_close(troupe);
    MPI_Barrier(MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(model_count_records("sent.nc"), 2);
    CU_ASSERT_EQUAL(model_count_records("got.nc"), 2);
}

/* A solid rotation about an axis through the equator, which blows across the poles. */
static double *wind(const struct ground *ground, bool northward)
{
    double *values = NEW(double, ground->size);
    for (int64_t cell = 0; cell < ground->size; cell++) {
        const double lon = ground->lon[cell] * M_PI / 180;
        values[cell] = northward ? sin(lon) : -sin(ground->lat[cell] * M_PI / 180) * cos(lon);
    }
    return values;
}

static void vectors_stay_smooth_across_the_poles_staggered_or_not(void)
{
    const char *fields = "<field id='u'/><field id='v'/><field id='x'/>"
                         "<field id='y2' domain_ref='other'/>";
    const struct role roles[] = {{"sea", "r72x36", "c16", .fields = fields},
                                 {"air", "ico2", "r20x11", .fields = fields},
                                 {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles,
                    "<coupling from='sea:u,v' to='air:x, y2' method='bilinear'/>"
                    "<coupling from='sea:x,y2' to='air:u,v' method='bilinear'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    player_step(sea, 1);
    player_send(sea, "u", 1, wind(&sea->grounds[0], false));
    player_send(sea, "v", 1, wind(&sea->grounds[0], true));
    player_send(sea, "y2", 1, wind(&sea->grounds[1], true));
    player_send(sea, "x", 1, wind(&sea->grounds[0], false));
    player_step(air, 1);
    player_expect(air, "y2", 1, wind(&air->grounds[1], true), 0.005);
    player_expect(air, "x", 1, wind(&air->grounds[0], false), 0.005);

    /* One component alone is not smooth at a pole. */
    const double *expected[] = {wind(air->grounds, false), wind(air->grounds, true)};
    const double *received[] = {player_receive(air, "u", 1), player_receive(air, "v", 1)};
    for (int64_t k = 0; k < 2 * air->grounds->count; k++) {
        const int64_t cell = air->grounds->indices[k / 2];
        if (fabs(air->grounds->lat[cell]) < 65) {
            ASSERT_NEAR(received[k % 2][cell], expected[k % 2][cell], 0.02);
        }
    }
    troupe_close(troupe);
}

static void a_vector_along_the_grid_comes_back_as_it_went(void)
{
    const char *fields = "<field id='u'/><field id='v'/><field id='x'/><field id='y'/>";
    const struct role roles[] = {{"sea", "tripolar24x16", .fields = fields},
                                 {"air", "tripolar24x16", .fields = fields},
                                 {0}};
    struct troupe *troupe = troupe_open(
        LAYOUT_APART, roles,
        "<coupling from='air:u,v' to='sea:x,y' method='nearest' to_directions='along_grid'/>"
        "<coupling from='sea:x,y' to='air:x,y' method='nearest' from_directions='along_grid'/>");
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const double *east = wind(air->grounds, false);
    player_step(air, 1);
    player_send(air, "u", 1, east);
    player_send(air, "v", 1, wind(air->grounds, true));
    player_step(sea, 1);
    double *turn = player_receive(sea, "x", 1);
    (void)player_receive(sea, "y", 1);
    player_expect(air, "x", 1, east, 1e-14);
    player_expect(air, "y", 1, wind(air->grounds, true), 1e-14);
    troupe_close(troupe);

    for (int64_t cell = 0; cell < sea->grounds->size; cell++) {
        turn[cell] = fabs(turn[cell] - east[cell]);
    }
    CU_ASSERT_TRUE(ground_integral(sea->grounds, turn, NULL) > 1e12);
}

static void run_with_weights(const char *attributes, double factor)
{
    const struct role roles[] = {{"sea", "c4", .fields = "<field id='t'/>", .has_land = true},
                                 {"air", "r10x6", .fields = "<field id='t'/><field id='share'/>"},
                                 {0}};
    char *coupling = NULL;
    MUST(text_append(test_arena, &coupling,
                     "<coupling from='sea:t' to='air:t' normalize='cell' weight_filename='kept.nc' "
                     "coverage='air:share' %s/>",
                     attributes));
    struct troupe *troupe = troupe_open(LAYOUT_APART, roles, coupling);
    const struct player *sea = &troupe->players[0];
    const struct player *air = &troupe->players[1];
    const double *values = ground_field(sea->grounds, 1, 1);
    double *expected = ground_remap(sea->grounds, air->grounds, "conservative", 1, values, false);
    const double *shares = player_receive(air, "share", 1);
    for (int64_t cell = 0; cell < air->grounds->size; cell++) {
        expected[cell] *= factor * shares[cell];
    }
    player_step(sea, 1);
    player_send(sea, "t", 1, values);
    player_step(air, 1);
    player_expect(air, "t", 1, expected, 1e-13);
    troupe_close(troupe);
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
        const struct role roles[] = {{"sea", "c3", .fields = fields, .has_land = run == 2},
                                     {"air", "r10x6", .fields = fields},
                                     {0}};
        troupe_close(troupe_open(LAYOUT_APART, roles,
                                 "<coupling from='air:t' to='sea:t' coverage='air:share' "
                                 "mode='read_or_compute' write_weight='true'/>"));
        glob_t found = {0};
        CU_ASSERT_EQUAL(glob("ekman_weights_conservative_*.nc", 0, NULL, &found), 0);
        CU_ASSERT_EQUAL(found.gl_pathc, run == 2 ? 4 : 2);
        globfree(&found);
    }
}

static void fields_larger_than_the_budget_cross_both_ways_at_once(void)
{
    const char *fields = "<field id='out' axis_ref='depth'/><field id='in' axis_ref='depth'/>";
    const struct role roles[] = {
        {"sea", "r90x60", .fields = fields}, {"air", "r90x60", .fields = fields}, {0}};
    troupe_memory = 64000;
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles,
                    "<coupling from='sea:out' to='air:in' method='copy' lag='1h'/>"
                    "<coupling from='air:out' to='sea:in' method='copy' lag='1h'/>");
    for (int64_t step = 0; step <= 3; step++) {
        for (int i = 0; i < 2; i++) {
            const struct player *player = &troupe->players[i];
            player_step(player, step);
            player_send(player, "out", TROUPE_LEVELS,
                        ground_field(player->grounds, 2 * step + i, TROUPE_LEVELS));
        }
        for (int i = 0; i < 2 && step > 0; i++) {
            const struct player *player = &troupe->players[i];
            player_expect(player, "in", TROUPE_LEVELS,
                          ground_field(player->grounds, 2 * step - 1 - i, TROUPE_LEVELS), 0);
        }
    }
    troupe_close(troupe);
}

static void an_expression_at_either_end_converts_units(void)
{
    const struct role roles[] = {{"sea", "r6x4", .fields = "<field id='t'>2 * this</field>"},
                                 {"air", "r6x4", .fields = "<field id='t'>this + 273</field>"},
                                 {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles, "<coupling from='sea:t' to='air:t' method='copy'/>");
    const struct player *sea = &troupe->players[0];
    double *values = ground_field(sea->grounds, 1, 1);
    player_step(sea, 1);
    player_send(sea, "t", 1, values);
    for (int64_t cell = 0; cell < sea->grounds->size; cell++) {
        values[cell] = 2 * values[cell] + 273;
    }
    player_step(&troupe->players[1], 1);
    player_expect(&troupe->players[1], "t", 1, values, 0);
    troupe_close(troupe);
}

const struct test TESTS[] = {TEST(every_method_gives_the_bits_of_one_rank),
                             TEST(scattered_cells_copies_and_empty_ranks_change_no_bit),
                             TEST(arrays_may_be_floats_with_markers_in_any_order),
                             TEST(a_field_may_be_transformed_before_it_leaves),
                             TEST(a_file_may_feed_a_coupling),
                             TEST(three_models_share_a_field_with_a_file),
                             TEST(vectors_stay_smooth_across_the_poles_staggered_or_not),
                             TEST(a_vector_along_the_grid_comes_back_as_it_went),
                             TEST(weights_are_kept_and_read_again),
                             TEST(a_cache_has_a_file_for_each_direction_and_mask),
                             TEST(fields_larger_than_the_budget_cross_both_ways_at_once),
                             TEST(an_expression_at_either_end_converts_units),
                             {0}};
