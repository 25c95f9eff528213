"""Fuzzes one parser with atheris. The first input of each new fault goes to tests/fuzz/found."""

import argparse
import hashlib
import os
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["softwarp"]):
    import softwarp.worker.gcn3_module
    import softwarp.worker.hsail_module  # noqa: F401
    from fuzz.targets import TARGETS

FOUND = Path(__file__).with_name("found")
MEMORY, SECONDS_FOR_ONE = 3 << 30, 20

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("target", choices=TARGETS)
parser.add_argument("--seconds", type=int, default=600)
options = parser.parse_args()
read, samples = TARGETS[options.target]
places = set()


def too_slow(*_):
    raise KeyboardInterrupt("too slow")  # so that no parser's handler takes it


def attempt(content):
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_ONE)
    try:
        read(content)
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, KeyboardInterrupt) and not error.args:
            raise
        frames = [f for f in traceback.extract_tb(error.__traceback__) if "softwarp" in f.filename]
        if (place := f"{frames[-1].filename}:{frames[-1].lineno}") not in places:
            places.add(place)
            name = f"{options.target}-{hashlib.sha256(content).hexdigest()[:8]}"
            FOUND.mkdir(exist_ok=True)
            (FOUND / name).write_bytes(content)
            print(f"FAULT {name}: {error!r:.200} at {place}", flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)


with tempfile.TemporaryDirectory() as corpus:
    for number, sample in enumerate(samples()):
        Path(corpus, str(number)).write_bytes(sample)
    if child := os.fork():  # since the fuzzer never returns
        sys.exit(os.waitpid(child, 0)[1] != 0)
    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    flags = [
        f"-max_total_time={options.seconds}",
        "-rss_limit_mb=0",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], corpus, *flags], attempt)
    atheris.Fuzz()
