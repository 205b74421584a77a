from . import (
    brb,
    denoise,
    divergence,
    envelope,
    features,
    impacts,
    level,
    ovr,
    solve,
    text,
    tracking,
    tsk,
)

__all__ = [
    "BUILD_PROFILE",
    "brb",
    "denoise",
    "divergence",
    "envelope",
    "features",
    "impacts",
    "instruction_set",
    "instruction_sets",
    "level",
    "ovr",
    "solve",
    "text",
    "thread_count",
    "tracking",
    "tsk",
]

BUILD_PROFILE: str

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
def thread_count() -> int: ...
