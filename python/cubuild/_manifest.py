"""From the arguments of `load` to a cubuild.toml that compiles as torch.utils.cpp_extension would."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

PATH_OPTIONS = ("-I", "-L", "-isystem", "-iquote")
ARCH_OPTIONS = ("-arch", "--gpu-architecture")
CODE_OPTIONS = ("-code", "--gpu-code")
GENCODE_OPTIONS = ("-gencode", "--generate-code")


def words_of(flags: Iterable[str] | None, folder: Path) -> list[str]:
    """PyTorch joins flags into a line of a Ninja file, which a shell reads in `folder`. Callers quote for that."""
    line = flags if isinstance(flags, str) else " ".join(map(str, flags or ()))
    words = shlex.split(line.replace("$$", "$"))
    for index, word in enumerate(words):
        if index and words[index - 1] in PATH_OPTIONS:
            words[index] = str(folder / word)
        elif word[:2] in PATH_OPTIONS and word[2:] and word[2] != "=":
            words[index] = word[:2] + str(folder / word[2:])
    return words


def split_architectures(words: list[str]) -> tuple[list[str], list[str]]:
    """nvcc's flags as values for --arch, and the other flags."""
    pairs: list[tuple[str, list[str]]] = []
    others: list[str] = []
    arch, codes = "", []
    remaining = iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if option not in (*ARCH_OPTIONS, *CODE_OPTIONS, *GENCODE_OPTIONS):
            others.append(word)
            continue
        value = value or next(remaining, "")
        names = re.findall(r"(?:sm|compute|lto)_\w+", value)
        if option in ARCH_OPTIONS:
            arch = value
        elif option in CODE_OPTIONS:
            codes += names
        elif len(names) > 1:
            pairs.append((names[0], names[1:]))
        else:
            others += [option, value]

    archs = []
    if arch and codes:
        pairs.append((arch, codes))
    elif arch:
        archs.append(f"{arch}+ptx" if arch.startswith("sm_") else arch)
    for virtual, reals in pairs:
        for real in reals:
            if real in (virtual, virtual.replace("compute_", "sm_")):
                archs.append(real)
            else:
                # --arch cannot ask for one GPU's code from another's PTX.
                archs.append(virtual)
                others.append(f"-gencode=arch={virtual},code={real}")
    return archs, others


def table(heading: str, keys: Mapping[str, object]) -> str:
    """JSON's strings, lists and booleans are TOML's too."""
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items() if value != []]
    return "\n".join([heading, *lines, "", ""])


def texts(paths: Iterable[Path]) -> list[str]:
    return [str(path) for path in paths]


def unoptimised(*flags: str) -> list[str]:
    """PyTorch leaves host code unoptimised unless it is asked, where cubuild's own default is -O3."""
    return [] if any(re.match(r"-O(?!fc)|--optimize", flag) for flag in flags) else ["-O0"]


@dataclass
class Recipe:
    name: str
    sources: list[Path]
    host_flags: list[str]
    nvcc_flags: list[str]
    link_flags: list[str]
    include: list[Path]
    has_torch: bool
    is_program: bool

    def manifest(self) -> str:
        cuda = [source for source in self.sources if source.suffix == ".cu"]
        host = [source for source in self.sources if source.suffix != ".cu"]
        # The sources are all that there is: nothing is to be drawn in from their folders, or switched on for them.
        project = {
            "exclude": ["*"],
            "build-files": False,
            "openmp": False,
            "as-cxx": True,
            "include": texts(self.include),
            "packages": ["torch", "python"] if self.has_torch else ["python"],
            # The process may have a symbol that no library on the line has, as PyTorch's OpenMP does.
            "link-flags": self.link_flags if self.is_program else [*self.link_flags, "-Wl,-z,undefs"],
        }
        text = table("# Written by cubuild.load.", project)
        text += table(
            "[[bin]]" if self.is_program else "[[extension]]", {"name": self.name, "sources": texts(self.sources)}
        )
        if host:
            flags = [*unoptimised(*self.host_flags), *self.host_flags]
            text += table("[[file]]", {"paths": texts(host), "host-flags": flags})
        if cuda:
            level = unoptimised(*(part for flag in self.nvcc_flags for part in re.split("[=, ]", flag)))
            text += table("[[file]]", {"paths": texts(cuda), "host-flags": level, "nvcc-flags": self.nvcc_flags})
        return text
