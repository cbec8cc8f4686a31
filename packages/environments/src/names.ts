import { getOwn, PurlinError } from "@purlin/model";

export interface Name {
  /** Only a command takes one. An import is always of the importer's organization. */
  readonly organization: string | undefined;
  readonly project: string;
  readonly name: string;
  /** A revision's number, or a tag. */
  readonly version: string | undefined;
}

/** The name of a document that is not stored as an environment, such as the one in a stack file. */
export const ANONYMOUS = "<yaml>";

const PART = /^(?!\.+$)[\w.-]{1,100}$/;

/** Reads `[[organization/]project/]name[@version]`. */
export function parseName(text: string): Name {
  const [path = "", version, ...extra] = text.split(/[@:]/);
  const parts = path.split("/");
  const isValid = [...parts, version ?? "latest"].every((part) => PART.test(part));
  if (!isValid || parts.length > 3 || extra.length > 0) {
    throw new PurlinError("ENVIRONMENT_NAME_INVALID", `${JSON.stringify(text)} is not the name of an environment`);
  }
  const [name = "", project = "default", organization] = parts.reverse();
  return { organization, project, name, version };
}

export function formatName({ organization, project, name, version }: Partial<Name>): string {
  return [organization, project, name].filter(Boolean).join("/") + (version === undefined ? "" : `@${version}`);
}

/**
 * Returns a host's `resolve`, which gives an import its full name, or else that of its replacement. A replacement may
 * itself import what it replaces. Each key of `overrides` is removed from `unused` once it has had an effect.
 */
export function overriding(
  overrides: Readonly<Record<string, string>>,
  unused?: Set<string>,
): (name: string, importer: string) => string {
  const full = (text: string): string => formatName(parseName(text));
  const replacements = Object.fromEntries(
    Object.entries(overrides).map(([from, to]) => [full(from), { from, to: full(to) }]),
  );
  return (text, importer) => {
    const name = parseName(text);
    if (name.organization !== undefined) {
      throw new PurlinError("ENVIRONMENT_NAME_INVALID", `an import cannot name an organization, as ${text} does`);
    }
    const replacement =
      getOwn(replacements, formatName(name)) ?? getOwn(replacements, formatName({ ...name, version: undefined }));
    if (replacement === undefined || replacement.to.split("@")[0] === importer) return formatName(name);
    unused?.delete(replacement.from);
    return replacement.to;
  };
}
