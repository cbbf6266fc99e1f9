"""A real Slurm with accounting and make-believe GPUs, on this machine alone.

It runs in its own network, which has only loopback, and in its own tree of processes, which the
kernel ends when the tests do. Making those takes root.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "sacct", "munged", "mariadbd", "ip", "unshare")
PATIENCE_S = 120
# It lasts until its input closes, and its mounts are seen by its own processes alone.
FIRST_PROCESS = """
set -e
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # getaddrinfo wants an address besides 127.0.0.1
echo 127.0.0.1 localhost > hosts
mount --bind hosts /etc/hosts
mkdir db
mount -t tmpfs db db
echo ready
read
"""
DATABASE_CONF = """
AuthInfo=socket={folder}/munge.sock
DbdHost=localhost
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""
CONTROLLER_CONF = """
ClusterName={name}
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/{name}-state
SlurmctldPidFile={folder}/{name}.pid
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdParameters=config_overrides
MpiDefault=none
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PriorityType=priority/multifactor
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={folder}/munge.sock
"""
CLUSTER_CONF = """
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:1g.10gb,gres/shard,license/matlab
GresTypes=gpu,shard
Licenses=matlab:10
DefMemPerCPU=1000
NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=256000
NodeName=c[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17002]
NodeName=g1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17003 Gres=gpu:a100:4,shard:40
NodeName=m1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17004 Gres=gpu:1g.10gb:1
PartitionName=cpu Nodes=c[1-2] Default=YES TRESBillingWeights="CPU=1,Mem=0.25GB,license/matlab=3"
PartitionName=DEFAULT TRESBillingWeights="CPU=.5,Mem=.1G,GRES/gpu=16,GRES/gpu:a100=8,GRES/shard=1.5"
PartitionName=gpu Nodes=g1
PartitionName=mig Nodes=m1
"""
GRES_CONF = """
NodeName=g1 Name=gpu Type=a100 File={folder}/gpu[0-3]
NodeName=g1 Name=shard Count=40
NodeName=m1 Name=gpu Type=1g.10gb File={folder}/gpu4
"""
NODES = ("c1", "c2", "g1", "m1")


@contextmanager
def real_slurm():
    """A running `Slurm`. The test skips where there can be none, unless REQUIRE_SLURM is set."""
    give_up = pytest.fail if os.environ.get("REQUIRE_SLURM") else pytest.skip
    if not all(map(shutil.which, PROGRAMS)):
        give_up("needs the Slurm that .ci/run installs")
    apart = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        # Not pytest's folder, whose path can be too long for a socket.
        tempfile.TemporaryDirectory(prefix="slurm-") as folder,
        subprocess.Popen([*apart, "bash", "-c", FIRST_PROCESS], cwd=folder, **pipes) as first,
    ):
        if first.stdout.readline() != b"ready\n":
            give_up("needs root, to give Slurm a network of its own")
        slurm = Slurm(Path(folder), first.pid)
        slurm.start_cluster()
        yield slurm


class Slurm:
    def __init__(self, folder, pid):
        self.folder = folder
        self.conf = folder / "main.conf"
        spaces = {"net": "net", "uts": "uts", "pid": "pid_for_children", "mount": "mnt"}
        self._enter = ["nsenter", f"--wd=/proc/{pid}/cwd"]
        self._enter += [f"--{space}=/proc/{pid}/ns/{file}" for space, file in spaces.items()]

    def run(self, command, conf=None, check=True):
        """What a shell command prints."""
        environment = {"PATH": os.environ["PATH"], "SLURM_CONF": str(conf or self.conf)}
        done = subprocess.run(
            [*self._enter, "bash", "-c", command],
            env=environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == 0 or not check, f"{command}: {done.stderr}"
        return done.stdout

    def wait_for(self, condition, conf=None):
        """Wait until a shell command succeeds."""
        deadline = time.monotonic() + PATIENCE_S
        while not self.run(f"({condition}) >/dev/null && echo yes", conf, check=False):
            logs = (log.read_text()[-600:] for log in self.folder.glob("*.log"))
            assert time.monotonic() < deadline, "\n".join([condition, *logs])
            time.sleep(0.1)

    def start_cluster(self):
        folder = self.folder
        self._write("slurmdbd.conf", DATABASE_CONF.format(folder=folder))
        self._write("gres.conf", GRES_CONF.format(folder=folder))
        self._write("cgroup.conf", "CgroupPlugin=cgroup/v1")  # so that slurmd looks for no mount
        self._write("munge.key", os.urandom(64).hex())
        for number in range(5):
            (folder / f"gpu{number}").symlink_to("/dev/null")

        files = " ".join(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        self._start("munged", f"munged --foreground --force --socket={folder}/munge.sock {files}")
        database = f"--no-defaults --user=root --datadir={folder}/db --innodb-log-file-size=8M"
        self.run(f"mariadb-install-db {database} --skip-test-db")
        access = f"--socket={folder}/db.sock --bind-address=127.0.0.1 --skip-grant-tables"
        self._start("mariadbd", f"mariadbd {database} {access}")
        self.wait_for("grep 'ready for connections' mariadbd.log")
        self._start("slurmdbd", "slurmdbd -D")
        self.wait_for("grep 'slurmdbd version .* started' slurmdbd.log")
        self._start_controller("main", 16817, CLUSTER_CONF)
        for node in NODES:
            self._start(node, f"slurmd -D -N {node}")
        self.wait_for(f"[ $(sinfo --noheader --Node --states=idle -r | wc -l) = {len(NODES)} ]")

    def partitions_under(self, lines):
        """What a second slurmctld with these lines says of its partitions, or None if it stops."""
        self.run("rm -rf trial-state trial.*")
        # Slurm waits ten seconds for each node whose name it cannot look up.
        texts = [lines, *(path.read_text() for path in self.folder.rglob("*.conf"))]
        hosts = ",".join(re.findall(r"(?i)^nodename=(\S+)", "\n".join(texts), re.MULTILINE))
        self.run(f"scontrol show hostnames '{hosts}' | sed 's/^/127.0.0.1 /' >> hosts")
        conf = self._start_controller("trial", 16827, lines)
        shown = None
        if not (self.folder / "trial.stopped").exists():
            shown = self.run("scontrol --all --oneliner show partition", conf)
            self.run("kill $(cat trial.pid)")
            self.wait_for("[ -e trial.stopped ]")
        return shown

    def _start_controller(self, name, port, lines):
        own = CONTROLLER_CONF.format(folder=self.folder, name=name, port=port)
        conf = self._write(f"{name}.conf", own + lines)
        self._start(name, f"(slurmctld -D; touch {name}.stopped)", conf)
        self.wait_for(f"[ -e {name}.stopped ] || grep 'Running as primary' {name}.log")
        return conf

    def _start(self, name, command, conf=None):
        self.run(f"{command} >{name}.log 2>&1 </dev/null &", conf)

    def _write(self, name, text):
        path = self.folder / name
        path.write_text(f"{text}\n", encoding="utf-8")
        path.chmod(0o600)
        return path
