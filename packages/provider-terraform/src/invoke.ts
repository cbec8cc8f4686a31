// Data sources, and the functions that a provider defines.
import {
  asSecret,
  containsSecrets,
  containsUnknowns,
  isList,
  mapValues,
  type PropertyMap,
  PurlinError,
} from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { InvokeRequest, InvokeResponse } from "@purlin/protocol/pulumi/provider";
import type { Session } from "./plugin/session.js";
import { argumentsOf, type Member, type ProviderFunction, resultOf } from "./schema/catalog.js";
import { toConfiguration } from "./values/configuration.js";
import { toProperties } from "./values/properties.js";
import { keepSecrets } from "./values/secrets.js";
import { childOf, typeAt } from "./values/value.js";
import { decodeValue, encodeValue } from "./values/wire.js";

export function invoke(session: Session, request: InvokeRequest): Promise<Partial<InvokeResponse>> {
  const { dataSources, functions, packageName } = session.catalog;
  const args = fromWireProperties(request.args);
  const dataSource = dataSources.get(request.tok);
  if (dataSource) return readDataSource(session, dataSource, args);
  const found = functions.get(request.tok);
  if (found) return callFunction(session, found, args);
  throw new PurlinError("UNKNOWN_TYPE", `the Terraform provider "${packageName}" has no function ${request.tok}`);
}

async function readDataSource(
  session: Session,
  { name: typeName, type }: Member,
  args: PropertyMap,
): Promise<Partial<InvokeResponse>> {
  const { config, failures } = toConfiguration(type, args);
  if (failures.length > 0) return { failures };
  const request = { typeName, config: encodeValue(type, config) };
  const diagnostics = session.diagnostics(type);
  const refused = await diagnostics.errorsIn(
    await session.client.query((calls) => calls.validateDataResourceConfig(request)),
  );
  if (refused.length > 0) return { failures: refused };
  if (containsUnknowns(args)) return {};
  const { state } = await diagnostics.accept(await session.client.query((calls) => calls.readDataSource(request)));
  return { return: toWireProperties(keepSecrets(toProperties(type, decodeValue(type, state)), args)) };
}

async function callFunction(
  session: Session,
  called: ProviderFunction,
  args: PropertyMap,
): Promise<Partial<InvokeResponse>> {
  const { config, failures } = toConfiguration(argumentsOf(called), args);
  if (failures.length > 0) return { failures };
  if (containsUnknowns(args)) return {};
  const encoded = called.parameters.map(({ name, type }) => encodeValue(type, childOf(config, name)));
  const { variadic } = called;
  const rest = variadic && childOf(config, variadic.name);
  if (variadic && isList(rest))
    encoded.push(...rest.map((item) => encodeValue(typeAt(variadic.type, 0) ?? variadic.type, item)));
  const { result, error } = await session.client.query((calls) =>
    calls.callFunction({ name: called.name, arguments: encoded }),
  );
  if (error) throw new PurlinError("PROVIDER_ERROR", error.text);
  const outputs = toProperties(resultOf(called), { result: decodeValue(called.result, result) });
  return { return: toWireProperties(containsSecrets(args) ? mapValues(outputs, asSecret) : outputs) };
}
