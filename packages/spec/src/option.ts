// What an operation and an option can declare.

interface ValueByKind {
  toggle: boolean;
  text: string;
  /** The flag may be repeated. */
  list: readonly string[];
  count: number;
  /** Seconds. On the command line it is written like `1h30m`. */
  duration: number;
}

interface Details {
  /** The flag, without its dashes. The default is the option's name in kebab case. */
  readonly flag?: string;
  readonly short?: string;
  readonly choices?: readonly string[];
  /** The smallest value of a count. The default is 1. */
  readonly least?: number;
  readonly required?: true;
  /** The value of the flag when it stands alone. Any other then has to follow an `=`. */
  readonly bare?: string;
  /** A variable that sets it, beside `PULUMI_OPTION_<FLAG>`. */
  readonly variable?: string;
  /** It is about the terminal or about files, so the functions do not take it. */
  readonly commandLineOnly?: true;
}

export interface Option extends Details {
  readonly kind: keyof ValueByKind;
  readonly about: string;
}

export type Options = Readonly<Record<string, Option>>;

export interface Operation {
  readonly summary: string;
  /** Its arguments. Each is `<required>`, `[optional]` or `[several..]`. */
  readonly args?: string;
  /** Alternatives for the last word of its name. */
  readonly aliases?: readonly string[];
  /** The function of `@purlin/automation` that does the work. */
  readonly api?: string;
  /** It only holds other commands. */
  readonly group?: true;
  readonly options?: Options;
  /** Of each of these sets of options, at most one may be given. */
  readonly exclusive?: readonly (readonly string[])[];
  /** Maps an option to another that has to be given with it. */
  readonly needs?: Readonly<Record<string, string>>;
  /** Each is what follows the command's name on a command line. */
  readonly examples?: readonly string[];
}

export type ValuesOf<O> = {
  readonly [Name in keyof O]?:
    | (O[Name] extends { kind: "text"; choices: readonly (infer Choice)[] }
        ? Choice
        : O[Name] extends Option
          ? ValueByKind[O[Name]["kind"]]
          : never)
    | undefined;
};

function maker<Kind extends keyof ValueByKind>(kind: Kind) {
  return <const D extends Details = object>(
    about: string,
    details?: D,
  ): { kind: Kind; about: string } & NoInfer<D> => ({ kind, about, ...(details as D) });
}

export const toggle = maker("toggle");
export const text = maker("text");
export const list = maker("list");
export const count = maker("count");
export const duration = maker("duration");

export function commandLine<const O extends Options>(
  options: O,
): { [Name in keyof O]: O[Name] & { commandLineOnly: true } } {
  const marked = Object.entries(options).map(([name, option]) => [name, { ...option, commandLineOnly: true }]);
  return Object.fromEntries(marked) as ReturnType<typeof commandLine<O>>;
}

export function flagOf(name: string, { flag }: Option): string {
  return flag ?? name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
