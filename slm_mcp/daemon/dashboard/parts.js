// Small pieces that every view uses.

import { h } from "./dom.js";
import { capital, prose } from "./format.js";
import { icon } from "./icons.js";

export function button(label, onclick, { symbol, style = "plain" } = {}) {
  return h(`button.${style}`, { type: "button", onclick }, symbol && icon(symbol), label);
}

export function iconButton(label, symbol, onclick) {
  return h("button.bare", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));
}

export function heading(title, about, ...actions) {
  return h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, about)), actions);
}

export function empty(symbol, title, advice, ...actions) {
  return h("div.empty", {}, icon(symbol), h("h2", {}, title), h("p", {}, prose(advice)), actions);
}

export const backLink = (view) => h("a.back", { href: `#/${view}` }, icon("back"), capital(view));

export const caution = (text) => h("p.caution", {}, icon("warning"), h("span", {}, prose(text)));

export const meter = (share) => h("span.meter", { "--share": Math.min(Math.max(share, 0), 1) });

export function panel(title, about, ...content) {
  return h("section.panel", {}, h("h2", {}, title), about && h("p.about", {}, about), content);
}

/** A search field that calls `onsearch` once typing pauses. The browser is told to keep none of it. */
export function searchBox(label, onsearch) {
  let timer;
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(onsearch, 160);
    },
  });
  return [h("label.search", {}, icon("search"), input, h("kbd", {}, "/")), input];
}
