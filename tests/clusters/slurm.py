"""A real Slurm on one host of a cluster, which nothing else can reach."""

import contextlib
import os
import subprocess

from harness import running, wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={host}
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
MailProg=/bin/true
NodeName={host} CPUs=4
PartitionName=all Nodes={host} Default=YES
"""


@contextlib.contextmanager
def slurm(host, folder):
    """The variables that lead srun to it."""
    folder.mkdir()
    (folder / "slurm.conf").write_text(CONFIG.format(host=host.name, folder=folder))
    env = {"SLURM_CONF": str(folder / "slurm.conf")}
    there = host.enter(folder)

    def is_idle():
        state = subprocess.run([*there, "sinfo", "-ho", "%t"], env=os.environ | env, capture_output=True)
        return state.stdout == b"idle\n"

    with open(folder / "log", "w") as log:
        options = {"env": os.environ | env, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        with running(*there, "/usr/sbin/slurmctld", "-D", "-i", **options):
            wait_until(lambda: "Running as primary" in (folder / "log").read_text())
            with running(*there, "/usr/sbin/slurmd", "-D", **options):
                wait_until(is_idle)
                yield env
