// The helper functions that are added to a generated program if it uses them.
import { UNDECIDED_RANGE_TOKEN } from "@purlin/pcl";

type Use = (module: "childProcess" | "pulumi") => string;
type Need = (helper: "fromLayer" | "layerOf") => string;

export const HELPERS = {
  applyKeepingParts: (
    use: Use,
    need: Need,
  ): string => `/** Like \`apply\`, but the result keeps its parts. See \`${need("layerOf")}\`. */
function applyKeepingParts<T>(output: ${use("pulumi")}.OutputInstance<T>, work: (value: T) => unknown): pulumi.Output<any> {
    return ${need("fromLayer")}(output.apply((value) => layerOf(work(value))));
}`,
  applyToParts: (
    use: Use,
    need: Need,
  ): string => `/** Like \`apply\`, but waits only for the keys of a collection. Each of its elements is an output. */
function applyToParts<T = any>(value: unknown, work: (parts: any) => unknown): ${use("pulumi")}.Output<T> {
    const layer: pulumi.OutputInstance<() => unknown> & { __parts?: pulumi.Output<any> } = ${need("layerOf")}(value);
    const part = (item: unknown) => ${need("fromLayer")}(layer.apply(() => layerOf(item)));
    const partsOf = (all: unknown) => {
        if (typeof all !== "object" || all === null) {
            return all;
        }
        return Array.isArray(all)
            ? all.map(part)
            : Object.fromEntries(Object.entries(all).map(([key, item]) => [key, part(item)]));
    };
    // The parts are made once, since each instance of a resource may read them.
    layer.__parts ??= layer.apply<any>((get) => layerOf(partsOf(get())));
    return fromLayer(layer.__parts.apply((get) => layerOf(work(get())))) as pulumi.Output<T>;
}`,
  at: (): string => `function at(collection: any, key: string | number): any {
    if (typeof collection !== "object" || collection === null || !Object.hasOwn(collection, key)) {
        throw new Error("the collection has no such element");
    }
    return collection[key];
}`,
  attempt: (): string => `/** Returns the result of the first alternative that does not fail. */
function attempt(...alternatives: (() => any)[]): any {
    for (const alternative of alternatives.slice(0, -1)) {
        try {
            return alternative();
        } catch {
            continue;
        }
    }
    return alternatives[alternatives.length - 1]();
}`,
  can: (): string => `function can(work: () => unknown): boolean {
    try {
        work();
        return true;
    } catch {
        return false;
    }
}`,
  concat: (): string => `function concat(...lists: unknown[]): any[] {
    if (!lists.every(Array.isArray)) {
        throw new Error("a list is needed");
    }
    return lists.flat();
}`,
  element: (): string => `/** An index past the end wraps around. */
function element<T = any>(list: T[], index: number): T {
    if (list.length === 0) {
        throw new Error("the list is empty");
    }
    return list.at(index % list.length)!;
}`,
  entries: (): string => `function entries(collection: any): { key: any; value: any }[] {
    if (typeof collection !== "object" || collection === null) {
        throw new Error("a list or a map is needed");
    }
    const keys = Array.isArray(collection) ? [...collection.keys()] : Object.keys(collection).sort();
    return keys.map((key) => ({ key, value: collection[key] }));
}`,
  flatten: (): string => `function flatten(list: any[]): any[] {
    return list.flatMap((item) => (Array.isArray(item) ? flatten(item) : [item]));
}`,
  fromJSON: (): string => `function fromJSON(text: string): any {
    try {
        return JSON.parse(text);
    } catch {
        // JavaScript's own message would show the text, which may be a secret.
        throw new Error("JSON is needed");
    }
}`,
  fromLayer: (
    use: Use,
  ): string => `function fromLayer(layer: ${use("pulumi")}.OutputInstance<() => unknown>): pulumi.Output<any> {
    return Object.assign(layer.apply<any>((get) => pulumi.output(get())), { __layer: layer });
}`,
  grouped: (): string => `function grouped<T>(pairs: [string, T][]): Record<string, T[]> {
    const groups = new Map<string, T[]>();
    for (const [key, value] of pairs) {
        groups.set(key, [...(groups.get(key) ?? []), value]);
    }
    return Object.fromEntries(groups);
}`,
  layerOf: (use: Use): string => `/**
 * An output of a collection is unknown in a preview if any element is. One that keeps its parts also has a layer: an
 * output of the collection with the outputs still inside. That is wrapped in a function, which the SDK does not await.
 */
function layerOf(value: any): ${use("pulumi")}.OutputInstance<() => unknown> {
    if (!pulumi.Output.isInstance(value)) {
        return pulumi.output(true).apply(() => () => value);
    }
    return Object.hasOwn(value, "__layer") ? (value as any).__layer : value.apply((known) => () => known);
}`,
  lengthOf: (): string => `/** The length of a string is its number of grapheme clusters. */
function lengthOf(value: any): number {
    return (typeof value === "string" ? [...new Intl.Segmenter().segment(value)] : Object.keys(value)).length;
}`,
  lookup: (): string => `function lookup(map: any, key: string, fallback: any): any {
    return (Object.hasOwn(map, key) ? map[key] : undefined) ?? fallback;
}`,
  merge: (): string => `function merge(...maps: unknown[]): Record<string, any> {
    if (maps.some((map) => typeof (map ?? {}) !== "object" || Array.isArray(map))) {
        throw new Error("a map is needed");
    }
    return Object.fromEntries(maps.flatMap((map) => Object.entries(map ?? {})));
}`,
  notImplemented: (): string => `function notImplemented(message: string): any {
    throw new Error(message);
}`,
  range: (): string => `function range(from: number, to: number): number[] {
    return Array.from({ length: to - from }, (_, i) => from + i);
}`,
  reportIfUnknown: (
    use: Use,
  ): string => `/** Keeps a preview from showing resources as deleted when it cannot tell which of them the program declares. */
function reportIfUnknown<T>(type: string, name: string, instances: T): T {
    const report = () => ${use("pulumi")}.runtime.invoke("${UNDECIDED_RANGE_TOKEN}", { type, name });
    // Only Purlin's engine has this function.
    (instances as any).isKnown.then((isKnown: boolean) => isKnown || report()).catch(() => undefined);
    return instances;
}`,
  run: (use: Use): string => `function run([command, ...args]: string[]): void {
    ${use("childProcess")}.execFileSync(command, args, { stdio: "inherit" });
}`,
  singleOrNone: (): string => `function singleOrNone<T = any>(list: T[]): T | undefined {
    if (list.length > 1) {
        throw new Error("the list has more than one item");
    }
    return list[0];
}`,
  sortedEntries: (): string => `function sortedEntries<T = any>(map: Record<string, T>): [string, T][] {
    return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}`,
  succeeds: (use: Use): string => `function succeeds([command, ...args]: string[]): boolean {
    return ${use("childProcess")}.spawnSync(command, args, { stdio: "inherit" }).status === 0;
}`,
  toBool: (): string => `function toBool(value: unknown): boolean {
    if (![true, false, "true", "false", "1", "0"].includes(value as string)) {
        throw new Error("true or false is needed");
    }
    return ["true", "1"].includes(String(value));
}`,
  toJSON: (): string => `function toJSON(value: unknown): string {
    return JSON.stringify(value, (_, part) => part ?? null);
}`,
  toOutput: (
    use: Use,
  ): string => `/** Waits for the outputs inside a value. The caller states the type of the result. */
function toOutput<T>(value: unknown): ${use("pulumi")}.Output<T> {
    return pulumi.output(value) as pulumi.Output<T>;
}`,
  toNumber: (): string => `function toNumber(value: unknown): number {
    const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
    if (typeof number !== "number" || !Number.isFinite(number)) {
        throw new Error("a number is needed");
    }
    return number;
}`,
  withParts: (
    use: Use,
    need: Need,
  ): string => `/** Returns an output that keeps its parts. See \`${need("layerOf")}\`. */
function withParts(value: unknown, isSecret?: boolean): ${use("pulumi")}.Output<any> {
    const layer = layerOf(value) as pulumi.Output<() => unknown>;
    if (isSecret === false) {
        return Object.assign(pulumi.unsecret(fromLayer(layer)), { __layer: pulumi.unsecret(layer) });
    }
    return ${need("fromLayer")}(isSecret ? pulumi.secret(true).apply(() => layer) : layer);
}`,
};

export type HelperName = keyof typeof HELPERS;
