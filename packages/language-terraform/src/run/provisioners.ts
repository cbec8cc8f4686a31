// `local-exec` provisioners, which become hooks.
import { resolve } from "node:path";
import type { Value } from "@purlin/hcl";
import { describeExit, exitOf, startProcess } from "@purlin/plugin-kit";
import { fromWireProperties } from "@purlin/protocol";
import {
  type ResourceHookRequest,
  RegisterResourceRequest_ResourceHooksBinding as Binding,
} from "@purlin/protocol/pulumi/resource";
import { allMarksOf, isKnown, toJson } from "@purlin/terraform-functions";
import { type Address, formatAddress } from "../config/addresses.js";
import type { Provisioner, Resource } from "../config/resources.js";
import { type ModuleNode, nodeAt } from "../config/tree.js";
import { type Scope, withVariables } from "../expressions/scope.js";
import { plain } from "../expressions/values.js";
import { evaluateBody } from "../providers/bodies.js";
import type { Fields } from "../providers/types.js";
import { itemAt } from "./expansion.js";
import type { Instance, Prepared } from "./instance.js";
import { baseScope } from "./references.js";
import { type Inputs, valueOfOutputs } from "./requests.js";
import type { Session } from "./session.js";

interface Command {
  readonly command?: string | null;
  readonly working_dir?: string | null;
  readonly interpreter?: readonly string[] | null;
  readonly environment?: Readonly<Record<string, string | null>> | null;
  readonly quiet?: boolean | null;
}

const TEXT = { kind: "string" } as const;
const TYPES = {
  command: TEXT,
  working_dir: TEXT,
  interpreter: { kind: "list", element: TEXT },
  environment: { kind: "map", element: TEXT },
  quiet: { kind: "bool" },
} as const;
const LOCAL_EXEC: Fields = {
  kind: "object",
  fields: Object.entries(TYPES).map(([name, type]) => ({ name, property: name, type, optional: true })),
};

/** Binds `self`. A block that does not repeat can also name itself. */
export function withSelf(scope: Scope, { key, repetition }: Resource, self: Value): Scope {
  const [root = "", ...names] = key.split(".");
  const nest = (outer: Value | undefined, [name, ...rest]: readonly string[]): Value => {
    const siblings = outer instanceof Map ? outer : new Map<string, Value>();
    return name === undefined ? self : new Map([...siblings, [name, nest(siblings.get(name), rest)]]);
  };
  return withVariables(scope, [
    ["self", self],
    ...(repetition ? [] : [[root, nest(scope.variable(root), names)] as const]),
  ]);
}

/** The state keeps a hook's name, so that has all that a later run needs in order to find the provisioners. */
function destroyPrefix({ options: { componentName = "" } }: Session): string {
  return `terraform-destroy:${JSON.stringify(componentName)}:`;
}

export async function provisionerHooks(
  instance: Instance,
  resource: Resource,
  address: Address,
  { scope, settle }: Prepared,
  inputs: Inputs,
): Promise<Binding | undefined> {
  const { session } = instance;
  const { provisioners } = resource;
  if (provisioners.length === 0) return undefined;
  const binding = Binding.fromPartial({});
  const atCreation = provisioners.filter(({ runsAtDestroy }) => !runsAtDestroy);
  if (atCreation.length > 0) {
    const name = ["local-exec", session.options.componentName ?? [], formatAddress(address)].flat().join(" ");
    await addHook(session, name, async ({ id, newOutputs }) => {
      const inner = withSelf(
        scope,
        resource,
        valueOfOutputs(resource, { id, ...fromWireProperties(newOutputs) }, {}, inputs),
      );
      for (const each of atCreation)
        await run(session, each, await settle(() => evaluateBody(each.block, LOCAL_EXEC, inner)));
    });
    await session.support.markProvisioner({ name }, session.call);
    binding.afterCreate.push(name);
  }
  if (atCreation.length < provisioners.length) {
    const name = destroyPrefix(session) + JSON.stringify(address);
    if (!(await session.inventory()).beforeDeleteHooks.includes(name)) await addDestroyHook(session, name);
    binding.beforeDelete.push(name);
  }
  return binding;
}

/** Registers the hooks that the stack's resources have, since the configuration may no longer declare those resources. */
export async function restoreDestroyHooks(session: Session): Promise<void> {
  const { beforeDeleteHooks } = await session.inventory();
  for (const name of beforeDeleteHooks)
    if (name.startsWith(destroyPrefix(session))) await addDestroyHook(session, name);
}

/** As in Terraform, the provisioners are those that the block has now. If the block is gone, none runs. */
function addDestroyHook(session: Session, name: string): Promise<void> {
  const { modules, resource: own } = JSON.parse(name.slice(destroyPrefix(session).length)) as Address;
  const node = nodeAt(session.options.configuration.root, modules);
  const resource = node?.definition.resources.get(`${own?.type}.${own?.name}`);
  return addHook(session, name, async ({ id, oldOutputs }) => {
    if (!resource) return;
    const outer = withVariables(
      baseScope(session, node as ModuleNode),
      own?.key === undefined ? [] : itemAt(own.key).variables,
    );
    const scope = withSelf(outer, resource, valueOfOutputs(resource, { id, ...fromWireProperties(oldOutputs) }, {}));
    for (const each of resource.provisioners)
      if (each.runsAtDestroy) await run(session, each, evaluateBody(each.block, LOCAL_EXEC, scope));
  });
}

async function addHook(
  session: Session,
  name: string,
  hook: (request: ResourceHookRequest) => Promise<void>,
): Promise<void> {
  await session.monitor.registerResourceHook({ name, callback: await session.options.hooks.add(hook) }, session.call);
}

async function run(session: Session, { block, mayFail }: Provisioner, values: Map<string, Value>): Promise<void> {
  const { configuration, env, output, signal } = session.options;
  const { file, start } = block.typeRange;
  const label = `the provisioner at ${file.name}:${file.position(start).line}`;
  if (!isKnown(values)) throw new Error(`${label} needs a value that is not known`);
  const { command, working_dir: folder, interpreter, environment, quiet } = toJson(plain(values)) as Command;
  if (!command) throw new Error(`${label} has no command`);
  // What a command prints may be a secret in any encoding, so it cannot be masked.
  const isHidden = allMarksOf(values).isSensitive;
  if (isHidden) output("stdout", `${label} has a sensitive value, so its output is not shown\n`);
  else if (!quiet) output("stdout", `${label} runs: ${command}\n`);
  const [program = "", ...args] = interpreter?.length ? interpreter : ["/bin/sh", "-c"];
  const added = Object.entries(environment ?? {}).filter((entry): entry is [string, string] => entry[1] !== null);
  const spec = {
    label,
    command: program,
    args: [...args, command],
    cwd: resolve(configuration.directory, folder ?? "."),
    env: { ...env, ...Object.fromEntries(added) },
  };
  const exit = await exitOf(await startProcess({ ...spec, output: isHidden ? () => undefined : output }), signal);
  if (exit.code === 0) return;
  if (!mayFail) throw new Error(`${label} ${describeExit(exit)}`);
  await session.warn(block.typeRange, `the provisioner ${describeExit(exit)}`);
}
