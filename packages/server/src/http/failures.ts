import { errnoOf, isPurlinError, messageOf } from "@purlin/model";
import { badRequest, Refusal } from "../refusal.js";

/** Error codes of the network, of SQLite, and of PostgreSQL for connections, rollbacks, resources and shutdowns. */
const DATABASE_TROUBLE = /^(E[A-Z_]+$(?<!^ERR_.*)|ERR_SQLITE_ERROR|08|40|53|57P|25P03)/;
/** The driver gives these no code. */
const LOST_CONNECTION = /^(Connection terminated|Client has encountered|Client was closed|timeout exceeded)/;

/** What the client is told. Only a 5xx is worth logging. */
export function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (isPurlinError(error, "MASTER_KEY_INVALID"))
    return new Refusal(500, "Internal Server Error: the server does not have its master key");
  if (isPurlinError(error)) return badRequest(error.message, error.code);
  const { statusCode } = error as { statusCode?: unknown };
  if (typeof statusCode === "number" && statusCode < 500) return new Refusal(statusCode, "The request is malformed");
  if (DATABASE_TROUBLE.test(errnoOf(error) ?? "") || LOST_CONNECTION.test(messageOf(error)))
    return new Refusal(503, "Service Unavailable: the server cannot use its database");
  return new Refusal(500, "Internal Server Error: the server's log says more");
}
