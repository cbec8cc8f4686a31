/** The path is relative, with forward slashes. */
export type GeneratedFile = readonly [path: string, text: string];
