/* Groups a file's domains into UGRID meshes, and adds their coordinates and connectivity. */
#include "model/output/schema_ugrid.h"

#include <inttypes.h>
#include <string.h>

#include "io/read/decode.h"

static const double NO_INDEX = -999;

/* A UGRID mesh in one file, with the domains that are its nodes, edges and faces. */
struct file_mesh {
    const char *name;
    struct file_element *parts[LOCATIONS]; /* null for what is derived, or absent */
    const struct config_node *node;        /* of the domain that comes first in the file */
    int variable;
    int dimensions[LOCATIONS];
};

bool schema_ugrid_applies(const struct schema_builder *builder, const struct element *element)
{
    return config_is(builder->file, "convention", "UGRID") && element->kind == ELEMENT_DOMAIN &&
           element->domain.type == DOMAIN_UNSTRUCTURED;
}

static enum location location_of(const struct element *element)
{
    return (enum location)CLAMP(element->domain.corner_count - 1, LOCATION_NODE, LOCATION_FACE);
}

/* Finds the domains of the mesh that begins with `first`. Of two with the same name and location,
 * such as a domain and its zoom, the later begins another mesh. */
static struct file_mesh gather_parts(const struct schema_builder *builder,
                                     struct file_element *first)
{
    const char *name = schema_builder_own_name(first->element);
    for (struct file_element *other = builder->elements.items; other < first; other++) {
        name = other->mesh != NULL && strcmp(other->mesh, name) == 0 ? first->name : name;
    }
    struct file_mesh mesh = {.name = name, .node = first->element->node};
    mesh.parts[location_of(first->element)] = first;
    const struct file_element *end = builder->elements.items + builder->elements.count;
    for (struct file_element *other = first + 1; other < end; other++) {
        if (schema_ugrid_applies(builder, other->element) && other->mesh == NULL &&
            strcmp(schema_builder_own_name(other->element), name) == 0 &&
            mesh.parts[location_of(other->element)] == NULL) {
            mesh.parts[location_of(other->element)] = other;
        }
    }
    return mesh;
}

static ekman_status describe_part(struct schema_builder *builder, const struct element *element,
                                  struct topology_part *part)
{
    const struct domain *domain = &element->domain;
    const struct config_node *node = element->node;
    if (domain->corner_count == 0 &&
        (!domain->has_centres || config_integer(node, "nvertex", 0) > 1)) {
        return CONFIG_FAIL(node, node->place, "%s has no %s, which the UGRID file '%s' needs",
                           config_label(node).text,
                           domain->has_centres ? "corners" : "longitudes and latitudes",
                           builder->schema.label);
    }
    *part = (struct topology_part){.label =
                                       schema_builder_print(builder, "%s", config_label(node).text),
                                   .has_centres = domain->has_centres,
                                   .corner_count = domain->corner_count,
                                   .centres = {domain->lon, domain->lat},
                                   .corners = {domain->corner_lon, domain->corner_lat}};
    return schema_builder_all_cells(builder, element, &part->cells);
}

static ekman_status find_topology(struct schema_builder *builder, const struct file_mesh *mesh,
                                  const struct topology **topology)
{
    struct known_mesh wanted = {0};
    struct topology_part parts[LOCATIONS] = {0};
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (mesh->parts[location] != NULL) {
            wanted.domains[location] = mesh->parts[location]->element;
            TRY(describe_part(builder, wanted.domains[location], &parts[location]));
        }
    }
    for (size_t i = 0; i < builder->cache->meshes.count; i++) {
        const struct known_mesh *known = &builder->cache->meshes.items[i];
        if (memcmp(known->domains, wanted.domains, sizeof wanted.domains) == 0) {
            *topology = known->topology;
            return EKMAN_OK;
        }
    }

    const struct config_place place = config_place_of(builder->file, "convention");
    const char *subject = schema_builder_print(
        builder, "%sthe UGRID mesh '%s' of file '%s'",
        place.file != NULL ? schema_builder_print(builder, "%s:%d: ", place.file, place.line) : "",
        mesh->name, builder->schema.label);
    TRY(ALLOCATE(builder->memory, wanted.topology, 1));
    TRY(fault_add_context(
        &builder->runtime->fault,
        topology_create(builder->runtime, builder->memory, parts, wanted.topology), subject));
    *topology = wanted.topology;
    return LIST_ADD(builder->memory, builder->cache->meshes, wanted);
}

/* Adds a table of a mesh. `columns` is the dimension along a row, or -1 for one value per row. */
static int add_table(struct schema_builder *builder, const struct file_mesh *mesh, const char *name,
                     const struct topology_table *table, enum location rows, int columns)
{
    const bool is_index = columns >= 0;
    const struct config_node *node =
        mesh->parts[rows] != NULL ? mesh->parts[rows]->element->node : mesh->node;
    const bool is_double = schema_builder_type(node, NC_FILE_DOUBLE) == NC_FILE_DOUBLE;
    const enum nc_file_type type = is_index    ? NC_FILE_INT
                                   : is_double ? NC_FILE_DOUBLE
                                               : NC_FILE_FLOAT;
    const struct schema_variable variable = {
        .name = name,
        .type = type,
        .rank = 1 + is_index,
        .dimensions = {mesh->dimensions[rows], MAX(columns, 0)},
        .distribution = table->rows,
        .cell_rank = 1,
        .fill = is_index ? NO_INDEX : decode_default_fill((int)type)};
    return schema_builder_static_variable(builder, node, variable, table->width, table->values);
}

static void add_location(struct schema_builder *builder, struct file_mesh *mesh,
                         enum location location, const struct topology_table centres[2])
{
    static const char *const STANDARD_NAMES[] = {"longitude", "latitude"};
    static const char *const UNITS[] = {"degrees_east", "degrees_north"};
    const char *kind = LOCATION_NAMES[location];
    const char *dimension = schema_builder_print(builder, "n%s_%s", mesh->name, kind);
    struct file_element *entry = mesh->parts[location];
    mesh->dimensions[location] =
        schema_builder_dimension(builder, dimension, centres[0].rows->global_size);

    const char *names = NULL;
    for (int side = 0; side < 2; side++) {
        const char *name = schema_builder_print(builder, "%s_%s_%c", mesh->name, kind, "xy"[side]);
        const int variable = add_table(builder, mesh, name, &centres[side], location, -1);
        schema_builder_text(builder, variable, "standard_name", STANDARD_NAMES[side]);
        schema_builder_text(
            builder, variable, "long_name",
            schema_builder_print(builder, "The %s of each %s", STANDARD_NAMES[side], kind));
        schema_builder_text(builder, variable, "units", UNITS[side]);
        if (entry != NULL && side == 0) {
            schema_builder_text(
                builder, variable, "ekman_fingerprint",
                schema_builder_print(builder, "%016" PRIx64, entry->element->fingerprint));
        }
        names = schema_builder_join(builder, names, name);
    }

    schema_builder_text(builder, mesh->variable,
                        schema_builder_print(builder, "%s_coordinates", kind), names);
    if (location != LOCATION_NODE) {
        schema_builder_text(builder, mesh->variable,
                            schema_builder_print(builder, "%s_dimension", kind), dimension);
    }
    if (entry != NULL) {
        entry->dimensions[entry->rank++] = mesh->dimensions[location];
        entry->coordinates = names;
        entry->mesh = mesh->name;
        entry->location = kind;
    }
}

static void add_connectivity(struct schema_builder *builder, const struct file_mesh *mesh,
                             const struct topology *topology)
{
    const struct {
        const struct topology_table *table;
        enum location from;
        enum location to;
        const char *ending;
    } LINKS[] = {{&topology->edge_nodes, LOCATION_EDGE, LOCATION_NODE, "edge_nodes"},
                 {&topology->face_nodes, LOCATION_FACE, LOCATION_NODE, "face_nodes"},
                 {&topology->face_edges, LOCATION_FACE, LOCATION_EDGE, "face_edges"},
                 {&topology->edge_faces, LOCATION_EDGE, LOCATION_FACE, "edge_face_links"},
                 {&topology->face_faces, LOCATION_FACE, LOCATION_FACE, "face_links"}};
    for (size_t i = 0; i < COUNT_OF(LINKS) && LINKS[i].table->rows != NULL; i++) {
        const char *from = LOCATION_NAMES[LINKS[i].from];
        const char *to = LOCATION_NAMES[LINKS[i].to];
        const char *listing = schema_builder_print(builder, "%s_%s", mesh->name, LINKS[i].ending);
        const char *role = schema_builder_print(builder, "%s_%s_connectivity", from, to);
        const char *columns = LINKS[i].from == LOCATION_EDGE
                                  ? "Two"
                                  : schema_builder_print(builder, "n%s_vertex", mesh->name);
        const int variable =
            add_table(builder, mesh, listing, LINKS[i].table, LINKS[i].from,
                      schema_builder_dimension(builder, columns, LINKS[i].table->width));
        schema_builder_text(builder, variable, "cf_role", role);
        schema_builder_text(
            builder, variable, "long_name",
            schema_builder_print(builder, "The %ss that each %s touches", to, from));
        schema_builder_number(builder, variable, "start_index", NC_FILE_INT, 0);
        if (LINKS[i].table != &topology->edge_nodes) {
            schema_builder_number(builder, variable, "_FillValue", NC_FILE_INT, NO_INDEX);
        }
        schema_builder_text(builder, mesh->variable, role, listing);
    }
}

ekman_status schema_ugrid_add(struct schema_builder *builder, struct file_element *entry)
{
    if (entry->mesh != NULL) {
        return EKMAN_OK;
    }
    struct file_mesh mesh = gather_parts(builder, entry);
    const struct topology *topology;
    TRY(builder->runtime->fault.status);
    TRY(find_topology(builder, &mesh, &topology));

    mesh.variable = schema_builder_variable(
        builder, mesh.node, (struct schema_variable){.name = mesh.name, .type = NC_FILE_INT});
    schema_builder_text(builder, mesh.variable, "cf_role", "mesh_topology");
    schema_builder_text(builder, mesh.variable, "long_name", "Topology of an unstructured mesh");
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (topology->centres[location][0].rows != NULL) {
            schema_builder_number(builder, mesh.variable, "topology_dimension", NC_FILE_INT,
                                  location);
            add_location(builder, &mesh, location, topology->centres[location]);
        }
    }
    add_connectivity(builder, &mesh, topology);
    return builder->runtime->fault.status;
}
