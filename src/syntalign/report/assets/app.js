// Ties the list, the search, the panel, the history and the keys together.

const [main, searchBox] = [byId("main"), byId("search")];
const list = new List(byId("list"), (item, how) => go({ item }, how));
const pageTitle = document.title;
const FIRST_VIEW = { item: null, order: orders[0], typed: "", mark: "" };

let view = {};
let query = null;
// The present entry of the history, and how the reader came to it: "typed", "stepped", "listed" or "chosen".
let entry = {};
const places = new Map(); // Where the reader was in each entry that has been left.

// A run of keystrokes, or of steps through like rows, makes one entry, so that Back undoes it at once.
function go(changes, how = "chosen") {
  const before = view;
  leave();
  show({ ...view, mark: "", ...changes }, how === "typed");
  const isRetyped = [view.typed, before.typed].every((typed, k, both) => !typed.startsWith(both[1 - k]));
  const goesOn = { typed: !isRetyped, stepped: view.item?.type === before.item?.type }[how] && how === entry.how;
  const address = addressOf(view);
  entry = { id: Math.random(), how };
  history[goesOn || address === addressOf(before) ? "replaceState" : "pushState"](entry, "", address);
  reveal(how === "chosen" || how === "stepped");
}

const follow = (address) => go(viewAt(address, view));
const scrollers = () => [main, document.scrollingElement, list.element, ...main.querySelectorAll("#diagram, .matrix")];

function leave() {
  const scrolls = scrollers().map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
  places.set(entry.id, { scrolls, grown, focus: document.activeElement?.id });
  grown = new Map();
}

function showAddress() {
  leave();
  entry = history.state ?? { id: Math.random() };
  history.replaceState(entry, "");
  const place = places.get(entry.id);
  grown = place?.grown ?? grown;
  Object.assign(display, displayAt(location.hash));
  show(viewAt(location.hash, FIRST_VIEW));
  if (!place) return reveal(Boolean(location.hash));
  scrollers().forEach((element, k) => element.scrollTo(...(place.scrolls[k] ?? [0, 0])));
  if (main.contains(byId(place.focus))) byId(place.focus).focus({ preventScroll: true });
}

function show(next, isTyped) {
  const isNewList = next.order !== view.order || next.typed !== view.typed;
  view = next;
  if (isNewList) fillList();
  // A search shows its first result. But it keeps a group of findings that has any, and an empty one changes nothing.
  if (isTyped && query && !(view.item?.type === "group" && list.items.includes(view.item))) view.item = null;
  if (view.item === null) view.item = (!query && view.order.home) || (list.items[0] ?? null);
  list.select(view.item);
  drawPanel();
  document.title = view.item ? `${TYPES[view.item.type].title(view.item)} · ${pageTitle}` : pageTitle;
}

// On a phone the whole page scrolls, and must not while the reader is busy with the search box or the list's buttons.
function reveal(mayLeaveList) {
  const isStacked = getComputedStyle(main).overflowY === "visible";
  if (isStacked && !(mayLeaveList && view.item)) return;
  if (isStacked) window.scrollTo(0, main.offsetTop);
  main.scrollTop = 0;
  if (view.item?.type === "pair") revealInDiagram(".found", "center");
  main.querySelector(".passage[aria-current]")?.scrollIntoView({ block: "center" });
}

function drawPanel() {
  const [{ item, mark }, room] = [view, roomIn(main)];
  const lookedUp = ({ words }, side) =>
    mark ? new Set([parseInt(mark.split("-")[side])].filter((at) => words[at])) : foundIn(words, " ", query);
  const panels = {
    pair: () => pairPanel(item, room, changeDisplay, item.sides.map(lookedUp)),
    word: () => wordPanel(item, room),
    passage: () => documentsPanel(item, (passage) => go({ item: passage }, "stepped")),
    group: () => groupPanel(item, query),
    term: () => termPanel(item),
  };
  const nothing = query ? ["Nothing on this page matches “", html("bdi", {}, query.text), "”."] : `${nothingListed()}.`;
  const hint = item === null ? nothing : "This page holds nothing at that address.";
  redraw(main, item ? panels[item.type]() : html("p", { class: "hint" }, hint));
  if (item?.type === "passage") markPassage(item);
  measureBars();
}

function measureBars() {
  const heights = {
    above: main.querySelector(".sticky")?.offsetHeight ?? 0,
    below: byId("inspector")?.offsetHeight ?? 0,
    sight: Math.min(main.clientHeight, window.innerHeight),
  };
  for (const [name, height] of Object.entries(heights)) {
    document.documentElement.style.setProperty(`--${name}`, `${height}px`);
  }
}

function changeDisplay(changes) {
  Object.assign(display, changes);
  drawPanel();
  history.replaceState(entry, "", addressOf(view));
  if (main.querySelector(".found")) revealInDiagram(".found", "center");
}

const nothingListed = () => (!query && view.order.nothing) || "Nothing on this page";

function fillList() {
  const { order, typed } = view;
  if (searchBox.value !== typed) searchBox.value = typed;
  query = queryOf(typed);
  const isSearch = Boolean(query) && !order.filters;
  list.fill(isSearch ? search(query) : order.items(query), query, isSearch ? null : order.note);
  const counts = [...Map.groupBy(list.items, ({ type }) => type)].map(([type, own]) =>
    counted(own.length, (!isSearch && order.noun) || type),
  );
  const count = () => (order.count ? order.count(list.items, query) : counts.join(" and "));
  byId("count").textContent = list.items.length ? count() : nothingListed();
  byId("histogram").hidden = isSearch || !order.histogram;
  searchBox.placeholder = order.placeholder ?? "Word, phrase, pair number or id";
  const buttons = orders.map((each) => toggle(each.label, !isSearch && each === order, () => chooseOrder(each)));
  redraw(byId("orders"), buttons.length > 1 ? buttons : []);
}

function chooseOrder(order) {
  Object.assign(display, order.display);
  go({ item: null, order, typed: order.filters ? view.typed : "" }, "listed");
}

function enterDiagram() {
  const diagram = byId("diagram");
  diagram?.focus({ preventScroll: true });
  diagram?.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
}

const pageKeys = new Map([
  ["/", () => (searchBox.focus(), searchBox.select())],
  ["j", () => list.step(1)],
  ["k", () => list.step(-1)],
  ["w", enterDiagram],
  ["?", () => byId("keys").showModal()],
]);

document.addEventListener("keydown", (event) => {
  if (event.target === searchBox || event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (pageKeys.has(event.key)) pageKeys.get(event.key)();
  else if (displayKeys.has(event.key) && view.item?.type === "pair")
    changeDisplay(displayKeys.get(event.key)(view.item));
  else return;
  event.preventDefault();
});

main.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link.getAttribute("href"));
});
searchBox.addEventListener("input", () => go({ item: view.item ?? null, typed: searchBox.value }, "typed"));
searchBox.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  list.element.focus();
  if (event.key === "ArrowDown") list.step(1);
});
byId("show-keys").addEventListener("click", pageKeys.get("?"));
history.scrollRestoration = "manual";
window.addEventListener("popstate", showAddress);

// Only a new width needs a new drawing; a phone changes the height as it scrolls.
let drawnWidth = window.innerWidth;
window.addEventListener("resize", () => {
  if (drawnWidth !== window.innerWidth) drawPanel();
  else measureBars();
  drawnWidth = window.innerWidth;
});

const [headline, ...notes] = data.notes;
byId("facts").append(...data.facts.map(([value, label]) => html("li", {}, html("b", {}, value), " ", label)));
byId("sampling").append(html("b", {}, headline), " ", notes.join(" "));
byId("version").append(`syntalign ${data.version}`);
if (data.histogram) byId("histogram").append(...drawHistogram());
for (const keys of document.querySelectorAll(".of-pairs")) keys.hidden = !data.pairs.length;
showAddress();
