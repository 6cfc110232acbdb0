"""Says what a comparison covered, and what differs."""

import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from corpus import Program
from side import LANGUAGES, Result

LINES_OF_A_DIFF = 40
LINES_OF_ALL_DIFFS = 240


def title_of(entry: str) -> str:
    return entry.partition("\n")[0].removeprefix("==== ")


def count(result: Result) -> Counter[str]:
    variants = [entry for entry in result.entries if "\ndevice: " in entry]
    coded = [entry for entry in variants if "\nrefused: " not in entry]
    derived = [entry for entry in coded if title_of(entry).endswith(("(fused)", "(derived)"))]
    return Counter(
        programs=int(bool(coded)),
        kernels=len({title_of(entry) for entry in coded} - {title_of(entry) for entry in derived}),
        variants=len(coded) - len(derived),
        derived=len(derived),
        refusals=len(variants) - len(coded),
        lines=sum(entry.count("\n") for entry in result.entries),
    )


def why_no_code(program: Program, results: list[Result]) -> str:
    if not program.runs:
        return "it is only built, or is a part of a program that a script builds"
    if any(count(result)["refusals"] for result in results):
        return "its kernels were refused"
    return "; ".join(results[0].problems) or "it launched no kernel in IR"


def differing_parts(base: Result, new: Result) -> dict[str, tuple[str, str]]:
    """By title, the entries that only one of the sides has."""
    parts: dict[str, list[str]] = defaultdict(lambda: ["", ""])
    for index, (own, other) in enumerate([(base, new), (new, base)]):
        for entry in sorted(set(own.entries) - set(other.entries)):
            parts[title_of(entry)][index] += entry
        if own.problems != other.problems:
            parts["building and running"][index] = "".join(f"{line}\n" for line in own.problems)
    return {title: (texts[0], texts[1]) for title, texts in sorted(parts.items())}


@dataclass
class Report:
    folder: Path  # for the whole of each diff
    coverage: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    without_code: list[str] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    diffs: list[Path] = field(default_factory=list)

    def add(self, program: Program, base: dict[str, Result], new: dict[str, Result]) -> None:
        counts = {device: count(result) for device, result in new.items()}
        for device in new:
            self.coverage[device].update(counts[device])
            if parts := differing_parts(base[device], new[device]):
                self.add_difference(program, device, parts)
        results = list(new.values())
        if any(each["programs"] for each in counts.values()):
            self.cut_short += [f"{program.name}: {problem}" for problem in results[0].problems]
        else:
            self.without_code.append(f"{program.name}: {why_no_code(program, results)}")

    def add_difference(
        self, program: Program, device: str, parts: dict[str, tuple[str, str]]
    ) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{program.name.replace('/', '-')}.{device}.diff"
        base, new = self.folder / "base", self.folder / "new"
        text = ""
        for title, texts in parts.items():
            base.write_text(texts[0])
            new.write_text(texts[1])
            label = f"{program.name}, {LANGUAGES[device]}, {title}"
            command = ["diff", "-u", f"--label=base: {label}", f"--label=new: {label}"]
            text += subprocess.run(
                [*command, base, new], capture_output=True, text=True, check=False
            ).stdout
        base.unlink()
        new.unlink()
        path.write_text(text)
        self.diffs.append(path)
        removed, added = (text.count(f"\n{sign}") - text.count(f"\n{sign * 3} ") for sign in "-+")
        names = ", ".join(list(parts)[:2]) + (
            f" and {len(parts) - 2} more" if len(parts) > 2 else ""
        )
        self.summary.append(f"{program.name}, {LANGUAGES[device]}: -{removed} +{added} in {names}")

    def print_diffs(self) -> None:
        room = LINES_OF_ALL_DIFFS
        for path in self.diffs:
            lines = path.read_text().splitlines()
            if room <= 0:
                break
            print("", *lines[:LINES_OF_A_DIFF], sep="\n")
            if len(lines) > LINES_OF_A_DIFF:
                print(f"[{len(lines) - LINES_OF_A_DIFF} more lines are in {path}]")
            room -= min(len(lines), LINES_OF_A_DIFF)

    def print(self) -> None:
        columns = ["programs", "kernels", "variants", "derived", "refusals", "lines"]
        print(f"\n{'Covered':10}", *(f"{column:>9}" for column in columns))
        for device, counts in self.coverage.items():
            print(f"{LANGUAGES[device]:10}", *(f"{counts[column]:9}" for column in columns))
        for heading, lines in [
            ("Programs that gave no code", self.without_code),
            ("Runs that failed, and so may not have reached all their kernels", self.cut_short),
            ("Differences", self.summary),
        ]:
            if lines:
                print(f"\n{heading} ({len(lines)}):", *lines, sep="\n  ")
        self.print_diffs()
        if self.diffs:
            print(f"\nThe code DIFFERS. All {len(self.diffs)} diffs are in {self.folder}.")
        else:
            print("\nNothing differs.")
