"""Draws the README's chart from the tables: bench/headline.py CHART.svg < performance.md"""

import sys

from matplotlib import pyplot

PANELS = (
    ("GPU", "H100: times clang 19's offload", ("clang",)),
    ("CPU", "CPU: times the better of gcc and clang", ("gcc", "clang")),
)


def speedups(page: str, section: str, peers: tuple[str, ...]) -> dict[str, float]:
    """From the section's first table; of a workload's several sizes, the last."""
    table = page.split(f"## {section}\n")[1].split("\n\n| ", 1)[1].split("\n\n")[0]
    heads, _, *rows = (
        [c.strip() for c in line.strip("|").split("|")] for line in table.split("\n")
    )
    times = (dict(zip(heads, row, strict=True)) for row in rows if row[1])
    return {
        row["workload"].split()[0].rstrip(","): min(float(row[peer]) for peer in peers)
        / float(row["troika"])
        for row in times
    }


def main() -> None:
    page = sys.stdin.read()
    names = list(speedups(page, "GPU", ("clang",)))
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 3.3), sharey=True, layout="constrained")
    for panel, (section, title, peers) in zip(panels, PANELS, strict=True):
        gains = [speedups(page, section, peers)[name] for name in names]
        bars = panel.barh(names, [gain - 1 for gain in gains], left=1, color="#1f6fb4")
        panel.bar_label(bars, [f"{gain:.3g}" for gain in gains], padding=3)
        panel.axvline(1, color="#66707c", linewidth=1)
        panel.set(
            xscale="log", xlim=(0.3, 600), xticks=[1, 10, 100], xticklabels=["1", "10", "100"]
        )
        panel.set_title(title, fontsize="medium")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
