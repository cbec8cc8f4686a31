// The operations of `@purlin/package-tools` that the manual names. A deployment needs none, so they load on first use.
import type * as Tools from "@purlin/package-tools";

const tools = (): Promise<typeof Tools> => import("@purlin/package-tools");

export const addPackage: typeof Tools.addPackage = async (...args) => (await tools()).addPackage(...args);
export const checkSchema: typeof Tools.checkSchema = async (...args) => (await tools()).checkSchema(...args);
export const convert: typeof Tools.convert = async (...args) => (await tools()).convert(...args);
export const describePackage: typeof Tools.describePackage = async (...args) =>
  (await tools()).describePackage(...args);
export const generateDocs: typeof Tools.generateDocs = async (...args) => (await tools()).generateDocs(...args);
export const generateSdk: typeof Tools.generateSdk = async (...args) => (await tools()).generateSdk(...args);
export const getMapping: typeof Tools.getMapping = async (...args) => (await tools()).getMapping(...args);
export const getSchema: typeof Tools.getSchema = async (...args) => (await tools()).getSchema(...args);
export const install: typeof Tools.install = async (...args) => (await tools()).install(...args);
export const installPlugin: typeof Tools.installPlugin = async (...args) => (await tools()).installPlugin(...args);
export const listPlugins: typeof Tools.listPlugins = async (...args) => (await tools()).listPlugins(...args);
export const lockPlugins: typeof Tools.lockPlugins = async (...args) => (await tools()).lockPlugins(...args);
export const mirrorPlugins: typeof Tools.mirrorPlugins = async (...args) => (await tools()).mirrorPlugins(...args);
export const packSdk: typeof Tools.packSdk = async (...args) => (await tools()).packSdk(...args);
export const removePlugins: typeof Tools.removePlugins = async (...args) => (await tools()).removePlugins(...args);
export const runPlugin: typeof Tools.runPlugin = async (...args) => (await tools()).runPlugin(...args);
