"""Tells cubuild what an extension for this interpreter needs. It imports none of the packages that it finds."""

import importlib.util
import os
import site
import sys
import sysconfig


def say(key: str, value: object) -> None:
    if value:
        sys.stdout.buffer.write(b"\ncubuild " + key.encode() + b" " + os.fsencode(str(value)) + b"\n")


# `python -c` puts the working directory first.
sys.path[:] = filter(None, sys.path)
say("program", sys.executable)
say("version", ".".join(map(str, sys.version_info[:2])))
say("suffix", sysconfig.get_config_var("EXT_SUFFIX"))
say("free-threaded", sysconfig.get_config_var("Py_GIL_DISABLED"))
say("prefix", sys.prefix)
say("site", sysconfig.get_path("platlib"))
say("include", sysconfig.get_config_var("INCLUDEPY"))
say("include", sysconfig.get_path("include", "posix_prefix"))
for folder in [*sys.path, site.getusersitepackages()]:
    say("path", os.path.abspath(folder))
for name in sys.argv[1:]:
    spec = importlib.util.find_spec(name)
    if spec and spec.origin and spec.submodule_search_locations:
        say(name, os.path.dirname(os.path.abspath(spec.origin)))
