import { type Answer, problemOf, type Session } from "./api";
import { button, fill, h, stored } from "./dom";
import { Editor } from "./editor";
import { count, duration, runKey } from "./format";
import { ResultPane } from "./result";

const welcome = `-- This is DuckDB SQL, and it runs as you type. To bring in a Snowflake query, write
--   FROM snowducks_query('SELECT * FROM my_table')
-- and press ${runKey}. It is fetched once; after that, change anything around it for free.
SELECT sql, rows, hits, fetched_at
FROM snowducks.cache
ORDER BY last_used DESC`;

/** The editor above its result. */
export class QueryView {
  private editor: Editor;
  private result: ResultPane;
  private runButton = button("Run", () => this.run(), { id: "run", className: "primary", title: "Run, and fetch what is not cached" });
  private cancelButton = button("Cancel", () => this.cancel(), { id: "cancel", hidden: true, title: "Escape" });
  private progress = h("span", "progress");
  readonly element: HTMLElement;

  private sequence = 0;
  private pending?: { request: AbortController; asked: boolean };
  /** The editor's text has had no answer, because it changed during a run or its preview was stopped. */
  private owed = false;

  constructor(private session: Session) {
    const { user, example } = session.tab;
    const key = `${example ? "example" : "text"} of ${user}`;
    const pane = h("div", "editor");
    this.editor = new Editor(pane, stored.get(key) ?? (example || welcome), {
      change: (edited) => {
        if (edited) stored.set(key, this.editor.text);
        if (this.pending?.asked)
          this.owed ||= edited; // a fetch that was asked for is not thrown away
        else this.send(false, !edited && !this.pending);
      },
      run: () => this.run(),
      cancel: () => this.cancel(),
    });
    this.runButton.append(h("kbd", {}, runKey));
    this.result = new ResultPane(session, [this.runButton, this.cancelButton, this.progress]);
    this.element = h("main", "query", pane, splitter(pane), this.result.element);
    this.element.onkeydown = (event) => {
      if (event.defaultPrevented) return;
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.run();
      if (event.key === "Escape") this.cancel();
    };
    this.send(example !== "" && this.editor.text === example);
  }

  enter() {
    this.editor.focus();
    if (this.owed && !this.pending) this.send(false);
    this.loadColumns();
  }

  /** Stops a preview, since the other views need the session. */
  leave() {
    if (this.pending && !this.pending.asked) this.owed = this.cancel();
  }

  open(statement: string) {
    this.editor.append(statement);
  }

  private run() {
    if (!this.pending?.asked) this.send(true);
  }

  private cancel(): boolean {
    this.pending?.request.abort();
    return this.pending !== undefined;
  }

  private async send(asked: boolean, moved = false) {
    this.pending?.request.abort();
    if (!moved) this.result.abandon();
    const pending = { request: new AbortController(), asked };
    const { signal } = pending.request;
    const { text, cursor } = this.editor;
    const sequence = ++this.sequence;
    this.pending = pending;
    this.owed = false;
    const started = performance.now();
    const ticker = setInterval(() => this.showProgress(pending, started), 250);
    const answer = await this.session.call<Answer>("query", { sequence, text, cursor, asked, moved }, signal).catch(problemOf);
    clearInterval(ticker);
    if (this.pending !== pending) return;
    this.pending = undefined;
    this.setBusy(false);
    if (signal.aborted) {
      this.result.refuse({ code: "57014", message: "Cancelled" }, "note");
    } else if ("code" in answer && answer.code === "25006" && !asked) {
      this.editor.mark();
      this.result.refuse({ ...answer, message: `Press ${runKey} to run this`, hint: `Not previewed: ${answer.message}.` }, "note");
    } else if ("code" in answer) {
      const place = this.owed ? undefined : this.editor.mark(answer);
      this.result.refuse({ ...answer, code: place ? `${place} · ${answer.code}` : answer.code }, "error");
    } else if (!answer.same) {
      this.editor.mark();
      this.editor.shownColumns = Object.fromEntries((answer.columns ?? []).map(({ name, type }) => [name, type]));
      this.result.show(sequence, answer);
    }
    if (this.owed) this.send(false);
    if (asked) this.loadColumns();
  }

  private setBusy(busy: boolean) {
    const hadFocus = document.activeElement === (busy ? this.runButton : this.cancelButton);
    this.cancelButton.hidden = !busy;
    this.runButton.hidden = busy;
    if (hadFocus) (busy ? this.cancelButton : this.runButton).focus();
    this.result.element.classList.toggle("busy", busy);
    if (!busy) fill(this.progress);
  }

  private async showProgress(pending: { asked: boolean }, started: number) {
    const none = { rows: 0, total: -1 };
    const { rows, total } = pending.asked ? await this.session.call<typeof none>("progress").catch(() => none) : none;
    if (this.pending !== pending) return;
    this.setBusy(true);
    const words = total > 0 ? `Fetched ${count(rows)} of ${count(total)} rows` : "Running";
    fill(
      this.progress,
      h("progress", total > 0 ? { max: total, value: rows } : {}),
      `${words} · ${duration((performance.now() - started) / 1000)}`,
    );
  }

  private async loadColumns() {
    this.editor.cachedColumns = await this.session.call<Record<string, string>>("columns").catch(() => this.editor.cachedColumns);
  }
}

function splitter(pane: HTMLElement) {
  const bar = h("div", { className: "splitter", tabIndex: 0, role: "separator", ariaLabel: "Height of the editor" });
  const resize = (height: number) => {
    pane.style.height = `${height}px`;
    bar.ariaValueNow = String(Math.round((100 * height) / innerHeight));
    stored.set("editor height", String(height));
  };
  const height = stored.get("editor height");
  if (height) resize(Number(height));
  bar.onpointerdown = (event) => bar.setPointerCapture(event.pointerId);
  bar.onpointermove = (event) => {
    if (bar.hasPointerCapture(event.pointerId)) resize(Math.max(0, event.clientY - pane.offsetTop));
  };
  bar.onkeydown = (event) => {
    const step = { ArrowUp: -24, ArrowDown: 24 }[event.key];
    if (step) resize(pane.offsetHeight + step);
  };
  return bar;
}
