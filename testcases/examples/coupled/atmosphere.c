/* One temperature for each column of air. Sunlight warms it, it radiates to space, it trades heat
 * with the open sea, and diffusion stands in for the winds. Land and ice store no heat. */
#include "atmosphere.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cube.h"

static const double EARTH_RADIUS = 6.371e6; /* m */
static const double DAY = 86400;            /* s */
static const double YEAR = 360 * 86400;     /* s */
static const double HEAT_CAPACITY = 1e7;    /* J m-2 K-1 */
static const double DIFFUSIVITY = 2.6e6;    /* m2 s-1 */
static const double MEAN_SUNLIGHT = 340;    /* W m-2 */
static const double SHARE_INTO_SEA = 0.4;   /* of the sunlight that is absorbed over open water */
static const double SEA_CONTACT = 40;       /* W m-2 K-1 */
static const double RADIATION_AT_0 = 208;   /* W m-2, to space, at 0 degC */
static const double RADIATION_SLOPE = 2;    /* W m-2 K-1 */

/* With the clouds above them. */
static const double SEA_ALBEDO = 0.27;
static const double LAND_ALBEDO = 0.32;
static const double ICE_ALBEDO = 0.52;

struct atmosphere {
    ekman_world *world;
    ekman_context *context;
    MPI_Comm comm;
    FILE *ledger; /* on the first rank only */
    double time_step;
    int64_t last_step;

    /* This rank has `count` consecutive cells, and each array has a value for each. */
    int64_t first;
    int64_t count;
    struct cube_cell *cells;
    double *area;        /* m2 */
    double *temperature; /* degC */
    double *sea_fraction;
    double *ice_fraction; /* of the sea */
    double *sst;          /* degC */
    double *heat_flux;    /* W m-2 of sea, downward */

    ekman_exchange *halo_update;
    double (*around)[CUBE_SIDES]; /* the temperatures of each cell's neighbours */
};

_Noreturn static void give_up(const char *message, const char *detail)
{
    (void)fprintf(stderr, "atmosphere: %s%s\n", message, detail);
    ekman_abort(NULL, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check(const struct atmosphere *air, ekman_status status)
{
    if (status != EKMAN_OK) {
        give_up(air->context ? ekman_context_message(air->context)
                             : ekman_world_message(air->world),
                "");
    }
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        give_up("out of memory", "");
    }
    return memory;
}

static double setting(const struct atmosphere *air, const char *element, const char *id,
                      const char *name)
{
    int64_t count;
    const double *numbers;
    check(air, ekman_context_get_numbers(air->context, element, id, name, &count, &numbers));
    if (count != 1) {
        give_up("the XML gives no number for ", id ? id : name);
    }
    return numbers[0];
}

static void send(const struct atmosphere *air, const char *field, const double *values)
{
    check(air, ekman_send(air->context, field, EKMAN_DOUBLE, 1, &air->count, values));
}

static void receive(const struct atmosphere *air, const char *field, double *values)
{
    check(air, ekman_recv(air->context, field, EKMAN_DOUBLE, 1, &air->count, values));
}

/* The grid. */

/* All that Ekman needs to know of a grid: which cells this rank has, and their corners. */
static void describe(struct atmosphere *air, const ekman_distribution *own)
{
    double *lon = allocate(air->count * CUBE_SIDES, sizeof *lon);
    double *lat = allocate(air->count * CUBE_SIDES, sizeof *lat);
    for (int64_t k = 0; k < air->count * CUBE_SIDES; k++) {
        lon[k] = air->cells[k / CUBE_SIDES].corner_lon[k % CUBE_SIDES];
        lat[k] = air->cells[k / CUBE_SIDES].corner_lat[k % CUBE_SIDES];
    }

    ekman_grid *grid;
    check(air, ekman_grid_create_unstructured(own, CUBE_SIDES, NULL, NULL, lon, lat, &grid));
    check(air, ekman_context_set_domain(air->context, "cube", grid));
    check(air, ekman_grid_areas(grid, air->area));
    for (int64_t i = 0; i < air->count; i++) {
        air->area[i] *= EARTH_RADIUS * EARTH_RADIUS;
    }
    ekman_grid_destroy(&grid);
    free(lon);
    free(lat);
}

/* A copy plan brings each cell its neighbours' values, whichever ranks have them. */
static void plan_halo_update(struct atmosphere *air, const ekman_distribution *own)
{
    const int64_t count = air->count * CUBE_SIDES;
    int64_t *indices = allocate(count, sizeof *indices);
    uint8_t *flags = allocate(count, sizeof *flags);
    for (int64_t k = 0; k < count; k++) {
        indices[k] = air->cells[k / CUBE_SIDES].neighbours[k % CUBE_SIDES];
        flags[k] = EKMAN_CELL_COPY;
    }

    ekman_distribution *around;
    ekman_plan *plan;
    check(air, ekman_distribution_create(ekman_context_runtime(air->context),
                                         ekman_distribution_global_size(own), count, indices, flags,
                                         &around));
    check(air, ekman_plan_create_copy(own, around, &plan));
    check(air,
          ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &air->halo_update));
    free(indices);
    free(flags);
}

static void make_grid(struct atmosphere *air, int64_t side, int rank, int ranks)
{
    const int64_t size = 6 * side * side;
    air->first = size * rank / ranks;
    air->count = size * (rank + 1) / ranks - air->first;
    air->cells = allocate(air->count, sizeof *air->cells);
    air->area = allocate(air->count, sizeof *air->area);
    air->around = allocate(air->count, sizeof *air->around);
    for (int64_t i = 0; i < air->count; i++) {
        air->cells[i] = cube_cell(side, air->first + i);
    }

    ekman_distribution *own;
    check(air, ekman_distribution_create_block(ekman_context_runtime(air->context), size,
                                               air->first, air->count, NULL, &own));
    describe(air, own);
    plan_halo_update(air, own);
}

/* The physics. */

/* The day's mean in W m-2, from its first Legendre modes. `season` is 1 in June and -1 in December.
 */
static double sunlight(double sine_of_lat, double season)
{
    const double x = sine_of_lat;
    return MEAN_SUNLIGHT * fmax(1 + 0.8 * season * x - 0.24 * (3 * x * x - 1), 0);
}

static double season(const struct atmosphere *air)
{
    return -cos(2 * M_PI * (atmosphere_time(air) + 10 * DAY) / YEAR);
}

/* Ice shuts the sea off, so thick ice, which leaves few leads, grows slowly. */
static void find_heat_flux(struct atmosphere *air)
{
    const double now = season(air);
    for (int64_t i = 0; i < air->count; i++) {
        const double absorbed = (1 - SEA_ALBEDO) * sunlight(air->cells[i].sine_of_lat, now);
        air->heat_flux[i] =
            (1 - air->ice_fraction[i]) *
            (SHARE_INTO_SEA * absorbed + SEA_CONTACT * (air->temperature[i] - air->sst[i]));
    }
}

static double albedo(const struct atmosphere *air, int64_t i)
{
    const double snow = fmin(fmax((5 - air->temperature[i]) / 20, 0), 1);
    const double land = LAND_ALBEDO + snow * (ICE_ALBEDO - LAND_ALBEDO);
    const double sea = SEA_ALBEDO + air->ice_fraction[i] * (ICE_ALBEDO - SEA_ALBEDO);
    return land + air->sea_fraction[i] * (sea - land);
}

static void advance(struct atmosphere *air)
{
    const double now = season(air);
    for (int64_t i = 0; i < air->count; i++) {
        const double temperature = air->temperature[i];
        const double heating = (1 - albedo(air, i)) * sunlight(air->cells[i].sine_of_lat, now) -
                               (RADIATION_AT_0 + RADIATION_SLOPE * temperature) -
                               air->sea_fraction[i] * air->heat_flux[i];
        double inflow = 0;
        for (int k = 0; k < CUBE_SIDES; k++) {
            inflow += DIFFUSIVITY * air->cells[i].gates[k] * (air->around[i][k] - temperature);
        }
        air->temperature[i] += air->time_step * (heating / HEAT_CAPACITY + inflow / air->area[i]);
    }
}

static void check_stability(const struct atmosphere *air)
{
    for (int64_t i = 0; i < air->count; i++) {
        double rate = (SEA_CONTACT + RADIATION_SLOPE) / HEAT_CAPACITY;
        for (int k = 0; k < CUBE_SIDES; k++) {
            rate += DIFFUSIVITY * air->cells[i].gates[k] / air->area[i];
        }
        if (rate * air->time_step > 1) {
            give_up("the time step is too long for this grid", "");
        }
    }
}

/* The model's own files. */

/* A line for each step: its end in seconds, the joules lost to the sea in it, and those that
 * crossed the surface in either direction. */
static void keep_ledger(const struct atmosphere *air)
{
    double here[2] = {0, 0};
    for (int64_t i = 0; i < air->count; i++) {
        const double lost =
            air->time_step * air->area[i] * air->sea_fraction[i] * air->heat_flux[i];
        here[0] += lost;
        here[1] += fabs(lost);
    }
    double everywhere[2];
    MPI_Reduce(here, everywhere, 2, MPI_DOUBLE, MPI_SUM, 0, air->comm);
    if (air->ledger) {
        (void)fprintf(air->ledger, "%11.0f %24.16e %24.16e\n", atmosphere_time(air), everywhere[0],
                      everywhere[1]);
    }
}

/* Opens the state of the current step, at this rank's first cell. It is stored as one global array,
 * so any ranks can continue from it. */
static MPI_File open_state(const struct atmosphere *air, int mode)
{
    char path[64];
    (void)snprintf(path, sizeof path, "atmosphere_state_%" PRId64 ".bin",
                   ekman_context_current_step(air->context));
    MPI_File file;
    if (MPI_File_open(air->comm, path, mode, MPI_INFO_NULL, &file) != MPI_SUCCESS) {
        give_up("cannot open ", path);
    }
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_seek(file, air->first * (MPI_Offset)sizeof(double), MPI_SEEK_SET);
    return file;
}

static void save_state(const struct atmosphere *air)
{
    MPI_File file = open_state(air, MPI_MODE_WRONLY | MPI_MODE_CREATE);
    MPI_File_write(file, air->temperature, (int)air->count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void load_state(struct atmosphere *air)
{
    MPI_File file = open_state(air, MPI_MODE_RDONLY);
    MPI_Status status;
    int count;
    MPI_File_read(file, air->temperature, (int)air->count, MPI_DOUBLE, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    MPI_File_close(&file);
    if (count != air->count) {
        give_up("the file of its state is too short", "");
    }
}

/* The component. */

static void make_fields(struct atmosphere *air)
{
    air->temperature = allocate(air->count, sizeof(double));
    air->sea_fraction = allocate(air->count, sizeof(double));
    air->ice_fraction = allocate(air->count, sizeof(double));
    air->sst = allocate(air->count, sizeof(double));
    air->heat_flux = allocate(air->count, sizeof(double));
    for (int64_t i = 0; i < air->count; i++) {
        const double x = air->cells[i].sine_of_lat;
        air->temperature[i] = 25 - 8 * x - 33 * x * x; /* the first of January */
    }
}

struct atmosphere *atmosphere_start(ekman_world *world, MPI_Fint comm)
{
    struct atmosphere *air = allocate(1, sizeof *air);
    air->world = world;
    air->comm = MPI_Comm_f2c(comm);
    int rank;
    int ranks;
    MPI_Comm_rank(air->comm, &rank);
    MPI_Comm_size(air->comm, &ranks);
    check(air, ekman_context_create(world, "atmosphere", air->comm, &air->context));

    air->time_step = setting(air, "calendar", NULL, "timestep");
    air->last_step = llround(setting(air, "variable", "last_day", "value") * DAY / air->time_step);
    const bool continued = setting(air, "variable", "continued", "value") != 0;

    make_grid(air, llround(setting(air, "variable", "side", "value")), rank, ranks);
    check_stability(air);
    if (continued) {
        check(air, ekman_context_set_restart(air->context, "atmosphere_restart.nc"));
    }
    check(air, ekman_context_start(air->context));

    make_fields(air);
    if (continued) {
        load_state(air);
    }
    if (rank == 0 && !(air->ledger = fopen("atmosphere_heat.txt", "w"))) {
        give_up("cannot open ", "atmosphere_heat.txt");
    }
    return air;
}

static void meet_the_sea(struct atmosphere *air)
{
    receive(air, "sst", air->sst);
    receive(air, "ice_fraction", air->ice_fraction);
    find_heat_flux(air);
    send(air, "heat_flux", air->heat_flux);
}

void atmosphere_begin(struct atmosphere *air)
{
    receive(air, "sea_fraction", air->sea_fraction);
    meet_the_sea(air);
}

void atmosphere_step(struct atmosphere *air)
{
    check(air, ekman_context_step(air->context, ekman_context_current_step(air->context) + 1));
    meet_the_sea(air);

    check(air, ekman_exchange_run(air->halo_update, air->temperature, air->around));
    advance(air);

    send(air, "temperature", air->temperature);
    keep_ledger(air);
}

bool atmosphere_is_done(const struct atmosphere *air)
{
    return ekman_context_current_step(air->context) >= air->last_step;
}

double atmosphere_time(const struct atmosphere *air)
{
    return air->time_step * (double)ekman_context_current_step(air->context);
}

/* Ekman saves what is on its way to files and to the ocean, and the atmosphere its own state. */
void atmosphere_finish(struct atmosphere *air)
{
    save_state(air);
    check(air, ekman_context_save(air->context, "atmosphere_restart.nc"));
    check(air, ekman_context_finish(air->context));
    if (air->ledger && fclose(air->ledger) != 0) {
        give_up("cannot write ", "atmosphere_heat.txt");
    }

    free(air->cells);
    free(air->area);
    free(air->temperature);
    free(air->sea_fraction);
    free(air->ice_fraction);
    free(air->sst);
    free(air->heat_flux);
    free(air->around);
    free(air);
}
