import { posix } from "node:path";
import {
  asUrn,
  createUrn,
  getOwn,
  messageOf,
  packageOf,
  PurlinError,
  tryParseProviderReference,
  type Urn,
} from "@purlin/model";
import { ALL_WIRE_FEATURES, RpcError, StatusCode, type WireFeatures } from "@purlin/protocol";
import type { CallRequest } from "@purlin/protocol/pulumi/provider";
import type { SourcePosition, StackTrace } from "@purlin/protocol/pulumi/source";
import { packageName } from "../providers/package-spec.js";
import type { Provider } from "../providers/provider.js";
import { referenceTo } from "../providers/registry.js";
import { Halted } from "../context/control.js";
import type { PackageFields } from "./packages.js";
import type { Session } from "./session.js";

export function urnFor({ run }: Session, { type, name, parent }: { type: string; name: string; parent: string }): Urn {
  if (name === "" || type === "" || type.includes("::")) {
    throw new PurlinError("INVALID_RESOURCE", `a resource has the type "${type}" and the name "${name}"`, {
      hint: "Both are required, and a type looks like package:module:Name.",
    });
  }
  return createUrn({ ...run.settings.stack, type, name, parent: optionalUrn(parent) });
}

export function optionalUrn(text: string | undefined): Urn | undefined {
  return text ? asUrn(text) : undefined;
}

export type ProviderFields = PackageFields & { readonly provider: string; readonly parent?: string };

/** The provider that a request's parent hands down, or an empty text. */
export function inheritedProvider(
  { packages, inherited }: Pick<Session, "packages" | "inherited">,
  token: string,
  request: ProviderFields,
): string {
  const providers = inherited.get(request.parent as Urn)?.providers;
  if (!providers || Object.keys(providers).length === 0) return "";
  return getOwn(providers, packageOf(token)) ?? getOwn(providers, packageName(packages.specFor(token, request))) ?? "";
}

/** The provider that a request names, else the one that its parent hands down, else the default one. */
export function providerReferenceFor(session: Session, token: string, request: ProviderFields): Promise<string> {
  const named = request.provider || inheritedProvider(session, token, request);
  return resolveProvider(session, token, request, named);
}

/** The reference of the provider `named`, or with an empty name of the default one. */
export async function resolveProvider(
  session: Session,
  token: string,
  request: PackageFields,
  named: string,
): Promise<string> {
  const spec = session.packages.specFor(token, request);
  if (!named) return session.defaults.referenceFor(spec);
  // An SDK has no ID for a provider that failed or was left out, so the URN decides.
  const urn = tryParseProviderReference(named)?.urn;
  const outcome = await (urn && session.run.declarations.find(urn)?.settled);
  if (outcome) return referenceTo(outcome.state);
  throw new PurlinError("PROVIDER_UNKNOWN", `the provider ${named} is not declared by this program`, {
    hint: "A provider has to be a resource of the same stack.",
  });
}

/** Undefined for a provider that has failed, or that this operation leaves out. */
export async function providerFor(
  session: Session,
  token: string,
  request: ProviderFields,
): Promise<Provider | undefined> {
  const { providers, control } = session.run;
  const reference = await providerReferenceFor(session, token, request);
  if (control.halted) throw new Halted();
  return providers.has(reference) ? providers.get(reference, session.packages.extensionOf(request)) : undefined;
}

/** A program may catch the failure of a question, so it does not fail the deployment. `token` says whose secrets to mask. */
export async function asProgramError<T>(
  { run }: Session,
  token: string,
  summary: string,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Halted) throw error;
    throw new RpcError(StatusCode.unknown, run.reporter.redact(`${summary}: ${messageOf(error)}`, token));
  }
}

export function featuresOfProgram(request: {
  acceptSecrets?: boolean;
  acceptResources?: boolean;
  acceptsByteString: boolean;
}): WireFeatures {
  const { acceptSecrets = true, acceptResources = true, acceptsByteString } = request;
  return {
    ...ALL_WIRE_FEATURES,
    secrets: acceptSecrets,
    references: acceptResources,
    byteStrings: acceptsByteString,
    outputs: false,
  };
}

/** What a provider needs to act as a part of the program. */
export function programContext({ run: { settings }, address }: Session): Partial<Omit<CallRequest, "args">> {
  const { stack, config, secretConfigKeys, dryRun, options } = settings;
  return {
    ...stack,
    config,
    configSecretKeys: secretConfigKeys,
    dryRun,
    parallel: options.parallel,
    monitorEndpoint: address,
  };
}

/** The outermost remote component that a resource is, or is in, and that its provider is still building. */
export function builderOf({ inherited, remotePositions }: Session, urn: Urn, parent: string): Urn | undefined {
  return [inherited.get(parent as Urn)?.builtBy, urn].find((remote) => remote && remotePositions.has(remote));
}

/**
 * Where the program declares a resource. For one that a provider declares, that is the line of its component. It is
 * relative to the project, so that state reads the same on every machine.
 */
export function sourcePositionOf(
  session: Session,
  request: { parent: string; sourcePosition: SourcePosition | undefined; stackTrace: StackTrace | undefined },
  urn: Urn,
): string | undefined {
  const builder = builderOf(session, urn, request.parent);
  if (builder) return session.remotePositions.get(builder);
  const { project } = session.run.settings;
  const position = request.sourcePosition ?? request.stackTrace?.frames[0]?.pc;
  if (!position?.uri.startsWith("file:///") || position.line <= 0) return undefined;
  const path = posix.relative(project.rootDirectory, position.uri.slice("file://".length));
  return `project:///${path}#${position.line}${position.column > 0 ? `,${position.column}` : ""}`;
}
