/* Rewrites as well-formed XML those errors that XIOS accepts and whose meaning is clear. */
#ifndef CONFIG_XML_LENIENT_H
#define CONFIG_XML_LENIENT_H

#include "base/text.h"

/* Replaces `text` by a copy without comments, with the XML declaration at the front, and with a
 * bare
 * '&' and a '<' in an attribute's value escaped. Everything stays on its line. `path` is for
 * messages. */
ekman_status xml_lenient_rewrite(struct arena *arena, const char *path, struct file_text *text);

#endif
