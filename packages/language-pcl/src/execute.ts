// Runs the nodes of a program, from top to bottom.
import { messageOf } from "@purlin/model";
import { hasParts, type NodeOf, type Program, UNDECIDED_RANGE_TOKEN, type Variable, variablesIn } from "@purlin/pcl";
import { fromWireProperties } from "@purlin/protocol";
import { countTo } from "./builtins.js";
import { readConfig } from "./config.js";
import { applyOutput, evaluate } from "./evaluate.js";
import { Frame } from "./frame.js";
import type { HookRequest } from "./hooks.js";
import { evaluateInputs } from "./invokes.js";
import { applyToParts, withParts } from "./parts.js";
import { declare } from "./resources.js";
import {
  asSecret,
  entriesOf,
  Output,
  ProgramError,
  type ResourceHandle,
  settle,
  type Settled,
  toBool,
  toList,
  toNumber,
  toText,
  type Value,
} from "./values.js";
import { encodeProperties, toValue } from "./wire.js";

/** Runs a program and returns its outputs. `args` is undefined for the root program, which reads the stack's config. */
export async function execute(
  program: Program,
  frame: Frame,
  args?: ReadonlyMap<string, Value>,
): Promise<Map<string, Value>> {
  const { session } = frame;
  const outputs = new Map<string, Value>();
  const resolvers = new Map<Variable, (settled: Promise<Settled>) => void>();
  for (const node of program.nodes) {
    session.job.signal.throwIfAborted();
    if (node.kind === "config") frame.set(node.variable, await configure(node, frame, args));
    else if (node.kind === "local") frame.set(node.variable, await evaluate(node.value, frame));
    else if (node.kind === "resource" || node.kind === "component") frame.set(node.variable, await repeat(node, frame));
    else if (node.kind === "output") outputs.set(node.logicalName, await evaluate(node.value, frame));
    else if (node.kind === "hook") frame.set(node.variable, await registerHook(node, frame));
    else if (node.kind === "deferred")
      frame.set(node.variable, new Output(new Promise((resolve) => resolvers.set(node.variable, resolve))));
    else if (node.kind === "resolve") resolvers.get(node.deferred)?.(settle(await evaluate(node.value, frame)));
    else {
      const pulumiVersionRange = toText(await evaluate(node.value, frame), node.value.range);
      await session
        .call((call) => session.engine.requirePulumiVersion({ pulumiVersionRange }, call))
        .catch((error: unknown) => {
          throw new ProgramError(node.range, messageOf(error));
        });
    }
  }
  return outputs;
}

async function configure(
  node: NodeOf<"config">,
  frame: Frame,
  args: ReadonlyMap<string, Value> | undefined,
): Promise<Value> {
  const given = args ? (args.get(node.logicalName) ?? null) : readConfig(node, frame.session);
  const value = given ?? (node.default ? await evaluate(node.default, frame) : null);
  if (node.variable.type.kind !== "output") return value;
  if (hasParts(node.variable.type)) return withParts(value, frame.session, node.isSecret || undefined);
  return frame.session.output(settle(value).then((it) => ({ ...it, isSecret: it.isSecret || node.isSecret })));
}

async function repeat(node: NodeOf<"resource" | "component">, frame: Frame): Promise<Value> {
  const name = frame.prefix + node.logicalName;
  if (!node.repeat) return create(node, name, frame);
  const { over, collection, key, value } = node.repeat;
  async function createAll([given = null]: readonly Value[], secretElement?: Variable): Promise<Value> {
    const { range } = collection;
    if (over === "bool") return toBool(given, range) ? create(node, name, frame) : null;
    const elements = over === "count" ? countTo(0, toNumber(given, range), range) : given;
    const made = new Map<string, Value>();
    for (const [position, element] of entriesOf(elements, range)) {
      const inner = frame.inner().set(key, position).set(value, element);
      made.set(String(position), await create(node, `${name}-${position}`, inner, secretElement));
    }
    return over === "map" ? made : [...made.values()];
  }
  const given = await evaluate(collection, frame);
  if (!(given instanceof Output)) return createAll([given]);
  // The binder has dealt with a collection that it knew to be secret. Any other output may be secret too.
  const mayBecomeSecret = !node.repeat.isSecret && over !== "count";
  const { session } = frame;
  const made = hasParts(collection.type)
    ? applyToParts(given, session, (parts) => createAll([parts]))
    : applyOutput([given], frame, async (values) =>
        createAll(values, mayBecomeSecret && (await given.settled()).isSecret ? value : undefined),
      );
  const type = node.kind === "resource" ? node.schema.token : node.token;
  session.mustSucceed(
    made.settled().then((all) => (all.value === undefined ? reportUndecided(type, name, frame) : undefined)),
  );
  return made;
}

/** Tells the engine that the instances of a resource are not known. Pulumi's engine has no such function. */
async function reportUndecided(type: string, name: string, { session }: Frame): Promise<void> {
  const request = { tok: UNDECIDED_RANGE_TOKEN, args: { type, name } };
  await session.call((call) => session.monitor.invoke(request, call)).catch(() => undefined);
}

/** Marks the inputs that use `variable` as secret. */
function markSecretInputs(
  node: NodeOf<"resource" | "component">,
  inputs: Map<string, Value>,
  variable: Variable,
): void {
  const mustBePlain = (name: string): boolean | undefined =>
    node.kind === "resource"
      ? node.schema.inputs.some((it) => it.name === name && it.type.plain)
      : node.program?.nodes.some(
          (it) => it.kind === "config" && it.logicalName === name && it.variable.type.kind !== "output",
        );
  for (const { name, value } of node.inputs.filter((input) => variablesIn(input.value).has(variable))) {
    if (mustBePlain(name))
      throw new ProgramError(
        value.range,
        `the range is secret, and "${name}" takes a plain value`,
        "Put secret(…) around the range to pass its elements as secrets, or unsecret(…) to pass them in plain.",
      );
    inputs.set(name, asSecret(inputs.get(name) ?? null));
  }
}

/** Declares one resource or component. `secretElement` is the variable for `range.value`, if the range is secret. */
async function create(
  node: NodeOf<"resource" | "component">,
  name: string,
  frame: Frame,
  secretElement?: Variable,
): Promise<ResourceHandle> {
  const inputs = await evaluateInputs(node.inputs, (part) => evaluate(part, frame));
  if (secretElement) markSecretInputs(node, inputs, secretElement);
  if (node.kind === "resource") return declare(node, name, inputs, frame);
  const { program } = node;
  const unrecorded = new Set(
    program?.nodes.flatMap((each) => (each.kind === "config" && !each.isRecorded ? each.logicalName : [])),
  );
  const members = new Map<string, Value>();
  const handle = await declare(
    node,
    name,
    new Map([...inputs].filter(([key]) => !unrecorded.has(key))),
    frame,
    members,
  );
  handle.children = [];
  const inner = new Frame(frame.session, handle, `${name}-`);
  const outputs = program ? await execute(program, inner, inputs) : new Map<string, Value>();
  for (const [key, value] of outputs)
    members.set(key, value instanceof Output || program?.plainOutputs.has(key) ? value : new Output(settle(value)));
  registerOutputs(outputs, inner);
  return handle;
}

/** Registers the outputs of the stack or a component. */
export function registerOutputs(outputs: ReadonlyMap<string, Value>, { session, owner }: Frame): void {
  async function register(): Promise<void> {
    const request = { outputs: (await encodeProperties(outputs)).wire, urn: (await owner.identity).urn };
    await session.call((call) => session.monitor.registerResourceOutputs(request, call));
  }
  session.mustSucceed(register());
}

/** Registers a hook with the monitor. Returns its name, which is the value of the hook's variable. */
async function registerHook(node: NodeOf<"hook">, frame: Frame): Promise<string> {
  const { session } = frame;
  const name = frame.prefix + node.logicalName;
  async function command(hookRequest: HookRequest): Promise<string[]> {
    const { urn, id, name: own, type, newInputs = {}, oldInputs = {}, newOutputs = {}, oldOutputs = {} } = hookRequest;
    const args = toValue(
      fromWireProperties({ urn, id, name: own, type, newInputs, oldInputs, newOutputs, oldOutputs }),
      session,
    );
    const words = await evaluate(node.command, frame.inner().set(node.args, args));
    return toList(words, node.command.range).map((word) => toText(word, node.command.range));
  }
  const [onDryRun, ignoreErrors] = await Promise.all(
    [node.onDryRun, node.ignoreErrors].map(async (flag) =>
      flag ? toBool(await evaluate(flag, frame), flag.range) : false,
    ),
  );
  await session.call(async (call) => {
    const callback = await session.hooks.add(node.on, command);
    return node.on === "error"
      ? session.monitor.registerErrorHook({ name, callback }, call)
      : session.monitor.registerResourceHook({ name, callback, onDryRun, ignoreErrors }, call);
  });
  return name;
}
