import type { Summary } from "./api";
import { h, svg } from "./dom";
import { count, percent } from "./format";

/** Draws a column's histogram or commonest values, above its range or number of values and its share of nulls. */
export function drawSummary(summary: Summary, rows: number): HTMLElement[] {
  const nulls = h(
    "span",
    { className: summary.nulls ? "nulls" : "", title: `${count(summary.nulls)} null` },
    `${percent(summary.nulls / rows)} null`,
  );
  const foot = (text: string) => h("div", "foot", h("span", { title: text }, text), nulls);
  if (summary.bins) {
    const range = summary.min === summary.max ? `${summary.min}` : `${summary.min} – ${summary.max}`;
    return [h("div", { className: "picture", title: range }, histogram(summary.bins)), foot(range)];
  }
  if (summary.many) return [h("div", "picture many", "many values"), foot(`>${count(summary.distinct ?? 0)} distinct`)];
  const top = summary.top ?? [];
  const lines = top.slice(0, 2).map(({ value, count: times }) => {
    const line = h("div", "top", h("span", {}, value), h("span", {}, percent(times / rows)));
    line.style.setProperty("--share", `${(100 * times) / rows}%`);
    return line;
  });
  const title = top.map(({ value, count: times }) => `${value}: ${count(times)}`).join("\n");
  return [h("div", { className: "picture", title }, ...lines), foot(top.length ? `${count(summary.distinct ?? 0)} distinct` : "")];
}

function histogram(bins: number[]) {
  const tallest = Math.max(...bins);
  const bars = bins.map((n, i) => {
    const height = n && Math.max(1.5, (30 * n) / tallest);
    return svg("rect", { x: i * 10, y: 30 - height, width: 9, height });
  });
  return svg("svg", { class: "histogram", viewBox: "0 0 159 30", preserveAspectRatio: "none", "aria-hidden": "true" }, ...bars);
}
