/* Reads XML through libxml2's event interface, which knows the line of each event and builds no
 * entities. */
#include "config/xml.h"

#include <libxml/parser.h>
#include <libxml/xmlerror.h>
#include <string.h>

#include "config/tree.h"
#include "config/xml_lenient.h"

static const char BLANKS[] = " \t\r\n";

struct reading {
    struct arena *arena;
    const char *path;
    xmlParserCtxt *parser;
    ekman_status status;
    struct xml_element *root;
    struct xml_element *open; /* the innermost element that has not ended */
    int depth;
    int count;
};

/* libxml2 passes each attribute as these pointers. */
enum {
    SAX_NAME,
    SAX_PREFIX,
    SAX_NAMESPACE,
    SAX_VALUE,
    SAX_END,
    SAX_PARTS
};

static int current_line(const struct reading *reading)
{
    return reading->parser->input != NULL ? reading->parser->input->line : 1;
}

static ekman_status reject(const struct reading *reading, ekman_status status, int line,
                           const char *reason)
{
    return FAIL(arena_fault(reading->arena), status, "%s:%d: %s", reading->path, line, reason);
}

static void stop_unless_ok(struct reading *reading, ekman_status status)
{
    reading->status = reading->status != EKMAN_OK ? reading->status : status;
    if (reading->status != EKMAN_OK) {
        xmlStopParser(reading->parser);
    }
}

static int count_lines(const char *start, const char *end)
{
    int count = 0;
    for (; start < end; start++) {
        count += *start == '\n';
    }
    return count;
}

/* Finds the lines of a start tag and its attributes. The parser is at the end of that tag. */
static void find_lines(const struct reading *reading, struct xml_element *element)
{
    const char *end = (const char *)reading->parser->input->cur;
    const char *next = end;
    while (next > (const char *)reading->parser->input->base && *next != '<') {
        next--;
    }
    element->line = current_line(reading) - count_lines(next, end);

    int line = element->line;
    char quote = '\0';
    for (int i = 0; i < element->attribute_count; i++) {
        const char *name = element->attributes[i].name;
        for (; next < end; next++) {
            if (quote == '\0' && strchr(BLANKS, *next) != NULL &&
                strncmp(next + 1, name, strlen(name)) == 0) {
                break;
            }
            line += *next == '\n';
            if (quote == '\0' ? *next == '"' || *next == '\'' : *next == quote) {
                quote = (char)(quote ^ *next);
            }
        }
        line += next < end && *next++ == '\n';
        element->attributes[i].line = line;
    }
}

static ekman_status copy_name(struct arena *arena, const xmlChar *prefix, const xmlChar *name,
                              const char **copy)
{
    char *text = NULL;
    TRY(text_append(arena, &text, "%s%s%s", prefix != NULL ? (const char *)prefix : "",
                    prefix != NULL ? ":" : "", (const char *)name));
    *copy = text;
    return EKMAN_OK;
}

static ekman_status open_element(struct reading *reading, const xmlChar *prefix,
                                 const xmlChar *name, int count, const xmlChar **parts)
{
    struct arena *arena = reading->arena;
    if (++reading->depth > CONFIG_MAX_DEPTH || ++reading->count > CONFIG_MAX_ELEMENTS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "%s:%d: elements are nested more than %d deep, or number more than %d",
                    reading->path, current_line(reading), CONFIG_MAX_DEPTH, CONFIG_MAX_ELEMENTS);
    }

    struct xml_element *element;
    TRY(ALLOCATE_ZEROED(arena, element, 1));
    TRY(copy_name(arena, prefix, name, &element->name));
    TRY(ALLOCATE(arena, element->attributes, count));
    for (int i = 0; i < count; i++, parts += SAX_PARTS) {
        char *value = NULL;
        TRY(text_append(arena, &value, "%.*s", (int)(parts[SAX_END] - parts[SAX_VALUE]),
                        (const char *)parts[SAX_VALUE]));
        element->attributes[i].value = text_trim(value);
        TRY(copy_name(arena, parts[SAX_PREFIX], parts[SAX_NAME], &element->attributes[i].name));
    }
    element->attribute_count = count;
    find_lines(reading, element);

    struct xml_element *parent = reading->open;
    if (parent == NULL) {
        reading->root = element;
    } else {
        *(parent->last_child != NULL ? &parent->last_child->next : &parent->first_child) = element;
        parent->last_child = element;
    }
    element->parent = parent;
    reading->open = element;
    return EKMAN_OK;
}

static ekman_status add_text(struct reading *reading, const char *text, size_t length)
{
    struct xml_element *element = reading->open;
    if (element == NULL) {
        return EKMAN_OK;
    }
    if (element->text.count == 0) {
        for (; length > 0 && strchr(BLANKS, *text) != NULL; length--) {
            text++;
        }
        if (length == 0) {
            return EKMAN_OK;
        }
        element->text_line = current_line(reading) - count_lines(text, text + length);
    }

    TRY(LIST_RESERVE(reading->arena, element->text, element->text.count + length + 1));
    memcpy(element->text.items + element->text.count, text, length);
    element->text.count += length;
    element->text.items[element->text.count] = '\0';
    return EKMAN_OK;
}

/* NOLINTBEGIN(misc-unused-parameters): libxml2 fixes the signatures. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_start(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    stop_unless_ok(reading, open_element(reading, prefix, name, count, attributes));
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    reading->open = reading->open != NULL ? reading->open->parent : NULL;
    reading->depth--;
}

/* Stops before the declarations in a DOCTYPE are read, so no entity is ever defined. */
static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id)
{
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    if (*reading->parser->input->cur == '[') {
        stop_unless_ok(reading, reject(reading, EKMAN_ERROR_INPUT, current_line(reading),
                                       "Ekman reads no entities or other declarations in a "
                                       "DOCTYPE; include a file with src=\"...\""));
    }
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

static void on_text(void *parser, const xmlChar *text, int length)
{
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    stop_unless_ok(reading, add_text(reading, (const char *)text, (size_t)length));
}

static void on_error(void *subject, const xmlError *error)
{
    struct reading *reading = subject;
    const bool is_harmless =
        error->level == XML_ERR_WARNING && error->code != XML_WAR_UNDECLARED_ENTITY;
    if (reading->status == EKMAN_OK && !is_harmless) {
        const char *message = error->message != NULL ? error->message : "";
        const char *advice = error->code == XML_ERR_NAME_REQUIRED ? " (in text, write '<' as &lt;)"
                             : error->code == XML_ERR_LT_IN_ATTRIBUTE
                                 ? " (is a quotation mark missing?)"
                                 : "";
        reading->status =
            FAIL(arena_fault(reading->arena), EKMAN_ERROR_INPUT, "%s:%d: malformed XML: %.*s%s",
                 reading->path, error->line > 0 ? error->line : current_line(reading),
                 (int)strcspn(message, "\n"), message, advice);
    }
}

/* libxml2 reports encoding errors only to the thread's handler, so that one receives all errors. */
static void run_parser(struct reading *reading, const struct file_text *text)
{
    reading->parser->_private = reading;
    *reading->parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                            .startElementNs = on_start,
                                            .endElementNs = on_end,
                                            .characters = on_text,
                                            .ignorableWhitespace = on_text,
                                            .cdataBlock = on_text,
                                            .internalSubset = on_doctype};

    /* Ekman checks its own limits, and only the entities that XML predefines can be replaced. A
     * byte order mark overrules the encoding that the file declares. */
    const int options = XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE |
                        (text->has_mark ? XML_PARSE_IGNORE_ENC : 0);

    const xmlStructuredErrorFunc handler = xmlStructuredError;
    void *handler_subject = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(reading, (xmlStructuredErrorFunc)on_error);
    xmlFreeDoc(
        xmlCtxtReadMemory(reading->parser, text->bytes, (int)text->size, NULL, NULL, options));
    xmlSetStructuredErrorFunc(handler_subject, handler);
}

ekman_status xml_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                       struct xml_element **root)
{
    struct reading reading = {.arena = arena, .path = path};
    struct file_text text;
    TRY(fault_add_context(arena_fault(arena), text_decode(arena, bytes, size, &text), path));
    TRY(xml_lenient_rewrite(arena, path, &text));
    if (strspn(text.bytes, BLANKS) == text.size) {
        return reject(&reading, EKMAN_ERROR_INPUT, 1, "the file holds no element");
    }

    xmlInitParser();
    reading.parser = xmlNewParserCtxt();
    if (reading.parser == NULL) {
        return reject(&reading, EKMAN_ERROR_MEMORY, 1, "out of memory");
    }
    run_parser(&reading, &text);
    const bool is_well_formed = reading.parser->wellFormed && reading.root != NULL;
    xmlFreeParserCtxt(reading.parser);
    arena_free(text.bytes);

    TRY(reading.status);
    *root = reading.root;
    return is_well_formed ? EKMAN_OK : reject(&reading, EKMAN_ERROR_INPUT, 1, "malformed XML");
}
