// The panel of one word: its translations with their examples, and the map of its neighbours.

const FIRST_EXAMPLES = 2;
const MORE_EXAMPLES = 20;
const WORDS_AROUND = 9;
const MINOR_SHARE = 0.1;

function wordPanel(word, room) {
  const title = html("h2", {}, html("bdi", { lang: data.sides[word.side].language }, word.text));
  const counts = `${sideName(word.side)} word · seen ${counted(word.count, "time")} · ${counted(word.links, "link")}`;
  const beside = room > 940 && data.sides[0].vectors;
  const mapRoom = beside ? Math.floor(0.46 * room) : room;
  const style = beside ? { "grid-template-columns": `minmax(0, 1fr) ${mapRoom}px` } : {};
  return [
    html("div", { class: "heading" }, title, html("p", { class: "hint" }, counts)),
    html("div", { class: "cards", style }, translationList(word), mapCard(word, mapRoom - 40)),
  ];
}

function translationList(word) {
  const examples = examplesOf(word);
  const listed = word.translations.filter(([form, count]) => examples.has(form) || count >= MINOR_SHARE * word.links);
  const items = listed.map(([form, count], place) => {
    const other = lexicons[1 - word.side].get(form);
    const share = count / word.links;
    const name = html(
      other ? "a" : "span",
      { href: other && wordAddress(other) },
      html("bdi", {}, other?.text ?? form),
    );
    const numbers = html("small", {}, `${share < 0.005 ? "<1" : Math.round(100 * share)}% · ${counted(count, "link")}`);
    return html("li", {}, html("h3", {}, name, bar(share), numbers), exampleList(place, examples.get(form) ?? []));
  });
  if (examples.has(null)) {
    const title = html("h3", {}, html("em", {}, "Not linked"));
    items.push(html("li", {}, title, exampleList("unlinked", examples.get(null))));
  }
  const unlisted = word.links - sum(listed.map(([, count]) => count));
  if (unlisted) items.push(html("li", { class: "hint" }, `Other words have ${counted(unlisted, "more link")}.`));
  return html("ul", { class: "card translations", "aria-label": "Translations" }, items);
}

function exampleList(name, examples) {
  if (!examples.length) {
    return html(
      "p",
      { class: "hint" },
      "None of its pairs is on this page; ",
      html("code", {}, "view --word"),
      " finds them.",
    );
  }
  const merit = ({ pair }) => pair.score - Math.abs(pair.sides[0].words.length - WORDS_AROUND) / 200;
  const best = [...examples].sort((a, b) => merit(b) - merit(a));
  return growingList(name, best, example, { first: FIRST_EXAMPLES, step: MORE_EXAMPLES, noun: "example" });
}

function example({ pair, ends }) {
  const lines = pair.sides.map(({ words }, side) => {
    const at = ends[side];
    const start = clamp(at - WORDS_AROUND, 0, Math.max(0, words.length - 2 * WORDS_AROUND - 1));
    const stop = Math.min(words.length, start + 2 * WORDS_AROUND + 1);
    const shown = range(start, stop).map((k) => [
      k === at ? html("mark", { class: `c${side}` }, words[k]) : words[k],
      " ",
    ]);
    return html("span", writing(pair, side), start > 0 && "… ", shown, stop < words.length && "…");
  });
  const href = `${pairAddress(pair)}?mark=${SIDES.map((side) => (ends[side] < 0 ? "" : ends[side])).join("-")}`;
  return html("a", { class: "example", href, title: `Pair ${numeral(pair.number)}` }, lines);
}

function mapCard(word, room) {
  if (!data.sides[0].vectors) return null;
  const points = neighbourhood(word);
  const mapped = counted(sum(data.sides.map(({ vectors }) => vectors.forms.length)), "frequent word");
  const keys = SIDES.map((side) => html("span", { class: `key swatch c${side}` }, sideName(side)));
  const note = `Cosines with this word, among ${mapped}. Lines join translations.`;
  return html(
    "section",
    { class: "card neighbours" },
    html("h3", {}, "Neighbouring vectors", points && keys),
    points && drawMap(points, room),
    html(
      "p",
      { class: "hint" },
      points ? note : `This word is not among the ${mapped} whose vectors are on this page.`,
    ),
  );
}
