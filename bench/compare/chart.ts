// The chart of the README. Each pair of bars has a scale of its own, on which Pulumi's time is the whole width.
import { type Step, STEPS } from "./cases.js";
import { figure } from "./report.js";
import { PULUMI, PURLIN, type Results } from "./results.js";

const SHOWN: readonly Step[] = [
  "kubernetesEdit",
  "awsEdit",
  "typescriptWarm",
  "create",
  "same",
  "destroy",
  "createDistant",
];
const COLOURS = { [PURLIN]: "#0969da", [PULUMI]: "#8c959f" };
const LEFT = 320;
const BAR_WIDTH = 320;
const BAR_HEIGHT = 16;
const ROW_HEIGHT = 48;

export function chart(results: Results): string {
  const steps = SHOWN.filter((step) => !Number.isNaN(results.speedUp(step)));
  const rows = steps.flatMap((step, row) => {
    const top = 12 + row * ROW_HEIGHT;
    const longest = Math.max(results.median(step, PURLIN), results.median(step, PULUMI));
    const bars = Object.entries(COLOURS).flatMap(([contender, colour], at) => {
      const seconds = results.median(step, contender);
      const width = Math.round((BAR_WIDTH * seconds) / longest);
      const y = top + at * (BAR_HEIGHT + 2);
      return [
        `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR_HEIGHT}" fill="${colour}"/>`,
        `<text x="${LEFT + width + 6}" y="${y + 13}">${contender} ${figure(seconds)} s</text>`,
      ];
    });
    return [`<text x="12" y="${top + 21}">${STEPS[step].replaceAll("`", "")}</text>`, ...bars];
  });
  const box = `0 0 760 ${steps.length * ROW_HEIGHT + 12}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="${box}" width="760" font-family="sans-serif" font-size="13">`,
    `<rect width="100%" height="100%" fill="#fff"/>`,
    ...rows,
    "</svg>\n",
  ].join("\n");
}
