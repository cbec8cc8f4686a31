// The configuration of the provider itself.
import {
  asSecret,
  containsSecrets,
  type Json,
  type JsonObject,
  mapValues,
  type PropertyMap,
  unwrapSecret,
} from "@purlin/model";
import { fromWireProperties, fromWireValue, toWireProperties } from "@purlin/protocol";
import type { CheckRequest, CheckResponse, ConfigureRequest } from "@purlin/protocol/pulumi/provider";
import type { Session } from "./plugin/session.js";
import type { ObjectType } from "./schema/types.js";
import { requireConfiguration, toConfiguration } from "./values/configuration.js";
import { markSensitive } from "./values/properties.js";
import { encodeValue } from "./values/wire.js";

/** Providers use this to choose features and in their user agent. Terraform 1.12 added resource identity. */
const TERRAFORM_VERSION = "1.12.0";

export async function checkSettings(session: Session, { urn, news }: CheckRequest): Promise<CheckResponse> {
  const type = session.catalog.config;
  const settings = readSettings(type, news);
  const { config, failures } = toConfiguration(type, settings);
  if (failures.length > 0) return { inputs: news, failures };
  const response = await session.client.query((calls) =>
    calls.validateProviderConfig({ config: encodeValue(type, config) }),
  );
  const marked = markSensitive(type, settings) as PropertyMap;
  // The inputs keep their form, so a structure that came as JSON text is marked secret as a whole.
  const inputs = mapValues(fromWireProperties(news), (value, key) =>
    containsSecrets(marked[key] ?? null) ? asSecret(value) : value,
  );
  return { inputs: toWireProperties(inputs), failures: await session.diagnostics(type, urn).errorsIn(response) };
}

export async function configure(session: Session, { urn, args }: ConfigureRequest): Promise<void> {
  const type = session.catalog.config;
  const config = encodeValue(type, requireConfiguration(type, readSettings(type, args)));
  const response = await session.client.query((calls) =>
    calls.configureProvider({ config, terraformVersion: TERRAFORM_VERSION }),
  );
  await session.diagnostics(type, urn).accept(response);
}

/** Decodes the settings. SDKs and stack files send every value that is not a string as JSON text. */
function readSettings({ fields }: ObjectType, wire: JsonObject | undefined): PropertyMap {
  const { version, pluginDownloadURL, ...settings } = fromWireProperties(wire);
  return mapValues(settings, (marked, key) => {
    const value = unwrapSecret(marked);
    const kind = fields.find(({ property }) => property === key)?.type.kind ?? "string";
    if (typeof value !== "string" || kind === "string" || kind === "number") return value;
    try {
      return fromWireValue(JSON.parse(value) as Json);
    } catch {
      return value;
    }
  });
}
