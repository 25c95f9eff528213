"""Assembles HSAIL to BRIG, or GCN3 in LLVM's syntax to a code object."""

import argparse
import codecs

from softwarp._text import is_hsail
from softwarp.api.files import read_input
from softwarp.building import for_gcn3
from softwarp.building.clang import Source
from softwarp.cli.output import write_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the text")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="the module to write")
    parser.add_argument("--arch", metavar="CHIP", help="by default the text's own, or else gfx803")


def run(options: argparse.Namespace) -> int:
    ((name, text),) = read_input(options.file)
    if is_hsail(text) and not options.arch:
        from softwarp import hsail

        made = hsail.write(hsail.parse(text, name, check=False))
    else:
        made = for_gcn3.assemble(Source(name, text.removeprefix(codecs.BOM_UTF8)), options.arch)
    write_file(options.output, made, [options.file])
    return 0
