import { problemOf, type Session, showProblem } from "./api";
import { ask, badge, button, fill, h, placeholder } from "./dom";
import { age, bytes, count, plural, runKey } from "./format";

type Entry = Record<
  "hash" | "sql" | "role" | "complete" | "rows" | "bytes" | "age_seconds" | "expired" | "hits" | "all_entries" | "all_bytes",
  string
> & {
  params: string | null;
};

/** The cached results that this user may see. */
export class CacheView {
  private filter = h("input", { type: "search", placeholder: "Filter by SQL or hash", ariaLabel: "Filter", oninput: () => this.load() });
  private total = h("p", "subtitle");
  private messages = h("div", { role: "status" });
  private list = h("div", "card");
  readonly element = h(
    "main",
    "page",
    h("header", {}, h("div", {}, h("h1", {}, "Cache"), this.total), this.filter),
    this.messages,
    this.list,
  );
  private loading = new AbortController();

  constructor(
    private session: Session,
    private open: (sql: string) => void,
  ) {}

  enter() {
    fill(this.messages);
    fill(this.total, "Loading…");
    this.filter.focus();
    this.load();
  }

  private async load() {
    this.loading.abort();
    this.loading = new AbortController();
    const { signal } = this.loading;
    try {
      this.draw(await this.session.call<Entry[]>("cache", { text: this.filter.value }, signal));
    } catch (error) {
      if (!signal.aborted) fill(this.messages, showProblem(problemOf(error)));
    }
  }

  private draw(entries: Entry[]) {
    const all = Number(entries[0]?.all_entries ?? 0);
    const listed = all > entries.length ? `; the ${entries.length} used last are listed` : "";
    fill(this.total, `${plural(all, "result")}, ${bytes(Number(entries[0]?.all_bytes ?? 0))}${listed}`);
    if (entries.length === 0) {
      const advice = `Run a snowducks_query() with ${runKey}, or query the Postgres port.`;
      fill(
        this.list,
        this.filter.value
          ? placeholder("No match", "No cached result has that in its SQL or hash.")
          : placeholder("Nothing is cached yet", advice),
      );
      return;
    }
    const headings = ["SQL", "Rows", "Size", "Age", "Hits", ""].map((name) => h("th", {}, name));
    fill(
      this.list,
      h("table", "entries", h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...entries.map((entry) => this.line(entry)))),
    );
  }

  private line(entry: Entry) {
    const figure = (label: string, text: string) => {
      const cell = h("td", "figure", text);
      cell.dataset.label = label;
      return cell;
    };
    const drop = async () => {
      const warning = h("div", {}, h("pre", {}, entry.sql), h("p", {}, "Its next use will fetch it from the warehouse again."));
      if ((await ask("Drop this result?", warning, "Keep", "Drop")) === "Drop") this.act("drop", entry);
    };
    return h(
      "tr",
      {},
      h(
        "td",
        {},
        h("code", { title: entry.sql }, entry.sql),
        h(
          "div",
          "about",
          `${entry.hash} · ${entry.role}`,
          entry.complete === "false" && badge("sample", "sample", "Only the first rows of its query"),
          entry.expired === "true" && badge("expired", "miss"),
          entry.params && badge("parameters", "", entry.params),
        ),
      ),
      figure("rows", count(Number(entry.rows))),
      figure("size", bytes(Number(entry.bytes))),
      figure("age", age(Number(entry.age_seconds))),
      figure("hits", count(Number(entry.hits))),
      h(
        "td",
        "actions",
        button("Open", () => this.act("open", entry), { className: "open" }),
        button("Refresh", () => this.act("refresh", entry), { className: "refresh", title: "Fetch it from the warehouse again" }),
        button("Drop", drop, { className: "drop" }),
      ),
    );
  }

  private async act(action: "open" | "refresh" | "drop", { hash }: Entry) {
    const request = new AbortController();
    const cancel = button("Cancel", () => request.abort());
    if (action === "refresh") fill(this.messages, h("div", "problem note progress", h("progress"), `Fetching ${hash} again`, cancel));
    this.list.inert = true;
    try {
      const reply = await this.session.call<string>("entry", { action, hash }, request.signal);
      if (action === "open") return this.open(reply);
      fill(this.messages, h("div", "problem note", `${action === "drop" ? "Dropped" : "Refreshed"} ${hash}.`));
      await this.load();
    } catch (error) {
      fill(this.messages, !request.signal.aborted && showProblem(problemOf(error)));
    } finally {
      this.list.inert = false;
    }
  }
}
