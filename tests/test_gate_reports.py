"""The gate's Markdown, SARIF and JUnit, read by real parsers, and the manual's recipes."""

import json
import os
import re
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
import yaml

from harness import inputs
from harness.tools import CASES, TOP, run

MANUAL = (TOP / "docs/gate.md").read_text()
NAMES = ["`a``b`", "a|b", "x\n\n# y", "@octocat #1 :tada:", "<img src=x>&amp;]]>\"'", " a ",
         "bell\x07\r\ufffe", "{0} [a](1) \\", "**a** _b_ ~~c~~ $d$", "www.example.com é%20?#:"]


def visible(text: str) -> str:
    return re.sub("[\0-\x1f\ufffe]",
                  lambda found: "".join(f"\\x{byte:02X}" for byte in found[0].encode()), text)


def frames(names: list[str], size: int) -> bytes:
    """Remarks that give each function a frame, in a file that is named after it."""
    quoted = [json.dumps(name) for name in names]
    return "".join(f"--- !Analysis\nPass: prologepilog\nName: StackSize\n"
                   f"DebugLoc: {{ File: {name}, Line: 7, Column: 0 }}\nFunction: {name}\n"
                   f"Args:\n  - NumStackBytes: '{size}'\n...\n" for name in quoted).encode()


def assert_github_accepts(log: dict) -> None:
    assert log["invocations"][0]["executionSuccessful"]
    for rule in log["tool"]["driver"]["rules"]:
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    prints = {result["partialFingerprints"]["primaryLocationLineHash"] for result in log["results"]}
    assert len(prints) == len(log["results"])
    assert all(result["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1
               for result in log["results"])


def reports(daemon, base: bytes, head: bytes, status: int) -> dict:
    query = {"base": daemon.run_job("function_size", base)["id"]}
    verdict = daemon.post("/v1/gate", head, **query).expect(status).json()
    markdown, sarif, junit = (
        daemon.post(f"/v1/gate.{extension}", head=verdict["head"], **query).expect(status).body
        for extension in ("md", "sarif", "xml"))
    html = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
               input=markdown).stdout.decode()
    assert len(markdown) < 40_000 and json.loads(sarif)["version"] == "2.1.0"
    assert_github_accepts(json.loads(sarif)["runs"][0])
    suites = ElementTree.fromstring(junit)
    for count, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]:
        assert int(suites.attrib[count]) == len(suites.findall(f".//{tag}"))
    return {"json": verdict, "page": ElementTree.fromstring(f"<page>{html}</page>"),
            "run": json.loads(sarif)["runs"][0], "suites": suites}


def case(name: str) -> bytes:
    return (CASES / "gate" / name / "k.opt.yaml").read_bytes()


def text_of(element: ElementTree.Element) -> str:
    return "".join(element.itertext())


def test_every_report_has_each_finding(daemon):
    got = reports(daemon, case("base"), case("pr"), 409)
    findings = got["json"]["findings"]
    assert text_of(got["page"][0]) == "Optimization gate: fail (2 failures, 1 warning)"
    assert any(finding["reason"] for finding in findings)
    tests = got["suites"].findall(".//testcase[@file]")
    for finding, item, result, test in zip(findings, got["page"].findall("ul/li"),
                                           got["run"]["results"], tests, strict=True):
        for part in (finding["function"], finding["message"], finding["reason"]):
            assert part in text_of(item) and part in text_of(test)
            assert part in result["message"]["text"]
        place = f"{finding['file']}:{finding['line']}"
        assert place in text_of(item) and place in text_of(test)
        assert result["locations"][0]["physicalLocation"] == {
            "artifactLocation": {"uri": "k.cpp"}, "region": {"startLine": finding["line"]}}
        fails = finding["level"] == "fail"
        assert (result["level"] == "error") == fails == (test.find("failure") is not None)
        assert result["ruleId"] in [rule["id"] for rule in got["run"]["tool"]["driver"]["rules"]]


def test_only_a_pass_looks_green(daemon):
    passed = reports(daemon, case("base"), case("shift"), 200)
    assert passed["run"]["results"] == [] and passed["run"]["invocations"][0]["executionSuccessful"]
    assert passed["suites"].get("failures") == passed["suites"].get("errors") == "0"
    unsure = reports(daemon, case("base"), frames(["f"], 8), 424)
    assert unsure["run"]["properties"]["verdict"] == "inconclusive"
    assert {result["level"] for result in unsure["run"]["results"]} == {"error"}
    assert "inconclusive" in text_of(unsure["page"][0])
    advice = unsure["json"]["problems"][0]["message"]
    assert advice in text_of(unsure["page"]) and advice in unsure["suites"].find(".//error").text


def test_names_stay_text_in_reports(daemon):
    got = reports(daemon, frames(NAMES, 8), frames(NAMES, 9000), 409)
    page = got["page"]
    assert {node.tag for node in page.iter()} == {"page", "h3", "ul", "li", "strong", "code", "p"}
    assert {visible(name) for name in NAMES} <= {code.text for code in page.iter("code")}
    assert not re.search("[@#$]", "".join(code.tail or "" for code in page.iter("code")))
    assert {test.get("file") for test in got["suites"].findall(".//testcase[failure]")} == {
        visible(name) for name in NAMES}
    messages = {}
    for result in got["run"]["results"]:
        name = result["locations"][0]["logicalLocations"][0]["fullyQualifiedName"]
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert unquote(uri) == name and re.fullmatch("[A-Za-z0-9%/._~-]+", uri)
        messages[name] = result["message"]["text"]
    assert set(messages) == set(NAMES)
    assert messages["{0} [a](1) \\"].startswith(r"{{0}} \[a\](1) \\: ")


@pytest.mark.parametrize("count, stem", [(5003, "f"), (30, "é" + "`" * 3000)], ids=["many", "long"])
def test_reports_say_what_they_leave_out(daemon, count, stem):
    names = [f"{stem}{number}" for number in range(count)]
    got = reports(daemon, frames(names, 8), frames(names, 9000), 409)
    items = [text_of(item) for item in got["page"].iter("li")]
    shown = sum(item.startswith("Fail") for item in items)
    assert 0 < shown <= 20 and f"and {count - shown} more findings" in items[shown]
    assert len(got["json"]["findings"]) == count
    assert len(got["run"]["results"]) == int(got["suites"].get("failures")) == min(count, 5000)
    for rest in (json.dumps(got["run"]["invocations"]), text_of(got["suites"])):
        assert ("the JSON report lists: 3" in rest) == (count > 5000)


def test_report_format_follows_accept(daemon):
    job = daemon.run_job("function_size", case("base"))["id"]
    for media_type in ("text/markdown", "application/sarif+json", "application/xml"):
        reply = daemon.post("/v1/gate", headers={"Accept": media_type}, base=job, head=job)
        assert reply.expect(200).headers.get_content_type() == media_type
    refusal = daemon.post("/v1/gate.csv", case("pr"), base=job).problem(400, "bad_parameter")
    assert ".sarif" in refusal["detail"]


def blocks(language: str) -> list[str]:
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def recipes() -> dict[str, list[str]]:
    """Each one's command for the baseline, and that for the gate."""
    github, gitlab = map(yaml.safe_load, blocks("yaml"))
    return {"shell": blocks("sh")[0].split("\n\n")[:2],
            "github": [step["run"] for step in github],
            "gitlab": ["".join(gitlab[job]["script"]) for job in ("baseline", "gate")]}


@pytest.mark.parametrize("system, report", [("shell", ""), ("github", "summary"),
                                            ("gitlab", "gate.xml")])
def test_the_manuals_gate_recipes(start_daemon, tmp_path, system, report):
    tokens = inputs.write_tree(tmp_path, {"tokens": "secret write\n"}) / "tokens"
    tokens.chmod(0o600)
    daemon = start_daemon(*([] if system == "shell" else ["--token-file", tokens]))
    environment = {"PATH": os.environ["PATH"], "IRSTATD": daemon.url, "TOKEN": "secret",
                   "GITHUB_SHA": "abc", "CI_COMMIT_SHA": "abc", "GITHUB_STEP_SUMMARY": "summary"}

    def step(command: str, build: str) -> tuple[int, bytes]:
        shutil.copytree(CASES / "gate" / build, tmp_path / "build", dirs_exist_ok=True)
        inputs.compile_object(tmp_path / "build/m.o", "int main(void) { return 0; }")
        done = run("bash", "-euo", "pipefail", "-c", command, check=False, cwd=tmp_path,
                   env=environment)
        return done.returncode, done.stdout

    baseline, gate = recipes()[system]
    status, printed = step(gate, "base")
    assert status == 22 and b"no succeeded job has the labels" in printed
    assert not (tmp_path / "gate.xml").exists()
    assert step(baseline, "base")[0] == 0
    assert step(gate, "shift")[0] == 0
    status, printed = step(gate, "pr")
    assert status == 22
    assert b"lost_vectorization" in ((tmp_path / report).read_bytes() if report else printed)
    if system == "shell":
        (tmp_path / "rules.json").write_text(
            '{"version": 1, "rules": [{"rule": "lost_vectorizaton"}]}')
        status, printed = step(blocks("sh")[0].split("\n\n")[2], "pr")
        assert status == 22 and b"lost_vectorizaton" in printed
        status, history = step(blocks("sh")[1], "base")
        assert status == 0 and re.fullmatch(rb"time,instructions\n[\dTZ:-]+,\d+\n", history)


def test_reports_give_coverage_labels_and_what_got_better(daemon):
    base = daemon.run_job("loops", case("pr"), **{"label.commit": "@old"})["id"]
    markdown, sarif, junit = (
        daemon.post(f"/v1/gate.{extension}", case("base"), base=base, **{"label.commit": "new"})
        .expect(200).text for extension in ("md", "sarif", "xml"))
    for text in markdown, sarif, junit:
        assert all(part in text for part in ("@old", "the loop is now vectorized", "cannot see"))
    assert "(`commit=new`)" in markdown and "Compared 5 functions by remarks" in markdown


def test_a_warning_is_whole_in_a_junit_name_and_in_a_code_span(daemon):
    def call(tag: str, words: str) -> bytes:
        return frames(["f.llvm.123"], 8) + (
            f"--- !{tag}\nPass: inline\nName: N\nFunction: f.llvm.123\nArgs:\n  - Callee: g\n"
            f"  - Caller: f\n  - String: '{words}'\n...\n").encode()

    got = reports(daemon, call("Passed", ""), call("Missed", " (cost=45, threshold=45)"), 200)
    assert {"(cost=45, threshold=45)", "f"} <= {code.text for code in got["page"].iter("code")}
    assert any("f: g is no longer inlined (compiler: (cost=45" in test.get("name")
               for test in got["suites"].iter("testcase"))
