/* Parses one XML file into elements, attributes and text, with their line numbers. Only this module
 * calls libxml2. It reads no other file, and prints nothing. */
#ifndef CONFIG_XML_H
#define CONFIG_XML_H

#include "base/arena.h"

struct xml_attribute {
    const char *name;
    const char *value;
    int line;
};

struct xml_element {
    const char *name;
    int line;
    struct xml_attribute *attributes;
    int attribute_count;
    LIST(char) text; /* from its first character that is not a blank; ends with a zero */
    int text_line;
    struct xml_element *parent;
    struct xml_element *first_child;
    struct xml_element *last_child;
    struct xml_element *next;
};

/* `bytes` are the file as it is stored, and `path` is for messages. */
ekman_status xml_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                       struct xml_element **root);

#endif
