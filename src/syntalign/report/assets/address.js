// The address, which names all that is shown: `#pair/12?list=lowest-scores&q=house&mark=3-4&matrix=1`.

const TYPES = {
  pair: { address: pairAddress, row: pairRow, title: ({ number }) => `Pair ${numeral(number)}` },
  word: { address: wordAddress, row: wordRow, title: ({ text }) => text },
  passage: { address: passageAddress, row: passageRow, title: () => "Documents" },
  group: { address: groupAddress, row: groupRow, title: ({ heading }) => heading, rowHeight: 38 },
  term: { address: termAddress, row: termRow, title: ({ terms }) => terms[0] },
};

const orders = listOrders();
const nameOfOrder = ({ label }) => label.toLowerCase().replaceAll(" ", "-");

function itemAt(path) {
  const [, kind, encoded] = path.match(/^#(\w+)\/(.*)$/) ?? [];
  let name;
  try {
    name = decodeURIComponent(encoded);
  } catch {
    return undefined; // A mistyped address.
  }
  if (kind === "pair") return pairsByNumber.get(Number(name));
  if (kind === "passage") return name === "0" ? wholeDocuments : passages[Number(name) - 1];
  if (kind === "term") return concepts[Number(name) - 1];
  if (kind === "kind" || kind === "file") return groups[kind].find((group) => group.name === name);
  return lexicons[data.sides.findIndex((side) => side.name === kind)]?.get(name);
}

// `item` is null for the first of the list, and undefined if the page lacks it. What is usual goes unsaid.
function addressOf({ item, order, typed, mark }) {
  const changed = Object.entries(display).filter(([name, value]) => value !== USUAL_DISPLAY[name]);
  const parameters = [
    ["list", order === orders[0] ? "" : nameOfOrder(order)],
    ["q", typed],
    ["mark", mark],
    ...changed.map(([name, value]) => [name, String(Number(value))]),
  ].filter(([, value]) => value);
  const rest = parameters.length ? `?${new URLSearchParams(parameters)}` : "";
  return (item ? TYPES[item.type].address(item) : "#") + rest;
}

// What an address leaves unsaid stays as in `view`.
function viewAt(address, view) {
  const [, path, rest] = address.match(/^([^?]*)(.*)$/s);
  const parameters = new URLSearchParams(rest);
  const listed = orders.find((order) => nameOfOrder(order) === parameters.get("list")) ?? orders[0];
  return {
    item: path.length > 1 ? itemAt(path) : null,
    order: parameters.has("list") ? listed : view.order,
    typed: parameters.get("q") ?? view.typed,
    mark: parameters.get("mark") ?? "",
  };
}

function displayAt(address) {
  const parameters = new URLSearchParams(address.replace(/^[^?]*/, ""));
  const valueOf = (name, text) =>
    name === "reference" ? (data.references[Number(text)] ? Number(text) : -1) : text === "1";
  const entries = Object.entries(USUAL_DISPLAY).map(([name, usual]) => [
    name,
    parameters.has(name) ? valueOf(name, parameters.get(name)) : usual,
  ]);
  return Object.fromEntries(entries);
}
