"""The answers of LLVM's own tools, under the daemon's column names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .tools import llvm

Counts = dict[str, int]

PRINT_PROPERTIES = ("-passes=print<func-properties>", "-enable-detailed-function-properties",
                    "-disable-output")

OPCODES = """
    Ret Br Switch IndirectBr Invoke Resume Unreachable CleanupRet CatchRet CatchSwitch CallBr FNeg
    Add FAdd Sub FSub Mul FMul UDiv SDiv FDiv URem SRem FRem Shl LShr AShr And Or Xor Alloca Load
    Store GetElementPtr Fence AtomicCmpXchg AtomicRMW Trunc ZExt SExt FPToUI FPToSI UIToFP SIToFP
    FPTrunc FPExt PtrToInt PtrToAddr IntToPtr BitCast AddrSpaceCast CleanupPad CatchPad ICmp FCmp
    PHI Call Select VAArg ExtractElement InsertElement ShuffleVector ExtractValue InsertValue
    LandingPad Freeze""".split()
OPCODE_OF_KEYWORD = {opcode.lower(): opcode for opcode in OPCODES} | {
    "cmpxchg": "AtomicCmpXchg", "va_arg": "VAArg",
    "tail": "Call", "musttail": "Call", "notail": "Call"}


def _text(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


def parse_properties(printed: bytes) -> dict[str, Counts]:
    functions = {}
    for section in _text(printed).split("Printing analysis results of CFA for function '")[1:]:
        name, _, lines = section.partition("':\n")
        functions[name] = {key: int(value)
                           for key, value in re.findall(r"^(\w+): (-?\d+)$", lines, re.M)}
    return functions


def module_properties(module: Path) -> dict[str, Counts]:
    """Each defined function's properties within the whole module."""
    return parse_properties(llvm("opt", *PRINT_PROPERTIES, module).stderr)


def extracted_properties(module: Path, function: str) -> Counts:
    """One function's properties after llvm-extract."""
    alone = extract(module, function)
    return parse_properties(llvm("opt", *PRINT_PROPERTIES, input=alone).stderr)[function]


def opcode_counts(module: Path) -> dict[str, Counter[str]]:
    """Each defined function's instructions by opcode, from llvm-dis. An absent opcode reads 0."""
    text = _text(llvm("llvm-dis", module, "-o", "-").stdout)
    functions = {}
    for name, body in re.findall(r'^define [^@]*@("[^"]*"|[^(]+)\(.*\n((?:[^}\n].*\n|\n)*)', text,
                                 re.M):
        keywords = re.findall(r'^  (?:%(?:"[^"]*"|\S+) = )?([a-z_]+)', body, re.M)
        functions[_unquote(name)] = Counter(OPCODE_OF_KEYWORD[word] for word in keywords)
    return functions


def _unquote(name: str) -> str:
    escaped = name.strip('"').encode()
    return _text(re.sub(rb"\\(\\|[0-9A-F]{2})",
                        lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), escaped))


@dataclass
class Record:
    count: int
    bits: int
    percent_abbreviated: float


@dataclass
class Block:
    name: str  # Empty where the tool knows none.
    instances: int
    bits: int
    percent: float
    subblocks: int
    abbrevs: int
    records: int
    percent_abbreviated: float
    histogram: dict[str, Record] = field(default_factory=dict)  # By name, or as "UnknownCode7".


def _parse_block(section: str) -> tuple[int, Block]:
    def figure(label: str) -> str:
        found = re.search(rf"{label}: ([\d.]+)", section)
        return found[1] if found else "0"

    number, _, name = section.partition(":\n")[0].partition(" ")
    block = Block(
        name=name.strip("()"), instances=int(figure("Num Instances")),
        bits=int(figure("Total Size")), percent=float(figure("Percent of file")),
        subblocks=int(figure("SubBlocks")), abbrevs=int(figure("(?:Num|Avg) Abbrevs")),
        records=int(figure("Records")), percent_abbreviated=float(figure("Percent Abbrevs")))
    # Bits per record, which may be absent, has one decimal, and the percentage has two.
    for count, bits, percent, record in re.findall(
            r"^\t\t *(\d+) +(\d+) +(?:\d+\.\d +)?(?:(\d+\.\d\d) +)?(\S.*)$", section, re.M):
        block.histogram[record] = Record(int(count), int(bits), float(percent or 0))
    return int(number), block


def bitstream_blocks(file: Path) -> dict[int, Block]:
    """llvm-bcanalyzer's summary, by block id."""
    report = _text(llvm("llvm-bcanalyzer", file).stdout)
    return dict(_parse_block(section) for section in report.split("  Block ID #")[1:])


def remark_count(file: Path, *flags: str) -> Counts:
    """llvm-remarkutil count, by group. It quotes nothing, so the last comma splits a line."""
    lines = _text(llvm("llvm-remarkutil", "count", *flags, file).stdout).splitlines()[1:]
    return {group: int(count) for group, _, count in (line.rpartition(",") for line in lines)}


def optimize(module: bytes, pipeline: str = "default<O3>", *flags: str) -> bytes:
    return llvm("opt", f"-passes={pipeline}", *flags, input=module).stdout


def extract(module: Path, function: str) -> bytes:
    return llvm("llvm-extract", f"-func={function}", module, "-o", "-").stdout


def extractable_functions(module: Path) -> list[str]:
    """The definitions that llvm-extract keeps: it drops those that are available_externally."""
    text = _text(llvm("llvm-dis", module, "-o", "-").stdout)
    return [_unquote(name) for name in
            re.findall(r'^define (?!available_externally)[^@]*@("[^"]*"|[^(]+)\(', text, re.M)]


def post_opt_properties(module: Path, function: str) -> Counts:
    optimized = optimize(extract(module, function), "forceattrs,default<O3>",
                         "-force-remove-attribute=optnone")
    return parse_properties(llvm("opt", *PRINT_PROPERTIES, input=optimized).stderr)[function]


def changing_passes(module: Path, function: str, pipeline: str = "default<O3>") -> dict[str, bool]:
    """Whether each pass instance changed the extracted function, by -print-changed."""
    printed = _text(llvm("opt", f"-passes={pipeline}", "-print-changed", "-disable-output",
                         input=extract(module, function)).stderr)
    runs: Counter[str] = Counter()
    changed: dict[str, bool] = {}
    for name, unit, deleter in re.findall(
            r"^\*\*\* IR (?:Dump After (.*?) on (.*)|Pass (\w+) invalidated) \*\*\*$",
            printed, re.M):
        runs[name] += 1
        column = f"{name or deleter}{1 if deleter or unit.startswith('loop ') else runs[name]}"
        changed[column] = changed.get(column, False) or not unit.endswith("because no change")
    return changed


def hashes(module: bytes) -> tuple[str, dict[str, str]]:
    """The module's structural hash, and each function's."""
    printed = _text(llvm("opt", "-passes=print<structural-hash><detailed>", "-disable-output",
                         input=module).stderr)
    return printed.split()[2], dict(re.findall(r"^Function (.*) Hash: (\w+)$", printed, re.M))


def lowered_size(module: bytes) -> int:
    lowered = llvm("llc", "-filetype=obj", "-o", "-", input=module).stdout
    sections = _text(llvm("llvm-size", "--format=sysv", "-", input=lowered).stdout)
    return sum(map(int, re.findall(r"^(?:\.text\S*|__text) +(\d+)", sections, re.M)))


def module_text(module: bytes) -> bytes:
    """What llvm-dis prints, less the ThinLTO summary and the empty line before it."""
    return re.split(rb"\n\^0 = ", llvm("llvm-dis", "-", input=module).stdout)[0]


def analyzer_text(path: Path, *flags: str) -> bytes:
    """What llvm-bcanalyzer prints for a file in the current folder."""
    return llvm("llvm-bcanalyzer", *flags, path.name, cwd=path.parent).stdout


def same_but_for_unknown_names(ours: bytes, theirs: bytes) -> bool:
    def agree(our_line: bytes, their_line: bytes) -> bool:
        unknown = re.search(rb"Unknown(?:Code|Block)\d+|(?<=\d)(?=:$)", their_line)
        if not unknown:
            return False
        before, after = their_line[:unknown.start()], their_line[unknown.end():]
        name = our_line[len(before):len(our_line) - len(after)]
        return our_line == before + name + after and bool(
            re.fullmatch(rb"\w+( (codeid|BlockID)=\d+)?| \(\w+\)", name))

    our_lines, their_lines = ours.split(b"\n"), theirs.split(b"\n")
    return len(our_lines) == len(their_lines) and all(
        a == b or agree(a, b) for a, b in zip(our_lines, their_lines))
