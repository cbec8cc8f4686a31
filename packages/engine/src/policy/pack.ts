import { setTimeout as sleep } from "node:timers/promises";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { RunningPlugin } from "@purlin/plugin-host";
import { describeExit, type Environment, fitsInEnvironment } from "@purlin/plugin-kit";
import { type Channel, type Client, createClient, ignoreUnimplemented } from "@purlin/protocol";
import { AnalyzerDefinition } from "@purlin/protocol/pulumi/analyzer";
import type { PolicyException, PolicyPack } from "@purlin/protocol/purlin/v1/deployment";
import { type LaunchContext, launchOf } from "../providers/launch.js";
import type { Settings } from "../context/settings.js";
import { assertValidPolicyConfig, settlePolicyConfig, unknownPoliciesIn } from "./config.js";

const EXIT_NOTICE_MS = 200;

/** One running policy pack. */
export class Pack {
  name: string;
  version = "";
  severities: ReadonlyMap<string, number> = new Map();
  readonly #exceptions: readonly PolicyException[];
  readonly #process: RunningPlugin;
  readonly #channel: Channel;
  readonly #client: Client<typeof AnalyzerDefinition>;

  private constructor({ path, exceptions }: PolicyPack, process: RunningPlugin, { ports }: LaunchContext) {
    this.name = path;
    this.#exceptions = exceptions;
    this.#process = process;
    this.#channel = ports.network.connect(process.address);
    this.#client = createClient(AnalyzerDefinition, this.#channel);
  }

  static async start(spec: PolicyPack, context: LaunchContext): Promise<Pack> {
    const launch = { ...launchOf(context), path: spec.path, env: environmentOf(context.settings) };
    const pack = new Pack(spec, await context.ports.launchPolicyPack(launch), context);
    try {
      await pack.#configure(spec, context);
      return pack;
    } catch (error) {
      await pack.stop();
      throw error;
    }
  }

  /** A pack that gives no answer has approved nothing. */
  async call<T>(send: (client: Client<typeof AnalyzerDefinition>) => Promise<T>): Promise<T> {
    try {
      return await send(this.#client);
    } catch (error) {
      if (isPurlinError(error)) throw error;
      const exit = await Promise.race([this.#process.exited, sleep(EXIT_NOTICE_MS)]);
      throw new PurlinError(
        "POLICY_PACK_FAILED",
        `the policy pack "${this.name}" ${exit ? describeExit(exit) : `failed: ${messageOf(error)}`}`,
        {
          hint: "Correct the pack. Nothing is deployed without its verdict.",
        },
      );
    }
  }

  /** The exceptions that exempt this resource from this policy. */
  exceptionsFor(policy: string, urn: string): PolicyException[] {
    return this.#exceptions.filter(({ matches }) =>
      matches.some(({ policies, targets }) => policies.includes(policy) && targets.includes(urn)),
    );
  }

  stop(): Promise<void> {
    this.#channel.close();
    return this.#process.stop();
  }

  async #configure(
    { path, config = {}, version }: PolicyPack,
    { settings, reporter, engineAddress, control }: LaunchContext,
  ): Promise<void> {
    const options = { signal: control.signal };
    const { stack, dryRun, tags, secretConfigKeys: configSecretKeys } = settings;
    const info = await this.call(async (client) => {
      await client
        .handshake({ engineAddress, rootDirectory: path, programDirectory: path }, options)
        .catch(ignoreUnimplemented);
      await client
        .configureStack({ ...stack, dryRun, tags, config: settings.config, configSecretKeys }, options)
        .catch(ignoreUnimplemented);
      return client.getAnalyzerInfo({}, options);
    });
    this.name = info.name;
    this.version = version || info.version;
    this.severities = new Map(info.policies.map(({ name, severity }) => [name, severity]));
    const named = this.#exceptions.flatMap(({ matches }) => matches.flatMap(({ policies }) => policies));
    for (const policy of new Set(named.filter((name) => !this.severities.has(name))))
      reporter.log("warning", `an exception names the policy "${policy}", which the pack "${info.name}" does not have`);
    if (!info.supportsConfig) {
      if (Object.keys(config).length === 0) return;
      throw new PurlinError("POLICY_CONFIG_INVALID", `the policy pack "${info.name}" takes no config`, {
        hint: "Upgrade its policy SDK, or leave out --policy-pack-config.",
      });
    }
    for (const policy of unknownPoliciesIn(config, info))
      reporter.log("warning", `the config names the policy "${policy}", which the pack "${info.name}" does not have`);
    const policyConfig = settlePolicyConfig(info, config);
    await assertValidPolicyConfig(info, policyConfig);
    await this.call((client) => client.configure({ policyConfig }, options));
  }
}

/** The policy SDKs read the stack from here as they load, before any call can reach them. */
function environmentOf({ environment, stack, dryRun, config, secretConfigKeys }: Settings): Environment {
  const values = {
    ORGANIZATION: stack.organization,
    PROJECT: stack.project,
    STACK: stack.stack,
    DRY_RUN: String(dryRun),
  };
  const named = ["PULUMI_", "PULUMI_NODEJS_"].flatMap((prefix) =>
    Object.entries(values).map(([name, value]) => [prefix + name, value] as const),
  );
  const text = JSON.stringify(config);
  if (!fitsInEnvironment("PULUMI_CONFIG", text)) {
    throw new PurlinError("CONFIG_TOO_LARGE", "the config is over the 128 KiB that a policy pack can be given", {
      hint: "Have the program read its largest values from files.",
    });
  }
  return {
    ...environment,
    ...Object.fromEntries(named),
    PULUMI_CONFIG: text,
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(secretConfigKeys),
  };
}
