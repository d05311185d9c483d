// Elements and formats. A string child always becomes a text node: nothing here parses HTML.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const DAY = { day: "numeric", month: "short", year: "numeric" };
export const date = (at, parts = DAY) => new Date(at).toLocaleString("en-GB", { ...parts, timeZone: "UTC" });
export const moment = (at) => `${date(at, { ...DAY, hour: "2-digit", minute: "2-digit" })} UTC`;
export const number = (value) => value.toLocaleString("en-GB");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const capital = (word) => word[0].toUpperCase() + word.slice(1);

export function clipped(text, most) {
  const letters = Array.from(text);
  return letters.length > most ? `${letters.slice(0, most - 1).join("").trimEnd()}…` : text;
}

// Direction overrides and invisible tags could make a memory read as something that it is not.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
export const visible = (text) => text.replace(UNSEEN, (found) => `\\u{${found.codePointAt(0).toString(16)}}`);
