// The checks of the last window, as one stacked bar for each sixtieth of it.

const barCount = 60;

function checksChart(history, windowSeconds, caption) {
  const now = Date.now();
  const step = (windowSeconds * 1000) / barCount;
  const bars = Array.from({ length: barCount }, () => ({ checks: 0, failed: 0 }));
  for (const bucket of history) {
    const bar = bars[barCount - 1 - Math.max(0, Math.floor((now - Date.parse(bucket.start)) / step))] ?? {};
    bar.checks += bucket.checks;
    bar.failed += bucket.failed ?? 0;
  }
  const tallest = Math.max(1, ...bars.map((bar) => bar.checks));
  const part = (tone, count) => {
    const node = element(`i.${tone}`);
    node.style.height = `max(2px, ${(100 * count) / tallest}%)`;
    return count > 0 && node;
  };
  const columns = bars.map(({ checks, failed }, i) => withProperties(element("div", part("bad", failed), part("good", checks - failed)), {
    title: `${new Date(now - (barCount - i) * step).toLocaleTimeString([], { timeStyle: "short" })}: ${checks - failed} passed, ${failed} failed`,
  }));
  const total = (field) => bars.reduce((sum, bar) => sum + bar[field], 0);
  return [
    withProperties(element("div.chart", columns), {
      role: "img", ariaLabel: `${counted(total("checks"), "check")} in the last ${span(windowSeconds)}, of which ${total("failed")} failed`,
    }),
    element("div.axis", element("span", `${span(windowSeconds)} ago`), element("span", caption), element("span", "now")),
  ];
}
