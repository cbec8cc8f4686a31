import { availableParallelism } from "node:os";
import {
  getAtPath,
  getOwn,
  type Json,
  mapBigInts,
  parseExactJson,
  PurlinError,
  tryParsePropertyPath,
} from "@purlin/model";
import { isEnabled } from "@purlin/plugin-kit";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { DeployOptions, type DeployRequest, Operation, Project } from "@purlin/protocol/purlin/v1/deployment";
import { type Autonamer, createAutonamer } from "../decide/autonaming.js";

/** A request, checked and with its defaults filled in. */
export interface Settings extends DeployRequest {
  readonly stack: StackName;
  readonly project: Project;
  readonly options: DeployOptions;
  readonly autonamer: Autonamer;
  /** Package names, or `*`. */
  readonly withoutDefaultProvider: readonly string[];
}

/** Tags and the template's name are for the backend and for people. */
const KNOWN_KEYS = ["pulumi:disable-default-providers", "pulumi:autonaming", "pulumi:tags", "pulumi:template"];
/** Each would change what is deployed, so it cannot be ignored. */
const LEGACY_SWITCHES = [
  "PULUMI_ENABLE_LEGACY_DIFF",
  "PULUMI_ENABLE_LEGACY_REFRESH_DIFF",
  "PULUMI_ENABLE_LEGACY_PLUGIN_SEARCH",
  "PULUMI_LEGACY_PROVIDER_PREVIEW",
];
const OPERATIONS_PER_PROCESSOR = 4;
/** Operations mostly wait for a remote service, so even a small machine can run this many. */
const MIN_DEFAULT_PARALLEL = 16;
/** A refresh only reads, so a crash leaves nothing in doubt. */
const MIN_DEFAULT_PARALLEL_READS = 32;
const MAX_PARALLEL = 2 ** 31 - 1;

export function readOptions(request: DeployRequest): DeployOptions {
  const options = request.options ?? DeployOptions.create();
  const least = request.operation === Operation.OPERATION_REFRESH ? MIN_DEFAULT_PARALLEL_READS : MIN_DEFAULT_PARALLEL;
  const fallback = Math.max(availableParallelism() * OPERATIONS_PER_PROCESSOR, least);
  return { ...options, parallel: Math.min(options.parallel || fallback, MAX_PARALLEL) };
}

export function readSettings(request: DeployRequest): Settings {
  const { stack, config } = request;
  if (!stack) throw new PurlinError("INVALID_REQUEST", "the request names no stack");
  const unknownKey = Object.keys(config).find((key) => key.startsWith("pulumi:") && !KNOWN_KEYS.includes(key));
  // In a project of that name, the other keys are the program's.
  if (unknownKey && stack.project !== "pulumi") {
    throw new PurlinError("CONFIG_UNSUPPORTED", `the config key ${unknownKey} is not one that Purlin knows`, {
      hint: `Remove it. The pulumi: namespace has ${KNOWN_KEYS.join(", ")}.`,
    });
  }
  const legacy = LEGACY_SWITCHES.find((name) => isEnabled(request.environment, name));
  if (legacy) {
    throw new PurlinError(
      "CONFIG_UNSUPPORTED",
      `${legacy} asks for a behaviour of older Pulumis that Purlin does not have`,
      {
        hint: "Unset it, and read the next preview with care.",
      },
    );
  }
  const disabled = parseSetting(config, "pulumi:disable-default-providers") ?? [];
  if (!Array.isArray(disabled) || !disabled.every((name) => typeof name === "string")) {
    throw new PurlinError("CONFIG_INVALID", "pulumi:disable-default-providers is not a list of package names", {
      hint: "Set it with `purlin config set --path 'pulumi:disable-default-providers[0]' aws`.",
    });
  }
  return {
    ...request,
    stack,
    project: request.project ?? Project.create(),
    options: readOptions(request),
    autonamer: createAutonamer(parseSetting(config, "pulumi:autonaming") ?? {}, (name) =>
      variable(request, stack, name),
    ),
    withoutDefaultProvider: disabled.map((name: string) => name.trim()),
  };
}

function parseSetting(config: Readonly<Record<string, string>>, key: string): Json | undefined {
  const text = config[key];
  try {
    // A large integer may become part of a name, so it keeps its digits as text.
    return text ? (mapBigInts(parseExactJson(text), String) as Json) : undefined;
  } catch {
    return text;
  }
}

/** A secret never becomes part of a name. */
function variable({ config, secretConfigKeys }: DeployRequest, stack: StackName, name: string): string | undefined {
  if (!name.startsWith("config.")) return getOwn({ ...stack }, name);
  const [first, ...rest] = tryParsePropertyPath(name.slice("config.".length)) ?? [];
  const key = String(first).includes(":") ? String(first) : `${stack.project}:${first}`;
  if (secretConfigKeys.includes(key)) return undefined;
  if (rest.length === 0) return config[key];
  const value = getAtPath(parseSetting(config, key) ?? null, rest);
  return value === undefined || typeof value === "object" ? undefined : String(value);
}
