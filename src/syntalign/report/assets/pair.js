// The panel of one pair: its sentences, cohesion violations, diagram and chosen word.

// `down` is null until the reader turns the diagram; `reference` is -1 for no comparison.
const USUAL_DISPLAY = {
  matrix: false,
  down: null,
  arcs: true,
  percents: false,
  violations: false,
  reference: data.references.length ? 0 : -1,
};
const display = { ...USUAL_DISPLAY };

const roomIn = (main) => main.clientWidth - 2 * parseFloat(getComputedStyle(main).paddingLeft) - 4;
// Across, the links of two sentences that run in opposite directions would all cross in one knot.
const runOpposite = ({ sides }) => sides[0].right_to_left !== sides[1].right_to_left;
const runsDown = (pair, room) => display.down ?? (runOpposite(pair) || !fitsAcross(pair, room));

// What each key, and its button, does to the display.
const displayKeys = new Map([
  ["m", () => ({ matrix: !display.matrix })],
  ["t", (pair) => ({ down: !runsDown(pair, roomIn(byId("main"))) })],
  ["a", () => ({ arcs: !display.arcs })],
  ["c", () => ({ percents: !display.percents })],
  ["d", () => ({ reference: display.reference + 1 < data.references.length ? display.reference + 1 : -1 })],
]);

function pairPanel(pair, room, change, found) {
  const links = linksOf(pair, display.reference);
  const way = matchMedia("(hover: none)").matches ? "Tap a word" : "Point at a word, or press w,";
  const hint = html("p", { class: "hint" }, `${way} to follow its links.`);
  const details = html("div", { "aria-live": "polite" }, hint);
  let detailed = null;
  const highlight = new Highlight(links, found, (word) => {
    if (word !== detailed) details.replaceChildren(word ? wordDetails(pair, highlight.links, word) : hint);
    detailed = word;
  });
  const inspector = html("div", { id: "inspector" }, details, legend(pair, links, found));
  const down = !display.matrix && runsDown(pair, room);
  const drawing = (display.matrix ? drawMatrix : drawLinks)(pair, links, highlight, { ...display, down, room });
  const diagram = html(
    "div",
    { id: "diagram", tabindex: 0, role: "application", "aria-label": "Links. Arrow keys move from word to word." },
    drawing,
  );
  diagram.addEventListener("keydown", (event) => moveInDiagram(event, pair, highlight, down));
  const lookUp = (event) => event.target.closest(".word, .label, .token") && lookUpPinned(pair, highlight);
  const parts = [sentences(pair, links, highlight), violationList(pair, highlight), diagram, inspector];
  const fault = pair.fault && [html("b", { class: "badge poor", title: "The likeliest fault" }, pair.fault), " "];
  const title = html("h2", {}, `Pair ${numeral(pair.number)}`);
  return [
    html("div", { class: "heading sticky" }, title, scoreBadge(pair.score, "score "), pairTools(pair, down, change)),
    (fault || pair.origin) && html("p", { class: "origin" }, fault, pair.origin, placeInDocuments(pair)),
    html("section", { class: "card", ondblclick: lookUp }, parts),
  ];
}

function pairTools(pair, down, change) {
  const keyed = (label, pressed, key) => toggle(label, pressed, () => change(displayKeys.get(key)(pair)), key);
  const views = ["Links", "Matrix"].map((label, k) =>
    toggle(label, display.matrix === !!k, () => change({ matrix: !!k }), "m"),
  );
  const comparisons = data.references.map(({ gold }, k) => {
    const pressed = display.reference === k;
    return toggle(gold ? "Gold" : "Second system", pressed, () => change({ reference: pressed ? -1 : k }), "d");
  });
  return html(
    "div",
    { class: "tools" },
    html(
      "div",
      { class: "chips", role: "group", "aria-label": "What to show" },
      !display.matrix && keyed("Columns", down, "t"),
      !display.matrix && pair.sides.some(({ heads }) => heads) && keyed("Arcs", display.arcs, "a"),
      pair.percents && keyed("Confidence", display.percents, "c"),
      comparisons,
    ),
    html("div", { class: "segments", role: "group", "aria-label": "View" }, views),
  );
}

function sentences(pair, links, highlight) {
  const lines = pair.sides.map(({ words, omitted }, side) => {
    const lookOf = wordLooks(links, side);
    const token = (word, position) =>
      highlight.word(html("span", { class: `token ${lookOf(position)}` }, word), side, position);
    const note = omitted ? `and ${counted(omitted, "more word")}` : !words.length && "empty";
    const text = [words.map((word, position) => [token(word, position), " "]), note && html("em", {}, `(${note})`)];
    return [html("span", { class: "side" }, sideName(side)), html("p", writing(pair, side), text)];
  });
  return html("div", { class: "sentences" }, lines);
}

// What the looks of links are called. Only against gold is a link right or wrong.
function verdicts() {
  if (data.references[display.reference]?.gold) return { agreed: "right", extra: "wrong", missing: "missed" };
  return { agreed: "in both", extra: "only here", missing: "only in the second system" };
}

// A key for each kind of mark that the diagram has.
function legend(pair, links, found) {
  const key = (look, text, title) => html("span", { class: `key ${look}`, title }, text);
  const reference = data.references[display.reference];
  const isCompared = Boolean(pair.differences?.[display.reference]);
  const count = (look) => links.filter((link) => link.look === look).length;
  const meanings = { agreed: "Found, and in", extra: "Found, but not in", missing: "Not found, but in" };
  const compared = Object.entries(isCompared ? verdicts() : {}).map(([look, name]) =>
    key(look, `${count(look)} ${name}`, `${meanings[look]} ${reference.name}`),
  );
  const hasUnlinked = SIDES.some((side) => {
    const lookOf = wordLooks(links, side);
    return pair.sides[side].words.some((_, position) => lookOf(position) === "unlinked");
  });
  const sizes = display.matrix ? "Larger squares are surer" : "Thicker lines are surer";
  return html(
    "p",
    { class: classes("legend", display.matrix && "squares") },
    compared,
    display.matrix && count("possible") > 0 && key("possible", `${count("possible")} optional in the gold, not found`),
    hasUnlinked && html("span", { class: "key unlinked" }, display.matrix ? "Pale words have no link" : "no link"),
    !display.matrix && display.arcs && violationsOf(pair).length > 0 && key("violated", "arc of a broken phrase"),
    found.some(({ size }) => size) && key("found", "looked up"),
    pair.percents && html("small", {}, display.percents ? "Numbers are confidences, in percent" : sizes),
    reference && !isCompared && html("small", {}, `This pair is not in ${reference.name}`),
  );
}

function wordDetails(pair, links, { side, position }) {
  const [sentence, word] = [pair.sides[side], wordAt(pair, side, position)];
  const partners = links
    .filter(({ ends }) => ends[side] === position)
    .map(({ ends, look, percent }) => {
      const notes = [
        ends.join("-"),
        percent !== undefined && `${percent}%`,
        look !== "agreed" && verdicts()[look],
      ].filter(Boolean);
      const text = html("bdi", {}, pair.sides[1 - side].words[ends[1 - side]]);
      return html("span", { class: `partner ${look}` }, text, " ", html("small", {}, notes.join(" · ")));
    });
  const grammar = sentence.heads && [sentence.tags, sentence.relations].map((labels) => data.labels[labels[position]]);
  return html(
    "p",
    { class: "details" },
    html("strong", {}, html("bdi", {}, sentence.words[position])),
    grammar && html("small", {}, grammar.filter((label) => label !== "_").join(" · ")),
    partners.length ? partners : html("small", {}, "no link"),
    word && html("a", { href: wordAddress(word) }, "Translations and examples"),
  );
}

function lookUpPinned(pair, { pinned }) {
  const word = pinned && wordAt(pair, pinned.side, pinned.position);
  if (word) follow(wordAddress(word));
}

// Arrows along a line of words move as the eye does; those across it follow a link to the other side.
function moveInDiagram(event, pair, highlight, down) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter") return lookUpPinned(pair, highlight);
  if (event.key === "Escape") return highlight.pin(null);
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  let { side, position } = highlight.pinned ?? { side: pair.sides[0].words.length ? 0 : 1, position: 0 };
  if (highlight.pinned) {
    const vertical = display.matrix ? side === 0 : down;
    if (vertical === /Up|Down/.test(event.key)) {
      position += !vertical && !display.matrix && pair.sides[side].right_to_left ? -step : step;
    } else {
      position = highlight.links.find(({ ends }) => ends[side] === position)?.ends[1 - side] ?? position;
      side = 1 - side;
    }
  }
  const { length } = pair.sides[side].words;
  if (!length) return;
  highlight.pin({ side, position: clamp(position, 0, length - 1) });
  revealInDiagram(".pinned", "nearest");
}

// The labels of a matrix are always in view, so there it is the word's link, or else its row or column, that counts.
function revealInDiagram(selector, place) {
  const element = byId("diagram").querySelector(selector);
  if (!element) return;
  const matrix = element.closest(".matrix");
  matrix?.scrollIntoView({ block: "nearest" });
  if (matrix) return scrollMatrix(matrix, element);
  const { top, bottom } = element.getBoundingClientRect();
  const isClear = top > 0 && bottom < byId("inspector").getBoundingClientRect().top;
  element.scrollIntoView({ block: isClear ? "nearest" : place, inline: place });
}

function violationList(pair, highlight) {
  const items = violationsOf(pair).map(({ side, start, stop, intruders }) => {
    const quoted = (positions) => {
      const words = positions.map((position) => pair.sides[side].words[position]);
      const shortened = words.length > 9 ? [...words.slice(0, 4), "…", ...words.slice(-4)] : words;
      return html("bdi", writing(pair, side), shortened.join(" "));
    };
    const light = () => highlight.light(side, [...range(start, stop), ...intruders]);
    const restore = () => highlight.restore();
    return html(
      "li",
      { tabindex: 0, onpointerenter: light, onfocus: light, onpointerleave: restore, onblur: restore },
      html("span", { class: "side" }, sideName(side)),
      html(
        "span",
        {},
        html("mark", {}, quoted(range(start, stop))),
        " is broken by ",
        html("b", {}, quoted(intruders)),
      ),
    );
  });
  if (!items.length) return null;
  const remember = ({ target }) => target.isConnected && (display.violations = target.open);
  return html(
    "details",
    { class: "violations", open: display.violations ? "" : null, ontoggle: remember },
    html("summary", {}, counted(items.length, "cohesion violation")),
    html("p", { class: "hint" }, "A word from outside a phrase is linked into the midst of the phrase's translation."),
    html("ul", {}, items),
  );
}
