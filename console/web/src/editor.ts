import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  closeBrackets,
  closeBracketsKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLDialect, sql } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "./api";

const keywords =
  "all alter and anti as asc asof begin between by call case cast columns commit copy create cross cube default delete desc describe " +
  "distinct drop else end except exclude exists explain false filter first following from full group grouping having if ilike in inner " +
  "insert intersect interval into is join last lateral left like limit macro materialized natural not null nulls offset on or order outer " +
  "over partition pivot preceding qualify range recursive rename replace right rollback rollup rows sample select semi set show summarize " +
  "table temp then to true unbounded union unpivot update use using values view when where window with";

const duckdb = SQLDialect.define({
  keywords,
  types: "bigint blob boolean date decimal double float hugeint int integer json smallint text time timestamp timestamptz uuid varchar",
  builtin: "snowducks_query avg coalesce count date_trunc max median min round row_number strftime sum unnest",
  doubleDollarQuotedStrings: true,
});

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, class: "sql-keyword" },
  { tag: [tags.typeName, tags.standard(tags.name)], class: "sql-function" },
  { tag: tags.string, class: "sql-string" },
  { tag: [tags.number, tags.bool, tags.null], class: "sql-number" },
  { tag: tags.comment, class: "sql-comment" },
]);

const setMistake = StateEffect.define<DecorationSet>();
const mistake = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, change) => change.effects.find((effect) => effect.is(setMistake))?.value ?? marks.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

const reserved = new Set(keywords.split(" "));

function quoted(name: string) {
  return /^[a-z_][a-z0-9_]*$/i.test(name) && !reserved.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;
}

export class Editor {
  /** Names to complete, with their types. */
  cachedColumns: Record<string, string> = {};
  shownColumns: Record<string, string> = {};
  private view: EditorView;

  constructor(parent: Element, text: string, on: { change(edited: boolean): void; run(): void; cancel(): boolean }) {
    const run = () => {
      on.run();
      return true;
    };
    this.view = new EditorView({
      parent,
      doc: text,
      selection: { anchor: text.length },
      extensions: [
        EditorView.cspNonce.of(document.querySelector("script")?.nonce ?? ""),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.lineWrapping,
        lineNumbers(),
        highlightActiveLineGutter(),
        history(),
        drawSelection(),
        bracketMatching(),
        closeBrackets(),
        autocompletion({ icons: false }),
        placeholder("FROM snowducks_query('SELECT * FROM a_snowflake_table')"),
        sql({ dialect: duckdb, upperCaseKeywords: true }),
        EditorState.languageData.of(() => [{ autocomplete: this.complete }]),
        syntaxHighlighting(highlighting),
        mistake,
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
          { key: "Tab", run: acceptCompletion },
          { key: "Escape", run: on.cancel },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.updateListener.of((update) => {
          if (update.docChanged || update.selectionSet) on.change(update.docChanged);
        }),
      ],
    });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  get cursor() {
    return this.view.state.selection.main.head;
  }

  focus() {
    this.view.focus();
  }

  /** Adds a statement after those that are there, and moves to it. */
  append(statement: string) {
    const { state } = this.view;
    const last = syntaxTree(state).topNode.getChildren("Statement").at(-1);
    const unended = last && state.sliceDoc(last.to - 1, last.to) !== ";";
    const changes = state.changes([
      unended ? { from: last.to, insert: ";" } : [],
      { from: state.doc.length, insert: (this.text.trim() && "\n\n") + statement },
    ]);
    this.view.dispatch({ changes, selection: { anchor: changes.newLength }, scrollIntoView: true });
  }

  /** Underlines the word at the problem's position, and returns where that is. */
  mark(problem?: Problem): string | undefined {
    const { state } = this.view;
    if (!problem?.position || state.doc.length === 0) {
      if (state.field(mistake).size > 0) this.view.dispatch({ effects: setMistake.of(Decoration.none) });
      return;
    }
    const at = Math.min([...this.text].slice(0, problem.position - 1).join("").length, state.doc.length - 1);
    const to = Math.max(state.wordAt(at)?.to ?? 0, at + 1);
    const underline = Decoration.mark({ class: "sql-mistake", attributes: { title: problem.message } });
    this.view.dispatch({ effects: setMistake.of(Decoration.set(underline.range(at, to))) });
    const line = state.doc.lineAt(at);
    return `line ${line.number}, column ${at - line.from + 1}`;
  }

  private complete = (context: CompletionContext) => {
    const word = context.matchBefore(/[\p{L}_][\p{L}\d_]*/u);
    if ((!word && !context.explicit) || /Comment|Quoted/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;
    const options = new Map<string, Completion>();
    for (const [label, detail] of Object.entries({ ...this.cachedColumns, ...this.shownColumns })) {
      options.set(label.toLowerCase(), { label, detail, apply: quoted(label), boost: 1 });
    }
    return { from: word?.from ?? context.pos, options: [...options.values()], validFor: /^[\p{L}\d_]*$/u };
  };
}
