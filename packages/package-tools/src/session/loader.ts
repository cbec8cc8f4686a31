// Answers the `Loader` service's requests for schemas, outside a deployment.
import { PurlinError } from "@purlin/model";
import { providerRequest } from "@purlin/plugin-host";
import type { GetSchemaRequest } from "@purlin/protocol/pulumi/codegen/loader";
import { declaredPackages } from "./declared.js";
import type { Plugins } from "./host.js";
import { schemaOf } from "./provider.js";
import { resolvePackage } from "./source.js";

const answers = new WeakMap<Plugins["schemas"], Map<string, Promise<string>>>();

export function loadSchema(plugins: Plugins, request: Partial<GetSchemaRequest>): Promise<string> {
  const known = plugins.schemas.get(request.parameterization?.name ?? request.package ?? "");
  if (known !== undefined) return Promise.resolve(known);
  const given = answers.get(plugins.schemas) ?? new Map<string, Promise<string>>();
  answers.set(plugins.schemas, given);
  const { package: name, version, downloadUrl, parameterization } = request;
  const key = JSON.stringify([name, version?.replace(/^v/, "") ?? "", downloadUrl ?? "", parameterization]);
  const answer = given.get(key) ?? readSchema(plugins, request);
  given.set(key, answer);
  return answer;
}

async function readSchema(
  plugins: Plugins,
  { package: name = "", version, downloadUrl, parameterization }: Partial<GetSchemaRequest>,
): Promise<string> {
  const declared = parameterization ? undefined : (await declaredPackages(plugins.workspace.project)).get(name);
  if (declared) return JSON.stringify((await resolvePackage(plugins, declared)).spec);
  if (name === "pulumi")
    throw new PurlinError("PACKAGE_UNKNOWN", 'the package "pulumi" is built in, and has no plugin');
  const request = providerRequest({ name, version, server: downloadUrl });
  const found = await plugins.host.acquire(request, plugins.call);
  return schemaOf(plugins, {
    request,
    found,
    parameters: parameterization && { $case: "value", value: parameterization },
  });
}
