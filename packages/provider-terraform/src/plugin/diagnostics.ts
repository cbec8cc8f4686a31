// Converts a provider's diagnostics. Their text is kept, and their paths become property paths.
import { formatPropertyPath, type PropertyPath, PurlinError } from "@purlin/model";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import { type AttributePath, type Diagnostic, Diagnostic_Severity } from "@purlin/protocol/terraform/messages";
import type { Type } from "../schema/types.js";
import { toPropertyPath } from "../values/properties.js";

export type Warn = (message: string, urn: string) => Promise<void>;

export function stepsOf(path: AttributePath | undefined): PropertyPath {
  return (path?.steps ?? []).flatMap(({ selector }) => {
    if (!selector) return [];
    return typeof selector.value === "bigint" ? Number(selector.value) : selector.value;
  });
}

export function describeFailure({ property, reason }: CheckFailure): string {
  return property ? `${property}: ${reason}` : reason;
}

/** Handles the diagnostics about one resource, data source or provider configuration. */
export class Diagnostics {
  readonly #type: Type;
  readonly #urn: string;
  readonly #warn: Warn;

  constructor(type: Type, urn: string, warn: Warn) {
    this.#type = type;
    this.#urn = urn;
    this.#warn = warn;
  }

  silent(): Diagnostics {
    return new Diagnostics(this.#type, this.#urn, () => Promise.resolve());
  }

  /** Logs the warnings, and returns the errors. */
  async errorsIn({ diagnostics }: { readonly diagnostics: readonly Diagnostic[] }): Promise<CheckFailure[]> {
    const errors: CheckFailure[] = [];
    for (const { severity, summary, detail, attribute } of diagnostics) {
      const property = formatPropertyPath(toPropertyPath(this.#type, stepsOf(attribute)));
      const failure = { property, reason: [summary, detail.trim()].filter(Boolean).join(": ") };
      if (severity === Diagnostic_Severity.WARNING) await this.#warn(describeFailure(failure), this.#urn);
      else errors.push(failure);
    }
    return errors;
  }

  /** Returns the response, or throws if it has errors or is deferred. */
  async accept<T extends { readonly diagnostics: readonly Diagnostic[]; readonly deferred?: object | undefined }>(
    response: T,
  ): Promise<T> {
    const errors = await this.errorsIn(response);
    if (errors.length > 0) throw providerError(errors);
    // A deferred answer holds placeholders. One to a read could be taken for an object that is gone.
    if (response.deferred)
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider has deferred this work, which it was not allowed to", {
        hint: "Deploy what it waits for first, with --target. Then tell its authors.",
      });
    return response;
  }
}

export function providerError(errors: readonly CheckFailure[]): PurlinError {
  return new PurlinError("PROVIDER_ERROR", errors.map(describeFailure).join("\n"));
}
