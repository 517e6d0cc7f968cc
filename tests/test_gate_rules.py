"""The gate's verdicts: each rule, scopes, missing evidence, and mistakes in the rules."""

import json
import random
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pytest

from harness.client import Client, Reply
from harness.inputs import tar, yaml_remark
from harness.tools import CASES, TOP

STATUS = {"pass": 200, "fail": 409, "inconclusive": 424}
Files = dict[str, str]
Document = dict[str, Any]


def case(name: str) -> Files:
    folder: Path = CASES / name
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.yaml")}


def post(daemon: Client, base: Files, head: Files, rules: bytes | None) -> Reply:
    job = daemon.run_job("function_size", tar(base))
    parts = {"build.tar": tar(head)} | ({} if rules is None else {"rules": rules})
    return daemon.post_form("/v1/gate", parts, base=job["id"])


def gate(daemon: Client, verdict: str, base: Files, head: Files, *rules: Document) -> Document:
    document = json.dumps({"version": 1, "rules": rules}).encode() if rules else None
    reply = post(daemon, base, head, document).expect(STATUS[verdict]).json()
    assert reply["verdict"] == verdict
    return reply


def found(reply: Document, rule: str | None = None) -> list[tuple[str, str, str, int]]:
    return [(each["rule"], each["level"], each["function"], each["line"])
            for each in reply["findings"] if rule in (None, each["rule"])]


def problems(reply: Document) -> str:
    return "\n".join(problem["message"] for problem in reply["problems"])


def without(files: Files, *words: str) -> Files:
    """Less the remarks that hold all the words."""
    return {name: "".join(each for each in re.split(r"(?m)^(?=--- )", text)
                          if not all(word in each for word in words))
            for name, text in files.items()}


def remark(kind: str, source: str, name: str, function: str, line: int, **arguments: object) -> str:
    listed = [f"{key}: '{value}'" for key, value in arguments.items()]
    return yaml_remark(kind, source, name, function, listed, ("a.c", line, 3))


def code(function: str, instructions: int = 100, frame: int = 8) -> str:
    return (remark("Analysis", "prologepilog", "StackSize", function, 1, NumStackBytes=frame)
            + remark("Analysis", "asm-printer", "InstructionCount", function, 1,
                     NumInstructions=instructions))


def vector(function: str, line: int) -> str:
    return remark("Passed", "loop-vectorize", "Vectorized", function, line, VectorizationFactor=4)


def scalar(function: str, line: int) -> str:
    return remark("Missed", "loop-vectorize", "MissedDetails", function, line,
                  String="loop not vectorized")


def inlined(function: str, callee: str) -> str:
    return remark("Passed", "inline", "Inlined", function, 2, Callee=callee, Caller=function)


def calls(function: str, callee: str, why: str = "too costly") -> str:
    return remark("Missed", "inline", "Refused", function, 2, Callee=callee, Caller=function,
                  String=f" because {why}")


def unit(*remarks: str) -> Files:
    return {"a.opt.yaml": "".join(remarks)}


BASE, PR = case("gate/base"), case("gate/pr")
SCALE = "scale(float*, float const*, int)"


def test_moved_lines_give_no_finding(daemon):
    reply = gate(daemon, "pass", BASE, case("gate/shift"))
    assert reply["findings"] == reply["problems"] == []
    assert [rule["judged"] for rule in reply["rules"]] == [True] * 4


def test_a_bad_change_fails_with_names_lines_and_reasons(daemon):
    reply = gate(daemon, "fail", BASE, PR)
    assert found(reply) == [("lost_vectorization", "fail", SCALE, 8),
                            ("stack_growth", "fail", "format(long)", 12),
                            ("lost_inlining", "warn", "digest(int const*)", 11)]
    loop, frame, call = reply["findings"]
    assert "call instruction cannot be vectorized" in loop["reason"]
    assert "from 72 to 4104 bytes" in frame["message"]
    assert "mix(int)" in call["message"] and "noinline" in call["reason"]
    assert reply["problems"] == []


def test_static_functions_of_one_name_stay_apart(daemon):
    base, head = case("same-name/base"), case("same-name/head")
    gate(daemon, "pass", base, head, {"rule": "stack_growth", "files": ["b"]})
    finding, = gate(daemon, "fail", base, head)["findings"]
    assert "a/util" in finding["message"]
    before, after = map(int, re.findall(r"\d+", finding["message"]))
    assert (finding["function"], after - before) == ("work", 7984)


def test_rust_hashes_do_not_matter_and_codegen_units_do(daemon):
    base = case("rust-loops/cgu1")
    reply = gate(daemon, "pass", base, case("rust-loops/cgu1-other-metadata"))
    assert reply["findings"] == reply["warnings"] == []
    reply = gate(daemon, "inconclusive", base, case("rust-loops/cgu16"))
    assert "-Ccodegen-units=1" in problems(reply) and reply["findings"] == []
    reply = gate(daemon, "fail", base, base, {"rule": "must_vectorize", "files": ["lib.rs"]})
    assert [each["function"] for each in reply["findings"]] == ["lib::fadd"]


def test_link_time_remarks_count_and_are_missed(daemon):
    linked = case("lto/thin")
    reply = gate(daemon, "pass", linked, linked, {"rule": "must_vectorize", "functions": ["run"]})
    assert reply["findings"] == []
    compiled = {name: text for name, text in linked.items() if ".ld." not in name}
    assert "when linking" in problems(gate(daemon, "inconclusive", linked, compiled))


def test_empty_remarks_never_pass(daemon):
    empty = case("empty-remarks")
    for base in empty, BASE:
        assert "-fsave-optimization-record" in problems(gate(daemon, "inconclusive", base, empty))


def test_damage_is_inconclusive_and_a_failure_comes_first(daemon):
    damaged = {"cut.opt.yaml": "--- !Missed\nPass: inline\nName: Never"}
    assert "cut.opt.yaml" in problems(gate(daemon, "inconclusive", BASE, BASE | damaged))
    assert "cut.opt.yaml" in problems(gate(daemon, "fail", BASE, PR | damaged))


@pytest.mark.parametrize("words, flag", [
    (["loop-vectorize"], "loop-vectorize"), (["loop-vectorize", "scale"], "loop-vectorize"),
    (["prologepilog"], "prologepilog"), (["prologepilog", "format"], "prologepilog"),
    (["asm-printer", "widen"], "asm-printer"), (["Pass:            inline"], "with inline in")])
def test_evidence_that_went_missing(daemon, words, flag):
    reply = gate(daemon, "inconclusive", BASE, without(BASE, *words))
    assert flag in problems(reply) and reply["findings"] == []


def test_a_file_that_is_emptied_left_out_or_deleted(daemon):
    library = {"b.opt.yaml": code("g")}
    caller = unit(code("f"), calls("f", "g", "its definition is unavailable"))
    for head in caller | {"b.opt.yaml": ""}, caller:
        assert "g in b.opt.yaml" in problems(gate(daemon, "inconclusive", caller | library, head))
    reply = gate(daemon, "pass", unit(code("f")) | library, unit(code("f")))
    assert any("b.opt.yaml" in warning for warning in reply["warnings"])


OTHER = code("other") + vector("other", 90) + inlined("other", "x")


@pytest.mark.parametrize("base, head, lost", [
    pytest.param(vector("f", 5), code("f", 10), [], id="deleted"),
    pytest.param(vector("f", 5), scalar("f", 3) + vector("f", 9), [], id="new scalar loop"),
    pytest.param(vector("f", 5) + scalar("f", 9), scalar("f", 5) + vector("f", 9), [],
                 id="swapped"),
    pytest.param(vector("f", 5) + vector("f", 9), vector("f", 9) + scalar("f", 13), [13],
                 id="moved onto the other's line"),
    pytest.param(vector("f", 5) * 2, vector("f", 5), [], id="one copy fewer"),
    pytest.param(vector("f", 5) * 2, vector("f", 5) + scalar("f", 5), [5], id="one copy scalar"),
    pytest.param(code("g") + vector("g", 5), inlined("f", "g") + vector("f", 7), [], id="inlined"),
    pytest.param(code("g") + vector("g", 5), inlined("f", "g") + scalar("f", 7), [7],
                 id="inlined and lost"),
    pytest.param(vector("f", 5), re.sub("DebugLoc.*\n", "", scalar("f", 5)), [0],
                 id="no location")])
def test_what_counts_as_a_lost_loop(daemon, base, head, lost):
    head += "" if "StackSize" in head else code("f")
    reply = gate(daemon, "fail" if lost else "pass", unit(OTHER, base, code("f")),
                 unit(OTHER, head))
    assert [each["line"] for each in reply["findings"]] == lost


def test_a_project_with_no_loops_passes(daemon):
    build = unit(code("f"), inlined("f", "g"))
    gate(daemon, "pass", build, build)
    gate(daemon, "pass", build, build, {"rule": "stack_growth", "level": "off"})


def test_inlining_is_lost_only_if_the_call_stays(daemon):
    base = unit(code("f"), inlined("f", "gone"), inlined("f", "kept"), calls("f", "never"))
    head = unit(code("f"), calls("f", "kept"), calls("f", "never"), calls("f", "new"))
    finding, = gate(daemon, "pass", base, head)["findings"]
    assert (finding["message"], finding["reason"]) == ("kept is no longer inlined", "too costly")


def test_default_thresholds_are_exclusive_and_the_worst_comes_first(daemon):
    base = unit(*map(code, "abc"), code("d", 1000), code("e", 1000))
    head = unit(code("a", 150, 1032), code("b", 151, 1033), code("c", 100, 9000), code("d", 1100),
                code("e", 1101), code("new", 9000, 9000))
    assert [(rule, name) for rule, _, name, _ in found(gate(daemon, "fail", base, head))] == [
        ("stack_growth", "c"), ("stack_growth", "b"),
        ("instruction_growth", "e"), ("instruction_growth", "b")]


def test_levels_thresholds_and_several_entries(daemon):
    reply = gate(daemon, "pass", BASE, PR, {"rule": "lost_vectorization", "level": "warn"},
                 {"rule": "stack_growth", "max_bytes": 4032},
                 {"rule": "lost_inlining", "level": "off"})
    assert found(reply) == [("lost_vectorization", "warn", SCALE, 8)]
    reply = gate(daemon, "fail", unit(code("f")), unit(code("f"), code("g", 1, 50),
                                                       code("h", 1, 51)),
                 {"rule": "stack_limit", "level": "warn", "max_bytes": 8},
                 {"rule": "stack_limit", "max_bytes": 50})
    assert found(reply) == [("stack_limit", "fail", "h", 1), ("stack_limit", "warn", "g", 1)]


@pytest.mark.parametrize("scope, fires", [
    ({"functions": ["scale"]}, True), ({"functions": [SCALE]}, True),
    ({"functions": ["_Z5scalePfPKfi"]}, True), ({"functions": ["s*e"]}, True),
    ({"functions": ["widen"]}, False), ({"except_functions": ["scale"]}, False),
    ({"files": ["*.cpp"]}, True), ({"files": ["k.cpp"], "functions": ["widen"]}, False)])
def test_scopes(daemon, scope, fires):
    reply = gate(daemon, "fail", BASE, PR, {"rule": "lost_vectorization", **scope},
                 {"rule": "must_vectorize", **scope})
    assert len(found(reply, "lost_vectorization")) == len(found(reply, "must_vectorize")) == fires
    assert reply["problems"] == []


@pytest.mark.parametrize("rule, place", [
    ({"rule": "stack_growth", "functions": ["scale", "scal"]}, "rules[0].functions[1]"),
    ({"rule": "lost_inlining", "files": [".cpp"]}, "rules[0].files[0]"),
    ({"rule": "must_vectorize", "functions": ["digest"]}, "matches no loop")])
def test_a_scope_that_matches_nothing(daemon, rule, place):
    assert place in problems(gate(daemon, "inconclusive", BASE, BASE, rule))


def test_a_growth_limit_on_any_column(daemon):
    base = unit(code("f"), code("g"), calls("f", "x"))
    head = unit(code("f", 110), code("g", 111), code("new", 9), calls("f", "x") * 3)
    sizes = {"rule": "column_growth", "type": "function_size", "column": "instructions"}
    reply = gate(daemon, "fail", base, head, sizes | {"max_percent": 10},
                 sizes | {"per": "total", "max_increase": 29},
                 sizes | {"per": "total", "max_increase": 30, "except_functions": ["f"]},
                 {"rule": "column_growth", "type": "inline_summary", "column": "Refused",
                  "parameters": {"pass_name": "inline"}})
    assert [(each["function"], each["message"]) for each in reply["findings"]] == [
        ("g", "instructions of function_size grew from 100 to 111"),
        ("", "the total instructions of function_size grew from 200 to 230"),
        ("", "Refused of inline_summary grew from 1 to 3 for callee x")]


def entry(**members: object) -> bytes:
    return json.dumps({"version": 1, "rules": [members]}).encode()


@pytest.mark.parametrize("document, words", [
    (b'{"version": 1,\n "rules": [,]}', ["line 2, column"]),
    (b'{"version": 1, "version": 1}', ["duplicate"]),
    (b'{"version": 2, "rules": []}', ["version"]),
    (b'{"version": 1, "rule": []}', ["'rules'"]),
    ('{"version": 1, "rules": []}'.encode("utf-16"), ["UTF-16"]),
    (entry(rule="stack_grwth"), ["rules[0].rule", "'stack_growth'"]),
    (entry(rule="stack_growth", level="fial"), ["rules[0].level", "'fail'"]),
    (entry(rule="stack_growth", max_byte=1), ["rules[0]", "'max_bytes'"]),
    (entry(rule="stack_growth", max_bytes="1"), ["rules[0].max_bytes"]),
    (entry(rule="stack_growth", files="a.c"), ["rules[0].files"]),
    (entry(rule="stack_growth", level="off", files=["a.c"]), ["except_files"]),
    (entry(rule="stack_limit"), ["rules[0].max_bytes"]),
    (entry(rule="column_growth", type="loop", column="copies"), ["rules[0].type", "'loops'"]),
    (entry(rule="column_growth", type="loops", column="copys"), ["rules[0].column", "copies"]),
    (entry(rule="column_growth", type="loops", column="advice"), ["rules[0].column", "text"]),
    (entry(rule="column_growth", type="loops", column="copies", parameters={"function": "f"}),
     ["rules[0].parameters", "only once"])])
def test_a_mistake_names_its_place(daemon, document, words):
    detail = post(daemon, BASE, BASE, document).problem(400, "bad_parameter")["detail"]
    assert all(word in detail for word in words), detail


def test_the_manuals_example_with_a_bom_and_crlf(daemon):
    example = (TOP / "docs/gate-rules.md").read_text().split("```")[1].removeprefix("json")
    reply = post(daemon, BASE, PR, example.replace("\n", "\r\n").encode("utf-8-sig")).expect(409)
    assert {rule for rule, *_ in found(reply.json())} >= {"must_vectorize", "stack_limit"}


def test_many_patterns_cover_what_each_would_alone(daemon):
    choose = random.Random(1)
    names = sorted({"".join(choose.choices("ab_", k=choose.randrange(1, 9))) for _ in range(300)})
    files = {"a.opt.yaml": "".join(code(name, frame=99) for name in names)}
    for count in 1, 3, 40:
        patterns = ["".join(choose.choices("aab_*", k=choose.randrange(3, 7)))
                    for _ in range(count)]
        rule = {"rule": "stack_limit", "max_bytes": 1, "functions": [*patterns, names[0]]}
        assert {each[2] for each in found(gate(daemon, "fail", files, files, rule))} == {
            name for name in names if any(fnmatchcase(name, each) for each in rule["functions"])}
