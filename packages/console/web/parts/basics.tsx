// The small pieces that all pages are made of.
import {
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleSlash,
  CircleX,
  Copy,
  Info,
  LoaderCircle,
  type LucideIcon,
  Search,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import { type ReactNode, useEffect, useId, useState } from "react";
import type { Result } from "../../src/api.js";
import { useParam, useTitle } from "../context.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

const RESULTS: Readonly<Record<Result, readonly [Tone, LucideIcon, string]>> = {
  succeeded: ["good", CircleCheck, "Succeeded"],
  failed: ["bad", CircleX, "Failed"],
  lost: ["bad", Unplug, "Client lost"],
  running: ["info", LoaderCircle, "Running"],
  cancelled: ["warn", CircleSlash, "Cancelled"],
  abandoned: ["warn", CircleSlash, "Not deployed"],
  "not started": ["plain", CircleDashed, "Not started"],
};
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const RELATIVE_MS = 7 * 86_400_000;
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const short = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const relative = new Intl.RelativeTimeFormat("en");

export function Badge({
  tone = "plain",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      {Icon && <Icon className={Icon === LoaderCircle ? "spin" : undefined} />}
      {children}
    </span>
  );
}

export function toneOf(result: Result): Tone {
  return RESULTS[result][0];
}

export function ResultBadge({ result }: { result: Result }): ReactNode {
  const [tone, icon, label] = RESULTS[result];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

/** In the reader's time zone. */
export function Time({ at, isExact }: { at: number | string; isExact?: boolean }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return null;
  const distance = date.getTime() - now;
  const unit = UNITS.find(([, length]) => Math.abs(distance) >= length);
  const near = unit ? relative.format(Math.trunc(distance / unit[1]), unit[0]) : "just now";
  const text = isExact ? exact.format(date) : Math.abs(distance) > RELATIVE_MS ? short.format(date) : near;
  return (
    <time dateTime={date.toISOString()} title={exact.format(date)}>
      {text}
    </time>
  );
}

export function CopyButton({ text, label }: { text: string | (() => string); label: string }): ReactNode {
  const [outcome, setOutcome] = useState("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : text());
      setOutcome("Copied");
    } catch {
      setOutcome("The browser does not allow copying");
    }
    setTimeout(() => setOutcome(""), 2000);
  }
  return (
    <span className="copy">
      <button type="button" className="icon" aria-label={`Copy ${label}`} title="Copy" onClick={() => void copy()}>
        {outcome === "Copied" ? <Check /> : <Copy />}
      </button>
      <span role="status" className={outcome === "Copied" ? "unseen" : "dim"}>
        {outcome}
      </span>
    </span>
  );
}

export function Heading({
  title,
  about,
  children,
}: {
  title: string;
  about?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  useTitle(title);
  return (
    <header className="heading">
      <div>
        <h1>{title}</h1>
        {about && <p className="dim">{about}</p>}
      </div>
      <div className="row">{children}</div>
    </header>
  );
}

export function Card({
  title,
  count,
  tools,
  children,
}: {
  title: string;
  count?: number | undefined;
  tools?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>
          {title} {count !== undefined && <span className="count">{count.toLocaleString("en")}</span>}
        </h2>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export function Notice({
  tone = "info",
  title,
  children,
}: {
  tone?: Tone;
  title: string;
  children?: ReactNode;
}): ReactNode {
  const Icon = tone === "bad" ? CircleAlert : tone === "warn" ? TriangleAlert : Info;
  return (
    <section className={`notice ${tone}`} aria-label={title}>
      <Icon />
      <div>
        <strong>{title}</strong>
        {children}
      </div>
    </section>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

export function Facts({ facts }: { facts: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** On a phone each row becomes a block, whose cells carry their column's name. */
export function Table({
  columns,
  rows,
  empty,
}: {
  columns: readonly string[];
  rows: readonly (readonly [key: string, ...cells: ReactNode[]])[];
  empty: string;
}): ReactNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <table>
      <thead>
        <tr>
          {columns.map((name) => (
            <th key={name}>{name || <span className="unseen">Actions</span>}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([key, ...cells]) => (
          <tr key={key}>
            {cells.map((cell, at) => (
              <td key={at} data-column={columns[at]}>
                {columns[at] ? cell : <div className="row end">{cell}</div>}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Its text is a parameter of the address. That follows with a delay, since browsers limit how often it may change. */
export function SearchBox({ label, param = "find" }: { label: string; param?: string }): ReactNode {
  const [value, setValue] = useParam(param);
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => (setValue(draft), setDraft(undefined)), 150);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
      />
    </label>
  );
}

/** One of a few choices, kept in the address. The first is the default. */
export function Choice({
  label,
  param,
  options,
}: {
  label: string;
  param: string;
  options: Readonly<Record<string, ReactNode>>;
}): ReactNode {
  const [value, setValue] = useParam(param);
  return (
    <div className="choice" role="group" aria-label={label}>
      {Object.entries(options).map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => setValue(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}
