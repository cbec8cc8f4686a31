// Code in the three forms that a local SDK holds. For a large package, writing all three is far cheaper than compiling.
import { block, type GeneratedFile, type Lines } from "@purlin/codegen-core";

export interface Declaration {
  /** TypeScript. */
  readonly source: Lines;
  /** What that compiles to, in a CommonJS module. */
  readonly script?: Lines;
  /** What it declares, for the `.d.ts` file. */
  readonly types?: Lines;
}

/** The `.js` and `.d.ts` files of one source. */
export interface Compiled {
  readonly script: string;
  readonly types: string;
}

/** Returns the two files, at the source's path. */
export function compiledFiles(path: string, { script, types }: Compiled): GeneratedFile[] {
  return [
    [path.replace(/ts$/, "js"), script],
    [path.replace(/ts$/, "d.ts"), types],
  ];
}

export function typeOnly(source: Lines): Declaration {
  return { source, types: source };
}

/** For a statement that is the same in TypeScript and JavaScript, and declares nothing. */
export function statement(source: Lines): Declaration {
  return { source, script: source };
}

/** Puts declarations one below the other. */
export function together(parts: readonly Declaration[]): Declaration {
  return {
    source: parts.map(({ source }) => source),
    script: parts.map(({ script }) => script),
    types: parts.map(({ types }) => types),
  };
}

/** Exports a module under the name of its folder. */
export function submodule(name: string): Declaration {
  const source = `export * as ${name} from "./${name}/index";`;
  return { source, types: source, script: `exports.${name} = require("./${name}/index");` };
}

/** Returns its text for TypeScript, and nothing for JavaScript. */
export type Typed = (text: string) => string;

interface Method {
  readonly comment: Lines;
  /** The name and the parameters, with types and without. */
  readonly signature: string;
  readonly head: string;
  readonly body: (typed: Typed) => Lines;
}

/** `modifiers` start the signature in TypeScript alone. */
export function method({ comment, signature, head, body }: Method, modifiers = ""): Declaration {
  return {
    source: [
      comment,
      block(
        `${modifiers}${signature} {`,
        body((text) => text),
        "}",
      ),
    ],
    script: block(
      `${head} {`,
      body(() => ""),
      "}",
    ),
    types: [comment, `${signature};`],
  };
}
