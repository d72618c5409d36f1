"""The build backend of cubuild's own wheel, which holds the program and the Python package."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cubuild._project import Project
from cubuild._wheel import stem, write_sdist, write_wheel
from pyproject_metadata import StandardMetadata

ROOT = Path(__file__).resolve().parent.parent
OF_GLIBC = re.compile(r"lib(c|m|dl|pthread)\.so|ld-linux")


def metadata() -> StandardMetadata:
    version = re.findall(r"project\(cubuild VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[0]
    return Project(ROOT).metadata(version)


def built_program() -> Path:
    """CUBUILD names one that is built already, as for the other packages."""
    if os.environ.get("CUBUILD"):
        return Path(os.environ["CUBUILD"]).absolute()
    if subprocess.run(["make", "-C", str(ROOT), "all"], check=False).returncode != 0:
        sys.exit(
            "error: cubuild did not build\n  `make setup` in a checkout installs the compiler and libraries for it"
        )
    return ROOT / "build" / "cubuild"


def platform_tag(program: Path) -> str:
    """A program that needs nothing but glibc runs wherever that is new enough."""
    command = ["readelf", "--dynamic", "--version-info", str(program)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if not all(OF_GLIBC.match(name) for name in re.findall(r"\(NEEDED\).*\[(.*)\]", listing)):
        return f"linux_{platform.machine()}"
    newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", listing))
    return f"manylinux_2_{newest}_{platform.machine()}"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    about, package = metadata(), ROOT / "python" / "cubuild"
    with tempfile.TemporaryDirectory() as prefix:
        env = {**os.environ, "CUBUILD": str(built_program())}
        subprocess.run([str(ROOT / "packaging" / "install"), prefix], env=env, check=True)
        program = Path(prefix, "bin", "cubuild")
        files: dict[str, Path] = {f"cubuild/{path.name}": path for path in package.iterdir() if path.is_file()}
        files[f"{stem(about)}.data/scripts/cubuild"] = program
        # A wheel holds no links.
        files[f"{stem(about)}.data/scripts/cubuild-cc"] = ROOT / "packaging" / "cubuild-cc"
        for licence in Path(prefix, "share/doc/cubuild/licences").iterdir():
            files[f"{stem(about)}.dist-info/licenses/{licence.name}"] = licence
        return write_wheel(wheel_directory, about, ROOT, f"py3-none-{platform_tag(program)}", files)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    about = metadata()
    return write_sdist(sdist_directory, about, Project(ROOT).source_files(about))


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
