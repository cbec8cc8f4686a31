export {
  type CachedPlugin,
  cacheLocation,
  listCached,
  pluginCacheDirectory,
  readReceipt,
  removeCached,
} from "./cache.js";
export { withEmitter, writeGenerated } from "./emitter.js";
export {
  findPlugin,
  type FoundPlugin,
  OUR_TERRAFORM_PLUGIN,
  ourTerraformPackage,
  type PluginOverride,
  type PluginSearch,
  TERRAFORM_MODULE_PLUGIN,
} from "./find.js";
export { checksumOf } from "./install/source.js";
export { resolveFirstParty } from "./first-party.js";
export { knownVersion } from "./known-plugins.js";
export { hostFailure, LanguageHost, sourceInfo } from "./language-host.js";
export { awaitAnnouncement, launchPlugin, type LaunchSpec, type RunningPlugin } from "./launch.js";
export { lockedEntry, withoutCredentials } from "./pinning.js";
export { cachedPolicyPack } from "./policy-cache.js";
export { type PluginCall, PluginHost, type PluginHostOptions, type PluginStart } from "./plugin-host.js";
export {
  checkRequest,
  checksumKey,
  describePlugin,
  PLATFORMS,
  PLUGIN_KINDS,
  type PluginKind,
  type PluginRequest,
  providerRequest,
  splitRepository,
  THIS_PLATFORM,
} from "./request.js";
export { isIsolated, type RunningComponent, startComponent } from "./start-component.js";
export { withPrivateFolder } from "./private-folder.js";
