import { post, problemOf, Refusal, showProblem, type Tab } from "./api";
import { fill, h } from "./dom";

export const brand = () => h("div", "brand", h("img", { src: "/dist/icon.svg", alt: "" }), h("span", {}, "snowducks"));

export const linkToken = () => new URLSearchParams(location.hash.slice(1)).get("token");

/** Opens a session by the link's token, by the cookie, or else by asking who this is. */
export async function openTab(): Promise<Tab> {
  const token = linkToken();
  let failure: unknown;
  if (token) {
    history.replaceState(null, "", "/");
    await post("login", { token }).catch((error) => {
      failure = error;
    });
  }
  try {
    return await post<Tab>("open", {});
  } catch (error) {
    return askPassword(error instanceof Refusal && error.status === 401 ? failure : error);
  }
}

function askPassword(failure: unknown): Promise<Tab> {
  const user = h("input", { id: "user", autocomplete: "username", autocapitalize: "none", required: true });
  const password = h("input", { id: "password", type: "password", autocomplete: "current-password", required: true });
  const messages = h("div", { role: "alert" }, failure !== undefined && showProblem(problemOf(failure)));
  const form = h(
    "form",
    "login card",
    brand(),
    h("p", "subtitle", "Open the link that snowducks printed, or log in as you would from psql."),
    h("label", {}, "User", user),
    h("label", {}, "Password", password),
    messages,
    h("button", "primary", "Log in"),
  );
  fill(document.body, form);
  user.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      try {
        await post("login", { user: user.value, password: password.value });
        resolve(await post<Tab>("open", {}));
      } catch (error) {
        fill(messages, showProblem(problemOf(error)));
        password.select();
      }
    };
  });
}
