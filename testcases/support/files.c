/* The folder of a test, and reading its files with NetCDF alone. */
#include "support/files.h"

#include <dirent.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

static void remove_folder(void *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder != NULL) {
        (void)closedir(folder);
    }
    (void)rmdir(path);
}

static void wait_for_all_ranks(void *nothing)
{
    (void)nothing;
    MPI_Barrier(MPI_COMM_WORLD);
}

void files_enter_folder(void)
{
    char *path = NEW(char, 256);
    const char *base = getenv("TMPDIR");
    (void)snprintf(path, 256, "%s/ekman-test-XXXXXX", base != NULL ? base : "/tmp");
    if (test_runtime->rank == 0) {
        CU_ASSERT_PTR_NOT_NULL(mkdtemp(path));
        MUST(arena_defer(test_arena, remove_folder, path));
    }
    MUST(arena_defer(test_arena, wait_for_all_ranks, NULL));
    MPI_Bcast(path, 256, MPI_CHAR, 0, MPI_COMM_WORLD);
    CU_ASSERT_EQUAL(chdir(path), 0);
}

void files_write_text(const char *path, const char *text)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_runtime->rank == 0) {
        FILE *file = fopen(path, "w");
        CU_ASSERT_TRUE(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

void files_must(int result, const char *subject)
{
    if (result != NC_NOERR) {
        (void)fprintf(stderr, "%s: %s\n", subject, nc_strerror(result));
        _Exit(EXIT_FAILURE);
    }
}

double *files_read_open_record(int file, const char *variable, int record, size_t *count)
{
    int id;
    int rank;
    int records;
    int dimensions[NC_MAX_VAR_DIMS];
    files_must(nc_inq_unlimdim(file, &records), variable);
    files_must(nc_inq_varid(file, variable, &id), variable);
    files_must(nc_inq_var(file, id, NULL, NULL, &rank, dimensions, NULL), variable);
    size_t start[NC_MAX_VAR_DIMS] = {0};
    size_t lengths[NC_MAX_VAR_DIMS];
    *count = 1;
    for (int k = 0; k < rank; k++) {
        files_must(nc_inq_dimlen(file, dimensions[k], &lengths[k]), variable);
        start[k] = dimensions[k] == records ? (size_t)record : 0;
        lengths[k] = dimensions[k] == records ? 1 : lengths[k];
        *count *= lengths[k];
    }
    double *values = NEW(double, *count);
    files_must(nc_get_vara_double(file, id, start, lengths, values), variable);
    return values;
}

double *files_read_record(const char *path, const char *variable, int record, size_t *count)
{
    int file;
    files_must(nc_open(path, NC_NOWRITE, &file), path);
    double *values = files_read_open_record(file, variable, record, count);
    files_must(nc_close(file), path);
    return values;
}

int files_count_records(const char *path)
{
    int file;
    int dimension;
    size_t count = 0;
    CU_ASSERT_TRUE(nc_open(path, NC_NOWRITE, &file) == NC_NOERR &&
                   nc_inq_unlimdim(file, &dimension) == NC_NOERR &&
                   nc_inq_dimlen(file, dimension, &count) == NC_NOERR &&
                   nc_close(file) == NC_NOERR);
    return (int)count;
}

struct variable_shape files_shape_of(int file, const char *name)
{
    struct variable_shape shape = {.size = 1};
    int rank;
    int dimensions[NC_MAX_VAR_DIMS];
    files_must(nc_inq_varid(file, name, &shape.variable), name);
    files_must(nc_inq_var(file, shape.variable, NULL, NULL, &rank, dimensions, NULL), name);
    MUST(text_append(test_arena, &shape.names, "%s", ""));
    for (int k = 0; k < rank; k++) {
        char dimension[NC_MAX_NAME + 1];
        size_t length;
        files_must(nc_inq_dim(file, dimensions[k], dimension, &length), name);
        MUST(text_append(test_arena, &shape.names, "%s%s", k > 0 ? " " : "", dimension));
        shape.size *= length;
    }
    return shape;
}

double *files_read_variable(const char *path, const char *variable, int count)
{
    int file;
    files_must(nc_open(path, NC_NOWRITE, &file), path);
    const struct variable_shape shape = files_shape_of(file, variable);
    double *values = NEW(double, MAX(shape.size, (size_t)count));
    double fill = NC_FILL_DOUBLE;
    harness_case("%s", variable);
    ASSERT_NEAR(shape.size, count, 0);
    files_must(nc_get_var_double(file, shape.variable, values), variable);
    (void)nc_get_att_double(file, shape.variable, "_FillValue", &fill);
    for (size_t k = 0; k < shape.size; k++) {
        values[k] = values[k] == fill ? (double)NAN : values[k];
    }
    files_must(nc_close(file), variable);
    return values;
}

void files_write_runoff_map(const char *path, int count)
{
    static const char *const NAMES[] = {"col", "row", "S"};
    if (test_runtime->rank == 0) {
        int file;
        int links;
        files_must(nc_create(path, NC_NETCDF4, &file), path);
        files_must(nc_def_dim(file, "n_s", (size_t)count, &links), path);
        for (int k = 0; k < 3; k++) {
            int variable;
            double *values = NEW(double, count);
            for (int link = 0; link < count; link++) {
                values[link] = k == 0 ? link + 1 : 1;
            }
            files_must(nc_def_var(file, NAMES[k], k < 2 ? NC_INT : NC_DOUBLE, 1, &links, &variable),
                       path);
            files_must(nc_put_var_double(file, variable, values), path);
        }
        files_must(nc_close(file), path);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}
