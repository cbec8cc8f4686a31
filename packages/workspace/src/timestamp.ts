// YAML's timestamps. Pulumi turns one in config into text, in one way in a stack file and in another in a project file.

export interface Timestamp {
  /** `2001-12-14` */
  readonly date: string;
  /** `21:59:43.1` */
  readonly time: string;
  /** `-05:00`, or undefined for UTC. */
  readonly offset: string | undefined;
}

export type TimestampFormat = (timestamp: Timestamp) => string;

const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+](?:[01]\d|2[0-4]):[0-5]\d)?)?$/;

export function parseTimestamp(text: string): Timestamp | undefined {
  const [, year, month, day, separator = " ", hour, minute, second, fraction = "", zone] = TIMESTAMP.exec(text) ?? [];
  // A time has a zone after a `T`, and none after a space.
  if (!year || separator.startsWith(" ") === (zone !== undefined)) return undefined;
  const padded = (parts: (string | undefined)[]): string[] => parts.map((part = "") => part.padStart(2, "0"));
  const date = [year, ...padded([month, day])].join("-");
  const time = padded([hour, minute, second]).join(":");
  // `Date` moves 30 February on to March.
  const moment = new Date(`${date}T${time}Z`);
  if (Number.isNaN(moment.getTime()) || !moment.toISOString().startsWith(`${date}T${time}`)) return undefined;
  const nanoseconds = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, "");
  return { date, time: time + nanoseconds, offset: zone && /[1-9]/.test(zone) ? zone : undefined };
}

/** `2001-12-14 21:59:43.1 -0500 -0500`, as Go prints a time. */
export const STACK_TIMESTAMP: TimestampFormat = ({ date, time, offset }) => {
  const zone = offset?.replace(":", "");
  return `${date} ${time} ${zone ?? "+0000"} ${zone ?? "UTC"}`;
};

/** `2001-12-14T21:59:43.1-05:00` */
export const PROJECT_TIMESTAMP: TimestampFormat = ({ date, time, offset = "Z" }) => `${date}T${time}${offset}`;
