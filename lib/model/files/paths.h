/* The paths of files, with the dates of their split periods. */
#ifndef MODEL_FILES_PATHS_H
#define MODEL_FILES_PATHS_H

#include "model/files/file_list.h"

/* Makes the path of the file for one split period. The file's clock must be set. */
ekman_status paths_make(struct arena *arena, const struct output_file *file, int64_t split,
                        char **path);

/* Whether a later split period may have the same path, as a month without its year does. */
bool paths_can_repeat(const struct output_file *file);

#endif
