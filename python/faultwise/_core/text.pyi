from faultwise.arrays import Floats

__all__ = ["parse"]

def parse(
    text: str, columns: str, separator: str, decimal: str, header: int = 0, footer: int = 0
) -> tuple[Floats, int, list[bool], list[tuple[int, int, str]]]: ...
