/* <interpolate_axis> is exact for polynomials of its order, on fixed levels and moving ones. */
#include <math.h>

#include "support/transform_case.h"

enum {
    CELLS = CASE_CELLS,
    TARGETS = 7
};

#define TARGET_VALUES "value='(0,6)[1100 1000 900 700 500 330 100]'"
static const double PLACES[TARGETS] = {1100, 1000, 900, 700, 500, 330, 100};

static double polynomial(int order, int cell, double place)
{
    const double x = place / 1000;
    return cell - 3 * x + (order > 1 ? 2 * x * x : 0) + (order > 2 ? -5 * x * x * x : 0);
}

static double line(int cell, int level)
{
    return polynomial(1, cell, CASE_PRESSURES[level]);
}

static double parabola(int cell, int level)
{
    return polynomial(2, cell, CASE_PRESSURES[level]);
}

static double cubic(int cell, int level)
{
    return polynomial(3, cell, CASE_PRESSURES[level]);
}

/* A target of NaN is expected to be missing. */
static void check(double actual, int order, int cell, double place)
{
    if (isnan(place)) {
        ASSERT_SAME_BITS(actual, place);
    } else {
        ASSERT_NEAR(actual, polynomial(order, cell, place), 1e-11);
    }
}

static void fixed_levels_reproduce_polynomials(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<axis_definition><axis_group " TARGET_VALUES ">"
            "<axis id='first'><interpolate_axis type='polynomial'/></axis>"
            "<axis id='second'><interpolate_axis order='2' extrapolate='true'/></axis>"
            "</axis_group><axis id='third' value='(0,2)[700 500 2000]'>"
            "<interpolate_axis order='3' extrapolate='true'/></axis></axis_definition>",
            "<field field_ref='line' axis_ref='first'/><field field_ref='cubic' axis_ref='third'/>"
            "<field field_ref='parabola' axis_ref='second'/>"
            "<field field_ref='gappy' axis_ref='first'/>",
            .sent = {{"line", "air", line},
                     {"parabola", "air", parabola},
                     {"cubic", "air", cubic},
                     {"gappy", "air", gappy_value}}})) {
        return;
    }
    const double *first = transform_case_read("line", TARGETS * CELLS);
    const double *second = transform_case_read("parabola", TARGETS * CELLS);
    const double *third = transform_case_read("cubic", 3 * CELLS);
    const double *gappy = transform_case_read("gappy", TARGETS * CELLS);
    for (int cell = 0; cell < CELLS; cell++) {
        for (int k = 0; k < TARGETS; k++) {
            const bool is_inside = PLACES[k] <= 1000 && PLACES[k] >= 150;
            harness_case("%g", PLACES[k]);
            check(first[k * CELLS + cell], 1, cell, is_inside ? PLACES[k] : (double)NAN);
            check(second[k * CELLS + cell], 2, cell, PLACES[k]);
        }
        check(third[cell], 3, cell, 700);
        check(third[CELLS + cell], 3, cell, 500);
        check(third[2 * CELLS + cell], 3, cell, 2000);

        /* A level that is hit needs no neighbour; between two, both are needed. */
        ASSERT_SAME_BITS(gappy[CELLS + cell], gappy_value(cell, 0));
        ASSERT_SAME_BITS(gappy[4 * CELLS + cell],
                         0.5 * gappy_value(cell, 3) + 0.5 * gappy_value(cell, 2));
    }
}

/* XIOS takes no third level there, and its files are to be matched. */
static void the_order_drops_beside_the_greatest_level(void)
{
    if (transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='low' value='[970]'><interpolate_axis order='2'/></axis>"
            "</axis_definition>",
            "<field field_ref='profile' axis_ref='low'/>",
            .sent = {{"profile", "levels", parabola}}})) {
        ASSERT_NEAR(transform_case_read("profile", 1)[0],
                    0.8 * parabola(0, 0) + 0.2 * parabola(0, 1), 1e-14);
    }
}

/* Columns run either way, or out of order, and some lack a level or have none. */
static double pressure(int cell, int level)
{
    const int place = cell % 3 == 0 ? level : cell % 3 == 1 ? 4 - level : 2 * level % 5;
    const bool lacks = cell == 40 || (cell % 4 == 0 && place == cell % 5);
    return lacks ? (double)NAN : CASE_PRESSURES[place] * (1 + 0.15 * sin(cell));
}

static double on_pressure(int cell, int level)
{
    return polynomial(1, cell, pressure(cell, level));
}

static double within_column(int cell, double place)
{
    bool has_below = false;
    bool has_above = false;
    for (int level = 0; level < CASE_LEVELS; level++) {
        has_below |= pressure(cell, level) <= place;
        has_above |= pressure(cell, level) >= place;
    }
    return has_below && has_above && !transform_case_is_land(cell) ? place : (double)NAN;
}

static void a_coordinate_places_the_levels_of_each_column(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='isobars' " TARGET_VALUES ">"
            "<interpolate_axis coordinate='pressure'/></axis></axis_definition>"
            "<grid_definition><grid id='bay'><axis axis_ref='isobars'/><domain domain_ref='ocean'>"
            "<zoom_domain jbegin='3'/></domain></grid></grid_definition>",
            "<field field_ref='heat' axis_ref='isobars'/>"
            "<field field_ref='heat' name='bay' grid_ref='bay'/>",
            .sent = {{"heat", "sea", on_pressure}, {"pressure", "sea", pressure}}})) {
        return;
    }
    const double *heat = transform_case_read("heat", TARGETS * CELLS);
    const double *bay = transform_case_read("bay", TARGETS * CELLS / 2);
    for (int k = 0; k < TARGETS * CELLS; k++) {
        check(heat[k], 1, k % CELLS, within_column(k % CELLS, PLACES[k / CELLS]));
    }
    for (int k = 0; k < TARGETS * CELLS / 2; k++) {
        ASSERT_SAME_BITS(bay[k], heat[k % TARGETS * CELLS + CELLS / 2 + k / TARGETS]);
    }
}

static double along_read_variable(int cell, int level)
{
    return cell == 3 ? 1e6 : polynomial(1, level, 10 * cell);
}

static void masked_values_of_a_distributed_axis_are_ignored(void)
{
    if (transform_case_run(&(struct case_spec){
            "<axis_definition><axis id='stops' value='(0,2)[5 30 77]'><interpolate_axis/></axis>"
            "</axis_definition><grid_definition><grid id='back'><axis axis_ref='spread'>"
            "<interpolate_axis/></axis></grid></grid_definition>",
            "<field id='stopping' name='at' field_ref='track' axis_ref='stops'/>"
            "<field field_ref='stopping' name='again' grid_ref='back'/>",
            .sent = {{"track", "spread", along_read_variable}}})) {
        const double *at = transform_case_read("at", 3);
        check(at[0], 1, 0, 5);
        check(at[1], 1, 0, 30);
        check(at[2], 1, 0, 77);
        const double *again = transform_case_read("again", CASE_DISTRIBUTED);
        for (int k = 0; k < CASE_DISTRIBUTED; k++) {
            check(again[k], 1, 0, k == 0 || k == 3 || k == 8 ? (double)NAN : 10 * k);
        }
    }
}

#define TO(attributes)                                                                             \
    "<domain domain_ref='boxes'/><axis " TARGET_VALUES "><interpolate_axis " attributes "/></"     \
    "axis>"

static void impossible_interpolations_are_rejected(void)
{
    static const char *const CASES[][2] = {
        {TO("order='5'"), "needs 6 levels, and axis 'levels' has 5"},
        {TO("order='16'"), "at most 15"},
        {TO("coordinate='sauce'"), "did you mean 'source'"},
        {TO("coordinate='source' coordinate_src='source'"), "give only one"},
        {TO("coordinate_dst='source'"), "coordinate_dst"},
        {"<domain domain_ref='boxes'/><axis id='bare' n_glo='3'><interpolate_axis/></axis>",
         "must give axis 'bare' its values"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        transform_case_assert_grid_rejected("air", CASES[k][0], CASES[k][1]);
    }
    transform_case_assert_rejected(
        &(struct case_spec){
            "<grid_definition><grid id='to'>" TO("coordinate='flat'") "</grid></grid_definition>",
            "<field field_ref='heat' grid_ref='to'/>",
            .sent = {{"heat", "air", line}, {"flat", "boxes", line}}},
        "iodef.xml:3: the coordinate 'flat' is on domain 'boxes'");
}

const struct test TESTS[] = {
    TEST(fixed_levels_reproduce_polynomials),
    TEST(the_order_drops_beside_the_greatest_level),
    TEST(a_coordinate_places_the_levels_of_each_column),
    TEST(masked_values_of_a_distributed_axis_are_ignored),
    TEST(impossible_interpolations_are_rejected),
    {0},
};
