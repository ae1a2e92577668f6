"""A real Slurm of one node, on loopback, that lives in a temporary folder."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.engine.support import free_port, wait_until

PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "squeue", "scancel", "sinfo")
_SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name, path=_SEARCH_PATH)]


def _configuration(folder):
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        "SlurmUser": user,
        "SlurmdUser": user,
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "SlurmdParameters": "config_overrides",  # the same node on any machine
        "ReturnToService": 2,
        "KillWait": 2,
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000",
        "PartitionName": f"test Nodes={host} Default=YES State=UP",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


@contextmanager
def _daemon(folder, environment, name, *arguments):
    command = [shutil.which(name, path=_SEARCH_PATH), *arguments]
    with (
        (folder / f"{name}.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.terminate()


class Slurm:
    def __init__(self, configuration):
        self.configuration = configuration
        self.environment = os.environ | {"SLURM_CONF": str(configuration)}

    def call(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def jobs(self):
        return self.call("squeue", "--noheader", "--format=%i").split()

    def wait_for_no_jobs(self):
        wait_until(lambda: not self.jobs(), pause=0.1)


@contextmanager
def one_node_slurm():
    with ExitStack() as stack:
        # Not pytest's folder: a socket's path must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        (folder / "slurm.conf").write_text(_configuration(folder))
        slurm = Slurm(folder / "slurm.conf")
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        munge = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        slurm.call(shutil.which("mungekey", path=_SEARCH_PATH), "-c", "-k", folder / "munge.key")
        stack.enter_context(_daemon(folder, slurm.environment, "munged", "-F", *munge))
        wait_until((folder / "munge.socket").exists)
        for name in ("slurmctld", "slurmd"):
            stack.enter_context(_daemon(folder, slurm.environment, name, "-D"))
        wait_until(lambda: "idle" in slurm.call("sinfo", "--noheader", "--format=%T").split())
        try:
            yield slurm
        finally:
            for job in slurm.jobs():
                slurm.call("scancel", job)
            slurm.wait_for_no_jobs()
