"""The table that compare.py prints, and the figures derived from its times."""

from collections import Counter
from statistics import geometric_mean
from typing import Any

Row = dict[str, Any]

_COLUMNS = {
    "case": ("case", "<29", ""),
    "batch": ("batch", ">5", ""),
    "weft_ms": ("Weft ms", ">8", ".3f"),
    "weft_error": ("error", ">7", ".1e"),
    "untuned_ms": ("untuned", ">8", ".3f"),
    "graph_ms": ("graph ms", ">9", ".3f"),
    "graph_error": ("error", ">7", ".1e"),
    "compiled_ms": ("compiled", ">9", ".3f"),
    "compiled_error": ("error", ">7", ".1e"),
    "over_pytorch": ("ratio", ">6", ".2f"),
    "weft_transfers_ms": ("Weft+I/O", ">9", ".3f"),
    "ncnn_ms": ("ncnn ms", ">8", ".3f"),
    "ncnn_error": ("error", ">7", ".1e"),
    "over_ncnn": ("ratio", ">6", ".1f"),
    "iree_ms": ("IREE ms", ">8", ".3f"),
    "iree_error": ("error", ">7", ".1e"),
    "over_iree": ("ratio", ">6", ".1f"),
    "dispatches": ("dispatches", ">10", ""),
    "weft_tflops": ("TFLOP/s", ">8", ".1f"),
    "pytorch_tflops": ("PyTorch", ">8", ".1f"),
}
_RATIOS = {
    "over_pytorch": "the faster PyTorch",
    "over_ncnn": "ncnn",
    "over_iree": "IREE",
    "over_untuned": "untuned Weft",
}


def add_ratios(row: Row) -> None:
    """Each is the other's time over Weft's."""
    if pytorch := [row[key] for key in ("graph_ms", "compiled_ms") if key in row]:
        row["pytorch_ms"] = min(pytorch)
        row["over_pytorch"] = row["pytorch_ms"] / row["weft_ms"]
    if "ncnn_ms" in row:
        row["over_ncnn"] = row["ncnn_ms"] / row["weft_transfers_ms"]
    if "iree_ms" in row:
        row["over_iree"] = row["iree_ms"] / row["weft_ms"]
    if "untuned_ms" in row:
        row["over_untuned"] = row["untuned_ms"] / row["weft_ms"]


def geometric_means(rows: list[Row]) -> list[Row]:
    means = []
    for batch in sorted({row["batch"] for row in rows if "batch" in row}):
        for ratio in _RATIOS:
            if values := [r[ratio] for r in rows if r.get("batch") == batch and ratio in r]:
                mean = geometric_mean(values)
                means.append({"batch": batch, "of": ratio, "networks": len(values), "mean": mean})
    return means


def format_heading() -> str:
    return " ".join(format(heading, alignment) for heading, alignment, _ in _COLUMNS.values())


def format_row(row: Row) -> str:
    return " ".join(
        format(format(row[key], digits) if key in row else "-", alignment)
        for key, (_, alignment, digits) in _COLUMNS.items()
    )


def format_mean(mean: Row) -> str:
    text = "batch {batch}: {mean:.2f} times as fast as {other} (geometric mean of {networks})"
    return text.format(other=_RATIOS[mean["of"]], **mean)


def rank_losses(rows: list[Row]) -> list[tuple[str, float]]:
    """Each kind of kernel with the time that it takes over its floor, as a mean share of a run."""
    losses: Counter[str] = Counter()
    for row in rows:
        dispatches = row["profile"]["dispatch_list"]
        total = sum(dispatch["device_us"] for dispatch in dispatches)
        for dispatch in dispatches:
            skeleton = dispatch["schedule"].partition("<")[0].removeprefix("#weft.")
            kind = f"{skeleton}: {' '.join(dispatch['operators'])}"
            losses[kind] += max(dispatch["device_us"] - dispatch["floor_us"], 0) / total / len(rows)
    return losses.most_common()


def format_losses(rows: list[Row], limit: int = 20) -> list[str]:
    return [f"{share:6.1%} {kind}" for kind, share in rank_losses(rows)[:limit]]
