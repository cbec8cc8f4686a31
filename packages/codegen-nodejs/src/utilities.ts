// Generates utilities.ts, the support code of every SDK.
import { pluginOf, quote } from "@purlin/codegen-core";
import type { Package } from "@purlin/schema";
import { HEADER } from "./file.js";

export function utilitiesOf(bound: Package): string {
  const { version, server, base } = pluginOf(bound);
  const registration =
    base &&
    `pulumi.runtime.registerPackage({
        baseProviderName: ${quote(base.name)},
        baseProviderVersion: ${quote(base.version)},
        baseProviderDownloadUrl: SERVER,
        packageName: NAME,
        packageVersion: VERSION,
        base64Parameter: ${quote(base.value)},${base.isExtension ? "\n        extension: true," : ""}
    })`;
  return `${HEADER}

import * as pulumi from "@pulumi/pulumi";

declare const process: { env: { [name: string]: string | undefined } };

const NAME = ${quote(bound.name)};
const VERSION: string = ${quote(version)};
const SERVER: string = ${quote(server)};
const PLUGIN = { ...(VERSION && { version: VERSION }), ...(SERVER && { pluginDownloadURL: SERVER }) };

export function getVersion(): string {
    return VERSION;
}

export function packageReference(): Promise<string | undefined> | undefined {
    return ${registration ?? "undefined"};
}

export function resourceOptions(given: any = {}, own: any = {}): any {
    const merged: any = pulumi.mergeOptions(PLUGIN, given);
    for (const name of Object.keys(own)) merged[name] = [...(merged[name] ?? []), ...own[name]];
    return merged;
}

export function exists(token: string, id: pulumi.Input<string>, state: any, given: any): pulumi.Output<boolean> {
    const ask = (pulumi.runtime as any).existsResource;
    if (!ask) throw new Error("exists needs @pulumi/pulumi 3.269 or later");
    return ask(token, id, state, resourceOptions(given), packageReference());
}

export function invokeOptions(given: any = {}): any {
    return { ...PLUGIN, ...given };
}

/** Adds a key for each output, since the core SDK creates an output only for the keys that it is given. */
export function withOutputs(inputs: any, outputs: string[]): any {
    return { ...pick(undefined, outputs), ...inputs };
}

export function pick(values: any, names: string[]): any {
    return names.reduce((picked, name) => Object.defineProperty(picked, name, { value: values?.[name], enumerable: true }), {});
}

export function requireAll(args: any, names: string[]): void {
    const missing = names.find((name) => args?.[name] === undefined);
    if (missing !== undefined) throw new Error(\`Missing required property '\${missing}'\`);
}

export function toSecret(value: any): any {
    return value === undefined ? undefined : pulumi.secret(value);
}

export function toJson(value: any): any {
    return value === undefined ? undefined : pulumi.output(value).apply((known) => JSON.stringify(known));
}

export function withDefaults(value: any, provide: (value: any) => any): any {
    const fill = (known: any) => (known === undefined || known === null ? known : provide(known));
    return pulumi.Output.isInstance(value) || value instanceof Promise ? pulumi.output(value).apply(fill) : fill(value);
}

export function fromEnvironment(kind: "string" | "number" | "boolean", ...names: string[]): any {
    const text = names.map((name) => process.env[name]).find(Boolean);
    if (text === undefined || kind === "string") return text;
    if (kind === "number") return Number.isNaN(Number(text)) ? undefined : Number(text);
    return /^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined;
}

export function readConfig(name: string, isJson: boolean): any {
    const config = new pulumi.Config(NAME);
    return isJson ? config.getObject(name) : config.get(name);
}

/** Awaits the result of a plain method, which must be neither unknown nor secret. */
export async function awaited(output: any): Promise<any> {
    const [value, isKnown, isSecret] = await Promise.all([output.promise(), output.isKnown, output.isSecret]);
    if (isKnown && !isSecret) return value;
    throw new Error(\`A plain method of \${NAME} returned a value that is \${isKnown ? "secret" : "unknown"}\`);
}

export function defineGetter(target: object, name: string, get: () => unknown): void {
    Object.defineProperty(target, name, { enumerable: true, get });
}

export function loadLazily(target: object, names: string[], load: () => any): void {
    for (const name of names) defineGetter(target, name, () => load()[name]);
}

/** Lets the SDK turn a reference to one of these resources back into its class. */
export function registerResources(classes: any, entries: [token: string, name: string][]): void {
    const names = new Map(entries);
    const construct = (name: string, type: string, urn: string) => {
        const found = names.get(type);
        if (found === undefined) throw new Error(\`Unknown resource type \${type}\`);
        return new classes[found](name, undefined, { urn });
    };
    for (const module of Array.from(new Set(entries.map(([token]) => token.split(":", 2).join(":"))))) {
        const [prefix = "", name = ""] = module.split(":");
        if (module === "pulumi:providers") pulumi.runtime.registerResourcePackage(NAME, { version: VERSION, constructProvider: construct });
        else pulumi.runtime.registerResourceModule(prefix, name, { version: VERSION, construct });
    }
}
`;
}
