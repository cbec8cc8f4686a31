const CHECK_MS = 250;
/** A small stack stays below this, and so keeps V8's defaults. A changed flag invalidates code that is cached later. */
const LARGE_HEAP_BYTES = 64 * 1024 ** 2;
const GROWTH_PERCENT = 25;

/** V8 lets its heap grow to four times what is in use before it collects. Once the heap is large, this lowers that. */
export function limitHeapGrowth(): void {
  const timer = setInterval(() => {
    const v8 = process.getBuiltinModule("node:v8");
    if (v8.getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    clearInterval(timer);
    v8.setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  }, CHECK_MS).unref();
}
