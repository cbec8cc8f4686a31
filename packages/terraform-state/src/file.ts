import { readFile, stat } from "node:fs/promises";
import { errnoOf, PurlinError } from "@purlin/model";
import { assertSize, parseState, type State } from "./state.js";

/** Reads the state in a file. `name` is for messages. */
export async function readStateFile(path: string, name: string = path): Promise<State> {
  function fail(error: unknown): never {
    if (errnoOf(error) === "ENOENT") throw new PurlinError("TERRAFORM_STATE_NOT_FOUND", `${name} does not exist`);
    throw new PurlinError("FILE_UNREADABLE", `${name} cannot be read (${errnoOf(error)})`);
  }
  assertSize((await stat(path).catch(fail)).size, name);
  return parseState(await readFile(path).catch(fail), name);
}
