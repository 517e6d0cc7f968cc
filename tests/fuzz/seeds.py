"""Writes the inputs that the fuzz targets start from: python3 -m fuzz.seeds FOLDER"""

import gzip
import hashlib
import struct
import sys
import tempfile
import zlib
from pathlib import Path

from harness.inputs import tar, zip_archive
from harness.readers import samples
from harness.tools import CASES, TOP

FUZZ = TOP / "tests" / "fuzz"
TARGETS = sorted(source.stem for source in (FUZZ / "targets").glob("*.c"))

FREE_YAML = b"""%YAML 1.2
--- !Missed # comment
{Pass: "a\\tb\\u00e9", Name: 'it''s', Function: f, Hotness: 7,
 Args: [{String: x, DebugLoc: {File: a.c, Line: 1, Column: 2}}]}
--- !Analysis\r
Pass: p\r
Name: n\r
Function: >-
  folded
  text
Args:
- String: |+
    kept
...
"""
FORM = (b'multipart/form-data; charset=x; boundary="b"\npreamble\r\n--b\r\n'
        b'Content-Disposition: form-data; name="type"\r\n\r\nparsing\r\n--b \r\n'
        b'Content-Disposition: form-data; name=f; filename="a\\"b.bc"\r\n'
        b'Content-Type: text/plain\r\n\r\nBC\r\n--c\r\n--b--\r\n')
RULES = b"""{"version": 1, "comment": "", "rules": [
 {"rule": "stack_limit", "level": "warn", "max_bytes": 9, "files": ["a/*"], "functions": ["f"]},
 {"rule": "lost_inlining", "level": "off"},
 {"rule": "column_growth", "type": "t", "column": "c", "per": "total", "max_percent": 0.5,
  "parameters": {"p": ["v"]}, "except_files": ["b"]}]}"""


def cases(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(CASES.rglob(pattern))]


def offload_containers(module: bytes) -> list[bytes]:
    bundle = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 62, len(module), 6) + b"gfx906"
    packed = zlib.compress(bundle + module)
    binary = struct.pack("<4sI3Q8x6Q16s", b"\x10\xff\x10\xad", 1, 104 + len(module), 32, 40,
                         72, 1, 104, len(module), 88, 93, b"arch\0gfx906")
    text = b"; __CLANG_OFFLOAD_BUNDLE____%b__ hip-gfx906\n"
    return [bundle + module, binary + module,
            struct.pack("<4s2H2Q8x", b"CCOB", 3, 0, 32 + len(packed), 62 + len(module)) + packed,
            text % b"START" + b"; ModuleID = 'a'\n" + text % b"END"]


def containers() -> list[bytes]:
    module, = cases("wrapped.bc")
    described = {"p/corpus_description.json": '{"modules": ["a", "./a", "../b", "gone"]}',
                 "p/a.bc": module, "p/a.cmd": "-cc1\0-x\0c\0", "counts": "1\n2\n3\n"}
    separate = {path.name: path for path in (CASES / "bitstream-versions").glob("v19.*")}
    return [*cases("*.bc", "*.o", "*.a", "*.so", "*.prof", "*.parquet"),
            tar(described), tar(separate),
            tar(described, "gz"), zip_archive(described), gzip.compress(module),
            tar(described, "xz"), tar(described, "bz2"), *offload_containers(module),
            b"\0asm\1\0\0\0\0\x0c\x07.llvmbcBC\xc0\xde",
            struct.pack("<2H16x8s8x2I16x", 0x8664, 1, b".llvmbc", len(module), 60) + module,
            b"; ModuleID = 'a'\ndefine void @f() {\n  ret void\n}\n", FREE_YAML]


def modules() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        return [sample.assemble(Path(folder)).read_bytes() for sample in samples("read")]


def message(json: bytes) -> bytes:
    return struct.pack("=I", len(json)) + json


def generated() -> dict[str, list[bytes]]:
    return {
        "bitstream": cases("*.bc", "*.bitstream"),
        "containers": containers(),
        "direct_reader": modules(),
        "messages": [message(b'{"rows": [1]}')
                     + message(rb'{"error": {"code": "io_error", "message": "a\\xff"}}')],
        "multipart": [FORM],
        "names": [b"_ZZ1gvENKUliE_clEi.llvm.7", b"_Z1fITk5SmalliEiT_", b"_RNvCs1_1a1b",
                  b"?sum@?$Box@H@geo@@QEBAHXZ", b"_D3vec__T5twiceTiZQjFNaNbNiNfiZi",
                  b"_ZN1a1b17h0123456789abcdefE"],
        "parquet": cases("*.parquet"),
        "profiles": [*cases("*.prof"), b"2\n1\n16\n\n3\r\n48\n"],
        "references": [b"latest:project=app,branch=main", b"0123456789abcdef0123"],
        "row_files": [bytes(size) for size in (64, 200, 400)],
        "rules": [RULES],
        "shapes": [b"columns=function,size\nsort=-size,note\nlimit=2\noffset=1\nexact=1",
                   b"rollup=project,hot\nwhere=size:lt:100\nwhere=ratio:ge:0.5\ndemangle=1",
                   b"names=joined\nwhere=note:matches:^a.*\nwhere=function:contains:\\xff",
                   b"rollup=\nwhere=hash:ne:18446744073709551615\nwhere=hot:eq:true"],
        "vocabulary": ["l o 5\nlo w</w> 3\r\né e 1\n\flow lower\néee".encode()],
        "yaml_remarks": [FREE_YAML, *(file[:3000] for file in cases("*.yaml"))],
    }


def write_seeds(folder: Path) -> None:
    """Gives each target a folder, with the empty input and all of its corpus/TARGET too."""
    seeds = generated()
    for target in TARGETS:
        kept = [path.read_bytes() for path in (FUZZ / "corpus" / target).glob("*")]
        (folder / target).mkdir(parents=True, exist_ok=True)
        for seed in [b"", *seeds.get(target, []), *kept]:
            (folder / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
