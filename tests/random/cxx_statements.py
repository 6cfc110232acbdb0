"""Writes seeded random C++17 statements, free of undefined and of unspecified behaviour.

Every value is an expression of the unsigned type U without effects, and a statement has at most one
operand with effects, so the order of evaluation never matters. Each kernel uses a random part of
the kinds of statement, which makes rare combinations likelier and a failure easier to place.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

INTEGERS = ["bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "U", "uint64_t"]
FLOATS = ["float", "double"]

Place = tuple[str, str]  # text and type


@dataclass
class Scope:
    """What a statement may use, beside the Trace that `t` points to."""

    values: list[str] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)  # that may be assigned
    scalars: list[str] = field(default_factory=list)  # variables of type U, which may be captured
    calls: list[str] = field(default_factory=list)  # each takes and gives a U, and has effects
    exits: list[str] = field(default_factory=list)  # statements that leave the scope

    def inner(self, *exits: str) -> "Scope":
        return Scope(
            [*self.values], [*self.places], [*self.scalars], [*self.calls], [*self.exits, *exits]
        )

    def add(self, *places: Place) -> None:
        self.places += places
        self.values += [f"U({text})" for text, _ in places]

    def add_scalar(self, name: str, is_assignable: bool = True) -> None:
        self.scalars.append(name)
        self.values.append(name)
        if is_assignable:
            self.places.append((name, "U"))


def scope_of(*scalars: str) -> Scope:
    scope = Scope()
    for name in scalars:
        scope.add_scalar(name)
    return scope


Kind = Callable[[Scope, int], str]


class Statements:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)  # noqa: S311
        self.pick = self.random.choice
        self.names = 0
        self.kinds: list[Kind] = [self.declaration, self.assignment, self.call]
        self.nesting_kinds: list[Kind] = [self.branch, self.loop]
        self.kinds += self.some(self.reference, self.tracked, self.array, self.tuple, self.wide)
        self.nesting_kinds += self.some(self.switch, self.jump, self.closure, self.closure)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some(self, *kinds: Kind) -> list[Kind]:
        return [kind for kind in kinds if self.chance(0.55)]

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def value(self, scope: Scope, depth: int = 1) -> str:
        if depth == 0:
            if self.chance(0.9):
                return self.pick(scope.values)
            return f"{self.pick([0, 1, 2, 7, 255, 65521, 2**31, 2**32 - 1])}U"
        x, y = self.value(scope, depth - 1), self.value(scope, 0)
        forms = [f"{x} {op} {y}" for op in "+++--*^^|"] + [x, x]
        forms += [f"{x} {op} ({y} & 31)" for op in ("<<", ">>")]
        forms += [f"{x} {op} ({y} | 1)" for op in "/%"]
        forms += [f"{self.condition(scope)} ? {x} : {y}", f"U(int8_t({x}) / 3)"]
        forms += [f"std::{self.pick(['min', 'max'])}({x}, {y})", f"folded({x}, int16_t({y}), true)"]
        return f"({self.pick(forms)})"

    def value_of(self, scope: Scope, kind: str) -> str:
        """Floats stay small and positive, so that they convert to U."""
        if kind in FLOATS:
            return f"{kind}({self.value(scope)} & 1023) / 4"
        if kind == "uint64_t":
            return f"{self.value(scope)} * uint64_t(0x100000001b3)"
        return f"{kind}({self.value(scope)}{' & 1' if kind == 'bool' else ''})"

    def condition(self, scope: Scope) -> str:
        x, y = self.value(scope, 0), self.value(scope, 0)
        forms = [f"{x} & {self.pick([1, 2, 4])}", f"{x} < {y}", f"int32_t({x}) >= int16_t({y})"]
        return f"({self.pick([*forms, f'{x} % 3 == 0 || {y} & 2', f'{x} % 3 && !({y} & 1)'])})"

    def declaration(self, scope: Scope, _: int) -> str:
        name, first = self.name("v"), self.value(scope, 2)
        scope.add_scalar(name)
        return f"U {name} = {first};"

    def assignment(self, scope: Scope, depth: int) -> str:
        if not scope.places:
            return self.declaration(scope, depth)
        place, kind = self.pick(scope.places)
        if kind in FLOATS or self.chance(0.5):
            return f"{place} = {self.value_of(scope, kind)};"
        return f"{place} {self.pick('+-^*')}= {self.value(scope)};"

    def call(self, scope: Scope, _: int) -> str:
        value = self.value(scope)
        return (
            f"t->note({self.pick(scope.calls)}({value}));" if scope.calls else f"t->note({value});"
        )

    def reference(self, scope: Scope, depth: int) -> str:
        x, y, name = self.name("v"), self.name("v"), self.name("r")
        text = f"U {x} = {self.value(scope)}, {y} = {self.value(scope)};\n"
        scope.add_scalar(x)
        scope.add_scalar(y)
        other = self.pick(scope.scalars)
        other = other if (other, "U") in scope.places else y
        forms = [f"U &{name} = {self.condition(scope)} ? {x} : {other};"] * 2
        forms += [f"U &&{name} = {self.value(scope)} + 1;", f"auto &{name} = ({x} += 3);"]
        forms += [f"U &{name} = {y};\nstd::swap({x}, {other});"]
        scope.add((name, "U"))
        return f"{text}{self.pick(forms)}\n{self.assignment(scope, depth)}"

    def tracked(self, scope: Scope, _: int) -> str:
        """Objects with constructors and destructors: named, in arrays, or temporary."""
        name, other, test = self.name("k"), self.name("k"), self.condition(scope)
        x, y = (f"Tracked(t, {self.value(scope)})" for _ in range(2))
        if self.chance(0.35):
            forms = [f"consumed({x})", f"{test} ? {x}.value : 3", f"{test} && {x}"]
            return f"t->note({self.pick([*forms, f'({test} ? {x} : {y}).value'])});"
        forms = [f"Tracked {name} = {x};", f"Tracked &&{name} = {test} ? {x} : {y};"]
        forms += [f"Tracked {other} = {x}, {name} = {c};" for c in (other, f"std::move({other})")]
        forms += [f"Tracked {name} = {x};\n{name} = {y};\nt->note(consumed({name}));"]
        forms += [f"Tracked {other}[] = {{{x}, {y}}}, &{name} = {other}[{self.value(scope)} & 1];"]
        scope.add((f"{name}.value", "U"))
        return self.pick(forms)

    def array(self, scope: Scope, _: int) -> str:
        name, kind, count = self.name("array"), self.pick(INTEGERS[1:]), self.pick([2, 3, 5])
        first = ", ".join(self.value_of(scope, kind) for _ in range(self.random.randint(1, count)))
        copy, x = self.name("copy"), self.value(scope)
        uses = [f"for (auto &element : {name}) element += {x};"]
        uses += [f"std::reverse({name}.begin(), {name}.end());"]
        uses += [f"t->note(U(*std::max_element({name}.begin(), {name}.end())));"]
        uses += [f"auto {copy} = {name};\n{copy}.back() ^= {x} & 1;\nt->note({copy} == {name});"]
        uses += [f"{name}.fill({self.value_of(scope, kind)});"]
        scope.add((f"{name}[{self.value(scope, 0)} % {name}.size()]", kind), (f"{name}[1]", kind))
        return f"std::array<{kind}, {count}> {name}{{{first}}};\n{self.pick(uses)}"

    def tuple(self, scope: Scope, _: int) -> str:
        name, kinds = self.name("tuple"), self.random.sample(INTEGERS + FLOATS, self.pick([2, 3]))
        template = self.pick(["pair", "tuple"]) if len(kinds) == 2 else "tuple"
        x, y = (", ".join(self.value_of(scope, kind) for kind in kinds) for _ in range(2))
        uses = [f"t->note({name} < std::make_{template}({y}));"]
        uses += [f"if {self.condition(scope)} {name} = {{{y}}};"]
        uses += [f"t->note(std::apply([](auto... all) {{ return folded(all...); }}, {name}));"]
        text = f"std::{template}<{', '.join(kinds)}> {name}{{{x}}};\n{self.pick(uses)}"
        scope.add(*((f"std::get<{i}>({name})", kind) for i, kind in enumerate(kinds)))
        if self.chance(0.6):
            bound = [self.name("bound") for _ in kinds]
            text += f"\nauto {self.pick(['', '&'])}[{', '.join(bound)}] = {name};"
            scope.add(*zip(bound, kinds, strict=True))
        return text

    def wide(self, scope: Scope, _: int) -> str:
        w, x, y = self.name("wide"), self.value(scope), self.value(scope)
        steps = [f"{w} *= {w} + {x};", f"{w} {self.pick(['<<', '>>'])}= {x} & 127;"]
        steps += [f"{w} {self.pick('/%')}= Wide({x}) << {self.pick([0, 40, 70])} | 1;"]
        steps += [f"{w} = Wide(SignedWide({w}) >> ({y} & 127));", f"{w} -= int32_t({y});"]
        steps += [f"{w} = Wide(SignedWide({w}) {self.pick('/%')} (int32_t({y} & ~1U) | 2));"]
        steps += [f"{w} += SignedWide({w}) < SignedWide(int32_t({x})) * int32_t({y});"]
        scope.values += [f"U({w} >> {shift})" for shift in (0, 48, 96)]
        first = f"Wide {w} = Wide({x}) << 96 | Wide({y}) * 0xfedcba9876543211;"
        return "\n".join([first, *self.random.sample(steps, 2)])

    def branch(self, scope: Scope, depth: int) -> str:
        test, inner = self.condition(scope), scope.inner()
        if self.tracked in self.kinds and self.chance(0.3):
            name = self.name("k")
            test = f"(Tracked {name}{{t, {self.value(scope)}}})"
            inner.add((f"{name}.value", "U"))
        otherwise = f" else {self.block(inner, 0)}" if self.chance(0.5) else ""
        return f"if {test} {self.block(inner, depth)}{otherwise}"

    def loop(self, scope: Scope, depth: int) -> str:
        i, end, inner = self.name("i"), self.value(scope, 0), scope.inner("break;", "continue;")
        inner.add_scalar(i, is_assignable=False)
        body = self.block(inner, depth)
        forms = [f"for (U {i} = 0; {i} < ({end} & 3); {i}++) {body}"] * 2
        forms += [f"for (U {i} : {{{end}, {self.value(scope)}}}) {body}"]
        forms += [f"U {i} = 0;\ndo {body} while (++{i} < {end} % 3);"]
        return self.pick(forms)

    def switch(self, scope: Scope, depth: int) -> str:
        labels = [f"case {n}" for n in self.random.sample(range(5), 2)] + ["default"]
        self.random.shuffle(labels)
        cases = [
            f"{label}: {self.block(scope.inner('break;'), depth if i == 0 else 0)}"
            + self.pick(["", " break;"])
            for i, label in enumerate(labels)
        ]
        return "\n".join([f"switch ({self.value(scope)} % 5) {{", *cases, "}"])

    def jump(self, scope: Scope, depth: int) -> str:
        """Blocks hold all declarations, so no jump passes an initialisation."""
        label, other, i = self.name("label"), self.name("label"), self.name("i")
        test, again = self.condition(scope), self.condition(scope)
        if self.chance(0.3):
            return f"{self.block(scope.inner(*[f'goto {label};'] * 3), depth)}\n{label}:;"
        x, y = self.block(scope, depth), self.block(scope, 0)
        inner = scope.inner("break;", "continue;")
        first, second = self.block(inner, depth), self.block(inner, 0)
        forms = [
            f"{label}: {x}\nif (++{i} < 3 && {again}) goto {label};",
            f"if {test} goto {label};\nfor (; {i} < 3; {i}++) {{\n{first}\n{label}: {second}\n}}",
            f"if {test} goto {other};\n{label}: {x}\n{other}: {y}\nif (++{i} < 3) goto {label};",
            f"switch ({self.value(scope)} % 3) {{\ncase 0: do {{\n{first}\ncase 1: {second}\n"
            f"}} while (++{i} < 2);\n}}",
        ]
        return f"U {i} = 0;\n{self.pick(forms)}"

    def closure(self, scope: Scope, depth: int) -> str:
        """Captures copy only scalars, since objects would be copied in an unspecified order."""
        name, parameter, own = self.name("lambda"), self.name("p"), self.name("own")
        x, style = self.pick(scope.scalars), self.pick(["&", "=", "named", "initialised"])
        inner, is_mutable = Scope(), self.chance(0.5)
        if style == "&":
            # C++17 cannot capture a structured binding.
            captures, inner = "&", replace(scope.inner(), exits=[])
            inner.values = [text for text in inner.values if "bound" not in text]
            inner.places = [place for place in inner.places if "bound" not in place[0]]
        elif style == "initialised":
            captures = f"t, {own} = {self.value(scope)}"
            inner.add_scalar(own, is_mutable)
            if self.tracked in self.kinds:
                captures += f", {own}_object = Tracked(t, {x})"
                inner.values.append(f"{own}_object.value")
        else:
            by_reference = self.pick([*scope.scalars, None])
            copied = scope.scalars if style == "=" else [x]
            listed = ["="] if style == "=" else ["t", *([x] if x != by_reference else [])]
            captures = ", ".join(listed + ([f"&{by_reference}"] if by_reference else []))
            for scalar in dict.fromkeys([*copied, by_reference or x]):
                may_change = is_mutable or scalar == by_reference
                inner.add_scalar(scalar, may_change and (scalar, "U") in scope.places)
        inner.add_scalar(parameter)
        header = f"[{captures}]({self.pick(['U', 'auto'])} {parameter})"
        text = f"auto {name} = {header}{' mutable' * is_mutable} -> U {self.body(inner, depth)};"
        scope.calls.append(name)
        use = self.pick([f"{name}(", f"twice({name}, "])
        return f"{text}\nt->note({use}{self.value(scope)}));"

    def statements(self, scope: Scope, depth: int, count: int) -> str:
        """The last line notes what the others declared, so that none of it is dead."""
        known, lines = len(scope.values), []
        for _ in range(count):
            if depth and self.chance(0.4):
                lines.append(self.pick(self.nesting_kinds)(scope, depth - 1))
            else:
                lines.append(self.pick(self.kinds)(scope, depth))
            if scope.exits and self.chance(0.2):
                lines.append(f"if {self.condition(scope)} {self.pick(scope.exits)}")
        noted = ", ".join([self.value(scope, 0), *scope.values[known:]])
        return "\n".join([*lines, f"t->note(folded({noted}));"])

    def block(self, scope: Scope, depth: int) -> str:
        return f"{{\n{self.statements(scope.inner(), depth, self.pick([1, 2]))}\n}}"

    def body(self, scope: Scope, depth: int) -> str:
        """The body of a function that returns U."""
        scope = scope.inner(f"return {self.value(scope)};")
        return f"{{\n{self.statements(scope, depth, 2)}\nreturn {self.value(scope)};\n}}"
