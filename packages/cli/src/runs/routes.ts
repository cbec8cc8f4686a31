// Calls to the server's routes for the runs of one stack.
import type { Stack } from "@purlin/automation";
import { PurlinError, type Run } from "@purlin/model";
import { type Session, stackOf } from "../command.js";

const PAGE_SIZE = 100;
const DEFAULT_COUNT = 10;

type Query = Readonly<Record<string, string | undefined>>;

export class RunRoutes {
  readonly #session: Session;
  readonly stack: Stack;

  private constructor(session: Session, stack: Stack) {
    this.#session = session;
    this.stack = stack;
  }

  static async open(session: Session, flags: { readonly stack?: string | undefined }): Promise<RunRoutes> {
    const stack = await stackOf(session, flags);
    if (!/^https?:/.test(stack.backend.info.url)) {
      throw new PurlinError(
        "BACKEND_UNSUPPORTED",
        `managed runs need a server, and ${stack.backend.info.url} is none`,
        {
          hint: "Start one with `purlin serve`, and log in to it.",
        },
      );
    }
    return new RunRoutes(session, stack);
  }

  /** As `organization/project/stack`. */
  get name(): string {
    const { organization, project, stack } = this.stack.name;
    return `${organization}/${project}/${stack}`;
  }

  /** `path` has the segments after the stack's. */
  call<T>(method: string, path: readonly string[], request: { query?: Query; body?: object } = {}): Promise<T> {
    const { callServer, stackRoute } = this.#session.automation;
    return callServer<T>(this.stack.workspace, method, [...stackRoute(this.stack.name), ...path], request);
  }

  /** Takes a run's ID or its number, which may have a `#` in front. */
  findRun(reference: string): Promise<Run> {
    const version = /^#?(\d+)$/.exec(reference)?.[1];
    return this.call("GET", ["deployments", ...(version ? ["version", version] : [identifier(reference)])]);
  }

  /** Reads pages until it has as many items as the flags ask for. */
  async list<Field extends string, Item>(
    path: readonly string[],
    field: Field,
    { count, all }: { readonly count?: number | undefined; readonly all?: boolean | undefined },
    query: Query = {},
  ): Promise<{ items: Item[]; total: number }> {
    const wanted = all ? Infinity : count || DEFAULT_COUNT;
    const pageSize = String(Math.min(wanted, PAGE_SIZE));
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const answer = await this.call<Record<Field, Item[]> & { total: number }>("GET", path, {
        query: { ...query, page: String(page), pageSize },
      });
      items.push(...answer[field]);
      if (answer[field].length === 0 || items.length >= Math.min(wanted, answer.total))
        return { items: items.slice(0, wanted), total: answer.total };
    }
  }
}

/** An empty segment, as from a script's unset variable, would name another route. */
export function identifier(text: string): string {
  if (/^[\w-][\w.-]*$/.test(text)) return text;
  throw new PurlinError("USAGE", `${JSON.stringify(text)} is not a valid name or ID`);
}
