/* Drawing up a file's schema. Most of these calls return no status: the runtime records the first
 * failure, and after that they do no harm. */
#ifndef MODEL_OUTPUT_SCHEMA_BUILDER_H
#define MODEL_OUTPUT_SCHEMA_BUILDER_H

#include "flow/element/field_grid.h"
#include "grid/connect/topology.h"
#include "io/write/schema_check.h"

/* A variable that is spread over the ranks and written when a file begins. */
struct static_variable {
    int variable;
    struct array_view values;
};

/* An element as a file has it. */
struct placed {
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
    LIST(struct placed) placed;
};

bool schema_builder_is_ok(const struct schema_builder *builder);

/* Text that lasts as long as the draft. */
const char *schema_builder_print(struct schema_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* Two lists of words as one. Either may be null. */
const char *schema_builder_join(struct schema_builder *builder, const char *first,
                                const char *second);

/* Adds a dimension, or finds the one of that name, which must be as long. */
int schema_builder_dimension(struct schema_builder *builder, const char *name, int64_t length);

/* Adds a variable for the sake of `cause`, and returns its number. Its name must be new. */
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

/* Adds the standard name, long name, units and comment of a node. */
void schema_builder_names(struct schema_builder *builder, int variable,
                          const struct config_node *node);

/* Gives a spread variable `width` consecutive values for each of this rank's cells. */
void schema_builder_static_variable(struct schema_builder *builder, int variable, int32_t cells,
                                    int width, const double *values);

/* Collective. The cells of a domain, with none masked. */
ekman_status schema_builder_all_cells(struct schema_builder *builder, const struct element *domain,
                                      const ekman_distribution **cells);

/* The type that a node's `prec` asks for. */
enum nc_file_type schema_builder_type(const struct config_node *node, enum nc_file_type otherwise);

/* An attribute of an element, or `otherwise` if it is not set. */
const char *schema_builder_text_or(const struct element *element, const char *name,
                                   const char *otherwise);

/* The name that an element asks for, which another may have taken. */
const char *schema_builder_own_name(const struct element *element);

#endif
