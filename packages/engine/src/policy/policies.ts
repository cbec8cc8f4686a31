import { isDeepStrictEqual } from "node:util";
import {
  carrySecrets,
  getOwn,
  isUrn,
  mapValues,
  type PolicyEvent,
  present,
  type PropertyMap,
  PurlinError,
  stackUrn,
  type Urn,
} from "@purlin/model";
import { fromWireProperties, ignoreUnimplemented } from "@purlin/protocol";
import { type AnalyzeDiagnostic, EnforcementLevel } from "@purlin/protocol/pulumi/analyzer";
import { withSecretsFrom } from "../decide/secret-marks.js";
import type { LaunchContext } from "../providers/launch.js";
import { INTERNAL_KEY } from "../providers/package-spec.js";
import { ANY_SUBJECT } from "../secrets/message-filter.js";
import { Pack } from "./pack.js";
import { describeForPolicy, type Subject, wireForm } from "./wire.js";

/** In the order of their numbers. */
const SEVERITIES = [undefined, "low", "medium", "high", "critical"] as const;

/** The policy packs of a run. */
export class Policies {
  readonly #context: LaunchContext;
  readonly #packs: Pack[] = [];
  /** A resource that is replaced is checked twice. */
  readonly #reported = new Set<string>();
  #mandatory = 0;

  constructor(context: LaunchContext) {
    this.#context = context;
  }

  get isEmpty(): boolean {
    return this.#packs.length === 0;
  }

  get versions(): Record<string, string> {
    return Object.fromEntries(this.#packs.map(({ name, version }) => [name, version]));
  }

  async start(): Promise<void> {
    const starts = await Promise.allSettled(
      this.#context.settings.policyPacks.map((spec) => Pack.start(spec, this.#context)),
    );
    for (const start of starts) if (start.status === "fulfilled") this.#packs.push(start.value);
    for (const start of starts) if (start.status === "rejected") throw start.reason;
  }

  stop(): Promise<unknown> {
    return Promise.allSettled(this.#packs.map((pack) => pack.stop()));
  }

  /** Gives the inputs to deploy. A preview goes on after a mandatory violation, so that it shows all of them. */
  async review(subject: Subject, checked: PropertyMap, { keepsInputs = false } = {}): Promise<PropertyMap> {
    if (this.isEmpty) return checked;
    let inputs = checked;
    for (const pack of this.#packs) inputs = await this.#remediate(pack, subject, inputs);
    const request = describeForPolicy(subject, keepsInputs ? checked : inputs);
    const verdicts = await Promise.all(
      this.#packs.map(async (pack) => {
        const { diagnostics } = await this.#call(pack, (client, options) => client.analyze(request, options));
        return diagnostics
          .filter((diagnostic) => this.#report(pack, diagnostic, subject.state.urn))
          .map(({ policyName }) => policyName);
      }),
    );
    const violated = [...new Set(verdicts.flat())];
    if (violated.length === 0 || this.#context.settings.dryRun) return inputs;
    throw new PurlinError("POLICY_VIOLATED", `it is blocked by the mandatory policy ${violated.join(", ")}`, {
      hint: "Change the resource to meet the policy.",
    });
  }

  /** Runs the stack rules, and fails if anything mandatory has been violated in this run. */
  async conclude(subjects: readonly Subject[]): Promise<void> {
    const resources = subjects.map((subject) => describeForPolicy(subject, subject.state.outputs));
    for (const pack of this.#packs) {
      const response = await this.#call(pack, (client, options) =>
        client.analyzeStack({ resources }, options).catch(ignoreUnimplemented),
      );
      for (const diagnostic of response?.diagnostics ?? [])
        this.#report(pack, diagnostic, isUrn(diagnostic.urn) ? diagnostic.urn : undefined);
    }
    if (this.#mandatory === 0) return;
    const count =
      this.#mandatory === 1 ? "a mandatory policy violation" : `${this.#mandatory} mandatory policy violations`;
    throw new PurlinError("POLICY_VIOLATED", `the stack has ${count}`, {
      hint: "Change the program to meet the policies.",
    });
  }

  async #remediate(pack: Pack, subject: Subject, given: PropertyMap): Promise<PropertyMap> {
    const { urn } = subject.state;
    const request = describeForPolicy(subject, given);
    const response = await this.#call(pack, (client, options) =>
      client.remediate(request, options).catch(ignoreUnimplemented),
    );
    let inputs = given;
    for (const { policyName, properties, diagnostic } of response?.remediations ?? []) {
      if (diagnostic)
        this.#report(pack, { policyName, message: diagnostic, enforcementLevel: EnforcementLevel.ADVISORY }, urn);
      if (diagnostic || !properties) continue;
      const before = inputs;
      inputs = withRemedy(urn, before, properties);
      const { redactor } = this.#context.reporter;
      redactor.addSecretsIn(inputs, urn);
      if (isDeepStrictEqual(before, inputs) || !this.#isNews(["remediation", pack.name, policyName, urn])) continue;
      const masked = {
        before: redactor.redactProperties(carrySecrets(before, inputs)),
        after: redactor.redactProperties(inputs),
      };
      this.#context.reporter.emit({
        policyRemediationEvent: { ...about(pack, policyName, urn), ...masked },
      });
    }
    return inputs;
  }

  /** Not even `--continue-on-error` goes on without a pack. */
  async #call<T>(
    pack: Pack,
    send: (client: Parameters<Parameters<Pack["call"]>[0]>[0], options: { signal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    const { control } = this.#context;
    try {
      return await pack.call((client) => send(client, { signal: control.signal }));
    } catch (error) {
      control.assertRunning();
      control.abort(error);
      throw error;
    }
  }

  /** Gives whether the violation is mandatory, and not exempted. */
  #report(
    pack: Pack,
    diagnostic: Pick<AnalyzeDiagnostic, "policyName" | "message" | "enforcementLevel"> & Partial<AnalyzeDiagnostic>,
    urn: Urn | undefined,
  ): boolean {
    const { policyName, enforcementLevel: level } = diagnostic;
    if (level === EnforcementLevel.DISABLED) return false;
    const isMandatory = level !== EnforcementLevel.ADVISORY;
    const { reporter, settings } = this.#context;
    const exceptions = pack
      .exceptionsFor(policyName, urn ?? stackUrn(settings.stack.project, settings.stack.stack))
      .map(({ id, reason }) => ({ id, reason }));
    const blocks = isMandatory && exceptions.length === 0;
    const message = `${reporter.redact(diagnostic.message.trimEnd(), urn ?? ANY_SUBJECT)}\n`;
    if (!this.#isNews([pack.name, policyName, urn, message])) return blocks;
    if (blocks) this.#mandatory++;
    const severity = SEVERITIES[diagnostic.severity || (pack.severities.get(policyName) ?? 0)];
    reporter.emit({
      policyEvent: {
        ...about(pack, policyName, urn),
        message,
        enforcementLevel: isMandatory ? "mandatory" : "advisory",
        ...present({ severity, exceptions }),
      },
    });
    return blocks;
  }

  #isNews(identity: readonly unknown[]): boolean {
    const key = JSON.stringify(identity);
    return !this.#reported.has(key) && Boolean(this.#reported.add(key));
  }
}

function about(
  { name, version }: Pack,
  policyName: string,
  resourceUrn: Urn | undefined,
): Omit<PolicyEvent, "message" | "enforcementLevel"> {
  return {
    ...present({ resourceUrn }),
    color: "never",
    policyName,
    policyPackName: name,
    policyPackVersion: version,
    policyPackVersionTag: version,
  };
}

/** A pack sees values in a simpler form. What it has left alone stays as it was, and a secret stays one. */
function withRemedy(urn: Urn, before: PropertyMap, remedy: Record<string, unknown>): PropertyMap {
  const sent = wireForm(before);
  const changed = fromWireProperties(remedy as Parameters<typeof fromWireProperties>[0]);
  const merged = mapValues(changed, (value, key) =>
    isDeepStrictEqual(getOwn(sent, key), getOwn(remedy, key)) ? getOwn(before, key) : value,
  );
  return { ...withSecretsFrom({ urn, inputs: before }, merged), ...present({ [INTERNAL_KEY]: before[INTERNAL_KEY] }) };
}
