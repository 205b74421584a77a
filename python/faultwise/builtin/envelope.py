"""Bearing fault patterns as features."""

import math
from typing import ClassVar

import numpy as np

from faultwise import _core
from faultwise.errors import InputError
from faultwise.plugins import Plugin
from faultwise.signals import envelope
from faultwise.signals.envelope import FAULTS, SIDEBANDS, STRENGTH
from faultwise.signals.features import FeatureTable
from faultwise.signals.windows import Windows

_MODULATED = ("inner", "ball")
_NAMES = (
    *(f"{fault}_pattern" for fault in FAULTS),
    *(f"{fault}_sidebands" for fault in _MODULATED),
    "shaft_modulation",
)


class EnvelopeFeatures(Plugin):
    """How far each bearing fault's harmonics stand above the envelope spectrum's floor, in dB."""

    name = "envelope"
    turns_needed: ClassVar[int] = 15
    """The shaft turns in a window, where the user has not chosen its length."""

    def extract(self, windows: Windows) -> FeatureTable:
        """Return a row per window; a flat window gives zeros."""
        if windows.rpm is None or windows.bearing is None:
            raise InputError("envelope features need the shaft speed (rpm) and the bearing")
        shaft, orders = envelope.kinematics(windows.fs, windows.rpm, windows.bearing)
        turns = _core.envelope.FEWEST_TURNS
        shortest = max(math.ceil(turns / shaft), _core.envelope.SHORTEST_WINDOW)
        if windows.length < shortest:
            raise InputError(
                f"envelope features need windows of {turns:g} shaft turns and at least "
                f"{_core.envelope.SHORTEST_WINDOW} samples, here {shortest}, not {windows.length}"
            )
        frames = (windows.signal[start : start + windows.length] for start in windows.starts)
        pieces = ((frame, windows.fs, shaft, orders) for frame in frames)
        modulations, patterns = envelope.measure_pieces(pieces)
        if np.isnan(patterns[~np.isnan(modulations)]).any():
            raise InputError(f"a rate of {windows.fs:g} Hz is too low for these fault frequencies")
        sidebands = patterns[:, [FAULTS.index(fault) for fault in _MODULATED], SIDEBANDS]
        values = np.column_stack([patterns[..., STRENGTH], sidebands, modulations])
        return FeatureTable(np.nan_to_num(values), _NAMES)
