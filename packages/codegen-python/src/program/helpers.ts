// The helper functions that are added to a generated program if it uses them.
import { UNDECIDED_RANGE_TOKEN } from "@purlin/pcl";

type Use = (module: "enum" | "json" | "pulumi" | "regex" | "typing") => string;
type Need = (helper: "from_layer" | "layer_of" | "to_output") => string;

export const HELPERS = {
  apply_keeping_parts: (
    use: Use,
    need: Need,
  ): string => `def apply_keeping_parts(output: ${use("typing")}.Any, work: typing.Callable[[typing.Any], typing.Any]) -> ${use("pulumi")}.Output[typing.Any]:
    """Like apply, but the result keeps its parts. See ${need("layer_of")}."""
    return ${need("from_layer")}(output.apply(lambda value: layer_of(work(value))))`,
  apply_to_parts: (
    use: Use,
    need: Need,
  ): string => `def apply_to_parts(value: ${use("typing")}.Any, work: typing.Callable[[typing.Any], typing.Any]) -> ${use("pulumi")}.Output[typing.Any]:
    """Like apply, but waits only for the keys of a collection. Each of its elements is an output."""
    layer = ${need("layer_of")}(value)

    def part(item: typing.Any) -> typing.Any:
        return ${need("from_layer")}(layer.apply(lambda _: layer_of(item)))

    def parts_of(whole: typing.Any) -> typing.Any:
        if isinstance(whole, dict):
            return {key: part(item) for key, item in whole.items()}
        return [part(item) for item in whole] if isinstance(whole, list) else whole

    # The parts are made once, since each instance of a resource may read them.
    if "_parts" not in vars(layer):
        setattr(layer, "_parts", layer.apply(lambda get: layer_of(parts_of(get()))))
    return from_layer(vars(layer)["_parts"].apply(lambda get: layer_of(work(get()))))`,
  at: (use: Use): string => `def at(collection: ${use("typing")}.Any, key: typing.Any) -> typing.Any:
    if isinstance(collection, dict):
        return collection[str(key)]
    if not isinstance(collection, list) or int(key) < 0:
        raise LookupError("the collection has no such element")
    return collection[int(key)]`,
  attempt: (use: Use): string => `def attempt(*alternatives: ${use("typing")}.Callable[[], typing.Any]) -> typing.Any:
    """Returns the result of the first alternative that does not fail."""
    for alternative in alternatives[:-1]:
        try:
            return alternative()
        except Exception:
            continue
    return alternatives[-1]()`,
  by_wire_names: (use: Use): string => `def by_wire_names(value: ${use("typing")}.Any) -> typing.Any:
    """Converts an SDK's objects to dicts with the schema's property names."""
    if ${use("pulumi")}._types.is_output_type(type(value)):
        value = {k: v for k, v in pulumi._types.output_type_to_dict(value).items() if v is not None}
    if isinstance(value, dict):
        return {k: by_wire_names(v) for k, v in value.items()}
    return [by_wire_names(v) for v in value] if isinstance(value, list) else value`,
  can: (use: Use): string => `def can(work: ${use("typing")}.Callable[[], typing.Any]) -> bool:
    try:
        work()
        return True
    except Exception:
        return False`,
  concat: (use: Use): string => `def concat(*lists: ${use("typing")}.Any) -> list[typing.Any]:
    if not all(isinstance(items, list) for items in lists):
        raise TypeError("a list is needed")
    return [item for items in lists for item in items]`,
  element: (use: Use): string => `def element(items: ${use("typing")}.Sequence[typing.Any], index: int) -> typing.Any:
    """An index past the end wraps around."""
    return items[index % len(items)]`,
  entries: (use: Use): string => `def entries(collection: ${use("typing")}.Any) -> list[dict[str, typing.Any]]:
    pairs = enumerate(collection) if isinstance(collection, list) else sorted(collection.items())
    return [{"key": key, "value": value} for key, value in pairs]`,
  first_given: (use: Use): string => `def first_given(value: ${use("typing")}.Any, fallback: typing.Any) -> typing.Any:
    return fallback if value is None else value`,
  flat_resources: (
    use: Use,
  ): string => `def flat_resources(*parts: ${use("typing")}.Any) -> list[${use("pulumi")}.Resource]:
    lists = [part if isinstance(part, list) else [part] for part in parts if part is not None]
    return [resource for resources in lists for resource in resources]`,
  flatten: (use: Use): string => `def flatten(items: ${use("typing")}.Any) -> list[typing.Any]:
    return [leaf for item in items for leaf in (flatten(item) if isinstance(item, list) else [item])]`,
  from_layer: (
    use: Use,
    need: Need,
  ): string => `def from_layer(layer: ${use("pulumi")}.Output[${use("typing")}.Any]) -> pulumi.Output[typing.Any]:
    whole = layer.apply(lambda get: ${need("to_output")}(get()))
    setattr(whole, "_layer", layer)
    return whole`,
  grouped: (
    use: Use,
  ): string => `def grouped(pairs: ${use("typing")}.Iterable[tuple[str, typing.Any]]) -> dict[str, list[typing.Any]]:
    groups: dict[str, list[typing.Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups`,
  layer_of: (use: Use): string => `def layer_of(value: ${use("typing")}.Any) -> ${use("pulumi")}.Output[typing.Any]:
    """
    An output of a collection is unknown in a preview if any element is. One that keeps its parts also has a layer: an
    output of the collection with the outputs still inside. That is wrapped in a function, which the SDK does not await.
    """
    if not isinstance(value, pulumi.Output):
        return pulumi.Output.from_input(lambda: value)
    return vars(value)["_layer"] if "_layer" in vars(value) else value.apply(lambda known: lambda: known)`,
  length: (use: Use): string => `def length(value: ${use("typing")}.Any) -> int:
    """The length of a string is its number of grapheme clusters."""
    return len(${use("regex")}.findall(r"\\X", value) if isinstance(value, str) else value)`,
  merge: (use: Use): string => `def merge(*maps: ${use("typing")}.Any) -> dict[str, typing.Any]:
    return {key: value for each in maps if each is not None for key, value in each.items()}`,
  not_none: (use: Use): string => `_Value = ${use("typing")}.TypeVar("_Value")


def not_none(value: typing.Optional[_Value]) -> _Value:
    """Tells a type checker that the value is set. It checks nothing."""
    return typing.cast(_Value, value)`,
  not_implemented: (use: Use): string => `def not_implemented(message: str) -> ${use("typing")}.Any:
    raise NotImplementedError(message)`,
  report_if_unknown: (use: Use): string => `_Instances = ${use("typing")}.TypeVar("_Instances")


def report_if_unknown(type_: str, name: str, instances: _Instances) -> _Instances:
    """Keeps a preview from showing resources as deleted when it cannot tell which of them the program declares."""

    async def report() -> None:
        if await typing.cast(typing.Any, instances).is_known():
            return
        try:
            await ${use("pulumi")}.runtime.invoke_async("${UNDECIDED_RANGE_TOKEN}", {"type": type_, "name": name})
        except Exception:
            pass  # Only Purlin's engine has this function.

    # The program waits for every output before it ends.
    pulumi.Output.from_input(report())
    return instances`,
  single_or_none: (use: Use): string => `def single_or_none(items: ${use("typing")}.Sequence[typing.Any]) -> typing.Any:
    if len(items) > 1:
        raise ValueError("the list has more than one item")
    return items[0] if items else None`,
  to_bool: (): string => `def to_bool(value: object) -> bool:
    if not isinstance(value, bool) and value not in ("true", "false", "1", "0"):
        raise ValueError("true or false is needed")
    return value in (True, "true", "1")`,
  to_json: (use: Use): string => `def to_json(value: ${use("typing")}.Any) -> str:
    """Writes compact JSON, in which a whole number has no decimal point."""

    def tidy(part: typing.Any) -> typing.Any:
        if isinstance(part, dict):
            return {k: tidy(v) for k, v in part.items()}
        if isinstance(part, list):
            return [tidy(v) for v in part]
        return int(part) if isinstance(part, float) and part.is_integer() else part

    return ${use("json")}.dumps(tidy(value), separators=(",", ":"), ensure_ascii=False)`,
  to_number: (use: Use): string => `def to_number(text: ${use("typing")}.Any) -> float:
    try:
        return float(text)
    except ValueError:
        # Python's own message would show the text, which may be a secret.
        raise ValueError("a number is needed") from None`,
  to_output: (use: Use): string => `def to_output(value: ${use("typing")}.Any) -> ${use("pulumi")}.Output[typing.Any]:
    """Waits for the outputs inside a value."""

    def protect(part: typing.Any) -> typing.Any:
        if isinstance(part, pulumi.Output):
            return part.apply(protect)
        # An SDK's objects are dicts too, and from_input would turn them into plain ones without attributes.
        if isinstance(part, dict) and type(part) is not dict:
            return lambda: part
        if isinstance(part, dict):
            return {key: protect(item) for key, item in part.items()}
        return [protect(item) for item in part] if isinstance(part, list) else part

    def restore(part: typing.Any) -> typing.Any:
        if isinstance(part, dict):
            return {key: restore(item) for key, item in part.items()}
        if isinstance(part, list):
            return [restore(item) for item in part]
        return part() if callable(part) else part

    return pulumi.Output.from_input(protect(value)).apply(restore)`,
  to_string: (use: Use): string => `def to_string(value: ${use("typing")}.Any) -> str:
    value = value.value if isinstance(value, ${use("enum")}.Enum) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, (str, int, float)):
        raise TypeError("a string, a number or a bool is needed")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)`,
  with_parts: (
    use: Use,
    need: Need,
  ): string => `def with_parts(value: ${use("typing")}.Any, is_secret: typing.Optional[bool] = None) -> ${use("pulumi")}.Output[typing.Any]:
    """Returns an output that keeps its parts. See ${need("layer_of")}."""
    layer = layer_of(value)
    if is_secret is not False:
        return ${need("from_layer")}(pulumi.Output.secret(layer) if is_secret else layer)
    whole = pulumi.Output.unsecret(from_layer(layer))
    setattr(whole, "_layer", pulumi.Output.unsecret(layer))
    return whole`,
};

export type HelperName = keyof typeof HELPERS;
