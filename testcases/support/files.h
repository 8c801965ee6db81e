/* The folder of a test, and reading its files with NetCDF alone. A call is local unless it says
 * otherwise. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "support/harness.h"

/* Collective over all ranks. Enters a fresh folder, which is removed when the test ends. */
void files_enter_folder(void);

/* Collective over all ranks. The first rank writes the file. */
void files_write_text(const char *path, const char *text);

/* Collective over all ranks. Writes a weight file of links alone, which adds the first `count`
 * sources into the first target. */
void files_write_runoff_map(const char *path, int count);

/* Ends the program if `result`, which a call of NetCDF returned, is an error. */
void files_must(int result, const char *subject);

/* Reads one record of a variable as it is stored, from a path or from a file that is open. */
double *files_read_record(const char *path, const char *variable, int record, size_t *count);
double *files_read_open_record(int file, const char *variable, int record, size_t *count);

/* Reads a whole variable, which must have `count` values. Its fill value becomes NaN. */
double *files_read_variable(const char *path, const char *variable, int count);

int files_count_records(const char *path);

struct variable_shape {
    int variable; /* NetCDF's id */
    size_t size;
    char *names; /* of the dimensions, as in "time_counter lat lon" */
};

struct variable_shape files_shape_of(int file, const char *name);

#endif
