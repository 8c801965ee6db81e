/* Counting the users of open files. */
#include "io/read/dataset_cache.h"

#include <string.h>

#include "base/text.h"

struct ticket {
    struct shelf *shelf;
    const struct dataset *dataset;
};

static void give_back(void *subject)
{
    const struct ticket *ticket = subject;
    for (size_t i = 0; i < ticket->shelf->files.count; i++) {
        struct shelved *file = &ticket->shelf->files.items[i];
        file->users -= file->dataset == ticket->dataset;
    }
}

ekman_status shelf_take(struct shelf *shelf, const char *path, struct arena *user,
                        const struct dataset **dataset)
{
    size_t at = 0;
    while (at < shelf->files.count && strcmp(shelf->files.items[at].dataset->path, path) != 0) {
        at++;
    }
    if (at == shelf->files.count) {
        /* A file that cannot be opened leaves nothing behind, however often it is tried. */
        struct arena *attempt;
        struct dataset *opened = NULL;
        TRY(arena_create(shelf->memory, &attempt));
        const ekman_status status = dataset_open(shelf->runtime, attempt, path, &opened);
        arena_adopt(shelf->memory, status == EKMAN_OK ? opened->memory : NULL);
        arena_destroy(attempt);
        TRY(status);
        TRY(LIST_ADD(shelf->memory, shelf->files, (struct shelved){.dataset = opened}));
    }

    struct ticket *ticket;
    TRY(ALLOCATE(user, ticket, 1));
    *dataset = shelf->files.items[at].dataset;
    *ticket = (struct ticket){shelf, *dataset};
    shelf->files.items[at].users++;
    return arena_defer(user, give_back, ticket);
}

ekman_status shelf_take_variable(struct shelf *shelf, const char *path, const char *name,
                                 struct arena *user, const struct variable **variable)
{
    const struct dataset *dataset;
    TRY(shelf_take(shelf, path, user, &dataset));
    *variable = dataset_variable(dataset, NULL, name);
    if (*variable != NULL) {
        return variable_is_numeric(*variable) ? EKMAN_OK
                                              : FAIL(&shelf->runtime->fault, EKMAN_ERROR_INPUT,
                                                     "%s: %s does not hold numbers", path, name);
    }

    struct guess guess = {.word = name};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *other = &dataset->variables.items[i];
        if (strcmp(other->name, name) == 0) {
            return FAIL(&shelf->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s is in a group, so name it by its path, '%s'", path, name,
                        other->path);
        }
        text_offer(&guess, other->path);
    }
    return FAIL(&shelf->runtime->fault, EKMAN_ERROR_INPUT, "%s: it has no variable '%s'%s", path,
                name, text_hint(&guess));
}

void shelf_tidy(struct shelf *shelf)
{
    size_t kept = 0;
    for (size_t i = 0; i < shelf->files.count; i++) {
        if (shelf->files.items[i].users > 0) {
            shelf->files.items[kept++] = shelf->files.items[i];
        } else {
            arena_destroy(shelf->files.items[i].dataset->memory);
        }
    }
    shelf->files.count = kept;
}
