"""Time and peak memory of `filter` on extreme mail: `python -m benchmarks.limits`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.mail import extremes
from tests.support import COMMAND, CORPUS

MB = 1_000_000
MAX_SECONDS = 2
# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


def messages():
    for name, make in extremes.LARGE.items():
        yield f"Large: {name}", make(60 * MB)
    yield "3,000 nested parts", extremes.nested(3000)
    for name, make in extremes.UNCLOSED.items():
        part = extremes.HTML + make(MB)
        yield f"Unclosed: `{name}`", extremes.HEAD + part
        yield f"Unclosed: `{name}`, in ten parts", extremes.multipart(*[part] * 10)


def measure(message, model):
    command = [sys.executable, "-c", MEASURE, COMMAND, "filter", "--db", model]
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
        source.write(message)
        source.seek(0)
        done = subprocess.run(
            command, stdin=source, stdout=sink, stderr=subprocess.PIPE, check=True
        )
        sink.seek(0)
        is_judged = b"reason=" not in sink.readline()
    seconds, peak = map(float, done.stderr.split())
    return seconds, peak, is_judged


def main():
    print("| Message | Size, MB | Seconds | Peak memory, MB | Allowed, MB | Within limits |")
    print("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.db")
        subprocess.run([COMMAND, "train", "--db", model, CORPUS], capture_output=True, check=True)
        for name, message in messages():
            seconds, peak, is_judged = measure(message, model)
            allowed = 3 * len(message) + 100 * MB
            within = "yes" if is_judged and seconds < MAX_SECONDS and peak <= allowed else "**no**"
            figures = f"{len(message) / MB:.1f} | {seconds:.2f} | {peak / MB:.0f}"
            print(f"| {name} | {figures} | {allowed / MB:.0f} | {within} |", flush=True)


if __name__ == "__main__":
    main()
