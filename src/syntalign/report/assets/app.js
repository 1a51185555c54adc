// Ties the list, the search, the panel, the address and the keys together.

const [main, searchBox] = [byId("main"), byId("search")];
const orders = listOrders();
const list = new List(byId("list"), open);
let order = orders[0];
let current = null;

// Moving through the list replaces the address, so that Back undoes only the links that were followed.
function open(item) {
  show(item);
  history.replaceState(null, "", addressOf(item));
}

function show(item) {
  current = item;
  list.select(item);
  drawPanel();
  main.scrollTop = 0;
  if (item?.texts) revealPassage(item);
}

function showAddress() {
  show(location.hash ? itemAt(location.hash) : (wholeDocuments ?? data.pairs[0]));
}

function drawPanel() {
  if (!current) return redraw(main, html("p", { class: "hint" }, "This page holds no such pair or word."));
  if (current.texts) return redraw(main, documentsPanel(current, open));
  redraw(main, "form" in current ? wordPanel(current, roomIn(main)) : pairPanel(current, roomIn(main), changeDisplay));
}

function changeDisplay(changes) {
  Object.assign(display, changes);
  drawPanel();
}

function fillList() {
  const query = searchBox.value.trim();
  list.fill(query ? search(query) : order.items(), query ? null : order.note);
  const words = list.items.filter((item) => "form" in item).length;
  const counts = [
    [words, "word"],
    [list.items.length - words, (!query && order.noun) || "pair"],
  ].filter(([count]) => count);
  const nothing = (!query && order.nothing) || "Nothing on this page";
  byId("count").textContent = counts.map((count) => counted(...count)).join(" and ") || nothing;
  byId("histogram").hidden = Boolean(query) || !order.histogram;
  redraw(
    byId("orders"),
    orders.map((each) => toggle(each.label, !query && each === order, () => chooseOrder(each))),
  );
}

function chooseOrder(chosen) {
  order = chosen;
  searchBox.value = "";
  Object.assign(display, order.display);
  fillList();
  if (order.home) open(order.home);
  else list.step(1);
}

function enterDiagram() {
  const diagram = byId("diagram");
  diagram?.focus();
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
  else if (displayKeys.has(event.key) && current?.sides) changeDisplay(displayKeys.get(event.key)(current));
  else return;
  event.preventDefault();
});

searchBox.addEventListener("input", () => {
  fillList();
  if (searchBox.value.trim()) list.step(1);
  else list.select(current);
});
searchBox.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  list.element.focus();
  if (event.key === "ArrowDown") list.step(1);
});
byId("show-keys").addEventListener("click", pageKeys.get("?"));
window.addEventListener("hashchange", showAddress);

// Only a new width needs a new drawing; a phone changes the height as it scrolls.
let drawnWidth = window.innerWidth;
window.addEventListener("resize", () => {
  if (drawnWidth !== window.innerWidth) drawPanel();
  drawnWidth = window.innerWidth;
});

const [headline, ...notes] = data.notes;
byId("facts").append(...data.facts.map(([value, label]) => html("li", {}, html("b", {}, value), " ", label)));
byId("sampling").append(html("b", {}, headline), " ", notes.join(" "));
byId("version").append(`syntalign ${data.version}`);
byId("histogram").append(...drawHistogram());
fillList();
showAddress();
