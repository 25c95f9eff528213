"""Mends launches that Visual Studio has spaced out as `<< <1, 4 >> >`, which only nvcc takes."""

import re

_TOKEN = re.compile(
    rb"""//[^\n]* | /\*.*?(?:\*/|\Z) | \b(?:u8|[uUL])?R"([^()\s]{0,16})\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*+"? | \b\d[\w']*+ | '(?:\\.|[^'\\\n])*+'? | \boperator\s*+[<>]++ | \w+
    | (?P<chevron>[<>]) \s*+ (?P=chevron) \s*+ (?P=chevron)""",
    re.S | re.X,
)


def closed_up(source: bytes) -> bytes:
    """Everything else keeps its line and column. The ends of templates mean the same either way."""

    def close(token: re.Match[bytes]) -> bytes:
        chevron = token["chevron"]
        return chevron * 3 + token[0].replace(chevron, b"") if chevron else token[0]

    return _TOKEN.sub(close, source)
