/* Small jobs of models and servers, which write one kind of file and read it back with NetCDF. */
#ifndef SUPPORT_SERVER_JOB_H
#define SUPPORT_SERVER_JOB_H

#include "server/client/write_client.h"
#include "support/decomposition.h"
#include "support/files.h"

enum {
    JOB_MEMORY = 64000, /* the smallest memory limit, with slabs of 2 kB */
    JOB_FILL = -999,
};

/* The variables of a file, in their order. */
enum {
    JOB_LON,
    JOB_TIME,
    JOB_BOUNDS,
    JOB_COUNTER,
    JOB_FLOATS,  /* (time, level, y, x) */
    JOB_SHORTS,  /* (time, y, x), packed */
    JOB_DOUBLES, /* (time, level, y, x, inner) */
    JOB_ONCE,    /* (y, x), ints */
    JOB_SCALAR,  /* (time) */
    JOB_VARIABLES
};

struct job_spec {
    int servers; /* the last ranks */
    int models;  /* 0 for one; they take the other ranks in turn */
    int64_t memory;
    double time_limit;
};

struct server_job {
    struct cluster *cluster;
    ekman_runtime *runtime; /* the model's; null on a server */
    int model;
    char *messages; /* all that the listener has received */
};

struct file_spec {
    int width;
    int height;
    int levels;
    int deflate;
    struct local_cells cells;
    struct local_cells point;
    struct schema schema;
};

/* Steps through the numbers of servers worth trying: 0, 1 and many; and then gives -1. */
int server_job_next_servers(int servers);

static inline bool server_job_is_root(const struct server_job *job)
{
    return job->runtime != NULL && job->runtime->rank == 0;
}

/* Collective over all ranks. */
struct server_job *server_job_open(struct job_spec spec);

/* Collective over all ranks. A server serves and a model finishes; then the site is destroyed, and
 * its message is in `messages`. */
ekman_status server_job_close(struct server_job *job);

/* Collective over the model. */
struct file_spec *server_job_file_spec(const struct server_job *job, int width, int height,
                                       int deflate, struct decomposition_spec decomposition);
struct write_client *server_job_client(const struct server_job *job,
                                       const struct file_spec *file_spec, int series);

/* This rank's values of a variable at a step. */
struct array_view server_job_values(const struct file_spec *file_spec, int variable, int step);

/* Writes a step's times and all its variables as a record, but for `left_out`. */
ekman_status server_job_write(struct write_client *write_client, const struct file_spec *file_spec,
                              int file, int record, int step, int left_out);

/* Local. Checks that a file begins with these steps, and returns how many records it has. */
int server_job_check(const struct file_spec *file_spec, const char *path, int first_step,
                     int steps);

/* Like MUST, with the message of the model's runtime. */
#define JOB_MUST(job, call) server_job_must(job, call, #call, __FILE__, __LINE__)
void server_job_must(const struct server_job *job, ekman_status status, const char *call,
                     const char *file, int line);

#endif
