import { commandLine, type Operation, text, toggle } from "./option.js";
import { GENERATING, YES } from "./shared.js";

const SOURCE = "<source> [parameter..]";
const SERVER = { server: text("Where the plugin is downloaded from") };
const EXTENSION = {
  extension: text("The arguments for a package that extends the plugin's own, quoted as in a shell"),
};

export const PACKAGES = {
  package: { summary: "Add providers to a project, and generate their SDKs and references", group: true },
  "package new": {
    summary: "Start a package from a template: component-nodejs, component-python, a folder or a git URL",
    args: "[template]",
    aliases: ["create", "setup"],
    api: "createPackage",
    options: {
      ...GENERATING,
      ...YES,
      name: text("The package's name", { short: "n" }),
      description: text("The package's description", { short: "d" }),
    },
    examples: ["component-nodejs --dir components --yes"],
  },
  "package add": {
    summary: "Generate a package's SDK into sdks/, link it to the program, and record it in the project file",
    args: SOURCE,
    api: "addPackage",
    options: { ...SERVER, ...EXTENSION, language: text("The SDK's language, outside a project") },
    examples: ["machine", "./schema.json", "../components", "terraform-provider hashicorp/random 3.7.2"],
  },
  "package gen-sdk": {
    summary: "Generate the SDKs of a schema file, a plugin or a component's folder",
    args: SOURCE,
    api: "generateSdk",
    options: {
      ...SERVER,
      ...EXTENSION,
      language: text("nodejs, python, go, another host's name, or all, which is the default and means the first three"),
      out: text("The folder that gets one folder for each language. The default is sdk", { short: "o" }),
      version: text("The SDK's version, instead of the schema's"),
      local: toggle("For use from its folder, and not for publishing"),
      overlays: text("A folder with one folder for each language, whose files are added to the SDK"),
    },
    examples: ["schema.json --language python --out sdk"],
  },
  "package gen-docs": {
    summary: "Generate a package's reference, as static pages with a search",
    args: SOURCE,
    api: "generateDocs",
    options: { ...SERVER, out: text("The folder to write to. The default is reference", { short: "o" }) },
    examples: ["schema.json --out site"],
  },
  "package get-schema": {
    summary: "Print a package's schema",
    args: SOURCE,
    api: "getSchema",
    options: { ...SERVER, ...EXTENSION },
    examples: ["random@4.18.0"],
  },
  "package get-mapping": {
    summary: "Print how a provider maps another tool's types to its own",
    args: "<key> <source> [provider] [parameter..]",
    api: "getMapping",
    options: { ...SERVER, ...commandLine({ out: text("A file to write it to", { short: "o" }) }) },
    examples: ["terraform random"],
  },
  "package info": {
    summary: "Describe a package, or one of its modules, resources or functions",
    args: SOURCE,
    api: "describePackage",
    options: {
      ...SERVER,
      ...EXTENSION,
      module: text("List the members of this module", { short: "m" }),
      resource: text("Describe this resource", { short: "r" }),
      function: text("Describe this function", { short: "f" }),
    },
    exclusive: [["resource", "function"]],
    examples: ["machine", "machine --resource File"],
  },
  "package pack-sdk": {
    summary: "Pack a generated SDK into the current folder, for publishing",
    args: "<language> <path>",
    api: "packSdk",
    examples: ["nodejs sdk/nodejs"],
  },
  schema: { summary: "Check package schemas", group: true },
  "schema check": {
    summary: "Report every error of a schema, each with its line. The source - is standard input",
    args: SOURCE,
    api: "checkSchema",
    options: {
      ...SERVER,
      ...EXTENSION,
      allowDanglingReferences: toggle("A reference to an undefined type is only a warning"),
    },
    examples: ["schema.yaml"],
  },
} as const satisfies Record<string, Operation>;
