"""instantiations and duplicates."""

import pytest

from harness import inputs, oracles

TEMPLATES = """
namespace n {
template <class T> struct Box {
  T value;
  bool operator<(const Box &o) const { return value < o.value; }
  Box &operator<<(int) { return *this; }
  const T *operator->() const { return &value; }
  template <class U> U operator()(U u) const { return [=] { return u; }(); }
};
template <class T> bool operator>(Box<T> a, Box<T> b) { return b < a; }
}
template <class T> void use() {
  n::Box<T> a{}, b{};
  a << (a > b);
  a(a.operator->());
}
"""


@pytest.mark.parametrize("name", ["legacy.bc", "v0.bc"])
def test_rust_generics(daemon, cases, name):
    rows = daemon.analyze("instantiations", cases / "rust-generics" / name)
    assert {row["generic"]: row["copies"] for row in rows} == {
        "g::pass": 3, "<g::A as g::Size>::size": 2, "<g::B as g::Size>::size": 1, "g::all": 1}


def test_cxx_templates(daemon, tmp_path):
    modules = [inputs.compile_cxx(tmp_path / f"{name}.bc", TEMPLATES + "".join(
        f"template void use<{kind}>();" for kind in kinds))
        for name, kinds in (("a", ["int", "long"]), ("b", ["int", "void (*)(int)"]))]
    rows = daemon.analyze("instantiations", corpus_dir=tmp_path)
    assert {row["generic"]: (row["copies"], row["distinct"], row["modules"]) for row in rows} == {
        name: (4, 3, 2) for name in (
            "use", "n::operator>", "n::Box::operator<", "n::Box::operator<<", "n::Box::operator->",
            "n::Box::operator()", "n::Box::operator()::{lambda#1}::operator()")}
    sizes = [row["instructions"] for row in rows]
    assert sizes == sorted(sizes, reverse=True)
    assert sum(sizes) == sum(sum(counts.values()) for module in modules
                             for counts in oracles.opcode_counts(module).values())
    assert sum(row["percent"] for row in rows) == pytest.approx(100)


FUNCTION = """
%pair = type { i32, i64 }
@text = private constant [2 x i8] c"ab"
declare void @callee(ptr)
define i32 @f(ptr %p, i32 %x) nounwind {
  %q = getelementptr %pair, ptr %p, i32 1
  %v = load i32, ptr %q, !range !0
  call void asm "nop", ""()
  call void @callee(ptr @text)
  %s = add nsw i32 %v, %x
  %c = icmp slt i32 %s, 0
  switch i32 %s, label %out [ i32 7, label %again ]
again:
  %r = call i32 @f(ptr %p, i32 %s)
  br label %out
out:
  ret i32 %s
}
!0 = !{i32 0, i32 9}
"""


def copies(daemon, other):
    return daemon.analyze("duplicates", inputs.tar({"a.ll": FUNCTION, "b.ll": other}))


@pytest.mark.parametrize("old, new", [
    ("i32 7", "i32 8"), ("i32, i64", "i32, i32"), ("load i32", "load volatile i32"),
    ('"nop"', '"pause"'), ('c"ab"', 'c"ac"'), ("callee", "other"), ("nsw", "nuw"), ("slt", "ult"),
    ("nounwind", "cold"), ("i32 9}", "i32 10}"), ("%v, %x", "%v, %v")])
def test_any_difference_in_the_code_counts(daemon, old, new):
    assert copies(daemon, FUNCTION.replace(old, new)) == []


def test_names_linkage_and_numbering_do_not_count(daemon):
    other = FUNCTION
    for old, new in (("@f", "@g"), ("%pair", "%pair.12"), ("@text", "@.str.3"), ("%s", "%sum"),
                     ("define", "define internal"), ("again", "more")):
        other = other.replace(old, new)
    before = ("define void @first(ptr %p) cold {\n"
              " load i8, ptr %p, !range !{i8 1, i8 2}\n ret void\n}")
    rows = copies(daemon, before + other)
    assert [(row["function"], row["copies"], row["wasted_instructions"], row["first_function"])
            for row in rows] == [("f", 2, 0, "f"), ("g", 2, 10, "f")]


def test_modules_and_projects(daemon, tmp_path):
    source = "static int t(int x) { return x * 2; }\nint f(int x) { return t(x) + 1; }"
    for path in ("p/a.bc", "p/b.bc", "q/c.bc"):
        inputs.compile_c(tmp_path / path, source, "-g")
    functions = oracles.opcode_counts(tmp_path / "p/a.bc")
    size = sum(sum(counts.values()) for counts in functions.values())
    job = daemon.run_job("duplicates", corpus_dir=tmp_path)
    assert [(row["module"], row["copies"], row["instructions"])
            for row in daemon.result(job, "duplicates", where="kind:eq:module")] == [
        (name, 3, size) for name in ("a.bc", "b.bc", "c.bc")]
    assert [(row["project"], row["first_project"], row["wasted_instructions"])
            for row in daemon.result(job, "duplicates", rollup="project,first_project")] == [
        ("p", "p", size), ("q", "p", size)]
