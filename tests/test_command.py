"""irstat: its tables, its gate, its packs, and its private daemon."""

import csv
import http.server
import io
import json
import os
import re
import select
import shutil
import signal
import socket
import tarfile
import threading
import urllib.request
from xml.etree import ElementTree

import pytest

from harness import inputs
from harness.client import Client
from harness.daemon import Daemon
from harness.tools import CASES, TOP, run, wait_until

SAMPLE = TOP / "etc/sample.ll"
LOOP = "void scale(float *restrict a, int n) {\n  for (int i = 0; i < n; i++)\n    %s\n}\n"
FAST, SLOW = LOOP % "a[i] *= 2;", LOOP % "a[i + 1] = a[i] * a[i] + 2;"
CLANG = "clang -O2 -gline-tables-only -fsave-optimization-record -c"


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def functions(*names: str) -> str:
    return "".join(f'define void @"{name}"() {{\n  ret void\n}}\n' for name in names)


def build(irstat, side: str, source: str) -> str:
    inputs.write_tree(irstat.folder / side, {"src/a.c": source, "out/notes.txt": "litter"})
    irstat.shell(f"cd {side} && {CLANG} src/a.c -o out/a.o").expect()
    return f"{side}/out"


def read_until(terminal: int, pattern: bytes) -> None:
    shown = bytearray()

    def has_come() -> object:
        if select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 9999))
        return re.search(pattern, shown)

    wait_until(has_come, f"the terminal shows {pattern!r}")


@pytest.fixture(params=["private", "server"])
def anywhere(request, irstat):
    if request.param == "server":
        irstat.environment["IRSTAT_SERVER"] = request.getfixturevalue("daemon").url
    return irstat


@pytest.fixture
def slow(tmp_path):
    """The words of a job that takes minutes."""
    (tmp_path / "slow").mkdir()
    for number in range(400):
        (tmp_path / f"slow/{number}.ll").write_text(
            functions(*(f"f{number}_{each}" for each in range(400))))
    return ["passes", "slow", "--cache=0"]


def test_a_pipe_gets_the_apis_csv(irstat, daemon, tmp_path):
    inputs.write_tree(tmp_path, {"c/p/a.ll": SAMPLE.read_text(), "c/q/b.ll": functions("b")})
    shape = {"sort": "-BasicBlockCount", "where": "function:ne:sum"}
    ended = irstat("properties", "c", *(f"--{name}={value}" for name, value in shape.items()))
    expected = daemon.post("/v1/analyze/properties.csv", corpus_dir=tmp_path / "c", **shape)
    assert (ended.expect().out, ended.err) == (expected.expect(200).text, "")
    assert not irstat.processes() and not irstat.run_folders()
    assert any(path.is_file() for path in irstat.home.glob(".cache/irstat/irstatd-cache/*/*"))


def test_several_paths_keep_their_names_and_are_read_once(anywhere, tmp_path):
    inputs.write_tree(tmp_path, {"x/a.ll": functions("f"), "y/a.ll": functions("g"),
                                 'q "é".ll': functions("h")})
    before = set(tmp_path.rglob("*"))
    ended = anywhere("properties", "x/", "x/a.ll", "./y/a.ll", 'q "é".ll').expect()
    assert sorted((row["module"], row["function"]) for row in rows(ended.out)) == [
        ('q "é".ll', "h"), ("x/a.ll", "f"), ("y/a.ll", "g")]
    assert set(tmp_path.rglob("*")) == before


def test_standard_input_and_a_list_in_a_file(anywhere, tmp_path):
    (tmp_path / "names").write_bytes(b"\xef\xbb\xbfsum\r\n")
    ended = anywhere.shell(f"cat {SAMPLE} | irstat static_counts - --include=@names").expect()
    assert [row["function"] for row in rows(ended.out)] == ["sum"]


def test_the_extension_chooses_the_format(irstat, tmp_path):
    for name in "t.json", "t.ndjson", "t.CSV":
        assert irstat("properties", SAMPLE, "-o", name).expect().out == ""
    table = json.loads((tmp_path / "t.json").read_text())["rows"]
    assert table == list(map(json.loads, (tmp_path / "t.ndjson").read_text().splitlines()))
    assert len(rows((tmp_path / "t.CSV").read_text())) == len(table) == 3
    irstat("properties", SAMPLE, "--sort=nothing", "-o", "t.json").expect(3)
    assert json.loads((tmp_path / "t.json").read_text())["rows"] == table
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("width", [30, 80, 200])
def test_a_terminal_gets_a_table_that_fits(irstat, tmp_path, width):
    (tmp_path / "a.ll").write_text(functions("_ZN1n5outerEic", "long" * 90))
    shown = irstat.on_terminal("properties", "a.ll", "--sort=MaxLoopDepth", width=width,
                               NO_COLOR="1").expect().out
    table = shown.rpartition("\033[K")[2]
    assert max(map(len, table.splitlines())) <= width and "\033" not in table
    assert all(part in table for part in ("n::ou", "…", "MaxLoopDepth", "No room for"))


def test_a_terminal_shows_every_analysis_of_a_module(irstat):
    for analysis in "module_hashes", "function_hashes", "static_counts", "bitstream_summary":
        source = inputs.compile_c(irstat.folder / "a.bc", FAST)
        assert len(irstat.on_terminal(analysis, source).expect().out.splitlines()) > 1
    assert "give -o FILE" in irstat.on_terminal("instrument", SAMPLE).expect(3).out


@pytest.mark.parametrize("options", [[], ["--format=csv"]])
def test_names_cannot_steer_a_terminal(irstat, tmp_path, options):
    inputs.write_tree(tmp_path, {"d/a.ll": functions(r"\1B]0;x\07\C2\9B2J\E2\80\AE"),
                                 "d/\033[2J.bc": "\0" * 99})
    shown = irstat.on_terminal("defined_function_names", "d", *options, NO_COLOR="1").expect(2).out
    assert r"\x1B]0;x\x07\xC2\x9B2J\xE2\x80\xAE" in shown and r"\x1B[2J.bc" in shown
    assert not re.search("[\033\007\x9b\u202e]", shown.replace("\033[K", ""))


def test_a_partial_result_names_its_failures(anywhere, tmp_path):
    inputs.write_tree(tmp_path, {"d/a.ll": functions("f"), "d/zeroed.bc": "\0" * 99})
    ended = anywhere("properties", "d").expect(2)
    assert [row["function"] for row in rows(ended.out)] == ["f"]
    assert "zeroed.bc" in ended.err and "1 of 2 inputs failed" in ended.err
    assert "zeroed.bc" in anywhere("properties", "d", "--partial").expect(0).err
    ended = anywhere("properties", "d/zeroed.bc").expect(3)
    assert ended.out == "" and "zeroed.bc" in ended.err


@pytest.mark.parametrize("words, said", [
    (["lops", "."], "the nearest is 'loops'"),
    (["gaet", "a", "b"], "the nearest is 'gate'"),
    (["properties", SAMPLE, "--srot=a"], "the nearest is --sort"),
    (["static_counts", SAMPLE, "--inclde=a"], "the nearest is 'include'"),
    (["properties", SAMPLE, "--sort=Usse"], "the nearest is 'Uses'"),
    (["properties", SAMPLE, "--limit", "3"], "--limit needs a value"),
    (["properties", SAMPLE, "-o", "t.xlsx"], "not as 'xlsx'"),
    (["properties", SAMPLE, "--report", "r.md"], "takes no --report"),
    (["properties", SAMPLE, "--workers", "many"], "'many' is not a whole number"),
    (["properties", "absent"], "cannot read absent: No such file"),
    (["properties"], "usage: irstat properties PATH"),
    (["loops", CASES / "gate/base", "--rfunction=("], "rfunction"),
    (["properties", CASES / "gate/base"], "properties reads bitcode"),
    (["gate", "latest:a=b", "."], "give --server"),
    (["gate", ".", ".", "--report", "r.html"], "end the name in .md"),
    (["gate", "absent", "."], "base: cannot read absent"),
    (["pack", ".", "-o", "p.tar.zst"], "none of the 0 files")])
def test_a_mistake_is_named(irstat, words, said):
    ended = irstat(*words).expect(3)
    assert said in ended.err and not ended.out and not list(irstat.folder.iterdir())


def test_list_and_help_come_from_the_catalogue(irstat, daemon):
    analyses = {each["name"]: each for each in daemon.get("/v1/analyses").json()["analyses"]}
    assert [line.split()[0] for line in irstat("list").expect().out.splitlines()[1:]] == list(
        analyses)
    described = irstat("help", "loops").expect().out
    assert described == irstat("loops", "--help").expect().out
    assert all(each["help"] in described
               for each in analyses["loops"]["parameters"] + analyses["loops"]["columns"])


def test_a_closed_pipe_ends_it_quietly(irstat, tmp_path):
    (tmp_path / "a.ll").write_text(functions(*(f"f{number}" for number in range(9000))))
    ended = irstat.shell("irstat properties a.ll | head -1").expect(128 + signal.SIGPIPE)
    assert ended.err == "" and not irstat.run_folders()


# ---- The gate, comparisons and packs

def test_the_gate_gives_its_verdict_and_every_report(anywhere, tmp_path):
    base, head = build(anywhere, "base", FAST), build(anywhere, "head", SLOW)
    anywhere("pack", base, "-o", "base.tar.zst").expect()
    assert anywhere("gate", "base.tar.zst", base).expect(0).out.startswith("pass: 0 errors")
    reports = [f"--report=r.{ending}" for ending in ("md", "sarif", "xml", "json")]
    for side in base, "base.tar.zst":
        printed = anywhere("gate", side, head, *reports).expect(1).out
        assert re.search(r"^src/a.c:2: error: scale: .*\[lost_vectorization\]$", printed, re.M)
    assert json.loads((tmp_path / "r.json").read_text())["verdict"] == "fail"
    assert json.loads((tmp_path / "r.sarif").read_text())["runs"][0]["results"]
    assert ElementTree.parse(tmp_path / "r.xml").find(".//failure") is not None
    assert "gate: fail" in (tmp_path / "r.md").read_text()

    (tmp_path / "rules").write_text(
        '{"version": 1, "rules": [{"rule": "lost_vectorization", "level": "warn"}]}')
    assert "src/a.c:2: warning: " in anywhere("gate", base, head, "--rules", "rules").expect(0).out
    (tmp_path / "rules").write_text("{")
    anywhere("gate", base, head, "--rules", "rules", "--report=r.md").expect(3)
    assert not (tmp_path / "r.md").exists()
    (tmp_path / head / "b.opt.yaml").write_bytes(bytes(99))
    assert "b.opt.yaml" in anywhere("gate", head, head).expect(2).out


def test_only_a_head_that_passed_becomes_the_baseline(irstat, start_daemon):
    irstat.environment["IRSTAT_SERVER"] = start_daemon().url
    base, head = build(irstat, "base", FAST), build(irstat, "head", SLOW)
    irstat("machine_code", base, "--rollup", "--label.on-branch=main").expect()
    for _ in range(2):
        irstat("gate", "latest:on-branch=main", head, "--label.on-branch=main",
               "--report=r.md").expect(1)
    for analysis in "machine_code", "loops":
        assert rows(irstat("compare", analysis, "latest:on-branch=main", head).expect().out)


def test_compare_shows_what_changed_first(anywhere):
    base, head = build(anywhere, "base", FAST), build(anywhere, "head", SLOW)
    [row] = rows(anywhere("compare", "machine_code", base, head).expect().out)
    shown = anywhere.on_terminal("compare", "machine_code", base, head, width=300).expect().out
    assert f"{row['bytes_base']} → {row['bytes_head']} ({int(row['bytes_delta']):+})" in shown
    assert shown.index("vector_loops") < shown.index("calls")


def test_a_pack_holds_what_is_read_and_the_sources_that_were_compiled(irstat, tmp_path):
    def packed() -> list[str]:
        archive = run("zstd", "-dc", tmp_path / "p/out/p.tar.zst").stdout
        return sorted(tarfile.open(fileobj=io.BytesIO(archive)).getnames())

    out = build(irstat, "p", FAST)
    (tmp_path / "secret").write_text("key")
    (tmp_path / out / "bad.bc").write_bytes(bytes(9))
    (tmp_path / out / "again").symlink_to(".")
    (tmp_path / out / "b.opt.yaml").write_text(
        "--- !Passed\nPass: p\nName: n\n"
        f"DebugLoc: {{File: {tmp_path}/secret, Line: 1, Column: 1}}\nFunction: f\n...\n")
    irstat("pack", out, "-o", "p/out/p.tar.zst").expect()
    first = (tmp_path / "p/out/p.tar.zst").read_bytes()
    files = [f"p/out/{name}" for name in ("a.o", "a.opt.yaml", "b.opt.yaml", "bad.bc")]
    assert packed() == [*files, "p/src/a.c"]
    irstat("pack", out, "-o", "p/out/p.tar.zst").expect()
    assert (tmp_path / "p/out/p.tar.zst").read_bytes() == first
    os.utime(tmp_path / "p/src/a.c", (2e9, 2e9))
    assert "1 source has changed" in irstat("pack", out, "-o", "p/out/p.tar.zst").expect().err
    assert packed() == files


def test_view_serves_the_page_to_its_user_alone(irstat, tmp_path):
    out = build(irstat, "p", FAST)
    (tmp_path / "browser").write_text('#!/bin/sh\ncp "$1" opening && mv opening opened\n')
    (tmp_path / "browser").chmod(0o755)
    with irstat.start("irstat", "view", out, BROWSER="./browser") as process:
        url = process.stdout.readline().decode().strip()
        port, token, job = re.fullmatch(r"http://127.0.0.1:(\d+)/#token=(\w+)(/.*)", url).groups()
        client = Client("127.0.0.1", int(port))
        client.get(f"/v1{job}").problem(401, "unauthorized")
        bearer = {"Authorization": f"Bearer {token}"}
        types = client.get(f"/v1{job}", headers=bearer).json()["types"]
        assert {"loops", "machine_code"} <= set(types) and "properties" not in types
        [source] = client.get(f"/v1{job}/sources", headers=bearer).rows()
        assert source["state"] == "found"
        wait_until((tmp_path / "opened").exists, "the browser has been opened")
        assert url in (tmp_path / "opened").read_text()
        process.send_signal(signal.SIGINT)
    assert not irstat.processes()


# ---- Interruptions

@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_after_a_signal(irstat, slow, number):
    with irstat.start("irstat", *slow) as process:
        wait_until(lambda: list(irstat.home.glob(".cache/irstat/run/*/state/work/*/plan")),
                   "the job runs")
        assert irstat.run_folders()[0].stat().st_mode & 0o077 == 0 and irstat.processes()
        process.send_signal(number)
    assert process.returncode == -number
    irstat.wait_until_gone()


def test_the_next_command_clears_up_after_a_killed_keeper(irstat, slow):
    with irstat.start("irstat", *slow) as process:
        wait_until(lambda: len(irstat.processes()) > 2, "the daemon runs")
        keeper = int(run("pgrep", "-P", process.pid).stdout)
        os.kill(keeper, signal.SIGKILL)
        process.kill()
    wait_until(lambda: not irstat.processes(), "the daemon has died")
    assert irstat.run_folders()
    irstat("list").expect()
    assert not irstat.run_folders()


def test_a_terminal_shows_progress_and_ctrl_c_cancels_the_job(irstat, start_daemon, slow):
    daemon = start_daemon()
    ours, theirs = os.openpty()
    with irstat.start("irstat", *slow, "--server", daemon.url, stderr=theirs) as process:
        read_until(ours, rb"Reading slow \[[#.]+\] \d+% \d+:\d\d left")
        process.send_signal(signal.SIGINT)
    os.close(ours)
    os.close(theirs)
    assert [job["state"] for job in daemon.get("/v1/jobs").json()["jobs"]] == ["cancelled"]


# ---- Servers

class Flaky(http.server.BaseHTTPRequestHandler):
    """Passes requests on to a daemon, and spoils the replies to POST as `faults` say."""

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        headers = {name: self.headers[name] for name in ("Content-Type", "Idempotency-Key")
                   if name in self.headers}
        fault = self.server.faults.pop(0) if body and self.server.faults else None
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.server.to + self.path, body, headers)
        with opener.open(request) as reply:
            answer = reply.read()
        if fault != "drop":
            self.send_response(fault or reply.status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    do_GET = do_POST = relay


@pytest.mark.parametrize("faults, status", [(["drop", 503, 429], 0), ([503] * 7, 3)])
def test_retries_are_bounded_and_make_one_job(irstat, start_daemon, faults, status):
    daemon = start_daemon()
    with http.server.HTTPServer(("127.0.0.1", 0), Flaky) as proxy:
        proxy.to, proxy.faults = daemon.url, list(faults)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        ended = irstat("properties", SAMPLE, f"--server=127.0.0.1:{proxy.server_port}")
        proxy.shutdown()
    assert len(rows(ended.expect(status).out)) == (0 if status else 3)
    assert len(proxy.faults) == (1 if status else 0)
    assert daemon.get("/v1/jobs").json()["total"] == 1


def test_a_token(irstat, start_daemon, tmp_path):
    (tmp_path / "tokens").write_text("secret write\n")
    server = f"--server={start_daemon('--token-file', tmp_path / 'tokens').url}/"
    assert "set IRSTAT_TOKEN" in irstat("list", server).expect(3).err
    assert "not one of the daemon's" in irstat("list", server, IRSTAT_TOKEN="x").expect(3).err
    irstat("properties", SAMPLE, server, IRSTAT_TOKEN="secret\r\n").expect()


def test_a_daemon_on_a_unix_socket(irstat):
    daemon = Daemon()
    path = daemon.folder / "socket"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    daemon.spawn("--listen", f"unix:{path}")
    try:
        wait_until(lambda: f"listening on unix:{path}" in daemon.log(), "it listens")
        assert len(rows(irstat("properties", SAMPLE, f"--server=unix:{path}").expect().out)) == 3
        rival = irstat.program("irstatd", "--state-dir=rival", f"--listen=unix:{path}")
        assert "Address already in use" in rival.expect(1).err
    finally:
        daemon.stop()
    assert not path.exists()
    shutil.rmtree(daemon.folder)


# ---- Shells

@pytest.mark.parametrize("line, offered", [("loops", ["loops"]), ("ga", ["gate"]),
                                           ("loops x --rf", ["--rfunction="]),
                                           ("compare loops --rf", ["--rfunction="]),
                                           ("cc --tr", ["--track="]), ("loops lo", [])])
def test_completion_in_bash(irstat, line, offered):
    assert irstat.shell(f"""source {TOP}/client/completion/irstat
        COMP_WORDS=(irstat {line}) COMP_CWORD={len(line.split())}
        _irstat || true; echo "${{COMPREPLY[@]}}" """).expect().out.split() == offered


def test_completion_in_zsh(irstat):
    ours, theirs = os.openpty()
    shell = irstat.start("setsid", "--ctty", "zsh", "-f",
                         stdin=theirs, stdout=theirs, stderr=theirs)
    try:
        os.write(ours, f"fpath+=({TOP}/client/completion); autoload compinit; compinit -uD; "
                       "PS1='re''ady'\n".encode())
        read_until(ours, rb"ready")
        os.write(ours, b"irstat inlinin\t--rfu\t")
        read_until(ours, rb"(?s)inlining.*--rfu\a?nction=")
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


def test_the_man_page_has_every_command_and_option(irstat):
    page = run("man", "--warnings", "-l", TOP / "docs/irstat.1")
    usage = irstat("--help").expect().out
    assert page.stderr == b""
    assert not [name for name in re.findall(r"--[a-z][a-z-]+|(?<=  )irstat [a-z]+", usage)
                if name not in page.stdout.decode() and name != "--type"]
