/* Keeps files open, and counts the users of each. */
#include "io/read/dataset_cache.h"

#include <string.h>

#include "base/text.h"

static void release(void *file)
{
    ((struct cached_dataset *)file)->users--;
}

ekman_status dataset_cache_open(struct dataset_cache *cache, const char *path, struct arena *user,
                                const struct dataset **dataset)
{
    size_t at = 0;
    while (at < cache->files.count && strcmp(cache->files.items[at]->dataset->path, path) != 0) {
        at++;
    }
    if (at == cache->files.count) {
        /* A file that cannot be opened leaves nothing behind, however often it is tried. */
        struct arena *attempt;
        struct cached_dataset opened = {0};
        TRY(arena_create(cache->memory, &attempt));
        const ekman_status status = dataset_open(cache->runtime, attempt, path, &opened.dataset);
        arena_adopt(cache->memory, status == EKMAN_OK ? opened.dataset->memory : NULL);
        arena_destroy(attempt);
        TRY(status);

        struct cached_dataset *file;
        TRY(DUPLICATE(opened.dataset->memory, file, &opened, 1));
        TRY(LIST_ADD(cache->memory, cache->files, file));
    }

    *dataset = cache->files.items[at]->dataset;
    cache->files.items[at]->users++;
    return arena_defer(user, release, cache->files.items[at]);
}

ekman_status dataset_cache_open_variable(struct dataset_cache *cache, const char *path,
                                         const char *name, struct arena *user,
                                         const struct variable **variable)
{
    const struct dataset *dataset;
    TRY(dataset_cache_open(cache, path, user, &dataset));
    *variable = dataset_variable(dataset, NULL, name);
    if (*variable != NULL) {
        return variable_is_numeric(*variable) ? EKMAN_OK
                                              : FAIL(&cache->runtime->fault, EKMAN_ERROR_INPUT,
                                                     "%s: %s does not hold numbers", path, name);
    }

    struct guess guess = {.word = name};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *other = &dataset->variables.items[i];
        if (strcmp(other->name, name) == 0) {
            return FAIL(&cache->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s is in a group, so name it by its path, '%s'", path, name,
                        other->path);
        }
        text_offer(&guess, other->path);
    }
    return FAIL(&cache->runtime->fault, EKMAN_ERROR_INPUT, "%s: it has no variable '%s'%s", path,
                name, text_hint(&guess));
}

void dataset_cache_close_unused(struct dataset_cache *cache)
{
    size_t kept = 0;
    for (size_t i = 0; i < cache->files.count; i++) {
        if (cache->files.items[i]->users > 0) {
            cache->files.items[kept++] = cache->files.items[i];
        } else {
            arena_destroy(cache->files.items[i]->dataset->memory);
        }
    }
    cache->files.count = kept;
}
