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

/* How libxml2 hands over each attribute. */
enum {
    GIVEN_NAME,
    GIVEN_PREFIX,
    GIVEN_NAMESPACE,
    GIVEN_VALUE,
    GIVEN_END,
    GIVEN_PARTS
};

static int current_line(const struct reading *reading)
{
    return reading->parser->input != NULL ? reading->parser->input->line : 1;
}

static ekman_status refuse(const struct reading *reading, ekman_status status, int line,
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

/* The parser stands at the end of a start tag. Finds the lines of its start and its attributes. */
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
                                 const xmlChar *name, int count, const xmlChar **given)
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
    for (int i = 0; i < count; i++, given += GIVEN_PARTS) {
        char *value = NULL;
        TRY(text_append(arena, &value, "%.*s", (int)(given[GIVEN_END] - given[GIVEN_VALUE]),
                        (const char *)given[GIVEN_VALUE]));
        element->attributes[i].value = text_trim(value);
        TRY(copy_name(arena, given[GIVEN_PREFIX], given[GIVEN_NAME], &element->attributes[i].name));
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

static struct reading *reading_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

/* NOLINTBEGIN(misc-unused-parameters): libxml2 sets them. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_start(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    struct reading *reading = reading_of(parser);
    stop_unless_ok(reading, open_element(reading, prefix, name, count, attributes));
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct reading *reading = reading_of(parser);
    reading->open = reading->open != NULL ? reading->open->parent : NULL;
    reading->depth--;
}

/* Stops before the declarations in a DOCTYPE are read, so no entity is ever defined. */
static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id)
{
    struct reading *reading = reading_of(parser);
    if (*reading->parser->input->cur == '[') {
        stop_unless_ok(reading, refuse(reading, EKMAN_ERROR_INPUT, current_line(reading),
                                       "Ekman reads no entities or other declarations in a "
                                       "DOCTYPE; include a file with src=\"...\""));
    }
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

static void on_text(void *parser, const xmlChar *text, int length)
{
    struct reading *reading = reading_of(parser);
    stop_unless_ok(reading, add_text(reading, (const char *)text, (size_t)length));
}

static const char *advice_on(int code)
{
    switch (code) {
    case XML_ERR_NAME_REQUIRED:
        return " (in text, write '<' as &lt;)";
    case XML_ERR_LT_IN_ATTRIBUTE:
        return " (is a quotation mark missing?)";
    default:
        return "";
    }
}

static void on_error(void *subject, const xmlError *error)
{
    struct reading *reading = subject;
    const bool is_harmless =
        error->level == XML_ERR_WARNING && error->code != XML_WAR_UNDECLARED_ENTITY;
    if (reading->status == EKMAN_OK && !is_harmless) {
        const char *message = error->message != NULL ? error->message : "";
        reading->status =
            FAIL(arena_fault(reading->arena), EKMAN_ERROR_INPUT, "%s:%d: malformed XML: %.*s%s",
                 reading->path, error->line > 0 ? error->line : current_line(reading),
                 (int)strcspn(message, "\n"), message, advice_on(error->code));
    }
}

/* Errors of encoding reach only the thread's handler, so that is borrowed for all of them. */
static void run_parser(struct reading *reading, const struct lenient_xml *mended)
{
    reading->parser->_private = reading;
    *reading->parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                            .startElementNs = on_start,
                                            .endElementNs = on_end,
                                            .characters = on_text,
                                            .ignorableWhitespace = on_text,
                                            .cdataBlock = on_text,
                                            .internalSubset = on_doctype};

    /* The limits are ours, and the only entities to replace are those that XML predefines. */
    const int options = XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE |
                        (mended->is_utf8 ? XML_PARSE_IGNORE_ENC : 0);

    const xmlStructuredErrorFunc handler = xmlStructuredError;
    void *handler_subject = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(reading, (xmlStructuredErrorFunc)on_error);
    xmlFreeDoc(xmlCtxtReadMemory(reading->parser, mended->text.items, (int)mended->text.count, NULL,
                                 NULL, options));
    xmlSetStructuredErrorFunc(handler_subject, handler);
}

ekman_status xml_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                       struct xml_element **root)
{
    struct reading reading = {.arena = arena, .path = path};
    struct lenient_xml mended;
    TRY(xml_lenient_rewrite(arena, bytes, size, &mended));
    if (mended.unending_line > 0) {
        return refuse(&reading, EKMAN_ERROR_INPUT, mended.unending_line, "this comment never ends");
    }
    if (mended.crowded_line > 0) {
        return refuse(&reading, EKMAN_ERROR_LIMIT, mended.crowded_line,
                      "this element has too many attributes");
    }
    if (strspn(mended.text.items, BLANKS) == mended.text.count) {
        return refuse(&reading, EKMAN_ERROR_INPUT, 1, "the file holds no element");
    }

    xmlInitParser();
    reading.parser = xmlNewParserCtxt();
    if (reading.parser == NULL) {
        return refuse(&reading, EKMAN_ERROR_MEMORY, 1, "out of memory");
    }
    run_parser(&reading, &mended);
    const bool is_whole = reading.parser->wellFormed && reading.root != NULL;
    xmlFreeParserCtxt(reading.parser);
    arena_free(mended.text.items);

    TRY(reading.status);
    *root = reading.root;
    return is_whole ? EKMAN_OK : refuse(&reading, EKMAN_ERROR_INPUT, 1, "malformed XML");
}
