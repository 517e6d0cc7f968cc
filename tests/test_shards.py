"""Shards start in the order of their cost, and a table does not show it."""

from harness import inputs


def module(instructions):
    body = "".join(f"  %v{number} = add i32 %x, {number}\n" for number in range(instructions - 1))
    return f"define i32 @f(i32 %x) {{\n{body}  ret i32 %x\n}}\n"


def test_rows_keep_their_order_when_the_last_module_starts_first(daemon):
    # The sizes also cross each number of digits that the CSV writer tells apart.
    sizes = [1, 9, 10, 99, 100, 101, 909, 999, 1000, 20000]
    upload = inputs.tar({f"{size:05}.ll": module(size) for size in sizes})
    rows = daemon.post("/v1/analyze/module_properties.csv", upload, cache=0).csv_rows()
    assert [row["TotalInstructionCount"] for row in rows] == [str(size) for size in sizes]
