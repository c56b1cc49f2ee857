"""Usage: archive.py WHEEL TARGET

Makes a release's archive and its checksum beside the wheel, from the same files. Below its one
folder the archive is laid out like /usr/local, so it can be unpacked into such a place.
"""

import hashlib
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def lay_out(unpacked_wheel: Path, prefix: Path) -> None:
    [data] = unpacked_wheel.glob("*.data")
    shutil.copytree(data / "scripts", prefix / "bin")
    shutil.copytree(data / "data" / "share", prefix / "share")
    for program in (prefix / "bin").iterdir():
        program.chmod(0o755)
    documents = prefix / "share" / "doc" / "turnscribe"
    shutil.copytree(PROJECT / "docs", documents / "docs")
    for name in ["CHANGELOG.md", "LICENSE", "README.md"]:
        shutil.copy(PROJECT / name, documents)


def make_archive(wheel: Path, target: str) -> Path:
    name = f"turnscribe-{target}"
    kind = "zip" if "windows" in target else "gztar"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as files:
        files.extractall(Path(scratch, "wheel"))
        lay_out(Path(scratch, "wheel"), Path(scratch, name))
        return Path(shutil.make_archive(str(wheel.resolve().with_name(name)), kind, scratch, name))


def write_checksum(file: Path) -> None:
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    # Bytes, so that Windows too ends the line as `sha256sum --check` expects.
    file.with_name(f"{file.name}.sha256").write_bytes(f"{digest}  {file.name}\n".encode())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    wheel = Path(sys.argv[1])
    write_checksum(make_archive(wheel, sys.argv[2]))
    write_checksum(wheel)
