// Numbers, times and memory text, as people read them.

import { h } from "./dom.js";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const day = (iso) => dates.format(new Date(iso));
export const clock = (iso) => times.format(new Date(iso));
export const moment = (iso) => `${day(iso)}, ${clock(iso)}`;

function ago(iso) {
  const minutes = Math.floor((Date.now() - new Date(iso)) / 60_000);
  if (minutes < -1 || minutes > 14 * 1440) return day(iso);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 1440) return relative.format(-Math.floor(minutes / 60), "hour");
  const midnight = (date) => date.setHours(0, 0, 0, 0);
  return relative.format(Math.round((midnight(new Date(iso)) - midnight(new Date())) / 86_400_000), "day");
}

export const when = (iso) => h("time", { datetime: iso, title: moment(iso) }, ago(iso));

/** Text with its `quoted code` set apart. */
export function prose(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, place) => (place % 2 ? h("code", {}, part) : part));
}

export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text);
