"""Assembles GCN3 in LLVM's syntax to a code object."""

import argparse
import codecs

from softwarp._files import read_input
from softwarp.building import for_gcn3
from softwarp.building.clang import Source
from softwarp.cli.output import write_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-o", "--output", required=True, metavar="OUT")
    parser.add_argument("--arch", metavar="CHIP", help="by default the text's own, or else gfx803")


def run(options: argparse.Namespace) -> int:
    ((name, text),) = read_input(options.file)
    source = Source(name, text.removeprefix(codecs.BOM_UTF8))
    write_file(options.output, for_gcn3.assemble(source, options.arch), [options.file])
    return 0
