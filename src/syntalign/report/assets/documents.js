// The two documents side by side. A passage is a pair of sentences, or a sentence without a partner.

const passages = (data.documents?.files ?? [])
  .flatMap((file) => file.rows.map(([number, percent, texts]) => ({ file, number, percent, texts })))
  .map((passage, index) => ({ ...passage, type: "passage", index }));
const passageOfPair = new Map(passages.map((passage) => [passage.number, passage]));

const isDoubtful = ({ number, percent }) => number > 0 && percent < data.documents.confident;
const doubtOf = (passage) => (passage.number ? isDoubtful(passage) && "doubtful" : "unpaired");
const doubtLabel = ({ number, percent, texts }) =>
  number ? `Doubtful, ${percent}%` : texts.every(Boolean) ? "Untranslated" : "No partner";
// A run of unpaired sentences, such as a preface, is one place to check.
const placesToCheck = passages.filter(
  (passage, k) => isDoubtful(passage) || (!passage.number && passages[k - 1]?.number !== 0),
);
const passageAddress = ({ index }) => `#passage/${index + 1}`;
const sideWriting = (side) => ({ dir: "auto", lang: data.sides[side].language ?? "" });

function passageRow(passage) {
  const place = passage.texts.find(Boolean)[1];
  const label = html("span", { class: `doubt ${doubtOf(passage)}` }, doubtLabel(passage));
  return [
    html("small", {}, html("span", {}, place), label),
    passage.texts.map((text, side) => html("p", sideWriting(side), text?.[0].slice(0, 200) ?? "—")),
  ];
}

function passageElement(passage) {
  const doubt = doubtOf(passage);
  const cells = passage.texts.map((text, side) =>
    text
      ? html("p", { ...sideWriting(side), class: `kind-${text[2]}` }, text[0], " ", html("small", {}, text[1]))
      : html("p", { class: "absent" }),
  );
  const pair = pairsByNumber.get(passage.number);
  const label = doubt ? doubtLabel(passage) : `${passage.percent}%`;
  const mark = pair ? html("a", { href: pairAddress(pair), title: "Show the links of its words" }, label) : label;
  const starts = passage.texts.every((text) => !text || text[3]) && "starts";
  const attributes = { id: `passage-${passage.index}`, class: classes("passage", doubt, starts) };
  return html("div", attributes, cells, html("span", { class: "doubt" }, mark));
}

let documentCards; // Made once, since a book has thousands of rows.

function documentsPanel(current, go) {
  documentCards ??= [...Map.groupBy(passages, ({ file }) => file)].map(([{ names }, own]) => {
    const titles = names.map((name) => html("h3", {}, html("bdi", {}, name)));
    return html("section", { class: "card documents" }, html("div", { class: "passage" }, titles), own.map(passageElement));
  });
  const step = (label, place) =>
    html("button", { id: `to-${label}`, type: "button", disabled: place ? null : "", onclick: () => go(place) }, label);
  const counts = [
    ["doubtful", `${numeral(passages.filter(isDoubtful).length)} doubtful`],
    ["unpaired", `${numeral(passages.filter(({ number }) => !number).length)} without a partner`],
  ];
  const heading = html(
    "div",
    { class: "heading sticky of-documents" },
    html("h2", {}, "Documents"),
    html("p", {}, counts.map(([doubt, text]) => html("span", { class: `key swatch ${doubt}` }, text))),
    html(
      "div",
      { class: "chips tools", role: "group", "aria-label": "Places to check" },
      step("Previous", placesToCheck.findLast(({ index }) => index < current.index)),
      step("Next", placesToCheck.find(({ index }) => index > current.index)),
    ),
  );
  const cut = data.documents.is_cut && html("p", { class: "hint" }, `The page holds the first ${numeral(passages.length)} rows.`);
  return [heading, ...documentCards, cut];
}

// Stands for the documents as a whole, before any passage is chosen.
const wholeDocuments = passages.length ? { type: "passage", texts: [], index: -1 } : null;

function markPassage({ index }) {
  for (const element of document.querySelectorAll(".passage[aria-current]")) element.removeAttribute("aria-current");
  byId(`passage-${index}`)?.setAttribute("aria-current", "true");
}

function placeInDocuments(pair) {
  const passage = passageOfPair.get(pair.number);
  return passage && [" · ", html("a", { href: passageAddress(passage) }, "Show in the documents")];
}
