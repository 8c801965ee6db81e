/* Mends what XIOS's parser lets pass and can mean only one thing, so that a strict one reads it. */
#ifndef CONFIG_XML_LENIENT_H
#define CONFIG_XML_LENIENT_H

#include "base/arena.h"

struct lenient_xml {
    LIST(char) text;   /* ends with a zero, which is not counted */
    bool is_utf8;      /* a byte order mark says so, whatever the declaration says */
    int crowded_line;  /* of the first tag with an absurd number of attributes, or 0 */
    int unending_line; /* of a comment that is never closed, or 0 */
};

/* Drops comments with whatever they hold, moves the XML declaration to the front, and escapes a
 * bare '&', and a '<' in an attribute's value. Everything stays on its line. */
ekman_status xml_lenient_rewrite(struct arena *arena, const char *bytes, size_t size,
                                 struct lenient_xml *mended);

#endif
