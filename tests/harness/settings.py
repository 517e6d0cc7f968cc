"""Writes etc/irstatd.conf and the man page from the option table, which --help prints."""

import re
import textwrap
from typing import NamedTuple

from .tools import BUILD, TOP, run

HELP_ENTRY = re.compile(r"^  --(\S+) ?(.*)\n {8}(.*?)(?: \(default: (.*)\))?$", re.MULTILINE)

CONFIG_HEAD = """\
# Settings of irstatd, as NAME = VALUE. Each is also a flag, which overrides this file.
# Where a setting has a default, its line shows it. See irstatd(8).
#
# A SIZE is written as 512M or 4GiB, and a TIME as 0.5, 90s, 10m, 12h or 30d.
# To check this file: irstatd --config FILE --check-config
"""


class Option(NamedTuple):
    name: str
    placeholder: str
    help: str
    default: str


def read_options() -> tuple[list[Option], list[Option]]:
    """The settings, and the flags that are not settings, which begin with --config."""
    text = run(BUILD / "irstatd", "--help").stdout.decode()
    options = [Option(*entry) for entry in HELP_ENTRY.findall(text)]
    assert len(options) == text.count("\n  --"), "--help has changed its layout"
    first_command = [option.name for option in options].index("config")
    return options[:first_command], options[first_command:]


def config_entry(option: Option) -> str:
    comment = textwrap.fill(f"{option.help}.", 80, initial_indent="# ", subsequent_indent="# ",
                            break_on_hyphens=False)
    return f"\n{comment}\n#{option.name} = {option.default or option.placeholder or 'true'}\n"


def roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-")


def manual_entry(option: Option) -> str:
    value = rf" \fI{roff(option.placeholder)}\fR" if option.placeholder else ""
    default = f"The default is \\fB{roff(option.default)}\\fR.\n" if option.default else ""
    return f".TP\n\\fB\\-\\-{roff(option.name)}\\fR{value}\n\\&{roff(option.help)}.\n{default}"


def render() -> dict[str, str]:
    """The text of each generated file, by its path in the source tree."""
    settings, commands = read_options()
    manual = (TOP / "docs/irstatd.8.in").read_text()
    for mark, options in ("@SETTINGS@\n", settings), ("@COMMANDS@\n", commands):
        manual = manual.replace(mark, "".join(map(manual_entry, options)))
    return {"etc/irstatd.conf": CONFIG_HEAD + "".join(map(config_entry, settings)),
            "docs/irstatd.8": manual}


if __name__ == "__main__":
    for path, text in render().items():
        (TOP / path).write_text(text)
