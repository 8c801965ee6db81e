/* A model that does what its arguments say, usage errors included. Each is NAME=VALUE:
 *   name, xml           of the model, and its configuration
 *   contexts            one letter for each; with apart=1 the ranks are distributed among them
 *   nx, ny              of the domain "globe", on which the field "f" has LEVELS levels
 *   first, last         steps
 *   save                the step after which a restart is written
 *   servers             so many of the job's last ranks serve
 *   memory, file_limit  bytes
 *   careless=1          ignores all failures
 *   do, at, rank        what a rank, or each, does after the sends of a step; see misbehave */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <ekman/ekman.h>

enum {
    LEVELS = 4,
    MOST_CONTEXTS = 4,
};

struct part {
    ekman_context *context;
    int letter;
    int64_t first;
    int64_t count;
};

static char **arguments;
static ekman_world *world;
static int rank;
static int exit_status;

static const char *text(const char *name, const char *otherwise)
{
    for (char **word = arguments + 1; *word != NULL; word++) {
        if (strncmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=') {
            return *word + strlen(name) + 1;
        }
    }
    return otherwise;
}

static int number(const char *name, const char *otherwise)
{
    return (int)strtol(text(name, otherwise), NULL, 10);
}

static bool does(const char *deed, int step)
{
    const int who = number("rank", "-1");
    return strcmp(text("do", ""), deed) == 0 && number("at", "0") == step &&
           (who < 0 || who == rank);
}

static bool succeeded(ekman_status status, const ekman_context *context)
{
    if (status == EKMAN_OK || number("careless", "0")) {
        return true;
    }
    (void)fprintf(stderr, "%s %d: %s\n", text("name", "ocean"), rank,
                  context != NULL ? ekman_context_message(context) : ekman_world_message(world));
    if (status == EKMAN_ERROR_TIMEOUT) {
        ekman_abort(world, 3);
    }
    exit_status = EXIT_FAILURE;
    return false;
}

static bool describe_globe(struct part *part, MPI_Comm comm)
{
    const int nx = number("nx", "24");
    const int ny = number("ny", "12");
    double *axes = calloc((size_t)nx + (size_t)ny, sizeof *axes);
    for (int i = 0; i < nx + ny; i++) {
        axes[i] = i < nx ? 360.0 * i / nx : 180 * (i - nx + 0.5) / ny - 90;
    }
    int place;
    int size;
    MPI_Comm_rank(comm, &place);
    MPI_Comm_size(comm, &size);
    const int64_t cells = (int64_t)nx * ny;
    part->first = cells * place / size;
    part->count = cells * (place + 1) / size - part->first;

    ekman_distribution *block = NULL;
    ekman_grid *grid = NULL;
    ekman_context *context = part->context;
    const bool described =
        succeeded(ekman_distribution_create_block(ekman_context_runtime(context), cells,
                                                  part->first, part->count, NULL, &block),
                  context) &&
        succeeded(ekman_grid_create_rectilinear(block, nx, ny, axes, axes + nx, NULL, NULL, &grid),
                  context) &&
        succeeded(ekman_context_set_domain(context, "globe", grid), context);
    free(axes);
    return described;
}

static bool start(struct part *part, MPI_Comm comm)
{
    const char id[] = {(char)part->letter, '\0'};
    if (!succeeded(ekman_context_create(world, id, comm, &part->context), NULL) ||
        !describe_globe(part, comm)) {
        return false;
    }
    if (does("set", 0)) {
        (void)ekman_context_set_attribute(part->context, text("element", "file"), text("id", id),
                                          text("attribute", ""), text("value", ""));
    }
    return succeeded(ekman_context_start(part->context), part->context);
}

static bool take_step(const struct part *part, int step)
{
    const int claimed = does("skip", step - 1) ? step + 1 : step;
    if (!succeeded(ekman_context_step(part->context, claimed), part->context)) {
        return false;
    }
    double *values = calloc((size_t)part->count * LEVELS + 1, sizeof *values);
    for (int64_t i = 0; i < part->count * LEVELS; i++) {
        const int64_t mixed = 7919 * (part->first + i % part->count) + 104729 * (i / part->count) +
                              1299709 * (int64_t)step + part->letter;
        values[i] = (double)(mixed % 1000003) / 7;
    }
    const ekman_status status =
        ekman_send(part->context, "f", EKMAN_DOUBLE, 2, (int64_t[]){part->count, LEVELS}, values);
    free(values);
    return succeeded(status, part->context);
}

/* Shows a test how far the model has come. */
static void make_file(const char *path)
{
    FILE *file = fopen(path, "w");
    if (file == NULL || fclose(file) != 0) {
        abort();
    }
}

/* Stays out of MPI until there is a file "go". */
static void wait_for_go_file(void)
{
    make_file("waiting");
    while (access("go", F_OK) != 0) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
}

static void misbehave(int step)
{
    if (does("wait", step)) {
        wait_for_go_file();
    }
    if (does("destroy", step)) {
        ekman_world_destroy(&world);
    }
    if (does("finalize", step) || does("destroy", step)) {
        MPI_Finalize();
        _Exit(EXIT_SUCCESS);
    }
}

static void run(MPI_Comm model)
{
    const char *receivers = text("contexts", "a");
    const int mine = number("apart", "0") ? rank % (int)strlen(receivers) : 0;
    const int count = number("apart", "0") ? 1 : (int)strlen(receivers);
    MPI_Comm comm;
    MPI_Comm_split(model, mine, rank, &comm);

    struct part parts[MOST_CONTEXTS] = {0};
    bool well = true;
    for (int c = 0; c < count && well; c++) {
        parts[c].letter = (unsigned char)receivers[mine + c];
        well = start(&parts[c], comm);
    }
    for (int step = number("first", "1"); step <= number("last", "3") && well; step++) {
        for (int c = 0; c < count && well; c++) {
            well = take_step(&parts[c], step);
        }
        if (well && step == number("save", "0")) {
            well = succeeded(ekman_context_save(parts->context, "restart.nc"), parts->context);
        }
        misbehave(step);
    }
    make_file("finishing");
    for (int c = 0; c < count && parts[c].context != NULL; c++) {
        const ekman_status status = ekman_context_finish(parts[c].context);
        (void)succeeded(well || status != EKMAN_ERROR_ARGUMENT ? status : EKMAN_OK,
                        parts[c].context);
    }
    (void)succeeded(ekman_world_finish(world), NULL);
    MPI_Comm_free(&comm);
}

static void limit_files(void)
{
    const rlim_t bytes = (rlim_t)number("file_limit", "0");
    if (bytes > 0 && (signal(SIGXFSZ, SIG_IGN) == SIG_ERR ||
                      setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) != 0)) {
        abort();
    }
}

int main(int count, char **words)
{
    int provided;
    int size;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    arguments = words;
    misbehave(-1);

    MPI_Comm model;
    const bool serves = rank >= size - number("servers", "0");
    const int memory = number("memory", "0");
    if (succeeded(ekman_world_create(MPI_COMM_WORLD, serves ? NULL : text("name", "ocean"),
                                     text("xml", "iodef.xml"), &world, &model),
                  NULL) &&
        succeeded(memory > 0 ? ekman_world_set_memory(world, memory) : EKMAN_OK, NULL)) {
        limit_files();
        if (serves) {
            (void)succeeded(ekman_world_serve(world), NULL);
        } else {
            MPI_Comm_rank(model, &rank);
            run(model);
        }
    }
    ekman_world_destroy(&world);
    MPI_Finalize();
    return exit_status;
}
