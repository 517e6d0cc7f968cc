"""Damage never makes the direct reader give rows that LLVM's reader would not.

IRSTATD_DAMAGE_COUNT is how many damaged modules to try, IRSTATD_DAMAGE_SEED the first seed, and
IRSTATD_DAMAGE_MODULES a folder whose .bc files are damaged in place of the usual ones.
With -s, a run that passes prints the count of each outcome too.
"""

import os
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from random import Random

import pytest

from harness.client import ENDED_STATES
from harness.readers import DIRECT_ANALYSES, compile_program, samples

COUNT = int(os.environ.get("IRSTATD_DAMAGE_COUNT", 1000))
FIRST_SEED = int(os.environ.get("IRSTATD_DAMAGE_SEED", 0))
MODULES_PER_JOB = 500
# The rows of `instantiations` belong to no one module, and come from names and counts in these.
ANALYSES = [analysis for analysis in DIRECT_ANALYSES if analysis != "instantiations"]
OTHER_ROWS = "other rows than LLVM's"
UNSEEN_FAULT = "new rows, where LLVM fails"
# One fault changed the module into another valid one, as by changing a name, and a second lies in a
# part that the direct reader skips. Only reading every part could find these.
SKIPPED_FAULT = "LLVM's rows for some of its faults, the others changing no row"
# This is listed, as it may be a crash of the direct reader. It is no failure, because LLVM's
# reader does not always crash in the same way on the same damage.
OTHER_ERROR = "an error that verify=1 does not give"


@pytest.fixture
def originals(tmp_path):
    """Each module's bytes by its name."""
    if named := os.environ.get("IRSTATD_DAMAGE_MODULES"):
        folder = Path(named)
    else:
        folder = tmp_path / "originals"
        folder.mkdir()
        for sample in samples("read"):
            if sample.writer in ("14", "22"):
                sample.assemble(folder)
        for program, version, flags in [("constructs.c", 14, "-O1"), ("classes.cpp", 22, "-O2")]:
            compile_program(folder / f"{program}.bc", program, version, flags,
                            "--target=x86_64-linux-gnu")
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in sorted(folder.rglob("*.bc"))}


def damaged(content, chance):
    """The magic number stays, or the file would be skipped as something else."""
    changed = bytearray(content)
    kind = chance.choice(["bit"] * 5 + ["bits", "byte", "byte", "bytes", "cut"])
    if kind == "cut":
        return content[:chance.randrange(4, len(content))]
    for _ in range(chance.randint(2, 4) if kind in ("bits", "bytes") else 1):
        mask = 1 << chance.randrange(8) if kind in ("bit", "bits") else chance.randint(1, 255)
        changed[chance.randrange(4, len(content))] ^= mask
    return bytes(changed)


class Answers:
    """One job's rows and errors for some modules, by the modules' numbers."""

    def __init__(self, daemon, folder, modules, **query):
        self.rows = defaultdict(list)
        self.errors = {}
        self.direct = 0
        if not modules:
            return
        folder.mkdir()
        for number, content in modules.items():
            (folder / f"{number}.bc").write_bytes(content)
        job = daemon.submit(",".join(ANALYSES), corpus_dir=folder, cache=0, **query)
        while job["state"] not in ENDED_STATES:  # The daemon's time limit ends each module.
            job = daemon.status(job, wait=30)
        assert job["inputs"]["total"] >= len(modules) and not job["inputs"]["skipped"], job
        self.direct = job["inputs"]["direct"]
        for error in daemon.errors(job):
            self.errors[self.number(error["module"])] = error
        for analysis in ANALYSES if job["state"] != "failed" else []:
            table = daemon.get(f"{job['results'][analysis]['url']}.ndjson", partial=1)
            for line in table.expect(200).body.splitlines():
                module, _, values = line.partition(b'"module":"')[2].partition(b'"')
                self.rows[self.number(module.decode())].append((analysis, values))
        assert all(number in self.errors or number in self.rows for number in modules), job
        daemon.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
        shutil.rmtree(folder)

    @staticmethod
    def number(module):
        return int(module.partition(".")[0])


def outcome(seed, default, verified, undamaged_rows):
    if seed in default.errors:
        same = default.errors[seed]["code"] == verified.errors.get(seed, {}).get("code")
        return "an error" if same else OTHER_ERROR
    if default.rows[seed] == undamaged_rows:
        return "the undamaged rows"
    if seed in verified.errors:
        return UNSEEN_FAULT
    return "LLVM's rows" if default.rows[seed] == verified.rows[seed] else OTHER_ROWS


def has_rows_of_fewer_faults(daemon, scratch, original, content, rows):
    faults = [at for at, byte in enumerate(content) if byte != original[at]]
    subsets = [kept for size in range(1, len(faults)) for kept in combinations(faults, size)]
    modules = {number: bytes((content if at in kept else original)[at]
                             for at in range(len(content)))
               for number, kept in enumerate(subsets)}
    return rows in Answers(daemon, scratch, modules, verify=1).rows.values()


def test_damaged_modules_give_no_rows_of_their_own(start_daemon, originals, tmp_path, monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # LLVM's reader leaks on some damage.
    daemon = start_daemon("--workers", 2, "--memory-limit", "512M", "--time-limit", 5,
                          "--min-free-disk", "1M")
    scratch, kept = tmp_path / "job", tmp_path / "kept"
    names = list(originals)
    undamaged = Answers(daemon, scratch, dict(enumerate(originals.values())), verify=1)
    assert names and not {names[index]: error for index, error in undamaged.errors.items()}

    outcomes, direct = Counter(), 0
    seeds = range(FIRST_SEED, FIRST_SEED + COUNT)
    for start in range(0, COUNT, MODULES_PER_JOB):
        modules = {seed: damaged(originals[names[seed % len(names)]], Random(seed))
                   for seed in seeds[start:start + MODULES_PER_JOB]}
        default = Answers(daemon, scratch, modules)
        direct += default.direct
        verified = Answers(daemon, scratch, {
            seed: content for seed, content in modules.items()
            if seed in default.errors or default.rows[seed] != undamaged.rows[seed % len(names)]},
            verify=1)
        for seed, content in modules.items():
            found = outcome(seed, default, verified, undamaged.rows[seed % len(names)])
            if found == UNSEEN_FAULT and has_rows_of_fewer_faults(
                    daemon, scratch, originals[names[seed % len(names)]], content,
                    default.rows[seed]):
                found = SKIPPED_FAULT
            outcomes[found] += 1
            if found in (OTHER_ROWS, UNSEEN_FAULT, OTHER_ERROR):
                kept.mkdir(exist_ok=True)
                (kept / f"{seed}.bc").write_bytes(content)
                ours, llvms = (answers.errors.get(seed, {}).get("message")
                               for answers in (default, verified))
                print(f"{kept}/{seed}.bc, from {names[seed % len(names)]}: {found}; "
                      f"default: {ours!r}; verify=1: {llvms!r}")

    print(f"{COUNT} damaged modules, {direct} read directly: {dict(outcomes.most_common())}")
    assert (outcomes[OTHER_ROWS], outcomes[UNSEEN_FAULT]) == (0, 0), f"the modules are in {kept}"
    assert outcomes["an error"] > 0
    assert direct > 0
