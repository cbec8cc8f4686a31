// `terraform_data`, which lives only in state.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  containsUnknowns,
  getOwn,
  isList,
  isPropertyMap,
  type JsonObject,
  present,
  type PropertyValue,
  revealSecrets,
} from "@purlin/model";
import { fromWireProperties, type Handlers } from "@purlin/protocol";
import { DiffResponse_DiffChanges, type ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { TAINTED_KEY } from "@purlin/terraform-functions";

function stateOf(inputs: JsonObject = {}): JsonObject {
  return inputs.input === undefined ? inputs : { ...inputs, output: inputs.input };
}

/** The SDKs drop null entries from maps, so a missing entry that was null is no change. */
function isSame(old: PropertyValue, now: PropertyValue): boolean {
  if (isList(old) && isList(now))
    return old.length === now.length && old.every((it, at) => isSame(it, now[at] ?? null));
  if (!isPropertyMap(old) || !isPropertyMap(now)) return isDeepStrictEqual(old, now);
  return (
    Object.keys(now).every((key) => Object.hasOwn(old, key)) &&
    Object.entries(old).every(([key, it]) => isSame(it, getOwn(now, key) ?? null))
  );
}

export const DATA_HANDLERS: Handlers<typeof ResourceProviderDefinition> = {
  check: ({ news }) => ({ inputs: news }),
  diff(request) {
    const olds = fromWireProperties(request.olds);
    const news = fromWireProperties(request.news);
    const diffs = ["input", "triggersReplace"].filter((name) => {
      const value = news[name] ?? null;
      return containsUnknowns(value) || !isSame(revealSecrets(olds[name] ?? null), revealSecrets(value));
    });
    const { DIFF_SOME, DIFF_NONE } = DiffResponse_DiffChanges;
    if (olds[TAINTED_KEY]) diffs.push("id");
    const replaces = diffs.filter((name) => name !== "input");
    return { changes: diffs.length > 0 ? DIFF_SOME : DIFF_NONE, diffs, replaces, deleteBeforeReplace: true };
  },
  create: ({ properties, preview }) => ({ id: preview ? "" : randomUUID(), properties: stateOf(properties) }),
  update: ({ news }) => ({ properties: stateOf(news) }),
  read: ({ id, inputs = {}, properties }) => ({
    id,
    inputs,
    properties: { ...stateOf(inputs), ...present({ [TAINTED_KEY]: properties?.[TAINTED_KEY] === true }) },
  }),
  delete: () => ({}),
};
