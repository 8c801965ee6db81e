/* Building, comparing and reading text. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <fnmatch.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

ekman_status text_append_list(struct arena *arena, char **text, const char *format,
                              va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);

    const size_t added = (size_t)MAX(measured, 0);
    const size_t length = *text != NULL ? strlen(*text) : 0;
    char *longer;
    TRY(ALLOCATE(arena, longer, length + added + 1));
    memcpy(longer, *text != NULL ? *text : "", length + 1);
    (void)vsnprintf(longer + length, added + 1, format, arguments);

    arena_free(*text);
    *text = longer;
    return EKMAN_OK;
}

ekman_status text_append(struct arena *arena, char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(arena, text, format, arguments);
    va_end(arguments);
    return status;
}

ekman_status text_add_line(struct arena *arena, word_list *lines, const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(arena, &line, format, arguments);
    va_end(arguments);
    TRY(status);
    return LIST_ADD(arena, *lines, line);
}

ekman_status text_split(struct arena *arena, const char *text, const char *separators,
                        word_list *words)
{
    if (text == NULL) {
        return EKMAN_OK;
    }
    char *copy;
    TRY(DUPLICATE(arena, copy, text, strlen(text) + 1));

    char *rest = NULL;
    for (const char *word = strtok_r(copy, separators, &rest); word != NULL;
         word = strtok_r(NULL, separators, &rest)) {
        TRY(LIST_ADD(arena, *words, word));
    }
    return EKMAN_OK;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);) {
        text[--length] = '\0';
    }
    return text;
}

bool text_is_one_of(const char *word, const char *choices)
{
    while (word != NULL && *choices != '\0') {
        const size_t length = strcspn(choices, " ");
        if (strlen(word) == length && strncasecmp(word, choices, length) == 0) {
            return true;
        }
        choices += length + strspn(choices + length, " ");
    }
    return false;
}

bool text_to_number(const char *text, double *number)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return false;
    }
    char *end = NULL;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && *end == '\0' && isfinite(*number);
}

size_t text_scan_number(const char *text, const char *exponents, double *number)
{
    static const char DIGITS[] = "0123456789";
    size_t length = *text == '+' || *text == '-';
    length += strspn(text + length, DIGITS);
    if (text[length] == '.') {
        length += 1 + strspn(text + length + 1, DIGITS);
    }

    const size_t letter = length;
    if (text[letter] != '\0' && strchr(exponents, text[letter]) != NULL) {
        const size_t first = letter + 1 + (text[letter + 1] == '+' || text[letter + 1] == '-');
        const size_t digits = strspn(text + first, DIGITS);
        length = digits > 0 ? first + digits : letter;
    }

    char plain[128];
    if (length >= sizeof plain) {
        return 0;
    }
    memcpy(plain, text, length);
    plain[letter] = 'e';
    plain[length] = '\0';
    return text_to_number(plain, number) ? length : 0;
}

struct number_text text_of_number(double number)
{
    struct number_text written;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(written.text, sizeof written.text, "%.*g", digits, number);
        char *comma = strchr(written.text, ',');
        if (comma != NULL) {
            *comma = '.';
        }
        double again;
        if (text_to_number(written.text, &again) && again == number) {
            break;
        }
    }
    return written;
}

enum {
    MAX_GUESS_LENGTH = 64
};

/* The Levenshtein distance between two words, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t length = strlen(b);
    size_t row[MAX_GUESS_LENGTH + 1];
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }

    for (; *a != '\0'; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            const size_t changed = diagonal + (same ? 0 : 1);
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void text_offer(struct guess *guess, const char *candidate)
{
    if (strlen(candidate) > MAX_GUESS_LENGTH) {
        return;
    }
    const size_t distance = edit_distance(guess->word, candidate);
    const bool close = distance <= 1 + strlen(guess->word) / 4;
    if (close && (guess->best == NULL || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

const char *text_hint(struct guess *guess)
{
    guess->hint[0] = '\0';
    if (guess->best != NULL) {
        (void)snprintf(guess->hint, sizeof guess->hint, " (did you mean '%s'?)", guess->best);
    }
    return guess->hint;
}

const char *text_plural(long long count)
{
    return count == 1 ? "" : "s";
}

bool text_matches(const char *text, const char *patterns)
{
    while (text != NULL && *patterns != '\0') {
        char pattern[64] = {0};
        const size_t length = strcspn(patterns, "|");
        memcpy(pattern, patterns, MIN(length, sizeof pattern - 1));
        if (fnmatch(pattern, text, FNM_CASEFOLD) == 0) {
            return true;
        }
        patterns += length + (patterns[length] == '|');
    }
    return false;
}

bool text_matches_any(const char *name, const char *const *patterns, size_t count, int flags)
{
    bool matches = false;
    for (size_t i = 0; name != NULL && i < count; i++) {
        matches |= fnmatch(patterns[i], name, flags) == 0;
    }
    return matches;
}

ekman_status text_read_file(struct arena *arena, const char *path, const char **bytes, size_t *size)
{
    char *contents;
    TRY(ALLOCATE(arena, contents, *size));
    *bytes = contents;

    FILE *file = fopen(path, "rb");
    int error = file == NULL ? errno : 0;
    if (file != NULL) {
        *size = fread(contents, 1, *size, file);
        error = ferror(file) ? errno : 0;
        (void)fclose(file);
    }
    if (error != 0) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_FILE, "cannot read %s: %s", path,
                    strerror(error));
    }
    return EKMAN_OK;
}

bool text_is_utf16(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0);
}

ekman_status text_decode(struct arena *arena, const char *bytes, size_t size,
                         struct file_text *text)
{
    if (!text_is_utf16(bytes, size)) {
        const size_t mark = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        *text = (struct file_text){.size = size - mark, .has_mark = mark > 0};
        TRY(ALLOCATE_ZEROED(arena, text->bytes, text->size + 1));
        memcpy(text->bytes, bytes + mark, text->size);
        return EKMAN_OK;
    }

    /* Two bytes of UTF-16 become at most three of UTF-8. */
    size_t capacity = size / 2 * 3;
    TRY(ALLOCATE_ZEROED(arena, text->bytes, capacity + 1));
    char *end = text->bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_FILE, "cannot convert UTF-16: %s",
                    strerror(errno));
    }
    (void)iconv(converter, &(char *){(char *)bytes}, &size, &end, &capacity);
    (void)iconv_close(converter);
    *text = (struct file_text){text->bytes, (size_t)(end - text->bytes), true};

    /* One byte may be left over, such as a newline that a tool has appended. */
    return size <= 1 ? EKMAN_OK
                     : FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "it is not valid UTF-16 text");
}
