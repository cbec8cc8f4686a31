// Proxies in front of MinIO that answer as other stores do which speak S3.
import type { IncomingMessage } from "node:http";
import { type Answer, httpProxy, type Proxy } from "./proxies.js";

const MINUTE = 60_000;
const SKEW = 20 * MINUTE;

const refuse = (status: number, code: string, message: string): Answer => ({
  status,
  headers: { "content-type": "application/xml" },
  body: `<?xml version="1.0" encoding="UTF-8"?><Error><Code>${code}</Code><Message>${message}</Message></Error>`,
});

/** Each sees a request and how many came before it. */
const RULES = {
  /** Ceph RGW and DigitalOcean Spaces never match an ETag that has its quotes. */
  ceph: ({ headers }) => (headers["if-match"]?.includes('"') ? refuse(412, "PreconditionFailed", "") : undefined),
  /** Backblaze B2. */
  b2: ({ headers }) =>
    (headers["if-match"] ?? headers["if-none-match"])
      ? refuse(501, "NotImplemented", "A header you provided implies functionality that is not implemented")
      : undefined,
  ignoring({ headers }) {
    for (const name of ["if-match", "if-none-match", "authorization"]) Reflect.deleteProperty(headers, name);
    return undefined;
  },
  /** Its clock is 20 minutes ahead. */
  skewed({ headers }) {
    const signed = Date.parse(String(headers["x-amz-date"]).replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
    delete headers.authorization;
    return Math.abs(signed - Date.now() - SKEW) < 15 * MINUTE
      ? undefined
      : refuse(
          403,
          "RequestTimeTooSkewed",
          "The difference between the request time and the current time is too large.",
        );
  },
  throttling({ method }, count) {
    if (count % 97 === 5) return refuse(503, "SlowDown", "Please reduce your request rate.");
    return method === "PUT" && count % 13 === 0 ? refuse(400, "RequestTimeout", "The socket was idle.") : undefined;
  },
} satisfies Record<string, (request: IncomingMessage, count: number) => Answer | undefined>;

export type Dialect = keyof typeof RULES;
export const DIALECTS = Object.keys(RULES) as Dialect[];

export function fences(dialect: Dialect): boolean {
  return dialect !== "b2" && dialect !== "ignoring";
}

export function speak(dialect: Dialect, port: number): Promise<Proxy> {
  let count = 0;
  const date = () => (dialect === "skewed" ? { date: new Date(Date.now() + SKEW).toUTCString() } : {});
  return httpProxy(port, (request) => RULES[dialect](request, count++), date);
}
