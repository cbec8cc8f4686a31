// Runs a task for each stack, in the order of their dependencies. A task may find further ones while it runs.
import { PurlinError } from "@purlin/model";
import { Graph } from "./graph.js";

export interface Schedule {
  /** A task starts only once its upstreams here have their outputs. */
  readonly required: Graph;
  /** What was true of an earlier run. It is followed unless that would leave nothing to start. */
  readonly expected: Graph;
  /** The upstreams whose objects a stack may be using. */
  readonly uses: Graph;
  /** The most tasks at work. One that waits lends its place to those that it waits for. */
  readonly limit: number;
  readonly signal?: AbortSignal | undefined;
  readonly run: (name: string, turn: Turn) => Promise<void>;
  readonly onEnd?: ((name: string, ending: Ending) => void) | undefined;
}

export interface Turn {
  /** Returns once that stack has its outputs. It fails if it will have none, or if it waits for this one. */
  awaitUpstream(name: string): Promise<void>;
  /** Says that this stack has its outputs. It waits for all that use it, and returns those that have not succeeded. */
  awaitDependents(hasFailed: boolean): Promise<string[]>;
}

export type Ending =
  | { readonly result: "succeeded" | "cancelled" }
  | { readonly result: "failed"; readonly error: unknown }
  /** `because` is the stack whose failure has held this one back. */
  | { readonly result: "skipped"; readonly because: string };

interface Wait {
  readonly until: "outputs" | "end";
  readonly targets: readonly string[];
  readonly resume: () => void;
}

interface Task {
  readonly name: string;
  readonly waits: Set<Wait>;
  isStarted?: boolean;
  outputs?: "ready" | "lost";
  /** The stack whose failure this one has met, at first or second hand. */
  heldBackBy?: string;
  ending?: Ending;
}

/** Returns how each task has ended, once all have. */
export function schedule(plan: Schedule): Promise<Map<string, Ending>> {
  return new Promise((resolve) => new Scheduler(plan, resolve).begin());
}

class Scheduler {
  readonly #tasks: ReadonlyMap<string, Task>;
  readonly #all: Graph;
  readonly #endings = new Map<string, Ending>();

  constructor(
    readonly plan: Schedule,
    readonly finish: (endings: Map<string, Ending>) => void,
  ) {
    const { required, expected } = plan;
    this.#all = new Graph(required.names, (name) => [...required.upstreamsOf(name), ...expected.upstreamsOf(name)]);
    this.#tasks = new Map(this.#all.ordered().map((name) => [name, { name, waits: new Set() }]));
  }

  begin(): void {
    for (const task of this.#tasks.values()) {
      const cycle = this.plan.required.cycleThrough(task.name);
      if (cycle) this.#end(task, { result: "failed", error: cycleError(cycle) });
    }
    this.plan.signal?.addEventListener("abort", this.#advance);
    this.#advance();
  }

  readonly #advance = (): void => {
    while (this.#endOne() || this.#resumeOne() || this.#startOne());
    if (this.#endings.size < this.#tasks.size) return;
    this.plan.signal?.removeEventListener("abort", this.#advance);
    this.finish(this.#endings);
  };

  #where(test: (task: Task) => unknown): Task[] {
    return [...this.#tasks.values()].filter(test);
  }

  get #pending(): Task[] {
    return this.#where(({ isStarted, ending }) => !isStarted && !ending);
  }

  get #working(): number {
    return this.#where(({ isStarted, ending, waits }) => isStarted && !ending && waits.size === 0).length;
  }

  #upstreams(graph: Graph, { name }: Task): Task[] {
    return graph.upstreamsOf(name).flatMap((other) => this.#tasks.get(other) ?? []);
  }

  /** Ends a task that will never start. */
  #endOne(): boolean {
    for (const task of this.#pending) {
      const lost = this.#upstreams(this.#all, task).find(({ outputs }) => outputs === "lost");
      if (this.plan.signal?.aborted) this.#end(task, { result: "cancelled" });
      else if (lost) this.#end(task, { result: "skipped", because: (task.heldBackBy = lost.heldBackBy ?? lost.name) });
      if (task.ending) return true;
    }
    return false;
  }

  #resumeOne(): boolean {
    const isAborted = this.plan.signal?.aborted;
    const hasRoom = this.#working < this.plan.limit;
    for (const { waits } of this.#tasks.values()) {
      for (const wait of waits) {
        const isOver = wait.targets.every(
          (name) => this.#tasks.get(name)?.[wait.until === "end" ? "ending" : "outputs"],
        );
        if (!isAborted && !(isOver && (hasRoom || waits.size > 1))) continue;
        waits.delete(wait);
        wait.resume();
        return true;
      }
    }
    return false;
  }

  /** A task that nothing waits for starts only if there is room beside those that wait, which hold their memory. */
  #startOne(): boolean {
    const [working, pending] = [this.#working, this.#pending];
    if (working >= this.plan.limit || pending.length === 0) return false;
    const waiting = this.#where(({ waits }) => waits.size > 0);
    const awaited = waiting.flatMap(({ waits }) => [...waits].flatMap(({ targets }) => targets));
    const needed = new Set([...awaited, ...this.#all.reach(awaited)]);
    const hasRoom = working + waiting.length < this.plan.limit;
    const candidates = [...pending.filter(({ name }) => needed.has(name)), ...(hasRoom ? pending : [])];
    const readyBy = (graph: Graph): Task | undefined =>
      candidates.find((task) => this.#upstreams(graph, task).every(({ outputs }) => outputs === "ready"));
    const next = readyBy(this.#all) ?? (working === 0 ? readyBy(this.plan.required) : undefined);
    if (next) this.#start(next);
    return next !== undefined;
  }

  #start(task: Task): void {
    task.isStarted = true;
    const turn: Turn = {
      awaitUpstream: (name) => this.#awaitUpstream(task, name),
      awaitDependents: (hasFailed) => this.#awaitDependents(task, hasFailed),
    };
    const failure = (error: unknown): Ending => {
      if (task.heldBackBy) return { result: "skipped", because: task.heldBackBy };
      return this.plan.signal?.aborted ? { result: "cancelled" } : { result: "failed", error };
    };
    void Promise.resolve()
      .then(() => this.plan.run(task.name, turn))
      .then((): Ending => ({ result: "succeeded" }), failure)
      .then((ending) => this.#end(task, ending))
      .finally(this.#advance);
  }

  #end(task: Task, ending: Ending): void {
    task.ending = ending;
    task.outputs ??= ending.result === "succeeded" ? "ready" : "lost";
    task.waits.clear();
    this.#endings.set(task.name, ending);
    this.plan.onEnd?.(task.name, ending);
  }

  async #wait(task: Task, until: Wait["until"], targets: readonly string[]): Promise<void> {
    await new Promise<void>((resume) => {
      task.waits.add({ until, targets, resume });
      this.#advance();
    });
    if (this.plan.signal?.aborted) throw new PurlinError("CANCELLED", "cancelled while waiting for another stack");
  }

  async #awaitUpstream(task: Task, name: string): Promise<void> {
    const upstream = this.#tasks.get(name);
    if (!upstream || upstream === task) return;
    if (!upstream.outputs) {
      const cycle = this.#cycleIfWaiting(task, name);
      if (cycle) throw cycleError(cycle);
      await this.#wait(task, "outputs", [name]);
    }
    if (upstream.outputs === "ready") return;
    task.heldBackBy ??= upstream.heldBackBy ?? name;
    throw new PurlinError("UPSTREAM_FAILED", `it depends on ${name}, which has not succeeded`);
  }

  #cycleIfWaiting(task: Task, upstream: string): string[] | undefined {
    const blocking = new Graph(this.#tasks.keys(), (name) => {
      const { outputs, waits = [] } = this.#tasks.get(name) ?? {};
      const awaited = [...waits].flatMap(({ targets }) => targets);
      if (name === task.name) return [upstream];
      return outputs ? [] : [...this.plan.required.upstreamsOf(name), ...awaited];
    });
    return blocking.cycleThrough(task.name);
  }

  async #awaitDependents(task: Task, hasFailed: boolean): Promise<string[]> {
    const { uses } = this.plan;
    task.outputs ??= hasFailed ? "lost" : "ready";
    // Of two stacks that used each other, neither can wait for the other's end.
    const upstreams = uses.reach([task.name]);
    const dependents = [...uses.reversed.reach([task.name])].filter((name) => !upstreams.has(name));
    await this.#wait(task, "end", dependents);
    return dependents.filter((name) => this.#endings.get(name)?.result !== "succeeded");
  }
}

function cycleError(path: readonly string[]): PurlinError {
  return new PurlinError("STACK_CYCLE", `these stacks depend on each other: ${path.join(" -> ")}`);
}
