// Making elements. Corpus text enters the page only as text nodes, never as markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const classes = (...names) => names.filter(Boolean).join(" ");

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values, least = 0) => values.reduce((most, value) => Math.max(most, value), least);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (start, stop) => Array.from({ length: stop - start }, (_, k) => start + k);
const numeral = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;

const ruler = document.createElement("canvas").getContext("2d");
const fontFamily = getComputedStyle(document.body).fontFamily;

function textWidth(text, size) {
  ruler.font = `${size}px ${fontFamily}`;
  return ruler.measureText(text).width;
}

// A picture shrinks a little to fit its room, and then scrolls.
function picture(width, height, attributes, ...children) {
  const style = { "max-width": `${width}px`, "min-width": `${0.72 * width}px` };
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, style, ...attributes }, children);
}

function toggle(label, pressed, onclick, key) {
  const title = key && `Key: ${key}`;
  return html("button", { id: `toggle-${label}`, type: "button", "aria-pressed": pressed, title, onclick }, label);
}

// Drawing anew replaces the element that had the focus, so hand the focus to its successor.
function redraw(container, ...children) {
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren(...children.flat().filter(Boolean));
  if (focused) (byId(focused.id) ?? container).focus({ preventScroll: true });
}

// How many rows each growing list of the panel shows, once the reader has asked for more. Back brings them again.
let grown = new Map();

function growingList(name, items, row, { first, step, noun }) {
  const more = html("button", { type: "button", class: "more", onclick: () => growTo(shown + step)[0].focus() });
  const list = html("div", {}, more);
  let shown = 0;
  function growTo(count) {
    const added = items.slice(shown, count).map((item, k) => filled(row(item), { id: `in-${name}-${shown + k}` }, []));
    grown.set(name, (shown += added.length));
    more.before(...added);
    more.textContent = counted(items.length - shown, `more ${noun}`);
    more.hidden = shown === items.length;
    return added;
  }
  growTo(grown.get(name) ?? first);
  return list;
}

const bar = (share) => html("span", { class: "bar" }, html("span", { style: { width: `${100 * share}%` } }));

function scoreBadge(score, label = "") {
  const grade = score < 0.35 ? "poor" : score < 0.7 ? "fair" : "good";
  const title = "From 0, not a translation, to 1";
  return html("span", { class: `score ${grade}`, title }, bar(score), label + score.toFixed(2));
}
