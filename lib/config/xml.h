/* One XML file as elements, attributes and text, with their lines. All that calls libxml2 is
 * behind this. It reads no other file, and prints nothing. */
#ifndef CONFIG_XML_H
#define CONFIG_XML_H

#include "base/arena.h"

struct markup_attribute {
    const char *name;
    const char *value;
    int line;
};

struct markup {
    const char *name;
    int line;
    struct markup_attribute *attributes;
    int attribute_count;
    LIST(char) text; /* from its first character that is not a blank; ends with a zero */
    int text_line;
    struct markup *parent;
    struct markup *first_child;
    struct markup *last_child;
    struct markup *next;
};

/* `path` is for messages. */
ekman_status markup_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                          struct markup **root);

#endif
