// Runs the nodes of a program, from top to bottom.
import { messageOf } from "@purlin/model";
import type { NodeOf, Program, Variable } from "@purlin/pcl";
import { fromWireProperties } from "@purlin/protocol";
import { countTo } from "./builtins.js";
import { readConfig } from "./config.js";
import { applied, evaluate } from "./evaluate.js";
import { Frame } from "./frame.js";
import type { HookFacts } from "./hooks.js";
import { evaluateInputs } from "./invokes.js";
import { declare } from "./resources.js";
import {
  entriesOf,
  Output,
  ProgramError,
  ResourceFailure,
  type ResourceHandle,
  settle,
  type Settled,
  toBool,
  toList,
  toNumber,
  toText,
  type Value,
} from "./values.js";
import { encodeProperties, plain } from "./wire.js";

/** Gives its outputs. `args` is undefined for the root program, which reads the stack's config. */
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
  const given = args ? (args.get(node.logicalName) ?? null) : readConfig(node, frame.session.request);
  const value = given ?? (node.default ? await evaluate(node.default, frame) : null);
  if (node.variable.type.kind !== "output") return value;
  return frame.session.output(settle(value).then((it) => ({ ...it, isSecret: it.isSecret || node.isSecret })));
}

async function repeat(node: NodeOf<"resource" | "component">, frame: Frame): Promise<Value> {
  const name = frame.prefix + node.logicalName;
  if (!node.repeat) return create(node, name, frame);
  const { over, collection, key, value } = node.repeat;
  async function createAll([given = null]: readonly Value[]): Promise<Value> {
    const { range } = collection;
    if (over === "bool") return toBool(given, range) ? create(node, name, frame) : null;
    const made = new Map<string, Value>();
    for (const [position, element] of entriesOf(
      over === "count" ? countTo(0, toNumber(given, range), range) : given,
      range,
    ))
      made.set(
        String(position),
        await create(node, `${name}-${position}`, frame.inner().set(key, position).set(value, element)),
      );
    return over === "map" ? made : [...made.values()];
  }
  const given = await evaluate(collection, frame);
  if (!(given instanceof Output)) return createAll([given]);
  const made = applied([given], frame, createAll);
  frame.session.require(made.settled());
  return made;
}

async function create(node: NodeOf<"resource" | "component">, name: string, frame: Frame): Promise<ResourceHandle> {
  const inputs = await evaluateInputs(node.inputs, (part) => evaluate(part, frame));
  if (node.kind === "resource") return declare(node, name, inputs, frame);
  const { program } = node;
  const late = new Set(
    program?.nodes.flatMap((each) => (each.kind === "config" && each.isDeferred ? each.logicalName : [])),
  );
  const members = new Map<string, Output>();
  const handle = await declare(node, name, new Map([...inputs].filter(([key]) => !late.has(key))), frame, members);
  handle.children = [];
  const inner = new Frame(frame.session, handle, `${name}-`);
  const outputs = program ? await execute(program, inner, inputs) : new Map<string, Value>();
  for (const [key, value] of outputs) members.set(key, new Output(settle(value)));
  registerOutputs(outputs, inner);
  return handle;
}

/** One that comes from a resource that has failed is left out. */
export function registerOutputs(outputs: ReadonlyMap<string, Value>, { session, owner }: Frame): void {
  async function register(): Promise<void> {
    const encoded = await Promise.all(
      [...outputs].map((entry) =>
        encodeProperties(new Map([entry])).catch((error: unknown) => {
          if (!(error instanceof ResourceFailure)) throw error;
        }),
      ),
    );
    const request = {
      urn: (await owner.identity).urn,
      outputs: Object.fromEntries(encoded.flatMap((each) => Object.entries(each?.wire ?? {}))),
    };
    await session.call((call) => session.monitor.registerResourceOutputs(request, call));
  }
  session.require(register());
}

/** The value of a hook is its name. */
async function registerHook(node: NodeOf<"hook">, frame: Frame): Promise<string> {
  const { session } = frame;
  const name = frame.prefix + node.logicalName;
  async function command(facts: HookFacts): Promise<string[]> {
    const { urn, id, name: own, type, newInputs = {}, oldInputs = {}, newOutputs = {}, oldOutputs = {} } = facts;
    const args = plain(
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
