"""A run through a failing service, killed again and again, equals an undisturbed one."""

import json
import random
import subprocess
import sys
import threading
import zlib
from collections import Counter

from tests.providers.servers import CUT, HANG, chat, error

QUERIES, CONCURRENCY, KILLS = 60, 8, 4
FAULTS = {
    "429": error(429, "Slow down.", {"retry-after-ms": "10"}),
    "500": error(500, "Oops.", {"retry-after-ms": "10"}),
    "hang": HANG,
    "cut": CUT,
    "empty": chat(""),
}
TOOLS = [{"name": "weigh_bin", "parameters": {"properties": {"bin": {"type": "integer"}}}}]


class Service:
    """Its answer depends on the conversation alone. A seeded share of attempts fail."""

    def __init__(self, fault_share):
        self.fault_share = fault_share
        self.attempts, self.faults = Counter(), Counter()
        self.answered, self.alarm_at, self.alarm = 0, None, threading.Event()

    def __call__(self, seen):
        messages = seen.body["messages"]
        key = zlib.crc32(json.dumps(messages).encode())
        self.attempts[key] += 1
        rng = random.Random(f"{key} {self.attempts[key]}")
        if rng.random() < self.fault_share:
            self.faults[fault := rng.choice(list(FAULTS))] += 1
            return FAULTS[fault]
        self.answered += 1
        if self.answered == self.alarm_at:
            self.alarm.set()
        if messages[-1]["role"] == "tool":
            return chat(f"It weighs {json.loads(messages[-1]['content'])['kg']} kg.")
        return chat(calls=[("weigh_bin", {"bin": int(messages[-1]["content"].split()[-1])})])


def start(project, out, url):
    (project / "toolsim.yaml").write_text(
        "source: tools.json\nqueries: queries.txt\nbackend: scales.py:answer\n"
        f"agent: {{name: openai/any, base_url: '{url}', timeout: 1}}\nconcurrency: {CONCURRENCY}\n"
    )
    command = [sys.executable, "-m", "tool_simulation", "generate", project, "--out", out]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def episodes(run):
    stored = [json.loads(line) for line in (run / "episodes.jsonl").read_text().splitlines()]
    for episode in stored:
        for message in episode["messages"]:
            message.get("usage", {}).pop("seconds", None)
    return sorted(stored, key=lambda episode: episode["index"])


def test_faults_and_kills_change_nothing_and_little_is_paid_twice(serve, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    (tmp_path / "queries.txt").write_text("\n".join(f"Weigh bin {n}" for n in range(QUERIES)))
    (tmp_path / "scales.py").write_text("answer = lambda name, given: {'kg': 3 * given['bin']}")
    assert start(tmp_path, tmp_path / "calm", serve(Service(0)).url).wait() == 0

    service = Service(0.25)
    url, rough = serve(service).url, tmp_path / "rough"
    rng = random.Random(8)
    for _ in range(KILLS):
        service.alarm.clear()
        service.alarm_at = service.answered + rng.randint(1, 20)
        with start(tmp_path, rough, url) as process:
            reached = service.alarm.wait(timeout=60)
            process.kill()
        assert reached
        assert process.returncode == -9
    assert start(tmp_path, rough, url).wait() == 0

    assert episodes(rough) == episodes(tmp_path / "calm")
    assert [episode["kept"] for episode in episodes(rough)] == [True] * QUERIES
    assert service.faults.keys() == FAULTS.keys()
    assert service.answered <= 2 * QUERIES + KILLS * CONCURRENCY
