// Line icons, each one path on a grid of 20.

import { svg } from "./dom.js";

const PATHS = {
  memories: "M5 3h10a1 1 0 0 1 1 1v13l-6-3.5L4 17V4a1 1 0 0 1 1-1z",
  review: "M10 2.5l6 2.2v5c0 3.6-2.5 6.3-6 7.8-3.5-1.5-6-4.2-6-7.8v-5zM7.5 10l1.8 1.8L12.7 8",
  conversations: "M4.5 4h11A1.5 1.5 0 0 1 17 5.5v7a1.5 1.5 0 0 1-1.5 1.5H9l-3.5 3v-3h-1A1.5 1.5 0 0 1 3 12.5v-7A1.5 1.5 0 0 1 4.5 4z",
  retention: "M3 3v14h14M6 5c1 5.5 4.5 8 10.5 8.5",
  patterns: "M4 9V8a3 3 0 0 1 3-3h9l-2.5-2.5M16 11v1a3 3 0 0 1-3 3H4l2.5 2.5",
  code: "M6.5 6l-4 4 4 4M13.5 6l4 4-4 4M11.2 4L8.8 16",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4",
  pin: "M7 3h6M8 3v5l-2.5 3.5h9L12 8V3M10 11.5V17",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  edit: "M3.5 16.5l.8-3.6 9-9a1.5 1.5 0 0 1 2.1 0l.7.7a1.5 1.5 0 0 1 0 2.1l-9 9z",
  retract: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM5 5l10 10",
  restore: "M7 4L3.5 7.5 7 11M4 7.5h8a4.25 4.25 0 0 1 0 8.5H8",
  forget: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5L5.8 17h8.4L15 5.5",
  check: "M4 10.5l4 4 8-9",
  theme: "M16.5 11.5A7 7 0 1 1 8.5 3.5a5.8 5.8 0 0 0 8 8z",
  keys: "M3.5 5h13a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1h-13a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM7 12h6M6 8.5h.01M10 8.5h.01M14 8.5h.01",
  injected: "M11 2.5L4.5 11H10l-1 6.5L15.5 9H10z",
  warning: "M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.2v.01",
  back: "M12 4l-6 6 6 6",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
