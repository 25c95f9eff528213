"""AMD's chips, by their numbers in an ELF header's flags."""

SUPPORTED = ("gfx801", "gfx802", "gfx803")
LANES = 64

_FIRST = 0x20
_IN_ORDER = """
600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 908 909 90c 1010 1011 1012 1030 1031
1032 1033 602 705 805 1035 1034 90a 940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 -
1201 950 - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic
"""
_NAMES = {number: name for number, name in enumerate(_IN_ORDER.split(), _FIRST) if name != "-"}


def chip_of(flags: int) -> str:
    number = flags & 0xFF
    return f"gfx{_NAMES[number]}" if number in _NAMES else f"an unknown chip ({number:#x})"
