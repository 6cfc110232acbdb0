"""Adds random structs, unions, class hierarchies and templates to the random C++ statements."""

from collections import Counter
from dataclasses import dataclass

from cxx_statements import FLOATS, INTEGERS, Place, Scope, Statements, scope_of


@dataclass
class Record:
    """A struct without constructors, whose fields decide how the ABI passes it."""

    name: str
    fields: list[Place]  # its scalars, at any depth

    def fields_of(self, owner: str) -> list[Place]:
        return [(f"{owner}.{path}", kind) for path, kind in self.fields]


@dataclass(eq=False)
class Class:
    """Declares a field and two virtual methods, each with the class's name in its own."""

    name: str
    kind: str
    bases: list[tuple["Class", bool]]  # and whether each is virtual

    def lineage(self) -> list["Class"]:
        return list(dict.fromkeys([*(c for base, _ in self.bases for c in base.lineage()), self]))

    def virtual_bases(self) -> list["Class"]:
        found = [base for c in self.lineage() for base, is_virtual in c.bases if is_virtual]
        return list(dict.fromkeys(found))

    def embedded(self) -> list["Class"]:
        """This class, and its bases as far as no virtual one is on the way."""
        direct = [base for base, is_virtual in self.bases if not is_virtual]
        return [self, *(c for base in direct for c in base.embedded())]

    def is_unambiguous(self) -> bool:
        subobjects = Counter(c for part in [self, *self.virtual_bases()] for c in part.embedded())
        return max(subobjects.values()) == 1

    def fields_of(self, prefix: str) -> list[Place]:
        return [(f"{prefix}in_{c.name}", c.kind) for c in self.lineage()]


class Types(Statements):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.definitions: list[str] = []
        self.records: list[Record] = []
        self.classes: list[Class] = []
        self.functions: list[tuple[str, Record]] = []
        self.templates: list[str] = []

        # A kind of statement is offered once its definitions exist, so nothing recurses.
        for _ in range(3):
            self.define_record()
        self.kinds += self.some(self.record, self.record, self.union)
        if self.chance(0.6):
            for _ in range(self.random.randint(3, 5)):
                self.define_class()
            self.kinds += [self.object] * 2
        if self.chance(0.6):
            self.define_template()
            self.kinds.append(self.instance)
        if self.chance(0.6):
            self.define_functions()
            self.kinds.append(self.function_call)

    def define_record(self) -> None:
        record, members = Record(self.name("Record"), []), []
        for _ in range(self.random.randint(1, 4)):
            name, kind = self.name("field"), self.pick(INTEGERS + FLOATS * 2)
            roll = self.random.random()
            if roll < 0.35 and kind in INTEGERS[1:]:
                bits = int("".join(filter(str.isdigit, kind)) or 32)
                members.append(f"{kind} {name} : {self.random.randint(1, bits)};")
                record.fields.append((name, kind))
            elif roll < 0.5:
                members.append(f"{kind} {name}[2];")
                record.fields += [(f"{name}[{i}]", kind) for i in range(2)]
            elif roll < 0.6 and self.records:
                members.append(f"{self.records[0].name} {name};")
                record.fields += self.records[0].fields_of(name)
            else:
                members.append(f"{kind} {name};")
                record.fields.append((name, kind))
        operands = Scope()
        operands.add(*record.fields_of("x"), *record.fields_of("y"))
        made, summed = (
            "".join(f"{text} = {self.value_of(s, kind)};\n" for text, kind in record.fields_of("r"))
            for s in (scope_of("x"), operands)
        )
        name, texts = record.name, ", ".join(text for text, _ in record.fields_of("r"))
        self.definitions += [
            f"struct {name} {{ {' '.join(members)} }};",
            f"{name} make_{name}(U x) {{\n{name} r{{}};\n{made}return r;\n}}",
            f"{name} operator+({name} x, const {name} &y) {{\n{name} r = y;\n{summed}return r;\n}}",
            f"U digest({name} r) {{ return folded({texts}); }}",
        ]
        self.records.append(record)

    def made(self, scope: Scope, record: Record) -> str:
        return f"make_{record.name}({self.value(scope)})"

    def record(self, scope: Scope, _: int) -> str:
        record, name = self.pick(self.records), self.name("record")
        x, y = self.made(scope, record), self.made(scope, record)
        first = self.pick([x, f"{x} + {y}", f"{self.condition(scope)} ? {x} : {y}", "{}"])
        then = self.pick(
            [f"{name} = {name} + {name};", f"if {self.condition(scope)} {name} = {y};"]
        )
        scope.add(*record.fields_of(name)[:4])
        scope.values.append(f"digest({name})")
        return f"{record.name} {name} = {first};\n{then}"

    def union(self, scope: Scope, _: int) -> str:
        """Only the member that was written last is read."""
        name, tag, record = self.name("union"), self.name("tag"), self.pick(self.records)
        kind, x = self.pick(INTEGERS + FLOATS), self.value(scope)
        text = (
            f"union {{ {kind} number; {record.name} record; }} {name}, {name}_copy;\n"
            f"bool {tag} = {self.condition(scope)};\n"
            f"if ({tag}) {name}.number = {self.value_of(scope, kind)};\n"
            f"else {name}.record = {self.made(scope, record)};\n{name}_copy = {name};\n"
            f"t->note(same_bits<std::array<uint16_t, 2>>({x})[{tag}]);"
        )
        scope.values.append(f"({tag} ? U({name}_copy.number) : digest({name}_copy.record))")
        return text

    def new_class(self) -> Class:
        name, kind = self.name("Class"), self.pick(INTEGERS + FLOATS)
        while True:
            count = min(len(self.classes), self.pick([0, 1, 1, 2, 2, 2, 2]))
            bases = [(base, self.chance(0.55)) for base in self.random.sample(self.classes, count)]
            if (found := Class(name, kind, bases)).is_unambiguous():
                return found

    def methods(self, owner: Class, declarer: Class) -> str:
        scope, get = scope_of("x"), f"get_{declarer.name}"
        scope.add(*owner.fields_of(""))
        scope.values += [f"{b.name}::{get}(x)" for b, _ in owner.bases if declarer in b.lineage()]
        return (
            f"virtual U {get}(U x) const {{ return {self.value(scope, 2)} + {self.names}U; }}\n"
            f"virtual U step_{declarer.name}(U x) {{\n{self.assignment(scope, 0)}\n"
            f"auto get = [{self.pick(['this', '&', '='])}](U y) {{ return {get}(y); }};\n"
            f"return get({self.value(scope)});\n}}"
        )

    def define_class(self) -> None:
        new, scope = self.new_class(), scope_of("x")
        name, direct = new.name, [base for base, _ in new.bases]
        heading = ", ".join(f"{'virtual ' * is_virtual}{b.name}" for b, is_virtual in new.bases)
        built = dict.fromkeys(new.virtual_bases() + direct)
        initialisers = [f"{base.name}(t, {self.value(scope)})" for base in built]
        initialisers += ["trace(t)", f"in_{name}({self.value_of(scope, new.kind)})"]

        # A method that is inherited along two paths needs one final overrider.
        paths = Counter(c for base in direct for c in base.lineage())
        overridden = [c for c in paths if paths[c] > 1 or self.chance(0.5)]

        # While a base is built or destroyed, a virtual call reaches that base's own overrider.
        first, last = (
            f"trace->note(static_cast<{c.name} *>(this)->get_{c.name}(3));"
            for c in self.random.choices(new.lineage(), k=2)
        )
        lines = [
            f"struct {name}{' : ' * bool(heading)}{heading} {{",
            f"Trace *trace;\n{new.kind} in_{name};",
            f"{name}(Trace *t, U x) : {', '.join(initialisers)} {{ {first} }}",
            f"{self.pick(['', '', 'virtual '])}~{name}() {{ {last} }}",
            *(self.methods(new, declarer) for declarer in [*overridden, new]),
        ]
        self.definitions.append("\n".join([*lines, "};"]))
        self.classes.append(new)

    def object(self, scope: Scope, _: int) -> str:
        """Two objects, and a reference to a common base that may be bound to either."""
        one = self.pick(self.classes[-3:])
        base = self.pick(one.lineage())
        other = self.pick([c for c in self.classes if base in c.lineage()])
        x, y, seen = self.name("object"), self.name("object"), self.name("base")
        arguments = x if other is one and self.chance(0.5) else f"t, {self.value(scope)}"
        get, step = (f"{stem}_{self.pick(base.lineage()).name}" for stem in ("get", "step"))
        lines = [
            f"{one.name} {x}(t, {self.value(scope)});\n{other.name} {y}({arguments});",
            f"{base.name} &{seen} = {self.condition(scope)} ? "
            f"static_cast<{base.name} &>({x}) : static_cast<{base.name} &>({y});",
            f"t->note({seen}.{step}({self.value(scope)}));",
        ]
        if self.chance(0.3):
            method, declarer = self.name("method"), self.pick(base.lineage()).name
            lines.append(f"auto {method} = &{declarer}::get_{declarer};")
            scope.values.append(f"({seen}.*{method})(5)")
        scope.values.append(f"{seen}.{get}({self.value(scope, 0)})")
        scope.add(self.pick(base.fields_of(f"{seen}.")), self.pick(one.fields_of(f"{x}.")))
        scope.calls.append(f"{seen}.{step}")
        return "\n".join(lines)

    def define_template(self) -> None:
        name, scope = self.name("Template"), scope_of("x")
        scope.add(("items[x % N]", "T"), ("items[0]", "T"))
        scope.values += ["(0U + N)", "U(sizeof(T))"]
        self.definitions.append(
            f"template <typename T, int N> struct {name} {{\nTrace *trace;\nT items[N];\n"
            f"U operator()(U x) {{\nTrace *t = trace;\n{self.body(scope, 1)}\n}}\n"
            f"template <int Steps> U repeated(U x) {{\nif constexpr (Steps == 0) return x;\n"
            f"else return repeated<Steps - 1>({self.value(scope)});\n}}\n}};"
        )
        self.templates.append(name)

    def instance(self, scope: Scope, _: int) -> str:
        name, kind, count = self.name("instance"), self.pick(INTEGERS[1:]), self.pick([1, 3])
        first = f"{{t, {{{self.value_of(scope, kind)}}}}}"
        text = f"{self.pick(self.templates)}<{kind}, {count}> {name}{first};"
        text += f"\nt->note({name}({self.value(scope)}));"
        scope.add((f"{name}.items[{count - 1}]", kind))
        scope.values.append(f"{name}.repeated<2>(1)")
        scope.calls.append(name)
        return text

    def define_functions(self) -> None:
        """Two of one type, so that a pointer can choose between them."""
        record = self.pick(self.records)
        for _ in range(2):
            name, scope = self.name("function"), scope_of("x", "y")
            scope.add(*record.fields_of("r"))
            self.definitions.append(
                f"U {name}(Trace *t, U x, U &y, {record.name} r) {self.body(scope, 1)}"
            )
            self.functions.append((name, record))

    def function_call(self, scope: Scope, _: int) -> str:
        (first, record), (second, _record) = self.functions
        callee = self.pick([first, second, f"({self.condition(scope)} ? &{first} : &{second})"])
        name = self.name("v")
        arguments = f"t, {self.value(scope)}, {name}, {self.made(scope, record)}"
        text = f"U {name} = {self.value(scope)};\nt->note({callee}({arguments}));"
        scope.add_scalar(name)
        return text
