// The two pages of a login through the browser. They have no script, and load nothing.
import { createHash } from "node:crypto";
import { Answer } from "../http/route.js";

const STYLE = `:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 32rem; margin: 15vh auto 0; padding: 0 1rem; overflow-wrap: anywhere }
button { font: inherit; padding: 0.4rem 1.2rem; margin-right: 1rem }`;
const STYLE_SOURCE = `'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`;

/** `listener` is the origin to which the answer to the form leads. */
export function confirmationPage(user: string, description: string, listener: string): Answer {
  return page(
    "Log in on the command line?",
    `<p>A program on this computer asks for a token that acts as <strong>${escape(user)}</strong>:</p>
<blockquote>${escape(description)}</blockquote>
<p>Go on only if you have just run <code>purlin login</code> or <code>pulumi login</code>.</p>
<form method="post"><button>Log in</button> <a href="/">Cancel</a></form>`,
    listener,
  );
}

export function welcomePage(): Answer {
  return page("You are logged in", `<p>Go back to your terminal, or <a href="/">open the console</a>.</p>`);
}

function page(title: string, markup: string, formTarget = ""): Answer {
  return new Answer(
    `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${title} · Purlin</title><style>${STYLE}</style><main><h1>${title}</h1>${markup}</main></html>`,
    {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": `default-src 'none'; style-src ${STYLE_SOURCE}; form-action 'self' ${formTarget}; frame-ancestors 'none'; base-uri 'none'`,
    },
  );
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
