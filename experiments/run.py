"""Runs one experiment of docs/results.md, or continues it, and records its figures.

python -m experiments.run example|assistant|bank|baseline [--data DIR] [--out DIR]
"""

import argparse
import json
import re
from importlib import resources
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from experiments import figures
from tool_simulation import evaluate, generate, train
from tool_simulation.cli.progress import progress_bar
from tool_simulation.core.formats import load_format
from tool_simulation.pipelines.run import Run
from tool_simulation.stages.evaluation.statistics import Tally, pass_rate

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
QUESTIONS = "BFCL_v4_multiple.json"


def example(_: Path, out: Path) -> dict[str, Any]:
    """The example API with every kind of task, scored on its test split."""
    api = resources.files("tool_simulation") / "example" / "api.json"
    tapes = generate(str(api), out / "tapes", n=4400)
    training = tune(tapes, out, batch=8)
    scored = score(tapes, out, agent=f"local/{out / 'model'}")

    def closing_with(closing: str) -> set[str]:
        tasks = (tape.task for tape in tapes.tapes("test"))
        return {task.id for task in tasks if any(turn.closing == closing for turn in task.turns)}

    return {
        "all": rate(scored),
        "asking": rate(scored, closing_with("ask")),
        "declining": rate(scored, closing_with("decline")),
        "by_kind": scored.summary["contenders"][0]["by_kind"],
        "training": training,
    }


def assistant(data: Path, out: Path, **wording: Any) -> dict[str, Any]:
    """Tapes from tools.json alone, scored on other people's questions."""
    settings = {"n": 5500, "mix": {"single": 1}, "max_tools": 3, "system": ""} | wording
    tapes = generate(data / "tools.json", out / "tapes", **settings)
    training = tune(tapes, out, batch=16, until_call=True)
    system = next(iter(tapes.tapes("train"))).task.context[0].text  # only the date
    scored = score(data / QUESTIONS, out, agent=f"local/{out / 'model'}", system=system)
    return by_half(scored, data) | {"training": training, "wording": tapes.summary["wording"]}


def bank(data: Path, out: Path) -> dict[str, Any]:
    """The same, with a phrase bank that the larger model writes."""
    phrases = out / "phrases.yaml"
    writer = {"name": f"local/{LARGE}", "max_tokens": 200, "temperature": 0.7}
    generate(
        data / "tools.json", out / "first", n=1, wording="bank", phrases=phrases, writer=writer
    )
    return assistant(data, out, phrases=phrases)


def baseline(data: Path, out: Path) -> dict[str, Any]:
    """The larger model, untrained, with the prompt that its makers give for calling functions."""
    from huggingface_hub import hf_hub_download

    card = Path(hf_hub_download(LARGE, "README.md")).read_text()
    prompt = card.partition('Template("""')[2].partition('""")')[0]
    template = re.sub(
        r"(?s)(?<=\{%- macro plain_tools\(tools\) -%\}\n).*?(?=\n\{%- endmacro)",
        lambda _: prompt.replace("{{ tools }}", "{{ tools | tojson }}"),
        load_format(LARGE).template.source,
        count=1,
    )
    out.mkdir(parents=True, exist_ok=True)
    (file := out / "card.jinja").write_text(template)
    return by_half(score(data / QUESTIONS, out, agent=f"local/{LARGE}", template=str(file)), data)


def tune(tapes: Run, out: Path, **recipe: Any) -> dict[str, Any]:
    recipe |= {"epochs": 1, "rate": 7e-4, "score": 0}
    done = train(tapes, base=SMALL, out=out / "model", progress=progress_bar, **recipe).done
    assert done
    return asdict(done)


def score(tasks: Any, out: Path, **settings: Any) -> Run:
    with progress_bar("Scoring") as show:
        return evaluate(
            tasks, out / "scores", max_tokens=128, concurrency=256, progress=show, **settings
        )


def by_half(scored: Run, data: Path) -> dict[str, Any]:
    """The failures of the even lines were read while the generator was mended; the odd, never."""
    lines = (data / QUESTIONS).read_text().splitlines()
    ids = [json.loads(line)["id"] for line in lines]
    return {
        "all": rate(scored),
        "odd": rate(scored, {*ids[::2]}),
        "even": rate(scored, {*ids[1::2]}),
    }


def rate(scored: Run, among: set[str] | None = None) -> dict[str, Any]:
    episodes = [one for one in scored.episodes() if among is None or one.task.id in among]
    tallies = [Tally(one.kept, 1) for one in episodes]
    share, *interval = pass_rate(tallies)
    passed = sum(tally.passed for tally in tallies)
    return {"passed": passed, "scored": len(tallies), "pass_rate": share, "interval": interval}


def main() -> None:
    experiments = {one.__name__: one for one in (example, assistant, bank, baseline)}
    parser = argparse.ArgumentParser(description="Runs one experiment of docs/results.md.")
    parser.add_argument("name", choices=experiments)
    parser.add_argument("--data", type=Path, default=Path("../shared/assistant"))
    parser.add_argument("--out", type=Path, default=Path("runs/experiments"))
    arguments = parser.parse_args()
    found = experiments[arguments.name](arguments.data, arguments.out.absolute() / arguments.name)
    figures.record(arguments.name, found)
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()
