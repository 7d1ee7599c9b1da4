// How well memories are retained: the tiers now, the spread, and what the coming months will do.

import { call } from "../api.js";
import { card } from "../card.js";
import { h, latest, put, svg } from "../dom.js";
import { capital, counted, number, percent } from "../format.js";
import { empty, heading, meter, panel } from "../parts.js";

const precision = (bits) => (bits ? `${bits}-bit vectors` : "keywords only");

function tiers(all, total) {
  const tile = (tier) =>
    h(
      "div.tier",
      { "data-tier": tier.name },
      h("h3", {}, capital(tier.name)),
      h("strong", {}, number(tier.memories)),
      h("span", {}, precision(tier.bits)),
    );
  const part = (tier) => h("span", { "data-tier": tier.name, "--share": tier.memories / total });
  return [h("div.strip", {}, all.filter((tier) => tier.memories).map(part)), h("div.tiers", {}, all.map(tile))];
}

/** A plot is plain boxes around its marks, so that its labels keep their size at any width. */
function plot(label, marks, vertical, horizontal) {
  const axis = (style, ticks) => h(`div.axis.${style}`, {}, ticks.map((tick) => h("span", {}, tick)));
  return h("div.plot", { role: "img", "aria-label": label }, axis("vertical", vertical), marks, axis("horizontal", horizontal));
}

function spread({ histogram, tiers }) {
  const most = Math.max(...histogram);
  const unit = 2 * 10 ** Math.max(Math.floor(Math.log10(most)) - 1, 0);
  const top = Math.ceil(most / unit) * unit;
  const bars = histogram.map((count, bin) => {
    const [low, high] = [bin / histogram.length, (bin + 1) / histogram.length];
    const title = `${percent(low)} to ${percent(high)}: ${counted(count, "memory", "memories")}`;
    const tier = tiers.find(({ above }) => (low + high) / 2 > above).name;
    return h("span", { title, "data-tier": tier, "data-filled": count > 0, "--share": count / top });
  });
  const marks = h("div.marks.bars", {}, bars.reverse());
  return plot("Memories by retention", marks, [top, top / 2, 0].map(number), ["100%", "75%", "50%", "25%", "0%"]);
}

function forecast({ forecast, tiers }) {
  const last = forecast.at(-1).days;
  const edge = (count) =>
    forecast.map(({ days, shares }) => {
      const below = shares.slice(0, count).reduce((sum, share) => sum + share, 0);
      return `${(100 * days) / last},${100 - 100 * below}`;
    });
  const bands = tiers.map((tier, place) =>
    svg("polygon", { "data-tier": tier.name, points: [...edge(place), ...edge(place + 1).reverse()].join(" ") }, svg("title", {}, capital(tier.name))),
  );
  const marks = svg("svg", { class: "marks", viewBox: "0 0 100 100", preserveAspectRatio: "none" }, bands);
  const ticks = [0.25, 0.5, 0.75].map((part) => String(last * part));
  return plot("Tiers in the days to come", marks, ["100%", "50%", "0%"], ["now", ...ticks, `${last} days`]);
}

function faintest(memories) {
  const kept = ({ retention }) => h("div.meters", {}, h("span", {}, "Retention"), meter(retention), h("span.figure", {}, percent(retention)));
  const about = h("p.about", {}, "Pin one to keep it from fading. Using it restores it too.");
  return h("section.group", {}, h("h2", {}, "Faintest notes"), about, h("div.cards", {}, memories.map((memory) => card(memory, kept(memory)))));
}

function draw(reply) {
  if (reply.total === 0) return empty("retention", "Nothing to plot yet", "Once there are memories, this shows how fresh they are and how they will fade.");
  return [
    panel("Tiers", `${counted(reply.total, "active memory", "active memories")}. A lower tier ranks lower and takes less space; its text stays.`, tiers(reply.tiers, reply.total)),
    h(
      "div.pair",
      {},
      panel("Retention today", "Memories, from fresh to faded.", spread(reply)),
      panel("If none were used again", "Share of each tier, by days of work from now.", forecast(reply)),
    ),
    reply.faintest.length > 0 && faintest(reply.faintest),
  ];
}

export function mount(root) {
  const plots = h("div.stack");
  put(root, heading("Retention", "Unused memories fade with each day of work. Fading never deletes."), plots);
  return latest(() => call("retention"), (reply) => put(plots, draw(reply)));
}
