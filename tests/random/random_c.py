"""Writes seeded random C kernels, free of undefined behaviour.

A kernel is either unruly code (exits, gathers, calls, structs, local arrays, atomics) or one of
the regular nests that get streams, windows, tiles, lanes or turns.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 32, 64)]
FLOATS = ["float", "double"]

# The region's arrays, each given as a pointer to its middle. Sizes stay below 24, so every
# subscript here lies within 2048 elements of it.
ARRAYS = {"a": "uint8_t", "b": "int16_t", "c": "int32_t", "e": "float", "g": "uint32_t"}
WIDE_ARRAYS = {"d": "uint64_t", "f": "double"}


@dataclass
class Scope:
    values: list[tuple[str, str]] = field(default_factory=list)  # text and type
    places: list[tuple[str, str]] = field(default_factory=list)  # that may be assigned
    counters: list[str] = field(default_factory=list)
    in_loop: bool = False

    def inner(self, counter: str | None = None) -> "Scope":
        scope = Scope([*self.values], [*self.places], [*self.counters], self.in_loop)
        if counter:
            scope.counters.append(counter)
            scope.values.append((counter, "int32_t"))
            scope.in_loop = True
        return scope


def converted(text: str, source: str, target: str) -> str:
    if source in FLOATS and target not in FLOATS:
        text = f"clamped_{source}({text})"
    return text if source == target else f"(({target}){text})"


class Kernel:
    def __init__(self, seed: int, arrays: dict[str, str]) -> None:
        self.random = random.Random(seed)  # noqa: S311
        self.pick = self.random.choice
        self.types = arrays
        self.names = 0
        self.output, *self.inputs = self.random.sample(sorted(arrays), 3)
        self.pattern: str | None = None  # a subscript that a regular nest's loads lie around

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def any_type(self) -> str:
        return "double" if self.chance(0.02) else self.pick([*INTEGERS, "float"])

    def size(self) -> str:
        return self.pick(["n", "m", "rows", "columns", str(self.random.randint(0, 23))])

    def subscript(self, scope: Scope) -> str:
        if self.pattern:
            return self.pattern + self.pick(["", "", " + 1", " - 1", " + 2", " + m", " - m"])
        if not scope.counters or self.chance(0.5):
            return f"{self.value(scope, 'uint8_t', 1)} & {self.pick([7, 63, 255])}"
        terms = self.random.sample(scope.counters, min(len(scope.counters), self.pick([1, 2])))
        scaled = [f"{self.pick(['', '', '-', '2 * ', 'm * '])}{term}" for term in terms]
        return " + ".join([*scaled, str(self.random.randint(-3, 3))])

    def leaf(self, scope: Scope, kind: str) -> str:
        roll = self.random.random()
        if roll < 0.4:
            array = self.pick(self.inputs if self.pattern else [*self.inputs, self.output])
            return converted(f"{array}[{self.subscript(scope)}]", self.types[array], kind)
        if roll < 0.85 and scope.values:
            return converted(*self.pick(scope.values), kind)
        if kind in FLOATS:
            return f"(({kind}){self.pick(['0.0', '-0.0', '1.5', '-3.25', '1e-38', '1e30', '0.1'])})"
        return f"(({kind}){self.pick([0, 1, 2, 3, 7, 10, 255, -1, -128, 65521, 2**31 - 1])})"

    def condition(self, scope: Scope, depth: int = 1) -> str:
        if depth and self.chance(0.25):
            joint = self.pick(["&&", "||"])
            return f"({self.condition(scope, 0)} {joint} {self.condition(scope, 0)})"
        kind, relation = self.any_type(), self.pick(["<", "<", "<=", ">", ">=", "==", "!="])
        return f"({self.value(scope, kind, depth)} {relation} {self.value(scope, kind, 0)})"

    def value(self, scope: Scope, kind: str, depth: int) -> str:
        if depth == 0 or self.chance(0.1):
            return self.leaf(scope, kind)
        if self.chance(0.15):
            source = self.any_type()
            return converted(self.value(scope, source, depth - 1), source, kind)
        x, y = self.value(scope, kind, depth - 1), self.value(scope, kind, depth - 1)
        if self.chance(0.12):
            return f"(({kind})({self.condition(scope, 0)} ? {x} : {y}))"
        if kind in FLOATS:
            f = "f" if kind == "float" else ""
            forms = [f"{x} {op} {y}" for op in "++--**/"]
            forms += [f"sqrt{f}(fabs{f}({x}))", f"floor{f}({x})", f"-{x}"]
            return f"({self.pick(forms)})"
        bits = 64 if "64" in kind else 32
        wraps = f"(uint{bits}_t)"
        forms = [f"{wraps}{x} {op} {y}" for op in "++-*"] + [f"{x} {op} {y}" for op in "&|^<"]
        forms += [f"({x} >> 1) {op} ({y} | 1)" for op in "/%"]
        forms += [f"{x} {op} {self.pick([2, 3, 8, 10, 37])}" for op in "/%"]
        forms += [f"{wraps}{x} << ({y} & {bits - 1})", f"{x} >> ({y} & {bits - 1})", f"~{x}"]
        forms += [f"({x} >> 2) - ({y} >> 2)", f"(int16_t){x} * (int8_t){y}", f"!{x}"]
        forms += [f"table[{x} & 15]", f"mixed({x}, {y})", f"swapped((Pair){{{x}, {y}}}).low"]
        return f"(({kind})({self.pick(forms)}))"

    def declaration(self, scope: Scope) -> str:
        kind, name = self.any_type(), self.name("v")
        text = f"{kind} {name} = {self.value(scope, kind, 2)};"
        scope.values.append((name, kind))
        scope.places.append((name, kind))
        return text

    def local_array(self, scope: Scope) -> str:
        kind, name, index = self.any_type(), self.name("local"), self.name("i")
        count = self.pick([4, 16])
        first = self.value(scope.inner(index), kind, 1)
        for _ in range(3):
            element = (f"{name}[{self.value(scope, 'uint8_t', 0)} & {count - 1}]", kind)
            scope.values.append(element)
            scope.places.append(element)
        header = f"for (int {index} = 0; {index} < {count}; {index}++)"
        return f"{kind} {name}[{count}];\n{header} {name}[{index}] = {first};"

    def assignment(self, scope: Scope) -> str:
        if not scope.places:
            return self.declaration(scope)
        place, kind = self.pick(scope.places)
        return f"{place} = {self.value(scope, kind, 2)};"

    def store(self, scope: Scope) -> str:
        kind, place = self.types[self.output], f"{self.output}[{self.subscript(scope)}]"
        if kind.startswith("u") and self.chance(0.2):
            term = self.name("term")
            return (
                f"{{ {kind} {term} = {self.value(scope, kind, 1)}, *at = &{place};\n"
                f"#pragma omp atomic\n*at {self.pick('+^|')}= {term}; }}"
            )
        return f"{place} = {self.value(scope, kind, 2)};"

    def hint(self) -> str:
        return f"\n#pragma unroll {self.pick([1, 2, 3, 4])}\n" if self.chance(0.08) else ""

    def counted(self, counter: str, end: str) -> str:
        return f"for (int {counter} = {self.pick([0, 0, 0, 1])}; {counter} < {end}; {counter}++)"

    def loop(self, scope: Scope, depth: int) -> str:
        i, end = self.name("i"), self.pick([self.size(), self.size(), *scope.counters])
        inner = scope.inner(i)
        goes_on = self.condition(inner, 0)
        body = self.block(inner, depth - 1)
        forms = [f"{self.hint()}{self.counted(i, end)} {body}"] * 3
        forms += [f"for (int {i} = {end}; {i} >= 0; {i} -= {self.pick([1, 3])}) {body}"]
        forms += [f"for (int {i} = 0; {i} < {end} && {goes_on}; {i}++) {body}"]
        forms += [f"{{ int {i} = 0; do {body} while (++{i} < {end}); }}"]
        return self.pick(forms)

    def statement(self, scope: Scope, depth: int) -> str:
        roll = self.random.random()
        if depth and roll < 0.25:
            return self.loop(scope, depth)
        if depth and roll < 0.4:
            otherwise = f" else {self.block(scope, 0)}" if self.chance(0.5) else ""
            return f"if {self.condition(scope)} {self.block(scope, depth - 1)}{otherwise}"
        if depth and roll < 0.45:
            return (
                f"switch ({self.value(scope, 'uint8_t', 1)} & 3) {{\n"
                f"case 0: {self.block(scope, 0)}\ncase 2: {self.block(scope, 0)} break;\n"
                f"default: {self.block(scope, 0)}\n}}"
            )
        if scope.in_loop and roll > 0.9:
            return f"if {self.condition(scope)} {self.pick(['break', 'continue'])};"
        return self.pick([self.declaration, self.assignment, self.assignment])(scope)

    def block(self, scope: Scope, depth: int) -> str:
        scope = scope.inner()
        lines = [self.statement(scope, depth) for _ in range(self.random.randint(1, 2))]
        if self.chance(0.6):
            lines.append(self.store(scope))
        return "{\n" + "\n".join(lines) + "\n}"

    def unruly(self, scope: Scope) -> str:
        lines = [self.declaration(scope)]
        if self.chance(0.4):
            lines.append(self.local_array(scope))
        lines.append(self.loop(scope, 2))
        result = converted(*self.pick(scope.places), self.types[self.output])
        return "\n".join([*lines, f"{self.output}[-1000] = {result};"])

    def maybe_parallel(self, clauses: str = "") -> str:
        return f"#pragma omp parallel for {clauses}\n" if self.chance(0.5) else self.hint()

    def stencil(self, scope: Scope) -> str:
        scope = scope.inner("y").inner("x")
        self.pattern = self.pick(["y * m + x", "y * m + x", "x * m + y", "y * m + 2 * x"])
        guard = f"if {self.condition(scope, 0)} " if self.chance(0.3) else ""
        value = self.value(scope, self.types[self.output], 2)
        return (
            f"{self.maybe_parallel()}{self.counted('y', self.size())}\n"
            f"{self.hint()}{self.counted('x', self.size())} "
            f"{guard}{self.output}[y * {self.pick([24, 32])} + x] = {value};"
        )

    def accumulation(self, scope: Scope, kind: str, term: str | None = None) -> str:
        term = term or self.value(scope, kind, 1)
        if kind in FLOATS:
            return f"sum += {term};"
        return self.pick([f"sum += (uint64_t){term};", f"if ({term} > sum) sum = {term};"])

    def product(self, scope: Scope) -> str:
        kind = self.pick(["float", "uint32_t", "uint16_t"])
        left, right = (
            converted(f"{array}[{self.pick(subscripts)}]", self.types[array], kind)
            for array, subscripts in zip(
                self.inputs,
                [["i * m + k", "k * m + i", "k"], ["k * n + j", "j * n + k", "j + k"]],
                strict=True,
            )
        )
        term = f"(({kind})({'' if kind == 'float' else '1U * '}{left} {self.pick('**+')} {right}))"
        return (
            f"{self.maybe_parallel()}{self.counted('i', self.size())}\n"
            f"{self.counted('j', self.size())} {{\n{kind} sum = 0;\n"
            f"{self.counted('k', self.size())} {self.accumulation(scope, kind, term)}\n"
            f"{self.output}[i * 24 + j] = {converted('sum', kind, self.types[self.output])};\n}}"
        )

    def reduction(self, scope: Scope) -> str:
        self.pattern = self.pick(["i", "i", "2 * i", "-i"])
        term = self.value(scope.inner("i"), "uint32_t", 2)
        return (
            f"uint32_t sum = 5;\n{self.maybe_parallel('reduction(+ : sum)')}"
            f"{self.counted('i', f'{self.size()} * 9')} sum += {term};\n{self.output}[3] = sum;"
        )

    def ragged(self, scope: Scope) -> str:
        """Independent iterations, each with a loop whose length comes from data."""
        scope, kind = scope.inner("i"), self.pick(["float", "uint32_t", "uint8_t"])
        self.pattern = "i"
        before = self.declaration(scope)
        first, length = self.value(scope, "uint8_t", 0), self.value(scope, "uint8_t", 1)
        guard = f"if {self.condition(scope, 0)} " if self.chance(0.3) else ""
        inner = scope.inner("k")
        self.pattern = "k"
        body = self.accumulation(inner, kind)
        if self.chance(0.5):
            body += f"\nif {self.condition(inner, 0)} break;\n{self.assignment(inner)}"
        self.pattern = "i"
        scope.values = [("sum", kind), scope.values[-1]]
        return (
            f"{self.maybe_parallel()}{self.counted('i', f'{self.size()} * 3')} {{\n{before}\n"
            f"{kind} sum = 1;\nint first = {first}, end = first + {length} % 7;\n"
            f"{guard}for (int k = first; k < end; k++) {{\n{body}\n}}\n"
            f"{self.output}[2 * i] = {converted('sum', kind, self.types[self.output])};\n"
            f"{self.output}[2 * i + 1] = {self.value(scope, self.types[self.output], 1)};\n}}"
        )

    def recurrence(self, scope: Scope) -> str:
        """Each iteration reads what one of the last few has stored."""
        kind, step = self.types[self.output], self.pick(["i", "i", "2 * i", "-i"])
        scope, self.pattern = scope.inner("i"), "i"
        scope.values = [(f"{self.output}[{step} + {self.pick([-4, -2, -1, -1, 0, 1])}]", kind)]
        scope.values.append((f"{self.output}[{step} - {self.pick([1, 2])}]", kind))
        stores = [f"{self.output}[{step}] = {self.value(scope, kind, 2)};" for _ in range(2)]
        body = "\n".join(stores[: self.pick([1, 1, 2])])
        return f"{self.hint()}{self.counted('i', f'{self.size()} * 2')} {{\n{body}\n}}"

    def sorting(self, scope: Scope) -> str:
        """Loops that a small array bounds, and that data may end sooner."""
        kind, count, source = self.pick(INTEGERS), self.pick([2, 3, 5]), self.inputs[0]
        first = converted(f"{source}[x + k]", self.types[source], kind)
        scope = Scope(values=[("key", kind), ("w[j]", kind), ("j", "int32_t")])
        self.pattern = "x"
        goes_on = self.pick(["w[j] > key", self.condition(scope, 0)])
        result = converted(f"w[{self.random.randrange(count)}]", kind, self.types[self.output])
        return (
            f"{self.counted('x', self.size())} {{\n{kind} w[{count}];\nint filled = 0;\n"
            f"for (int k = 0; k < {count}; k++) w[filled++] = {first};\n"
            f"for (int i = 1; i < filled; i++) {{\n{kind} key = w[i];\nint j = i - 1;\n"
            f"while (j >= 0 && {goes_on}) {{ w[j + 1] = w[j]; j--; }}\nw[j + 1] = key;\n}}\n"
            f"{self.output}[x] = {result};\n}}"
        )

    def kinds(self) -> list[Callable[[Scope], str]]:
        kinds: list[Callable[[Scope], str]] = [self.unruly] * 6
        kinds += [self.stencil, self.product, self.reduction, self.ragged]
        return [*kinds, self.recurrence, self.sorting]

    def text(self) -> str:
        return self.pick(self.kinds())(Scope(values=[("n", "int32_t"), ("rows", "int32_t")]))
