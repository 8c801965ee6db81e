/* Mends harmless faults in XML before it is parsed. Whatever else is wrong is left for the parser
 * to report. */
#include "config/xml_lenient.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum {
    /* Far more than any element has. The parser's time grows with the square of their number. */
    MAX_ATTRIBUTES = 1000
};

struct mending {
    struct arena *arena;
    const char *next;
    const char *end;
    int line;
    struct lenient_xml *mended;
};

static ekman_status put(struct arena *arena, struct lenient_xml *mended, const char *text,
                        size_t length)
{
    TRY(LIST_RESERVE(arena, mended->text, mended->text.count + length + 1));
    memcpy(mended->text.items + mended->text.count, text, length);
    mended->text.count += length;
    mended->text.items[mended->text.count] = '\0';
    return EKMAN_OK;
}

static ekman_status put_utf8(struct arena *arena, struct lenient_xml *mended, uint32_t code)
{
    static const uint32_t LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4];
    for (int i = trailing; i > 0; i--, code >>= 6) {
        bytes[i] = (char)(0x80 | (code & 0x3F));
    }
    bytes[0] = (char)(LEADS[trailing] | code);
    return put(arena, mended, bytes, (size_t)trailing + 1);
}

/* Reads UTF-16 that begins with its byte order mark. */
static ekman_status recode(struct arena *arena, const unsigned char *bytes, size_t size,
                           struct lenient_xml *recoded)
{
    const size_t high = bytes[0] == 0xFF;
    TRY(put(arena, recoded, "", 0));
    for (size_t i = 2; i + 1 < size; i += 2) {
        uint32_t code = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        if (code >> 10 == 0xD800 >> 10 && i + 3 < size) {
            i += 2;
            const uint32_t second = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
            code = 0x10000 + ((code & 0x3FF) << 10 | (second & 0x3FF));
        }
        TRY(put_utf8(arena, recoded, code));
    }
    return EKMAN_OK;
}

static bool is_at(const struct mending *mending, const char *text)
{
    const size_t length = strlen(text);
    return (size_t)(mending->end - mending->next) >= length &&
           memcmp(mending->next, text, length) == 0;
}

static ekman_status replace(struct mending *mending, const char *replacement)
{
    mending->next++;
    return put(mending->arena, mending->mended, replacement, strlen(replacement));
}

/* Moves on by one character. A line's end, of any make, is always kept. */
static ekman_status advance(struct mending *mending, bool is_kept)
{
    mending->next += is_at(mending, "\r\n");
    if (*mending->next == '\r' || *mending->next == '\n') {
        mending->line++;
        return replace(mending, "\n");
    }
    return put(mending->arena, mending->mended, mending->next++, is_kept);
}

static ekman_status advance_past(struct mending *mending, const char *closer, bool is_kept,
                                 bool *was_closed)
{
    while (mending->next < mending->end && !is_at(mending, closer)) {
        TRY(advance(mending, is_kept));
    }
    *was_closed = mending->next < mending->end;
    for (size_t i = 0; *was_closed && i < strlen(closer); i++) {
        TRY(advance(mending, is_kept));
    }
    return EKMAN_OK;
}

/* Whether a '&' comes next that starts nothing like "&amp;" or "&#38;". */
static bool is_at_bare_ampersand(const struct mending *mending)
{
    if (*mending->next != '&') {
        return false;
    }
    const char *after = mending->next + 1;
    while (after < mending->end && (isalnum((unsigned char)*after) || *after == '#')) {
        after++;
    }
    return after == mending->next + 1 || after == mending->end || *after != ';';
}

static ekman_status advance_in_text(struct mending *mending)
{
    return is_at_bare_ampersand(mending) ? replace(mending, "&amp;") : advance(mending, true);
}

/* A '<' after a "/>" or on a later line is left, because there a quotation mark is missing. */
static ekman_status mend_value(struct mending *mending)
{
    const char quote = *mending->next;
    const int line = mending->line;
    TRY(advance(mending, true));

    bool seems_ended = false;
    while (mending->next < mending->end && *mending->next != quote) {
        seems_ended = seems_ended || mending->line > line || is_at(mending, "/>");
        TRY(*mending->next == '<' && !seems_ended ? replace(mending, "&lt;")
                                                  : advance_in_text(mending));
    }
    return mending->next < mending->end ? advance(mending, true) : EKMAN_OK;
}

static ekman_status mend_tag(struct mending *mending)
{
    TRY(advance(mending, true));
    for (int values = 0; mending->next < mending->end && !strchr("<>", *mending->next);) {
        const bool is_value = *mending->next == '"' || *mending->next == '\'';
        values += is_value;
        if (values > MAX_ATTRIBUTES && mending->mended->crowded_line == 0) {
            mending->mended->crowded_line = mending->line;
        }
        TRY(is_value ? mend_value(mending) : advance(mending, true));
    }
    return EKMAN_OK;
}

static ekman_status mend_next(struct mending *mending)
{
    bool was_closed;
    if (*mending->next != '<') {
        return advance_in_text(mending);
    }
    if (is_at(mending, "<!--")) {
        const int line = mending->line;
        mending->next += strlen("<!--");
        TRY(advance_past(mending, "-->", false, &was_closed));
        mending->mended->unending_line = was_closed ? 0 : line;
        return EKMAN_OK;
    }
    if (is_at(mending, "<![CDATA[")) {
        return advance_past(mending, "]]>", true, &was_closed);
    }
    return is_at(mending, "<?") ? advance_past(mending, "?>", true, &was_closed)
                                : mend_tag(mending);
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

ekman_status xml_lenient_rewrite(struct arena *arena, const char *bytes, size_t size,
                                 struct lenient_xml *mended)
{
    *mended = (struct lenient_xml){0};
    TRY(put(arena, mended, "", 0));
    if (size == 0) {
        return EKMAN_OK;
    }

    struct mending mending = {arena, bytes, bytes + size, 1, mended};
    if (is_at(&mending, "\xFF\xFE") || is_at(&mending, "\xFE\xFF")) {
        struct lenient_xml recoded = {0};
        TRY(recode(arena, (const unsigned char *)bytes, size, &recoded));
        mending.next = recoded.text.items;
        mending.end = recoded.text.items + recoded.text.count;
        mended->is_utf8 = true;
    } else if (is_at(&mending, "\xEF\xBB\xBF")) {
        mending.next += 3;
        mended->is_utf8 = true;
    }

    while (mending.next < mending.end) {
        TRY(mend_next(&mending));
    }
    return move_declaration(arena, mended->text.items);
}
