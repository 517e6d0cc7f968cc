"""token_count against a plain fastBPE in Python, and hf_token_count against spm_encode."""

import random

import pytest

from harness import inputs, oracles
from harness.tools import llvm, run

SOURCE = ('const char *s = "aaaaaaa low lower";\n'
          'int sum(int *a, int n) { return n ? *a + sum(a + 1, n - 1) : 0; }')


def pieces(word, ranks):
    symbols = [*word[:-1], word[-1] + "</w>"]
    while known := [pair for pair in zip(symbols, symbols[1:]) if pair in ranks]:
        best, merged = min(known, key=ranks.get), []
        while symbols:
            size = 2 if tuple(symbols[:2]) == best else 1
            merged.append("".join(symbols[:size]))
            symbols = symbols[size:]
        symbols = merged
    return symbols


def counts(text, merges):
    ranks = {pair: rank for rank, pair in reversed(list(enumerate(merges)))}
    words = text.split()
    tokens = sum(len(pieces(word, ranks)) for word in words)
    return {"token_count": tokens - len(words), "tokens": tokens}


def random_merges(text, chance):
    """Merges that apply to the text, in an order where late ones feed early ones too."""
    merges, words = [], text.split()
    while len(merges) < 150:
        symbols = pieces(chance.choice(words), {pair: rank for rank, pair in enumerate(merges)})
        if len(symbols) > 1:
            at = chance.randrange(len(symbols) - 1)
            merges.append((symbols[at], symbols[at + 1]))
    chance.shuffle(merges)
    return merges


def codes(merges):
    return "".join(f"{left} {right} 1\n" for left, right in merges)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return inputs.compile_c(tmp_path_factory.mktemp("module") / "a.bc", SOURCE, "-g")


@pytest.fixture(scope="module")
def text(module):
    return oracles.module_text(module.read_bytes()).decode()


@pytest.fixture(scope="module")
def model(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("model")
    (folder / "text").write_text(text)
    run("spm_train", "--input=text", "--model_prefix=m", "--vocab_size=150", "--model_type=bpe",
        cwd=folder)
    return folder / "m.model"


def test_the_oracle_on_a_worked_example():
    merges = [("l", "o"), ("lo", "w</w>"), ("e", "r</w>"), ("a", "a")]
    assert counts("low lower aaaa a", merges) == {"token_count": 4, "tokens": 8}


@pytest.mark.parametrize("seed", range(3))
def test_token_count(daemon, module, text, tmp_path, seed):
    merges = random_merges(text, random.Random(seed)) + [("a", "a"), ("aa", "aa")]
    as_saved = [codes(merges), "\ufeff" + codes(merges).replace("\n", "\r\n"),
                codes(merges).replace("\n", " \n\n").rstrip()][seed]
    (tmp_path / "codes").write_bytes(as_saved.encode())
    assert daemon.analyze("token_count", module, vocab_path=tmp_path / "codes",
                          columns="token_count,tokens") == [counts(text, merges)]


def test_huge_word(daemon, tmp_path):
    size = 1 << 20
    module = llvm("llvm-as", input=f'@s = constant [{size} x i8] c"{"q" * size}"'.encode()).stdout
    (tmp_path / "none").write_text("z z 1\n")
    (tmp_path / "doubling").write_text(codes(("q" * 2**n, "q" * 2**n) for n in range(10)))
    [plain], [merged] = (daemon.analyze("token_count", module, vocab_path=tmp_path / name)
                         for name in ("none", "doubling"))
    assert plain["tokens"] - merged["tokens"] == size - size // 1024


def test_vocabulary_is_part_of_the_cache_key(daemon, module, text, tmp_path):
    for merges in ([("i", "3")], [("p", "t"), ("pt", "r</w>")]):
        (tmp_path / "codes").write_text(codes(merges))
        [row] = daemon.analyze("token_count", module, vocab_path=tmp_path / "codes")
        assert row["tokens"] == counts(text, merges)["tokens"]


def test_both_counts_with_uploaded_vocabularies(daemon, module, text, model):
    reply = daemon.post_form("/v1/jobs", {
        "file": module, "token_count.vocab_path": b"a a 1\n", "hf_token_count.vocab_path": model},
        type="token_count,hf_token_count")
    job = daemon.wait(reply.expect(202).json())
    encoded = run("spm_encode", f"--model={model}", "--output_format=id",
                  input=text.replace("\n", " ").encode()).stdout
    assert job["inputs"]["total"] == 1
    assert daemon.result(job, "hf_token_count")[0]["hf_token_count"] == len(encoded.split())
    assert daemon.result(job, "token_count")[0]["tokens"] == counts(text, [("a", "a")])["tokens"]


@pytest.mark.parametrize("analysis, cause", [("token_count", "line 2"),
                                             ("hf_token_count", "SentencePiece")])
def test_bad_vocabulary_is_refused_at_once(daemon, module, tmp_path, analysis, cause):
    def refusal(status, code, **query):
        reply = daemon.post("/v1/jobs", module, type=analysis, **query)
        return reply.problem(status, code)["detail"]

    (tmp_path / "bad").write_text("a b 1\na b\n")
    assert "vocab_path" in refusal(400, "bad_parameter")
    assert "missing" in refusal(400, "bad_parameter", vocab_path=tmp_path / "missing")
    assert cause in refusal(400, "bad_parameter", vocab_path=tmp_path / "bad")
    assert "vocab_path" in refusal(403, "outside_corpus_roots", vocab_path=__file__)
