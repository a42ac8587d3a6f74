import { problemOf, type Session, showProblem } from "./api";
import { dayChart, meter } from "./chart";
import { badge, fill, h, placeholder } from "./dom";
import { count, money, percent } from "./format";

type Figure = "spent" | "saved" | "hits" | "misses";
type Sum = Record<Figure | "day", string> & { team: string | null };

interface Costs {
  first: string;
  sums: Sum[];
  method: string;
  price: number;
}

function total(sums: Sum[]) {
  const add = (figure: Figure) => sums.reduce((sum, row) => sum + Number(row[figure]), 0);
  const [hits, misses] = [add("hits"), add("misses")];
  return { spent: add("spent"), saved: add("saved"), hits, misses, rate: hits + misses > 0 ? hits / (hits + misses) : undefined };
}

const rate = (share?: number) => (share === undefined ? "–" : percent(share));

/** What the warehouse has cost and the cache has saved. */
export class CostView {
  private period = h(
    "select",
    { ariaLabel: "Period", onchange: () => this.enter() },
    ...[7, 14, 30, 90].map((days) => h("option", { value: String(days), selected: days === 14 }, `Last ${days} days`)),
  );
  private body = h("div", "costs", h("p", "subtitle", "Loading…"));
  readonly element = h(
    "main",
    "page",
    h(
      "header",
      {},
      h("div", {}, h("h1", {}, "Cost ", badge("estimate", "sample")), h("p", "subtitle", "From the query log. Days are in UTC.")),
      this.period,
    ),
    this.body,
  );

  constructor(private session: Session) {}

  async enter() {
    const days = Number(this.period.value);
    try {
      const costs = await this.session.call<Costs>("cost", { days });
      if (days === Number(this.period.value)) this.draw(costs, days);
    } catch (error) {
      fill(this.body, showProblem(problemOf(error)));
    }
  }

  private draw({ first, sums, method, price }: Costs, length: number) {
    const note = h("p", "method", `${method} A credit is priced at ${money(price)}.`);
    if (sums.length === 0) {
      fill(this.body, h("div", "card", placeholder("No queries in this period", "Hits and fetches show here once there are some.")), note);
      return;
    }
    const all = total(sums);
    const days = Array.from({ length }, (_, i) => new Date(Date.parse(first) + i * 86_400_000).toISOString().slice(0, 10));
    const daily = days.map((day) => total(sums.filter((sum) => sum.day === day)));
    const tile = (name: string, figure: string, about: string) =>
      h("div", "card tile", h("h2", {}, name), h("strong", {}, figure), h("p", {}, about));
    const spending = [
      { name: "Spent", kind: "spent", values: daily.map((day) => day.spent) },
      { name: "Saved", kind: "saved", values: daily.map((day) => day.saved) },
    ];
    fill(
      this.body,
      h(
        "div",
        "tiles",
        tile("Hit rate", rate(all.rate), `${count(all.hits)} of ${count(all.hits + all.misses)} from the cache`),
        tile("Estimated spend", money(all.spent), "Time in the warehouse"),
        tile("Estimated savings", money(all.saved), "Time that hits avoided"),
      ),
      h(
        "div",
        "charts",
        dayChart("Spend and savings by day", days, spending, money),
        dayChart("Hit rate by day", days, [{ name: "Hit rate", kind: "rate", values: daily.map((day) => day.rate) }], percent, 1),
      ),
      teamTable(sums),
      note,
    );
  }
}

function teamTable(sums: Sum[]) {
  const teams = [...new Set(sums.map((sum) => sum.team))]
    .map((name) => ({ name, ...total(sums.filter((sum) => sum.team === name)) }))
    .sort((a, b) => b.spent - a.spent);
  const most = Math.max(...teams.flatMap((team) => [team.spent, team.saved]));
  const lines = teams.map((team) =>
    h(
      "tr",
      {},
      h("td", team.name ? "" : "null", team.name ?? "No team"),
      h("td", {}, meter(team.rate ?? 0, "rate", rate(team.rate))),
      h("td", {}, meter(team.spent / most, "spent", money(team.spent))),
      h("td", {}, meter(team.saved / most, "saved", money(team.saved))),
    ),
  );
  const headings = ["Team", "Hit rate", "Spent", "Saved"].map((name) => h("th", {}, name));
  return h("section", "card", h("table", "teams", h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines)));
}
