// Evaluates one document. An import is evaluated whole before its importer, so an override never changes what the
// import has computed from a value. The document's own values may refer to each other in any order.
import { PurlinError } from "@purlin/model";
import { ANONYMOUS } from "../names.js";
import type { Document } from "../syntax/document.js";
import { DAMAGED, unseal } from "../syntax/envelope.js";
import type { Expression, MapExpression, Reference, SecretExpression } from "../syntax/expression.js";
import type { Range } from "../values/diagnostics.js";
import { toGoString } from "../values/go-string.js";
import { checkSize, PART_SIZE } from "../values/limits.js";
import { memberUnder, merge, overlay } from "../values/merge.js";
import { fromPlain } from "../values/plain.js";
import { makeValue, membersOf, unknownValue, type Value } from "../values/value.js";
import { follow, refuse } from "./access.js";
import { callFunction } from "./functions.js";
import type { Definition } from "./host.js";
import type { Parsed } from "./outside.js";
import { callProvider } from "./providers.js";
import type { Pass, Scope } from "./scope.js";

const STRING = { type: "string" } as const;

export class Evaluator implements Scope {
  readonly definition: Definition;
  readonly document: Document;
  readonly rootName: string;
  readonly isRoot: boolean;
  /** Undefined while the expression is being evaluated. */
  readonly #values = new Map<Expression, Value | undefined>();
  readonly #imports = new Map<string, Value>();
  /** The imports, merged. */
  #base: Value | undefined;

  constructor(
    readonly pass: Pass,
    { definition, document }: Parsed,
    importer?: Evaluator,
  ) {
    this.definition = definition;
    this.document = document;
    this.isRoot = importer === undefined;
    this.rootName = importer && importer.rootName !== ANONYMOUS ? importer.rootName : definition.name;
  }

  /** `name` is the one under which the document can be imported. */
  run(name: string): Value {
    const { pass, document } = this;
    for (const diagnostic of document.diagnostics) pass.diagnostics.push(diagnostic);
    const { plaintextHint } = this.definition;
    for (const { isEncrypted, range } of plaintextHint ? document.secrets : [])
      if (!isEncrypted) pass.fail(range, "this secret is not encrypted", plaintextHint);

    pass.environments.set(name, undefined);
    for (const { name: imported, range, merges } of document.imports) {
      const value = this.#environment(imported, range);
      this.#imports.set(imported, value);
      if (merges && value.unknown === undefined) this.#base = merge(value, this.#base, pass.budget);
    }
    const value = this.evaluate(document.values, this.#base);
    pass.environments.set(name, value);
    return value;
  }

  /** `base` is the imported value at the expression's place, which it overrides. */
  evaluate(expression: Expression, base?: Value): Value {
    const { pass } = this;
    const { range } = expression;
    if (this.#values.has(expression))
      return this.#values.get(expression) ?? pass.fail(range, "this value depends on itself");
    this.#values.set(expression, undefined);
    pass.budget.spend(PART_SIZE, range);
    const value = pass.budget.nested(range, () => {
      if (base?.final) {
        pass.diagnostics.push({ range, summary: "this is ignored: the imported value is final", severity: "warning" });
        return base;
      }
      return expression.kind === "map" ? this.#map(expression, base) : merge(this.#own(expression), base, pass.budget);
    });
    this.#values.set(expression, value);
    return value;
  }

  #map({ members, range }: MapExpression, base: Value | undefined): Value {
    // The order decides only where a cycle is reported.
    const sorted = [...members].sort(([a], [b]) => (a < b ? -1 : 1));
    const own = new Map(sorted.map(([key, member]) => [key, this.evaluate(member, memberUnder(base, key))]));
    const value = makeValue(own, range);
    return base ? overlay(value, own, base, this.pass.budget) : value;
  }

  #own(expression: Exclude<Expression, MapExpression>): Value {
    const { range } = expression;
    switch (expression.kind) {
      case "literal":
        return makeValue(expression.data, range);
      case "list":
        return makeValue(
          expression.items.map((item) => this.evaluate(item)),
          range,
        );
      case "reference":
        return { ...this.#resolve(expression.steps, range), origin: range, overrode: [] };
      case "template":
        return this.#template(expression.parts, range);
      case "secret":
        return this.#secret(expression);
      case "call":
        return (/^fn::(open|rotate)/.test(expression.name) ? callProvider : callFunction)(expression, this);
      case "invalid":
        return unknownValue(range);
    }
  }

  #template(parts: readonly (string | Reference)[], range: Range): Value {
    const values = parts.map((part) =>
      typeof part === "string" ? makeValue(part, range) : this.#resolve(part, range),
    );
    if (values.some((value) => value.hasUnknowns)) return unknownValue(range, STRING, values);
    let text = "";
    for (const value of values) {
      this.pass.budget.spend(value.size, range);
      checkSize((text += toGoString(value)).length, range);
    }
    return makeValue(text, range, { secret: values.some((value) => value.hasSecrets) });
  }

  #secret(expression: SecretExpression): Value {
    const { text, range, isEncrypted } = expression;
    if (!isEncrypted) return makeValue(text, range, { secret: true });
    const { pass } = this;
    const ciphertext = unseal(text);
    const { decrypt } = this.definition;
    const start = async (): Promise<Value> => {
      if (ciphertext && decrypt) return makeValue(await decrypt(ciphertext), range, { secret: true });
      throw new PurlinError("DECRYPT_FAILED", "a ciphertext opens only in the environment that it was made for", {
        hint: "Import that environment.",
      });
    };
    let value = unknownValue(range, STRING);
    if (!ciphertext) pass.fail(range, DAMAGED, "Set the secret again.");
    else if (pass.settings.mode !== "check" || pass.settings.showSecrets)
      value = pass.resultOf(expression, range, STRING, start);
    return { ...value, secret: true, hasSecrets: true };
  }

  #resolve(steps: Reference, range: Range): Value {
    const { pass } = this;
    const [root, project, name] = steps;
    if (root?.key === "context") return this.#resolveContext(steps.slice(1), range);
    if (root?.key === "imports") {
      const one = project && this.#imports.get(String(project.key));
      return one ? follow(one, steps.slice(2), pass) : follow(makeValue(this.#imports, range), steps.slice(1), pass);
    }
    if (root?.key !== "environments") return this.#resolveOwn(steps);
    if (project && name) return follow(this.#environment(`${project.key}/${name.key}`, range), steps.slice(3), pass);
    return pass.fail(range, "name an environment like ${environments.PROJECT.NAME}");
  }

  /** Goes through written maps and lists without evaluating them, so that one member can refer to another. */
  #resolveOwn(steps: Reference): Value {
    let expression: Expression = this.document.values;
    let base = this.#base;
    for (const [at, step] of steps.entries()) {
      if (base?.final || (expression.kind !== "map" && expression.kind !== "list"))
        return follow(this.evaluate(expression, base), steps.slice(at), this.pass);
      const { key } = step;
      const members: MapExpression["members"] | undefined = expression.kind === "map" ? expression.members : undefined;
      const items: readonly Expression[] = expression.kind === "list" ? expression.items : [];
      const written: Expression | undefined = typeof key === "number" ? items[key] : members?.get(key);
      const imported: Value | undefined = members && typeof key === "string" ? memberUnder(base, key) : undefined;
      if (!written) {
        if (imported) return follow(imported, steps.slice(at + 1), this.pass);
        const keys = members ? [...members.keys(), ...(base?.secret ? [] : membersOf(base).keys())] : [];
        return refuse(step, members ? "object" : "array", keys, this.pass);
      }
      [expression, base] = [written, imported];
    }
    return this.evaluate(expression, base);
  }

  #resolveContext(steps: Reference, range: Range): Value {
    const context = this.#context(range);
    const [first] = steps;
    if ((first?.key !== "project" && first?.key !== "stack") || membersOf(context).has(first.key))
      return follow(context, steps, this.pass);
    const detail = "Run Purlin in a project's folder, with a stack selected or named by --stack.";
    return this.pass.fail(first.range, `this needs a ${first.key}, and the environment is opened without one`, detail);
  }

  #context(range: Range): Value {
    const { context, unknownContext = [] } = this.pass.outside.host;
    const names = { currentEnvironment: { name: this.definition.name }, rootEnvironment: { name: this.rootName } };
    const unknown = unknownContext.map((key) => [key, unknownValue(range)] as const);
    return makeValue(new Map([...unknown, ...membersOf(fromPlain({ ...context, ...names }, range))]), range);
  }

  /** The result is unknown if the environment has not been loaded yet, or cannot be. */
  #environment(written: string, range: Range): Value {
    const { pass } = this;
    const name = pass.outside.resolve(written, this.definition.name);
    if (typeof name !== "string") return pass.fail(range, name.error.message, name.error.hint);
    const done = pass.environments.get(name);
    if (done) return done;
    if (pass.environments.has(name)) {
      const open = [...pass.environments].flatMap(([other, value]) => (value ? [] : other));
      return pass.fail(range, `the imports form a cycle: ${[...open.slice(open.indexOf(name)), name].join(" -> ")}`);
    }
    const loaded = pass.outside.documents.get(name);
    if (!loaded) return (pass.missingDocuments.set(name, range), unknownValue(range));
    if ("error" in loaded) return pass.fail(range, loaded.error.message, loaded.error.hint);
    if ("value" in loaded) return loaded.value;
    return pass.budget.nested(range, () => new Evaluator(pass, loaded, this).run(name));
  }
}
