"""A locale made from scratch, so that the tests need none of the machine's."""

import os
import string
import subprocess
import sys

import pytest

NAME = "tr_TR.UTF-8"
CAPITALS = dict(zip(string.ascii_lowercase, string.ascii_uppercase)) | {"i": "İ", "ı": "I"}

CHARMAP = """\
<code_set_name> UTF-8
<escape_char> /
<mb_cur_min> 1
<mb_cur_max> 6
CHARMAP
{characters}
END CHARMAP
"""
SOURCE = """\
LC_CTYPE
upper {upper}
lower {lower}
toupper {pairs}
END LC_CTYPE
LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3
END LC_NUMERIC
LC_COLLATE
order_start forward
UNDEFINED
order_end
END LC_COLLATE
"""
TRIAL = "from locale import *; setlocale(LC_ALL, ''); print(localeconv()['decimal_point'])"


def symbol(character):
    return f"<U{ord(character):04X}>"


def encoded(character):
    return symbol(character) + " " + "".join(f"/x{byte:02x}" for byte in character.encode())


def turkish(folder):
    """The variables for a locale with a decimal comma, in which the small letter of I is not i."""
    characters = "\n".join(map(encoded, [*map(chr, range(128)), "İ", "ı"]))
    (folder / "charmap").write_text(CHARMAP.format(characters=characters))
    (folder / "source").write_text(
        SOURCE.format(
            upper=";".join(map(symbol, CAPITALS.values())),
            lower=";".join(map(symbol, CAPITALS)),
            pairs=";".join(f"({symbol(small)},{symbol(big)})" for small, big in CAPITALS.items()),
        )
    )
    # It exits 1 for the categories that are left out, so only a trial tells whether it worked.
    making = f"localedef --quiet --force -i ./source -f ./charmap ./{NAME}"
    subprocess.run(making, shell=True, cwd=folder)
    env = {"LOCPATH": str(folder), "LC_ALL": NAME}
    tried = subprocess.run([sys.executable, "-c", TRIAL], env=os.environ | env, capture_output=True)
    if tried.stdout != b",\n":
        pytest.skip("glibc's localedef is missing, or could not make a locale")
    return env
