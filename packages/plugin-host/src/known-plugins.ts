// Published plugins whose version or source is known without asking.
import type { PluginRequest } from "./request.js";

/** The releases that Pulumi 3.260 comes with, or fetches. */
const LANGUAGE_HOSTS: ReadonlyMap<string, string> = new Map([
  ["dotnet", "3.112.1"],
  ["hcl", "0.16.0"],
  ["java", "1.36.1"],
  ["yaml", "1.38.3"],
]);

/** Old SDKs of these providers, and programs in YAML, do not say that the organization pulumiverse publishes them. */
const PULUMIVERSE =
  `acme aquasec astra aws-eksa buildkite clickhouse cockroach concourse configcat cpln doppler dynatrace
  esxi-native exoscale fortios gandi github-credentials googleworkspace grafana harbor hcp heroku ibm matchbox mssql
  ngrok purrl redpanda scaleway sentry statuscake talos time unifi vercel vra zitadel`.split(/\s+/);

/** Returns the version to fetch of a language host for which none is named. */
export function knownVersion({ kind, name, server }: PluginRequest): string | undefined {
  return kind === "language" && !server ? LANGUAGE_HOSTS.get(name) : undefined;
}

export function knownServer({ kind, name }: PluginRequest): string | undefined {
  return kind === "resource" && PULUMIVERSE.includes(name) ? "github://api.github.com/pulumiverse" : undefined;
}
