/* The paths of files, with the dates of their split periods. */
#ifndef MODEL_FILES_PATHS_H
#define MODEL_FILES_PATHS_H

#include "model/files/file_list.h"

/* The path of the file for one split period. The file has its clock. */
ekman_status paths_make(struct arena *arena, const struct output_file *file, int64_t split,
                        char **path);

/* Whether a path may come again after others, as that of a month without its year does. */
bool paths_recur(const struct output_file *file);

#endif
