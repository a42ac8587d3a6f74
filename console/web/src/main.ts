import { post, Session } from "./api";
import { CacheView } from "./cache";
import { CostView } from "./cost";
import { button, fill, h, stored } from "./dom";
import { brand, linkToken, openTab } from "./login";
import { QueryView } from "./query";

const root = document.documentElement;
root.dataset.theme = stored.get("theme") ?? "";

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  stored.set("theme", root.dataset.theme);
}

async function logOut() {
  await post("logout", {});
  location.replace("/");
}

addEventListener("hashchange", () => linkToken() && location.reload());

const session = new Session(await openTab());
const query = new QueryView(session);
const cache = new CacheView(session, (sql) => {
  location.hash = "query";
  query.open(sql);
});
const views = Object.entries({ Query: query, Cache: cache, Cost: new CostView(session) }).map(([name, view]) => ({
  view,
  link: h("a", { href: `#${name.toLowerCase()}` }, name),
}));

function route() {
  const current = views.find(({ link }) => link.hash === location.hash)?.view ?? query;
  for (const { view, link } of views) {
    view.element.hidden = view !== current;
    link.ariaCurrent = view === current ? "page" : null;
  }
  if (current !== query) query.leave();
  current.enter();
}

const notice = h("div", { role: "alert" });
session.onRenewed = () => {
  const words = "This page has a new session. The last one's temporary tables, settings and role are gone.";
  fill(
    notice,
    h(
      "div",
      "problem warning progress",
      words,
      button("Dismiss", () => fill(notice)),
    ),
  );
};

fill(
  document.body,
  h(
    "header",
    "top-bar",
    brand(),
    h("nav", {}, ...views.map(({ link }) => link)),
    h("span", "user", session.tab.user),
    button("◐", switchTheme, { id: "theme", className: "quiet", ariaLabel: "Switch between light and dark", title: "Light or dark" }),
    button("Log out", logOut, { id: "logout", className: "quiet" }),
  ),
  notice,
  ...views.map(({ view }) => view.element),
);
addEventListener("hashchange", route);
route();
