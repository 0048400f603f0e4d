#!/bin/sh
# Trains a small grid through a one-node Slurm that this script starts on loopback, and compares it with a local run.
set -eu
command -v slurmctld > /dev/null || { echo "This needs slurmctld, slurmd and slurm-client." >&2; exit 2; }
dir=$(mktemp -d)
trap 'kill $(cat "$dir"/*.pid); sleep 1; rm -rf "$dir"' EXIT
export SLURM_CONF="$dir/slurm.conf"
mkdir "$dir/state" "$dir/spool"
cat > "$SLURM_CONF" << END
ClusterName=abacist
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
END
slurmctld
slurmd -N localhost

cd "$dir"
grid="life-4 --set train.steps=40 thinking.bottleneck=4,16 train.rate=0.03,1e30"
abacist train $grid -o cluster --slurm --slurm-option partition=main --slurm-option time=5
abacist train $grid -o local
grep -q "ArrayJobId\|JobId=1_" slurmctld.log
test "$(grep -c ',done,' cluster/results.csv)" = 2
test "$(grep -c 'not finite' cluster/results.csv)" = 2
for model in cluster/runs/*/model/model.safetensors; do cmp "$model" "local/${model#cluster/}"; done
if abacist train $grid -o nowhere --slurm --slurm-option partition=nowhere; then exit 1; fi
echo "Slurm gave the same weights as local processes, and reported the failed runs."
