/* Repairs harmless errors in XML before it is parsed. The parser reports all other errors. */
#include "config/xml_lenient.h"

#include <ctype.h>
#include <string.h>

enum {
    /* No element has nearly this many. The parser's time grows with the square of their number. */
    MAX_ATTRIBUTES = 1000
};

struct rewriter {
    struct arena *arena;
    const char *path;
    const char *next; /* in the input, which ends with a zero */
    const char *end;
    int line;
    LIST(char) output;
};

static ekman_status put(struct rewriter *xml, const char *text, size_t length)
{
    TRY(LIST_RESERVE(xml->arena, xml->output, xml->output.count + length + 1));
    memcpy(xml->output.items + xml->output.count, text, length);
    xml->output.count += length;
    xml->output.items[xml->output.count] = '\0';
    return EKMAN_OK;
}

static bool is_at(const struct rewriter *xml, const char *text)
{
    return strncmp(xml->next, text, strlen(text)) == 0;
}

static ekman_status replace(struct rewriter *xml, const char *replacement)
{
    xml->next++;
    return put(xml, replacement, strlen(replacement));
}

/* Moves on by one character. A line ending (LF, CRLF or CR) is always kept, as LF. */
static ekman_status advance(struct rewriter *xml, bool is_kept)
{
    xml->next += is_at(xml, "\r\n");
    if (*xml->next == '\r' || *xml->next == '\n') {
        xml->line++;
        return replace(xml, "\n");
    }
    return put(xml, xml->next++, is_kept);
}

/* Moves on to the next `closer`, or else to the end of the input. */
static ekman_status advance_to(struct rewriter *xml, const char *closer, bool is_kept)
{
    while (xml->next < xml->end && !is_at(xml, closer)) {
        TRY(advance(xml, is_kept));
    }
    return EKMAN_OK;
}

/* Whether the next character is a '&' that begins no reference such as "&amp;" or "&#38;". */
static bool is_at_bare_ampersand(const struct rewriter *xml)
{
    if (*xml->next != '&') {
        return false;
    }
    const char *after = xml->next + 1;
    while (isalnum((unsigned char)*after) || *after == '#') {
        after++;
    }
    return after == xml->next + 1 || *after != ';';
}

static ekman_status advance_in_text(struct rewriter *xml)
{
    return is_at_bare_ampersand(xml) ? replace(xml, "&amp;") : advance(xml, true);
}

/* A '<' after a "/>" or on a later line is not escaped, since it shows a missing quotation mark. */
static ekman_status rewrite_value(struct rewriter *xml)
{
    const char quote = *xml->next;
    const int line = xml->line;
    TRY(advance(xml, true));

    bool seems_ended = false;
    while (xml->next < xml->end && *xml->next != quote) {
        seems_ended = seems_ended || xml->line > line || is_at(xml, "/>");
        if (*xml->next == '<' && !seems_ended) {
            TRY(replace(xml, "&lt;"));
        } else {
            TRY(advance_in_text(xml));
        }
    }
    return xml->next < xml->end ? advance(xml, true) : EKMAN_OK;
}

static ekman_status rewrite_tag(struct rewriter *xml)
{
    TRY(advance(xml, true));
    for (int values = 0; xml->next < xml->end && !strchr("<>", *xml->next);) {
        if (*xml->next != '"' && *xml->next != '\'') {
            TRY(advance(xml, true));
            continue;
        }
        if (++values > MAX_ATTRIBUTES) {
            return FAIL(arena_fault(xml->arena), EKMAN_ERROR_LIMIT,
                        "%s:%d: this element has too many attributes", xml->path, xml->line);
        }
        TRY(rewrite_value(xml));
    }
    return EKMAN_OK;
}

static ekman_status drop_comment(struct rewriter *xml)
{
    const int line = xml->line;
    xml->next += strlen("<!--");
    TRY(advance_to(xml, "-->", false));
    if (xml->next == xml->end) {
        return FAIL(arena_fault(xml->arena), EKMAN_ERROR_INPUT, "%s:%d: this comment never ends",
                    xml->path, line);
    }
    xml->next += strlen("-->");
    return EKMAN_OK;
}

static ekman_status rewrite_next(struct rewriter *xml)
{
    if (*xml->next != '<') {
        return advance_in_text(xml);
    }
    if (is_at(xml, "<!--")) {
        return drop_comment(xml);
    }
    if (is_at(xml, "<![CDATA[")) {
        return advance_to(xml, "]]>", true);
    }
    return is_at(xml, "<?") ? advance_to(xml, "?>", true) : rewrite_tag(xml);
}

/* Swaps the declaration with the blanks before it. */
static ekman_status move_declaration(struct arena *arena, char *text)
{
    const size_t blanks = strspn(text, " \t\n");
    const char *declaration = text + blanks;
    const char *end = strncmp(declaration, "<?xml", 5) == 0 ? strstr(declaration, "?>") : NULL;
    if (end != NULL) {
        const size_t length = (size_t)(end + 2 - declaration);
        char *before;
        TRY(DUPLICATE(arena, before, text, blanks));
        memmove(text, declaration, length);
        memcpy(text + length, before, blanks);
    }
    return EKMAN_OK;
}

ekman_status xml_lenient_rewrite(struct arena *arena, const char *path, struct file_text *text)
{
    struct rewriter xml = {arena, path, text->bytes, text->bytes + text->size, .line = 1};
    TRY(put(&xml, "", 0));
    while (xml.next < xml.end) {
        TRY(rewrite_next(&xml));
    }

    arena_free(text->bytes);
    text->bytes = xml.output.items;
    text->size = xml.output.count;
    return move_declaration(arena, text->bytes);
}
