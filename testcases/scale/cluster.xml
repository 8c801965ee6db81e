<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- One host for each rank. Only counts are reported, so the network is the quickest to simulate:
     any message takes the same time, and no two compete. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-4095"
           speed="1Gf" bw="1EBps" lat="1us" sharing_policy="FATPIPE"/>
</platform>
