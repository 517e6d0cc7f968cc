"""The text of llvm-bcanalyzer, for a whole corpus."""

from pathlib import Path

from harness import oracles

from ..measure import Bench, Disagreement, Outcome, ask, benchmark, files_in


@benchmark("bitstream_report and _dump, postgres")
def text_agrees(bench: Bench) -> Outcome:
    def agrees(file: Path) -> bool:
        return all(oracles.same_but_for_unknown_names(
            bench.daemon.post(f"/v1/analyze/{analysis}", file).expect(200).body,
            oracles.analyzer_text(file, *flags))
            for analysis, flags in (("bitstream_report", []), ("bitstream_dump", ["--dump"])))

    verdicts = ask(agrees, files_in(bench.corpus / "bitcode/postgres", "*.bc"))
    if wrong := [file for file, agreed in verdicts.items() if not agreed]:
        raise Disagreement(f"{len(wrong)} files differ, such as {wrong[0]}")
    return Outcome(f"every line for {len(verdicts):,} files")
