import { COLLECTIONS } from "./collections.js";
import { CONVERSIONS } from "./conversions.js";
import { CRYPTO } from "./crypto.js";
import type { Definition } from "./define.js";
import { ENCODINGS } from "./encodings.js";
import { FILES } from "./files.js";
import { FORMATS } from "./format.js";
import { NETWORKS } from "./networks.js";
import { NUMBERS } from "./numbers.js";
import { PATTERNS } from "./patterns.js";
import { SETS } from "./sets.js";
import { STRINGS } from "./strings.js";
import { TIMES } from "./times.js";
import { YAML } from "./yaml.js";

const ALL = [
  COLLECTIONS,
  CONVERSIONS,
  CRYPTO,
  ENCODINGS,
  FILES,
  FORMATS,
  NETWORKS,
  NUMBERS,
  PATTERNS,
  SETS,
  STRINGS,
  TIMES,
  YAML,
].flat();

/**
 * Every function except `try` and `can`, which take expressions, and `issensitive`, since values carry no marks here.
 */
export const FUNCTIONS: ReadonlyMap<string, Definition> = new Map(ALL.map((each) => [each.name, each]));
