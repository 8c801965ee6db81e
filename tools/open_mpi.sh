# shellcheck shell=bash
# Open MPI's settings for the tests and the demo, which run on one machine. They source this file.

# It must start as root, without ssh, and on shared memory alone.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_plm=isolated OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none

# There may be more ranks than cores, so a rank that waits must yield its core.
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive

# A job starts sooner without a search for network and graphics cards, and a failed job ends sooner
# without a pause between SIGTERM and SIGKILL.
export HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio HWLOC_PLUGINS_PATH='' PMIX_MCA_gds=hash
export OMPI_MCA_odls_base_sigkill_timeout=0
