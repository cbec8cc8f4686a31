// The secrets of a job, which its log and its events must not show.
import { type Environment, Masker, urlPasswordsIn } from "@purlin/plugin-kit";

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
    this.#add(Object.entries(env).flatMap(([name, value]) => (isSecretName(name) ? [value] : urlPasswordsIn(value))));
  }

  /** Names the variables that hold a secret, so that the engine masks them in the events that it sends to the server. */
  namesIn(env: Environment): string[] {
    return Object.entries(env).flatMap(([name, value]) =>
      [value, ...urlPasswordsIn(value)].some((text) => this.#values.has(text)) ? [name] : [],
    );
  }

  #add(values: readonly string[]): void {
    const secrets = [...values, ...values.flatMap(urlPasswordsIn)];
    for (const secret of secrets) this.#values.add(secret);
    this.masker.add(secrets.flatMap(withEncodings));
  }
}

function isSecretName(name: string): boolean {
  return NAMES_A_SECRET.test(name) && !NAMES_A_PLACE.test(name);
}

/** Tools print credentials as they send them: in a URL, or in base64. */
function withEncodings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  if (bytes.length < 8) return [secret];
  // The last characters depend on what follows the secret.
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  return [secret, encodeURIComponent(bytes.toString()), base64, bytes.toString("base64")];
}
