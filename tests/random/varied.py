"""Random kernels that add loop headers of every type, OpenMP's clauses and calls into other files.

Each gives the same result with its directives as without, so a serial build is its reference.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from headers import MOST_TRIPS, literal, random_header, range_of
from random_c import INTEGERS, Kernel, Scope, converted

TEAMS = ["teams distribute parallel for"] * 3
TEAMS += ["teams distribute parallel for simd", "teams distribute", "teams loop"]
THREADS = ["parallel for"] * 3 + ["parallel for simd", "parallel loop", "simd"]


@dataclass
class Loop:
    counter: str
    kind: str
    rest: str  # the header after the counter's type
    number: str  # an int expression for the iterations before this one

    def text(self, declares: bool = True) -> str:
        return f"for ({self.kind if declares else ''} {self.rest})"


@dataclass
class Nest:
    directive: str
    clauses: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)  # declarations
    body: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # what must be mapped
    results: list[str] = field(default_factory=list)  # expressions, after the loop


class Varied(Kernel):
    def __init__(self, seed: int, arrays: dict[str, str], has_own_regions: bool) -> None:
        super().__init__(seed, arrays)
        self.seed = seed
        self.has_own_regions = has_own_regions
        self.is_host_code = False  # whether the text has its own target directives
        self.before_region: list[str] = []  # host code
        self.word = "uint64_t" if "uint64_t" in arrays.values() else "uint32_t"  # of `stored`
        self.in_memory: list[list[int]] = []  # what `stored` holds at each launch
        self.prototypes: list[str] = []
        self.own_file: list[str] = []
        self.other_file: list[str] = []
        self.callable: list[str] = []

    def stored(self, values: list[int]) -> str:
        """Reads a number of 64 bits from memory, in halves where the port is narrower."""
        table, at = f"stored{self.seed}", len(self.in_memory)
        if self.word == "uint64_t":
            self.in_memory.append(values)
            return f"{table}[{at}]"
        self.in_memory += [[(value >> shift) % 2**32 for value in values] for shift in (0, 32)]
        return f"({table}[{at}] | (uint64_t){table}[{at + 1}] << 32)"

    def operand(self, kind: str, values: list[int], may_be_constant: bool = True) -> str:
        """A number that reaches the region as a constant, as an argument or through memory."""
        if len(set(values)) == 1 and self.chance(0.6) and may_be_constant:
            return literal(kind, values[0])
        if self.chance(0.4):
            return f"(({kind}){self.stored(values)})"
        name = self.name(f"given{self.seed}_")
        choices = ", ".join(literal(kind, value) for value in values)
        self.before_region.append(f"{kind} {name} = (({kind}[]){{{choices}}})[launch->turn];")
        return name

    def header(self, is_endless: bool = False) -> Loop:
        h, i = random_header(self.random, is_endless), self.name("i")
        # gcc refuses an OpenMP loop whose test no value of the counter's type can pass.
        is_impossible = "=" not in h.relation and h.limits[0] == range_of(h.kind)[h.is_downward]
        first = self.operand(h.kind, h.firsts)
        limit = self.operand(h.limit_kind, h.limits, may_be_constant=not is_impossible)
        step, sign = self.operand(h.kind, h.steps), "-" if h.is_downward else "+"
        moves = [f"{i} {sign}= {step}", f"{i} = {i} {sign} {step}"]
        if h.has_unit_step:
            moves = [f"{i}{sign * 2}", f"{sign * 2}{i}", f"{i} {sign}= 1"]
        mirrored = h.relation.translate(str.maketrans("<>", "><"))
        test = self.pick([f"{i} {h.relation} {limit}"] * 3 + [f"{limit} {mirrored} {i}"])
        distance = f"({sign}((uint64_t){i} - (uint64_t){first}))"
        number = f"(int)({distance} / (uint64_t){step})"
        return Loop(i, h.kind, f"{i} = {first}; {test}; {self.pick(moves)}", number)

    def mark(self, value: str, at: str) -> str:
        """Leaves all 64 bits of the value in an element of the output."""
        place, kind = f"{self.output}[{at}]", self.types[self.output]
        term = f"(uint8_t)((uint64_t)({value}) % 251)"
        if kind == "int32_t":
            return f"{place} ^= {term};"
        return f"{place} += {term};"

    def loop(self, scope: Scope, depth: int) -> str:
        if self.chance(0.4):
            return super().loop(scope, depth)
        is_endless, is_read_later = self.chance(0.3), self.chance(0.3)
        loop, j = self.header(is_endless), self.name("j")
        inner = scope.inner(j)
        inner.values.append((loop.counter, loop.kind))
        leave = f"if ({j} >= {self.random.randrange(MOST_TRIPS)}) break;" if is_endless else ""
        text = (
            f"{loop.text(not is_read_later)} {{\nconst int {j} = {loop.number};\n"
            f"{self.mark(loop.counter, f'{j} + 1500')}\n{leave}\n{self.block(inner, depth - 1)}\n}}"
        )
        if is_read_later:
            return f"{{ {loop.kind} {loop.counter};\n{text}\n{self.mark(loop.counter, '1600')} }}"
        return text

    def define_function(self) -> None:
        """Both files have a private `part`, and this one may have a weak definition that loses."""
        name = self.name(f"far{self.seed}_")
        head = f"uint32_t {name}(uint32_t x, uint32_t y)"
        x, y = self.pick("xy"), self.pick("xy")
        self.prototypes.append(f"{head};")
        for file in (self.own_file, self.other_file):
            numbers = ", ".join(str(self.random.randrange(2**32)) for _ in range(4))
            file.append(f"static uint32_t {name}_words[4] = {{{numbers}}};")
            file.append(
                f"static uint32_t {name}_part(uint32_t x) "
                f"{{ return x {self.pick('+^*')} {name}_words[x & 3]; }}"
            )
        self.other_file.append(f"{head} {{ return mixed({name}_part({x}), {y}); }}")
        if self.chance(0.4):
            self.own_file.append(f"__attribute__((weak)) {head} {{ return 0; }}")
        self.callable += [f"{name}({{}}, {{}})", f"{name}_part({{}} + {{}})"]

    def value(self, scope: Scope, kind: str, depth: int) -> str:
        if not (depth and self.callable and self.chance(0.15)):
            return super().value(scope, kind, depth)
        arguments = (self.value(scope, "uint32_t", depth - 1) for _ in range(2))
        return converted(self.pick(self.callable).format(*arguments), "uint32_t", kind)

    def orphan(self, scope: Scope) -> str:
        """A worksharing loop in another file, which a team of any size calls."""
        kind, name = self.types[self.output], self.name(f"share{self.seed}_")
        head = f"void {name}({kind} *{self.output}, int count)"
        self.prototypes.append(f"{head};")
        self.other_file.append(
            f"{head} {{\n#pragma omp for {self.pick(['', 'nowait', 'schedule(dynamic, 3)'])}\n"
            f"for (int i = 0; i < count; i++) {self.mark('i * 7', 'i')}\n}}"
        )
        team = "#pragma omp parallel"
        outer, inner = self.pick([("", ""), ("", team), (f"{team} for", team)])
        call = f"{name}({self.output} + 24 * r, {self.size()});"
        return f"{outer}\nfor (int r = 0; r < m; r++) {{\n{inner}\n{call}\n}}"

    def geometry(self, directive: str) -> list[str]:
        count = self.pick(["1", "3", "8", "33", "m + 1"])
        chunk = self.pick(["", "", ", 1", ", 4", ", n"])
        offered = {
            "teams": [f"num_teams({count})", f"thread_limit({count})"],
            "distribute": [f"dist_schedule(static{chunk})"],
            "parallel": [f"num_threads({count})", "if(parallel: rows > 9)", "proc_bind(spread)"],
            "for": [f"schedule({self.pick(['static', 'dynamic', 'guided'])}{chunk})"],
            "simd": [f"simdlen({self.pick([2, 8])})"],
        }
        clauses = [clause for leaf in directive.split() for clause in offered.get(leaf, [])]
        return [clause for clause in clauses if self.chance(0.2)]

    def reduce(self, scope: Scope, name: str, nest: Nest) -> None:
        kind, op = self.pick(INTEGERS), self.pick(["+", "+", "*", "^", "|", "&", "min", "max"])
        kind = kind if op not in "+*" or kind.startswith("u") else f"u{kind}"
        term, place, item = self.value(scope, kind, 1), name, name
        if self.chance(0.3):
            nest.before.append(f"{kind} {name}[8] = {{9, 8, 7, 6, 5, 4, 3, 2}};")
            place = f"{name}[2 + ({self.value(scope, 'uint8_t', 0)} & 3)]"
            item = self.pick([name, f"{name}[2:4]", f"{name}[:6]"])
            nest.results += [f"{name}[{k}]" for k in range(8)]
        else:
            nest.before.append(f"{kind} {name} = {self.pick([0, 5, 127])};")
            nest.results.append(name)
        if op in ("min", "max"):
            relation = "<" if op == "min" else ">"
            nest.body.append(f"if ({term} {relation} {place}) {place} = {term};")
        else:
            nest.body.append(f"{place} {op}= {'1U * ' if op == '*' else ''}{term};")
        nest.clauses.append(f"reduction({op} : {item})")
        nest.changed.append(item)

    def keep_last(self, scope: Scope, name: str, nest: Nest) -> None:
        """What a loop without iterations leaves in the variable is open."""
        kind, ran = self.pick(INTEGERS), f"{name}_ran"
        nest.before.append(f"{kind} {name} = 1;\nunsigned {ran} = 0;")
        nest.body.append(f"{name} = {self.value(scope, kind, 1)};\n{ran} |= 1;")
        nest.clauses.append(f"lastprivate({name}) reduction(| : {ran})")
        nest.results.append(f"{ran} ? {name} : 0")
        nest.changed += [name, ran]

    def copy_in(self, scope: Scope, name: str, nest: Nest) -> None:
        nest.before.append(f"uint32_t {name}[4] = {{n, 77, rows, m}};")
        nest.clauses.append(f"firstprivate({name})")
        scope.values.append((f"{name}[{self.value(scope, 'uint8_t', 0)} & 3]", "uint32_t"))

    def scratch(self, scope: Scope, name: str, nest: Nest) -> None:
        kind = self.any_type()
        nest.before.append(f"{kind} {name}[2];")
        nest.clauses.append(f"private({name})")
        nest.body += [f"{name}[{k}] = {self.value(scope, kind, 1)};" for k in range(2)]
        scope.values.append((f"{name}[{self.value(scope, 'uint8_t', 0)} & 1]", kind))

    def count_atomically(self, scope: Scope, name: str, nest: Nest) -> None:
        nest.before.append(f"uint32_t {name} = 3;")
        nest.body.append(f"uint32_t {name}_term = {self.value(scope, 'uint32_t', 1)};")
        nest.body.append(f"#pragma omp atomic\n{name} += {name}_term;")
        nest.results.append(name)
        nest.changed.append(name)

    def shared_out(self, nest: Nest, loops: str) -> str:
        """The nest under its directive, and then its scalar results in the output."""
        marks = "\n".join(self.mark(r, str(-900 - k)) for k, r in enumerate(nest.results))
        directive = nest.directive
        if self.is_host_code:
            maps = "".join(f" map(tofrom : {item})" for item in nest.changed)
            directive = f"target {directive}{maps}"
            marks = f"#pragma omp target\n{{\n{marks}\n}}"
        before, body = "\n".join(nest.before), "\n".join(nest.body)
        clauses = " ".join(nest.clauses)
        return f"{before}\n#pragma omp {directive} {clauses}\n{loops} {{\n{body}\n}}\n{marks}"

    def worksharing(self, scope: Scope) -> str:
        self.is_host_code = self.has_own_regions and self.chance(0.7)
        nest = Nest(self.pick(TEAMS + THREADS if self.is_host_code else THREADS))
        nest.clauses += self.geometry(nest.directive)
        loops = [self.header() for _ in range(self.pick([1, 1, 2]))]
        text = "\n".join(loop.text() for loop in loops)
        numbers = [loop.number for loop in loops]
        scope.values += [(loop.counter, loop.kind) for loop in loops]
        if len(loops) == 1 and self.chance(0.3):
            extent = self.pick(["n * 40", "rows * columns", "1000"])
            text, numbers, loops = f"for (int i = 0; i < {extent}; i++)", ["i"], []
            scope.values[-1] = ("i", "int32_t")
        elif len(loops) == 2 and self.chance(0.3):
            test = self.pick(["x = 0; x <= y", "x = y; x < m", "x = 1; x < 23 - y"])
            text = f"for (int y = 0; y < rows; y++)\nfor (int {test}; x++)"
            nest.clauses = [c for c in nest.clauses if "schedule" not in c]  # OpenMP forbids them
            numbers, loops, scope.values[-2:] = ["y", "x"], [], [("x", "int32_t")]
        if len(numbers) == 2:
            nest.clauses.append("collapse(2)")
        nest.body.append(f"const int at = {' * 24 + '.join(numbers)};")
        scope.values.append(("at", "int32_t"))
        self.pattern = "at"
        parts = [self.reduce, self.reduce, self.scratch]
        if "loop" not in nest.directive:
            parts += [self.keep_last, self.count_atomically]
            parts += [self.copy_in] if nest.directive != "simd" else []
        for _ in range(self.pick([0, 1, 1, 2, 3])):
            self.pick(parts)(scope, self.name("s"), nest)
        nest.body.append(f"{self.output}[at] = {self.value(scope, self.types[self.output], 2)};")
        nest.body += [self.mark(loop.counter, "at") for loop in loops]
        return self.shared_out(nest, text)

    def chunks(self, scope: Scope) -> str:
        """The iterations of a chunk run in order, so they may build on each other."""
        self.is_host_code = self.has_own_regions and self.chance(0.7)
        size, kind = self.pick(["2", "5", "8", "64", "n", "(rows + 1)"]), self.types[self.output]
        forms = [f"parallel for schedule({how}, {size})" for how in ("static", "dynamic")]
        if self.is_host_code:
            forms.append(f"teams distribute dist_schedule(static, {size})")
            forms.append(f"teams distribute parallel for dist_schedule(static, 4 * {size}) ")
            forms[-1] += f"schedule(static, {size})"
        nest, place, self.pattern = Nest(self.pick(forms)), f"{self.output}[i / {size}]", "i"
        scope = scope.inner("i")
        scope.values += [(place, kind)] * 4
        nest.body += [f"{place} = {self.value(scope, kind, 2)};", self.mark("i", f"i / {size}")]
        return self.shared_out(nest, f"for (int i = 0; i < {self.size()} * 41; i++)")

    def kinds(self) -> list[Callable[[Scope], str]]:
        return [*super().kinds(), *[self.worksharing] * 8, self.chunks, self.orphan]

    def text(self) -> str:
        for _ in range(self.pick([0, 0, 1, 2])):
            self.define_function()
        return super().text()
