#!/usr/bin/env bash
# Runs a part of the scale program under SimGrid, on each of some numbers of ranks.
#
# Usage: simulate.sh BUILD/testcases/scale/scale.so PART RANKS...
# PART is channel, or conservative, bilinear or fill followed by -blocks or -scattered.
# RANKS is 64, 256, 1024 or 4096.
set -euo pipefail

program=$(realpath "$1")
part=$2
platform=$(dirname "${BASH_SOURCE[0]}")/cluster.xml

# Ekman has no global state, so the ranks can share one copy of the program.
options=(-no-privatize -quiet -platform "$platform" --log=root.thresh:error
    --cfg=contexts/stack-size:256 --cfg=contexts/guard-size:1
    --cfg=smpi/simulate-computation:no --cfg=smpi/send-is-detached-thresh:0
    --cfg=smpi/iprobe:0 --cfg=smpi/test:0 --cfg=smpi/wtime:0
    --cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:0
    --cfg=smpi/allreduce:redbcast --cfg=smpi/reduce:binomial --cfg=smpi/bcast:binomial_tree
    --cfg=smpi/allgather:rdb --cfg=smpi/allgatherv:mpich_rdb)

# Much of SimGrid's time goes into small blocks of memory.
export GLIBC_TUNABLES=glibc.malloc.tcache_count=60000:glibc.malloc.hugetlb=1

# smpirun succeeds after a deadlock too, so the program's last line decides.
show_and_judge() {
    local line last=
    while IFS= read -r line; do
        echo "$line"
        last=$line
    done
    [[ $last == passed ]]
}

for ranks in "${@:3}"; do
    OMP_NUM_THREADS=1 smpirun -np "$ranks" "${options[@]}" "$program" "$part" | show_and_judge
done
