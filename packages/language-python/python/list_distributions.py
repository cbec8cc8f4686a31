"""Prints, as JSON, the version of this interpreter and the distributions that it has installed."""

from __future__ import annotations

import json
import os
import platform
import re
import sys
from importlib import metadata, util


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def plugin_file(name: str) -> str | None:
    """Goes by the import system, so that it finds an editable install too."""
    try:
        spec = util.find_spec(name.replace("-", "_"))
    except (ImportError, ValueError):
        return None
    folders = (spec and spec.submodule_search_locations) or []
    paths = (os.path.join(folder, "pulumi-plugin.json") for folder in folders)
    return next((path for path in paths if os.path.isfile(path)), None)


def recorded_plugin_file(distribution: metadata.Distribution) -> str | None:
    """For a package whose folder is not named after its distribution, or has capitals."""
    found = re.search(r"^[^/,\n]+/pulumi-plugin\.json(?=,)", distribution.read_text("RECORD") or "", re.MULTILINE)
    return str(distribution.locate_file(found[0])) if found else None


def describe(distribution: metadata.Distribution) -> dict[str, object]:
    fields = distribution.metadata
    name = canonical(fields["Name"] or "")
    requirements = [line for line in fields.get_all("Requires-Dist") or [] if "extra" not in line.partition(";")[2]]
    return {
        "name": name,
        "version": fields["Version"] or "",
        "requires": [canonical(re.split(r"[^\w.-]", line)[0]) for line in requirements],
        "pluginFile": (plugin_file(name) if name else None) or recorded_plugin_file(distribution),
    }


if __name__ == "__main__":
    del sys.path[0]
    distributions = [describe(distribution) for distribution in metadata.distributions()]
    print(json.dumps({"version": platform.python_version(), "distributions": distributions}))
