"""Makes the outputs of a skipped or failed resource unknown. SDKs before 3.256 would run each `apply` on None."""

from __future__ import annotations

import sys
from typing import Any

import pulumi.runtime

# The engine puts this among the outputs of such a resource.
NO_OUTPUTS_KEY = "__purlinUnknown"


def keep_missing_outputs_unknown() -> None:
    rpc: Any = getattr(pulumi.runtime, "rpc", None)
    resolve_outputs: Any = getattr(rpc, "resolve_outputs", None)
    if not resolve_outputs:
        print("warning: with this version of pulumi, Purlin cannot mark a skipped resource's outputs", file=sys.stderr)
        return

    def resolve(*args: Any, **options: Any) -> None:
        # Every version starts with the resource, its inputs, its outputs, their dependencies and their resolvers.
        if len(args) < 5 or NO_OUTPUTS_KEY not in args[2]:
            resolve_outputs(*args, **options)
            return
        for resolve_one in args[4].values():
            # The value, whether it is known, whether it is secret, its dependencies, and its error.
            resolve_one(None, False, False, None, None)

    rpc.resolve_outputs = resolve
