/* Builds the schema of an output file. Most of these calls return no status: the runtime records
 * the first failure, and later calls are harmless. */
#ifndef MODEL_OUTPUT_SCHEMA_BUILDER_H
#define MODEL_OUTPUT_SCHEMA_BUILDER_H

#include "flow/element/field_grid.h"
#include "grid/connect/topology.h"
#include "io/write/schema_check.h"

/* A distributed variable that is written once, when a file is created. */
struct static_variable {
    int variable;
    struct array_view values;
};

/* An element with the name, dimensions and coordinates that it has in one file. */
struct file_element {
    const struct element *element;
    const char *name;
    int rank;
    int dimensions[2];       /* the slowest first */
    const char *coordinates; /* what it adds to a field's `coordinates`, or null */
    const char *mesh;        /* the UGRID mesh that it is part of, or null */
    const char *location;    /* in that mesh */
};

/* The cells of a domain without its mask. */
struct unmasked {
    const struct element *domain;
    ekman_distribution *cells;
};

struct known_mesh {
    const struct element *domains[LOCATIONS];
    struct topology *topology;
};

/* What all the files of a context share. */
struct schema_cache {
    LIST(struct unmasked) unmasked;
    LIST(struct known_mesh) meshes;
};

struct schema_builder {
    ekman_runtime *runtime;
    struct arena *memory;
    struct schema_cache *cache;
    const struct config_node *file;
    struct schema schema;
    LIST(struct static_variable) static_variables;
    LIST(struct file_element) elements;
};

/* Formats a text that lasts as long as the builder. It is empty after a failure. */
const char *schema_builder_print(struct schema_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* Joins two lists of words with a space. Either may be null. */
const char *schema_builder_join(struct schema_builder *builder, const char *first,
                                const char *second);

/* Adds a dimension, or finds the one of that name, which must be as long. */
int schema_builder_dimension(struct schema_builder *builder, const char *name, int64_t length);

/* Adds a variable with a new name, and returns its number. Errors cite the line of `cause`. */
int schema_builder_variable(struct schema_builder *builder, const struct config_node *cause,
                            struct schema_variable variable);

enum {
    SCHEMA_BUILDER_FILE = -1 /* in place of a variable's number */
};

/* Each replaces an attribute of the same name. A null text adds nothing. */
void schema_builder_text(struct schema_builder *builder, int variable, const char *name,
                         const char *text);
void schema_builder_number(struct schema_builder *builder, int variable, const char *name,
                           enum nc_file_type type, double number);

/* Copies an XML attribute of `node`, which may be null, to the NetCDF attribute `name`. */
void schema_builder_copy(struct schema_builder *builder, int variable, const char *name,
                         const struct config_node *node, const char *xml_name);

/* Copies the standard name, long name, units and comment of a node, which may be null. */
void schema_builder_names(struct schema_builder *builder, int variable,
                          const struct config_node *node);

/* Adds a variable with `width` consecutive values for each local cell of its distribution. */
int schema_builder_static_variable(struct schema_builder *builder, const struct config_node *cause,
                                   struct schema_variable variable, int width,
                                   const double *values);

/* Collective. The cells of a domain, with none masked. */
ekman_status schema_builder_all_cells(struct schema_builder *builder, const struct element *domain,
                                      const ekman_distribution **cells);

/* The type that a node's `prec` asks for. */
enum nc_file_type schema_builder_type(const struct config_node *node, enum nc_file_type otherwise);

/* An attribute of a node, or `otherwise` if the node is null or the attribute is not set. */
const char *schema_builder_text_or(const struct config_node *node, const char *name,
                                   const char *otherwise);

/* An element's preferred name in a file. Another element may already have that name. */
const char *schema_builder_own_name(const struct element *element);

#endif
