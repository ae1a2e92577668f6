"""What each batch system is sent. Its commands are scripts that record their calls."""

import os
import time

import dask.config
import pytest

from rfr_sweep.engine.executors.batch_jobs import batch_jobs
from rfr_sweep.engine.executors.job_memory import fitted_to_memory
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.spec.cluster_table import read_queue_options
from tests.engine.support import command, wait_until

TABLE = {"cores": 1, "memory": "2GB", "interface": "lo"}
RECORD = 'echo "$(basename "$0") $* $SQUEUE_PARTITION$SCANCEL_STATE" >> "$(dirname "$0")/calls"'
KEEP = 'for last; do :; done; cat $last > "$(dirname "$0")/script"'
PROGRAMS = {
    "sbatch": f"{KEEP}; echo Submitted batch job 41 on cluster far",
    "squeue": '[ "$1" = --clusters=far ] && echo "CLUSTER: far" && echo 41 PENDING Priority; :',
    "qsub": f"{KEEP}; echo Your job 41",
    "bsub": f"{KEEP}; echo 'Job <41> is submitted'",
    "condor_submit": f"{KEEP}; echo 1 job submitted to cluster 41.",
    "oarsub": 'echo "$@" > "$(dirname "$0")/script"; echo OAR_JOB_ID=41',
    **dict.fromkeys(["oardel", "scancel", "qdel", "bkill", "condor_rm"], ""),
}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    for name, text in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{RECORD}\n{text}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


def submit(**keys):
    return batch_jobs(read_queue_options(TABLE | keys, []), Reporter(quiet=True))


def script(programs, **keys):
    with submit(**keys):
        return (programs / "script").read_text().splitlines()


def test_a_job_is_followed_and_cancelled_on_its_own_cluster(programs, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    monkeypatch.setenv("SCANCEL_STATE", "RUNNING")
    with submit(job_extra_directives=["--clusters=far"]) as jobs:
        wait_until(lambda: jobs.replenish() or time.sleep(0.05) or "PENDING Priority" in str(jobs))
    calls = (programs / "calls").read_text().splitlines()
    assert [call.split()[0] for call in calls] == ["sbatch", "squeue", "scancel"]
    assert ("other" in calls[1], calls[2].split()[1:]) == (False, ["--clusters=far", "41"])


def test_the_directives_of_the_spec_and_the_configuration_both_hold(programs):
    with dask.config.set({"jobqueue.slurm.job-extra-directives": ["--comment=mine"]}):
        lines = script(programs, job_extra_directives=["--qos=low"])
    assert {"#SBATCH --comment=mine", "#SBATCH --qos=low"} <= set(lines)


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        (
            {"system": "sge", "cores": 2, "job_extra_directives": "-pe smp 2"},
            {"#$ -pe smp 2", "#$ -l mem_free=954M"},
        ),
        ({"system": "sge", "job_extra_directives": "-l gpu_mem=8G"}, {"#$ -l mem_free=1908M"}),
        ({"system": "pbs", "cores": 2}, {"#PBS -l select=1:ncpus=2:mem=1908MB"}),
        *(
            ({"system": "pbs", "cores": 2, "resource_spec": request}, {f"#PBS -l {request}"})
            for request in ("select=1:ncpus=2:mem=2gb:ngpus=1", "nodes=1:ppn=2,pmem=1gb")
        ),
        ({"system": "sge", "walltime": "1-02:00:00"}, {"#$ -l h_rt=26:00:00"}),
        ({"system": "lsf", "walltime": "01:30:01"}, {"#BSUB -W 01:31"}),
        ({"system": "lsf", "walltime": "2:15"}, {"#BSUB -W 2:15"}),
        (
            {
                "system": "htcondor",
                "walltime": "01:00:00",
                "job_extra_directives": {"request_gpus": 1},
            },
            {
                "request_gpus = 1",
                "periodic_remove = (JobStatus == 2 && time() - EnteredCurrentStatus > 3600)",
            },
        ),
    ],
)
def test_requests_are_in_the_systems_terms(programs, keys, lines):
    assert lines <= set(script(programs, **keys))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"system": "sge", "cores": 4}, "cluster.cores = 4 needs a parallel environment"),
        ({"system": "sge", "cores": 4, "job_extra_directives": "-pe smp 2"}, "cluster.cores"),
        ({"system": "sge", "walltime": "30:00"}, "cluster.walltime"),
        *(
            ({"system": "pbs", "cores": 2, "resource_spec": request}, "cluster.resource_spec")
            for request in (
                *("place=excl", "select=1:ncpus=2", "select=1:ncpus=2:gpu_mem=8gb"),
                *("select=1:ncpus=2:mem=1gb", "select=1:mem=2gb", "select=2:ncpus=2:mem=2gb"),
            )
        ),
        ({"system": "moab", "job_extra_directives": "-l select=1:ngpus=1"}, "cluster.job_extra"),
        ({"system": "pbs", "job_extra_directives": "-l nodes=1:ppn=3"}, "cluster.job_extra"),
        ({"system": "oar", "job_extra_directives": "-l gpu=1"}, "cluster.job_extra.*alternative"),
        ({"system": "oar", "cores": 2, "resource_spec": "/nodes=1/gpu=1"}, "cluster.resource_spec"),
        ({"system": "oar", "cores": 2, "resource_spec": "/core=2"}, "on one node"),
        ({"system": "lsf", "account": "mine"}, "cluster.account means nothing to lsf"),
        ({"system": "htcondor", "job_extra_directives": "--qos=low"}, "is not for htcondor"),
        ({"system": "htcondor", "job_extra_directives": {"executable": "a"}}, "not a plain"),
    ],
)
def test_what_a_system_cannot_serve_is_refused_by_name(programs, keys, message):
    with pytest.raises(InputError, match=message):
        script(programs, **keys)
    assert not (programs / "calls").exists()


@pytest.mark.filterwarnings("ignore:OAR Job memory")
def test_oar_gets_all_its_resources_in_one_request(programs):
    keys = {"cores": 2, "resource_spec": "/host=1/gpu=1/core=2", "walltime": "01:00:00"}
    words = script(programs, system="oar", **keys)[0].split()
    assert words.count("-l") == 1
    assert words[words.index("-l") + 1] == "/host=1/gpu=1/core=2,walltime=01:00:00"


def test_the_errors_of_bsub_are_shown(programs):
    (programs / "bsub").write_text("#!/bin/sh\necho 'No such queue' >&2; exit 255")
    with pytest.raises(RunError, match="bsub failed: No such queue"):
        script(programs, system="lsf")


def test_too_little_memory_is_refused_before_any_job_is_sent(programs, store):
    (spec := programs / "spec.toml").write_text(
        'psi1 = 8\npsi2 = 3\nlam = 0\nsnr = 1\n[cluster]\ncores = 1\nmemory = "200MB"'
    )
    result = command("run", spec, "-o", store)
    assert (result.exit_code, "cluster.memory = '200MB' is too" in result.stderr) == (2, True)
    assert "Warning: cluster.memory" in command("run", spec, "--dry-run").stdout
    assert not (programs / "calls").exists()


@pytest.mark.parametrize(("memory", "processes"), [("2GB", 4), ("1.5GB", 2), ("1GB", 1)])
def test_a_job_has_no_more_processes_than_fit(memory, processes):
    options = read_queue_options({"cores": 4, "memory": memory}, [])
    assert fitted_to_memory(options, 140_000_000, 100).job_options["processes"] == processes


def test_processes_that_would_leave_cores_idle_are_refused():
    options = read_queue_options({"cores": 8, "processes": 5, "memory": "8GB"}, [])
    with pytest.raises(InputError, match=r"cluster\.processes = 5 does not divide"):
        fitted_to_memory(options, 1, 100)
