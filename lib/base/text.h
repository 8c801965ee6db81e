/* Building and comparing text. */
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

/* Adds a new text to a list. */
ekman_status text_add_line(struct arena *arena, word_list *lines, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends the words of `text`, which may be null, between any of the `separators`. */
ekman_status text_split(struct arena *arena, const char *text, const char *separators,
                        word_list *words);

/* Cuts the blanks off the end, and returns what follows those at the start. */
char *text_trim(char *text);

/* Whether `word`, which may be null, is one of the space-separated `choices`, in either case. */
bool text_is_one_of(const char *word, const char *choices);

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

/* A number in the fewest digits that give it back. */
struct number_text text_of_number(double number);

/* Finds what a misspelt word was meant to be: offer it every valid one, then ask for the hint. */
struct guess {
    const char *word;
    const char *best;
    size_t distance;
    char hint[128];
};

void text_offer(struct guess *guess, const char *candidate);

/* " (did you mean 'best'?)", or "" if none came close. */
const char *text_hint(struct guess *guess);

/* "s" unless `count` is 1. */
const char *text_plural(long long count);

#endif
