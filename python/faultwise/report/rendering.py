"""Filling a template, into one HTML file that needs nothing else."""

import base64
import hashlib
import os
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2

from faultwise.io.atomic import replacing


def render(
    path: str | os.PathLike[str], template: str, helpers: Mapping[str, Any], **context: Any
) -> None:
    """Write a page. Imported macros see `helpers` too. Every value is escaped."""
    script = (files(__package__) / "templates" / "report.js").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(helpers)
    pieces = environment.get_template(template).generate(
        version=version("faultwise"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **context,
    )
    with replacing(path) as file:
        file.writelines(piece.encode("utf-8", "replace") for piece in pieces)
