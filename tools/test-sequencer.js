// Starts the slow kinds of test first, so that no core is left idle behind one long file at the end. In a fresh clone
// jest knows no durations and goes by size, and the slowest files are among the smallest.
import Sequencer from "@jest/test-sequencer";

const SLOWEST_FIRST = ["integration", "isolated", "e2e", "unit"];
const rank = (test) => SLOWEST_FIRST.indexOf(test.context.config.displayName.name);

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
