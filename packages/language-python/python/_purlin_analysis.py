"""Judges whether a task, thread or callback could still declare a resource.

It searches all that the work can reach for a resource class: its variables, the globals that its code names, the
functions and methods that those lead to, and the tasks that wait for it. Where the program's own code looks a name up
at run time, the answer is yes. In a library that does not import the SDK, only variables are followed: they may hold
a callback of the program's.
"""

from __future__ import annotations

import asyncio
import contextvars
import dis
import functools
import gc
import os
import sys
import sysconfig
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any, Iterable, Iterator, Mapping

import pulumi

SDK_FOLDER = os.path.dirname(pulumi.__file__) + os.sep
LAUNCHER_FOLDER = os.path.dirname(__file__) + os.sep
LIBRARY_FOLDERS = tuple(sysconfig.get_path(kind) + os.sep for kind in ("stdlib", "purelib", "platlib"))
DYNAMIC_LOOKUPS = {"getattr", "globals", "eval", "exec", "import_module", "__import__"}
CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
FRAME_ATTRIBUTES = {CoroutineType: "cr_frame", GeneratorType: "gi_frame", AsyncGeneratorType: "ag_frame"}


def is_runtime_file(path: str) -> bool:
    """Whether the file is part of the SDK or of this launcher."""
    return path.startswith((SDK_FOLDER, LAUNCHER_FOLDER))


def is_program_file(path: str) -> bool:
    is_library = path.startswith(("<", *LIBRARY_FOLDERS)) or "/site-packages/" in path or "/dist-packages/" in path
    return not (is_library or is_runtime_file(path))


def is_unrelated(module_name: object) -> bool:
    """Whether the module is part of Python, or of a library that does not import the SDK."""
    return is_unrelated_package(str(module_name).partition(".")[0])


@functools.lru_cache(maxsize=None)
def is_unrelated_package(package: str) -> bool:
    if package == "__main__" or package.startswith("pulumi") or package not in sys.modules:
        return False
    modules = [members_of(module) for name, module in list(sys.modules.items()) if name.partition(".")[0] == package]
    return not any(is_program_file(members.get("__file__") or "<") or imports_sdk(members) for members in modules)


def members_of(module: object) -> Mapping[str, Any]:
    """Unlike `vars`, this does not make a lazy module load."""
    members: Mapping[str, Any] = object.__getattribute__(module, "__dict__") if isinstance(module, ModuleType) else {}
    return members


def imports_sdk(members: Mapping[str, Any]) -> bool:
    return any(
        str(members_of(value).get("__name__")).startswith("pulumi")
        if issubclass(type(value), ModuleType)
        else issubclass(type(value), type) and pulumi.Resource in value.__mro__
        for value in list(members.values())
    )


def may_declare(*roots: object) -> bool:
    return Search(roots).finds_resource_class()


class Search:
    def __init__(self, roots: Iterable[object]) -> None:
        self.queue: list[object] = list(roots)
        # The values keep each object alive, so that no other gets its ID.
        self.seen: dict[int, object] = {}
        self.seen_classes: set[type] = set()
        # Which object an attribute is read from is not known, so each name is tried in each module, class and resource.
        self.names: set[str] = set()
        self.namespaces: list[Mapping[str, object]] = []
        self.found = False

    def finds_resource_class(self) -> bool:
        while self.queue and not self.found:
            value = self.queue.pop()
            if id(value) not in self.seen:
                self.seen[id(value)] = value
                self.visit(value)
        return self.found

    def visit(self, value: Any) -> None:
        kind = type(value)
        if issubclass(kind, type):
            self.found = pulumi.Resource in value.__mro__
            self.add_methods(value)
            if not is_unrelated(value.__module__):
                self.queue += [vars(base).get(name) for base in value.__mro__ for name in CONSTRUCTORS]
        elif kind is FrameType:
            if self.add_code(value.f_code, value.f_globals):
                self.queue += value.f_locals.values()
        elif kind is FunctionType:
            if self.add_code(value.__code__, value.__globals__):
                self.queue += [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        elif kind in FRAME_ATTRIBUTES:
            frame = getattr(value, FRAME_ATTRIBUTES[kind])
            if frame and not is_runtime_file(frame.f_code.co_filename):
                self.queue += [frame, *gc.get_referents(value)]
        elif issubclass(kind, ModuleType):
            if not is_unrelated(members_of(value).get("__name__")):
                self.add_namespace(vars(value))
        elif issubclass(kind, pulumi.Resource):
            self.add_methods(kind)
            self.add_namespace(vars(value))
        elif not is_opaque(value):
            self.add_methods(kind)
            self.queue += [part for part in gc.get_referents(value) if part is not kind and gc.is_tracked(part)]

    def add_code(self, code: CodeType, scope: Mapping[str, object]) -> bool:
        """Follows the names that the code uses. Returns whether its variables have to be followed too."""
        if is_runtime_file(code.co_filename):
            return False
        if is_unrelated(scope.get("__name__")):
            return True
        names = {name for part in nested_code(code) for name in part.co_names}
        self.queue += [scope[name] for name in names if name in scope]
        for name in names - self.names:
            self.queue += [namespace[name] for namespace in self.namespaces if name in namespace]
        self.names |= names
        if is_program_file(code.co_filename):
            imported = [sys.modules.get(name) for name in imported_names(code)]
            self.queue += imported
            self.found = self.found or None in imported or bool(names & DYNAMIC_LOOKUPS)
        return True

    def add_namespace(self, namespace: Mapping[str, object]) -> None:
        self.namespaces.append(namespace)
        self.queue += [value for name, value in list(namespace.items()) if name in self.names]

    def add_methods(self, kind: type) -> None:
        for base in kind.__mro__:
            if base in self.seen_classes or is_unrelated(base.__module__):
                continue
            self.seen_classes.add(base)
            self.add_namespace({name: value for name, value in vars(base).items() if name not in CONSTRUCTORS})
            # Python calls methods such as `__call__` and `__aenter__` without the code naming them.
            self.queue += [
                value
                for name, value in vars(base).items()
                if name.startswith("__") and name not in CONSTRUCTORS and type(value) is FunctionType
            ]


def is_opaque(value: Any) -> bool:
    """These lead to everything, and never declare by themselves."""
    kind = type(value)
    is_module_scope = kind is dict and "__spec__" in value
    is_sdk_object_or_annotation = str(kind.__module__).partition(".")[0] in ("pulumi", "typing")
    is_loop_or_context = issubclass(kind, (asyncio.AbstractEventLoop, contextvars.Context))
    return is_module_scope or is_sdk_object_or_annotation or is_loop_or_context


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def imported_names(code: CodeType) -> Iterator[str]:
    """The modules that the code imports, apart from Python's own."""
    for part in nested_code(code):
        for instruction in dis.get_instructions(part):
            if instruction.opname == "IMPORT_NAME":
                package = instruction.argval.partition(".")[0]
                if package not in getattr(sys, "stdlib_module_names", ()):
                    yield from (package, instruction.argval)
