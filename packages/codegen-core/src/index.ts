export { commentLines, cleanDescription } from "./comments.js";
export { type Emitter, emitterComponent, type Request } from "./component.js";
export type { GeneratedFile } from "./generated-file.js";
export { arrangeModules, type Module, type Modules, relativePath } from "./modules.js";
export { camel, enumMemberName, identifier, Names, snake, title } from "./names.js";
export { type Options, optionsOf } from "./options.js";
export { block, flatten, indent, type Lines, literal, quote, SourceFile } from "./printer.js";
export { type Plugin, pluginOf } from "./plugin.js";
export {
  hasDefaults,
  inputsOf,
  isStringProperty,
  leavesOf,
  isRequiredInput,
  perPackage,
  replaceOnChangesPaths,
  type Usage,
  usageOf,
} from "./usage.js";
