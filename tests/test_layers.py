"""Which folder may use which, and which may use each large library; see docs/architecture.md."""

import graphlib
import re
from pathlib import Path

import pytest

from harness.tools import TOP

# The files at the top of daemon/ are of two layers: these serve all its folders, and the rest
# put the program together.
SERVICES = {"log", "metrics", "options", "process_metrics"}

# A folder may include those that are named here, and whatever they may. An analysis has no I/O,
# so nothing below analysis/stats reaches analysis/input.
BUILT_ON: dict[str, list[str]] = {
    "analysis/base": [],
    "analysis/runtime": [],
    "analysis/parquet": ["analysis/base"],
    "analysis/table": ["analysis/parquet"],
    "analysis/names": ["analysis/base"],
    "analysis/tokens": ["analysis/base"],
    "analysis/read": ["analysis/base", "analysis/runtime"],
    "analysis/input": ["analysis/parquet", "analysis/read"],
    "analysis/census": ["analysis/base"],
    "analysis/ir": ["analysis/census", "analysis/names", "analysis/read", "analysis/table"],
    "analysis/instrument": ["analysis/ir"],
    "analysis/direct": ["analysis/ir"],
    "analysis/machine": ["analysis/census", "analysis/names"],
    "analysis/compare": ["analysis/names", "analysis/table"],
    "analysis/query": ["analysis/names", "analysis/table"],
    "analysis/stats": ["analysis/names", "analysis/read", "analysis/table"],
    "analysis/stats/bitstream": ["analysis/stats"],
    "analysis/stats/machine": ["analysis/stats", "analysis/machine"],
    "analysis/stats/remarks": ["analysis/stats/ir", "analysis/stats/machine"],
    "analysis/stats/ir": ["analysis/stats", "analysis/direct", "analysis/instrument",
                          "analysis/tokens"],
    "analysis/stats/profile": ["analysis/stats/remarks"],
    "analysis/gate": ["analysis/compare", "analysis/stats"],
    "analysis/worker": ["analysis/gate", "analysis/input", "analysis/ir", "analysis/query"],
    "client": ["analysis/read", "analysis/table"],
    "client/launcher": ["client"],
    "services": ["analysis/base"],
    "daemon/exec": ["services"],
    "daemon/http": ["daemon/exec"],
    "daemon/store": ["daemon/exec", "analysis/table"],
    "daemon/jobs": ["daemon/store"],
    "daemon/derived": ["daemon/jobs"],
    "daemon/gate": ["daemon/jobs"],
    "daemon/cluster": ["daemon/jobs"],
    "daemon/cluster/runner": ["daemon/cluster"],
    "handlers": ["daemon/http", "daemon/derived", "daemon/gate", "daemon/cluster"],
    "daemon": ["handlers", "daemon/cluster/runner"],
}

# Headers and names both count, as a library's header can arrive by way of one of ours.
LIBRARIES: dict[str, tuple[str, set[str]]] = {
    "libmicrohttpd": (r"<microhttpd|\bMHD_", {"daemon/http"}),
    "libcurl": (r"<curl|\bcurl_|\bCURL", {"client"}),
    "SQLite": (r"<sqlite3|\bsqlite3_|\bSQLITE_", {"daemon/store", "analysis/query"}),
    "libnats": (r"<nats|\b(nats|js)_?[A-Z]", {"daemon/cluster", "daemon/cluster/runner"}),
    "LLVM": (r"<llvm|\bLLVM[A-Z][a-z]",
             {"analysis/ir", "analysis/direct", "analysis/instrument", "analysis/stats/ir",
              "analysis/stats/profile", "analysis/machine", "analysis/stats/remarks",
              "analysis/names"}),
}


def folder_of(path: Path) -> str:
    return "services" if path.parent == Path("daemon") and path.stem in SERVICES else str(
        path.parent)


@pytest.fixture(scope="module")
def sources() -> dict[Path, str]:
    """The product's C and C++, without comments."""
    return {path.relative_to(TOP): re.sub(r"(^|\s)//.*", "", path.read_text())
            for top in ("analysis", "client", "daemon", "handlers")
            for path in (TOP / top).rglob("*")
            if path.suffix in (".c", ".cc", ".h")}


def test_folders_include_only_those_below_them(sources):
    assert set(map(folder_of, sources)) == set(BUILT_ON)
    reach: dict[str, set[str]] = {}
    for folder in graphlib.TopologicalSorter(BUILT_ON).static_order():  # It refuses a cycle.
        reach[folder] = {folder}.union(*(reach[below] for below in BUILT_ON[folder]))
    assert not [f"{path} includes {header}" for path, text in sources.items()
                for header in re.findall(
                    r'#\s*include\s*(?:"|<(?=(?:analysis|client|daemon|handlers)/))([^">]+)',
                    text)
                if header != "config.h" and folder_of(Path(header)) not in reach[folder_of(path)]]


@pytest.mark.parametrize("library", LIBRARIES)
def test_libraries_stay_in_their_folders(sources, library):
    pattern, folders = LIBRARIES[library]
    users = [path for path, text in sources.items() if re.search(pattern, text)]
    assert users
    assert not [path for path in users if folder_of(path) not in folders]


def test_the_daemon_names_no_analysis(sources):
    """It learns them from the descriptors, so that adding or renaming one changes one file."""
    names = {name for text in sources.values()
             for name in re.findall(r'ANALYSIS\(\w+\) = \{\s*\.name = "(\w+)"', text)}
    assert {"properties", "loops", "module_properties_O3"} <= names
    foreign = {("report_sarif.c", "properties")}  # A member of SARIF.
    assert not [f"{path} names {name}" for path, text in sources.items()
                if path.parts[0] in ("daemon", "handlers") for name in re.findall(r'"(\w+)"', text)
                if name in names and (path.name, name) not in foreign]
