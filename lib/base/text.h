/* Building, comparing and reading text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>

#include "base/arena.h"

typedef LIST(const char *) word_list;

/* Appends to `*text`, which starts as null. */
ekman_status text_append(struct arena *arena, char **text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
ekman_status text_append_list(struct arena *arena, char **text, const char *format,
                              va_list arguments) __attribute__((format(printf, 3, 0)));

/* Formats a line and adds it to a list. */
ekman_status text_add_line(struct arena *arena, word_list *lines, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends the words of `text`, which may be null, between any of the `separators`. */
ekman_status text_split(struct arena *arena, const char *text, const char *separators,
                        word_list *words);

/* Removes the blanks at the end, and returns a pointer past those at the start. */
char *text_trim(char *text);

/* Whether `word`, which may be null, is one of the space-separated `choices`, in either case. */
bool text_is_one_of(const char *word, const char *choices);

/* Whether `text`, which may be null, matches one of the shell patterns that bars separate, in
 * either case. A pattern has fewer than 64 characters. */
bool text_matches(const char *text, const char *patterns);

/* Whether `name`, which may be null, matches one of `count` patterns under fnmatch's `flags`. */
bool text_matches_any(const char *name, const char *const *patterns, size_t count, int flags);

/* Whether the whole of `text` is a finite number. The decimal mark is a point in every locale. */
bool text_to_number(const char *text, double *number);

/* Reads the finite decimal number that `text` begins with, and returns its length, or 0. Its
 * exponent may follow any of the letters in `exponents`. */
size_t text_scan_number(const char *text, const char *exponents, double *number);

struct number_text {
    char text[32];
};

/* Writes a number in the fewest digits that read back as the same number. */
struct number_text text_of_number(double number);

/* Finds the valid word that is nearest to a misspelt one. Call text_offer with every valid word,
 * and then text_hint. */
struct guess {
    const char *word;
    const char *best;
    size_t distance;
    char hint[128];
};

void text_offer(struct guess *guess, const char *candidate);

/* Returns " (did you mean 'best'?)", or "" if no word was close. */
const char *text_hint(struct guess *guess);

/* Returns "s" unless `count` is 1. */
const char *text_plural(long long count);

/* The contents of a user's text file. A zero follows the bytes, and `size` does not count it. */
struct file_text {
    char *bytes;
    size_t size;
    bool has_mark; /* the file began with a byte order mark, so the bytes are UTF-8 */
};

/* Reads the first `*size` bytes of a file, and sets `*size` to the number that it had. */
ekman_status text_read_file(struct arena *arena, const char *path, const char **bytes,
                            size_t *size);

/* Whether the bytes begin with a byte order mark of UTF-16. */
bool text_is_utf16(const char *bytes, size_t size);

/* Every reader of users' text passes the file through this. It converts UTF-16 to UTF-8 and drops a
 * byte order mark. Other bytes are copied unchanged, so a comment may be in any encoding. */
ekman_status text_decode(struct arena *arena, const char *bytes, size_t size,
                         struct file_text *text);

#endif
