"""pyarrow and DuckDB, as oracles for Parquet. IRSTATD_PARQUET_TOOLS names the folder that has a
`python` with the first, and `duckdb`."""

import os
import pickle
from pathlib import Path
from typing import Any

from .tools import run

TOOLS = Path(os.environ.get("IRSTATD_PARQUET_TOOLS", "/nonexistent"))
MISSING = "IRSTATD_PARQUET_TOOLS names no folder with pyarrow and DuckDB"


def is_installed() -> bool:
    return (TOOLS / "duckdb").exists()


def pyarrow(script: str, given: object = None) -> Any:
    """The script has `pa`, `pq` and `given`, and may set `result`."""
    whole = ("import pickle, sys, pyarrow as pa, pyarrow.parquet as pq\n"
             f"given, result = pickle.load(sys.stdin.buffer), None\n{script}\n"
             "pickle.dump(result, sys.stdout.buffer)")
    return pickle.loads(run(TOOLS / "python", "-I", "-c", whole, input=pickle.dumps(given)).stdout)


def read(content: bytes) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """The columns' types, and the rows."""
    return pyarrow("table = pq.ParquetFile(pa.BufferReader(given)).read()\n"
                   "result = {f.name: str(f.type) for f in table.schema}, table.to_pylist()",
                   content)


def duckdb(sql: str) -> str:
    return run(TOOLS / "duckdb", "-json", "-c", sql).stdout.decode()
