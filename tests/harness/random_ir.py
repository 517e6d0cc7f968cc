"""Seeded modules of textual IR, in the typed-pointer syntax that LLVM 14 to 22 all parse."""

from random import Random

FUNCTIONS = 12
SIGNATURE = "i64 (i64, i8*)"
LINKAGES = ["", "internal", "private", "linkonce_odr", "weak"]

# The result's type, and the instruction with a placeholder for each operand's type.
INSTRUCTIONS = [
    ("i64", "add i64 {integer}, {integer2}"),
    ("i64", "ptrtoint i8* {pointer} to i64"),
    ("i64", "select i1 {flag}, i64 {integer}, i64 {integer2}"),
    ("i64", "fptosi double {real} to i64"),
    ("i64", "call i64 {function}(i64 {integer}, i8* {pointer})"),
    ("i1", "icmp ult i64 {integer}, {integer2}"),
    ("i1", "fcmp oeq double {real}, 1.0"),
    ("i8*", "getelementptr i8, i8* {pointer}, i64 {integer}"),
    ("i8*", "load i8*, i8** @slot"),
    ("double", "sitofp i64 {integer} to double"),
    ("double", "call double (...) @take({constant}, double {real})"),
    (None, "store i8* {pointer}, i8** @slot"),
    (None, "call void bitcast (double (...)* @take to void (i1)*)(i1 {flag})"),
]


def _function_name(chance: Random) -> str:
    return f"@f{chance.randrange(FUNCTIONS)}"


def _scalar(chance: Random, kind: str) -> str:
    """There are few choices, so that the same constant turns up in many places."""
    address = f"bitcast ({SIGNATURE}* {_function_name(chance)} to i8*)"
    number = f"ptrtoint ({SIGNATURE}* {_function_name(chance)} to i64)"
    return chance.choice({
        "i1": ["true", "false", "undef"],
        "double": ["0.0", "1.5", "poison"],
        "i64": ["0", "-7", number, f"add (i64 {number}, i64 {chance.randint(1, 2)})"],
        "i8*": ["null", address, address,
                f"getelementptr (i8, i8* {address}, i64 {chance.randint(1, 2)})"],
    }[kind])


def _constant(chance: Random, depth: int = 2) -> tuple[str, str]:
    """A type and a value."""
    if depth == 0 or chance.random() < 0.3:
        kind = chance.choice(["i64", "i8*", "i8*"])
        return kind, _scalar(chance, kind)
    members = [_constant(chance, depth - 1) for _ in range(chance.randint(1, 2))]
    kinds = [kind for kind, _ in members]
    values = ", ".join(map(" ".join, members))
    if len(set(kinds)) == 1 and chance.random() < 0.5:
        return f"[{len(kinds)} x {kinds[0]}]", f"[{values}]"
    return f"{{ {', '.join(kinds)} }}", f"{{ {values} }}"


def _dominators(predecessors: list[list[int]]) -> list[set[int]]:
    """By the definition, under which every block dominates an unreachable one."""
    everything = set(range(len(predecessors)))
    dominators = [{0}] + [everything] * (len(predecessors) - 1)
    while True:
        narrowed = [{0}] + [{block} | everything.intersection(*(dominators[p] for p in sources))
                            for block, sources in enumerate(predecessors) if block]
        if narrowed == dominators:
            return dominators
        dominators = narrowed


class _Body:
    """A random graph of blocks, laid out in a random order."""

    def __init__(self, chance: Random, carelessness: float) -> None:
        self.chance = chance
        self.carelessness = carelessness
        size = chance.randint(2, 12)
        self.blocks = range(size)
        self.successors = [
            [chance.randrange(1, size) for _ in range(chance.choice([0, 1, 2, 2, 2, 4]))]
            if block else [1] for block in self.blocks]
        self.predecessors = [[source for source in self.blocks
                              for target in self.successors[source] if target == block]
                             for block in self.blocks]
        self.dominators = _dominators(self.predecessors)
        self.plans = [chance.choices(INSTRUCTIONS, k=chance.randint(0, 6)) for _ in self.blocks]

    def operand(self, kind: str, block: int, position: int | None = None) -> str:
        """A value for the instruction at that position, or for the end of the block."""
        careless = self.chance.random() < self.carelessness
        values = [f"%v{other}.{index}"
                  for other in (self.blocks if careless else sorted(self.dominators[block]))
                  for index, (result, _) in enumerate(
                      self.plans[other][:position if other == block else None]) if result == kind]
        if kind == "i64":
            values += ["%n"] + [f"%phi{other}" for other in sorted(self.dominators[block])
                                if self.predecessors[other]]
        if values and self.chance.random() < 0.7:
            return self.chance.choice(values)
        return _scalar(self.chance, kind)

    def phi(self, block: int) -> str:
        sources = self.chance.sample(self.predecessors[block], len(self.predecessors[block]))
        values = {source: self.operand("i64", source) for source in sources}
        return f"%phi{block} = phi i64 " + ", ".join(
            f"[{values[source]}, %b{source}]" for source in sources)

    def instruction(self, block: int, position: int) -> str:
        result, template = self.plans[block][position]
        kinds = {"integer": "i64", "integer2": "i64", "pointer": "i8*", "flag": "i1",
                 "real": "double"}
        return (f"%v{block}.{position} = " if result else "") + template.format(
            function=_function_name(self.chance), constant=" ".join(_constant(self.chance)),
            **{name: self.operand(kind, block, position) for name, kind in kinds.items()})

    def terminator(self, block: int) -> str:
        labels = [f"label %b{target}" for target in self.successors[block]]
        if not labels:
            return f"ret i64 {self.operand('i64', block)}"
        if len(labels) == 1:
            return f"br {labels[0]}"
        if len(labels) == 2:
            return f"br i1 {self.operand('i1', block)}, {labels[0]}, {labels[1]}"
        cases = " ".join(f"i64 {case}, {label}" for case, label in enumerate(labels[1:]))
        return f"switch i64 {self.operand('i64', block)}, {labels[0]} [{cases}]"

    def lines(self) -> list[str]:
        lines = []
        for block in [0, *self.chance.sample(self.blocks[1:], len(self.blocks) - 1)]:
            lines += [f"b{block}:", *([self.phi(block)] if self.predecessors[block] else []),
                      *(self.instruction(block, at) for at in range(len(self.plans[block]))),
                      self.terminator(block)]
        return lines


def random_module(seed: int, carelessness: float = 0) -> str:
    """`carelessness` is the share of operands that are chosen with no regard to dominance."""
    chance = Random(seed)
    lines = ["@slot = external global i8*", "declare double @take(...)"]
    lines += [f"@g{index} = global {' '.join(_constant(chance))}" for index in range(10)]
    for index in range(FUNCTIONS):
        lines += [f"define {chance.choice(LINKAGES)} i64 @f{index}(i64 %n, i8* %p) {{",
                  *_Body(chance, carelessness).lines(), "}"]
    return "\n".join(lines) + "\n"
