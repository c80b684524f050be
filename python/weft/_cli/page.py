"""weft inspect --html: a program as one page that needs nothing else."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from weft._cli.memory_plan import ArenaTensor, find_arena_tensors
from weft._cli.output import format_dim, format_tensor
from weft._runtime.device import Description

_PLAN_WIDTH, _PLAN_HEIGHT, _PLAN_MARGIN = 1000, 260, 70
_MAX_TICKS = 25
_MAX_NODES_SHOWN = 3


def draw_page(name: str, variants: Sequence[Description]) -> str:
    style = (resources.files(__package__) / "page.css").read_text()
    sections = "".join(_draw_variant(each, f"v{i}") for i, each in enumerate(variants))
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(name)}</title><style>{style}</style>"
        f"<h1>{escape(name)}</h1>{sections}</html>\n"
    )


def _draw_variant(program: Description, anchor: str) -> str:
    dispatches = program["dispatch_list"]
    facts = {
        "Target": program["target"],
        "Dispatches": f"{program['dispatches']}, with {program['barriers']} barriers",
        "Weights": _format_bytes(program["weight_bytes"]),
        "Arena": _format_bytes(program["arena_bytes"]),
    }
    times = [each["device_us"] for each in dispatches if "device_us" in each]
    if times:
        facts["Time, one dispatch after another"] = f"{sum(times):,.1f} µs on {program['device']}"
    if dims := program["dims"]:
        facts["Dimensions (this page shows the typical size)"] = "\n".join(map(format_dim, dims))
    for kind in ("inputs", "outputs", "states"):
        if tensors := program[kind]:
            facts[kind.capitalize()] = "\n".join(
                f"{x['name']}: {format_tensor(x)}" for x in tensors
            )
    summary = "".join(f"<div><dt>{key}<dd>{escape(value)}</div>" for key, value in facts.items())
    headings = ["#", "Operators in the kernel", "Why not fused with its source", "Launch"]
    headings += ["Time"] * bool(times)
    rows = (
        _draw_dispatch(each, index, anchor, max(times, default=0))
        for index, each in enumerate(dispatches)
    )
    return (
        f"<section><dl>{summary}</dl>{_draw_plan(program, anchor)}<h2>Dispatches</h2>"
        '<p class="hint">A dispatch without a line above it runs beside the one before.'
        f'<div class="wide"><table><tr>{_tags("th", headings)}{"".join(rows)}</table></div>'
        "</section>"
    )


def _draw_dispatch(dispatch: Description, index: int, anchor: str, longest: float) -> str:
    nodes = dispatch["nodes"]
    hidden = len(nodes) - _MAX_NODES_SHOWN
    names = ", ".join(nodes[:_MAX_NODES_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")
    groups = " &times; ".join(map(str, dispatch["groups"]))
    skeleton = dispatch["schedule"].removeprefix("#weft.").partition("<")[0]
    cells = [
        str(index),
        f"{_tags('code', dispatch['operators'])}"
        f'<div class="hint" title="{escape(", ".join(nodes))}">{escape(names)}</div>',
        f'<ul class="hint">{_tags("li", dispatch["refusals"])}</ul>',
        f"<details><summary>{escape(skeleton)}</summary>{escape(dispatch['schedule'])}</details>"
        f'<div class="hint">{groups} groups of {dispatch["threads"]}</div>',
    ]
    if (time := dispatch.get("device_us")) is not None:
        share = time / (longest or 1)
        cells.append(f'{time:,.1f}&nbsp;µs<div class="bar" style="width: {share:.1%}"></div>')
    barrier = ' class="barrier"' * dispatch["barrier"]
    return f'<tr id="{anchor}-{index}"{barrier}>{"".join(f"<td>{cell}" for cell in cells)}'


def _draw_plan(program: Description, anchor: str) -> str:
    tensors = find_arena_tensors(program)
    if not tensors:
        return ""
    step, scale = _PLAN_WIDTH / program["dispatches"], _PLAN_HEIGHT / program["arena_bytes"]

    def draw(tensor: ArenaTensor) -> str:
        operators = " ".join(program["dispatch_list"][tensor.writer]["operators"])
        return (
            f'<a href="#{anchor}-{tensor.writer}"><rect x="{tensor.writer * step:.1f}" '
            f'y="{_PLAN_HEIGHT - (tensor.offset + tensor.bytes) * scale:.1f}" '
            f'width="{(tensor.last_reader - tensor.writer + 1) * step:.1f}" '
            f'height="{max(tensor.bytes * scale, 1.5):.1f}"><title>'
            f"{_format_bytes(tensor.bytes)} at {tensor.offset:,}, from dispatch {tensor.writer} "
            f"({escape(operators)}) to {tensor.last_reader}</title></rect></a>"
        )

    ticks = "".join(
        f'<text x="{(index + 0.5) * step:.1f}" y="{_PLAN_HEIGHT + 16}">{index}</text>'
        for index in range(0, program["dispatches"], program["dispatches"] // _MAX_TICKS + 1)
    )
    sizes = "".join(
        f'<text class="size" x="-6" y="{y + 4}">{_format_bytes(size)}</text>'
        for y, size in ((0, program["arena_bytes"]), (_PLAN_HEIGHT, 0))
    )
    box = f"-{_PLAN_MARGIN} -10 {_PLAN_WIDTH + _PLAN_MARGIN + 10} {_PLAN_HEIGHT + 32}"
    return (
        '<h2>Memory plan</h2><p class="hint">Each box is a tensor between kernels: its bytes of '
        "the arena, from the dispatch that writes it to the last that reads it. At most "
        f"{_format_bytes(program['peak_live_bytes'])} are alive at once."
        f'<svg viewBox="{box}" role="img" aria-label="The memory plan">'
        f'<path d="M0 0V{_PLAN_HEIGHT}H{_PLAN_WIDTH}"/>{ticks}{sizes}'
        f"{''.join(map(draw, tensors))}</svg>"
    )


def _tags(tag: str, texts: Iterable[str]) -> str:
    return " ".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _format_bytes(count: int) -> str:
    for unit, size in (("MB", 10**6), ("kB", 10**3)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count} B"
