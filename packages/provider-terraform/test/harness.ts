// Runs the plugin in this process.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type JsonObject, type PropertyMap, revealSecrets } from "@purlin/model";
import type { ComponentInstance } from "@purlin/plugin-kit";
import { createClient, createNetwork, fromWireProperties, toWireProperties } from "@purlin/protocol";
import { PropertyDiff_Kind, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { component } from "../src/provider.js";

const folders: string[] = [];
const instances: ComponentInstance[] = [];

export async function cleanUp() {
  for (const instance of instances.splice(0)) await instance.close?.();
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

export function newFolder() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), "purlin-terraform-"))));
  return folders.at(-1)!;
}

export function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
}

export function contextIn(cwd: string, env: Record<string, string | undefined> = {}) {
  const printed: string[] = [];
  return {
    cwd,
    printed,
    args: [],
    env: { HOME: cwd, TEST_CLOUD: cwd, ...env },
    network: createNetwork(),
    output: (_: string, text: string) => void printed.push(text),
  };
}

export async function start(context: ReturnType<typeof contextIn>, args: string[], config: JsonObject = {}) {
  const instance = component(context);
  instances.push(instance);
  const { address } = await context.network.listen(instance.services, "memory");
  const provider = createClient(ResourceProviderDefinition, context.network.connect(address));
  await provider.parameterize({ parameters: { $case: "args", value: { args } } });
  await provider.configure({ args: config });
  return provider;
}

export type Provider = Awaited<ReturnType<typeof start>>;

/** One resource, which remembers its outputs as the engine would. */
export class TestResource {
  readonly urn: string;
  id = "";
  wire: JsonObject | undefined;

  constructor(
    public provider: Provider,
    token: string,
  ) {
    this.urn = `urn:pulumi:s::p::${token}::x`;
  }

  get outputs() {
    return fromWireProperties(this.wire);
  }

  get plain() {
    return revealSecrets(this.outputs) as JsonObject;
  }

  async failures(news: PropertyMap) {
    const { failures } = await this.provider.check({ urn: this.urn, news: toWireProperties(news) });
    return Object.fromEntries(failures.map(({ property, reason }) => [property, reason]));
  }

  async create(inputs: PropertyMap, rest: object = {}) {
    const reply = await this.provider.create({ urn: this.urn, properties: toWireProperties(inputs), ...rest });
    this.id = reply.id;
    this.wire = reply.properties;
    return this;
  }

  async diff(news: PropertyMap, rest: object = {}) {
    const request = { urn: this.urn, olds: this.wire, news: toWireProperties(news), ...rest };
    const { detailedDiff, hasDetailedDiff } = await this.provider.diff(request);
    expect(hasDetailedDiff).toBe(true);
    return Object.fromEntries(Object.entries(detailedDiff).map(([path, { kind }]) => [path, PropertyDiff_Kind[kind]]));
  }

  async update(news: PropertyMap, rest: object = {}) {
    const request = { urn: this.urn, id: this.id, olds: this.wire, news: toWireProperties(news), ...rest };
    this.wire = (await this.provider.update(request)).properties;
  }

  /** Returns the inputs. */
  async read(inputs?: PropertyMap) {
    const request = { urn: this.urn, id: this.id, properties: this.wire, inputs: inputs && toWireProperties(inputs) };
    const reply = await this.provider.read(request);
    this.id = reply.id;
    this.wire = reply.properties;
    return fromWireProperties(reply.inputs);
  }

  delete(rest: object = {}) {
    return this.provider.delete({ urn: this.urn, id: this.id, properties: this.wire, ...rest });
  }
}
