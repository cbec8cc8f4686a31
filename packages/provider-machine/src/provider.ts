import { randomUUID } from "node:crypto";
import {
  asSecret,
  containsSecrets,
  getOwn,
  type JsonObject,
  mapValues,
  parseUrn,
  type PropertyMap,
  revealSecrets,
  Unknown,
} from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";
import { fromWireProperties, type Handlers, toWireProperties } from "@purlin/protocol";
import type { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { checkInputs, diffInputs } from "./inputs.js";
import type { ResourceType } from "./resource-type.js";
import { packageSchema, TYPES, VERSION } from "./schema.js";

export function createHandlers({ cwd, env }: ComponentContext): Handlers<typeof ResourceProviderDefinition> {
  const cancellation = new AbortController();
  const machine = { cwd, env, signal: cancellation.signal };
  return {
    getPluginInfo: () => ({ version: VERSION }),
    getSchema: () => ({ schema: JSON.stringify(packageSchema()) }),
    configure: () => ({ acceptSecrets: true, supportsPreview: true }),
    cancel: () => (cancellation.abort(), {}),
    check({ urn, news }) {
      const { inputs, failures } = checkInputs(typeOf(urn), fromWireProperties(news));
      return { inputs: toWireProperties(inputs), failures };
    },
    diff: ({ urn, olds, news }) => diffInputs(typeOf(urn), fromWireProperties(olds), fromWireProperties(news)),
    async create({ urn, properties, preview }) {
      const type = typeOf(urn);
      if (preview) return { properties: previewState(type, properties) };
      const { id, state } = await type.create(plain(properties), machine);
      return { id, properties: withSecretMarks(type, state, properties) };
    },
    async update({ urn, id, olds, news, preview }) {
      const type = typeOf(urn);
      if (preview) return { properties: previewState(type, news) };
      return {
        properties: withSecretMarks(
          type,
          (await type.update?.(id, plain(olds), plain(news), machine)) ?? plain(olds),
          news,
        ),
      };
    },
    async read({ urn, id, properties }) {
      const type = typeOf(urn);
      const isImport = Object.keys(properties ?? {}).length === 0;
      const state = await type.read(id, isImport ? undefined : plain(properties), machine);
      if (!state) return {};
      const outputs = withSecretMarks(type, state, properties);
      // IDs are stored in plain. When the imported ID is the secret itself, the resource gets a random ID instead.
      const isSecretId = Object.entries(type.outputs).some(([name, { secret }]) => secret && state[name] === id);
      return {
        id: isSecretId ? randomUUID() : id,
        properties: outputs,
        inputs: mapValues(type.inputs, (_, name) => outputs[name]),
      };
    },
    delete: async ({ urn, id, properties }) => (await typeOf(urn).delete(id, plain(properties), machine), {}),
  };
}

function typeOf(urn: string): ResourceType {
  const { type } = parseUrn(urn);
  const found = getOwn(TYPES, type);
  if (found) return found;
  throw new Error(`there is no type ${type} (there are ${Object.keys(TYPES).join(", ")})`);
}

function plain(wire: JsonObject | undefined): JsonObject {
  return revealSecrets(fromWireProperties(wire)) as JsonObject;
}

function previewState({ outputs }: ResourceType, inputs: JsonObject | undefined): JsonObject {
  return { ...inputs, ...toWireProperties(mapValues(outputs, () => new Unknown())) };
}

/** Marks secret inputs again, and every output if any input is secret: even a digest reveals a short secret. */
function withSecretMarks(type: ResourceType, state: JsonObject, wireSource: JsonObject | undefined): JsonObject {
  const source: PropertyMap = fromWireProperties(wireSource);
  const isSecret = (name: string): boolean => {
    const output = type.outputs[name];
    return output ? output.secret === true || containsSecrets(source) : containsSecrets(source[name] ?? null);
  };
  return toWireProperties(mapValues(state, (value, name) => (isSecret(name) ? asSecret(value) : value)));
}
