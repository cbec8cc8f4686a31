// The provider "t", on objects in memory. A change of `key` replaces a resource, and any other change updates it.
// The resource's type says how IDs are made:
//   Thing   a new one for each object          Named   its `name`, and a create overwrites
//   Auto    a `name` that Check draws          Unread  like Auto, with a Read that only repeats its request
//   Fixed   always "none"                      Echo    like Named, with a Read that only repeats its request
import { isDeepStrictEqual } from "node:util";
import { type JsonObject, UNKNOWN_SENTINELS } from "@purlin/model";
import { type Handlers, RpcError, StatusCode } from "@purlin/protocol";
import type { DiffRequest, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";

/** Runs before a call has its effect, and may wait or throw. `effect` lets it act first. */
export type Fault = (effect: () => unknown) => unknown;
export const refuse: Fault = () => Promise.reject(new Error("refused"));
export const dieBefore: Fault = () => Promise.reject(new RpcError(StatusCode.unavailable, "died"));
export const dieAfter: Fault = (effect) => (effect(), dieBefore(effect));

const kindOf = (urn: string) => /:(\w+)::[^:]*$/.exec(urn)![1]!;
const nameOf = (urn: string) => urn.split("::").at(-1)!;
/** A read gives these only where the request has them. */
const UNREADABLE = ["password"];

function compare({ olds = {}, oldInputs = olds, news = {} }: DiffRequest, replacing: string[]) {
  const keys = Object.keys({ ...oldInputs, ...news }).filter((key) => !key.startsWith("__"));
  const diffs = keys.filter((key) => !isDeepStrictEqual(oldInputs[key], news[key]));
  const replaces = diffs.filter((key) => replacing.includes(key));
  return { changes: diffs.length > 0 ? 2 : 1, diffs, replaces, deleteBeforeReplace: news.deleteFirst === true };
}

export class Cloud {
  /** By ID, after `region/` if the provider has one. A Fixed object is under its `key`. */
  readonly objects = new Map<string, JsonObject>();
  /** Such as "Create a" and "Delete a-1". */
  mutations: string[] = [];
  /** By the method and the resource's name. */
  faults: Record<string, Fault> = {};
  readonly #counts = new Map<string, number>();

  get ids(): string[] {
    return [...this.objects.keys()].sort();
  }

  provider(): Handlers<typeof ResourceProviderDefinition> {
    let region = "";
    const at = (urn: string, id: string, values: JsonObject = {}) =>
      (region && `${region}/`) + (kindOf(urn) === "Fixed" ? String(values.key ?? id) : id);
    const outputsOf = (values: JsonObject) => ({ ...values, ...(region && { region }) });
    const call = async <T>(method: string, urn: string, effect: () => T) => {
      await this.faults[`${method} ${nameOf(urn)}`]?.(effect);
      return effect();
    };
    return {
      handshake: () => ({ acceptSecrets: true, acceptOutputs: true }),
      attach: () => ({}),
      cancel: () => ({}),
      checkConfig: ({ news }) => ({ inputs: news }),
      diffConfig: (request) => compare(request, ["region"]),
      configure: ({ args }) => ((region = String(args?.region ?? "")), {}),
      check({ urn, news = {}, olds, randomSeed }) {
        if (news.invalid) return { failures: [{ property: "invalid", reason: "must not be set" }] };
        if (!["Auto", "Unread"].includes(kindOf(urn))) return { inputs: news };
        const drawn = `${nameOf(urn)}-${Buffer.from(randomSeed).toString("hex", 0, 4)}`;
        return { inputs: { tier: "standard", name: olds?.name ?? drawn, ...news } };
      },
      diff: (request) => compare(request, ["key", "name"]),
      create: ({ urn, properties = {}, preview }) =>
        preview
          ? { properties: { ...outputsOf(properties), computed: UNKNOWN_SENTINELS.string } }
          : call("Create", urn, () => {
              const [kind, name] = [kindOf(urn), nameOf(urn)];
              this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
              const id = kind === "Fixed" ? "none" : String(properties.name ?? `${name}-${this.#counts.get(name)}`);
              const place = at(urn, id, properties);
              if (["Auto", "Unread"].includes(kind) && this.objects.has(place)) throw new Error("already exists");
              this.mutations.push(`Create ${name}`);
              this.objects.set(place, properties);
              return { id, properties: outputsOf(properties) };
            }),
      update: ({ urn, id, news = {}, preview }) =>
        preview
          ? { properties: outputsOf(news) }
          : call("Update", urn, () => {
              this.mutations.push(`Update ${id}`);
              this.objects.set(at(urn, id, news), news);
              return { properties: outputsOf(news) };
            }),
      delete: ({ urn, id, properties }) =>
        call("Delete", urn, () => {
          this.mutations.push(`Delete ${at(urn, id, properties)}`);
          this.objects.delete(at(urn, id, properties));
          return {};
        }),
      read: ({ urn, id, properties, inputs }) =>
        call("Read", urn, () => {
          if (["Echo", "Unread"].includes(kindOf(urn))) return { id, properties, inputs };
          const stored = this.objects.get(at(urn, id, properties));
          if (!stored) return {};
          const values = Object.fromEntries(
            Object.entries(stored).flatMap(([key, value]) => {
              const shown = UNREADABLE.includes(key) ? properties?.[key] : value;
              return shown === undefined ? [] : [[key, shown]];
            }),
          );
          return { id: kindOf(urn) === "Fixed" ? "none" : id, inputs: values, properties: outputsOf(values) };
        }),
      invoke: ({ args }) => (this.mutations.push("Invoke"), { return: args }),
    };
  }
}
