/* Counting the users of open files. */
#include "io/read/dataset_cache.h"

#include <string.h>

#include "base/text.h"

struct ticket {
    struct dataset_cache *datasets;
    const struct dataset *dataset;
};

static void give_back(void *subject)
{
    const struct ticket *ticket = subject;
    for (size_t i = 0; i < ticket->datasets->files.count; i++) {
        struct cached_dataset *file = &ticket->datasets->files.items[i];
        file->users -= file->dataset == ticket->dataset;
    }
}

ekman_status dataset_cache_take(struct dataset_cache *datasets, const char *path,
                                struct arena *user, const struct dataset **dataset)
{
    size_t at = 0;
    while (at < datasets->files.count &&
           strcmp(datasets->files.items[at].dataset->path, path) != 0) {
        at++;
    }
    if (at == datasets->files.count) {
        /* A file that cannot be opened leaves nothing behind, however often it is tried. */
        struct arena *attempt;
        struct dataset *opened = NULL;
        TRY(arena_create(datasets->memory, &attempt));
        const ekman_status status = dataset_open(datasets->runtime, attempt, path, &opened);
        arena_adopt(datasets->memory, status == EKMAN_OK ? opened->memory : NULL);
        arena_destroy(attempt);
        TRY(status);
        TRY(LIST_ADD(datasets->memory, datasets->files,
                     (struct cached_dataset){.dataset = opened}));
    }

    struct ticket *ticket;
    TRY(ALLOCATE(user, ticket, 1));
    *dataset = datasets->files.items[at].dataset;
    *ticket = (struct ticket){datasets, *dataset};
    datasets->files.items[at].users++;
    return arena_defer(user, give_back, ticket);
}

ekman_status dataset_cache_take_variable(struct dataset_cache *datasets, const char *path,
                                         const char *name, struct arena *user,
                                         const struct variable **variable)
{
    const struct dataset *dataset;
    TRY(dataset_cache_take(datasets, path, user, &dataset));
    *variable = dataset_variable(dataset, NULL, name);
    if (*variable != NULL) {
        return variable_is_numeric(*variable) ? EKMAN_OK
                                              : FAIL(&datasets->runtime->fault, EKMAN_ERROR_INPUT,
                                                     "%s: %s does not hold numbers", path, name);
    }

    struct guess guess = {.word = name};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *other = &dataset->variables.items[i];
        if (strcmp(other->name, name) == 0) {
            return FAIL(&datasets->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s is in a group, so name it by its path, '%s'", path, name,
                        other->path);
        }
        text_offer(&guess, other->path);
    }
    return FAIL(&datasets->runtime->fault, EKMAN_ERROR_INPUT, "%s: it has no variable '%s'%s", path,
                name, text_hint(&guess));
}

void dataset_cache_close_unused(struct dataset_cache *datasets)
{
    size_t kept = 0;
    for (size_t i = 0; i < datasets->files.count; i++) {
        if (datasets->files.items[i].users > 0) {
            datasets->files.items[kept++] = datasets->files.items[i];
        } else {
            arena_destroy(datasets->files.items[i].dataset->memory);
        }
    }
    datasets->files.count = kept;
}
