/* Files with convention="UGRID" hold one valid mesh, the same on any ranks. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sphere/polygon.h"
#include "sphere/trig.h"
#include "support/transform_case.h"

enum {
    CUBE_NODES = CASE_CUBE_CELLS + 2,
    CUBE_EDGES = 2 * CASE_CUBE_CELLS,
};

static const char UGRID[] = "convention='UGRID'";

/* The domains `nodes`, `edges` and `faces` of the current test; those without cells are not there.
 */
static struct cells parts[3];
static struct local_cells locals[3];
static const char *const PART_NAMES[] = {"nodes", "edges", "faces"};

static const char PARTS[] =
    "<domain_definition><domain_group name='mesh'><domain id='nodes'/><domain id='edges'/>"
    "<domain id='faces'/></domain_group></domain_definition>"
    "<field_definition operation='instant' prec='8'><field id='on_nodes' domain_ref='nodes'/>"
    "<field id='on_edges' domain_ref='edges'/><field id='on_faces' domain_ref='faces'/>"
    "</field_definition>";

static void describe_parts(struct transform_case *test_case)
{
    for (int k = 0; k < 3; k++) {
        if (parts[k].count > 0) {
            locals[k] = transform_case_decompose(test_case, parts[k].count, 1);
            transform_case_set_cells(test_case, PART_NAMES[k], "unstructured", parts[k].count, 1,
                                     &locals[k]);
            transform_case_set_coordinates(test_case, PART_NAMES[k], &parts[k], &locals[k]);
        }
    }
}

static void send_parts(struct transform_case *test_case)
{
    static const char *const FIELDS[] = {"on_nodes", "on_edges", "on_faces"};
    for (int k = 0; k < 3; k++) {
        if (parts[k].count > 0) {
            double *values = NEW(double, locals[k].count);
            for (int cell = 0; cell < locals[k].count; cell++) {
                values[cell] = rough_value((int)locals[k].indices[cell], k);
            }
            transform_case_must(test_case, ekman_send(test_case->context, FIELDS[k], EKMAN_DOUBLE,
                                                      1, (int64_t[]){locals[k].count}, values));
        }
    }
}

static const struct case_spec *plan_for(struct cells nodes, struct cells edges, struct cells faces)
{
    struct case_spec *spec = NEW(struct case_spec, 1);
    char *outputs = NEW(char, 200);
    parts[0] = nodes;
    parts[1] = edges;
    parts[2] = faces;
    (void)snprintf(outputs, 200, "%s%s%s", edges.count > 0 ? "<field field_ref='on_edges'/>" : "",
                   faces.count > 0 ? "<field field_ref='on_faces'/>" : "",
                   nodes.count > 0 ? "<field field_ref='on_nodes'/>" : "");
    *spec =
        (struct case_spec){PARTS, outputs, UGRID, .describe = describe_parts, .send = send_parts};
    return spec;
}

static const struct cells NONE = {0};

static struct cells blank_cells(int count, int width)
{
    const size_t size = (size_t)count * (size_t)width;
    return (struct cells){.count = count,
                          .width = width,
                          .corner_lon = NEW(double, size),
                          .corner_lat = NEW(double, size)};
}

static vector corner_of(const struct cells *cells, int corner)
{
    return trig_point(cells->corner_lon[corner], cells->corner_lat[corner]);
}

static bool coincide(vector a, vector b)
{
    return vector_distance(a, b) < 1e-6;
}

/* The nodes (with a width of 1) or edges (2) of some faces, by search, and the last first. */
static struct cells boundary_of(const struct cells *faces, int width)
{
    struct cells rim = blank_cells(faces->count * faces->width, width);
    rim.count = 0;
    for (int k = faces->count * faces->width - 1; k >= 0; k--) {
        const int ends[] = {k, width == 1 ? k : k - k % faces->width + (k + 1) % faces->width};
        const vector sum = vector_add(corner_of(faces, ends[0]), corner_of(faces, ends[1]));
        bool is_new = true;
        for (int known = 0; known < rim.count; known++) {
            is_new &= !coincide(sum, vector_add(corner_of(&rim, known * width),
                                                corner_of(&rim, known * width + width - 1)));
        }
        for (int end = 0; end < width && is_new; end++) {
            rim.corner_lon[rim.count * width + end] = faces->corner_lon[ends[end]];
            rim.corner_lat[rim.count * width + end] = faces->corner_lat[ends[end]];
        }
        rim.count += is_new;
    }
    return rim;
}

/* What a file says of its mesh. */
struct written {
    const char *name;
    int nodes;
    int edges;
    int faces;
    int width;
};

static double *read_part(struct written mesh, const char *ending, int count)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s_%s", mesh.name, ending);
    return transform_case_read(name, count);
}

static vector *read_points(struct written mesh, const char *x, const char *y, int count)
{
    vector *points = NEW(vector, count);
    trig_points(read_part(mesh, x, count), read_part(mesh, y, count), count, points);
    return points;
}

static void check_edges(struct written mesh, const vector *nodes)
{
    const vector *centres = read_points(mesh, "edge_x", "edge_y", mesh.edges);
    const double *ends = read_part(mesh, "edge_nodes", 2 * mesh.edges);
    for (int edge = 0; edge < mesh.edges; edge++, ends += 2) {
        const vector sum = vector_add(nodes[(int)ends[0]], nodes[(int)ends[1]]);
        CU_ASSERT(coincide(centres[edge], vector_unit(sum)));
    }
}

/* Each side's edge has its two nodes and its face, and beyond it lies the neighbour. */
static int check_sides(struct written mesh)
{
    const int size = mesh.faces * mesh.width;
    const double *face_nodes = read_part(mesh, "face_nodes", size);
    const double *face_edges = read_part(mesh, "face_edges", size);
    const double *neighbours = read_part(mesh, "face_links", size);
    const double *edge_nodes = read_part(mesh, "edge_nodes", 2 * mesh.edges);
    const double *edge_faces = read_part(mesh, "edge_face_links", 2 * mesh.edges);
    int open_sides = 0;
    for (int k = 0; k < size; k++) {
        const int face = k / mesh.width;
        if (isnan(face_nodes[k])) {
            CU_ASSERT(isnan(face_edges[k]) && isnan(neighbours[k]));
            continue;
        }
        const bool is_last = (k + 1) % mesh.width == 0 || isnan(face_nodes[k + 1]);
        const double to = face_nodes[is_last ? face * mesh.width : k + 1];
        const double *ends = edge_nodes + 2 * (size_t)face_edges[k];
        const double *faces = edge_faces + 2 * (size_t)face_edges[k];
        CU_ASSERT(MIN(ends[0], ends[1]) == MIN(face_nodes[k], to));
        CU_ASSERT(MAX(ends[0], ends[1]) == MAX(face_nodes[k], to));
        CU_ASSERT(faces[0] == face || faces[1] == face);
        ASSERT_SAME_BITS(neighbours[k], faces[faces[0] == face]);
        open_sides += isnan(neighbours[k]);
    }
    return open_sides;
}

/* Returns how many sides have no neighbour. */
static int check_mesh(struct written mesh, const struct cells *faces)
{
    const vector *nodes = read_points(mesh, "node_x", "node_y", mesh.nodes);
    const vector *centres = read_points(mesh, "face_x", "face_y", mesh.faces);
    const double *face_nodes = read_part(mesh, "face_nodes", mesh.faces * mesh.width);
    for (int face = 0; face < mesh.faces; face++) {
        vector corners[POLYGON_MAX_CORNERS];
        struct polygon polygon = {corners, 0};
        for (int k = face * mesh.width; k < (face + 1) * mesh.width && !isnan(face_nodes[k]); k++) {
            corners[polygon.count++] = nodes[(int)face_nodes[k]];
        }
        CU_ASSERT(polygon_area(polygon) > 0);
        CU_ASSERT(polygon_contains(polygon, centres[face]));
        for (int k = face * faces->width; k < (face + 1) * faces->width; k++) {
            int matches = !(fabs(faces->corner_lat[k]) <= 90);
            for (int corner = 0; corner < polygon.count && fabs(faces->corner_lat[k]) <= 90;
                 corner++) {
                matches += coincide(corners[corner], corner_of(faces, k));
            }
            CU_ASSERT_EQUAL(matches, 1);
        }
    }
    check_edges(mesh, nodes);
    return check_sides(mesh);
}

static void check_field(const char *name, int count, int level)
{
    const double *values = transform_case_read(name, count);
    for (int cell = 0; cell < count; cell++) {
        ASSERT_SAME_BITS(values[cell], rough_value(cell, level));
    }
}

static void faces_alone_make_a_whole_mesh(void)
{
    static const char *const ATTRIBUTES[][3] = {
        {NULL, "Conventions", "CF-1.6 UGRID-1.0"},
        {"cube", "cf_role", "mesh_topology"},
        {"cube", "topology_dimension", "2"},
        {"cube", "node_coordinates", "cube_node_x cube_node_y"},
        {"cube", "edge_coordinates", "cube_edge_x cube_edge_y"},
        {"cube", "face_coordinates", "cube_face_x cube_face_y"},
        {"cube", "face_node_connectivity", "cube_face_nodes"},
        {"cube", "edge_node_connectivity", "cube_edge_nodes"},
        {"cube", "face_edge_connectivity", "cube_face_edges"},
        {"cube", "edge_face_connectivity", "cube_edge_face_links"},
        {"cube", "face_face_connectivity", "cube_face_links"},
        {"cube_face_nodes", "cf_role", "face_node_connectivity"},
        {"cube_face_nodes", "start_index", "0"},
        {"wind", "mesh", "cube"},
        {"wind", "location", "face"},
        {"wind", "coordinates", "time_instant cube_face_x cube_face_y"},
        {"rain", "mesh", ""}};
    if (!transform_case_run(&(struct case_spec){
            .outputs = "<field field_ref='wind'/><field field_ref='rain'/>",
            .file_attributes = UGRID,
            .sent = {{"wind", "cube", rough_value}, {"rain", "boxes", rough_value}}})) {
        return;
    }
    const struct cells cube = cells_of_cube(CASE_CUBE_SIDE);
    CU_ASSERT_EQUAL(
        check_mesh((struct written){"cube", CUBE_NODES, CUBE_EDGES, cube.count, 4}, &cube), 0);
    check_field("wind", cube.count, 0);
    check_field("rain", CASE_CELLS, 0);
    CU_ASSERT_STRING_EQUAL(transform_case_dimensions("wind"), "time_counter ncube_face");
    CU_ASSERT_STRING_EQUAL(transform_case_dimensions("cube_face_nodes"), "ncube_face ncube_vertex");
    for (size_t k = 0; k < COUNT_OF(ATTRIBUTES); k++) {
        CU_ASSERT_STRING_EQUAL(transform_case_attribute(ATTRIBUTES[k][0], ATTRIBUTES[k][1]),
                               ATTRIBUTES[k][2]);
    }
}

/* Boxes with corners on the poles and at both 0 and 360 degrees. Some run clockwise, some are a
 * turn away, all are a little off, and each ends in a repeat, a NaN or a fill value. */
static void untidy_corners_are_merged(void)
{
    const struct cells boxes = cells_of_boxes(8, 5);
    struct cells faces = blank_cells(boxes.count, 5);
    for (int k = 0; k < faces.count * 5; k++) {
        const int face = k / 5;
        const int corner = 4 * face + (face % 2 ? 3 - k % 5 % 4 : k % 5 % 4);
        const double pads[] = {boxes.corner_lat[corner], (double)NAN, 1e20};
        faces.corner_lon[k] =
            boxes.corner_lon[corner] - 360 * (face % 3) + random_between(-1e-5, 1e-5);
        faces.corner_lat[k] = k % 5 == 4 ? pads[face % 3] : boxes.corner_lat[corner];
    }
    if (transform_case_run(plan_for(NONE, NONE, faces))) {
        const struct written mesh = {"mesh", 8 * 4 + 2, 8 * 4 + 8 * 5, faces.count, 5};
        CU_ASSERT_EQUAL(check_mesh(mesh, &faces), 0);
    }
}

/* Its cells are 0.1 m wide, which is less than corners may be off on a coarse mesh. */
static void a_fine_region_keeps_its_nodes_and_has_a_boundary(void)
{
    struct cells faces = blank_cells(12, 4);
    for (int k = 0; k < 48; k++) {
        const int row = k / 16;
        faces.corner_lon[k] = 1e-6 * (k / 4 % 4 + (k % 4 == 1 || k % 4 == 2));
        faces.corner_lat[k] = 1e-6 * (row + (k % 4 > 1));
    }
    if (transform_case_run(plan_for(NONE, NONE, faces))) {
        const double *lon = transform_case_read("mesh_node_x", 5 * 4);
        const double *corners = transform_case_read("mesh_face_nodes", 48);
        for (int k = 0; k < 48; k++) {
            ASSERT_SAME_BITS(lon[(int)corners[k]], faces.corner_lon[k]);
        }
        CU_ASSERT_EQUAL(check_sides((struct written){"mesh", 20, 4 * 4 + 5 * 3, 12, 4}), 14);
    }
}

static void given_nodes_and_edges_keep_their_numbers(void)
{
    const struct cells faces = cells_of_cube(CASE_CUBE_SIDE);
    const struct cells nodes = boundary_of(&faces, 1);
    const struct cells edges = boundary_of(&faces, 2);
    const struct written mesh = {"mesh", CUBE_NODES, CUBE_EDGES, faces.count, 4};
    for (int given = 1; given < 4; given++) {
        if (!transform_case_run(
                plan_for(given & 1 ? nodes : NONE, given & 2 ? edges : NONE, faces))) {
            continue;
        }
        CU_ASSERT_EQUAL(check_mesh(mesh, &faces), 0);
        check_field("on_faces", faces.count, 2);
        const vector *points = read_points(mesh, "node_x", "node_y", CUBE_NODES);
        const double *ends = transform_case_read("mesh_edge_nodes", 2 * CUBE_EDGES);
        for (int node = 0; node < CUBE_NODES && (given & 1); node++) {
            CU_ASSERT(coincide(points[node], corner_of(&nodes, node)));
        }
        for (int end = 0; end < 2 * CUBE_EDGES && (given & 2); end++) {
            CU_ASSERT(coincide(points[(int)ends[end]], corner_of(&edges, end)));
        }
        if (given == 3) {
            check_field("on_nodes", CUBE_NODES, 0);
            check_field("on_edges", CUBE_EDGES, 1);
            CU_ASSERT_STRING_EQUAL(transform_case_dimensions("on_nodes"),
                                   "time_counter nmesh_node");
            CU_ASSERT_STRING_EQUAL(transform_case_attribute("on_edges", "location"), "edge");
        }
    }
}

static void edges_or_nodes_alone_make_a_mesh_of_lower_dimension(void)
{
    const struct cells faces = cells_of_cube(CASE_CUBE_SIDE);
    const struct written mesh = {"mesh", CUBE_NODES, CUBE_EDGES, 0, 0};
    if (transform_case_run(plan_for(NONE, boundary_of(&faces, 2), NONE))) {
        check_edges(mesh, read_points(mesh, "node_x", "node_y", CUBE_NODES));
        CU_ASSERT_STRING_EQUAL(transform_case_attribute("mesh", "topology_dimension"), "1");
        CU_ASSERT_FALSE(transform_case_has("mesh_face_nodes"));
    }
    const struct cells points = {.count = faces.count, .lon = faces.lon, .lat = faces.lat};
    if (transform_case_run(plan_for(points, NONE, NONE))) {
        ASSERT_SAME_BITS(transform_case_read("mesh_node_y", faces.count)[7], faces.lat[7]);
        CU_ASSERT_STRING_EQUAL(transform_case_attribute("mesh", "topology_dimension"), "0");
        CU_ASSERT_FALSE(transform_case_has("mesh_edge_nodes"));
    }
}

static void a_zoom_is_a_separate_mesh(void)
{
    if (transform_case_run(&(struct case_spec){
            "<domain_definition><domain id='cube' name='globe'/><domain id='side' "
            "domain_ref='cube'><zoom_domain ibegin='0' ni='9'/></domain></domain_definition>",
            "<field field_ref='wind'/><field field_ref='wind' name='part' domain_ref='side'/>",
            UGRID, .sent = {{"wind", "cube", rough_value}}})) {
        const struct cells cube = cells_of_cube(CASE_CUBE_SIDE);
        CU_ASSERT_EQUAL(check_mesh((struct written){"side", 16, 24, 9, 4}, &cube), 12);
        CU_ASSERT_STRING_EQUAL(transform_case_attribute("wind", "mesh"), "globe");
        CU_ASSERT_STRING_EQUAL(transform_case_attribute("part", "mesh"), "side");
    }
}

static void ekman_reads_the_mesh_back(void)
{
    const struct cells cube = cells_of_cube(CASE_CUBE_SIDE);
    (void)transform_case_run(plan_for(NONE, NONE, cube));
    ekman_grid *grid;
    MUST(ekman_grid_open(test_runtime, "scattered.nc", &grid));
    const int64_t count = ekman_distribution_count(ekman_grid_distribution(grid));
    int64_t *indices = NEW(int64_t, count);
    double *areas = NEW(double, count);
    MUST(ekman_grid_areas(grid, areas));
    MUST(ekman_distribution_indices(ekman_grid_distribution(grid), indices));
    CU_ASSERT_EQUAL(ekman_distribution_global_size(ekman_grid_distribution(grid)), cube.count);
    for (int64_t k = 0; k < count; k++) {
        vector corners[4];
        trig_points(cube.corner_lon + 4 * indices[k], cube.corner_lat + 4 * indices[k], 4, corners);
        ASSERT_NEAR(areas[k], polygon_area((struct polygon){corners, 4}), 1e-14);
    }
}

static void domains_that_form_no_mesh_are_rejected(void)
{
    struct cells faces = cells_of_cube(2);
    struct cells nodes = boundary_of(&faces, 1);
    struct cells edges = boundary_of(&faces, 2);
    nodes.count--;
    transform_case_assert_rejected(plan_for(nodes, NONE, faces),
                                   "where domain 'nodes' has no node");
    edges.count--;
    transform_case_assert_rejected(
        plan_for(NONE, edges, faces),
        "iodef.xml:4: the UGRID mesh 'mesh' of file 'tiles': face 0 of domain 'faces' has "
        "a side that is not among the edges of domain 'edges'");
    edges.corner_lon[9] = edges.corner_lon[8];
    edges.corner_lat[9] = edges.corner_lat[8];
    transform_case_assert_rejected(plan_for(NONE, edges, NONE),
                                   "edge 4 of domain 'edges' begins where it ends");
    nodes.corner_lat[20] = (double)NAN;
    transform_case_assert_rejected(plan_for(nodes, NONE, NONE),
                                   "no rank gives the coordinates of node 20 of domain 'nodes'");
    transform_case_assert_rejected(plan_for((struct cells){.count = 5}, NONE, NONE),
                                   "iodef.xml:3: domain 'nodes' has no longitudes and latitudes");

    memcpy(faces.corner_lon + 92, faces.corner_lon, 4 * sizeof(double));
    memcpy(faces.corner_lat + 92, faces.corner_lat, 4 * sizeof(double));
    transform_case_assert_rejected(plan_for(NONE, NONE, faces),
                                   "and 23 of domain 'faces' share an edge");
    faces.corner_lat[92] = faces.corner_lat[93] = (double)NAN;
    transform_case_assert_rejected(plan_for(NONE, NONE, faces),
                                   "face 23 of domain 'faces' has 2 distinct corners");

    faces.corner_lon = faces.corner_lat = NULL;
    struct case_spec spec = *plan_for(NONE, NONE, faces);
    spec.definitions = "<domain_definition><domain id='faces' nvertex='4'/></domain_definition>"
                       "<field_definition><field id='on_faces' domain_ref='faces' "
                       "operation='once'/></field_definition>";
    transform_case_assert_rejected(&spec, "iodef.xml:3: domain 'faces' has no corners");
}

const struct test TESTS[] = {
    TEST(faces_alone_make_a_whole_mesh),
    TEST(untidy_corners_are_merged),
    TEST(a_fine_region_keeps_its_nodes_and_has_a_boundary),
    TEST(given_nodes_and_edges_keep_their_numbers),
    TEST(edges_or_nodes_alone_make_a_mesh_of_lower_dimension),
    TEST(a_zoom_is_a_separate_mesh),
    TEST(ekman_reads_the_mesh_back),
    TEST(domains_that_form_no_mesh_are_rejected),
    {0},
};
