// Building elements. A string always becomes a text node, and so can never be markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** `h("p.note.wide", {title}, ...children)` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const byId = (id) => document.getElementById(id);

/** Wrap a slow `load`, so that `show` gets only the reply to the latest call. */
export function latest(load, show) {
  let newest = 0;
  return async (...given) => {
    const own = ++newest;
    const loaded = await load(...given);
    if (own === newest) show(loaded, ...given);
  };
}
