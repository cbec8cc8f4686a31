"""Support code for the resources and functions of this package."""

from __future__ import annotations

import asyncio
import importlib
import os
import sys
import types
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, get_args

import pulumi
from pulumi import _types
from pulumi.runtime import rpc
from pulumi.runtime.sync_await import _sync_await
from semver import VersionInfo

NAME: str = ""
VERSION: str = ""
SERVER: str = ""
REGISTRATION: dict[str, Any] = {}


def get_version() -> str:
    return VERSION


def package_reference() -> Awaitable[str | None] | None:
    return pulumi.runtime.register_package(**REGISTRATION) if REGISTRATION else None


def assign(target: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if value is not None and name != "__self__":
            pulumi.set(target, name, value)


def completed(values: Mapping[str, Any], defaults: Mapping[str, Any], constants: Mapping[str, Any]) -> dict[str, Any]:
    return {**defaults, **{name: value for name, value in values.items() if value is not None}, **constants}


def from_environment(kind: str, names: Sequence[str], fallback: Any) -> Any:
    text = next(filter(None, map(os.environ.get, names)), None)
    if text is None:
        return fallback
    if kind == "boolean":
        return {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}.get(text.lower(), fallback)
    try:
        return int(text) if kind == "integer" else float(text) if kind == "number" else text
    except ValueError:
        return fallback


def read_config(name: str, kind: str, fallback: Any) -> Any:
    config = pulumi.Config(NAME)
    readers: dict[str, Any] = {"integer": config.get_int, "number": config.get_float, "boolean": config.get_bool}
    value = readers.get(kind, config.get)(name)
    return fallback if value is None else value


def _blank(cls: Any, values: Mapping[str, Any]) -> Any:
    instance = cls.__new__(cls)
    instance.__dict__.update(values)
    return instance


def _bind(names: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    if len(args) > len(names):
        raise TypeError("__init__() got too many positional arguments")
    given = dict(zip(names, args, strict=False))
    for name in kwargs:
        if name in given or name not in names:
            fault = "a repeated" if name in given else "an unexpected keyword"
            raise TypeError(f"__init__() got {fault} argument '{name}'")
    return {**given, **kwargs}


def prepare(
    cls: Any,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    *,
    parameters: Mapping[str, str],
    required: Sequence[str] = (),
    outputs: Sequence[str] = (),
    as_json: Sequence[str] = (),
    secrets: Sequence[str] = (),
    own: pulumi.ResourceOptions | None = None,
) -> tuple[Any, pulumi.ResourceOptions]:
    """Returns a resource's properties and options, from the arguments of either overload of its constructor."""
    props = kwargs.pop("__props__", None)
    first = args[0] if args else kwargs.get("args")
    leaves_out_args = first is None and (
        any(isinstance(each, pulumi.ResourceOptions) for each in args[1:2])
        or (bool(args) and "opts" in kwargs)
        or ("args" in kwargs and "args" not in parameters)
    )
    if isinstance(first, cls) or leaves_out_args:
        given = _bind(["args", "opts"], args, kwargs)
        values = dict(getattr(first, "__dict__", {}))
    else:
        given = _bind(["opts", *parameters], args, kwargs)
        values = {parameters[name]: value for name, value in given.items() if name != "opts"}
    if not isinstance(given.get("opts"), (pulumi.ResourceOptions, type(None))):
        raise TypeError("Expected resource options to be a ResourceOptions instance")
    plugin = pulumi.ResourceOptions(version=VERSION or None, plugin_download_url=SERVER or None)
    opts = pulumi.ResourceOptions.merge(pulumi.ResourceOptions.merge(plugin, given.get("opts")), own)

    if props is None and (opts.id is not None or opts.urn):
        props = _blank(cls, {})
    elif props is None:
        for name in required:
            if values.get(name) is None:
                raise TypeError(f"Missing required property '{name}'")
        props = cls(**values)
        for name in props.__dict__.keys() & as_json:
            wire = _to_wire(props, cls)[_types.input_type_py_to_pulumi_names(cls)[name]]
            props.__dict__[name] = pulumi.Output.from_input(wire).apply(pulumi.runtime.to_json)
        for name in props.__dict__.keys() & secrets:
            props.__dict__[name] = pulumi.Output.secret(props.__dict__[name])
    # The core SDK creates an output only for the keys that it is given.
    for name in outputs:
        props.__dict__.setdefault(name, None)
    return props, opts


def know_null_outputs(resource: Any, props: Any, opts: pulumi.ResourceOptions, optional: Sequence[str]) -> None:
    """Makes the outputs that a preview has planned as null known. The core SDK drops them, and takes them for unknown.

    Outputs are also missing if the provider has made no plan. A plan has some output that is not an input. Without one,
    only the optional outputs that the program leaves unset are sure to be null.
    """
    if not pulumi.runtime.is_dry_run() or opts.urn:
        return
    outputs = {name: vars(resource).get(name) for name in vars(props) if name not in ("id", "urn")}
    originals = {name: output for name, output in outputs.items() if isinstance(output, pulumi.Output)}
    unset = [name for name in originals if vars(props)[name] is None]

    async def is_missing(name: str) -> bool:
        return await originals[name].future(with_unknowns=True) is None

    async def has_plan() -> bool:
        return not all([await is_missing(name) for name in unset])

    is_planned = asyncio.ensure_future(has_plan())

    async def is_known(name: str) -> bool:
        is_sure = await is_planned or (name in optional and name in unset)
        return await originals[name].is_known() or (is_sure and await is_missing(name))

    for name, output in originals.items():
        value = output.future(with_unknowns=True)
        vars(resource)[name] = pulumi.Output(output.resources(), value, is_known(name), output.is_secret())


def to_secret(value: Any) -> Any:
    return None if value is None else pulumi.Output.secret(value)


def look_up(cls: Any, name: str, id: Any, opts: Any, state: Any, values: Mapping[str, Any]) -> Any:
    opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(id=id))
    return cls(name, opts=opts, __props__=_blank(state, values))


def exists(token: str, id: Any, opts: Any, state: Any, values: Mapping[str, Any]) -> pulumi.Output[bool]:
    ask: Any = getattr(pulumi.runtime, "exists_resource", None)
    if ask is None:
        raise RuntimeError("exists needs the package pulumi 3.269 or later")
    plugin = pulumi.ResourceOptions(version=VERSION or None, plugin_download_url=SERVER or None)
    props = _to_wire(_blank(state, values), state)
    found: pulumi.Output[bool] = ask(None, token, id, props, plugin.merge(opts), package_reference())
    return found


def _to_wire(value: Any, hint: Any) -> Any:
    """Translates keys to their wire names. The core SDK does that for a TypedDict only in a resource's inputs."""
    hint = _types.unwrap_type(hint)
    inner = (Any, *get_args(hint))[-1]
    if _types.is_input_type(type(value)):
        value, hint = value.__dict__, type(value)
    if isinstance(value, pulumi.Output):
        return value.apply(lambda known: _to_wire(known, hint))
    if isinstance(value, (list, tuple)):
        return [_to_wire(item, inner) for item in value]
    if not isinstance(value, dict):
        return value
    if not _types.is_input_type(hint):
        return {key: _to_wire(item, inner) for key, item in dict.items(value)}
    names, hints = _types.input_type_py_to_pulumi_names(hint), _types.input_type_types(hint)
    entries = ((names.get(key) or str(key), item) for key, item in dict.items(value) if item is not None)
    return {name: _to_wire(item, hints.get(name, Any)) for name, item in entries}


class OutputDict(dict[str, Any]):
    """A dict whose `get` accepts keyword arguments."""

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, default)


def _arguments(cls: Any, values: Mapping[str, Any]) -> Any:
    return _to_wire({name: value for name, value in values.items() if name not in ("opts", "__self__")}, cls)


def _typed(result: Any, hint: Any, is_single: bool) -> Any:
    if is_single and isinstance(result, dict):
        result = next(iter(result.values()), None)
    return rpc.translate_output_properties(result if is_single else result or {}, lambda name: name, hint)


def _with_plugin(cls: Any, opts: Any) -> Any:
    return cls.merge(pulumi.InvokeOptions(version=VERSION or None, plugin_download_url=SERVER or None), opts)


def invoke(token: str, cls: Any, values: Mapping[str, Any], opts: Any, hint: Any, is_single: bool) -> Any:
    opts = _with_plugin(pulumi.InvokeOptions, opts)
    result = pulumi.runtime.invoke(token, _arguments(cls, values), opts, package_ref=package_reference())
    return _typed(result.value, hint, is_single)


def invoke_output(token: str, cls: Any, values: Mapping[str, Any], opts: Any, hint: Any, is_single: bool) -> Any:
    opts = _with_plugin(pulumi.InvokeOutputOptions, opts)
    result = pulumi.runtime.invoke_output(token, _arguments(cls, values), opts, package_ref=package_reference())
    return result.apply(lambda known: _typed(known, hint, is_single))


def call(token: str, cls: Any, values: Mapping[str, Any], resource: Any, hint: Any, is_single: bool) -> Any:
    arguments = {**_arguments(cls, values), "__self__": resource}
    result = pulumi.runtime.call(token, arguments, res=resource, package_ref=package_reference())
    return result.apply(lambda known: _typed(known, hint, is_single))


def recast(value: Any, cls: Any) -> Any:
    return _blank(cls, value.__dict__)


def wait_for(output: Any) -> Any:
    """Awaits the result of a plain method, which must be neither unknown nor secret."""
    value, is_known, is_secret = _sync_await(asyncio.gather(output.future(), output.is_known(), output.is_secret()))
    if is_known and not is_secret:
        return value
    raise AssertionError(f"A plain method of {NAME} returned a value that is {'secret' if is_known else 'unknown'}")


def load_lazily(
    package: str,
    submodules: Sequence[str],
    files: Mapping[str, Sequence[str]],
    getters: Mapping[str, Callable[[], Any]] | None = None,
) -> None:
    sources = {name: file for file, names in files.items() for name in names}
    computed = getters or {}

    class LazyModule(types.ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name == "__all__":
                return [*submodules, *sources]
            if name in computed:
                return computed[name]()
            if name in sources:
                self.__dict__[name] = getattr(importlib.import_module(f"{package}.{sources[name]}"), name)
                return self.__dict__[name]
            if name in submodules or name in files:
                return importlib.import_module(f"{package}.{name}")
            raise AttributeError(f"module {package!r} has no attribute {name!r}")

        def __setattr__(self, name: str, value: Any) -> None:
            # Importing a submodule sets an attribute of its name, which would hide a function of the same name.
            if name not in sources or not isinstance(value, types.ModuleType):
                super().__setattr__(name, value)

        def __dir__(self) -> list[str]:
            return sorted({*self.__dict__, *submodules, *sources, *computed})

    sys.modules[package].__class__ = LazyModule


def register_resources(package: str, classes: Mapping[str, str]) -> None:
    """Lets the core SDK turn a reference to one of these resources back into its class."""

    class Rehydrator:
        def version(self) -> VersionInfo | None:
            return VersionInfo.parse(VERSION) if VERSION else None

        def construct(self, name: str, typ: str, urn: str) -> Any:
            if typ not in classes:
                raise LookupError(f"unknown resource type {typ}")
            found: Any = sys.modules[package]
            for part in classes[typ].split("."):
                found = getattr(found, part)
            return found(name, pulumi.ResourceOptions(urn=urn))

        construct_provider = construct

    rehydrator: Any = Rehydrator()
    for prefix, module in dict.fromkeys(tuple(token.split(":")[:2]) for token in classes):
        if (prefix, module) == ("pulumi", "providers"):
            pulumi.runtime.register_resource_package(NAME, rehydrator)
        else:
            pulumi.runtime.register_resource_module(prefix, module, rehydrator)
