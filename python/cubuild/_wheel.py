"""Writing wheels and source archives, for a project and for cubuild itself."""

from __future__ import annotations

import gzip
import io
import os
import stat
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pyproject_metadata import StandardMetadata
from wheel.wheelfile import WheelFile  # type: ignore[import-untyped]

# Contents by their path in the archive.
Files = Mapping[str, "Path | bytes"]
# The same sources give the same archive. A zip file knows no time before this one, in 1980.
EARLIEST_TIME = 315532800


def stem(metadata: StandardMetadata) -> str:
    return f"{metadata.canonical_name.replace('-', '_')}-{metadata.version}"


def archive_time() -> int:
    return max(int(os.environ.get("SOURCE_DATE_EPOCH") or 0), EARLIEST_TIME)


def entries(files: Files) -> Iterator[tuple[str, bytes, int]]:
    """Each name with its contents and its mode."""
    for name, file in files.items():
        if isinstance(file, bytes):
            yield name, file, 0o644
        else:
            yield name, file.read_bytes(), 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".part-") as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def metadata_files(metadata: StandardMetadata, root: Path) -> dict[str, Path | bytes]:
    """All of .dist-info that does not depend on the build."""
    files: dict[str, Path | bytes] = {"METADATA": bytes(metadata.as_rfc822())}
    groups = {"console_scripts": metadata.scripts, "gui_scripts": metadata.gui_scripts, **metadata.entrypoints}
    sections = [
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in points.items())
        for group, points in groups.items()
        if points
    ]
    if sections:
        files["entry_points.txt"] = "\n".join(sections).encode()
    files.update({f"licenses/{path.as_posix()}": root / path for path in metadata.license_files or ()})
    return {f"{stem(metadata)}.dist-info/{name}": file for name, file in files.items()}


def write_wheel(folder: str, metadata: StandardMetadata, root: Path, tag: str, files: Files) -> str:
    """Returns the wheel's name."""
    name = f"{stem(metadata)}-{tag}.whl"
    description = f"Wheel-Version: 1.0\nGenerator: cubuild\nRoot-Is-Purelib: false\nTag: {tag}\n"
    everything = {
        **dict(sorted(files.items())),
        **metadata_files(metadata, root),
        f"{stem(metadata)}.dist-info/WHEEL": description.encode(),
    }
    # WheelFile adds RECORD by itself, and takes its time from here or else from the clock.
    os.environ["SOURCE_DATE_EPOCH"] = str(archive_time())
    with appearing_whole(Path(folder, name)) as path, WheelFile(path, "w") as wheel:
        for member, contents, mode in entries(everything):
            entry = zipfile.ZipInfo(member, time.gmtime(archive_time())[:6])
            entry.external_attr = (stat.S_IFREG | mode) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            wheel.writestr(entry, contents)
    return name


def write_sdist(folder: str, metadata: StandardMetadata, files: Files) -> str:
    """Returns the archive's name."""
    name = f"{stem(metadata)}.tar.gz"
    everything = {**dict(sorted(files.items())), "PKG-INFO": bytes(metadata.as_rfc822())}
    with appearing_whole(Path(folder, name)) as path, gzip.GzipFile(path, "wb", mtime=archive_time()) as packed:
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive:
            for member, contents, mode in entries(everything):
                entry = tarfile.TarInfo(f"{stem(metadata)}/{member}")
                entry.size, entry.mode, entry.mtime = len(contents), mode, archive_time()
                archive.addfile(entry, io.BytesIO(contents))
    return name
