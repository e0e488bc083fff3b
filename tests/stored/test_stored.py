"""What a release stored must open in every later one. The samples, by version, never change."""

import shutil
from pathlib import Path

import pytest

from tool_simulation import Run, evaluate, export, generate, view


@pytest.fixture(params=["1"])
def project(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / request.param, tmp_path / "project")


def test_a_run_exports_with_its_reviews(project):
    assert export(project / "run", project / "all.jsonl", split="all").rows == 11


def test_a_runs_tasks_still_hold_in_its_world(project):
    # Made-up records are not stored, so a change to how they are made needs a migration.
    summary = evaluate(project / "run", agent="gold", out=project / "again").summary
    assert (summary["scored"], summary["passed"]) == (6, 6)


def test_an_evaluation_opens(project):
    verdicts = [episode.score.verdict for episode in Run(project / "scores").episodes()]
    assert sorted(verdicts) == ["failed", "failed", "passed", "passed"]
    assert "Ada Moreno" in view(project / "scores", html=project / "report.html").read_text()


def test_settings_world_and_phrases_generate(project):
    run = generate(project, project / "new", n=200)
    assert any(tape.task.turns[0].say.startswith("Top up ") for tape in run.tapes())


def test_a_task_file_is_scored(project):
    assert (
        evaluate(project / "tasks.yaml", agent="gold", out=project / "new").summary["passed"] == 2
    )
