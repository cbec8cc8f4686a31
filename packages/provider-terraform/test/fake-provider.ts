// A Terraform provider that is served in this process. Its executable is a script that only announces an address.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { decode, encode, ExtData } from "@msgpack/msgpack";
import type { JsonObject } from "@purlin/model";
import { implement } from "@purlin/protocol";
import { Diagnostic_Severity, Nesting } from "@purlin/protocol/terraform/messages";
import { GRPCControllerDefinition } from "@purlin/protocol/terraform/plugin";
import { ProviderDefinition as Protocol5 } from "@purlin/protocol/terraform/tfplugin5";
import { ProviderDefinition as Protocol6 } from "@purlin/protocol/terraform/tfplugin6";
import { contextIn, newFolder, start, TestResource } from "./harness.js";

export const UNKNOWN = new ExtData(0, Uint8Array.of(0));
export const pack = (value: unknown) => ({ msgpack: Buffer.from(encode(value)) });
export const unpack = ({ msgpack }) => decode(msgpack) as JsonObject;

export function diagnostic(severity: "ERROR" | "WARNING", summary: string, ...path: (string | number)[]) {
  return { severity: Diagnostic_Severity[severity], summary, attribute: pathOf(...path) };
}

function pathOf(...path: (string | number)[]) {
  const selectorOf = (step: string | number) =>
    typeof step === "string"
      ? { $case: "attributeName", value: step }
      : { $case: "elementKeyInt", value: BigInt(step) };
  return { steps: path.map((step) => ({ selector: selectorOf(step) })) };
}

const typed = (name: string, type: unknown) => ({ name, type: Buffer.from(JSON.stringify(type)) });
const optional = (name: string, type: unknown, rest = {}) => ({ ...typed(name, type), optional: true, ...rest });
const computed = (name: string, type: unknown) => ({ ...typed(name, type), computed: true });
const required = (name: string, type: unknown) => ({ ...typed(name, type), required: true });
const block = (typeName: string, nesting: Nesting, attributes: object[], maxItems = 0n) => ({
  typeName,
  nesting,
  maxItems,
  block: { attributes },
});

const SERVER = {
  attributes: [
    computed("id", "string"),
    computed("serial", "number"),
    computed("tags_all", ["map", "string"]),
    required("name", "string"),
    optional("name_prefix", "string", { computed: true }),
    optional("weight", "number"),
    optional("extra", "dynamic"),
    optional("password", "string", { sensitive: true }),
    optional("one_time", "string", { writeOnly: true }),
    optional("tags", ["map", "string"]),
    optional("zones", ["set", "string"]),
  ],
  blockTypes: [
    block("boot_disk", Nesting.LIST, [optional("disk_kind", "string"), optional("size_gb", "number")], 1n),
    block("open_port", Nesting.SET, [required("port_number", "number")], 2n),
    block("timeouts", Nesting.SINGLE, [optional("create", "string"), optional("delete", "string")]),
  ],
};
const IMAGE = { attributes: [required("os_name", "string"), computed("image_id", "string")] };
const SETTINGS = {
  attributes: [optional("token", "string", { sensitive: true }), optional("labels", ["map", "string"])],
};

function schemaOf(version: bigint) {
  const text = typed("", "string");
  return {
    provider: { block: SETTINGS },
    resourceSchemas: { cloud_server: { version, block: SERVER } },
    dataSourceSchemas: { cloud_image: { block: IMAGE } },
    functions: {
      join_words: {
        parameters: [typed("separator", "string")],
        variadicParameter: typed("words", "string"),
        return: text,
      },
    },
  };
}

/** A server's ID is its name. A new name or a new kind of disk replaces it. `objects` holds the servers that exist. */
function handlersOf(objects: Map<unknown, JsonObject>, schemaVersion: bigint, identityVersion: bigint | undefined) {
  const identity = { version: identityVersion, identityAttributes: [typed("number", "number")] };
  const identitySchemas = identityVersion === undefined ? {} : { cloud_server: identity };
  return {
    getProviderSchema: () => schemaOf(schemaVersion),
    getResourceIdentitySchemas: () => ({ identitySchemas }),
    upgradeResourceIdentity: () => ({ upgradedIdentity: { identityData: pack({ number: 2 }) } }),
    validateProviderConfig: () => ({}),
    configureProvider: () => ({}),
    validateDataResourceConfig: () => ({}),
    stopProvider: () => ({}),
    validateResourceConfig({ config }) {
      const { name, name_prefix: prefix, boot_disk: disks } = unpack(config);
      const atKind = ["boot_disk", 0, "disk_kind"];
      const diagnostics = [
        name && prefix && diagnostic("ERROR", "Conflicts with name", "name_prefix"),
        disks?.[0]?.disk_kind === "floppy" && diagnostic("ERROR", "Unknown kind of disk", ...atKind),
        disks?.[0]?.disk_kind === "tape" && diagnostic("WARNING", "Tapes are slow", ...atKind),
      ];
      return { diagnostics: diagnostics.filter(Boolean) };
    },
    upgradeResourceState: ({ rawState }) => ({ upgradedState: pack(parseKeepingDigits(rawState.json)) }),
    planResourceChange({ priorState, proposedNewState, priorPrivate }) {
      const [prior, proposed] = [priorState, proposedNewState].map(unpack);
      const recomputed = isDeepStrictEqual(prior?.tags, proposed.tags) ? {} : { tags_all: UNKNOWN };
      return {
        plannedState: pack({
          ...proposed,
          one_time: null,
          ...recomputed,
          ...(!prior && { id: UNKNOWN, serial: UNKNOWN }),
        }),
        requiresReplace: [pathOf("name"), pathOf("boot_disk", 0, "disk_kind")],
        plannedPrivate: priorPrivate,
      };
    },
    applyResourceChange({ priorState, plannedState, plannedPrivate }) {
      const planned = unpack(plannedState);
      if (!planned) return (objects.delete(unpack(priorState).id), { newState: pack(null) });
      const state = { ...planned, id: planned.name, serial: "9007199254740993", tags_all: planned.tags };
      objects.set(state.id, state);
      // The private state grows by a byte with each apply.
      return { newState: pack(state), private: Buffer.concat([plannedPrivate, Buffer.from("+")]) };
    },
    readResource: (request) => ({
      newState: pack(objects.get(unpack(request.currentState).id) ?? null),
      private: request.private,
    }),
    importResourceState: ({ typeName, id }) => ({ importedResources: [{ typeName, state: pack({ id }) }] }),
    readDataSource: ({ config }) => ({ state: pack({ ...unpack(config), image_id: "image-1" }) }),
    callFunction(request) {
      const [separator, ...words] = request.arguments.map(unpack);
      return words.length > 0 ? { result: pack(words.join(separator)) } : { error: { text: "No words" } };
    },
  };
}

/** The protocol carries a long number as a string. */
function parseKeepingDigits(json: Uint8Array) {
  return JSON.parse(String(Buffer.from(json)).replace(/(?<=:)\d{16,}/g, '"$&"'));
}

const NAMES_IN_PROTOCOL_5 = {
  getProviderSchema: "getSchema",
  validateProviderConfig: "prepareProviderConfig",
  configureProvider: "configure",
  validateResourceConfig: "validateResourceTypeConfig",
  validateDataResourceConfig: "validateDataSourceConfig",
  stopProvider: "stop",
};
const ADDRESS = "127.0.0.1:1";
const script = (protocol: number) => `#!/bin/sh
trap 'printf "[DEBUG] noise\\nearlier\\npanic: on fire\\n" >&2; exit 2' USR1
echo $$ > pid
echo '1|${protocol}|tcp|${ADDRESS}|grpc|'
while :; do /bin/sleep 0.02; done
`;

/** Starts the plugin on a fake. A test may replace `handlers`, and finds each method's last request in `requests`. */
export async function startFake({
  protocol = 6,
  schemaVersion = 1n,
  identityVersion = undefined,
  objects = new Map(),
  config = {},
} = {}) {
  const context = contextIn(newFolder());
  const signal = (name: string) => process.kill(Number(readFileSync(join(context.cwd, "pid"), "utf8")), name);
  const handlers = handlersOf(objects, schemaVersion, identityVersion);
  const requests: Record<string, never> = {};
  const methods = Object.keys(handlers).map((name) => [
    (protocol === 5 && NAMES_IN_PROTOCOL_5[name]) || name,
    (request) => handlers[name]((requests[name] = request)),
  ]);
  const services = [
    implement(protocol === 5 ? Protocol5 : Protocol6, Object.fromEntries(methods)),
    implement(GRPCControllerDefinition, { shutdown: () => (signal("SIGKILL"), {}) }),
  ];
  const { network } = context;
  const { address } = await network.listen(services, "memory");
  context.network = { ...network, connect: (to) => network.connect(to === ADDRESS ? address : to) };
  writeFileSync(join(context.cwd, "terraform-provider-cloud_v1.2.3"), script(protocol), { mode: 0o755 });

  const provider = await start(context, ["./terraform-provider-cloud_v1.2.3"], config);
  const server = new TestResource(provider, "cloud:index/server:Server");
  return { provider, server, objects, handlers, requests, printed: context.printed, crash: () => signal("SIGUSR1") };
}
