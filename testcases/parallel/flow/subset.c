/* Transformations that only move values, against index arithmetic. */
#include <math.h>

#include "support/transform_case.h"

enum {
    NI = CASE_NI,
    NJ = CASE_NJ,
    CELLS = CASE_CELLS,
    LEVELS = CASE_LEVELS
};

static void a_window_keeps_values_masks_and_coordinates(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<domain_definition>"
            "<domain id='zoom' domain_ref='boxes'><zoom_domain ibegin='3' ni='5' jbegin='2' "
            "nj='3'/>"
            "</domain><domain id='bay' domain_ref='ocean'><extract_domain ibegin='8' nj='4'/>"
            "</domain><domain id='patch' domain_ref='cube'><zoom_domain ibegin='20' ni='7'/>"
            "</domain></domain_definition><grid_definition><grid id='bay'><domain "
            "domain_ref='bay'/>"
            "<axis axis_ref='levels'/></grid></grid_definition>",
            "<field field_ref='rain' domain_ref='zoom'/><field field_ref='salt' grid_ref='bay'/>"
            "<field field_ref='wind' domain_ref='patch'/>",
            .sent = {{"rain", "boxes", gappy_value},
                     {"salt", "sea", rough_value},
                     {"wind", "cube", rough_value}}})) {
        return;
    }
    const double *rain = transform_case_read("rain", 5 * 3);
    for (int k = 0; k < 5 * 3; k++) {
        ASSERT_SAME_BITS(rain[k], gappy_value((2 + k / 5) * NI + 3 + k % 5, 0));
    }
    ASSERT_SAME_BITS(transform_case_read("lon_zoom", 5)[0], 105);
    ASSERT_SAME_BITS(transform_case_read("bounds_lat_zoom", 6)[5], 60);

    const struct cells ocean = cells_of_rotated_boxes(NI, NJ);
    const double *salt = transform_case_read("salt", 16 * LEVELS);
    const double *corners = transform_case_read("bounds_nav_lat_bay", 16 * 4);
    for (int k = 0; k < 16 * LEVELS; k++) {
        const int cell = k % 16 / 4 * NI + 8 + k % 4;
        ASSERT_SAME_BITS(salt[k],
                         transform_case_is_land(cell) ? (double)NAN : rough_value(cell, k / 16));
        ASSERT_SAME_BITS(corners[k % 16 * 4 + 2], ocean.corner_lat[4 * cell + 2]);
    }

    const double *wind = transform_case_read("wind", 7);
    const double *lon = transform_case_read("lon_patch", 7);
    for (int k = 0; k < 7; k++) {
        ASSERT_SAME_BITS(wind[k], rough_value(20 + k, 0));
        ASSERT_SAME_BITS(lon[k], cells_of_cube(CASE_CUBE_SIDE).lon[20 + k]);
    }
}

static void a_reordering_reverses_rows_and_shifts_columns(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='turned' domain_ref='boxes'><reorder_domain "
            "invert_lat='true' shift_lon_fraction='-0.25' min_lon='90' max_lon='450'/></domain>"
            "<domain id='corner' domain_ref='turned'><zoom_domain ibegin='8' nj='2'/></domain>"
            "</domain_definition>",
            "<field field_ref='rain' domain_ref='turned'/>"
            "<field field_ref='rain' name='part' domain_ref='corner'/>",
            .sent = {{"rain", "boxes", gappy_value}}})) {
        return;
    }
    const double *rain = transform_case_read("rain", CELLS);
    const double *part = transform_case_read("part", 4 * 2);
    const double *lon = transform_case_read("lon_turned", NI);
    const double *lon_bounds = transform_case_read("bounds_lon_turned", 2 * NI);
    const double *lat_bounds = transform_case_read("bounds_lat_turned", 2 * NJ);
    for (int k = 0; k < CELLS; k++) {
        ASSERT_SAME_BITS(rain[k], gappy_value((NJ - 1 - k / NI) * NI + (k + 3) % NI, 0));
    }
    for (int k = 0; k < 4 * 2; k++) {
        ASSERT_SAME_BITS(part[k], rain[k / 4 * NI + 8 + k % 4]);
    }
    for (int k = 0; k < 2 * NI; k++) {
        const int edge = (k + 1) / 2;
        ASSERT_SAME_BITS(lon[k % NI], 105 + 30 * (k % NI));
        ASSERT_SAME_BITS(lon_bounds[k], 90 + 30 * edge);
        CU_ASSERT(k >= 2 * NJ || lat_bounds[k] == 90 - 30 * edge);
    }
}

static void check_levels(const char *field, const char *axis, int count, const int *levels)
{
    const double *values = transform_case_read(field, count * CELLS);
    for (int k = 0; k < count * CELLS; k++) {
        ASSERT_SAME_BITS(values[k], gappy_value(k % CELLS, levels[k / CELLS]));
    }
    const double *places = axis != NULL ? transform_case_read(axis, count) : NULL;
    for (int k = 0; k < count && axis != NULL; k++) {
        ASSERT_SAME_BITS(places[k], CASE_PRESSURES[levels[k]]);
    }
}

static void levels_are_chosen_and_inverted(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<axis_definition>"
            "<axis id='range' axis_ref='levels'><zoom_axis begin='1' n='3'/></axis>"
            "<axis id='list' axis_ref='levels'><extract_axis index='(0,2)[4 0 2]'/></axis>"
            "<axis id='upward' axis_ref='levels'><inverse_axis/></axis>"
            "<axis id='top' axis_ref='levels'><inverse_axis/><zoom_axis n='2'/></axis>"
            "</axis_definition><grid_definition><grid id='one'><domain domain_ref='boxes'/>"
            "<scalar><extract_axis position='3'/></scalar></grid></grid_definition>",
            "<field_group field_ref='heat'><field name='a' axis_ref='range'/>"
            "<field name='b' axis_ref='list'/><field name='c' axis_ref='upward'/>"
            "<field name='d' axis_ref='top'/><field name='e' grid_ref='one'/></field_group>",
            .sent = {{"heat", "air", gappy_value}}})) {
        return;
    }
    check_levels("a", "range", 3, (int[]){1, 2, 3});
    check_levels("b", "list", 3, (int[]){4, 0, 2});
    check_levels("c", "upward", LEVELS, (int[]){4, 3, 2, 1, 0});
    check_levels("d", "top", 2, (int[]){4, 3});
    check_levels("e", NULL, 1, (int[]){3});
    CU_ASSERT_STRING_EQUAL(transform_case_dimensions("e"), "time_counter lat lon");
}

static void bounds_and_masks_go_along_with_levels(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='levels' mask='[1 1 1 0 1]'/><axis id='layers' n_glo='5' "
            "value='[1000 850 600 400 150]' bounds='(0,1)x(0,4)[1050 900 900 700 700 500 500 300 "
            "300 0]'/><axis id='top' axis_ref='layers'><zoom_axis begin='2'/><inverse_axis/></axis>"
            "</axis_definition>",
            "<field id='layered' field_ref='profile' axis_ref='layers'/>"
            "<field field_ref='layered' name='high' axis_ref='top'/>",
            .sent = {{"profile", "levels", rough_value}}})) {
        return;
    }
    const double *bounds = transform_case_read("top_bounds", 6);
    const double *high = transform_case_read("high", 3);
    for (int k = 0; k < 6; k++) {
        ASSERT_SAME_BITS(bounds[k], ((double[]){0, 300, 300, 500, 500, 700})[k]);
        ASSERT_SAME_BITS(high[k % 3], k % 3 == 1 ? (double)NAN : rough_value(0, 4 - k % 3));
    }
}

static void a_row_or_a_column_becomes_an_axis(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<grid_definition><grid id='row'><axis id='east'>"
            "<extract_domain direction='iDir' position='3'/></axis><axis axis_ref='levels'/></grid>"
            "<grid id='column'><axis axis_ref='levels'/><axis id='north' n_glo='6'>"
            "<extract_domain direction='jDir' position='4'/></axis></grid></grid_definition>",
            "<field field_ref='heat' grid_ref='row'/><field field_ref='salt' grid_ref='column'/>",
            .sent = {{"heat", "air", gappy_value}, {"salt", "sea", rough_value}}})) {
        return;
    }
    const double *heat = transform_case_read("heat", NI * LEVELS);
    for (int k = 0; k < NI * LEVELS; k++) {
        ASSERT_SAME_BITS(heat[k], gappy_value(3 * NI + k % NI, k / NI));
    }
    ASSERT_SAME_BITS(transform_case_read("east", NI)[2], 75);
    const double *salt = transform_case_read("salt", NJ * LEVELS);
    for (int k = 0; k < NJ * LEVELS; k++) {
        const int cell = k / LEVELS * NI + 4;
        ASSERT_SAME_BITS(salt[k], transform_case_is_land(cell) ? (double)NAN
                                                               : rough_value(cell, k % LEVELS));
    }
}

static double constant(int cell, int level)
{
    return 42 + cell + level;
}

static void a_scalar_is_duplicated_along_an_axis(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<grid_definition><grid id='stack'><domain domain_ref='boxes'/><axis axis_ref='levels'>"
            "<duplicate_scalar/></axis></grid><grid id='line'><axis axis_ref='spread'>"
            "<duplicate_scalar/></axis></grid></grid_definition>",
            "<field field_ref='rain' grid_ref='stack'/><field field_ref='total' grid_ref='line'/>",
            .sent = {{"rain", "boxes", gappy_value}, {"total", "scalar", constant}}})) {
        return;
    }
    check_levels("rain", NULL, LEVELS, (int[LEVELS]){0});
    const double *total = transform_case_read("total", CASE_DISTRIBUTED);
    for (int k = 0; k < CASE_DISTRIBUTED; k++) {
        ASSERT_SAME_BITS(total[k], k == 3 ? (double)NAN : 42);
    }
}

static void a_distributed_axis_gives_the_subset_of_a_whole_one(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='back' axis_ref='spread'><zoom_axis begin='2' n='6'/>"
            "<inverse_axis/></axis></axis_definition><grid_definition><grid id='point'><scalar>"
            "<extract_axis position='7'/></scalar></grid></grid_definition>",
            "<field_group field_ref='track'><field name='all'/><field name='part' axis_ref='back'/>"
            "<field name='one' grid_ref='point'/></field_group>",
            .sent = {{"track", "spread", rough_value}}})) {
        return;
    }
    const double *all = transform_case_read("all", CASE_DISTRIBUTED);
    const double *part = transform_case_read("part", 6);
    const double *places = transform_case_read("back", 6);
    for (int k = 0; k < CASE_DISTRIBUTED; k++) {
        ASSERT_SAME_BITS(all[k], k == 3 ? (double)NAN : rough_value(k, 0));
    }
    for (int k = 0; k < 6; k++) {
        ASSERT_SAME_BITS(part[k], all[7 - k]);
        ASSERT_SAME_BITS(places[k], 70 - 10 * k);
    }
    ASSERT_SAME_BITS(transform_case_read("one", 1)[0], all[7]);
}

#define DOMAIN(text) "<domain domain_ref='boxes'>" text "</domain><axis axis_ref='levels'/>"
#define AXIS(text) "<domain domain_ref='boxes'/><axis axis_ref='levels'>" text "</axis>"

static void impossible_subsets_are_rejected(void)
{
    static const char *const CASES[][2] = {
        {DOMAIN("<zoom_domain ibegin='8' ni='5'/>"), "ni = 5 goes past the 12 of domain 'boxes'"},
        {DOMAIN("<zoom_domain jbegin='-1'/>"), "begins before its index 0"},
        {DOMAIN("<zoom_domain ni='0'/>"), "keeps nothing"},
        {DOMAIN("<zoom_domain/>"), "the model must say what the <zoom_domain>"},
        {DOMAIN("<extract_domain ni='2' position='1'/>"), "'position' does not apply"},
        {DOMAIN("<reorder_domain min_lon='0'/>"), "needs both min_lon and a greater max_lon"},
        {DOMAIN("<expand_domain/>"), "expand_domain"},
        {"<domain domain_ref='boxes'/>", "do not pair up"},
        {AXIS("<zoom_axis begin='4' n='2'/>"), "goes past the 5 of axis 'levels'"},
        {AXIS("<zoom_axis index='(0,1)[0 5]'/>"), "has the index 5"},
        {AXIS("<zoom_axis begin='1' index='(0,0)[0]'/>"), "either some indices, or begin and n"},
        {"<domain domain_ref='boxes' mask_1d='[0]'><zoom_domain ni='1' nj='1'/></domain>"
         "<axis axis_ref='levels'/>",
         "cannot also have mask_1d"},
        {AXIS("<temporal_splitting/>"), "temporal_splitting"},
        {"<domain domain_ref='boxes'/><scalar><extract_axis position='5'/></scalar>",
         "has the position 5, which is not in axis 'levels'"},
        {"<domain domain_ref='boxes'/><scalar><extract_axis/></scalar>", "its position"},
        {"<axis><extract_domain position='0'/></axis><axis axis_ref='levels'/>", "a direction"},
        {"<axis n_glo='6'><extract_domain direction='iDir' position='0'/></axis>"
         "<axis axis_ref='levels'/>",
         "leaves the 12 columns of domain 'boxes'"},
        {"<domain domain_ref='cube'/><axis axis_ref='levels'/>", "no transformation leads"},
        {"<domain domain_ref='ocean'/><axis axis_ref='levels'/>", "their coordinates differ"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        transform_case_assert_grid_rejected("air", CASES[k][0], CASES[k][1]);
    }
    transform_case_assert_grid_rejected("ocean",
                                        "<domain domain_ref='ocean'><reorder_domain/></domain>",
                                        "needs a rectilinear domain");
}

static void axes_that_differ_only_in_labels_stay_apart(void)
{
    if (transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='basins' name='basin' label='[arctic indian]'/>"
            "<axis id='north' axis_ref='basins'><zoom_axis begin='0' n='1'/></axis>"
            "<axis id='south' axis_ref='basins'><zoom_axis begin='1' n='1'/></axis>"
            "</axis_definition><field_definition><field id='each' axis_ref='basins'>1</field>"
            "</field_definition>",
            "<field_group operation='once'><field field_ref='each' name='one' axis_ref='north'/>"
            "<field field_ref='each' name='other' axis_ref='south'/></field_group>",
            .file_attributes = NULL})) {
        CU_ASSERT_STRING_EQUAL(transform_case_dimensions("one"), "basin");
        CU_ASSERT_STRING_EQUAL(transform_case_dimensions("other"), "south");
    }
}

const struct test TESTS[] = {
    TEST(a_window_keeps_values_masks_and_coordinates),
    TEST(a_reordering_reverses_rows_and_shifts_columns),
    TEST(levels_are_chosen_and_inverted),
    TEST(bounds_and_masks_go_along_with_levels),
    TEST(axes_that_differ_only_in_labels_stay_apart),
    TEST(a_row_or_a_column_becomes_an_axis),
    TEST(a_scalar_is_duplicated_along_an_axis),
    TEST(a_distributed_axis_gives_the_subset_of_a_whole_one),
    TEST(impossible_subsets_are_rejected),
    {0},
};
