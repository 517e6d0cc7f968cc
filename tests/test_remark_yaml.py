"""The YAML remark reader: every spelling gives the same remarks, and damage is found."""

import json
import random
import re

import pytest

from harness.inputs import tar

HEAD = "--- !Passed\nPass:            p\nName:            n\n"
WHOLE = HEAD + "Function:        whole\nArgs:\n  - String:          text\n...\n"
EVERY_KEY = {"count_by": "arg", "group_by": "function-with-loc"}


def functions(daemon, source, **parameters):
    source = source.encode() if isinstance(source, str) else source
    rows = daemon.analyze("remark_count", source, group_by="function", **parameters)
    return {row["Function"]: row["Count"] for row in rows}


def read_damaged(daemon, source):
    """The number of whole remarks, and the errors' messages."""
    job = daemon.run_job("remark_count", source, group_by="total")
    assert job["state"] == "partial"
    errors = daemon.errors(job)
    assert {error["code"] for error in errors} == {"bad_remarks"}
    [total] = daemon.result(job, "remark_count", partial=1)
    return total["Count"], [error["message"] for error in errors]


@pytest.mark.parametrize("spelling, text", [
    ("null", "null"), ("''", ""), ("", ""), ("a:b#c, d # comment", "a:b#c, d"), ("-1", "-1"),
    ("'it''s'", "it's"), ("''''''", "''"), (r"'a\n'", r"a\n"), ("'a: #b '", "a: #b "),
    ("'" + "x''" * 3000 + "'", "x'" * 3000),
    (r'"\n"', "\n"), (r'"\"\\\t\e\/\ \N\_\L\P"', '"\\\t\x1b/ \x85\xa0\u2028\u2029'),
    (r'"\x41\xe9\u20AC\U0001F600\ud83d\ude00"', "Aé€😀😀"),
    ("one\n  two\n\n  three", "one two\nthree"),
    ("'one  \n  two\n\n\n  # three '", "one two\n\n# three "),
    ('"one \\\n  two\\t\n  three"', "one two\t three"),
    ("\n  below", "below"),
    ("|\n  one\n\n   # two\n\n", "one\n\n # two\n"), ("|- # comment\n  one\n", "one"),
    ("|+\n  one\n", "one\n\n"), ("|1\n  one", " one\n"), ("|", ""),
    ("|\n    deeper\n  first", "  deeper\nfirst\n"), ("|\n  one\n # comment", "one\n"),
    (">\n  one\n  two\n\n  three\n   four\n  five", "one two\nthree\n four\nfive\n"),
], ids=lambda value: repr(value[:30]))
def test_scalars(daemon, spelling, text):
    remark = f"{HEAD}Function:        {spelling}\nHotness:         {2**64 - 1}\n...\n"
    assert functions(daemon, remark + remark.replace("\n", "\r\n") + WHOLE) == {text: 2, "whole": 1}


def test_random_names_in_either_quotes(daemon):
    choose = random.Random(1)
    names = {"".join(choose.choices("ab '\"\\:#,{]-é😀", k=choose.randrange(50)))
             for _ in range(300)}
    spellings = [spelling for name in sorted(names)
                 for spelling in ("'" + name.replace("'", "''") + "'", json.dumps(name))]
    text = "".join(WHOLE.replace("whole", spelling) for spelling in spellings)
    assert functions(daemon, text) == dict.fromkeys(names, 2)


def block_locations(text):
    return re.sub(r"^( *)DebugLoc: +\{ File: (.*),\s+Line: (\d+),\s+Column: (\d+) \}",
                  r"\1DebugLoc:\n\1   Column: \4\n\1   File: \2\n\1   Line: \3", text, flags=re.M)


RESPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "joined boms": lambda text: text.replace("--- !", "\ufeff--- !"),
    "trailing spaces": lambda text: text.replace("\n", " \t \n"),
    "comments": lambda text: "# first\n" + text.replace("\n", " # it's: {\n\n# more\n"),
    "no padding": lambda text: re.sub(r"^( *(- )?\w+): +", r"\1: ", text, flags=re.M),
    "level arguments": lambda text: re.sub(r"^  ", "", text, flags=re.M),
    "indented": lambda text: re.sub(r"^(?!---|\.\.\.)", "   ", text, flags=re.M),
    "key order": lambda text: re.sub(r"^(Pass:.*\n)((?:.*\n)*?)(?=\.\.\.)", r"\2\1", text,
                                     flags=re.M),
    "block locations": block_locations,
    "no inner end markers": lambda text: text.replace("...\n---", "---"),
    "no last line end": lambda text: text[:-1],
}


@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_other_layouts_equal_the_clean_file(daemon, cases, respelling):
    clean = (cases / "gate/base/k.opt.yaml").read_text()
    changed = RESPELLINGS[respelling](clean)
    assert changed != clean
    for parameters in (EVERY_KEY, {"group_by": "function", "rfilter_arg_by": "^ [a-z ]+ $"}):
        expected = daemon.analyze("remark_count", clean.encode(), **parameters)
        assert expected
        assert daemon.analyze("remark_count", changed.encode(), **parameters) == expected


def test_flow_collections(daemon):
    text = (b"--- !Missed\n{Pass: p, Name: n, \"Function\": f, Args: [{N: 4, DebugLoc: {File: b,\n"
            b" Line: 1, Column: 2}}, {M: '5'},], DebugLoc: {Line: 1, Column: 2, File: a.c}}\n...\n")
    [row] = daemon.analyze("remark_count", text, **EVERY_KEY)
    assert list(row.values()) == ["a.c:f", 4, 5]


@pytest.mark.parametrize("tag, name", [
    ("AnalysisFPCommute", "analysis-fp-commute"), ("AnalysisAliasing", "analysis-aliasing"),
    ("Failure", "failure")])
def test_rare_tags(daemon, tag, name):
    text = WHOLE.replace("Passed", tag).replace("whole", "rare") + WHOLE
    assert functions(daemon, text, remark_type=name) == {"rare": 1}


def test_quoted_names(daemon, cases):
    file = cases / "quoted-names/names.opt.yaml"
    assert functions(daemon, file) == dict.fromkeys(
        ["größe", "it's", 'pair<a, "b">', "null", "no", "on"], 3)


def test_an_empty_pass(daemon, cases):
    assert sum(functions(daemon, cases / "forced-loop/a.opt.yaml").values()) == 34


def test_an_empty_file_is_valid(daemon, cases):
    assert functions(daemon, tar({"a.opt.yaml": cases / "empty-remarks/empty.opt.yaml"})) == {}


def test_a_missing_last_marker_warns(daemon):
    job = daemon.run_job("remark_count", (WHOLE * 2)[:-len("...\n")].encode(), group_by="total")
    assert daemon.result(job, "remark_count") == [{"Total": "Total", "Count": 2}]
    assert "may be cut" in str(job["warnings"])


@pytest.mark.parametrize("name, line", [("overlaid", 38), ("cut-mid", 73)])
def test_damaged_cases(daemon, cases, name, line):
    count, [message] = read_damaged(daemon, cases / f"damaged-remarks/{name}.opt.yaml")
    assert count == 5
    assert f"line {line}:" in message


@pytest.mark.parametrize("old, new, line, cause", [
    ("Passed", "Pased", 1, "!Pased"),
    ("Name:            n\n", "", 1, "no Name"),
    ("Name: ", "Pass: ", 3, "second Pass"),
    ("Name: ", "Nome: ", 3, "unknown key 'Nome'"),
    ("whole", "'whole", 4, "never closed"),
    ("whole", "'who'le", 4, "unexpected text 'le'"),
    ("whole", "who: le", 4, "unexpected text"),
    ("whole", "[whole]", 4, "expected a string"),
    ("whole", "wh\0le", 4, "NUL"),
    ("whole", r'"\q"', 4, "not an escape"),
    ("whole", r'"\ud800"', 4, "no character"),
    ("Args:", f"Hotness:         {2**64}\nArgs:", 5, "64-bit"),
    ("Function", "DebugLoc:        { File: a, Line: x, Column: 1 }\nFunction", 4, "Line is 'x'"),
    ("Function", "DebugLoc:        { File: a, Line: 1 }\nFunction", 4, "no Column"),
    ("text\n", "text\n    Other: key\n", 7, "second key"),
    ("text\n", "text\nstray\n", 7, "stray"),
], ids=repr)
def test_damage_is_named_and_skipped(daemon, old, new, line, cause):
    count, [message] = read_damaged(daemon, (WHOLE + WHOLE.replace(old, new) + WHOLE).encode())
    assert count == 2
    assert f"line {WHOLE.count(chr(10)) + line}:" in message
    assert cause in message


def test_a_cut_name_is_not_counted(daemon):
    count, [message] = read_damaged(daemon, f"{WHOLE}{HEAD}Function:        who".encode())
    assert count == 1
    assert "middle of a line" in message


def test_much_damage_gives_few_errors(daemon):
    count, messages = read_damaged(daemon, ((WHOLE + "stray\n") * 1000).encode())
    assert count == 1000
    assert len(messages) <= 11


def test_lines_count_from_the_start_of_a_large_file(daemon):
    copies = 200_000
    count, [message] = read_damaged(daemon, (WHOLE * copies + "stray\n" + WHOLE).encode())
    assert count == copies + 1
    assert f"line {WHOLE.count(chr(10)) * copies + 1}:" in message
