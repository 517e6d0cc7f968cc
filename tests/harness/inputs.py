"""Builders of inputs. Compilers write to the path that they are given, and archives are bytes."""

import io
import tarfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from .tools import llvm

Files = Mapping[str, bytes | str | Path]


def _content(file: bytes | str | Path) -> bytes:
    if isinstance(file, Path):
        return file.read_bytes()
    return file.encode() if isinstance(file, str) else file


def _clang(output: Path, suffix: str, source: str, *flags: str) -> Path:
    """Compiles in the output's folder, so that the source's recorded name is only NAME.SUFFIX."""
    output.parent.mkdir(parents=True, exist_ok=True)
    name = output.name.partition(".")[0] + suffix
    (output.parent / name).write_text(source)
    llvm("clang", "-c", name, *flags, cwd=output.parent)
    (output.parent / name).unlink()
    return output


def compile_c(output: Path, source: str, *flags: str) -> Path:
    """C to bitcode."""
    return _clang(output, ".c", source, "-emit-llvm", "-o", output.name, *flags)


def compile_cxx(output: Path, source: str, *flags: str) -> Path:
    """C++ to bitcode."""
    return _clang(output, ".cpp", source, "-emit-llvm", "-o", output.name, *flags)


def compile_object(output: Path, source: str, *flags: str) -> Path:
    """C to a native object."""
    return _clang(output, ".c", source, "-o", output.name, *flags)


def compile_remarks(output: Path, source: str, *flags: str) -> Path:
    """C to the YAML remarks of an -O2 build."""
    return _clang(output, ".c", source, "-O2", "-gline-tables-only", "-o", "/dev/null",
                  f"-foptimization-record-file={output.name}", *flags)


def assemble(output: Path, text: str, *flags: str) -> Path:
    """Textual IR to bitcode."""
    output.parent.mkdir(parents=True, exist_ok=True)
    llvm("llvm-as", "-o", output, *flags, input=text.encode())
    return output


def write_tree(folder: Path, files: Files) -> Path:
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_content(file))
    return folder


def tar(files: Files, compression: str = "") -> bytes:
    """`compression` is "", "gz", "bz2" or "xz"."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, file in files.items():
            content = _content(file)
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zip_archive(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            archive.writestr(name, _content(file))
    return packed.getvalue()


def yaml_remark(kind: str, pass_name: str, name: str, function: str, arguments: Iterable[str] = (),
                at: tuple[str, int, int] | None = None, hotness: int | None = None) -> str:
    """One remark, in LLVM's order of fields. Each argument is `KEY: VALUE`, as YAML."""
    listed = [f"  - {argument}" for argument in arguments]
    return "\n".join([
        f"--- !{kind}", f"Pass: {pass_name}", f"Name: {name}",
        *(["DebugLoc: { File: '%s', Line: %d, Column: %d }" % at] if at else []),
        f"Function: {function}", *([] if hotness is None else [f"Hotness: {hotness}"]),
        *(["Args:", *listed] if listed else []), "...\n"])
