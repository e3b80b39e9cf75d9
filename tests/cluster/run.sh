#!/usr/bin/env bash
# Starts a one-node SLURM in a network namespace of its own, and runs checks.py on it.
# Needs root, the dev environment with the `slurm` extra on PATH, and Debian's slurmctld, slurmd,
# slurm-client, munge, iproute2 and bubblewrap. Arguments go to pytest.
set -euo pipefail
[[ ${CLUSTER:-} ]] || CLUSTER=$(mktemp -d) exec unshare --net "$0" "$@"

daemons=()
trap 'set +e; scancel --me; kill "${daemons[@]}"; wait; rm -r "$CLUSTER"' EXIT
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With only 127.0.0.1, SLURM's name look-ups find no IPv4.
mkdir "$CLUSTER"/{bin,state,spool}
export SLURM_CONF=$CLUSTER/slurm.conf
cat > "$SLURM_CONF" <<EOF
ClusterName=toy
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$CLUSTER/munge.socket,cred_expire=10
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=3600
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=toy Nodes=ALL Default=YES State=UP
EOF

# The plugin drops SLURM_CONF before it calls srun. sbatch keeps a copy of each job's script.
wrap() {
  printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$2" "$(command -v "$1")" > "$CLUSTER/bin/$1"
  chmod +x "$CLUSTER/bin/$1"
}
wrap srun "export SLURM_CONF=$SLURM_CONF"
wrap sbatch 'printf "%s\n" "$*" >> submitted.txt'
PATH=$CLUSTER/bin:$PATH

start() {
  "$@" &> "$CLUSTER/$1.log" &
  daemons+=($!)
}
mungekey --create --keyfile "$CLUSTER/munge.key"
chmod 711 "$CLUSTER"
start munged --foreground --key-file "$CLUSTER/munge.key" --socket "$CLUSTER/munge.socket" \
  --pid-file "$CLUSTER/munge.pid" --seed-file "$CLUSTER/munge.seed"
start slurmctld -D
start slurmd -D
timeout 60 sh -c 'until sinfo --noheader | grep -q idle; do sleep 1; done' ||
  { tail "$CLUSTER"/*.log; exit 1; }

pytest "$(dirname "$0")/checks.py" "$@"
