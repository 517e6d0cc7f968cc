"""irstat cc under real build tools, and the shell steps of the CI recipes."""

import csv
import io

import pytest
import yaml

from harness import inputs
from harness.tools import BUILD, TOP

SOURCES = {
    "n.h": "#define N 100\n",
    "lib.c": "double sum(double *a, int n) { double s = 0; while (n--) s += a[n]; return s; }\n",
    "main.c": """#include <stdlib.h>
#include "n.h"
double sum(double *, int);
int main(void) { return (int)sum(calloc(N, sizeof(double)), N); }
"""}
SUM = {"invocations": "1", "bytes_loaded": "800", "flops": "100"}


def table(irstat, analysis: str, run: str) -> list[dict[str, str]]:
    printed = irstat.shell(f"IRSTAT_PROFILE=p.prof {run} && irstat {analysis} p.prof").expect().out
    return list(csv.DictReader(io.StringIO(printed)))


def assert_counts(irstat, run: str = "./app") -> None:
    [row] = [row for row in table(irstat, "bytes_flops", run) if row["function"] == "sum"]
    assert {name: row[name] for name in SUM} == SUM


@pytest.fixture(autouse=True)
def project(tmp_path):
    inputs.write_tree(tmp_path, SOURCES)


def test_make_in_parallel_with_a_shared_library_and_dependency_files(irstat, tmp_path):
    (tmp_path / "Makefile").write_text(
        "CFLAGS = -O1 -g -fPIC -MMD\n"
        "app: main.o libsum.so\n\t$(CC) main.o -L. -lsum -Wl,-rpath,. -o $@\n"
        "libsum.so: lib.o\n\t$(CC) -shared -Wl,-z,defs $^ -o $@\n")
    assert irstat.shell("make -sj4 CC='irstat cc --track=data clang'").expect().err == ""
    assert (tmp_path / "main.d").read_text() == "main.o: main.c n.h\n"
    assert_counts(irstat)
    [heap] = table(irstat, "data_structures", "./app")
    assert (heap["origin"], heap["bytes_loaded"]) == ("calloc", "800")
    irstat.wait_until_gone()


def test_cmake_with_ninja_and_cxx(irstat, tmp_path):
    inputs.write_tree(tmp_path, {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\n"
                          "add_library(sum lib.c)\nadd_executable(app main.cpp)\n"
                          "target_link_libraries(app sum)\n",
        "main.cpp": '#include <vector>\nextern "C" double sum(double *, int);\n'
                    "int main() { std::vector<double> v(100); return sum(v.data(), 100); }\n"})
    irstat.shell("cmake -G Ninja -B out -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ "
                 "-DCMAKE_{C,CXX}_{COMPILER,LINKER}_LAUNCHER='irstat;cc' -DCMAKE_C_FLAGS=-O1 "
                 "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON && ninja -C out").expect()
    assert "no work to do" in irstat.shell("ninja -C out").expect().out
    assert_counts(irstat, "out/app")


@pytest.mark.parametrize("script", [
    "irstat cc clang -O1 main.c lib.c -o app",
    "irstat cc clang-14 -O1 -c main.c lib.c && irstat cc gcc main.o lib.o -o app",
    """cp lib.c 'l "$b.c'; printf '%s\\n' -O1 main.c "'l \\\"\\$b.c'" -o app >args
       irstat cc clang @args""",
    "irstat cc clang -O1 -x c - -x none main.c -o app <lib.c",
    "irstat cc clang -O1 -flto -c main.c lib.c; irstat cc clang -flto -fuse-ld=lld ?*.o -o app",
    """irstat cc clang -O1 -c lib.c; irstat cc clang -r lib.o -o r.o
       irstat cc clang r.o main.c -oapp""",
    "clang -O1 -emit-llvm -c lib.c; irstat cc clang lib.bc main.c -o app",
    "irstat cc clang -O1 -fno-integrated-as main.c lib.c -o app",
    "irstat cc clang -O1 -save-temps -o app -- main.c lib.c"])
def test_ways_to_call_a_compiler(irstat, script):
    irstat.shell(script).expect()
    assert_counts(irstat)


def test_a_server_keeps_no_job(irstat, start_daemon):
    daemon = start_daemon()
    irstat("cc", "--server", daemon.url, "clang", "-O1", "main.c", "lib.c", "-oapp").expect()
    assert daemon.get("/v1/jobs").json()["total"] == 0 and not irstat.run_folders()
    assert_counts(irstat)


@pytest.mark.parametrize("arguments", [
    "--version", "-E lib.c", "-S lib.c -o -", "-MM main.c", "-emit-llvm -c lib.c -o -",
    "-c lib.c -o /dev/null", "-fsyntax-only lib.c", "-c absent.c", "-c -fnonsense lib.c",
    "-print-search-dirs", "-c -Ddouble=@ lib.c", "-c -lm -Wmissing-prototypes lib.c"])
def test_other_calls_and_diagnostics_are_the_compilers_own(irstat, arguments):
    assert irstat("cc", "clang", *arguments.split()) == irstat.program("clang", *arguments.split())


def test_a_probe_of_configure_writes_no_profile(irstat, tmp_path):
    inputs.write_tree(tmp_path, {"configure.ac": """AC_INIT([p], [1])
        AC_PROG_CC
        AC_CHECK_FUNC([no_such_function], [exit 9])
        AC_RUN_IFELSE([AC_LANG_PROGRAM([], [])], [], [exit 9])
        AC_OUTPUT"""})
    irstat.shell("autoconf && ./configure CC='irstat cc clang'").expect()
    assert not list(tmp_path.glob("*.prof"))


def test_a_failure_leaves_no_object(irstat, tmp_path):
    assert "only clang's code" in irstat("cc", "gcc", "-c", "lib.c").expect(3).err
    irstat("cc", "clang", "-c", "lib.c").expect()
    assert "track" in irstat("cc", "--track=dta", "clang", "-c", "lib.c").expect(3).err
    assert not (tmp_path / "lib.o").exists()


@pytest.mark.parametrize("compiler", ["clang++ -Wno-deprecated", "g++"])
def test_the_runtime_compiles_as_cxx(irstat, daemon, tmp_path, compiler):
    (tmp_path / "runtime.c").write_bytes(daemon.get("/v1/runtime.c").body)
    assert irstat.shell(f"""irstat cc --track=data clang -O1 -c main.c lib.c
        {compiler} -O2 main.o lib.o runtime.c -lm -pthread -o app""").expect().err == ""
    assert_counts(irstat)


# ---- The recipes

LOOP = "void scale(float *restrict a, int n) {\n  for (int i = 0; i < n; i++)\n    %s\n}\n"
# It stands for GitHub's command, with the artifact in the folder above.
GH = """#!/bin/sh
case $2 in list) echo 7 ;; download) [ "$3" = 7 ] && cp ../baseline.tar.zst . ;; esac
"""


def recipe_scripts(name: str, event: str) -> tuple[list[str], dict[str, str]]:
    recipe = yaml.safe_load((TOP / "etc/ci" / f"{name}.yml").read_text())
    if name.startswith("gitlab"):
        [job] = recipe.values()
        return ["\n".join(job["script"])], job["variables"]
    job = recipe["jobs"]["gate"]
    on_push = {"Install irstat", "Build", "Pack the baseline"}
    return [step["run"] for step in job["steps"] if "run" in step and (
        step["name"] in on_push if event == "push" else "'push'" not in step.get("if", ""))
    ], job["env"]


def use_only_the_bundle(irstat, folder):
    """A link stands for the programs, as tests/check-bundle runs the real archive."""
    (folder / "bundle/irstat-1/bin").mkdir(parents=True)
    (folder / "bundle/irstat-1/bin/irstat").symlink_to(BUILD / "irstat")
    (folder / "path").write_text("/nonexistent\n")
    irstat.program("tar", "-C", folder / "bundle", "-czf", folder / "b.tgz", "irstat-1").expect()
    address = (folder / "b.tgz").as_uri()
    irstat.environment |= {"PATH": irstat.environment["PATH"].replace(f"{BUILD}:", ""),
                           "BUNDLE": address, "IRSTAT_BUNDLE": address,
                           "GITHUB_PATH": str(folder / "path")}


@pytest.mark.parametrize("body, status", [("a[i] *= 3;", 0), ("a[i + 1] = a[i] * a[i] + 2;", 1)])
@pytest.mark.parametrize("name, report", [("github-merge-base", "summary"),
                                          ("github-artifact", "summary"),
                                          ("gitlab-merge-base", "gate.xml")])
def test_the_recipes_gate_a_pull_request(irstat, tmp_path, name, report, body, status):
    def commit_and_run(source: str, event: str | None) -> int:
        (irstat.folder / "a.c").write_text(LOOP % source)
        irstat.shell("git add a.c *.txt; git -c user.name=a -c user.email=a commit -qmc").expect()
        scripts, variables = recipe_scripts(name, event) if event else ([], {})
        return max([irstat.shell(f'PATH=$(tail -1 "$GITHUB_PATH"):$PATH\n{script}', **variables
                                 ).status for script in scripts], default=0)

    inputs.write_tree(tmp_path, {"bin/gh": GH, "repo/CMakeLists.txt":
                                 "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
                                 "add_library(a a.c)\n"})
    (tmp_path / "bin/gh").chmod(0o755)
    irstat.folder = tmp_path / "repo"
    irstat.environment |= {
        "PATH": f"{tmp_path}/bin:{irstat.environment['PATH']}", "RUNNER_TEMP": str(tmp_path),
        "TMPDIR": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary", "GITHUB_WORKFLOW": "w",
        "BASE": "abc", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD^"}
    irstat.shell("git init -q").expect()
    use_only_the_bundle(irstat, tmp_path)
    assert commit_and_run("a[i] *= 2;", "push" if "artifact" in name else None) == 0
    irstat.shell("rm -rf out; [ ! -e baseline.tar.zst ] || mv baseline.tar.zst ..").expect()
    assert commit_and_run(body, "pull_request") == status
    assert ("no longer" in (irstat.folder / report).read_text()) == bool(status)
