export { commentLines, prose } from "./comments.js";
export { type Emitter, emitterComponent, type GeneratedFile, type Request } from "./component.js";
export { arrangeModules, type Module, type Modules, relativePath } from "./modules.js";
export { camel, enumMemberName, identifier, Names, snake, title } from "./names.js";
export { type Options, optionsOf } from "./options.js";
export { block, indent, type Lines, literal, quote, SourceFile } from "./printer.js";
export { type Plugin, pluginOf } from "./plugin.js";
export {
  hasDefaults,
  inputsOf,
  leavesOf,
  mustBeGiven,
  perPackage,
  replacingPaths,
  type Usage,
  usageOf,
} from "./usage.js";
