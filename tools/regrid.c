/* ekman regrid */
#include "command.h"

const struct command REGRID_COMMAND = {
    .name = "regrid",
    .purpose = "put the fields of a NetCDF file on another grid",
    .operands = {"input"},
    .help =
        "usage: ekman regrid IN.nc -o OUT.nc --to GRID [options]\n"
        "\n"
        "Puts every field of IN.nc on another grid, and keeps the rest of the file.\n"
        "The result has the same bits alone, on threads and under mpirun.\n"
        "\n"
        "  -o, --output FILE   written as CF NetCDF-4; it appears only when complete\n"
        "  --to GRID           the target\n"
        "  --from GRID         the source, if IN.nc has none or a wrong one\n" HELP_ON_CRS
            HELP_ON_METHODS
        "  --method M,var=M    another method for single variables; without one, amounts,\n"
        "                      angles, classes and fractions are known by their metadata\n"
        "  --weights MAP.nc    saved weights, in place of a method\n"
        "  --vars a,b          only these fields\n"
        "  --normalize N       covered (default): the mean over the valid part of a cell;\n"
        "                      cell: divided by the whole cell; sum: amounts per cell\n"
        "  --min-coverage F    leave a cell missing unless this fraction of it is valid\n"
        "                      (default: any overlap; 0.5 of the weight when interpolating)\n"
        "  --write-coverage    add that fraction as VAR_coverage\n"
        "  --fill nearest      give each missing cell the nearest valid value\n"
        "  --no-limit          let conservative2 and bicubic overshoot\n"
        "  --vector u,v        regrid a pair as a vector, and rotate it to east and north;\n"
        "                      u,v:grid or u,v:earth says which way it points now\n"
        "  --deflate N         compression from 0 to 9 (default: as the input)\n" HELP_ON_RUNNING
        "\n" HELP_ON_GRIDS "\n"
        "Example: ekman regrid tos_Omon.nc -o tos_1deg.nc --to r360x180\n",
};
