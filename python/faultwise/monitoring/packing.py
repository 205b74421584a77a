"""Recordings' measurements and findings as JSON. Each name here is part of the store's format."""

import base64
import json
import math
import zlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from faultwise.arrays import Floats
from faultwise.monitoring.visit import Visit
from faultwise.plugins.opinion import Finding
from faultwise.signals.measurements import Measurement


def pack(array: Floats, kind: str = "<f8") -> list[Any]:
    """Return an array as its shape, its type and its bytes in Base64."""
    return [array.shape, kind, base64.b64encode(array.astype(kind).tobytes()).decode()]


def unpack(packed: list[Any]) -> Floats:
    """Return the array that `pack` was given."""
    shape, kind, text = packed
    return np.frombuffer(base64.b64decode(text), kind).astype(float).reshape(shape)


def numbers(values: Floats) -> list[float | None]:
    """Return a few values to six digits, with None for what could not be measured."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in values.tolist()]


def as_text(value: object) -> str:
    """Return plain data as short JSON."""
    return json.dumps(value, separators=(",", ":"), default=_plain)


def pack_visit(visit: Visit) -> tuple[str, bytes]:
    """Return a recording's summary, which trends read, and its details, compressed."""
    singles = {n: m for n, m in visit.measurements.items() if m.values.ndim == 1}
    summary = {
        "time": visit.time.isoformat(),
        "level": visit.level,
        "findings": [
            [f.fault, f.belief, f.order, f.channel, f.level, f.measurement, f.detail]
            for f in visit.findings
        ],
        "setup": [visit.fs, visit.unit, visit.channels, visit.duration],
        "running": [visit.rpm, visit.load],
        "file": [visit.path, visit.stamp, visit.digest],
        "facts": visit.facts,
        "values": {name: [numbers(m.values), m.unit, m.version] for name, m in singles.items()},
    }
    curves = {n: _pack_curve(m) for n, m in visit.measurements.items() if n not in singles}
    details = {"curves": curves, "notes": visit.notes}
    return as_text(summary), zlib.compress(as_text(details).encode(), 1)


def unpack_visit(summary: str, details: bytes | None = None) -> Visit:
    """Return the recording that `pack_visit` was given; without `details`, no curves or notes."""
    kept = json.loads(summary)
    fs, unit, channels, duration = kept["setup"]
    findings = tuple(Finding(*each) for each in kept["findings"])
    visit = Visit(
        datetime.fromisoformat(kept["time"]),
        kept["level"],
        findings,
        fs,
        unit,
        (*channels,),
        duration,
    )
    visit.rpm, visit.load = kept["running"]
    visit.path, visit.stamp, visit.digest = kept["file"]
    visit.facts = kept["facts"]
    for name, (values, its_unit, version) in kept["values"].items():
        visit.measurements[name] = Measurement(np.array(values, float), its_unit, version=version)
    if details:
        more = json.loads(zlib.decompress(details))
        visit.measurements |= {name: _unpack_curve(each) for name, each in more["curves"].items()}
        visit.notes = more["notes"]
    return visit


def _pack_curve(curve: Measurement) -> dict[str, Any]:
    """Keep three digits of each point, and only the ends of an even axis."""
    assert curve.axis is not None
    scale = float(np.abs(curve.values[np.isfinite(curve.values)]).max(initial=0)) or 1.0
    even = np.allclose(curve.axis, np.linspace(curve.axis[0], curve.axis[-1], len(curve.axis)))
    return {
        "values": pack(curve.values / scale, "<f2"),
        "scale": scale,
        "unit": curve.unit,
        "axis": (curve.axis[[0, -1]] if even else curve.axis).tolist(),
        "axis_unit": curve.axis_unit,
        "version": curve.version,
    }


def _unpack_curve(kept: Mapping[str, Any]) -> Measurement:
    values, axis = unpack(kept["values"]) * kept["scale"], np.array(kept["axis"], float)
    if len(axis) != values.shape[1]:
        axis = np.linspace(axis[0], axis[-1], values.shape[1])
    return Measurement(values, kept["unit"], axis, kept["axis_unit"], kept["version"])


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
