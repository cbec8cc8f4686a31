export { type ConfigKey, normalizeKey, parseConfigKey } from "./config-key.js";
export { asConfigValue, inferType, valueInside } from "./config-path.js";
export { placesOfConfig, resolveConfig } from "./config-values.js";
export type { Files } from "./files.js";
export { HomeFolder } from "./home.js";
export {
  LOCK_FILE_NAME,
  type LockedPlugin,
  readLockFile,
  TERRAFORM_LOCK_KIND,
  TERRAFORM_MODULE_LOCK_KIND,
  writeLockFile,
} from "./lock-file.js";
export {
  isLocalSource,
  isSchemaFile,
  type PackageSource,
  readPackageSources,
  recordPackage,
  splitPluginSource,
} from "./package-declarations.js";
export { findPluginProject, type PluginProject, readPluginProject } from "./plugin-project.js";
export { readPolicyConfig } from "./policy-config.js";
export { assertPolicySettings } from "./policy-schema.js";
export { replacePrivateFile } from "./private-file.js";
export {
  findProject,
  type Project,
  PROJECT_NAME,
  projectInMemory,
  type ProjectPackage,
  type ProjectPlugin,
} from "./project.js";
export { ciphertextsIn, hasSecrets, isSecure, mapSecure } from "./secure-values.js";
export { StackFile } from "./stack-file.js";
export { editFile, readTemplateFile, type TemplateFile, type TemplateQuestion } from "./template.js";
export { readText, writeAtomically } from "./text-file.js";
export {
  askCredentialHelper,
  type CredentialHelper,
  hasServerCredentials,
  type HelperAnswer,
  type HelperContext,
  helperError,
} from "./credential-helper.js";
