/* <interpolate_domain> and <generate_rectilinear_domain>, against closed forms and the library. */
#include <math.h>
#include <netcdf.h>
#include <unistd.h>

#include "base/text.h"
#include "sphere/trig.h"
#include "support/transform_case.h"

enum {
    NI = CASE_NI,
    CELLS = CASE_CELLS,
    LEVELS = CASE_LEVELS,
    COARSE = CELLS / 4
};

/* Each of its cells is four of the model's boxes. */
#define COARSE_DOMAIN(id, attributes)                                                              \
    "<domain_definition><domain id='" id "' type='rectilinear' ni_glo='6' nj_glo='3'>"             \
    "<generate_rectilinear_domain/><interpolate_domain " attributes "/></domain>"                  \
    "</domain_definition>"

/* Over the four boxes in a coarse cell that have a value. */
struct block {
    int count;
    double sum;
    double integral; /* per unit of the whole cell's area, as is the next */
    double area;
};

static struct block block_of(value_formula *formula, int target, int level)
{
    struct block block = {0};
    const int south = 2 * (target / 6);
    const double whole = trig_sincos(30 * south - 30).sin - trig_sincos(30 * south - 90).sin;
    for (int k = 0; k < 4; k++) {
        const int row = south + k / 2;
        const double value = formula(row * NI + 2 * (target % 6) + k % 2, level);
        const double share =
            (trig_sincos(30 * row - 60).sin - trig_sincos(30 * row - 90).sin) / whole / 2;
        if (!isnan(value)) {
            block = (struct block){block.count + 1, block.sum + value,
                                   block.integral + share * value, block.area + share};
        }
    }
    return block;
}

static void check(double actual, bool is_there, double expected)
{
    if (is_there) {
        ASSERT_NEAR(actual, expected, 1e-10);
    } else {
        ASSERT_SAME_BITS(actual, (double)NAN);
    }
}

static double holey(int cell, int level)
{
    const bool is_gap = (cell + 2 * level) % 11 == 0 || (cell % NI < 2 && cell < 2 * NI);
    return is_gap ? (double)NAN : rough_value(cell, level);
}

static void first_order_treats_missing_values_as_configured(void)
{
    if (!transform_case_run(&(struct case_spec){
            COARSE_DOMAIN("plain", "order='1'")                                               //
            COARSE_DOMAIN("skip", "order='1' detect_missing_value='true'")                    //
            COARSE_DOMAIN("mean", "order='1' detect_missing_value='true' renormalize='true'") //
            COARSE_DOMAIN("own", "method='conservative'")                                     //
            COARSE_DOMAIN("amount", "method='con' quantity='true'"),
            "<field_group field_ref='heat'><field name='a' domain_ref='plain'/>"
            "<field name='b' domain_ref='skip'/><field name='c' domain_ref='mean'/>"
            "<field name='d' domain_ref='own'/><field name='e' domain_ref='amount'/></field_group>",
            .sent = {{"heat", "air", holey}}})) {
        return;
    }
    const double *results[5];
    for (int k = 0; k < 5; k++) {
        results[k] = transform_case_read((char[]){(char)('a' + k), '\0'}, COARSE * LEVELS);
    }
    for (int k = 0; k < COARSE * LEVELS; k++) {
        const struct block block = block_of(holey, k % COARSE, k / COARSE);
        check(results[0][k], block.count == 4, block.integral);
        check(results[1][k], block.count > 0, block.integral);
        check(results[2][k], block.count > 0, block.integral / block.area);
        ASSERT_SAME_BITS(results[3][k], results[2][k]);
        check(results[4][k], block.count > 0, block.sum);
    }
}

/* The box with a value whose centre is nearest to that of a coarse cell; of equals, the first. */
static int nearest_box(int target, int level)
{
    const struct cells boxes = cells_of_boxes(NI, CASE_NJ);
    const struct cells coarse = cells_of_boxes(NI / 2, CASE_NJ / 2);
    const vector centre = cells_centre(&coarse, target);
    int nearest = -1;
    for (int box = 0; box < CELLS; box++) {
        if (!isnan(holey(box, level)) &&
            (nearest < 0 || vector_separation(centre, cells_centre(&boxes, box)) <
                                vector_separation(centre, cells_centre(&boxes, nearest)))) {
            nearest = box;
        }
    }
    return nearest;
}

static void a_fill_gives_each_gap_the_nearest_valid_source(void)
{
    if (!transform_case_run(
            &(struct case_spec){COARSE_DOMAIN("own", "method='conservative' fill='nearest'")
                                    COARSE_DOMAIN("plain", "order='1' fill='nearest'"),
                                "<field field_ref='heat' name='own' domain_ref='own'/>"
                                "<field field_ref='heat' name='plain' domain_ref='plain'/>",
                                .sent = {{"heat", "air", holey}}})) {
        return;
    }
    const double *own = transform_case_read("own", COARSE * LEVELS);
    const double *plain = transform_case_read("plain", COARSE * LEVELS);
    int gaps = 0;
    for (int k = 0; k < COARSE * LEVELS; k++) {
        const struct block block = block_of(holey, k % COARSE, k / COARSE);
        const double nearest = holey(nearest_box(k % COARSE, k / COARSE), k / COARSE);
        ASSERT_NEAR(own[k], block.count > 0 ? block.integral / block.area : nearest, 1e-10);
        ASSERT_NEAR(plain[k], block.count == 4 ? block.integral : nearest, 1e-10);
        gaps += block.count == 0;
    }
    CU_ASSERT_EQUAL(gaps, LEVELS);
}

/* The domain 'wrapped' is the boxes, with the first two columns again at the end of each row. */
enum {
    WRAPPED_NI = NI + 2
};

static struct local_cells wrapped_cells;

static int box_of_wrapped(int cell)
{
    return cell / WRAPPED_NI * NI + cell % WRAPPED_NI % NI;
}

static void describe_wrapped(struct transform_case *test_case)
{
    const struct cells boxes = cells_of_boxes(NI, CASE_NJ);
    struct cells wrapped = {.count = WRAPPED_NI * CASE_NJ,
                            .lon = NEW(double, WRAPPED_NI *CASE_NJ),
                            .lat = NEW(double, WRAPPED_NI *CASE_NJ)};
    for (int cell = 0; cell < wrapped.count; cell++) {
        wrapped.lon[cell] = boxes.lon[box_of_wrapped(cell)];
        wrapped.lat[cell] = boxes.lat[box_of_wrapped(cell)];
    }
    wrapped_cells = transform_case_decompose(test_case, WRAPPED_NI, CASE_NJ);
    transform_case_set_cells(test_case, "wrapped", "curvilinear", WRAPPED_NI, CASE_NJ,
                             &wrapped_cells);
    transform_case_set_coordinates(test_case, "wrapped", &wrapped, &wrapped_cells);
}

/* The first column has its values only in its duplicates. Those of the second are not to be read.
 */
static void send_wrapped(struct transform_case *test_case)
{
    const int64_t count = wrapped_cells.count;
    double *values = NEW(double, count);
    for (int k = 0; k < count; k++) {
        const int cell = (int)wrapped_cells.indices[k];
        const int column = cell % WRAPPED_NI;
        values[k] = column == 0        ? (double)NAN
                    : column == NI + 1 ? 1e30
                                       : rough_value(box_of_wrapped(cell), 0);
    }
    transform_case_must(test_case,
                        ekman_send(test_case->context, "rain", EKMAN_DOUBLE, 1, &count, values));
    for (int k = 0; k < count; k++) {
        CU_ASSERT_EQUAL(isnan(values[k]) != 0, wrapped_cells.indices[k] % WRAPPED_NI == 0);
    }
}

static void a_missing_cell_takes_the_value_of_its_duplicate(void)
{
    if (transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='wrapped'/><domain id='once' domain_ref='boxes'>"
            "<interpolate_domain method='nearest'/></domain></domain_definition><field_definition>"
            "<field id='rain' domain_ref='wrapped'/></field_definition>",
            "<field field_ref='rain' domain_ref='once'/>", .describe = describe_wrapped,
            .send = send_wrapped})) {
        const double *rain = transform_case_read("rain", CELLS);
        for (int cell = 0; cell < CELLS; cell++) {
            ASSERT_SAME_BITS(rain[cell], rough_value(cell, 0));
        }
    }
}

static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "bicubic",
                                      "nearest",      "idw",           "dominant"};

/* The ocean, remapped by the library alone. */
static double *remap_directly(const char *method, int level)
{
    ekman_runtime *alone;
    ekman_distribution *cells;
    ekman_grid *grids[2];
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    const struct cells ocean = cells_of_rotated_boxes(NI, CASE_NJ);
    uint8_t flags[CELLS];
    double source[CELLS];
    double *target = NEW(double, 10 * 5);
    for (int cell = 0; cell < CELLS; cell++) {
        flags[cell] = transform_case_is_land(cell) ? EKMAN_CELL_MASKED : 0;
        source[cell] = holey(cell, level);
    }
    MUST(ekman_runtime_create_serial(&alone));
    MUST(ekman_distribution_create_block(alone, CELLS, 0, CELLS, flags, &cells));
    MUST(ekman_grid_create_curvilinear(cells, NI, CASE_NJ, ocean.lon, ocean.lat, ocean.corner_lon,
                                       ocean.corner_lat, &grids[0]));
    MUST(ekman_grid_open(alone, "global_36", &grids[1]));
    MUST(ekman_weights_compute(grids[0], grids[1], method, &weights));
    MUST(ekman_plan_create(weights, cells, ekman_grid_distribution(grids[1]), &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));
    MUST(ekman_exchange_run(exchange, source, target));
    ekman_runtime_destroy(&alone);
    return target;
}

static void each_method_gives_what_the_library_gives(void)
{
    char *domains = NULL;
    char *outputs = NULL;
    for (size_t k = 0; k < COUNT_OF(METHODS); k++) {
        MUST(text_append(test_arena, &domains,
                         "<domain_definition><domain id='d%zu' grid='global_36'>"
                         "<interpolate_domain method='%s'/></domain></domain_definition>",
                         k, METHODS[k]));
        MUST(text_append(test_arena, &outputs,
                         "<field field_ref='salt' name='%s' domain_ref='d%zu'/>", METHODS[k], k));
    }
    if (!transform_case_run(
            &(struct case_spec){domains, outputs, .sent = {{"salt", "sea", holey}}})) {
        return;
    }
    for (size_t k = 0; k < COUNT_OF(METHODS); k++) {
        const double *values = transform_case_read(METHODS[k], 50 * LEVELS);
        const double *expected = remap_directly(METHODS[k], 3);
        int known = 0;
        for (int cell = 0; cell < 50; cell++) {
            ASSERT_SAME_BITS(values[3 * 50 + cell], expected[cell]);
            known += !isnan(expected[cell]);
        }
        CU_ASSERT(known > 20);
    }
}

static void the_default_is_second_order_and_conserves(void)
{
    if (!transform_case_run(
            &(struct case_spec){COARSE_DOMAIN("second", "") COARSE_DOMAIN("first", "order='1'"),
                                "<field field_ref='wind' name='second' domain_ref='second'/>"
                                "<field field_ref='wind' name='first' domain_ref='first'/>",
                                .sent = {{"wind", "cube", rough_value}}})) {
        return;
    }
    const double *second = transform_case_read("second", COARSE);
    const double *first = transform_case_read("first", COARSE);
    double difference = 0;
    double distance = 0;
    for (int cell = 0; cell < COARSE; cell++) {
        difference += (second[cell] - first[cell]) * (cell / 6 == 1 ? 1 : 0.5);
        distance += fabs(second[cell] - first[cell]);
    }
    ASSERT_NEAR(difference, 0, 1e-10);
    CU_ASSERT(distance > 1);
}

static double showers(int cell, int level)
{
    return rough_value(cell, level) > 0 ? 3e-4 : 0;
}

static void second_order_makes_no_negative_rain_unless_the_limiter_is_off(void)
{
    enum {
        FINE = 50 * 25
    };
    if (!transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='on' grid='r50x25'><interpolate_domain/></domain>"
            "<domain id='off' grid='r50x25'><interpolate_domain limit='false'/></domain>"
            "</domain_definition>",
            "<field field_ref='rain' name='limited' domain_ref='on'/>"
            "<field field_ref='rain' name='linear' domain_ref='off'/>",
            .sent = {{"rain", "boxes", showers}}})) {
        return;
    }
    const double *limited = transform_case_read("limited", FINE);
    const double *linear = transform_case_read("linear", FINE);
    double lowest = 0;
    for (int cell = 0; cell < FINE; cell++) {
        CU_ASSERT(limited[cell] >= 0 && limited[cell] <= 3e-4);
        lowest = fmin(lowest, linear[cell]);
    }
    CU_ASSERT(lowest < -1e-5);
}

static void a_model_s_own_domain_can_be_the_target(void)
{
    if (transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='there' domain_ref='ocean'><interpolate_domain "
            "method='nearest'/></domain></domain_definition>",
            "<field field_ref='rain' domain_ref='there'/>",
            .sent = {{"rain", "boxes", rough_value}}})) {
        const struct cells boxes = cells_of_boxes(NI, CASE_NJ);
        const struct cells ocean = cells_of_rotated_boxes(NI, CASE_NJ);
        const double *rain = transform_case_read("rain", CELLS);
        for (int cell = 0; cell < CELLS; cell++) {
            int nearest = 0;
            for (int other = 1; other < CELLS; other++) {
                const vector here = cells_centre(&ocean, cell);
                const bool is_nearer = vector_separation(here, cells_centre(&boxes, other)) <
                                       vector_separation(here, cells_centre(&boxes, nearest));
                nearest = is_nearer ? other : nearest;
            }
            check(rain[cell], !transform_case_is_land(cell), rough_value(nearest, 0));
        }
    }
}

static void steps_are_chained_within_and_between_fields(void)
{
    if (!transform_case_run(&(struct case_spec){
            COARSE_DOMAIN(
                "coarse",
                "order='1'") "<domain_definition><domain id='north' "
                             "domain_ref='coarse'><zoom_domain jbegin='1'/>"
                             "<reorder_domain "
                             "invert_lat='true'/></domain></domain_definition><grid_definition>"
                             "<grid id='cut'><domain domain_ref='north'/><axis value='[925 "
                             "500]'><interpolate_axis/>"
                             "<inverse_axis/></axis></grid><grid id='rows'><axis "
                             "id='row'><reduce_domain "
                             "operation='max' direction='iDir'/></axis><scalar><extract_axis "
                             "position='1'/></scalar>"
                             "</grid></grid_definition>",
            "<field id='cut' field_ref='heat' grid_ref='cut'/>"
            "<field field_ref='cut' name='rows' grid_ref='rows'/>",
            .sent = {{"heat", "air", rough_value}}})) {
        return;
    }
    const double *cut = transform_case_read("cut", 2 * 12);
    const double *rows = transform_case_read("rows", 2);
    double most[] = {-(double)INFINITY, -(double)INFINITY};
    for (int k = 0; k < 2 * 12; k++) {
        const int target = (2 - k % 12 / 6) * 6 + k % 6;
        const int level = k < 12 ? 2 : 0;
        const double expected = (block_of(rough_value, target, level).integral +
                                 block_of(rough_value, target, level + 1).integral) /
                                2;
        ASSERT_NEAR(cut[k], expected, 1e-10);
        most[k % 12 / 6] = k < 12 ? most[k % 12 / 6] : fmax(most[k % 12 / 6], cut[k]);
    }
    ASSERT_SAME_BITS(rows[0], most[0]);
    ASSERT_SAME_BITS(rows[1], most[1]);
    ASSERT_SAME_BITS(transform_case_read("row", 2)[0], 60);
}

static void generated_axes_follow_their_ends(void)
{
    static const struct {
        const char *attributes;
        double lon[2];
        double lat[2];
    } CASES[] = {
        {"", {45, 315}, {-60, 60}},
        {"lon_start='0' lat_start='90' lat_end='-90'", {0, 270}, {90, -90}},
        {"lon_start='-10' lon_end='20' lat_end='50' bounds_lat_start='0'", {-10, 20}, {10, 50}},
        {"bounds_lon_start='-180' bounds_lon_end='180' bounds_lat_start='30' "
         "bounds_lat_end='60'",
         {-135, 135},
         {35, 55}}};
    char *domains = NULL;
    char *outputs = NULL;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        MUST(text_append(test_arena, &domains,
                         "<domain_definition><domain id='%zu' ni_glo='4' nj_glo='3'>"
                         "<generate_rectilinear_domain %s/><interpolate_domain order='1'/></domain>"
                         "</domain_definition>",
                         k, CASES[k].attributes));
        MUST(text_append(test_arena, &outputs,
                         "<field field_ref='rain' name='r%zu' domain_ref='%zu'/>", k, k));
    }
    if (!transform_case_run(
            &(struct case_spec){domains, outputs, .sent = {{"rain", "boxes", rough_value}}})) {
        return;
    }
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const double *lon =
            transform_case_read((char[]){'l', 'o', 'n', '_', (char)('0' + k), '\0'}, 4);
        const double *lat =
            transform_case_read((char[]){'l', 'a', 't', '_', (char)('0' + k), '\0'}, 3);
        for (int i = 0; i < 4; i++) {
            ASSERT_NEAR(lon[i], CASES[k].lon[0] + i * (CASES[k].lon[1] - CASES[k].lon[0]) / 3,
                        1e-12);
        }
        for (int j = 0; j < 3; j++) {
            ASSERT_NEAR(lat[j], CASES[k].lat[0] + j * (CASES[k].lat[1] - CASES[k].lat[0]) / 2,
                        1e-12);
        }
    }
}

static struct case_spec remapping(const char *domain, const char *on)
{
    return (struct case_spec){domain, "<field field_ref='rain' domain_ref='coarse'/>",
                              .sent = {{"rain", on, rough_value}}};
}

static double *remap(const char *domain, const char *on, enum split split)
{
    const struct case_spec plan = remapping(domain, on);
    CU_ASSERT_STRING_EQUAL(transform_case_try(&plan, split), "");
    double *values = transform_case_read("rain", COARSE);
    MPI_Barrier(MPI_COMM_WORLD);
    return values;
}

static void assert_same_fields(const double *actual, const double *expected)
{
    for (int cell = 0; cell < COARSE; cell++) {
        ASSERT_SAME_BITS(actual[cell], expected[cell]);
    }
}

static void expect_stale(const char *domain, const char *on, const char *words)
{
    const struct case_spec plan = remapping(domain, on);
    ASSERT_CONTAINS(transform_case_try(&plan, SPLIT_TILES), words);
}

/* Users keep these files, so the names must never change. They follow grid/cells/fingerprint.h. */
static void weight_files_are_named_by_fingerprints(void)
{
    files_enter_folder();
    const char *read = COARSE_DOMAIN("coarse", "order='1' mode='read'");
    expect_stale(read, "boxes", "ekman_weights_conservative_05a3592f1fde1ca3_5200c8259b1e2fee.nc");
    const double *made =
        remap(COARSE_DOMAIN("coarse", "order='1' write_weight='true'"), "boxes", SPLIT_SCATTERED);
    CU_ASSERT_EQUAL(access("ekman_weights_conservative_05a3592f1fde1ca3_5200c8259b1e2fee.nc", R_OK),
                    0);
    assert_same_fields(remap(read, "boxes", SPLIT_TILES), made);
    expect_stale("<domain_definition><domain id='coarse' type='unstructured' ni_glo='1' "
                 "lonvalue_1d='[20]' latvalue_1d='[10]' bounds_lon_1d='(0,2)x(0,0)[0 40 20]' "
                 "bounds_lat_1d='(0,2)x(0,0)[0 0 30]'><interpolate_domain mode='read'/></domain>"
                 "</domain_definition>",
                 "boxes", "conservative2_05a3592f1fde1ca3_2dd39d62bc9e2f2a.nc");
}

#define NAMED(attributes) COARSE_DOMAIN("coarse", "weight_filename='w.nc' " attributes)

static void a_named_weight_file_cannot_go_stale(void)
{
    const char *renew = NAMED("mode='read_or_compute' write_weight='true'");
    files_enter_folder();
    const double *made = remap(renew, "ocean", SPLIT_TILES);
    assert_same_fields(remap(NAMED("mode='read'"), "ocean", SPLIT_SCATTERED), made);
    expect_stale(NAMED("mode='read'"), "boxes",
                 "other cells, or another mask, than those of domain 'boxes'");
    expect_stale(NAMED("mode='read' method='bilinear'"), "ocean",
                 "the method conservative2, not bilinear");

    made = remap(COARSE_DOMAIN("coarse", ""), "boxes", SPLIT_TILES);
    assert_same_fields(remap(renew, "boxes", SPLIT_TILES), made);
    assert_same_fields(remap(NAMED("mode='read'"), "boxes", SPLIT_TILES), made);
}

/* The file's one link to each target is not what any method would compute. */
static void weights_in_xios_s_layout_are_applied(void)
{
    files_enter_folder();
    if (test_runtime->rank == 0) {
        static const char *const NAMES[] = {"src_idx", "dst_idx", "weight"};
        int file;
        int links;
        CU_ASSERT_EQUAL(nc_create("w.nc", NC_NETCDF4, &file), NC_NOERR);
        CU_ASSERT_EQUAL(nc_def_dim(file, "n_weight", COARSE, &links), NC_NOERR);
        for (int k = 0; k < 3; k++) {
            double values[COARSE];
            int variable;
            for (int link = 0; link < COARSE; link++) {
                values[link] = k == 0 ? 3 * link + 1 : k == 1 ? link + 1 : 0.5;
            }
            CU_ASSERT_EQUAL(
                nc_def_var(file, NAMES[k], k < 2 ? NC_INT : NC_DOUBLE, 1, &links, &variable),
                NC_NOERR);
            CU_ASSERT_EQUAL(nc_put_var_double(file, variable, values), NC_NOERR);
        }
        CU_ASSERT_EQUAL(nc_close(file), NC_NOERR);
    }
    const double *values = remap(NAMED("mode='read'"), "boxes", SPLIT_SCATTERED);
    for (int cell = 0; cell < COARSE; cell++) {
        ASSERT_SAME_BITS(values[cell], 0.5 * rough_value(3 * cell, 0));
    }
}

#define TO(generator, attributes)                                                                  \
    "<domain ni_glo='6' nj_glo='3'><generate_rectilinear_domain " generator                        \
    "/><interpolate_domain " attributes "/></domain>"

static void impossible_remappings_are_rejected(void)
{
    static const char *const CASES[][2] = {
        {TO("", "method='bilinar'"), "bilinear"},
        {TO("", "method='nearest' order='1'"), "give only one"},
        {TO("", "method='bilinear' quantity='true'"), "needs a conservative method"},
        {TO("", "method='dominant' renormalize='true'"), "renormalize does not apply"},
        {TO("", "quantity='true' fill='nearest'"), "a quantity cannot have a fill"},
        {TO("", "use_area='true'"), "use_area"},
        {TO("", "read_write_convention='c'"), "read_write_convention"},
        {TO("", "mode='read' weight_filename='absent.nc'"), "absent.nc"},
        {TO("", "write_weight='true' weight_filename='nowhere/w.nc'"), "nowhere"},
        {TO("lat_start='0' lat_end='100'", ""), "would put its latitudes from 0 to 100"},
        {"<domain><generate_rectilinear_domain/><interpolate_domain/></domain>",
         "ni_glo and nj_glo"},
        {"<domain type='rectilinear' ni_glo='6' nj_glo='3'><interpolate_domain/></domain>",
         "no longitudes and latitudes"},
        {"<domain type='unstructured' ni_glo='2' lonvalue_1d='[1 2]' latvalue_1d='[3 4]'>"
         "<interpolate_domain/></domain>",
         "has points but no cell corners"},
        {"<domain grid='r36x'><interpolate_domain/></domain>", "r36x"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        transform_case_assert_grid_rejected("boxes", CASES[k][0], CASES[k][1]);
    }
}

const struct test TESTS[] = {
    TEST(first_order_treats_missing_values_as_configured),
    TEST(a_fill_gives_each_gap_the_nearest_valid_source),
    TEST(a_missing_cell_takes_the_value_of_its_duplicate),
    TEST(each_method_gives_what_the_library_gives),
    TEST(the_default_is_second_order_and_conserves),
    TEST(second_order_makes_no_negative_rain_unless_the_limiter_is_off),
    TEST(a_model_s_own_domain_can_be_the_target),
    TEST(steps_are_chained_within_and_between_fields),
    TEST(generated_axes_follow_their_ends),
    TEST(weight_files_are_named_by_fingerprints),
    TEST(a_named_weight_file_cannot_go_stale),
    TEST(weights_in_xios_s_layout_are_applied),
    TEST(impossible_remappings_are_rejected),
    {0},
};
