/** An answer that is not a success. Its message goes to the client. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The code of a PurlinError, for our own client. */
    readonly reason?: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

export function badRequest(problem: string, reason?: string): Refusal {
  return new Refusal(400, `Bad Request: ${problem}`, reason);
}

export function unauthorized(): Refusal {
  return new Refusal(401, "Unauthorized: the token is missing, wrong, expired or revoked");
}

/** Callers without access get this answer too, so it must not name the thing. */
export function notFound(what: string, reason?: string): Refusal {
  return new Refusal(404, `Not Found: there is no such ${what}`, reason);
}

export function tooLarge(maxBytes: number): Refusal {
  const limit = maxBytes < 1024 ** 2 ? `${maxBytes / 1024} KiB` : `${maxBytes / 1024 ** 2} MiB`;
  return new Refusal(413, `Content Too Large: the limit here is ${limit}`);
}

export function conflict(problem: string, reason?: string): Refusal {
  return new Refusal(409, `Conflict: ${problem}`, reason);
}
