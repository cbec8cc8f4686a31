// The operations of `@purlin/package-tools` that the manual names. A deployment needs none, so they load on first use.
import type {
  addPackage as AddPackage,
  checkSchema as CheckSchema,
  convert as Convert,
  describePackage as DescribePackage,
  generateDocs as GenerateDocs,
  generateSdk as GenerateSdk,
  getMapping as GetMapping,
  getSchema as GetSchema,
  install as Install,
  installPlugin as InstallPlugin,
  listPlugins as ListPlugins,
  lockPlugins as LockPlugins,
  mirrorPlugins as MirrorPlugins,
  packSdk as PackSdk,
  removePlugins as RemovePlugins,
  runPlugin as RunPlugin,
} from "@purlin/package-tools";

const tools = (): Promise<typeof import("@purlin/package-tools")> => import("@purlin/package-tools");

export const addPackage: typeof AddPackage = async (...args) => (await tools()).addPackage(...args);
export const checkSchema: typeof CheckSchema = async (...args) => (await tools()).checkSchema(...args);
export const convert: typeof Convert = async (...args) => (await tools()).convert(...args);
export const describePackage: typeof DescribePackage = async (...args) => (await tools()).describePackage(...args);
export const generateDocs: typeof GenerateDocs = async (...args) => (await tools()).generateDocs(...args);
export const generateSdk: typeof GenerateSdk = async (...args) => (await tools()).generateSdk(...args);
export const getMapping: typeof GetMapping = async (...args) => (await tools()).getMapping(...args);
export const getSchema: typeof GetSchema = async (...args) => (await tools()).getSchema(...args);
export const install: typeof Install = async (...args) => (await tools()).install(...args);
export const installPlugin: typeof InstallPlugin = async (...args) => (await tools()).installPlugin(...args);
export const listPlugins: typeof ListPlugins = async (...args) => (await tools()).listPlugins(...args);
export const lockPlugins: typeof LockPlugins = async (...args) => (await tools()).lockPlugins(...args);
export const mirrorPlugins: typeof MirrorPlugins = async (...args) => (await tools()).mirrorPlugins(...args);
export const packSdk: typeof PackSdk = async (...args) => (await tools()).packSdk(...args);
export const removePlugins: typeof RemovePlugins = async (...args) => (await tools()).removePlugins(...args);
export const runPlugin: typeof RunPlugin = async (...args) => (await tools()).runPlugin(...args);
