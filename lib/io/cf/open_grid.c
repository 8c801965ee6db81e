/* Opens the grid that a path or a name refers to. */
#include "io/cf/open_grid.h"

#include <dirent.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/create/from_name.h"
#include "grid/create/griddes.h"
#include "io/cf/single_station.h"

enum {
    MAX_DESCRIPTION_BYTES = 1 << 28,
    SAMPLE_BYTES = 64 /* at the start of a file, which show whether it is text */
};

static const char DESCRIPTION_SUFFIX[] = ".txt";

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* Leaves `text` empty if the file is binary, and so is for NetCDF to open. */
static ekman_status read_description(struct arena *scratch, const char *path,
                                     struct file_text *text)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        return EKMAN_OK;
    }
    const char *bytes;
    size_t size = SAMPLE_BYTES;
    TRY(text_read_file(scratch, path, &bytes, &size));
    if (dataset_has_signature(bytes, size) ||
        (memchr(bytes, '\0', size) != NULL && !text_is_utf16(bytes, size))) {
        return EKMAN_OK;
    }
    if (status.st_size > MAX_DESCRIPTION_BYTES) {
        return FAIL(arena_fault(scratch), EKMAN_ERROR_LIMIT,
                    "a grid description may have at most %d MiB", MAX_DESCRIPTION_BYTES >> 20);
    }

    size = (size_t)status.st_size;
    TRY(text_read_file(scratch, path, &bytes, &size));
    TRY(text_decode(scratch, bytes, size, text));
    arena_free((void *)bytes);
    if (strlen(text->bytes) != text->size) {
        return FAIL(arena_fault(scratch), EKMAN_ERROR_FILE, "it cannot be read as text");
    }
    return EKMAN_OK;
}

static ekman_status open_file(ekman_runtime *runtime, struct arena *owner,
                              struct grid_origin *origin)
{
    struct arena *scratch;
    struct file_text text = {0};
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(read_description(scratch, origin->path, &text));
    if (text.bytes != NULL && origin->choice != NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "a description has one grid, and no '%s'",
                    origin->choice);
    }
    if (text.bytes != NULL) {
        TRY(griddes_create(runtime, owner, text.bytes, &origin->grid));
    } else {
        TRY(dataset_open(runtime, owner, origin->path, &origin->dataset));
        TRY(file_grids_find(origin->dataset, &origin->grids));
        if (origin->grids.count == 0 && origin->choice == NULL) {
            TRY(single_station_read(origin->dataset, owner, &origin->grid));
            origin->dataset = origin->grid == NULL ? origin->dataset : NULL;
        }
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* The descriptions are found relative to the library, so that an installation can be moved. */
static ekman_status find_installed_folder(struct arena *arena, char **folder)
{
    Dl_info library = {0};
    const char *file = dladdr(DESCRIPTION_SUFFIX, &library) != 0 ? library.dli_fname : "";
    const char *slash = strrchr(file, '/');
    return text_append(arena, folder, "%.*s%s", slash != NULL ? (int)(slash + 1 - file) : 0, file,
                       EKMAN_GRIDS_FROM_LIBRARY);
}

static void close_folder(void *folder)
{
    (void)closedir(folder);
}

/* Finds the installed description of that name, in either case, or fails with the closest name. */
static ekman_status find_installed(struct arena *arena, const char *name, const char **path)
{
    static const char *const EXAMPLES[] = {"r360x180", "global_1", "n80", "O96", "hpz6"};
    struct guess guess = {.word = name};
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++) {
        text_offer(&guess, EXAMPLES[i]);
    }

    char *folder = NULL;
    TRY(find_installed_folder(arena, &folder));
    DIR *listing = opendir(folder);
    if (listing != NULL) {
        TRY(arena_defer(arena, close_folder, listing));
    }
    for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        const char *suffix = strrchr(entry->d_name, '.');
        char *stem = NULL;
        if (suffix == NULL || strcmp(suffix, DESCRIPTION_SUFFIX) != 0) {
            continue;
        }
        TRY(text_append(arena, &stem, "%.*s", (int)(suffix - entry->d_name), entry->d_name));
        if (text_is_one_of(name, stem)) {
            TRY(text_append(arena, &folder, "/%s", entry->d_name));
            *path = folder;
            return EKMAN_OK;
        }
        text_offer(&guess, stem);
    }
    return FAIL(
        arena_fault(arena), EKMAN_ERROR_INPUT,
        "%s: no such file, and not a grid name such as r360x180, global_1, n80, O96 or hpz6%s",
        name, text_hint(&guess));
}

static ekman_status open_any(ekman_runtime *runtime, struct arena *owner, const char *name,
                             struct grid_origin *origin)
{
    const char *colon = strrchr(name, ':');
    char *before_colon = NULL;
    TRY(text_append(owner, &before_colon, "%.*s", colon != NULL ? (int)(colon - name) : 0, name));
    if (is_file(name)) {
        origin->path = name;
    } else if (is_file(before_colon)) {
        origin->path = before_colon;
        origin->choice = colon + 1;
    }
    TRY(collective_check_same(runtime, origin->path != NULL, "whether the file exists"));

    if (origin->path == NULL) {
        TRY(grid_from_name(runtime, owner, name, &origin->grid));
        if (origin->grid == NULL) {
            TRY(find_installed(owner, name, &origin->path));
        }
    }
    return origin->grid == NULL ? open_file(runtime, owner, origin) : EKMAN_OK;
}

ekman_status open_grid(ekman_runtime *runtime, struct arena *owner, const char *name,
                       struct grid_origin *origin)
{
    *origin = (struct grid_origin){0};
    TRY(REQUIRE(&runtime->fault, name));
    const ekman_status status = open_any(runtime, owner, name, origin);
    return fault_add_context(&runtime->fault, status, origin->choice != NULL ? origin->path : name);
}

ekman_status open_grid_read(struct grid_origin *origin, const char *crs, struct arena *owner)
{
    const struct file_grid *chosen = NULL;
    if (origin->grid == NULL) {
        TRY(file_grids_choose(origin->dataset, &origin->grids, origin->choice, &chosen));
    }
    if (crs != NULL && (chosen == NULL || !chosen->on_map)) {
        return open_grid_reject_crs(arena_fault(owner));
    }
    if (chosen == NULL) {
        return EKMAN_OK;
    }

    const struct dimension *time;
    origin->chosen = chosen;
    TRY(file_grid_read(chosen, crs, owner, &origin->grid));
    TRY(file_grid_find_movement(chosen, &time));
    return time != NULL ? text_append(origin->grid->memory, &origin->grid->summary,
                                      "; it moves, and this is its first position")
                        : EKMAN_OK;
}

ekman_status open_grid_reject_crs(struct fault *fault)
{
    return FAIL(
        fault, EKMAN_ERROR_ARGUMENT,
        "--crs is for a NetCDF file whose coordinates are on a map, and this grid needs none");
}

static ekman_status open_for_caller(ekman_runtime *runtime, const char *name, ekman_grid **grid)
{
    struct grid_origin origin;
    TRY(open_grid(runtime, runtime->scratch, name, &origin));
    TRY(open_grid_read(&origin, NULL, runtime->scratch));
    *grid = origin.grid;
    return EKMAN_OK;
}

ekman_status ekman_grid_open(ekman_runtime *runtime, const char *name, ekman_grid **grid)
{
    RETURN_NEW_HANDLE(runtime, grid, open_for_caller(runtime, name, grid));
}
