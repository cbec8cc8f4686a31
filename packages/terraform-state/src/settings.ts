// Reads a backend's settings with Terraform's conversions. No message quotes a value, since some are credentials.
import { getOwn, isJsonObject, isList, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";

export function invalidBackend(message: string, hint?: string): PurlinError {
  return new PurlinError("TERRAFORM_BACKEND_INVALID", message, { hint });
}

/** A setting that is null counts as absent. */
export class Settings {
  readonly #values: JsonObject;
  readonly #prefix: string;

  /** Refuses a setting that is not in `known`, since it might change what is read. */
  constructor(values: JsonObject, known: readonly string[], prefix = "") {
    this.#values = values;
    this.#prefix = prefix;
    for (const name of Object.keys(values))
      if (this.has(name) && !known.includes(name)) throw this.invalid(name, "is not supported");
  }

  invalid(name: string, problem: string): PurlinError {
    return invalidBackend(`the backend's setting "${this.#prefix}${name}" ${problem}`);
  }

  has(name: string): boolean {
    return this.#get(name) !== undefined;
  }

  text(name: string): string | undefined {
    const value = this.#get(name);
    return value === undefined ? undefined : this.#asText(name, value);
  }

  /** `fallback` is the value of the environment variable that can stand in for the setting. */
  required(name: string, fallback?: string): string {
    const text = this.text(name) || fallback;
    if (!text) throw this.invalid(name, "is missing");
    return text;
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    if (text !== undefined && !/^(true|false|1|0)$/.test(text)) throw this.invalid(name, "has to be true or false");
    return text === undefined ? undefined : text === "true" || text === "1";
  }

  count(name: string): number | undefined {
    const text = this.text(name);
    if (text !== undefined && !/^\d+$/.test(text)) throw this.invalid(name, "has to be a whole number");
    return text === undefined ? undefined : Number(text);
  }

  list(name: string): string[] {
    const value = this.#get(name) ?? [];
    if (!isList(value)) throw this.invalid(name, "has to be a list");
    return value.map((item) => this.#asText(name, item));
  }

  map(name: string): Record<string, string> {
    return mapValues(this.#object(name), (item) => this.#asText(name, item));
  }

  group(name: string, known: readonly string[]): Settings {
    return new Settings(this.#object(name), known, `${this.#prefix}${name}.`);
  }

  #get(name: string): Json | undefined {
    return getOwn(this.#values, name) ?? undefined;
  }

  #object(name: string): JsonObject {
    const value = this.#get(name) ?? {};
    if (!isJsonObject(value)) throw this.invalid(name, "has to be an object");
    return value;
  }

  #asText(name: string, value: Json): string {
    if (typeof value === "object") throw this.invalid(name, "has the wrong type");
    return String(value);
  }
}
