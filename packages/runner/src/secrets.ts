// The secrets of a job, which its log and its events must not show.
import { type Environment, Masker } from "@purlin/plugin-kit";

const NAMES_A_SECRET = /TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIAL|(^|_)KEY$/i;
const NAMES_A_PLACE = /_(FILE|PATH|DIR|URL|URI)$/i;

export class JobSecrets {
  readonly masker: Masker = new Masker([]);
  readonly #values = new Set<string>();

  constructor(values: readonly string[]) {
    this.#add(values);
  }

  /** Adds the values that their names mark as secret, and the password of each URL, as a proxy's may have. */
  addFrom(env: Environment): void {
    this.#add(Object.entries(env).flatMap(([name, value]) => secretOf(name, value) ?? []));
  }

  /** Names the variables that hold a secret, so that the engine masks them in the events that it sends to the server. */
  namesIn(env: Environment): string[] {
    return Object.entries(env).flatMap(([name, value]) =>
      this.#values.has(value) || this.#values.has(secretOf(name, value) ?? value) ? [name] : [],
    );
  }

  #add(values: readonly string[]): void {
    for (const value of values) this.#values.add(value);
    this.masker.add(values.flatMap(withEncodings));
  }
}

function secretOf(name: string, value: string): string | undefined {
  return NAMES_A_SECRET.test(name) && !NAMES_A_PLACE.test(name) ? value : /:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1];
}

/** Tools print credentials as they send them: in a URL, or in base64. */
function withEncodings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  if (bytes.length < 8) return [secret];
  // The last characters depend on what follows the secret.
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  return [secret, encodeURIComponent(bytes.toString()), base64, bytes.toString("base64")];
}
