/* Vectors in <interpolate_domain>, against closed forms: their directions, times and restarts. */
#include <math.h>

#include "base/text.h"
#include "sphere/trig.h"
#include "support/model.h"
#include "support/transform_case.h"

enum {
    COARSE = 18
};

/* Each of its cells is four of the model's boxes. */
#define COARSE_DOMAIN(id, attributes)                                                              \
    "<domain_definition><domain id='" id "' type='rectilinear' ni_glo='6' nj_glo='3'>"             \
    "<generate_rectilinear_domain/><interpolate_domain " attributes "/></domain>"                  \
    "</domain_definition>"

static vector east_at(double lon)
{
    return (vector){-sin(TRIG_RADIANS * lon), cos(TRIG_RADIANS * lon), 0};
}

/* One component of a vector at a place, towards the east or the north. */
static vector direction_at(double lon, double lat, int component)
{
    return component == 0 ? east_at(lon) : vector_cross(trig_point(lon, lat), east_at(lon));
}

static double first_value(int cell, int level)
{
    return (cell + level) % 9 == 0 ? (double)NAN : rough_value(cell, level);
}

static double second_value(int cell, int level)
{
    return rough_value(cell + 100, level);
}

/* The mean by area of the Cartesian vectors in the boxes that have both components. */
static double coarse_component(int target, int level, int component)
{
    vector sum = {0};
    double area = 0;
    for (int k = 0; k < 4; k++) {
        const int row = 2 * (target / 6) + k / 2;
        const int column = 2 * (target % 6) + k % 2;
        const double values[] = {first_value(row * CASE_NI + column, level),
                                 second_value(row * CASE_NI + column, level)};
        const double own = trig_sincos(30 * row - 60).sin - trig_sincos(30 * row - 90).sin;
        for (int c = 0; c < 2 && !isnan(values[0]); c++) {
            sum = vector_add(sum, vector_scale(own * values[c],
                                               direction_at(30 * column + 15, 30 * row - 75, c)));
        }
        area += isnan(values[0]) ? 0 : own;
    }
    const int row = target / 6;
    return vector_dot(sum, direction_at(60 * (target % 6) + 30, 60 * row - 60, component)) / area;
}

static void components_are_averaged_in_cartesian_form(void)
{
    if (!transform_case_run(&(struct case_spec){
            COARSE_DOMAIN("coarse", "method='conservative'"),
            "<field_group vector='u,v' domain_ref='coarse'><field field_ref='u' name='east'/>"
            "<field field_ref='v' name='north'/></field_group>"
            "<field field_ref='v' name='scalar' domain_ref='coarse'/>",
            .sent = {{"v", "air", second_value}, {"u", "air", first_value}}})) {
        return;
    }
    const double *east = transform_case_read("east", COARSE * CASE_LEVELS);
    const double *north = transform_case_read("north", COARSE * CASE_LEVELS);
    const double *scalar = transform_case_read("scalar", COARSE * CASE_LEVELS);
    double difference = 0;
    for (int k = 0; k < COARSE * CASE_LEVELS; k++) {
        ASSERT_NEAR(east[k], coarse_component(k % COARSE, k / COARSE, 0), 1e-9);
        ASSERT_NEAR(north[k], coarse_component(k % COARSE, k / COARSE, 1), 1e-9);
        difference += fabs(scalar[k] - north[k]);
    }
    CU_ASSERT(difference > 1);
}

static void declare_vector(struct transform_case *test_case)
{
    for (int k = 0; k < 4; k++) {
        transform_case_must(test_case, ekman_context_set_attribute(
                                           test_case->context, "field", k % 2 == 0 ? "u" : "v",
                                           k < 2 ? "vector" : "from_directions",
                                           k < 2 ? "u,v" : "along_grid"));
    }
}

/* The ocean's rows are circles about its displaced pole. */
static void a_vector_along_the_grid_is_rotated_and_back(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='same' domain_ref='ocean'><interpolate_domain "
            "method='nearest'/></domain><domain id='again' domain_ref='ocean'><interpolate_domain "
            "method='nn'/></domain></domain_definition>",
            "<field id='east' field_ref='u' name='east' domain_ref='same'/>"
            "<field id='north' field_ref='v' name='north' domain_ref='same'/>"
            "<field field_ref='north' name='back' domain_ref='again' vector='east,north' "
            "from_directions='east_north' to_directions='along_grid'/>",
            .sent = {{"u", "ocean", rough_value}, {"v", "ocean", second_value}},
            .describe = declare_vector})) {
        return;
    }
    const struct cells ocean = cells_of_rotated_boxes(CASE_NI, CASE_NJ);
    const double *results[] = {transform_case_read("east", CASE_CELLS),
                               transform_case_read("north", CASE_CELLS)};
    const double *back = transform_case_read("back", CASE_CELLS);
    vector pole = {0};
    for (int column = 0; column < CASE_NI; column++) {
        pole = vector_add(pole, cells_centre(&ocean, CASE_CELLS - 1 - column));
    }
    for (int cell = 0; cell < CASE_CELLS; cell++) {
        if (transform_case_is_land(cell)) {
            CU_ASSERT(isnan(results[0][cell]) && isnan(results[1][cell]));
            continue;
        }
        const vector along = vector_unit(vector_cross(pole, cells_centre(&ocean, cell)));
        const vector left = vector_cross(cells_centre(&ocean, cell), along);
        const vector sent = vector_add(vector_scale(rough_value(cell, 0), along),
                                       vector_scale(second_value(cell, 0), left));
        for (int c = 0; c < 2; c++) {
            ASSERT_NEAR(results[c][cell],
                        vector_dot(sent, direction_at(ocean.lon[cell], ocean.lat[cell], c)), 1e-8);
        }
        ASSERT_NEAR(back[cell], second_value(cell, 0), 1e-8);
    }
}

/* The model's own cells are the target, and the result points where the components did. So the
 * means are those of the values that were sent. */
/* clang-format off */
static const char IN_TIME[] = MODEL_XML_WITH(
    "<field id='u'/><field id='v'/>"
    "<field id='u_mean' field_ref='u' freq_op='4h'>@this</field>"
    "<field id='v_mean' field_ref='v' freq_op='4h'>@this</field>"
    "<field id='now' field_ref='v' domain_ref='same' vector='u,v' read_access='true'/>",
    "<file id='out' output_freq='4h'><field_group domain_ref='same'>"
    "<field field_ref='u' name='after' vector='u,v'/>"
    "<field field_ref='v_mean' name='before' vector='u_mean,v_mean'/></field_group></file>",
    "<domain_definition><domain id='same' domain_ref='map'><interpolate_domain method='nearest'/>"
    "</domain></domain_definition>");
/* clang-format on */

/* Sends the components in either order, and overwrites each array as soon as it has been sent. */
static void run_step(const struct model *model, int64_t step)
{
    const int64_t count = model->cells.count;
    MODEL_MUST(model, ekman_context_step(model->context, step));
    for (int k = 0; k < 2; k++) {
        const int component = (int)((step + k) % 2);
        double *values = model_values(model, step + 50 * (int64_t)component, 1);
        MODEL_MUST(model, ekman_send(model->context, component == 0 ? "u" : "v", EKMAN_DOUBLE, 1,
                                     &count, values));
        for (int64_t cell = 0; cell < count; cell++) {
            values[cell] = 1e30;
        }
    }

    double *now = NEW(double, count);
    MODEL_MUST(model, ekman_recv(model->context, "now", EKMAN_DOUBLE, 1, &count, now));
    for (int64_t cell = 0; cell < count; cell++) {
        ASSERT_NEAR(now[cell], model_value(step + 50, 0, model->cells.indices[cell]), 1e-10);
    }
}

static void run_until(int64_t last, int ranks, bool restarts)
{
    struct model *model =
        model_open(IN_TIME, ranks, (struct decomposition_spec){.scattered = restarts});
    if (model->context != NULL) {
        if (restarts) {
            MODEL_MUST(model, ekman_context_set_restart(model->context, "restart.nc"));
        }
        MODEL_MUST(model, ekman_context_start(model->context));
        for (int64_t step = ekman_context_current_step(model->context) + 1; step <= last; step++) {
            run_step(model, step);
        }
        MODEL_MUST(model, ekman_context_save(model->context, "restart.nc"));
    }
    CU_ASSERT_STRING_EQUAL(model->messages, "");
    model_close(model);
}

static void means_of_a_vector_go_on_after_a_restart(void)
{
    files_enter_folder();
    run_until(6, 1, false);
    run_until(8, test_runtime->size, true);
    for (int k = 0; k < 4; k++) {
        const int record = k / 2;
        size_t count;
        const double *means =
            files_read_record("out.nc", k % 2 == 0 ? "after" : "before", record, &count);
        CU_ASSERT_EQUAL_FATAL(count, MODEL_CELLS);
        for (int cell = 0; cell < MODEL_CELLS; cell++) {
            double sum = 0;
            for (int step = 4 * record + 1; step <= 4 * record + 4; step++) {
                sum += model_value(step + 50 * (k % 2), 0, cell);
            }
            ASSERT_NEAR(means[cell], sum / 4, 1e-10);
        }
    }
}

static void impossible_vectors_are_rejected(void)
{
    static const char *const CASES[][2] = {
        {"field_ref='u' domain_ref='coarse' vector='u'", "it must name two fields"},
        {"field_ref='u' domain_ref='coarse' vector='u,nothing'", "no field with the id 'nothing'"},
        {"field_ref='u' domain_ref='coarse' vector='u,u'", "must refer to just one of them"},
        {"field_ref='w' domain_ref='coarse' vector='u,v'", "must refer to just one of them"},
        {"field_ref='u' domain_ref='coarse' vector='u,v' expr='2 * this'", "have no expression"},
        {"id='own' field_ref='u' domain_ref='coarse' vector='own,v'", "before their remapping"},
        {"field_ref='u' domain_ref='coarse' from_directions='along_grid'", "but no vector"},
        {"field_ref='u' domain_ref='classes' vector='u,v'", "its method is for classes"},
        {"field_ref='u' vector='u,v'", "nor remapped as a vector"},
        {"field_ref='u' domain_ref='coarse' vector='u,w' from_directions='along_grid'",
         "a grid that has none"},
        {"field_ref='u' domain_ref='saved' vector='u,w'", "cannot all be in w.nc"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        char *output = NULL;
        MUST(text_append(test_arena, &output, "<field %s/>", CASES[k][0]));
        transform_case_assert_rejected(
            &(struct case_spec){
                COARSE_DOMAIN("coarse", "") COARSE_DOMAIN("classes", "method='dominant'")
                    COARSE_DOMAIN("saved", "write_weight='true' weight_filename='w.nc'"),
                output,
                .sent = {{"u", "boxes", rough_value},
                         {"v", "boxes", rough_value},
                         {"w", "cube", rough_value}}},
            CASES[k][1]);
    }
}

const struct test TESTS[] = {
    TEST(components_are_averaged_in_cartesian_form),
    TEST(a_vector_along_the_grid_is_rotated_and_back),
    TEST(means_of_a_vector_go_on_after_a_restart),
    TEST(impossible_vectors_are_rejected),
    {0},
};
