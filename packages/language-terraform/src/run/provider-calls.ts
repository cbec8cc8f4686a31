// Functions such as `provider::aws::arn_parse`. Expressions are evaluated synchronously, so a call that has no result yet
// is unknown, and the expression is evaluated again once the provider has answered.
import type { ExpressionOf, Value } from "@purlin/hcl";
import { toWireProperties } from "@purlin/protocol";
import { BUILT_IN_SOURCE, sourceOf } from "@purlin/terraform-config";
import { convert, encodeJson, fail, isKnown, Unknown } from "@purlin/terraform-functions";
import { ConfigurationError } from "../errors.js";
import { BUILT_IN_FUNCTIONS } from "../expressions/tfvars.js";
import { derivedFrom, plain } from "../expressions/values.js";
import { decode, Encoder } from "../providers/properties.js";
import { type ProviderFunction, valueTypeOf } from "../providers/types.js";
import { invoke } from "./data.js";
import type { Instance } from "./instance.js";

export class ProviderCalls {
  readonly #pending = new Map<string, () => Promise<Value>>();

  constructor(readonly instance: Instance) {}

  readonly call = (node: ExpressionOf<"call">, args: readonly Value[]): Value => {
    const { session, node: module } = this.instance;
    const [, provider = "", name] = node.name.split("::");
    const builtIn =
      sourceOf(module.definition.module, provider) === BUILT_IN_SOURCE && BUILT_IN_FUNCTIONS.get(name ?? "");
    if (builtIn && args.length !== 1) fail(`${node.name} takes 1 argument`);
    if (builtIn) return derivedFrom(args.every(isKnown) ? builtIn(plain(args[0] ?? null)) : new Unknown(), args);
    const description = session.options.configuration.providers.get(sourceOf(module.definition.module, provider));
    const called = description?.functions.find((each) => each.name === name) as ProviderFunction;
    const { fields } = called.parameters;
    const fixed = fields.length - (called.isVariadic ? 1 : 0);
    if (args.length < fixed || (args.length > fixed && !called.isVariadic))
      fail(`${node.name} takes ${fixed} argument${fixed === 1 ? "" : "s"}`);
    if (!args.every(isKnown)) return derivedFrom(new Unknown(), args);
    const given = new Map(
      fields.map((field, at) => [
        field.name,
        convert(at < fixed ? (args[at] ?? null) : args.slice(at), valueTypeOf(field.type)),
      ]),
    );
    const key = `${called.token} ${encodeJson(plain(given))}`;
    const result = session.results.get(key);
    if (result instanceof ConfigurationError) throw result;
    if (result !== undefined) return derivedFrom(result, args);
    const request = { tok: called.token, args: toWireProperties(new Encoder().properties(called.parameters, given)) };
    this.#pending.set(key, async () => {
      const outputs = await invoke(session, node.range, { ...(await this.instance.provider(provider)), ...request });
      return outputs
        ? plain((decode(called.result, outputs) as Map<string, Value>).get("result") ?? null)
        : new Unknown();
    });
    return derivedFrom(new Unknown(), args);
  };

  readonly settle = async <T>(work: () => T): Promise<T> => {
    for (;;) {
      try {
        const result = work();
        if (this.#pending.size === 0) return result;
      } catch (error) {
        if (this.#pending.size === 0) throw error;
      }
      const asked = [...this.#pending].map(async ([key, ask]) => {
        const answer = await ask().catch((error: unknown) => {
          if (error instanceof ConfigurationError) return error;
          throw error;
        });
        this.instance.session.results.set(key, answer);
      });
      this.#pending.clear();
      await Promise.all(asked);
    }
  };
}
