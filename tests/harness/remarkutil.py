"""llvm-remarkutil's answers for one file beside the daemon's, in forms that can be compared."""

import json
import re
from pathlib import Path
from typing import Any

from .client import Client, Row
from .tools import llvm

LOCATION = r"DebugLoc: +\{ File: '?(.*?)'?,\s+Line: (\d+),\s+Column: (\d+) \}"


def _run(*arguments: object, **options: Any) -> str:
    return llvm("llvm-remarkutil", *arguments, **options).stdout.decode()


def _table(*arguments: object) -> list[Row]:
    """The tool quotes nothing, so only the first column can hold a comma."""
    header, *lines = _run(*arguments).splitlines()
    names = header.split(",")
    rows = [line.rsplit(",", len(names) - 1) for line in lines]
    return [dict(zip(names, [*row[:-1], int(row[-1])])) for row in rows]


def _instruction_mix(file: Path) -> list[Row]:
    """The tool leaves the order of ties to chance."""
    rows = _table("instruction-mix", "--report_style=csv", file)
    return sorted(rows, key=lambda row: (-row["Count"], row["Instruction"]))


def _extreme_call(summary: str, which: str) -> Row:
    found = re.search(rf"{which}ProfitCost: +'(.*)'\s+(?:{LOCATION})?[\s\S]*?Threshold: +'(.*)'",
                      summary)
    if not found:
        return {}
    return {"cost": int(found[1]), "threshold": int(found[5]),
            "site": found[2] and ":".join(found.group(2, 3, 4))}


def _callee(summary: str) -> Row:
    head, _, arguments = summary.partition("\nArgs:")
    counts = {name: int(count) for name, count in
              re.findall(r"- (\w+): +'(\d+)'", arguments.partition("')'")[0])}
    row = {"callee": re.findall(r"Function: +'?(.*?)'?$", head)[0], "calls": sum(counts.values())}
    if place := re.search(LOCATION, head):
        row |= {"file": place[1], "line": int(place[2]), "column": int(place[3])}
    most = _extreme_call(arguments, "Most")
    # The tool leaves out the least profitable call where it is also the most profitable.
    for which, call in [("least", _extreme_call(arguments, "Least") or most), ("most", most)]:
        row |= {f"{which}_profitable_{name}": value for name, value in call.items()}
    return row | counts


def _inline_summary(file: Path) -> list[Row]:
    printed = _run("summary", "--inline-callees", "--serializer=yaml", file)
    return [_callee(summary) for summary in printed.split("--- !Analysis\n")[1:]]


def _sizes(file: Path) -> dict[str, tuple[int, int]]:
    """The tool refuses a file with no instruction counts."""
    report = json.loads(_run("size-diff", "--report_style=json", file, file, check=False) or "{}")
    return {entry["FunctionName"]: (max(entry["InstCount"]), max(entry["StackSize"]))
            for part in ("InBoth", "OnlyInA", "OnlyInB") for entry in report.get(part, [])}


def _sums(file: Path, key: str) -> list[Row]:
    rows = _table("count", "--count-by=arg", f"--args={key}", "--group-by=total",
                  "--remark-name=InstructionCount", file)
    return [{key: rows[0][key] if rows else 0}]


def _filled(rows: list[Row]) -> list[Row]:
    return [{name: value for name, value in row.items() if value is not None and
             (value != 0 or not name[0].isupper())} for row in rows]


def both_answers(daemon: Client, file: Path, annotation_type: str) -> dict[str, tuple[Any, Any]]:
    """Ours and the tool's, for each table."""
    counts = "instruction_count,annotation_count"
    job = daemon.run_job(f"{counts},instruction_mix,inline_summary,function_size", file,
                         annotation_type=annotation_type)
    located = daemon.run_job(counts, file, annotation_type=annotation_type, use_debug_loc=1)
    # The tool takes a missing figure as 0, and the last of a name's figures.
    sizes = {row["function"]: (row["instructions"] or 0, row["stack_bytes"] or 0)
             for row in daemon.result(job, "function_size")}
    answers = {
        "instruction_mix": (daemon.result(job, "instruction_mix"), _instruction_mix(file)),
        "inline_summary": (_filled(daemon.result(job, "inline_summary")),
                           _filled(_inline_summary(file))),
        "function_size": (sizes, _sizes(file)),
        "remark_keys": (daemon.analyze("remark_keys", file, keys="NumInstructions",
                                       remark_name="InstructionCount"),
                        _sums(file, "NumInstructions"))}
    for name, command in [
            ("instruction_count", ["instruction-count"]),
            ("annotation_count", ["annotation-count", f"--annotation-type={annotation_type}"])]:
        answers[name] = (daemon.result(job, name), _table(*command, file))
        answers[f"{name} with locations"] = (daemon.result(located, name),
                                             _table(*command, "--use-debug-loc", file))
    return answers
