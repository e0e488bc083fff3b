"""Runs a job into a run folder, in this process or on a cluster."""

from pathlib import Path

from tool_simulation.core.utils.bridge import wait
from tool_simulation.pipelines.engine.ledger import Ledger, OnProgress
from tool_simulation.pipelines.engine.manifest import describe, take_over_world
from tool_simulation.pipelines.engine.shard import play_shard
from tool_simulation.pipelines.engine.writer import open_for_writing
from tool_simulation.pipelines.jobs.job import Job
from tool_simulation.pipelines.project import Project
from tool_simulation.pipelines.run import MANIFEST, Run


def execute(
    job_class: type[Job], project: Project, out: str | Path, progress: OnProgress | None = None
) -> Run:
    """Makes the attempts that the run in `out` does not have yet."""
    if Path(out, MANIFEST).exists():
        take_over_world(project, Run(out))
    job = job_class(project)
    project.backends  # noqa: B018  A faulty backend is refused before anything is written.
    with open_for_writing(Path(out), *describe(job), project.starts) as writer:
        try:
            wait(job.prepare())
            ledger = Ledger(job, writer, progress)
            try:
                _drive(job, ledger)
            finally:
                ledger.close()
        finally:
            wait(project.close())
    return Run(out)


def _drive(job: Job, ledger: Ledger) -> None:
    settings = job.project.settings
    if settings.engine == "dask":
        from tool_simulation.pipelines.engine.cluster import drive_cluster

        drive_cluster(job, ledger)
    else:
        wait(play_shard(job, ledger.take, ledger.record, settings.concurrency))
