// Stores that speak S3 differ in conditional writes. This finds out what one does, and makes the most of that.
import { randomUUID } from "node:crypto";
import { Conflict, type Expected, type Store, type Support } from "./store.js";
import { statusOf } from "./url.js";

export interface Condition {
  readonly IfMatch?: string;
  readonly IfNoneMatch?: string;
}

/** Single requests, which fail with the store's own errors. */
export interface Requests {
  /** Null if the object is absent. */
  etagOf(key: string): Promise<string | null>;
  put(key: string, data: Buffer, condition: Condition): Promise<string>;
  delete(key: string, condition: Condition): Promise<void>;
}

/** A condition that the store ignores is sent all the same. One that it rejects is left out. */
type Handling = "enforced" | "ignored" | "rejected";

interface Dialect {
  readonly create: Handling;
  readonly replace: Handling;
  readonly delete: Handling;
  /** Ceph and DigitalOcean Spaces match an ETag only without its quotes. */
  readonly quoted: boolean;
}

const AWS: Dialect = { create: "enforced", replace: "enforced", delete: "enforced", quoted: true };
const PROBES_FOLDER = ".pulumi/purlin/probes/";
const OTHER_ETAG = `"${"0".repeat(32)}"`;

/** Assumes AWS's behaviour, and probes only once an answer contradicts that, or when asked. */
export class ConditionalWrites implements Pick<Store, "put" | "delete" | "support"> {
  readonly #requests: Requests;
  #probing: Promise<Dialect> | undefined;
  #probed: Dialect | undefined;
  #enforcesCreate = false;

  constructor(requests: Requests) {
    this.#requests = requests;
  }

  async put(key: string, data: Buffer, expected?: Expected): Promise<string> {
    const requests = this.#requests;
    if (expected === undefined) return requests.put(key, data, {});
    const etag = await this.#write(key, expected, "replace", (condition) => requests.put(key, data, condition));
    if (expected !== null || this.#enforcesCreate || this.#probed) return etag;
    // A store that ignores the condition says nothing. Repeating the first create shows it, and changes no content.
    const again = await requests.put(key, data, { IfNoneMatch: "*" }).catch(unlessRefused);
    if (again === undefined) this.#enforcesCreate = true;
    else await this.#probe();
    return again ?? etag;
  }

  async delete(key: string, expected?: string): Promise<void> {
    if (expected === undefined) return this.#requests.delete(key, {});
    try {
      await this.#write(key, expected, "delete", (condition) => this.#requests.delete(key, condition));
    } catch (error) {
      if (!(error instanceof Conflict) || (await this.#requests.etagOf(key)) !== null) throw error;
    }
  }

  async support(): Promise<Support> {
    const { create, replace, delete: deletion, quoted } = await this.#probe();
    const lacks = (handling: Handling, header: string): string[] =>
      handling === "enforced" ? [] : [`${header} is ${handling}`];
    return {
      conditionalWrites: create === "enforced" && replace === "enforced",
      conditionalDeletes: deletion === "enforced",
      notes: [
        ...lacks(create, "If-None-Match"),
        ...lacks(replace, "If-Match"),
        ...(quoted ? [] : ["If-Match needs the ETag without quotes"]),
      ],
    };
  }

  async #write<T>(
    key: string,
    expected: Expected,
    kind: "replace" | "delete",
    send: (condition: Condition) => Promise<T>,
  ): Promise<T> {
    const isAsExpected = async (): Promise<boolean> => (await this.#requests.etagOf(key)) === expected;
    // Where the store may not check the condition, this look stops all but a writer that is paused right after it.
    if ((expected !== null || !this.#enforcesCreate) && !(await isAsExpected())) throw new Conflict(key);
    const probed = this.#probed;
    const dialect = probed ?? AWS;
    try {
      return await send(conditionFor(expected, dialect[expected === null ? "create" : kind], dialect.quoted));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const isTrusted = expected === null && this.#enforcesCreate;
      if (isFailedCondition(error) && (isTrusted || !(await isAsExpected()))) throw new Conflict(key);
      // Another writer may have created the object and deleted it again.
      if (probed) throw expected === null && isFailedCondition(error) ? new Conflict(key) : error;
    }
    await this.#probe();
    return this.#write(key, expected, kind, send);
  }

  #probe(): Promise<Dialect> {
    return (this.#probing ??= probe(this.#requests).then(
      (dialect) => {
        this.#enforcesCreate = dialect.create === "enforced";
        return (this.#probed = dialect);
      },
      (error: unknown) => {
        this.#probing = undefined;
        throw error;
      },
    ));
  }
}

/** Tries each condition on an object of its own, once where it holds and once where it does not. */
async function probe(requests: Requests): Promise<Dialect> {
  const key = PROBES_FOLDER + randomUUID();
  let etag: string | null = null;
  /** Judges by the effect, since a request that is repeated after a lost reply is refused though it has worked. */
  async function takesEffect(send: () => Promise<unknown>): Promise<boolean> {
    const before = etag;
    await send().catch(unlessRefused);
    etag = await requests.etagOf(key);
    return etag !== before;
  }
  const writes = (condition: Condition): Promise<boolean> =>
    takesEffect(() => requests.put(key, Buffer.from(randomUUID()), condition));
  const deletes = (condition: Condition): Promise<boolean> => takesEffect(() => requests.delete(key, condition));
  try {
    const create = handling(await writes({ IfNoneMatch: "*" }), await writes({ IfNoneMatch: "*" }));
    etag ??= await requests.put(key, Buffer.from(key), {});
    const takesQuotes = await writes(conditionFor(etag, "enforced", true));
    const quoted = takesQuotes || !(await writes(conditionFor(etag, "enforced", false)));
    const other = conditionFor(OTHER_ETAG, "enforced", quoted);
    const replace = handling(takesQuotes || !quoted, await writes(other));
    const deletion = (await deletes(other))
      ? "ignored"
      : handling(await deletes(conditionFor(etag, "enforced", quoted)), false);
    return { create, replace, delete: deletion, quoted };
  } finally {
    if (etag !== null) await requests.delete(key, {}).catch(() => undefined);
  }
}

function handling(worksIfTrue: boolean, worksIfFalse: boolean): Handling {
  return !worksIfTrue ? "rejected" : worksIfFalse ? "ignored" : "enforced";
}

function conditionFor(expected: Expected, how: Handling, quoted: boolean): Condition {
  if (how === "rejected") return {};
  return expected === null ? { IfNoneMatch: "*" } : { IfMatch: quoted ? expected : expected.replaceAll('"', "") };
}

/** AWS answers If-Match on a missing object with NoSuchKey. */
function isFailedCondition(error: unknown): boolean {
  return statusOf(error) === 412 || (error as Error).name === "NoSuchKey";
}

/** Also the ways in which stores say that they do not know a header. */
function isRefusal(error: unknown): boolean {
  const isUnknownHeader = /^(NotImplemented|InvalidArgument|UnsupportedHeader)$/.test((error as Error).name);
  return isFailedCondition(error) || statusOf(error) === 501 || isUnknownHeader;
}

function unlessRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}
