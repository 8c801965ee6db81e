/* The configuration: a tree of elements whose attributes are typed by one table (config/table.h).
 * Nothing here communicates. */
#ifndef CONFIG_TREE_H
#define CONFIG_TREE_H

#include "base/text.h"
#include "calendar/duration.h"
#include "config/table.h"

/* The position of an element or attribute in the XML. The file is null if the model set it. */
struct config_place {
    const char *file;
    int line;
};

enum {
    CONFIG_MAX_DIMENSIONS = 7,
    CONFIG_MAX_BYTES = 64 << 20,   /* of all files together */
    CONFIG_MAX_FILES = 4096,       /* a file counts each time that it is included */
    CONFIG_MAX_INCLUDE_DEPTH = 16, /* of files within files */
    CONFIG_MAX_DEPTH = 64,         /* of elements within elements */
    CONFIG_MAX_ELEMENTS = 500000,
    CONFIG_MAX_PATHS = 256,      /* to one group, through the groups that list it */
    CONFIG_MAX_REFERENCES = 256, /* in a chain */
};

/* An attribute's value, checked against its type when it was set. */
struct config_value {
    const char *name;
    const char *text; /* without blanks at either end; null for an array that the model set.
                       * An enumeration is spelt as in the table. */
    struct config_place place;
    bool is_reset; /* it was "_reset_"; no lookup returns such a value */

    /* A number or a boolean has one number, and an array `count`, the first dimension fastest. */
    const double *numbers;
    int64_t count;
    int rank;
    int64_t shape[CONFIG_MAX_DIMENSIONS]; /* the fastest first */
    word_list words;                      /* of an array of labels */
    struct duration duration;
};

typedef LIST(struct config_node *) config_nodes;

/* An element. The text of a field is its attribute "expr", and that of a variable its "value". */
struct config_node {
    struct config *config;
    const char *kind; /* "field" for <field>, <field_group> and <field_definition> alike */
    bool is_group;
    const char *id; /* null if it has none */
    struct config_place place;
    struct config_node *parent; /* the first of `parents` */
    struct config_node *context;
    config_nodes children;
    LIST(struct config_value) values; /* without those that it inherits */

    size_t number;        /* among all nodes of the configuration */
    config_nodes parents; /* an id may be listed under several; those in a definition come first */
    const struct config_node *broken; /* a group in it whose `group_ref` could not be followed */

    /* Only lib/config uses the remaining members. */
    struct config_element element;
    int depth;
    int path_count;  /* the number of paths from the root to a group */
    bool is_implied; /* it came with its context, and the XML has not mentioned it */
    enum {
        CONFIG_OPEN,
        CONFIG_CLOSING,
        CONFIG_CLOSED
    } state;
    struct config_node *original; /* the field that a `group_ref` made this one for */
};

/* Reads the bytes of a file into `arena`. It is a callback so that one rank can read for all. */
typedef ekman_status config_reader(void *subject, struct arena *arena, const char *path,
                                   const char **bytes, size_t *size);

/* The reader that opens the file on the calling rank. It does not use its subject. */
config_reader config_read_file;

/* Creates a configuration with an empty <simulation>. Failures go to the arena's fault. */
ekman_status config_create(struct arena *arena, struct config **config);

/* Loads a file and all that it includes into a new configuration. */
ekman_status config_load(struct arena *arena, const char *path, config_reader *read, void *subject,
                         struct config **config);

/* These return the contexts in order, and the warnings about harmless errors in the XML. */
const config_nodes *config_contexts(const struct config *config);
const word_list *config_warnings(const struct config *config);

/* Returns every <coupling>, in order, without the groups. */
const config_nodes *config_couplings(const struct config *config);

/* Creates a context with an empty calendar and empty definitions, in its own configuration. */
ekman_status config_create_context(struct arena *arena, const char *id,
                                   struct config_node **context);

/* Copies a context that was loaded from XML into its own configuration. Changing the copy leaves
 * the original alone. It borrows the original's texts and numbers, so it must not outlive them. */
ekman_status config_copy_context(struct arena *arena, const struct config_node *context,
                                 struct config_node **copy);

/* Records "file:line: message", or the message alone for a place without a file. */
void config_record(const struct config *config, struct config_place place, ekman_status status,
                   const char *format, ...) __attribute__((format(printf, 4, 5)));
#define CONFIG_FAIL(node, place, ...)                                                              \
    (config_record((node)->config, place, EKMAN_ERROR_INPUT, __VA_ARGS__), EKMAN_ERROR_INPUT)

/* Puts `place` before the recorded message, if `status` is a failure. Returns `status`. */
ekman_status config_add_context(const struct config *config, struct config_place place,
                                ekman_status status);

struct config_label {
    char text[200];
};

/* Names a node in a message, as in "field 'tas'": by its id, else its name, else its reference. */
struct config_label config_label(const struct config_node *node);

/* Finds a node in constant time, or returns null. `element` is as in the XML: "field",
 * "field_group", "field_definition", "calendar", "context". The last three need no id. */
struct config_node *config_find(const struct config_node *context, const char *element,
                                const char *id);

/* Finds a node as config_find does, or fails at `place` and suggests the nearest id. */
ekman_status config_require(const struct config_node *context, const char *element, const char *id,
                            struct config_place place, struct config_node **node);

/* Appends the elements of a kind, but not groups, that are in `parent` or in its groups. */
ekman_status config_list(struct arena *arena, const struct config_node *parent, const char *kind,
                         config_nodes *nodes);

/* Adding an id that exists gives that node. Setting a null text unsets the attribute. */
ekman_status config_add(struct config_node *parent, const char *element, const char *id,
                        struct config_place place, struct config_node **child);
ekman_status config_set(struct config_node *node, const char *name, const char *text,
                        struct config_place place);
ekman_status config_set_numbers(struct config_node *node, const char *name, int rank,
                                const int64_t *shape, const double *numbers);

/* Ends the changes, and gives each group with a `group_ref` a reference to every field of that
 * group. This includes fields without an id, so use config_referent rather than `field_ref`. If the
 * named group does not exist, config_validate rejects the referring group and its file. Unsupported
 * attributes of the context or its calendar, and XIOS's couplers, are errors. */
ekman_status config_close(struct config_node *context);

/* Returns the element that a node refers to, or null if it names none that exists. */
struct config_node *config_referent(const struct config_node *node);

/* Checks an element that an enabled output depends on: its references exist and form no cycle,
 * and no attribute that it has or inherits is unsupported. References to other
 * kinds, such as a field's `grid_ref`, are left to config_require. */
ekman_status config_validate(const struct config_node *node);

/* These return an attribute of the element, else of its groups, else of the element that it refers
 * to (`field_ref`, `domain_ref`...), else null. config_get_near does not follow references. A name
 * that the table does not have for that kind records a fault. */
const struct config_value *config_get(const struct config_node *node, const char *name);
const struct config_value *config_get_near(const struct config_node *node, const char *name);

/* Fails and suggests the nearest name, unless the table has the attribute for this node. */
ekman_status config_check_name(const struct config_node *node, const char *name,
                               struct config_place place);

/* Returns the value that the node itself sets, which may be a reset, or null. */
struct config_value *config_own_value(const struct config_node *node, const char *name);

const char *config_text(const struct config_node *node, const char *name);
double config_number(const struct config_node *node, const char *name, double otherwise);
int64_t config_integer(const struct config_node *node, const char *name, int64_t otherwise);
bool config_flag(const struct config_node *node, const char *name, bool otherwise);

/* Whether an enumeration is set to one of the space-separated `choices`. */
bool config_is(const struct config_node *node, const char *name, const char *choices);

/* Returns the place of an attribute, or that of the node if the attribute is not set. */
struct config_place config_place_of(const struct config_node *node, const char *name);

/* Reads a variable's value as a number of its `type`. A boolean is 0 or 1. */
ekman_status config_variable_number(const struct config_node *variable, double *number);

#endif
