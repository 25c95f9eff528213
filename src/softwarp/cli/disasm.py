"""Prints a module as text: BRIG as HSAIL, GCN3 in LLVM's syntax, or the PTX in a fatbin."""

import argparse

from softwarp.api.files import read_input
from softwarp.cli.output import printable
from softwarp.loading.binary import Binary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the module")


def run(options: argparse.Namespace) -> int:
    print(printable(Binary(read_input(options.file)).text()), end="")
    return 0
