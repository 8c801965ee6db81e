/* ekman check */
#include "command.h"

const struct command CHECK_COMMAND = {
    .name = "check",
    .purpose = "judge a weight file",
    .help = "usage: ekman check MAP.nc [options]\n"
            "\n"
            "Reports on weights in the ESMF, SCRIP or XIOS layout: row sums, conservation,\n"
            "unmapped cells, negative weights, and the errors on analytic fields.\n"
            "The exit status is 1 if the map is broken.\n"
            "\n" HELP_ON_RUNNING "\n"
            "Example: ekman check map.nc\n",
    .operands = {"input"},
    .reports = true,
};
