/* XML files that are held in memory, for the tests of this folder. */
#ifndef UNIT_CONFIG_FILES_H
#define UNIT_CONFIG_FILES_H

#include <string.h>

#include "config/tree.h"
#include "support/harness.h"

/* A list of these ends with zeros, and its first is loaded. */
struct file {
    const char *path;
    const char *text;
    size_t size; /* 0 for the length of the text */
};

static const struct config_place NOWHERE = {0};

static inline ekman_status read_from_list(void *files, struct arena *arena, const char *path,
                                          const char **bytes, size_t *size)
{
    for (const struct file *file = files; file->path != NULL; file++) {
        if (strcmp(file->path, path) == 0) {
            *size = file->size > 0 ? file->size : strlen(file->text);
            return DUPLICATE(arena, *bytes, file->text, *size);
        }
    }
    return FAIL(arena_fault(arena), EKMAN_ERROR_FILE, "cannot read %s", path);
}

static inline ekman_status load_files(struct file *files, struct config **config)
{
    return config_load(test_arena, files[0].path, read_from_list, files, config);
}

/* Loads the contents of a context, which start on line 1 of a.xml. */
static inline ekman_status load_contents(const char *contents, struct config **config)
{
    char *text = NULL;
    TRY(text_append(test_arena, &text, "<simulation><context id='m'>%s</context></simulation>",
                    contents));
    return load_files((struct file[]){{"a.xml", .text = text}, {0}}, config);
}

static inline struct config_node *context_of(const char *contents)
{
    struct config *config = NULL;
    MUST(load_contents(contents, &config));
    return config_contexts(config)->items[0];
}

static inline struct config_node *found(const struct config_node *context, const char *element,
                                        const char *id)
{
    struct config_node *node;
    MUST(config_require(context, element, id, NOWHERE, &node));
    return node;
}

/* Asserts that a call failed with such a message, and forgets the failure. */
#define ASSERT_REFUSED(call, part)                                                                 \
    do {                                                                                           \
        CU_ASSERT((call) != EKMAN_OK);                                                             \
        ASSERT_CONTAINS(arena_fault(test_arena)->message, part);                                   \
        *arena_fault(test_arena) = (struct fault){0};                                              \
    } while (0)

/* Asserts an attribute's text, or "unset". */
#define ASSERT_TEXT(node, name, expected)                                                          \
    do {                                                                                           \
        const char *actual = config_text(node, name);                                              \
        CU_ASSERT_STRING_EQUAL(actual != NULL ? actual : "unset", expected);                       \
    } while (0)

/* `count` copies of `piece`, in which '#' stands for the copy's number and '^' for the next. */
static inline char *repeated(const char *piece, int count)
{
    char *text = NEW(char, (size_t)count *(strlen(piece) + 32) + 1);
    char *end = text;
    for (int i = 0; i < count; i++) {
        for (const char *next = piece; *next != '\0'; next++) {
            if (*next == '#' || *next == '^') {
                end = stpcpy(end, text_of_number(i + (*next == '^')).text);
            } else {
                *end++ = *next;
            }
        }
    }
    return text;
}

static inline char *joined(const char *first, const char *second, const char *third)
{
    char *text = NULL;
    MUST(text_append(test_arena, &text, "%s%s%s", first, second, third));
    return text;
}

#endif
