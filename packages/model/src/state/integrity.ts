import { PurlinError } from "../error.js";
import { formatProviderReference, isProviderType, tryParseProviderReference } from "../provider-reference.js";
import { isUrn } from "../urn.js";
import { type Deployment, manifestMagic } from "./deployment.js";
import { edgesOf, type Resource } from "./resource.js";

const PROBLEMS_SHOWN = 5;

/** What is wrong with a deployment, by the rules that Pulumi applies too. Empty when it is valid. */
export function integrityProblems(deployment: Deployment<unknown>): string[] {
  const { manifest, resources = [], snippets = [] } = deployment;
  const problems = resourceProblems(resources);
  if (manifest && (manifest.magic || "") !== manifestMagic(manifest.version || "")) {
    problems.unshift("the manifest's magic does not match its version");
  }
  const uuids = new Set(snippets.map((snippet) => snippet.uuid).filter(Boolean));
  if (uuids.size !== snippets.length) problems.push("a snippet's UUID is missing or repeated");
  return problems;
}

export function verifyIntegrity(deployment: Deployment<unknown>): void {
  const problems = integrityProblems(deployment);
  if (problems.length === 0) return;
  const more = problems.length > PROBLEMS_SHOWN ? [`and ${problems.length - PROBLEMS_SHOWN} more`] : [];
  const list = [...problems.slice(0, PROBLEMS_SHOWN), ...more].map((problem) => `\n  - ${problem}`).join("");
  throw new PurlinError("SNAPSHOT_INTEGRITY", `the state fails its integrity check:${list}`, {
    hint: "Run `purlin state repair`, or correct the output of `purlin stack export` and import it again.",
  });
}

function resourceProblems(resources: readonly Resource<unknown>[]): string[] {
  const problems: string[] = [];
  const all = new Set(resources.map((resource) => resource.urn));
  const earlier = new Set<string>();
  const live = new Set<string>();
  const providers = new Set<string>();

  for (const [index, resource] of resources.entries()) {
    const { urn, type, id, provider } = resource;
    if (typeof urn !== "string" || !isUrn(urn) || typeof type !== "string" || type === "") {
      problems.push(`resource ${index + 1} has no valid URN or no type`);
      continue;
    }
    if (id && !resource.custom) problems.push(`${urn} has an ID but is not a custom resource`);
    if (provider && !tryParseProviderReference(provider)) {
      problems.push(`${urn} has the malformed provider reference ${provider}`);
    } else if (provider && !providers.has(provider) && !resource.pendingReplacement) {
      problems.push(`${urn} refers to the provider ${provider}, which does not come before it`);
    }
    for (const edge of edgesOf(resource)) {
      if (earlier.has(edge.urn)) continue;
      problems.push(`the ${edge.kind} ${edge.urn} of ${urn} ${all.has(edge.urn) ? "comes after it" : "is missing"}`);
    }
    if (isProviderType(type)) providers.add(formatProviderReference({ urn, id: id ?? "" }));
    if (!resource.delete) {
      if (live.has(urn)) problems.push(`${urn} appears twice without being marked for deletion`);
      live.add(urn);
    }
    earlier.add(urn);
  }
  return problems;
}
