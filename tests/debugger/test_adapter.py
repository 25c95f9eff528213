"""An editor's session. Each message must fit the protocol's published schema."""

import importlib.util
import json
import subprocess
from itertools import count
from pathlib import Path

import jsonschema
import pytest

from debugger.driving import DEBUG, LINES, SOURCE

pytestmark = pytest.mark.xdist_group("debugger")
(_SCHEMA,) = Path(importlib.util.find_spec("debugpy").origin).parent.rglob("debugProtocol.json")
DEFINITIONS = json.loads(_SCHEMA.read_text())["definitions"]


def validate(message):
    name, kind = message.get("command") or message["event"], message["type"].title()
    name = "Error" if message.get("success") is False else name[0].upper() + name[1:]
    schema = {"$ref": f"#/definitions/{name}{kind}", "definitions": DEFINITIONS}
    jsonschema.Draft4Validator(schema).validate(message)


class Editor:
    def __init__(self):
        self.process = subprocess.Popen(
            [*DEBUG, "--dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.numbers, self.events = count(1), []

    def receive(self):
        length = int(self.process.stdout.readline().removeprefix(b"Content-Length:"))
        assert self.process.stdout.readline() == b"\r\n"
        validate(message := json.loads(self.process.stdout.read(length)))
        self.events += [message] * (message["type"] == "event")
        return message

    def ask(self, command, succeeds=True, **arguments):
        request = {
            "seq": next(self.numbers),
            "type": "request",
            "command": command,
            "arguments": arguments,
        }
        if succeeds:
            validate(request)
        body = json.dumps(request).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()
        while (message := self.receive()).get("request_seq") != request["seq"]:
            pass
        assert message["success"] == succeeds, message
        return message["body"] if succeeds else message["message"]

    def event(self, name):
        while not self.events or self.events[0]["event"] != name:
            self.events.pop(0) if self.events else self.receive()
        return self.events.pop(0)["body"]

    def top(self, reason):
        stop = self.event("stopped")
        assert stop["reason"] == reason
        return stop["threadId"], self.ask("stackTrace", threadId=stop["threadId"])["stackFrames"][0]

    def variables(self, reference):
        return {
            v["name"]: v for v in self.ask("variables", variablesReference=reference)["variables"]
        }


@pytest.fixture
def editor():
    editor = Editor()
    with editor.process:
        assert editor.ask("initialize", adapterID="softwarp")["supportsConditionalBreakpoints"]
        editor.event("initialized")
        yield editor
        editor.ask("disconnect")
        assert editor.process.wait(30) == 0


def test_stopping_looking_and_stepping(editor):
    assert "no such file" in editor.ask("launch", False, program="missing.cu")
    editor.ask("launch", program=str(SOURCE))
    wanted = [
        {"line": LINES["fills"], "condition": f"blockIdx.x == 1 && t == {n}"} for n in (3, "")
    ]
    placed = editor.ask("setBreakpoints", source={"path": str(SOURCE)}, breakpoints=wanted)
    assert [each["verified"] for each in placed["breakpoints"]] == [True, False]
    editor.ask("configurationDone")
    thread, frame = editor.top("breakpoint")
    assert (frame["name"], frame["line"], frame["source"]["path"]) == (
        "tour",
        LINES["fills"],
        str(SOURCE),
    )
    names = {each["id"]: each["name"] for each in editor.ask("threads")["threads"]}
    assert names[thread] == "block (1,0,0), thread (3,0,0)"

    found = editor.variables(
        editor.ask("scopes", frameId=frame["id"])["scopes"][0]["variablesReference"]
    )
    assert found["sum"]["value"] == "54"
    assert editor.variables(found["own"]["variablesReference"])["mass"]["value"] == "1.5"
    assert editor.ask("evaluate", expression="x[t] + 1", frameId=frame["id"])["result"] == "4"
    assert "(31,0,0)" in editor.ask("evaluate", expression="lanes t", context="repl")["result"]
    assert "No symbol" in editor.ask("evaluate", False, expression="nothing")
    assert "wrong" in editor.ask("variables", False, variablesReference=999)
    assert "not supported" in editor.ask("stepBack", False)

    for request, function in [("stepIn", "twice"), ("stepOut", "tour"), ("next", "tour")]:
        editor.ask(request, threadId=thread)
        assert editor.top("step")[1]["name"] == function
    editor.ask("continue", threadId=thread)
    editor.ask("continue", threadId=editor.top("breakpoint")[0])
    assert editor.event("exited") == {"exitCode": 0}
    editor.event("terminated")


def test_pausing(editor):
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "flawed"}])
    editor.ask("configurationDone")
    editor.ask("launch", program=str(SOURCE), args=["spins"])
    thread, _ = editor.top("breakpoint")
    editor.ask("setFunctionBreakpoints", breakpoints=[])
    editor.ask("continue", threadId=thread)
    editor.ask("pause", threadId=thread)
    thread, frame = editor.top("pause")
    assert frame["name"] == "flawed"
    editor.ask("continue", threadId=thread)
