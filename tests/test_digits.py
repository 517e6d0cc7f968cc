"""Rollups by leading digits, checked against decimal arithmetic in Python."""

import random
from collections import Counter
from decimal import ROUND_DOWN, Context, Decimal

import pytest

from harness.inputs import yaml_remark


def numbers(low: int, high: int) -> list[int]:
    chance = random.Random(1)
    return [low, high, 0, 9, 10, 99, 100, 101,
            *(chance.randint(low, high) >> chance.randrange(64) for _ in range(200))]


def remark(function: int, hotness: int = 0, size: int = 0) -> str:
    return yaml_remark("Analysis", "p", "N", f"f{function}", [f"Size: '{size}'"], hotness=hotness)


def check(daemon, job, kind: str, column: str) -> None:
    values = [row[column] for row in daemon.result(job, kind)]
    assert len(set(values)) > 5
    for digits in (1, 2, 15):
        cut = Context(prec=digits, rounding=ROUND_DOWN).create_decimal
        wanted = Counter(value if value is None else cut(
            f"{value:.14e}" if isinstance(value, float) else value) for value in values)
        groups = daemon.result(job, kind, rollup=column, digits=digits, columns=f"{column},rows")
        assert len(groups) == len(wanted)
        assert {None if row[column] is None else Decimal(str(row[column])): row["rows"]
                for row in groups} == wanted


def test_digits_of_unsigned_and_null(daemon):
    text = "".join(remark(i, hotness=n) for i, n in enumerate(numbers(0, 2**64 - 1)))
    job = daemon.run_job("remarks", (text + remark(0).replace("Hotness: 0\n", "")).encode())
    check(daemon, job, "remarks", "hotness")
    assert daemon.result(job, "remarks", rollup="pass,hotness", digits=1, where="hotness:eq:99",
                         columns="pass,hotness") == [{"pass": "p", "hotness": 90}]


def test_digits_of_signed(daemon):
    text = "".join(remark(i, size=n) for i, n in enumerate(numbers(-2**63, 2**63 - 1)))
    job = daemon.run_job("remark_keys", text.encode(), collect_per_function=1)
    check(daemon, job, "remark_keys", "Size")


def test_digits_of_reals(daemon):
    sizes = [3, 7, 11, 29, 150, 300, 500]  # Of 1000, so that the shares are 0.3%, 0.7% and so on.
    text = "".join(f"define void @f{size}() {{\n" + "  fence acquire\n" * (size - 1)
                   + "  ret void\n}\n" for size in sizes)
    job = daemon.run_job("instantiations", text.encode(), filename="a.ll")
    check(daemon, job, "instantiations", "percent")


@pytest.mark.parametrize("digits", ["0", "16", "two", ""])
def test_digits_out_of_range(daemon, digits):
    daemon.get("/v1/trends/remarks", digits=digits).problem(400, "bad_parameter")
