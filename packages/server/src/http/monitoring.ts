import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Database } from "../database/database.js";
import { Answer, forAnyone, forUsers, type Route } from "./route.js";

export interface Monitoring {
  readonly routes: readonly Route[];
  /** `route` is a pattern, so that no label names a stack. */
  observe(labels: { method: string; route: string; status: number }, seconds: number): void;
}

export function createMonitoring({ db, engine }: Database): Monitoring {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const durations = new Histogram({
    name: "purlin_request_duration_seconds",
    help: "How long requests took",
    labelNames: ["method", "route", "status"],
    registers: [registry],
  });
  function gauge(name: string, help: string, count: () => Promise<{ count: unknown }>): void {
    new Gauge({
      name,
      help,
      registers: [registry],
      async collect() {
        this.set(Number((await count()).count));
      },
    });
  }
  const stacks = db.selectFrom("stacks").select(db.fn.countAll().as("count"));
  const busy = stacks.innerJoin("updates", "updates.id", "active_update").where("lease_expires", ">", engine.now);
  gauge("purlin_stacks", "Stacks in the database", () => stacks.executeTakeFirstOrThrow());
  gauge("purlin_updates_running", "Updates that hold a lease, on all instances", () => busy.executeTakeFirstOrThrow());
  return {
    observe: (labels, seconds) => durations.observe(labels, seconds),
    routes: [
      forAnyone("GET", "/healthz", async () => {
        await db.selectFrom("users").select("name").limit(1).execute();
        return { status: "ok" };
      }),
      forUsers(
        "GET",
        "/metrics",
        async () => new Answer(await registry.metrics(), { "content-type": registry.contentType }),
      ),
    ],
  };
}
