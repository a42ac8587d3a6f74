import { h } from "./dom";

export interface Problem {
  code: string;
  message: string;
  detail?: string;
  hint?: string;
  position?: number;
}

export interface Column {
  name: string;
  type: string;
  numeric?: boolean;
}

export type Row = (string | null)[];

export interface Answer {
  same?: boolean;
  cte?: string;
  tag?: string;
  columns?: Column[];
  rows?: Row[];
  complete?: boolean;
  unfetched?: boolean;
  sample?: boolean;
  outcome?: string;
  reason?: string;
  age: number;
  elapsed: number;
  notices?: Problem[];
}

export interface Summary {
  nulls: number;
  min?: string;
  max?: string;
  bins?: number[];
  top?: { value: string; count: number }[];
  distinct?: number;
  many?: boolean;
}

export interface Tab {
  tab: string;
  user: string;
  example: string;
}

export class Refusal extends Error {
  constructor(
    readonly problem: Problem,
    readonly status: number,
  ) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return error.problem;
  return { code: "08006", message: "snowducks does not answer", hint: "Check that it is still running." };
}

export function showProblem(problem: Problem, kind = "error") {
  return h(
    "div",
    `problem ${kind}`,
    h("p", {}, h("strong", {}, problem.message), kind === "error" && h("span", "code", problem.code)),
    problem.detail && h("p", "detail", problem.detail),
    problem.hint && h("p", {}, problem.hint),
  );
}

export async function post<Reply>(path: string, body: object, init: RequestInit = {}): Promise<Reply> {
  const response = await fetch(`/api/${path}`, { method: "POST", body: JSON.stringify(body), ...init });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply, response.status);
  return reply;
}

/** This page's session on the server. */
export class Session {
  /** Told when the server has ended the session, and a new one has taken its place. */
  onRenewed = () => {};
  private renewal?: Promise<void>;

  constructor(public tab: Tab) {
    addEventListener("pagehide", () => post(`close?tab=${this.tab.tab}`, {}, { keepalive: true }).catch(() => {}));
  }

  /** A statement that was asked for is not repeated in a new session, which may have another role. */
  async call<Reply>(path: string, body: object = {}, signal?: AbortSignal): Promise<Reply> {
    const { tab } = this.tab;
    try {
      return await post(`${path}?tab=${tab}`, body, { signal });
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) location.reload();
      if (!(error instanceof Refusal) || error.status !== 410) throw error;
      if (tab === this.tab.tab) this.renewal ??= this.renew();
      await this.renewal;
      if ("asked" in body && body.asked)
        throw new Refusal({ ...error.problem, hint: "Nothing ran. Run it again, in the new session." }, 410);
      return post(`${path}?tab=${this.tab.tab}`, body, { signal });
    }
  }

  private async renew() {
    try {
      const tab = await post<Tab>("open", {});
      if (tab.user !== this.tab.user) location.reload();
      this.tab = tab;
      this.onRenewed();
    } finally {
      this.renewal = undefined;
    }
  }
}
