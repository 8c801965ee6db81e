/* However a model describes its domains and lays out its arrays, the file is the same. */
#include <math.h>

#include "support/transform_case.h"

enum {
    NI = CASE_NI,
    NJ = CASE_NJ,
    CELLS = CASE_CELLS,
    LEVELS = CASE_LEVELS
};

static const double UNUSED_VALUE = 777;

/* A test describes the domain `own` in its own way, and sends the field `heat` on it. */
#define OWN(attributes, grid)                                                                      \
    "<domain_definition><domain id='own' " attributes "/></domain_definition>"                     \
    "<grid_definition><grid id='own' " grid "</grid><grid id='total'><scalar><reduce_domain "      \
    "operation='sum'/></scalar><axis axis_ref='levels'/></grid></grid_definition>"                 \
    "<field_definition><field id='heat' grid_ref='own' operation='instant' prec='8'/>"             \
    "</field_definition>"
#define DOMAIN_FIRST "><domain domain_ref='own'/><axis axis_ref='levels'/>"
#define LEVELS_FIRST "><axis axis_ref='levels'/><domain domain_ref='own'/>"

static const char OUTPUTS[] =
    "<field field_ref='heat'/><field field_ref='heat' name='total' grid_ref='total'/>";

static struct local_cells own;

/* Tiles whatever the split, since a halo needs a block. */
static void decompose_tiles(const struct transform_case *test_case, const char *type)
{
    struct transform_case tiled = *test_case;
    tiled.split = SPLIT_TILES;
    own = transform_case_decompose(&tiled, NI, NJ);
    transform_case_set_cells(&tiled, "own", type, NI, NJ, &own);
}

static void decompose_any(struct transform_case *test_case)
{
    own = test_case->boxes;
    transform_case_set_cells(test_case, "own", "curvilinear", NI, NJ, &own);
}

/* Sends an array whose point k is this rank's cell `positions[k]`, or an unused value if that is
 * negative. */
static void send_points(const struct transform_case *test_case, const int *positions,
                        const int64_t extents[2], bool levels_first)
{
    const int count = (int)(extents[0] * extents[1]);
    double *values = NEW(double, (size_t)count *LEVELS);
    for (int k = 0; k < count * LEVELS; k++) {
        const int position = positions[levels_first ? k / LEVELS : k % count];
        values[k] = position < 0 ? UNUSED_VALUE
                                 : rough_value((int)own.indices[position],
                                               levels_first ? k % LEVELS : k / count);
    }
    const int64_t shape[] = {LEVELS, extents[0], extents[1], LEVELS};
    transform_case_must(test_case, ekman_send(test_case->context, "heat", EKMAN_DOUBLE, 3,
                                              shape + !levels_first, values));
}

static void send_plain(struct transform_case *test_case)
{
    int *positions = NEW(int, own.count);
    for (int k = 0; k < own.count; k++) {
        positions[k] = k;
    }
    send_points(test_case, positions, (int64_t[]){own.count, 1}, false);
}

static bool nothing_lacks(int cell, int level)
{
    return cell < 0 || level < 0;
}

static bool land_lacks(int cell, int level)
{
    (void)level;
    return transform_case_is_land(cell);
}

static void run_and_check(const char *definitions, void (*describe)(struct transform_case *),
                          void (*send)(struct transform_case *), bool (*lacks)(int, int),
                          bool levels_first)
{
    if (!transform_case_run(
            &(struct case_spec){definitions, OUTPUTS, .describe = describe, .send = send})) {
        return;
    }
    const double *heat = transform_case_read("heat", CELLS * LEVELS);
    const double *totals = transform_case_read("total", LEVELS);
    for (int level = 0; level < LEVELS; level++) {
        double total = (double)NAN;
        for (int cell = 0; cell < CELLS; cell++) {
            const double value = lacks(cell, level) ? (double)NAN : rough_value(cell, level);
            ASSERT_SAME_BITS(heat[levels_first ? cell * LEVELS + level : level * CELLS + cell],
                             value);
            total = isnan(total) ? value : isnan(value) ? total : total + value;
        }
        CU_ASSERT(isnan(total) ? isnan(totals[level]) : fabs(totals[level] - total) < 1e-9);
    }
}

/* One cell before and two after along i, and three before along j. */
static void send_with_halo_as(struct transform_case *test_case, bool levels_first)
{
    const int64_t extents[] = {own.extents[0] + 3, own.extents[1] + 3};
    int *positions = NEW(int, extents[0] * extents[1]);
    for (int k = 0; k < extents[0] * extents[1]; k++) {
        const int i = k % (int)extents[0] - 1;
        const int j = k / (int)extents[0] - 3;
        positions[k] = i >= 0 && i < own.extents[0] && j >= 0 ? j * own.extents[0] + i : -1;
    }
    send_points(test_case, positions, extents, levels_first);
}

static void send_with_halo(struct transform_case *test_case)
{
    send_with_halo_as(test_case, false);
}

static void send_columns_with_halo(struct transform_case *test_case)
{
    send_with_halo_as(test_case, true);
}

static void call_for_halo(struct transform_case *test_case)
{
    decompose_tiles(test_case, "curvilinear");
    transform_case_must(test_case, ekman_context_set_halo(test_case->context, "own", 1, 2, 3, 0));
}

static void set_window(struct transform_case *test_case)
{
    decompose_tiles(test_case, "rectilinear");
    transform_case_set(test_case, "domain", "own", "data_ni", own.extents[0] + 3);
    transform_case_set(test_case, "domain", "own", "data_nj", own.extents[1] + 3);
}

static void halos_are_ignored(void)
{
    run_and_check(OWN("", DOMAIN_FIRST), call_for_halo, send_with_halo, nothing_lacks, false);
    run_and_check(OWN("data_dim='2' data_ibegin='-1' data_jbegin='-3'", LEVELS_FIRST), set_window,
                  send_columns_with_halo, nothing_lacks, true);
}

/* The sea points, the last first, and one that is no cell. */
static int list_sea(int *positions)
{
    int count = 0;
    for (int k = own.count - 1; k >= 0; k--) {
        positions[count] = k;
        count += !transform_case_is_land((int)own.indices[k]);
    }
    positions[count] = -1;
    return count + 1;
}

static void send_sea(struct transform_case *test_case)
{
    int positions[CELLS + 1];
    send_points(test_case, positions, (int64_t[]){list_sea(positions), 1}, false);
}

static void call_for_points(struct transform_case *test_case)
{
    int positions[CELLS + 1];
    int64_t wide[CELLS + 1];
    decompose_any(test_case);
    const int count = list_sea(positions);
    for (int k = 0; k < count; k++) {
        wide[k] = positions[k];
    }
    transform_case_must(test_case,
                        ekman_context_set_points(test_case->context, "own", count, wide));
}

/* Counted from 1, as a Fortran model would with data_ibegin = -1. */
static void set_point_list(struct transform_case *test_case)
{
    int positions[CELLS + 1];
    double indices[CELLS + 1];
    decompose_any(test_case);
    const int count = list_sea(positions);
    for (int k = 0; k < count; k++) {
        indices[k] = positions[k] + 1;
    }
    transform_case_set_list(test_case, "domain", "own", "data_i_index", CASE_FLAT, count, indices);
}

static void set_point_pairs(struct transform_case *test_case)
{
    int positions[CELLS + 1];
    double indices[2][CELLS + 1];
    decompose_tiles(test_case, "curvilinear");
    const int count = list_sea(positions);
    for (int k = 0; k < count; k++) {
        const int row = positions[k] < 0 ? -1 : positions[k] / own.extents[0];
        indices[0][k] = positions[k] - row * own.extents[0];
        indices[1][k] = row;
    }
    transform_case_set_list(test_case, "domain", "own", "data_i_index", CASE_FLAT, count,
                            indices[0]);
    transform_case_set_list(test_case, "domain", "own", "data_j_index", CASE_FLAT, count,
                            indices[1]);
}

static void arrays_may_hold_some_points_only(void)
{
    run_and_check(OWN("", DOMAIN_FIRST), call_for_points, send_sea, land_lacks, false);
    run_and_check(OWN("data_dim='1' data_ibegin='-1'", DOMAIN_FIRST), set_point_list, send_sea,
                  land_lacks, false);
    run_and_check(OWN("data_dim='2'", DOMAIN_FIRST), set_point_pairs, send_sea, land_lacks, false);
}

static void leave_land_out(struct transform_case *test_case)
{
    struct transform_case listed = *test_case;
    own = (struct local_cells){.indices = NEW(int64_t, CELLS)};
    for (int k = 0; k < test_case->boxes.count; k++) {
        own.indices[own.count] = test_case->boxes.indices[k];
        own.count += !transform_case_is_land((int)test_case->boxes.indices[k]);
    }
    listed.split = SPLIT_SCATTERED;
    transform_case_set_cells(&listed, "own", "curvilinear", NI, NJ, &own);
}

static void set_whole_mask(struct transform_case *test_case)
{
    double mask[CELLS];
    decompose_tiles(test_case, "curvilinear");
    for (int cell = 0; cell < CELLS; cell++) {
        mask[cell] = !transform_case_is_land(cell);
    }
    transform_case_set_list(test_case, "domain", "own", "mask_2d", NI, NJ, mask);
}

static bool floor_lacks(int cell, int level)
{
    return level > cell % 6 || level == 1;
}

static void set_floor(struct transform_case *test_case)
{
    decompose_any(test_case);
    double *mask = NEW(double, (size_t)own.count *LEVELS);
    for (int k = 0; k < own.count * LEVELS; k++) {
        mask[k] = k / own.count <= own.indices[k % own.count] % 6;
    }
    transform_case_set_list(test_case, "grid", "own", "mask_2d", own.count, LEVELS, mask);
    transform_case_set_list(test_case, "axis", "levels", "mask", CASE_FLAT, LEVELS,
                            (double[]){1, 0, 1, 1, 1});
}

static void masks_of_domains_axes_and_grids_apply(void)
{
    run_and_check(OWN("", DOMAIN_FIRST), leave_land_out, send_plain, land_lacks, false);
    run_and_check(OWN("", DOMAIN_FIRST), set_whole_mask, send_plain, land_lacks, false);
    run_and_check(OWN("", DOMAIN_FIRST), set_floor, send_plain, floor_lacks, false);
}

/* Every rank holds every cell, and the first masks the land. */
static void hold_everything(struct transform_case *test_case)
{
    double mask[CELLS];
    struct transform_case alone = {.context = test_case->context, .size = 1};
    decompose_tiles(&alone, "curvilinear");
    for (int cell = 0; cell < CELLS; cell++) {
        mask[cell] = test_case->rank > 0 || !transform_case_is_land(cell);
    }
    transform_case_set_list(test_case, "domain", "own", "mask_1d", CASE_FLAT, CELLS, mask);
}

static void send_rank(struct transform_case *test_case)
{
    double values[CELLS * LEVELS];
    for (int k = 0; k < CELLS * LEVELS; k++) {
        values[k] = test_case->rank;
    }
    transform_case_must(test_case, ekman_send(test_case->context, "heat", EKMAN_DOUBLE, 3,
                                              (int64_t[]){NI, NJ, LEVELS}, values));
}

static void the_lowest_rank_that_has_a_cell_unmasked_is_read(void)
{
    const struct case_spec spec = {OWN("", DOMAIN_FIRST), OUTPUTS, .describe = hold_everything,
                                   .send = send_rank};
    files_enter_folder();
    CU_ASSERT_STRING_EQUAL(transform_case_try(&spec, SPLIT_TILES), "");
    const double *heat = transform_case_read("heat", CELLS * LEVELS);
    const double on_land = test_runtime->size > 1 ? 1 : (double)NAN;
    for (int cell = 0; cell < CELLS; cell++) {
        ASSERT_SAME_BITS(heat[cell], transform_case_is_land(cell) ? on_land : 0);
    }
}

static void set_level_halo(struct transform_case *test_case)
{
    decompose_any(test_case);
    transform_case_set(test_case, "axis", "levels", "data_begin", -2);
    transform_case_set(test_case, "axis", "levels", "data_n", LEVELS + 1);
}

static void send_with_level_halo(struct transform_case *test_case)
{
    float *values = NEW(float, (size_t)own.count *(LEVELS + 1));
    for (int k = 0; k < own.count * (LEVELS + 1); k++) {
        const int cell = (int)own.indices[k / (LEVELS + 1)];
        values[k] = (float)(100 * cell + k % (LEVELS + 1) - 2);
    }
    transform_case_must(test_case, ekman_send(test_case->context, "heat", EKMAN_FLOAT, 2,
                                              (int64_t[]){LEVELS + 1, own.count}, values));
}

static void an_axis_may_have_a_halo_and_lack_levels(void)
{
    if (transform_case_run(&(struct case_spec){OWN("", LEVELS_FIRST), OUTPUTS,
                                               .describe = set_level_halo,
                                               .send = send_with_level_halo})) {
        const double *heat = transform_case_read("heat", CELLS * LEVELS);
        for (int k = 0; k < CELLS * LEVELS; k++) {
            const int cell = k / LEVELS;
            ASSERT_SAME_BITS(heat[k], k % LEVELS < 4 ? 100 * cell + k % LEVELS : (double)NAN);
        }
        CU_ASSERT_STRING_EQUAL(transform_case_dimensions("heat"), "time_counter y x levels");
    }
}

static void set_grid_and_points(struct transform_case *test_case)
{
    const struct cells ocean = cells_of_rotated_boxes(NI, NJ);
    struct transform_case tiled = *test_case;
    int64_t indices[CELLS];
    int64_t wide[CELLS + 1];
    int positions[CELLS + 1];
    ekman_distribution *cells;
    ekman_grid *grid;
    tiled.split = SPLIT_TILES;
    own = transform_case_decompose(&tiled, NI, NJ);
    for (int k = 0; k < own.count; k++) {
        indices[k] = own.indices[k];
    }
    transform_case_must(test_case,
                        ekman_distribution_create(ekman_context_runtime(test_case->context), CELLS,
                                                  own.count, indices, NULL, &cells));
    transform_case_must(test_case, ekman_grid_create_curvilinear(
                                       cells, NI, NJ, local_cells_pick(&own, ocean.lon, 1),
                                       local_cells_pick(&own, ocean.lat, 1), NULL, NULL, &grid));
    transform_case_must(test_case, ekman_context_set_domain(test_case->context, "own", grid));
    ekman_grid_destroy(&grid);
    ekman_distribution_destroy(&cells);

    const int count = list_sea(positions);
    for (int k = 0; k < count; k++) {
        wide[k] = positions[k];
    }
    transform_case_must(test_case,
                        ekman_context_set_points(test_case->context, "own", count, wide));
}

static void a_grid_describes_a_domain(void)
{
    run_and_check(OWN("", DOMAIN_FIRST), set_grid_and_points, send_sea, land_lacks, false);
    if (test_runtime->rank == 0) {
        const double *lat = transform_case_read("nav_lat", CELLS);
        for (int cell = 0; cell < CELLS; cell++) {
            ASSERT_SAME_BITS(lat[cell], cells_of_rotated_boxes(NI, NJ).lat[cell]);
        }
        CU_ASSERT_FALSE(transform_case_has("bounds_nav_lat"));
    }
}

static void set_local_axes(struct transform_case *test_case)
{
    const struct cells boxes = cells_of_boxes(NI, NJ);
    decompose_tiles(test_case, "rectilinear");
    transform_case_set_list(test_case, "domain", "own", "lonvalue_1d", CASE_FLAT, own.extents[0],
                            boxes.lon_axis + own.first[0]);
    transform_case_set_list(test_case, "domain", "own", "latvalue_1d", CASE_FLAT, own.extents[1],
                            boxes.lat_axis + own.first[1]);
}

/* All but the last rank have half a row, and so as many cells as there are rows; or a whole row. */
static void set_whole_axes(struct transform_case *test_case)
{
    const struct cells boxes = cells_of_boxes(NI, NJ);
    struct transform_case listed = *test_case;
    const int each = test_case->split == SPLIT_TILES ? NJ : NI;
    const int first = MIN(test_case->rank * each, CELLS);
    own = (struct local_cells){
        .count = (test_case->rank + 1 < test_case->size ? MIN(first + each, CELLS) : CELLS) - first,
        .indices = NEW(int64_t, CELLS)};
    for (int k = 0; k < own.count; k++) {
        own.indices[k] = each == NJ ? first + k : (first + k) % NJ * NI + (first + k) / NJ;
    }
    listed.split = SPLIT_SCATTERED;
    transform_case_set_cells(&listed, "own", "rectilinear", NI, NJ, &own);
    transform_case_set_list(test_case, "domain", "own", "lonvalue_1d", CASE_FLAT, NI,
                            boxes.lon_axis);
    transform_case_set_list(test_case, "domain", "own", "latvalue_1d", CASE_FLAT, NJ,
                            boxes.lat_axis);
}

static void rectilinear_axes_may_be_local_or_whole(void)
{
    void (*const ways[])(struct transform_case *) = {set_local_axes, set_whole_axes};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        run_and_check(OWN("", DOMAIN_FIRST), ways[way], send_plain, nothing_lacks, false);
        for (int k = 0; k < NJ && test_runtime->rank == 0; k++) {
            ASSERT_SAME_BITS(transform_case_read("lon", NI)[k + NJ], 195 + 30 * k);
            ASSERT_SAME_BITS(transform_case_read("lat", NJ)[k], 30 * k - 75);
        }
    }
}

/* On three ranks each gets three cells, which is also the length of both axes. */
static void axes_in_the_xml_fit_any_ranks(void)
{
    if (transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='few' type='rectilinear' ni_glo='3' nj_glo='3' "
            "lonvalue_1d='[15 45 105]' latvalue_1d='[-75 -45 45]' mask_1d='[1 1 1 1 0 1 1 1 1]'>"
            "<generate_rectilinear_domain/><interpolate_domain method='bilinear'/></domain>"
            "</domain_definition>",
            "<field field_ref='rain' domain_ref='few'/>",
            .sent = {{"rain", "boxes", rough_value}}})) {
        const double *rain = transform_case_read("rain", 9);
        ASSERT_NEAR(rain[1], rough_value(1, 0), 1e-10);
        ASSERT_SAME_BITS(rain[4], (double)NAN);
        ASSERT_NEAR(rain[8], rough_value(4 * NI + 3, 0), 1e-10);
    }
}

static void decompose_tiles_only(struct transform_case *test_case)
{
    decompose_tiles(test_case, "curvilinear");
}

static void a_domain_without_the_halo_is_the_same_domain(void)
{
    static const char INNER[] =
        OWN("", DOMAIN_FIRST) "<domain_definition><domain id='inner' "
                              "domain_ref='boxes' name='inner'/></domain_definition>";
    if (transform_case_run(
            &(struct case_spec){INNER, "<field field_ref='heat' name='moved' domain_ref='inner'/>",
                                .describe = call_for_halo, .send = send_with_halo})) {
        const double *moved = transform_case_read("moved", CELLS * LEVELS);
        for (int k = 0; k < CELLS * LEVELS; k++) {
            ASSERT_SAME_BITS(moved[k], rough_value(k % CELLS, k / CELLS));
        }
        CU_ASSERT_STRING_EQUAL(transform_case_dimensions("moved"), "time_counter levels lat lon");
    }
}

static void an_expression_may_move_to_another_domain_of_its_size(void)
{
    if (transform_case_run(&(struct case_spec){
            .outputs = "<field field_ref='rain' domain_ref='ocean'>this</field>",
            .sent = {{"rain", "boxes", rough_value}}})) {
        const double *rain = transform_case_read("rain", CELLS);
        for (int cell = 0; cell < CELLS; cell++) {
            ASSERT_SAME_BITS(rain[cell],
                             transform_case_is_land(cell) ? (double)NAN : rough_value(cell, 0));
        }
    }
}

/* The last column repeats the first, which the domain's mask then leaves out. */
static void set_grid_with_seam(struct transform_case *test_case)
{
    const struct cells ocean = cells_of_rotated_boxes(NI - 1, NJ);
    struct local_cells turned = {.count = CELLS, .indices = NEW(int64_t, CELLS)};
    double mask[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        turned.indices[cell] = cell / NI * (NI - 1) + cell % NI % (NI - 1);
        mask[cell] = cell % NI > 0;
    }
    own =
        (struct local_cells){.count = test_case->rank == 0 ? CELLS : 0, .indices = turned.indices};
    ekman_distribution *cells;
    ekman_grid *grid;
    transform_case_must(test_case,
                        ekman_distribution_create_block(ekman_context_runtime(test_case->context),
                                                        CELLS, 0, own.count, NULL, &cells));
    transform_case_must(test_case,
                        ekman_grid_create_curvilinear(
                            cells, NI, NJ, NULL, NULL, local_cells_pick(&own, ocean.corner_lon, 4),
                            local_cells_pick(&own, ocean.corner_lat, 4), &grid));
    transform_case_must(test_case, ekman_context_set_domain(test_case->context, "own", grid));
    transform_case_set_list(test_case, "domain", "own", "mask_1d", CASE_FLAT, CELLS, mask);
}

static void a_duplicate_replaces_a_masked_cell(void)
{
    if (transform_case_run(&(struct case_spec){
            OWN("", DOMAIN_FIRST) "<domain_definition><domain id='globe' grid='r4x2'>"
                                  "<interpolate_domain order='1'/></domain></domain_definition>",
            "<field field_ref='heat' id='one'>this * 0 + 1</field>"
            "<field id='ones' field_ref='one' domain_ref='globe'/>",
            .describe = set_grid_with_seam, .send = send_plain})) {
        const double *ones = transform_case_read("ones", 8 * LEVELS);
        for (int cell = 0; cell < 8; cell++) {
            ASSERT_NEAR(ones[cell], 1, 1e-12);
        }
    }
}

static void scatter_with_halo(struct transform_case *test_case)
{
    struct transform_case scattered = *test_case;
    scattered.split = SPLIT_SCATTERED;
    own = transform_case_decompose(&scattered, NI, NJ);
    transform_case_set_cells(&scattered, "own", "curvilinear", NI, NJ, &own);
    transform_case_must(test_case, ekman_context_set_halo(test_case->context, "own", 1, 1, 1, 1));
}

static void disagree_on_size(struct transform_case *test_case)
{
    decompose_tiles(test_case, "curvilinear");
    transform_case_set(test_case, "domain", "own", "nj_glo", NJ + test_case->rank);
}

static void distribute_the_levels(struct transform_case *test_case)
{
    decompose_tiles(test_case, "curvilinear");
    transform_case_set(test_case, "axis", "levels", "n", test_case->rank == 0 ? 2 : 1);
}

static void bend_the_rows(struct transform_case *test_case)
{
    const struct cells ocean = cells_of_rotated_boxes(NI, NJ);
    decompose_tiles(test_case, "rectilinear");
    transform_case_set_coordinates(test_case, "own", &ocean, &own);
}

static void transpose_the_mask(struct transform_case *test_case)
{
    decompose_tiles(test_case, "curvilinear");
    transform_case_set_list(test_case, "domain", "own", "mask_2d", NJ, NI, NEW(double, CELLS));
}

#define SIZED(attributes) OWN("type='curvilinear' ni_glo='4' nj_glo='2' " attributes, DOMAIN_FIRST)

static void wrong_descriptions_are_rejected(void)
{
    static const struct {
        const char *definitions;
        void (*describe)(struct transform_case *);
        const char *words;
    } CASES[] = {
        {OWN("", DOMAIN_FIRST), NULL, "iodef.xml:3: the model must give domain 'own' a grid"},
        {OWN("ni_glo='4' nj_glo='2'", DOMAIN_FIRST), NULL, "give domain 'own' its type"},
        {SIZED("ibegin='3' ni='2'"), NULL, "ibegin = 3 and ni = 2 do not lie within the 4"},
        {SIZED("i_index='[0 1]'"), NULL, "needs i_index and j_index"},
        {SIZED("i_index='[4]' j_index='[0]'"), NULL, "the cell (4, 0) is not among the 4 x 2"},
        {SIZED("ni='4' mask_1d='[1 1 0]'"), NULL, "has 3 values, but this rank holds 8"},
        {SIZED("ni='4' lonvalue_1d='[1 2 3]'"), NULL, "do not fit this rank's 4 x 2 cells"},
        {SIZED("ni='1' nj='1' lonvalue_1d='[1]'"), NULL, "both longitudes and latitudes"},
        {SIZED("ni='4' data_i_index='[1 1]'"), NULL, "are the same cell"},
        {SIZED("area='(0,0)x(0,0)[1]'"), NULL, "area"},
        {SIZED("grid='r8x4'"), NULL, "are not those of its grid"},
        {OWN("grid='r8x4' ibegin='0'", DOMAIN_FIRST), NULL,
         "has a grid, so it cannot also have ibegin"},
        {OWN("lonvalue_1d='[1]'", DOMAIN_FIRST), set_grid_and_points,
         "cannot also have lonvalue_1d"},
        {OWN("", DOMAIN_FIRST "<domain domain_ref='cube'/>"), decompose_tiles_only,
         "has two domains"},
        {OWN("", DOMAIN_FIRST "<axis id='bare'/>"), decompose_tiles_only, "its values, or n_glo"},
        {OWN("", DOMAIN_FIRST "<axis n_glo='3' value='[1 2]'/>"), decompose_tiles_only,
         "has 2 items"},
        {OWN("", DOMAIN_FIRST), scatter_with_halo, "are not a block of rows and columns"},
        {OWN("", DOMAIN_FIRST), distribute_the_levels, "are both distributed"},
        {OWN("", DOMAIN_FIRST), bend_the_rows, "it is rectilinear, but its column 0 has"},
        {OWN("", DOMAIN_FIRST), transpose_the_mask, "has rows of 6 cells, not 12"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        transform_case_assert_rejected(&(struct case_spec){CASES[k].definitions,
                                                           "<field field_ref='heat'/>",
                                                           .describe = CASES[k].describe},
                                       CASES[k].words);
    }
    transform_case_assert_rejected(
        &(struct case_spec){
            "<grid_definition><grid id='ab'><axis id='a' n_glo='2'/><axis id='b' n_glo='2'/>"
            "</grid><grid id='ba'><axis id='b'/><axis id='a'/></grid></grid_definition>"
            "<field_definition><field id='heat' grid_ref='ab' operation='once'/>"
            "</field_definition>",
            .outputs = "<field field_ref='heat' grid_ref='ba'/>"},
        "from axis 'a' to axis 'b'");
    if (test_runtime->size > 1) {
        transform_case_assert_rejected(
            &(struct case_spec){OWN("", DOMAIN_FIRST), OUTPUTS, .describe = disagree_on_size},
            "its nj_glo");
    }
}

const struct test TESTS[] = {
    TEST(halos_are_ignored),
    TEST(arrays_may_hold_some_points_only),
    TEST(masks_of_domains_axes_and_grids_apply),
    TEST(the_lowest_rank_that_has_a_cell_unmasked_is_read),
    TEST(an_axis_may_have_a_halo_and_lack_levels),
    TEST(a_grid_describes_a_domain),
    TEST(rectilinear_axes_may_be_local_or_whole),
    TEST(axes_in_the_xml_fit_any_ranks),
    TEST(a_domain_without_the_halo_is_the_same_domain),
    TEST(an_expression_may_move_to_another_domain_of_its_size),
    TEST(a_duplicate_replaces_a_masked_cell),
    TEST(wrong_descriptions_are_rejected),
    {0},
};
