"""Compiles a file through the launcher and with plain nvcc, and compares all that the two leave behind."""

import re
import shlex
import shutil
import struct
import tempfile
import time
from collections import Counter

from support import cubuild, cubuild_json, run, write

TOOLS = {"cudafe++": "cudafe", "cicc": "cicc", "ptxas": "ptxas"}


def sections(path):
    """Code, data, relocations and fatbin. The rest names nvcc's temporary files, which differ from run to run."""
    data = path.read_bytes()
    if not data.startswith(b"\x7fELF"):
        return {"all": data}
    (table,) = struct.unpack_from("<Q", data, 0x28)
    size, count, names = struct.unpack_from("<HHH", data, 0x3A)
    headers = [struct.unpack_from("<IIQQQQ", data, table + index * size) for index in range(count)]
    found = {}
    for name, kind, _, _, offset, length in headers:
        start = headers[names][4] + name
        title = data[start : data.index(0, start)].decode()
        if not re.match(r"(\.rela)?\.debug|\.symtab|\.strtab|\.llvm_addrsig", title):
            contents = str(length).encode() if kind == 8 else data[offset : offset + length]
            found[title] = found.get(title, b"") + contents
    return found


def differing_sections(ours, theirs):
    mine, others = sections(ours), sections(theirs)
    return [name for name in mine.keys() | others.keys() if mine.get(name) != others.get(name)]


def compile_as_build_does(folder, source, flags, output, status=0):
    """`build` keeps the folder out of the module id. nvcc has no option for that, so its own commands are replayed."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["nvcc", "--dryrun", *flags, "-c", source, "-o", output]
        script = []
        for line in (line[3:] for line in run(*command, cwd=folder, env={"TMPDIR": scratch}).stderr.splitlines()):
            name, is_setting, value = line.partition("=")
            script.append(f"export {name}={shlex.quote(value)}" if is_setting and name.isidentifier() else line)
        text = "\n".join(line for line in script if not line.startswith("rm "))
        return run("sh", "-ec", text.replace(f"{folder.resolve()}/{source}", source), cwd=folder, status=status)


def host_compiles(ran):
    """For tests that share a cache, in which another may have left a precompiled header."""
    return ran["host"] + ran["host with pch"]


def stages_in(log):
    """What the verbose log shows as run."""
    ran = Counter()
    for line in log.splitlines():
        if "passed through to nvcc" in line:
            ran["plain"] += 1
        elif tool := re.search(r"[ /](cudafe\+\+|cicc|ptxas) -", " " + line):
            ran[TOOLS[tool[1]]] += 1
        elif line.endswith("is left to a background process"):
            ran["pch later"] += 1
        elif "c++-header" in line:
            ran["pch"] += 1
        elif ".cudafe1.cpp" in line:
            ran["host with pch" if "/ready/" in line else "host"] += 1
            ran.update(["guess"] if "/guess/" in line else [])
        elif ".ii.count" in line:
            ran["count"] += 1
        elif " -E " in line:
            ran["tail" if ".tail" in line else "preprocess"] += 1
    return ran


def wait_for_background():
    deadline = time.monotonic() + 300
    while cubuild_json("status")["stages"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Twin:
    def __init__(self, folder, *flags, nvcc=None, source="k.cu", product="-c", env=None):
        self.folder, self.source, self.env = folder, source, env or {}
        self.command = [nvcc or shutil.which("nvcc"), *flags, product, source]

    def write(self, text=None, **files):
        write(self.folder, files if text is None else {self.source: text, **files})
        return self

    def replace(self, old, new, name=None):
        path = self.folder / (name or self.source)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return self

    def launch(self, status=0, **env):
        outputs = ["-o", "ours.o", "-MD", "-MP", "-MT", "k.o", "-MF", "ours.d"]
        return cubuild(*self.command, *outputs, cwd=self.folder, env=self.env | env, status=status)

    def compile(self):
        """Returns the stages that ran."""
        return stages_in(self.launch(CUBUILD_VERBOSE=1).stderr)

    def compile_and_precompile(self):
        """Compiles, and waits for the header that is then made in the background."""
        ran = stages_in(self.launch(CUBUILD_VERBOSE=1, CUBUILD_PARK=None, CUBUILD_BACKGROUND=None).stderr)
        wait_for_background()
        return ran

    def check(self, status=0):
        """Compiles, and asserts that plain nvcc agrees. Returns the stages that ran."""
        ran = stages_in(self.launch(status, CUBUILD_VERBOSE=1).stderr)
        ours = self.launch(status)
        outputs = ["-o", "theirs.o", "-MD", "-MP", "-MT", "k.o", "-MF", "theirs.d"]
        if "-G" in self.command:
            # A debug cubin names its temporary files, which are the same from run to run only when they are kept.
            outputs.append("--keep")
        theirs = run(*self.command, *outputs, cwd=self.folder, env=self.env, status=status)
        assert (ours.stdout, without_times(ours.stderr)) == (theirs.stdout, without_times(theirs.stderr))
        if status == 0:
            assert not differing_sections(self.folder / "ours.o", self.folder / "theirs.o")
            assert (self.folder / "ours.d").read_text() == (self.folder / "theirs.d").read_text()
        return ran


def without_times(messages):
    return re.sub(r"Compile time = .*", "", messages)
