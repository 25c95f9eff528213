"""Records a device's verdicts, for the tests to replay. Needs only NumPy and pytest."""

import argparse
import json
import re
import sys
from pathlib import Path

import softwarp as sw
from conformance.suite import CASES, Verdict, judge

VERSION = 1
FOLDER = Path(__file__).with_name("recordings")


def record(device, cases):
    verdicts = {case.name: judge(case, device)._asdict() for case in cases}
    return {"version": VERSION, "device": device.description, "cases": verdicts}


def read(path):
    recording = json.loads(path.read_text())
    assert recording["version"] == VERSION, f"{path} is of another version"
    return {name: Verdict(**fields) for name, fields in recording["cases"].items()}


def disagreement(recorded, ours):
    """Why the verdicts differ, if they do. A case that has changed since cannot be compared."""
    if recorded.questions == ours.questions and recorded.answers != ours.answers:
        return f"the GPU: {recorded.differences or 'as expected'}; softwarp: {ours.differences or 'as expected'}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=FOLDER)
    folder = parser.parse_args().folder
    try:
        recording = record(sw.device("cuda"), CASES)
    except sw.Error as error:
        sys.exit(str(error))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"\W+", "-", recording["device"].partition(",")[0]).lower() + ".json")
    path.write_text(json.dumps(recording, indent=1) + "\n")
    for verdict in recording["cases"].values():
        for line in verdict["differences"]:
            print(line)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
