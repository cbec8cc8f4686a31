"""Keeps the outputs of a stack reference apart in a preview of several stacks, where some may be unknown.

The SDK holds all of them in one output, so it would take them all for unknown.
"""

from __future__ import annotations

import copy
from typing import Any, Callable

import pulumi


def narrow(reference: Any, name: Any) -> Any:
    """Returns the same reference with only this output in it."""

    def pick(key: str) -> Any:
        def only(outputs: Any) -> pulumi.Output[Any]:
            if not isinstance(outputs, dict):
                return pulumi.Output.from_input(outputs)
            return pulumi.Output.from_input({key: outputs[key]} if key in outputs else {})

        return reference.outputs.apply(only, run_with_unknowns=True)

    narrowed = copy.copy(reference)
    narrowed.__dict__["outputs"] = pulumi.Output.from_input(name).apply(pick)
    return narrowed


def keep_outputs_apart(needed: str) -> None:
    """`needed` starts the error that is logged for a program which cannot go on without an unknown output."""
    references: Any = pulumi.StackReference
    get_details = references.get_output_details

    def narrowing(get: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        return lambda self, name: get(narrow(self, name), name)

    async def get_output_details(self: Any, name: str) -> Any:
        if await self.get_output(name).is_known():
            return await get_details(narrow(self, name), name)
        pulumi.log.error(f"{needed}: {name}")
        raise pulumi.RunError(f"{needed}: {name}")

    references.get_output = narrowing(references.get_output)
    references.require_output = narrowing(references.require_output)
    references.get_output_details = get_output_details
