// The parameters that turn this plugin into one package: the arguments of `package add`, or the value in SDKs and
// state.
import { isJsonObject, type Json, type JsonObject, mapValues, present, PurlinError } from "@purlin/model";
import type { ParameterizeRequest } from "@purlin/protocol/pulumi/provider";

export const USAGE =
  "Write `terraform-provider NAME [VERSION]`, with a name such as hashicorp/random or ./path/to/binary.";
const FORMAT_VERSION = 1;

/** Hex SHA-256. The key `linux-amd64` is for that platform's executable, and `linux-amd64.zip` for its archive. */
export type Checksums = Readonly<Record<string, string>>;

export interface ProviderRequest {
  /** An address, or a path from the project's folder. */
  readonly source: string;
  /** A version or a constraint. Empty for the newest. */
  readonly version: string;
  readonly checksums: Checksums;
  /** The user named it on the command line, so it is downloaded even if automatic downloads are off. */
  readonly isExplicit: boolean;
}

export interface FoundProvider {
  readonly name: string;
  readonly source: string;
  readonly version: string;
  readonly checksums: Checksums;
  readonly command: string;
  /** The command is the user's own build, and the checksums are those of the release. */
  readonly isDevelopmentBuild?: boolean;
}

export interface PackageIdentity {
  readonly name: string;
  readonly version: string;
  /** The parameter value, in base64. */
  readonly parameter: string;
  /** The arguments for `package add` that give the same package again. */
  readonly parameters: readonly string[];
}

export function readParameters({ parameters }: ParameterizeRequest): ProviderRequest {
  if (parameters?.$case === "value") return readValue(Buffer.from(parameters.value.value).toString());
  const [source, version = "", ...rest] = parameters?.value.args ?? [];
  if (source && rest.length === 0) return { source, version, checksums: {}, isExplicit: true };
  throw new PurlinError("USAGE", "terraform-provider takes a name and at most a version", { hint: USAGE });
}

export function identityOf({ name, source, version, checksums }: FoundProvider): PackageIdentity {
  const sorted = Object.fromEntries(Object.entries(checksums).sort());
  const value = JSON.stringify({ format: FORMAT_VERSION, source, version, ...present({ checksums: sorted }) });
  return { name, version, parameter: Buffer.from(value).toString("base64"), parameters: [source, version] };
}

function readValue(text: string): ProviderRequest {
  const value = parseObject(text);
  if (typeof value.format === "number" && value.format > FORMAT_VERSION)
    throw new PurlinError("STATE_TOO_NEW", "a newer @purlin/provider-terraform has made this package", {
      hint: "Upgrade it.",
    });
  // Converters that were written for Pulumi's plugin use its format, with `remote`.
  const remote = isJsonObject(value.remote) ? { source: value.remote.url, version: value.remote.version } : undefined;
  const { source, version } = remote ?? value;
  if (typeof source !== "string" || source === "")
    throw new PurlinError("PACKAGE_UNKNOWN", "the parameter of terraform-provider names no provider");
  const given = isJsonObject(value.checksums) ? value.checksums : {};
  const checksums = mapValues(given, (digest) => (typeof digest === "string" ? digest : undefined));
  return { source, version: typeof version === "string" ? version : "", checksums, isExplicit: false };
}

function parseObject(text: string): JsonObject {
  try {
    const value = JSON.parse(text) as Json;
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}
