/* Making a model's paths mean the same to the servers, wherever those were started. */
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"
#include "cluster/cluster.h"
#include "comm/collective.h"

/* Gives the working folder and its hash, or 0 if there is none. */
static int64_t find_folder(char folder[PATH_MAX])
{
    return getcwd(folder, PATH_MAX) != NULL ? (int64_t)XXH64(folder, strlen(folder), 0) : 0;
}

ekman_status cluster_compare_folders(struct cluster *cluster)
{
    char folder[PATH_MAX];
    const int64_t own = find_folder(folder);
    int64_t extremes[] = {own, ~own};
    TRY(collective_max(cluster->runtime, extremes, 2));
    cluster->folder = extremes[0] == ~extremes[1] ? own : 0;
    return EKMAN_OK;
}

ekman_status cluster_locate(const struct cluster *cluster, struct arena *arena, const char *path,
                            char **located)
{
    char folder[PATH_MAX];
    const int64_t own =
        cluster_servers(cluster)->count > 0 && path[0] != '/' ? find_folder(folder) : 0;
    *located = NULL;
    if (own != 0 && own != cluster->folder) {
        TRY(text_append(arena, located, "%s/", folder));
    }
    return text_append(arena, located, "%s", path);
}
