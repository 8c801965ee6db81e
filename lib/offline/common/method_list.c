/* Parses the value of --method. */
#include "offline/common/method_list.h"

#include <string.h>

#include "base/text.h"

static ekman_status add_exception(struct arena *arena, const char *word, const char *equals,
                                  struct method_list *list)
{
    char *variable = NULL;
    const struct method *method;
    TRY(text_append(arena, &variable, "%.*s", (int)(equals - word), word));
    TRY(method_find(arena_fault(arena), equals + 1, &method));
    for (size_t i = 0; i < list->exceptions.count; i++) {
        if (strcmp(list->exceptions.items[i].variable, variable) == 0) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_ARGUMENT, "--method names %s twice",
                        variable);
        }
    }
    return LIST_ADD(arena, list->exceptions, (struct method_exception){variable, method});
}

ekman_status method_list_parse(struct arena *arena, const char *text, struct method_list *list)
{
    word_list words = {0};
    *list = (struct method_list){0};
    TRY(text_split(arena, text, ",", &words));
    bool is_valid = text == NULL || words.count > 0;
    for (size_t i = 0; i < words.count && is_valid; i++) {
        const char *word = words.items[i];
        const char *equals = strrchr(word, '=');
        is_valid = equals != NULL ? equals != word : list->general == NULL;
        if (is_valid && equals != NULL) {
            TRY(add_exception(arena, word, equals, list));
        } else if (is_valid) {
            TRY(method_find(arena_fault(arena), word, &list->general));
        }
    }
    return is_valid ? EKMAN_OK
                    : FAIL(arena_fault(arena), EKMAN_ERROR_ARGUMENT,
                           "--method takes one method and any number of VARIABLE=METHOD, with "
                           "commas between them, not '%s'",
                           text);
}
