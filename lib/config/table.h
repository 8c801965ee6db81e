/* The one table of elements and attributes. Loading, checking and messages all follow from it. */
#ifndef CONFIG_TABLE_H
#define CONFIG_TABLE_H

#include "base/text.h"

enum config_type {
    CONFIG_TEXT,
    CONFIG_INTEGER,
    CONFIG_NUMBER,
    CONFIG_BOOLEAN,
    CONFIG_ENUMERATION,
    CONFIG_DURATION,
    CONFIG_DATE,
};

enum config_support {
    CONFIG_SUPPORTED,
    CONFIG_HINT,        /* it tunes XIOS, and cannot change what is written */
    CONFIG_UNSUPPORTED, /* it loads, but is an error if an output depends on it */
};

/* How other elements inherit a value. */
enum config_reach {
    CONFIG_FAR,  /* down from groups, and along references */
    CONFIG_NEAR, /* down from groups only */
    CONFIG_OWN,  /* not at all */
};

struct config_attribute {
    const char *name;
    enum config_type type; /* of each item, in an array */
    int rank;              /* 0 unless it is an array */
    enum config_support support;
    enum config_reach reach;
    const char *choices;             /* of an enumeration or an integer, space-separated */
    const char *unsupported_choices; /* those of the choices that Ekman does not support */
    int min;                         /* these bound an integer, unless `max` is 0 */
    int max;
    bool may_be_nan;
};

struct config_kind {
    const char *name;
    const struct config_attribute *attributes; /* ends with zeros, and omits `id` and `src` */
    const char *children;                      /* space-separated element names */
    const char *reference;                     /* the attribute that names another of its kind */
    const char *content;                       /* the attribute that its text sets */
    enum config_support support;
    bool has_groups; /* NAME_group and NAME_definition, which hold NAME and NAME_group */
    bool is_single;  /* its parent always has exactly one */
    bool is_transformation;
};

/* The last entry is all zeros. */
extern const struct config_kind CONFIG_KINDS[];

enum config_form {
    CONFIG_PLAIN,
    CONFIG_GROUP,
    CONFIG_DEFINITION,
};

/* The kind and the form that an element's name stands for. */
struct config_element {
    const struct config_kind *kind; /* null if there is no such element */
    enum config_form form;
};

struct config_element_name {
    char text[40];
};

struct config_element config_element_named(const char *name);
struct config_element_name config_element_name(struct config_element element);

bool config_may_hold(struct config_element parent, struct config_element child);

/* Returns null if the kind has no such attribute. */
const struct config_attribute *config_attribute_named(const struct config_kind *kind,
                                                      const char *name);

#endif
