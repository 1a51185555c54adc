// The list beside the panel. Only the rows in sight exist, so its length does not matter.

const ROW_HEIGHT = 68;

// Each way to fill the list, with any `note` for a pair's row and the `display` that suits it.
// One that `filters` is given the query. In the others, a query searches all the words and pairs instead.
function listOrders() {
  if (data.findings) return findingOrders();
  if (data.terms) return termOrders();
  const ranked = (label, noun, count) => ({
    label,
    items: () => data.pairs.filter(count).sort((a, b) => count(b) - count(a)),
    note: (pair) => counted(count(pair), noun),
  });
  const differences = data.references.map(({ gold }, reference) => ({
    ...ranked(gold ? "Unlike gold" : "Unlike second", "difference", (pair) => differenceCount(pair, reference)),
    display: { reference },
  }));
  const violations = ranked("Violations", "violation", (pair) => violationsOf(pair).length);
  const hasTrees = data.labels.length > 0;
  const documents = {
    label: "Documents",
    items: () => placesToCheck,
    home: wholeDocuments,
    noun: "doubtful or unpaired place",
    nothing: "No doubtful or unpaired place",
  };
  return [
    ...(data.documents ? [documents] : []),
    { label: "Pairs", items: () => data.pairs },
    { label: "Lowest scores", items: () => [...data.pairs].sort((a, b) => a.score - b.score), histogram: true },
    ...differences,
    ...(hasTrees ? [{ ...violations, display: { violations: true } }] : []),
    { label: "Words", items: () => allWords.filter(({ form }) => /\p{L}/u.test(form)) },
  ];
}

class List {
  items = [];
  #index = -1;
  #note;
  #query;
  #height = ROW_HEIGHT;
  #rows = html("div", { role: "presentation" });

  constructor(element, open) {
    this.element = element;
    this.open = open;
    element.append(this.#rows);
    element.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(element);
    element.addEventListener("keydown", (event) => {
      const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
      if (event.key === "Enter") byId("main").focus();
      if (!steps[event.key]) return;
      event.preventDefault();
      this.step(steps[event.key]);
    });
  }

  fill(items, query, note) {
    this.items = items;
    this.#query = query;
    this.#note = note;
    this.#height = TYPES[items[0]?.type]?.rowHeight ?? ROW_HEIGHT;
    this.#rows.style.height = `${this.#height * items.length}px`;
    this.element.scrollTop = 0;
    this.select(null);
  }

  step(count) {
    if (this.items.length) this.open(this.items[clamp(this.#index + count, 0, this.items.length - 1)], "stepped");
  }

  select(item) {
    this.#index = this.items.indexOf(item);
    const [top, { scrollTop, clientHeight }] = [this.#height * this.#index, this.element];
    if (this.#index >= 0) this.element.scrollTop = clamp(scrollTop, top + this.#height - clientHeight, top);
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const row = (y) => clamp(Math.floor(y / this.#height), 0, this.items.length);
    const shown = range(row(scrollTop - 300), row(scrollTop + clientHeight + 300));
    this.#rows.replaceChildren(...shown.map((index) => this.#row(index)));
    this.element.setAttribute("aria-activedescendant", shown.includes(this.#index) ? `row-${this.#index}` : "");
  }

  #row(index) {
    const item = this.items[index];
    const attributes = {
      id: `row-${index}`,
      role: "option",
      "aria-selected": index === this.#index,
      "aria-posinset": index + 1,
      "aria-setsize": this.items.length,
      style: { top: `${this.#height * index}px`, height: `${this.#height}px` },
      onclick: () => this.open(item, "chosen"),
    };
    return html("div", attributes, TYPES[item.type].row(item, this.#query, this.#note));
  }
}

function pairRow(pair, query, note) {
  const name = [numeral(pair.number), pair.fault, pair.origin].filter(Boolean).join(" · ");
  const head = html("small", {}, html("span", { class: "name" }, name), note ? note(pair) : scoreBadge(pair.score));
  const lines = pair.sides.map(({ words }, side) => {
    const found = foundIn(words, " ", query);
    const [first = 0] = found;
    const start = first > 4 ? first - 2 : 0;
    const shown = words.slice(start, start + 30).map((word, k) => [found.has(start + k) ? foundText(word) : word, " "]);
    return html("p", writing(pair, side), start > 0 && "… ", shown);
  });
  return [head, lines];
}

function wordRow({ side, text, count, translations }) {
  return [
    html("small", {}, html("span", {}, `${sideName(side)} word`), counted(count, "time")),
    html("p", {}, html("b", {}, html("bdi", {}, text))),
    html(
      "p",
      {},
      translations.slice(0, 4).map(([other], k) => [k > 0 && " · ", html("bdi", {}, spelled(1 - side, other))]),
    ),
  ];
}

function drawHistogram() {
  const [most, bins] = [largest(data.histogram, 1), data.histogram.length];
  // On a square-root scale, the few poor pairs still show beside the many good ones.
  const bars = data.histogram.map((count, bin) => {
    const title = `${(bin / bins).toFixed(2)} to ${((bin + 1) / bins).toFixed(2)}: ${counted(count, "pair")}`;
    return html("span", { title, style: { height: `${100 * Math.sqrt(count / most)}%` } });
  });
  const label = `scores of ${counted(sum(data.histogram), "pair")}`;
  const axis = ["0", label, "1"].map((text) => html("span", {}, text));
  return [html("div", { role: "img", "aria-label": `Histogram of the ${label}` }, bars), html("small", {}, axis)];
}
