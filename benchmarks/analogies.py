"""Time `spacy-aug analogies` against a loopback service: python -m benchmarks.analogies

The command runs in this process after its imports, and the service in another one.
"""

import io
import json
import multiprocessing
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import typer

from benchmarks.llm_service import Call, Service, padded_copies
from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_records

SAMPLE = Path(__file__).parent.parent / "assets" / "sample.jsonl"


def serve(delay: float, address: "multiprocessing.Queue[str]") -> None:
    def answer(call: Call) -> str:
        time.sleep(delay)
        return padded_copies(call)

    service = Service()
    service.answer = answer
    address.put(service.url)
    service.serve_forever()


def write_corpus(path: Path, size: int) -> None:
    """The sample, over and over, with a number that makes each text distinct."""
    sample = read_records(SAMPLE)
    with path.open("w", encoding="utf8") as file:
        for i in range(size):
            line = sample[i % len(sample)].to_json()
            file.write(json.dumps(line | {"id": str(i), "text": f"{line['text']}第{i}報。"}) + "\n")


def run(folder: Path, size: int, options: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds of one run, which must accept everything."""
    data, out = folder / f"{size}.jsonl", folder / "out.jsonl"
    write_corpus(data, size)
    arguments = ["analogies", str(data), str(out), "--force", "--cache", f"{data}.sqlite"]
    wall, cpu = time.perf_counter(), time.process_time()
    with redirect_stdout(io.StringIO()) as summary, redirect_stderr(io.StringIO()):
        app([*arguments, *options, "--max-requests", str(size)], standalone_mode=False)
    times = time.perf_counter() - wall, time.process_time() - cpu
    if "Dropped: none" not in summary.getvalue():
        raise SystemExit(summary.getvalue())
    return times


def main(requests: int = 1000, concurrency: int = 16, delay: float = 0.2) -> None:
    address: multiprocessing.Queue[str] = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(delay, address), daemon=True).start()
    url = address.get()
    ideal = requests * delay / concurrency
    print(f"{requests} requests of {delay:g} s, {concurrency} at once: ideally {ideal:.1f} s\n")
    print(
        "| SDK | First run | Times the ideal | Its CPU time | Cached rerun |\n" + "|---" * 5 + "|"
    )
    for provider, base_url in ("gemini", url), ("openai", f"{url}/v1"):
        options = ["--provider", provider, "--base-url", base_url, "--model", "local"]
        options += ["--concurrency", str(concurrency)]
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), 1, options)  # Start-up: the imports.
            wall, cpu = run(Path(scratch), requests, options)
            cached, _ = run(Path(scratch), requests, options)
        print(f"| {provider} | {wall:.1f} s | {wall / ideal:.2f} | {cpu:.1f} s | {cached:.2f} s |")


if __name__ == "__main__":
    typer.run(main)
