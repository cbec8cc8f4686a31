// The converter's arguments, and the values of `--var-file`, which become the config of one stack.
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { NOWHERE } from "@purlin/hcl";
import { messageOf } from "@purlin/model";
import { blocksIn, labelOf, type Reporter, variableOf } from "@purlin/terraform-config";
import { toJson } from "@purlin/terraform-functions";
import { stringify } from "yaml";
import type { Configuration } from "./blocks/context.js";
import { settingOf } from "./blocks/settings.js";

const STACK_NAME = /^(?!\.+$)[\w.-]{1,100}$/;
const USAGE = "This converter takes only --var-file FILE, --stack NAME and --convert-modules.";

export interface VarFiles {
  readonly files: readonly string[];
  /** The stack that gets their values. */
  readonly stack: string;
}

export interface Options {
  readonly varFiles?: VarFiles | undefined;
  /** Remote modules are converted too. */
  readonly convertsModules?: boolean | undefined;
}

export function optionsIn(args: readonly string[], reporter: Reporter): Options {
  try {
    const { values } = parseArgs({
      args: args.map((argument) => argument.replace(/^-var-file/, "-$&")),
      options: {
        "var-file": { type: "string", multiple: true },
        stack: { type: "string" },
        "convert-modules": { type: "boolean" },
      },
    });
    return {
      varFiles: varFilesOf(values["var-file"] ?? [], values.stack, reporter),
      convertsModules: values["convert-modules"],
    };
  } catch (error) {
    return reporter.error(NOWHERE, messageOf(error).split(". ")[0] ?? "", USAGE) ?? {};
  }
}

/** Returns undefined if there is no file, or after it has reported an error. */
function varFilesOf(files: readonly string[], named: string | undefined, reporter: Reporter): VarFiles | undefined {
  const last = files.at(-1);
  if (last === undefined)
    return named === undefined ? undefined : reporter.error(NOWHERE, "--stack needs a --var-file", USAGE);
  const stack = named ?? basename(last).replace(/(\.tfvars)?(\.json)?$/, "");
  if (STACK_NAME.test(stack)) return { files, stack };
  const hint = "Give --stack a name of letters, digits, dashes, underscores and dots.";
  return reporter.error(NOWHERE, `"${stack}" cannot be the name of a stack`, hint);
}

/** Returns the name and the text of the stack's file. Its keys have no namespace, so they suit any project name. */
export function stackFileOf(configuration: Configuration, reporter: Reporter): [string, string] | undefined {
  const { root, stack } = configuration;
  if (!stack) return undefined;
  const config = new Map(
    blocksIn(root, "variable").flatMap((block) => {
      const { ofStack } = settingOf(variableOf(block, reporter), labelOf(block), configuration);
      return ofStack === undefined ? [] : [[labelOf(block), toJson(ofStack)] as const];
    }),
  );
  const name = `Pulumi.${stack.name}.yaml`;
  reporter.warn(
    NOWHERE,
    `the values of --var-file are for the stack "${stack.name}" alone, in ${name}`,
    `Run \`purlin stack init ${stack.name}\` in the new project, or rename that file.`,
  );
  // Quoted, so that no reader takes a string such as "007" or "no" for another type.
  const style = {
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "PLAIN",
    compat: "yaml-1.1",
    lineWidth: 0,
  } as const;
  return [name, stringify({ config }, style)];
}
