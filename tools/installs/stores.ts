// PgBouncer, which conda-forge lacks. Its Debian packages are only unpacked, because installing them starts a service.
import { at, type Install } from "./commands.js";

/** With folders of its own, apt-get needs no root. */
const APT = 'apt-get -o "Dir::Cache=$0/apt" -o "Dir::State::lists=$0/apt/lists" -o Debug::NoLocking=true';
const UNPACK = [
  'mkdir -p "$0/apt/archives/partial" "$0/apt/lists/partial"',
  `${APT} update`,
  `${APT} install --yes --reinstall --download-only --no-install-recommends pgbouncer`,
  'for archive in "$0"/apt/archives/*.deb; do dpkg --extract "$archive" "$0"; done',
  'rm -r "$0/apt"',
].join(" && ");

export const INSTALLS: Readonly<Record<string, Install>> = {
  pgbouncer: { commands: [["sh", "-c", UNPACK, at("pgbouncer")]] },
};
