// The mapping of a small provider, in the format that provider-terraform writes.
import type { AttributeSchema, ByName, Field, Mapper, Mapping } from "@purlin/terraform-config";

const [BOOL, NUMBER, STRING, LIST, MAP, SET] = [1, 3, 4, 5, 6, 7];
const optional = (type: number, rest = {}) => ({ type, optional: true, ...rest });
const block = (type: number, resource: object, rest = {}) =>
  optional(type, { block: true, element: { resource }, ...rest });
const TEXTS = { element: { schema: { type: STRING } } };

const CONFIG = { region_name: optional(STRING) };
const SERVER = {
  id: { type: STRING, computed: true },
  host_name: { type: STRING, required: true },
  cpu_count: optional(NUMBER),
  is_public: optional(BOOL),
  root_password: optional(STRING, { sensitive: true }),
  private_ip: { type: STRING, computed: true },
  tags: optional(MAP, TEXTS),
  zones: optional(SET, TEXTS),
  boot_disk: block(LIST, { size_gb: optional(NUMBER) }, { maxItems: 1 }),
  open_port: block(SET, { port_number: { type: NUMBER, required: true } }),
};
const IMAGE = { os_name: { type: STRING, required: true }, image_id: { type: STRING, computed: true } };
const JOIN = { separator: optional(STRING), words: optional(LIST, TEXTS), result: { type: STRING, computed: true } };

function namesOf(schemas: ByName<AttributeSchema & { maxItems?: number }>): ByName<Field> {
  const fields = Object.entries(schemas).map(([name, { element, maxItems }]) => [
    name,
    {
      name: name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
      maxItemsOne: maxItems === 1,
      element: element?.resource && { fields: namesOf(element.resource) },
    },
  ]);
  return Object.fromEntries(fields);
}

export const CLOUD: Mapping = {
  package: {
    name: "cloud",
    version: "1.2.3",
    baseProvider: { name: "terraform-provider", version: "1.0.0-purlin" },
    parameter: Buffer.from("cloud").toString("base64"),
    parameters: ["hashicorp/cloud", "1.2.3"],
  },
  provider: { schema: CONFIG, resources: { cloud_server: SERVER }, dataSources: { cloud_image: IMAGE } },
  config: namesOf(CONFIG),
  resources: { cloud_server: { tok: "cloud:index/server:Server", fields: namesOf(SERVER) } },
  dataSources: { cloud_image: { tok: "cloud:index/getImage:getImage", fields: namesOf(IMAGE) } },
  functions: {
    join_words: {
      tok: "cloud:index/joinWords:joinWords",
      parameters: ["separator"],
      variadic: "words",
      schema: JOIN,
      fields: namesOf(JOIN),
    },
  },
};

export const mapper: Mapper = async (source) => (source.endsWith("/cloud") ? CLOUD : undefined);
