/* ekman weights */
#include "command.h"

const struct command WEIGHTS_COMMAND = {
    .name = "weights",
    .purpose = "save the weights between two grids",
    .help = "usage: ekman weights --from GRID --to GRID -o MAP.nc [options]\n"
            "\n"
            "Saves weights for `ekman regrid --weights`, NCO, CDO, xESMF or a coupler.\n"
            "\n"
            "  -o, --output FILE   the weight file\n"
            "  --from GRID         the source\n"
            "  --to GRID           the target\n" HELP_ON_CRS HELP_ON_METHODS
            "  --layout L          esmf (default; for NCO and xESMF) or scrip (for CDO and "
            "OASIS)\n" HELP_ON_RUNNING "\n" HELP_ON_GRIDS "\n"
            "Example: ekman weights --from tos_Omon.nc --to r360x180 -o map.nc\n",
};
