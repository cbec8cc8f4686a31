// Evaluates resource options into the fields of the monitor's requests.
import type { Range } from "@purlin/hcl";
import { UNKNOWN_SENTINELS } from "@purlin/model";
import type { Alias, Expression, ResourceOptions } from "@purlin/pcl";
import { toWireValue } from "@purlin/protocol";
import type { Alias as WireAlias } from "@purlin/protocol/pulumi/alias";
import {
  type RegisterResourceRequest,
  RegisterResourceRequest_CustomTimeouts as Timeouts,
  RegisterResourceRequest_ResourceHooksBinding as HooksBinding,
} from "@purlin/protocol/pulumi/resource";
import { type ResourceHandle, settle, toBool, toList, toMap, toResource, toText, type Value } from "./values.js";
import { encode } from "./wire.js";

export type Evaluate = (node: Expression) => Promise<Value>;

/** Evaluates options. A method returns undefined, or an empty list, for an option that is not set. */
export class OptionReader {
  constructor(readonly of: Evaluate) {}

  async as<T>(
    node: Expression | undefined,
    convert: (value: Value, range: Range) => T,
  ): Promise<Awaited<T> | undefined> {
    return node && (await convert(await this.of(node), node.range));
  }

  resources(node: Expression | undefined): Promise<ResourceHandle[] | undefined> {
    return this.as(node, (value, range) => toList(value, range).map((item) => toResource(item, range)));
  }

  urn(node: Expression | undefined): Promise<string | undefined> {
    return this.as(node, async (value, range) => (await toResource(value, range).identity).urn);
  }

  async dependencies(node: Expression | undefined): Promise<string[]> {
    if (!node) return [];
    const { value = [], dependencies } = await settle(await this.of(node));
    const resources = toList(value, node.range).map((item) => toResource(item, node.range));
    return [...dependencies, ...(await dependencyUrns(resources))];
  }

  /** Evaluates the option `provider`. Null selects the default provider. */
  provider(node: Expression | undefined): Promise<ResourceHandle | undefined> {
    return this.as(node, (value, range) => (value === null ? undefined : toResource(value, range)));
  }

  async record<T>(
    fields: object | undefined,
    convert: (value: Value, range: Range) => T,
  ): Promise<Record<string, T> | undefined> {
    const entries = Object.entries((fields ?? {}) as Record<string, Expression>);
    const read = await Promise.all(
      entries.map(async ([name, node]) => [name, convert(await this.of(node), node.range)] as const),
    );
    return fields && Object.fromEntries(read);
  }
}

async function dependencyUrns(resources: readonly ResourceHandle[]): Promise<string[]> {
  const all = resources.map(async ({ identity, children }) =>
    children ? dependencyUrns(children) : [(await identity).urn],
  );
  return (await Promise.all(all)).flat();
}

export async function providerReference(provider: ResourceHandle | undefined): Promise<string> {
  const identity = await provider?.identity;
  return identity ? `${identity.urn}::${identity.id || UNKNOWN_SENTINELS.string}` : "";
}

async function aliasOf(alias: Alias, read: OptionReader): Promise<WireAlias> {
  const urn = await read.as(alias.urn, toText);
  const parent = await read.urn(alias.parent);
  if (urn !== undefined) return { alias: { $case: "urn", value: urn } };
  const rootParent = (await read.as(alias.noParent, toBool))
    ? ({ $case: "noParent", value: true } as const)
    : undefined;
  const [name = "", type = ""] = [await read.as(alias.name, toText), await read.as(alias.type, toText)];
  return {
    alias: {
      $case: "spec",
      value: {
        name,
        type,
        stack: "",
        project: "",
        parent: parent ? { $case: "parentUrn", value: parent } : rootParent,
      },
    },
  };
}

/** Evaluates every option except `parent` and `provider`. Options that are not set are left out. */
export async function optionFields(
  options: ResourceOptions,
  read: OptionReader,
): Promise<Partial<RegisterResourceRequest>> {
  const providers = ((await read.resources(options.providers)) ?? []).map(
    async (provider) => [provider.type.replace(/^pulumi:providers:/, ""), await providerReference(provider)] as const,
  );
  const deleteBeforeReplace = await read.as(options.deleteBeforeReplace, toBool);
  const timeouts = await read.record(options.customTimeouts, toText);
  const hooks = await read.record(options.hooks, (value, range) =>
    toList(value, range).map((name) => toText(name, range)),
  );
  const trigger = await read.as(options.replacementTrigger, (value) =>
    encode(value, { keepsOutputs: false, dependencies: new Set() }),
  );
  const fields = {
    protect: await read.as(options.protect, toBool),
    retainOnDelete: await read.as(options.retainOnDelete, toBool),
    deleteBeforeReplace,
    deleteBeforeReplaceDefined: deleteBeforeReplace !== undefined,
    importId: await read.as(options.import, toText),
    version: await read.as(options.version, toText),
    pluginDownloadURL: await read.as(options.pluginDownloadURL, toText),
    deletedWith: await read.urn(options.deletedWith),
    ignoreChanges: options.ignoreChanges,
    replaceOnChanges: options.replaceOnChanges,
    hideDiffs: options.hideDiffs,
    additionalSecretOutputs: options.additionalSecretOutputs,
    providers: Object.fromEntries(await Promise.all(providers)),
    dependencies: await read.dependencies(options.dependsOn),
    replaceWith: await Promise.all(
      ((await read.resources(options.replaceWith)) ?? []).map(async (it) => (await it.identity).urn),
    ),
    aliases: await Promise.all((options.aliases ?? []).map((alias) => aliasOf(alias, read))),
    envVarMappings: await read.as(options.envVarMappings, (value, range) =>
      Object.fromEntries([...toMap(value, range)].map(([name, other]) => [name, toText(other, range)])),
    ),
    customTimeouts: timeouts && Timeouts.fromPartial(timeouts),
    hooks: hooks && HooksBinding.fromPartial(hooks),
    replacementTrigger: trigger === undefined ? undefined : toWireValue(trigger),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}
