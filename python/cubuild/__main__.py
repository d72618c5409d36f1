"""`python -m cubuild` is the program, with this interpreter's environment for its extensions."""

import os
import sys

from . import program_path

if sys.prefix != sys.base_prefix:
    os.environ["VIRTUAL_ENV"] = sys.prefix
os.execv(program_path(), ["cubuild", *sys.argv[1:]])
