"""The load through Curator, run by benchmarks.load in Curator's own environment.

Curator plays no tools, so each row is one request of the same size, with the tools as text.
"""

import argparse
import json
import os
import sysconfig

from bespokelabs import curator
from mock_server import ANSWER, SYSTEM, TOOLS, user_prompt

PREAMBLE = SYSTEM + json.dumps(TOOLS, separators=(",", ":"))


class Asker(curator.LLM):
    def prompt(self, row):
        return [{"role": "system", "content": PREAMBLE}, {"role": "user", "content": row["query"]}]

    def parse(self, row, response):
        return {**row, "answer": response}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url")
    parser.add_argument("--conversations", type=int)
    parser.add_argument("--concurrency", type=int)
    parser.add_argument("--out")
    arguments = parser.parse_args()
    # Curator would download a tokenizer. Its dependency litellm ships the same file.
    tokenizers = f"{sysconfig.get_path('purelib')}/litellm/litellm_core_utils/tokenizers"
    os.environ["TIKTOKEN_CACHE_DIR"] = tokenizers
    limits = {
        "max_concurrent_requests": arguments.concurrency,
        "max_requests_per_minute": 10**8,
        "max_tokens_per_minute": 10**12,
    }
    server = {"base_url": arguments.base_url, "api_key": "mock"}
    asker = Asker("gpt-4o-mini", backend="openai", backend_params=server | limits)
    rows = [{"query": user_prompt(index)} for index in range(arguments.conversations)]
    answers = list(asker(rows, working_dir=arguments.out).dataset["answer"])
    if answers != [ANSWER] * len(rows):
        raise SystemExit("Curator did not get every answer.")


if __name__ == "__main__":
    main()
